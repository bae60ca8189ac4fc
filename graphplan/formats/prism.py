"""PRISM's explicit files: transitions in `.tra`, with any labels and rewards of the same name."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.core.states import check_size
from graphplan.engine.labels import RangeLabels
from graphplan.engine.packed import CHAIN_ACTION, PackedMDP
from graphplan.engine.rows import starts_from
from graphplan.errors import InvalidModelError
from graphplan.formats.drn import StateLabels, distinct_actions
from graphplan.formats.edges import EdgeList
from graphplan.formats.files import COMPRESSIONS, File, check_count, error_at, quoted, reading
from graphplan.formats.lines import parse_all
from graphplan.formats.numerals import number_array, plain_numbers, sum_of


class Entries:
    """A line of counts, and then lines of whole numbers, one more number and perhaps a name."""

    def __init__(self, file: File, form: str | None = None):
        lines = enumerate(map(str.split, file.text.split("\n")), 1)
        rows = [(line, words) for line, words in lines if words and words[0][0] != "#"]
        line, counts = rows[0] if rows else (1, [])
        if len(counts) not in (2, 3) or not all(re.fullmatch("[0-9]{1,30}", n) for n in counts):
            raise error_at(
                line, 1, "expected the counts, 'STATES CHOICES LINES' or 'STATES LINES'."
            )
        self.states, self.has_choices, self.rows = int(counts[0]), len(counts) == 3, rows[1:]
        check_size("the file's header", self.states, int(counts[-1]))
        check_count(file.text, "lines", int(counts[-1]), len(self.rows))
        self.form = form or (
            "STATE CHOICE TARGET NUMBER" if self.has_choices else "STATE TARGET NUMBER"
        )
        self.width = self.form.count(" ")
        self.places, self.numbers = parse_all(self.rows, self._parse, self._error)

    def _parse(self, rows: list[tuple[int, list[str]]]) -> tuple[NDArray[Any], NDArray[Any]]:
        numbers = plain_numbers([words[self.width] for _, words in rows])
        places = np.array([list(map(int, words[: self.width])) for _, words in rows], np.int64)
        places = places.reshape(-1, self.width)
        if (places < 0).any() or (places[:, [0, -1]] >= self.states).any():
            raise ValueError(rows)
        return places, numbers

    def _error(self, place: int) -> InvalidModelError:
        line, words = self.rows[place]
        expected = f"expected '{self.form}', with states from 0 to {self.states - 1}"
        return error_at(line, 1, f"{expected}, but the line is {quoted(' '.join(words))}.")


def read_prism(file: File, *, goals: list[Any] | None = None) -> PackedMDP:
    """An MDP or a Markov chain on the state numbers. Each goal is a label or a number."""
    entries = Entries(file)
    source, target, size = entries.places[:, 0], entries.places[:, -1], entries.states
    actions, action = [CHAIN_ACTION], 0 * source
    if entries.has_choices:
        pairs = entries.places[:, :2]
        _, first, choice = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
        written = ["".join(entries.rows[row][1][4:5]) for row in first.tolist()]
        choice_start = starts_from(np.bincount(source[first], minlength=size))
        names, codes = np.unique(written, return_inverse=True)
        actions, action = distinct_actions(names.tolist(), codes, choice_start)
        action = action[choice.ravel()]
    labels = _labels(_beside(file, ".lab"), size)
    is_end = labels.states_with(goals or []) | (np.bincount(source, minlength=size) == 0)
    edges = EdgeList(
        RangeLabels(size),
        actions,
        source,
        action,
        target,
        is_end,
        labels.start(),
        is_chain=not entries.has_choices,
    )
    by_state = _rewards(_beside(file, ".srew"), "STATE NUMBER", entries.places[:, :1])
    by_edge = _rewards(_beside(file, ".trew"), entries.form, entries.places)
    return edges.mdp(
        entries.numbers,
        sum_of(by_state, by_edge),
        lambda edge, *message: error_at(entries.rows[edge][0], 1, *message),
    )


def _beside(file: File, suffix: str) -> File | None:
    """The file of the same name with another suffix, if there is one."""
    path = file.path.with_suffix("") if file.path.suffix.lower() in COMPRESSIONS else file.path
    paths = (path.with_suffix(suffix + packed) for packed in ("", *COMPRESSIONS))
    return next((File(path, file.encoding) for path in paths if path.is_file()), None)


def _rewards(file: File | None, form: str, places: NDArray[Any]) -> NDArray[Any]:
    """The reward that a file gives to each of the places, or 0."""
    if file is None:
        return np.zeros(len(places))
    with reading(file.path.name):
        entries = Entries(file, form)
        given = dict(
            zip(map(tuple, entries.places.tolist()), entries.numbers.tolist(), strict=True)
        )
    return number_array([given.get(tuple(place), 0.0) for place in places.tolist()])


def _labels(file: File | None, size: int) -> StateLabels:
    """The line `0="init" 1="deadlock"`, and then lines such as `4: 0 1`."""
    carriers: dict[str, list[int]] = defaultdict(list)
    if file is not None:
        with reading(file.path.name):
            names = dict(re.findall(r'(\d+)="([^"]*)"', file.text))
            carriers.update({name: [] for name in names.values()})
            for state, numbers in re.findall(r"(?m)^[ \t]*([0-9]{1,18}):(.*)", file.text):
                for number in numbers.split():
                    carriers[names.get(number, number)].append(int(state))
    return StateLabels(dict(carriers), np.arange(size))
