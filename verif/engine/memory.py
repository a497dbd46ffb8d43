"""Loads and stores on symbolic memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby

from verif.asm.program import Reg
from verif.buffer import Buffer
from verif.engine import addresses
from verif.engine.addresses import Place
from verif.engine.processor import Processor
from verif.engine.session import Viewed
from verif.engine.state import State
from verif.engine.views import STRAY, Memory
from verif.engine.writes import Access, Write, fringes_after
from verif.errors import Undecided
from verif.terms import (
    Term,
    Value,
    and_,
    bits,
    concat,
    eq,
    evaluate,
    ge,
    gt,
    ite,
    lanes,
    le,
    lt,
    or_,
    within,
)  # fmt: skip
from verif.terms.core import APP, ITE

SUPERVISOR = 6
_FEW_WRITES = 16


class Context(Processor):
    """A worker or the supervisor: the whole of `Machine`."""

    def __init__(self, memory: Memory, number: int) -> None:
        super().__init__(memory.session, number == SUPERVISOR)
        self.memory, self.number = memory, number
        self.on_access: Callable[[State, Access], None] | None = None
        self.on_product: Callable[[Context, Term], Value] | None = None
        self._writes: list[Write] = []
        self._fringes: dict[tuple[Buffer, Value], Value] = {}
        self._stored: tuple[Buffer, Value] | None = None

    def begin(self) -> None:
        self._writes, self._fringes, self._stored = [], self.state.fringes, None

    def commit(self) -> State:
        state = super().commit()
        state.fringes = self._fringes
        if self._writes:
            state.writes += tuple(self._writes)
        if self._stored is not None:
            state.fringes = fringes_after(self._fringes, [self._stored])
        return state

    def __setitem__(self, register: Reg, value: Value) -> None:
        if self.on_product is not None and isinstance(value, Term):
            value = self.on_product(self, value)
        super().__setitem__(register, value)

    def one_of(self, address: Value) -> Value:
        while isinstance(address := self.facts.simplify(address), Term) and address.op == ITE:
            address = address.args[1 if self.decide(address.args[0]) else 2]
        return self.enumerate(address)

    def stack_under(self, address: Value) -> int:
        place = addresses.place(self.facts.simplify(addresses.bare(self.one_of(address))), [])
        if place is None or place.buffer.owner != self.number:
            return 0
        if not isinstance(offset := self.enumerate(place.offset), int):
            raise Undecided("cannot tell how much of the stack is in use")
        return offset if 0 <= offset <= evaluate(place.buffer.size(0)) else 0

    def _locate(self, address: Value, size: int, verb: str) -> Place | None:
        address = self.facts.simplify(address)
        for _ in range(16):
            plain = self.facts.simplify(addresses.bare(address))
            if (condition := addresses.open_choice(plain)) is None:
                break
            self.decide(condition)
            address = self.facts.simplify(address)
        self.session.use(self.facts, address)
        self.holds(eq(address % size, 0), f"a {size}-byte {verb} may be misaligned")
        place = addresses.place(plain, self.memory.fixed)
        if place is None:
            return None
        self.holds(eq(plain, address), f"the address of a {verb} may wrap round")
        for part in addresses.low_bits(place.offset):
            self.enumerate(part)
        if place.buffer.width is not None and not self.session.counters:
            for share in addresses.shares(place.offset):
                self.session.shares[share] = None
                self.enumerate(share)
        offset = self.facts.simplify(place.offset)
        return Place(place.buffer, place.row, self.enumerate(offset) if place.buffer.role == "stack" else offset)

    def _in_words_of(self, place: Place, start: int, size: int) -> Value:
        """Whether each word of this part of an access holds some of the buffer, or would if it were not empty."""
        buffer, row, offset = place
        first = offset + start
        if size < 4:
            first -= (buffer.base(row) + first) % 4
        return and_(gt(first + 4, 0), lt(first + max(size, 4) - 4, buffer.size(row)))

    def _view(self, buffer: Buffer, row: Value, look: Value = 0) -> Callable[[Value], Value]:
        if (buffer, row) not in self._fringes:
            self._fringes = {**self._fringes, (buffer, row): self.fresh("age", 32)}
        writes, age = [write for write in self.state.writes if write.buffer is buffer], self._fringes[buffer, row]

        def cell(index: Value) -> Value:  # without the stores that plainly miss it, whose values may depend on it
            sift = self.session.counters and len(writes) <= _FEW_WRITES
            near = tuple(
                [write for write in writes if write.loops or write.covers(row, index) != 0] if sift else writes
            )
            return self.memory.view(buffer, row, near, age, look)(index)

        return cell

    def _is_as_loaded(self, value: Value, held: Value) -> bool:
        """Whether a value is what some load got from the cell `held`, with no store to it since."""
        held = self.facts.simplify(held)
        if isinstance(value, int) or isinstance(held, int) or value.op != APP or value.args != held.args:
            return False
        return isinstance(value.function.owner, Viewed) and value.function.owner == held.function.owner

    def _record(
        self, place: Place, index: Value, cells: int, is_store: bool, ragged: bool, band: int | None = None
    ) -> None:
        access = Access(place.buffer, place.row, index, cells, is_store, ragged, self.facts, self.location, band)
        if self.session.scopes:
            self.session.scopes[-1].accesses.append(access)
        if self.on_access is not None:
            self.on_access(self.state, access)

    def load(self, address: Value, size: int, dropped: bool = False) -> Value:
        place = self._locate(address, size, "load")
        mapped = within(address, self.target.memory_start, self.target.memory_end - size + 1)
        if place is None:
            if self.session.counters:
                raise Undecided("cannot tell which buffer this load is from")
            self.holds(mapped, "a load may be from an unmapped address")
            return 0 if dropped else self.fresh(STRAY, 8 * size)
        buffer, row, offset = place
        inside = and_(ge(offset, 0), le(offset + size, buffer.size(row)))
        if self._band(buffer, offset // buffer.unit, max(size // buffer.unit, 1)) is not None:
            sure = True
        elif dropped or buffer.role == "output":  # not worth a solver's time
            sure = self.session.plainly(self.facts, inside)
        else:
            sure = self.holds(inside)
        if not sure:
            near = and_(ge(offset, 0), le(offset + size, buffer.size(row) + buffer.slack))
            self.holds(or_(near, self._in_words_of(place, 0, size), mapped), "a load may be from an unmapped address")
        if dropped:
            return 0
        unit = buffer.unit
        index = self.facts.simplify(offset // unit)
        cells = [self._cell(place, index, lane, size, sure) for lane in range(max(size // unit, 1))]
        if buffer.writable:
            self._record(place, index, len(cells), False, not sure)
        return concat(cells, 8 * unit) if size >= unit else bits(cells[0] >> 8 * (offset % unit), 0, 8 * size)

    def _cell(self, place: Place, first: Value, lane: int, size: int, sure: bool) -> Value:
        buffer, row, _ = place
        index = first + lane
        if buffer.role == "output":
            # Each of a worker's loads is an unknown of its own, since another worker may store between two of them.
            value = self._view(buffer, row, self.fresh("look", 32) if self.session.in_launch else 0)(index)
            known = 1 if sure else self._in_words_of(place, lane * buffer.unit // 4 * 4, min(size, 4))
            if self.holds(known):
                return value
        else:
            known = 1 if sure else within(index, 0, buffer.length(row))
            value = self.state[self._word(buffer, index)] if buffer.role == "stack" else buffer.content(row, index)
        if known == 1:
            return value
        return ite(known, value, self.memory.outside(buffer, self.fresh("age", 32), row, index))

    def _word(self, buffer: Buffer, index: Value) -> tuple[Buffer, int]:
        if not isinstance(index, int) or buffer.owner not in (None, self.number, SUPERVISOR):
            raise Undecided(f"cannot follow this access to {buffer.name}")
        return buffer, index

    def store(self, address: Value, size: int, value: Value) -> None:
        place = self._locate(address, size, "store")
        if place is None or not place.buffer.writable:
            raise Undecided("a store may lie outside the outputs")
        buffer, row, offset = place
        index = self.facts.simplify(offset // buffer.unit)
        values = [self.facts.simplify(cell) for cell in lanes(value, 8 * buffer.unit, size // buffer.unit)]
        band = self._band(buffer, index, len(values))
        inside = within(offset, 0, buffer.size(row) - size + 1)
        whole = band is not None or (buffer.unit < 4 < size and self.holds(inside))  # one question, not one a lane
        if not whole:
            self.holds(self._in_words_of(place, 0, size), f"a store may lie outside {buffer.name}")
            whole = buffer.unit == 4 or self.session.plainly(self.facts, inside)
        self._record(place, index, len(values), True, not whole, band)
        self._stored = (buffer, row)
        if buffer.role == "stack":
            self.session.use(self.facts, *values)
            self.written.update({self._word(buffer, index + lane): cell for lane, cell in enumerate(values)})
        else:
            self._write(buffer, row, index, values, whole, band)

    def _band(self, buffer: Buffer, index: Value, cells: int) -> int | None:
        """The one row of a matrix that these cells lie in, if any. Stores to different rows need not be compared."""
        if buffer.width is None or self.session.counters or (width := evaluate(buffer.width)) <= 0:
            return None
        band = (evaluate(index) + cells - 1) // width
        in_row = within(index - band * buffer.width, 0, buffer.width - cells + 1)
        return band if self.holds(and_(within(band, 0, buffer.height), in_row)) else None

    def _write(
        self, buffer: Buffer, row: Value, index: Value, values: Sequence[Value], whole: bool, band: int | None
    ) -> None:
        """Log the cells that a store changes. Those beyond the buffer must get what they hold already."""
        held = self._view(buffer, row)
        changed = [lane for lane, value in enumerate(values) if not self._is_as_loaded(value, held(index + lane))]
        for lane in () if whole else changed:
            cell = index + lane
            harmless = or_(within(cell, 0, buffer.length(row)), eq(values[lane], held(cell)))
            self.holds(harmless, f"a store may change a byte next to {buffer.name}")
        for _, run in groupby(enumerate(changed), key=lambda pair: pair[1] - pair[0]):
            kept = [lane for _, lane in run]
            written = tuple(values[lane] for lane in kept)
            self.session.use(self.facts, *written)
            self._writes.append(Write(buffer, row, index + kept[0], written, self.facts, self.location, band))
