"""From an address to the cells of a buffer."""

from __future__ import annotations

from verif.asm.program import Reg
from verif.buffer import Buffer, coordinates
from verif.engine import addresses, lines
from verif.engine.addresses import Place
from verif.engine.lemmas import Reach, lemmas
from verif.engine.processor import WORD, Processor
from verif.engine.session import Session
from verif.models.packed import ADDRESS_BITS
from verif.terms import (
    Term,
    Value,
    and_,
    eq,
    ge,
    implies,
    linear,
    lt,
    not_,
    within,
)
from verif.terms.core import ITE


class Locator(Processor):
    def __init__(self, session: Session, is_supervisor: bool, fixed: list[Buffer]) -> None:
        """`fixed` has the buffers whose address is a number."""
        super().__init__(session, is_supervisor)
        self._fixed = fixed
        self._reached: list[Reach] = []  # by this bundle

    def begin(self) -> None:
        self._reached = []

    def require(self, condition: Value, kind: str, message: str, fact: str | None = None) -> None:
        super().require(implies(lemmas(self.target, self._reached), condition), kind, message, fact)

    def __setitem__(self, register: Reg, value: Value) -> None:
        if register.width == 1 and (packed := addresses.moved_lane(value)) is not None:
            lower, plain, upper = packed
            if self.session.holds(self.facts, and_(*[within(each, 0, 1 << ADDRESS_BITS) for each in plain])):
                value = lower % (1 << ADDRESS_BITS) + upper  # so that the address above it shows that it has not moved
        super().__setitem__(register, value)

    def one_of(self, address: Value) -> Value:
        while isinstance(address := self.facts.simplify(address), Term) and address.op == ITE:
            address = address.args[1 if self.decide(address.args[0]) else 2]
        return self.enumerate(address)

    def locate(self, address: Value, size: int, verb: str) -> Place | None:
        address = self.facts.simplify(address)
        for _ in range(16):
            plain = self.facts.simplify(addresses.bare(address))
            if (condition := addresses.open_choice(plain)) is None:
                break
            self.decide(condition)
            address = self.facts.simplify(address)
        self.session.use(self.facts, address)
        self.holds(eq(address % size, 0), f"a {size}-byte {verb} may be misaligned")
        place = addresses.place(plain, self._fixed)
        if place is None:
            return None
        self.holds(self._is_unwrapped(address, plain, place.buffer), f"the address of a {verb} may wrap round")
        for part in addresses.low_bits(place.offset):
            self.enumerate(part)
        offset = self.facts.simplify(place.offset)
        return Place(place.buffer, place.row, self.enumerate(offset) if place.buffer.role == "stack" else offset)

    def _is_unwrapped(self, address: Value, plain: Value, buffer: Buffer) -> Value:
        """A cell that a matrix contains is in memory, so there it is enough that the low bits agree."""
        if not buffer.has_lines:
            return eq(plain, address)
        modulus = min(1 << max(self.facts.span(address)[1], self.target.memory_end).bit_length(), WORD)
        return and_(within(address, 0, modulus), eq((address - plain) % modulus, 0))

    def indices(self, place: Place, address: Value, cells: int) -> list[Value]:
        """The index of each cell of an access."""
        indices = self._named(place, cells)
        self._reached.append(Reach(address, place, indices[0]))
        return indices

    def _named(self, place: Place, cells: int) -> list[Value]:
        buffer, row, offset = place
        first = self.facts.simplify(offset // buffer.unit)
        if not buffer.has_lines:
            return [first + lane for lane in range(cells)]
        for choice in [part for part in linear(first)[0] if part.op == ITE and not self.session.counters]:
            _ = self.holds(choice.args[0]) or self.holds(not_(choice.args[0]))  # as a worker that has work knows
        first = self.facts.simplify(first)
        indices = [self._in_line(buffer, row, first)]
        if cells > 1 and (last := self._in_line(buffer, row, first + cells - 1)) is not indices[0] + cells - 1:
            return [*indices, *[self._in_line(buffer, row, first + lane) for lane in range(1, cells - 1)], last]
        if (same := eq(buffer.size(row), self.facts.simplify(buffer.size(row)))) not in (1, *self.facts.conditions):
            self.facts = self.facts.given(same)  # a solver would not see it, where the path has fixed a factor
        return [indices[0] + lane for lane in range(cells)]

    def _in_line(self, buffer: Buffer, row: Value, flat: Value) -> Value:
        line, *rest = lines.place_of(self, buffer, row, flat)
        if not self.holds(within(line, -WORD // 2, WORD // 2)):  # it comes from a sum that the code lets wrap round
            line %= WORD
        for share in () if self.session.counters else lines.shares(line):
            self.session.shares[share] = None
            self.enumerate(share)
        return self.facts.simplify(buffer.index(line, *rest))

    def in_own_line(self, buffer: Buffer, row: Value, index: Value) -> Value:
        """Follow apart the inputs on which a cell lies just before its line, or just after it."""
        column, width = coordinates(index)[-1], buffer.sizes(row)[-1]
        for step, beyond in ((-1, lt(column, 0)), (1, ge(column, width))):
            if not self.holds(not_(beyond)) and self.decide(beyond):
                return self.facts.simplify(lines.seen_from(step, buffer, row, index))
        return index
