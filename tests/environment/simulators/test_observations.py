"""Each layout of observation, through a real simulator in this process."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from environment.simulators.parts import resize
from environment.simulators.simulator import Incompatible
from environment.spec import Kind
from errors import UserError
from tests.environment.simulators.support import Shows, simulate

RANDOM = np.random.default_rng(0)
FRAMES = RANDOM.integers(256, size=(4, 32, 32, 3), dtype=np.uint8)
COLOUR, GREYS, GREY = FRAMES[0], FRAMES[..., 0], FRAMES[0, ..., :1]
FLAGS = RANDOM.random((6, 7, 2)) < 0.5
CODES = RANDOM.integers(11, size=(7, 7, 3), dtype=np.uint8)
BOARD = RANDOM.integers(11, size=(25, 25, 3), dtype=np.uint8)
DEPTHS = RANDOM.random((40, 50), np.float32)
TABLE = 10_000 * RANDOM.random((10, 8), np.float32)
CHESS = RANDOM.random((8, 8, 111)) < 0.5
DUNGEON = RANDOM.choice(np.frombuffer(b"....#|@d", np.uint8), (40, 79, 1))
IDS = RANDOM.choice(np.int32([1, 40]), (40, 40, 1))


def box(array, low=0, high=255):
    return spaces.Box(low, high, array.shape, array.dtype)


def seen(space, value, **flags):
    simulator = simulate(lambda: Shows(space, value), frame_size=32, **flags)
    spec, observation = simulator.spec, simulator.observe()
    assert (observation.shape, observation.dtype) == (spec.observation_shape, spec.observation_dtype)
    return spec, spec.split(observation)


LAYOUTS = {
    "colour": (COLOUR, (0, 255), Kind.PICTURE, COLOUR),
    "channels first": (COLOUR.transpose(2, 0, 1), (0, 255), Kind.PICTURE, COLOUR),
    "grey": (GREYS[0], (0, 255), Kind.PICTURE, GREY),
    "black": (0 * COLOUR, (0, 255), Kind.PICTURE, 0 * COLOUR),
    "grey stack first": (GREYS, (0, 255), Kind.PICTURE, np.dstack(GREYS)),
    "grey stack last": (np.dstack(GREYS), (0, 255), Kind.PICTURE, np.dstack(GREYS)),
    "colour stack": (FRAMES, (0, 255), Kind.PICTURE, np.dstack(FRAMES)),
    "colour stack, channels first": (FRAMES.transpose(0, 3, 1, 2), (0, 255), Kind.PICTURE, np.dstack(FRAMES)),
    "wide integers": (COLOUR.astype(np.int64), (0, 255), Kind.PICTURE, COLOUR),
    "bytes over 255": (COLOUR / 255, (0, 1), Kind.PICTURE, COLOUR),
    "bytes centred": ((COLOUR / 127.5 - 1).astype(np.float16), (-1, 1), Kind.PICTURE, COLOUR),
    "finer than bytes": (DEPTHS, (0, 1), Kind.PLANES, DEPTHS[..., None]),
    "bytes in the wrong bounds": (COLOUR.astype(np.float32), (0, 1), Kind.PLANES, COLOUR),
    "unbounded": (COLOUR - np.float32(9), (-np.inf, np.inf), Kind.PLANES, COLOUR - 9.0),
    "16 bits": (GREYS[0] * np.uint16(257), (0, 65535), Kind.PLANES, GREY * 257.0),
    "flags": (FLAGS, (0, 1), Kind.PLANES, FLAGS),
    "flags first": (FLAGS.transpose(2, 0, 1).astype(np.int8), (0, 1), Kind.PLANES, FLAGS),
    "more planes than rows": (CHESS, (0, 1), Kind.PLANES, CHESS),
    "more planes than rows, first": (CHESS.transpose(2, 0, 1), (0, 1), Kind.PLANES, CHESS),
    "codes declared as bytes": (CODES, (0, 255), Kind.SYMBOLS, CODES),
    "a large board of them": (BOARD, (0, 255), Kind.SYMBOLS, BOARD),
    "characters": (CODES[..., 0] + 64, (0, 255), Kind.SYMBOLS, CODES[..., :1] + 64),
    "a map in ASCII": (DUNGEON[:21, :, 0], (0, 255), Kind.SYMBOLS, DUNGEON[:21]),
    "a stack of larger ones": (np.stack([DUNGEON[..., 0]] * 2), (0, 255), Kind.SYMBOLS, np.dstack([DUNGEON] * 2)),
    "codes up to 100": (IDS[..., 0], (0, 100), Kind.SYMBOLS, IDS),
    "a board of high codes": (5 * IDS[:20, :20, 0], (0, 255), Kind.SYMBOLS, 5 * IDS[:20, :20]),
    "an empty board": (0 * GREYS[0, :20, :20], (0, 255), Kind.SYMBOLS, 0 * GREY[:20, :20]),
    "negative codes": (CODES[..., 0].astype(np.int8) - 1, (-1, 9), Kind.SYMBOLS, CODES[..., :1]),
    "table": (TABLE, (0, 10_000), Kind.VECTOR, TABLE.ravel()),
    "table of whole amounts": (TABLE.astype(int), (0, 10_000), Kind.VECTOR, TABLE.astype(int).ravel()),
    "stack of memories": (GREYS.reshape(-1, 128)[:4], (0, 255), Kind.VECTOR, GREYS.ravel()[:512]),
    "scalar": (np.array(-3.5), (-np.inf, np.inf), Kind.VECTOR, [-3.5]),
}


@pytest.mark.parametrize(("value", "bounds", "kind", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_every_box_arrives_whole(value, bounds, kind, expected):
    spec, parts = seen(box(value, *bounds), value)
    ((name, part),) = spec.observations.items()
    assert (part.kind, part.shape) == (kind, np.shape(expected))
    np.testing.assert_array_equal(parts[name], expected)
    assert kind != Kind.SYMBOLS or part.symbol_count == bounds[1] - bounds[0] + 1


@pytest.mark.parametrize(
    "frame",
    [
        *(np.zeros(shape, np.uint8) for shape in [(84, 84), (84, 84, 4), (4, 64, 64), (16, 16, 3), (2, 3, 24, 24)]),
        np.full((84, 84), 90, np.uint8),
        np.full((20, 30), 100, np.uint8),
        np.full((64, 64, 3), ord("."), np.uint8),
        GREYS[0, :28, :28],
    ],
)
def test_black_plain_and_small_frames_are_pictures(frame):
    assert seen(box(frame), frame)[0].has_frames


@pytest.mark.parametrize(
    ("space", "value", "kind", "expected"),
    [
        (spaces.Discrete(3, start=-1), 0, Kind.VECTOR, [0, 1, 0]),
        (spaces.MultiDiscrete([2, 3], start=[5, 1]), [6, 1], Kind.VECTOR, [0, 1, 1, 0, 0]),
        (spaces.MultiBinary(3), (1, 0, 1), Kind.VECTOR, [1, 0, 1]),
        (spaces.MultiBinary([2, 2]), [[1, 0], [0, 0]], Kind.PLANES, [[[1], [0]], [[0], [0]]]),
        (spaces.MultiDiscrete(np.full((2, 2), 3)), [[2, 0], [1, 0]], Kind.SYMBOLS, [[[2], [0]], [[1], [0]]]),
        (spaces.Discrete(50_000), 49_999, Kind.SYMBOLS, [[[49_999]]]),
    ],
)
def test_discrete_spaces_become_flags_or_symbols(space, value, kind, expected):
    spec, parts = seen(space, value)
    ((name, part),) = spec.observations.items()
    assert (part.kind, part.in_unit_range, parts[name].tolist()) == (kind, kind != Kind.SYMBOLS, expected)


def test_every_leaf_of_a_nest_is_a_part_and_the_main_picture_comes_first():
    large = np.full((64, 64, 3), 200, np.uint8)
    body = spaces.Tuple([spaces.Discrete(2), spaces.Dict({"fuel level": spaces.Box(0, 1e-3, (1,))})])
    space = spaces.Dict(automap=box(large), body=body, screen=box(COLOUR))
    spec, parts = seen(space, {"automap": large, "body": (1, {"fuel level": 2**-12}), "screen": COLOUR})
    assert list(parts) == ["screen", "automap", "body.0", "body.1.fuel_level"]
    assert [part.in_unit_range for part in spec.observations.values()][2:] == [True, False]
    for part, expected in zip(parts.values(), (COLOUR, large[:32, :32], [0, 1], [2**-12]), strict=True):
        np.testing.assert_array_equal(part, expected)
    assert spec.summary().startswith("sees screen (a picture of 32x32x3), automap (a picture of 32x32x3), body.0 (a")
    assert spec.from_json(spec.to_json()) == spec


@pytest.mark.parametrize(
    ("flag", "value", "summary"),
    [
        ("picture", CODES, "a picture of 32x32x3"),
        ("planes", COLOUR, "planes of 32x32x3"),
        ("symbols:chw", CODES, "a grid of 7x3x7 symbols below 256"),
        ("planes:hwc", GREYS, "planes of 4x32x32"),
        (" vector ,", CODES, "a vector of 147"),
        ("one_hot", CODES[0, 0], "a vector of 768"),
        ("rgb_or_vector", GREYS, "a picture of 32x32x3"),
    ],
)
def test_the_flag_overrides_the_guess(flag, value, summary):
    assert seen(box(value), value, observation=flag)[0].summary() == f"sees {summary}; has 2 actions"


def test_text_is_refused_until_it_is_left_out_and_the_nearest_key_decides():
    space = spaces.Dict(extra=spaces.Dict(hint=spaces.Text(9), room=spaces.Discrete(3)), map=box(CODES))
    value = {"extra": {"hint": "left", "room": 2}, "map": CODES}
    with pytest.raises(UserError, match=r"'extra\.hint' is text .* --observation extra\.hint=omit"):
        seen(space, value)
    assert list(seen(space, value, observation="extra=omit")[1]) == ["grid"]
    parts = seen(space, value, observation="extra.room=vector, omit, map=planes")[1]
    assert (list(parts), parts["extra.room"].tolist()) == (["extra.room", "map"], [2])


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("image", "'image' is none of picture, planes"),
        ("mpa=planes", "no part 'mpa'; its parts are depth, map"),
        ("omit", "no part of its observation is left"),
        ("depth=picture", "only an array whose bounds stand for black and white"),
        ("depth=symbols", "only whole numbers with up to 65,536 values"),
        ("depth=one_hot", "only whole numbers with up to 65,536 values"),
    ],
)
def test_a_flag_that_cannot_hold_is_refused(flag, message):
    with pytest.raises(UserError, match=message):
        seen(
            spaces.Dict(depth=box(DEPTHS, 0, np.inf), map=box(CODES)), {"depth": DEPTHS, "map": CODES}, observation=flag
        )


@pytest.mark.parametrize(
    ("space", "value", "message"),
    [
        (box(COLOUR), np.full(COLOUR.shape, 0.25), r"holds 0.25 \(float64\), but its space is Box\(0, 255, .*uint8"),
        (box(COLOUR), COLOUR.transpose(2, 0, 1), r"has the shape \(3, 32, 32\), but its space is .*\(32, 32, 3\)"),
        (box(CODES, 0, 5), CODES * 0 + 6, r"holds 6 \(uint8\), but its space is Box\(0, 5"),
        (spaces.Discrete(3), -1, r"holds -1 .* Discrete\(3\)"),
        (spaces.Discrete(3), None, r"is None, but its space is Discrete\(3\)"),
        (spaces.Dict(a=spaces.Discrete(3)), {"b": 1}, "its space has 'a', but its observation is {'b': 1}"),
    ],
)
def test_an_observation_that_contradicts_its_space_is_an_error_that_names_both(space, value, message):
    with pytest.raises(Incompatible, match=message):
        seen(space, value)


@pytest.mark.parametrize(("later", "message"), [(0.5, "finer values; --observation planes"), (2, "runs from 2 to 2")])
def test_a_picture_of_floats_is_never_rounded_or_clipped_unasked(later, message):
    env = Shows(box(COLOUR / 255, 0, 1), COLOUR / 255)
    simulator = simulate(lambda: env)
    env.value = np.full(COLOUR.shape, later)
    simulator.step(0)
    with pytest.raises(Incompatible, match=message):
        simulator.observe()


def test_a_number_that_is_not_finite_never_reaches_the_agent():
    with pytest.raises(UserError, match="its observation is not finite"):
        seen(spaces.Box(0, 1, (2,)), [0, np.nan])


def test_a_stack_of_dicts_keeps_the_newest_frame_last():
    def make():
        env = Shows(spaces.Dict(room=spaces.Discrete(2), view=box(COLOUR)), {"room": 1, "view": COLOUR})
        return gymnasium.wrappers.FrameStackObservation(env, 2, padding_type="zero")

    observation = simulate(make, frame_size=32).observe()
    np.testing.assert_array_equal(observation["view"], np.dstack([0 * COLOUR, COLOUR]))
    assert observation["room"].tolist() == [1, 0, 0, 1]


def test_shrinking_averages_every_channel_so_that_a_thin_line_is_not_lost():
    image = np.zeros((210, 336, 9), np.uint8)
    image[:, 4] = 20 * np.arange(9)
    assert resize(image, 84)[0, :3].tolist() == [[0] * 9, list(range(0, 45, 5)), [0] * 9]
