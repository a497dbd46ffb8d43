import struct

import pytest
from replay_cases import FILL, OUT, STACKS, case, execute, output, program, where

from verif.asm.program import OpenImmediate
from verif.errors import Undecided
from verif.replay import run
from verif.replay.case import Region
from verif.replay.trace import MAX_STEPS

EXIT = "\nexitz $mzero"
STORE = "st32 $m0, $mvertex_base, $mzero, 0"


def test_a_long_fill():
    out = output(b"\xff" * 8 * 65535)
    outcome = execute(FILL, out, registers={1: 65535})
    assert where(outcome) is None
    assert outcome.memory(out) == out.expected
    assert (outcome.issued, outcome.registers[0][0]) == (65539, 8 * 65535)
    assert outcome.writers[OUT + 5].location.line == 4
    assert outcome.facts == ("rpt-count",)


def test_rpt_of_zero_skips_its_body_and_too_many_names_the_assumption():
    assert where(execute(FILL, output(b""))) is None
    outcome = execute(FILL, output(b""), registers={1: 65536})
    assert (where(outcome), outcome.fault.facts) == (("rpt-count", 3), ("rpt-limit: faults",))


def test_a_wrong_byte_is_blamed_on_its_store_or_else_on_the_exit():
    assert where(execute(FILL, output(b"\xff" * 7 + b"\x01"), registers={1: 1})) == ("wrong-output", 4)
    outcome = execute(FILL, output(b"\xff" * 9), registers={1: 1})
    assert (where(outcome), outcome.fault.address) == (("wrong-output", 5), OUT + 8)
    assert where(execute(FILL, output(b"\xff" * 9, unspecified=((8, 9),)), registers={1: 1})) is None


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("ld32 $mzero, $mvertex_base, $m1, 0", "misaligned"),
        ("ld32 $mzero, $mzero, $mzero, 0", "unmapped"),
        ("ldz8 $m0, $m2, $mzero, 0", "unmapped"),
        ("st32 $m0, $mvertex_base, $mzero, 1", "stray-write"),
        ("st32 $m0, $m3, $mzero, 0", "stray-write"),
        ("br $m1", "bad-jump"),
        ("trap 0", "trap"),
        ("bri entry", "non-termination"),
    ],
)
def test_faults(code, kind):
    registers = {1: 2, 2: 0xE8000, 3: STACKS + 0x200}
    assert where(execute(code + EXIT, output(bytes(4)), registers=registers)) == (kind, 1)


def test_a_store_of_what_was_there_is_still_stray():
    code = "ld32 $m0, $mvertex_base, $mzero, 0\n" + STORE + EXIT
    assert where(execute(code, Region("in", "input", OUT, b"abcd"))) == ("stray-write", 2)


@pytest.mark.parametrize(("word", "fault"), [(0xA50201A5, None), (0xA5020100, ("stray-write", 1))])
def test_a_ragged_word_must_keep_its_other_bytes(word, fault):
    assert where(execute(STORE + EXIT, output(b"\x01\x02", OUT + 1), registers={0: word})) == fault


def test_two_outputs_may_share_a_word():
    rows = output(b"\x01\x02"), output(b"\x03\x04", OUT + 2)
    assert where(execute(STORE + EXIT, *rows, registers={0: 0x04030201})) is None


@pytest.mark.parametrize(("flags", "fault"), [("aw", None), ("a", ("stray-write", 3))])
def test_data_sections(flags, fault):
    code = f'setzi $m1, word\nld32 $m0, $m1, 0\nst32 $m0, $m1, 0{EXIT}\n.section .d, "{flags}"\n.align 4\nword: .int 77'
    outcome = execute(code)
    assert (where(outcome), outcome.registers[0][0]) == (fault, 77)


def test_both_halves_of_a_bundle_read_the_old_state():
    code = """setzi $a0, 5
        {st32 $a0, $mvertex_base, $mzero, 0; setzi $a0, 6}
        {ld32 $a0, $mvertex_base, $mzero, 0; mov $a1, $a0}"""
    outcome = execute(code + EXIT, output(b"\5\0\0\0"))
    assert (where(outcome), outcome.registers[0][16], outcome.registers[0][17]) == (None, 5, 6)


def test_zero_registers_drop_writes():
    assert execute("setzi $mzero, 1\nadd $m0, $mzero, 2" + EXIT).registers[0][0] == 2


def test_a_loop_that_only_changes_memory_is_not_endless_until_memory_repeats():
    code = "ld32 $m0, $mworker_base, 0\nadd $m0, $m0, 1\n{}\nst32 $m0, $mworker_base, 0\nzero $m0\nbri entry"
    counting = execute(code.format("nop"), limit=5000)
    assert (counting.finished, counting.fault, counting.issued) == (False, None, 5000)
    assert where(execute(code.format("and $m0, $m0, 63"))) == ("non-termination", 6)


