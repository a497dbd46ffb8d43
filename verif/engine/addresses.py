"""Finding the buffer that an address points into. The answer is a guess, which every access then checks."""

from __future__ import annotations

from typing import NamedTuple

from verif.buffer import Buffer, points
from verif.models.packed import ADDRESS_BITS
from verif.terms import Term, Value, linear, signed, subterms, weighted
from verif.terms.core import APP, DIV, ITE, MOD, SUM

_LANE = 1 << ADDRESS_BITS
_WIDE = 1 << 20  # a remainder by this much or more leaves every address as it is


class Place(NamedTuple):
    buffer: Buffer
    row: Value
    offset: Value  # in bytes


def bare(address: Value) -> Value:
    """The address without wrap-around, and with an aligned-down pointer written as the pointer less its low bits."""
    parts, constant = linear(address)
    pairs: list[tuple[Value, int]] = []
    for part, factor in parts.items():
        if part.op in (DIV, MOD) and isinstance(d := part.args[1], int) and points(part):
            inner = part.args[0]
            if part.op == MOD and d * abs(factor) >= _WIDE:
                pairs.append((bare(inner), factor))
                continue
            if part.op == DIV and factor % d == 0:
                pairs.append((bare(inner) - inner % d, factor // d))
                continue
        pairs.append((part, factor))
    return weighted(pairs, constant)


def place(address: Value, fixed: list[Buffer]) -> Place | None:
    """Where a bare address lies. `fixed` has the buffers whose address is a number."""
    parts, constant = linear(address)
    for part, factor in parts.items():
        if part.op == APP and isinstance(buffer := part.function.owner, Buffer) and factor == buffer.align:
            return Place(buffer, part.args[0] if part.args else 0, address - factor * part)
    for buffer in fixed:
        base, size = buffer.base(0), buffer.size(0)
        if isinstance(base, int) and isinstance(size, int) and base <= constant < base + size:
            return Place(buffer, 0, address - base)
    pointers = [term for term in subterms([address]) if term.op == APP and isinstance(term.function.owner, Buffer)]
    if len(pointers) != 1:
        return None
    buffer, row = pointers[0].function.owner, pointers[0].args[0] if pointers[0].args else 0
    return Place(buffer, row, address - buffer.base(row))


def open_choice(address: Value) -> Term | None:
    """The condition of a choice between pointers within an address."""
    for part in filter(points, linear(address)[0]):
        if part.op == ITE:
            condition: Term = part.args[0]
            return condition
        if part.op in (DIV, MOD) and (within := open_choice(part.args[0])) is not None:
            return within
    return None


def moved_lane(word: Value) -> tuple[Value, list[Value], Value] | None:
    """If a distance was added to a word of packed addresses: its lower part, what must not wrap there, and the rest."""
    if isinstance(word, int) or word.op != SUM:
        return None
    parts = list(zip(word.args, word.factors, strict=True))
    found = next(((p, f) for p, f in parts if p.op == MOD and p.args[1] * f == _LANE and points(p)), None)
    if found is None or not points(upper := weighted([(p, f) for p, f in parts if f % _LANE == 0])):
        return None
    lane, start = found[0] * found[1], found[0].args[0] * found[1]
    distance = signed(word - upper - lane, 32)
    return None if distance == 0 else (lane + distance, [start, start + distance], upper)


def low_bits(offset: Value) -> list[Term]:
    """The parts of an offset that depend on how the buffer is aligned."""
    return [part for part in linear(offset)[0] if part.op == MOD and part.high < 16 and points(part)]
