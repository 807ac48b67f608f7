"""Writes format-1.tar.xz with the code of version 0.1.0: python tests/released/write_format_1.py CHECKOUT_OF_82948e0

Every file in the archive is that code's own output. Only UNREAL's initial weights are changed: most units start with
all weights at zero, so that they get no gradient, stay at zero, and compress to nothing.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).parent.absolute()
UNREAL = "--parallel_size=1 --local_t_max=5 --max_time_step=120 --episode_length=8 --precision=float32"
OPTIONZERO = (
    "--agent=optionzero --parallel_size=1 --envs_per_worker=4 --episode_length=10 --max_time_step=200 --simulations=4 "
    "--layer_width=16 --state_size=8 --unroll_moves=1 --batch_size=8 --replay_start=16 --replay_size=100"
)
COMMANDS = {
    "surprise": f"{UNREAL} --env_name=room.txt --use_surprise_pursuit --centre_frames --learning_rate=1e-3 "
    "--envs_per_worker=2",
    "paper": f"{UNREAL} --preset=paper --env_type=gym --env_name=blinker:Blinker-v0 --nouse_reward_prediction",
    "gridworld": OPTIONZERO,
    "cartpole": f"{OPTIONZERO} --env_type=gym --env_name=CartPole-v1",
    "frames": f"{OPTIONZERO} --env_type=maze --env_name=maze_tiny --frame_size=16",
}
STUDY = f"{OPTIONZERO} --seeds=2 --sweep=max_option_length=1,3 --study_dir=study --jobs=1"
ROOM = "\n*******\n*P    *\n* * * *\n*    G*\n*******\n\n"

TRAIN = """
import numpy as np, main
from model.weights import Store
whole = Store.initial_value
def sparse(store, name):
    value = np.array(whole(store, name))
    for axis, size in enumerate(value.shape):
        if size >= 32 and name.startswith("global/"):
            np.moveaxis(value, axis, 0)[...] *= 2 * (np.arange(size) % 16 == 0).reshape(-1, *[1] * (value.ndim - 1))
    return value + 0.0
if "--agent=optionzero" not in sys.argv:
    Store.initial_value = sparse
main.main()
"""
THINK = """
import json, numpy as np
from experiment.contestant import find_contestant
thoughts = []
with find_contestant({"checkpoint_dir": sys.argv[1]}).start(1) as (environments, player):
    observations = environments.reset()
    for action in np.int32([[1], [0], [1], [1]]):
        player.act(observations)
        step = environments.step(action)
        player.observe(action, step)
        observations, insight = step.observations, player.insight()
        policy = insight.policy if hasattr(insight, "policy") else insight.option_rows[0, :-1]
        thoughts.append({"policy": policy.tolist(), "value": float(insight.value)})
print(json.dumps(thoughts))
"""


def write(checkout, work):
    def run(program, *words):
        command = [sys.executable, "-Pc", f"import sys; sys.path.insert(0, {str(checkout)!r})\n{program}", *words]
        return subprocess.check_output(command, cwd=work, text=True)

    (work / "room.txt").write_text(ROOM)
    shutil.copy(HERE / "blinker.py", work)
    runs = {}
    for name, command in COMMANDS.items():
        folder = run(TRAIN, *command.split()).splitlines()[0].removeprefix("Starting ")
        (work / folder / "checkpoints" / "step-0000000000.npz").unlink()
        runs[name] = {"command": command, "folder": folder, "thoughts": json.loads(run(THINK, folder))}
    run("import study; study.main()", *STUDY.split())
    (work / "expected.json").write_text(json.dumps({"runs": runs, "study": STUDY}))
    kept = [*(run["folder"] for run in runs.values()), "study/summaries", "study/arms.csv", "room.txt", "expected.json"]
    with tarfile.open(HERE / "format-1.tar.xz", "w:xz", preset=9) as archive:
        for name in kept:
            archive.add(work / name, name, filter=lambda member: member.replace(uname="", gname="", deep=False))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        write(Path(sys.argv[1]).absolute(), Path(work))
