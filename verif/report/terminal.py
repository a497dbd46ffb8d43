"""Results, traces and listings as text. Nothing here ends with a newline."""

from __future__ import annotations

from typing import TYPE_CHECKING

from verif.report import wording
from verif.report.layout import labelled, paint, table

if TYPE_CHECKING:
    from collections.abc import Sequence

    from verif.replay.counterexample import Counterexample
    from verif.replay.outcome import Run
    from verif.result import Result


def result(result: Result, color: bool = False) -> str:
    heading = [
        (result.verdict.ljust(7), result.verdict),
        (result.name, "bold"),
        (wording.duration(result), "dim"),
        ("" if result.path == result.name else wording.source(result), ""),
    ]
    rows = [("bounds", wording.bounds(result.bounds))] if result.bounds else []
    rows += wording.notes(result)
    body = _failure(result.counterexample, None, rows, color) if result.counterexample else labelled(rows, color)
    return "\n".join(table([heading], color) + [line and f"  {line}" for line in body])


def counterexample(found: Counterexample, run: Run | None = None, color: bool = False) -> str:
    """A counterexample by itself. `run` is its replay, if there is one already, perhaps on other code."""
    return "\n".join(_failure(found, run, [], color))


def summary(results: Sequence[Result], color: bool = False) -> str:
    counts = [paint(f"{number} {verdict}", verdict, color) for verdict, number in wording.tally(results).items()]
    text = ", ".join(counts) or "nothing to prove"
    if safety := sum(result.verdict == "proved" and result.scope == "safety" for result in results):
        text += f" ({wording.count(safety, 'proof')} of safety only)"
    if len(results) > 1:
        for verdict in wording.FAILURES:
            if names := [result.name for result in results if result.verdict == verdict]:
                text += f"\n{paint(verdict, verdict, color)}: {wording.printable(' '.join(names))}"
    return text


def listing(results: Sequence[Result], color: bool = False) -> str:
    """Specs that have not been run: the verdicts are ignored."""
    rows = [
        [(r.name, "bold"), (wording.source(r), ""), (r.symbol, "dim"), (wording.bounds(r.bounds), "")] for r in results
    ]
    return "\n".join(table(rows, color))


def trace(run: Run, color: bool = False) -> str:
    """Each step's number, context, source line and changes. The interpreter has folded long loops."""
    from verif.report import drawing

    return "\n".join(drawing.trace(run, color))


def _failure(found: Counterexample, run: Run | None, rows: list[wording.Row], color: bool) -> list[str]:
    from verif.report import drawing
    from verif.report.failure import explain

    failure = explain(found, run)
    lines = labelled(rows + failure.rows(), color)
    for picture in drawing.pictures(failure, color):
        lines += ["", *picture]
    if failure.reproduce:
        lines += ["", *labelled([("replay", failure.reproduce)], color)]
    return lines
