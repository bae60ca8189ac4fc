import json
from dataclasses import dataclass

import pytest

from graphplan.cli import main

JUGS = """\
from dataclasses import dataclass

print("loading the jugs")


@dataclass(frozen=True)
class Jugs:
    small: int
    large: int = 4
    wanted: int = 2
    starting = (0, 0)

    def actions_from_state(self, state):
        return {"fill", "empty", "pour"}

    def outcome_from_state_and_action(self, state, action):
        a, b = state
        poured = min(a, self.large - b)
        moves = {"fill": (self.small, b), "empty": (a, 0), "pour": (a - poured, b + poured)}
        return moves[action], 1

    def is_end_state(self, state):
        return state[1] == self.wanted


class Broken(Jugs):
    def is_end_state(self, state):
        return state[2] == 0


classic = Jugs(3)


def coin(chance=0.5):
    return {"in": {"bet": {"won": (chance, 2), "out": (1 - chance, 0)}, "keep": {"out": (1, 1)}},
            "won": {}, "out": {}}


def zero(state):
    return 0


def three(state):
    return 3


def mine(model):
    import graphplan

    return graphplan.bellman_ford(model)
"""


@dataclass
class Ran:
    status: int
    out: str
    err: str


class Shell:
    """Runs command lines in this process, in a folder with a Python file and a spreadsheet."""

    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, line, *more):
        return Ran(main([*line.split(), *more]), *self.capsys.readouterr())

    def text(self, line, *more):
        ran = self.run(line, *more)
        assert ran.status == 0, ran.err
        return ran.out

    def json(self, line, *more, status=0):
        ran = self.run(f"{line} --format json", *more)
        assert ran.status == status, ran.err
        return json.loads(ran.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))

    def error(self, line, *more):
        ran = self.run(line, *more)
        assert (ran.status, ran.out) == (1, "")
        assert "Traceback" not in ran.err and "not foreseen" not in ran.err
        assert len(ran.err.splitlines()) <= 4
        return ran.err


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "nothing")  # So that the path is put back afterwards.
    (tmp_path / "jugs.py").write_text(JUGS)
    (tmp_path / "roads.csv").write_text("from,to,km,minutes\nA,B,5,1\nB,C,5,1\nA,C,8,9\n")
    return Shell(capsys)
