"""Quotients and remainders. Shifts, masks, lanes and wrap-around are all these two."""

from __future__ import annotations

from collections.abc import Callable
from math import gcd, prod

from verif.terms import arithmetic, bitwise, logic
from verif.terms.core import BIT_AND, BIT_OR, BIT_XOR, DIV, ITE, MOD, MUL, SUM, Term, Value, intern, memo, span

_quotients, _remainders = memo(), memo()
_BITWISE = (BIT_AND, BIT_OR, BIT_XOR)


def divide(x: Value, d: Value) -> Value:
    """`x // d`, or 0 if `d` is 0."""
    if not isinstance(d, int):
        return _by_term(DIV, x, d)
    if d <= 1:
        return x if d == 1 else 0 if d == 0 else divide(-x, -d)
    if isinstance(x, int):
        return x // d
    if x.low // d == x.high // d:
        return x.low // d
    result: Value | None = _quotients.get((x, d))
    if result is None:
        result = _quotients[x, d] = _divide(x, d)
    return result


def modulo(x: Value, m: Value) -> Value:
    """`x % m`, or `x` if `m` is 0."""
    if not isinstance(m, int):
        return _by_term(MOD, x, m)
    if m <= 1:
        return 0 if m == 1 else x if m == 0 else -modulo(-x, -m)
    if isinstance(x, int):
        return x % m
    if x.low // m == x.high // m:
        return x - x.low // m * m
    result: Value | None = _remainders.get((x, m))
    if result is None:
        result = _remainders[x, m] = _modulo(x, m)
    return result


