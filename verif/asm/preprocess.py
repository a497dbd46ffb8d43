"""The C preprocessor's directives: text in, lines out, each with its place."""

import os
from collections.abc import Iterable, Sequence

from verif.asm.defines import Defines
from verif.asm.limits import NESTING, TEXT_CHARACTERS, Budget, check_line_length, too_deep
from verif.asm.source import ABSENT, join, logical_lines, read_source
from verif.asm.statements import Conditions, Line, locate, split_word
from verif.errors import InputError, Location

_UNSUPPORTED = ("include_next", "import", "embed", "elifdef", "elifndef")
# Characters that a line counts for beyond its own, and that looking for a file does.
_LINE_COST = 16
_INCLUDE_COST = 500


class Preprocessor:
    """`lines` gathers the output of `read` and `feed`, and `files` the hash of each file that was needed."""

    def __init__(self, folders: Sequence[str], defines: Iterable[str]) -> None:
        self.folders = folders
        self.defines = Defines()
        self.lines: list[Line] = []
        self.files: dict[str, str] = {}
        self._sources: dict[str, tuple[int, list[tuple[int, str]]]] = {}
        self._once: set[str] = set()
        self._budget = Budget(TEXT_CHARACTERS, "characters")
        self._depth = 0
        for option in defines:
            name, equals, body = option.partition("=")
            if not name.partition("(")[0].isidentifier():
                raise InputError(f"bad definition -D{option}: expected NAME or NAME=VALUE")
            self.defines.define(f"{name} {body if equals else 1}", None)

    def read(self, path: str) -> None:
        self._budget.spend(_INCLUDE_COST)
        if self._once and os.path.realpath(path) in self._once:
            return
        if self._depth >= NESTING:
            raise too_deep("includes are")
        if path not in self._sources:
            lines = list(logical_lines(read_source(path, self.files), path))
            self._sources[path] = sum(len(text) + _LINE_COST for _, text in lines), lines
        cost, lines = self._sources[path]
        try:
            self._budget.spend(cost)
        except InputError as error:
            raise error if self._depth else locate(error, Location(path, 1)) from None
        self._depth += 1
        self.feed((text, Location(path, number)) for number, text in lines)
        self._depth -= 1

    def find(self, name: str, beside: str | None) -> str:
        """The path of a header. The folder of the file `beside` is searched first."""
        for folder in self.folders if beside is None else (os.path.dirname(beside), *self.folders):
            if "\0" in name:
                break
            path = join(folder, name)
            if os.path.isfile(path):
                return path
            self.files[path] = ABSENT
        raise InputError(f"cannot find the header {name}; add its folder with -I")

    def feed(self, lines: Iterable[Line]) -> None:
        conditions = Conditions("#")
        unfinished: Line | None = None  # a macro call whose arguments go on in the next line
        for text, location in lines:
            try:
                if text[0] == "#":
                    if unfinished:
                        break
                    check_line_length(len(text))
                    self._directive(text, location, conditions)
                elif conditions.active:
                    if unfinished:
                        text, location = f"{unfinished[0]} {text}", unfinished[1]
                    expanded = self.defines.expand(text)
                    unfinished = (text, location) if expanded is None else None
                    if expanded:
                        self.lines.append((expanded, location))
            except InputError as error:
                raise locate(error, location) from None
        if unfinished:
            raise InputError("this macro call has no closing parenthesis", unfinished[1])
        conditions.finish()

    def _directive(self, text: str, location: Location, conditions: Conditions) -> None:
        name, rest = split_word(text[1:].lstrip())
        if name == "if":
            conditions.begin(lambda: self.defines.holds(rest), location)
        elif name in ("ifdef", "ifndef"):
            conditions.begin(lambda: (_macro_name(rest) in self.defines.table) == (name == "ifdef"), location)
        elif name == "elif":
            conditions.otherwise(lambda: self.defines.holds(rest))
        elif name == "else":
            conditions.otherwise(None)
        elif name == "endif":
            conditions.end()
        elif name in _UNSUPPORTED or (name == "pragma" and "_macro" in rest):
            raise InputError(f"{text} is not supported")
        elif not conditions.active:
            pass
        elif name == "define":
            self.defines.define(rest, location)
        elif name == "undef":
            self.defines.undefine(_macro_name(rest))
        elif name == "include":
            self._include(rest, location.path)
        elif name == "error":
            raise InputError(f"#error {rest}")
        elif name == "pragma" and rest == "once":
            self._once.add(os.path.realpath(location.path))
        # In assembly, any other line that starts with # is a comment.

    def _include(self, operand: str, includer: str) -> None:
        if not operand.startswith(('"', "<")):
            operand = (self.defines.expand(operand) or "").strip()
        if len(operand) < 3 or operand[0] + operand[-1] not in ('""', "<>"):
            raise InputError('#include needs "FILE" or <FILE>')
        self.read(self.find(operand[1:-1], includer if operand[0] == '"' else None))


def _macro_name(text: str) -> str:
    name = split_word(text)[0]
    if not name.isidentifier():
        raise InputError("expected the name of a macro")
    return name
