"""Each figure of `graphplan draw` is the one that the library makes."""

from pathlib import Path

import pytest

import graphplan as gp
from tests.support import built_in

TRAM = "tram --set destination=6"
tram, game, isle = built_in("tram", destination=6), built_in("game"), built_in("isle")


def cycle():
    with pytest.raises(gp.CycleError) as caught:
        gp.dynamic_programming(isle)
    return caught.value


def swept():
    return gp.value_iteration(game, sweeps=3, trace=True)


FIGURES = {
    TRAM: lambda: gp.draw(tram),
    f"{TRAM} --solve": lambda: gp.draw(tram, gp.solve(tram)),
    f"{TRAM} --view policy": lambda: gp.draw(tram, gp.solve(tram), view="policy"),
    f"{TRAM} --around 4 --no-legend --title Near": lambda: gp.draw(
        tram, around=4, legend=False, title="Near"
    ),
    f"{TRAM} --blank costs=2->tram->4 --node-label 2=home --edge-color 3->4=red "
    "--edge-width 3->4=3 --edge-bend 3->6=-40 --edge-label-position 3->6=0.3": lambda: gp.draw(
        tram,
        blank={"costs": [(2, 4, "tram")]},
        node_labels={2: "home"},
        edge_colors={(3, 4): "red"},
        edge_widths={(3, 4): 3},
        edge_bends={(3, 6): -40},
        edge_label_positions={(3, 6): 0.3},
    ),
    "game --compact --blank values,policy": lambda: gp.draw(
        game, gp.solve(game), chance_nodes=False, blank=["values", "policy"]
    ),
    "romania --heuristic own --no-solve --theme slides,dark": lambda: gp.draw(
        built_in("romania"), heuristic=True, theme="slides,dark"
    ),
    "isle --trajectory own --axis-labels x,y --decimals 1": lambda: gp.draw_grid(
        isle, gp.solve(isle), trajectory=True, axis_labels=("x", "y"), decimals=1
    ),
    "isle --tree --method dp": lambda: gp.draw_tree(isle, cycle()),
    "romania --tree --heuristic own --blank all --depth 2": lambda: gp.draw_tree(
        built_in("romania"), gp.a_star(built_in("romania"), trace=True), blank=True, depth=2
    ),
    "game --size 4,3 --note in=here": lambda: gp.draw(game, size=(4, 3), notes={"in": "here"}),
    f"{TRAM} --steps --order 2-4-3 --frontier": lambda: gp.draw_steps(
        tram, order=[2, 4, 3], frontier=True
    ),
    "game --convergence --beside vi,pi": lambda: gp.draw_convergence(
        [solver(game, trace=True) for solver in (gp.value_iteration, gp.policy_iteration)]
    ),
    "isle --method dp": lambda: gp.draw(isle, cycle()),
    "game --finding cycle": lambda: gp.draw(game, gp.explain(game).find("cycle")),
    "isle --grid --solve": lambda: gp.draw_grid(isle, gp.solve(isle)),
    "game --sweeps 3 --steps --frames 1,3 --per-row 1": lambda: gp.draw_steps(
        game, swept(), frames=[1, 3], per_row=1
    ),
    "game --horizon 2 --steps": lambda: gp.draw_steps(game, gp.backward_induction(game, 2)),
    "game --sweeps 3 --convergence": lambda: gp.draw_convergence(swept()),
    f"{TRAM} --beside ucs,dfs": lambda: gp.draw_side_by_side(
        tram,
        {
            "uniform cost search": gp.uniform_cost_search(tram),
            "depth-first search": gp.depth_first_search(tram),
        },
    ),
}


@pytest.mark.parametrize("line", FIGURES)
def test_the_command_draws_what_the_library_draws(shell, line):
    assert shell.text(f"draw {line} -o command.svg") == ""
    gp.save_figure(FIGURES[line](), "library.svg")
    assert Path("command.svg").read_bytes() == Path("library.svg").read_bytes()


def test_a_slice_is_named_by_flags_and_the_advice_works(shell):
    Path("shop.py").write_text(
        "import graphplan as gp\n"
        "shop = gp.from_dynamics(states=dict.fromkeys('abc', range(2)), actions=[0], events={0: 1},"
        " step=lambda state, action, event: (state, state.a))"
    )
    line = "draw shop.py:shop slice.svg --discount 0.5 --x a --y b"
    assert "--at c=0" in shell.error(line)
    shell.text(f"{line} --at c=0")
    assert ">c = 0<" in Path("slice.svg").read_text(encoding="utf-8")


def test_a_gif_is_an_animation(shell):
    from PIL import Image

    assert shell.json("draw game sweeps.gif --sweeps 3 --frames 2")["file"] == "sweeps.gif"
    with Image.open("sweeps.gif") as animation:
        assert animation.n_frames == 2


@pytest.mark.parametrize("file", ["steps.html", "steps.tex --animate"])
def test_steps_as_a_slider_or_as_slides(shell, file):
    shell.text(f"draw game {file} --sweeps 3 --transparent")
    name = file.split()[0]
    gp.save_figure(gp.animate(game, swept()), f"library-{name}", transparent=True)
    assert Path(name).read_text() == Path(f"library-{name}").read_text()


def test_a_table_and_its_figure_share_their_looks(shell):
    assert "13.0" in shell.text("solve game --draw command.svg --theme grey --decimals 1")
    gp.save_figure(gp.draw(game, gp.solve(game), theme="grey", decimals=1), "library.svg")
    assert Path("command.svg").read_bytes() == Path("library.svg").read_bytes()


def test_a_layout_is_saved_and_used_again(shell):
    shell.text("draw game first.dot --save-layout places.json")
    assert shell.json("draw game second.dot --layout places.json")["file"] == "second.dot"
    shell.text("draw game third.dot --layout places.json --save-layout again.json")
    assert gp.Layout.load("again.json")["in"] == pytest.approx(gp.find_layout(game)["in"], abs=0.1)


def test_a_failed_solve_still_draws_its_cycle(shell):
    assert "cached" in shell.error("solve isle --method dp --draw cycle.dot")
    gp.save_figure(gp.draw(isle, cycle()), "library.dot")
    assert Path("cycle.dot").read_text() == Path("library.dot").read_text()


def test_a_grid_too_large_for_nodes_is_drawn_as_cells(shell):
    line = "isle --set nb_rows=150 --set nb_cols=150"
    shell.text(f"table {line} --max-rows 2 --draw chosen.png")
    shell.text(f"draw {line} asked.png --grid")
    assert Path("chosen.png").read_bytes() == Path("asked.png").read_bytes()


def test_a_refused_figure_loses_no_result(shell):
    Path("ring.py").write_text(
        "model = {f's{k}': {'go': {f's{(k + 1) % 600}': (1, 1)}} for k in range(600)}"
    )
    ran = shell.run("solve ring.py:model --sweeps 1 --draw line.svg")
    assert ran.status == 1 and "not converged" in ran.out and "--around" in ran.err
    assert not Path("line.svg").exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("tram", "name one file"),
        ("tram x.gif --steps", "different figures"),
        ("tram x.svg --seconds 1", "goes with --animate"),
        ("tram x.svg --finding cycle", "finds no 'cycle'"),
        ("tram x.svg --edge-color 2=red", "FROM->TO"),
        ("tram x.svg --node-label 99=x", "99 is not a state"),
        ("tram x.svg --node-width 2=thick", "'thick' is not a number"),
        ("game x.svg --convergence --digits 2", "--digits does not go with --convergence"),
    ],
)
def test_errors(shell, line, words):
    assert words in shell.error(f"draw {line}")
