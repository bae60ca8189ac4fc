"""Tables as models, and back: edge lists, the transition tables of MDPs, and square matrices."""

import math
import re
import warnings
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from graphplan.core.numbers import Number
from graphplan.core.options import Weight, WeightOption
from graphplan.core.protocols import Action
from graphplan.core.validation import SUM_TOLERANCE, checked_start_distribution
from graphplan.engine.labels import Labels, numbered
from graphplan.engine.packed import CHAIN_ACTION, PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.process import Numbers
from graphplan.engine.rows import Floats, Integers, Mask, lengths_of, owners
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.counts import shares
from graphplan.formats.delimited import csv_text, open_sheet
from graphplan.formats.edges import (
    NAME_THE_COSTS,
    EdgeList,
    default_cost,
    distribution_total,
    edge_columns,
    edge_keys,
    refuse_for_mdp,
)
from graphplan.formats.files import File, Part, advice
from graphplan.formats.headers import (
    Columns,
    Places,
    check_bare_table,
    find_roles,
    header_error,
    is_edge_header,
    is_german,
    matrix_header,
    read_columns_option,
)
from graphplan.formats.names import distinct_texts, write_name
from graphplan.formats.numerals import as_number, number_array, written_number
from graphplan.formats.sheets import (
    Column,
    Header,
    Sheet,
    check_for_twins,
    factorize,
    name_in,
    numbered_names,
)
from graphplan.formats.squares import matrix_model

if TYPE_CHECKING:
    from pandas import DataFrame

LARGEST = float(np.finfo(float).max)
RANGES = {
    "cost": (-LARGEST, math.inf, "a number"),
    "reward": (-LARGEST, LARGEST, "a finite number"),
    "count": (0, LARGEST, "a number from 0"),
    "probability": (0, 1 + SUM_TOLERANCE, "a number from 0 to 1, such as 0.8, 80% or 4/5"),
}
NAMES = ("state", "next_state", "action", "key")
YES = {"1", "1.0", "true", "t", "yes", "y", "x", "wahr", "vrai"}
NO = {"", "0", "0.0", "false", "f", "no", "n", "falsch", "faux"}
TWO_WAY = {"undirected", "mutual"}
ROW_NUMBERS = {"id", "index", "unnamed", "#", "no"}
OWN_HEADER = re.compile(
    "state,(action,)?next_state,(key,)?(cost|probability,reward)(,from_start)?(,to_end)?"
)
IF_A_LOG = advice(" If each row is a step that was observed, pass {}.", Option("log", True))
FILL_IN = "every row needs one, also where it is the same as in the row above"
DISCOUNT = re.compile(r"discount([ _]?factor)?|gamma|\u03b3", re.IGNORECASE)


def read_edge_table(
    source: "File | DataFrame",
    *,
    goals: list[Hashable] | None = None,
    weight: WeightOption = Weight.DEFAULT,
    undirected: bool = False,
    columns: Columns | None = None,
    reward: str | float | None = None,
    decimal: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
    match_case: bool = False,
    log: bool = False,
    ends: Sequence[Hashable] = (),
) -> PackedGraph:
    """The model in a file or a DataFrame: an MDP if it has probabilities, counts or rewards."""
    roles = read_columns_option(columns)
    asked = {"cost": weight, "reward": reward if math.isnan(as_number(reward)) else None}
    named = {role: name for role, name in asked.items() if isinstance(name, str)}
    wanted = (roles if isinstance(roles, dict) else {}) | named
    rows = open_sheet(
        source, lambda cells: is_edge_header(cells, wanted), delimiter, sheet, decimal
    )
    may_be_square = not (columns or named or log or ends or reward is not None)
    if may_be_square and (top := matrix_header(rows)):
        return matrix_model(rows, top, goals, weight, undirected)
    header, places = find_roles(rows, roles, named)
    has_costs = weight is not Weight.DEFAULT or ("cost" in places and reward is None and not log)
    if "probability" in places or (has_costs and "count" not in wanted):
        places.pop("count", None)  # It counts something else, such as a road's traffic.
    table = EdgeTable(rows, header, places, bool(columns), match_case, log)
    is_mdp = table.is_random or reward is not None
    is_mdp |= "reward" in table.roles and weight is Weight.DEFAULT
    edges = table.edges(is_mdp, goals)
    if not table.is_random and isinstance(roles, dict) and "cost" not in roles:
        table.check_for_probabilities(edges, weight, roles)
    if is_mdp:
        refuse_for_mdp(weight, undirected)
        return table.mdp(edges, reward, ends)
    if ends:
        how = "this is a search problem, so it takes {} in place of {}."
        raise InvalidModelError(*advice(how, Option("goals"), Option("ends")))
    return table.search(edges, weight, undirected)


