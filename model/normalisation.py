"""Running statistics, saved with the weights, that make the scale of inputs and rewards irrelevant.

Each is a set of float64 sums in one atomic variable, so any number of workers can add to it and read it.
"""

import math
import zlib
from collections.abc import Mapping

import tensorflow.compat.v1 as tf

from environment.spec import EnvironmentSpec, Kind, Part
from model.weights import Weights, constant
from options import NetworkOptions

LINEAR_RANGE = 3.0  # standard deviations; outliers grow as their logarithm, so they are tamed and still told apart
LEAST_PIXEL_DEVIATION = 4.0  # levels; a picture that has hardly moved yet must not magnify its first change


class Moments:
    """The mean and variance, over all that was added, of each entry of the last axis."""

    def __init__(self, weights: Weights, name: str, size: int) -> None:
        self._size, self._sums = size, _sums(weights, name, [3, size])

    def add(self, x: tf.Tensor, counts: tf.Tensor | None = None) -> tf.Operation:
        """Each entry counts once, or as often as `counts` says."""
        x = tf.cast(x, tf.float64)
        counts = tf.ones_like(x) if counts is None else tf.cast(counts, tf.float64)
        terms = tf.reshape(tf.stack([counts, counts * x, counts * x * x]), [3, -1, self._size])
        return tf.assign_add(self._sums, tf.reduce_sum(terms, 1)).op

    def mean_and_deviation(self) -> tuple[tf.Tensor, tf.Tensor]:
        """0 and 1 until something is added. An entry that has never varied has the deviation of its rounding."""
        count, total, squares = tf.unstack(self._sums.read_value())
        mean = tf.div_no_nan(total, count)
        variance = tf.where_v2(count > 0, tf.div_no_nan(squares, count) - mean * mean, tf.ones_like(mean))
        deviation = tf.sqrt(tf.maximum(variance, 1e-14 * mean * mean + 1e-24))
        return tf.cast(mean, tf.float32), tf.cast(deviation, tf.float32)

    def standardise(self, x: tf.Tensor) -> tf.Tensor:
        mean, deviation = self.mean_and_deviation()
        # Until something is added, a large input would give the first rollout wild values, from which training may
        # never recover.
        limit = tf.where_v2(self._sums.read_value()[0] > 0, math.inf, 1.0)
        return tf.clip_by_value(_tamed((tf.cast(x, tf.float32) - mean) / deviation), -limit, limit)

    def restore(self, z: tf.Tensor) -> tf.Tensor:
        """The inverse of `standardise`."""
        mean, deviation = self.mean_and_deviation()
        return mean + LINEAR_RANGE * deviation * tf.sinh(z / LINEAR_RANGE)


class Background:
    """The mean picture, and how far a pixel typically is from it.

    One scale serves all pixels. With its own, a pixel that hardly ever changes would dwarf the rest when it did.
    """

    def __init__(self, weights: Weights, name: str, part: Part) -> None:
        self._pixels = math.prod(part.shape)
        self._sums = _sums(weights, _scope(name), [2 + self._pixels])  # the count, all squares, and each pixel's levels

    def add(self, pictures: tf.Tensor) -> tf.Operation:
        levels = tf.cast(tf.reshape(pictures, [-1, self._pixels]), tf.float64)
        totals = [tf.cast(tf.shape(levels)[0], tf.float64), tf.reduce_sum(levels * levels)]
        return tf.assign_add(self._sums, tf.concat([totals, tf.reduce_sum(levels, 0)], 0)).op

    def subtract(self, pictures: tf.Tensor) -> tf.Tensor:
        """[N, ..., H, W, C] levels, as float32 deviations. Until something is added, they are mapped to [-1, 1]."""
        sums = self._sums.read_value()
        count, squares, mean = sums[0], sums[1], tf.div_no_nan(sums[2:], sums[0])
        variance = tf.div_no_nan(squares, count * self._pixels) - tf.reduce_mean(mean * mean)
        deviation = tf.sqrt(tf.maximum(variance, LEAST_PIXEL_DEVIATION**2))
        mean, deviation = (tf.where_v2(count > 0, tf.cast(x, tf.float32), 127.5) for x in (mean, deviation))
        levels = tf.cast(tf.reshape(pictures, [-1, self._pixels]), tf.float32)
        return tf.reshape((levels - mean) * (1 / deviation), [-1, *pictures.shape[1:]])


