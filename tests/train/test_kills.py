import random
import time

import pytest

from record.run_folder import RunFolder
from tests.commands import run, start, wait_until
from tests.runs import QUICK, assert_no_step_is_doubled, saved_steps
from tests.train import counting_agent


@pytest.mark.parametrize(
    ("script", "words", "kills"),
    [(counting_agent.__file__, counting_agent.WORDS, 20), *(("main.py", words, 2) for words in QUICK.values())],
    ids=["counting", *QUICK],
)
def test_no_checkpoint_is_lost_to_sigkill(script, words, kills, tmp_path):
    words = [*words, "--episode_length=10", f"--checkpoint_dir={tmp_path}", "--save_interval_step=20"]
    chance, step, kills_in_mid_save = random.Random(0), 0, 0
    partial = tmp_path / "checkpoints" / ".partial"
    for kill in range(kills):
        process = start(script, *words)
        try:
            wait_until(lambda last=step: max(saved_steps(tmp_path), default=0) > last, process)
            time.sleep(chance.uniform(0, 0.2))
            if kill % 2:
                wait_until(partial.exists, process)
        finally:
            process.kill()
        stdout, stderr = process.communicate()
        kills_in_mid_save += partial.exists()
        assert stderr == ""
        assert (f"at step {step:,}" if kill else "Starting") in stdout.splitlines()[0]
        step = saved_steps(tmp_path)[-1]
        assert RunFolder(tmp_path).load_checkpoint().step == step
    assert kills_in_mid_save or kills < 20
    run(script, *words, "--change_flags", f"--max_time_step={step + 100}")
    assert_no_step_is_doubled(tmp_path)
    assert len(saved_steps(tmp_path)) == 3
    assert (tmp_path / "checkpoints" / "best.npz").exists()
