"""The optimiser that all threads share: clipping, the update rule, and the guard against non-finite values."""

import zlib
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

    `progress` is the share of the schedule that has passed. `side_effects` build other changes to global state, such as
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
    """Leaves the gradients in a shared queue and draws a ticket. Every `size`-th ticket steps by that many of them.

    Tickets are drawn atomically and after queueing, so each gradient is used once and nobody waits for one.
    A staging area is the queue that copies nothing and stays on the GPU.
    """
    names = sorted(gradients)
    pool = f"pool_{zlib.crc32(' '.join(names).encode())}"
    with tf.control_dependencies([tf.raw_ops.Stage(values=[gradients[name] for name in names], shared_name=pool)]):
        tickets = store.scratch_variable(pool, [], tf.int64, atomic=True)
        ticket = tf.raw_ops.ResourceCountUpTo(resource=tickets.handle, limit=tf.int64.max, T=tf.int64)

    def drain() -> tf.Tensor:
        taken = [tf.raw_ops.Unstage(dtypes=[tf.float32] * len(names), shared_name=pool) for _ in range(size)]
        sums = {name: tf.add_n(parts) for name, *parts in zip(names, *taken, strict=True)}
        return step(sums, _norm(sums))

    return tf.cond(tf.equal(ticket % size, size - 1), drain, lambda: tf.constant(True))


def _norm(gradients: Gradients) -> tf.Tensor:
    return tf.global_norm(list(gradients.values()))


# Each rule locks one variable at a time. Unlocked, Adam divides one thread's new mean by a square that lacks that
# thread's gradient, which is an unbounded step, and RMSProp applies another thread's step in place of its own.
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
        use_locking=True,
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
        use_locking=True,
    )


def _momentum(store: Store, options: OptimizerOptions, rate: tf.Tensor) -> Rule:
    """v = momentum v + g;  w -= rate v"""
    return lambda name, gradient: tf.raw_ops.ApplyMomentum(
        var=store.variables[name],
        accum=_slot(store, "momentum", name),
        lr=rate,
        grad=gradient,
        use_locking=True,
        momentum=options.momentum,
    )


_RULES = {"rmsprop": _rmsprop, "adam": _adam, "momentum": _momentum}
