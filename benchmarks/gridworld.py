"""Trains OptionZero on GridWorld with the defaults until it holds the shortest path, and reports what that took.

    python -m benchmarks.gridworld --lengths 1 3 6 9 --seeds 0 1 2 3 4 --picture options.png

Each run is main.py with one worker, so its decisions repeat exactly. Every 50,000 decisions a checkpoint plays from the
evaluation start as in evaluate.py. It passes with 30 steps and, with options of 9 or more, 4 moves. A run stops at its
third pass in a row, or fails at a million decisions. Finished runs under --folder are read, not repeated.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

from environment.gridworld import GridWorlds
from options import EnvironmentOptions
from record.checkpoints import Checkpoint
from record.run_folder import RunFolder
from train.agents import make_player

SHORTEST_PATH, FEWEST_MOVES = 30, 4
CHECK_INTERVAL, PASSES, DECISION_LIMIT = 50_000, 3, 1_000_000
GRID = EnvironmentOptions("gridworld", "gridworld")

Check = dict[str, Any]


def checkpoints(folder: RunFolder, length: int, seed: int) -> Generator[Checkpoint, None, None]:
    """Trains, and yields the first checkpoint past each multiple of CHECK_INTERVAL decisions."""
    command = [sys.executable, str(Path(__file__).parent.parent / "main.py"), "--agent=optionzero"]
    command += [f"--max_option_length={length}", f"--seed={seed}", f"--checkpoint_dir={folder.path}"]
    command += ["--parallel_size=1", "--max_time_step=1e8", "--save_interval_step=25000", "--keep_checkpoints=1000"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as trainer:
        try:
            seen, due = 0, CHECK_INTERVAL
            while trainer.poll() is None:
                time.sleep(0.5)
                for path in folder.checkpoints.paths()[seen:]:
                    checkpoint, seen = Checkpoint.read(path), seen + 1
                    if checkpoint.training_state.counts.get("decisions", 0) >= due:
                        due += CHECK_INTERVAL
                        yield checkpoint
        finally:
            trainer.terminate()
    sys.exit(f"the trainer of {folder.path} stopped by itself")


def train(folder: RunFolder, length: int, seed: int) -> list[Check]:
    record = folder.path / "checks.json"
    if record.exists():
        return json.loads(record.read_text())
    shutil.rmtree(folder.path / "checkpoints", ignore_errors=True)  # of an interrupted run, which would not repeat
    folder.replay_path.unlink(missing_ok=True)
    checks: list[Check] = []
    grid, player = GridWorlds(GRID, 1, seed, evaluation=True), None
    with closing(checkpoints(folder, length, seed)) as saved:
        for checkpoint in saved:
            player = player or make_player(folder.config(), grid.spec, 1, seed, "cpu", "agent")
            player.restore(checkpoint.weights())
            check = play(grid, player)
            check["shortest"] = check["steps"] == SHORTEST_PATH
            check["passed"] = check["shortest"] and (length < 9 or len(check["moves"]) == FEWEST_MOVES)
            position = checkpoint.training_state
            checks.append(check | {"step": position.step, "cpu_time": position.cpu_time, **position.counts})
            if held_from(checks, "passed") or position.counts["decisions"] >= DECISION_LIMIT:
                break
    record.write_text(json.dumps(checks))
    return checks


def play(grid: GridWorlds, player: Any) -> Check:
    """One episode: its steps, the cells that each move went through, and the depth of each search."""
    observations = grid.reset()
    player.reset()
    steps, moves, depths = 0, [], []
    while True:
        here, actions = grid.overview(0), player.act(observations)
        step = grid.step(actions)
        player.observe(actions, step)
        diagnostics, observations, steps = player.diagnostics(), step.observations, steps + 1
        if diagnostics["position"] == 0:
            moves.append([here.position])
            node_depths = [0]
            for parent in diagnostics["tree"]["parents"][1:]:
                node_depths.append(node_depths[parent] + 1)
            depths.append(max(node_depths))
        if not step.truncated[0]:
            moves[-1].append(here.goal if step.terminated[0] else grid.overview(0).position)
        if step.ended[0]:
            return {"steps": steps, "moves": moves, "depths": depths}


def held_from(checks: list[Check], test: str) -> Check | None:
    """The first of the first PASSES checks in a row that meet the test."""
    runs = (checks[start : start + PASSES] for start in range(len(checks) - PASSES + 1))
    return next((run[0] for run in runs if all(check[test] for check in run)), None)


def print_tables(runs: dict[tuple[int, int], list[Check]]) -> None:
    print("| L | seed | 30 steps from (decisions) | (steps) | held at (decisions) | (steps) | (CPU minutes) | moves |")
    print("|---" * 8 + "|")
    for (length, seed), checks in runs.items():
        first, last = held_from(checks, "shortest"), checks[-1]
        cells = [f"{first[name] / 1000:.0f}k" if first else "never" for name in ("decisions", "step")]
        cells += [
            f"{last[name] / 1000:.0f}k" if held_from(checks, "passed") else "never" for name in ("decisions", "step")
        ]
        cells += [f"{last['cpu_time'] / 60:.1f}", str(len(last["moves"]))]
        print(f"| {length} | {seed} | " + " | ".join(cells) + " |")
    print("\n| L | seeds | mean tree depth | median | maximum | mean move length |\n" + "|---" * 6 + "|")
    for length in dict.fromkeys(length for length, _ in runs):
        lasts = [checks[-1] for (own, _), checks in runs.items() if own == length]
        depths = [depth for last in lasts for depth in last["depths"]]
        move_length = sum(last["steps"] for last in lasts) / len(depths)
        cells = [f"{fmean(depths):.1f}", f"{median(depths):g}", str(max(depths)), f"{move_length:.1f}"]
        print(f"| {length} | {len(lasts)} | " + " | ".join(cells) + " |")


def draw(checks: list[Check], path: Path) -> None:
    """Four checks, from the first shortest path to the first that holds. Single actions are grey, options coloured."""
    from matplotlib.figure import Figure

    grid = GridWorlds(GRID, 1, 0).overview(0)
    figure = Figure(figsize=(9, 5.2), layout="constrained")
    first = next((index for index, check in enumerate(checks) if check["shortest"]), 0)
    shown = np.linspace(first, len(checks) - PASSES, 4).round().astype(int)
    for axes, check in zip(figure.subplots(2, 2).flat, (checks[index] for index in shown), strict=True):
        axes.imshow(grid.walls, cmap="Greys", vmax=1.4)
        axes.plot(*grid.goal[::-1], "*", color="goldenrod", markersize=18)
        options = 0
        for move in check["moves"]:
            rows, columns = np.transpose(move)
            colour = f"C{(0, 1, 2, 3, 4, 6, 9)[options % 7]}" if len(move) > 2 else "grey"
            options += len(move) > 2
            axes.plot(columns, rows, "-o", color=colour, linewidth=3 if len(move) > 2 else 1, markevery=[0])
        outcome = f"{check['steps']} steps in {len(check['moves'])} moves"
        axes.set(title=f"{check['decisions'] // 1000}k decisions: {outcome}", xticks=[], yticks=[])
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lengths", type=int, nargs="+", default=[1, 9], help="values of --max_option_length")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    parser.add_argument("--folder", type=Path, default=Path("runs/gridworld-benchmark"))
    parser.add_argument("--picture", type=Path, help="draw the options of the first seed at the greatest length here")
    arguments = parser.parse_args()
    runs = {
        (length, seed): train(RunFolder(arguments.folder / f"length{length}-seed{seed}"), length, seed)
        for length in arguments.lengths
        for seed in arguments.seeds
    }
    print_tables(runs)
    if arguments.picture:
        draw(runs[max(arguments.lengths), arguments.seeds[0]], arguments.picture)


if __name__ == "__main__":
    main()
