"""`worksheet`: choose the models and the questions, and write each sheet with its key."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypedDict, Unpack

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions
from graphplan.core.public import Default, public
from graphplan.display.options import Options
from graphplan.display.scene.theme import ThemeOption
from graphplan.errors import InvalidModelError, Option
from graphplan.exam.documents import AnswerLine, Block, Figure, Heading, kind_of_document
from graphplan.exam.exercises import (
    AskedHeuristic,
    ModelOrKind,
    check_variants,
    estimates_for,
    numbered_variants,
    small_graph,
)
from graphplan.exam.questions import FOR_MDP, FOR_SEARCH, SEARCHES, Exercise
from graphplan.formats.files import FilePath, write_atomically
from graphplan.search.conventions import GoalTest, Prune, Ties
from graphplan.study.methods import METHODS, find_method
from graphplan.text import counted, suggestion


class _OfMethods(TypedDict, total=False):
    ties: Ties | None
    prune: Prune | None
    goal_test: GoalTest | None
    depth_limit: int | None
    discount: Number | None
    minimize: Annotated[bool, Default(False)]
    sweeps: int | None
    horizon: int | None
    initial_policy: Mapping[Any, Any] | None


class WorksheetOptions(_OfMethods, ModelOptions, total=False):
    """The keywords that `worksheet` hands on to the methods that it asks about."""


RUNS = {"heuristic": "a_star", "solution": "policy_iteration"}
"""The questions that are no method's name, and the method whose needs they share."""


class Worksheet(NamedTuple):
    """The files of one variant, and its model, to mark the answers by."""

    sheet: Path
    key: Path
    model: Any


@public
def worksheet(
    model: ModelOrKind,
    path: FilePath,
    *,
    questions: str | Iterable[str] | None = None,
    variants: int | None = None,
    seed: int = 0,
    combined: bool = False,
    intro: str | None = None,
    transitions: bool | None = None,
    heuristic: AskedHeuristic = None,
    decimals: int | None = None,
    title: str | None = None,
    theme: ThemeOption = None,
    math: bool = False,
    **options: Unpack[WorksheetOptions],
) -> list[Worksheet]:
    """Write an exercise sheet and its worked key, with their tables and figures.

    Parameters
    ----------
    model : Model, "search" or "mdp"
        A model of up to 50 states, or the kind of `random_exercise` to make.
    path : str or path
        The sheet, as `.tex`, `.md` or `.html`. The key's name has `-key` added.
    questions : str or list of str, optional
        What to ask, in order: any of bfs, dfs, ids, ucs, greedy, astar, heuristic and dp, or of vi,
        pi, horizon and solution. By default all that suit the model, except ids.
    variants : int, optional
        Write this many numbered sheets, each with its key. Each is a random exercise of its own, or
        the model with higher costs or lower rewards.
    seed : int, default 0
        Decides the variants. Random exercises take this seed and those that follow it.
    combined : bool, default False
        Put all the sheets in one file and all the keys in another, to print at once.
    intro : str, optional
        Your own text, before the model.
    transitions : bool, optional
        List the model's edges in a table. By default yes, unless its figure shows them all.
    heuristic : function, mapping, str or False, optional
        By default a problem's own, and False for none. For a random exercise: consistent,
        admissible or inadmissible.
    ties, prune, goal_test, depth_limit : optional
        The convention of the searches, as in `uniform_cost_search`. The sheet states it.
    discount : number, optional
        What a reward one step later is worth. By default the model's own, else 1.
    minimize : bool, default False
        Read rewards as costs.
    sweeps : int, default 2
        How many sweeps of value iteration to ask for.
    horizon : int, default 2
        The steps of the expectimax tree.
    initial_policy : mapping, optional
        The policy to evaluate and improve.
    decimals : int, optional
        Ask for this many decimals. By default answers are fractions if those are simple, and else
        have two.
    title : str, optional
        The heading of the sheet.
    theme : Theme, str or path, optional
        The look of the figures, as in `draw`.
    math : bool, default False
        Set what stands between dollars as mathematics.
    $model_options

    Returns
    -------
    list of Worksheet
        For each variant, its `sheet`, its `key` and its `model`.

    Raises
    ------
    InvalidModelError
        If a question does not suit the model, or no question uses an option. Nothing is written.
    LimitError
        If the model is too large to work by hand, or a search on it would never end.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     made = worksheet("search", f"{folder}/quiz.tex", variants=2, questions="astar")
    >>> made[1].sheet.name, made[1].key.name
    ('quiz-2.tex', 'quiz-2-key.tex')
    """
    given = {name: value for name, value in options.items() if name in _OfMethods.__annotations__}
    given = {
        name: value for name, value in given.items() if value is not None and value is not False
    }
    path = Path(path).expanduser()
    document = kind_of_document(path)
    looks = Options.read({"theme": theme, "math": math, "decimals": decimals})
    check_variants(variants, seed)
    exercises = list(_exercises(model, options, looks, given, heuristic, variants, seed))
    names = _chosen(questions, exercises[0], given)
    is_as_mdp = not FOR_MDP.keys().isdisjoint(names)
    exercises = [replace(exercise, is_as_mdp=is_as_mdp) for exercise in exercises]
    # One student must not have fractions where another has decimals.
    decimals = next((each.decimals for each in exercises if each.decimals is not None), None)
    title = str(title or ("Markov decision processes" if is_as_mdp else "Search"))
    made, parts = [], dict[Path, list[list[Block]]]()
    for number, exercise in enumerate(exercises, 1):
        exercise = replace(exercise, options=replace(exercise.options, decimals=decimals))
        stem, heading = path.stem, title
        if variants is not None:
            label = f"{number:0{len(str(variants))}}"
            heading = f"{title}, variant {label}"
            if not combined:
                stem = f"{stem}-{label}"
        made.append(Worksheet(path.with_stem(stem), path.with_stem(f"{stem}-key"), exercise.model))
        pages = _pages(exercise, names, heading, intro, transitions)
        for file, blocks in zip(made[-1][:2], pages, strict=True):
            parts.setdefault(file, []).append(blocks)
    files: dict[Path, str | bytes] = {}
    for file, pages_of_file in parts.items():
        files |= document(file, decimals, looks.theme.math).files(title, pages_of_file)
    for file, contents in files.items():
        with suppress(OSError):  # Writing the file then says what is wrong.
            if file.parent != path.parent:
                file.parent.mkdir(exist_ok=True)
        write_atomically(file, contents)
    return made


