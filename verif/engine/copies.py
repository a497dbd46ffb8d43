"""A copy that many paths make in their own ways, as one write.

Code that copies any number of elements between any addresses has a path for each alignment and ragged end, and each
has several stores. Whatever later asks what memory holds would have to go through them all.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import permutations
from typing import NamedTuple

from verif.buffer import Buffer
from verif.engine.lines import under_every_name
from verif.engine.runs import runs_of
from verif.engine.session import Session
from verif.engine.state import State
from verif.engine.writes import COLUMN, PASS, Access, Passes, Store, Write
from verif.terms import Facts, Function, Term, Value, and_, conjuncts, eq, expand, le, lt, subterms, union, var, within
from verif.terms.core import APP, ITE

_FEW_PATHS = 4


class Copy(NamedTuple):
    """Each column of a line gets `source(*where, column + shift)`."""

    buffer: Buffer
    line: tuple[Value, ...]  # with the row
    source: Function
    where: tuple[Value, ...]
    shift: Value

    def value(self, column: Value) -> Value:
        return self.source(*self.where, column + self.shift)


class _Whole(Store):
    """All the stores of a copy."""


class Piece(NamedTuple):
    """The first `width` columns of each `stride`, from `start` up to `stop`."""

    start: Value
    stop: Value
    width: int = 1
    stride: int = 1


def joined(session: Session, states: Sequence[State], old: int) -> list[State]:
    """The same states, where those writes after the first `old` that make up copies are replaced by them.

    They must be all the states that some one state has led to.
    """
    lasts = {state: last for state in states if (last := _last_writes(state, old))}
    in_lanes = any(w.buffer.has_lines and w.loops and len(w.values) > 1 for last in lasts.values() for w in last)
    if session.summaries == "none" or not (in_lanes or len(states) >= _FEW_PATHS):
        return list(states)
    guess = cache(_guess)
    guesses = {state: [c for w in last if w.loops and (c := guess(w))] for state, last in lasts.items()}
    copies = list({copy: None for each in guesses.values() for copy in each})
    makes = cache(lambda write, copy: _makes(session, write, copy))
    paths: dict[tuple[Copy, Piece], list[State]] = {}
    kept = {}
    for state in sorted(lasts, key=lambda state: not guesses[state]):  # longest first
        last, facts = lasts[state], state.facts
        copy = next((copy for copy in guesses[state] or copies if all(makes(write, copy) for write in last)), None)
        if copy and (pieces := _pieces(session, facts, last)):
            kept[state] = state.writes[: -len(last)]
            for piece in _fewest(session, facts, pieces):
                same = next((old for each, old in paths if each == copy and _same(session, facts, old, piece)), piece)
                paths.setdefault((copy, same), []).append(state)
    for (copy, piece), takers in paths.items():
        facts, _ = union([state.facts for state in dict.fromkeys(takers)], [state.facts for state in states])
        write = _write(copy, piece, facts, lasts[takers[0]][0].store)
        if session.scopes:
            session.scopes[-1].accesses += _accesses(write, piece)
        kept.update({state: (*kept[state], write) for state in takers})
    return [State(s.facts, s.initial, s.cells, kept[s], s.fringes) if s in kept else s for s in states]


def _last_writes(state: State, old: int) -> list[Write]:
    """The latest writes, as far back as they are to one line and were made on this very path."""
    last: list[Write] = []
    taken = conjuncts(state.facts.guard)
    for write in reversed(state.writes[old:]):
        is_alike = not last or (write.buffer is last[0].buffer and write.place[:COLUMN] == last[0].place[:COLUMN])
        if (
            not is_alike
            or len(write.loops) > 1
            or isinstance(write.store, _Whole)
            or not conjuncts(write.entry.guard) <= taken
        ):
            break
        last.insert(0, write)
    return last


def _guess(write: Write) -> Copy | None:
    """The copy that a loop's write is part of, if it is one."""
    counter, value = write.loops[0].passes.counter, write.facts.simplify(expand(write.values[-1]))
    while isinstance(value, Term) and value.op == ITE:  # between a prologue and the loop, or within an input and beyond
        value = next((arm for arm in value.args[1:] if counter in subterms([arm])), 0)
    if isinstance(value, int) or value.op != APP or value.function.owner is not None or not value.args:
        return None
    *where, column = value.args
    shift = write.facts.simplify(column - write.place[COLUMN] - len(write.values) + 1)
    copy = Copy(write.buffer, write.place[:COLUMN], value.function, tuple(where), shift)
    return None if counter in subterms([*copy.line, *where, shift]) else copy


