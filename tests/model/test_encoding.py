from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from environment.spec import EnvironmentSpec, Kind, Part
from model.encoding import _levels, encode, join
from model.normalisation import Background, Moments, ReturnSize
from model.weights import Weights
from options import NetworkOptions
from train.runtime import Runtime

PARTS = {
    "stack": Part(Kind.PICTURE, (18, 18, 5), "uint8"),
    "planes": Part(Kind.PLANES, (19, 6, 2)),
    "tiles": Part(Kind.SYMBOLS, (3, 4, 2), "uint8", symbol_count=256),
    "any key/\N{DEGREE SIGN}": Part(Kind.VECTOR, (3,)),
}


def fresh():
    runtime = Runtime("cpu", "float32", 0)
    return runtime, Weights(runtime.store, tf.float32)


@pytest.mark.parametrize("encoder", ["paper", "patch", "impala", "dense"])
def test_every_corner_of_every_part_reaches_the_features(encoder):
    (runtime, weights), random = fresh(), np.random.default_rng(0)
    spec, options = EnvironmentSpec(PARTS, ("a",), 1), NetworkOptions(encoder=encoder, he_encoder=True)
    features = runtime.function(
        lambda x: join(weights, "dense", encode(weights, "encoder", options, spec, x).parts, 32, 1.0),
        {name: tf.TensorSpec([None, *part.shape], part.dtype) for name, part in PARTS.items()},
    )
    plain = {name: random.integers(3, size=(1, *part.shape)).astype(part.dtype) for name, part in PARTS.items()}
    for name in PARTS:
        for corner in (0, -1):
            changed = plain[name].copy()
            changed.flat[corner] = 200
            assert not np.allclose(features(plain), features(plain | {name: changed}), atol=1e-6), (name, corner)


def test_patches_are_a_convolution_whose_stride_is_its_size():
    runtime, weights = fresh()
    spec, frames = (
        EnvironmentSpec({"x": PARTS["stack"]}, ("a",), 1),
        np.random.default_rng(0).integers(256, size=(2, 18, 18, 5)),
    )
    with runtime.building():
        ours = encode(weights, "e", NetworkOptions(encoder="patch"), spec, {"x": tf.constant(frames, tf.uint8)})
        kernel, bias = (runtime.store.variables[f"global/e/patches/{name}"] for name in ("kernel", "bias"))
        padded = np.pad(frames / 256, [(0, 0), (0, 2), (0, 2), (0, 0)]).astype(np.float32)
        plain = tf.nn.relu(tf.nn.conv2d(padded, tf.reshape(kernel, [4, 4, 5, 16]), 4, "VALID") + bias)
    got, expected = runtime.session.run([ours.parts["x"], plain])
    np.testing.assert_allclose(got, expected.reshape(2, -1), atol=1e-5)


@pytest.mark.parametrize(("zero", "step"), [(0.0, 1 / 256), (127.5, 1 / 128)])
def test_every_pixel_level_is_exact_in_bfloat16(zero, step):
    with tf.Graph().as_default(), tf.Session() as session:
        levels = session.run(_levels(tf.constant(np.arange(256, dtype=np.uint8)), zero, step, tf.bfloat16))
    np.testing.assert_array_equal(levels.astype(np.float64), (np.arange(256) - zero) * step)


def test_threads_that_add_at_once_never_lose_or_tear_the_moments():
    runtime, weights = fresh()
    batch = np.random.default_rng(0).normal([1e4, 0, 7], [100, 1e-4, 0], (50, 3)).astype(np.float32)
    with runtime.building():
        moments = Moments(weights, "m", 3)
        with tf.control_dependencies([moments.add(batch)]):
            read = moments.mean_and_deviation()
    with ThreadPoolExecutor(8) as threads:
        seen = np.array(list(threads.map(lambda _: runtime.session.run(read), range(800))))
    assert runtime.state()["global/statistics/m"][0].tolist() == [800 * 50] * 3
    np.testing.assert_allclose(seen[:, 0] / batch.mean(0, np.float64), 1, rtol=1e-5)
    np.testing.assert_allclose(seen[:, 1, :2] / batch.std(0, np.float64)[:2], 1, rtol=1e-5)


@pytest.mark.parametrize(("spread", "deviation"), [(40, None), (0.1, 4)], ids=["moving", "still"])
def test_the_background_is_each_pixels_mean_and_one_deviation_scales_them_all(spread, deviation):
    (runtime, weights), random = fresh(), np.random.default_rng(0)
    scenery = random.integers(100, 150, size=(3, 4, 2))
    pictures = (scenery + random.uniform(0, spread, size=(2, 5, 3, 4, 2))).astype(np.uint8)
    later = random.integers(256, size=(2, 3, 3, 4, 2), dtype=np.uint8)  # with a history of 3
    with runtime.building():
        background = Background(weights, "frame", Part(Kind.PICTURE, (3, 4, 2), "uint8"))
        additions, seen = [background.add(batch) for batch in pictures], background.subtract(tf.constant(later))
    np.testing.assert_allclose(runtime.session.run(seen), later / 127.5 - 1, atol=1e-6)
    runtime.session.run(additions)
    mean = pictures.mean(axis=(0, 1))
    expected = (later - mean) / (deviation or np.sqrt(np.mean((pictures - mean) ** 2)))
    np.testing.assert_allclose(runtime.session.run(seen), expected, atol=1e-4)


def test_standardising_keeps_outliers_apart_and_constants_at_zero():
    runtime, weights = fresh()
    with runtime.building():
        moments = Moments(weights, "m", 2)
        add, z = moments.add([[9.0, 7.3], [11.0, 7.3]]), moments.standardise([[10.1, 7.3], [1e5, 7.3], [2e5, 7.3]])
    runtime.session.run(add)
    (near, far, farther), constants = runtime.session.run(z).T
    assert near == pytest.approx(0.1, rel=1e-3)
    assert 10 < far < farther < 50
    assert not constants.any()


@pytest.mark.parametrize(("returns", "size"), [([0, 0], 7), ([0] * 999 + [1e-4], 1e-4), ([-1e4, 3e4], 2.5e4)])
def test_the_size_of_returns_ignores_how_rare_they_are(returns, size):
    runtime, weights = fresh()
    with runtime.building(), tf.control_dependencies([ReturnSize(weights).add(np.float32(returns))]):
        value = ReturnSize(weights).divide(tf.constant(-7.0))
    assert runtime.session.run(value) == pytest.approx(-7 / size)


def test_a_large_input_is_small_before_there_are_statistics():
    runtime, weights = fresh()
    with runtime.building():
        z = Moments(weights, "m", 2).standardise([1e4, -1e4])
    assert runtime.session.run(z).tolist() == [1, -1]
