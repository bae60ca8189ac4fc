"""NumPy and SciPy arrays: square matrices, and the MDPs of pymdptoolbox and QuantEcon."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import (
    TYPE_CHECKING,
    Any,
    Literal,
    NamedTuple,
    TypeAlias,
    Unpack,
    get_args,
)

import numpy as np

from graphplan.core.numbers import LARGEST_EXACT
from graphplan.core.options import ModelOptions, Query, Weight, WeightOption
from graphplan.core.protocols import Action
from graphplan.core.public import public
from graphplan.core.states import check_size
from graphplan.engine.labels import Labels, ListLabels, RangeLabels, numbered
from graphplan.engine.outcomes import Batch
from graphplan.engine.packed import CHAIN_ACTION, PackedGraph, PackedMDP
from graphplan.engine.packing import in_order, with_outcomes
from graphplan.engine.process import Numbers
from graphplan.engine.rows import (
    Floats,
    Indices,
    Integers,
    Mask,
    lengths_of,
    owners,
    rises_in_rows,
    starts_from,
    take_rows,
)
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.formats.edges import EdgeList, refuse_for_mdp, stable_order
from graphplan.formats.files import advice
from graphplan.formats.numerals import number_array
from graphplan.model.bare import NEARLY_ONE, guessed_chain
from graphplan.model.loading import Model, problem_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MDPForm: TypeAlias = Literal["quantecon", "quantecon_dense", "mdptoolbox"]
MatrixForm: TypeAlias = Literal["chain", "costs"]

SHAPES = (
    "Pass transitions of shape (A, S, S) or (S, A, S), or one row for each state-action pair with "
    "state_indices and action_indices."
)
MOST_DENSE = 100_000_000
"""The most numbers in a dense array that is made from a sparse model: 800 MB."""


class PairRows(NamedTuple):
    """One sparse row of probabilities for each state-action pair."""

    transitions: "csr_array"
    rewards: Any
    """One for each row, or a sparse matrix with one for each transition."""
    state_indices: Integers
    action_indices: Integers


@public
def from_arrays(
    transitions: object,
    rewards: object = None,
    state_indices: object = None,
    action_indices: object = None,
    *,
    states: Iterable[Hashable] | None = None,
    actions: Iterable[Action] | None = None,
    form: MDPForm | MatrixForm | None = None,
) -> PackedGraph:
    """A model from dense or sparse arrays.

    Parameters
    ----------
    transitions : array, or sequence of matrices
        Probabilities of shape (A, S, S) as in pymdptoolbox, or (S, A, S) or (L, S) as in
        QuantEcon. A matrix (S, S) is a Markov chain if its rows sum to 1, and else holds costs.
        Also `{(state, action): row}`, or lists [state][action] with None for a missing action.
    rewards : array, optional
        Of shape (S, A), (S,) or that of `transitions`, or (L,) beside (L, S). A reward of `-inf`
        rules an action out. A state that can only stay put, at no reward, is an end state.
    state_indices, action_indices : array of int, optional
        The state and the action of each of the L rows.
    states, actions : iterable, optional
        Their names, in the order of the arrays. By default they are numbered from 0.
    form : {"mdptoolbox", "quantecon", "quantecon_dense", "chain", "costs"}, optional
        Which of those shapes is meant. It is needed where S equals A.

    Returns
    -------
    PackedMDP, or PackedSearch for a matrix of costs

    Raises
    ------
    InvalidModelError
        If the shapes do not fit each other, or fit two forms that give different models.

    Examples
    --------
    >>> names = {"states": ["in", "out"], "actions": ["stay"]}
    >>> mdp = from_arrays([[[0.5, 0.5], [0, 1]]], [[4], [0]], **names)
    >>> mdp, mdp.describe(0)
    (<PackedMDP with 2 states and 2 edges>, "action 'stay' in state 'in'")
    """
    _check_form(form, (None, *get_args(MDPForm), *get_args(MatrixForm)))
    names = [None if given is None else _listed(given) for given in (states, actions)]
    if isinstance(transitions, Mapping) or _has_gaps(transitions):
        return _from_pairs(transitions, rewards, form == "mdptoolbox", *names)
    if state_indices is not None or action_indices is not None:
        matrix = _matrix(transitions, "transitions")
        count, size = matrix.shape
        rows = PairRows(
            matrix,
            _vector(_dense(rewards, "rewards"), "rewards", count),
            _indices(state_indices, "state_indices", count, size),
            _indices(action_indices, "action_indices", count, 2**63),
        )
        return _packed(rows, *names)
    if form in get_args(MatrixForm) or (form is None and not _is_stack(transitions)):
        if actions is not None:
            raise InvalidModelError("a matrix has no actions. Leave out ", Option("actions"), ".")
        if form is None and rewards is not None:
            form = "chain"
        is_chain = None if form is None else form == "chain"
        return from_matrix(transitions, names[0], is_chain=is_chain, rewards=rewards)
    return _from_stack(transitions, rewards, form, *names)


@public
def to_arrays(
    model: Model,
    form: MDPForm = "quantecon",
    **options: Unpack[ModelOptions],
) -> tuple[Any, ...]:
    """A model as the arguments of `from_arrays`, in which an end state has a free self-loop.

    Parameters
    ----------
    model : model
        Its states and actions are numbered as `pack(model)` lists them.
    form : {"quantecon", "quantecon_dense", "mdptoolbox"}, default "quantecon"
        The library that the arrays are for.
    $model_options

    Returns
    -------
    tuple
        For "quantecon", sparse transitions (L, S), rewards (L,), `state_indices` and
        `action_indices`. For "quantecon_dense", transitions (S, A, S) and rewards (S, A), with
        `-inf` where a state lacks an action. For "mdptoolbox", a sparse matrix for each action and
        rewards (S, A), where an action that a state lacks copies another at a lower reward.

    Raises
    ------
    LimitError
        If the arrays would not fit in memory.

    Examples
    --------
    >>> transitions, rewards, *_ = to_arrays({"in": {"quit": {"out": (1, 10)}}, "out": {}})
    >>> transitions.toarray().tolist(), rewards.tolist()
    ([[0.0, 1.0], [0.0, 1.0]], [10.0, 0.0])
    """
    _check_form(form, get_args(MDPForm))
    mdp = problem_of(model, Query.of(options)).as_mdp()
    rows = _rows_of(mdp)
    return rows if form == "quantecon" else _by_action(rows, max(len(mdp.actions), 1), form)


def _check_form(form: str | None, known: Sequence[str | None]) -> None:
    if form not in known:
        listed = ", ".join(map(repr, filter(None, known)))
        raise InvalidModelError(Option("form", form), f" must be one of {listed}.")


def is_matrix(model: object) -> bool:
    """Whether this is an array of NumPy or SciPy. If SciPy is not loaded, it has made none."""
    sparse = sys.modules.get("scipy.sparse")
    return isinstance(model, np.ndarray) or (sparse is not None and bool(sparse.issparse(model)))


def from_matrix(
    matrix: object,
    states: list[Hashable] | None = None,
    *,
    is_chain: bool | None = None,
    rewards: object = None,
    goals: Iterable[Hashable] | None = None,
    weight: WeightOption = Weight.DEFAULT,
    undirected: bool = False,
) -> PackedGraph:
    """A chain or a search problem. Unless `is_chain` says which, the numbers stay bare."""
    size, source, target, numbers = _entries(matrix)
    labels, floats = _labels(states, size, "states"), numbers.astype(float)
    is_end = np.bincount(source, minlength=size) == 0 if is_chain else np.zeros(size, bool)
    edges = EdgeList(labels, labels, source, target, target, is_end).with_goals(goals)
    if is_chain:
        refuse_for_mdp(weight, undirected)
        table = np.zeros(size) if rewards is None else _dense(rewards, "rewards")
        if table.shape not in ((size,), (size, size)):
            raise InvalidModelError(
                f"rewards has the shape {table.shape}; for a chain it must be ({size},) or "
                f"{size, size}. {SHAPES}"
            )
        chain = replace(edges, actions=[CHAIN_ACTION], action=0 * target, is_chain=True)
        return chain.mdp(numbers, table[(source, target)[: table.ndim]])
    if rewards is not None or weight not in (None, Weight.DEFAULT, "cost", "weight"):
        option = Option("weight" if rewards is None else "rewards")
        raise InvalidModelError("a matrix holds its costs itself. Leave out ", option, ".")
    if is_chain is None:
        _refuse_minus_one_for_no_edge(size, floats[source != target])
    search = edges.search(np.ones(len(source)) if weight is None else numbers, undirected)
    if is_chain is False or weight is not Weight.DEFAULT or undirected:
        return search
    search = replace(search, is_bare=True)
    is_stochastic = (np.abs(np.bincount(source, floats, size) - 1) < NEARLY_ONE).all()
    return guessed_chain(search) if is_stochastic and goals is None else search


def _refuse_minus_one_for_no_edge(size: int, costs: Floats) -> None:
    """A matrix with no 0 or `inf` off its diagonal may mark its missing edges in this way."""
    if len(costs) == size * (size - 1) and set(costs[costs < 0].tolist()) == {-1}:
        raise InvalidModelError(
            "the matrix has -1 in some cells, and no other mark for a missing edge. If -1 means no "
            "edge, write 0 or inf in its place. If it is a cost, pass a list of edges."
        )


def _entries(given: Any) -> tuple[int, Integers, Integers, Numbers]:
    """A square matrix's size, and the row, column and number of each cell that is an edge."""
    is_dense = not _is_sparse(given)
    if isinstance(given, np.ma.MaskedArray):
        given = given.filled(0)
    matrix = _dense(given, "the matrix") if is_dense else given
    if matrix.ndim != 2 or not matrix.shape[0] == matrix.shape[1] > 0:
        raise InvalidModelError(
            f"the array has the shape {matrix.shape}, and a model's matrix is square. Pass edges "
            "as a list of tuples, and an MDP's arrays to from_arrays, with state_indices and "
            "action_indices if there is a row for each pair. Pass the cells of a grid to "
            "from_grid, as costs= or as rewards= with ends=."
        )
    target: Integers
    if is_dense:
        source, target = np.nonzero(matrix)
        numbers, own = matrix[source, target], np.asarray(given)[source, target]
        if own.dtype == object or (
            own.dtype.kind in "iu" and np.abs(numbers).max(initial=0) >= LARGEST_EXACT
        ):
            numbers = number_array(own.tolist())
    else:
        rows = _matrix(given, "the matrix").copy()
        rows.sum_duplicates()
        source, target = owners(rows.indptr).astype(np.intp), rows.indices
        numbers = rows.data
    floats = numbers.astype(float)
    is_edge = (floats != 0) & (floats < np.inf)
    return matrix.shape[0], source[is_edge], target[is_edge], numbers[is_edge]


