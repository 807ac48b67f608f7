"""What an UNREAL agent thinks: a panel for each task that its run trained."""

from collections.abc import Mapping, Sequence

import numpy as np

from viewer import charts
from viewer.actions import ActionList
from viewer.history import History
from viewer.layout import Panel, Row
from viewer.prediction_panels import BLANK, Predictor, as_picture, prediction_panel, what_if_panel
from viewer.step_record import StepRecord
from viewer.theme import AMBER, BLUE, COOL, FAINT, GREEN, RED, SERIES, Colour, number, shade

Views = Mapping[str, np.ndarray]

KNOWN_VIEWS = {"pixel_change", "pixel_q", "reward_prediction", "predictions", "prediction_truth", "surprise_q"}
CHANGE_SPAN = 0.3
MOST_IN_A_ROW = 5
MOST_NAMED_BARS = 4


def rows(
    policy: np.ndarray,
    views: Views,
    history: History,
    actions: ActionList,
    world: Sequence[Panel],
    predictor: Predictor,
) -> list[Row]:
    """`world` holds the panels that show the environment, and `views` what those have not drawn."""
    record = history.latest
    top = [*world, charts.action_bars("Policy", actions, policy, (0, 1), record.action, write=charts.percent)]
    if "surprise_q" in views:
        top.append(_surprise_q(views["surprise_q"], actions, record.action))
    if predictor.what_if and "predictions" in views:
        return [Row(1, top), Row(1.35, [what_if_panel(views, actions, record, predictor)])]
    tasks = [prediction_panel(views, record, predictor)] if "predictions" in views else []
    if "pixel_q" in views:
        tasks.append(_pixel_control(views, record))
    if "reward_prediction" in views:
        tasks.append(_reward_prediction(views["reward_prediction"]))
    for name, view in views.items():
        if name not in KNOWN_VIEWS and view.ndim:  # single numbers are among the traces
            per_action = view.shape == policy.shape and not name.endswith("_belief")
            span = charts.span_with_zero(view)
            tasks.append(
                charts.action_bars(_title(name), actions, view, span, record.action)
                if per_action
                else _by_shape(name, view)
            )
    traces = [
        charts.trace(_title(name), series, history.rewards, record.step, _trace_colour(name))
        for name, series in history.series.items()
    ]
    if tasks and len(tasks) + len(traces) <= 3:
        return [Row(1.7, top), Row(1, [*tasks, *traces])]
    return [Row(1.75, top), *_wrapped(1.3, tasks), *_wrapped(1, traces)]


def _wrapped(weight: float, panels: Sequence[Panel]) -> list[Row]:
    """As few rows as hold them, of about equal length."""
    count = -(-len(panels) // MOST_IN_A_ROW)
    return [Row(weight, panels[i * len(panels) // count : (i + 1) * len(panels) // count]) for i in range(count)]


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _trace_colour(name: str) -> Colour:
    return AMBER if name == "surprise" else SERIES[1] if name.endswith("_bonus") else BLUE


def _surprise_q(values: np.ndarray, actions: ActionList, taken: int) -> Panel:
    legal = values[actions.indices][~np.array(actions.masked)]
    low, high = charts.round_span(np.nan_to_num(legal))  # the actions differ by far less than their mean
    note = f"{number(low)} to {number(high)}"
    return charts.action_bars("Surprise Q", actions, values, (low, high), taken, colours=[AMBER], note=note)


def _pixel_control(views: Views, record: StepRecord) -> Panel:
    values = views["pixel_q"]
    change = BLANK if record.ended else shade(views["pixel_change"], COOL, 0, CHANGE_SPAN)
    caption = f"Q, {values.min():.2f} to {values.max():.2f}".replace("-", "\N{MINUS SIGN}")
    return charts.gallery("Pixel control", [("pixel change", change), (caption, _heat_map(values))])


def _reward_prediction(probabilities: np.ndarray) -> Panel:
    names, colours = ("none", "positive", "negative"), (FAINT, GREEN, RED)
    note = "for this step"
    return charts.bars(
        "Reward prediction", names, probabilities, (0, 1), colours=colours, write=charts.percent, note=note
    )


def _by_shape(name: str, view: np.ndarray) -> Panel:
    """A view that has no panel of its own."""
    if view.ndim > 2:
        return charts.picture(_title(name), as_picture(view.reshape(*view.shape[:2], -1)))
    if view.ndim == 2:
        return charts.picture(_title(name), _heat_map(view))
    if name == "depth_belief":
        return charts.column_chart(
            _title(name), view, charts.span_with_zero(np.append(view.round(), 1)), "left to right"
        )
    if len(view) > MOST_NAMED_BARS:
        return charts.column_chart(_title(name), view, charts.span_with_zero(view))
    return charts.bars(_title(name), [str(index) for index in range(len(view))], view, charts.span_with_zero(view))


def _heat_map(values: np.ndarray) -> np.ndarray:
    return shade(values, COOL, values.min(), values.max())
