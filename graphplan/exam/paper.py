"""`Paper`: some questions in several variants, written as sheets, keys and a file to mark by."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from string import ascii_lowercase
from typing import TYPE_CHECKING, NamedTuple, Unpack

from graphplan.core.public import given_options, public
from graphplan.display.options import Options
from graphplan.display.scene.theme import ThemeOption
from graphplan.errors import InvalidModelError
from graphplan.exam.blocks import Page, Phrasebook, Section, Text, WordingOption, paragraphs
from graphplan.exam.pages import Printer, page_format, write_together
from graphplan.exam.parts import FOR_MDP, headed_parts, headers_of, number_text
from graphplan.exam.questions import Working
from graphplan.exam.setting import PosedQuestion, Question, QuestionOptions, RuleOptions, check_used
from graphplan.exam.stored import StoredPaper, is_paper, paper_text
from graphplan.exam.variants import ModelOrKind, check_variants
from graphplan.formats.files import FilePath, reading
from graphplan.model.loading import Model
from graphplan.text import Phrase, Table, counted
from graphplan.text.tables import data_frame

if TYPE_CHECKING:
    from pandas import DataFrame

SEED_STRIDE = 1_000_003
"""Between the seeds of two questions, so that they never draw the same exercise."""


class Paper:
    """An exam paper: some questions, in a variant for each student or group.

    Every variant is drawn and solved at once, so a question that cannot be set fails here.

    Parameters
    ----------
    questions : list of Question
    title : str, optional
        The heading of each sheet.
    variants : int, optional
        How many numbered sheets there are, up to 1,000.
    seed : int, default 0
        Decides the variants.
    intro : str or Markup, optional
        Your own text, before the first question.
    wording : mapping or path, optional
        Your own sentences in place of the built-in ones, or a TOML file of them.
    theme : Theme, str or path, optional
        The look of the figures, as in `draw`.
    math : bool, default False
        Set what stands between dollars in your own text as mathematics.
    **rules
        Such as `ties` and `discount`, for each question that can use them and has none of its own.

    Raises
    ------
    InvalidModelError
        If a question does not suit its model, or no question uses a rule.
    LimitError
        If a model is too large to work by hand, or a search on it would never end.

    Examples
    --------
    >>> import graphplan as gp
    >>> paper = Paper([Question(gp.stay_or_quit(), "vi", points=5)], title="Quiz")
    >>> paper.answers().iloc[0].to_dict()
    {'variant': 1, '1 V1': 'in = 10', '1 V2': 'in = 11'}
    """

    @public
    def __init__(
        self,
        questions: Iterable[Question],
        *,
        title: str | None = None,
        variants: int | None = None,
        seed: int = 0,
        intro: str | None = None,
        wording: WordingOption = None,
        theme: ThemeOption = None,
        math: bool = False,
        **rules: Unpack[RuleOptions],
    ):
        self.questions = list(questions) if isinstance(questions, Iterable) else []
        if not self.questions or not all(isinstance(each, Question) for each in self.questions):
            raise InvalidModelError("a paper takes a list of questions: Paper([Question(model)]).")
        check_variants(variants, seed)
        self.variants, self.intro, self._say = variants, intro, Phrasebook(wording)
        shared, words, by_question = given_options(rules), self._say.words, []
        self._looks = []
        for place, question in enumerate(self.questions):
            with self._naming(place):
                looks = {"theme": theme, "math": math, "layout": question.options.get("layout")}
                self._looks.append(Options.read(looks))
                by_question.append(
                    question.pose(variants, seed + SEED_STRIDE * place, shared, words)
                )
        self._sheets: list[tuple[PosedQuestion, ...]] = list(zip(*by_question, strict=True))
        tasks = [task for posed in self._sheets[0] for task in posed.exercise.tasks]
        check_used(shared, list(dict.fromkeys(tasks)))
        kinds = {"mdp_title" if task in FOR_MDP else "search_title" for task in tasks}
        self.title = title or str(self._say(kinds.pop() if len(kinds) == 1 else "paper"))

    def __repr__(self) -> str:
        sizes = counted(len(self.questions), "question"), counted(len(self._sheets), "variant")
        return f"<Paper {self.title!r} of {sizes[0]} in {sizes[1]}>"

    @property
    def models(self) -> list[list[Model]]:
        """For each variant, the model of each question."""
        return [[posed.model for posed in sheet] for sheet in self._sheets]

    @property
    def stored(self) -> StoredPaper:
        """What `mark` needs, and the JSON file holds."""
        variants = [[posed.exercise for posed in sheet] for sheet in self._sheets]
        return StoredPaper(str(self.title), variants, self._say.own)

    def answers(self) -> "DataFrame":
        """The right answers as text, with a row for each variant, in the form that `mark` takes."""
        return data_frame(self.answer_table().columns())

    def answer_table(self) -> Table:
        """The same as a table, which `write` can save."""
        rows = [headed_parts(variant) for variant in self.stored.variants]
        headers = headers_of(rows)
        cells = (
            [row[header].answer if header in row else "" for header in headers] for row in rows
        )
        return Table(["variant", *headers], [[k, *row] for k, row in enumerate(cells, 1)])

    def write(
        self, path: FilePath, *, combined: bool = False, template: FilePath | None = None
    ) -> list[Path]:
        """Write each variant's sheet and key, and the JSON file to mark by: all of them, or none.

        Parameters
        ----------
        path : str or path
            The sheet, as `.tex`, `.md` or `.html`. A variant's number is added to its name.
        combined : bool, default False
            Put all the sheets in one file and all the keys in another, to print at once.
        template : str or path, optional
            A Jinja template of your own, or "fragment", or for LaTeX "exam".

        Returns
        -------
        list of Path
            Each sheet and its key, and last the JSON file.
        """
        path = Path(path).expanduser()
        printer = Printer(path, template, self._say, self._looks[0].theme.math)
        pages: dict[Path, list[Page]] = {}
        for number, sheet in enumerate(self._sheets, 1):
            label = f"{number:0{len(str(self.variants))}}" if self.variants else ""
            stem = f"{path.stem}-{label}" if label and not combined else path.stem
            files = path.with_stem(stem), path.with_stem(f"{stem}-key")
            for file, page in zip(files, self._pages(sheet, label), strict=True):
                pages.setdefault(file, []).append(page)
        for file, its_pages in pages.items():
            printer.print(file, its_pages)
        stored = _free_name(path)
        write_together({**printer.files, stored: paper_text(self.stored)}, path.parent)
        return [*pages, stored]

    def _pages(self, questions: Iterable[PosedQuestion], label: str) -> tuple[Page, Page]:
        """A sheet and its key."""
        say, sections = self._say, []
        for place, posed in enumerate(questions):
            with self._naming(place):
                sections.append(list(self._sections(place, posed)))
        sheet, key = zip(*sections, strict=True)
        variant: list[Text] = [say("variant", number=label)] if label else []
        return (
            Page(self.title, Phrase.of(*variant), say("name"), paragraphs(self.intro), sheet),
            Page(self.title, Phrase.join(" · ", [*variant, say("key")]), "", [], key),
        )

    def _sections(self, place: int, posed: PosedQuestion) -> Iterator[Section]:
        """A question on the sheet, and then in the key."""
        question, exercise, say = self.questions[place], posed.exercise, self._say
        working = Working(exercise, say, self._looks[place], posed.problem, posed.estimates)
        statement = working.statement(question.options.get("transitions"))
        worked = [working.task(task) for task in exercise.tasks]
        title = Phrase.join(": ", filter(None, [say("question", number=place + 1), question.title]))
        points, count = exercise.points, len(exercise.tasks)
        worth = "" if points is None else say("points", count=number_text(points))
        each: Text = ""
        if points is not None and count > 1:
            each = say("points", count=number_text(round(float(points) / count, 2)))
        labels = [f"({letter}) " for letter in ascii_lowercase] if count > 1 else [""]
        story = paragraphs(question.text)
        total = None if points is None else float(points)
        sheet = [*story, *statement.sheet], [task.sheet for task in worked]
        key = statement.key, [task.key for task in worked]
        for blocks, of_tasks in sheet, key:
            tasks = [
                Section(say(task), its_blocks, each, label)
                for task, its_blocks, label in zip(exercise.tasks, of_tasks, labels, strict=False)
            ]
            yield Section(title, blocks, worth, "", tasks, question.title or "", total)

    def _naming(self, place: int) -> AbstractContextManager[None]:
        """Put the question's number before an error, if there are several."""
        return reading(f"question {place + 1}") if len(self.questions) > 1 else nullcontext()


