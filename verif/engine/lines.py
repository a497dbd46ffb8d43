"""Finding the line and column of a matrix that an access falls in.

Coordinates always name the right address, modulo 2**32. That they name it by its own line is a guess, which every
access then checks.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Protocol

from verif.buffer import Buffer, coordinates
from verif.engine.processor import WORD
from verif.engine.writes import Access
from verif.terms import (
    Facts,
    Term,
    Value,
    and_,
    eq,
    evaluate,
    ge,
    gt,
    ite,
    linear,
    lt,
    maximum,
    ne,
    not_,
    or_,
    subterms,
    transform,
    weighted,
)
from verif.terms.core import APP, DIV, ITE, MOD, MUL

_NEAR = 16  # cells from the end of a line


class Path(Protocol):
    facts: Facts

    def holds(self, condition: Value) -> bool: ...


def place_of(path: Path, buffer: Buffer, row: Value, flat: Value) -> list[Value]:
    """The coordinates of the cell that `flat` cells come before."""
    place: list[Value] = []
    flat = _unwrapped(flat, WORD // buffer.unit)
    for size in buffer.sizes(row)[:0:-1]:
        flat, number = _divided(path, flat, path.facts.simplify(size))
        place.insert(0, path.facts.simplify(number))
    return [path.facts.simplify(flat), *place]


def _unwrapped(value: Value, modulus: int) -> Value:
    """A value that is the same modulo this, in which no product is hidden in a remainder."""
    parts, constant = linear(value)
    bare = {
        part: _unwrapped(part.args[0], part.args[1])
        for part, factor in parts.items()
        if part.op == MOD and isinstance(part.args[1], int) and part.args[1] * factor % modulus == 0
        if any(inner.op == MUL for inner in linear(part.args[0])[0])
    }
    return weighted([(bare.get(part, part), factor) for part, factor in parts.items()], constant)


def _divided(path: Path, value: Value, size: Value) -> tuple[Value, Value]:
    """(q, r) such that the value is `q * size + r`, with r from 0 to below the size if that can be seen."""
    pieces = [_split(path, part, factor, size) for part, factor in linear(value)[0].items()]
    whole = weighted([(q, 1) for q, _ in pieces])
    rest = weighted([(r, 1) for _, r in pieces], linear(value)[1])
    number, length = _sample(path.facts, rest, size)
    more, left = divmod(number, length)
    rest -= more * size
    if left < _NEAR and path.holds(lt(rest, 0)):  # the sample was not on this path, and fell just over an end
        return whole + more - 1, rest + size
    if length - left <= _NEAR and path.holds(ge(rest, size)):
        return whole + more + 1, rest - size
    return whole + more, rest


def _split(path: Path, part: Term, factor: int, size: Value) -> tuple[Value, Value]:
    if isinstance(size, int):
        return (part * (factor // size), 0) if size and factor % size == 0 else (0, part * factor)
    (unknown, scale), *others = linear(size)[0].items()
    if part.op == MUL and not others and size is unknown * scale and unknown in part.args and factor % scale == 0:
        factors = list(part.args)
        factors.remove(unknown)
        return prod(factors) * (factor // scale), 0
    if part.op == ITE:
        test, *arms = part.args
        if all(arm * factor in (0, size) for arm in arms) or any(term.op == MUL for term in subterms(arms)):
            (p, r), (q, s) = (_divided(path, arm * factor, size) for arm in arms)
            return ite(test, p, q), ite(test, r, s)
    return 0, part * factor


def _sample(facts: Facts, value: Value, size: Value) -> tuple[int, int]:
    """Both, where lines are as long as they can be and all else is least."""
    long = set(subterms([size]))
    unknowns = [term for term in subterms([value, size]) if term.op == APP]
    sample: dict[Term, Value] = {term: facts.span(term)[term in long] for term in unknowns}
    return evaluate(transform(value, sample)), max(evaluate(transform(size, sample)), 1)


def shares(line: Value) -> list[Term]:
    """The parts of a line's number that are quotients with few values, as where each worker takes a run of lines."""
    return [part for part in linear(line)[0] if part.op == DIV and part.high - part.low < 4]


