"""Known inputs and outputs. The numbered ones are what Graphcore's public toolchain and libraries need."""

import pytest
from bench_machine import Bench, a, m

from verif.asm.program import Reg
from verif.errors import Undecided
from verif.models.packed import pack, unpack
from verif.models.registers import FP_CTL, FP_ICTL, WORKER_ID

X, Y = 0x44332211, 0x88776655

VECTORS = {
    1: ("sort4x16lo", X, Y, 0x66552211),
    2: ("sort4x16hi", X, Y, 0x88774433),
    3: ("roll16", X, Y, 0x66554433),
    4: ("sort4x16lo", 0xFFFF8001, 0, 0x8001),
    5: ("roll16", 0, 0x100, 0x01000000),
    6: ("roll16", 0x01000000, 0x01000000, 0x100),  # swap16
    7: ("sort4x16lo", 0x100, 0x302, 0x03020100),
    8: ("sort4x16hi", 0x3C003C00, X, 0x44333C00),
    9: ("sort4x16lo", X, 0x3C003C00, 0x3C002211),
    10: ("shuf8x8lo", 0xAB, 0xAB, 0xABAB),
    11: ("sort4x16lo", 0xABAB, 0xABAB, 0xABABABAB),
    12: ("shuf8x8lo", X, 0, 0x00220011),
    13: ("shuf8x8hi", X, 0, 0x00440033),
    14: ("shuf8x8lo", 0, X, 0x22001100),
    15: ("shuf8x8hi", 0, X, 0x44003300),
    16: ("sort8x8lo", 0x11, 0x22, 0x00220011),
    17: ("sort8x8lo", 0xFFFE0001, 0x0004FFFD, 0x04FDFE01),
    18: ("sort8x8hi", 0x40003C00, 0x44004200, 0x4442403C),
    19: ("roll8r", X, 1, 0x01443322),
    20: ("roll8l", X, Y, 0x77665544),
    21: ("roll8r", 0x77665544, 0x77665544, 0x44776655),
    22: ("roll8r", X, Y, 0x55443322),
    23: ("roll8l", 0x55443322, 0x55443322, 0x44332255),
    24: ("swap8", X, 0x33441122),
    25: ("roll16", 0x33441122, 0x33441122, 0x11223344),  # swap16
    26: ("bitrev8", 0x01800F12, 0x8001F048),
    27: ("roll32", 2 << 32 | 1, 4 << 32 | 3, 3 << 32 | 2),
    28: ("sort4x32lo", 2 << 32 | 1, 4 << 32 | 3, 3 << 32 | 1),
    29: ("sort4x32hi", 2 << 32 | 1, 4 << 32 | 3, 4 << 32 | 2),
    30: ("shr", 0xFFFFFFFF, 0x10, 0xFFFF),
    31: ("shl", 0xFFFF, 8, 0x00FFFF00),
    32: ("xnor", 0, 0x00FFFF00, 0xFF0000FF),
    33: ("shl", 0x8001, 0x10, 0x80010000),
    34: ("shrs", 0x80010000, 0x10, 0xFFFF8001),
    35: ("andc", 0x4C007, 3, 0x4C004),
    36: ("mul", 0x18000, 0xAAAB, 0x8000),
    37: ("mul", 5, 0xFFFFFFFF, 0xFFFFFFFB),
    38: ("sub", 0xFFFFFFFF, 0, 0xFFFFFFFF),
    39: ("add", 0, 0xFFFF8000, 0xFFFF8000),
    40: ("or", 0xF7FFF, 0xFFF00000, 0xFFFF7FFF),
    41: ("abs", 0x80000000, 0),
    42: ("cmpult", 0xFFFFFFFF, 4, 0),
    43: ("cmpslt", 0xFFFFFFFF, 4, 1),
    44: ("cmpeq", 7, 7, 1),
    45: ("min", 0xFFFFFFFF, 1, 0xFFFFFFFF),
    46: ("clz", 0, 32),
    53: ("f32cmpne", 0x7FC00000, 0x7FC00000, 0xFFFFFFFF),
    54: ("f16v2cmplt", 0x40003C00, 0x3C004000, 0xFFFF),
    "abs": ("abs", 0xFFFFFFFB, 5),
    "max": ("max", 0xFFFFFFFF, 1, 1),
    "and": ("and", X, 0xFF0, 0x210),
    "xor": ("xor", X, Y, X ^ Y),
    "cmpne": ("cmpne", 7, 7, 0),
    "clz": ("clz", 0x10000, 15),
    "popc": ("popc", 0x80F00001, 6),
    "cms-negative": ("cms", 0xFFFFFFFF, 31),
    "cms-positive": ("cms", 0x20000000, 1),
}