class EdgeTable:
    """A table with a row for each edge. Any other row names a state alone."""

    def __init__(
        self,
        sheet: Sheet,
        header: Header,
        places: Places,
        is_described: bool,
        match_case: bool,
        log: bool,
    ):
        self.sheet, self.header, self.match_case = sheet, header, match_case
        self.is_described = is_described
        self.is_observed = log or "count" in places
        """Whether the rows are steps that were seen, whose shares are the probabilities."""
        self.is_random = self.is_observed or "probability" in places
        if log and "probability" in places:
            raise self._error("this table has probabilities. Leave out ", Option("log", True), ".")
        if is_german(header.names):  # LibreOffice parts cells with commas, whatever the mark.
            sheet.usual_mark = ","
        names, numbers = ([k for r in kind for k in places.get(r, ())] for kind in (NAMES, RANGES))
        columns = sheet.columns(header, names, numbers)
        if not len(columns[0].cells):
            raise sheet.error(header.row + 1, 1, "the table has a header, but no rows.")
        sheet.check_lengths(columns, numbers)
        if not header.is_written:
            check_bare_table(sheet, header, columns, is_described)
        roles = {role: columns[found[0]] for role, found in places.items()}
        self.states, (source, target) = self._names(roles["state"], roles["next_state"])
        roles["state"].check(source < 0, FILL_IN)
        is_edge = target >= 0
        if not is_edge.all():
            _check_lone_states(roles, source, target)
        self.start, self.chances = _start(roles.get("from_start"), source, len(self.states))
        is_marked = _flags(roles.get("to_end"))
        self.marked_ends = np.where(is_edge[is_marked], target[is_marked], source[is_marked])
        # From here on, a row is an edge.
        self.source, self.target = (
            (source, target) if is_edge.all() else (source[is_edge], target[is_edge])
        )
        self.columns = [column.only(is_edge) for column in columns]
        self.roles = {role: self.columns[column.place] for role, column in roles.items()}
        self.costs = [self.columns[place] for place in places.get("cost", ())]
        taken = {place for found in places.values() for place in found}
        self.others = [c for c in self.columns if c.name and c.place not in taken]

    def _names(self, *columns: Column) -> tuple[Labels, Integers]:
        names, numbers = numbered_names(columns, self.sheet.has_own_names)
        try:
            if not self.match_case:
                check_for_twins(names, columns, numbers)
        except InvalidModelError as doubt:
            if not self._is_as_we_write():
                raise
            warnings.warn(f"read as two names: {doubt}", stacklevel=2)
        return names, numbers

    def _is_as_we_write(self) -> bool:
        """Whether `write` may have saved this, with its own header and with `1.0` for 1."""
        if not self.sheet.delimiter or not OWN_HEADER.fullmatch(",".join(self.header.names)):
            return False
        rows = (zip(self.header.names, cells, strict=False) for _, cells in self.sheet.head)
        amounts = (cell for row in rows for name, cell in row if name in RANGES)
        return self.header.row == 1 and not any(re.fullmatch(r"-?\d{1,15}|.*%", a) for a in amounts)

    @cached_property
    def amounts(self) -> list[Column]:
        """The columns of numbers that have no role, and do not just number the rows."""
        named = (c for c in self.others if c.name.casefold().split(":")[0] not in ROW_NUMBERS)
        return [column for column in named if column.is_numeric()]

    def _error(self, *message: Part) -> InvalidModelError:
        return header_error(self.sheet, self.header, *message)

    def _numbers(self, **columns: Column | None) -> dict[str, Numbers]:
        """The numbers in the columns that there are, by role."""
        given = {role: column for role, column in columns.items() if column}
        mark = self.sheet.decimal_mark(list(given.values()))
        try:
            return {role: c.checked_numbers(mark, *RANGES[role]) for role, c in given.items()}
        except InvalidModelError as error:
            if self.header.is_written or self.is_described:
                raise
            usual = Option("columns", ",".join(self.header.names))
            how = " With no header the columns are taken as {}. Give another order, with _ to skip."
            raise InvalidModelError(*error.args, *advice(how, usual)) from None

    def edges(self, is_mdp: bool, goals: list[Hashable] | None) -> EdgeList:
        """The edges. Goals are set before validation, as people give them rows of probability 0."""
        is_end = np.zeros(len(self.states), bool)
        if is_mdp and not self.is_observed:
            is_end = np.bincount(self.source, minlength=len(self.states)) == 0
        elif goals is None and not is_mdp:
            is_end[self.marked_ends] = True
        actions, action = self._actions(is_mdp)
        edges = EdgeList(self.states, actions, self.source, action, self.target, is_end, self.start)
        is_chain = self.is_random and "action" not in self.roles
        return replace(edges, start_distribution=self.chances, is_chain=is_chain).with_goals(goals)

    def _actions(self, is_mdp: bool) -> tuple[Sequence[Action], Integers]:
        """The actions, and each row's. In a search, one with no name is named after its target."""
        if (column := self.roles.get("action")) is None or not len(column.cells):
            if self.is_random:
                return [CHAIN_ACTION], 0 * self.target
            return self.states, self.target
        names, (action,) = self._names(column)
        is_unnamed, numbers = action < 0, numbered(list(names))
        column.check(is_unnamed & is_mdp, FILL_IN)
        targets = self.states.take(self.target[is_unnamed])
        action[is_unnamed] = [numbers.setdefault(name, len(numbers)) for name in targets]
        return list(numbers), action

    def check_for_probabilities(
        self, edges: EdgeList, weight: WeightOption, named: dict[str, str]
    ) -> None:
        """Refuse a column that sums to 1 over an action's targets, of which a search picks one."""
        has_actions, is_default = "action" in self.roles, weight is Weight.DEFAULT
        if not (has_actions or is_default):
            return
        suspects = self.amounts + self.costs if has_actions and is_default else self.amounts
        choice = edges.choices() if suspects and has_actions else edges.source

        def naming(role: str, name: str) -> Option:
            return Option("columns", ",".join(map("=".join, (named | {role: name}).items())))

        for column in suspects:
            numbers = column.numbers(self.sheet.decimal_mark([column]) or ".")
            if total := distribution_total(choice, numbers):
                cost = self.roles.get("cost", column)
                how: list[Part] = [naming("probability", column.name)]
                if cost is not column:
                    as_costs = Option("reward", cost.name), Option("minimize", True)
                    how += advice(" and {}, and solve with {}", *as_costs)
                if "reward" not in self.roles:
                    how += [". For a search problem, pass ", naming("cost", cost.name)]
                raise column.error(
                    0,
                    f"{column.name!r} sums to {total} over the targets of each "
                    f"{'action' if has_actions else 'state'}. If it holds probabilities, pass ",
                    *how,
                    ".",
                )

    def search(self, edges: EdgeList, weight: WeightOption, undirected: bool) -> PackedGraph:
        """The search problem, with the costs that `weight` stands for."""
        is_bare = False
        if callable(weight):
            cost = self._weighed(edges, weight)
        elif weight is None:
            cost = np.ones(len(edges.source))
        else:
            column = self._usual_costs() if weight is Weight.DEFAULT else self.roles["cost"]
            cost = self._numbers(cost=column)["cost"]
            is_unnamed = not self.header.is_written or column.name.casefold() == "weight"
            is_bare = is_unnamed and weight is Weight.DEFAULT and not self.is_described
        two_way = undirected or self._two_way(edges)
        search = replace(edges, key=self._keys(edges)).search(cost, two_way)
        return replace(search, is_bare=is_bare)

    def _usual_costs(self) -> Column:
        names, by_name = [c.name for c in self.costs], {c.name: c for c in self.costs}
        amounts = names + [column.name for column in self.amounts]
        try:
            chosen = default_cost(names, amounts, lambda name: by_name[name].numbers("."))
        except InvalidModelError as error:
            raise self._error(*error.args) from None
        if chosen is None or names.count(chosen) > 1:
            which = "several columns could hold" if names else "no column is known to hold"
            raise self._error(f"{which} the costs.", *NAME_THE_COSTS, *(() if names else IF_A_LOG))
        return by_name[chosen]

    def _weighed(self, edges: EdgeList, weight: Callable[..., object]) -> Numbers:
        """What a function makes of each row. As in NetworkX, None closes the edge."""
        cells = (
            c.numbers(self.sheet.decimal_mark([c])) if c.is_numeric() else c.cells
            for c in self.columns
        )
        rows = zip(*(column.tolist() for column in cells), strict=True)
        attributes = (dict(zip(self.header.names, row, strict=True)) for row in rows)
        costs = map(weight, *map(edges.states.take, (edges.source, edges.target)), attributes)
        return number_array([math.inf if cost is None else as_number(cost) for cost in costs])

    def _two_way(self, edges: EdgeList) -> Mask:
        """The edges that need a way back: by `oneway`, by `two_way`, or by Gephi's `Type`."""
        is_two_way = np.zeros(len(edges.source), bool)
        if column := self.roles.get("one_way"):
            is_two_way = ~_flags(column) & column.where(bool)
            # OSMnx lists both directions of such a street, each with its own travel time.
            name = edges.action if "action" in self.roles else np.zeros_like(edges.action)
            there = np.column_stack([edges.source, edges.target, name])[is_two_way]
            _, way = np.unique(np.vstack([there, there[:, [1, 0, 2]]]), axis=0, return_inverse=True)
            listed, back = way.reshape(2, -1)
            is_two_way[is_two_way] = ~np.isin(back, listed)
        if column := self.roles.get("two_way"):
            is_two_way |= _flags(column)
        if column := self.roles.get("type"):
            is_two_way |= column.where(lambda text: text.casefold() in TWO_WAY)
        return is_two_way

    def _keys(self, edges: EdgeList) -> NDArray[np.object_] | None:
        """What tells parallel edges apart: the column `key`, else the first of text that does."""
        column = self.roles.get("key")
        words = [c for c in [self.roles.get("type"), *self.others] if c and not c.is_numeric()]
        if words and not column and "action" not in self.roles:
            pair, pairs = factorize(edges.source * len(edges.states) + edges.target)

            def tells_apart(column: Column) -> bool:
                codes, cells = column.distinct
                return len(factorize(pair * len(cells) + codes)[1]) == len(pair)

            column = next(filter(tells_apart, words), None) if len(pairs) < len(pair) else None
        return column.each(lambda cell: name_in(cell, self.sheet.has_own_names)) if column else None

    def mdp(
        self, edges: EdgeList, reward: str | float | None, ends: Iterable[Hashable]
    ) -> PackedMDP:
        """The MDP, with the rewards in a column or else the same for each step."""
        if reward is None:
            self._check_usual_rewards()
        each_step, column = as_number(reward or 0), self.roles.get("probability")
        paid = self.roles.get("reward") if reward is None or math.isnan(each_step) else None
        numbers = self._numbers(probability=column, reward=paid, count=self.roles.get("count"))
        rewards = numbers["reward"] if paid else number_array([each_step]).repeat(len(edges.source))
        edges = replace(edges.with_ends(ends), discount=self._discount())
        if (terminated := _flags(self.roles.get("to_end"))).any():
            edges = edges.with_terminations(terminated, rewards)
        probability = numbers.get("probability", np.ones(len(rewards)))
        if "count" in numbers:
            self._check_each_choice_was_seen(edges, numbers["count"])
        if self.is_observed:
            probability = shares(edges, numbers.get("count", probability))
        elif not column:
            self._check_one_outcome_each(edges)
        return edges.mdp(probability, rewards, (column or self.roles["next_state"]).error)

    def _discount(self) -> Number:
        """The one number in a column of that name, else 1."""
        column = next((c for c in self.others if DISCOUNT.fullmatch(c.name.strip())), None)
        if column is None or not len((column := column.only(column.where(bool))).cells):
            return 1.0
        numbers = column.checked_numbers(self.sheet.decimal_mark([column]), 0, 1)
        column.check(numbers != numbers[0], "a model has one discount. Rename this column")
        return cast(Number, numbers.item(0))

    def _check_each_choice_was_seen(self, edges: EdgeList, counts: Numbers) -> None:
        choice = edges.choices()
        is_unseen = (np.bincount(choice, counts != 0)[choice] == 0) & ~edges.is_end[edges.source]
        self.roles["count"].check(
            is_unseen, "so are all of this state and action. Remove those rows"
        )

    def _check_one_outcome_each(self, edges: EdgeList) -> None:
        choice = edges.choices()
        is_repeated = (np.bincount(choice)[choice] > 1) & ~edges.is_end[edges.source]
        if is_repeated.any():
            message = "this state and action have several rows, but no column has probabilities."
            how = advice(" Name one with {}.", Option("columns", "probability=NAME"))
            raise self.roles["state"].error(int(is_repeated.argmax()), message, *how, *IF_A_LOG)

    def _check_usual_rewards(self) -> None:
        """Only a Markov chain with no other numbers goes without a column of rewards."""
        if self.costs:
            name = self.costs[0].name
            how = "To read {} as costs, pass {} and solve with {}."
            parts = advice(how, repr(name), Option("reward", name), Option("minimize", True))
            if "reward" in self.roles:
                how = "Name the column to use with {}, or with {} for a search problem."
                parts = advice(how, Option("reward"), Option("weight"))
            raise self._error("this MDP has a column of costs. ", *parts)
        has_amounts = self.amounts and not self.is_observed  # A log has times and ids.
        if "reward" not in self.roles and ("action" in self.roles or has_amounts):
            how = "Name one with {}, or give every step the same, as in {}."
            parts = advice(how, Option("reward"), Option("reward", -1))
            raise self._error("no column is known to hold the rewards. ", *parts)


