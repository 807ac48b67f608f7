"""What an UNREAL agent thinks: a panel for each task that its run trained."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from viewer import charts
from viewer.canvas import Box, Canvas
from viewer.diagnostics import UnrealDiagnostics
from viewer.history import History
from viewer.layout import CAPTION_HEIGHT, Panel, Row
from viewer.step_record import StepRecord
from viewer.theme import AMBER, BLUE, COOL, FAINT, GREEN, HEAT, RED, WELL, number, shade

Views = Mapping[str, np.ndarray]

KNOWN_VIEWS = {"pixel_change", "pixel_q", "reward_prediction", "predictions", "prediction_truth", "surprise_q"}
PREDICTED = {"pixels": "Next frame", "change": "Change of the frame", "features": "Next features"}
ERROR_SPAN = 0.5  # one scale for every step, so that a bright map means a large error
CHANGE_SPAN = 0.3
BLANK = np.array([[WELL]], np.uint8)


def rows(
    diagnostics: UnrealDiagnostics,
    history: History,
    names: Sequence[str],
    world: Sequence[Panel],
    target: str,
    what_if: bool,
) -> list[Row]:
    """`world` holds the panels that show the environment; `target` is what the run predicts."""
    views, moment = diagnostics.views, history.latest
    policy = charts.bars("Policy", names, diagnostics.policy, (0, 1), marked=moment.action, write=charts.percent)
    top = [*world, policy, _surprise_q(views, names, moment.action)]
    if what_if and "predictions" in views:
        return [Row(1, top), Row(1.35, [_what_if(views, names, moment, target)])]
    tasks = [_prediction(views, moment, target), _pixel_control(views, moment), _reward_prediction(views)]
    others = [_by_shape(name, view, names, moment.action) for name, view in views.items() if name not in KNOWN_VIEWS]
    traces = [
        charts.trace(_title(name), series, history.rewards, moment.step, AMBER if name == "surprise" else BLUE)
        for name, series in history.series.items()
    ]
    tasks += others
    if sum(panel is not None for panel in tasks) + len(traces) <= 3 and any(tasks):
        return [Row(1.7, top), Row(1, [*tasks, *traces])]
    return [Row(1.75, top), Row(1.3, tasks), Row(1, traces)]


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _surprise_q(views: Views, names: Sequence[str], action: int) -> Panel | None:
    if "surprise_q" not in views:
        return None
    values = views["surprise_q"]
    low, high = charts.round_span(np.nan_to_num(values))  # the actions differ by far less than their mean
    note = f"{number(low)} to {number(high)}"
    return charts.bars("Surprise Q", names, values, (low, high), marked=action, colours=[AMBER], note=note)


def _prediction(views: Views, moment: StepRecord, target: str) -> Panel | None:
    if "predictions" not in views:
        return None
    predicted, truth = views["predictions"][moment.action], views["prediction_truth"]
    images = [("predicted", _image(predicted)), ("true", _image(truth)), ("error", _difference(predicted, truth))]
    if moment.ended:  # the frame that follows belongs to the next episode, and nothing could predict it
        images[1:] = [("episode over", BLANK), ("", BLANK)]
    return charts.gallery(PREDICTED.get(target, "Prediction"), images, "after the marked action")


def _pixel_control(views: Views, moment: StepRecord) -> Panel | None:
    if "pixel_q" not in views:
        return None
    values = views["pixel_q"]
    change = BLANK if moment.ended else shade(views["pixel_change"], COOL, 0, CHANGE_SPAN)
    caption = f"Q, {values.min():.2f} to {values.max():.2f}".replace("-", "\N{MINUS SIGN}")
    return charts.gallery("Pixel control", [("pixel change", change), (caption, _stretched(values))])


def _reward_prediction(views: Views) -> Panel | None:
    if "reward_prediction" not in views:
        return None
    return charts.bars(
        "Reward prediction",
        ("none", "positive", "negative"),
        views["reward_prediction"],
        (0, 1),
        colours=(FAINT, GREEN, RED),
        write=charts.percent,
        note="for this step",
    )


def _by_shape(name: str, view: np.ndarray, names: Sequence[str], action: int) -> Panel | None:
    """A view of a task that the viewer does not know. Single numbers are already among the traces."""
    if view.ndim == 0:
        return None
    if view.ndim == 1:
        span = charts.round_span(np.append(np.nan_to_num(view), 0))
        if len(view) == len(names):
            return charts.bars(_title(name), names, view, span, marked=action)
        return charts.bars(_title(name), [str(index) for index in range(len(view))], view, span)
    return charts.picture(_title(name), _stretched(view) if view.ndim == 2 else _image(view))


def _what_if(views: Views, names: Sequence[str], moment: StepRecord, target: str) -> Panel:
    """A model that merely copies draws one picture for all actions, and the differences stay dark."""
    predictions = views["predictions"]
    compared = len(names) <= 8  # beyond that, the predictions themselves need both rows
    reference = moment.before.observation / np.float32(255) if target == "pixels" else predictions.mean(axis=0)
    columns = len(names) + 1 if compared else math.ceil((len(names) + 1) / 2)
    items = [
        *zip(names, predictions, strict=True),
        ("next episode" if moment.ended else "true", views["prediction_truth"]),
    ]

    def draw(canvas: Canvas, box: Box) -> None:
        side = min((box.width + 10) / columns - 10, (box.height - CAPTION_HEIGHT * (2 - compared) - 6) / 2)
        height = side + CAPTION_HEIGHT
        box = box.inset(top=(box.height - height - 6 - (side if compared else height)) / 2)
        upper = box._replace(height=height).columns(columns, 10)
        lower = box._replace(y=box.y + height + 6, height=side if compared else height).columns(columns, 10)
        for index, ((name, values), place) in enumerate(zip(items, upper + lower, strict=False)):
            charts.draw_captioned(canvas, place, name, _image(values), marked=index == moment.action)
            if compared:
                canvas.picture(lower[index].fit(1), _difference(values, reference))

    note = "below: the difference from " + ("the present frame" if target == "pixels" else "the mean prediction")
    return Panel(f"What if? {PREDICTED.get(target, 'Prediction')} after each action", draw, note * compared)


def _image(values: np.ndarray) -> np.ndarray:
    """[H, W, 3] or [H, W, 1] in [0, 1] as a picture."""
    if values.dtype == np.uint8:
        return values
    if values.shape[-1] == 1:
        return shade(values[..., 0], COOL, 0, 1)
    return (np.nan_to_num(values).clip(0, 1) * 255).round().astype(np.uint8)


def _stretched(values: np.ndarray) -> np.ndarray:
    return shade(values, COOL, values.min(), values.max())


def _difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    channels = first.shape[-1]
    return shade(np.abs(first - second) @ np.full(channels, 1 / channels, np.float32), HEAT, 0, ERROR_SPAN)
