"""Assembler expressions: 64-bit arithmetic with GNU precedence, over numbers that may not be known yet."""

import operator
import re
from collections.abc import Callable, Hashable
from typing import NamedTuple

from verif.asm.limits import NESTING, UNKNOWNS, too_deep
from verif.errors import InputError


class Linear(NamedTuple):
    """`constant + sum(factor * unknown)`, with at least one unknown, such as a section's address."""

    constant: int
    factors: dict[Hashable, int]


class Deferred(NamedTuple):
    """Any other operation on unknowns, to be done when they are known."""

    operation: str
    left: "Value"
    right: "Value"
    size: int


Value = int | Linear | Deferred

_BITS = 64
_MASK = (1 << _BITS) - 1
_SIGN = 1 << (_BITS - 1)
_TOKEN = re.compile(r"\d+\.\d*(?:e[+-]?\d+)?h|[\w.$]+|<<|>>|<=|>=|<>|==|!=|&&|\|\||\S", re.ASCII)
_INTEGER = re.compile(r"(?:0[xX]([0-9a-fA-F]+)|0[bB]([01]+)|(0[0-7]*)|([1-9][0-9]{0,19}))U?L{0,2}")
_LEVELS = ("||", "&&", "== != <> < <= > >=", "+ -", "| & ^", "* / % << >>")
_PRECEDENCE = {name: level for level, names in enumerate(_LEVELS, 1) for name in names.split()}
_HALF_INFINITY = 0x7C00


def unknown(name: Hashable, offset: int = 0) -> Linear:
    return Linear(offset, {name: 1})


def _divide(a: int, b: int) -> int:
    if b == 0:
        raise InputError("division by zero")
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _count(bits: int) -> int:
    if not 0 <= bits < _BITS:
        raise InputError(f"cannot shift by {bits}")
    return bits


_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda a, b: a - b * _divide(a, b),
    "<<": lambda a, b: a << _count(b),
    ">>": lambda a, b: (a & _MASK) >> _count(b),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "==": lambda a, b: -(a == b),
    "!=": lambda a, b: -(a != b),
    "<>": lambda a, b: -(a != b),
    "<": lambda a, b: -(a < b),
    "<=": lambda a, b: -(a <= b),
    ">": lambda a, b: -(a > b),
    ">=": lambda a, b: -(a >= b),
    "&&": lambda a, b: int(bool(a and b)),
    "||": lambda a, b: int(bool(a or b)),
}


def _wrap(number: int) -> int:
    return ((number + _SIGN) & _MASK) - _SIGN


def apply(operation: str, left: Value, right: Value) -> Value:
    if isinstance(left, int) and isinstance(right, int):
        return _wrap(_OPERATIONS[operation](left, right))
    if not isinstance(left, Deferred) and not isinstance(right, Deferred):
        if operation in ("+", "-"):
            return _combine(left, right, 1 if operation == "+" else -1)
        if operation == "*" and isinstance(left, int):
            return _combine(0, right, left)
        if operation in ("*", "<<") and isinstance(right, int):
            return _combine(0, left, right if operation == "*" else 1 << _count(right))
    size = 1 + sum(part.size for part in (left, right) if isinstance(part, Deferred))
    if size > NESTING:
        raise too_deep("operations on symbols that are not defined yet are")
    return Deferred(operation, left, right, size)


def _combine(left: int | Linear, right: int | Linear, scale: int) -> int | Linear:
    """`left + scale * right`"""
    constant, factors = (left, {}) if isinstance(left, int) else (left.constant, dict(left.factors))
    added, more = (right, {}) if isinstance(right, int) else right
    for name, factor in more.items():
        factors[name] = _wrap(factors.get(name, 0) + scale * factor)
        if not factors[name]:
            del factors[name]
    if len(factors) > UNKNOWNS:
        raise InputError(f"this sum is past the limit of {UNKNOWNS} symbols that have no value yet")
    constant = _wrap(constant + scale * added)
    return Linear(constant, factors) if factors else constant


def substitute(value: Value, meaning: Callable[[Hashable], Value]) -> Value:
    """`value`, with each unknown replaced by its meaning."""
    if isinstance(value, int):
        return value
    if isinstance(value, Deferred):
        return apply(value.operation, substitute(value.left, meaning), substitute(value.right, meaning))
    total: Value = value.constant
    for name, factor in value.factors.items():
        total = apply("+", total, meaning(name) if factor == 1 else apply("*", factor, meaning(name)))
    return total


def unknowns(value: Value) -> list[Hashable]:
    if isinstance(value, Deferred):
        return unknowns(value.left) + unknowns(value.right)
    return [] if isinstance(value, int) else list(value.factors)


def evaluate(text: str, lookup: Callable[[str], Value]) -> Value:
    """The value of an expression. `lookup` gives that of a symbol, or of a reference such as `1f`."""
    tokens = ["", *reversed(_TOKEN.findall(text))]

    def binary(lowest: int, depth: int) -> Value:
        value = primary(depth)
        while (level := _PRECEDENCE.get(tokens[-1], 0)) >= lowest:
            value = apply(tokens.pop(), value, binary(level + 1, depth + 1))
        return value

    def primary(depth: int) -> Value:
        if depth > NESTING:
            raise too_deep("the expression is")
        token = tokens.pop()
        if token == "(":
            value = binary(1, depth + 1)
            if tokens.pop() == ")":
                return value
        elif token == "-":
            if _is_half(tokens[-1]):
                return _half(tokens.pop()) | 0x8000
            return apply("-", 0, primary(depth + 1))
        elif token == "~":
            return apply("-", -1, primary(depth + 1))
        elif token == "!":
            return apply("-", 0, apply("==", primary(depth + 1), 0))
        elif token == "+":
            return primary(depth + 1)
        elif _is_half(token):
            return _half(token)
        elif "0" <= token[:1] <= "9":
            return lookup(token) if token[-1] in "bf" and token[:-1].isdigit() else _integer(token)
        elif is_symbol(token):
            return lookup(token)
        raise InputError(f"bad expression: {text}" if text.strip() else "an expression is missing")

    result = binary(1, 0)
    if len(tokens) != 1:
        raise InputError(f"bad expression: {text}")
    return result


def is_symbol(text: str) -> bool:
    return text.isascii() and text.replace(".", "_").replace("$", "_").isidentifier()


def _integer(token: str) -> int:
    match = _INTEGER.fullmatch(token)
    if not match or not match.lastindex:
        raise InputError(f"bad number: {token}")
    number = int(match[match.lastindex], (16, 2, 8, 10)[match.lastindex - 1])
    if number > _MASK:
        raise InputError(f"{token} does not fit 64 bits")
    return _wrap(number)


def _is_half(token: str) -> bool:
    return token[-1:] == "h" and (token == "infh" or ("." in token and token[0].isdigit()))


def _half(token: str) -> int:
    """The bits of a literal such as `1.5h`."""
    import struct

    try:
        return _HALF_INFINITY if token == "infh" else int.from_bytes(struct.pack("<e", float(token[:-1])), "little")
    except (OverflowError, ValueError):
        raise InputError(f"{token} is not a half-precision number") from None
