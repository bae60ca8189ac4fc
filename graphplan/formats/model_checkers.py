"""The explicit files of the model checkers Storm and PRISM.

In Storm's DRN, each `state` line has `action` lines, and those have transitions. Transitions go
through NumPy's parser. The other lines mostly repeat but for the state's number, so only the
different ones are parsed.

PRISM has its transitions in `.tra`, with any labels and rewards in files of the same name.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphplan.core.protocols import Action
from graphplan.core.states import check_size
from graphplan.engine.labels import RangeLabels
from graphplan.engine.packed import CHAIN_ACTION, PackedMDP
from graphplan.engine.process import Numbers
from graphplan.engine.rows import Integers, Mask, owners, starts_from
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.edges import EdgeList
from graphplan.formats.files import (
    COMPRESSIONS,
    File,
    Part,
    check_count,
    error_at,
    error_in,
    quoted,
    reading,
)
from graphplan.formats.lines import Block, blocks, parse_all, parse_records
from graphplan.formats.names import read_name
from graphplan.formats.numerals import (
    has_long_decimal,
    joined_numbers,
    number_array,
    plain_numbers,
    sum_of,
)
from graphplan.text import listing

OTHER, STATE, ACTION, TRANSITION = range(4)
_REWARDS = r"(?:\[([^\]\n]*+)\])?"
STATE_TAIL = re.compile(rf"(?m)^[ \t]*+(){_REWARDS}([^\[\n].*+|)$")
ACTION_LINE = re.compile(rf"(?m)^[ \t]*+action([ \t][^\[\n]*+|){_REWARDS}()[ \t]*+$")
"""Each has three groups: an action's name, the rewards, and a state's labels."""
STATE_NUMBER = re.compile(r"\n[ \t]*+state[ \t]+([0-9]{1,18})\b")
LABEL = re.compile(r'"([^"]*)"|(\S+)')
TRANSITION_FIELDS = [("target", "i8"), ("probability", "f8")]
UNLABELLED = "__NOLABEL__"
COMMENTS = re.compile(r"(?:\s*+//.*+)*+\s*+")
SECTION = re.compile(r"@(\w+):?((?:[^@/]++|//.*+|/)*+)")
MODEL = re.compile(r"@model[ \t]*$", re.MULTILINE)
REWARD_LINE = re.compile(r"@reward_models.*\n([^@\n]+)")
FIRST_REWARDS = re.compile(r"(?:\s*+//.*+)*+\s*+state\s+0\s*\[([^\]\n]*)")
REWARD_TITLE = re.compile(r'# Reward structure:? "(.+)"')
KINDS = {
    "CTMC": "a CTMC (continuous-time Markov chain)",
    "MA": "a Markov automaton (MA)",
    "MARKOV AUTOMATON": "a Markov automaton (MA)",
    "POMDP": "a POMDP (partially observable MDP)",
}


@dataclass(frozen=True)
class DRNHeader:
    states: int
    choices: int | None
    reward_models: list[str]
    placeholders: dict[str, str]
    end: int
    """Where the header's text ends."""
    is_chain: bool

    def numbers(self, texts: list[str]) -> Numbers:
        """Decimals, fractions or `$placeholders`. Raises ValueError."""
        if self.placeholders:
            texts = [self.placeholders.get(text.strip(), text) for text in texts]
        return plain_numbers(texts)


def chosen_reward(names: list[str], name: str | None) -> int:
    """The place of a reward model among those of a file. A lone one need not be named."""
    if name in names:
        return names.index(name)
    if name is None and len(names) <= 1:
        return 0
    choices = f"the reward models {listing(names, 10)}"
    if name is None:
        raise InvalidModelError(f"the file has {choices}. Choose one with ", Option("reward"), ".")
    has = choices if names else "none"
    raise InvalidModelError(f"there is no reward model {name!r}; the file has {has}.")