def _flags(column: Column | None) -> Mask:
    """Whether each row says yes. With no such column, none does."""
    if column is None:
        return np.zeros((), bool)
    is_yes = column.where(lambda text: text.casefold() in YES)
    column.check(
        ~is_yes & column.where(lambda text: text.casefold() not in NO), "write true or false"
    )
    return is_yes


def _start(column: Column | None, source: Integers, size: int) -> tuple[int | None, Floats | None]:
    """The state that is marked as the start or, given probabilities, that of each state."""
    if column is not None and column.where(lambda text: 0 < as_number(text) < 1).any():
        given, chances = column.only(is_given := column.where(bool)), np.zeros(size)
        chances[source[is_given]] = numbers = given.checked_numbers(None, *RANGES["probability"])
        given.check(chances[source[is_given]] != numbers, "another row of this state differs")
        return None, np.array(checked_start_distribution(chances.tolist()))
    if column is None or not (is_marked := _flags(column)).any():
        return None, None
    start = int(source[is_marked.argmax()])
    column.check(is_marked & (source != start), "another state is already the start")
    return start, None


def _check_lone_states(roles: dict[str, Column], source: Integers, target: Integers) -> None:
    """A lone state that nothing else speaks of is likelier a footnote."""
    is_lone = target < 0
    is_known = np.isin(source[is_lone], [source[~is_lone], target[~is_lone]])
    lone = {role: column.only(is_lone) for role, column in roles.items()}
    for role, column in lone.items():
        if role in ("from_start", "to_end"):
            is_known |= column.where(bool)
        elif role != "state":
            lone["next_state"].check(column.where(bool), FILL_IN)
    lone["state"].check(~is_known, "the rest of its row is empty. Start a note with '# '")


