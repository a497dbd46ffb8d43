"""What a path knows of the low bits of its values, which is what alignments and ragged ends turn on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from math import gcd, prod

from verif.terms.arithmetic import linear, total, weighted
from verif.terms.core import APP, DIV, ITE, MOD, MUL, SUM, Term, Value

_LARGEST_RESIDUE = 64  # low bits are tracked for alignment, not for data


class LowBits(ABC):
    """The part of `Facts` that deals with remainders. It shares their tables of results, which learning empties."""

    __slots__ = ("_congruent", "_residues", "_simple", "_spans", "_waiting", "impossible")

    def __init__(self) -> None:
        self.impossible = False
        self._residues: dict[Term, tuple[int, int]] = {}  # (power of two, remainder)
        self._congruent: dict[Term, tuple[int, Value]] = {}  # (power of two, older terms with the same remainder)
        self._waiting: tuple[tuple[Value, int, int], ...] = ()  # remainders of values whose lower bits are not known
        self._simple: dict[Term, Value] = {}
        self._spans: dict[Term, tuple[int, int]] = {}

    @abstractmethod
    def span(self, value: Value) -> tuple[int, int]:
        """Bounds on a value here, both included."""

    def _settled(self, condition: Value) -> int | None:
        low, high = self.span(condition)
        return low if low == high else None

    def _learn_residue(self, value: Value, modulus: int, remainder: int) -> bool:
        has_product = any(part.op == MUL for part in linear(value)[0])
        if has_product:  # whose factors may have become known since
            value = weighted([(self._product(p), f) for p, f in linear(value)[0].items()], linear(value)[1])
        known, residue = self._own_low_bits(value)
        self.impossible |= (residue - remainder) % gcd(known, modulus) != 0
        parts, constant = linear(value)
        unknown = []
        for part, factor in parts.items():
            known, residue = self._own_low_bits(part)
            if known * factor % modulus == 0:
                constant += factor * residue
            else:
                unknown.append((part, factor))
        if len(unknown) > 1 and has_product:
            self._learn_congruence(unknown, remainder - constant, modulus)
        if len(unknown) != 1:
            return not (unknown or has_product)
        ((part, factor),) = unknown
        unit = gcd(factor, modulus)
        modulus //= unit
        remainder = (remainder - constant) // unit * pow(factor // unit, -1, modulus) % modulus
        if modulus > self._residues.get(part, (1, 0))[0]:
            self._residues[part] = (modulus, remainder)
            self._simple.clear()
            self._spans.clear()
        self.impossible |= self.span(part)[0] > self.span(part)[1]
        if part.op == DIV and tracked(d := part.args[1]) and tracked(d * modulus):
            known, residue = self._low_bits(part.args[0])
            return known >= d and self._learn_residue(part.args[0], d * modulus, remainder * d + residue % d)
        return not has_product

    def _product(self, part: Term) -> Value:
        """A product, with each factor that has one value here replaced by it."""
        return (
            prod([low if (low := self._settled(x)) is not None else x for x in part.args]) if part.op == MUL else part
        )

    def _learn_congruence(self, parts: list[tuple[Term, int]], remainder: int, modulus: int) -> None:
        """The low bits of a sum, such as the address of a line, tell those of its newest part from the others'."""
        unit = gcd(modulus, *[factor for _, factor in parts])
        newest, own = max(parts, key=lambda pair: pair[0].serial)
        modulus //= unit
        if own // unit % 2 and self._congruent.get(newest, (1, 0))[0] < modulus:
            others = weighted(
                [(part, -factor // unit) for part, factor in parts if part is not newest], remainder // unit
            )
            known = self._congruent | {newest: (modulus, others * pow(own // unit, -1, modulus))}
            self._congruent = {part: known[part] for part in sorted(known, key=age, reverse=True)}
            self._simple.clear()

    def _low_bits(self, value: Value) -> tuple[int, int]:
        """(m, r) such that `value % m == r`, for as large a power of two as is known."""
        found = self._own_low_bits(value)
        known = _LARGEST_RESIDUE
        for newest in self._congruent:
            parts = (value, *value.args) if isinstance(value, Term) else ()
            if newest in parts and (factor := linear(value)[0].get(newest)):
                modulus, others = self._congruent[newest]
                value, known = value + (others - newest) * factor, gcd(known, modulus * factor)
                modulus, remainder = self._own_low_bits(value)
                found = max(found, (gcd(modulus, known), remainder % gcd(modulus, known)))
        return found

    def _own_low_bits(self, value: Value) -> tuple[int, int]:
        low, high = self.span(value)
        if isinstance(value, int) or low == high:
            return _LARGEST_RESIDUE, low % _LARGEST_RESIDUE
        modulus, remainder = 1, 0
        if value.op == SUM:
            modulus, remainder = _LARGEST_RESIDUE, value.constant
            for part, factor in zip(value.args, value.factors, strict=False):
                known, residue = self._own_low_bits(part)
                modulus, remainder = gcd(modulus, known * factor), remainder + factor * residue
        elif value.op == ITE and self._has_low_bits:
            (modulus, remainder), (known, residue) = map(self._own_low_bits, value.args[1:])
            modulus = gcd(modulus, known, remainder - residue)
        elif value.op == MUL and self._residues:
            modulus, remainder = _LARGEST_RESIDUE, 1
            for known, residue in map(self._low_bits, value.args):
                modulus = gcd(modulus * known, modulus * residue, known * remainder, _LARGEST_RESIDUE)
                remainder *= residue
        elif value.op in (DIV, MOD) and isinstance(d := value.args[1], int) and self._has_low_bits:
            known, residue = self._low_bits(value.args[0])
            if value.op == MOD:
                modulus, remainder = gcd(known, d), residue
            elif known % d == 0:
                modulus, remainder = known // d, residue // d
        return max((modulus, remainder % modulus), self._residues.get(value, (1, 0)))

    @property
    def _has_low_bits(self) -> bool:
        return bool(self._residues or self._congruent)

    def alignments(self) -> frozenset[tuple[Term, tuple[int, Value]]]:
        """What is known of the low bits of unknowns."""
        return frozenset([item for item in self._residues.items() if item[0].op == APP] + [*self._congruent.items()])

    def _unshifted(self, term: Term) -> Value:
        """Write `d * (x // d)` as `x` less its remainder, where that is known."""
        parts, constant = linear(term)
        replaced = []
        for part, factor in zip(term.args, term.factors, strict=False):
            factors = list(part.args) if part.op == MUL else [part]
            for each in factors:
                if each.op == DIV and tracked(d := each.args[1]) and factor % d == 0:
                    known, residue = self._low_bits(each.args[0])
                    if known >= d:
                        del parts[part]
                        factors.remove(each)
                        replaced.append((prod(factors, start=each.args[0] - residue % d), factor // d))
                        break
        return total(parts, constant) + weighted(replaced) if replaced else term


def age(term: Term) -> int:
    return term.serial


def tracked(modulus: Value) -> bool:
    return isinstance(modulus, int) and _LARGEST_RESIDUE % modulus == 0
