"""Places in the user's files, and the errors that name them."""

from typing import NamedTuple


class Location(NamedTuple):
    """A line of a source file, with the macro calls that led to it, innermost first."""

    path: str
    line: int
    macros: tuple[tuple[str, str, int], ...] = ()  # (macro name, path of the call, line of the call)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class VerifError(Exception):
    """Something that verif reports in a sentence, never as a traceback."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message, location)
        self.message = message
        self.location = location

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message


class InputError(VerifError):
    """Bad input: a missing file, bad assembly, a bad spec or option. The verdict is `error`."""


class Undecided(VerifError):
    """verif cannot tell whether the code is right. The verdict is `unknown`."""
