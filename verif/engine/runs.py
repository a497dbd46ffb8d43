"""Runs of consecutive cells that stores make."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from verif.engine.session import Session
from verif.engine.writes import COLUMN, Repeat, Write, mentions
from verif.terms import Facts, Value, and_, conjuncts, ge, linear, lt, substitute, within


class Run(NamedTuple):
    """The columns from `start` up to `stop`, which are all written on a path."""

    facts: Facts
    start: Value
    stop: Value


def lowest(loop: Repeat, total: Value) -> Value:
    return loop.start if loop.stride > 0 else loop.start + loop.stride * (total - 1)


def runs_of(session: Session, writes: Sequence[Write]) -> tuple[list[Run], bool]:
    """Runs that these writes to one line make, and whether that is all that they write, but for a last chunk."""
    runs, complete = [], True
    bodies: dict[tuple[Repeat, Value, Value], set[int]] = {}  # the cells of a pass, counted from the loop's start
    for write in writes:
        if not write.loops:
            first = write.place[COLUMN]
            runs.append(Run(write.facts, first, first + len(write.values)))
            continue
        loop, passes = write.loops[0], write.loops[0].passes
        counter, total, entry = passes.counter, passes.total, passes.entry
        extra = conjuncts(write.facts.guard) - conjuncts(passes.guard)
        varying = {condition for condition in extra if mentions(condition, counter)}
        guard = and_(*extra - varying)
        total -= loop.chunk * bool(varying)  # after a test for the end, only the last pass is in doubt
        early = and_(guard, within(counter, 0, total))
        if loop.axis != COLUMN or (varying and not session.holds(entry.given(early), and_(*varying), patient=False)):
            complete = False
            continue
        if varying and not session.holds(write.facts, lt(counter, total), patient=False):
            made, first = (
                and_(ge(total, 0), substitute(and_(*extra), {counter: total})),
                loop.start + loop.stride * total,
            )
            runs.append(Run(entry.choose(made), first, first + len(write.values)))
        offset = linear(loop.start)[1]
        cells = bodies.setdefault((loop._replace(start=loop.start - offset), total, guard), set())
        cells.update(range(offset, offset + len(write.values)))
    for (loop, total, guard), cells in bodies.items():
        width, entry = abs(loop.stride), loop.passes.entry
        if len(cells) == width == max(cells) + 1 - min(cells):
            start = lowest(loop, total) + min(cells)
            runs.append(Run(entry if guard == 1 else entry.choose(guard), start, start + width * total))
        else:
            complete = False
    return runs, complete


def possible_on(facts: Facts, writes: Sequence[Write]) -> list[Write]:
    """The writes, without some that plainly are not made on this path."""
    return [write for write in writes if facts.simplify(write.entry.guard) != 0]
