"""Shows an agent at play beside what it thinks, in a window or in a video.

    python display.py                       the latest run, in a window (or a video, if there is no screen)
    python display.py --recording           one episode as an MP4 in the run folder
    python display.py --policy surprise     follow the surprise Q-values

The window lists its keys. The environment's flags default to those of the run.
"""

from pathlib import Path

import errors
from config import flags
from experiment.contestant import find_contestant, playing_flags
from options import ChoiceOptions, DisplayOptions, EnvironmentOptions
from viewer.destinations import frames_destination, video_destination


@errors.command
def main(words: list[str]) -> None:
    typed = flags.parse(words, (ChoiceOptions, DisplayOptions, EnvironmentOptions), __doc__)
    options = flags.fill(DisplayOptions, typed)
    contestant = find_contestant(playing_flags(typed))
    if options.what_if and not contestant.predicts:
        raise errors.UserError("--what_if needs a run that was trained with --use_pixel_prediction")
    folder = contestant.folder.path if contestant.folder else Path()
    video = video_destination(options.video_path, folder) if options.recording or options.video_path else None
    frames = (
        frames_destination(options.frame_save_dir, folder) if options.frame_saving or options.frame_save_dir else None
    )

    from viewer import show, window

    if not (video or frames or window.has_screen()):
        print("There is no screen, so this records a video.")
        video = video_destination("", folder)
    with contestant.start(1) as (environments, player):
        performance = show.Show(contestant, environments, player, options.what_if)
        if video or frames:
            performance.record(options.episodes or 1, video, frames)
        else:
            window.Window(performance, folder).run(options.episodes)


if __name__ == "__main__":
    main()
