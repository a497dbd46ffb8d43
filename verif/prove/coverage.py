"""Once every store is known to be right: each cell that no store reaches must be right as it is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from verif.engine.session import Session
from verif.engine.writes import Path, Repeat, Write, any_covers, mentions, unknown_cells
from verif.spec.storage import Storage
from verif.terms import Facts, Term, Value, and_, expand, ge, le, linear, lt, or_, span, substitute, within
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
        passes, first = loop.passes, _lowest(loop, loop.passes.total)
        every_row = and_(le(first, 0), ge(first + passes.total, storage.rows))
        alone = abs(loop.stride) == 1 and all(write.loops and write.loops[0] == loop for write in writes)
        if alone and _conjuncts(passes.entry.guard) <= known and session.holds(facts, every_row):
            for inner in passes.paths:
                check_unwritten(session, inner, storage, loop.start + loop.stride * passes.counter)
            return
    own, length = [write for write in writes if write.row == row], buffer.length(row)
    runs, complete = _runs(session, own)
    if _join_up(session, facts, runs, length):
        return
    if complete and len(own) == len(writes) and _each_is_continued(session, facts, runs, length):
        return
    for cell in unknown_cells([write.index for write in writes], 0, span(buffer.length(row))[1]):
        fine = or_(any_covers(writes, buffer, row, cell), storage.accepts(row, cell, buffer.content(row, cell)))
        here = facts.given(and_(within(row, 0, storage.rows), within(cell, 0, buffer.length(row))))
        session.require(here, expand(fine), f"{buffer.name} may differ from the spec", None)


def _lowest(loop: Repeat, total: Value) -> Value:
    return loop.start if loop.stride > 0 else loop.start + loop.stride * (total - 1)


def _runs(session: Session, writes: Sequence[Write]) -> tuple[list[Run], bool]:
    """Runs that these writes to one row make, and whether that is all that they write."""
    runs, complete = [], True
    bodies: dict[tuple[Repeat, Value, Value], set[int]] = {}  # the cells of a pass, counted from the loop's start
    for write in writes:
        if not write.loops:
            runs.append(Run(write.facts, write.index, write.index + len(write.values)))
            continue
        loop, passes = write.loops[0], write.loops[0].passes
        counter, total, entry = passes.counter, passes.total, passes.entry
        extra = _conjuncts(write.facts.guard) - _conjuncts(and_(entry.guard, within(counter, 0, total)))
        varying = {condition for condition in extra if mentions(condition, counter)}
        guard = and_(*extra - varying)
        total -= loop.chunk * bool(varying)  # after a test for the end, only the last pass is in doubt
        early = and_(guard, within(counter, 0, total))
        if loop.by_row or (varying and not session.holds(entry.given(early), and_(*varying), patient=False)):
            complete = False
            continue
        if varying and not session.holds(write.facts, lt(counter, total), patient=False):
            made, first = substitute(and_(ge(counter, 0), *extra), {counter: total}), loop.start + loop.stride * total
            runs.append(Run(entry.choose(made), first, first + len(write.values)))
        offset = linear(loop.start)[1]
        cells = bodies.setdefault((loop._replace(start=loop.start - offset), total, guard), set())
        cells.update(range(offset, offset + len(write.values)))
    for (loop, total, guard), cells in bodies.items():
        width, entry = abs(loop.stride), loop.passes.entry
        if len(cells) == width == max(cells) + 1 - min(cells):
            start = _lowest(loop, total) + min(cells)
            runs.append(Run(entry if guard == 1 else entry.choose(guard), start, start + width * total))
        else:
            complete = False
    return runs, complete


def _join_up(session: Session, facts: Facts, runs: Sequence[Run], length: Value) -> bool:
    """Whether the runs that surely happen on a path plainly join up to cover a whole row."""
    known = _conjuncts(facts.guard)
    sure = [run for run in runs if _conjuncts(run.facts.guard) <= known]
    covered: Value = 0
    while run := next((run for run in sure if session.plainly(facts, le(run.start, covered))), None):
        sure.remove(run)
        covered = run.stop
    return session.plainly(facts, ge(covered, length))


def _each_is_continued(session: Session, facts: Facts, runs: Sequence[Run], length: Value) -> bool:
    """The first cell to be missed would be cell 0, or just after a run. Those are easy questions."""

    def reached(cell: Value) -> Value:
        return or_(lt(cell, 0), ge(cell, length), *[and_(r.facts.guard, within(cell, r.start, r.stop)) for r in runs])

    ends = [(facts, 0), *[(run.facts.given(and_(facts.guard, lt(run.start, run.stop))), run.stop) for run in runs]]
    return all(session.holds(path, reached(cell)) for path, cell in ends)
