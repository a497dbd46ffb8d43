"""Once every store is known to be right: each cell that no store reaches must be right as it is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from verif.engine.session import Session
from verif.engine.writes import Path, Repeat, Write, any_covers, mentions, unknown_cells
from verif.spec.storage import Storage
from verif.terms import Facts, Term, Value, and_, expand, ge, le, lt, or_, span, within
from verif.terms.core import AND


class Run(NamedTuple):
    """The cells from `start` up to `stop`, which are all written on a path."""

    facts: Facts
    start: Value
    stop: Value


def _conjuncts(condition: Value) -> set[Value]:
    return set(condition.args) if isinstance(condition, Term) and condition.op == AND else {condition} - {1}


def check_unwritten(session: Session, path: Path, storage: Storage, row: Value) -> None:
    """On a path, each cell of a row is written or may stay as it is. A loop over all rows is taken path by path."""
    buffer, facts = storage.buffer, path.facts
    writes = [write for write in path.writes if write.buffer is buffer]
    known = _conjuncts(facts.guard)
    for loop in {write.loops[0]: None for write in writes if write.loops and write.loops[0].by_row}:
        passes, first = loop.passes, _lowest(loop, 1)
        every_row = and_(le(first, 0), ge(first + passes.total, storage.rows))
        alone = abs(loop.stride) == 1 and all(write.loops and write.loops[0] == loop for write in writes)
        if alone and _conjuncts(passes.entry.guard) <= known and session.holds(facts, every_row):
            for inner in passes.paths:
                check_unwritten(session, inner, storage, loop.start + loop.stride * passes.counter)
            return
    runs, length = [_run(write) for write in writes if write.row == row], buffer.length(row)
    if _join_up(facts, [run for run in runs if run], length):
        return
    if len(runs) == len(writes) and all(runs) and _each_is_continued(session, facts, [*filter(None, runs)], length):
        return
    for cell in unknown_cells([write.index for write in writes], 0, span(buffer.length(row))[1]):
        fine = or_(any_covers(writes, buffer, row, cell), storage.accepts(row, cell, buffer.content(row, cell)))
        here = facts.given(and_(within(row, 0, storage.rows), within(cell, 0, buffer.length(row))))
        session.require(here, expand(fine), f"{buffer.name} may differ from the spec", None)


def _lowest(loop: Repeat, width: int) -> Value:
    return loop.start if loop.stride > 0 else loop.start - width * (loop.passes.total - 1)


def _run(write: Write) -> Run | None:
    width = len(write.values)
    if not write.loops:
        return Run(write.facts, write.index, write.index + width)
    loop, passes = write.loops[0], write.loops[0].passes
    extra = _conjuncts(write.facts.guard) - _conjuncts(
        and_(passes.entry.guard, within(passes.counter, 0, passes.total))
    )
    if loop.by_row or abs(loop.stride) != width or any(mentions(condition, passes.counter) for condition in extra):
        return None
    facts = passes.entry.choose(and_(*extra)) if extra else passes.entry
    return Run(facts, _lowest(loop, width), _lowest(loop, width) + width * passes.total)


def _join_up(facts: Facts, runs: Sequence[Run], length: Value) -> bool:
    """Whether the runs that surely happen on a path plainly join up to cover a whole row."""
    known = _conjuncts(facts.guard)
    sure = [run for run in runs if _conjuncts(run.facts.guard) <= known]
    covered: Value = 0
    while run := next((run for run in sure if facts.simplify(le(run.start, covered)) == 1), None):
        sure.remove(run)
        covered = run.stop
    return facts.simplify(ge(covered, length)) == 1


def _each_is_continued(session: Session, facts: Facts, runs: Sequence[Run], length: Value) -> bool:
    """The first cell to be missed would be cell 0, or just after a run. Those are easy questions."""

    def reached(cell: Value) -> Value:
        return or_(lt(cell, 0), ge(cell, length), *[and_(r.facts.guard, within(cell, r.start, r.stop)) for r in runs])

    ends = [(facts, 0), *[(run.facts.given(and_(facts.guard, lt(run.start, run.stop))), run.stop) for run in runs]]
    return all(session.holds(path, reached(cell)) for path, cell in ends)