def _listed(names: Iterable[Hashable]) -> list[Hashable]:
    return list(names.tolist() if hasattr(names, "tolist") else names)


def _labels(names: list[Hashable] | None, count: int, option: str) -> Labels:
    if names is None:
        return RangeLabels(count)
    try:
        numbers = numbered(names)
    except TypeError:
        numbers = {}
    if not len(names) == len(numbers) == count or None in numbers:
        raise InvalidModelError(
            f"the arrays have {count:,} {option}, which need as many different, hashable names. "
            f"There are {len(numbers):,} in ",
            Option(option),
            ".",
        )
    return ListLabels(names, numbers)


def _rows_of(mdp: PackedMDP) -> PairRows:
    from scipy.sparse import csr_array

    ends = np.flatnonzero(mdp.is_end)
    choice = mdp.choice_start[ends].astype(np.intp)
    edge = mdp.outcome_start[choice].astype(np.intp)
    lengths = np.insert(lengths_of(mdp.outcome_start), choice, 1)
    starts = np.append(0, np.cumsum(lengths)).astype(np.int32)
    targets = np.insert(mdp.target, edge, ends).astype(np.int32)
    matrix = csr_array(
        (np.insert(mdp.probability, edge, 1), targets, starts), (len(lengths), mdp.state_count)
    )
    matrix.sort_indices()
    return PairRows(
        matrix,
        np.insert(mdp.reward, choice, 0),
        np.insert(owners(mdp.choice_start), choice, ends).astype(np.intp),
        np.insert(mdp.action, choice, 0).astype(np.intp),
    )


