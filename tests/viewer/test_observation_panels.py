import numpy as np
import pytest

from environment.drawing import draw_observation
from environment.spec import Kind, Part
from tests.viewer.drawing import count, drawn, of_one_step, spec_of
from tests.viewer.made_up import optionzero_diagnostics, unreal_diagnostics
from viewer.actions import MOST_ACTIONS, list_actions
from viewer.diagnostics import UnrealDiagnostics
from viewer.step_record import Scene
from viewer.theme import BLUE, RED, distinct_colour

SEEN = "What the agent sees"
FLAT = UnrealDiagnostics(np.full(3, 1 / 3), 0.0, {})


def seen(part, observation):
    return drawn(of_one_step(FLAT, Scene(observation.astype(part.dtype)), spec_of(3, x=part)))[SEEN]


def middle(pixels, colour):
    """The (x, y) around which this colour lies."""
    return np.argwhere((pixels == colour).all(axis=-1)).mean(axis=0)[::-1]


@pytest.mark.parametrize(("size", "channels"), [(16, 1), (17, 2), (84, 4), (256, 5), (32, 12)])
@pytest.mark.parametrize("what_if", [False, True])
def test_every_frame_of_a_stack_is_shown_and_predicted(size, channels, what_if):
    levels = np.arange(channels, dtype=np.uint8) * 9 + 130
    frame = np.broadcast_to(levels, (size, size, channels))
    colours = levels.reshape(-1, 3) if channels == 12 else levels[:, None].repeat(3, axis=1)
    cells = np.ones((size // 4 - 1,) * 2)
    diagnostics = unreal_diagnostics(np.random.default_rng(0), 3, frame, pixel_change=cells, pixel_q=cells)

    panels = drawn(of_one_step(diagnostics, Scene(frame), 3, what_if=what_if))

    for title in (SEEN, "What if? Next frame after each action" if what_if else "Next frame"):
        assert min(count(panels[title], colour) for colour in colours) > 2000
    places = [tuple(middle(panels[SEEN], colour).round(-1)[::-1]) for colour in colours]
    assert places == sorted(set(places))


def test_each_plane_has_its_own_colour_and_the_sparser_one_is_on_top():
    planes = np.zeros((10, 10, 4))
    planes[3, 3, 0] = planes[:4, :, 3] = 1
    pixels = seen(Part(Kind.PLANES, planes.shape, "uint8", in_unit_range=True), planes)
    assert count(pixels, distinct_colour(3)) / count(pixels, distinct_colour(0)) == pytest.approx(79 / 2, rel=0.2)
    assert count(pixels, distinct_colour(1)) < 50  # its caption alone


def test_planes_of_amounts_show_their_sign_at_any_scale():
    planes = np.array([[1e-4, -1e-4, -1e-4]])[..., None]
    pixels = seen(Part(Kind.PLANES, planes.shape), planes)
    assert count(pixels, RED) / count(pixels, BLUE) == pytest.approx(2, abs=0.1)


def test_symbols_keep_their_place_and_have_a_colour_each():
    symbols = np.array([[1, 0, 2], [0, 0, 0], [200, 0, 0]])[..., None]
    pixels = seen(Part(Kind.SYMBOLS, symbols.shape, "uint8", symbol_count=256), symbols)
    first, right, below = (middle(pixels, distinct_colour(code - 1)) for code in (1, 2, 200))
    assert right - first == pytest.approx((below - first)[::-1], abs=6)
    assert right[0] - first[0] > 100
    assert len({distinct_colour(index) for index in range(64)}) == 64


@pytest.mark.parametrize("size", [13, 128, 4096])
def test_one_number_of_a_long_vector_shows_where_it_is(size):
    first, last = (middle(seen(Part(Kind.VECTOR, (size,)), np.arange(size) == i), BLUE) for i in (0, size - 1))
    assert last[0] - first[0] > 400


@pytest.mark.parametrize("is_optionzero", [False, True])
def test_several_parts_and_a_mask(is_optionzero):
    parts = {"frame": Part(Kind.PICTURE, (16, 16, 3), "uint8"), "speed": Part(Kind.VECTOR, (2,))}
    spec = spec_of(3, **parts, action_mask=Part(Kind.VECTOR, (3,)))
    if is_optionzero:
        diagnostics, title = optionzero_diagnostics(np.random.default_rng(0), 3, 1, (1,), 0), "Policy"
    else:
        diagnostics, title = UnrealDiagnostics(FLAT.policy, 0, {"surprise_q": np.arange(3.0)}), "Surprise Q"

    def panels(mask):
        observation = np.array(((9, 200, 9), (1, -1), mask), spec.observation_dtype)
        return drawn(of_one_step(diagnostics, Scene(observation), spec))

    free, masked = panels([1, 1, 1]), panels([0, 1, 0])
    assert count(free[SEEN], (9, 200, 9)) > 10_000
    assert count(free["Numbers that it sees"], BLUE) > 500
    assert (free["Numbers that it sees"] == masked["Numbers that it sees"]).all()
    bars = [(np.ptp(x[title], axis=-1) > 70).any(axis=1).sum() for x in (free, masked)]  # rows of pixels in colour
    assert bars[1] <= bars[0] / 2


def test_a_drawing_of_the_observation_is_not_shown_as_the_game():
    spec, vector = spec_of(3, x=Part(Kind.VECTOR, (4,))), np.ones(4, np.float32)
    assert "Game" not in drawn(of_one_step(FLAT, Scene(vector, picture=draw_observation(spec, vector)), spec))


def test_of_many_actions_the_taken_one_and_the_likeliest_are_listed():
    weights = np.arange(100.0)
    listed = list_actions([str(action) for action in range(100)], weights != 99, weights, taken=3)
    assert listed.indices == [3, *range(100 - MOST_ACTIONS, 99)]
