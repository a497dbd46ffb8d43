"""Operations on bits. Wherever it is exact they become arithmetic, which simplifies far better."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from verif.terms import arithmetic, logic
from verif.terms.core import BIT_AND, BIT_OR, BIT_XOR, ITE, SUM, Term, Value, intern, memo, span

_PLAIN: dict[str, Callable[[int, int], int]] = {BIT_AND: operator.and_, BIT_OR: operator.or_, BIT_XOR: operator.xor}
_LONGEST_SHIFT = 64
_masks = memo()


def bits(x: Value, low: int, count: int) -> Value:
    """`count` bits of `x`, from bit `low` up."""
    return x // (1 << low) % (1 << count)


def signed(x: Value, width: int) -> Value:
    """The low `width` bits of `x`, read as two's complement."""
    half = 1 << (width - 1)
    return (x + half) % (2 * half) - half


def lanes(x: Value, width: int, count: int) -> list[Value]:
    """`x` cut into lanes of `width` bits, least significant first."""
    return [bits(x, lane * width, width) for lane in range(count)]


def concat(values: Sequence[Value], width: int) -> Value:
    """The number whose lanes these are, least significant first. Each is wrapped to `width` bits."""
    return arithmetic.weighted([(value % (1 << width), 1 << lane * width) for lane, value in enumerate(values)])


def shift_left(x: Value, amount: Value) -> Value:
    return _shift(amount, lambda n: x * (1 << n))


def shift_right(x: Value, amount: Value) -> Value:
    return _shift(amount, lambda n: x // (1 << n))


def _shift(amount: Value, shifted: Callable[[int], Value]) -> Value:
    """A choice between constant shifts. A symbolic amount counts as if it were clamped to 0..64."""
    if isinstance(amount, int):
        return shifted(amount)
    low, high = (min(max(end, 0), _LONGEST_SHIFT) for end in span(amount))
    result = shifted(high)
    for n in range(high - 1, low - 1, -1):
        result = logic.ite(logic.le(amount, n) if n == low else logic.eq(amount, n), shifted(n), result)
    return result


def _possible(x: Value) -> int:
    """A mask of the bits that may be set in a value that is never negative."""
    if isinstance(x, int):
        return x
    mask: int | None = _masks.get(x)
    if mask is None:
        mask = _masks[x] = _find_possible(x)
    return mask


def _find_possible(x: Term) -> int:
    mask = (1 << x.high.bit_length()) - 1
    if x.op == ITE:
        return _possible(x.args[1]) | _possible(x.args[2])
    if x.op != SUM:
        return mask
    lowest = min(n & -n for n in (x.constant, *x.factors) if n)
    fields = x.constant
    for part, factor in zip(x.args, x.factors, strict=True):
        if fields < 0 or part.low < 0 or factor & (factor - 1) or fields & _possible(part) * factor:
            return mask & -lowest
        fields |= _possible(part) * factor
    return fields


def _masked(x: Value, mask: int) -> Value:
    """`x & mask`, as a sum of the fields that the mask keeps."""
    if mask < 0:
        return x - _masked(x, ~mask)
    fields = []
    while mask:
        low = (mask & -mask).bit_length() - 1
        count = ((mask >> low) ^ ((mask >> low) + 1)).bit_length() - 1
        fields.append((bits(x, low, count), 1 << low))
        mask &= -1 << (low + count)
    return arithmetic.weighted(fields)


def _from_and(op: str, x: Value, y: Value, both: Value) -> Value:
    return both if op == BIT_AND else x + y - both * (1 if op == BIT_OR else 2)


def combine(op: str, x: Value, y: Value) -> Value:
    """`x & y`, `x | y` or `x ^ y`, with Python's meaning for negative numbers."""
    if isinstance(x, int):
        return _PLAIN[op](x, y) if isinstance(y, int) else combine(op, y, x)
    if isinstance(y, int):
        return _with_constant(op, x, y)
    if x is y:
        return 0 if op == BIT_XOR else x
    if op == BIT_AND and (x.low < 0) != (y.low < 0):
        size = 1 << (x if y.low < 0 else y).high.bit_length()
        return combine(op, x % size, y % size)
    if x.low < 0 or y.low < 0:
        width = max(-x.low, -y.low, x.high, y.high).bit_length()
        sign = combine(op, logic.lt(x, 0), logic.lt(y, 0))
        return combine(op, x % (1 << width), y % (1 << width)) - sign * (1 << width)
    if x.high <= 1 and y.high <= 1:
        return logic.and_(x, y) if op == BIT_AND else logic.or_(x, y) if op == BIT_OR else logic.ne(x, y)
    if _possible(x) & _possible(y) == 0:
        return _from_and(op, x, y, 0)
    for a, b in ((x, y), (y, x)):
        if op == a.op == BIT_XOR and b in a.args:
            other: Value = a.args[a.args[0] is b]
            return other
        if (cases := _two_constants(a)) is not None:
            return logic.ite(cases[0], combine(op, b, cases[1]), combine(op, b, cases[2]))
    high = min(x.high, y.high) if op == BIT_AND else _possible(x) | _possible(y)
    return intern(op, (x, y) if x.serial < y.serial else (y, x), 0, high)


def _with_constant(op: str, x: Term, y: int) -> Value:
    if x.low < 0 or (y < 0 and op != BIT_AND):
        return _from_and(op, x, y, _masked(x, y))
    every = (1 << x.high.bit_length()) - 1
    if op == BIT_AND:
        return _masked(x, y & every)
    kept = _masked(x, every & ~y) + y
    return kept if op == BIT_OR else kept - _masked(x, y & every)


def _two_constants(x: Term) -> tuple[Value, int, int] | None:
    """(condition, a, b) if `x` is a choice between constants, as a mask made from a comparison is."""
    parts, constant = arithmetic.linear(x)
    if len(parts) == 1:
        ((part, factor),) = parts.items()
        if part.low == 0 and part.high == 1:
            return part, constant + factor, constant
        if part.op == ITE and isinstance(part.args[1], int) and isinstance(part.args[2], int):
            return part.args[0], constant + factor * part.args[1], constant + factor * part.args[2]
    return None
