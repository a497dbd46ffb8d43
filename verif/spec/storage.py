"""The buffers that a spec reads and assigns, and so what each output must hold at the end."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from verif.buffer import FAR, Buffer, coordinates, distance
from verif.errors import InputError
from verif.spec.running import current, python_tallies
from verif.spec.types import Type
from verif.spec.values import Array, Operand, Reader, Scalar, number, operand, same_length
from verif.terms import Value, and_, bits, concat, eq, ite, or_, span, substitute, subterms, var, within


class AnyOf(NamedTuple):
    """A right-hand side with several right answers, or with no options, with any."""

    options: tuple[Any, ...]


unspecified = AnyOf(())


def any_of(first: Any, *others: Any) -> AnyOf:
    """For an element that may be any of these, as where floating-point operations may be fused or not."""
    return AnyOf((first, *others))


class Assignment(NamedTuple):
    guard: Value
    row: Value
    start: Value
    length: Value
    step: int
    options: tuple[Reader, ...]

    def covers(self, row: Value, index: Value) -> tuple[Value, Value]:
        """Whether it assigns this element, and from which element of the right-hand side."""
        if len(coordinates(index)) > len(coordinates(self.start)):  # to every line of a matrix
            return and_(self.guard, eq(row, self.row)), index
        in_line, offset = distance(index, self.start)
        position = offset // self.step
        inside = (
            eq(offset, 0) if self.length == 1 else and_(within(position, 0, self.length), eq(offset % self.step, 0))
        )
        return and_(self.guard, eq(row, self.row), in_line, inside), position


class Storage:
    """A buffer, as elements. `final` gives the cells that the code really leaves, for what the spec leaves open."""

    def __init__(
        self, buffer: Buffer, kind: Type, final: Callable[[Value, Value], Value], size: Callable[[Value], Value]
    ) -> None:
        self.buffer, self.type, self.final = buffer, kind, final
        self.size = size  # of a row's first axis
        self.cells = kind.size // buffer.unit  # in an element
        self.elastic = False  # whether it is as long as the spec's reads need
        self.generic: tuple[Value, Value] | None = None  # the two unknown rows through which it was assigned
        self.run = current()
        self._concrete = self.run.concrete
        self._assignments: dict[Value, tuple[Assignment, ...]] = {}

    def assignments(self, row: Value = 0) -> tuple[Assignment, ...]:
        return self._assignments.get(row if self._concrete else 0, ())

    @property
    def rows(self) -> Value:
        return 1 if self.buffer.rows is None else self.buffer.rows

    @property
    def assigned(self) -> list[Assignment]:
        return [assignment for each in self._assignments.values() for assignment in each]

    def options(self, value: Any) -> list[Operand]:
        """The answers that a right-hand side allows, in the type of the elements."""
        kind = self.type
        options = [operand(option, kind) for option in (value.options if isinstance(value, AnyOf) else (value,))]
        for option in options:
            if option.type != kind and "float" in (kind.kind, option.type and option.type.kind):
                raise InputError(f"cannot assign {option.type or 'an integer'} to {kind}: convert it with .astype()")
        if len(options) > 1 and kind.size == 8:
            raise InputError("any_of() takes elements of up to 32 bits")
        return [option.astype(kind) for option in options]

    def assign(self, assignment: Assignment) -> None:
        run = current()
        if not self.buffer.writable:
            raise InputError(f"{self.buffer.name} is an input, so it cannot be assigned to")
        if run.generic is not None:
            if self.buffer.rows is None or assignment.row is not run.generic:
                raise InputError("a loop over all rows may assign only to the row that it is at")
            self.generic = run.generics[self.buffer.rows]
        self._assignments[assignment.row if self._concrete else 0] = (*self.assignments(assignment.row), assignment)

    def element(self, cell: Callable[[Value, Value], Value], row: Value, index: Value) -> Value:
        if self.cells == 1:
            return self.type.from_bits(cell(row, index))
        return self.type.from_bits(concat([cell(row, self.first_cell(index) + n) for n in range(self.cells)], 32))

    def first_cell(self, index: Value) -> Value:
        """Of an element."""
        return index + coordinates(index)[-1] * (self.cells - 1)

    def _applying(self, assignments: tuple[Assignment, ...], row: Value) -> Iterator[Assignment]:
        """A loop over all rows stands for its pass at `row`, whichever row that is."""
        if self.generic is None:
            yield from assignments
            return
        for each in assignments:
            if each.row not in self.generic or each.row is row:
                yield each
            elif each.row is self.generic[0] and row not in self.generic:
                at = {each.row: row}

                def moved(read: Reader, at: dict[Value, Value] = at) -> Reader:
                    def read_there(position: Value) -> Value:
                        names = {var("index", -FAR, FAR): number for number in coordinates(position)}
                        index = self.buffer.index(*names) if len(names) > 1 else next(iter(names))
                        return substitute(read(index), at | names)

                    return read_there

                guard, there, start, length = (substitute(value, at) for value in each[:4])
                yield Assignment(guard, there, start, length, each.step, tuple(map(moved, each.options)))

    def reader(self, row: Value) -> Reader:
        if self.buffer.writable and self.buffer.rows is not None and current().generic not in (None, row):
            raise InputError("a loop over all rows may read an output only at the row that it is at")
        assignments = () if self.run.at_entry else self.assignments(row)

        def read(index: Value) -> Value:
            value = self.element(self.buffer.content, row, index)
            for each in self._applying(assignments, row):
                covered, position = each.covers(row, index)
                if covered != 0:
                    sure = len(each.options) == 1
                    value = ite(
                        covered, each.options[0](position) if sure else self.element(self.final, row, index), value
                    )
            return value

        return read

    def _answers(self, each: Assignment, position: Value, column: Value) -> list[Value]:
        """The bits that an assignment allows in a cell."""
        patterns = [self.type.to_bits(option(position)) for option in each.options]
        return patterns if self.cells == 1 else [ite(column % 2, bits(p, 32, 32), bits(p, 0, 32)) for p in patterns]

    def accepts(self, row: Value, cell: Value, value: Value) -> Value:
        """Whether a cell within the buffer may end as `value`."""
        outcomes, column = [], coordinates(cell)[-1]
        for each in self._applying(self.assignments(row), row):
            covered, position = each.covers(row, cell - column + column // self.cells)
            if covered != 0:
                outcomes.append((covered, self._answers(each, position, column)))
        expected = self.buffer.content(row, cell)
        for covered, answers in outcomes:
            for answer in answers[:-1]:
                answers[-1] = ite(eq(value, answer), value, answers[-1])
            expected = ite(covered, answers[-1] if answers else value, expected)
        return eq(value, expected)

    def assigns(self, row: Value, cell: Value) -> Value:
        """Whether the spec may want this cell changed."""
        column = coordinates(cell)[-1]
        element = cell - column + column // self.cells
        return or_(
            *[each.covers(row, element)[0] for each in self._applying(self.assignments(row), row) if each.options]
        )

    def first_cells(self, row: Value) -> Iterator[tuple[Value, Value]]:
        """(condition, cell): among these is each cell that the spec `assigns` without the one before it in its line."""
        for each in self._applying(self.assignments(row), row):
            if len(coordinates(each.start)) < len(self.buffer.sizes(row)):
                cell = self.buffer.index(*self.buffer.any_place()[:-1], 0)
            else:
                cell = self.first_cell(each.start + (var("step", 0, FAR) * each.step if each.step > 1 else 0))
            yield and_(each.guard, eq(row, each.row), self.buffer.contains(row, cell)), cell

    def check_rows_are_alike(self) -> None:
        """A loop over all rows runs for two unknown rows. It stands for any number only if both get the same."""
        if self.generic is not None:
            first, second = self.generic
            cell = self.buffer.index(*[var("cell", 0, 1 << 32) for _ in self.buffer.sizes(0)])
            value = var("value", 0, (1 << 8 * self.buffer.unit) - 1)
            one, other = self.accepts(first, cell, value), self.accepts(second, cell, value)
            if any(term is second for term in subterms([one])) or substitute(one, {first: second}) != other:
                raise InputError(f"the rows of {self.buffer.name} depend on their order; use rows.indices()")


class View(Array):
    """Elements of a buffer. As in NumPy, a slice of a view is a view, and an expression is a copy."""

    def __init__(self, storage: Storage, row: Value, start: Value, count: Value, step: int = 1, whole: bool = False):
        super().__init__(count, storage.type, lambda index: index, storage.run.block)
        self._storage, self._row, self._start, self._step, self._whole = storage, row, start, step, whole

    @property
    def address(self) -> Scalar:
        buffer, first = self._storage.buffer, self._storage.first_cell(self._start)
        return Scalar(buffer.base(self._row) + buffer.flat(self._row, first) * buffer.unit)

    def at_entry(self, index: Value) -> Value:
        return self._storage.element(self._storage.buffer.content, self._row, self._start + self._step * index)

    def reader(self) -> Reader:
        super().reader()
        read = self._storage.reader(self._row)
        return lambda index: read(self._start + self._step * index)

    def _check(self, condition: Value) -> None:
        if self._whole and self._storage.elastic:
            current().contract.append(current().claim(condition))
        else:
            super()._check(condition)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return super().__getitem__(key)
        start, count, step = self._range(key)
        return View(self._storage, self._row, self._start + self._step * start, count, self._step * step)

    def __setitem__(self, key: Any, value: Any) -> None:
        start, count, step = self._range(key) if isinstance(key, slice) else (self._index(key), 1, 1)
        options = self._storage.options(value)
        if any(len(option.sizes) > 1 for option in options):
            raise InputError("cannot assign a matrix to a vector: use .flat")
        same_length(count, *[option.count for option in options])
        readers = tuple(option.reader() for option in options)
        place = (self._row, self._start + self._step * start, count, self._step * step)
        self._storage.assign(Assignment(current().guard, *place, readers))


class Rows:
    """A vector of vectors. Looping over it covers every row, however many there are."""

    def __init__(self, count: Value, at: Callable[[Value], Any]) -> None:
        self.count, self.at = count, at

    @property
    def size(self) -> Scalar:
        return Scalar(self.count)

    def __getitem__(self, key: Any) -> Any:
        run, row = current(), number(key)
        if (inside := within(row, 0, self.count)) != 1:
            run.indexings.append(run.claim(inside, "there may be no such row"))
        return self.at(row)

    def __iter__(self) -> Iterator[Any]:
        return (self.at(row.value) for row in self.indices())

    def indices(self) -> Iterator[Scalar]:
        """The number of each row."""
        run, count = current(), self.count
        if run.concrete:
            assert isinstance(count, int)
            yield from map(Scalar, range(count))
            return
        if count not in run.generics:
            last = max(span(count)[1] - 1, 1)
            run.generics[count] = var("row", 0, last), var("row", 0, last)
        if run.generic is not None:  # zip() starts several of these together, and finishes only the first
            for row in run.generics[count]:
                if run.generic is not row:
                    raise InputError("loops over all rows cannot be nested, and zip() needs equal numbers of rows")
                yield Scalar(row)
            return
        tallies = []
        for row in run.generics[count]:
            with run.nested() as guards:
                guards.append(within(row, 0, count))
                run.generic = row
                yield Scalar(row)
                run.generic = None
            tallies.append(python_tallies())
        if changed := [name for name, tally in tallies[1].items() if tallies[0].get(name) != tally]:
            raise InputError(
                f"`{changed[0]}` makes the rows depend on their order; use rows.indices() for a row's number"
            )
