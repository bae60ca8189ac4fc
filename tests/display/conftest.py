import sys

import pytest


@pytest.fixture(autouse=True)
def close_figures():
    """Once any test has imported pyplot, it keeps every figure."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
