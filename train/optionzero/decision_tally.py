"""What a player's decisions add up to, as in the paper's tables."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median

COMMONEST = 10


class DecisionTally:
    def __init__(self, action_names: Sequence[str], max_length: int) -> None:
        self._action_names, self._max_length = action_names, max_length
        self._moves: Counter[tuple[int, ...]] = Counter()
        self._depths: Counter[int] = Counter()
        self._episodes: Counter[int] = Counter()
        self._interruptions = 0

    def add_decision(self, move: tuple[int, ...], tree_depth: int, interrupts: bool) -> None:
        self._interruptions += bool(interrupts)
        self._moves[move] += 1
        self._depths[tree_depth] += 1

    def add_episode(self, decisions: int) -> None:
        self._episodes[decisions] += 1

    def statistics(self) -> dict[str, object]:
        """Shares are of all moves. A move counts at its planned length, even if it was cut short."""
        total = self._moves.total()
        if not total:
            return {}
        by_length: Counter[int] = Counter()
        for move, count in self._moves.items():
            by_length[len(move)] += count
        options = [(move, count) for move, count in self._moves.most_common() if len(move) > 1][:COMMONEST]
        depths = list(self._depths.elements())
        return {
            "decisions_per_episode": fmean(self._episodes.elements()) if self._episodes else None,
            "mean_move_length": fmean(by_length.elements()),
            "move_length_shares": {str(n): by_length[n] / total for n in range(1, self._max_length + 1)},
            "interrupted_share": self._interruptions / total,
            "commonest_options": {
                "-".join(self._action_names[action] for action in move): count / total for move, count in options
            },
            "mean_tree_depth": fmean(depths),
            "median_tree_depth": median(depths),
            "max_tree_depth": max(depths),
        }