def _by_action(rows: PairRows, actions: int, form: MDPForm) -> tuple[object, Floats]:
    """Transitions and rewards for every action in every state, also for those that it lacks."""
    from scipy.sparse import csr_matrix

    count, states = rows.transitions.shape
    check_size("a matrix for each action", states, states * actions)
    rewards, row = np.full((states, actions), -np.inf), np.zeros((states, actions), np.intp)
    rewards[rows.state_indices, rows.action_indices] = rows.rewards
    row[rows.state_indices, rows.action_indices] = np.arange(count)
    is_missing, best = rewards == -np.inf, rewards.argmax(axis=1, keepdims=True)
    row = np.where(is_missing, np.take_along_axis(row, best, axis=1), row)
    if form == "quantecon_dense":
        if states * actions * states > MOST_DENSE:
            message = f"a dense array for {states:,} states would not fit in memory. Pass "
            raise LimitError(message, Option("form", "quantecon"), ".")
        return rows.transitions[row.ravel()].toarray().reshape(states, actions, states), rewards
    matrix = csr_matrix(rows.transitions)  # pymdptoolbox needs SciPy's matrix type.
    return [matrix[places] for places in row.T], np.where(is_missing, _filler(rewards), rewards)


def _filler(rewards: Floats) -> Floats:
    """Each state's reward for an action that it lacks, since `-inf` makes pymdptoolbox hang.

    Such an action copies the best-paid one and pays less, so no optimal policy takes it. The odd
    factor lets `from_arrays` tell it from a real action.
    """
    best = rewards.max(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return np.asarray(best - 1.0123456789 * (1 + np.abs(best)))


def _from_stack(
    transitions: Any, rewards: object, form: str | None, *names: list[Hashable] | None
) -> PackedMDP:
    """The MDP of a 3-D array, in the form that is named or else the only one that fits."""
    matrix, shape = _stack(transitions, "transitions")
    is_sparse = _is_sparse(transitions) or _is_sparse(transitions[0])
    fits = {"mdptoolbox": shape[1] == shape[2], "quantecon_dense": shape[0] == shape[2]}
    forms = [name for name in fits if fits[name] and name.startswith(form or "")]
    if not forms:
        raise InvalidModelError(f"transitions has the shape {shape}. {SHAPES}")
    readings, errors = [], []
    for name in forms[:1] if is_sparse else forms:  # QuantEcon's 3-D form is dense.
        try:
            readings.append(_packed(_stacked(matrix, shape, rewards, name), *names))
        except InvalidModelError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    if len(readings) > 1 and list(readings[0].edges()) != list(readings[1].edges()):
        raise InvalidModelError(
            f"transitions has the shape {shape}, with as many actions as states. Pass ",
            *advice(
                "{} for transitions[action, state, next_state], or {} for transitions[state, "
                "action, next_state].",
                Option("form", "mdptoolbox"),
                Option("form", "quantecon_dense"),
            ),
        )
    return readings[0]


def _has_gaps(given: object) -> bool:
    lists = given if isinstance(given, list) else []
    return any(row is None for rows in lists if isinstance(rows, list) for row in rows)


def _from_pairs(
    transitions: Any,
    rewards: Any,
    is_by_action: bool,
    states: list[Hashable] | None,
    actions: list[Hashable] | None,
) -> PackedMDP:
    """The MDP of a row for each state and action, under that pair or at those places in lists."""

    def by_pair(given: Any) -> Mapping[Any, Any]:
        if isinstance(given, Mapping):
            return given
        return {(i, j): x for i, row in enumerate(given) for j, x in enumerate(row)}

    try:
        rows = {pair: row for pair, row in by_pair(transitions).items() if row is not None}
        paid = by_pair(rewards)
        reward = [np.broadcast_to(paid[pair], len(row)) for pair, row in rows.items()]
        state, action = zip(*(pair[::-1] if is_by_action else pair for pair in rows), strict=True)
    except (KeyError, TypeError, ValueError):
        rule = "transitions must be {(state, action): row}, and rewards a number or a row for each."
        raise InvalidModelError(rule) from None
    matrix = _matrix(list(rows.values()), "transitions")
    size = matrix.shape[1]
    if isinstance(transitions, Mapping):
        labels, actions = _labels(states, size, "states"), list(dict.fromkeys(action))
        if unknown := [name for name in state if name not in labels]:
            message = f"the place of {unknown[0]!r} in a row is unknown. List all states in "
            raise InvalidModelError(message, Option("states"), ", in the order of a row.")
        state, action = tuple(map(labels.index, state)), tuple(map(actions.index, action))
    # A state with no row is an end state, which arrays write as a free self-loop.
    ends = sorted(set(range(size)).difference(state))
    loops = np.equal.outer(ends, np.arange(size))
    return _packed(
        PairRows(
            _matrix(np.vstack([matrix.toarray(), loops]), "transitions"),
            _dense(np.vstack([reward, 0 * loops]), "rewards"),
            _indices([*state, *ends], "state_indices", len(state) + len(ends), size),
            np.array([*action, *[0] * len(ends)]),
        ),
        states,
        actions,
    )


def _stacked(matrix: "csr_array", shape: tuple[int, ...], rewards: object, form: str) -> PairRows:
    """The rows of a 3-D array, each with its reward, its state and its action."""
    first, second = np.divmod(np.arange(shape[0] * shape[1]), shape[1])
    state, action = (second, first) if form == "mdptoolbox" else (first, second)
    states, actions = shape[2], shape[0] if form == "mdptoolbox" else shape[1]
    if _is_stack(rewards):
        by_row, given = _stack(rewards, "rewards")
        if given == shape:
            return PairRows(matrix, by_row, state, action)
    else:
        table = _dense(rewards, "rewards")
        if (given := table.shape) == (states,):
            return PairRows(matrix, table[state], state, action)
        if given == (states, actions):
            table = np.where(table == _filler(table), -np.inf, table)
            return PairRows(matrix, table[state, action], state, action)
    raise InvalidModelError(
        f"rewards has the shape {given}; for {states} states and {actions} actions it must be "
        f"{states, actions}, ({states},) or {shape}."
    )


def _is_sparse(given: object) -> bool:
    return hasattr(given, "toarray")


def _is_stack(given: Any) -> bool:
    """Whether this is a 3-D array or a sequence of matrices."""
    if getattr(given, "dtype", object) != np.dtype(object):
        return bool(given.ndim == 3)
    try:
        return np.ndim(given[0]) == 2
    except (LookupError, TypeError, ValueError):
        return False


def _stack(given: Any, name: str) -> tuple["csr_array", tuple[int, ...]]:
    """A sequence of matrices as one, and the shape of the sequence."""
    from scipy.sparse import vstack

    if not _is_stack(given) or not (given.shape[0] if _is_sparse(given) else len(given)):
        raise InvalidModelError(f"{name} is not a matrix for each action. {SHAPES}")
    if _is_sparse(given):
        return _matrix(given.reshape(-1, given.shape[2]), name), given.shape
    matrices = [_matrix(matrix, name) for matrix in given]
    if len(shapes := {matrix.shape for matrix in matrices}) > 1:
        raise InvalidModelError(f"the matrices of {name} differ in shape: {sorted(shapes)}.")
    return vstack(matrices, format="csr"), (len(matrices), *matrices[0].shape)


def _matrix(given: Any, name: str) -> "csr_array":
    from scipy.sparse import csr_array

    array = given if _is_sparse(given) else _dense(given, name)
    if array.ndim != 2 or array.dtype.kind == "c":
        raise InvalidModelError(f"{name} is not a matrix of real numbers. {SHAPES}")
    check_size(name, array.shape[1], array.shape[0])
    matrix: csr_array = csr_array(array, dtype=float)
    return matrix


def _dense(given: Any, name: str) -> Floats:
    try:
        array = np.asarray(given.toarray() if _is_sparse(given) else given)
        return array.astype(float, casting="unsafe" if array.dtype == object else "same_kind")
    except (TypeError, ValueError):
        raise InvalidModelError(f"{name} must be real numbers, in rows of one length.") from None


def _vector(array: Numbers, name: str, count: int) -> Numbers:
    if array.shape != (count,):
        raise InvalidModelError(
            f"{name} has the shape {array.shape}; it needs a number for each of the {count:,} "
            "rows of transitions."
        )
    return array


def _indices(given: object, name: str, count: int, limit: int) -> Integers:
    if given is None:
        raise InvalidModelError(f"{name} is missing. {SHAPES}")
    if isinstance(given, np.ndarray) and given.dtype.kind in "iu":
        numbers = _vector(given, name, count)
        is_valid = (numbers >= 0) & (numbers < limit)
    else:
        numbers = _vector(_dense(given, name), name, count)
        is_valid = (numbers >= 0) & (numbers < limit) & (numbers == np.floor(numbers))
    if not is_valid.all():
        row = int(is_valid.argmin())
        raise InvalidModelError(
            f"{name}[{row}] is {numbers[row]:g}; it must be a whole number from 0 to {limit - 1}."
        )
    return numbers.astype(np.intp, copy=False)


def _packed(
    rows: PairRows, state_names: list[Hashable] | None, action_names: list[Hashable] | None
) -> PackedMDP:
    """The user's arrays are read where they are, and left as they are."""
    matrix, reward, by_edge = rows.transitions, rows.rewards, rows.rewards.ndim == 2
    check_size("transitions", matrix.shape[1], matrix.nnz)
    if by_edge:
        reward = reward[owners(matrix.indptr), matrix.indices] if matrix.nnz else np.zeros(0)
    starts = matrix.indptr.astype(np.uint32)
    batch = Batch.of(
        starts[:-1], lengths_of(starts), matrix.indices, matrix.data, reward, by_edge=by_edge
    )
    kept, choice_start = _by_state(rows)
    batch, (actions, action) = batch.part(kept), _distinct(rows.action_indices[kept])
    names = _labels(action_names, int(rows.action_indices.max(initial=0)) + 1, "actions")
    shape = PackedGraph(
        states=_labels(state_names, matrix.shape[1], "states"),
        actions=names.take(actions),
        choice_start=choice_start,
        action=action,
        target=batch.target,
        is_end=_only_stays(choice_start, batch),
    )
    return with_outcomes(*in_order(shape, batch))


def _by_state(rows: PairRows) -> tuple[Integers | slice, Indices]:
    """The rows that are not ruled out, by state and then by action, and where each state starts."""
    state, action, states = rows.state_indices, rows.action_indices, rows.transitions.shape[1]
    kept: Integers | slice = slice(None)
    if rows.rewards.ndim == 1 and (is_out := rows.rewards == -np.inf).any():
        kept = np.flatnonzero(~is_out)
    if not (state[1:] >= state[:-1]).all():
        kept = np.arange(len(state))[kept][stable_order(state[kept])]
    state = state[kept]
    starts = starts_from(np.bincount(state, minlength=states))
    if not rises_in_rows(starts, action[kept]):
        kept = np.arange(len(action))[kept][np.lexsort((action[kept], state))]
        action = action[kept]
        if (repeats := (np.diff(state) == 0) & (np.diff(action) == 0)).any():
            row = repeats.argmax()
            raise InvalidModelError(
                f"action {action[row]} in state {state[row]} has two rows; each state-action pair "
                "must have one."
            )
    return kept, starts


def _distinct(numbers: Integers) -> tuple[Integers, Indices]:
    """The numbers that occur, and the place of each among them. Counting beats sorting."""
    if numbers.max(initial=0) > len(numbers):
        distinct, places = np.unique(numbers, return_inverse=True)
        return distinct, places.astype(np.uint32)
    occurs = np.zeros(numbers.max(initial=0) + 1, bool)
    occurs[numbers] = True
    return np.flatnonzero(occurs), starts_from(occurs).take(numbers)


def _only_stays(choice_start: Indices, batch: Batch) -> Mask:
    """The states whose every action stays put at no reward. A faulty row is left to be reported."""
    lengths = lengths_of(choice_start)
    is_end = lengths > 0
    if not len(batch.target):
        return np.zeros_like(is_end)
    # A state's first edge rules out nearly every state, which spares a pass over all the edges.
    states = np.flatnonzero(is_end)
    first = batch.first[choice_start[states]]
    leaves = batch.target.take(first, mode="clip") != states
    is_end[states] = ~(leaves & (batch.probability.take(first, mode="clip") != 0))
    if not batch.by_edge:
        is_end[states] &= batch.reward[choice_start[states]] == 0
    states = np.flatnonzero(is_end)
    _, choices = take_rows(choice_start, states)
    edges, row = batch.edges(choices), owners(starts_from(batch.length[choices]))
    state, chance = states.repeat(lengths[states]), batch.probability[edges]
    pays = batch.reward[edges if batch.by_edge else choices[row]] != 0
    is_end[state[row[(chance != 0) & (pays | (batch.target[edges] != state[row]))]]] = False
    is_end[state[~np.isclose(np.bincount(row, chance, len(choices)), 1)]] = False
    return is_end
