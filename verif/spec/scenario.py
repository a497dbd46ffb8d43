"""A spec's inputs laid out in memory, and the spec run on them: on unknowns for a proof, on numbers for a replay."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from math import prod
from typing import Any

from verif.buffer import Buffer, Role, coordinates
from verif.errors import InputError, Location, VerifError
from verif.models.target import Target
from verif.spec import packing
from verif.spec.fields import ANY, DeltaN, Entries, Extent, Layout, NestedField, NumberField, VectorField
from verif.spec.matrices import Matrix, WantsFlat, grouped
from verif.spec.registry import Spec
from verif.spec.running import Run, active
from verif.spec.storage import Rows, Storage, View
from verif.spec.types import Bool, Type
from verif.spec.values import Scalar, number
from verif.terms import (
    Function,
    Model,
    Value,
    and_,
    concat,
    evaluator,
    ge,
    ite,
    le,
    select,
    span,
    subterms,
)
from verif.terms.core import APP

Draw = Callable[[Function, tuple[int, ...]], int]  # an unknown's value in a concrete run
Limits = dict[str, tuple[int, int]]
Lookup = Callable[..., Value]


class Scenario(Run):
    """Each unknown has a name of its own, the same in every scenario of a spec, so that a model carries over."""

    def __init__(
        self, spec: Spec, bounds: Limits, target: Target, draw: Draw | None = None, by_lines: bool = False
    ) -> None:
        super().__init__(bounds, target, draw is not None)
        self.spec, self._draw, self._by_lines = spec, draw, by_lines
        self.unknowns: dict[str, Function] = {}
        self.buffers: list[Buffer] = []
        self.storages: dict[str, Storage] = {}
        self.row_sizes: dict[str, list[Storage]] = {}  # by the bound that each of their rows meets by itself
        self.arguments: dict[str, Any] = {}
        self.registers: dict[str, Value] = {}
        self.immediates: dict[str, Value] = {}
        self.results: list[Value] = []
        self.worker = self.unknown("worker", 0, target.workers - 1)()
        self._resolving: set[str] = set()
        self._words: dict[str, list[tuple[int, Value]]] = {}  # each field as (bytes, value) pieces
        self._stacks: dict[int, Buffer] = {}
        with self.running():
            for name in spec.parameters:
                self._argument(name)
            self.state = self._vertex_state()

    @staticmethod
    def for_proof(spec: Spec, bounds: Limits, target: Target, by_lines: bool) -> Scenario:
        """The spec, run on unknowns. If `by_lines`, matrices are cut into lines unless the spec takes one as flat."""
        try:
            return Scenario(spec, bounds, target, by_lines=by_lines).run()
        except WantsFlat:
            return Scenario(spec, bounds, target).run()

    def values(self, model: Model) -> dict[str, dict[tuple[int, ...], int]]:
        """What a model says of each unknown, as a concrete scenario will ask for it."""
        values = {name: model[function] for name, function in self.unknowns.items() if function in model}
        value_of = evaluator(model)
        for buffer in self.buffers:
            if buffer.has_lines and buffer.name in values:
                cells, values[buffer.name], nested = values[buffer.name], {}, buffer.rows is not None
                for place, cell in cells.items():
                    row, index = place[0] * nested, buffer.index(*place[nested:])
                    if value_of(buffer.contains(row, index)):
                        values[buffer.name][*place[:nested], value_of(buffer.flat(row, index))] = cell
        return values

    @property
    def conditions(self) -> list[Value]:
        """The contract for a solver, with a few instances of what holds for every element."""
        return [*[claim.condition for claim in self.contract], *self.samples]

    @contextmanager
    def running(self) -> Iterator[None]:
        """Report whatever goes wrong at the spec's own line."""
        active.append(self)
        try:
            yield
        except Exception as error:
            if isinstance(error, VerifError) and error.location:
                raise
            location, entry = self.spec.location, error.__traceback__
            while entry:
                path = entry.tb_frame.f_code.co_filename
                if path == self.spec.body.__code__.co_filename:
                    location = Location(path, entry.tb_lineno)
                entry = entry.tb_next
            message = error.message if isinstance(error, VerifError) else f"{type(error).__name__}: {error}"
            raise InputError(message, location) from None
        finally:
            active.pop()

    def run(self) -> Scenario:
        with self.running():
            scalars = {name: view[0] for name, view in self.arguments.items() if self.is_scalar_input(name)}
            returned = self.spec.body(**self.arguments | scalars)
            if self.loops or self.generic is not None:
                raise InputError("a spec cannot leave a loop early: put the rest of its body in `with when(...)`")
            self.results = [
                number(each) for each in (returned if type(returned) is tuple else [returned]) if each is not None
            ]
            if len(self.results) != len(self.spec.results):
                raise InputError(f"the spec returns {len(self.results)} values for {len(self.spec.results)} results")
            for storage in self.outputs if not self.concrete else ():
                if not (storage.assigned or self.skipped):
                    name = storage.buffer.name
                    raise InputError(f"the spec says nothing about `{name}`: assign to it, if only `unspecified`")
                storage.check_rows_are_alike()
                self._check_contract_ignores(storage)
        return self

    def _check_contract_ignores(self, storage: Storage) -> None:
        """To assume something of what the code leaves in an output would be to assume what is to be proved."""
        if any(len(assignment.options) != 1 for assignment in storage.assigned):
            final = self.unknowns[f"{storage.buffer.name} afterwards"]
            for claim in (*self.contract, *self.universals):
                if any(term.op == APP and term.function is final for term in subterms([claim.condition])):
                    message = f"a precondition cannot depend on what the code leaves in `{storage.buffer.name}`"
                    raise InputError(f"{message}: use ensure()", claim.location)

    @property
    def outputs(self) -> list[Storage]:
        return [storage for storage in self.storages.values() if storage.buffer.writable]

    def is_scalar_input(self, name: str) -> bool:
        field = self.spec.parameters[name]
        return isinstance(field, VectorField) and field.role == "input" and field.size is None and field.like is None

    # Unknowns

    def unknown(self, name: str, low: int, high: int) -> Lookup:
        function = self.unknowns.setdefault(name, Function(name, low, high))
        draw = self._draw
        return function if draw is None else lambda *arguments: draw(function, arguments)

    def _bound(self, name: str) -> Value:
        value = self.unknown(f"bound {name}", *self.bound(name))()
        if (1, value) not in self.instances[name]:
            self.instances[name].append((1, value))
        return value

    def _extent(self, extent: Extent, row: Value | None = None) -> Value:
        if isinstance(extent, int):
            return extent
        if isinstance(extent, str):
            return self._bound(extent)
        active.append(self)  # a row's size may be asked for long after the spec has run
        was, self.at_entry = self.at_entry, True
        try:
            names = extent.__code__.co_varnames[: extent.__code__.co_argcount]
            given = [self._argument(n) if n in self.spec.parameters else Scalar(self._bound(n)) for n in names]
            return number(extent(*[g.at(row) if isinstance(g, Rows) and row is not None else g for g in given]))
        finally:
            self.at_entry = was
            active.pop()

    def _fitting(self, value: Value, low: int, high: int, what: str) -> Value:
        if span(value)[0] < low or span(value)[1] > high:
            raise InputError(f"the bounds let {what} be {span(value)[span(value)[1] > high]}, which it cannot hold")
        return value

    # Parameters

    def _argument(self, name: str) -> Any:
        if name not in self.arguments:
            if name in self._resolving:
                raise InputError(f"`{name}` depends on itself")
            if name not in self.spec.parameters:
                raise InputError(f"no parameter is `{name}`")
            self._resolving.add(name)
            field = self.spec.parameters[name]
            if isinstance(field, NumberField):
                self.arguments[name] = self._number(name, field)
            elif isinstance(field, VectorField):
                self.arguments[name] = self._vector(name, field)
            else:
                self.arguments[name] = self._nested(name, field)
        return self.arguments[name]

    def _number(self, name: str, field: NumberField) -> Scalar:
        kind, limits = field.type, field.type.limits if field.type else field.limits
        if field.role == "worker":
            value = self.worker
        elif field.value is None and kind is not None:
            patterns = [
                self.unknown(name, 0, _largest(kind))(*[word] * (kind.size == 8)) for word in range(-(-kind.size // 4))
            ]
            value = kind.from_bits(concat(patterns, 32))
        elif field.value is None:
            value = self.unknown(name, *(limits or (0, 0)))()
        else:
            value = self._extent(field.value)
            if kind is not None and callable(field.value):  # as the host's assignment to the field would
                value = kind.wrap(value)
            elif limits is not None:
                self._fitting(value, *limits, f"`{name}`")
        if kind is not None:
            self._words[name] = [(kind.size, kind.to_bits(value))]
        elif field.register is not None:
            self.registers[field.register] = value
        elif field.role == "immediate":
            self.immediates[name] = value
        return Scalar(value, kind if field.value is None else None)

    def _buffer(
        self, name: str, role: Role, element: str, unit: int, align: int, rows: Value | None = None,
        start: int | None = None, slack: int | None = None,
    ) -> Buffer:  # fmt: skip
        """A buffer anywhere in memory. Its length and content are still to be given."""
        target = self.target
        buffer = Buffer(name, role, element, unit, align, rows)
        buffer.slack = target.over_read if slack is None else slack
        first, last = (start or target.memory_start), target.memory_end - buffer.slack
        place = self.unknown(f"{name} address", first // align, last // align)
        buffer.base = (lambda row: align * place()) if rows is None else (lambda row: align * place(row))
        function = self.unknowns[f"{name} address"]
        function.owner = buffer
        function.axiom = lambda row=0: le(buffer.base(row) + buffer.size(row), last)
        self.buffers.append(buffer)
        return buffer

    def _storage(self, name: str, field: VectorField, rows: Value | None) -> Callable[[Value], View | Matrix]:
        """Lay out a vector, or `rows` of them. The result gives the one in a row."""
        kind, unit = field.type, min(field.type.size, 4)
        sizes = cache(lambda row: self._sizes(name, field, None if rows is None else row))
        count = cache(lambda row: prod(sizes(row)))
        self._fitting(count(0), 0, 1 << 64, f"the size of `{name}`")
        start = self.target.interleaved_start if field.interleaved else None
        role: Role = "table" if field.entries else "input" if field.role == "input" else "output"
        buffer = self._buffer(name, role, kind.name, unit, field.align, rows, start, field.slack)
        buffer.length = cache(lambda row: count(row) * (kind.size // unit))
        extents = [field.size, *field.between, field.columns]
        groups = grouped(extents) if self._by_lines and len(sizes(0)) > 1 else [len(sizes(0))]
        if len(groups) > 1:
            buffer.cut_into_lines(cache(lambda row: Matrix.in_cells(sizes(row), groups, kind.size // unit)))
        if rows is None and len(sizes(0)) > 1:
            buffer.columns, buffer.height = sizes(0)[-1], prod(sizes(0)[:-1])

        def cells(label: str, high: int) -> Callable[[Value, Value], Value]:
            content = self.unknown(label, 0, high)
            if buffer.has_lines:
                return lambda row, index: content(*[row] * (rows is not None), *coordinates(index))
            return content if rows is not None else lambda row, index: content(index)

        every = (1 << 8 * unit) - 1
        buffer.content = cells(name, every if field.role == "output" else _largest(kind))
        if field.entries:
            buffer.content = self._entries(name, kind, field.entries)
        storage = self.storages[name] = Storage(buffer, kind, cells(f"{name} afterwards", every), lambda r: sizes(r)[0])
        storage.elastic = field.size == ANY
        # Such data says where its own parts are. Code and spec must go on naming those places by the same terms.
        self.unknowns[name].stays = storage.elastic
        if len(sizes(0)) > 1:
            return lambda row: Matrix(storage, row, sizes(row), groups)
        return lambda row: View(storage, row, 0, count(row), whole=True)

    def _sizes(self, name: str, field: VectorField, row: Value | None) -> tuple[Value, ...]:
        """Of each axis of a vector or a matrix, or of one row in a vector of those."""
        if (entries := field.entries) is not None:
            return (len(entries.first) + len(entries.each) * self._extent(entries.rows),)
        inner = () if field.columns is None else (*field.between, field.columns)
        return (self._count(name, field, row), *[self._extent(extent, row) for extent in inner])

    def _entries(self, name: str, kind: Type, entries: Entries) -> Callable[[Value, Value], Value]:
        first, rows = [self._extent(extent) for extent in entries.first], self._extent(entries.rows)

        def of_row(row: Value) -> list[Value]:
            return [self._extent(extent, row) for extent in entries.each]

        for value in (*first, *(of_row(0) if rows != 0 else ())):
            self._fitting(value, *kind.limits, f"an entry of `{name}`")
        return lambda _, index: kind.to_bits(packing.entry(first, of_row, len(entries.each), rows, index))

    def _count(self, name: str, field: VectorField, row: Value | None) -> Value:
        size = field.size
        place = () if row is None else (row,)
        if field.like is not None:
            self._argument(field.like)
            other = self.storages.get(field.like)
            if other is None or (other.buffer.rows is not None and row is None):
                raise InputError(f"`{name}` cannot be like `{field.like}`, which is not a vector of the same depth")
            return other.buffer.length(0 if row is None else row) // other.cells
        if size == ANY:
            most = (self.target.memory_end - self.target.memory_start) // field.type.size
            return self.unknown(f"{name} size", 0, min(most, field.layout.most or most))(*place)
        if row is not None and isinstance(size, str):
            return self.unknown(f"{name} size", *self.bound(size))(row)
        return 1 if size is None else self._extent(size, row)

    def _pointer(self, name: str, layout: Layout, address: Value, count: Value) -> list[tuple[int, Value]]:
        if layout.most is not None:
            self._fitting(count, 0, layout.most, f"the count of `{name}`, a {layout.name},")
        return [(layout.word, word) for word in layout.encode(address, count)]

    def _vector(self, name: str, field: VectorField) -> View | Matrix:
        vector = self._storage(name, field, None)(0)
        base = self.storages[name].buffer.base(0)
        self._words[name] = self._pointer(name, field.layout, base, prod(vector.sizes))
        return vector

    def _nested(self, name: str, field: NestedField) -> Rows:
        inner, rows = field.inner, self._fitting(self._extent(field.rows), 0, 1 << 32, f"the rows of `{name}`")
        result = Rows(rows, self._storage(name, inner, rows))
        storage = self.storages[name]
        data = storage.buffer

        def count(row: Value) -> Value:
            return data.length(row) // storage.cells

        if isinstance(inner.size, str) and inner.size != ANY and inner.like is None:
            self.row_sizes.setdefault(inner.size, []).append(storage)
        if field.layout is DeltaN:
            self._delta_list(name, storage, rows, count)
            return result
        words = len(self._pointer(name, inner.layout, 0, count(0)))

        def entry(_: Value, index: Value) -> Value:
            row = index // words
            pieces = [word for _, word in self._pointer(name, inner.layout, data.base(row), count(row))]
            return pieces[0] if words == 1 else ite(index % 2, pieces[1], pieces[0])

        table = self._table(name, inner.layout.word, field.layout.align, rows * words, entry)
        self._words[name] = self._pointer(name, field.layout, table.base(0), rows)
        return result

    def _table(self, name: str, unit: int, align: int, length: Value, entry: Callable[[Value, Value], Value]) -> Buffer:
        table = self._buffer(f"{name} table", "table", "uint" if unit == 4 else "ushort", unit, max(unit, align))
        table.length, table.content = lambda _: length, entry
        return table

    def _delta_list(self, name: str, storage: Storage, rows: Value, count: Callable[[Value], Value]) -> None:
        """Poplar's DELTANELEMENTS: a base, and for each row one word with its distance from the base and its length."""
        data, address = storage.buffer, self.unknowns[f"{name} address"]
        base = self.unknown(f"{name} base", address.low, address.high)()
        fits = address.axiom
        address.axiom = lambda row: and_(fits(row) if fits else 1, ge(address(row), base))
        distances = (1 << 21) // data.align

        def entry(_: Value, row: Value) -> Value:
            length = self._fitting(count(row), 0, (1 << 32) // distances - 1, f"the size of a row of `{name}`")
            return (data.base(row) // data.align - base) % distances + length * distances

        entry(0, 0)  # so that rows too long are refused here, and not only if the code reads the table
        table = self._table(name, 4, 4, self._fitting(rows, 0, 65535, f"the rows of `{name}`"), entry)
        self._words[name] = [
            (4, base * data.align + rows // 256 * (1 << 24)),
            (4, table.base(0) + rows % 256 * (1 << 24)),
        ]

    def _vertex_state(self) -> Buffer:
        """Padding holds anything."""
        fields = [self._words[name] for name in self.spec.parameters if name in self._words]
        padding = self.unknown("padding", 0, 255)

        words = cache(lambda: packing.words(fields, padding))
        wide = any(isinstance(f, NumberField) and f.type and f.type.size == 8 for f in self.spec.parameters.values())
        state = self._buffer("vertex state", "state", "uint", 4, 8 if wide else 4)
        state.length, state.content = lambda _: len(words()), lambda _, index: select(words(), index)
        return state

    def stack(self, context: int, has_scratch: bool = True) -> Buffer:
        """A context's stack and, above it, a worker's scratch."""
        if context not in self._stacks:
            name = f"worker {context} stack" if has_scratch else "supervisor stack"
            stack = self._stacks[context] = self._buffer(name, "stack", "uint", 4, 8, slack=0)
            content = self.unknown(name, 0, (1 << 32) - 1)
            words = (self.target.stack + self.target.scratch * has_scratch) // 4
            stack.owner, stack.length, stack.content = context, lambda _: words, lambda _, index: content(index)
        return self._stacks[context]


def _largest(kind: Type) -> int:
    """The largest bit pattern in a cell of this type."""
    return 1 if kind == Bool else (1 << 8 * min(kind.size, 4)) - 1
