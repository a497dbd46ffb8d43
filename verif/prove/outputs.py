"""The postcondition: every cell of every output ends as the spec allows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from verif.engine.session import Session, Suspicion
from verif.engine.state import State, all_writes
from verif.engine.writes import Path, Repeat, Write, any_covers, content_after, unknown_cells
from verif.spec.storage import Storage
from verif.terms import Facts, Term, Value, and_, expand, ge, implies, le, not_, or_, span, var, within
from verif.terms.core import AND

_FEW_ASSIGNMENTS = 8  # a spec with more is driven by its data, and later stores may put earlier ones right
_FEW_ROWS = 16  # of a matrix, which are then checked one by one


def check_output(session: Session, facts: Facts, storage: Storage, ends: Sequence[State]) -> None:
    """One unknown cell stands for them all. But mostly it is quicker to show that each store is right by itself."""
    buffer = storage.buffer
    writes = [write for write in all_writes(ends) if write.buffer is buffer]
    row = 0 if buffer.rows is None else storage.generic[0] if storage.generic else var("row", 0, span(buffer.rows)[1])
    message = f"{buffer.name} may differ from the spec"
    if len(storage.assigned) <= _FEW_ASSIGNMENTS and all(_is_right(session, storage, write) for write in writes):
        for end in ends:
            _check_unwritten(session, Path(end.facts, end.writes), storage, row)
        return
    for band, cell, inside in _cells(storage, row):
        here = facts.given(and_(within(row, 0, storage.rows), inside))
        if not here.impossible:
            near = [write for write in writes if band is None or write.band in (None, band)]
            fine = storage.accepts(row, cell, content_after(near, buffer, row, cell))
            session.require(here, expand(fine), message, None)


def _cells(storage: Storage, row: Value) -> Iterator[tuple[int | None, Value, Value]]:
    """Unknown cells that stand for all, each with its row in a matrix, and the condition that it exists."""
    buffer, length = storage.buffer, storage.buffer.length(row)
    if (width := buffer.width) is not None:
        rows = span(storage.matrix_rows)[1]
        if rows <= _FEW_ROWS:
            column = var("column", 0, max(span(width)[1] - 1, 1))
            for number in range(rows):
                yield (
                    number,
                    number * width + column,
                    and_(within(column, 0, width), ge(storage.matrix_rows, number + 1)),
                )
            return
    cell = var("cell", 0, max(span(length)[1] - 1, 1))
    yield None, cell, within(cell, 0, length)


def _is_right(session: Session, storage: Storage, write: Write) -> bool:
    """Whether a write gives each of its cells a value that the cell may end with."""
    length, facts = storage.buffer.length(write.row), write.facts
    lanes = []
    for lane, value in enumerate(write.values):
        cell = write.index + lane
        right = facts.simplify(expand(storage.accepts(write.row, cell, value)))
        lanes.append(1 if right == 1 else implies(within(cell, 0, length), right))
    if session.holds(facts, and_(*lanes)):
        return True
    session.report(Suspicion((*facts.conditions, not_(and_(*lanes))), "", write.location, hint=True))
    return False


def _conjuncts(condition: Value) -> set[Value]:
    return set(condition.args) if isinstance(condition, Term) and condition.op == AND else {condition} - {1}


def _check_unwritten(session: Session, path: Path, storage: Storage, row: Value) -> None:
    """On a path, each cell of a row is written or may stay as it is. A loop over all rows is taken path by path."""
    buffer, facts = storage.buffer, path.facts
    writes = [write for write in path.writes if write.buffer is buffer]
    known = _conjuncts(facts.guard)
    for loop in {write.loops[0]: None for write in writes if write.loops and write.loops[0].by_row}:
        passes, first = loop.passes, _lowest(loop, 1)
        every_row = and_(le(first, 0), ge(first + passes.total, storage.rows))
        if abs(loop.stride) == 1 and _conjuncts(passes.entry.guard) <= known and session.holds(facts, every_row):
            if all(write.loops and write.loops[0] == loop for write in writes):
                for inner in passes.paths:
                    _check_unwritten(session, inner, storage, loop.start + loop.stride * passes.counter)
                return
    if _join_up(facts, [write for write in writes if write.row == row], buffer.length(row)):
        return
    for cell in unknown_cells([write.index for write in writes], 0, span(buffer.length(row))[1]):
        fine = or_(any_covers(writes, buffer, row, cell), storage.accepts(row, cell, buffer.content(row, cell)))
        here = facts.given(and_(within(row, 0, storage.rows), within(cell, 0, buffer.length(row))))
        session.require(here, expand(fine), f"{buffer.name} may differ from the spec", None)


def _lowest(loop: Repeat, width: int) -> Value:
    return loop.start if loop.stride > 0 else loop.start - width * (loop.passes.total - 1)


def _join_up(facts: Facts, writes: Sequence[Write], length: Value) -> bool:
    """Whether the writes that surely happen on a path plainly join up to cover a whole row."""
    known = _conjuncts(facts.guard)
    pieces = []
    for write in writes:
        start, width, needs = write.index, len(write.values), _conjuncts(write.facts.guard) - known
        stop = start + width
        if write.loops:
            loop = write.loops[0]
            needs -= _conjuncts(within(loop.passes.counter, 0, loop.passes.total))
            if loop.by_row or abs(loop.stride) != width:
                continue
            start = _lowest(loop, width)
            stop = start + width * loop.passes.total
        if not needs:
            pieces.append((start, stop))
    covered: Value = 0
    while piece := next((piece for piece in pieces if facts.simplify(le(piece[0], covered)) == 1), None):
        pieces.remove(piece)
        covered = piece[1]
    return facts.simplify(ge(covered, length)) == 1