def _exercises(
    model: ModelOrKind,
    options: ModelOptions,
    looks: Options,
    given: Mapping[str, Any],
    heuristic: AskedHeuristic,
    variants: int | None,
    seed: int,
) -> Iterator[Exercise]:
    """Each variant, with its discount and its estimates settled."""
    numbers = None if variants is None else range(1, variants + 1)
    discount, minimize = given.get("discount"), "minimize" in given
    made = numbered_variants(model, heuristic, numbers, seed, discount, minimize, options)
    for each in made.values():
        graph, keywords = small_graph(each.problem), {"discount": each.problem.discount, **given}
        if estimates := estimates_for(each.problem, each.heuristic):
            keywords["heuristic"] = estimates
        yield Exercise(
            each.model, each.problem, graph, looks, keywords, each.problem.kind != "search"
        )


def _chosen(
    questions: str | Iterable[str] | None, exercise: Exercise, given: Mapping[str, object]
) -> list[str]:
    """The full names of the questions, which between them must use every option."""
    has_heuristic = "heuristic" in exercise.given
    if questions is not None:
        listed = questions.split(",") if isinstance(questions, str) else questions
        names = [_question_name(name) for name in listed]
    elif exercise.is_as_mdp or given.get("discount", 1) != 1:
        names = list(FOR_MDP)
    else:
        unmet = set() if has_heuristic else {"a heuristic"}
        if any(edge["cost"] < 0 for edge in exercise.graph.edges.values()):
            unmet.add("no negative cost")
        names = [n for n in FOR_SEARCH if unmet.isdisjoint(METHODS[RUNS.get(n, n)].needs)]
        names.remove("iterative_deepening_search")  # Its rounds would fill pages.
    if not names:
        raise InvalidModelError(Option("questions"), " must name at least one.")
    methods = [METHODS[RUNS.get(name, name)] for name in names]
    if not has_heuristic and any("a heuristic" in method.needs for method in methods):
        raise InvalidModelError("these questions need estimates. Pass ", Option("heuristic"), ".")
    for option, value in given.items():
        if (option, value) != ("discount", 1) and not any(m.takes(option) for m in methods):
            raise InvalidModelError(
                f"none of the {counted(len(names), 'question')} uses ",
                Option(option),
                f". They are: {', '.join(names)}. Leave it out, or choose others with ",
                Option("questions"),
                ".",
            )
    return names


def _question_name(given: object) -> str:
    known, name = [*FOR_SEARCH, *FOR_MDP], str(getattr(given, "__name__", given)).strip()
    with suppress(InvalidModelError):
        name = find_method(name).name
    if name not in known:
        short = [METHODS[each].short if each in METHODS else each for each in known]
        raise InvalidModelError(
            f"there is no question {name!r}.{suggestion(name, [*known, *short])} ",
            Option("questions"),
            f" takes {', '.join(short)}.",
        )
    return name


def _pages(
    exercise: Exercise,
    names: Sequence[str],
    title: str,
    intro: str | None,
    transitions: bool | None,
) -> tuple[list[Block], list[Block]]:
    """The blocks of a sheet, and those of its key."""
    questions = [(FOR_SEARCH | FOR_MDP)[name](exercise) for name in names]
    paragraphs = (" ".join(text.split()) for text in str(intro or "").split("\n\n"))
    statement = [
        *filter(None, paragraphs),
        *exercise.statement(SEARCHES.keys() & names, transitions),
    ]
    sheet: list[Block] = [Heading(title, 1), AnswerLine("Name:"), *statement]
    key: list[Block] = [Heading(f"{title}: key", 1), *statement]
    for number, question in enumerate(questions, 1):
        heading = Heading(f"{number}. {question.title[0].upper()}{question.title[1:]}")
        sheet += [heading, question.text, *question.sheet]
        # Else a tree would often stand on the next page, above the heading of another question.
        has_figure = any(isinstance(block, Figure) for block in question.key)
        key += [heading._replace(starts_page=has_figure), question.text, *question.key]
    return sheet, key
