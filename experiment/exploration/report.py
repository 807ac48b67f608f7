"""The trials as a table, a CSV file and maps."""

import dataclasses
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from config.flags import spell_all
from environment.maze.decor import screen_cell
from environment.maze.overview import wall_segments
from environment.maze.plan import FloorPlan
from experiment.exploration.plan import Plan
from experiment.exploration.roaming import Roaming, picture_cells
from experiment.statistics import CONFIDENCE
from experiment.study.comparison import t_estimate
from experiment.study.tables import as_text, markdown_table, with_interval, write_csv
from record.files import replacing

Groups = Mapping[tuple[str, bool], Sequence[Roaming]]  # by arm and screen, with one trial for each seed

MEASURES = {
    "cells_visited": "Cells visited in an episode",
    "percent_at_screen": "% of steps in the screen's cell",
    "percent_at_pictures": "% in cells with a picture",
    "percent_turning": "% turning",
}


def write_report(folder: Path, plan: Plan, roamings: Sequence[Roaming]) -> str:
    """Returns the table, for the terminal."""
    groups = defaultdict(list)
    for roaming in roamings:
        groups[roaming.arm, roaming.noise_screen].append(roaming)
    columns = ("arm", "seed", "training_steps", "noise_screen", "episodes", *MEASURES)
    write_csv(folder / "exploration.csv", columns, [[getattr(each, name) for name in columns] for each in roamings])
    with replacing(folder / "exploration.png") as file:
        _maps(plan.maze, groups).savefig(file, format="png", dpi=100)
    rows = [row for arm, shown in groups if shown for row in _rows(groups[arm, False], groups[arm, True])]
    table = markdown_table(("Player", "Training steps", "Seeds", "Screen", *MEASURES.values()), rows)
    level = plan.trials[0].contestant.environment.env_name
    sections = [
        f"# Exploration of {as_text(level)}",
        f"The maze has {plan.maze.open_cells.sum()} cells. Each seed plays the same {roamings[0].episodes} episodes "
        f"with the noise screen off and on. The numbers are means over seeds, with {CONFIDENCE:.0%} t intervals, and "
        "the differences are paired. [exploration.csv](exploration.csv) has every seed.",
        f"Flags of every run: {as_text(spell_all(plan.shared_flags))}",
        table,
        "![Where the steps were spent](exploration.png)",
    ]
    with replacing(path := folder / "exploration.md", "w") as file:
        file.write("\n\n".join(sections) + "\n")
    return f"{table}\nReport: {path}"


def _rows(off: Sequence[Roaming], on: Sequence[Roaming]) -> list[tuple[str, ...]]:
    """Of one arm, whose seeds are in the same order on both sides."""
    quiet, noisy = (np.array([[getattr(each, name) for each in side] for name in MEASURES]) for side in (off, on))
    fewest, most = (pick(each.training_steps for each in off) for pick in (min, max))
    steps = " to ".join(dict.fromkeys([f"{fewest:,}", f"{most:,}"]))
    return [
        (off[0].arm, steps, str(len(off)), "off", *map(_within_bounds, MEASURES, quiet, strict=True)),
        ("", "", "", "on", *map(_within_bounds, MEASURES, noisy, strict=True)),
        ("", "", "", "on less off", *(with_interval(t_estimate(changes)) for changes in noisy - quiet)),
    ]


def _within_bounds(measure: str, values: Sequence[float]) -> str:
    estimate = t_estimate(values)
    low, high = np.clip([estimate.low, estimate.high], 0, 100 if measure.startswith("percent") else None)
    return with_interval(dataclasses.replace(estimate, low=low, high=high))


def _maps(maze: FloorPlan, groups: Groups) -> Figure:
    """A row for each arm, with the screen off on the left and on on the right."""
    rows, columns = maze.open_cells.shape
    figure = Figure(figsize=(9, len(groups) / 2 * (3.9 * rows / columns + 0.7)), layout="constrained")
    panels = figure.subplots(len(groups) // 2, 2, squeeze=False)
    even = 100 / maze.open_cells.sum()
    scale = LogNorm(even / 10, min(even * 10, 100), clip=True)
    screen_row, screen_column = divmod(screen_cell(maze), columns)
    walls, pictures = list(wall_segments(maze.walls)), np.argwhere(picture_cells(maze)) + 0.5
    for panel, ((arm, shown), trials) in zip(panels.flat, groups.items(), strict=True):
        percent = np.mean([trial.percent_in_cells for trial in trials], 0)
        percent = np.ma.masked_array(np.maximum(percent, even / 10), ~maze.open_cells)
        image = panel.imshow(percent, norm=scale, cmap="magma", extent=(0, columns, rows, 0))
        panel.add_collection(LineCollection(walls, colors="white", clip_on=False))
        panel.plot(pictures[:, 1], pictures[:, 0], ".", color="limegreen")
        panel.plot(screen_column + 0.5, screen_row + 0.5, "s", color="cyan", fillstyle="full" if shown else "none")
        title = f"{textwrap.fill(arm, 60)}\nscreen {'on' if shown else 'off'}"
        panel.set_title(title, fontsize="small", parse_math=False)
        panel.set_axis_off()
    label = "% of steps; a square marks the screen's cell, and a dot a picture's"
    figure.colorbar(image, ax=panels, label=label, format="%g", extend="both", aspect=15 * len(panels))
    return figure
