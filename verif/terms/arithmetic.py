"""Sums and products, kept as polynomials in one normal form."""

from __future__ import annotations

from collections.abc import Iterable
from operator import attrgetter

from verif.terms import division, logic
from verif.terms.core import DIV, ITE, MOD, MUL, SUM, Term, Value, intern, memo

Parts = dict[Term, int]  # a factor for each term that is not a sum

_serial = attrgetter("serial")
_sums = memo()
_MOST_MONOMIALS = 64  # beyond this, a product is not multiplied out


def linear(value: Value) -> tuple[Parts, int]:
    """The parts of a value, which the caller may change, and its constant."""
    if isinstance(value, int):
        return {}, value
    if value.op == SUM:
        return dict(zip(value.args, value.factors, strict=False)), value.constant
    return {value: 1}, 0


def accumulate(parts: Parts, value: Value, factor: int) -> int:
    """Add `factor * value` to `parts`, and return the constant that is left over."""
    if isinstance(value, int):
        return value * factor
    if value.op != SUM:
        parts[value] = parts.get(value, 0) + factor
        return 0
    for part, own in zip(value.args, value.factors, strict=False):
        parts[part] = parts.get(part, 0) + own * factor
    return value.constant * factor


def extent(parts: Parts, constant: int) -> tuple[int, int]:
    low = high = constant
    for part, factor in parts.items():
        if factor > 0:
            low += factor * part.low
            high += factor * part.high
        else:
            low += factor * part.high
            high += factor * part.low
    return low, high


def total(parts: Parts, constant: int) -> Value:
    """The value with these parts. It may change `parts`."""
    args = [part for part, factor in parts.items() if factor]
    if not args:
        return constant
    if len(args) == 1:
        if constant == 0 and parts[args[0]] == 1:
            return args[0]
    else:
        args.sort(key=_serial)
        for part in args:
            if (part.op == MOD or part.op == DIV) and (joined := division.rejoin(part, parts)) is not None:
                return total(parts, constant + joined)
    low, high = extent(parts, constant)
    return intern(SUM, tuple(args), low, high, (tuple([parts[part] for part in args]), constant))


def add(x: Value, y: Value, factor: int = 1) -> Value:
    """`x + factor * y`."""
    if y == 0:
        return x
    key = (x, y, factor)
    result: Value | None = _sums.get(key)
    if result is None:
        parts, constant = linear(x)
        constant += accumulate(parts, y, factor)
        result = _sums[key] = total(parts, constant)
    return result


def weighted(pairs: Iterable[tuple[Value, int]], constant: int = 0) -> Value:
    """The sum of `value * factor` over `pairs`, and `constant`."""
    parts: Parts = {}
    for value, factor in pairs:
        constant += accumulate(parts, value, factor)
    return total(parts, constant)


def multiply(x: Value, y: Value) -> Value:
    if isinstance(y, int):
        return x * y if isinstance(x, int) else add(0, x, y)
    if isinstance(x, int):
        return add(0, y, x)
    (xs, x0), (ys, y0) = linear(x), linear(y)
    if len(xs) * len(ys) > _MOST_MONOMIALS:
        return _monomial([x, y])
    products = [(_product(a, b), f * g) for a, f in xs.items() for b, g in ys.items()]
    return weighted([*products, (x, y0), (y, x0)], -x0 * y0)


def _product(a: Term, b: Term) -> Value:
    for x, y in ((a, b), (b, a)):
        if x.low == 0 and x.high == 1:
            return logic.ite(x, y, 0)
        if x.op == ITE and isinstance(x.args[1], int) and isinstance(x.args[2], int):
            return logic.ite(x.args[0], y * x.args[1], y * x.args[2])
    return _monomial([factor for x in (a, b) for factor in (x.args if x.op == MUL else (x,))])


def _monomial(factors: list[Term]) -> Term:
    low = high = 1
    for factor in factors:
        corners = (low * factor.low, low * factor.high, high * factor.low, high * factor.high)
        low, high = min(corners), max(corners)
    return intern(MUL, tuple(sorted(factors, key=_serial)), low, high)
