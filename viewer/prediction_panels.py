"""The predictor's guess beside what came, and its guess for every other action."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from environment.drawing import draw_picture
from viewer import charts
from viewer.actions import ActionList
from viewer.canvas import Box, Canvas
from viewer.layout import CAPTION_HEIGHT, Panel
from viewer.step_record import StepRecord
from viewer.theme import COOL, HEAT, WELL, shade

TITLES = {
    "pixels": "Next frame",
    "change": "Change of the frame",
    "thumbnail": "Next thumbnail",
    "features": "Next features",
}
ERROR_SPAN = 0.5  # one scale for every step, so that a bright map means a large error
BLANK = np.array([[WELL]], np.uint8)


class Predictor(NamedTuple):
    target: str  # what the run predicts
    frame: np.ndarray | None  # [S, S, C] uint8, the picture from which it predicts
    what_if: bool  # the guesses for all actions are wanted

    @property
    def title(self) -> str:
        return TITLES.get(self.target, "Prediction")

    def image(self, values: np.ndarray) -> np.ndarray:
        """Of [H, W, C] in [0, 1]."""
        return self._arranged(shade(values[..., 0], COOL, 0, 1)) if self.target == "features" else as_picture(values)

    def difference(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """A heat map for each frame of a stack, of the mean over its colours."""
        colours = 1 if first.shape[2] % 3 else 3
        errors = np.abs(first - second).reshape(-1, colours) @ np.full(colours, 1 / colours, np.float32)
        return self._arranged(as_picture(shade(errors, HEAT, 0, ERROR_SPAN).reshape(*first.shape[:2], -1)))

    def _arranged(self, image: np.ndarray) -> np.ndarray:
        """Features fill a square row by row, however many they are."""
        if self.target != "features":
            return image
        count = image.size // 3
        side = math.ceil(math.sqrt(count))
        return np.concatenate([image.reshape(-1, 3), BLANK[0].repeat(side**2 - count, 0)]).reshape(side, side, 3)


def as_picture(values: np.ndarray) -> np.ndarray:
    """[H, W, C], in [0, 1] or as bytes -> [H, W, 3] uint8. A stack is laid out frame by frame."""
    if values.dtype != np.uint8:
        values = (np.nan_to_num(values).clip(0, 1) * 255).round().astype(np.uint8)
    return values if values.shape[2] == 3 else draw_picture(values)


def prediction_panel(views: Mapping[str, np.ndarray], record: StepRecord, predictor: Predictor) -> Panel:
    predicted, truth = views["predictions"][record.action], views["prediction_truth"]
    images = [("predicted", predictor.image(predicted))]
    if record.ended:  # the frame that follows belongs to the next episode, and nothing could predict it
        images += [("episode over", BLANK), ("", BLANK)]
    else:
        images += [("true", predictor.image(truth)), ("error", predictor.difference(predicted, truth))]
    return charts.gallery(predictor.title, images, "after the marked action")


def what_if_panel(
    views: Mapping[str, np.ndarray], actions: ActionList, record: StepRecord, predictor: Predictor
) -> Panel:
    """A model that merely copies draws one picture for all actions, and the differences stay dark."""
    predictions, count = views["predictions"], len(actions.indices)
    compared = count <= 8  # beyond that, the predictions themselves need both rows
    reference, source = predictions.mean(axis=0), "the mean prediction"
    if predictor.target == "pixels" and predictor.frame is not None:
        reference, source = predictor.frame / np.float32(255), "the present frame"
    columns = count + 1 if compared else math.ceil((count + 1) / 2)
    names = [name + " (masked)" * masked for name, masked in zip(actions.names, actions.masked, strict=True)]
    items = [
        *zip(names, predictions[actions.indices], strict=True),
        ("next episode" if record.ended else "true", views["prediction_truth"]),
    ]

    def draw(canvas: Canvas, box: Box) -> None:
        side = min((box.width + 10) / columns - 10, (box.height - CAPTION_HEIGHT * (2 - compared) - 6) / 2)
        height = side + CAPTION_HEIGHT
        box = box.inset(top=(box.height - height - 6 - (side if compared else height)) / 2)
        upper = box._replace(height=height).columns(columns, 10)
        lower = box._replace(y=box.y + height + 6, height=side if compared else height).columns(columns, 10)
        for index, ((name, values), place) in enumerate(zip(items, upper + lower, strict=False)):
            charts.draw_captioned(canvas, place, name, predictor.image(values), index == actions.row_of(record.action))
            if compared:
                canvas.picture(lower[index].fit(1), predictor.difference(values, reference))

    note = f"below: the difference from {source}" if compared else actions.note
    return Panel(f"What if? {predictor.title} after each action", draw, note)
