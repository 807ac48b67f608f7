"""The optimiser that all threads share: clipping, the update rule, and the guard against non-finite values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import tensorflow.compat.v1 as tf

from model.weights import Store, constant
from options import OptimizerOptions

ADAM_BETA_2 = 0.999

Gradients = Mapping[str, tf.Tensor]  # by the name of the global variable


@dataclass(frozen=True)
class Update:
    applied: tf.Tensor  # [] bool; fetching it makes the update, unless the loss or the gradient is not finite
    gradient_norm: tf.Tensor  # [] before clipping
    learning_rate: tf.Tensor  # []


def apply_gradients(
    store: Store,
    options: OptimizerOptions,
    loss: tf.Tensor,
    gradients: Gradients,
    progress: tf.Tensor,
    clip_scale: float = 1.0,
    side_effects: Sequence[Callable[[], tf.Tensor | tf.Operation]] = (),
    pool_size: int = 1,
) -> Update:
    """Applies one worker's gradients to the global variables, without waiting for other workers.

    `progress` is step / max_time_step. `side_effects` build other changes to global state, such as
    running means, so that those too are skipped when the update is. An update is made of the sum of
    `pool_size` gradients, from whichever workers.
    """
    norm, limit = _norm(gradients), options.grad_norm_clip * clip_scale
    rate = options.learning_rate * (tf.maximum(1 - progress, 0) if options.anneal_learning_rate else tf.ones([]))

    def step(gradients: Gradients, norm: tf.Tensor) -> tf.Tensor:
        rule, shrink = _RULES[options.optimizer](store, options, rate), limit / tf.maximum(norm, limit)
        changes = [effect() for effect in side_effects]
        for name, gradient in gradients.items():
            gradient = gradient * shrink
            if options.weight_decay:
                gradient += options.weight_decay * store.variables[name]
            changes.append(rule(name, gradient))
        with tf.control_dependencies(changes):
            return tf.constant(True)

    def apply() -> tf.Tensor:
        return step(gradients, norm) if pool_size == 1 else _pool(store, gradients, pool_size, step)

    applied = tf.cond(tf.is_finite(norm) & tf.is_finite(loss), apply, lambda: tf.constant(False))
    return Update(applied, norm, rate)


def _pool(
    store: Store, gradients: Gradients, size: int, step: Callable[[Gradients, tf.Tensor], tf.Tensor]
) -> tf.Tensor:
    """Adds to the shared sums. The worker that fills the pool steps by them, while the others go on adding."""
    sums = {name: _slot(store, "pool_sum", name) for name in gradients}
    count = store.variable("pool_count", [], constant(0))
    with tf.control_dependencies([tf.assign_add(sums[name], g, use_locking=True) for name, g in gradients.items()]):
        is_full = tf.assign_add(count, 1.0, use_locking=True) >= size

    def drain() -> tf.Tensor:
        with tf.control_dependencies([tf.assign_sub(count, float(size), use_locking=True)]):
            taken = {name: tf.raw_ops.DeepCopy(x=total) for name, total in sums.items()}
        # Subtracted rather than zeroed, which would lose what arrives meanwhile.
        with tf.control_dependencies([tf.assign_sub(sums[name], g, use_locking=True) for name, g in taken.items()]):
            return step(taken, _norm(taken))

    return tf.cond(is_full, drain, lambda: tf.constant(True))


def _norm(gradients: Gradients) -> tf.Tensor:
    return tf.global_norm(list(gradients.values()))


Rule = Callable[[str, tf.Tensor], tf.Tensor]


def _slot(store: Store, kind: str, name: str, start: float = 0.0) -> tf.Variable:
    return store.variable(name.replace("global", kind, 1), store.variables[name].shape, constant(start))


def _rmsprop(store: Store, options: OptimizerOptions, rate: tf.Tensor) -> Rule:
    """s = alpha s + (1 - alpha) g^2, starting at 1;  w -= rate g / sqrt(s + epsilon)"""
    return lambda name, gradient: tf.raw_ops.ApplyRMSProp(
        var=store.variables[name],
        ms=_slot(store, "rmsprop_square", name, 1.0),
        mom=_slot(store, "rmsprop_step", name),
        lr=rate,
        rho=options.rmsp_alpha,
        momentum=0.0,
        epsilon=options.rmsp_epsilon,
        grad=gradient,
    )


def _adam(store: Store, options: OptimizerOptions, rate: tf.Tensor) -> Rule:
    """Adam with epsilon outside the bias correction, as TensorFlow has it."""
    updates = tf.assign_add(store.variable("adam_updates", [], constant(0)), 1.0, use_locking=True)
    beta1_power, beta2_power = options.momentum**updates, ADAM_BETA_2**updates
    return lambda name, gradient: tf.raw_ops.ApplyAdam(
        var=store.variables[name],
        m=_slot(store, "adam_mean", name),
        v=_slot(store, "adam_square", name),
        beta1_power=beta1_power,
        beta2_power=beta2_power,
        lr=rate,
        beta1=options.momentum,
        beta2=ADAM_BETA_2,
        epsilon=options.adam_epsilon,
        grad=gradient,
    )


def _momentum(store: Store, options: OptimizerOptions, rate: tf.Tensor) -> Rule:
    """v = momentum v + g;  w -= rate v"""
    return lambda name, gradient: tf.raw_ops.ApplyMomentum(
        var=store.variables[name],
        accum=_slot(store, "momentum", name),
        lr=rate,
        grad=gradient,
        momentum=options.momentum,
    )


_RULES = {"rmsprop": _rmsprop, "adam": _adam, "momentum": _momentum}
