"""Concrete inputs that meet a spec's contract: typical ones, and random ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random

from verif.errors import InputError, Undecided
from verif.models.facts import UNDOCUMENTED
from verif.models.registers import FP_CTL, FP_ICTL, SLOTS, WORKER_ID
from verif.prove import placement
from verif.prove.bounds import nearest
from verif.prove.concrete import Illegal, Input, Outcome, Values, nearest_zero
from verif.prove.subject import Subject
from verif.replay.case import Case
from verif.solve import Solver
from verif.spec.fields import innermost
from verif.spec.scenario import Scenario
from verif.terms import Function, Model, Term, Value, and_, eq, evaluator, implies, le, lt, or_, span, subterms
from verif.terms.core import APP

Choose = Callable[[int, int], int]  # a number in this range, both ends included

_FEW_ROWS = 4
_SIZED_ROWS = 8  # whose sizes the solver is asked about
_SHAPES = 32  # solutions of a contract that random inputs are built on
_TRIES = 8  # to make one random input
_REDRAWS = 64  # of one cell
_REPEATED = 3  # values that the data of one input may come back to
_CHOSEN = 48  # cells of an input that come from `choose`; the rest follow from a seed
_JUNK_SLOTS = [slot for slot in range(SLOTS) if slot not in (WORKER_ID, FP_CTL, FP_ICTL)]


class Sampler:
    def __init__(self, subject: Subject, solver: Solver) -> None:
        self.subject, self._solver = subject, solver
        self.scenario = scenario = Scenario(subject.spec, subject.bounds, subject.target).run()
        placement.stacks(scenario)
        self.contract = scenario.conditions
        self._row_counts = self._unknowns_in(buffer.rows for buffer in scenario.buffers if buffer.rows is not None)
        self._lengths = self._unknowns_in(buffer.length(0) for buffer in scenario.buffers)
        self._is_strict = and_(*self.contract) != 1
        self._is_data_driven = any(storage.elastic for storage in scenario.storages.values())
        self._shapes: dict[int, Values | None] = {}

    @staticmethod
    def _unknowns_in(values: Iterable[Value]) -> set[str]:
        return {term.function.name for term in subterms(values) if term.op == APP}

    def solved(self, conditions: Sequence[Value], wishes: Iterable[Value]) -> Values | None:
        """Values for all that the contract and `conditions` speak of, with each wish granted that still can be."""
        scenario, solver = self.scenario, self._solver
        kept = [*self.contract, *conditions]
        model = solver.model(kept)
        if model is None:
            return None
        for wish in wishes:
            with suppress(Undecided):
                if (better := model if evaluator(model)(wish) else solver.model([*kept, wish])) is not None:
                    kept, model = [*kept, wish], better
        elastic = {f"{name} size" for name, storage in scenario.storages.items() if storage.elastic}
        sizes = [term for term in subterms(kept) if term.op == APP and term.function.name in elastic]
        model = solver.least(kept, sorted(sizes, key=lambda term: term.serial)) or model
        value_of, found = evaluator(model), dict[str, dict[tuple[int, ...], int]]()
        for term in subterms(kept):
            if term.op == APP and scenario.unknowns.get(term.function.name) is term.function:
                found.setdefault(term.function.name, {})[tuple(map(value_of, term.args))] = value_of(term)
        return found

    def each_at(self, name: str, value: int) -> list[Value]:
        """For each thing that a bound measures, that it has this value."""
        each = [implies(guard, eq(instance, value)) for guard, instance in self.scenario.instances[name]]
        for storage in self.scenario.row_sizes.get(name, ()):
            for row in range(min(span(storage.rows)[1], _SIZED_ROWS)):
                each.append(implies(lt(row, storage.rows), eq(storage.size(row), value)))
        return each

    def at(self, name: str, value: int) -> Value:
        return and_(*self.each_at(name, value))

    def sizes(self, size: int) -> dict[str, int]:
        """Each bound as near `size` as it goes, but for counts of rows, which stay small."""
        wanted = {name: min(size, 2) if f"bound {name}" in self._row_counts else size for name in self.subject.bounds}
        return {name: nearest(wanted[name], *ends) for name, ends in self.subject.bounds.items()}

    def typical(self, size: int) -> Input | None:
        """An input of about this size, whose data is mostly zero."""
        sizes = self.sizes(size)
        with suppress(Illegal):
            return Input(self.subject, {name: (value, value) for name, value in sizes.items()}, {})
        near = [self.at_most(name, 2 * value + 8) for name, value in sizes.items()]
        values = self.solved([], [*near, *[self.at(name, value) for name, value in sizes.items()]])
        with suppress(Illegal):
            return None if values is None else Input(self.subject, self.subject.bounds, values)
        return None

    def at_most(self, name: str, value: int) -> Value:
        return and_(*[implies(guard, le(instance, value)) for guard, instance in self.scenario.instances[name]])

    def reach(self, unknown: str, reach: int) -> int | None:
        """How far above its least value a random input takes an unknown that costs memory; None for any other."""
        return _FEW_ROWS - 1 if unknown in self._row_counts else reach if unknown in self._lengths else None

    def _shape(self, number: int) -> Values | None:
        """One of the contract's solutions. The first is the least."""
        if number not in self._shapes:
            random, limits, wishes = Random(number), [], []
            for name, (low, high) in self.scenario.bounds.items():
                top = min(high, low + (self.reach(f"bound {name}", 40) or high - low))
                limits.append(self.at_most(name, top))
                for guard, instance in self.scenario.instances[name]:
                    value = max(_spread(random.randint, low, top) for _ in range(2)) if number else low
                    wishes.append(and_(guard, eq(instance, value)))
            random.shuffle(wishes)
            free = [term for term in subterms(self.contract) if self._is_data(term)]
            for term in random.sample(free, min(len(free), 4 * bool(number))):
                wishes.append(or_(*[eq(term, _spread(random.randint, term.low, term.high)) for _ in range(2)]))
            self._shapes[number] = self.solved([], [and_(*limits), *wishes])
        return self._shapes[number]

    def _is_data(self, term: Term) -> bool:
        return term.op == APP and term.function.name in self.scenario.spec.parameters

    def random(self, choose: Choose, reach: int = 40) -> tuple[Input, Outcome] | None:
        """An input with sizes up to `reach` above their least, and the code's run on it; None if none was found.

        Chance alone may never meet a contract, and makes only trivial data structures. It then fills in what a solution
        of the contract leaves open.
        """
        random = Random(choose(0, 1 << 32))
        for attempt in range(_TRIES):
            source = random.randint if attempt else choose
            is_solved = self._is_strict and source(0, 3) < (3 if attempt or self._is_data_driven else 0)
            values = self._shape(source(0, _SHAPES - 1)) if is_solved else {}
            if values is None:
                raise InputError("no input within the bounds meets the spec's contract", self.subject.spec.location)
            try:
                given = Input(self.subject, self.subject.bounds, values, _Chance(self, source, random, reach, values))
            except Illegal:
                continue
            return given, given.execute(junk(given, random))
        return None


