"""The report's pictures. An arm has the same colour in all of them."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from experiment.study.curves import AXES, Band, points
from experiment.study.summary import SMOOTHING, Summary

Arms = Mapping[str, Sequence[Summary]]

# Okabe and Ito's, which colour-blind readers can tell apart
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
DASHES = ("-", "--", ":", "-.")
PAPERS_LOSSES = ("pixel_prediction_loss", "surprise_pursuit_loss")
NOT_LOSSES = ("episodes", "score", "smoothed_score", "cpu_time")
WIDTH = 10.0  # inches


def scores(arms: Arms, bands: Mapping[tuple[str, str], Band]) -> Figure:
    figure, panels = _panels(arms, rows=1, columns=2, row_height=3.8)
    panels[1].sharey(panels[0])
    longest = max(run.cpu_time for runs in arms.values() for run in runs)
    unit, seconds = ("hours", 3600) if longest > 7200 else ("minutes", 60) if longest > 120 else ("seconds", 1)
    for panel, axis, scale in zip(panels, AXES, (1, seconds), strict=True):
        for index, arm in enumerate(arms):
            band, style = bands[arm, axis], _style(index)
            panel.plot(band.x / scale, band.mean, marker="o" if len(band.x) == 1 else "", **style)
            panel.fill_between(band.x / scale, band.low, band.high, color=style["color"], alpha=0.18, linewidth=0)
        panel.set_xlim(left=0)
    panels[0].set_ylabel("score")
    panels[1].set_xlabel(f"CPU {unit}")
    return figure


def papers_figure_2(arms: Arms) -> Figure:
    figure, (panel,) = _panels(arms, rows=1, columns=1, row_height=4.2)
    _each_run(panel, arms, "smoothed_score")
    panel.set_ylabel(f"score, smoothed by {SMOOTHING} per episode")
    return figure


def papers_figure_3(arms: Arms) -> Figure | None:
    return _losses(arms, [name for name in PAPERS_LOSSES if name in _logged(arms)], columns=1, row_height=2.8)


def other_losses(arms: Arms) -> Figure | None:
    names = [name for name in _logged(arms) if name not in (*NOT_LOSSES, *PAPERS_LOSSES)]
    return _losses(arms, names, columns=3, row_height=2.3)


def _logged(arms: Arms) -> list[str]:
    runs = [run for runs in arms.values() for run in runs]
    return list(dict.fromkeys(name for run in runs for name, curve in run.curves.items() if np.isfinite(curve).any()))


def _losses(arms: Arms, names: Sequence[str], columns: int, row_height: float) -> Figure | None:
    if not names:
        return None
    figure, panels = _panels(arms, math.ceil(len(names) / columns), columns, row_height, names)
    for panel, name in zip(panels, names, strict=False):
        values = _each_run(panel, arms, name)
        panel.set_title(name, fontsize="medium", parse_math=False)
        if 0 < 30 * values.min() < values.max():  # the prediction targets' losses lie orders of magnitude apart
            panel.set_yscale("log")
        elif name == "surprise_r2" and values.min() < -1 < values.max():
            panel.set_ylim(-1, 1)
    for panel in panels[len(names) :]:
        panel.remove()
    return figure


def _each_run(panel: Axes, arms: Arms, name: str) -> np.ndarray:
    """Draws a line for each run, and returns all their values."""
    drawn = []
    for index, runs in enumerate(arms.values()):
        for x, y in (points(run, name) for run in runs):
            panel.plot(x, y, linewidth=1, alpha=0.85, marker="." if len(x) < 3 else "", **_style(index))
            drawn.append(y)
    panel.set_xlim(left=0)
    return np.concatenate(drawn)


def _panels(
    arms: Arms, rows: int, columns: int, row_height: float, curves: Sequence[str] = ("score",)
) -> tuple[Figure, list[Axes]]:
    """Panels against steps, above a legend of the arms that have any of `curves`."""
    entries = {
        index: textwrap.fill(f"{arm} ({len(runs)} seed{'s' * (len(runs) != 1)})", 56)
        for index, (arm, runs) in enumerate(arms.items())
        if any(name in run.curves for run in runs for name in curves)
    }
    legend_lines = math.ceil(sum(label.count("\n") + 1 for label in entries.values()) / 2)
    figure = Figure(figsize=(WIDTH, rows * row_height + 0.22 * legend_lines), layout="constrained")
    handles = [Line2D([], [], **_style(index)) for index in entries]
    legend = figure.legend(handles, [" "] * len(handles), loc="outside lower center", ncols=2, frameon=False)
    for text, label in zip(legend.get_texts(), entries.values(), strict=True):
        text.set(text=label, parse_math=False, usetex=False)  # or $ would start a formula, and _ hide the entry
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for panel in panels:
        panel.set_xlabel("steps")
        panel.xaxis.set_major_formatter(lambda x, _: EngFormatter(sep="")(x) if x >= 1000 else f"{x:g}")
        panel.locator_params(axis="x", nbins=5)
        panel.grid(alpha=0.25)
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index // len(COLOURS) % len(DASHES)]}
