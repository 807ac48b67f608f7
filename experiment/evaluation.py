"""Scores a run or the random policy: all that evaluate.py does, as one function."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tqdm import tqdm

from config import flags
from config.configuration import checked
from environment.interface import WAIT, Environments
from experiment.contestant import PLAYING_GROUPS, Contestant, find_contestant, playing_flags
from experiment.score_report import as_json, as_table
from experiment.scoring import Evaluation, batch_size, play_episodes, step_limit, summarise
from options import EvaluateOptions
from train.agent import Player

EVALUATION_GROUPS = (EvaluateOptions, *PLAYING_GROUPS)


@dataclass(frozen=True, repr=False)
class Result(Evaluation):
    """An evaluation that knows what played. It prints as evaluate.py's table."""

    contestant: Contestant = field(kw_only=True)

    def __repr__(self) -> str:
        return as_table(self.contestant, self)

    def to_json(self) -> str:
        return as_json(self.contestant, self)


def evaluate(typed: Mapping[str, Any]) -> Result:
    """`typed` holds flags of evaluate.py, as in {"checkpoint_dir": "runs/NAME", "episodes": 100}."""
    typed = checked(typed, EVALUATION_GROUPS)
    episodes = flags.fill(EvaluateOptions, typed).episodes
    contestant = find_contestant(playing_flags(typed))
    with contestant.start(batch_size(contestant.environment.env_type, episodes)) as (environments, player):
        evaluation = score(environments, player, episodes, step_limit(contestant.environment))
    return Result(**vars(evaluation), contestant=contestant)


def score(environments: Environments, player: Player, episodes: int, limit: float) -> Evaluation:
    """Shows progress on stderr: at once on a terminal, and every few seconds in a log or a notebook."""
    pause = 0.2 if sys.stderr.isatty() else 5
    layout = "{desc}, {n:,} steps [{elapsed}]"  # the steps move even while no episode ends
    timing = {"mininterval": pause, "delay": pause, "miniters": 1}
    with tqdm(desc=f"0 of {episodes} episodes", bar_format=layout, leave=False, **timing) as bar:
        finished = 0

        def count_episode() -> None:
            nonlocal finished
            finished += 1
            bar.set_description_str(f"{finished} of {episodes} episodes", refresh=False)

        def count_steps(actions: np.ndarray) -> None:
            bar.update(np.count_nonzero(actions != WAIT))

        played = play_episodes(environments, player, episodes, count_episode, count_steps, limit)
    return summarise(played, player.statistics())
