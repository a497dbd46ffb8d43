"""One run of a codelet on an input that the user gives, or part of one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, cast

from verif.config import suggestion
from verif.errors import InputError, Undecided
from verif.models import toolchain
from verif.prove.concrete import Illegal, Input, Outcome, Values, nearest_zero, rows_of
from verif.prove.prover import Prover, answer_by_running
from verif.prove.sampling import Sampler
from verif.replay.case import Region
from verif.result import Bounds, Options, Result
from verif.spec import Spec
from verif.spec.fields import NestedField, NumberField, VectorField, innermost
from verif.spec.storage import Storage
from verif.spec.types import Type
from verif.terms import Function, Value, and_, eq, subterms
from verif.terms.core import APP

_SIZE = 4  # of whatever the user leaves out
_UNWRITTEN = 0xEEEEEEEE  # in an output at entry


def run(spec: Spec, options: Options, inputs: Mapping[str, Any]) -> Result:
    """The verdict is `ok` or `refuted`. Numbers in `inputs` may be words, as on a command line."""
    plain = {name: _plain(value) for name, value in inputs.items()}
    return answer_by_running(spec, options, lambda prover: _run(prover, plain))


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value


def _run(prover: Prover, inputs: dict[str, Any]) -> None:
    subject, result = prover.subject, prover.result
    result.bounds = {}
    subject.bounds = _widened(subject.spec, subject.bounds, inputs)
    given = _Request(Sampler(subject, prover.solver), inputs).input()
    outcome = given.execute(given.case())
    if not outcome.run.finished:
        raise Undecided(f"the code had not ended after {outcome.run.issued} instructions")
    result.verdict, result.facts = "ok", outcome.run.facts
    result.assumptions = toolchain.assumptions(subject.program, outcome.run.executed)
    result.extra |= {"input": outcome.case.inputs, "outputs": dict(_outputs(given, outcome))}
    result.extra["issued"] = outcome.run.issued
    if outcome.fault:
        result.verdict, result.counterexample = "refuted", given.counterexample(outcome)


def _widened(spec: Spec, bounds: Bounds, inputs: dict[str, Any]) -> Bounds:
    """Bounds say how far a proof looks. A run goes wherever it is sent."""
    bounds = dict(bounds)
    for parameter, value in inputs.items():
        for name, number in _measures(spec, parameter, value):
            if name in bounds:
                bounds[name] = min(bounds[name][0], number), max(bounds[name][1], number)
    return bounds


def _measures(spec: Spec, name: str, value: Any) -> Iterator[tuple[Any, int]]:
    """The extents that an input fixes, with their values."""
    field = spec.parameters.get(name)
    if isinstance(field, NumberField):
        yield from [(field.value, _number(name, value))] if isinstance(field.value, str) else ()
    elif field is None:
        yield from [(name, _number(name, value))] if name in spec.bounds else ()
    else:
        rows = _rows(name, field, value)
        vector = field.inner if isinstance(field, NestedField) else field
        if isinstance(field, NestedField) or vector.columns is not None:
            yield field.rows if isinstance(field, NestedField) else field.size, len(rows)
        for _ in spec.parameters:  # follow `like`, but not for ever
            other = innermost(spec.parameters.get(vector.like or "", vector))
            vector = other if isinstance(other, VectorField) else vector
        yield from ((vector.columns or vector.size, len(row)) for row in rows)


def _rows(name: str, field: VectorField | NestedField, value: Any) -> list[list[Any]]:
    """A vector is one row."""
    items = value if isinstance(value, list) else [value]
    if isinstance(field, VectorField) and field.columns is None:
        return [items]
    if not all(isinstance(item, list) for item in items):
        raise InputError(f"`{name}` has rows: give it as in [[1,2],[3,4]]")
    return items


def _number(name: str, value: Any, kind: Type | None = None) -> int:
    """An integer, or a float's bits."""
    word = str(value).lower()
    is_bits = word.startswith("0x")
    with suppress(ValueError):
        if kind is not None and kind.kind == "float" and not is_bits:
            return int(kind.format.encode(float(word)))
        number = int({"true": "1", "false": "0"}.get(word, word), 16 if "0x" in word else 10)
        if kind is not None and is_bits and kind.kind == "signed" and number == kind.to_bits(number):
            return cast(int, kind.from_bits(number))
        if kind is None or kind.limits[0] <= number <= kind.limits[1]:
            return number
    raise InputError(f"`{name}` cannot be {value}: expected {f'a value of type {kind}' if kind else 'an integer'}")


