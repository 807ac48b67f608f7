"""An agent without a network, for testing the launch and the loop in milliseconds. As a script it is main.py."""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

import main
from environment.episodes import Episode
from environment.factory import describe
from record.provenance import Launch
from train import launch
from train.agent import Report

WORDS = ("--agent=optionzero", "--parallel_size=1")


class CountingAgent:
    """Its own worker. A turn is ten steps, ends one episode, loses another, and adds one to every weight."""

    metric_names, count_names, episode_counters = ("progress",), ("lost_episodes",), ()

    def __init__(self, config):
        self.spec = describe(config.environment)
        self.weights = np.zeros(100_000, np.float32)

    def make_worker(self, index, seed):
        return self

    def work(self, progress):
        self.weights += 1
        return Report(10, [Episode(0, 1.0, 10, {})], {"progress": progress}, {"lost_episodes": 1})

    def close(self):
        pass

    def state(self):
        return {"global/core/kernel": self.weights.copy()}

    def restore(self, state):
        self.weights = state["global/core/kernel"].copy()

    def replay_state(self):
        return {"turns": self.weights[:1]}

    def restore_replay(self, state):
        print(f"restored a replay of {state['turns'][0]:.0f} turns")


def install(patch):
    patch(launch, "make_agent", CountingAgent)
    patch(launch, "_record", lambda config, step: Launch.now(config, step, "cpu", "float32"))


if __name__ == "__main__":
    install(setattr)
    main.main()
