"""Scores a trained agent, or the random policy, with a bootstrap interval.

    python evaluate.py                                  the latest run
    python evaluate.py --env_name maze_static_01        the same agent on another level
    python evaluate.py --policy random --json           the baseline, for scripts

The environment's flags default to those of the run.
"""

import errors
from config import flags
from experiment.evaluation import EVALUATION_GROUPS, evaluate


@errors.command
def main(words: list[str]) -> None:
    typed = flags.parse(words, EVALUATION_GROUPS, __doc__)
    result = evaluate(typed)
    print(result.to_json() if typed.get("json") else result)


if __name__ == "__main__":
    main()
