"""Every rewrite rule against plain Python. For a longer campaign: python tests/terms/test_term_rules.py FIRST LAST."""

import sys

from hypothesis import given, settings
from hypothesis import strategies as st
from random_terms import Program

from verif import terms as t

seeds = st.integers(0, 2**32)


def check_values_and_ranges(program):
    inner = list(t.subterms([node.value for node in program.nodes]))
    for index in program.random.sample(range(len(program.points)), min(len(program.points), 12)):
        value_of = t.evaluator(program.model(index))
        for node in program.nodes + program.conditions:
            assert value_of(node.value) == node.samples[index], (node.text, node.value, program.points[index])
        for term in inner:
            assert term.low <= value_of(term) <= term.high, (term, program.points[index])


def check_substitution(program):
    """Replace a variable by a number, or by a term that has its value at one point."""
    index = program.random.randrange(len(program.points))
    position = program.random.randrange(len(program.variables))
    other = program.random.choice(program.nodes)
    replacement = program.points[index][position]
    if program.random.random() < 0.7:
        replacement += other.value - other.samples[index]
    value_of = t.evaluator(program.model(index))
    for node in program.random.choices(program.nodes, k=4):
        replaced = t.substitute(node.value, {program.variables[position]: replacement})
        assert value_of(replaced) == node.samples[index], (node.text, replacement, program.points[index])


@settings(max_examples=600)
@given(seeds, st.integers(1, 14), st.booleans())
def test_terms_have_the_value_that_python_gives_within_their_range(seed, steps, small):
    check_values_and_ranges(Program(seed, steps, small))


@settings(max_examples=400)
@given(seeds, st.integers(1, 8), st.booleans())
def test_substitution_keeps_the_value(seed, steps, small):
    check_substitution(Program(seed, steps, small))


@given(st.lists(st.integers(-3, 5), min_size=18, max_size=18))
def test_a_product_too_large_to_multiply_out_keeps_its_value(numbers):
    xs = [t.var("x", -3, 5) for _ in numbers]
    product = (sum(xs[:9]) + 1) * (sum(xs[9:]) - 2)
    expected = (sum(numbers[:9]) + 1) * (sum(numbers[9:]) - 2)
    assert t.evaluate(product, dict(zip(xs, numbers, strict=True))) == expected
    assert product.low <= expected <= product.high


@given(st.integers(-(2**40), 2**40), st.sampled_from([8, 16]))
def test_lanes_join_up_again(number, width):
    x = t.var("x", -(2**40), 2**40)
    lanes = t.lanes(x, width, 32 // width)
    assert t.evaluate(lanes[1], {x: number}) == number >> width & (1 << width) - 1
    assert t.concat(lanes, width) is x % 2**32


def test_a_term_thousands_deep_can_be_expanded_and_evaluated():
    f, x = t.Function("f", 0, 99), t.var("x", 0, 9999)
    f.definition = lambda i: i % 100
    chain = f(x)
    for i in range(5000):
        chain = t.ite(t.eq(x, 2 * i), i, chain)
    assert [t.evaluate(t.expand(chain), {x: n}) for n in (14, 1235)] == [7, 35]


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        print(seed, end="\r")
        program = Program(seed, 1 + seed % 13, small=seed % 2 == 0)
        check_values_and_ranges(program)
        check_substitution(program)
