"""Put under each figure of the gallery the code that makes it, from scripts/make_figures.py."""

import ast
import re
from pathlib import Path
from textwrap import dedent
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The tests run the listings, and do without Sphinx.
    from sphinx.application import Sphinx

SCRIPT = Path(__file__).parents[2] / "scripts" / "make_figures.py"
PARAGRAPH = re.compile(r"(?:.+\n)+")
FIGURE = re.compile(r"\]\(images/([^)]+)\)")


def names(tree: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def defined_by(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            return {statement.name}
        case ast.Import() | ast.ImportFrom():
            return {alias.asname or alias.name for alias in statement.names}
    return names(statement, ast.Store)


def needed_by(statement: ast.stmt) -> set[str]:
    """The names that a statement reads, and does not bind itself."""
    inside = list(ast.walk(statement))
    bound = {node.arg for node in inside if isinstance(node, ast.arg)}
    bound |= {node.name for node in inside if isinstance(node, ast.FunctionDef)}
    return names(statement, ast.Load) - names(statement, ast.Store) - bound


def program(function: ast.FunctionDef, script: list[ast.stmt], lines: list[str]) -> str:
    """A function's body after all that it needs of the script. It leaves its result in `figure`."""
    needed: list[ast.stmt] = [function]
    for user in needed:  # The list grows as it is read.
        wanted = needed_by(user)
        needed += [other for other in script if other not in needed and defined_by(other) & wanted]

    imports, helpers = "", []
    for statement in sorted(needed[1:], key=script.index):
        text = "".join(lines[statement.lineno - 1 : statement.end_lineno])
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imports += text
        else:
            helpers.append(text)
    body = dedent("".join(lines[function.lineno : function.end_lineno]))
    before, _, result = body.rpartition("return ")
    return "\n".join([imports, *helpers, f"{before}figure = {result}"])


def listings() -> dict[str, str]:
    """For each figure's file, a program that makes it."""
    text = re.sub(r" +# noqa.*", "", SCRIPT.read_text(encoding="utf-8"))
    script, lines = ast.parse(text).body, text.splitlines(keepends=True)
    functions = {}
    for statement in script:
        match statement:
            case ast.FunctionDef(decorator_list=[ast.Call(args=[ast.Constant(str(file))])]):
                statement.decorator_list = []
                functions[file] = statement
    return {
        file: f'{program(function, script, lines)}gp.save_figure(figure, "{file}")\n'
        for file, function in functions.items()
    }


def references(code: str) -> str:
    """A sentence with the public names in a program. The site links each to its docstring."""
    used = dict.fromkeys(re.findall(r"\bgp\.(\w+)", code))
    return f"See {', '.join(f'`{name}`' for name in used)}."


def add_listings(app: "Sphinx", name: str, source: list[str]) -> None:
    if name != "gallery":
        return
    app.env.note_dependency(SCRIPT)
    code = listings()

    def with_listings(paragraph: re.Match[str]) -> str:
        return paragraph[0] + "".join(
            f'\n<details class="figure-code"><summary>The code of {file}</summary>\n\n'
            f"```python\n{code[file]}```\n\n{references(code[file])}\n\n</details>\n"
            for file in FIGURE.findall(paragraph[0])
        )

    source[0] = PARAGRAPH.sub(with_listings, source[0])


def setup(app: "Sphinx") -> None:
    app.connect("source-read", add_listings)
