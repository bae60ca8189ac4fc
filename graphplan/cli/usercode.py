"""Load `file.py:name`, and find where an error lies in such a file."""

import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any
from zlib import crc32

from graphplan.errors import InvalidModelError
from graphplan.text import listing

loaded: dict[Path, ModuleType] = {}
"""The user's files, by their paths."""


def is_reference(text: str) -> bool:
    """Whether an argument names a Python file, or something in one."""
    return text.endswith(".py") or text.rpartition(":")[0].endswith(".py")


def split(reference: str) -> tuple[str, str]:
    """The file and the name in `file.py:name`."""
    if reference.endswith(".py"):
        return reference, ""
    file, _, name = reference.rpartition(":")
    return file, name


def find(reference: str) -> Any:
    """The object that `file.py:name` stands for."""
    file, name = split(reference)
    if not Path(file).is_file():
        raise InvalidModelError(f"there is no file {file!r}.")
    module = load(Path(file).resolve())
    if name and hasattr(module, name):
        return getattr(module, name)
    own = [key for key, value in vars(module).items() if _is_own(key, value, module)]
    problem = f"{file} has no {name!r}." if name else f"say what to use, as in {file}:NAME."
    raise InvalidModelError(f"{problem} It defines {listing(own, 12) or 'nothing'}.")


def load(path: Path) -> ModuleType:
    """Run a file as a module, under a name that hides no other module."""
    if path not in loaded:
        module = loaded[path] = ModuleType(f"_graphplan_user_{crc32(bytes(path)):x}")
        module.__file__ = str(path)
        sys.modules[module.__name__] = module  # Dataclasses and pickle look for it there.
        sys.path.append(str(path.parent))
        # From the source, since cached bytecode misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return loaded[path]


def _is_own(key: str, value: object, module: ModuleType) -> bool:
    is_imported = callable(value) and getattr(value, "__module__", None) != module.__name__
    return not (key.startswith("_") or is_imported or isinstance(value, ModuleType))


def place_in_user_code(error: BaseException) -> str | None:
    """The last line of the user's files, or of their neighbours, that led to an error."""
    places = [(f.filename, f.lineno, f.name) for f in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno, "<module>"))
    folders = {path.parent for path in loaded}
    for file, line, function in reversed(places):
        if Path(file).is_absolute() and Path(file).parent in folders:
            place = f"{Path(file).name}, line {line}"
            return place if function == "<module>" else f"{place}, in {function}"
    return None
