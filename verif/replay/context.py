"""A worker or the supervisor: the `Machine` of the instruction definitions, on plain integers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from verif.asm.program import Instruction, OpenImmediate, Reg
from verif.errors import Location, Undecided
from verif.models.floats import compute
from verif.models.instructions import INSTRUCTIONS, may_run
from verif.models.registers import A0, NAMES, READ_ONLY, SINKS, SLOTS, UNDEFINED, WORKER_ID, ZERO
from verif.replay.memory import SUPERVISOR, Violation
from verif.replay.outcome import Writer
from verif.replay.races import context_name

if TYPE_CHECKING:
    from verif.replay.tile import Tile
    from verif.terms import Function

_WORD = 0xFFFFFFFF
_NOT_WRITTEN = SINKS | READ_ONLY
_REST = {Reg(slot, width): Reg(slot + 1, width - 1) for slot in range(2 * A0) for width in (2, 3, 4)}  # of a group
_REMEMBERED = 2048  # results of one instruction


class OutOfSteps(Exception):
    pass


class _Decoded(NamedTuple):
    address: int
    next_address: int
    parts: tuple[tuple[Callable[..., None], tuple[object, ...], Writer], ...]


class Context:
    """Every `Value` here is an int, so the methods of `Machine` take `Any`."""

    def __init__(self, tile: Tile, number: int) -> None:
        self.target = tile.target
        self.is_supervisor = number == SUPERVISOR
        self.next_address = 0
        self.number = number
        self.initial = [0] * SLOTS
        for slot, value in tile.case.registers.get(number, {}).items():
            self.initial[slot] = 0 if slot in ZERO else value
        self.initial[WORKER_ID] = 0 if self.is_supervisor else number
        self.registers = self.initial.copy()
        self.place = Writer(Location("", 0), number)  # of the instruction that runs now, or ran last
        self._decoded: dict[int, _Decoded] = {}
        self.status: int | None = None  # once it has exited
        self._tile = tile
        # What the running bundle will do when it ends.
        self._writes: list[tuple[int, int]] = []
        self._stores: list[tuple[int, int, int]] = []
        self._target: int | None = None
        self._then: Callable[[], None] | None = None

    def run(self, address: int, end: int | None = None, return_address: int | None = None) -> None:
        """Run from `address` until an exit, the arrival at `end`, or a jump to `return_address`."""
        self.status = None
        tile, decoded = self._tile, self._decoded
        # Brent's cycle search: each jump compares the state with one that is saved at ever longer intervals.
        jumps, next_save = 0, 16
        saved_address, saved_registers, saved_tile = None, None, None
        while address != end and self.status is None:
            self._issue(decoded.get(address) or self._decode(address))
            if self._then is not None:
                then, self._then = self._then, None
                then()
            if self._target is None:
                address = self.next_address
                continue
            address, self._target = self._target, None
            tile.history = hash((tile.history, self.next_address, address))
            if address == return_address:
                return
            if address == saved_address and self.registers == saved_registers and tile.state() == saved_tile:
                raise Violation("non-termination", "this loop never ends: it comes back to an identical state")
            jumps += 1
            if jumps == next_save:
                saved_address, saved_registers, saved_tile = address, self.registers.copy(), tile.state()
                next_save *= 2

    def _issue(self, bundle: _Decoded) -> None:
        tile, registers, writes, stores = self._tile, self.registers, self._writes, self._stores
        if tile.issued >= tile.limit:
            raise OutOfSteps
        tile.issued += 1
        address, self.next_address, parts = bundle
        try:
            for execute, operands, self.place in parts:
                execute(self, *operands)
            for store in stores:
                tile.history = hash((tile.history, store))
                tile.port.store(*store, self.place)
        except Violation:
            if tile.trace is not None:
                tile.trace.add(address, tile.program.code[address], self.number, [], ())
            raise
        if tile.trace is not None:
            changed = [(slot, value) for slot, value in writes if registers[slot] != value]
            tile.trace.add(address, tile.program.code[address], self.number, changed, tuple(stores))
        for slot, value in writes:
            registers[slot] = value
        writes.clear()
        stores.clear()

    def _decode(self, address: int) -> _Decoded:
        program = self._tile.program
        if address in program.undefined:
            raise Undecided(f"control reaches {program.undefined[address]}, which no source file defines")
        if address not in program.code:
            raise Violation("bad-jump", f"control reaches {address:#x}, where no instruction starts", address)
        bundle = program.code[address]
        self._tile.fetched.add(address)
        self.place = Writer(bundle[0].location, self.number)
        if not may_run(bundle, self.is_supervisor):
            raise Violation("invalid-instruction", f"{context_name(self.number)} cannot run this instruction")
        # The main half comes last, so that its place is the one that stores and jumps are blamed on.
        parts = tuple(map(self._decode_part, reversed(bundle)))
        self._decoded[address] = _Decoded(address, address + 4 * len(bundle), parts)
        return self._decoded[address]

    def _decode_part(self, part: Instruction) -> tuple[Callable[..., None], tuple[object, ...], Writer]:
        definition = INSTRUCTIONS.get(part.mnemonic)
        if definition is None or definition.execute is None:
            raise Undecided(f"{part.mnemonic} is not modelled", part.location)
        if definition.fact:
            self._tile.inferred.add(definition.fact)
        operands = tuple(self._close(item) if isinstance(item, OpenImmediate) else item for item in part.operands)
        slots = [operand.slot for operand in operands if isinstance(operand, Reg)]
        is_arithmetic = definition.forms and slots and min(slots) >= A0 and not definition.system
        execute = self._remembering(definition.execute) if is_arithmetic else definition.execute
        return execute, operands, Writer(part.location, self.number)

    def _remembering(self, execute: Callable[..., None]) -> Callable[..., None]:
        """The aux pipeline sees neither memory nor m-registers, and the values of a long input repeat."""
        known: dict[tuple[int, ...], list[tuple[int, int]]] = {}
        registers, writes = self.registers, self._writes

        def remembered(machine: Context, *operands: object) -> None:
            state = tuple(registers[A0:])
            if (earlier := known.get(state)) is not None:
                writes.extend(earlier)
                return
            first = len(writes)
            execute(machine, *operands)
            if len(known) < _REMEMBERED:
                known[state] = writes[first:]

        return remembered

    def _close(self, immediate: OpenImmediate) -> int:
        value: int = immediate.value(self._tile.case.immediates)
        if not immediate.low <= value <= immediate.high:
            raise Violation("immediate-range", f"the immediate {value} is outside {immediate.low}..{immediate.high}")
        return value

    def _run_repeat(self, count: int, length: int) -> None:
        self._tile.history = hash((self._tile.history, count))
        start, stop = self.next_address, self.next_address + 8 * length
        if count:
            body = [self._repeatable(address) for address in range(start, stop, 8)]
            for _ in range(count):
                for bundle in body:
                    self._issue(bundle)
        self.next_address = stop

    def _repeatable(self, address: int) -> _Decoded:
        bundle = self._decoded.get(address) or self._decode(address)
        definitions = [INSTRUCTIONS[part.mnemonic] for part in self._tile.program.code[address]]
        if len(definitions) != 2 or any(item.flow != "next" or item.system for item in definitions):
            raise Violation("invalid-instruction", "an rpt body may hold only bundles without control instructions")
        return bundle

    # The rest is `Machine`.

    def __getitem__(self, operand: Any) -> int:
        if type(operand) is int:
            return operand
        slot: int = operand.slot
        width: int = operand.width
        if width == 1:
            return self.unknown("undefined-register", 32) if slot in UNDEFINED else self.registers[slot]
        if width == 2 and slot not in UNDEFINED:
            return self.registers[slot] | self.registers[slot + 1] << 32
        return sum(self[Reg(slot + index)] << 32 * index for index in range(width))

    def __setitem__(self, register: Reg, value: Any) -> None:
        slot = register.slot
        if slot not in _NOT_WRITTEN:
            self._writes.append((slot, value & _WORD))
        elif slot in READ_ONLY:
            raise Undecided(f"the effect of writing ${NAMES[slot]} is undocumented")
        if register.width > 1:
            self[_REST[register]] = value >> 32

    def load(self, address: Any, size: int, dropped: bool = False) -> int:
        tile = self._tile
        if dropped or tile.port is tile.memory:
            return tile.memory.load(address, size)
        return tile.races.load(address, size, self.place)

    def store(self, address: Any, size: int, value: Any) -> None:
        self._stores.append((address, size, value))

    def stack_under(self, address: Any) -> int:
        own = (region for region in self._tile.case.regions if region.role == "stack" and region.owner == self.number)
        return next((address - r.address for r in own if 0 <= address - r.address <= len(r.content)), 0)

    def require(self, condition: Any, kind: str, message: str, fact: str | None = None) -> None:
        if not condition:
            self._tile.broken_fact = fact
            raise Violation(kind, message)

    def decide(self, condition: Any) -> bool:
        return bool(condition)

    def enumerate(self, value: Any) -> Any:
        return value

    def unknown(self, fact: str, bits: int, guesses: Mapping[str, Any] | None = None) -> int:
        return self._tile.choose(fact, guesses or {}) % (1 << bits)

    def apply(self, function: Function, *arguments: Any) -> Any:
        return compute(function, *arguments)

    def jump(self, address: Any, call: bool = False) -> None:
        self._target = address

    def repeat(self, count: Any, bundles: int) -> None:
        self._then = lambda: self._run_repeat(count, bundles)

    def exit(self, status: Any) -> None:
        self.status = int(status)

    def launch(self, entry: Any, vertex_bases: Sequence[Any]) -> None:
        self._then = lambda: self._tile.launch(entry, vertex_bases)

    def sync(self) -> None:
        self._then = self._tile.sync
