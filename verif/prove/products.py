"""Division by multiplying with a reciprocal that is itself an input.

If the spec divides x by d and the code multiplies x by something, the product's top bits may be that quotient. This
is proved once, on its own, and the product is then left out of every larger query.
"""

from __future__ import annotations

from contextlib import suppress

from verif.engine.memory import Context
from verif.errors import Undecided
from verif.solve import Solver
from verif.terms import (
    Function,
    Term,
    Value,
    and_,
    divide,
    eq,
    evaluate,
    gt,
    modulo,
    not_,
    span,
    substitute,
    var,
    within,
)
from verif.terms.core import DIV, MUL, SUM

_LARGEST_STRIDE = 16  # a larger multiplier may be a reciprocal


class Quotients:
    def __init__(self, divisions: list[tuple[Value, Value]], solver: Solver) -> None:
        self._divisors, self._solver = dict(divisions), solver
        self._formals: dict[tuple[int, int], Value] = {}
        self._lemmas: dict[tuple[Value, Value], tuple[int, Function] | None] = {}

    def __call__(self, context: Context, value: Term) -> Value:
        """`value` as the quotient and some low bits, if it is such a product."""
        parts = value.args if value.op == SUM else (value,)
        factors = [factor for part in parts if part.op == MUL for factor in part.args]
        if value.op == SUM and len(parts) == 1 and value.factors[0] > _LARGEST_STRIDE and not value.constant:
            factors += parts  # the bounds fix the divisor, and so its reciprocal
        if (found := next(filter(None, map(self._division, factors)), None)) is None:
            return value
        factor, x, unit = found
        d = self._divisors[x]
        formal = self._formals.setdefault((factor.low, factor.high), var("dividend", factor.low, factor.high))
        key = (substitute(value, {factor: formal}), d // unit)
        if key not in self._lemmas:
            self._lemmas[key] = self._lemma(*key, formal)
        if (lemma := self._lemmas[key]) is None:
            return value
        shift, low_bits = lemma
        if not context.holds(eq(modulo(x, d), 0)):
            return value
        return divide(x, d) * (1 << shift) + low_bits(x, *context.session.counters)

    def _division(self, factor: Term) -> tuple[Term, Term, int] | None:
        """(factor, x, unit) if the factor is a dividend x, or x over a number that cancels against its divisor."""
        if factor in self._divisors:
            return factor, factor, 1
        if factor.op == DIV and factor.args[0] in self._divisors and isinstance(unit := factor.args[1], int):
            return (factor, factor.args[0], unit) if self._divisors[factor.args[0]] % unit == 0 else None
        return None

    def _lemma(self, product: Value, d: Value, x: Value) -> tuple[int, Function] | None:
        """(shift, the bits below it) such that `product >> shift` is `x // d` whenever d divides x."""
        shift = evaluate(substitute(product, {x: d})).bit_length() - 1
        if shift < 1:
            return None
        rest = product - divide(x, d) * (1 << shift)
        # The error of a rounded-up reciprocal is at most x, which leaves a gap of zeros.
        width = span(x)[1].bit_length()
        for limit in sorted({1 << min(width, shift), 1 << shift}):
            with suppress(Undecided):
                if self._solver.model([not_(and_(gt(d, 0), within(rest, 0, limit))), eq(modulo(x, d), 0)]) is None:
                    return shift, Function("low bits", 0, limit - 1)
        return None
