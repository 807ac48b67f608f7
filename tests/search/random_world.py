import zlib

import numpy as np

from search import NO_ACTION, Prediction


class RandomWorld:
    """A state is (tree, path). Steps have rewards of their own, so every route to a node earns the same."""

    def __init__(self, seed, actions, length, gamma):
        self.seed, self.actions, self.length, self.gamma = seed, actions, length, gamma
        self.states = []

    def facts(self, tree, path):
        rng = np.random.default_rng([self.seed, tree, zlib.crc32(bytes(path))])
        return (
            rng.normal(),
            3 * rng.normal(),
            2 * rng.normal(size=self.actions),
            rng.normal(size=(self.length - 1, self.actions + 1)),
        )

    def earned(self, tree, path, start=0):
        return sum(self.gamma**i * self.facts(tree, path[: start + i + 1])[0] for i in range(len(path) - start))

    def at(self, places, starts):
        self.states += places
        _, *facts = map(np.array, zip(*(self.facts(*place) for place in places), strict=True))
        rewards = np.array([self.earned(*place, start) for place, start in zip(places, starts, strict=True)])
        return Prediction(np.arange(len(self.states) - len(places), len(self.states)), rewards, *facts)

    def roots(self, trees):
        return self.at([(tree, ()) for tree in trees], [0] * len(trees))

    def __call__(self, states, moves):
        origins = [self.states[state] for state in states]
        places = [
            (tree, (*path, *move[move != NO_ACTION].tolist()))
            for (tree, path), move in zip(origins, moves, strict=True)
        ]
        return self.at(places, [len(path) for _, path in origins])
