"""The symbols of one source file: labels, numeric labels and `.equ` names."""

from collections.abc import Hashable
from typing import NamedTuple

from verif.asm.expression import Deferred, Linear, Value, is_symbol, substitute, unknown
from verif.asm.limits import NESTING, too_deep
from verif.errors import InputError, Location


class Parameter(NamedTuple):
    """An unknown that stays one: a parameter of a fragment."""

    name: str


class Symbols:
    """A name that is used before it is defined evaluates to an unknown, its own name, until `settle`."""

    def __init__(self) -> None:
        self.values: dict[str, Value] = {}
        self.places: dict[str, Location] = {}
        self.labels: set[str] = set()
        self.exported: set[str] = set()
        self._numeric: dict[str, int] = {}  # how often each numeric label has been defined
        self._used_early: set[str] = set()
        self._settled: dict[str, Value] = {}

    def lookup(self, name: str) -> Value:
        value = self.values.get(name)
        if value is not None:
            return value
        if name[0].isdigit():
            number = name[:-1].lstrip("0")
            seen = self._numeric.get(number, 0)
            if name[-1] == "f":
                return unknown(f"{name[:-1].lstrip('0')}:{seen}")
            if not seen:
                raise InputError(f"there is no label {name[:-1]}: before this line")
            return self.values[f"{number}:{seen - 1}"]
        self._used_early.add(name)
        return unknown(name)

    def is_defined(self, name: str) -> bool:
        _check_name(name)
        return name in self.values

    def label(self, name: str, address: Linear, location: Location) -> None:
        if name.isdigit():
            if name != "0" and name[0] == "0":
                raise InputError(f"a numeric label cannot start with 0: {name}")
            number = name.lstrip("0")
            seen = self._numeric.get(number, 0)
            self._numeric[number] = seen + 1
            self.values[f"{number}:{seen}"] = address
            return
        if self.is_defined(name):
            raise self._defined_twice(name)
        self.labels.add(name)
        self.values[name], self.places[name] = address, location

    def assign(self, name: str, value: Value, location: Location) -> None:
        if self.is_defined(name) and (name in self.labels or self.values[name] != value):
            # Assemblers disagree on which value an earlier use sees, unless that use could be a number at once.
            if name in self._used_early:
                raise InputError(f"{name} is used before it is defined, so it cannot be given a second value")
            if not isinstance(self.values[name], int):
                raise self._defined_twice(name)
        self.values[name], self.places[name] = value, location

    def settle(self, value: Value, depth: int = 0) -> Value:
        """`value` at the end of the file. Names that are left in it are defined elsewhere, or nowhere."""

        def meaning(name: Hashable) -> Value:
            if not isinstance(name, str):
                return unknown(name)
            if name not in self.values:
                if ":" in name:
                    raise InputError(f"there is no label {name.partition(':')[0] or 0}: after this line")
                if name.startswith(".L"):
                    raise InputError(f"the local label {name} is not defined")
                return unknown(name)
            if name not in self._settled:
                if depth >= NESTING:
                    raise too_deep(f"{name} is defined by itself, or by symbols")
                definition = self.values[name]
                levels = 1 + (definition.size // 4 if isinstance(definition, Deferred) else 0)
                self._settled[name] = self.settle(definition, depth + levels)
            return self._settled[name]

        return substitute(value, meaning)

    def _defined_twice(self, name: str) -> InputError:
        return InputError(f"{name} is already defined, at {self.places[name]}")


def _check_name(name: str) -> None:
    if name == "." or not is_symbol(name):
        raise InputError(f"bad symbol name: {name}" if name else "a symbol name is missing")
