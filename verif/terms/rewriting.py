"""Building a term again from new arguments: substitution, expansion and evaluation."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import prod

from verif.terms import arithmetic, bitwise, division, logic
from verif.terms.core import AND, APP, DIV, EQ, GE, ITE, MOD, MUL, NOT, OR, SUM, Function, Term, Value, memo

Model = dict[Function, dict[tuple[int, ...], int]]  # for each function, its result on some arguments

_BUILDERS: dict[str, Callable[..., Value]] = {
    MUL: lambda *factors: prod(factors),
    DIV: division.divide,
    MOD: division.modulo,
    ITE: logic.ite,
    GE: partial(logic.ge, y=0),
    EQ: partial(logic.eq, y=0),
    NOT: logic.not_,
    AND: logic.and_,
    OR: logic.or_,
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
    """`value` with each defined function replaced by its definition."""
    return transform(value, _expansions, _unfold)


def _unfold(application: Term) -> Value:
    definition = application.function.definition
    return application if definition is None else expand(definition(*application.args))


def define(function: Function, parameters: Sequence[Value], body: Callable[[], Value]) -> Callable[[], bool]:
    """Make `function(*parameters)` stand for `body()`, which is computed when it is first needed.

    Where the body turns out to depend on the function itself, it gets an unconstrained twin in its place. The result
    is a way to ask whether that happened.
    """
    twin = Function(function.name, function.low, function.high)
    known: list[Value] = []
    busy = circular = False

    def definition(*arguments: Value) -> Value:
        nonlocal busy, circular
        if not known:
            if busy:
                circular = True
                return twin(*arguments)
            busy = True
            known.append(expand(body()))
        return substitute(known[0], dict(zip(parameters, arguments, strict=True)))

    def is_circular() -> bool:
        definition(*parameters)
        return circular

    function.definition = definition
    _expansions.clear()
    return is_circular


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
