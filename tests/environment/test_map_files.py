import pytest

from environment.map_files import parse_map

THIN_WALLS = "*******\n*P   A*\n***** *\n*G    *\n*******\n"
BLOCKS = "notation: blocks\n******\n*P A *\n**** *\n*G   *\n******\n"
GRID = "******\n*P   *\n**** *\n*G   *\n******\n"
CLEAN = pytest.mark.parametrize(("text", "env_type"), [(THIN_WALLS, "maze"), (BLOCKS, "maze"), (GRID, "gridworld")])


@CLEAN
def test_however_a_map_is_typed_it_has_one_text(text, env_type):
    spellings = [
        text,
        f"\ufeff\n{text}\n \n",
        text.rstrip(),
        text.replace("\n", " \r\n"),
        text.replace("*", "#").replace("   ", "...").replace("P", "s").lower(),
        "".join("\t" + line for line in text.splitlines(keepends=True)),
    ]
    assert {parse_map(spelling, "mine.txt", env_type).text for spelling in spellings} == {text}


@CLEAN
def test_maps_that_differ_have_different_texts(text, env_type):
    changed = [
        text,
        text.replace("P", " "),
        text.replace("*G  ", "*  G"),
        text.replace("*P  ", "*  P").replace("*P A", "*A P"),
    ]
    assert len({parse_map(each, "mine.txt", env_type).text for each in changed}) == len(changed)


def test_the_two_readings_of_one_file_are_different_maps():
    texts = [
        parse_map(header + THIN_WALLS, "", "maze").text for header in ("notation: thin walls\n", "notation: blocks\n")
    ]
    assert texts == [THIN_WALLS, "notation: blocks\n" + THIN_WALLS]
