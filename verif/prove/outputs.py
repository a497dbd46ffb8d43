"""The postcondition: every cell of every output ends as the spec allows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from verif.engine.runs import possible_on
from verif.engine.session import Session, Suspicion
from verif.engine.state import State, all_writes
from verif.engine.writes import Path, Write, any_covers, content_after
from verif.prove.coverage import check_unwritten
from verif.spec.storage import Storage
from verif.terms import Facts, Value, and_, eq, expand, implies, not_, or_, span, var, within

_FEW_ASSIGNMENTS = 8  # a spec with more is driven by its data, and later stores may put earlier ones right
_FEW_LINES = 16  # of a matrix, which are then checked one by one


def check_output(session: Session, facts: Facts, storage: Storage, ends: Sequence[State]) -> None:
    """One unknown cell stands for them all. But mostly it is quicker to show that each store is right by itself."""
    buffer = storage.buffer
    writes = [write for write in all_writes(ends) if write.buffer is buffer]
    row = 0 if buffer.rows is None else storage.generic[0] if storage.generic else var("row", 0, span(buffer.rows)[1])
    message = f"{buffer.name} may differ from the spec"
    if len(storage.assigned) <= _FEW_ASSIGNMENTS and all(_is_right(session, storage, w, writes) for w in writes):
        for end in ends:
            check_unwritten(session, Path(end.facts, end.writes), storage, row)
        return
    cases = [eq(share, n) for share in list(session.shares)[:1] for n in range(share.low, share.high + 1)] or [1]
    for cell, case in product(_cells(storage, row), cases):
        here = facts.given(and_(within(row, 0, storage.rows), buffer.contains(row, cell), case))
        if not here.impossible:
            fine = storage.accepts(row, cell, content_after(writes, buffer, row, cell))
            session.require(here, expand(fine), message, None)


def _cells(storage: Storage, row: Value) -> Iterator[Value]:
    """Unknown cells that together stand for all."""
    buffer = storage.buffer
    place = [var("cell", 0, max(span(size)[1] - 1, 1)) for size in buffer.sizes(row)]
    if len(place) == 2 and (lines := span(buffer.sizes(row)[0])[1]) <= _FEW_LINES:
        yield from (buffer.index(line, place[1]) for line in range(lines))
    else:
        yield buffer.index(*place)


def _is_right(session: Session, storage: Storage, write: Write, writes: list[Write]) -> bool:
    """Whether a write gives each of its cells a value that the cell may end with, unless a later one replaces it."""
    facts, lanes = write.facts, []
    for lane, value in enumerate(write.values):
        cell = write.index + lane
        right = expand(storage.accepts(write.row, cell, value))
        lanes.append(1 if session.plainly(facts, right) else implies(storage.buffer.contains(write.row, cell), right))
    if write.buffer.has_lines and len(storage.assigned) > 1 and any(lane != 1 for lane in lanes):
        own = [other for other in writes if other.store.context == write.store.context]
        later = possible_on(facts, [other for other in own if other.serial > write.serial])
        lanes = [or_(x, any_covers(later, write.buffer, write.row, write.index + n)) for n, x in enumerate(lanes)]
    if session.holds_by_cases(facts, and_(*lanes)):
        return True
    if all(assignment.guard == 1 or storage.generic for assignment in storage.assigned):  # so probably a real fault
        session.report(Suspicion((*facts.conditions, not_(and_(*lanes))), "", write.store.location, hint=True))
    return False
