import functools
import os
import subprocess
import sys

import pytest

from config.function_name import function_name
from tests.commands import ROOT

NOTEBOOK = """
import dataclasses, enum, gymnasium
import numpy as np
SIZE, NAMES, WALLS = 4, {"a", "b", "c"}, np.zeros(5000)

class Colour(enum.Enum):
    RED = 1

@dataclasses.dataclass
class Rules:
    prize: float = 1.0

class Room(gymnasium.Env):
    space = gymnasium.spaces.Discrete(3)

    def __init__(self, rules, doors=2):
        super().__init__()
        self.facts = SIZE, NAMES, WALLS, Colour.RED

    @property
    def twin(self):
        return Room(None, 7)

rules = Rules(2.5)
make = lambda: Room(rules)
"""


def name_in(source):
    names = {"__name__": "__main__"}
    exec(source, names)
    return function_name(names["make"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 4,", "= 5,"),
        ('"c"', '"d"'),
        ("np.zeros(5000)", "1.0 * (np.arange(5000) == 2500)"),
        ("RED = 1", "RED = 2"),
        ("Rules(2.5)", "Rules(3.5)"),
        ("Discrete(3)", "Discrete(4)"),
        ("doors=2", "doors=3"),
        ("None, 7", "None, 8"),
        ("Room(rules)", "Room(rules, 1)"),
    ],
)
def test_a_change_to_anything_that_it_uses_changes_the_name(old, new):
    assert name_in(NOTEBOOK.replace(old, new)) != name_in(NOTEBOOK)


def test_the_name_is_the_same_in_another_process_and_with_other_lines_around():
    # "facts" is the name of an attribute there, and no global that it reads.
    code = f"# a comment\nfacts = 1\n{NOTEBOOK}\nfrom config.function_name import *\nprint(function_name(make))"
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": "7"}, capture_output=True, text=True
    )
    assert result.stdout.strip() == name_in(NOTEBOOK)


def test_partial_functions_differ_by_their_arguments():
    first, again, second = (function_name(functools.partial(dict, size=size)) for size in (1, 1, 2))
    assert first == again != second
    assert first.endswith(".dict")
