import numpy as np

from environment.drawing import draw_observation, draw_picture
from environment.spec import EnvironmentSpec, Kind, Part


def draw(kind, array):
    return draw_observation(EnvironmentSpec({"it": Part(kind, array.shape, array.dtype.name)}, ("go",), 1), array)


def test_a_change_in_any_channel_of_any_grid_shows():
    for kind in (Kind.PICTURE, Kind.PLANES, Kind.SYMBOLS):
        grids = np.zeros((6, 8, 8, 5), np.uint8)
        grids[range(5), 2, 3, range(5)] = 1
        assert len({draw(kind, grid).tobytes() for grid in grids}) == 6


def test_neighbouring_codes_have_distant_colours():
    colours = draw(Kind.SYMBOLS, np.arange(4).reshape(1, 4, 1))[0, ::64].astype(int)
    assert (np.abs(np.diff(colours, axis=0)).sum(axis=1) > 100).all()


def test_a_colour_picture_stays_as_it_is():
    picture = np.random.default_rng(0).integers(256, size=(84, 84, 3), dtype=np.uint8)
    np.testing.assert_array_equal(draw_picture(picture), picture)


def test_bars_go_up_for_positive_numbers_and_down_for_negative_ones():
    picture = draw(Kind.VECTOR, np.array([np.inf, -2, 0], np.float32))
    assert (picture[[64, 192]][:, [40, 128, 210], 0] != 32).tolist() == [[True, False, False], [False, True, False]]
