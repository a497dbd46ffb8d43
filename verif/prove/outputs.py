"""The postcondition: every cell of every output ends as the spec allows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from verif.engine.session import Session, Suspicion
from verif.engine.state import State, all_writes
from verif.engine.writes import Path, Write, content_after
from verif.prove.coverage import check_unwritten
from verif.spec.storage import Storage
from verif.terms import Facts, Term, Value, and_, eq, expand, ge, implies, linear, not_, span, subterms, var, within
from verif.terms.core import APP, GE, ITE

_FEW_ASSIGNMENTS = 8  # a spec with more is driven by its data, and later stores may put earlier ones right
_FEW_ELEMENTS = 64
_FEW_ROWS = 16  # of a matrix, which are then checked one by one


def check_output(session: Session, facts: Facts, storage: Storage, ends: Sequence[State]) -> None:
    """One unknown cell stands for them all. But mostly it is quicker to show that each store is right by itself."""
    buffer = storage.buffer
    writes = [write for write in all_writes(ends) if write.buffer is buffer]
    row = 0 if buffer.rows is None else storage.generic[0] if storage.generic else var("row", 0, span(buffer.rows)[1])
    message = f"{buffer.name} may differ from the spec"
    if len(storage.assigned) <= _FEW_ASSIGNMENTS and all(_is_right(session, storage, write) for write in writes):
        for end in ends:
            check_unwritten(session, Path(end.facts, end.writes), storage, row)
        return
    cases = [eq(share, n) for share in list(session.shares)[:1] for n in range(share.low, share.high + 1)] or [1]
    for (band, cell, inside), case in product(_cells(storage, row), cases):
        here = facts.given(and_(within(row, 0, storage.rows), inside, case))
        if not here.impossible:
            near = [write for write in writes if band is None or write.band in (None, band)]
            fine = storage.accepts(row, cell, content_after(near, buffer, row, cell))
            session.require(here, expand(fine), message, None)


def _cells(storage: Storage, row: Value) -> Iterator[tuple[int | None, Value, Value]]:
    """Unknown cells that stand for all, each with its row in a matrix, and the condition that it exists."""
    buffer, length = storage.buffer, storage.buffer.length(row)
    if (width := buffer.width) is not None:
        rows = span(buffer.height)[1]
        if rows <= _FEW_ROWS:
            column = var("column", 0, max(span(width)[1] - 1, 1))
            for number in range(rows):
                yield (
                    number,
                    number * width + column,
                    and_(within(column, 0, width), ge(buffer.height, number + 1)),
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
        right = expand(storage.accepts(write.row, cell, value))
        lanes.append(1 if session.plainly(facts, right) else implies(within(cell, 0, length), right))
    if _holds_by_cases(session, facts, and_(*lanes)):
        return True
    if all(assignment.guard == 1 or storage.generic for assignment in storage.assigned):  # so probably a real fault
        session.report(Suspicion((*facts.conditions, not_(and_(*lanes))), "", write.location, hint=True))
    return False


def _holds_by_cases(session: Session, facts: Facts, condition: Value, depth: int = 3) -> bool:
    """A pipelined loop's first passes use what its prologue loaded. Taken apart, each case mostly simplifies away."""
    tests = (term.args[0] for term in subterms([facts.simplify(condition)]) if term.op == ITE)
    test = next(filter(_is_at_least_a_few, tests), None) if depth and not facts.impossible else None
    if test is None:
        return session.holds(facts, condition)
    return all(_holds_by_cases(session, facts.given(side), condition, depth - 1) for side in (test, not_(test)))


def _is_at_least_a_few(test: Term) -> bool:
    parts, constant = linear(test.args[0] if test.op == GE else 0)
    return len(parts) == 1 and next(iter(parts)).op == APP and -_FEW_ELEMENTS <= constant < 0
