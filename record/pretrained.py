"""The trained agents that come with the project: one checkpoint each, with only the weights, in float16.

`python -m record.pretrained RUN_FOLDER` replaces the one of that run's kind with its newest checkpoint.
"""

import dataclasses
from pathlib import Path

import numpy as np

from config import configuration
from config.configuration import Config
from errors import UserError, command
from record.checkpoints import Checkpoint
from record.run_folder import RunFolder

FLAGS = {"unreal": "pretrained", "optionzero": "pretrained_pong"}  # that which plays the one of each kind
PATHS = {flag: Path(__file__).with_name(f"{flag}.npz") for flag in FLAGS.values()}


def load_pretrained(path: Path) -> tuple[Config, Checkpoint]:
    checkpoint = Checkpoint.read(path)
    return configuration.from_values(checkpoint.flags), checkpoint


def save_pretrained(folder: RunFolder, path: Path) -> None:
    checkpoint = folder.load_checkpoint()
    halved = {
        name: array.astype(np.float16) if array.dtype == np.float32 else array  # running sums need their float64
        for name, array in checkpoint.weights().items()
    }
    dataclasses.replace(checkpoint, arrays=halved).write(path)


@command
def main(words: list[str]) -> None:
    if len(words) != 1:
        raise UserError("usage: python -m record.pretrained RUN_FOLDER")
    folder = RunFolder(words[0])
    config = folder.config()
    path = PATHS[FLAGS[config.run.agent]]
    if (level := load_pretrained(path)[0].environment.env_name) != config.environment.env_name:
        raise UserError(f"{path.name} plays {level}, and this run plays {config.environment.env_name}")
    save_pretrained(folder, path)


if __name__ == "__main__":
    main()