def read_header(text: str) -> DRNHeader:
    """Read up to `@model`, and refuse by name any model that is not a plain MDP or DTMC."""
    comments = COMMENTS.match(text)
    assert comments is not None
    sections, places, offset = {}, {}, comments.end()
    while not (model := MODEL.match(text, offset)):
        section = SECTION.match(text, offset)
        if section is None:
            ended = "the file is truncated: " if offset == len(text) else ""
            raise error_in(text, offset, f"{ended}expected a DRN header, from @type to @model.")
        sections[section[1]] = re.sub("//.*", "", section[2]).strip()
        places[section[1]], offset = offset, section.end()

    def error(name: str, message: str) -> InvalidModelError:
        return error_in(text, places.get(name, offset), message)

    def size(name: str) -> int:
        if not re.fullmatch("[0-9]{1,30}", sections.get(name, "")):
            raise error(name, f"expected @{name}, and a whole number on the next line.")
        return int(sections[name])

    if "type" not in sections:
        raise error("type", "the header has no @type.")
    if fault := _not_an_mdp(sections):
        raise error(fault[0], f"this is {fault[1]}; graphplan reads only plain MDPs and DTMCs.")
    states, choices = size("nr_states"), size("nr_choices") if "nr_choices" in sections else None
    check_size("the file's header", states, choices or 0)
    placeholders = dict(re.findall(r"(\$\w+)\s*:\s*(.+)", sections.get("placeholders", "")))
    rewards = _reward_models(text, sections.get("reward_models", ""), model.end())
    return DRNHeader(
        states, choices, rewards, placeholders, model.end(), sections["type"].upper() == "DTMC"
    )


def _reward_models(text: str, section: str, body: int) -> list[str]:
    """Storm writes a space after each name, so a space of its own is an unnamed reward model."""
    line, first = REWARD_LINE.search(text, 0, body), FIRST_REWARDS.match(text, body)
    names = line[1].removesuffix(" ").split(" ") if line else []
    return names if first and len(names) == first[1].count(",") + 1 else section.split()


def _not_an_mdp(sections: dict[str, str]) -> tuple[str, str] | None:
    """The section that rules the model out, and what it says that the model is."""
    kind, values = sections["type"].upper(), sections.get("value_type", "double").lower()
    if kind not in ("MDP", "DTMC"):
        return "type", KINDS.get(kind, f"a model of type {quoted(sections['type'])}")
    if "interval" in values:
        return "value_type", f"an interval model (@value_type: {values})"
    if sections.get("parameters"):
        return "parameters", f"a parametric model, in {listing(sections['parameters'].split())}"
    return None


class Lines:
    """The state or the action lines of a file, each by the code of its text."""

    def __init__(self, pattern: re.Pattern[str]):
        self.pattern = pattern
        self.texts: dict[str, int] = defaultdict(count().__next__)
        self.parts: list[Integers] = []

    def add(self, texts: list[str]) -> None:
        self.parts.append(_codes(self.texts, texts))

    def parsed(
        self, header: DRNHeader, column: int, error: Callable[[int], InvalidModelError]
    ) -> tuple[list[str], Integers, Numbers]:
        """The different words, and for each line the place of its words, and its reward."""
        width, codes = max(len(header.reward_models), 1), np.concatenate(self.parts)

        def parse(texts: list[str]) -> tuple[list[str], Numbers]:
            found = self.pattern.findall("\n".join(texts)) if texts else []
            lists = [listed or ",".join("0" * width) for _, listed, _ in found]
            if len(found) != len(texts) or {listed.count(",") for listed in lists} - {width - 1}:
                raise ValueError(texts)
            cells = ",".join(lists).split(",")[column::width] if lists else []
            return [name + labels for name, _, labels in found], header.numbers(cells)

        words, rewards = parse_all(
            [*self.texts], parse, lambda k: error(int((codes == k).argmax()))
        )
        distinct: dict[str, int] = defaultdict(count().__next__)
        places = _codes(distinct, words)
        return list(distinct), places[codes], rewards[codes]


