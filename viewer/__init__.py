"""Draws plain records of play, in a window or into a video. Knows nothing of TensorFlow."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
