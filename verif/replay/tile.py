"""One pass through a case: seven contexts over one memory, and the checks at the end."""

from collections.abc import Iterator, Mapping, Sequence

from verif.asm.program import Program
from verif.errors import InputError, Undecided
from verif.models import registers
from verif.models.facts import INFERRED, UNDOCUMENTED
from verif.models.registers import FP_CTL, FP_ICTL, NAMES, SLOTS, VERTEX_BASE
from verif.models.target import TARGETS
from verif.replay.case import Case, Fault, Region
from verif.replay.context import Context, OutOfSteps
from verif.replay.memory import SUPERVISOR, Memory, Violation
from verif.replay.races import RaceLog, context_name
from verif.replay.trace import Trace

FRAGMENT_END = "fragment.end"


class Tile:
    """`flips` inverts bits of chosen loads, to see whether their values matter."""

    def __init__(
        self, program: Program, case: Case, limit: int, trace: bool = False, flips: dict[int, int] | None = None
    ) -> None:
        self.program, self.case, self.limit = program, case, limit
        self.target = TARGETS[case.target]
        self.memory = Memory(self.target, program, case)
        self.races = RaceLog(self.memory, flips or {})
        self.port: Memory | RaceLog = self.memory  # stores go through the log while workers are live
        self.trace = Trace() if trace else None
        self.contexts = [Context(self, number) for number in range(SUPERVISOR + 1)]
        self.issued = 0
        self.fetched: set[int] = set()
        self.history = 0  # a hash of every store, jump, repeat count and exit status so far
        self.consulted: dict[str, tuple[str, ...]] = {}
        self.inferred: set[str] = set()
        self.broken_fact: str | None = None  # the one that makes the fault a fault
        self.finished = True
        self.fault: Fault | None = None
        self._ended = False  # and with no violation
        self._live: list[int] = []
        self._running = self.contexts[SUPERVISOR if case.entry == "supervisor" else case.worker]

    def run(self) -> "Tile":
        try:
            self._enter()
            self._ended = True
        except OutOfSteps:
            self.finished = False
        except Violation as violation:
            self.fault = self._located(violation)
        except Undecided as error:
            raise Undecided(error.message, error.location or self._running.place.location) from None
        self.judge(self.case)
        return self

    def judge(self, case: Case) -> None:
        """Compare the outputs with those that `case` expects. It has the same input as the one that ran."""
        self.case = case
        if self._ended:
            self.fault = next(self._wrong_outputs(), None)

    def _enter(self) -> None:
        entry, context = self._symbol(self.case.symbol), self._running
        match self.case.entry:
            case "worker":
                self._run_worker(context, entry)
            case "multi":
                for worker in self.contexts[:SUPERVISOR]:
                    self._run_beside_others(worker, entry)
            case "supervisor":
                context.run(entry, return_address=context.initial[registers.LR])
                self._require_idle("the supervisor returns")
                self._require_unchanged(context, registers.CALLEE_SAVED)
            case "fragment":
                context.run(entry, end=self._symbol(FRAGMENT_END))
                if context.status is not None:
                    raise Violation("convention", "the fragment exits instead of running to its end")
                self._require_results(context)
                free = {*self.case.expected_registers, *self.case.scratch_registers}
                self._require_unchanged(context, [slot for slot in range(SLOTS) if slot not in free])

    def _symbol(self, name: str) -> int:
        if name not in self.program.symbols:
            raise InputError(f"the program does not define {name}")
        return self.program.symbols[name]

    def _run_worker(self, worker: Context, entry: int) -> None:
        self._running = worker
        worker.run(entry)
        self.history = hash((self.history, worker.status))
        if self.case.expected_status not in (None, worker.status):
            message = (
                f"{context_name(worker.number)} exits with status {worker.status}, not {self.case.expected_status}"
            )
            raise Violation("wrong-status", message)

    def _run_beside_others(self, worker: Context, entry: int) -> None:
        self._live.append(worker.number)
        self.port = self.races
        self._run_worker(worker, entry)
        self.races.worker_exited()

    def launch(self, entry: int, vertex_bases: Sequence[int]) -> None:
        supervisor = self._running
        if entry not in self.program.code and entry not in self.program.undefined:
            raise Violation("bad-jump", f"workers are launched at {entry:#x}, where no instruction starts", entry)
        if len(vertex_bases) > 1:
            self._require_idle("runall is issued")
        numbers = range(len(vertex_bases)) if len(vertex_bases) > 1 else [self._idle_worker()]
        self.history = hash((self.history, entry, *vertex_bases))
        for number, base in zip(numbers, vertex_bases, strict=True):
            worker = self.contexts[number]
            for slot in range(SLOTS):
                if slot not in registers.KEPT:
                    worker.registers[slot] = worker.initial[slot]
            worker.registers[VERTEX_BASE] = base
            worker.registers[FP_CTL] = supervisor.registers[FP_ICTL]
            self._run_beside_others(worker, entry)
        self._running = supervisor

    def _idle_worker(self) -> int:
        """The first idle one, counting on from the number that the case chooses."""
        first, count = self.choose("run-context", {}), self.target.workers
        for step in range(count):
            if (first + step) % count not in self._live:
                return (first + step) % count
        raise Undecided("run is issued while every worker may be busy, which is not modelled")

    def sync(self) -> None:
        self._live.clear()
        self.races.synced()
        self.port = self.memory

    def choose(self, fact: str, guesses: Mapping[str, int]) -> int:
        """What undocumented hardware does in this case: by default the first guess, or 0."""
        self.consulted[fact] = tuple(guesses)
        choice = self.choice(fact)
        if isinstance(choice, int):
            return choice
        if choice not in guesses:
            raise InputError(f"{choice!r} is not one of the guesses for {fact}")
        return guesses[choice]

    def choice(self, fact: str) -> str | int:
        return self.case.choices.get(fact, next(iter(self.consulted[fact]), 0))

    def state(self) -> object:
        """Everything that the rest of the run depends on."""
        return [context.registers.copy() for context in self.contexts], tuple(self._live), bytes(self.memory.image)

    def _require_idle(self, event: str) -> None:
        if self._live:
            raise Violation("live-workers", f"{event} while workers may still be running: a sync is missing")

    def _require_unchanged(self, context: Context, slots: Sequence[int]) -> None:
        for slot in slots:
            before, after = context.initial[slot], context.registers[slot]
            if before != after:
                raise Violation("convention", f"${NAMES[slot]} must be kept, but goes from {before:#x} to {after:#x}")

    def _require_results(self, context: Context) -> None:
        for slot, expected in self.case.expected_registers.items():
            if context.registers[slot] != expected:
                raise Violation("wrong-output", f"${NAMES[slot]} is {context.registers[slot]}, expected {expected}")

    def _wrong_outputs(self) -> Iterator[Fault]:
        for region in self.case.regions:
            actual = self.memory.image[region.address : region.address + len(region.content)]
            if region.expected is None or (offset := _first_difference(region, region.expected, actual)) is None:
                continue
            address = region.address + offset
            writer = self.memory.writers.get(address & ~3)
            message = (
                f"byte {offset} of {region.name} is {actual[offset]:#04x}, expected {region.expected[offset]:#04x}"
            )
            location, context = writer or self._running.place
            yield Fault(
                "wrong-output", message if writer else message + ": nothing wrote it", location, context, address
            )

    def _located(self, violation: Violation) -> Fault:
        location, context = self._running.place
        other_location, other_context = violation.other or (None, None)
        if self.broken_fact in INFERRED:
            self.inferred.add(self.broken_fact)
        facts = (f"{self.broken_fact}: faults",) if self.broken_fact in UNDOCUMENTED else ()
        kind, message, address = violation.kind, violation.message, violation.address
        return Fault(
            kind, message, location if location.path else None, context, address, other_location, other_context, facts
        )


def _first_difference(region: Region, expected: bytes, actual: bytearray) -> int | None:
    start = 0
    for gap_start, gap_stop in [*sorted(region.unspecified), (len(expected), len(expected))]:
        if actual[start:gap_start] != expected[start:gap_start]:
            return next(offset for offset in range(start, gap_start) if actual[offset] != expected[offset])
        start = max(start, gap_stop)
    return None
