"""Loads and stores on symbolic memory."""

from __future__ import annotations

from collections.abc import Callable

from verif.asm.program import Reg
from verif.buffer import Buffer
from verif.engine import addresses, lines
from verif.engine.addresses import Place
from verif.engine.locating import Locator
from verif.engine.margins import all_inside, is_near, runs_in_line, shares_word
from verif.engine.session import Viewed
from verif.engine.state import State
from verif.engine.views import STRAY, Memory
from verif.engine.writes import Access, Store, Write, fringes_after, mentions
from verif.errors import Undecided
from verif.terms import (
    Term,
    Value,
    and_,
    bits,
    concat,
    eq,
    evaluate,
    ite,
    lanes,
    not_,
    or_,
    within,
)
from verif.terms.core import APP

SUPERVISOR = 6
_FEW_WRITES = 16


class Context(Locator):
    """A worker or the supervisor: the whole of `Machine`."""

    def __init__(self, memory: Memory, number: int) -> None:
        super().__init__(memory.session, number == SUPERVISOR, memory.fixed)
        self.memory, self.number = memory, number
        self.on_access: Callable[[State, Access], None] | None = None
        self.on_product: Callable[[Context, Term], Value] | None = None
        self._writes: list[Write] = []
        self._fringes: dict[tuple[Buffer, Value], Value] = {}
        self._stored: tuple[Buffer, Value] | None = None

    def begin(self) -> None:
        super().begin()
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

    def stack_under(self, address: Value) -> int:
        place = addresses.place(self.facts.simplify(addresses.bare(self.one_of(address))), [])
        if place is None or place.buffer.owner != self.number:
            return 0
        if not isinstance(offset := self.enumerate(place.offset), int):
            raise Undecided("cannot tell how much of the stack is in use")
        return offset if 0 <= offset <= evaluate(place.buffer.size(0)) else 0

    def _view(self, buffer: Buffer, row: Value, look: Value = 0) -> Callable[[Value], Value]:
        if (buffer, row) not in self._fringes:
            self._fringes = {**self._fringes, (buffer, row): self.fresh("age", 32)}
        writes = tuple([write for write in self.state.writes if write.buffer is buffer])
        age = self._fringes[buffer, row]

        def cell(index: Value) -> Value:  # without the stores that surely miss it, whose values may depend on it
            recent = writes[-_FEW_WRITES:] if self.session.counters else ()
            missed = {write for write in recent if not write.loops and self._misses(write, row, index)}
            near = tuple([write for write in writes if write not in missed]) if missed else writes
            since = writes if buffer.has_lines else near  # a cell beyond its line may be stored to under another name
            return self.memory.view(buffer, row, near, (since, age), look)(index)

        return cell

    def _misses(self, write: Write, row: Value, index: Value) -> bool:
        covers = self.facts.simplify(write.covers(row, index))
        in_this_pass = not isinstance(covers, int) and mentions(write.facts.guard, self.session.counters[-1])
        return covers == 0 or (in_this_pass and self.session.holds(self.facts, not_(covers), patient=False))

    def _is_as_loaded(self, value: Value, held: Value) -> bool:
        """Whether a value is what some load got from the cell `held`, with no store to it since."""
        held = self.facts.simplify(held)
        if isinstance(value, int) or isinstance(held, int) or value.op != APP or held.op != APP:
            return False
        view = value.function.owner
        if not isinstance(view, Viewed) or view != held.function.owner:
            return False
        (passes, cell), (now, own) = view.cell(value), view.cell(held)
        return (
            passes == now
            and self.facts.simplify(view.buffer.flat(view.row, cell) - view.buffer.flat(view.row, own)) == 0
        )

    def _record(self, access: Access) -> None:
        if self.session.scopes:
            self.session.scopes[-1].accesses.append(access)
        if self.on_access is not None:
            self.on_access(self.state, access)

    def load(self, address: Value, size: int, dropped: bool = False) -> Value:
        place = self.locate(address, size, "load")
        mapped = within(address, self.target.memory_start, self.target.memory_end - size + 1)
        if place is None:
            if self.session.counters:
                raise Undecided("cannot tell which buffer this load is from")
            self.holds(mapped, "a load may be from an unmapped address")
            return 0 if dropped else self.fresh(STRAY, 8 * size)
        buffer, row, offset = place
        unit = buffer.unit
        indices = self.indices(place, address, max(size // unit, 1))
        inside = all_inside(buffer, row, indices)
        straddles = len(runs_in_line(indices)) > 1
        if straddles or (not buffer.has_lines and (dropped or buffer.role == "output")):  # not worth a solver's time
            sure = self.session.plainly(self.facts, inside)
        else:
            sure = self.holds(inside)
        if not sure:
            near = is_near(self.facts, place, indices, address)
            self.holds(or_(near, mapped), "a load may be from an unmapped address")
        if dropped:
            return 0
        cells = [self._cell(place, index, address + lane * unit, sure) for lane, index in enumerate(indices)]
        for run in runs_in_line(indices) if buffer.writable else ():
            self._record(Access(buffer, row, indices[run[0]], len(run), False, not sure, self.facts, self.location))
        return concat(cells, 8 * unit) if size >= unit else bits(cells[0] >> 8 * (offset % unit), 0, 8 * size)

    def _cell(self, place: Place, index: Value, address: Value, sure: bool) -> Value:
        buffer, row, _ = place
        if buffer.role == "output":
            # Each of a worker's loads is an unknown of its own, since another worker may store between two of them.
            apart = self.session.in_launch or (buffer.has_lines and not sure)
            value = self._view(buffer, row, self.fresh("look", 32) if apart else 0)(index)
            known = 1 if sure or buffer.has_lines else shares_word(buffer, row, index - address % 4 // buffer.unit)
            if self.holds(known):
                return value
        else:
            known = 1 if sure else buffer.contains(row, index)
            value = self.state[self._word(buffer, index)] if buffer.role == "stack" else buffer.content(row, index)
        if known == 1:
            return value
        return ite(known, value, self.memory.outside(buffer, self.fresh("age", 32), row, index))

    def _word(self, buffer: Buffer, index: Value) -> tuple[Buffer, int]:
        if not isinstance(index, int) or buffer.owner not in (None, self.number, SUPERVISOR):
            raise Undecided(f"cannot follow this access to {buffer.name}")
        return buffer, index

    def store(self, address: Value, size: int, value: Value) -> None:
        place = self.locate(address, size, "store")
        if place is None or not place.buffer.writable:
            raise Undecided("a store may lie outside the outputs")
        buffer, row, _ = place
        indices = self.indices(place, address, size // buffer.unit)
        values = [self.facts.simplify(cell) for cell in lanes(value, 8 * buffer.unit, len(indices))]
        changed = list(range(len(values)))
        if buffer.role != "stack":
            held = self._view(buffer, row)
            changed = [lane for lane in changed if not self._is_as_loaded(values[lane], held(indices[lane]))]
        if buffer.has_lines and not self.holds(all_inside(buffer, row, indices, changed)):
            indices = [self.in_own_line(buffer, row, x) if n in changed else x for n, x in enumerate(indices)]
        store = Store(self.number, self.location, len(changed) == len(values))
        whole = self._check_store(place, indices, changed, store)
        self._stored = (buffer, row)
        self.session.use(self.facts, *[values[lane] for lane in changed])
        if buffer.role == "stack":
            self.written.update({self._word(buffer, index): cell for index, cell in zip(indices, values, strict=True)})
            return
        for lane in () if whole else changed:  # a cell beyond the buffer must get what it holds already
            kept = 0 if buffer.has_lines else eq(values[lane], held(indices[lane]))
            self.holds(
                or_(buffer.contains(row, indices[lane]), kept), f"a store may change a byte next to {buffer.name}"
            )
        for run in runs_in_line(indices, changed):
            written = tuple(values[lane] for lane in run)
            self._writes.append(Write(buffer, row, indices[run[0]], written, self.facts, store))

    def _check_store(self, place: Place, indices: list[Value], changed: list[int], store: Store) -> bool:
        """Each word must hold some of the buffer. Returns whether all of the store is sure to lie within it."""
        buffer, row, _ = place
        inside, per_word = all_inside(buffer, row, indices), 4 // buffer.unit
        worth_asking = len(runs_in_line(indices)) == 1 if buffer.has_lines else 1 < per_word < len(indices)
        whole = worth_asking and self.holds(inside)  # one question, and not one a lane
        firsts = []  # of each word, as seen from the line of a cell that changes
        for start in () if whole else range(0, len(indices), per_word):
            lane = next((lane for lane in changed if start <= lane < start + per_word), start)
            firsts.append(indices[lane] - (lane - start))
        touching = and_(*[shares_word(buffer, row, first) for first in firsts])
        self.holds(touching, f"a store may lie outside {buffer.name}")
        whole = whole or per_word == 1 or self.session.plainly(self.facts, inside)
        told = store if len({lane // per_word for lane in changed}) * per_word == len(indices) else None
        access = Access(buffer, row, indices[0], len(indices), True, not whole, self.facts, self.location, told)
        if buffer.has_lines and not (whole and len(runs_in_line(indices)) == 1):
            for first in firsts or indices[::per_word]:
                for each in lines.under_every_name(access._replace(first=first, cells=per_word, ragged=per_word > 1)):
                    self._record(each)
        else:
            self._record(access)
        return whole