def _codes(known: dict[str, int], texts: list[str]) -> Integers:
    return np.fromiter(map(known.__getitem__, texts), np.uint32, len(texts))


def read_drn(
    file: File, *, goals: list[Hashable] | None = None, reward: str | None = None
) -> PackedMDP:
    """An MDP on the state numbers. Each goal is a label or a number, and `init` marks the start."""
    text, states, actions = file.text, Lines(STATE_TAIL), Lines(ACTION_LINE)
    header = read_header(text)
    column = chosen_reward(header.reward_models, reward)
    first_line = text.count("\n", 0, header.end) + 1
    kinds, target, probability = _read_body(text, header, states, actions)

    def error(kind: int, place: int, *message: Part, column: int = 1) -> InvalidModelError:
        return error_at(first_line + np.flatnonzero(kinds == kind)[place], column, *message)

    listed = f" [{', '.join(header.reward_models)}]" if header.reward_models else ""
    labels, label, state_reward = states.parsed(
        header, column, lambda k: error(STATE, k, f"expected 'state NUMBER{listed} LABELS'.")
    )
    written, name, action_reward = actions.parsed(
        header, column, lambda k: error(ACTION, k, f"expected 'action NAME{listed}'.", column=2)
    )
    choice_start, outcome_start = _row_starts(text, header, kinds, first_line)
    names, action = _distinct_actions(written, name, choice_start)
    marks, numbers = StateLabels.of(labels, label), RangeLabels(header.states)
    source, choice = owners(choice_start), owners(outcome_start)
    is_end = marks.states_with(goals or [])
    edges = EdgeList(numbers, names, source[choice], action[choice], target, is_end, marks.start())
    edges = replace(edges, is_chain=header.is_chain)
    rewards = sum_of(state_reward[source], action_reward)[choice]
    return edges.mdp(probability, rewards, lambda k, *message: error(ACTION, choice[k], *message))


def _read_body(
    text: str, header: DRNHeader, states: Lines, actions: Lines
) -> tuple[NDArray[np.uint8], Integers, Numbers]:
    """The kind of each line after `@model`, and each transition's target and probability."""
    parts, seen = [], 0
    for block in blocks(text, header.end):
        is_state, is_action = block.starting_with("s"), block.starting_with("a")
        is_edge = block.starting_with("0", "9")
        kind = (is_state * STATE + is_action * ACTION + is_edge * TRANSITION).astype(np.uint8)
        is_stray = (kind == OTHER) & (block.initials != 0) & ~block.starting_with("/")
        block.check(is_stray, is_stray[is_stray], "expected a state, an action or a transition")
        states.add(_state_tails(block, is_state, seen))
        actions.add(block.select(is_action))
        parts.append((kind, *_transitions(block, is_edge, header)))
        seen += len(states.parts[-1])
    kinds, targets, probabilities = zip(*parts, strict=True)
    return np.concatenate(kinds), np.concatenate(targets), joined_numbers(probabilities)


def _state_tails(block: Block, is_state: Mask, first: int) -> list[str]:
    """What follows the number on each state line. The numbers must go on from `first`."""
    lines = block.select(is_state)
    _, *pieces = STATE_NUMBER.split("\n".join(["", *lines]))
    if list(map(int, pieces[::2])) != list(range(first, first + len(lines))):
        is_wrong = [
            (match := STATE_NUMBER.match(f"\n{line}")) is None or int(match[1]) != number
            for number, line in enumerate(lines, first)
        ]
        expected = f"expected 'state {first + is_wrong.index(True)}'"
        block.check(is_state, np.array(is_wrong), expected, 1)
    return pieces[1::2]


