import json
import os
from pathlib import Path

import pytest


def known_cases(file_name):
    """Parameters for each case in a file of the folder that KNOWN_ANSWERS_DIR names."""
    folder = os.environ.get("KNOWN_ANSWERS_DIR")
    if not folder:
        return [pytest.param(None, marks=pytest.mark.skip(reason="KNOWN_ANSWERS_DIR is not set"))]
    return [pytest.param(case, id=case["id"]) for case in json.loads((Path(folder) / file_name).read_text())]
