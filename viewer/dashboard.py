"""The whole picture: a header, and the panels that this agent and environment call for."""

from dataclasses import dataclass

import numpy as np

from environment.drawing import draw_observation, draw_picture
from environment.gridworld import GridOverview
from environment.maze.overview import MazeOverview
from environment.spec import EnvironmentSpec
from viewer import charts, optionzero_panels, unreal_panels
from viewer.actions import list_actions
from viewer.beliefs import map_beliefs
from viewer.canvas import RIGHT, Box, Canvas
from viewer.diagnostics import OptionZeroDiagnostics
from viewer.history import History
from viewer.layout import Panel, arrange, draw_card
from viewer.map_panel import map_panel
from viewer.observation_panels import observation_panels
from viewer.prediction_panels import Predictor
from viewer.step_record import Scene, StepRecord
from viewer.theme import BACKGROUND, GREEN, MUTED, TEXT, number

SIZE = (1280, 720)  # in points; also the pixels of a recording
MARGIN = 14
HEADER_HEIGHT = 56


@dataclass
class Dashboard:
    title: str
    subtitle: str
    spec: EnvironmentSpec
    prediction_target: str = "pixels"
    what_if: bool = False
    trained_cells: tuple[int, int] | None = None  # rows and columns of the maze to which the agent's beliefs refer
    history: History | None = None

    def add(self, record: StepRecord) -> None:
        if self.history and self.history.latest.episode == record.episode:
            self.history.add(record)
        else:
            self.history = History(record)

    def panels(self, box: Box) -> list[tuple[Panel, Box]]:
        assert self.history, "add a step record first"
        history, record, diagnostics = self.history, self.history.latest, self.history.latest.diagnostics
        names, legal = self.spec.action_names, self.spec.legal_actions(history.decision.before.observation)
        if isinstance(diagnostics, OptionZeroDiagnostics):
            weights = diagnostics.primitive_visits + diagnostics.option_rows[0, :-1]
            actions = list_actions(names, legal, weights, diagnostics.move[0])
            rows = optionzero_panels.rows(diagnostics, history, names, actions, self._world(history, {}))
        else:
            actions = list_actions(names, legal, diagnostics.policy, record.action)
            overview, beliefs = record.before.overview, {}
            if isinstance(overview, MazeOverview) and overview.floor_colours.shape[:2] == self.trained_cells:
                beliefs = map_beliefs(diagnostics.views, self.trained_cells)
            views = {name: view for name, view in diagnostics.views.items() if name not in beliefs}
            frame = self.spec.split(record.before.observation).get(self.spec.main_picture or "")
            predictor = Predictor(self.prediction_target, frame, self.what_if)
            rows = unreal_panels.rows(
                diagnostics.policy, views, history, actions, self._world(history, beliefs), predictor
            )
        return list(arrange(rows, box.inset(MARGIN, HEADER_HEIGHT, MARGIN, MARGIN)))

    def draw(self, canvas: Canvas, box: Box) -> None:
        assert self.history, "add a step record first"
        canvas.surface.fill(BACKGROUND)
        for panel, place in self.panels(box):
            draw_card(canvas, panel, place)
        record, middle = self.history.latest, box.y + HEADER_HEIGHT / 2
        right = box.right - MARGIN - 4
        figures = (("score", number(record.score)), ("step", f"{record.step:,}"), ("episode", str(record.episode)))
        for name, figure in figures:
            width = max(
                canvas.text_width(text, 20, bold=True) for text in (figure, "00" if name == "episode" else "000")
            )
            right -= width
            canvas.text(figure, right, middle, 20, GREEN if name == "score" and record.score > 0 else TEXT, bold=True)
            right -= canvas.text(name, right - 8, middle + 3, 12, MUTED, RIGHT) + 28
        left = box.x + MARGIN + 4
        left += canvas.text(self.title, left, middle, 20, bold=True) + 16
        canvas.text(self.subtitle, left, middle + 3, 12, MUTED, room=right - left)

    def _world(self, history: History, beliefs: dict[str, np.ndarray]) -> list[Panel]:
        """The environment before the step, like every other panel; but a person who drives needs to see the result."""
        record = history.latest
        ahead = record.driven and not record.ended
        scene, seen = (record.after, "What the agent sees next") if ahead else (record.before, "What the agent sees")
        panels = []
        if scene.picture is not None and not self._is_only_the_observation(scene):
            panels.append(charts.picture("Game", scene.picture))
        if not (isinstance(scene.overview, GridOverview) and scene.observation.ndim == 1):  # the map shows that cell
            panels += observation_panels(self.spec, scene.observation, seen)
        if scene.overview:
            panels.append(map_panel(scene.overview, history, beliefs))
        return panels

    def _is_only_the_observation(self, scene: Scene) -> bool:
        """An environment that cannot draw itself offers a drawing of its observation."""
        main = self.spec.split(scene.observation).get(self.spec.main_picture or "")
        drawn = draw_observation(self.spec, scene.observation) if main is None else draw_picture(main)
        return scene.picture is not None and np.array_equal(scene.picture, drawn)
