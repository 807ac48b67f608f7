"""What the thread loop, the evaluator and the viewer ask of an agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from environment.episodes import Episode
from environment.interface import Step
from environment.spec import EnvironmentSpec
from record.checkpoints import Arrays

if TYPE_CHECKING:
    from train.runtime import Runtime


@dataclass(frozen=True)
class Report:
    """What a worker did in one turn."""

    steps: int  # actions taken, summed over its environments
    episodes: Sequence[Episode]
    # Averaged into progress.csv; empty if it made no update. A pair is a numerator and a denominator, summed apart.
    metrics: Mapping[str, float | tuple[float, float]]
    counts: Mapping[str, int] = field(default_factory=dict)  # totalled over the run, like steps
    non_finite: Sequence[str] = ()  # the losses, or "gradient", for which an update was dropped


class Worker(Protocol):
    """Owns environments and a local network. Runs on one thread at a time."""

    def work(self, progress: float) -> Report:
        """Acts and learns for a short turn. `progress` is the share of the schedule that has passed."""

    def close(self) -> None: ...


class Agent(Protocol):
    """The global network and what its workers share.

    All workers are made before anything else is asked of it, and none runs while it saves or restores.
    """

    spec: EnvironmentSpec  # of its workers' environments
    metric_names: Sequence[str]  # every key of Report.metrics
    count_names: Sequence[str]  # every key of Report.counts
    episode_counters: Sequence[str]  # every key of Episode.counters

    def make_worker(self, index: int, seed: int) -> Worker: ...

    def state(self) -> Arrays:
        """Every variable by name. Those that a player needs start with "global/"."""

    def restore(self, state: Arrays) -> None:
        """Sets every variable, and refuses a `state` that lacks one."""

    def replay_state(self) -> Arrays:
        """Experience to keep with the run; empty if the agent refills it instead."""

    def restore_replay(self, state: Arrays) -> None: ...


class PolicyOutput(NamedTuple):
    """One step of B environments: arrays, or tensors inside a graph."""

    actions: Any  # [B] int32
    probabilities: Any  # [B, A] float32
    values: Any  # [B] float32, on the scale of the learning reward
    features: Any  # [B, F] float32; UNREAL's core output, or OptionZero's hidden state
    state: Any  # name: [B, ...]; for the next step


class Inference(Protocol):
    """A trained agent as a function of explicit state, for any number B of environments. It checks no argument.

    `observations` are as the environments return them, and `last_rewards` [B] float32 are raw. An episode starts
    where the caller puts rows of `initial_state`. The weights come through `runtime.restore`.
    """

    runtime: Runtime

    def initial_state(self, count: int) -> dict[str, np.ndarray]: ...

    def step(self, observations: np.ndarray, state: Mapping[str, np.ndarray], last_rewards: np.ndarray) -> PolicyOutput:
        """Chooses as the agent's Player would."""

    def build(self, observations: Mapping[str, Any], state: Mapping[str, Any], last_rewards: Any) -> PolicyOutput:
        """A step as tensors in `runtime.graph`, from a tensor for each part. No Python runs in it, so it exports."""


class Player(Protocol):
    """Plays B environments without learning: act, step the environments, observe."""

    def restore(self, state: Arrays) -> None:
        """Loads a checkpoint's weights, at any moment."""

    def reset(self) -> None:
        """Forgets the episodes under way, for when the caller has reset the environments."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        """Chooses [B] int32 actions."""

    def observe(self, actions: np.ndarray, step: Step) -> None:
        """Learns what was really done, which may be another action or WAIT, and what came of it."""

    def diagnostics(self) -> Mapping[str, Any]:
        """What it thought in the step just observed in environment 0, as the fields of a viewer.diagnostics record."""

    def statistics(self) -> Mapping[str, object]:
        """The agent's own metrics over all observed steps, ready for JSON."""
