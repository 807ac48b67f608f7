import numpy as np

from search import NO_ACTION, Prediction


def option_logits(option, prior, action_count, max_length):
    """Rows that decode to `option` with this prior."""
    rows = np.zeros((max_length - 1, action_count + 1))
    rows[:, -1] = 1
    for row, action in enumerate((option or [])[1:]):
        rows[row, [action, -1]] = prior, 1 - prior
    with np.errstate(divide="ignore"):
        return np.log(rows)


class TableModel:
    """A model of one tree that looks its answers up by path, and keeps a list of the questions."""

    def __init__(self, nodes, rewards, max_length, dtype=np.float64):
        self._nodes = {tuple(node["path"]): node for node in nodes}
        self._paths = list(self._nodes)
        self._rewards = {(tuple(entry["from"]), tuple(entry["move"])): entry["reward"] for entry in rewards}
        self._max_length, self._dtype = max_length, dtype
        self.calls = []

    def at(self, path, reward=0.0):
        node = self._nodes[path]
        rows = option_logits(node.get("option"), node.get("option_prior"), len(node["priors"]), self._max_length)
        parts = (reward, node["value"], np.log(node["priors"]), rows)
        return Prediction(np.array([self._paths.index(path)]), *(np.array([part], self._dtype) for part in parts))

    def __call__(self, states, moves):
        path, move = self._paths[states[0]], tuple(moves[0][moves[0] != NO_ACTION].tolist())
        self.calls.append({"from": list(path), "move": list(move)})
        return self.at(path + move, self._rewards[path, move])
