"""Where buffers may lie. Proofs mostly do without this; it decides whether a suspicious input can really occur."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

from verif.asm.program import Program
from verif.buffer import Buffer
from verif.engine.memory import SUPERVISOR
from verif.spec.scenario import Scenario
from verif.terms import Term, Value, and_, eq, implies, ite, le, ne, or_, subterms, within
from verif.terms.core import APP


def stacks(scenario: Scenario) -> list[Buffer]:
    """The stack of each context that runs. A lone worker uses context 0's, whichever worker it is."""
    spec = scenario.spec
    contexts = 1 if spec.has_one_context else scenario.target.workers + (spec.entry == "supervisor")
    return [scenario.stack(context, context != SUPERVISOR) for context in range(contexts)]


def data_sections(program: Program) -> list[tuple[int, int]]:
    return [(data.address, len(data.content)) for data in program.data]


def _room_for(buffer: Buffer) -> Value:
    """If every row after the first is like the second."""
    first = buffer.size(0) + buffer.align
    if buffer.rows is None:
        return first
    return ite(buffer.rows, first + (buffer.rows - 1) * (buffer.size(1) + buffer.align - 1), 0)


def _free_inputs(scenario: Scenario) -> list[Buffer]:
    """The inputs that may lie on top of any other: the contract speaks of neither their place nor their content."""
    named = {term.function.name for term in subterms(scenario.conditions) if term.op == APP}
    inputs = [buffer for buffer in scenario.buffers if buffer.role == "input" and buffer.element != "bool"]
    return [buffer for buffer in inputs if not named & {buffer.name, f"{buffer.name} address"}]


def fits(scenario: Scenario, program: Program, overlapping: bool = False) -> Value:
    """Enough for all the buffers to have room. With `overlapping`, inputs may share theirs, as in `x * x`."""
    target, free = scenario.target, _free_inputs(scenario) if overlapping else []
    left: Value = target.memory_end - target.memory_start - target.over_read
    left -= sum(size for _, size in data_sections(program))
    left -= sum(_room_for(buffer) for buffer in scenario.buffers if buffer.role != "input")
    inputs = sum(_room_for(buffer) for buffer in scenario.buffers if buffer.role == "input" and buffer not in free)
    return and_(le(inputs, left), *[le(_room_for(buffer), left) for buffer in free])


def may_fit(scenario: Scenario) -> Value:
    """Needed for the buffers that cannot overlap to have room."""
    needed = sum(buffer.size(0) for buffer in scenario.buffers if buffer.writable and buffer.rows is None)
    return le(needed, scenario.target.memory_end - scenario.target.memory_start)


class Placed(NamedTuple):
    buffer: Buffer
    row: Value

    @property
    def exists(self) -> Value:
        return 1 if self.buffer.rows is None else within(self.row, 0, self.buffer.rows)

    @property
    def extent(self) -> tuple[Value, Value]:
        return self.buffer.base(self.row), self.buffer.size(self.row)


def placed_in(terms: Iterable[Term]) -> list[Placed]:
    """The buffers and rows whose addresses are among these terms."""
    addresses = sorted(
        (t for t in terms if t.op == APP and isinstance(t.function.owner, Buffer)), key=lambda t: t.serial
    )
    return [Placed(term.function.owner, term.args[0] if term.args else 0) for term in addresses]


def _apart(a: tuple[Value, Value], b: tuple[Value, Value]) -> Value:
    return or_(le(a[0] + a[1], b[0]), le(b[0] + b[1], a[0]), le(a[1], 0), le(b[1], 0))


def disjoint(placed: list[Placed], program: Program, read_only: bool) -> Iterator[Value]:
    """That each pair shares no byte: the pairs of which neither is written, or else the others, which never do."""
    for a, b in combinations(placed, 2):
        if read_only != (a.buffer.writable or b.buffer.writable):
            distinct = ne(a.row, b.row) if a.buffer is b.buffer else 1
            yield implies(and_(a.exists, b.exists, distinct), _apart(a.extent, b.extent))
    for each in placed:
        if read_only != each.buffer.writable:
            yield from (implies(each.exists, _apart(each.extent, section)) for section in data_sections(program))


def touching(scenario: Scenario, conditions: list[Value]) -> list[Value]:
    """Ways for two outputs to share a word, or an output to follow an input. A proof never asks who a neighbour is."""
    placed = placed_in(subterms(conditions))
    placed += [Placed(buffer, row) for buffer in scenario.buffers for row in range(1 if buffer.rows is None else 2)]
    inputs = [each for each in dict.fromkeys(placed) if each.buffer.role == "input"]
    outputs = [each for each in dict.fromkeys(placed) if each.buffer.role == "output"]
    ragged = [each for each in outputs if each.buffer.unit < 4]
    pairs = [(a, b, ne(b.extent[0] % 4, 0)) for a, b in islice(permutations(ragged, 2), 12)]
    if not scenario.spec.has_one_context:
        pairs += [(a, b, 1) for a, b in islice(product(inputs, outputs), 4)]
    return [and_(a.exists, b.exists, eq(sum(a.extent), b.extent[0]), more) for a, b, more in pairs]


def allocate(taken: list[tuple[int, int]], wanted: list[tuple[int, int, int, int]]) -> list[int] | None:
    """Addresses for buffers given as (size, alignment, lowest address, highest end), beside the (address, size) taken.

    They are set apart where there is room, so that an access that misses one does not land in the next.
    """
    for gap in (32, 0):
        free = [(0, 1 << 32)]
        for start, size in taken:
            free = _without(free, start - gap, start + size + gap)
        found = []
        for size, align, lowest, highest in wanted:
            starts = ((-(-max(low, lowest + gap) // align) * align, min(high, highest)) for low, high in free)
            address = next((start for start, end in starts if start + size <= end), None)
            if address is None:
                break
            found.append(address)
            free = _without(free, address - max(gap, align - 1), address + size + gap)
        else:
            return found
    return None


def _without(free: list[tuple[int, int]], start: int, stop: int) -> list[tuple[int, int]]:
    pieces = [piece for low, high in free for piece in ((low, min(high, start)), (max(low, stop), high))]
    return [(low, high) for low, high in pieces if low < high]
