"""One concrete run of a codelet: everything that it starts with, and what it must leave behind."""

from dataclasses import dataclass, field
from typing import Literal

from verif.errors import Location

Entry = Literal["worker", "multi", "supervisor", "fragment"]


@dataclass(frozen=True)
class Region:
    """A named piece of tile memory. Only outputs (rounded out to words) and a context's own stack may be written."""

    name: str  # "out", "a[3]", "vertex state", "worker 2 stack"
    role: Literal["state", "table", "input", "output", "stack"]
    address: int
    content: bytes  # at entry
    element: str = "uchar"  # bool char uchar schar short ushort half float int uint longlong ulonglong
    columns: int | None = None  # elements in a row, if it is a matrix
    owner: int | None = None  # the context whose stack and scratch this is
    expected: bytes | None = None  # at exit, for an output
    unspecified: tuple[tuple[int, int], ...] = ()  # byte ranges [start, stop) of `expected` that may hold anything


@dataclass(frozen=True)
class Case:
    """Contexts are numbered: workers 0-5, the supervisor 6. A fragment runs on `worker` until it runs out of code."""

    target: str
    entry: Entry
    symbol: str
    regions: tuple[Region, ...]
    worker: int = 0  # the one that runs a "worker" or "fragment" entry
    registers: dict[int, dict[int, int]] = field(default_factory=dict)  # at entry, by context and slot; else zero
    background: int = 0xA5  # every byte outside the regions, except
    stray_bytes: dict[int, int] = field(default_factory=dict)  # these, by address
    choices: dict[str, str | int] = field(default_factory=dict)  # for each undocumented fact, a guess's name or a value
    immediates: dict[str, int] = field(default_factory=dict)  # a fragment's parameters
    expected_registers: dict[int, int] = field(default_factory=dict)  # at exit, by slot: a fragment's results
    scratch_registers: tuple[int, ...] = ()  # the other slots that a fragment may change
    expected_status: int | None = None  # of each worker's exit
    inputs: dict[str, str] = field(default_factory=dict)  # the spec's arguments as a person reads them; may span lines


@dataclass(frozen=True)
class Fault:
    """The first thing that went wrong in a run."""

    kind: str  # "wrong-output", "stray-write", "unmapped", "misaligned", "race", "convention", "rpt-count", ...
    message: str
    location: Location | None = None
    context: int | None = None
    address: int | None = None
    other_location: Location | None = None  # the other side of a race
    other_context: int | None = None
    facts: tuple[str, ...] = ()  # undocumented behaviour that the fault depends on, with the choice made
