"""Write a file all at once, so that a failure leaves the old one whole."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from graphplan.errors import InvalidModelError

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Give a temporary path of the same name, which replaces `path` if the block succeeds."""
    given = Path(path).expanduser()
    try:
        if given.exists() and not given.is_file():  # A pipe or a device has nothing to keep whole.
            yield given
            return
        final = Path(os.path.realpath(given))  # Write through a link, not over it.
        if final.exists() and not os.access(final, os.W_OK):
            raise PermissionError(errno.EACCES, "the file is read-only")
        if not final.parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, f"there is no folder {given.parent}")
        with TemporaryDirectory(prefix=".graphplan-", dir=final.parent) as folder:
            temporary = Path(folder, given.name)
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            if final.exists():
                shutil.copymode(final, temporary)
            temporary.replace(final)
    except OSError as error:
        raise InvalidModelError(f"cannot write {path}: {error.strerror or error}.") from error


def write_atomically(path: FilePath, data: str | bytes) -> None:
    """Write bytes, or text as UTF-8."""
    with replacing(path) as temporary:
        temporary.write_bytes(data.encode() if isinstance(data, str) else data)