def other_names(facts: Facts, buffer: Buffer, row: Value, first: Value) -> Iterator[tuple[Value, Value]]:
    """The word at `first`, as seen from each other line that it may reach into, with a condition for that it does."""
    cells, width = 4 // buffer.unit, buffer.sizes(row)[-1]
    for step in (1, -1) if buffer.has_lines else ():
        index = first
        reaches: Value = 1
        for _ in range(cells - 1):
            column, other = coordinates(index)[-1], seen_from(step, buffer, row, index)
            crosses = gt(column + cells, width) if step > 0 else lt(column, 0)
            reaches = facts.simplify(
                and_(reaches, crosses, not_(_starts_word(buffer, row, other if step > 0 else index)))
            )
            if reaches == 0:
                break
            yield (index := other), reaches


def names_nearby(facts: Facts, buffer: Buffer, row: Value, first: Value) -> Iterator[Value]:
    """Some names for the word at `first`, in case it lies just beyond its line, or its line beyond the last."""
    yield first
    place, sizes = coordinates(first), buffer.sizes(row)
    for axis, step in product(range(1, len(place)), (1, -1)):
        yield buffer.index(
            *place[: axis - 1], place[axis - 1] + step, place[axis] - step * sizes[axis], *place[axis + 1 :]
        )
    if len(place) > 2:  # the end of the line before
        yield seen_from(-1, buffer, row, first)
    yield from (other for other, _ in other_names(facts, buffer, row, first))


def under_every_name(word: Access) -> Iterator[Access]:
    """An access to a word that holds some of its line, and the same as seen from the lines that it reaches into."""
    yield word
    for first, reaches in other_names(word.facts, word.buffer, word.row, word.first):
        yield word._replace(first=first, facts=word.facts.choose(reaches), is_spill=True)


def seen_from(step: int, buffer: Buffer, row: Value, index: Value) -> Value:
    """The same cell as a column of the next line, or of the one before."""
    (*line, column), (*counts, width) = coordinates(index), buffer.sizes(row)
    return buffer.index(*_beside(line, counts, step), column - step * width)


def _beside(line: list[Value], counts: list[Value], step: int) -> list[Value]:
    """The next line, or the one before."""
    if len(line) == 1:
        return [line[0] + step]
    last, first = (counts[-1] - 1, 0)[::step]
    carry, outer = eq(line[-1], last), _beside(line[:-1], counts[:-1], step)
    return [*[ite(carry, new, old) for new, old in zip(outer, line, strict=False)], ite(carry, first, line[-1] + step)]


def may_share_words(buffer: Buffer, row: Value, a: Value, b: Value) -> Value:
    """Whether two cells lie in different lines, between which no line is sure to start a word."""
    one, other = coordinates(a)[:-1], coordinates(b)[:-1]
    later = maximum(one[-1], other[-1])
    ways = [_starts_word(buffer, row, buffer.index(*[1] * len(one), 0))]  # then every line does
    for group in (2, 4):
        start = buffer.index(*one[:-1], later // group * group, 0)
        between = and_(*map(eq, one[:-1], other[:-1]), ne(one[-1] // group, other[-1] // group))
        ways.append(and_(between, _starts_word(buffer, row, start)))
    return not_(or_(and_(*map(eq, one, other)), *ways))


def _starts_word(buffer: Buffer, row: Value, index: Value) -> Value:
    """Enough for a cell's line to start at a multiple of 4 bytes. A solver would not see it in the product."""
    line, size = coordinates(index)[:-1], buffer.sizes(row)[-1] * buffer.unit
    ways = [and_(eq(size % (4 // group), 0), *[eq(number % group, 0) for number in line]) for group in (1, 2, 4)]
    return and_(eq(buffer.base(row) % 4, 0), or_(*ways))
