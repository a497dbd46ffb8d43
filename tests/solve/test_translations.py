"""Both translations, and each solver, against plain Python and brute force."""

import operator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from terms.random_terms import Program

from verif import terms as t
from verif.solve import Solver, backends
from verif.solve.bitvectors import decode
from verif.solve.linear import Linear
from verif.solve.query import Query

seeds, steps = st.integers(0, 2**32), st.integers(1, 10)
EFFORT = 50_000_000


def question(program):
    """Conditions, and the indices of the points at which they all hold."""
    nodes = [program.condition() for _ in range(program.random.randint(1, 3))]
    return [n.value for n in nodes], [i for i in range(len(program.points)) if all(n.samples[i] for n in nodes)]


def point(program, model):
    return tuple(map(t.evaluator(model), program.variables))


def check_at_a_point(program, ask):
    """With the variables fixed, a term can have Python's value and no other."""
    index = program.random.randrange(len(program.points))
    pinned = [t.eq(v, n) for v, n in zip(program.variables, program.points[index], strict=True)]
    results = [t.var("result", -(2**150), 2**150) for _ in program.nodes]  # so that no rewrite decides it
    pinned += [t.eq(result, node.value) for result, node in zip(results, program.nodes, strict=True)]
    right = t.and_(*[t.eq(result, node.samples[index]) for result, node in zip(results, program.nodes, strict=True)])
    assert Solver().possible([*pinned, right])
    for query, expected in ((Query([*pinned, right]), True), (Query([*pinned, t.not_(right)]), False)):
        assert ask(query.bit_vectors)(EFFORT).satisfiable is expected
        if expected or not query.has_bit_operations:
            assert backends.z3(query.integers)(EFFORT).satisfiable is expected


def check_against_brute_force(program):
    conditions, solutions = question(program)
    query = Query(conditions)
    satisfiable, patterns = backends.z3(query.bit_vectors)(EFFORT)
    assert satisfiable is bool(solutions)
    if satisfiable:
        assert query.model(list(map(decode, query.applications, patterns))) is not None
    if solutions or not query.has_bit_operations:
        assert backends.z3(query.integers)(EFFORT).satisfiable in (bool(solutions), None)


def check_solver(program, solver):
    path, solutions = [], set(range(len(program.points)))
    for _ in range(4):  # branches that share a path, as the stack sees them
        conditions, holding = question(program)
        points = [program.points[i] for i in sorted(solutions.intersection(holding))]
        assert solver.possible(path + conditions) or not points
        model = solver.least(path + conditions, program.variables)
        assert (None if model is None else point(program, model)) == min(points, default=None)
        if points and program.random.random() < 0.5:
            path += conditions
            solutions.intersection_update(holding)


@pytest.mark.parametrize("backend", ["z3", "bitwuzla"])
@settings(max_examples=60)
@given(seeds, steps, st.booleans())
def test_a_translated_term_has_the_value_that_python_gives(backend, seed, steps, small):
    pytest.importorskip(backend)
    check_at_a_point(Program(seed, steps, small), getattr(backends, backend))


@settings(max_examples=150)
@given(seeds, steps)
def test_each_translation_agrees_with_brute_force(seed, steps):
    check_against_brute_force(Program(seed, steps, small=True))


@settings(max_examples=100)
@given(seeds, steps)
def test_the_least_model_is_the_one_that_brute_force_finds(seed, steps):
    check_solver(Program(seed, steps, small=True), Solver())


@settings(max_examples=30)
@given(seeds, steps)
def test_the_second_solver_agrees(seed, steps):
    for package in ("pysmt", "bitwuzla", "cvc5"):
        pytest.importorskip(package)
    check_solver(Program(seed, steps, small=True), Solver(cross_check=True))


@settings(max_examples=150)
@given(st.integers(-20, 20), st.integers(1, 70), st.integers(-30, 30), st.integers(2, 13), st.integers(1, 3), st.data())
def test_a_shifted_or_wrapped_division_is_exact_in_the_linear_form(low, width, constant, d, scale, data):
    """A remainder with few turns becomes a choice, and a dividend's constant is taken out."""
    x, result = t.var("x", low, low + width), t.var("result", -999, 999)
    n, operation = (
        data.draw(st.integers(low, low + width)),
        data.draw(st.sampled_from([operator.mod, operator.floordiv])),
    )
    pinned = [t.eq(x, n), t.eq(result, operation(scale * x + constant, d))]
    right, solver = t.eq(result, operation(scale * n + constant, d)), Linear()
    assert solver.check([*pinned, right], EFFORT) is True
    assert solver.check([*pinned, t.not_(right)], EFFORT) is False


def test_a_product_is_one_unknown_until_its_lemmas_are_needed():
    line, other, size = (t.var(name, 0, 999) for name in ("line", "other", "size"))
    solver, overlap = Linear(), t.gt(line * size + size, other * size)
    assert solver.check([t.lt(line, other), overlap], EFFORT) is False
    assert solver.check([t.le(line, other), overlap], EFFORT) is True
    assert solver.check([t.le(line, other), overlap, t.eq(size, 0)], EFFORT) is False
