"""The files in each folder were written by the release of that name, from the models below."""

import json
from pathlib import Path

import pytest

import graphplan as gp

FOLDERS = sorted(Path(__file__).parent.glob("*.*.*"))

pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def edges(model):
    named = "action", "cost", "probability", "reward"
    graph = gp.to_graph(model)
    return {(a, b, *map(edge.get, named)) for a, b, edge in graph.edges(data=True)}


@pytest.mark.parametrize("suffix", ["json", "csv", "graphml"])
def test_models_open_whole(folder, suffix):
    for name, model in ("tram", gp.MagicTramProblem(2, 6)), ("game", gp.stay_or_quit()):
        stored = gp.read(folder / f"{name}.{suffix}")
        assert edges(stored) == edges(model)
        assert gp.load(stored).goals == gp.load(model).goals
    shares = gp.stationary_distribution(gp.read(folder / f"weather.{suffix}"))
    assert dict(shares) == pytest.approx({"sun": 5 / 6, "rain": 1 / 6})


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_a_policy_is_still_right(folder, suffix):
    assert gp.read_policy(folder / f"policy.{suffix}", gp.stay_or_quit()) == {"in": "stay"}


def test_a_layout_and_a_theme_still_apply(folder):
    layout = folder / "layout.json"
    stored = gp.Layout.load(layout)
    again = gp.find_layout(gp.stay_or_quit(), layout=layout)
    assert again["out"][0] - again["in"][0] == pytest.approx(stored["out"][0] - stored["in"][0])
    theme = json.loads((folder / "theme.json").read_text())
    axes = gp.draw(gp.stay_or_quit(), layout=layout, theme=folder / "theme.json")
    assert theme["text_size"] in {text.get_fontsize() for text in axes.texts}
