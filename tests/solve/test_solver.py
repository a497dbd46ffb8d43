import os
import subprocess
import sys

import pytest

from verif.errors import InputError, Undecided
from verif.solve import Solver, backends, cross_check, exact, script
from verif.solve.linear import Linear
from verif.terms import Function, eq, evaluator, forget, ge, gt, ite, le, lt, ne, var

WORD = 2**32


@pytest.fixture(autouse=True)
def fresh_terms():
    forget()


@pytest.fixture(params=["z3 alone", "with bitwuzla"])
def solver(request, monkeypatch):
    if request.param == "z3 alone":
        monkeypatch.setattr(exact, "find_spec", lambda name: None)
    return Solver()


@pytest.fixture
def checked():
    for package in ("pysmt", "bitwuzla", "cvc5"):
        pytest.importorskip(package)
    return Solver(cross_check=True)


def words(count):
    return [var("the same |name) é", 0, WORD - 1) for _ in range(count)]


def cycle():
    x, y, z = words(3)
    return [lt(x, y), lt(y, z), lt(z, x)]


def reciprocal(most):
    count, size = var("count", 0, most), var("size", 1, most)
    return [ne(count * size * (1 + 2**16 // size) >> 16, count)]


def python(code, **environment):
    command = [sys.executable, "-c", "from verif.solve import Solver\nfrom verif.terms import *\n" + code]
    return subprocess.run(command, env={**os.environ, **environment}, capture_output=True, text=True, check=True).stdout


def test_known_conditions_need_no_solver():
    solver = Solver()
    assert solver.possible([]) and solver.possible([1, 7]) and not solver.possible([*cycle()[:1], 0])
    assert (solver.model([1]), solver.model([0]), solver.least([0], [])) == ({}, None, None)
    assert (solver.queries, solver.cross_checked) == (0, None)


def test_a_branch_leaves_nothing_behind_on_the_path(solver):
    conditions = cycle()
    assert not solver.possible(conditions)
    assert solver.possible(conditions[:2]) and solver.possible(conditions[1:])
    assert not solver.possible(conditions[::-1])
    assert solver.queries == 4


def test_the_quick_question_knows_how_products_and_quotients_grow(solver):
    row, rows, column, width = words(4)
    place = row * width + column
    assert not solver.possible([lt(row, rows), lt(column, width), ge(place, rows * width)])
    assert solver.possible([le(row, rows), lt(column, width), ge(place, rows * width)])
    assert not solver.possible([lt(column, width), ne(place // width, row)])
    assert solver.possible([le(column, width), ne(place // width, row)])


def test_a_reciprocal_is_exact_only_within_its_range(solver):
    assert solver.model(reciprocal(255)) is None
    assert solver.model(reciprocal(300)) is not None


def test_bit_operations_are_exact(solver):
    x, y, mask = words(3)
    assert solver.model([ne(x & mask | y & ~mask, y ^ (x ^ y) & mask)]) is None
    assert solver.model([ne(x & mask | y & ~mask, x ^ (x ^ y) & mask)]) is not None


def test_wrapped_products_are_exact(solver):
    x, k = words(2)
    value_of = evaluator(solver.model([eq(x * k % WORD, 1), ge(k, 3), le(k, 4)]))
    assert (value_of(k), value_of(x)) == (3, 0xAAAAAAAB)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("commutative", [False, True])
def test_only_commutative_functions_commute(checked, count, commutative):
    f = Function("f", 0, 9, commutative=commutative)
    xs, ys = ([var("x", -5, 5 + i) for i in range(count)] for _ in range(2))
    model = checked.model([*map(eq, xs, reversed(ys)), ne(f(*xs), f(*ys))])
    assert (model is None) == commutative


def test_a_model_has_every_application_within_its_range(solver):
    f, x = Function("f", -7, -3), var("x", 2, 9)
    model = solver.model([eq(x, 4), lt(ite(eq(x, 4), f(x), f(x + 1)), f(f(x))), eq(f(x), -4)])
    assert model[f].keys() == {(4,), (5,), (-4,)}
    assert model[f][-4,] == -3 and -7 <= model[f][5,] <= -3


def test_definitions_unfold_and_axioms_hold_to_a_fixed_point(solver):
    double, f, g = (Function(name, 0, 100) for name in "dfg")
    double.definition = lambda i: 2 * f(i)
    f.axiom = lambda i: gt(f(i), g(i))
    g.axiom = lambda i: ge(g(i), i)
    x = var("x", 0, 20)
    assert not solver.possible([le(double(x), 2 * x + 1)])
    model = solver.model([le(double(x), 2 * x + 2), eq(x, 5)])
    assert (model[f], model[g]) == ({(5,): 6}, {(5,): 5})


def test_endless_axioms_are_refused_and_spoil_no_later_query(solver, monkeypatch):
    monkeypatch.setattr(script, "MOST_AXIOMS", 50)
    f = Function("f", 0, 9)
    f.axiom = lambda i: le(f(i), f(i + 1))
    conditions = cycle()
    with pytest.raises(Undecided, match="axioms"):
        solver.possible([conditions[0], eq(f(0), 3)])
    assert solver.possible(conditions[:2]) and not solver.possible(conditions)


def test_an_axiom_may_ask_a_question_of_its_own(solver):
    f, conditions = Function("f", 0, 9), cycle()
    f.axiom = lambda i: ge(f(i), 5 if solver.possible(conditions) else 2)
    assert solver.model([conditions[0], lt(f(0), 3)])[f] == {(0,): 2}
    assert solver.possible(conditions[:2])


def test_an_axiom_may_come_after_the_first_question(solver):
    f, g = Function("f", 0, 9), Function("g", 3, 9)
    assert solver.possible([lt(f(0), 5)])
    f.axiom = lambda i: gt(f(i), g(i))
    assert solver.model([lt(f(0), 5)]) == {f: {(0,): 4}, g: {(0,): 3}}


def test_a_product_too_large_to_multiply_out_is_exact(solver):
    xs, ys = ([var("x", -1, 2) for _ in range(9)] for _ in range(2))
    value_of = evaluator(solver.model([eq(sum(xs) * sum(ys) % 64, 15), lt(sum(xs), 0), eq(xs[0] ^ ys[0], -3)]))
    assert sum(map(value_of, xs)) * sum(map(value_of, ys)) % 64 == 15


def test_terms_may_be_thousands_deep(solver):
    x, chain = var("x", 0, 10**6), var("y", 0, 9)
    for i in range(3000):
        chain = ite(eq(x, 3 * i), i, chain)
    assert evaluator(solver.model([eq(chain + x, 4 * 17), gt(x, 50), lt(x, 52)]))(chain) == 17


def test_goals_are_minimised_in_order(solver):
    x, y = words(2)
    conditions = [gt(x + y, 1000), eq(x % 7, 3), lt(y, 50)]
    assert list(map(evaluator(solver.least(conditions, [x, y])), (x, y))) == [955, 46]
    assert list(map(evaluator(solver.least(conditions, [y, x])), (x, y))) == [1004, 0]


def test_solvers_that_give_up_never_mean_unsatisfiable(solver, monkeypatch):
    monkeypatch.setattr(Linear, "check", lambda *_: None)
    for backend in ("z3", "bitwuzla"):
        monkeypatch.setattr(backends, backend, lambda text: lambda effort: backends.Answer(None, []))
    assert solver.possible(cycle())
    with pytest.raises(Undecided, match="no solver"):
        solver.model(cycle())


def test_a_wrong_model_is_never_returned(solver, monkeypatch):
    monkeypatch.setattr(Linear, "check", lambda *_: None)
    for backend in ("z3", "bitwuzla"):
        monkeypatch.setattr(backends, backend, lambda text: lambda effort: backends.Answer(True, [0, 0, 0]))
    with pytest.raises(Undecided, match="does not satisfy"):
        solver.model(cycle())


def test_a_model_depends_on_neither_the_hash_seed_nor_earlier_proofs():
    code = """
for _ in range(2):
    forget()
    x, y, z = (var(name, 0, 2**32 - 1) for name in "xyz")
    print([Solver().model([c, gt(y, 9), gt(x, z)]) for c in (gt(z, y), eq(x * y, z + 9**6), eq(x ^ y, z + 99))])
"""
    lines = [line for seed in "12" for line in python(code, PYTHONHASHSEED=seed).splitlines()]
    assert len(lines) == 4 and len(set(lines)) == 1 and "None" not in lines[0]


def test_a_quick_question_imports_no_solver_package():
    code = "import sys; x, y = var('x', 0, 9), var('y', 0, 9); Solver().possible([lt(x, y)]); print(*sys.modules)"
    assert not {"z3", "pysmt", "bitwuzla", "cvc5"} & set(python(code).split())


def test_both_questions_are_confirmed_as_bit_vectors(checked):
    assert not checked.possible(cycle()) and checked.model(cycle()) is None
    assert (checked.cross_checked, checked.confirmations) == ("bitwuzla", {"bit-vectors": 2})


def test_what_bit_vectors_cannot_finish_is_confirmed_as_integers(checked):
    row, rows, width = words(3)
    assert not checked.possible([lt(row, rows), gt(row * width, rows * width)])
    assert (checked.cross_checked, checked.confirmations) == ("cvc5", {"integers": 1})


@pytest.mark.parametrize("question", ["possible", "model"])
def test_disagreement_is_loud_and_lasts(checked, monkeypatch, question):
    monkeypatch.setattr(Linear, "check", lambda *_: False)
    with pytest.raises(Undecided, match="DISAGREE"):
        getattr(checked, question)(cycle()[:2])
    with pytest.raises(Undecided, match="DISAGREE"):
        checked.possible([])


def test_an_unconfirmed_answer_proves_nothing(checked, monkeypatch):
    for backend in ("bitwuzla", "cvc5"):
        monkeypatch.setattr(backends, backend, lambda text: lambda effort: backends.Answer(None, []))
    assert checked.possible(cycle())
    with pytest.raises(Undecided, match="no second solver"):
        checked.model(cycle())


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(cross_check, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"verif\[solvers\]"):
        Solver(cross_check=True)


def test_saved_queries_get_their_stated_answer_from_a_strict_reader(tmp_path):
    cvc5 = pytest.importorskip("cvc5")
    folder = tmp_path / "new folder é"
    solver = Solver(smt2=str(folder))
    solver.possible(cycle())
    solver.model(cycle()[:2])
    solver.model(reciprocal(15))
    for path, status in zip(sorted(folder.iterdir()), ["unsat", "sat", "unsat"], strict=True):
        reader = cvc5.Solver(cvc5.TermManager())
        reader.setOption("strict-parsing", "true")
        parser = cvc5.InputParser(reader)
        parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, path.read_text(), "query")
        replies = []
        while not (command := parser.nextCommand()).isNull():
            replies += command.invoke(reader, parser.getSymbolManager()).split()
        assert replies == [status] and f":status {status})" in path.read_text()


def test_a_folder_that_cannot_be_written_is_bad_input(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot save"):
        Solver(smt2=str(tmp_path / "file")).possible(cycle())
