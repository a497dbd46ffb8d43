"""Conditions on quotients of one number. Solvers find them hard, but they are plain once its remainder is known."""

from __future__ import annotations

from math import lcm

from verif.terms.arithmetic import linear
from verif.terms.core import DIV, MOD, Term, Value, subterms, var
from verif.terms.rewriting import substitute

_LONGEST_PERIOD = 96
_FEWEST_QUOTIENTS = 3


def holds_for_every_remainder(condition: Value) -> bool:
    """True only if the condition is valid."""
    divisors: dict[Term, list[int]] = {}
    for term in subterms([condition]):
        if term.op in (DIV, MOD) and isinstance(term.args[1], int) and len(parts := linear(term.args[0])[0]) == 1:
            divisors.setdefault(next(iter(parts)), []).append(term.args[1])
    for number, used in divisors.items():
        if len(used) >= _FEWEST_QUOTIENTS and (period := lcm(*used)) <= _LONGEST_PERIOD:
            whole = var("quotient", number.low // period, number.high // period) * period
            return all(substitute(condition, {number: whole + rest}) == 1 for rest in range(period))
    return False
