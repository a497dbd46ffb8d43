"""The model against PopLibs: code that works on hardware must give NumPy's answer here."""

import struct
from dataclasses import replace

import numpy as np
import pytest
from replay_cases import case

from verif.models.registers import VERTEX_BASE
from verif.models.target import IPU2
from verif.models.toolchain import assemble
from verif.replay import run
from verif.replay.case import Region

STATE = 0x5A000
TYPES = {"half": np.float16, "float": np.float32}
PLACES = [(0x64000, 0x80000, 0xA0000), (0x90000, 0x90400, 0x90800)]  # in separate memory elements, and in one


def fault(root, source, symbol, state, *regions, entry="worker"):
    program = assemble(root / "lib/popops/codelets/asm" / source, target=IPU2, root=root)
    given = case(Region("state", "state", STATE, state), *regions, entry=entry, registers={VERTEX_BASE: STATE})
    outcome = run(program, replace(given, symbol="__runCodelet_popops__" + symbol))
    assert outcome.finished
    return outcome.fault


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def small_numbers(kind, size):
    """Two vectors whose sums and products need no rounding."""
    return np.random.default_rng(size).integers(1, 30, (2, size)).astype(TYPES[kind])


@pytest.mark.parametrize(("address", "size"), [(0x60000, 8), (0x60001, 2), (0x60003, 1000)])
def test_fill(poplibs, address, size):
    out = Region("out", "output", address, bytes(size), expected=b"\7" * size)
    assert fault(poplibs, "Fill.S", "Fill___char", words(7, address, size), out) is None


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("places", PLACES)
@pytest.mark.parametrize("size", [7, 203])
def test_binary_operation(full_poplibs, kind, places, size):
    x, y = small_numbers(kind, size)
    regions = (
        Region("x", "input", places[0], x.tobytes()),
        Region("y", "input", places[1], y.tobytes()),
        Region("out", "output", places[2], bytes(x.nbytes), expected=(x - y).tobytes()),
    )
    symbol = f"BinaryOp1D___popops__expr__BinaryOpType__SUBTRACT_{kind}"
    assert fault(full_poplibs, "binaryOps1D.S", symbol, words(*places, size), *regions, entry="multi") is None


@pytest.mark.parametrize(
    ("source", "symbol", "kinds", "sign"),
    [
        ("half", "ScaledAdd2D___half_half_half_true", ("half", "half"), 1),
        ("half", "ScaledSubtract2D___half_half_false", ("half", "half"), -1),
        ("float", "ScaledAdd2D___float_float_float_true", ("float", "float"), 1),
        ("float", "ScaledSubtract2D___float_float_false", ("float", "float"), -1),
        ("half_float", "ScaledAdd2D___half_float_float_false", ("half", "float"), 1),
    ],
)
@pytest.mark.parametrize("size", [1, 6, 43])
def test_scaled_add(full_poplibs, source, symbol, kinds, sign, size):
    a, b = small_numbers(kinds[0], size)
    scale = TYPES[kinds[1]](0.125)
    regions = (
        Region("rows", "table", STATE + 0x100, words(0x64000 | size << 20, 0x80000)),
        Region("k", "input", STATE + 0x200, scale.tobytes()),
        Region("b", "input", 0x80000, b.astype(scale.dtype).tobytes()),
        Region("a", "output", 0x64000, a.tobytes(), expected=(a + b * (sign * 0.125)).tobytes()),
    )
    state = words(STATE + 0x100, 1, STATE + 0x104, STATE + 0x200)
    assert fault(full_poplibs, f"ScaledAdd2D_{source}.S", symbol, state, *regions) is None
