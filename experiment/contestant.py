"""Finds what the flags ask to play, and sets it up. Nothing slow is imported before `start`."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from config import flags
from config.configuration import Config, checked, playing_environment
from environment.factory import make_environments
from environment.interface import Environments
from environment.spec import EnvironmentSpec, fitting_spec
from errors import UserError
from experiment.random_player import RandomPlayer
from options import ChoiceOptions, EnvironmentOptions
from record.checkpoints import Checkpoint
from record.pretrained import PATHS, load_pretrained
from record.run_folder import RunFolder
from train.agent import Player

PLAYING_GROUPS = (ChoiceOptions, EnvironmentOptions)


@dataclass(frozen=True)
class Contestant:
    choice: ChoiceOptions
    environment: EnvironmentOptions
    config: Config | None = None  # this and the checkpoint are None for the random policy
    checkpoint: Checkpoint | None = None
    folder: RunFolder | None = None

    @property
    def name(self) -> str:
        if not self.config:
            return "Random policy"
        agent = dataclasses.asdict(self.config.agent)
        if self.config.run.agent == "optionzero":
            return "OptionZero" if agent["max_option_length"] > 1 else "MuZero"
        tasks = ("use_pixel_change", "use_value_replay", "use_reward_prediction")
        base = "UNREAL" if any(agent[task] for task in tasks) else "PPO" if agent["clip_ratio"] else "A3C"
        return base + " + Surprise Pursuit" * agent["use_surprise_pursuit"]

    @property
    def description(self) -> str:
        parts = [self.environment.env_name]
        if self.checkpoint:
            parts.append(f"after {self.checkpoint.step:,} training steps")
        if self.choice.policy == "surprise":
            parts.append("following surprise")
        return ", ".join(parts)

    def setting(self, name: str, default: Any = None) -> Any:
        """One of the agent's own flags, which the other kind of agent lacks."""
        return getattr(self.config.agent, name, default) if self.config else default

    @property
    def predicts(self) -> bool:
        return bool(self.setting("use_pixel_prediction"))

    def following(self, policy: str) -> Contestant:
        if policy == "surprise" and not self.setting("use_surprise_pursuit"):
            raise UserError("the surprise policy needs a run that was trained with --use_surprise_pursuit")
        return dataclasses.replace(self, choice=dataclasses.replace(self.choice, policy=policy))

    def newest(self) -> Contestant:
        """The same, with whatever training has saved since."""
        if not (self.folder and self.config):
            raise UserError("this is not a run, so there is no newer checkpoint")
        return dataclasses.replace(self, checkpoint=self.folder.load_checkpoint("newest"))

    @contextlib.contextmanager
    def start(self, count: int) -> Iterator[tuple[Environments, Player]]:
        seed = self.choice.seed
        with contextlib.closing(make_environments(self.environment, count, seed, evaluation=True)) as environments:
            if not (self.config and self.checkpoint):
                yield environments, RandomPlayer(environments.spec, seed)
                return
            spec = environments.spec
            if self.checkpoint.spec:  # older checkpoints have none, and only their weights' shapes tell of a misfit
                spec = fitting_spec(EnvironmentSpec.from_json(self.checkpoint.spec), spec, self.environment.env_name)

            from train.agents import make_player

            player = make_player(self.config, spec, count, seed, self.choice.device, self.choice.policy)
            player.restore(self.checkpoint.arrays)
            yield environments, player


def playing_flags(typed: Mapping[str, Any]) -> flags.Values:
    """Those of a command's flags that `find_contestant` takes."""
    return {name: typed[name] for name in (*flags.declared(*PLAYING_GROUPS), *flags.DERIVED) if name in typed}


def find_contestant(typed: Mapping[str, Any]) -> Contestant:
    """`typed` holds the flags of ChoiceOptions and EnvironmentOptions that differ from the defaults or the run's."""
    typed = checked(typed, PLAYING_GROUPS)
    choice = flags.fill(ChoiceOptions, typed)
    is_random = choice.policy == "random"
    folder = config = checkpoint = None
    named = [name for name in (*PATHS, "checkpoint_dir") if getattr(choice, name)]
    if len(named) > 1:
        raise UserError(f"--{named[0]} and --{named[1]} each name an agent; give one of them")
    if named and named[0] in PATHS:
        config, checkpoint = load_pretrained(PATHS[named[0]])
    elif choice.checkpoint_dir or not is_random:
        folder = RunFolder(choice.checkpoint_dir) if choice.checkpoint_dir else RunFolder.latest()
        config = folder.config()
        if not is_random:
            checkpoint = folder.load_checkpoint(choice.checkpoint)
            config = config.as_saved_with(checkpoint.flags)
    environment = playing_environment(config.environment if config else None, typed)
    if is_random:
        return Contestant(choice, environment, folder=folder)
    return Contestant(choice, environment, config, checkpoint, folder).following(choice.policy)