def test_a_fault_names_only_the_choices_that_it_depends_on():
    code = "get $m2, $WSR\nshr $m0, $m0, $m1\n" + STORE + EXIT
    outcome = execute(code, output(bytes(4)), registers={0: 1, 1: 32})
    assert outcome.consulted == {"status-bits": (), "shift-by-32": ("modulo 32", "saturating")}
    assert outcome.fault.facts == ("shift-by-32: modulo 32",)
    for choice in ("saturating", 0):
        assert where(execute(code, output(bytes(4)), registers={0: 1, 1: 32}, choices={"shift-by-32": choice})) is None


def test_the_worker_id_and_exit_status():
    code = "get $m0, $WSR\nadd $m0, $m0, -4\nexitz $m0"
    assert where(execute(code, worker=4, expected_status=1)) is None
    assert where(execute(code, worker=3, expected_status=1)) == ("wrong-status", 3)


@pytest.mark.parametrize("code", ["urand32 $a0", "call $lr, elsewhere", "setzi $m13, 0"])
def test_what_is_not_modelled_matters_only_when_reached(code):
    text = f"brz $m0, 1f\n{code}\n1: exitz $mzero"
    assert where(execute(text)) is None
    with pytest.raises(Undecided) as caught:
        execute(text, registers={0: 1})
    assert caught.value.location.line == 2


def fragment(text):
    code = program(text + "\nend: nop")
    return code._replace(symbols=code.symbols | {"fragment.end": code.symbols["end"]})


@pytest.mark.parametrize(
    ("expected", "scratch", "fault"), [(8, (1,), None), (9, (1,), ("wrong-output", 2)), (8, (), ("convention", 2))]
)
def test_fragments(expected, scratch, fault):
    given = case(entry="fragment", registers={0: 3}, expected_registers={2: expected}, scratch_registers=scratch)
    assert where(run(fragment("add $m1, $m0, 1\nshl $m2, $m1, 1"), given)) == fault


@pytest.mark.parametrize(("step", "fault"), [(3, None), (4, ("immediate-range", 1))])
def test_open_immediates(step, fault):
    code = fragment("add $m0, $m0, 1")
    [part] = code.code[code.symbols["entry"]]
    operands = (*part.operands[:2], OpenImmediate(1, (("step", 2),), 0, 7))
    code.code[code.symbols["entry"]] = (part._replace(operands=operands),)
    assert where(run(code, case(entry="fragment", immediates={"step": step}, expected_registers={0: 7}))) == fault


def test_a_trace_folds_loops_and_ends_at_the_fault():
    outcome = execute(FILL, output(b"\xff" * 8 * 5000), registers={1: 5001}, trace=True)
    assert len(outcome.steps) < 300
    assert len(outcome.steps) + sum(step.skipped for step in outcome.steps) == outcome.issued
    assert outcome.steps[3].changes == "m0 = 0x8, [0x60000] = ff ff ff ff ff ff ff ff"
    assert outcome.steps[-1].location == outcome.fault.location
    assert outcome.steps[-1].changes == ""


def test_a_trace_of_straight_code_is_bounded():
    steps = execute(".rept 2500\nnop\n.endr" + EXIT, trace=True).steps
    assert len(steps) <= MAX_STEPS
    assert steps[-1].text.startswith("exitz")


def test_an_instruction_that_meets_its_operands_again_gives_the_same_and_otherwise_not():
    code = """
        ld32 $a0, $mvertex_base, $m0, 0
        f32add $a1, $a0, $a0
        st32step $a1, $mvertex_base, $m0+=, 1
        brnzdec $m1, entry
    """
    numbers = [1, 1, 1, 2, 1, 1, 2, 2, 3]
    content, doubled = (struct.pack("<9f", *[factor * n for n in numbers]) for factor in (1, 2))
    assert (
        where(execute(code + EXIT, Region("out", "output", OUT, content, expected=doubled), registers={1: 8})) is None
    )


@pytest.mark.parametrize(("answer", "fault"), [(b"\xff" * 8, None), (b"\xff" * 7 + b"\0", ("wrong-output", 4))])
def test_the_answer_may_come_after_the_run(answer, fault):
    def expecting(image):
        assert image[OUT : OUT + 8] == b"\xff" * 8
        return case(output(answer), registers={1: 1})

    assert where(run(program(FILL), case(output(bytes(8)), registers={1: 1}), expecting=expecting)) == fault
