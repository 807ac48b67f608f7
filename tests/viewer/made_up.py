"""Diagnostics and a player with no network behind them, so that the viewer is tested without TensorFlow."""

from dataclasses import asdict

import imageio_ffmpeg
import numpy as np

from viewer.diagnostics import OptionZeroDiagnostics, TreeView, UnrealDiagnostics

ALL_TASKS = ("pixel_control", "reward_prediction", "prediction", "surprise")


def unreal_diagnostics(random, actions, frame, tasks=ALL_TASKS, **extra_views):
    truth = (frame / 255).astype(np.float32)
    views = {}
    if "pixel_control" in tasks:
        views |= {"pixel_change": random.random((20, 20)) / 5, "pixel_q": random.random((20, 20))}
    if "reward_prediction" in tasks:
        views["reward_prediction"] = random.dirichlet((8, 2, 1))
    if "prediction" in tasks:
        predictions = np.stack([np.roll(truth, action, axis=1) for action in range(actions)])
        views |= {"predictions": predictions, "prediction_truth": truth, "surprise": np.array(random.gamma(4, 60))}
    if "surprise" in tasks:
        views["surprise_q"] = random.normal(2400, 90, actions)
    return UnrealDiagnostics(random.dirichlet(np.ones(actions)), random.normal(3, 0.3), views | extra_views)


def optionzero_diagnostics(random, actions, length, move, position):
    """The tree holds the move, and a few branches."""
    parents, edges = list(range(-1, len(move))), [-1, *move]
    for _ in range(12):
        parent, action = random.integers(len(parents)), random.integers(actions)
        if (parent, action) not in zip(parents, edges, strict=True):
            parents.append(parent)
            edges.append(action)
    evaluated = np.array([not 1 < node < len(move) for node in range(len(parents))])
    visits, option_ends = evaluated.astype(int), np.full(len(parents), -1)
    for node in range(len(parents) - 1, 0, -1):
        visits[parents[node]] += visits[node]
    option = move if len(move) > 1 else ()
    option_ends[0] = len(option) or -1
    tree = TreeView(np.array(parents), np.array(edges), visits, evaluated, option_ends)
    rows = random.dirichlet(np.full(actions + 1, 0.3), length)
    return OptionZeroDiagnostics(
        move, position, option, rows, random.integers(4, size=actions), 9 * bool(option), -7.5, tree
    )


class MadeUpPlayer:
    """Acts at random. With `option_length` it plays like OptionZero, and otherwise like UNREAL."""

    policy = "agent"

    def __init__(self, actions, option_length=0, tasks=ALL_TASKS, **extra_views):
        self.actions, self.option_length, self.tasks, self.extra_views = actions, option_length, tasks, extra_views
        self.random = np.random.default_rng(0)
        self.taken, self.restored, self.resets = [], [], 0
        self.move, self.position = (), 0

    def restore(self, state):
        self.restored.append(state)

    def reset(self):
        self.resets += 1

    def act(self, observations):
        self.position += 1
        if self.position >= len(self.move):
            length = self.random.integers(max(self.option_length, 1)) + 1
            self.move, self.position = tuple(self.random.integers(self.actions, size=length).tolist()), 0
        return np.array([self.move[self.position]], np.int32)

    def observe(self, actions, step):
        self.taken.append(int(actions[0]))
        self.frame = step.observations[0]

    def diagnostics(self):
        if self.option_length:
            return asdict(
                optionzero_diagnostics(self.random, self.actions, self.option_length, self.move, self.position)
            )
        return asdict(unreal_diagnostics(self.random, self.actions, self.frame, self.tasks, **self.extra_views))


def read_video(path):
    """The stream's description, and its frames."""
    reader = imageio_ffmpeg.read_frames(str(path))
    description = next(reader)
    width, height = description["size"]
    return description, [np.frombuffer(frame, np.uint8).reshape(height, width, 3) for frame in reader]