@pytest.mark.parametrize("name", VECTORS)
def test_vector(name):
    mnemonic, *inputs, output = VECTORS[name]
    kind = a if mnemonic[0] == "f" else (lambda n: a(n, 2)) if "32" in mnemonic else m
    sources = [kind(2), kind(4)][: len(inputs)]
    assert Bench(dict(zip(sources, inputs, strict=True))).run(mnemonic, kind(0), *sources)[kind(0)] == output


@pytest.mark.parametrize(("condition", "result"), [(1, 2), (0, 3)], ids=["47", "48"])
def test_movz_copies_when_not_zero(condition, result):
    assert Bench({m(0): 3, m(1): condition, m(2): 2}).run("movz", m(0), m(1), m(2))[m(0)] == result


def test_49_tapack():
    bench = Bench({m(2): 0x50000, m(3): 0x60000, m(4): 0x81238}).run("tapack", m(0, 2), m(2), m(3), m(4))
    assert (bench[m(0)], bench[m(1)]) == (0x47050000, 0x20460000)
    assert unpack(bench[m(0, 2)]) == (0x50000, 0x60000, 0x81238)


def test_50_brpos_is_taken_for_zero():
    assert Bench().run("brpos", m(0), 0x100).events("jump") == [(0x100,)]
    assert Bench({m(0): 1 << 31}).run("brpos", m(0), 0x100).events("jump") == []


def test_51_brnzdec_leaves_zero_alone():
    bench = Bench({m(0): 1}).run("brnzdec", m(0), 0x100).run("brnzdec", m(0), 0x200)
    assert (bench.events("jump"), bench[m(0)]) == ([(0x100,)], 0)


def test_52_the_two_halves_of_ldconst():
    assert Bench().run("setzi", m(0), 0x45678).run("or", m(0), m(0), 0x12300000)[m(0)] == 0x12345678


@pytest.mark.parametrize(
    ("mnemonic", "x", "result"), [("add", 0, 0xFFFFFFFF), ("cmpeq", 0xFFFFFFFF, 1), ("min", 0, 0xFFFFFFFF)]
)
def test_negative_immediates_are_sign_extended(mnemonic, x, result):
    assert Bench({m(1): x}).run(mnemonic, m(0), m(1), -1)[m(0)] == result


def test_a_shift_by_32_is_unknown_with_two_guesses():
    bench = Bench({m(1): Y, m(2): 32}).run("shrs", m(0), m(1), m(2))
    assert bench.events("unknown") == [("shift-by-32", Y, 0xFFFFFFFF)]


@pytest.mark.parametrize(
    ("mnemonic", "target", "size", "value"),
    [
        ("ldz8", m(0), 1, 0x81),
        ("lds8", m(0), 1, 0xFFFFFF81),
        ("ldz16", m(0), 2, 0x8281),
        ("lds16", m(0), 2, 0xFFFF8281),
        ("ldb16", a(0), 2, 0x82818281),
        ("ld32", m(0), 4, 0x84838281),
        ("ld64", a(0, 2), 8, 0x8887868584838281),
        ("ld128", a(0, 4), 16, 0x8887868584838281),
    ],
)
def test_loads_scale_the_offset_and_step_afterwards(mnemonic, target, size, value):
    bench = Bench({m(1): 0x80000, m(2): 0x100, m(3): 0xFFFFFFFE}, lambda address: 0x8887868584838281)
    assert bench.run(mnemonic, target, m(1), m(2), 3)[target] == value
    assert bench.run(mnemonic + "step", target, m(1), m(2), m(3))[target] == value
    assert bench.effects == [("load", 0x80100 + 3 * size, size, 0), ("load", 0x80100, size, 0)]
    assert bench[m(2)] == 0x100 - 2 * size


def test_a_load_into_a_zero_register_is_an_access():
    assert Bench({m(1): 0x50000}).run("ld64", a(14, 2), m(1), m(15), 0).effects == [("load", 0x50000, 8, 1)]


def test_a_wide_load_needs_interleaved_memory():
    assert Bench({m(1): 0x7FFF0}).run("ld128", a(0, 4), m(1), m(15), 0).events("fault") == [
        ("not-interleaved", "wide-load")
    ]


def test_stores():
    bench = Bench({m(0): X, m(1): 0x50000, m(2): 0xFFFFFFFF, a(0, 2): Y << 32 | X})
    bench.run("stm32", m(0), m(1), m(2)).run("st64step", a(0, 2), m(15), m(1), 2).run("stm32step", m(0), m(1), m(2))
    assert bench.events("store") == [(0x4FFFC, 4, X), (0x50000, 8, Y << 32 | X), (0x50010, 4, X)]
    assert bench[m(1)] == 0x5000C


