"""Flags come from the library's keywords, and its messages name them in the command's terms."""

import shlex
from pathlib import Path
from typing import Literal

import pytest

from graphplan.cli.app import Command
from graphplan.cli.commands import COMMANDS
from graphplan.cli.flags import as_setting, read_value
from graphplan.cli.keywords import keywords_of
from graphplan.errors import Option


def test_a_keyword_gets_its_flag_from_its_signature_and_docstring():
    def weighted(
        model, *, inflation: float = 2, ties: Literal["old", "new"] = "old", on: bool = True
    ):
        """Search.

        Parameters
        ----------
        inflation, ties : float or str
            How far to `trust`
            the heuristic.
        """

    flags = keywords_of("Solving", weighted).flags.values()
    assert [flag.label for flag in flags] == ["--inflation X", "--ties old|new", "--on, --no-on"]
    assert [flag.help for flag in flags] == ["How far to trust the heuristic."] * 2 + [""]


@pytest.mark.parametrize(
    ("option", "words"),
    [
        (Option("exact", True), "--exact"),
        (Option("trace", True), "--steps"),
        (Option("weight", None), "--weight none"),
        (Option("weight", "travel time"), "--weight 'travel time'"),
        (Option("goal", (2, 3)), "--goal '(2, 3)'"),
        (Option("goals", ["A", "B"]), "--goal A --goal B"),
        (Option("grid", False), "--no-grid"),
        (Option("max_states", python="max_states"), "--max-states"),
        (Option("columns", {"from": "a b", "to": "c"}), "--columns 'from=a b,to=c'"),
        (Option("walking_cost", 2), "--set walking_cost=2"),
        (Option("radius", 2), "--radius 2 For --radius, use graphplan draw."),
    ],
)
def test_an_option_is_spelt_as_the_commands_flag(option, words):
    assert Command(COMMANDS["solve"]).spell([option]) == words


@pytest.mark.parametrize(
    "value", [{"o": "wall"}, {"$": "pit", "'": "goal"}, "1", "a b", (1, 2), "\t"]
)
def test_a_setting_can_be_pasted_into_a_shell(value):
    flag, pair = shlex.split(as_setting(Option("legend", value)))
    assert (flag, read_value(pair.removeprefix("legend="))) == ("--set", value)


def test_the_users_own_names_are_never_respelt(shell):
    Path("odd.csv").write_text("from,to,cost\ndraw_grid,exact=True,1\nexact=True,draw_grid,1\n")
    Path("odd.csv").write_text(Path("odd.csv").read_text() + "exact=True,end,1\n")
    said = shell.error("solve odd.csv --start draw_grid --goal end --method dp")
    assert "draw_grid" in said and "exact=True" in said and "--grid" not in said


def test_drawing_a_cycle_does_not_advise_drawing_it(shell):
    said = shell.run("draw isle why.svg --method dp").err
    assert said.endswith("but (0, 0) -S-> (1, 0) -N-> (0, 0).\n")


def test_the_notes_of_a_study_name_flags_too(shell):
    printed = shell.text("sweep tram-mdp fail_probability 0 1 --max-solves 1")
    assert "--max-solves" in printed and "max_solves" not in printed


def test_an_option_that_is_an_argument_is_named_as_one(shell):
    assert "Pass POLICY to say" in shell.error("stationary game")
