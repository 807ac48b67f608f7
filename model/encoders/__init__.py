"""Encoders of pictures. Module NAME is --encoder=NAME, and nothing else needs to know of it.

It has `encode(layers, x)`, which takes [N, S, S, C] pixels and returns an [N, ...] tensor of the same type. A pixel is
its level / 256, or with --centre_frames (level - 127.5) / 128, since those are exact in bfloat16.
"""

TO_FULL_RANGE = 256 / 255  # makes white exactly 1