def _free_name(path: Path) -> Path:
    """The name of the JSON file. One that holds something else, such as the model, is spared."""
    for file in path.with_suffix(".json"), path.with_name(f"{path.stem}-paper.json"):
        if not file.exists() or is_paper(file):
            return file
    raise InvalidModelError(f"cannot write {file}, which holds no paper. Use another name.")


class Worksheet(NamedTuple):
    """The files of one variant, and its model."""

    sheet: Path
    key: Path
    model: Model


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
    points: float | None = None,
    title: str | None = None,
    template: str | None = None,
    wording: WordingOption = None,
    theme: ThemeOption = None,
    math: bool = False,
    **options: Unpack[QuestionOptions],
) -> list[Worksheet]:
    """Write a `Paper` of one question: its sheets, their worked keys, and the JSON file to mark by.

    Parameters
    ----------
    model : Model, "search", "mdp" or "grid"
        A model of up to 50 states, or the kind of `random_exercise` to make.
    path : str or path
        The sheet, as `.tex`, `.md` or `.html`. The key's name has `-key` added.
    $asking
    variants : int, optional
        Write this many numbered sheets, each with its key. Each is a random exercise of its own, or
        the model with other costs or rewards.
    seed : int, default 0
        Decides the variants. Random exercises take this seed and those that follow it.
    combined : bool, default False
        Put all the sheets in one file and all the keys in another, to print at once.
    intro : str, optional
        Your own text, before the model.
    points : number, optional
        What the sheet is worth.
    states : int, optional
        How many states a random exercise has.
    cycles : bool, optional
        Whether a random exercise has cycles.
    title : str, optional
        The heading of the sheet.
    template : str or path, optional
        A Jinja template of your own, or fragment, or for LaTeX exam.
    wording : mapping or path, optional
        Your own sentences in place of the built-in ones, as a TOML file.
    theme : Theme, str or path, optional
        The look of the figures, as in `draw`.
    math : bool, default False
        Set what stands between dollars as mathematics.
    $rules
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
    page_format(Path(path))
    paper = Paper(
        [Question(model, questions, points=points, text=intro, **options)],
        title=title,
        variants=variants,
        seed=seed,
        wording=wording,
        theme=theme,
        math=math,
    )
    *files, _ = paper.write(path, combined=combined, template=template)
    places = [0 if combined else 2 * number for number in range(variants or 1)]
    return [
        Worksheet(files[place], files[place + 1], its_model)
        for place, [its_model] in zip(places, paper.models, strict=True)
    ]