def _transitions(block: Block, is_edge: Mask, header: DRNHeader) -> tuple[Integers, Numbers]:
    """The target and the probability of each transition line."""

    def parse(lines: list[str]) -> tuple[Integers, Numbers]:
        with suppress(ValueError):  # NumPy takes no fractions or placeholders.
            if not has_long_decimal("\n".join(lines).encode()):
                table = parse_records(lines, TRANSITION_FIELDS, delimiter=":")
                return table["target"], table["probability"]
        targets, _, numbers = zip(*(line.partition(":") for line in lines), strict=True)
        return np.array(list(map(int, targets)), np.int64), header.numbers(list(numbers))

    form = "expected 'TARGET : PROBABILITY' (interval models are not read)"
    target, probability = parse_all(
        block.select(is_edge), parse, lambda k: block.error(np.flatnonzero(is_edge)[k], form)
    )
    is_unknown = target >= header.states
    block.check(is_edge, is_unknown, f"states are numbered from 0 to {header.states - 1}")
    return target, probability


def _row_starts(
    text: str, header: DRNHeader, kinds: NDArray[np.uint8], first_line: int
) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Where each state's choices and each choice's outcomes start, if the lines nest and add up."""
    kind = kinds[kinds != OTHER]
    before = np.append(np.uint8(OTHER), kind[:-1])
    is_astray = (kind > before + 1) | ((kind <= before) & (before != TRANSITION))
    if is_astray.any():
        place = int(is_astray.argmax())
        expected = ("a state", "an action", "a transition")[before[place]]
        raise error_at(first_line + np.flatnonzero(kinds)[place], 1, f"expected {expected} here.")
    states, choices = np.flatnonzero(kind == STATE), np.flatnonzero(kind == ACTION)
    sizes = ("states", header.states, len(states)), ("choices", header.choices, len(choices))
    for what, promised, found in sizes:
        if promised is not None:
            check_count(text, what, promised, found)
    if len(kind) and kind[-1] != TRANSITION:
        raise error_in(text, len(text), "the file is truncated: its last state has no transitions.")
    choice_start = choices.searchsorted(np.append(states, len(kind)))
    edges_before = np.cumsum(kind == TRANSITION, dtype=np.uint32)
    return choice_start.astype(np.uint32), np.append(edges_before[choices], edges_before[-1:])


def _distinct_actions(
    written: list[str], codes: Integers, choice_start: Integers
) -> tuple[list[Action], NDArray[np.uint32]]:
    """Name each choice. Its place in its state stands in for no name, and sets repeats apart."""
    numbers: dict[Action, int] = defaultdict(count().__next__)
    action = np.array(
        [numbers[read_name(text.strip() or UNLABELLED)] for text in written], np.int64
    )[codes]
    state_of = owners(choice_start)
    names = list(numbers)
    key = state_of.astype(np.int64) * len(names) + action
    order = np.argsort(key, kind="stable")
    repeats = np.flatnonzero(np.diff(key[order]) == 0)
    is_vague = action == numbers.get(UNLABELLED, -1)
    is_vague[order[repeats]] = is_vague[order[repeats + 1]] = True
    vague = np.flatnonzero(is_vague)
    place = vague - choice_start[state_of[vague]]
    pairs, which = np.unique(place * len(names) + action[vague], return_inverse=True)
    renamed = []
    for pair in pairs.tolist():
        position, name = pair // len(names), names[pair % len(names)]
        renamed.append(numbers[f"{'' if name == UNLABELLED else name}#{position}"])
    action[vague] = np.array(renamed, np.int64)[which]
    is_used = np.bincount(action, minlength=len(numbers)) > 0
    used = [name for name, keep in zip(numbers, is_used, strict=True) if keep]
    return used, (np.cumsum(is_used) - 1).astype(np.uint32)[action]


class StateLabels(NamedTuple):
    """The labels of a model checker's states. States with the same code have the same labels."""

    carriers: dict[str, list[int]]
    """For each label, the codes that carry it."""
    codes: Integers

    @classmethod
    def of(cls, texts: list[str], codes: Integers) -> "StateLabels":
        """The labels in the text of each code."""
        carriers = defaultdict(list)
        for code, text in enumerate(texts):
            for in_quotes, bare in LABEL.findall(text):
                carriers[in_quotes or bare].append(code)
        return cls(dict(carriers), codes)

    def states_with(self, goals: list[Hashable]) -> Mask:
        """The states that have one of these labels or numbers."""
        chosen, numbers = np.zeros(len(self.codes), bool), RangeLabels(len(self.codes))
        for goal in goals:
            if isinstance(goal, str) and goal in self.carriers:
                chosen |= np.isin(self.codes, self.carriers[goal])
            elif (number := numbers.find(read_name(str(goal)))) is not None:
                chosen[number] = True
            else:
                raise InvalidModelError(
                    f"the goal {goal!r} is neither a label nor a state number. "
                    f"The labels are {listing(sorted(self.carriers), 20) or 'none'}."
                )
        return chosen

    def start(self) -> int | None:
        """The state labelled `init`, if there is just one."""
        initial = np.flatnonzero(np.isin(self.codes, self.carriers.get("init", [])))
        return int(initial[0]) if len(initial) == 1 else None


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

    def _parse(self, rows: list[tuple[int, list[str]]]) -> tuple[Integers, Numbers]:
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


