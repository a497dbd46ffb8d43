"""The phrases that all reports share. A proof's report needs nothing else, so this imports next to nothing."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from verif.errors import Location
    from verif.result import Bounds, Result

Row = tuple[str, str]  # a label, and text that may span lines

FAILURES = ("refuted", "unknown", "error")
VERDICTS = ("proved", "ok", "tested", *FAILURES)
SAFETY_ONLY = "safety only: no fault, stray write, race or broken calling convention. The outputs were not checked."
_BASELINE = {
    "known": "a known failure",
    "new": "a new failure",
    "gone": "listed as a known failure, but proved: update the baseline",
}


def printable(text: str) -> str:
    """`text` with control characters and undecodable bytes escaped: terminals obey them, and XML forbids them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def duration(result: Result) -> str:
    return "cached" if result.extra.get("cached") else f"{result.seconds:.2f} s"


def bounds(ranges: Bounds) -> str:
    return ", ".join(f"{name} {span(low, high)}" for name, (low, high) in ranges.items())


def span(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}..{high}"


def assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())


def source(result: Result) -> str:
    return f"{result.path} (bundled)" if result.bundled else result.path


def macro_calls(location: Location) -> list[str]:
    return [f"in macro {name}, called at {path}:{line}" for name, path, line in location.macros]


def tally(results: Iterable[Result]) -> dict[str, int]:
    """How many results have each verdict that occurs, best first."""
    counts: Counter[str] = Counter(result.verdict for result in results)
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}


def totals(results: Iterable[Result]) -> str:
    return ", ".join(f"{number} {verdict}" for verdict, number in tally(results).items()) or "nothing to prove"


def verdict(result: Result) -> str:
    return "proved (safety only)" if (result.verdict, result.scope) == ("proved", "safety") else result.verdict


def failures_first(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: result.verdict not in FAILURES)


def problem(result: Result) -> tuple[str, Location | None]:
    """What stands between a result and a proof, in a sentence, and where."""
    if found := result.counterexample:
        given = f" (with {assignments(found.parameters)})" if found.parameters else ""
        return found.fault.message + given, found.fault.location
    return result.message or _BASELINE.get(result.extra.get("baseline", ""), ""), result.location


def notes(result: Result) -> list[Row]:
    """Whatever qualifies or adds to a verdict, apart from its bounds and its counterexample."""
    rows: list[Row] = []
    if result.scope == "safety":
        rows.append(("scope", SAFETY_ONLY))
    rows += [("assumes", sentence) for sentence in result.assumptions]
    for name, value in result.extra.items():
        if name == "undefined":
            rows.append(("warning", f"this file uses but does not define {', '.join(value)}"))
        elif name != "cached" and value is not None:
            rows.append((name.replace("_", "-"), _BASELINE[value] if name == "baseline" else _extra(value)))
    if result.verdict == "proved" and result.counterexample:
        rows.append(("beyond", "just above these bounds it fails:"))
    if result.message:
        rows.append(("note" if result.verdict in ("proved", "refuted", "tested") else "why", result.message))
    if result.location:
        rows.append(("at", "\n".join([str(result.location), *macro_calls(result.location)])))
    return rows


def _extra(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_extra(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return "\n".join(_extra(item) for item in value)
    return str(value)
