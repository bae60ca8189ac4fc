"""Bytes and text from a file, errors that point into it, and writing one all at once."""

import bz2
import errno
import gzip
import io
import json
import lzma
import os
import shutil
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeAlias

from graphplan.core.public import SHARED_DOCS
from graphplan.errors import GraphPlanError, InvalidModelError, LimitError, Option

MOST_BYTES = 2_000_000_000
"""The largest file, once unpacked. The road map of the whole USA has 1.3 GB."""
MOST_EXPANSION = 200
"""Past `FREE_BYTES`, a file may unpack to this many times its size. Models reach about 20."""
FREE_BYTES = 100_000_000
MOST_DEPTH = 100
"""How deeply lists, objects and tuples may nest."""

FilePath: TypeAlias = str | os.PathLike[str]
Part: TypeAlias = str | Option
"""A piece of an error's message."""
ErrorAt: TypeAlias = Callable[..., InvalidModelError]
"""Makes an error from the place of a fault, as its reader counts, and the parts of a message."""

SHARED_DOCS["$file_options"] = """
    encoding : str, optional
        The encoding of a file that is not Unicode, such as cp1252.
    delimiter : str, optional
        What parts a table's cells, where that is not clear: one character, "tab" or "space".
    sheet : str or int, optional
        The sheet of a workbook, by its name or its place from 0. In JSON, the key of a table.
"""


class Compression(NamedTuple):
    open: Callable[[Path], io.BufferedIOBase]
    compress: Callable[[bytes], bytes]


COMPRESSIONS = {
    ".gz": Compression(gzip.open, partial(gzip.compress, compresslevel=6, mtime=0)),
    ".xz": Compression(lzma.open, partial(lzma.compress, preset=2)),
    ".bz2": Compression(bz2.open, bz2.compress),
}


def suffix_of(path: Path) -> str:
    """The suffix that tells a file's format, past any that tells its compression."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Put the name of a file, or of a part of one, before each error."""
    try:
        yield
    except GraphPlanError as error:
        error.args = (f"{name}: ", *error.args)
        raise


class File:
    """A file's contents, loaded when they are first asked for."""

    def __init__(self, path: FilePath, encoding: str | None = None):
        self.path, self.encoding = Path(path).expanduser(), encoding

    @cached_property
    def data(self) -> bytes:
        """The bytes, unpacked if the suffix says so."""
        try:
            return _without_tar(_unpacked(self.path))
        except EOFError:
            message = "the compressed data stops early: the file is truncated."
            raise InvalidModelError(message) from None
        except (OSError, lzma.LZMAError, zlib.error, tarfile.TarError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InvalidModelError(f"the file cannot be read: {reason}.") from error

    @cached_property
    def text(self) -> str:
        """The text, with plain line ends. Only Unicode says what it is, so nothing is guessed."""
        encoding = self.encoding or json.detect_encoding(self.data)
        try:
            text = io.TextIOWrapper(io.BytesIO(self.data), encoding).read()
        except LookupError:
            raise _wrong_encoding(f"there is no encoding {self.encoding!r}") from None
        except UnicodeError:
            raise _wrong_encoding(f"the file is not {self.encoding or 'Unicode'} text") from None
        if "\0" in text:
            raise InvalidModelError("the file is not text.")
        return text.removeprefix("\ufeff")

    @cached_property
    def utf8(self) -> bytes:
        """The text in UTF-8, which for most large files is what they already hold."""
        data = self.data
        is_plain = data.isascii() and b"\0" not in data and b"\r" not in data
        return data if is_plain and not self.encoding else self.text.encode()


def _wrong_encoding(fault: str) -> InvalidModelError:
    return InvalidModelError(
        f"{fault}. Save the file as UTF-8, or name its encoding. Excel's is ",
        Option("encoding", "cp1252"),
        " in Western Europe and the Americas, cp1250 in Central Europe, cp1251 for Cyrillic, "
        "cp1253 for Greek, cp1254 for Turkish, cp932 for Japanese and gbk for Chinese.",
    )


def _unpacked(path: Path) -> bytes:
    compression, size = COMPRESSIONS.get(path.suffix.lower()), path.stat().st_size
    if size > MOST_BYTES:
        raise LimitError(f"the file has {size:,} bytes; graphplan reads at most {MOST_BYTES:,}.")
    with compression.open(path) if compression else path.open("rb") as file:
        data: bytes = file.read(_most_unpacked(size) + 1 if compression or not size else size)
    check_expansion(size, len(data))
    return data


def _most_unpacked(size: int) -> int:
    return min(max(FREE_BYTES, MOST_EXPANSION * size), MOST_BYTES)


def check_expansion(size: int, unpacked: int) -> None:
    """Refuse a compressed file that would fill the memory."""
    if unpacked > (most := _most_unpacked(size)):
        raise LimitError(
            f"the file unpacks to more than {most:,} bytes, the limit for its size. Unpack it "
            f"first; graphplan reads files of up to {MOST_BYTES:,} bytes."
        )


def _without_tar(data: bytes) -> bytes:
    """The one file in a tar archive, which is how Storm compresses. Other data stays as it is."""
    if data[257:263] not in (b"ustar\0", b"ustar "):
        return data
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        members = [member for member in archive if member.isfile()]
    if len(members) != 1:
        raise InvalidModelError(f"this archive holds {len(members)} files. Unpack it first.")
    return data[members[0].offset_data : members[0].offset_data + members[0].size]


def advice(template: str, *values: Part) -> list[Part]:
    """The parts of a message, with a value in place of each `{}`.

    >>> str(InvalidModelError(*advice("Pass {} or {}.", Option("goal"), Option("weight", None))))
    'Pass goal= or weight=None.'
    """
    first, *rest = template.split("{}")
    return [first, *(part for pair in zip(values, rest, strict=True) for part in pair)]


def error_at(line: int, column: int, *message: Part) -> InvalidModelError:
    """An error at a place in a file, counted from 1. `read` adds the file's name."""
    return InvalidModelError(f"line {line}, column {column}: ", *message)


def error_in(text: str, offset: int, *message: Part) -> InvalidModelError:
    """An error at a character of a file's text."""
    return error_at(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset), *message)


def check_count(text: str, what: str, promised: int, found: int) -> None:
    """Refuse a file that holds less or more than its header says."""
    if found != promised:
        cause = "is truncated" if found < promised else "or its header is wrong"
        message = f"the header promises {promised:,} {what}, but there are {found:,}"
        raise error_in(text, len(text), f"{message}: the file {cause}.")


def too_deep() -> LimitError:
    """The error for brackets within brackets, past all use."""
    return LimitError(f"the data is nested more than {MOST_DEPTH} levels deep, which is the limit.")


def quoted(value: object) -> str:
    """A piece of a file, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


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
    """Write bytes, or text as UTF-8, so that a failure leaves the old file whole."""
    with replacing(path) as temporary:
        temporary.write_bytes(data.encode() if isinstance(data, str) else data)
