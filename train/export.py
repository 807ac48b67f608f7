"""Writes a policy as a SavedModel of plain TensorFlow operations, with its weights as constants."""

import dataclasses
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

from config.configuration import Config
from environment.spec import EnvironmentSpec
from errors import UserError
from record.checkpoints import Checkpoint
from record.files import naming_failures
from train.agent import Inference
from train.agents import make_inference
from train.policy import restarted


def export(
    config: Config, spec: EnvironmentSpec, checkpoint: Checkpoint, seed: int, destination: str | os.PathLike[str]
) -> None:
    """The folder takes its name only once it is whole."""
    if not isinstance(destination, str | os.PathLike):
        raise UserError(f"expected the path of a folder, not {type(destination).__name__}")
    path = Path(destination).expanduser().resolve()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} exists already; export to a new or empty folder")
    # In float32 and for the CPU, so that it runs anywhere.
    config = dataclasses.replace(config, run=dataclasses.replace(config.run, precision="float32"))
    inference = make_inference(config, spec, seed, "cpu")
    with naming_failures(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as scratch:
            module, signature = _module(inference, spec, checkpoint)
            tf.saved_model.save(module, partial := Path(scratch) / "model", signature)
            partial.rename(path)  # which fails if a file has appeared there since


def _module(inference: Inference, spec: EnvironmentSpec, checkpoint: Checkpoint) -> tuple[tf.Module, Any]:
    """It has `initial_state` and `step`, like a Policy. The signature is that step with flat, named arguments."""
    first = inference.initial_state(1)
    parts = {name: tf.TensorSpec([None, *part.shape], part.dtype) for name, part in spec.observations.items()}
    states = {name: tf.TensorSpec([None, *x.shape[1:]], x.dtype) for name, x in first.items()}
    rewards, flags = tf.TensorSpec([None], tf.float32), tf.TensorSpec([None], tf.bool)
    network = _frozen(inference, checkpoint, (parts, states, rewards))

    @tf.function(input_signature=[tf.TensorSpec([], tf.int32)], autograph=False)
    def initial_state(count: tf.Tensor) -> dict[str, tf.Tensor]:
        return {name: tf.tile(x, [count] + [1] * (x.ndim - 1)) for name, x in first.items()}

    @tf.function(autograph=False)
    def step(observations: Any, state: Any, last_rewards: Any = None, starts: Any = None) -> dict[str, Any]:
        by_part = observations if len(parts) > 1 else dict.fromkeys(parts, observations)
        if last_rewards is None:
            last_rewards = tf.zeros(tf.shape(tf.nest.flatten(by_part)[0])[:1])
        if starts is not None:
            state = restarted(state, first, starts, tf.where)
        return network(by_part, state, last_rewards)

    def flat_step(inputs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        by_part = [inputs[f"observation_{name}"] for name in sorted(parts)]  # the order of tf.nest
        state = {name: inputs[f"state_{name}"] for name in states}
        output = step(tf.nest.pack_sequence_as(seen, by_part), state, inputs["last_rewards"], inputs["starts"])
        return _prefixed("state", output.pop("state")) | output

    seen = parts if len(parts) > 1 else next(iter(parts.values()))
    for optional in ((None, None), (rewards, None), (None, flags), (rewards, flags)):
        step.get_concrete_function(seen, states, *optional)
    flat = _prefixed("observation", parts) | _prefixed("state", states) | {"last_rewards": rewards, "starts": flags}
    named = {name: tf.TensorSpec(x.shape, x.dtype, name) for name, x in flat.items()}
    module = tf.Module()
    module.initial_state, module.step = initial_state, step
    return module, tf.function(flat_step, autograph=False).get_concrete_function(named)


def _frozen(inference: Inference, checkpoint: Checkpoint, specs: tuple[Any, ...]) -> Callable[..., dict[str, Any]]:
    """`inference.build` as a function of TensorFlow 2, cut out of its graph and session."""
    runtime = inference.runtime
    with runtime.building():
        inputs = tf.nest.map_structure(lambda x: tf.compat.v1.placeholder(x.dtype, x.shape), specs)
        outputs = tf.nest.map_structure(tf.identity, inference.build(*inputs)._asdict())
    runtime.restore(checkpoint.arrays)
    feeds, fetches = tf.nest.flatten(inputs), tf.nest.flatten(outputs)
    graph = tf.compat.v1.graph_util.convert_variables_to_constants(
        runtime.session, runtime.graph.as_graph_def(), [tensor.op.name for tensor in feeds + fetches]
    )
    for node in graph.node:  # hand-written gradients are Python functions; without them, TensorFlow derives its own
        node.attr.pop("_gradient_op_type", None)

    @tf.function(input_signature=specs, autograph=False)
    def network(*arguments: Any) -> dict[str, Any]:
        fed = {feed.name: value for feed, value in zip(feeds, tf.nest.flatten(arguments), strict=True)}
        results = tf.graph_util.import_graph_def(graph, fed, [tensor.name for tensor in fetches])
        return tf.nest.pack_sequence_as(outputs, results)

    return network


def _prefixed(prefix: str, named: dict[str, Any]) -> dict[str, Any]:
    return {f"{prefix}_{name}": value for name, value in named.items()}
