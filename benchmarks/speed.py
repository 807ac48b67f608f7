"""Times everything that a user waits for, through the real commands, and prints Markdown tables.

python -m benchmarks.speed
python -m benchmarks.speed --only training,waiting
"""

import importlib.util
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import flags
from benchmarks.measuring import environment_speed, matrix_peak, run_command, seconds_per_call, training_speed
from errors import UserError, command
from machine import usable_cores
from record.run_folder import RunFolder

SURPRISE = "--use_surprise_pursuit"

# The multiplications and additions of one step with the default flags: acting, then forward and backward passes.
CONV1, CONV2, DENSE, LSTM = 2 * 400 * 192 * 16, 2 * 81 * 256 * 32, 2 * 2592 * 256, 2 * 519 * 1024
TRUNK, PIXEL_CONTROL = CONV1 + CONV2 + DENSE + LSTM, DENSE + 2 * 81 * 16 * 32 * 7
REWARD_PREDICTION = (3 * (2 * CONV1 + 3 * CONV2) + 3 * 2 * 7776 * 128) / 20
UNREAL_FLOP = TRUNK + 21 / 20 * (2 * (3 * TRUNK - CONV1) + 3 * PIXEL_CONTROL) + REWARD_PREDICTION
DECODER_FLOP = 3 * (2 * 262 * 2592 + 2 * 16 * 32 * (81 * 32 + 400 * 32 + 1764 * 3))


@dataclass(frozen=True)
class BenchmarkOptions:
    """The benchmark"""

    only: str = flags.flag("training,shapes,optionzero,environments,waiting", "The tables to make.")
    seconds: float = flags.flag(20.0, "Length of each launch of main.py, start-up included.", above=0)
    baseline: str = flags.flag("", "A script to compare with: it takes --unreal_only and prints its steps a second.")


def row(*cells: object, heading: bool = False) -> None:
    text = "| " + " | ".join(map(str, cells)) + " |"
    print(f"\n{text}\n{'|---' * len(cells)}|" if heading else text, flush=True)


def training(options: BenchmarkOptions, scratch: Path) -> None:
    peaks = {precision: matrix_peak(precision) for precision in ("bfloat16", "float32")}
    print("\nOne core's matrix-product peak:", ", ".join(f"{v / 1e9:.0f} GFLOP/s in {k}" for k, v in peaks.items()))
    row("Flags", "Steps/s", "Baseline's", "Ratio", "Share of peak", "Peak MB", heading=True)
    for task, flop in ((SURPRISE, UNREAL_FLOP + DECODER_FLOP), ("", UNREAL_FLOP)):
        baseline = None
        if options.baseline:
            words = [] if task else ["--unreal_only"]
            baseline = float(run_command(Path(options.baseline).resolve(), *words).output.split()[-1])
        for precision, extra in (("bfloat16", ""), ("float32", ""), ("float32", "--envs_per_worker=1"))[
            : 3 if task else 2
        ]:
            words = f"{task} --precision={precision} {extra}".split()
            speed, cost = training_speed(Path(tempfile.mkdtemp(dir=scratch)), words, options.seconds)
            against = (f"{baseline:,.0f}", f"{speed / baseline:.1f}x") if baseline else ("", "")
            share = speed * flop / (peaks[precision] * usable_cores())
            row(f"`{' '.join(words)}`", f"{speed:,.0f}", *against, f"{share:.0%}", f"{cost.peak_mb:,}")


def speed_table(cases: list[str], options: BenchmarkOptions, scratch: Path) -> None:
    row("Flags", "Steps/s", "Peak MB", heading=True)
    for case in cases:
        speed, cost = training_speed(Path(tempfile.mkdtemp(dir=scratch)), case.split(), options.seconds)
        row(f"`{case}`", f"{speed:,.0f}", f"{cost.peak_mb:,}")


def shapes(options: BenchmarkOptions, scratch: Path) -> None:
    variations = [
        "--parallel_size=1",
        "--preset=fast",
        "--preset=fast --prediction_target=features",
        "--local_t_max=5",
        "--local_t_max=50",
        "--envs_per_worker=32",
        "--experience_history_size=20000",
        "--env_name=maze_procedural --maze_size=200",
    ]
    speed_table([f"{SURPRISE} {variation}" for variation in variations], options, scratch)


def optionzero(options: BenchmarkOptions, scratch: Path) -> None:
    self_play_alone = "--replay_start=50000 --samples_per_decision=1e-9"
    variations = ["", self_play_alone, "--env_type=gym --env_name=CartPole-v1", "--env_type=maze"]
    speed_table([f"--agent=optionzero {variation}".strip() for variation in variations], options, scratch)


def environments(options: BenchmarkOptions, scratch: Path) -> None:
    row("Environment, in a batch of 8", "Steps/s", heading=True)
    for module, env_type, name, more in [
        ("numba", "maze", "maze_random_goal_01", {}),
        ("numba", "maze", "maze_random_goal_03", {}),
        ("numba", "maze", "maze_procedural", {"maze_size": 500}),
        ("numba", "gridworld", "gridworld", {}),
        ("gymnasium", "gym", "CartPole-v1", {}),
        ("ale_py", "gym", "ALE/Breakout-v5", {}),
        ("vizdoom", "gym", "VizdoomBasic-v1", {}),
        ("deepmind_lab", "lab", "nav_maze_random_goal_01", {}),
    ]:
        if importlib.util.find_spec(module):
            speed = environment_speed({"env_type": env_type, "env_name": name, **more})
            row(" ".join([f"`{name}`", *(f"`{flags.spell(*pair)}`" for pair in more.items())]), f"{speed:,.0f}")


def waiting(options: BenchmarkOptions, scratch: Path) -> None:
    row("Wait", "Seconds", "Peak MB", heading=True)
    run, fresh_cache = scratch / "run", {"NUMBA_CACHE_DIR": str(scratch / "numba")}

    def timed(label: str, script: str, *words: str) -> None:
        cost = run_command(script, *words, f"--checkpoint_dir={run}", variables=fresh_cache)
        row(label, f"{cost.seconds:.1f}", f"{cost.peak_mb:,}")

    timed("`main.py --help`", "main.py", "--help")
    for agent, words in (("OptionZero", "--agent=optionzero"), ("Surprise Pursuit", SURPRISE)):
        for state in ("cold (numba compiles)", "warm"):
            shutil.rmtree(run, ignore_errors=True)
            timed(f"{agent}: launch, first step, save and exit, {state}", "main.py", words, "--max_time_step=1")
    timed("`evaluate.py`, 100 episodes of 900 steps", "evaluate.py")
    timed("`display.py --recording`, one episode (60 s of play)", "display.py", "--recording")
    folder = RunFolder(run)
    checkpoint = folder.load_checkpoint()
    row("Writing a checkpoint", f"{seconds_per_call(lambda: folder.checkpoints.save(checkpoint, keep=2)):.2f}", "")
    row("Reading and checking one", f"{seconds_per_call(folder.load_checkpoint):.2f}", "")


TABLES = {table.__name__: table for table in (training, shapes, optionzero, environments, waiting)}


@command
def main(words: list[str]) -> None:
    options = flags.fill(BenchmarkOptions, flags.parse(words, [BenchmarkOptions], __doc__))
    if unknown := set(options.only.split(",")) - TABLES.keys():
        raise UserError(f"--only: there is no table {min(unknown)!r}; there are {', '.join(TABLES)}")
    for name in options.only.split(","):
        with tempfile.TemporaryDirectory() as scratch:
            TABLES[name](options, Path(scratch))


if __name__ == "__main__":
    main()
