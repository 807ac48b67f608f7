import math

from record.checkpoints import TrainingState
from train import progress_bar


def test_the_slow_first_update_predicts_no_time_left(monkeypatch, capsys):
    monkeypatch.setattr(progress_bar, "SECONDS_BETWEEN_LINES", 0)
    bar = progress_bar.ProgressBar(0, 130_000, math.inf)
    bar.show(TrainingState(step=160), 100)
    bar.show(TrainingState(step=10_000), 2000)
    assert capsys.readouterr().out.splitlines() == [
        "step 160/130,000  score -  warming up",
        "step 10,000/130,000  score -  2,000 steps/s  01:00 left",
    ]
