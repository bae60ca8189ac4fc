"""DIMACS and DRN."""

import pytest

import graphplan as gp
from graphplan.formats import lines
from tests.support import contents

ROADS = "c roads\np sp 4 5\na 1 2 19\nc parallel\na 1 2 4\na 2 2 0\n\n\ta  2\t3 0\na 3 1 10\n"
DRN = """// Exported by storm
@type: MDP
@parameters

@reward_models
time fuel
@nr_states
3
@nr_choices
4
@model
state 0 [1, 0] init
//[x=0]
\taction go [2, 5]
\t\t0 : 0.3333333333
\t\t1 : 0.6666666667
\taction go [9, 1]
\t\t2 : 1
state 1 [0, 0] "(x = 1)"
\taction __NOLABEL__ [1, 0]
\t\t2 : 1
state 2 [100, 100] done
\taction 0 [100, 100]
\t\t0 : 1
"""


@pytest.fixture(autouse=True, params=[16, lines.BLOCK_SIZE])
def block_size(request, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_SIZE", request.param)


def least(mdp):
    return gp.solve(mdp, minimize=True, must_end=True).values[0]


def test_dimacs_keeps_every_arc_and_node(read):
    roads = read("a.gr", ROADS)
    assert (list(roads.states), roads.edge_count) == ([1, 2, 3, 4], 5)
    assert list(gp.solve(roads, start=1, goal=3)) == [4, [1, 2, 3], [2, 3]]
    assert gp.solve(roads, start=3, goal=2).cost == 14
    assert gp.solve(read("a.gr", ROADS, undirected=True, start="3", goal="1")).cost == 4
    assert gp.solve(read("a.gr", ROADS, weight=None, start=1, goal=3)).cost == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("p sp", "p max", "line 2, column 1: expected the problem line"),
        ("a 3 1", "a 3 5", "line 9, column 5: nodes are numbered from 1 to 4"),
        ("a 3 1", "a 0 1", "line 9, column 3"),
        ("a 1 2 4", "a 1 2 far", "line 5, column 7"),
        ("a 1 2 4", "a 1 2 nan", "line 5, column 7"),
        ("a 1 2 4", "a 1 2 4 4", "line 5, column 9"),
        ("a 1 2 4", "e 1 2 4", "line 5, column 1"),
        ("4 5", "4 4", "promises 4 arcs, but there are 5"),
    ],
)
def test_faulty_dimacs_is_pointed_at(refusal, old, new, message):
    assert message in refusal("a.gr", ROADS.replace(old, new))


def test_drn_adds_state_and_action_rewards_until_the_goal(read):
    mdp = read("a.drn", DRN, goal="done", reward="time")
    assert (list(mdp.states), mdp.start, least(mdp)) == ([0, 1, 2], 0, pytest.approx(5.5))
    assert least(read("a.drn", DRN, goal=2, reward="fuel")) == pytest.approx(1)
    assert least(read("a.drn", DRN, goals=["(x = 1)", "done"], reward="time")) == pytest.approx(4.5)


def test_drn_actions_of_one_name_stay_apart(read):
    solution = gp.solve(read("a.drn", DRN, goal="done", reward="fuel"), minimize=True)
    assert solution.policy == {0: "go#1", 1: "#0"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("@nr_choices\n4\n", ""),
        ("\n", "\r\n"),
        ("\t", "  "),
        ("@parameters", "@value_type: double\n@parameters"),
        ("2 : 1", "2 : 4/4"),
    ],
)
def test_drn_dialects_give_the_same_model(read, old, new):
    clean, other = (
        read("a.drn", t, goal="done", reward="time") for t in (DRN, DRN.replace(old, new))
    )
    assert contents(other) == contents(clean)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("MDP", "CTMC", "line 2, column 1: this is a CTMC"),
        ("MDP", "MDP\n@value_type: double-interval", "an interval model"),
        ("0.3333333333", "[0.3, 0.4]", "interval models"),
        ("@parameters\n", "@parameters\np q", "a parametric model"),
        ("state 1", "state 5", "line 19, column 7: expected 'state 1'"),
        ("1 : 0.6666666667", "3 : 0.6666666667", "line 16, column 3: states are numbered"),
        ("0.6666666667", "0.5", "line 14, column 1: the outcomes of action 'go#0' in state 0"),
        ("[9, 1]", "[9]", "line 17, column 2: expected 'action NAME [time, fuel]'"),
        ("\taction __NOLABEL__ [1, 0]\n", "", "line 20, column 1: expected an action"),
        ("action go [9, 1]", "act go [9, 1]", "line 17, column 2: expected 'action NAME"),
        ("done", "finished", "The labels are '(x = 1)', 'finished', 'init'"),
        ("time fuel", "steps fuel", "no reward model 'time'"),
    ],
)
def test_faulty_drn_is_pointed_at(refusal, old, new, message):
    assert message in refusal("a.drn", DRN.replace(old, new), goal="done", reward="time")


