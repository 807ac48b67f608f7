"""Shows a run in a window, or records it: all that display.py does, as one function."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from config import flags
from errors import UserError
from experiment.contestant import PLAYING_GROUPS, checked, find_contestant, playing_flags
from options import DisplayOptions
from viewer.destinations import frames_destination, video_destination

DISPLAY_GROUPS = (DisplayOptions, *PLAYING_GROUPS)


def watch(typed: Mapping[str, Any]) -> Path | None:
    """`typed` holds flags of display.py. Returns the video, or else the folder of frames, if it recorded."""
    typed = checked(typed, DISPLAY_GROUPS)
    options = flags.fill(DisplayOptions, typed)
    contestant = find_contestant(playing_flags(typed))
    if options.what_if and not contestant.predicts:
        raise UserError("--what_if needs a run that was trained with --use_pixel_prediction")
    folder = contestant.folder.path if contestant.folder else Path()
    video = video_destination(options.video_path, folder) if options.recording or options.video_path else None
    frames = (
        frames_destination(options.frame_save_dir, folder) if options.frame_saving or options.frame_save_dir else None
    )

    from viewer import show, window  # late, so that --help and bad flags are answered at once

    if not (video or frames or window.has_screen()):
        print("There is no screen, so this records a video.")
        video = video_destination("", folder)
    with contestant.start(1) as (environments, player):
        performance = show.Show(contestant, environments, player, options.what_if)
        if video or frames:
            performance.record(options.episodes or 1, video, frames)
        else:
            window.Window(performance, folder).run(options.episodes)
    return video or frames
