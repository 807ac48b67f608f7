import numpy as np
import pytest
from gymnasium import spaces

from environment.simulators.rgb_or_vector import RgbOrVectorReader, find_image

COLOUR = np.random.default_rng(0).integers(256, size=(12, 20, 3), dtype=np.uint8)
GREY = COLOUR[..., 0]
GREY_IN_COLOUR = np.dstack([GREY] * 3)


def box(array, low=0, high=255):
    return spaces.Box(low, high, array.shape, array.dtype)


@pytest.mark.parametrize(
    ("image", "bounds", "expected"),
    [
        (COLOUR, (0, 255), COLOUR),
        (COLOUR.transpose(2, 0, 1), (0, 255), COLOUR),
        (np.dstack([COLOUR, GREY]), (0, 255), COLOUR),
        (np.stack([GREY * 0, *COLOUR.transpose(2, 0, 1)]), (0, 255), COLOUR),
        (np.stack([COLOUR * 0, COLOUR]), (0, 255), COLOUR),
        (GREY, (0, 255), GREY_IN_COLOUR),
        (GREY[None], (0, 255), GREY_IN_COLOUR),
        (GREY[..., None], (0, 255), GREY_IN_COLOUR),
        (COLOUR / 255, (0, 1), COLOUR),
        (COLOUR / 127.5 - 1, (-1, 1), COLOUR),
        (COLOUR.astype(np.int64), (0, 255), COLOUR),
        (GREY // 128, (0, 1), GREY_IN_COLOUR // 128 * 255),
        (GREY > 127, (0, 1), GREY_IN_COLOUR // 128 * 255),
        (COLOUR[:1], (0, 255), COLOUR[:1]),
        (COLOUR[:4, :4], (0, 255), COLOUR[:4, :4]),
    ],
)
def test_every_layout_reads_as_the_same_image(image, bounds, expected):
    read = find_image(box(image, *bounds)).read(image)
    np.testing.assert_array_equal(read, expected, strict=True)
    assert RgbOrVectorReader(box(image, *bounds), 84).read(image)[0].shape == (84, 84, 3)


def test_the_usual_key_wins_over_size_and_size_decides_among_the_rest():
    large = np.zeros((50, 50, 3), np.uint8)
    assert find_image(spaces.Dict(automap=box(large), screen=box(COLOUR))).path == ("screen",)
    nested = spaces.Tuple([spaces.Discrete(2), spaces.Dict(a=box(COLOUR), b=box(large))])
    assert find_image(nested).read((1, {"a": COLOUR, "b": large})).shape == (50, 50, 3)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(0, 255, (128,), np.uint8),
        spaces.Box(-1, 1, (5, 5)),
        spaces.Box(-np.inf, np.inf, (20, 20)),
        spaces.Box(0, 1, (10, 10, 7)),
        spaces.Dict(place=spaces.Discrete(3)),
    ],
)
def test_what_is_no_image_becomes_a_vector(space):
    assert find_image(space) is None
    assert RgbOrVectorReader(space, 84).read(space.sample())[0].shape == (spaces.flatdim(space),)


def test_an_image_that_contradicts_its_space_is_refused():
    with pytest.raises(ValueError, match=r"shape \(3, 12, 20\), but its space says \(12, 20, 3\)"):
        find_image(box(COLOUR)).read(COLOUR.transpose(2, 0, 1))