def test_one_of_several_reward_models_must_be_named(refusal):
    assert "'time', 'fuel'. Choose one with reward=" in refusal("a.drn", DRN, goal="done")


@pytest.mark.parametrize(
    ("name", "text", "options"), [("a.gr", ROADS, {}), ("a.drn", DRN, {"reward": "time"})]
)
def test_a_file_cut_anywhere_is_refused(refusal, name, text, options):
    for size in range(len(text) - 1):
        refusal(name, text[:size], **options)


def test_dimacs_with_no_last_line_end_is_read_unless_it_looks_cut(read, refusal, recwarn):
    start = "p sp 3 3\na 1 2 95\na 2 3 12\n"
    assert read("a.gr", f"{start}a 3 1 17").cost.tolist() == [95, 12, 17]
    assert read("a.gr", "p sp 3 3\na 1 2 950\na 2 3 4\na 3 2 4").cost.tolist() == [950, 4, 4]
    assert not recwarn
    assert "truncated" in refusal("a.gr", f"{start}a 3 2 1")
    assert "add a line end" in refusal("a.gr", "p sp 3 2\na 1 2 12\na 2 3 5")
    assert read("a.gr", "p sp 3 2\na 1 2 12\na 2 3 5\n").cost.tolist() == [12, 5]


TRA = "# Transitions (MDP)\n3 4 5\n0 0 0 1/3 go\n0 0 1 2/3 go\n0 1 2 1 go\n1 0 2 1\n2 0 0 1\n"


def test_prism_with_its_labels_and_rewards_is_the_same_mdp_as_in_drn(read, tmp_path):
    (tmp_path / "a.lab").write_text('0="init" 1="deadlock" 2="done"\n0: 0\n2: 2\n')
    (tmp_path / "a.srew").write_text('# Reward structure "time"\n3 2\n0 1\n2 100\n')
    (tmp_path / "a.trew").write_text("3 4 4\n0 0 0 2\n0 0 1 2\n0 1 2 9\n1 0 2 1\n")
    mdp = read("a.tra", TRA, goal="done")
    assert (mdp.start, least(mdp)) == (0, pytest.approx(5.5))
    assert gp.solve(mdp, minimize=True).policy == {0: "go#0", 1: "#0"}


def test_a_prism_chain_has_no_choices(read):
    chain = read("a.tra", "2 3\n1 1 1\n0 0 0.5\n0 1 0.5\n")
    assert (list(chain.actions), chain.probability.tolist()) == (["go"], [0.5, 0.5, 1])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3 4 5", "mdp", "line 2, column 1: expected the counts"),
        ("3 4 5", "3 4 6", "truncated"),
        ("1 0 2 1", "1 0 3 1", "line 6, column 1: expected 'STATE CHOICE TARGET NUMBER'"),
        ("2/3", "2", "line 3, column 1: the "),
    ],
)
def test_faulty_prism_is_pointed_at(refusal, old, new, message):
    assert message in refusal("a.tra", TRA.replace(old, new))


def test_one_of_prisms_numbered_rewards_must_be_chosen(read, refusal, tmp_path):
    def value(**options):
        return gp.solve(read("m.tra", steps, **options)).values[0]

    steps = "2 1 1\n0 0 1 1 go\n"
    (tmp_path / "m1.srew").write_text('# Reward structure "time"\n# State rewards\n2 1\n0 3\n')
    assert value() == 3
    (tmp_path / "m1.trew").write_text("2 1 1\n0 0 1 10\n")
    (tmp_path / "m2.trew").write_text("2 1 1\n0 0 1 7\n")
    assert "'time', '2'. Choose one with reward=" in refusal("m.tra", steps)
    assert "no reward model 'fuel'" in refusal("m.tra", steps, reward="fuel")
    assert [value(reward=name) for name in ("time", 1, "2", 2.0)] == [13, 13, 7, 7]
    (tmp_path / "m2.tra").write_text(steps)  # Now the second file is another model's.
    assert value() == 13