def junk(given: Input, random: Random) -> Case:
    """With random registers, stacks, other memory and undocumented behaviour."""
    contexts = [stack.owner or 0 for stack in placement.stacks(given.scenario)]
    registers = {context: {slot: _word(random) for slot in _JUNK_SLOTS} for context in contexts}
    choices: dict[str, str | int] = {fact: _word(random) for fact in UNDOCUMENTED}
    case = given.case(registers, background=random.randrange(256), choices=choices)
    regions = [replace(r, content=random.randbytes(len(r.content))) if r.role == "stack" else r for r in case.regions]
    return replace(case, regions=tuple(regions))


def _word(random: Random) -> int:
    return random.getrandbits(32) if random.random() < 0.8 else random.getrandbits(1)


def _spread(choose: Choose, low: int, high: int) -> int:
    """Small numbers as often as large ones, and the ends often too."""
    distance = min(choose(0, (1 << choose(0, (high - low).bit_length())) - 1), high - low)
    return high - distance if choose(0, 3) == 3 else low + distance


class _Chance:
    """A filler. Inputs differ in how often their data is tiny or repeats, which is what makes comparisons succeed."""

    def __init__(self, sampler: Sampler, choose: Choose, random: Random, reach: int, values: Values) -> None:
        self._sampler, self._choose, self._random, self._reach = sampler, choose, random, reach
        self._unknowns = sampler.scenario.unknowns
        self._model: Model = {self._unknowns[name]: dict(table) for name, table in values.items()}
        self._seen = [0]
        self._styles = random.choice(["t", "tr", "trr", "rrre", "tre", "u", "uue", "true"])
        self._cells, self._hopeless = 0, False

    def __call__(self, function: Function, arguments: tuple[int, ...]) -> int:
        if function.name.endswith(" stack"):
            return 0  # `junk` fills them
        symbolic = self._unknowns[function.name]
        table = self._model.setdefault(symbolic, {})
        if arguments not in table:
            table[arguments] = self._drawn(function)
            if symbolic.axiom and function.name in self._sampler.scenario.spec.parameters:
                self._meet(symbolic, arguments, symbolic.axiom(*arguments))
        return table[arguments]

    def _meet(self, function: Function, arguments: tuple[int, ...], condition: Value) -> None:
        """Draw a cell again until it meets a condition on every element, as a long vector never would by chance."""
        table, tries = self._model[function], 0
        while not self._hopeless and not evaluator(self._model)(condition):
            fits = [*table.values()][:_CHOSEN] if tries % 2 else []
            table[arguments] = self._random.choice(fits) if fits else self._datum(function, self._random.randint, "tue")
            tries += 1
            self._hopeless = tries == _REDRAWS

    def _drawn(self, function: Function) -> int:
        name, low, high, choose = function.name, function.low, function.high, self._choose
        if name.endswith(" base"):
            return nearest_zero(function)
        if name.endswith(" address"):
            return high if choose(0, 31) == 31 else min(low + choose(0, 15) + 16 * self._sometimes(high - low), high)
        if (reach := self._sampler.reach(name, self._reach)) is not None:
            return choose(low, min(high, low + reach))
        if name not in self._sampler.scenario.spec.parameters:
            return _spread(choose, low, high)
        self._cells += 1
        value = self._datum(function, choose if self._cells <= _CHOSEN else self._random.randint, self._styles)
        if len(self._seen) < _REPEATED and value not in self._seen:
            self._seen.append(value)
        return value

    def _sometimes(self, distance: int) -> int:
        return self._choose(0, distance // 16) if self._choose(0, 1) else 0

    def _datum(self, function: Function, choose: Choose, styles: str) -> int:
        """Tiny, repeated, uniform or near an edge, by the initial."""
        kind, style = innermost(self._sampler.scenario.spec.parameters[function.name]).type, self._random.choice(styles)
        if kind is not None and kind.kind == "float" and style in "tr":
            eighths = choose(0, 255)
            return int(kind.format.encode((eighths + 1) // 2 / (8 if eighths % 2 else -8) + 0.0))
        if style == "r":
            return nearest(self._random.choice(self._seen), function.low, function.high)
        if style == "e":
            return _spread(choose, function.low, function.high)
        return choose(function.low, min(function.high, function.low + 2) if style == "t" else function.high)