def write_csv(packed: PackedGraph, delimiter: str = ",") -> str:
    """A row for each edge, and one for each state that no edge touches."""
    choice, numbers = edge_columns(packed)
    if packed.discount != 1:
        numbers["discount"] = number_array([packed.discount]).repeat(len(choice))
    source = owners(packed.choice_start)[choice]
    states = np.array(distinct_texts(packed.states, write_name), object)
    columns = {"state": states[source]}
    if packed.actions is not packed.states and not packed.is_chain:
        actions = np.array(distinct_texts(packed.actions, write_name), object)
        columns["action"] = actions[packed.action[choice]]
    columns["next_state"] = states[packed.target]
    if keys := edge_keys(packed):
        columns["key"] = np.array(["" if key is None else write_name(key) for key in keys], object)
    for name, cells in numbers.items():
        is_exact = cells.dtype == object
        columns[name] = np.array(list(map(written_number, cells)), object) if is_exact else cells
    starts: Floats | Integers | None = packed.start_distribution
    if starts is None:
        starts = (np.arange(packed.state_count) == packed.start).astype(int)
    is_left, is_entered = lengths_of(packed.choice_start) > 0, np.zeros(packed.state_count, bool)
    is_entered[packed.target] = True
    is_goal = packed.is_end & isinstance(packed, PackedSearch)  # An MDP's ends have no rows.
    lone = np.flatnonzero(~is_left & ((starts > 0) | ~is_entered) | is_goal & ~is_entered)
    blanks = np.full(len(lone), "", object)
    columns = {name: np.append(cells.astype(object), blanks) for name, cells in columns.items()}
    columns["state"][len(source) :] = states[lone]
    if starts.any():
        columns["from_start"] = starts[np.append(source, lone)]
    if is_goal.any() or len(lone):
        columns["to_end"] = packed.is_end[np.append(packed.target, lone)].astype(int)
    if delimiter == "\t":
        columns |= {name: _unmistakable(columns[name]) for name in numbers}
    rows = zip(*(cells.tolist() for cells in columns.values()), strict=True)
    return csv_text(list(columns), rows, delimiter)


def _unmistakable(numbers: Numbers) -> Numbers:
    """Among tabs, 1.125 could be taken for 1125. One number with a further 0 settles it for all."""
    for place, number in enumerate(numbers):
        if re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", str(number)):
            numbers[place] = f"{number}0"
            break
    return numbers