def read_prism(
    file: File, *, goals: list[Hashable] | None = None, reward: str | float | None = None
) -> PackedMDP:
    """An MDP or a Markov chain on the state numbers. Each goal is a label or a number."""
    entries = Entries(file)
    source, target, size = entries.places[:, 0], entries.places[:, -1], entries.states
    actions: list[Action] = [CHAIN_ACTION]
    action = 0 * source
    if entries.has_choices:
        pairs = entries.places[:, :2]
        _, first, choice = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
        written = ["".join(entries.rows[row][1][4:5]) for row in first.tolist()]
        choice_start = starts_from(np.bincount(source[first], minlength=size))
        names, codes = np.unique(written, return_inverse=True)
        actions, action = _distinct_actions(names.tolist(), codes, choice_start)
        action = action[choice.ravel()]
    beside = _beside(file)
    labels = _labels(beside.get(("", ".lab")), size)
    is_end = labels.states_with(goals or []) | (np.bincount(source, minlength=size) == 0)
    edges = EdgeList(RangeLabels(size), actions, source, action, target, is_end, labels.start())
    edges = replace(edges, is_chain=not entries.has_choices)
    number = _reward_number(beside, reward)
    by_state = _rewards(beside.get((number, ".srew")), "STATE NUMBER", entries.places[:, :1])
    by_edge = _rewards(beside.get((number, ".trew")), entries.form, entries.places)
    return edges.mdp(
        entries.numbers,
        sum_of(by_state, by_edge),
        lambda edge, *message: error_at(entries.rows[edge][0], 1, *message),
    )


def _beside(file: File) -> dict[tuple[str, str], File]:
    """The files of the same name, by the number that follows the name, and by their suffix."""
    path = file.path.with_suffix("") if file.path.suffix.lower() in COMPRESSIONS else file.path
    packed = "|".join(map(re.escape, COMPRESSIONS))
    name = re.compile(rf"{re.escape(path.stem)}([0-9]*)(\.(?:tra|lab|[st]rew))(?:{packed})?")
    matches = (name.fullmatch(other.name) for other in sorted(path.parent.iterdir(), reverse=True))
    return {(m[1], m[2]): File(path.with_name(m[0]), file.encoding) for m in matches if m}


def _reward_number(beside: dict[tuple[str, str], File], reward: str | float | None) -> str:
    """PRISM numbers the files of several reward models. Each is known by that or by its name."""
    names: dict[str, str] = {}
    for (number, suffix), file in sorted(beside.items()):
        is_of_another_model = number and (number, ".tra") in beside
        if suffix.endswith("rew") and not is_of_another_model:
            title = REWARD_TITLE.match(file.text)
            names[number] = title[1] if title else names.get(number, number)
    wanted = reward if reward is None or isinstance(reward, str) else f"{reward:g}"
    if wanted is not None and wanted in names:
        return wanted
    return [*names, ""][chosen_reward(list(names.values()), wanted)]


def _rewards(file: File | None, form: str, places: Integers) -> Numbers:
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