@pytest.mark.parametrize("mnemonic", ["ld32step", "st32step"])
def test_stepping_the_data_register_is_unknown(mnemonic):
    [(fact, _, stepped)] = Bench({m(0): 0x50000}).run(mnemonic, m(0), m(15), m(0), 1).events("unknown")
    assert (fact, stepped) == ("step-overlap", 0x50004)


def test_pace_moves_each_pointer_by_its_selected_stride():
    strides = 2 | (-3 % 1024) << 10 | 5 << 20
    bench = Bench({m(0, 2): pack(0x50000, 0x60000, 0x70000), m(2): strides, a(4, 2): X}, lambda address: address)
    bench.run("ld2xst64pace", a(0, 4), a(4, 2), m(0, 2), m(2), 0b11_10_01)
    assert unpack(bench[m(0, 2)]) == (0x50010, 0x60000 - 24, 0x70028)
    assert (bench[a(0, 4)], bench.events("store")) == (0x60000 << 64 | 0x50000, [(0x70000, 8, X)])
    bench.run("ldst64pace", a(0, 2), a(4, 2), m(0, 2), m(2), 0b01_00).run("st64pace", a(4, 2), m(0, 2), m(2), 0)
    assert unpack(bench[m(0, 2)]) == (0x50018, 0x60000 - 24, 0x70040)
    assert bench.events("fault") == []


@pytest.mark.parametrize(
    ("one", "other", "conflict"),
    [
        (0x50000, 0x53FF8, True),
        (0x53FF8, 0x54000, False),
        (0x7FFF8, 0x80008, False),
        (0x80000, 0x80008, False),
        (0x80000, 0x87FF0, True),
        (0x80000, 0x88000, False),
        (0x80008, 0x88000, False),
    ],
)
def test_bank_conflicts(one, other, conflict):
    bench = Bench({m(0, 2): pack(one, other, 0)}).run("ld2x64pace", a(0, 2), a(2, 2), m(0, 2), m(15), 0)
    assert bench.events("fault") == [("bank-conflict", "bank-conflict")] * conflict


def test_a_delta_load_uses_the_old_delta():
    bench = Bench({m(0): 0x50000, m(1): 0x60000, m(2): 0x70008}, lambda address: address + 1)
    bench.run("ldd16a32", a(0), m(0), m(1), m(2))
    assert (bench[a(0)], bench[m(0)], bench[m(2)]) == (0x60009, 0x50002, 1)


@pytest.mark.parametrize(("count", "faults"), [(65535, []), (65536, [("rpt-count", "rpt-limit")])])
def test_rpt_limit(count, faults):
    bench = Bench({m(0): count}).run("rpt", m(0), 1)
    assert (bench.events("fault"), bench.events("repeat")) == (faults, [(count, 2)])


@pytest.mark.parametrize(("mnemonic", "status"), [("exitz", 1), ("exitnz", 0), ("exitpos", 1), ("exitneg", 0)])
def test_exit_always_ends_the_worker(mnemonic, status):
    assert Bench().run(mnemonic, m(15)).effects == [("exit", status)]


def test_run_is_relative_to_the_start_of_memory_and_runall_is_not():
    bench = (
        Bench({m(0): 0x4C100, m(1): 0x50000}, supervisor=True).run("run", m(0), m(1), 2).run("runall", m(0), m(1), 0)
    )
    assert bench.events("launch") == [(0x4C100, 0x9C008), (0x4C100, *[0x50000] * 6)]


def test_only_the_low_bits_of_wsr_are_known():
    bench = Bench({Reg(WORKER_ID): 5}).run("get", m(0), 1)
    assert bench[m(0)] % 8 == 5
    assert bench.events("unknown") == [("status-bits",)]


def test_the_register_file_and_the_context_pick_the_control_register():
    assert Bench({a(0): 4}).run("uput", 2, a(0))[Reg(FP_CTL)] == 4
    assert Bench({m(0): 4}, supervisor=True).run("put", 0x20, m(0))[Reg(FP_ICTL)] == 4
    assert Bench({m(13): 0x50000}).run("get", m(0), 2)[m(0)] == 0x50000


@pytest.mark.parametrize(
    "instruction",
    [("sync", 1), ("runall", m(0), m(1), 1), ("get", m(0), 0x77), ("put", 1, m(0)), ("f32v2gina", a(0, 2), a(0, 2), 2)],
)
def test_what_is_not_documented_is_undecided(instruction):
    with pytest.raises(Undecided):
        Bench().run(*instruction)


def test_st64pace_takes_a_doubled_selector_but_not_two_different_ones():
    bench = Bench({m(0, 2): pack(0, 0, 0x50000), m(2): 3}).run("st64pace", a(0, 2), m(0, 2), m(2), 0b0101)
    assert unpack(bench[m(0, 2)])[2] == 0x50018
    with pytest.raises(Undecided):
        bench.run("st64pace", a(0, 2), m(0, 2), m(2), 0b0110)
