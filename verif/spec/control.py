"""Conditions and loops in a spec. Python runs every body; a condition only decides whether it has any effect."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

from verif.errors import InputError
from verif.spec.matrices import Matrix
from verif.spec.running import current
from verif.spec.storage import View
from verif.spec.types import Bool
from verif.spec.values import Array, Operand, Scalar, arange, everywhere, number, operand
from verif.terms import (
    Term,
    Value,
    and_,
    implies,
    ite,
    lt,
    maximum,
    not_,
    span,
    substitute,
    subterms,
    var,
    within,
)
from verif.terms.core import APP

_MOST_STEPS = 256  # of a loop in a spec
_SAMPLES = 8


def _condition(value: Any) -> Operand:
    found = operand(value)
    if found.type != Bool:
        raise InputError("expected a condition, such as a comparison")
    if len(found.sizes) > 1:
        raise InputError("a condition has one axis at most: use .flat")
    return found


@contextmanager
def when(condition: Any) -> Iterator[None]:
    """`with when(c):` makes the assignments and conditions in its body count only if `c` holds."""
    holds = number(_condition(condition))
    with current().nested() as guards:
        guards.append(holds)
        yield


def bounded(value: Any, bound: str) -> Scalar:
    """Look only at inputs for which this quantity in the data lies within the named bound."""
    run, quantity = current(), number(value)
    low, high = run.bound(bound)
    run.instances[bound].append((run.guard, quantity))
    run.contract.append(run.claim(within(quantity, low, high + 1)))
    return Scalar(quantity)


def _steps(most: int, more: Callable[[int], Value]) -> Iterator[int]:
    if most > _MOST_STEPS:
        raise InputError(f"this loop may run {most} times, and a spec's loops are limited to {_MOST_STEPS}")
    run = current()
    run.loops += 1
    run.skipped |= most <= 0
    with run.nested() as guards:
        for step in range(most + 1):
            guards.append(more(step))
            if step < most:
                yield step
    run.loops -= 1


def each(count: Any, bound: str | None = None) -> Iterator[int]:
    """`range(count)` for a small unknown count. `bound` names the bound on a count that comes from the data."""
    total = number(count if bound is None else bounded(count, bound))
    run = current()
    return _steps(span(total)[1] if bound is None else run.bound(bound)[1], lambda step: lt(step, total))


def during(condition: Callable[[], Any], bound: str) -> Iterator[int]:
    """`while condition():`, for inputs on which the number of passes lies within the named bound."""
    run = current()
    low, high = run.bound(bound)
    outer, going = run.guard, []

    def more(step: int) -> Value:
        goes = number(_condition(condition()))
        if step < low or step == high:
            run.contract.append(run.claim(goes if step < low else not_(goes)))
        going.append(and_(run.guard, goes))
        if step == high:
            run.instances[bound].append((outer, sum(going)))
        return goes

    return _steps(high, more)


class Variable:
    """A number that changes within `when`, `each` or `during`, and is needed afterwards."""

    def __init__(self, initial: Any) -> None:
        first = operand(initial)
        self._type = first.type
        self._value = first.reader()(0)

    @property
    def value(self) -> Scalar:
        return Scalar(self._value, self._type)

    @value.setter
    def value(self, new: Any) -> None:
        if current().generic is not None:
            raise InputError("a loop over all rows cannot change a Variable")
        self._value = ite(current().guard, operand(new, self._type).astype(self._type).value, self._value)


def for_all(count: Any, holds: Callable[[Any], Any]) -> Operand:
    """That `holds(i)` for each i below `count`, for `require` or `ensure`. It gets all the indices, as an array."""
    return _condition(holds(arange(count)))


def ensure(condition: Any, message: str = "a postcondition does not hold") -> None:
    """Something that must be true of the result, where assignments cannot say it. An array must hold throughout."""
    run, found = current(), _condition(condition)
    holds = found.reader()
    run.ensures.append(run.claim(everywhere(found.count, holds) if isinstance(found, Array) else holds(0), message))


def require(condition: Any) -> None:
    """Something that every caller guarantees. An array must hold throughout."""
    run, found = current(), _condition(condition)
    holds = found.reader()
    ranges: dict[Value, tuple[int, Value]] = {}  # for each unknown index: how many to sample, and of how many
    if not isinstance(found, Array):
        claim = run.claim(holds(0))
    elif run.concrete:
        claim = run.claim(everywhere(found.count, holds))
    elif (most := span(found.count)[1]) <= 4 * _SAMPLES:
        claim = run.claim(and_(*[implies(lt(index, found.count), holds(index)) for index in range(most)]))
    else:
        index = var("index", 0, most - 1)
        ranges[index] = _SAMPLES, found.count
        claim = run.claim(implies(lt(index, found.count), holds(index)))
    if run.generic is not None:
        ranges[run.generic] = 3, next(count for count, rows in run.generics.items() if run.generic in rows)
    if not ranges:
        run.contract.append(claim)
        return
    run.universals.append(claim)
    samples = [claim.condition]
    for unknown, (few, count) in ranges.items():
        places = [*range(min(few, span(unknown)[1] + 1)), maximum(count - 1, 0)]
        samples = [substitute(each, {unknown: place}) for each in samples for place in places]
    run.samples += samples
    _assume_throughout(claim.condition, list(ranges))


def _assume_throughout(condition: Value, unknowns: list[Value]) -> None:
    """Make a condition on every element or row known of each one that a proof comes to look at."""
    applications = [term for term in subterms([condition]) if term.op == APP]
    dependent = [term for term in applications if term.args and set(unknowns) & set(subterms(term.args))]
    direct = [term for term in dependent if all(unknown in term.args for unknown in unknowns)]
    functions = {term.function for term in direct}
    if not direct or sum(term.function in functions for term in dependent) > len(functions):
        raise InputError("a condition on a long array may relate only elements at the same index")
    for term in direct:
        _add_axiom(term, condition, unknowns)


def _add_axiom(term: Term, condition: Value, unknowns: list[Value]) -> None:
    earlier, places = term.function.axiom, {unknown: term.args.index(unknown) for unknown in unknowns}

    def axiom(*arguments: Value) -> Value:
        at = {unknown: arguments[place] for unknown, place in places.items()}
        applies = and_(*[within(value, 0, span(unknown)[1] + 1) for unknown, value in at.items()])
        return and_(earlier(*arguments) if earlier else 1, implies(applies, substitute(condition, at)))

    term.function.axiom = axiom


def in_different_elements(a: View | Matrix, b: View | Matrix) -> Scalar:
    """Poplar's `elem(*a) != elem(*b)`: no memory element holds a part of both."""
    from verif.models import packed

    def extent(view: View | Matrix) -> tuple[Value, Value]:
        assert view.type is not None
        return view.address.value, prod(view.sizes) * view.type.size

    return Scalar(packed.in_different_elements(current().target, extent(a), extent(b)), Bool)


def draw(name: str, row: Any, column: Any, value: Any) -> None:
    """Put a value in a table that a counterexample shows, for data whose meaning its bytes do not show."""
    run = current()
    if run.concrete and run.guard:
        y, x = number(row), number(column)
        assert isinstance(y, int) and isinstance(x, int)
        run.drawings.setdefault(name, {})[y, x] = repr(operand(value))
