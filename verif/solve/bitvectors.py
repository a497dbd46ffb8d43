"""Terms as SMT-LIB bit-vectors. It is exact: each is as wide as its range needs, and signed if it can be negative."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from verif.solve.script import Script
from verif.terms import Function, Term, Value, span
from verif.terms.core import APP, BIT_AND, BIT_OR, BIT_XOR, CONDITIONS, DIV, GE, ITE, MOD, MUL, SUM

_OPERATORS = {MUL: "bvmul", BIT_AND: "bvand", BIT_OR: "bvor", BIT_XOR: "bvxor"}


def _bits(low: int, high: int) -> int:
    return max(high.bit_length(), 1) if low >= 0 else max(~low, high).bit_length() + 1


def _width(value: Value) -> int:
    return _bits(*span(value))


def _sort(width: int) -> str:
    return f"(_ BitVec {width})"


def _numeral(n: int, width: int) -> str:
    return f"(_ bv{n % (1 << width)} {width})"


def _fold(operator: str, operands: Iterable[str]) -> str:
    return reduce(lambda x, y: f"({operator} {x} {y})", operands)


def _resize(text: str, width: int, wanted: int, signed: bool) -> str:
    if wanted > width:
        return f"((_ {'sign' if signed else 'zero'}_extend {wanted - width}) {text})"
    return text if wanted == width else f"((_ extract {wanted - 1} 0) {text})"


def decode(term: Term, pattern: int) -> int:
    """The number that these bits of `term` stand for."""
    return term.low + (pattern - term.low) % (1 << _width(term))


class BitVectors(Script):
    def __init__(self, terms: Iterable[Term]) -> None:
        """`terms` are all that will be written: a function's arguments must be wide enough for each application."""
        super().__init__()
        self._domains: dict[Function, tuple[int, int]] = {}
        for term in terms:
            if term.op == APP:
                ends = [*self._domains.get(term.function, (0, 0)), *[end for arg in term.args for end in span(arg)]]
                self._domains[term.function] = min(ends), max(ends)

    def text(self, value: Value, width: int) -> str:
        """`value` modulo 2 ** width."""
        if isinstance(value, int):
            return _numeral(value, width)
        if value.op in CONDITIONS:
            return f"(ite {self.names[value]} {_numeral(1, width)} {_numeral(0, width)})"
        own = _width(value)
        if width < own and value.op in (SUM, MUL):  # a wrapped result needs none of the upper bits
            return self._ring(value, width)
        return _resize(self.names[value], own, width, value.low < 0)

    def comparison(self, term: Term) -> str:
        (x,) = term.args
        width = _width(x)
        if term.op == GE:
            return f"(bvsge {self.text(x, width)} {_numeral(0, width)})" if x.low < 0 else "true"
        added, taken = self._sides(x, width) if x.op == SUM else (self.text(x, width), _numeral(0, width))
        return f"(= {added} {taken})"

    def number(self, term: Term) -> str:
        width = _width(term)
        if term.op == APP:
            return self._application(term, width)
        if term.op == ITE:
            test, x, y = term.args
            body = f"(ite {self.names[test]} {self.text(x, width)} {self.text(y, width)})"
        elif term.op in (DIV, MOD):
            body = self._division(term, width)
        else:
            body = self._ring(term, width)
        return self.define(_sort(width), body)

    def _ring(self, term: Term, width: int) -> str:
        """An operation whose low bits depend only on the low bits of its arguments."""
        if term.op != SUM:
            return _fold(_OPERATORS[term.op], [self._operand(arg, width) for arg in term.args])
        added, taken = self._sides(term, width)
        return added if taken == _numeral(0, width) else f"(bvsub {added} {taken})"

    def _operand(self, term: Term, width: int) -> str:
        if term.op == SUM:  # by name, or products of sums of products would nest without end
            return _resize(self.names[term], _width(term), width, term.low < 0)
        return self.text(term, width)

    def _sides(self, total: Term, width: int) -> tuple[str, str]:
        """What a sum adds and what it takes away."""
        sides: tuple[list[str], list[str]] = [], []
        for part, factor in zip(total.args, total.factors, strict=True):
            text = self.text(part, width)
            sides[factor < 0].append(text if abs(factor) == 1 else f"(bvmul {text} {_numeral(abs(factor), width)})")
        if total.constant:
            sides[total.constant < 0].append(_numeral(abs(total.constant), width))
        added, taken = (_fold("bvadd", side or [_numeral(0, width)]) for side in sides)
        return added, taken

    def _application(self, term: Term, width: int) -> str:
        domain = _bits(*self._domains[term.function])
        args = [self.text(arg, domain) for arg in term.args]
        if term.function.commutative:
            args = self.in_order(args, _sort(domain), "bvule")
        name = self.apply(term.function, args, _sort(domain), _sort(width))
        at_most = "bvsle" if term.low < 0 else "bvule"
        self.assume(f"({at_most} {_numeral(term.low, width)} {name})")
        self.assume(f"({at_most} {name} {_numeral(term.high, width)})")
        return name

    def _division(self, term: Term, width: int) -> str:
        x, d = term.args
        if isinstance(d, int) and d & (d - 1) == 0:
            shift = d.bit_length() - 1
            if term.op == MOD:
                return _resize(self.text(x, shift), shift, width, False)
            return f"((_ extract {shift + width - 1} {shift}) {self.text(x, shift + width)})"
        signed = span(x)[0] < 0
        wide = max(_width(x), _width(d) + signed)
        dividend, divisor, zero = self.text(x, wide), self.text(d, wide), _numeral(0, wide)
        operator = "bvudiv" if term.op == DIV else "bvurem"
        body = f"({operator} {dividend} {divisor})"
        if signed:  # x // d is ~(~x // d), and x % d is d + ~(~x % d)
            flipped = f"(bvnot ({operator} (bvnot {dividend}) {divisor}))"
            negative = flipped if term.op == DIV else f"(bvadd {divisor} {flipped})"
            body = f"(ite (bvslt {dividend} {zero}) {negative} {body})"
        if span(d)[0] == 0:
            body = f"(ite (= {divisor} {zero}) {zero if term.op == DIV else dividend} {body})"
        return _resize(body, wide, width, signed)
