"""One concrete input of a spec, laid out in memory and run on the plain interpreter beside the spec's answer."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, cast

from verif.asm.program import Program
from verif.buffer import Buffer
from verif.engine.memory import SUPERVISOR
from verif.models.registers import LR, SP, VERTEX_BASE, WORKER_BASE
from verif.prove import placement
from verif.prove.bounds import nearest
from verif.prove.describe import describe
from verif.prove.subject import Subject
from verif.replay import Run, run
from verif.replay.case import Case, Entry, Fault, Region
from verif.replay.counterexample import Counterexample, trim
from verif.result import Bounds
from verif.spec.scenario import Scenario
from verif.spec.storage import Storage
from verif.terms import Function, Value

Values = dict[str, dict[tuple[int, ...], int]]  # for each of a scenario's unknowns by name, its value on some arguments
Filler = Callable[[Function, tuple[int, ...]], int]  # gives the rest
RETURN_ADDRESS = 0x40004  # where a supervisor vertex is called from: no code lies there
_CODES = {1: "B", 2: "H", 4: "I"}


class Illegal(Exception):
    """The input breaks the contract or the bounds, or fits no tile."""


class Outcome(NamedTuple):
    scenario: Scenario
    case: Case
    run: Run
    fault: Fault | None


def nearest_zero(function: Function, arguments: tuple[int, ...] = ()) -> int:
    return nearest(0, function.low, function.high)


def _int(value: Value | None) -> int:
    assert isinstance(value, int)
    return value


def rows_of(buffer: Buffer) -> range:
    return range(1 if buffer.rows is None else _int(buffer.rows))


def _arguments(buffer: Buffer, row: int, *more: int) -> tuple[int, ...]:
    return more if buffer.rows is None else (row, *more)


class Input:
    """Whatever `values` leaves out comes from `filler`. Its addresses are wishes: a buffer takes the next free one."""

    def __init__(self, subject: Subject, bounds: Bounds, values: Values, filler: Filler = nearest_zero) -> None:
        self.subject, self._bounds, self._filler = subject, bounds, filler
        self.values = {name: dict(table) for name, table in values.items()}
        self._reads_outputs = False
        self._place(self._scenario())
        self.scenario = self._scenario()
        self._regions = {(b.name, row): self._region(b, row) for b in self.scenario.buffers for row in rows_of(b)}
        self._share_overlaps()
        self.scenario.run()
        if not all(claim.condition for claim in self.scenario.contract):
            raise Illegal

    def _draw(self, function: Function, arguments: tuple[int, ...]) -> int:
        self._reads_outputs |= function.name.endswith(" afterwards")
        value = self.values.get(function.name, {}).get(arguments)
        return self._filler(function, arguments) if value is None else value

    def _scenario(self) -> Scenario:
        scenario = Scenario(self.subject.spec, self._bounds, self.subject.target, self._draw)
        placement.stacks(scenario)
        return scenario

    def _place(self, sized: Scenario) -> None:
        end = self.subject.target.memory_end
        programs = filter(None, (self.subject.program, self.subject.reference))
        taken, wanted, owners = [section for each in programs for section in placement.data_sections(each)], [], []
        unknowns = {buffer: sized.unknowns[f"{buffer.name} address"] for buffer in sized.buffers}
        for buffer, unknown in sorted(unknowns.items(), key=lambda item: -item[1].low * item[0].align):
            table = self.values.setdefault(unknown.name, {})
            if len(rows_of(buffer)) > end:
                raise Illegal
            for row in rows_of(buffer):
                size, key = _int(buffer.size(row)), _arguments(buffer, row)
                if key in table:
                    taken.append((table[key] * buffer.align, size))
                else:
                    wish = min(self._filler(unknown, key), (end - buffer.slack - size) // buffer.align)
                    wanted.append((size, buffer.align, max(wish, unknown.low) * buffer.align, end - buffer.slack))
                    owners.append((table, key, buffer.align))
        addresses = placement.allocate(taken, wanted)
        if addresses is None:
            raise Illegal
        for (table, key, align), address in zip(owners, addresses, strict=True):
            table[key] = address // align

    def _region(self, buffer: Buffer, row: int) -> Region:
        length, code = _int(buffer.length(row)), _CODES[buffer.unit]
        if buffer.role in ("input", "output") and buffer.rows is None and self._filler is nearest_zero:
            cells: list[Any] = [0] * length  # long buffers are mostly zero
            for (index,), cell in self.values.get(buffer.name, {}).items():
                if 0 <= index < length:
                    cells[index] = cell
        else:
            cells = [buffer.content(row, index) for index in range(length)]
        name = buffer.name if buffer.rows is None else f"{buffer.name}[{row}]"
        owner = buffer.owner
        if owner is not None and self.subject.spec.has_one_context:
            owner = _int(self.scenario.worker)
            name = f"worker {owner} stack"
        content, columns = struct.pack(f"<{length}{code}", *cells), cast(int | None, buffer.columns)
        return Region(name, buffer.role, _int(buffer.base(row)), content, buffer.element, columns, owner)

    def _share_overlaps(self) -> None:
        """Inputs that overlap hold the same bytes there. Nothing else may overlap."""
        ordered = sorted((item for item in self._regions.items() if item[1].content), key=lambda item: item[1].address)
        reach: Region | None = None  # the one that extends furthest so far
        for (name, row), region in ordered:
            shared = (
                reach.content[region.address - reach.address :][: len(region.content)]
                if reach and region.address < reach.address + len(reach.content)
                else b""
            )
            if reach and shared and {region.role, reach.role} & {"output", "stack"}:
                raise Illegal
            if not region.content.startswith(shared):
                if region.role != "input" or region.element == "bool":
                    raise Illegal
                region = self._regions[name, row] = replace(region, content=shared + region.content[len(shared) :])
                self._set(name, self.scenario.storages[name].buffer, row, region.content)
            if reach is None or region.address + len(region.content) > reach.address + len(reach.content):
                reach = region

    def _set(self, name: str, buffer: Buffer, row: int, content: bytes) -> None:
        cells = struct.iter_unpack(f"<{_CODES[buffer.unit]}", content)
        self.values.setdefault(name, {}).update({_arguments(buffer, row, n): cell for n, (cell,) in enumerate(cells)})

    def case(self, registers: Mapping[int, Mapping[int, int]] | None = None, **details: Any) -> Case:
        """`registers` has what the calling convention leaves open, by context and slot. A lone worker is context 0."""
        subject, scenario, spec = self.subject, self.scenario, self.subject.spec
        state, worker = _int(scenario.state.base(0)), _int(scenario.worker)
        contexts = {}
        for stack in placement.stacks(scenario):
            context, top = _int(stack.owner), _int(stack.base(0)) + subject.target.stack
            fixed = (
                {0: state, SP: top, LR: RETURN_ADDRESS}
                if context == SUPERVISOR
                else {WORKER_BASE: top, VERTEX_BASE: state}
            )
            fixed |= {subject.slot(name): _int(value) for name, value in scenario.registers.items()}
            number = worker if spec.has_one_context else context
            contexts[number] = {**(registers or {}).get(context, {}), **fixed}
        return Case(
            subject.target.name, cast(Entry, spec.entry), subject.entry_symbol, tuple(self._regions.values()), worker,
            contexts, immediates={name: _int(value) for name, value in scenario.immediates.items()},
            scratch_registers=tuple(map(subject.slot, (*spec.scratch, *spec.results))), **details,
        )  # fmt: skip

    def execute(self, case: Case) -> Outcome:
        """Run the code, and judge it by the spec or the reference. Raises Undecided at what is not modelled."""
        subject = self.subject
        case = replace(case, inputs=describe(self.scenario))
        if subject.reference is None:
            return self._by_spec(subject.program, case)
        case = self._as_left_by(run(subject.reference, case), case)
        ran = run(subject.program, case)
        return Outcome(self.scenario, case, ran, ran.fault)

    def again(self, earlier: Outcome, program: Program) -> Outcome:
        """Other code on the same case, judged by the spec."""
        if self._is_open or earlier.fault:
            return self._by_spec(program, earlier.case)
        ran = run(program, earlier.case)
        return earlier._replace(run=ran, fault=ran.fault)

    @property
    def _is_open(self) -> bool:
        """Whether the spec's answer depends on what the code chose."""
        return self._reads_outputs or any(len(a.options) > 1 for each in self.scenario.outputs for a in each.assigned)

    def _expecting(self, case: Case, regions: Iterable[Region], results: dict[int, int]) -> Case:
        scratch = tuple(slot for slot in case.scratch_registers if slot not in results)
        return replace(case, regions=tuple(regions), expected_registers=results, scratch_registers=scratch)

    def _as_left_by(self, ran: Run, case: Case) -> Case:
        """A run that fails has no answer, so after it any output is right."""
        if ran.fault or not ran.finished:
            return case
        regions = [replace(each, expected=ran.memory(each)) if each.role == "output" else each for each in case.regions]
        return self._expecting(case, regions, results_of(self.subject, case, ran))

    def _by_spec(self, program: Program, case: Case) -> Outcome:
        scenario = self.scenario
        broken: list[str] = []

        def expecting(image: bytes) -> Case:
            nonlocal scenario, case, broken
            scenario = self._after(image) if self._is_open else scenario
            case, broken = self._answered(scenario, case)
            return case

        if case.entry == "fragment":  # its results are judged while it runs
            ran = run(program, expecting(run(program, case).image if self._is_open else b""))
        else:
            ran = run(program, case, expecting=expecting)
        fault = ran.fault or (Fault("postcondition", broken[0]) if broken and ran.finished else None)
        return Outcome(scenario, case, ran, fault)

    def _after(self, image: bytes) -> Scenario:
        """The spec run again, knowing what the code left in the outputs."""
        for storage in self.scenario.outputs:
            for row in rows_of(buffer := storage.buffer):
                region = self._regions[buffer.name, row]
                left = image[region.address : region.address + len(region.content)]
                self._set(f"{buffer.name} afterwards", buffer, row, left)
        return self._scenario().run()

    def _answered(self, scenario: Scenario, case: Case) -> tuple[Case, list[str]]:
        """The case with the spec's answer, and the postconditions that fail."""
        regions = dict(zip(self._regions, case.regions, strict=True))
        for storage in scenario.outputs:
            for row in rows_of(storage.buffer):
                regions[storage.buffer.name, row] = _with_expected(regions[storage.buffer.name, row], storage, row)
        results = dict(zip(self.subject.result_slots, map(_int, scenario.results), strict=True))
        broken = [claim.message for claim in scenario.ensures if not claim.condition]
        broken += [f"the spec's result, {value}, does not fit a register" for value in results.values() if value >> 32]
        return self._expecting(case, regions.values(), {slot: n for slot, n in results.items() if not n >> 32}), broken

    def counterexample(self, outcome: Outcome) -> Counterexample:
        subject, (scenario, case, ran, fault) = self.subject, outcome
        assert fault is not None
        found = Counterexample(
            subject.spec.name, subject.path, subject.program.files.get(subject.file), subject.spec.symbol,
            dict(parameters(scenario)), fault, case, trim(subject.program, case, ran.executed), ran.facts,
            subject.build,
        )  # fmt: skip
        if fault.kind == "postcondition":
            found.wrong_outputs = outputs_of(case, ran)
            found.wrong_registers = results_of(subject, case, ran)
        return found


