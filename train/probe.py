"""Answers the configuration's questions about an environment, which config/ cannot import."""

import dataclasses
import sys

from config.configuration import Config
from environment import factory
from environment.spec import EnvironmentSpec
from options import EnvironmentOptions
from record.checkpoints import Checkpoint


class EnvironmentProbe:
    """Remembers its answers, so make one for each command: a user's module may change between two."""

    def __init__(self) -> None:
        self._specs: dict[EnvironmentOptions, EnvironmentSpec] = {}
        self._readings: set[str] = {""}

    def spec(self, environment: EnvironmentOptions, timeout: float = 60.0) -> EnvironmentSpec:
        environment = dataclasses.replace(environment, env_profile="")
        if environment not in self._specs:
            self._specs[environment] = factory.describe(environment, timeout=timeout)
        return self._specs[environment]

    def known_spec(self, environment: EnvironmentOptions) -> EnvironmentSpec | None:
        """None unless it has been found already, as a Gymnasium environment's is for its profile."""
        return self._specs.get(dataclasses.replace(environment, env_profile=""))

    def profile(self, environment: EnvironmentOptions, timeout: float) -> str:
        return self.spec(environment, timeout).profile

    def canonical_map(self, text: str, name: str, env_type: str) -> str:
        """Also says, once, which notation the file was read in."""
        from environment.map_files import parse_map  # late: it loads numba

        parsed = parse_map(text, name, env_type)
        if parsed.reading not in self._readings:
            self._readings.add(parsed.reading)
            print(parsed.reading, file=sys.stderr)
        return parsed.text


def spec_of(config: Config, checkpoint: Checkpoint) -> EnvironmentSpec:
    """The spec that these weights were trained on. Only a checkpoint of format 1 needs the environment for it."""
    if checkpoint.spec:
        return EnvironmentSpec.from_json(checkpoint.spec)
    return factory.describe(config.as_saved_with(checkpoint.flags).environment)
