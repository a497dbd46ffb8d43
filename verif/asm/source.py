"""Source files: reading them, and cutting them into logical lines without comments."""

import os
import re
from collections.abc import Iterator, Mapping
from hashlib import sha256

from verif.asm.limits import FILE_BYTES
from verif.errors import InputError, Location

ABSENT = ""  # in place of a hash: a file that was looked for, and was not there
STRING = r'"(?:[^"\\\n]|\\.)*+"'

# Stands for a newline that does not end a logical line. No carriage return is left in a text that was read.
_JOINED = "\r"
_SPLICE = re.compile(r"\\[ \t]*\n")
# An unclosed quote runs to the end of its line, as in a C compiler.
_COMMENT = re.compile(r"""//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?""")


def _read(path: str) -> bytes:
    try:
        if not os.path.isfile(path):
            raise InputError(f"cannot read {path}: {'not a file' if os.path.exists(path) else 'no such file'}")
        with open(path, "rb") as file:
            content = file.read(FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > FILE_BYTES:
        raise InputError(f"the file is past the limit of {FILE_BYTES:,} bytes", Location(path, 1))
    return content


def read_source(path: str, files: dict[str, str]) -> str:
    """The text of a file, whose hash is noted in `files`."""
    content = _read(path)
    files[path] = sha256(content).hexdigest()
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")


def unchanged(files: Mapping[str, str]) -> bool:
    """Whether every file still has its hash, and every absent one is still absent."""
    try:
        return all(
            not os.path.isfile(path) if digest == ABSENT else sha256(_read(path)).hexdigest() == digest
            for path, digest in files.items()
        )
    except InputError:
        return False


def join(folder: str, name: str) -> str:
    """`folder/name`, without `..` unless a symbolic link needs it."""
    path = os.path.join(folder, name)
    short = os.path.normpath(path)
    return short if os.pardir not in path or os.path.realpath(short) == os.path.realpath(path) else path


def logical_lines(text: str, path: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number. Continued lines are joined, and comments become spaces."""
    text = _SPLICE.sub(_JOINED, text)

    def blank(match: re.Match[str]) -> str:
        found = match[0]
        if found[0] != "/":
            return found
        if found[1] == "*" and not found.endswith("*/", 2):
            before = text[: match.start()]
            raise InputError("this comment has no closing */", Location(path, 1 + _newlines(before)))
        return " " + _JOINED * _newlines(found)

    number = 0
    for line in _COMMENT.sub(blank, text).split("\n"):
        number += 1
        first = number
        if _JOINED in line:
            first += line.count(_JOINED, 0, len(line) - len(line.lstrip()))
            number += line.count(_JOINED)
            line = line.replace(_JOINED, "")
        if line := line.strip():
            yield first, line


def _newlines(text: str) -> int:
    return text.count("\n") + text.count(_JOINED)
