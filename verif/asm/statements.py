"""What the preprocessor and the macro expander share: lines, and nested conditions."""

import re
from collections.abc import Callable

from verif.errors import InputError, Location

Line = tuple[str, Location]

_FIRST_WORD = re.compile(r"([\w.$]*)\s*(.*)", re.ASCII | re.DOTALL)


def split_word(text: str) -> tuple[str, str]:
    """The name that `text` starts with, which may be empty, and the rest."""
    match = _FIRST_WORD.match(text)
    assert match
    return match[1], match[2]


def locate(error: InputError, location: Location) -> InputError:
    """`error`, at `location` unless it has a place already."""
    return error if error.location else InputError(error.message, location)


class Conditions:
    """The open `if`s of one file or macro body. A test is run only if its answer matters."""

    __slots__ = ("_open", "_prefix", "active")

    def __init__(self, prefix: str) -> None:
        self.active = True
        self._prefix = prefix
        self._open: list[_Condition] = []

    def begin(self, test: Callable[[], bool], location: Location) -> None:
        outer = self.active
        self.active = outer and test()
        self._open.append(_Condition(location, outer, settled=self.active or not outer))

    def otherwise(self, test: Callable[[], bool] | None) -> None:
        """Start an `else if`, or with no test an `else`."""
        condition = self._innermost("else")
        if condition.had_else:
            raise InputError(f"this follows the {self._prefix}else of line {condition.location.line}'s condition")
        condition.had_else = test is None
        self.active = not condition.settled and (test is None or test())
        condition.settled |= self.active

    def end(self) -> None:
        self.active = self._innermost("endif").outer
        self._open.pop()

    def finish(self) -> None:
        if self._open:
            raise InputError(f"this condition has no {self._prefix}endif", self._open[-1].location)

    def _innermost(self, word: str) -> "_Condition":
        if not self._open:
            raise InputError(f"{self._prefix}{word} without {self._prefix}if")
        return self._open[-1]


class _Condition:
    __slots__ = ("had_else", "location", "outer", "settled")

    def __init__(self, location: Location, outer: bool, settled: bool) -> None:
        self.location = location
        self.outer = outer  # whether the text around it is active
        self.settled = settled  # whether no later branch can be taken
        self.had_else = False
