"""Maps where the policies of some runs go, and where a random one does, with and without the noise screen.

python -m experiment.exploration runs                 every run there: its own policy, and its surprise policy
python -m experiment.exploration runs/A runs/B --policy surprise --episodes 200
"""

import itertools
from pathlib import Path

from tqdm import tqdm

import errors
from config import flags
from experiment.exploration.plan import plan_trials
from experiment.exploration.roaming import roam
from options import ExplorationOptions


@errors.command
def main(words: list[str]) -> None:
    paths = list(itertools.takewhile(lambda word: not word.startswith("-"), words))
    if words and not paths and not {"--help", "-h"} & set(words):
        raise errors.UserError("name the run folders first, and then the flags")
    typed = flags.parse(words[len(paths) :] if words else ["--help"], [ExplorationOptions], __doc__)
    options = flags.fill(ExplorationOptions, typed)
    plan = plan_trials([Path(path).expanduser() for path in paths], options.policy)
    for run in plan.left_out:
        print(f"Left out, since it was trained on another level: {run}")
    folder = Path(options.report_dir).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    trials = tqdm(plan.trials, unit="trial", leave=False, disable=None)
    roamings = [roam(trial, plan.maze, options.episodes) for trial in trials]

    from experiment.exploration.report import write_report  # late: matplotlib and SciPy are slow to load

    print(write_report(folder, plan, roamings))


if __name__ == "__main__":
    main()
