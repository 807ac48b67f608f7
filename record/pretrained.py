"""The trained agent that comes with the project: one checkpoint, with only the weights, in float16.

`python -m record.pretrained RUN_FOLDER` replaces it with that run's newest checkpoint.
"""

import dataclasses
from pathlib import Path

import numpy as np

from config import configuration
from config.configuration import Config
from errors import UserError, command
from record.checkpoints import Checkpoint
from record.run_folder import RunFolder

PATH = Path(__file__).with_name("pretrained.npz")


def load_pretrained(path: Path = PATH) -> tuple[Config, Checkpoint]:
    checkpoint = Checkpoint.read(path)
    return configuration.from_values(checkpoint.flags), checkpoint


def save_pretrained(folder: RunFolder, path: Path = PATH) -> None:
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
    save_pretrained(RunFolder(words[0]))


if __name__ == "__main__":
    main()