def outputs_of(case: Case, ran: Run) -> dict[str, bytes]:
    return {region.name: ran.memory(region) for region in case.regions if region.role == "output"}


def results_of(subject: Subject, case: Case, ran: Run) -> dict[int, int]:
    """What a fragment left in its result registers, by slot."""
    return {slot: ran.registers[case.worker][slot] for slot in subject.result_slots}


def parameters(scenario: Scenario) -> Iterator[tuple[str, int]]:
    """The value of each bound. Where the data has several, such as a size for each row, it is the largest."""
    for name, (low, _) in scenario.bounds.items():
        found = [_int(value) for guard, value in scenario.instances[name] if guard]
        for storage in scenario.row_sizes.get(name, ()):
            found += [_int(storage.size(row)) for row in rows_of(storage.buffer)]
        yield name, max(found, default=low)


def _with_expected(region: Region, storage: Storage, row: int) -> Region:
    size, expected = storage.type.size, bytearray(region.content)
    free, to_bits = bytearray(len(expected)), storage.type.to_bits
    for each in storage.assignments(row):
        others = each.options[1:]
        for position in range(_int(each.length) if each.guard else 0):
            index = _int(each.start) + position * each.step
            place = slice(index * size, (index + 1) * size)
            if each.options:
                answer = _int(to_bits(each.options[0](position)))
                if others and (chosen := storage.final(row, index)) != answer:
                    answer = _int(chosen) if any(to_bits(other(position)) == chosen for other in others) else answer
                expected[place] = answer.to_bytes(size, "little")
            if not each.options or free[place.start]:
                free[place] = bytes([not each.options]) * size
    ranges, stop = [], 0
    free.append(0)
    while (start := free.find(1, stop)) >= 0:
        stop = free.find(0, start)
        ranges.append((start, stop))
    return replace(region, expected=bytes(expected), unspecified=tuple(ranges))
