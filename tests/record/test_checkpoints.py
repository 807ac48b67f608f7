import numpy as np
import pytest

from record import pretrained
from record.checkpoints import Checkpoint, Checkpoints, DamagedFile, TrainingState
from record.logs import Table, read_rows
from record.pretrained import load_pretrained, save_pretrained
from record.run_folder import RunFolder


def checkpoint(step, score):
    return Checkpoint(TrainingState(step, recent_scores=(score,)), {"global/w": np.arange(5.0) + step})


def test_the_newest_few_and_the_best_are_kept_across_launches(tmp_path):
    for step, score in enumerate([1.0, 5.0, 2.0, 3.0, 4.0]):
        Checkpoints(tmp_path).save(checkpoint(step, score), keep=2)
    assert {path.name for path in tmp_path.iterdir()} == {"best.npz", "step-0000000003.npz", "step-0000000004.npz"}
    assert Checkpoint.read(tmp_path / "best.npz").training_state == TrainingState(1, recent_scores=(5.0,))


def test_no_flipped_byte_or_cut_gives_other_weights(tmp_path):
    checkpoint(7, 1.0).write(path := tmp_path / "one.npz")
    whole, noticed = path.read_bytes(), 0
    flipped = [whole[:i] + bytes([whole[i] ^ 0x21]) + whole[i + 1 :] for i in range(len(whole))]
    for damaged in flipped + [whole[:length] for length in range(0, len(whole), 37)]:
        path.write_bytes(damaged)
        try:
            np.testing.assert_equal(Checkpoint.read(path).arrays, checkpoint(7, 1.0).arrays)
        except DamagedFile:
            noticed += 1
    assert noticed > len(whole) / 2  # the rest are dates and the like


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "pickle.npz", position=np.array({"step": 1}, object))
    with pytest.raises(DamagedFile, match="pickle"):
        Checkpoint.read(tmp_path / "pickle.npz")


def test_a_log_drops_torn_and_uncovered_rows_and_keeps_old_columns(tmp_path):
    (path := tmp_path / "log.csv").write_bytes(b"step,old\r\n10,1\r\n20,2\r\n30,3\r\n4")
    Table(path, ["step", "new"], step=20).append([{"step": 25, "new": 0.5}])
    assert [list(row.values()) for row in read_rows(path)] == [["10", "", "1"], ["20", "", "2"], ["25", "0.5", ""]]


def test_a_run_fits_in_one_small_file(surprise_run, tmp_path):
    folder = RunFolder(surprise_run)
    save_pretrained(folder, path := tmp_path / "pretrained.npz")
    config, loaded = load_pretrained(path)
    assert config == folder.config()
    assert path.stat().st_size < 10**7
    for name, array in folder.load_checkpoint().weights().items():
        np.testing.assert_allclose(loaded.arrays[name], array, rtol=1e-3, atol=1e-7)


def test_a_run_on_another_level_does_not_replace_a_shipped_agent(surprise_run, call_main, monkeypatch, tmp_path):
    shipped = pretrained.PATHS["pretrained"].read_bytes()
    (copy := tmp_path / "pretrained.npz").write_bytes(shipped)
    monkeypatch.setitem(pretrained.PATHS, "pretrained", copy)
    with pytest.raises(SystemExit, match="this run plays maze_tiny"):
        call_main(pretrained, surprise_run)
    assert copy.read_bytes() == shipped


def test_a_few_lucky_episodes_do_not_stay_the_best(tmp_path):
    checkpoints = Checkpoints(tmp_path)
    for step, scores in enumerate([(), (9.0,), (2.0,) * 100, (1.0,) * 100]):
        checkpoints.save(Checkpoint(TrainingState(step, recent_scores=scores), {}), keep=2)
    assert Checkpoint.read(checkpoints.best_path).step == 2
