"""Comparisons and choices. A condition is a value that is 1 or 0."""

from __future__ import annotations

from collections.abc import KeysView, Sequence
from math import gcd, inf

from verif.terms import arithmetic
from verif.terms.core import (
    AND,
    BIT_XOR,
    CONDITIONS,
    DIV,
    EQ,
    GE,
    ITE,
    MOD,
    NOT,
    OR,
    SUM,
    Term,
    Value,
    intern,
    memo,
    span,
)

_signs, _zeros, _junctions = memo(), memo(), memo()


def ge(x: Value, y: Value) -> Value:
    difference = x - y
    if isinstance(difference, int):
        return int(difference >= 0)
    if difference.low >= 0 or difference.high < 0:
        return int(difference.low >= 0)
    result: Value | None = _signs.get(difference)
    if result is None:
        result = _signs[difference] = _not_negative(difference)
    return result


def le(x: Value, y: Value) -> Value:
    return ge(y, x)


def lt(x: Value, y: Value) -> Value:
    return not_(ge(x, y))


def gt(x: Value, y: Value) -> Value:
    return not_(ge(y, x))


def eq(x: Value, y: Value) -> Value:
    difference = x - y
    if isinstance(difference, int):
        return int(difference == 0)
    if difference.low > 0 or difference.high < 0:
        return 0
    result: Value | None = _zeros.get(difference)
    if result is None:
        unwrapped = _unwrapped(difference)
        result = _zeros[difference] = _zero(difference) if unwrapped is None else unwrapped
    return result


