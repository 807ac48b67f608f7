"""What an OptionZero agent thinks: its move, its option head and its search."""

from collections.abc import Sequence

from viewer import charts
from viewer.actions import ARROWS, ActionList, label
from viewer.canvas import CENTRE, RIGHT, Box, Canvas
from viewer.diagnostics import OptionZeroDiagnostics
from viewer.history import History
from viewer.layout import Panel, Row
from viewer.theme import AMBER, BACKGROUND, BLUE, CARD, FAINT, MUTED, TEXT, WELL, Colour, blend
from viewer.tree_panel import tree_panel


def rows(
    diagnostics: OptionZeroDiagnostics,
    history: History,
    names: Sequence[str],
    actions: ActionList,
    world: Sequence[Panel],
) -> list[Row]:
    """`names` are those of all actions, and `actions` the ones that the search's panels list."""
    value = charts.trace("Search value", history.series["value"], history.rewards, history.latest.step, BLUE)
    return [
        Row(1, [*world, (_move(diagnostics, [label(name) for name in names], history.move_colour), value)]),
        Row(
            1,
            [
                _option_head(diagnostics, actions),
                _root_visits(diagnostics, actions),
                tree_panel(diagnostics.tree, diagnostics.move),
            ],
        ),
    ]


def _move(diagnostics: OptionZeroDiagnostics, names: Sequence[str], colour: Colour) -> Panel:
    """A slot for each step that an option may have: those done are dim, the present one is lit."""
    move, position = diagnostics.move, diagnostics.position
    arrows = all(name in ARROWS for name in names)

    def draw(canvas: Canvas, box: Box) -> None:
        count = max(len(diagnostics.option_rows), len(move))
        height = min(box.height - 22, 56)
        strip = Box(box.x, box.centre[1] - height / 2 - 10, min(box.width, count * 110), height)
        for index, slot in enumerate(strip.columns(count, min(6, strip.width / count / 5))):
            if index >= len(move):
                canvas.fill(slot, blend(CARD, WELL, 0.5), radius=6)
                continue
            strength = 1 if index == position else 0.45 if index < position else 0.18
            canvas.fill(slot, blend(CARD, colour, strength), radius=6)
            words, size = (ARROWS[names[move[index]]], 22) if arrows else (names[move[index]], 13)
            ink = BACKGROUND if index == position else TEXT
            canvas.text(words, *slot.centre, size, ink, CENTRE, room=slot.width - 2)
        progress = f", step {position + 1} of {len(move)}" if len(move) > 1 else ""
        canvas.text(names[move[position]] + progress, box.x, strip.bottom + 16, 12, MUTED)

    return Panel(f"Playing an option of {len(move)} steps" if len(move) > 1 else "Playing one action", draw)


def _option_head(diagnostics: OptionZeroDiagnostics, actions: ActionList) -> Panel:
    """The head's rows run down the panel's columns, so that an option reads from left to right."""
    table = diagnostics.option_rows.T
    if table.shape[1] == 1:
        return charts.action_bars("Policy", actions, table[:-1, 0], (0, 1), diagnostics.move[0], write=charts.percent)
    stop = len(table) - 1
    labels = dict(zip([*actions.indices, stop], [*actions.names, "stop"], strict=True))

    def draw(canvas: Canvas, box: Box) -> None:
        pitch = min((box.height - 16) / len(labels), 40)
        size = min(12, int(pitch * 0.85))
        margin = min(max(canvas.text_width(name, size) for name in labels.values()), box.width / 3) + 8
        grid = Box(box.x + margin, box.centre[1] - pitch * len(labels) / 2 - 8, box.width - margin, pitch * len(labels))
        gap = 2 if pitch > 20 else 1
        for action, row in zip(labels, grid.rows(len(labels), gap), strict=True):
            is_masked = action != stop and actions.masked[actions.row_of(action)]
            colour = FAINT if is_masked else MUTED
            canvas.text(labels[action], grid.x - 8, row.centre[1], size, colour, RIGHT, room=margin - 8)
            for step, cell in enumerate(row.columns(table.shape[1], gap)):
                share = float(table[action, step])
                chosen = diagnostics.option[step : step + 1] == (action,)
                tint = AMBER if chosen else MUTED if action == stop else BLUE
                canvas.fill(cell, blend(WELL, tint, share if share >= 0 else 0), radius=gap + 1)
                if share >= 0.05 and cell.width >= 21:
                    ink = BACKGROUND if share > 0.55 else TEXT
                    canvas.text(f"{share * 100:.0f}", *cell.centre, min(size, 10), ink, CENTRE)
        for step, column in list(enumerate(grid.columns(table.shape[1], gap), 1))[:: 1 + table.shape[1] // 16]:
            canvas.text(str(step), column.centre[0], grid.bottom + 11, 10, MUTED, CENTRE)

    return Panel("Option head", draw, "% by step; the option in amber", weight=1.45)


def _root_visits(diagnostics: OptionZeroDiagnostics, actions: ActionList) -> Panel:
    primitive = diagnostics.primitive_visits.tolist()
    first = diagnostics.option[0] if diagnostics.option else None  # the option's visits also passed through this action
    total = max(sum(primitive) + diagnostics.option_visits, 1)
    figures = [
        f"{primitive[action]}" + f"+{diagnostics.option_visits}" * (action == first) for action in actions.indices
    ]

    def draw(canvas: Canvas, box: Box) -> None:
        marked = actions.row_of(diagnostics.move[0])
        tracks = charts.bar_rows(canvas, box.inset(bottom=20), actions.names, figures, marked, actions.masked)
        for action, track in zip(actions.indices, tracks, strict=True):
            share = primitive[action] / total
            charts.fill_track(canvas, track, 0, share, BLUE)
            if action == first:
                charts.fill_track(canvas, track, share, share + diagnostics.option_visits / total, AMBER)
        x, y = box.x, box.bottom - 4
        for name, colour in [("primitive", BLUE), ("option", AMBER)][: len(diagnostics.option_rows)]:
            canvas.fill(Box(x, y - 4, 9, 9), colour, radius=2)
            x += 30 + canvas.text(name, x + 14, y, 11, MUTED)

    return Panel("Root visits", draw, actions.note, weight=1.7 if len(actions.names) > 12 else 1.05)
