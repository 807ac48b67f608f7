"""IMPALA's residual network (Espeholt et al. 2018): three stages, each of which halves the picture."""

import tensorflow.compat.v1 as tf

from model.encoding import Layers


def encode(layers: Layers, x: tf.Tensor) -> tf.Tensor:
    for stage, channels in enumerate((16, 32, 32), 1):
        x = tf.nn.max_pool2d(layers.conv(f"stage{stage}/first", x, channels, 3), 3, 2, "SAME")
        for block in (f"stage{stage}/block1", f"stage{stage}/block2"):
            inner = layers.conv(f"{block}/first", tf.nn.relu(x), channels, 3)
            x += layers.conv(f"{block}/second", tf.nn.relu(inner), channels, 3)
    return tf.nn.relu(x)