class _Request:
    """What the user gave, as conditions on the spec's symbolic input and as the content of its vectors."""

    def __init__(self, sampler: Sampler, inputs: dict[str, Any]) -> None:
        self._sampler, self._scenario = sampler, sampler.scenario
        self._conditions: dict[str, Value] = {}
        self._values: Values = {}
        for name, value in inputs.items():
            self._conditions[name] = self._condition(name, value)
        self._row_sizes = {  # of the rows that the solver is not asked about
            f"{storage.buffer.name} size": _number(name, inputs.get(name, size))
            for name, size in sampler.sizes(_SIZE).items()
            for storage in self._scenario.row_sizes.get(name, ())
        }

    def _condition(self, name: str, value: Any) -> Value:
        scenario = self._scenario
        field = scenario.spec.parameters.get(name)
        addresses = {f"{each}.address": s.buffer for each, s in scenario.storages.items() if s.buffer.rows is None}
        if isinstance(field, NumberField):
            return eq(scenario.arguments[name].value, _number(name, value, field.type))
        if isinstance(field, VectorField) and field.entries:
            raise InputError(f"`{name}` follows from the other inputs, and cannot be given")
        if field is not None:
            return self._vector(scenario.storages[name], _rows(name, field, value))
        if name in scenario.bounds:
            return self._sampler.at(name, _number(name, value))
        if name in addresses:
            return eq(addresses[name].base(0), _number(name, value))
        if name == "worker":
            return eq(scenario.worker, _number(name, value))
        known = list(dict.fromkeys([*scenario.spec.parameters, *scenario.bounds, "worker", *addresses]))
        hint = suggestion(name, known) or f"; its inputs are: {', '.join(known)}"
        raise InputError(f"{scenario.spec.name} has no input named {name!r}{hint}")

    def _vector(self, storage: Storage, rows: list[list[Any]]) -> Value:
        buffer, kind = storage.buffer, storage.type
        shape = [eq(storage.rows, len(rows))] if buffer.columns is None else [eq(buffer.height, len(rows))]
        if buffer.columns is not None:
            shape += [eq(buffer.columns, len(row)) for row in rows]
            rows = [[item for row in rows for item in row]]
        cells = self._values[buffer.name] = {}
        for number, row in enumerate(rows):
            shape.append(eq(buffer.length(number), len(row) * storage.cells))
            for index, item in enumerate(row):
                pattern = cast(int, kind.to_bits(_number(buffer.name, item, kind)))
                for part in range(storage.cells):
                    place = (number, index * storage.cells + part)
                    cells[place[buffer.rows is None :]] = pattern >> 32 * part & 0xFFFFFFFF
        function = self._scenario.unknowns[buffer.name]
        if any(term.op == APP and term.function is function for term in subterms(self._sampler.contract)):
            shape += [eq(function(*place), cell) for place, cell in cells.items()]
        return and_(*shape)

    def _default(self, function: Function, arguments: tuple[int, ...]) -> int:
        """Data counts up from a number of its own, so that a misplaced element shows."""
        parameters = self._scenario.spec.parameters
        if function.name not in parameters:
            return self._row_sizes.get(function.name, nearest_zero(function))
        field = innermost(parameters[function.name])
        if field.role == "output":
            return _UNWRITTEN & function.high
        kind, place = field.type, [*arguments] or [0]
        if kind is not None and kind.size == 8:
            place[-1], is_high = divmod(place[-1], 2)
            if is_high:
                return 0
        number = 2 + list(parameters).index(function.name) + place[-1] + 10 * sum(place[:-1])
        return int(kind.format.encode(number)) if kind and kind.kind == "float" else number % (function.high + 1)

    def _wishes(self) -> Iterator[Value]:
        sampler = self._sampler
        for name, size in sampler.sizes(_SIZE).items():
            yield sampler.at(name, size)
            yield sampler.at_most(name, 8 * size)
            yield from sampler.each_at(name, size)
        for name in self._scenario.spec.parameters:
            terms = [t for t in subterms(sampler.contract) if t.op == APP and t.function.name == name]
            yield and_(
                *[eq(t, self._default(t.function, t.args)) for t in terms if all(type(a) is int for a in t.args)]
            )

    def input(self) -> Input:
        sampler = self._sampler
        values = sampler.solved(list(self._conditions.values()), self._wishes())
        if values is None:
            alone = [name for name, condition in self._conditions.items() if sampler.solved([condition], ()) is None]
            which = f"this `{alone[0]}`" if alone else "all of these values"
            raise InputError(f"no input with {which} fits the spec's signature and contract")
        for name, cells in self._values.items():
            values[name] = values.get(name, {}) | cells
        for filler in (self._default, nearest_zero):
            with suppress(Illegal):
                return Input(sampler.subject, sampler.subject.bounds, values, filler)
        raise InputError("this input breaks the spec's contract, or its buffers overlap or do not fit in a tile")


def _outputs(given: Input, outcome: Outcome) -> Iterator[tuple[str, dict[str, Any]]]:
    """For each output and result, what the spec expects and what the code left. None is for what may be anything."""
    case, ran = outcome.case, outcome.run
    regions = {region.name: region for region in case.regions}
    for storage in outcome.scenario.outputs:
        name, nested = storage.buffer.name, storage.buffer.rows is not None
        rows = [regions[f"{name}[{row}]" if nested else name] for row in rows_of(storage.buffer)]
        sides = {
            "expected": [_elements(row, storage.type, row.expected or b"", row.unspecified) for row in rows],
            "actual": [_elements(row, storage.type, ran.memory(row), ()) for row in rows],
        }
        yield name, {side: values if nested else values[0] for side, values in sides.items()}
    for name in given.subject.spec.results:
        slot = given.subject.slot(name)
        yield name, {"expected": case.expected_registers.get(slot), "actual": ran.registers[case.worker][slot]}


def _elements(region: Region, kind: Type, content: bytes, free: tuple[tuple[int, int], ...]) -> list[Any]:
    values = [
        None if any(start <= at < stop for start, stop in free) else _element(kind, content[at : at + kind.size])
        for at in range(0, len(content), kind.size)
    ]
    columns = region.columns
    return [values[start : start + columns] for start in range(0, len(values), columns)] if columns else values


def _element(kind: Type, content: bytes) -> int | float | str:
    """JSON has no infinity and no NaN, so those are text."""
    pattern = int.from_bytes(content, "little", signed=kind.kind == "signed")
    if kind.kind != "float":
        return pattern
    import numpy

    number = numpy.frombuffer(content, kind.format.code)[0]
    return float(str(number)) if numpy.isfinite(number) else kind.brief(pattern)  # NumPy's digits are the fewest
