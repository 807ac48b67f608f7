"""Trains an agent, or resumes its run.

    python main.py --use_surprise_pursuit
    python main.py --agent optionzero --env_type gridworld --max_option_length 9

Defaults are UNREAL's. Another agent or a preset changes some of them; the run's config.json has them all.
"""

from config import flags
from config.configuration import TRAINING_GROUPS
from errors import command
from record.lookup import find_run
from train.probe import EnvironmentProbe


@command
def main(words: list[str]) -> None:
    probe = EnvironmentProbe()
    folder, config = find_run(flags.parse(words, TRAINING_GROUPS, __doc__), probe)

    from train.launch import launch  # late, so that --help and bad flags are answered at once

    launch(folder, config, probe)


if __name__ == "__main__":
    main()
