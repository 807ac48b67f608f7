"""Any Gymnasium environment with discrete actions."""

import copy
import enum
import inspect
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np

from environment.drawing import draw_observation, draw_picture
from environment.simulators.actions import Actions
from environment.simulators.info_labels import label_value, offered_labels
from environment.simulators.observations import (
    MASK,
    MASK_KEY,
    USUAL_MASK_KEYS,
    ObservationReader,
    Overrides,
    choose_readings,
    leaves,
)
from environment.simulators.protocol import Blueprint, Findings
from environment.simulators.rgb_or_vector import RGB_OR_VECTOR, RgbOrVectorReader
from environment.simulators.simulator import Incompatible, Outcome, Simulator
from environment.spec import EnvironmentSpec, Kind, Label, Part, choose_labels
from errors import UserError

OLD_INTERFACE = (
    "it has the interface of the old Gym. Subclass gymnasium.Env, let reset(seed=None, options=None) return "
    "(observation, info), and let step() return (observation, reward, terminated, truncated, info); "
    "or wrap it in shimmy.GymV21CompatibilityV0"
)
_USUAL_STEPS_PER_SECOND = 15


class Gym(Simulator):
    """The first one of a batch plays one step, for what the spaces do not tell. The others take its findings."""

    def __init__(self, env: gymnasium.Env, blueprint: Blueprint) -> None:
        options, space = blueprint.options, env.observation_space
        self._env, self._name = env, options.env_name
        self._actions = Actions(env.action_space)
        self._leaves = list(leaves(space))
        self._can_render = env.render_mode == "rgb_array"
        self._observation: Any = None
        self._info: Mapping[str, Any] = {}
        self._labels: dict[str, np.ndarray] = {}
        self._length, self._ended = 0, False
        is_plain = options.observation == RGB_OR_VECTOR
        overrides = None if is_plain else Overrides(options.observation, space)
        self._promised_length = 0 if is_plain else options.episode_length
        self.findings = blueprint.findings or self._probe(overrides, blueprint.labels)

        self._reader = (
            ObservationReader(space, overrides, self.findings.readings, options.frame_size)
            if overrides
            else RgbOrVectorReader(space, options.frame_size)
        )
        mask = Part(Kind.VECTOR, (len(self._actions.values),), in_unit_range=True)
        self.spec = EnvironmentSpec(
            observations=self._reader.parts | ({MASK_KEY: mask} if self.findings.mask_source else {}),
            action_names=tuple(self._action_names()),
            steps_per_second=env.metadata.get("render_fps") or _USUAL_STEPS_PER_SECOND,
            labels=self.findings.labels,
            action_mask=MASK_KEY if self.findings.mask_source else "",
        )
        self._record_type = self.spec.observation_dtype

    def reset(self, seed: int | None) -> None:
        if seed is not None:
            self._env.action_space.seed(seed)
            self._env.observation_space.seed(seed)
        result = self._env.reset(seed=seed)
        if not (isinstance(result, tuple | list) and len(result) == 2 and isinstance(result[1], Mapping)):
            raise Incompatible(OLD_INTERFACE)
        self._observation, self._info = result
        self._length, self._ended = 0, False
        self._labels = {name: np.zeros(label.shape) for name, label in self.findings.labels.items()}

    def step(self, action: int) -> Outcome:
        try:
            self._observation, reward, terminated, truncated, self._info = self._env.step(self._actions.value(action))
        except ValueError as error:
            if "(expected 5, got 4)" in str(error):  # from the line above, or the same line in a wrapper
                raise Incompatible(OLD_INTERFACE) from None
            raise
        self._length += 1
        self._ended = terminated or truncated
        if truncated and not terminated and self._length < self._promised_length:
            raise Incompatible(
                f"it cut an episode after {self._length} steps by a limit of its own, which "
                f"--episode_length={self._promised_length} cannot lift; raise that limit, with --env_kwargs if it is "
                "an argument (MiniGrid's is max_steps)"
            )
        return Outcome(_as_number(reward), terminated, truncated)

    def observe(self) -> np.ndarray:
        parts = self._reader.read(self._observation)
        if self.findings.mask_source:
            parts.append(self._legal_actions(self.findings))
        return parts[0] if len(parts) == 1 else np.array(tuple(parts), self._record_type)

    def labels(self) -> Mapping[str, Any]:
        """An entry that `info` leaves out keeps its last value in the episode, or 0."""
        for name, label in self.spec.labels.items():
            if name in self._info:
                self._labels[name] = label_value(name, label, self._info[name])
        return self._labels

    def picture(self) -> np.ndarray:
        if self._can_render:
            try:
                return draw_picture(_as_colour(self._env.render()))
            except Exception as error:  # a missing drawing library is no reason to lose the episode
                print(f"warning: {self._name} cannot render ({error!r}); showing its observation", file=sys.stderr)
                self._can_render = False
        image = self._reader.image(self._observation)
        return draw_observation(self.spec, self.observe()) if image is None else draw_picture(image)

    def close(self) -> None:
        self._env.close()

    def _probe(self, overrides: Overrides | None, labels: tuple[str, ...]) -> Findings:
        parameters = inspect.signature(self._env.unwrapped.reset).parameters
        if not {"seed", "options"} <= set(parameters) and all(x.kind != x.VAR_KEYWORD for x in parameters.values()):
            raise Incompatible(OLD_INTERFACE)
        self.reset(0)
        observations, infos = [copy.deepcopy(self._observation)], [dict(self._info)]
        findings = self._conclude(overrides, observations, infos)
        action = int(self._legal_actions(findings).argmax())
        try:
            self.step(action)
        except Incompatible:
            raise
        except Exception:  # if it recurs in play, it is reported and counted there
            pass
        else:
            infos.append(dict(self._info))
            if not self._ended:
                observations.append(self._observation)
        findings = self._conclude(overrides, observations, infos)
        return replace(findings, labels=choose_labels(self._offered_labels(infos), labels))

    def _conclude(self, overrides: Overrides | None, observations: list[Any], infos: list[Any]) -> Findings:
        if not overrides:
            return Findings()
        readings = choose_readings(self._env.observation_space, overrides, observations, self._actions.mask_sizes)
        sources = {
            "observation": MASK in readings.values(),
            "method": self._env.has_wrapper_attr("action_masks"),
            "info": any(key in info for info in infos for key in USUAL_MASK_KEYS),
        }
        is_wanted = sources["observation"] or not overrides.omits_mask
        return Findings(readings, next((name for name, exists in sources.items() if exists and is_wanted), ""))

    def _legal_actions(self, findings: Findings) -> np.ndarray:
        """[A] bool."""
        mask: Any = None
        if findings.mask_source == "observation":
            mask = [leaf.pick(self._observation) for leaf in self._leaves if findings.readings[leaf.key] == MASK]
        elif findings.mask_source == "method":
            mask = self._env.get_wrapper_attr("action_masks")
            mask = mask() if callable(mask) else mask
        elif findings.mask_source == "info":
            mask = next((self._info[key] for key in USUAL_MASK_KEYS if key in self._info), None)
        if mask is not None:
            if (legal := self._actions.legal(mask)).any():
                return legal
            if not self._ended:
                raise UserError("its mask allows no action, though its episode has not ended")
        return np.ones(len(self._actions.values), bool)

    def _offered_labels(self, infos: list[Any]) -> dict[str, Label]:
        return offered_labels(self._env, infos)

    def _action_names(self) -> list[str]:
        names = []
        if self._env.has_wrapper_attr("get_action_meanings"):
            names = [str(name) for name in self._env.get_wrapper_attr("get_action_meanings")()]
        elif isinstance(actions := getattr(self._env.unwrapped, "actions", None), enum.EnumType):  # as in MiniGrid
            names = list(actions.__members__)
        is_current = len(names) == len(self._actions.values)  # a wrapper may have changed the actions
        return names if is_current else [f"action {action}" for action in self._actions.values]


def _as_number(reward: Any) -> float:
    try:
        return float(reward.item() if isinstance(reward, np.ndarray) else reward)
    except TypeError, ValueError:
        raise Incompatible(f"its reward is {reward!r:.60}, not one number") from None


def _as_colour(rendering: Any) -> np.ndarray:
    """[H, W, 3] uint8. Some environments, such as MinAtar, draw in floats from 0 to 1."""
    image = np.asarray(rendering)[:, :, [0, 1, 2]]
    return (255 * image if image.dtype.kind == "f" and image.max() <= 1 else image).astype(np.uint8)
