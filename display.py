"""Shows an agent at play beside what it thinks, in a window or in a video.

    python display.py                       the latest run, in a window (or a video, if there is no screen)
    python display.py --recording           one episode as an MP4 in the run folder
    python display.py --policy surprise     follow the surprise Q-values

The window lists its keys. The environment's flags default to those of the run.
"""

import errors
from config import flags
from viewer.watching import DISPLAY_GROUPS, watch


@errors.command
def main(words: list[str]) -> None:
    watch(flags.parse(words, DISPLAY_GROUPS, __doc__))


if __name__ == "__main__":
    main()
