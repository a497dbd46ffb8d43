"""Building a term again from new arguments: substitution, expansion and evaluation."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import prod

from verif.terms import arithmetic, bitwise, division, logic
from verif.terms.core import AND, APP, DIV, EQ, GE, ITE, MOD, MUL, NOT, OR, SUM, Function, Term, Value, memo

Model = dict[Function, dict[tuple[int, ...], int]]  # for each function, its result on some arguments

_BUILDERS: dict[str, Callable[..., Value]] = {
    MUL: lambda *factors: prod(factors),
    DIV: lambda x, d: division.divide(x, d),
    MOD: lambda x, m: division.modulo(x, m),
    ITE: lambda c, x, y: logic.ite(c, x, y),
    GE: lambda x: logic.ge(x, 0),
    EQ: lambda x: logic.eq(x, 0),
    NOT: lambda x: logic.not_(x),
    AND: lambda *xs: logic.and_(*xs),
    OR: lambda *xs: logic.or_(*xs),
}
_expansions = memo()


def rebuild(term: Term, args: Sequence[Value]) -> Value:
    """`term`'s operator on other arguments."""
    if term.op == SUM:
        return arithmetic.weighted(zip(args, term.factors, strict=False), term.constant)
    if term.op == APP:
        return term.function(*args)
    if term.op in _BUILDERS:
        return _BUILDERS[term.op](*args)
    return bitwise.combine(term.op, *args)


def transform(value: Value, done: dict[Term, Value], finish: Callable[[Term], Value] | None = None) -> Value:
    """Rebuild `value` bottom up. `done` holds replacements and gains results; `finish` replaces applications."""
    if isinstance(value, int):
        return value
    if (known := done.get(value)) is not None:
        return known
    stack = [value]  # terms can be nested far deeper than Python's calls
    while stack:
        term = stack[-1]
        if term in done:
            stack.pop()
            continue
        needed = term.args
        if term.op == ITE:  # the test first, and then only the arms that it leaves open
            test = done.get(needed[0])
            if test is None:
                needed = needed[:1]
            elif isinstance(test, int):
                needed = (needed[1 if test else 2],)
        if missing := [arg for arg in needed if not isinstance(arg, int) and arg not in done]:
            stack += reversed(missing)
            continue
        args = tuple([done.get(arg, arg) for arg in needed])
        if len(args) < len(term.args):
            result = args[0]
        else:
            result = term if args == term.args else rebuild(term, args)
            if finish is not None and term.op == APP and isinstance(result, Term):
                result = finish(result)
        done[term] = result
    return done[value]


def substitute(value: Value, replacements: Mapping[Value, Value]) -> Value:
    return transform(value, {old: new for old, new in replacements.items() if isinstance(old, Term)})


def expand(value: Value) -> Value:
    """`value` with each defined function replaced by its definition. Call it only once definitions are final."""
    return transform(value, _expansions, _unfold)


def _unfold(application: Term) -> Value:
    definition = application.function.definition
    return application if definition is None else expand(definition(*application.args))


def evaluator(model: Model) -> Callable[[Value], int]:
    """Computes values under `model`. What it leaves out is computed if it can be, and else as near zero as allowed."""
    done: dict[Term, Value] = {}

    def look_up(application: Term) -> int:
        function = application.function
        if function.definition is not None:
            return value_of(function.definition(*application.args))
        result = model.get(function, {}).get(application.args)
        if result is None:
            return (
                function.concrete(*application.args) if function.concrete else min(max(0, function.low), function.high)
            )
        return result

    def value_of(value: Value) -> int:
        result = transform(value, done, look_up)
        assert isinstance(result, int)
        return result

    return value_of


def evaluate(value: Value, variables: Mapping[Value, int] | None = None) -> int:
    """The number that `value` is when variables have these values."""
    return evaluator({v.function: {v.args: n} for v, n in (variables or {}).items() if isinstance(v, Term)})(value)
