"""From a suspicion to a counterexample. Nothing is a counterexample until the plain interpreter shows its fault."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from random import Random
from typing import Any

from verif.buffer import Buffer
from verif.engine.tile import Register
from verif.engine.views import Outside
from verif.errors import Undecided
from verif.models.facts import UNDOCUMENTED
from verif.prove import placement
from verif.prove.concrete import Filler, Illegal, Input, Values, nearest_zero, rows_of
from verif.prove.subject import Subject
from verif.replay.case import Case
from verif.replay.counterexample import Counterexample
from verif.solve import Solver
from verif.spec import Type
from verif.spec.scenario import Scenario
from verif.terms import Function, Model, Term, Value, and_, evaluator, expand, ite, le, maximum, span, subterms
from verif.terms.core import APP

_RANDOM_TRIES = 4
_SMALL, _FEW_VALUES = 9, 4


class Impossible(Exception):
    """No legal input meets the conditions."""


class Refuter:
    def __init__(self, subject: Subject, scenario: Scenario, solver: Solver) -> None:
        self.subject, self.scenario, self.solver = subject, scenario, solver
        kinds: dict[str, Type | None] = {
            name: getattr(argument, "type", None) for name, argument in scenario.arguments.items()
        }
        kinds |= {name: storage.type for name, storage in scenario.storages.items()}
        self._floats = {name: kind for name, kind in kinds.items() if kind and kind.kind == "float"}

    def counterexample(self, conditions: Sequence[Value]) -> Counterexample | None:
        """A small input that meets the conditions and fails, or None if those tried do not. Raises Impossible."""
        scenario = self.scenario
        conditions = [*map(expand, conditions), *scenario.samples, placement.may_fit(scenario)]
        try:
            found = self._within(conditions)
        except Illegal:  # the solver places only the buffers that matter, unless the rest then find no room
            found = self._maybe(conditions, [buffer.base(0) for buffer in scenario.buffers])
        for touching in () if found else placement.touching(scenario, conditions):
            if found := self._maybe([*conditions, touching]):
                break
        return found

    def _maybe(self, conditions: list[Value], addresses: Sequence[Value] = ()) -> Counterexample | None:
        try:
            return self._within(conditions, addresses)
        except (Illegal, Impossible):
            return None

    def _within(self, conditions: list[Value], addresses: Sequence[Value] = ()) -> Counterexample | None:
        program = self.subject.program
        terms = list(subterms([*conditions, *addresses]))
        placed = placement.placed_in(terms)
        legal = [*conditions, *placement.disjoint(placed, program, read_only=False)]
        if self.solver.model(legal) is None:
            raise Impossible
        wishes = [and_(*placement.disjoint(placed, program, read_only=True))]
        if all(buffer.rows is None for buffer in self.scenario.buffers):  # with rows, the room needed is a product
            wishes.append(placement.fits(self.scenario, program))
        return self._replayed(self._small_model(legal, wishes, terms, placed))

    def _small_model(
        self, conditions: list[Value], wishes: list[Value], terms: list[Term], placed: list[placement.Placed]
    ) -> Model:
        scenario = self.scenario
        applications = sorted((term for term in terms if term.op == APP), key=lambda term: term.serial)

        def of(*names: str) -> list[Term]:
            return [term for term in applications if any(term.function is scenario.unknowns.get(n) for n in names)]

        goals: list[Value] = []
        for name, (low, _) in scenario.bounds.items():
            values = [ite(guard, value, low) for guard, value in scenario.instances[name]]
            values += of(*[f"{storage.buffer.name} size" for storage in scenario.row_sizes.get(name, ())])
            goals.append(reduce(maximum, values or [low]))
        goals += [size for name, each in scenario.storages.items() if each.elastic for size in of(f"{name} size")]
        conditions = self._granted(conditions, wishes)
        model = self.solver.least(conditions, goals)
        assert model is not None
        value_of = evaluator(model)
        conditions += [le(goal, value_of(goal)) for goal in goals]
        data = [name for name in scenario.spec.parameters if name in scenario.unknowns]
        tidy = [and_(*[le(term, _SMALL) for term in of(name)]) for name in data]
        early = and_(*[le(each.extent[0], span(each.extent[0])[0] + 4096) for each in placed])
        niceties = [*of("worker"), *[each.extent[0] for each in placed[:3]], *of(*data)[:_FEW_VALUES]]
        return self.solver.least(self._granted(conditions, [*tidy, early]), niceties, hard=False) or model

    def _granted(self, conditions: list[Value], wishes: list[Value]) -> list[Value]:
        """The conditions, and each wish that can still be met."""
        for wish in wishes:
            try:
                if wish != 1 and self.solver.model([*conditions, wish]) is not None:
                    conditions = [*conditions, wish]
            except Undecided:
                continue
        return conditions

    def _replayed(self, model: Model) -> Counterexample | None:
        """Floating point, undocumented choices and summaries that lost something leave a model short: try round it."""
        subject, scenario = self.subject, self.scenario
        values: Values = scenario.values(model)
        for seed in range(-1, _RANDOM_TRIES + 1):
            if seed < 0 and not self._floats:
                continue
            try:
                given = Input(subject, scenario.bounds, *self._varied(values, seed))
            except Illegal:
                if seed == 0:
                    raise
                continue
            try:
                case = given.case(**_surroundings(model, given, seed))
                outcome = given.execute(case)
                for other in () if outcome.fault else _other_choices(case, outcome.run.consulted, model):
                    if (outcome := given.execute(other)).fault:
                        break
            except Undecided:
                return None
            if outcome.fault:
                return given.counterexample(outcome)
            if not outcome.run.finished:
                return None
        return None

    def _varied(self, values: Values, seed: int) -> tuple[Values, Filler]:
        """Try 0 is the model. Try -1 has floats that are easy to read; later ones have random data, then floats."""
        fields, floats = self.scenario.spec.parameters, self._floats
        if seed == 0:
            return values, nearest_zero

        def filler(function: Function, arguments: tuple[int, ...]) -> int:
            name = function.name
            if seed < 0 and name in floats:
                return floats[name].format.encode(10 * list(floats).index(name) + sum(arguments) % 1000 + 1)
            if seed < 0 or name not in fields:
                return nearest_zero(function)
            random = Random(f"{seed} {name} {arguments}")
            if name in floats:
                return floats[name].format.encode(random.randrange(-64, 64) / 8)
            return random.randint(function.low, function.high)

        return {name: table for name, table in values.items() if seed == 1 or name not in floats}, filler


def _surroundings(model: Model, given: Input, seed: int) -> dict[str, Any]:
    """What the model says of registers, and of bytes beyond the buffers."""
    registers: dict[int, dict[int, int]] = {}
    stray: dict[int, int] = {}
    buffers: dict[str, Buffer] = {buffer.name: buffer for buffer in given.scenario.buffers}
    for function, table in model.items():
        owner = function.owner
        if isinstance(owner, Register):
            registers.setdefault(owner.context, {}).setdefault(owner.slot, table[()])
        elif isinstance(owner, Outside) and (buffer := buffers.get(owner.buffer.name)):
            for (_, row, index), cell in table.items():
                address = buffer.base(row) + index * buffer.unit if row in rows_of(buffer) else None
                if isinstance(address, int) and 0 <= address <= given.subject.target.memory_end - buffer.unit:
                    stray.update(enumerate(cell.to_bytes(buffer.unit, "little"), address))
    background = (0xA5, 0x00, 0xFF, 0x5A, 0x01)[max(seed, 0)]
    return {"registers": registers, "stray_bytes": stray if seed < 2 else {}, "background": background}


def _other_choices(case: Case, consulted: dict[str, tuple[str, ...]], model: Model) -> Iterator[Case]:
    """The same case, with one undocumented fact settled another way."""
    for fact, guesses in consulted.items():
        found = [value for function, table in model.items() if function.name == fact for value in table.values()]
        choices: list[str | int] = [*guesses[1:], *found[:6], *[0xFFFFFFFF] * (fact in UNDOCUMENTED and bool(found))]
        for choice in dict.fromkeys(choices):
            yield replace(case, choices={fact: choice})
