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


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        print(seed, end="\r")
        program = Program(seed, 1 + seed % 13, small=seed % 2 == 0)
        check_values_and_ranges(program)
        check_substitution(program)
