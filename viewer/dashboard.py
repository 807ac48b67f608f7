"""The whole picture: a header, and the panels that this agent and environment call for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewer import charts, optionzero_panels, unreal_panels
from viewer.canvas import RIGHT, Box, Canvas
from viewer.diagnostics import OptionZeroDiagnostics
from viewer.history import History
from viewer.labels import label
from viewer.layout import Panel, arrange, draw_card
from viewer.map_panel import map_panel
from viewer.step_record import StepRecord
from viewer.theme import BACKGROUND, GREEN, MUTED, TEXT, number

SIZE = (1280, 720)  # in points; also the pixels of a recording
MARGIN = 14
HEADER_HEIGHT = 56
MOST_OBSERVATION_BARS = 12


@dataclass
class Dashboard:
    title: str
    subtitle: str
    action_names: Sequence[str]
    prediction_target: str = "pixels"
    what_if: bool = False
    history: History | None = None

    def add(self, moment: StepRecord) -> None:
        if self.history and self.history.latest.episode == moment.episode:
            self.history.add(moment)
        else:
            self.history = History(moment)

    def panels(self, box: Box) -> list[tuple[Panel, Box]]:
        assert self.history, "add a moment first"
        history, diagnostics = self.history, self.history.latest.diagnostics
        names = [label(name) for name in self.action_names]
        if isinstance(diagnostics, OptionZeroDiagnostics):
            rows = optionzero_panels.rows(diagnostics, history, names, _world(history))
        else:
            rows = unreal_panels.rows(
                diagnostics, history, names, _world(history), self.prediction_target, self.what_if
            )
        return list(arrange(rows, box.inset(MARGIN, HEADER_HEIGHT, MARGIN, MARGIN)))

    def draw(self, canvas: Canvas, box: Box) -> None:
        assert self.history, "add a moment first"
        canvas.surface.fill(BACKGROUND)
        for panel, place in self.panels(box):
            draw_card(canvas, panel, place)
        moment, middle = self.history.latest, box.y + HEADER_HEIGHT / 2
        right = box.right - MARGIN - 4
        figures = (("score", number(moment.score)), ("step", f"{moment.step:,}"), ("episode", str(moment.episode)))
        for name, figure in figures:
            width = max(
                canvas.text_width(text, 20, bold=True) for text in (figure, "00" if name == "episode" else "000")
            )
            right -= width
            canvas.text(figure, right, middle, 20, GREEN if name == "score" and moment.score > 0 else TEXT, bold=True)
            right -= canvas.text(name, right - 8, middle + 3, 12, MUTED, RIGHT) + 28
        left = box.x + MARGIN + 4
        left += canvas.text(self.title, left, middle, 20, bold=True) + 16
        canvas.text(self.subtitle, left, middle + 3, 12, MUTED, room=right - left)


def _world(history: History) -> list[Panel]:
    """The environment before the step, like every other panel; but a person who drives needs to see the result."""
    moment = history.latest
    ahead = moment.driven and not moment.ended
    scene, seen = (moment.after, "What the agent sees next") if ahead else (moment.before, "What the agent sees")
    observation, panels = scene.observation, []
    if scene.picture is not None and not np.array_equal(scene.picture, observation):
        panels.append(charts.picture("Game", scene.picture))
    if observation.dtype == np.uint8:
        panels.append(charts.picture(seen, observation))
    elif not scene.overview and observation.size <= MOST_OBSERVATION_BARS:
        values = observation.ravel()
        reach = charts.round_span(np.append(np.nan_to_num(np.abs(values)), (0, 2)))[1]
        names = [str(index) for index in range(len(values))]
        panels.append(charts.bars(seen, names, values, (-reach, reach), write="{:+.2f}".format))
    if scene.overview:
        panels.append(map_panel(scene.overview, history))
    return panels
