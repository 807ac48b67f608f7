"""Trains OptionZero on GridWorld with the defaults, and reports when it held the shortest path.

    python -m benchmarks.gridworld --lengths 1 9 --seeds 0 1 2 3 4 --picture options.png

Each run is main.py with one worker, so it repeats exactly. Every checkpoint then plays from the evaluation start, as in
evaluate.py. Finished runs under --folder are read, not repeated.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from environment.gridworld import GridWorlds
from options import EnvironmentOptions
from record.checkpoints import Checkpoint
from record.run_folder import RunFolder
from train.agents import make_player

SHORTEST_PATH, CHECK_INTERVAL = 30, 15_000
GRID = EnvironmentOptions("gridworld", "gridworld")

Check = dict[str, Any]


def train(folder: RunFolder, length: int, seed: int) -> list[Check]:
    command = [sys.executable, str(Path(__file__).parent.parent / "main.py"), "--agent=optionzero"]
    command += [f"--max_option_length={length}", f"--seed={seed}", f"--checkpoint_dir={folder.path}"]
    command += ["--parallel_size=1", f"--save_interval_step={CHECK_INTERVAL}", "--keep_checkpoints=1000"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    grid, checks = GridWorlds(GRID, 1, seed, evaluation=True), []
    player = make_player(folder.config(), grid.spec, 1, seed, "cpu", "agent")
    for checkpoint in map(Checkpoint.read, folder.checkpoints.paths()):
        player.restore(checkpoint.weights())
        checks.append(play(grid, player) | {"step": checkpoint.step, "cpu_time": checkpoint.training_state.cpu_time})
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


def holding(checks: list[Check]) -> list[Check]:
    """Those since the last that missed the shortest path."""
    return checks[
        max((index + 1 for index, check in enumerate(checks) if check["steps"] != SHORTEST_PATH), default=0) :
    ]


def print_table(runs: dict[tuple[int, int], list[Check]]) -> None:
    print("| L | Seed | Shortest path from step | Steps at the end | Moves | Mean tree depth | CPU minutes |")
    print("|---" * 7 + "|")
    for (length, seed), checks in runs.items():
        held, last = holding(checks), checks[-1]
        cells = [length, seed, f"{held[0]['step'] // 1000}k" if held else "never", last["steps"], len(last["moves"])]
        cells += [f"{fmean(last['depths']):.1f}", f"{last['cpu_time'] / 60:.1f}"]
        print("| " + " | ".join(map(str, cells)) + " |")


def draw(checks: list[Check], path: Path) -> None:
    """The first check that holds the shortest path, and the last. Single actions are grey, options coloured."""
    from matplotlib.figure import Figure

    grid = GridWorlds(GRID, 1, 0).overview(0)
    figure = Figure(figsize=(9, 2.6), layout="constrained")
    checks = holding(checks) or checks
    for axes, check in zip(figure.subplots(1, 2), (checks[0], checks[-1]), strict=True):
        axes.imshow(grid.walls, cmap="Greys", vmax=1.4)
        axes.plot(*grid.goal[::-1], "*", color="goldenrod", markersize=18)
        options = 0
        for move in check["moves"]:
            rows, columns = np.transpose(move)
            colour = f"C{(0, 1, 2, 3, 4, 6, 9)[options % 7]}" if len(move) > 2 else "grey"
            options += len(move) > 2
            axes.plot(columns, rows, "-o", color=colour, linewidth=3 if len(move) > 2 else 1, markevery=[0])
        outcome = f"{check['steps']} steps in {len(check['moves'])} moves"
        axes.set(title=f"{check['step'] // 1000}k steps: {outcome}", xticks=[], yticks=[])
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
    print_table(runs)
    if arguments.picture:
        draw(runs[max(arguments.lengths), arguments.seeds[0]], arguments.picture)


if __name__ == "__main__":
    main()
