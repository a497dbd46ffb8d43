"""One symbolic run of a spec against its code, within given bounds."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from math import inf
from typing import TYPE_CHECKING

from verif.asm.program import Data
from verif.buffer import FAR, Buffer
from verif.engine.memory import SUPERVISOR
from verif.engine.session import Session, Suspicion
from verif.engine.state import State, all_writes
from verif.engine.tile import Tile
from verif.engine.writes import content_after
from verif.errors import InputError, Undecided
from verif.models.registers import NAMES, SP, VERTEX_BASE, WORKER_ID
from verif.prove import placement
from verif.prove.outputs import check_output
from verif.prove.products import Quotients
from verif.prove.subject import Subject
from verif.result import Bounds
from verif.solve import Solver
from verif.spec.scenario import Scenario
from verif.terms import Facts, Function, Value, and_, define, eq, evaluator, expand, not_, select, subterms, var
from verif.terms.core import MUL

if TYPE_CHECKING:
    from verif.replay.counterexample import Counterexample

_QUESTION, _HARD_QUESTION, _MUCH_WORK = 30, 300, 12000  # as instructions executed
_SHARE = 6  # of its work to theirs
_FEW_VALUES = 8


class _Finished(Exception):
    pass


class Detour:
    """Attempts within small bounds, where most bugs show far sooner. A costly attempt spends a share on them."""

    def __init__(self, new: Callable[[Bounds], Attempt], probes: Iterable[Bounds]) -> None:
        self._new, self._probes, self._spent = new, iter(probes), 0
        self._put_off: list[Bounds] = []

    def search(self, work: float) -> Attempt | None:
        """The next probe that fails, of those that an attempt can afford after so much work."""
        if work == inf:
            self._probes, self._put_off = chain(self._put_off, self._probes), []
        while self._spent * _SHARE <= work and (bounds := next(self._probes, None)) is not None:
            probe = self._new(bounds)
            probe.most_doubts, probe.most_work = 2, max(work / _SHARE, 4 * _MUCH_WORK)
            self._spent += probe.run().work
            if probe.counterexample is not None:
                return probe
            self._put_off += [bounds] * (probe.work > probe.most_work)
        return None


class Attempt:
    """After `run`, the spec holds unless there is a `counterexample` or a `doubt`."""

    def __init__(
        self, subject: Subject, bounds: Bounds, solver: Solver, summaries: str = "all", by_lines: bool = True
    ) -> None:
        self.subject, self.solver = subject, solver
        self.scenario = Scenario.for_proof(subject.spec, bounds, subject.target, by_lines)
        placement.stacks(self.scenario)
        self.facts = Facts().given(and_(*[claim.condition for claim in self.scenario.contract]))
        summaries = summaries if subject.options.summaries else "none"
        self.session = Session(subject.program, subject.target, self, self._suspect, summaries)
        self.session.audit = solver.audit if subject.options.cross_check else None
        outputs = self.scenario.outputs
        self.session.wary_of_over_reads = any(not each.options for storage in outputs for each in storage.assigned)
        self.counterexample: Counterexample | None = None
        self.doubt: Undecided | None = None
        self.detour: Detour | None = None
        self.stops_at_doubt = False  # where smaller bounds will be tried next, which find a wrong output sooner
        self.most_doubts = 8  # after which it stops looking for a fault that does replay
        self.most_work = inf
        self._failures = self.work = 0

    @property
    def proved(self) -> bool:
        return self.counterexample is None and self.doubt is None

    def possible(self, conditions: Sequence[Value], patient: bool) -> bool:
        self.work += _QUESTION
        answer = self.solver.quickly(conditions, lemmas=patient)
        if answer is None and patient:
            self.work += _HARD_QUESTION
            self._take_detour(self.work)
        return self.solver.possible(conditions) if answer is None and patient else answer is not False

    def stepped(self) -> None:
        self.work += 1
        if self.work > self.most_work:
            raise Undecided("this attempt has used up its work")
        if self.work > _MUCH_WORK:
            self._take_detour(self.work)

    def _take_detour(self, work: float = inf) -> None:
        if self.detour is not None and (found := self.detour.search(work)) is not None:
            self.counterexample = found.counterexample
            self.session.executed, self.session.facts = found.session.executed, found.session.facts
            raise _Finished

    def check_spec(self) -> None:
        """A spec that may read past its own arrays has no meaning there."""
        claims = self.scenario.indexings
        inside = and_(*[claim.condition for claim in claims])
        if not self.session.holds(self.facts, inside):
            model = self.solver.model([*self.facts.conditions, not_(inside)])
            for claim in claims if model is not None else ():
                if not evaluator(model or {})(claim.condition):
                    raise InputError(claim.message, claim.location)

    def run(self) -> Attempt:
        try:
            ends = self.execute()
            if self.doubt is None or not self.stops_at_doubt:
                self.check(ends)
        except _Finished:
            pass
        except Undecided as doubt:
            self.doubt = self.doubt or doubt
        return self

    def execute(self) -> list[State]:
        """Follow every path, and check on the way that each is safe."""
        subject, scenario, facts = self.subject, self.scenario, self.facts
        program, entry = subject.program, subject.spec.entry
        tile = Tile(
            self.session,
            lambda context: scenario.stack(context, context != SUPERVISOR),
            [_section(data) for data in program.data],
            Quotients(scenario.quotients, self.solver) if scenario.quotients else None,
        )
        address, state = program.symbols[subject.entry_symbol], scenario.state.base(0)
        if entry == "multi":
            return tile.run_workers(facts, address, state)
        if entry == "supervisor":
            top = scenario.stack(SUPERVISOR).base(0) + subject.target.stack
            return tile.run_supervisor(tile.start(facts, SUPERVISOR, {0: state, SP: top}), address)
        registers = {subject.slot(name): value for name, value in scenario.registers.items()}
        start = tile.start(facts, 0, {VERTEX_BASE: state, WORKER_ID: scenario.worker, **registers})
        if entry == "worker":
            return tile.run_worker(start, address)
        ends = tile.run_fragment(start, address, program.symbols["fragment.end"], scenario.immediates)
        for end in ends:
            self._check_registers(start, end)
        return ends

    def _check_registers(self, start: State, end: State) -> None:
        subject = self.subject
        expected = dict(zip(map(subject.slot, subject.spec.results), self.scenario.results, strict=True))
        free = {*map(subject.slot, subject.spec.scratch), *expected}
        expected |= {slot: start[slot] for slot in end.cells if isinstance(slot, int) and slot not in free}
        for slot, value in expected.items():
            right = eq(expand(end[slot]), value)
            for case in _without_small_factor(end.facts, end.facts.simplify(right)):
                self.session.require(case, right, f"${NAMES[slot]} may be wrong", None)

    def check(self, ends: Sequence[State]) -> None:
        scenario, writes = self.scenario, all_writes(ends)
        for storage in scenario.outputs:
            final, buffer = scenario.unknowns[f"{storage.buffer.name} afterwards"], storage.buffer
            row, place = 0 if buffer.rows is None else var("row", -FAR, FAR), buffer.any_place()
            left = partial(content_after, writes, buffer, row, buffer.index(*place))
            define(final, place if row == 0 else (row, *place), left)
        for storage in scenario.outputs:
            check_output(self.session, self.facts, storage, ends)
        for claim in scenario.ensures:
            self.session.require(self.facts, expand(claim.condition), claim.message, claim.location)

    def _suspect(self, suspicion: Suspicion) -> None:
        from verif.prove.refute import Impossible, Refuter

        if len(self.scenario.bounds) > 2 or suspicion.hint:
            self._take_detour()
        if suspicion.hint and not self.solver.quickly(suspicion.conditions):
            return
        message = suspicion.message
        try:
            self.counterexample = Refuter(self.subject, self.scenario, self.solver).counterexample(suspicion.conditions)
        except Impossible:
            return
        except Undecided as stuck:
            message = f"{message} ({stuck.message})"
        if self.counterexample is None and not suspicion.hint:
            self.doubt = self.doubt or Undecided(message, suspicion.location)
            self._failures += 1
        if self.counterexample is not None or self._failures == self.most_doubts:
            raise _Finished


def _without_small_factor(facts: Facts, condition: Value) -> list[Facts]:
    """A path for each value of a factor that has few, such as a worker's number. On each, its products are linear."""
    factors = (factor for term in subterms([condition]) if term.op == MUL for factor in term.args)
    small = next((factor for factor in factors if factor.high - factor.low < _FEW_VALUES), None)
    return [facts] if small is None else [facts.choose(eq(small, n)) for n in range(small.low, small.high + 1)]


def _section(data: Data) -> Buffer:
    """A data section. One that can be written may hold anything, since the code may have run before."""
    unit = 4 if data.writable or (len(data.content) | data.address) % 4 == 0 else 1
    start = data.address + -data.address % unit
    whole = max(data.address + len(data.content) - start, 0) // unit
    cells = struct.unpack_from(f"<{whole}{'I' if unit == 4 else 'B'}", data.content)
    buffer = Buffer(data.name, "stack" if data.writable else "input", "uint", unit, unit)
    anything = Function(data.name, 0, (1 << 32) - 1)
    buffer.base, buffer.length = lambda _: start, lambda _: whole
    buffer.content = lambda _, index: anything(index) if data.writable else select(cells, index)
    return buffer