def _makes(session: Session, write: Write, copy: Copy) -> bool:
    """Whether a write is a part of the copy, and lies within the buffer."""
    if write.buffer is not copy.buffer:
        return False
    *line, column = write.place
    there = and_(*map(eq, line, copy.line), write.buffer.contains(write.row, write.index, len(write.values)))
    right = [eq(expand(value), copy.value(column + lane)) for lane, value in enumerate(write.values)]
    return session.holds(write.facts, there) and session.holds_by_cases(write.facts, and_(*right))


def _holds(session: Session, facts: Facts, condition: Value) -> bool:
    return facts.simplify(condition) != 0 and session.holds(facts, condition, patient=False)


def _pieces(session: Session, facts: Facts, writes: list[Write]) -> list[Piece]:
    """Exactly what these writes cover on a path, or nothing if that cannot be told."""
    loops = [write.loops[0] for write in writes if write.loops]
    gaps = [w for w in writes if w.loops and w.loops[0].stride > len(w.values) and len(loops) == 1]
    runs, complete = runs_of(session, [write for write in writes if write not in gaps])
    complete &= all(loop.chunk == 1 for loop in loops)  # whose runs leave out the last chunk
    pieces = [Piece(run.start, run.stop) for run in runs]
    for write in gaps:
        passes, axis, start, stride, _ = write.loops[0]
        complete &= axis == COLUMN and conjuncts(write.facts.guard) <= conjuncts(passes.guard)
        complete &= all(each.store.is_exact for each in writes if len(each.values) == len(write.values))
        pieces.append(Piece(start, start + stride * passes.total, len(write.values), stride))
    complete &= all(conjuncts(run.facts.guard) <= conjuncts(facts.guard) for run in runs)
    return pieces if complete and all(session.holds(facts, le(each.start, each.stop)) for each in pieces) else []


def _fewest(session: Session, facts: Facts, pieces: list[Piece]) -> list[Piece]:
    """The pieces, with each joined to the one that starts where it stops."""
    has_gaps = any(piece.stride > 1 for piece in pieces)

    def fits(a: Piece, b: Piece) -> bool:
        return a.stride > b.stride == 1 and b.stop - b.start == a.width if has_gaps else True

    for meets in (session.plainly, partial(_holds, session)):
        while pair := next(
            ((a, b) for a, b in permutations(pieces, 2) if fits(a, b) and meets(facts, eq(a.stop, b.start))), None
        ):
            a, b = pair
            pieces = [each for each in pieces if each is not a and each is not b]
            pieces.append(a._replace(stop=b.stop if a.stride == 1 else b.start + a.stride))
    return [each._replace(start=facts.simplify(each.start), stop=facts.simplify(each.stop)) for each in pieces]


def _same(session: Session, facts: Facts, a: Piece, b: Piece) -> bool:
    return a[2:] == b[2:] and session.plainly(facts, and_(eq(a.start, b.start), eq(a.stop, b.stop)))


def _write(copy: Copy, piece: Piece, facts: Facts, first: Store) -> Write:
    total = (piece.stop - piece.start) // piece.stride
    counter = var(PASS, 0, max(facts.span(total)[1] - 1, 1))
    assert isinstance(counter, Term)
    (row, *line), column = copy.line, piece.start + counter * piece.stride
    values, each = tuple(copy.value(column + n) for n in range(piece.width)), facts.choose(within(counter, 0, total))
    one = Write(
        copy.buffer, row, copy.buffer.index(*line, column), values, each, _Whole(first.context, first.location, False)
    )
    write = one.repeated(Passes(counter, total, facts, ()))
    assert write is not None
    return write


def _accesses(write: Write, piece: Piece) -> Iterator[Access]:
    """Stores that together touch the same words as a piece of a copy."""
    buffer, row, facts = write.buffer, write.row, write.entry
    cells = Access(buffer, row, write.index, piece.width, True, False, write.facts, write.store.location, write.store)
    yield cells
    for column in (piece.start, piece.stop - 1) if buffer.unit < 4 and piece.stride == 1 else ():
        index = buffer.index(*write.place[1:COLUMN], column)
        address = buffer.base(row) + buffer.flat(row, index) * buffer.unit
        first, made = facts.simplify(index - address % 4 // buffer.unit), facts.choose(lt(piece.start, piece.stop))
        yield from under_every_name(cells._replace(first=first, cells=4 // buffer.unit, ragged=True, facts=made))