def _by_term(op: str, x: Value, d: Term) -> Value:
    if d.low < 0:
        negative = logic.lt(d, 0)
        size = logic.ite(negative, -d, d) % (1 << max(-d.low, d.high).bit_length())  # the % only narrows its range
        result = (divide if op == DIV else modulo)(logic.ite(negative, -x, x), size)
        return result if op == DIV else logic.ite(negative, -result, result)
    low, high = span(x)
    if op == DIV:
        least = max(d.low, 1)
        return intern(DIV, (x, d), min(low // least, 0), max(high // least, 0))
    if d.low == 0:
        return intern(MOD, (x, d), min(low, 0), max(high, d.high - 1))
    return intern(MOD, (x, d), 0, d.high - 1 if low < 0 else min(high, d.high - 1))


def _split(parts: arithmetic.Parts, constant: int, unit: int) -> tuple[Value, Value]:
    """(q, r) such that the value is `unit * q + r`, where q has the parts whose factors `unit` divides."""
    whole = {part: factor // unit for part, factor in parts.items() if factor % unit == 0}
    rest = {part: factor for part, factor in parts.items() if factor % unit}
    return arithmetic.total(whole, constant // unit), arithmetic.total(rest, constant % unit)


def _lane_boundary(parts: arithmetic.Parts, constant: int, d: int) -> tuple[int, Value, Value] | None:
    """(unit, q, r) such that the value is `unit * q + r`, `unit` divides `d` and r is less than `unit`."""
    for unit in sorted({gcd(factor, d) for factor in parts.values()} - {1, d}, reverse=True):
        low, high = arithmetic.extent({part: f for part, f in parts.items() if f % unit}, constant % unit)
        if low // unit == high // unit:
            q, r = _split(parts, constant, unit)
            return unit, q + low // unit, r - low // unit * unit
    return None


def reciprocal(x: Term, d: int, range_of: Callable[[Value], tuple[int, int]] = span) -> Value | None:
    """Recognise a multiply and shift that divides exactly, over the whole range of the sum `x`, by a small number."""
    multiplier = gcd(*x.factors)
    divisor = (d + multiplier // 2) // multiplier
    error = multiplier * divisor - d
    if multiplier < 3 or divisor < 2 or error == 0:
        return None
    whole = next((k for k in (0, 1, -1, 2, -2) if (x.constant - k * d) % multiplier == 0), None)  # taken out earlier
    if whole is None:
        return None
    parts = {part: factor // multiplier for part, factor in zip(x.args, x.factors, strict=True)}
    y = arithmetic.total(parts, (x.constant - whole * d) // multiplier)
    low, high = range_of(y)
    if error > 0 and low >= 0 and error * high < d:
        return divide(y, divisor) + whole
    if error < 0 and low >= 1 and -error * high <= d:
        return divide(y - 1, divisor) + whole
    return None


def _divide(x: Term, d: int) -> Value:
    if x.op == ITE:
        return logic.ite(x.args[0], divide(x.args[1], d), divide(x.args[2], d))
    if x.op == MOD and isinstance(x.args[1], int) and x.args[1] % d == 0:
        return modulo(divide(x.args[0], d), x.args[1] // d)
    if x.op in _BITWISE and d & (d - 1) == 0:
        return bitwise.combine(x.op, divide(x.args[0], d), divide(x.args[1], d))
    parts, constant = arithmetic.linear(x)
    if x.op == SUM:
        if (exact := reciprocal(x, d)) is not None:
            return exact
        whole, rest = _split(parts, constant, d)
        if whole != 0:
            return whole + divide(rest, d)
        low, high = arithmetic.extent({part: factor % d for part, factor in parts.items()}, constant)
        if low // d == high // d:  # a lane that is repeated, as in 0x01010101 * x
            return arithmetic.total({part: factor // d for part, factor in parts.items()}, low // d)
        if (lane := _lane_boundary(parts, constant, d)) is not None:
            return divide(lane[1], d // lane[0])
        if x.factors[0] < 0:  # one sign for both (5 - a) // 4 and (a - 2) // 4
            return -divide(d - 1 - x, d)
    for part, factor in parts.items():
        if part.op == DIV and factor == 1 and isinstance(part.args[1], int):
            return divide((x - part) * part.args[1] + part.args[0], part.args[1] * d)
        if part.op == MOD and isinstance(part.args[1], int) and len(parts) == 2:
            y, m = part.args  # y - y % m is a multiple of m
            if (unit := gcd(m * factor, d)) > 1 and isinstance(offset := x + (y - part) * factor, int):
                return divide(divide(y, m) * (-m * factor // unit) + offset // unit, d // unit)
    return intern(DIV, (x, d), x.low // d, x.high // d)


def _nearest(n: int, m: int) -> int:
    """The number nearest to zero that equals `n` modulo `m`."""
    n %= m
    return n - m if 2 * n > m else n


def _unwrapped(part: Term, factor: int, m: int) -> Value:
    """Something such that `factor` times it equals `factor * part` modulo `m`, without needless remainders."""
    if part.op == MOD and isinstance(part.args[1], int) and part.args[1] * factor % m == 0:
        inner: Value = part.args[0]
        return inner
    if part.op == MUL:
        inners = [_unwrapped(arg, factor, m) for arg in part.args]
        if any(inner is not arg for inner, arg in zip(inners, part.args, strict=True)):
            return prod(inners)
    return part


def _modulo(x: Term, m: int) -> Value:
    if x.op == ITE:
        return logic.ite(x.args[0], modulo(x.args[1], m), modulo(x.args[2], m))
    if x.op in _BITWISE and m & (m - 1) == 0:
        return bitwise.combine(x.op, modulo(x.args[0], m), modulo(x.args[1], m))
    parts, constant = arithmetic.linear(x)
    reduced = arithmetic.weighted([(part, _nearest(f, m)) for part, f in parts.items()], _nearest(constant, m))
    if reduced is not x:
        return modulo(reduced, m)
    if (lane := _lane_boundary(parts, constant, m)) is not None:
        unit, q, r = lane
        return r + modulo(q, m // unit) * unit
    bare = arithmetic.weighted([(_unwrapped(part, f, m), f) for part, f in parts.items()], constant)
    if bare is not x:
        return modulo(bare, m)
    return intern(MOD, (x, m), 0, m - 1)


def rejoin(part: Term, parts: arithmetic.Parts) -> int | None:
    """Within `parts`, join this quotient or remainder with its other half. Returns the constant to add, if it did."""
    y, m = part.args
    factor = parts[part]
    if not isinstance(m, int):
        return None
    if part.op == DIV:  # y - m * (y // m) is y % m
        if y.op == SUM or factor % m or parts.get(y) != -factor // m:
            return None
        del parts[part], parts[y]
        return arithmetic.accumulate(parts, modulo(y, m), -factor // m)
    for other, its in parts.items():
        if its != factor * m or other.op not in (DIV, MOD) or not isinstance(other.args[1], int):
            continue
        upper = divide(y, m)
        if other.op == DIV and arithmetic.linear(upper)[0].get(other) == 1:
            whole = y - (upper - other) * m
        elif other.op == MOD and modulo(upper, other.args[1]) is other:
            whole = modulo(y, m * other.args[1])
        elif (found := _with_quotient(part, other)) is not None:
            whole = found
        else:
            continue
        del parts[part], parts[other]
        return arithmetic.accumulate(parts, whole, factor)
    return None


def _with_quotient(remainder: Term, other: Term) -> Value | None:
    """`remainder + m * other`, where the other has the quotient of a number whose larger factors the remainder lost."""
    m, upper = remainder.args[1], other if other.op == DIV else other.args[0]
    for part, factor in arithmetic.linear(upper)[0].items():
        if part.op == DIV and factor == 1 and part.args[1] == m and modulo(part.args[0], m) is remainder:
            whole: Value = part.args[0] + (upper - part) * m
            return whole if other.op == DIV else modulo(whole, m * other.args[1])
    return None
