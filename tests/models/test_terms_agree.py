"""An instruction does the same to terms, in a proof, as to integers, in a replay."""

import re
from pathlib import Path

import pytest
from bench_machine import Bench, a, m
from hypothesis import given, settings
from hypothesis import strategies as st

from verif.asm.program import Reg
from verif.errors import Undecided
from verif.models import facts
from verif.models.instructions import INSTRUCTIONS
from verif.models.registers import FP_CTL, SLOTS

MODELLED = sorted(name for name, definition in INSTRUCTIONS.items() if definition.execute and definition.forms)
EDGES = [0, 1, 2, 8, 31, 32, 0xFFFF, 0x50008, 0x7FFFFFFF, 0x80000000, 0x80000001, 0xFFFFFFFF]
FLOAT_EDGES = [0x3F800000, 0x7F800000, 0x7FC00000, 0x7F800001, 0x7E003C00, 0x7C00FC00, 0x7C018000]


def some_operand(random, kinds):
    kind = random.choice(kinds.split("|")).strip("[]+=@>")
    if kind[0] in "ma":
        name, _, broadcast = kind.partition(":")
        width = int(name[1:] or 1)
        number = random.choice([*range(0, 8, width), 16 - width])
        return a(number, width, broadcast) if name[0] == "a" else m(number, width)
    if kind in ("label", "hi12"):
        return random.randrange(4096) << (20 if kind == "hi12" else 2)
    size = 1 << int(kind[1:])
    return random.choice([0, 1, 2, random.randrange(size)]) if kind[0] == "z" else random.randrange(size) - size // 2


def outcome(bench, mnemonic, operands):
    try:
        bench.run(mnemonic, *operands)
    except Undecided as error:
        return error.message
    return bench.effects, [bench.number(value) for value in bench.registers]


@pytest.mark.parametrize("mnemonic", MODELLED)
@settings(max_examples=8)
@given(random=st.randoms(use_true_random=True))
def test_terms_agree_with_integers(mnemonic, random):
    definition = INSTRUCTIONS[mnemonic]
    operands = [some_operand(random, kinds) for kinds in random.choice(definition.forms).split(", ")]
    words = {
        Reg(slot): random.choice([random.getrandbits(32), random.choice(EDGES + FLOAT_EDGES)]) for slot in range(SLOTS)
    }
    words[Reg(FP_CTL)] = 0
    salt = random.getrandbits(128)
    plain, symbolic = (
        outcome(Bench(words, lambda address: address ^ salt, flag, definition.mode == "supervisor"), mnemonic, operands)
        for flag in (False, True)
    )
    assert plain == symbolic


def test_every_fact_that_an_instruction_names_is_inferred():
    assert {definition.fact for definition in INSTRUCTIONS.values()} - {None} | set(facts.ALWAYS) <= set(facts.INFERRED)


def test_the_manual_lists_exactly_the_facts():
    page = (Path(__file__).parents[2] / "docs" / "trusted-base.md").read_text()
    assert dict(re.findall(r"^\| `([a-z0-9-]+)` \| ([^|]*) \|$", page, re.MULTILINE)) == facts.FACTS
