import cv2
import numpy as np
import pytest

from errors import UserError
from tests.viewer.made_up import read_video
from viewer import recording
from viewer.destinations import frames_destination, video_destination
from viewer.recording import Video


def test_the_video_decodes_to_the_saved_frames(make_show, tmp_path):
    video, folder = tmp_path / "new folder" / "-a: 100%d é.mp4", tmp_path / "frames é"
    make_show(use_surprise_pursuit=True, episode_length=4).record(2, video, folder)
    description, frames = read_video(video)
    assert (description["codec"], description["size"], description["fps"]) == ("h264", (1280, 720), 15)
    assert description["pix_fmt"].startswith("yuv420p")
    assert video.read_bytes().index(b"moov") < video.read_bytes().index(b"mdat")  # a browser can start at once
    assert [path.name for path in sorted(folder.iterdir())] == [f"00000{index}.png" for index in range(8)]
    saved = [cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB) for path in sorted(folder.iterdir())]
    errors = np.array([[cv2.absdiff(frame, picture).mean() for picture in saved] for frame in frames])
    assert errors.argmin(axis=1).tolist() == list(range(8))
    assert errors.diagonal().max() < 3
    assert list(video.parent.iterdir()) == [video]


def test_an_interrupted_recording_keeps_what_was_played(make_show, tmp_path):
    show = make_show()
    act = show.playback.player.act

    def act_until_interrupted(observations):
        if len(show.playback.player.taken) == 3:
            raise KeyboardInterrupt
        return act(observations)

    show.playback.player.act = act_until_interrupted
    with pytest.raises(KeyboardInterrupt):
        show.record(1, tmp_path / "cut.mp4", None)
    assert len(read_video(tmp_path / "cut.mp4")[1]) == 3


@pytest.mark.parametrize("episode_length", [1, 30])
def test_a_failed_encoder_is_an_error_and_spares_the_old_file(make_show, tmp_path, monkeypatch, episode_length):
    monkeypatch.setattr(recording, "ENCODING", "-c:v absent -f mp4")
    video = tmp_path / "videos" / "talk.mp4"
    video.parent.mkdir()
    video.write_text("earlier")
    with pytest.raises(UserError, match=r"could not write .*talk\.mp4: .*absent"):
        make_show(episode_length=episode_length).record(1, video, None)
    assert [path.read_text() for path in video.parent.iterdir()] == ["earlier"]


def test_no_frames_leave_no_file(tmp_path):
    Video(tmp_path / "empty.mp4", (64, 64), 15).close()
    assert not list(tmp_path.iterdir())


def test_destinations(tmp_path):
    (tmp_path / "video-001.mp4").touch()
    (tmp_path / "000000.png").touch()
    assert video_destination("", tmp_path) == tmp_path / "video-002.mp4"
    with pytest.raises(UserError, match=r"ends in \.mp4"):
        video_destination(str(tmp_path / "config.json"), tmp_path)
    with pytest.raises(UserError, match="cannot write"):
        video_destination(str(tmp_path / "000000.png" / "a.mp4"), tmp_path)
    with pytest.raises(UserError, match="already holds"):
        frames_destination(str(tmp_path), tmp_path)
