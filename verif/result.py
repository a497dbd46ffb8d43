"""What verif is asked, and what it answers. Every report is a view of a `Result`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from verif.errors import Location

if TYPE_CHECKING:
    from verif.replay.counterexample import Counterexample

Verdict = Literal["proved", "refuted", "unknown", "error", "ok", "tested"]  # the last two are no proofs
Bounds = dict[str, tuple[int, int]]


@dataclass(frozen=True)
class Options:
    """Everything but the spec that a verdict depends on."""

    root: str | None = None  # None: the bundled codelets
    bounds: Bounds = field(default_factory=dict)  # replace the defaults of the same name
    includes: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE
    target: str = "ipu2"
    cross_check: bool = False
    smt2: str | None = None  # a folder for the queries
    summaries: bool = True  # False unrolls every loop


@dataclass
class Result:
    name: str
    verdict: Verdict
    symbol: str
    path: str  # of the source, relative to the root
    sha256: str | None = None
    bundled: bool = False
    scope: Literal["functional", "safety"] = "functional"
    bounds: Bounds = field(default_factory=dict)
    seconds: float = 0.0
    message: str | None = None  # why it is unknown or an error
    location: Location | None = None  # of that
    counterexample: Counterexample | None = None
    facts: tuple[str, ...] = ()  # the inferred hardware facts that the verdict relies on, by id
    assumptions: tuple[str, ...] = ()  # anything else that it takes on trust, as sentences
    files: dict[str, str] = field(default_factory=dict)  # the SHA-256 of every source file read, by path
    reached: dict[str, list[int]] = field(default_factory=dict)  # source lines that some input executes, by path
    extra: dict[str, Any] = field(default_factory=dict)  # further JSON fields: "limit", "mutants", "cross_checked"
