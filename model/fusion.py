"""Compiles element-wise work into one pass over memory."""

import tensorflow.compat.v1 as tf

# TensorFlow's own element-wise kernels make a pass each, and lack the CPU's widest instructions; XLA's have neither
# fault. Its convolutions and products are far slower than oneDNN's, so keep those out of a fused function.
fused = tf.function(jit_compile=True, autograph=False)
