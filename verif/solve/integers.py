"""Terms as SMT-LIB integers.

The linear form leaves products uninterpreted, under lemmas that are true of them; the other form multiplies. Both do
the same with bit operations, so "unsatisfiable" is final and a model has to be checked.
"""

from __future__ import annotations

from collections import Counter
from itertools import islice
from math import gcd

from verif.solve.script import Script
from verif.terms import Term, Value, linear, span
from verif.terms.arithmetic import extent
from verif.terms.core import APP, BIT_AND, BIT_OR, CONDITIONS, DIV, GE, ITE, MOD, MUL, SUM

Factor = tuple[str, int, int]  # its text and its range

_FEW_VALUES = 16  # a factor with no more than these is compared with each
_FEW_TURNS = 4
_LARGE_DIVISOR = 1024
_NEIGHBOURS = 12  # how many earlier products a new one is compared with


def _numeral(n: int) -> str:
    return f"{n:d}" if n >= 0 else f"(- {-n})"


def _turns(x: Term, m: int) -> range:
    """The values of `x // m`, if there are few."""
    return range(x.low // m, min(x.high // m, x.low // m + _FEW_TURNS) + 1)


class Integers(Script):
    def __init__(self, linear: bool, lemmas: bool = True) -> None:
        super().__init__()
        self.linear, self._lemmas = linear, lemmas
        self.products: dict[tuple[Factor, Factor], Factor] = {}

    def text(self, value: Value) -> str:
        if isinstance(value, int):
            return _numeral(value)
        return f"(ite {self.names[value]} 1 0)" if value.op in CONDITIONS else self.names[value]

    def comparison(self, term: Term) -> str:
        return f"({'>=' if term.op == GE else '='} {self.text(term.args[0])} 0)"

    def number(self, term: Term) -> str:
        if term.op == ITE:
            test, x, y = term.args
            return self.define("Int", f"(ite {self.names[test]} {self.text(x)} {self.text(y)})")
        args = [self.text(arg) for arg in term.args]
        if term.op == SUM:
            if self._lemmas:
                self._gather(term)
            return self.define("Int", self._sum(term, term.constant))
        if term.op == APP:
            if term.function.commutative:
                args = self.in_order(args, "Int", "<=")
            return self._bounded(self.apply(term.function, args, "Int", "Int"), term.low, term.high)
        if (
            term.op == MOD
            and isinstance(m := term.args[1], int)
            and len(turns := _turns(term.args[0], m)) <= _FEW_TURNS
        ):
            taken = _numeral(turns[-1] * m)  # a sum that may wrap round once or twice is far quicker as a choice
            for turn in turns[-2::-1]:
                taken = f"(ite (< {args[0]} {_numeral(turn * m + m)}) {_numeral(turn * m)} {taken})"
            return self.define("Int", f"(- {args[0]} {taken})")
        if (
            term.op in (DIV, MOD)
            and isinstance(d := term.args[1], int)
            and d < _LARGE_DIVISOR
            and linear(term.args[0])[1]
        ):
            return self._shifted(term, d)
        if term.op in (DIV, MOD) and isinstance(term.args[1], int):
            name = self.define("Int", f"({term.op} {args[0]} {args[1]})")
            if term.op == DIV and term.args[1] >= _LARGE_DIVISOR and term.args[0].high < 1 << 22:
                self._keep_order(term, name)
            return name
        first, *others = [(text, *span(arg)) for text, arg in zip(args, term.args, strict=True)]
        if term.op == MUL:
            for other in others:
                first = self._product(first, other)
            return first[0]
        if term.op in (DIV, MOD):
            of_product = any(part.op == MUL for part in linear(term.args[0])[0])
            return self._division(first, others[0], of_product or not self.linear)[term.op == MOD]
        return self._bounded(self._bitwise(term.op, first, others[0]), term.low, term.high)

    def _shifted(self, term: Term, d: int) -> str:
        """`(x + c) // d` or its remainder, from those of x. Workers' shares then need only one division."""
        whole, rest = divmod(term.args[0].constant, d)
        x = self._sum(term.args[0], 0)
        quotient, remainder = f"(+ (div {x} {d}) {_numeral(whole)})", f"(mod {x} {d})"
        below, above = (
            (quotient, f"(+ {quotient} 1)")
            if term.op == DIV
            else (f"(+ {remainder} {rest})", f"(- {remainder} {d - rest})")
        )
        return self.define("Int", f"(ite (< {remainder} {d - rest}) {below} {above})")

    def _sum(self, term: Term, constant: int) -> str:
        parts = zip(map(self.text, term.args), term.factors, strict=True)
        return f"(+ {' '.join([x if f == 1 else f'(* {_numeral(f)} {x})' for x, f in parts])} {_numeral(constant)})"

    def _keep_order(self, term: Term, name: str) -> None:
        """Quotients are ordered as their dividends are. Without this, memory banks are slow to compare."""
        alike = (other for other in reversed(self.names) if other.op == DIV and other.args[1] == term.args[1])
        for other in islice(alike, _NEIGHBOURS):
            x, y, quotient = self.text(term.args[0]), self.text(other.args[0]), self.names[other]
            self.assume(f"(and (=> (<= {x} {y}) (<= {name} {quotient})) (=> (>= {x} {y}) (>= {name} {quotient})))")

    def _gather(self, term: Term) -> None:
        """Terms are multiplied out, which hides that `a * x - b * x` grows with `a - b`."""
        products = [(p, f) for p, f in zip(term.args, term.factors, strict=True) if p.op == MUL and len(p.args) == 2]
        for x, times in Counter(factor for p, _ in products for factor in dict.fromkeys(p.args)).items():
            if times > 1:
                sharing = [(p, p.args[p.args[0] is x], f) for p, f in products if x in p.args]
                unit = gcd(*[f for _, _, f in sharing]) * (1 if sharing[-1][2] > 0 else -1)
                whole = " ".join(f"(* {_numeral(f // unit)} {self.text(p)})" for p, _, f in sharing)
                count = " ".join(f"(* {_numeral(f // unit)} {self.text(a)})" for _, a, f in sharing)
                ends = extent({a: f // unit for _, a, f in sharing}, 0)
                self.assume(f"(= (+ {whole}) {self._product((f'(+ {count})', *ends), (self.text(x), *span(x)))[0]})")

    def _bounded(self, name: str, low: int, high: int) -> str:
        self.assume(f"(<= {_numeral(low)} {name} {_numeral(high)})")
        return name

    def _symmetric(self, function: str, x: str, y: str) -> str:
        name = self.apply(function, [x, y], "Int", "Int")
        self.assume(f"(= {name} {self.apply(function, [y, x], 'Int', 'Int')})")
        return name

    def _product(self, a: Factor, b: Factor) -> Factor:
        a, b = sorted((a, b))
        if (a, b) not in self.products:
            if self._lemmas:
                name = self._symmetric(MUL, a[0], b[0]) if self.linear else self.define("Int", f"(* {a[0]} {b[0]})")
                self._product_lemmas(name, a, b)
                self._product_lemmas(name, b, a)
            else:
                name = self.apply(f"{a[0]} {b[0]}", [], "Int", "Int")
            corners = [x * y for x in a[1:] for y in b[1:]]
            self.products[a, b] = (self._bounded(name, min(corners), max(corners)), min(corners), max(corners))
        return self.products[a, b]

    def _product_lemmas(self, product: str, count: Factor, size: Factor) -> None:
        """How `count * size` grows with `count`: from 0, 1 and the ends of its range, and from other products."""
        (n, low, high), (x, least, _) = count, size
        points = range(low, high + 1) if high - low <= _FEW_VALUES else sorted({0, 1, low, high})
        known = [(_numeral(k), f"(* {_numeral(k)} {x})") for k in points if low <= k <= high]
        for (a, b), (other, _, _) in islice(reversed(self.products.items()), _NEIGHBOURS):
            if size in (a, b):
                known.append(((b if a == size else a)[0], other))
        for m, other in known:
            self.assume(f"(=> (= {n} {m}) (= {product} {other}))")
            grows = (
                f"(and (=> (< {n} {m}) (<= (+ {product} {x}) {other})) (=> (> {n} {m}) (>= {product} (+ {other} {x}))))"
            )
            self.assume(grows if least >= 0 else f"(=> (>= {x} 0) {grows})")

    def _division(self, dividend: Factor, divisor: Factor, related: bool) -> tuple[str, str]:
        (x, low, high), d = dividend, divisor[0]
        ends = min(low, 0), max(high, 0)
        quotient = self._bounded(self.apply(DIV, [x, d], "Int", "Int"), *ends)
        if not related:  # how the two add up to the dividend is seldom needed, and slows every query
            remainder = self.apply(MOD, [x, d], "Int", "Int")
            self.assume(f"(=> (> {d} 0) (and (<= 0 {remainder}) (< {remainder} {d})))")
            return quotient, remainder
        remainder = self.define("Int", f"(- {x} {self._product((quotient, *ends), divisor)[0]})")
        self.assume(f"(ite (= {d} 0) (= {quotient} 0) (and (<= 0 {remainder}) (< {remainder} {d})))")
        return quotient, remainder

    def _bitwise(self, op: str, a: Factor, b: Factor) -> str:
        x, y = a[0], b[0]
        every = (1 << max(a[2], b[2]).bit_length()) - 1
        both = self._symmetric(BIT_AND, x, y)
        self.assume(f"(and (<= 0 {both} {x}) (<= {both} {y}) (<= (+ {x} {y}) (+ {both} {every})))")
        self.assume(f"(=> (= {x} {y}) (= {both} {x}))")
        if op == BIT_AND:
            return both
        return self.define("Int", f"(- (+ {x} {y}) (* {1 if op == BIT_OR else 2} {both}))")
