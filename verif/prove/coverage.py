"""Once every store is known to be right: each cell that no store reaches must be right as it is."""

from __future__ import annotations

from collections.abc import Sequence

from verif.engine.runs import Run, lowest, possible_on, runs_of
from verif.engine.session import Session
from verif.engine.writes import COLUMN, ROW, Path, Write, any_covers, mentions, unknown_columns
from verif.spec.storage import Storage
from verif.terms import Facts, Value, and_, conjuncts, eq, expand, ge, le, lt, not_, or_, span, var, within


def check_unwritten(session: Session, path: Path, storage: Storage, row: Value) -> None:
    """On a path, each cell of a row is written or may stay as it is. A loop over all rows is taken path by path."""
    buffer, facts = storage.buffer, path.facts
    writes = [write for write in path.writes if write.buffer is buffer]
    known = conjuncts(facts.guard)
    for loop in {write.loops[0]: None for write in writes if write.loops and write.loops[0].axis == ROW}:
        passes, first = loop.passes, lowest(loop, loop.passes.total)
        every_row = and_(le(first, 0), ge(first + passes.total, storage.rows))
        alone = abs(loop.stride) == 1 and all(write.loops and write.loops[0] == loop for write in writes)
        if alone and conjuncts(passes.entry.guard) <= known and session.holds(facts, every_row):
            for inner in passes.paths:
                check_unwritten(session, inner, storage, loop.start + loop.stride * passes.counter)
            return
    *counts, length = buffer.sizes(row)
    if not counts:
        own = [write for write in writes if write.row == row]
        runs, complete = runs_of(session, own)
        if _join_up(session, facts, runs, length):
            return
        if complete and len(own) == len(writes) and _each_is_continued(session, facts, runs, length):
            return
    elif _each_cell_is_followed(session, facts.given(within(row, 0, storage.rows)), storage, row, writes):
        return
    line = [var("line", 0, max(span(count)[1] - 1, 1)) for count in counts]
    for column in unknown_columns([write.index for write in writes], 0, span(length)[1]):
        cell = buffer.index(*line, column)
        fine = or_(any_covers(writes, buffer, row, cell), storage.accepts(row, cell, buffer.content(row, cell)))
        here = facts.given(and_(within(row, 0, storage.rows), buffer.contains(row, cell)))
        session.require(here, expand(fine), f"{buffer.name} may differ from the spec", None)


def _join_up(session: Session, facts: Facts, runs: Sequence[Run], length: Value) -> bool:
    """Whether the runs that surely happen on a path plainly join up to cover a whole row."""
    known = conjuncts(facts.guard)
    sure = [run for run in runs if conjuncts(run.facts.guard) <= known]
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


def _each_cell_is_followed(session: Session, facts: Facts, storage: Storage, row: Value, writes: list[Write]) -> bool:
    """Likewise in a matrix, where the first cell to be missed would start an assignment, or follow a write."""
    buffer = storage.buffer

    def reached(path: Facts, row: Value, cell: Value) -> bool:
        wanted = and_(buffer.contains(row, cell), storage.assigns(row, cell))
        if session.holds(path, not_(wanted), patient=False):
            return True
        return session.holds(path.given(wanted), any_covers(possible_on(path, writes), buffer, row, cell))

    if not all(reached(facts.given(condition), row, cell) for condition, cell in storage.first_cells(row)):
        return False
    return all(reached(_at_an_end(w).given(facts.guard), w.row, w.index + len(w.values)) for w in writes)


def _at_an_end(write: Write) -> Facts:
    """A write's path, without the passes after which its loop goes on with the very next cells."""
    if not write.loops:
        return write.facts
    passes, axis, _, stride, _ = write.loops[-1]
    varying = [*write.place[:COLUMN], *conjuncts(write.facts.guard) - conjuncts(passes.guard)]
    if (axis, stride) != (COLUMN, len(write.values)) or any(mentions(each, passes.counter) for each in varying):
        return write.facts
    return write.facts.given(eq(passes.counter + 1, passes.total))