def _unwrapped(difference: Term) -> Value | None:
    """`x % m == x` as `0 <= x < m`, which a solver finds far easier."""
    for part, factor in arithmetic.linear(difference)[0].items():
        if part.op == MOD and isinstance(m := part.args[1], int) and m >= 1 << 16:
            parts, constant = arithmetic.linear((part - part.args[0]) * factor - difference)
            if not parts and constant % (m * factor) == 0:
                return within(part.args[0] + constant // factor, 0, m)
    return None


def ne(x: Value, y: Value) -> Value:
    return not_(eq(x, y))


def within(x: Value, start: Value, stop: Value) -> Value:
    """`start <= x < stop`."""
    return and_(ge(x, start), lt(x, stop))


def _has_constant_arm(term: Term) -> bool:
    return term.op == ITE and (isinstance(term.args[1], int) or isinstance(term.args[2], int))


def _not_negative(x: Term) -> Value:
    parts, constant = arithmetic.linear(x)
    part, factor = next(iter(parts.items()))
    if factor < 0:
        return not_(ge(-1, x))
    if (unit := gcd(*parts.values())) > 1:
        return ge(arithmetic.total({p: f // unit for p, f in parts.items()}, constant // unit), 0)
    if len(parts) == 1:
        if part.op in CONDITIONS:
            return part
        if part.op == DIV and isinstance(part.args[1], int):
            return ge(part.args[0], -constant * part.args[1])
        if _has_constant_arm(part):
            return ite(part.args[0], ge(part.args[1], -constant), ge(part.args[2], -constant))
    return intern(GE, (x,), 0, 1)


def _zero(x: Term) -> Value:
    parts, constant = arithmetic.linear(x)
    part, factor = next(iter(parts.items()))
    unit = gcd(*parts.values()) * (1 if factor > 0 else -1)
    if unit != 1:
        return (
            0
            if constant % unit
            else eq(arithmetic.total({p: f // unit for p, f in parts.items()}, constant // unit), 0)
        )
    if x.op == BIT_XOR:
        return eq(*x.args)
    if len(parts) == 1:
        if _has_constant_arm(part):
            return ite(part.args[0], eq(part.args[1], -constant), eq(part.args[2], -constant))
        if part.op == DIV and isinstance(d := part.args[1], int):
            return within(part.args[0], -constant * d, (1 - constant) * d)
        if part.op == MOD and isinstance(m := part.args[1], int):
            y = part.args[0]
            first = y.low + (-constant - y.low) % m
            if first + m > y.high:  # the only value of y with this remainder
                return eq(y, first)
        if x.low == 0:
            return le(x, 0)
        if x.high == 0:
            return ge(x, 0)
    return intern(EQ, (x,), 0, 1)


def truth(x: Value) -> Value:
    """`x` as a condition: whether it is not zero."""
    return x if not isinstance(x, int) and x.op in CONDITIONS else ne(x, 0)


def not_(x: Value) -> Value:
    if isinstance(x, int):
        return int(x == 0)
    if x.op == NOT:
        inner: Term = x.args[0]
        return inner
    return intern(NOT, (x,), 0, 1) if x.op in CONDITIONS else eq(x, 0)


def and_(*conditions: Value) -> Value:
    return _junction(AND, 0, conditions)


def or_(*conditions: Value) -> Value:
    return _junction(OR, 1, conditions)


def conjuncts(condition: Value) -> KeysView[Value]:
    """The conditions that together make this one, in a fixed order."""
    members = condition.args if isinstance(condition, Term) and condition.op == AND else [condition] * (condition != 1)
    return dict.fromkeys(members).keys()


def implies(premise: Value, conclusion: Value) -> Value:
    return or_(not_(premise), conclusion)


def _exclude_one_another(members: dict[Term, None], as_given: bool) -> bool:
    """Whether two of the conditions, or else of their opposites, bound one sum from both sides and leave it no room."""
    ends: dict[object, list[float]] = {}
    for member in members:
        test = member.args[0] if member.op == NOT else member
        if test.op == GE:
            x = test.args[0]
            key, limit = ((x.args, x.factors), -x.constant) if x.op == SUM else (((x,), (1,)), 0)
            room = ends.setdefault(key, [-inf, inf])
            if (test is member) == as_given:
                room[0] = max(room[0], limit)
            else:
                room[1] = min(room[1], limit - 1)
            if room[0] > room[1]:
                return True
    return False


def _junction(op: str, decisive: int, conditions: tuple[Value, ...]) -> Value:
    result: Value | None = _junctions.get((op, conditions))
    if result is None:
        result = _junctions[op, conditions] = _new_junction(op, decisive, conditions)
    return result


def _new_junction(op: str, decisive: int, conditions: tuple[Value, ...]) -> Value:
    members: dict[Term, None] = {}
    for condition in map(truth, conditions):
        if isinstance(condition, int):
            if condition == decisive:
                return decisive
        elif condition.op == op:
            members.update(dict.fromkeys(condition.args))
        else:
            members[condition] = None
    if len(members) < 2:
        return next(iter(members), 1 - decisive)
    for member in members:
        if member.op == NOT:
            inner = member.args[0]
            if inner in members or (inner.op == op and all(arg in members for arg in inner.args)):
                return decisive
    if _exclude_one_another(members, op == AND):
        return decisive
    return intern(op, tuple(sorted(members, key=lambda term: term.serial)), 0, 1)


def ite(condition: Value, x: Value, y: Value) -> Value:
    """`x` if the condition holds, else `y`."""
    if isinstance(condition, int):
        return x if condition else y
    test = truth(condition)
    if isinstance(test, int):
        return x if test else y
    if test.op == NOT:
        test, x, y = test.args[0], y, x
    if isinstance(x, Term) and x.op == ITE and x.args[0] is test:
        x = x.args[1]
    if isinstance(y, Term) and y.op == ITE and y.args[0] is test:
        y = y.args[2]
    if x == y:
        return x
    if all(arm in (0, 1) if isinstance(arm, int) else arm.op in CONDITIONS for arm in (x, y)):
        if x == 1 or y == 1:
            return or_(test, y) if x == 1 else or_(not_(test), x)
        return or_(and_(test, x), and_(not_(test), y))
    if isinstance(x, Term) and isinstance(y, Term) and SUM in (x.op, y.op):
        others = arithmetic.linear(y)[0]
        shared = {part: factor for part, factor in arithmetic.linear(x)[0].items() if others.get(part) == factor}
        if shared:  # so that a choice between two places in a buffer still shows the buffer
            common = arithmetic.total(shared, 0)
            return common + _choice(test, x - common, y - common)
    if isinstance(y, Term) and y.op == ITE and y.args[1] == x:
        return ite(or_(test, y.args[0]), x, y.args[2])
    return _choice(test, x, y)


def _reach(x: Value, y: Value, factor: int) -> tuple[int, int]:
    """The range of `x + factor * y`."""
    parts, constant = arithmetic.linear(x)
    constant += arithmetic.accumulate(parts, y, factor)
    return arithmetic.extent(parts, constant)


def _choice(test: Term, x: Value, y: Value) -> Value:
    (x_low, x_high), (y_low, y_high) = span(x), span(y)
    if test.op == GE:  # the test may bound the arms, as in a minimum
        gap = test.args[0]
        x_low, x_high = max(x_low, _reach(x, gap, -1)[0]), min(x_high, _reach(x, gap, 1)[1])
        y_low, y_high = max(y_low, _reach(y, gap, 1)[0] + 1), min(y_high, _reach(y, gap, -1)[1] - 1)
    return x if x == y else intern(ITE, (test, x, y), min(x_low, y_low), max(x_high, y_high))


def select(values: Sequence[Value], index: Value) -> Value:
    """`values[index]`. An index out of range gives some other value."""
    if isinstance(index, int):
        return values[index] if 0 <= index < len(values) else 0
    result = values[-1] if values else 0
    for place in reversed(range(len(values) - 1)):
        result = ite(eq(index, place), values[place], result)
    return result


def minimum(x: Value, y: Value) -> Value:
    return y if ge(x, y) == 1 else ite(le(x, y), x, y)


def maximum(x: Value, y: Value) -> Value:
    return x if ge(x, y) == 1 else ite(le(x, y), y, x)
