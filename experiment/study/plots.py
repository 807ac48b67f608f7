"""The report's plots. An arm has the same colour in all of them."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from experiment.statistics import CONFIDENCE
from experiment.study.curves import AXES, POOLED_BINS, Bands, points
from experiment.study.summary import BINS, SMOOTHING, Summary
from record.files import replacing

Arms = Mapping[str, Sequence[Summary]]

# Okabe and Ito's, which colour-blind readers can tell apart
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
DASHES = ("-", "--", ":", "-.")
RANDOM_STYLE: dict[str, Any] = {"color": "grey", "linestyle": (0, (1, 2))}
PAPERS_LOSSES = ("pixel_prediction_loss", "surprise_pursuit_loss")
BOOKKEEPING = ("episodes", "smoothed_score", "cpu_time", "steps_per_second", "memory_mb")
WIDTH = 10.0  # inches


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    figure: Figure | None  # None if no arm has what it shows

    def save(self, folder: Path) -> None:
        if not self.figure:
            (folder / self.name).unlink(missing_ok=True)  # an earlier report's
            return
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / self.name) as file:
            self.figure.savefig(file, format="png", dpi=100)


def all_plots(arms: Arms, bands: Bands, random_scores: Sequence[float]) -> list[Plot]:
    others = [name for name in _logged(arms) if name not in (*BOOKKEEPING, *PAPERS_LOSSES)]
    others = [name for name in others if not name.endswith("_loss_weighted")]
    return [
        Plot(
            "scores.png",
            "Score against steps and CPU time",
            f"The mean over seeds, with a {CONFIDENCE:.0%} bootstrap band. Each point pools the episodes of the "
            f"{POOLED_BINS / BINS:.0%} of a run around it. With few seeds such a band is too narrow, "
            "so take verdicts from the tables. CPU time is the trainer's, without Lab's or Gymnasium's processes, "
            "and compares only between runs on the same kind of machine.",
            scores(arms, bands, random_scores),
        ),
        Plot(
            "figure2.png",
            "Every score of the arms that predict",
            "As in Figure 2 of the Surprise Pursuit paper.",
            papers_figure_2(arms),
        ),
        Plot(
            "figure3.png",
            "The losses of prediction and surprise pursuit",
            "As in its Figure 3: every run, before weighting. Each prediction target has its own scale.",
            papers_figure_3(arms),
        ),
        Plot(
            "losses.png",
            "Logged metrics",
            "Every run, with the losses before weighting. What is always 0 is left out.",
            _grid(arms, others, 3, 2.3),
        ),
    ]


def scores(arms: Arms, bands: Bands, random_scores: Sequence[float]) -> Figure:
    figure, panels = _panels(arms, rows=1, columns=2, row_height=3.8, with_random=bool(random_scores))
    panels[1].sharey(panels[0])
    longest = max(run.cpu_time for runs in arms.values() for run in runs)
    unit, seconds = ("hours", 3600) if longest > 7200 else ("minutes", 60) if longest > 120 else ("seconds", 1)
    for panel, axis, scale in zip(panels, AXES, (1, seconds), strict=True):
        for index, arm in enumerate(arms):
            band, style = bands[arm, axis], _style(index)
            panel.plot(band.x / scale, band.mean, marker="o" if len(band.x) == 1 else "", **style)
            panel.fill_between(band.x / scale, band.low, band.high, color=style["color"], alpha=0.18, linewidth=0)
        for score in random_scores:
            panel.axhline(score, **RANDOM_STYLE)
        panel.set_xlim(left=0)
    panels[0].set_ylabel("score")
    panels[1].set_xlabel(f"CPU {unit}")
    return figure


def papers_figure_2(arms: Arms) -> Figure | None:
    # The others stay in place, without runs, so that no arm changes its colour.
    arms = {arm: [run for run in runs if run.flags.get("use_pixel_prediction")] for arm, runs in arms.items()}
    if not any(arms.values()):
        return None
    figure, (panel,) = _panels(arms, rows=1, columns=1, row_height=4.2)
    _each_run(panel, arms, "smoothed_score")
    panel.set_ylabel(f"score, smoothed by {SMOOTHING} per episode")
    return figure


def papers_figure_3(arms: Arms) -> Figure | None:
    return _grid(arms, [name for name in PAPERS_LOSSES if name in _logged(arms)], columns=1, row_height=2.8)


def _logged(arms: Arms) -> list[str]:
    curves = [curve for runs in arms.values() for run in runs for curve in run.curves.items()]
    return list(dict.fromkeys(name for name, curve in curves if np.nan_to_num(curve).any()))


def _grid(arms: Arms, names: Sequence[str], columns: int, row_height: float) -> Figure | None:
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
    arms: Arms,
    rows: int,
    columns: int,
    row_height: float,
    curves: Sequence[str] = ("score",),
    with_random: bool = False,
) -> tuple[Figure, list[Axes]]:
    """Panels against steps, above a legend of the arms that have any of `curves`."""
    entries = {
        index: textwrap.fill(f"{arm} ({len(runs)} seed{'s' * (len(runs) != 1)})", 56)
        for index, (arm, runs) in enumerate(arms.items())
        if any(name in run.curves for run in runs for name in curves)
    }
    labels = [*entries.values(), *["random policy"] * with_random]
    legend_lines = math.ceil(sum(label.count("\n") + 1 for label in labels) / 2)
    figure = Figure(figsize=(WIDTH, rows * row_height + 0.22 * legend_lines), layout="constrained")
    handles = [Line2D([], [], **style) for style in (*map(_style, entries), *[RANDOM_STYLE] * with_random)]
    legend = figure.legend(handles, [" "] * len(handles), loc="outside lower center", ncols=2, frameon=False)
    for text, label in zip(legend.get_texts(), labels, strict=True):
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
