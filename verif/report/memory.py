"""Expected against actual memory, cut down to the part that is worth looking at."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

from verif.asm.program import Program
from verif.models.target import TARGETS
from verif.replay import interpreter
from verif.replay.case import Case, Region
from verif.replay.memory import Memory
from verif.replay.outcome import Run, Writer
from verif.report.wording import count
from verif.spec import types

_TYPES = {kind.name: kind for kind in vars(types).values() if isinstance(kind, types.Type)}
AT_EXIT = ("wrong-output", "postcondition")  # the faults that are found once the outputs are complete
_MARGIN = 8  # bytes on each side of an output that are examined too
_WIDEST_STORE = 8
_MATRIX_ROWS = 16
ANYTHING = "?"


class Cell(NamedTuple):
    """One element of an output, or of the memory beside it."""

    column: int  # negative, or past the end, if `outside`
    address: int
    size: int
    expected: str
    actual: str
    wrong: bool
    accessed: bool  # by the instruction that faulted
    outside: bool
    writer: Writer | None


class Grid(NamedTuple):
    """A window on one output."""

    title: str
    matrix: bool
    rows: dict[int, list[Cell]]  # by row number; a vector has only row 0


def compare(case: Case, program: Program, run: Run, width: int, bytewise: bool = False) -> Iterator[Grid]:
    """A window of `width` columns on each output that is wrong or that the fault touches.

    `bytewise` shows vectors as bytes, whatever their elements are.
    """
    memory = _Memory(case, program, run)
    for region in case.regions:
        if region.role == "output":
            output = _Output(memory, region, "uchar" if bytewise and not region.columns else region.element)
            if grid := output.grid(width, beside=int(bytewise)):
                yield grid


def with_stray_store(case: Case, program: Program, run: Run) -> Run:
    """The interpreter stops short of a forbidden store, but its effect is the thing to show: run again, allowing it."""
    if run.fault is None or run.fault.kind != "stray-write" or run.fault.address is None:
        return run
    start = run.fault.address & -_WIDEST_STORE
    content = Memory(TARGETS[case.target], program, case).image[start : start + _WIDEST_STORE]
    allowed = replace(case, regions=(*case.regions, Region("", "output", start, bytes(content))))
    after = interpreter.run(program, allowed, limit=run.issued)
    return replace(run, image=after.image, writers=after.writers)


def element_text(element: str, content: bytes) -> str:
    """A value, such that different bytes never read the same."""
    kind = _TYPES[element]
    return content.hex() if kind.size == 1 else kind.brief(cast(int, kind.from_bits(int.from_bytes(content, "little"))))


class _Memory:
    """The whole tile as it should be and as it is."""

    def __init__(self, case: Case, program: Program, run: Run) -> None:
        self.fault = run.fault
        self.complete = run.finished and (run.fault is None or run.fault.kind in AT_EXIT)
        self.accessed = None if self.complete or run.fault is None else run.fault.address
        self.expected = Memory(TARGETS[case.target], program, case).image
        self.free = bytearray(len(self.expected))  # 1 where anything is right
        self.outputs = bytearray(len(self.expected))  # 1 in every output
        for region in case.regions:
            self._expect(region)
        self.actual, self.writers = run.image, run.writers

    def _expect(self, region: Region) -> None:
        start, size = region.address, len(region.content)
        free = list(region.unspecified)
        if region.role == "output":
            self.outputs[start : start + size] = b"\1" * size
        if region.expected is not None:
            self.expected[start : start + size] = region.expected
        elif region.role in ("output", "stack"):
            free = [(0, size)]
        for low, high in free:
            self.free[start + low : start + high] = b"\1" * (high - low)

    def wrong_bytes(self, start: int, stop: int) -> list[int]:
        """A run that stopped early is judged only by what it had written."""
        if self.actual[start:stop] == self.expected[start:stop]:
            return []
        return [
            address
            for address in range(start, stop)
            if self.actual[address] != self.expected[address]
            and not self.free[address]
            and (self.complete or address in self.writers)
        ]


class _Output:
    """One output as elements, with the memory beside it as elements before the first and after the last."""

    def __init__(self, memory: _Memory, region: Region, element: str) -> None:
        self.memory, self.region, self.element = memory, region, element
        self.size = _TYPES[element].size
        self.length = len(region.content) // self.size
        self.first, self.stop = -self._margin(-1, -1), self.length + self._margin(self.length, 1)
        wrong = memory.wrong_bytes(self._address(self.first), self._address(self.stop))
        self.wrong = {self._index(address) for address in wrong}
        self.accessed = None if memory.accessed is None else self._index(memory.accessed)

    def grid(self, width: int, beside: int) -> Grid | None:
        """Outside the output, this shows what the fault touches and `beside` elements more."""
        marked = set(self.wrong)
        if self.accessed is not None and self.first <= self.accessed < self.stop:
            marked.add(self.accessed)
        fault = self.memory.fault
        if not marked and not (fault and fault.kind == "postcondition" and self.length):
            return None
        focus = min(marked, default=0)
        columns = self.region.columns
        if columns and 0 <= focus < self.length:
            rows = _window(0, self.length // columns, focus // columns, _MATRIX_ROWS)
            shown = _window(0, columns, focus % columns, width)
            cells = {row: [self._cell(row * columns + column, column) for column in shown] for row in rows}
            return Grid(self._title(f"{self.length // columns} x {columns}", len(rows) * len(shown)), True, cells)
        first = max(self.first, min(marked | {0}) - beside)
        stop = min(self.stop, max(marked | {self.length - 1}) + 1 + beside)
        shown = _window(first, stop, focus, width)
        inside = sum(0 <= index < self.length for index in shown)
        return Grid(self._title(str(self.length), inside), False, {0: [self._cell(index, index) for index in shown]})

    def _title(self, shape: str, shown: int) -> str:
        unit = "element" if self.size > 1 else "byte"
        contents = f"{shape} {self.element}" if self.size > 1 else f"{shape} byte{'' if shape == '1' else 's'}"
        inside = sum(0 <= index < self.length for index in self.wrong)
        remarks = [f"{count(inside, unit)} wrong"] if inside else []
        if outside := len(self.wrong) - inside:
            remarks.append(f"{count(outside, unit)} changed outside it")
        if not self.memory.complete and not outside:
            remarks.append("as far as the run got")
        if shown < self.length:
            remarks.append(f"{shown} shown")
        return f"{self.region.name} ({contents} at {self.region.address:#x}){': ' * bool(remarks)}{', '.join(remarks)}"

    def _cell(self, index: int, column: int) -> Cell:
        memory, start = self.memory, self._address(index)
        span, outside = slice(start, start + self.size), not 0 <= index < self.length

        def text(image: bytes | bytearray) -> str:
            if outside and self.size > 1:  # it has no type
                return f"0x{image[span][::-1].hex()}"
            return element_text(self.element, bytes(image[span]))

        return Cell(
            column,
            start,
            self.size,
            ANYTHING if all(memory.free[span]) else text(memory.expected),
            text(memory.actual),
            wrong=index in self.wrong,
            accessed=index == self.accessed,
            outside=outside,
            writer=memory.writers.get(start),
        )

    def _margin(self, index: int, step: int) -> int:
        """How many elements from `index` on are in memory and in no other output, which has its own grid."""
        for found in range(_MARGIN // self.size):
            start = self._address(index + found * step)
            if start < 0 or self.memory.outputs[start : start + self.size] != bytes(self.size):
                return found
        return _MARGIN // self.size

    def _address(self, index: int) -> int:
        return self.region.address + index * self.size

    def _index(self, address: int) -> int:
        return (address - self.region.address) // self.size


def _window(first: int, stop: int, focus: int, width: int) -> range:
    """At most `width` indices of `first..stop`, with `focus` near the start."""
    start = max(first, min(focus - width // 4, stop - width))
    return range(start, min(stop, start + width))
