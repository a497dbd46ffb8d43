"""Division by multiplying with a reciprocal that is itself an input.

If the spec divides x by d and the code multiplies x by something, the product's top bits may be that quotient. This
is proved once, on its own, and the product is then left out of every larger query.
"""

from __future__ import annotations

from verif.engine.memory import Context
from verif.errors import Undecided
from verif.solve import Solver
from verif.terms import Function, Term, Value, and_, divide, eq, evaluate, gt, modulo, not_, substitute, var, within
from verif.terms.core import MUL, SUM


class Quotients:
    def __init__(self, divisions: list[tuple[Value, Value]], solver: Solver) -> None:
        self._divisors, self._solver = dict(divisions), solver
        self._formals: dict[tuple[int, int], Value] = {}
        self._lemmas: dict[tuple[Value, Value], tuple[int, Function] | None] = {}

    def __call__(self, context: Context, value: Term) -> Value:
        """`value` as the quotient and some low bits, if it is such a product."""
        parts = value.args if value.op == SUM else (value,)
        x = next((x for part in parts if part.op == MUL for x in part.args if x in self._divisors), None)
        if x is None:
            return value
        d = self._divisors[x]
        formal = self._formals.setdefault((x.low, x.high), var("dividend", x.low, x.high))
        key = (substitute(value, {x: formal}), d)
        if key not in self._lemmas:
            self._lemmas[key] = self._lemma(*key, formal)
        if (lemma := self._lemmas[key]) is None:
            return value
        shift, low_bits = lemma
        if not context.holds(eq(modulo(x, d), 0)):
            return value
        return divide(x, d) * (1 << shift) + low_bits(x, *context.session.counters)

    def _lemma(self, product: Value, d: Value, x: Value) -> tuple[int, Function] | None:
        """(shift, the bits below it) such that `product >> shift` is `x // d` whenever d divides x."""
        shift = evaluate(substitute(product, {x: d})).bit_length() - 1
        if shift < 1:
            return None
        rest = product - divide(x, d) * (1 << shift)
        fails = not_(and_(gt(d, 0), within(rest, 0, 1 << shift)))
        try:
            wrong = self._solver.model([fails, eq(modulo(x, d), 0)])
        except Undecided:
            return None
        return (shift, Function("low bits", 0, (1 << shift) - 1)) if wrong is None else None
