"""The term itself: a shared, immutable expression over mathematical integers that knows its own range."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any, NoReturn, TypeAlias, Union

Value: TypeAlias = Union[int, "Term"]

# Operators. Division rounds down, as in Python; x // 0 is 0 and x % 0 is x. Divisors are never negative.
APP = "app"  # function(*args); a variable has no arguments
SUM = "sum"  # constant + sum(factor * arg); no arg is itself a sum
MUL, DIV, MOD, ITE = "mul", "div", "mod", "ite"
BIT_AND, BIT_OR, BIT_XOR = "bit-and", "bit-or", "bit-xor"  # of two numbers that are never negative
GE, EQ, NOT, AND, OR = "ge", "eq", "not", "and", "or"  # 1 or 0; GE and EQ compare their one argument with zero
CONDITIONS = frozenset((GE, EQ, NOT, AND, OR))


class Function:
    """An unknown function with results in `low..high`.

    `concrete` computes it on numbers, where proofs leave it uninterpreted.
    `definition` gives what an application stands for; it is asked for only when needed.
    `axiom` gives a condition that holds of every application.
    """

    __slots__ = (
        "axiom",
        "commutative",
        "concrete",
        "definition",
        "high",
        "low",
        "name",
        "owner",
        "stays",
        "transparent",
    )

    def __init__(
        self, name: str, low: int, high: int, concrete: Callable[..., int] | None = None, commutative: bool = False
    ) -> None:
        self.name, self.low, self.high, self.concrete, self.commutative = name, low, high, concrete, commutative
        self.definition: Callable[..., Value] | None = None
        self.axiom: Callable[..., Value] | None = None
        self.transparent = False  # whether simplification looks through the definition
        self.stays = False  # whether simplification keeps it even where its value is known
        self.owner: Any = None  # what this is a part of, for whoever made it

    def __call__(self, *arguments: Value) -> Value:
        if self.low == self.high:
            return self.low
        if self.commutative:
            arguments = tuple(sorted(arguments, key=lambda a: (0, a) if isinstance(a, int) else (1, a.serial)))
        return intern(APP, arguments, self.low, self.high, self)

    def __repr__(self) -> str:
        return self.name


class Term:
    """Equal terms are one object, so `==` compares structure. Compare values with `eq`, `lt` and the like."""

    __slots__ = ("args", "constant", "factors", "function", "high", "low", "op", "serial")

    op: str
    args: tuple[Any, ...]
    low: int
    high: int
    serial: int  # arguments are older than their terms
    function: Function  # of an APP
    factors: tuple[int, ...]  # of a SUM
    constant: int  # of a SUM

    def __add__(self, other: Value) -> Value:
        return arithmetic.add(self, other)

    def __sub__(self, other: Value) -> Value:
        return arithmetic.add(self, other, -1)

    def __rsub__(self, other: Value) -> Value:
        return arithmetic.add(other, self, -1)

    def __neg__(self) -> Value:
        return arithmetic.add(0, self, -1)

    def __invert__(self) -> Value:
        return arithmetic.add(-1, self, -1)

    def __mul__(self, other: Value) -> Value:
        return arithmetic.multiply(self, other)

    def __floordiv__(self, other: Value) -> Value:
        return division.divide(self, other)

    def __rfloordiv__(self, other: Value) -> Value:
        return division.divide(other, self)

    def __mod__(self, other: Value) -> Value:
        return division.modulo(self, other)

    def __rmod__(self, other: Value) -> Value:
        return division.modulo(other, self)

    def __lshift__(self, other: Value) -> Value:
        return bitwise.shift_left(self, other)

    def __rlshift__(self, other: Value) -> Value:
        return bitwise.shift_left(other, self)

    def __rshift__(self, other: Value) -> Value:
        return bitwise.shift_right(self, other)

    def __rrshift__(self, other: Value) -> Value:
        return bitwise.shift_right(other, self)

    def __and__(self, other: Value) -> Value:
        return bitwise.combine(BIT_AND, self, other)

    def __or__(self, other: Value) -> Value:
        return bitwise.combine(BIT_OR, self, other)

    def __xor__(self, other: Value) -> Value:
        return bitwise.combine(BIT_XOR, self, other)

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def __bool__(self) -> NoReturn:
        raise TypeError("a symbolic value is neither true nor false")

    def __repr__(self) -> str:
        return _show(self, 6)


def _show(value: Value, depth: int) -> str:
    if isinstance(value, int):
        return str(value)
    if depth == 0:
        return f"#{value.serial}"
    shown = [_show(argument, depth - 1) for argument in value.args]
    if value.op == SUM:
        parts = [text if factor == 1 else f"{factor}*{text}" for text, factor in zip(shown, value.factors, strict=True)]
        return "(" + " + ".join(parts + [str(value.constant)] * (value.constant != 0)) + ")"
    name = value.function.name if value.op == APP else value.op
    return f"{name}({', '.join(shown)})" if shown else name


_serials = count()
_terms: dict[Any, Term] = {}
_memos: list[dict[Any, Any]] = [_terms]


def intern(op: str, args: tuple[Any, ...], low: int, high: int, detail: Any = None) -> Term:
    """The one term with this structure. `detail` is an APP's function, or a SUM's (factors, constant)."""
    key = (op, args, detail)
    term = _terms.get(key)
    if term is None:
        term = _terms[key] = Term()
        term.op, term.args, term.low, term.high, term.serial = op, args, low, high, next(_serials)
        if op == SUM:
            term.factors, term.constant = detail
        elif op == APP:
            term.function = detail
    return term


def memo() -> dict[Any, Any]:
    """A table of results about terms, which `forget` empties."""
    _memos.append({})
    return _memos[-1]


def forget() -> None:
    """Drop every term, so that the next proof neither pays for this one's memory nor depends on it."""
    for table in _memos:
        table.clear()


def var(name: str, low: int, high: int) -> Value:
    """A new unknown in `low..high`."""
    return Function(name, low, high)()


def span(value: Value) -> tuple[int, int]:
    """Bounds on a value, both included."""
    return (value, value) if isinstance(value, int) else (value.low, value.high)


def subterms(values: Iterable[Value], seen: set[Term] | None = None) -> Iterator[Term]:
    """Each term within `values` that is not in `seen`, once."""
    seen = set() if seen is None else seen
    stack = list(values)
    while stack:
        term = stack.pop()
        if not isinstance(term, int) and term not in seen:
            seen.add(term)
            stack.extend(term.args)
            yield term


from verif.terms import arithmetic, bitwise, division  # noqa: E402  (they build the terms that the operators return)