class SymbolCounts:
    """How often each code has been met in each channel."""

    def __init__(self, weights: Weights, name: str, part: Part) -> None:
        self._part, self._counts = part, _sums(weights, _scope(name), [part.shape[-1], part.symbol_count])

    def add(self, codes: tf.Tensor) -> tf.Operation:
        rows = tf.reshape(symbol_rows(self._part, codes), [-1])
        counts = tf.unsorted_segment_sum(tf.ones_like(rows, tf.float64), rows, self._counts.shape.num_elements())
        return tf.assign_add(self._counts, tf.reshape(counts, self._counts.shape)).op

    def emphasis(self) -> tf.Tensor:
        """[channels x codes]; what a one-hot code would be once standardised. A background nearly vanishes."""
        counts = self._counts.read_value()
        odds_against = (tf.reduce_sum(counts, 1, keepdims=True) - counts + 1) / (counts + 1)
        return tf.reshape(_tamed(tf.sqrt(tf.cast(odds_against, tf.float32))), [-1])


class ReturnSize:
    """How large a return is when there is one: sum G^2 / sum |G|.

    A standard deviation would shrink with the rarity of rewards, and so blow up the first few.
    """

    def __init__(self, weights: Weights) -> None:
        self._sums = _sums(weights, "returns", [2])

    def add(self, returns: tf.Tensor) -> tf.Operation:
        sizes = tf.abs(tf.cast(returns, tf.float64))
        return tf.assign_add(self._sums, tf.stack([tf.reduce_sum(sizes), tf.reduce_sum(sizes * sizes)])).op

    def divide(self, rewards: tf.Tensor) -> tf.Tensor:
        """Until a reward has been added, the first of any size counts as 1."""
        total, squares = tf.unstack(self._sums.read_value())
        return tf.where_v2(total > 0, rewards * tf.cast(tf.div_no_nan(total, squares), tf.float32), tf.sign(rewards))


def observation_moments(weights: Weights, options: NetworkOptions, name: str, part: Part) -> Moments | None:
    """Those by which this part is standardised, if it is."""
    is_standardised = options.normalise_observations and part.can_be_normalised and part.kind != Kind.SYMBOLS
    return Moments(weights, _scope(name), part.shape[-1]) if is_standardised else None


def symbol_counts(weights: Weights, options: NetworkOptions, name: str, part: Part) -> SymbolCounts | None:
    return SymbolCounts(weights, name, part) if options.normalise_observations and part.kind == Kind.SYMBOLS else None


def background(weights: Weights, options: NetworkOptions, name: str, part: Part) -> Background | None:
    return Background(weights, name, part) if options.subtract_background and part.kind == Kind.PICTURE else None


def symbol_rows(part: Part, codes: tf.Tensor) -> tf.Tensor:
    """Each channel has codes of its own."""
    return tf.cast(codes, tf.int32) + part.symbol_count * tf.range(part.shape[-1])


def add_observations(
    weights: Weights, options: NetworkOptions, spec: EnvironmentSpec, observations: Mapping[str, tf.Tensor]
) -> tf.Operation:
    """Adds observations with any leading axes to the statistics of their parts."""
    return tf.group(
        [
            statistics.add(observations[name])
            for name, part in spec.observations.items()
            for find in (observation_moments, symbol_counts, background)
            if (statistics := find(weights, options, name, part))
        ]
    )


def _tamed(z: tf.Tensor) -> tf.Tensor:
    return LINEAR_RANGE * tf.asinh(z / LINEAR_RANGE)


def _scope(part_name: str) -> str:
    return f"observations/{zlib.crc32(part_name.encode()):08x}"


def _sums(weights: Weights, name: str, shape: list[int]) -> tf.Variable:
    return weights.store.variable(f"global/statistics/{name}", shape, constant(0), tf.float64, atomic=True)
