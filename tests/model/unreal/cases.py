"""A random batch, and the objective built on it."""

import numpy as np
import tensorflow.compat.v1 as tf

from config import configuration
from environment.spec import EnvironmentSpec, Label, frames_of
from model.unreal.batches import EPISODE_START, RewardWindows, Sequences
from model.unreal.network import Network
from model.unreal.objective import Objective
from model.unreal.rewards import rollout_targets
from model.unreal.task import Batch
from model.weights import Weights
from tests.model.unreal import reference
from train.runtime import Runtime

STEPS, COUNT, ACTIONS = 5, 3, 4
EVERYTHING = {"use_surprise_pursuit": True, "use_replay_policy": True, "use_self_imitation": True}
LABELS = {
    "depth": Label((3,)),
    "position": Label((), 7),
    "heading": Label((), 5),
    "goal": Label((), 7),
    "goal_found": Label((), 2),
}


def random_sequences(random, size=84, time_outs=True, masked=False):
    """The first environment terminates inside the sequence, the second times out, the third does both at its ends."""
    terminated, truncated = np.zeros((2, STEPS, COUNT), bool)
    terminated[2, 0] = terminated[-1, 2] = True
    (truncated if time_outs else terminated)[[2, 0], [1, 2]] = True
    actions = random.integers(ACTIONS, size=(STEPS + 1, COUNT), dtype=np.int32)
    last_actions = actions.copy()
    last_actions[1:][terminated | truncated] = EPISODE_START
    frames = random.integers(256, size=(STEPS + 1, COUNT, size, size, 3), dtype=np.uint8)
    last_rewards = random.normal(size=(STEPS + 1, COUNT)).astype(np.float32)
    log_probabilities = np.log(random.uniform(0.1, 0.6, (STEPS, COUNT))).astype(np.float32)
    core_state = random.normal(size=(1, COUNT, 512)).astype(np.float32)
    (other,) = random.spawn(1)
    legal = other.random((STEPS + 1, COUNT, ACTIONS)) < 0.5
    np.put_along_axis(legal, np.roll(actions, -1, 0)[..., None], True, 2)
    labels = {
        name: (
            other.integers(label.classes, size=actions.shape) if label.classes else other.random((*actions.shape, 3))
        )
        for name, label in LABELS.items()
    }
    return Sequences(
        observations={"frame": frames},
        labels={name: values.astype(LABELS[name].dtype) for name, values in labels.items()},
        legal=legal if masked else (),
        last_actions=last_actions,
        last_rewards=last_rewards,
        actions=actions[1:],
        log_probabilities=log_probabilities,
        # Where there are time-outs the rewards differ from those paid too, as they do with a bonus.
        rewards=last_rewards[1:] + time_outs * other.random((STEPS, COUNT), np.float32),
        terminated=terminated,
        truncated=truncated,
        final_values=truncated * other.normal(size=(STEPS, COUNT)).astype(np.float32),
        core_state=core_state,
    )


class Case:
    def __init__(self, flags, precision="float32", **batch):
        random = np.random.default_rng(0)
        self.config = config = configuration.resolve(EVERYTHING | flags)
        self.options, self.gamma, size = config.agent, config.run.gamma, config.environment.frame_size
        self.rollout, self.replay = (random_sequences(random, size, **batch) for _ in range(2))
        frames = random.integers(256, size=(4, 3, size, size, 3), dtype=np.uint8)
        paid = np.float32([0, 2, -1, 1])
        self.windows = RewardWindows({"frame": frames}, paid + 5, paid, np.array([True, True, True, False]))
        self.runtime = Runtime("cpu", precision, seed=0)
        self.weights = Weights(self.runtime.store, self.runtime.dtype)
        spec = EnvironmentSpec(frames_of(size), tuple("abcd"), 1.0, labels=LABELS)
        with self.runtime.building():
            self.network = network = Network(self.weights, config.agent, config.network, spec)
            *batches, windows = tf.nest.map_structure(tf.constant, [self.rollout, self.replay, self.windows])
            rollout, replay = network.unroll(batches)
            targets = rollout_targets(config.agent, self.gamma, rollout.data, rollout.values)
            others = {Batch.REPLAY: replay, Batch.REWARD_WINDOWS: windows}
            self.objective = Objective(network, self.gamma, rollout, targets, others)
        # Wider than at the start of training, or every head would give nearly the same for all frames.
        self.runtime.restore({name: 2 * array for name, array in self.runtime.state().items()})
        self.metrics = self.runtime.session.run(self.objective.metrics)

    def gradients(self, loss):
        with self.runtime.building():
            return self.runtime.session.run(self.weights.gradients(loss))

    def through_reference(self):
        self.reference = reference.Reference(self.runtime.state(), self.config)
        self.rollouts = [reference.Sequence(self.reference, self.rollout, b) for b in range(COUNT)]
        self.replays = [reference.Sequence(self.reference, self.replay, b) for b in range(COUNT)]
        return self
