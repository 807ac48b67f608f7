"""What an environment's data looks like. Networks, buffers and the viewer size themselves from it."""

import enum
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from errors import UserError

LIVES_LOST = "lives_lost"  # the counter of Atari games


class Kind(enum.StrEnum):
    PICTURE = enum.auto()  # [S, S, C] uint8 brightness; S is --frame_size, and a stack of frames adds to C
    PLANES = enum.auto()  # [H, W, C] numbers on a grid, at their own size
    SYMBOLS = enum.auto()  # [H, W, C] whole codes on a grid, which have no order
    VECTOR = enum.auto()  # [N] numbers


@dataclass(frozen=True)
class Part:
    """One array of an observation."""

    kind: Kind
    shape: tuple[int, ...]
    dtype: str = "float32"  # NumPy's name
    symbol_count: int = 0  # of symbols: every code is at least 0 and below this
    in_unit_range: bool = False  # of planes and vectors: all values are of order 1, as flags and one-hot codes are

    @property
    def can_be_normalised(self) -> bool:
        """By --normalise_observations. Planes of flags are too, or one cell would be lost among the others."""
        return self.kind != Kind.PICTURE and not (self.kind == Kind.VECTOR and self.in_unit_range)

    def summary(self) -> str:
        size = "x".join(map(str, self.shape))
        return {
            Kind.PICTURE: f"a picture of {size}",
            Kind.PLANES: f"planes of {size}",
            Kind.SYMBOLS: f"a grid of {size} symbols below {self.symbol_count}",
            Kind.VECTOR: f"a vector of {size}",
        }[self.kind]


@dataclass(frozen=True)
class Label:
    """A fact about the present state, which losses may read and the policy never sees."""

    shape: tuple[int, ...]
    classes: int = 0  # if above 0, its values are int32 classes below this; otherwise they are float32

    @property
    def dtype(self) -> str:
        return "int32" if self.classes else "float32"


@dataclass(frozen=True)
class EnvironmentSpec:
    """An observation of one part is a plain array. One of several parts is a NumPy record with a field for each."""

    observations: Mapping[str, Part]
    action_names: tuple[str, ...]
    steps_per_second: float  # of real time, for the viewer
    clip_rewards: bool = False  # learn from rewards clipped to [-1, 1]; scores stay raw
    counters: tuple[str, ...] = ()  # the events that Step.counters reports
    reward_scale: float = 1.0  # multiplies the rewards that are learnt from, likewise
    labels: Mapping[str, Label] = field(default_factory=dict)  # those that were asked for
    action_mask: str = ""  # the part, a vector of A numbers, that is 1 for each legal action and 0 for the others

    @property
    def action_count(self) -> int:
        return len(self.action_names)

    @property
    def observation_shape(self) -> tuple[int, ...]:
        first, *others = self.observations.values()
        return () if others else first.shape

    @property
    def observation_dtype(self) -> np.dtype:
        first, *others = self.observations.values()
        fields = [(name, part.dtype, part.shape) for name, part in self.observations.items()]
        return np.dtype(fields, align=True) if others else np.dtype(first.dtype)

    @property
    def observation_bytes(self) -> int:
        return math.prod(self.observation_shape) * self.observation_dtype.itemsize

    @property
    def main_picture(self) -> str | None:
        """The name of the first picture, on which the pixel tasks work."""
        return next((name for name, part in self.observations.items() if part.kind == Kind.PICTURE), None)

    @property
    def has_frames(self) -> bool:
        return self.main_picture is not None

    @property
    def profile(self) -> str:
        """The family whose defaults suit this environment: "atari", "pictures", "grids" or "vectors"."""
        if self.has_frames:
            return "atari" if LIVES_LOST in self.counters else "pictures"
        return "vectors" if all(part.kind == Kind.VECTOR for part in self.observations.values()) else "grids"

    def summary(self) -> str:
        """One line on what the agent sees and does."""
        seen = {name: part.summary() for name, part in self.observations.items() if name != self.action_mask}
        parts = [f"{name} ({summary})" if len(seen) > 1 else summary for name, summary in seen.items()]
        mask = ", with a mask of the legal ones" if self.action_mask else ""
        return f"sees {', '.join(parts)}; has {self.action_count} actions{mask}"

    def split(self, observations: np.ndarray) -> dict[str, np.ndarray]:
        """Observations with any leading axes, as a view of each part."""
        if len(self.observations) == 1:
            return dict.fromkeys(self.observations, observations)
        return {name: observations[name] for name in self.observations}

    def legal_actions(self, observations: np.ndarray) -> np.ndarray | None:
        """[..., A] bool, or None where every action is always legal."""
        return self.split(observations)[self.action_mask] != 0 if self.action_mask else None

    def learning_rewards(self, rewards: np.ndarray) -> np.ndarray:
        return rewards.clip(-1, 1) if self.clip_rewards else rewards * self.reward_scale

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> EnvironmentSpec:
        def tupled(fields: Mapping[str, Any], **replaced: Any) -> dict[str, Any]:
            return {name: tuple(x) if isinstance(x, list) else x for name, x in fields.items()} | replaced

        parts = {name: Part(**tupled(part, kind=Kind(part["kind"]))) for name, part in document["observations"].items()}
        labels = {name: Label(**tupled(label)) for name, label in document["labels"].items()}
        return cls(**tupled(document, observations=parts, labels=labels))


def fitting_spec(trained: EnvironmentSpec, met: EnvironmentSpec, env_name: str) -> EnvironmentSpec:
    """The spec that sized the agent's network, if this environment fits it."""

    def form(spec: EnvironmentSpec) -> tuple:
        parts = [(part.kind, part.shape) for part in spec.observations.values()]
        names = list(spec.observations) if len(parts) > 1 else []
        return parts, names, spec.observation_dtype, spec.action_count, spec.action_mask

    pairs = zip(trained.observations.values(), met.observations.values(), strict=False)
    if form(trained) != form(met) or any(new.symbol_count > old.symbol_count for old, new in pairs):
        raise UserError(
            f"{env_name} does not fit this agent: there it {met.summary()}, and in training it {trained.summary()}"
        )
    return replace(trained, action_names=met.action_names)


def choose_labels(offered: Mapping[str, Label], names: Sequence[str]) -> dict[str, Label]:
    for name in names:
        if name not in offered:
            raise UserError(f"the environment has no label {name!r}; it offers {', '.join(offered) or 'none'}")
    return {name: offered[name] for name in names}


def frames_of(size: int) -> dict[str, Part]:
    """The observations of an environment that shows one colour picture."""
    return {"frame": Part(Kind.PICTURE, (size, size, 3), "uint8")}
