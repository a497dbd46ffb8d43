"""The run of a spec function that is in progress: what it has assumed, promised and drawn so far."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NamedTuple

from verif.errors import InputError, Location
from verif.models.target import Target
from verif.terms import Function, Value, and_, implies

_PACKAGE = os.path.dirname(__file__)


class Bound(NamedTuple):
    """How far a proof looks, both ends included, and why the default ends there."""

    low: int
    high: int
    why: str = ""


class Block:
    """The body of a `when` or a loop. What is computed in it means nothing outside it."""

    open = True


class Claim(NamedTuple):
    condition: Value
    message: str
    location: Location


class Run:
    def __init__(self, bounds: dict[str, tuple[int, int]], target: Target, concrete: bool) -> None:
        self.bounds, self.target, self.concrete = bounds, target, concrete
        self.loops = 0  # that have started and not finished
        self.skipped = False  # whether the bounds left some loop no steps, so that its body never ran
        self.at_entry = False  # whether an extent is being worked out, which sees nothing that the spec has assigned
        self.guards: list[Value] = []
        self.block = Block()
        self.contract: list[Claim] = []  # with the bounds on data
        self.ensures: list[Claim] = []
        self.indexings: list[Claim] = []  # that the spec itself stays within its arrays
        self.instances: dict[str, list[tuple[Value, Value]]] = {name: [] for name in bounds}  # (guard, value)
        self.quotients: list[tuple[Value, Value]] = []  # (dividend, divisor) of each division by an unknown
        self.drawings: dict[str, dict[tuple[int, int], str]] = {}
        self.generic: Value | None = None  # the row that a loop over all rows is at
        self.generics: dict[Value, tuple[Value, Value]] = {}  # two unknown rows for each count of rows
        self.universals: list[Claim] = []  # the rest of the contract: conditions on every element or row
        self.samples: list[Value] = []  # a few instances of each of those

    @property
    def guard(self) -> Value:
        return and_(*self.guards)

    @contextmanager
    def nested(self) -> Iterator[list[Value]]:
        """A new block. Yields the guards, to which it may add."""
        outer, depth = self.block, len(self.guards)
        block = self.block = Block()
        try:
            yield self.guards
        finally:
            block.open, self.block = False, outer
            del self.guards[depth:]

    def claim(self, condition: Value, message: str = "") -> Claim:
        return Claim(implies(self.guard, condition), message, here())

    def apply(self, function: Function, *arguments: Value) -> Value:
        compute: Callable[..., Value] = function.concrete if self.concrete and function.concrete else function
        return compute(*arguments)

    def bound(self, name: str) -> tuple[int, int]:
        if name not in self.bounds:
            raise InputError(f"the spec uses a bound named {name!r}, which is not among its bounds")
        return self.bounds[name]


active: list[Run] = []


def current() -> Run:
    if not active:
        raise InputError("this can be used only in the body of a spec")
    return active[-1]


def _spec_frame() -> FrameType:
    frame: FrameType = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith((_PACKAGE + os.sep, "<frozen")):
        frame = frame.f_back
    return frame


def here() -> Location:
    """The line of the spec that is running."""
    frame = _spec_frame()
    return Location(frame.f_code.co_filename, frame.f_lineno)


def python_tallies() -> dict[str, object]:
    """The spec's variables that could be counting passes of a loop: plain numbers, and the sizes of containers."""
    local = _spec_frame().f_locals.items()
    sizes = {name: len(value) for name, value in local if isinstance(value, list | tuple | dict | set)}
    return {**{name: value for name, value in local if isinstance(value, int | float | str)}, **sizes}
