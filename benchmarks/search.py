"""Simulations per CPU second of this search and of mctx, with the same model, on one core.

    pip install mctx
    python -m benchmarks.search

The model takes a state of 64 and a one-hot action through two layers of 128 to the next state, reward, value and
policy. mctx runs it under jax.jit; this search runs it through TensorFlow's public API. The column
"model alone" calls the model in a loop with no tree: no search through TensorFlow can pass it.
"""

import argparse
import functools
import importlib.util
import itertools
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from model.optionzero.graph_search import GraphSearch
from model.weights import constant
from search import GumbelRules, Noise, Prediction, Rules, SearchRules, search
from train.runtime import Runtime

STATE, WIDTH = 64, 128
SIMULATIONS = 50
RULES: dict[str, tuple[Rules, Noise | None]] = {
    "pUCT": (SearchRules(SIMULATIONS), None),
    "Gumbel": (GumbelRules(SIMULATIONS, min_value_range=1e-8), Noise(np.random.default_rng(0))),  # as in mctx
}

Weights = list[tuple[Any, ...]]  # a matrix and a bias for each layer
Run = Callable[[], object]


def make_weights(actions: int) -> Weights:
    rng = np.random.default_rng(0)
    shapes = [(STATE + actions, WIDTH), (WIDTH, WIDTH), (WIDTH, STATE + 2 + actions)]
    return [(rng.normal(0, shape[0] ** -0.5, shape).astype("f4"), np.zeros(shape[1], "f4")) for shape in shapes]


def forward(weights: Weights, x: Any, add_bias: Callable[..., Any], relu: Callable[..., Any]) -> tuple[Any, ...]:
    """States, rewards, values and policy logits, in either framework."""
    for matrix, bias in weights[:-1]:
        x = relu(add_bias(x @ matrix, bias))
    outputs = add_bias(x @ weights[-1][0], weights[-1][1])
    return outputs[:, :STATE], outputs[:, STATE], outputs[:, STATE + 1], outputs[:, STATE + 2 :]


def with_tensorflow(weights: Weights, inputs: np.ndarray, rule: str, driver: str) -> Run:
    runtime = Runtime("cpu", "float32", seed=0)
    with runtime.building():
        variables = [
            tuple(
                runtime.store.variable(f"w{i}{j}", part.shape, constant(part)).value() for j, part in enumerate(layer)
            )
            for i, layer in enumerate(weights)
        ]

    def network(x: tf.Tensor) -> Prediction:
        return Prediction(*forward(variables, x, tf.nn.bias_add, tf.nn.relu))

    def model(states: tf.Tensor, moves: tf.Tensor) -> Prediction:
        return network(tf.concat([states, tf.one_hot(tf.squeeze(moves, 1), inputs.shape[1] - STATE)], 1))

    if driver == "model alone":
        moves = np.zeros((len(inputs), 1), np.int32)

        def chain(x: tf.Tensor) -> tf.Tensor:
            start = [0, network(x).states]
            return tf.while_loop(lambda i, _: i < SIMULATIONS, lambda i, s: [i + 1, model(s, moves).states], start)

        return functools.partial(runtime.function(chain, tf.TensorSpec(inputs.shape)), inputs)
    if driver == "GraphSearch":
        looped = GraphSearch(*RULES[rule])
        run = runtime.function(lambda x: looped.build(network(x), model), tf.TensorSpec(inputs.shape))
        return lambda: (run(inputs), looped.forest.result())
    root = runtime.function(lambda x: network(x)[:4], tf.TensorSpec(inputs.shape))
    step = runtime.function(
        lambda *question: model(*question)[:4], tf.TensorSpec([None, STATE]), tf.TensorSpec([None, 1], tf.int32)
    )
    return lambda: search(Prediction(*root(inputs)), lambda *question: Prediction(*step(*question)), *RULES[rule])


def with_mctx(weights: Weights, inputs: np.ndarray, rule: str) -> Run:
    import jax
    import mctx

    def model(params: Weights, _: Any, actions: Any, states: Any) -> Any:
        joined = jax.numpy.concatenate([states, jax.nn.one_hot(actions, inputs.shape[1] - STATE)], 1)
        states, rewards, values, logits = forward(params, joined, jax.numpy.add, jax.nn.relu)
        discount = jax.numpy.full_like(rewards, RULES[rule][0].gamma)
        return mctx.RecurrentFnOutput(reward=rewards, discount=discount, prior_logits=logits, value=values), states

    @jax.jit
    def plan(params: Weights, key: Any, fed: Any) -> Any:
        states, _, values, logits = forward(params, fed, jax.numpy.add, jax.nn.relu)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states)
        if rule == "Gumbel":
            return mctx.gumbel_muzero_policy(params, key, root, model, SIMULATIONS).action_weights
        return mctx.muzero_policy(params, key, root, model, SIMULATIONS, dirichlet_fraction=0.0).action_weights

    arguments = jax.device_put((weights, jax.random.key(0), inputs))
    return lambda: plan(*arguments).block_until_ready()


def searches_per_cpu_second(run: Run, seconds: float) -> float:
    start, count = time.process_time(), 0
    while (spent := time.process_time() - start) < seconds:
        run()
        count += 1
    return count / spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=0.5, help="CPU time of each timing")
    parser.add_argument("--repeats", type=int, default=5, help="timings of each contender, taken in turn")
    parser.add_argument("--all_cores", action="store_true", help="let JAX spread its threads over every core")
    arguments = parser.parse_args()
    if hasattr(os, "sched_setaffinity") and not arguments.all_cores:  # JAX's threads cost it CPU time
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    contenders: dict[str, Callable[[Weights, np.ndarray, str], Run]] = {
        driver: functools.partial(with_tensorflow, driver=driver)
        for driver in ("GraphSearch", "search()", "model alone")
    }
    if importlib.util.find_spec("mctx"):
        contenders["mctx"] = with_mctx
    else:
        print("mctx is not installed, so there is nothing to compare with.")

    print("Thousand simulations per CPU second (median)\n")
    columns = ["rule", "actions", "batch", *contenders] + ["GraphSearch / mctx"] * ("mctx" in contenders)
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for rule, actions, batch in itertools.product(RULES, (4, 18), (1, 64, 256)):
        inputs = np.random.default_rng(1).normal(size=(batch, STATE + actions)).astype("f4")
        runs = [build(make_weights(actions), inputs, rule) for build in contenders.values()]
        for run in runs:
            run()  # compiles
        timings = [[searches_per_cpu_second(run, arguments.seconds) for run in runs] for _ in range(arguments.repeats)]
        rates = [statistics.median(own) * batch * SIMULATIONS / 1000 for own in zip(*timings, strict=True)]
        cells = [f"{rate:.0f}" for rate in rates] + [f"{rates[0] / rates[-1]:.1f}x"] * ("mctx" in contenders)
        print(f"| {rule} | {actions} | {batch} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
