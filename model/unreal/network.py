"""The trunk that all tasks share: encoder, core, policy and value."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from environment.spec import EnvironmentSpec
from model.encoding import Encoded, encode, encoder_gain, join
from model.layers import dense
from model.normalisation import ReturnSize
from model.unreal.batches import EPISODE_START, Sequences
from model.weights import Initializer, Weights, constant
from options import NetworkOptions, UnrealOptions

ILLEGAL = -1e9  # the logit of a barred action; finite, so that 0 x it is 0
FAVOUR = 2.0  # the first logit of --favoured_action
MAP_CHANNELS = 32  # of a decoder's first layer

Observations = Mapping[str, tf.Tensor]


class Unrolled(NamedTuple):
    """Sequences, and what the trunk made of each of their T + 1 observations."""

    data: Sequences
    core: tf.Tensor  # [T + 1, B, core_size] float32
    log_policy: tf.Tensor  # [T + 1, B, A] float32
    values: tf.Tensor  # [T + 1, B] float32

    def first(self, count: int) -> Unrolled:
        """The first `count` of the B sequences."""
        return self if count == self.core.shape[1] else tf.nest.map_structure(lambda x: x[:, :count], self)


class Stepped(NamedTuple):
    """What the trunk made of one observation in each of B environments."""

    core: tf.Tensor  # [B, core_size] float32
    log_policy: tf.Tensor  # [B, A] float32
    values: tf.Tensor  # [B] float32
    state: tf.Tensor  # [B, S] float32
    activations: tuple[tf.Tensor, ...]  # the encoder's


@dataclass(frozen=True)
class Network:
    weights: Weights
    options: UnrealOptions
    input_options: NetworkOptions
    spec: EnvironmentSpec

    @property
    def action_count(self) -> int:
        return self.spec.action_count

    @property
    def state_size(self) -> int:
        return self._core.state_size(self.options.core_size)

    def step(
        self, observations: Observations, last_actions: tf.Tensor, last_rewards: tf.Tensor, state: tf.Tensor
    ) -> Stepped:
        """For acting: every argument is [B, ...]."""
        encoded = self.encode(observations)
        core, state = self._recur(self.features(encoded.parts)[None], last_actions[None], last_rewards[None], state)
        core = tf.squeeze(core, 0)
        log_policy = self._log_policy(core, self.legal_actions(observations))
        return Stepped(core, log_policy, self._values(core), state, encoded.activations)

    def unroll(self, batches: Sequence[Sequences], known: Sequence[tf.Tensor] = ()) -> list[Unrolled]:
        """One pass over batches of the same length, side by side. `known` are the first one's encoder activations."""
        length, counts = batches[0].last_actions.shape[0], [data.last_actions.shape[1] for data in batches]

        def side_by_side(*tensors: tf.Tensor) -> tf.Tensor:
            return tf.concat(tensors, 1)

        def encoded(data: Sequences) -> dict[str, tf.Tensor]:
            parts = self.encode(merge_leading(data.observations), merge_leading(known) if data is batches[0] else ())
            return {name: tf.reshape(x, [length, -1, x.shape[1]]) for name, x in parts.parts.items()}

        features = self.features(merge_leading(tf.nest.map_structure(side_by_side, *map(encoded, batches))))
        pasts = [(data.last_actions, data.last_rewards, data.core_state, data.legal) for data in batches]
        last_actions, last_rewards, state, legal = tf.nest.map_structure(side_by_side, *pasts)
        core, _ = self._recur(tf.reshape(features, [length, sum(counts), -1]), last_actions, last_rewards, state[0])
        outputs = [tf.split(x, counts, 1) for x in (core, self._log_policy(core, legal), self._values(core))]
        return [Unrolled(*fields) for fields in zip(batches, *outputs, strict=True)]

    def encode(self, observations: Observations, known: Sequence[tf.Tensor] = ()) -> Encoded:
        """[N, ...] observations, up to the encoder's dense layer."""
        return encode(self.weights, "encoder", self.input_options, self.spec, observations, known)

    def features(self, parts: Mapping[str, tf.Tensor]) -> tf.Tensor:
        """That dense layer: [N, encoder_size]"""
        options, gain = self.options, encoder_gain(self.input_options)
        return join(self.weights, "encoder/dense", parts, options.encoder_size, gain, options.layer_norm)

    def legal_actions(self, observations: Observations) -> Any:
        """[..., A] bool, or () where every action is always legal."""
        return tf.not_equal(observations[self.spec.action_mask], 0) if self.spec.action_mask else ()

    def scaled_rewards(self, rewards: tf.Tensor) -> tf.Tensor:
        """The environment's rewards on the scale that is learnt."""
        if self.spec.clip_rewards:
            return tf.clip_by_value(rewards, -1, 1)
        if self.input_options.normalise_rewards:
            return ReturnSize(self.weights).divide(rewards)
        return rewards * self.spec.reward_scale

    def head(self, name: str, core: tf.Tensor, width: int, bias: Initializer | None = None) -> tf.Tensor:
        """A dense layer in float32, since advantages are small differences of values: [..., inputs] -> [..., width]"""
        return dense(self.weights.float32, name, core, width, bias=bias)

    def feature_map(self, name: str, x: tf.Tensor, side: int) -> tf.Tensor:
        """The first layer of a decoder: [..., inputs] -> [N, side, side, 32]"""
        x = tf.cast(tf.reshape(x, [-1, x.shape[-1]]), self.weights.dtype)
        x = dense(self.weights, name, x, side * side * MAP_CHANNELS)
        return tf.reshape(tf.nn.relu(x), [-1, side, side, MAP_CHANNELS])

    @property
    def _core(self) -> ModuleType:
        return importlib.import_module(f"model.cores.{self.options.core}")

    def _recur(
        self, features: tf.Tensor, last_actions: tf.Tensor, last_rewards: tf.Tensor, state: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """All but the [B, S] state are [T, B, ...]."""
        continues = tf.cast(tf.not_equal(last_actions, EPISODE_START), tf.float32)
        past = [tf.one_hot(last_actions, self.action_count), (self.scaled_rewards(last_rewards) * continues)[..., None]]
        inputs = tf.concat([features, tf.cast(tf.concat(past, -1), features.dtype)], -1)
        return self._core.unroll(self.weights, inputs, state, continues, self.options.core_size)

    def _log_policy(self, core: tf.Tensor, legal: Any) -> tf.Tensor:
        favoured = [FAVOUR * (name == self.options.favoured_action) for name in self.spec.action_names]
        logits = self.head("policy", core, self.action_count, constant(np.array(favoured)) if any(favoured) else None)
        return tf.nn.log_softmax(bar_illegal(logits, legal))

    def _values(self, core: tf.Tensor) -> tf.Tensor:
        return tf.squeeze(self.head("value", core, 1), -1)


def bar_illegal(per_action: tf.Tensor, legal: Any) -> tf.Tensor:
    """Makes the entries of illegal actions lose to all others. `legal` is (), or has the first axes of `per_action`."""
    if isinstance(legal, tuple):
        return per_action
    return tf.where_v2(legal[(..., *[None] * (per_action.shape.rank - legal.shape.rank))], per_action, ILLEGAL)


def merge_leading(tensors: Any) -> Any:
    """A nest of [M, N, ...] -> [M x N, ...]"""
    return tf.nest.map_structure(lambda x: tf.reshape(x, [-1, *x.shape[2:]]), tensors)
