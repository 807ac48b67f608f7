"""Scores a trained agent, or the random policy, with a bootstrap interval.

    python evaluate.py                                  the latest run
    python evaluate.py --env_name maze_static_01        the same agent on another level
    python evaluate.py --policy random --json           the baseline, for scripts

The environment's flags default to those of the run.
"""

import json

from tqdm import tqdm

import errors
from config import flags
from experiment.contestant import find_contestant
from experiment.score_report import as_json, as_table
from experiment.scoring import batch_size, play_episodes, summarise
from options import ChoiceOptions, EnvironmentOptions, EvaluateOptions


@errors.command
def main(words: list[str]) -> None:
    typed = flags.parse(words, (ChoiceOptions, EvaluateOptions, EnvironmentOptions), __doc__)
    options = flags.fill(EvaluateOptions, typed)
    contestant = find_contestant(typed)
    with (
        contestant.start(batch_size(contestant.environment.env_type, options.episodes)) as (environments, player),
        tqdm(total=options.episodes, unit="episode", leave=False, disable=None) as progress,
    ):
        episodes = play_episodes(environments, player, options.episodes, progress.update)
        evaluation = summarise(episodes, player.statistics())
    print(json.dumps(as_json(contestant, evaluation)) if options.json else as_table(contestant, evaluation))


if __name__ == "__main__":
    main()
