"""Other names for things: pseudo-instructions, named registers and CSRs."""

from verif.asm.forms import Matched
from verif.asm.program import Reg
from verif.asm.syntax import Expansion, Pseudo
from verif.errors import InputError

_M_SINK, _M_ZERO = Reg(14), Reg(15)
_A_SINK, _A_ZERO, _A_ZEROS = Reg(16 + 13), Reg(16 + 15), Reg(16 + 14, 2)
_LOW_20 = (1 << 20) - 1

REGISTERS = {
    "$bp": Reg(8),
    "$fp": Reg(9),
    "$lr": Reg(10),
    "$sp": Reg(11),
    "$mworker_base": Reg(12),
    "$mvertex_base": Reg(13),
    "$mzero": _M_ZERO,
    "$azero": _A_ZERO,
    "$azeros": _A_ZEROS,
}

# The index as an operand. `uget` and `uput` reach the upper space, whose operands start again from 0.
CSRS = {
    "worker": {
        "$PC": 0,
        "$WSR": 1,
        "$VERTEX_BASE": 2,
        "$WORKER_BASE": 3,
        "$REPEAT_COUNT": 4,
        "$REPEAT_FIRST": 5,
        "$REPEAT_END": 6,
        "$COUNT_L": 0x60,
        "$COUNT_U": 0x61,
        "$FP_STS": 0,
        "$FP_CLR": 1,
        "$FP_CTL": 2,
        "$PRNG_0_0": 3,
        "$PRNG_0_1": 4,
        "$PRNG_1_0": 5,
        "$PRNG_1_1": 6,
        "$PRNG_SEED": 7,
        "$TAS": 8,
    },
    "supervisor": {"$PC": 0, "$CR": 2, "$FP_ICTL": 0x20, "$CCCSLOAD": 0x50},
}


def _load_constant(d: Reg, constant: int) -> Expansion:
    high = constant & 0xFFF00000
    return [("setzi", d, constant & _LOW_20), *([("or", d, d, high)] if high else [])]


def _renamed(form: str, mnemonic: str) -> list[Pseudo]:
    return [Pseudo(form, lambda *operands: [(mnemonic, *operands)])]


def _subtract(immediate: str) -> list[Pseudo]:
    return [Pseudo(f"m, m, {immediate}", lambda d, x, i: [("add", d, x, -i)])]


def _load_with_a_zero(d: Reg, base: Reg, delta: Reg, offset: Matched) -> Expansion:
    """Only the number of an address register is encoded, so $azero there is $mzero."""
    if delta != _A_ZERO:
        raise InputError("an address cannot come from an a-register")
    return [("ld32", d, base, _M_ZERO, offset)]


PSEUDOS: dict[str, list[Pseudo]] = {
    "nop": [Pseudo("", lambda: [("setzi", _M_SINK, 0)])],
    "fnop": [Pseudo("", lambda: [("setzi", _A_SINK, 0)])],
    "mov": [
        Pseudo("m, m", lambda d, x: [("or", d, x, 0)]),
        Pseudo("a, a", lambda d, x: [("or", d, x, 0)]),
        Pseudo("m, a", lambda d, x: [("atom", d, x)]),
        Pseudo("a2, a2", lambda d, x: [("or64", d, x, _A_ZEROS)]),
    ],
    "zero": [
        Pseudo("m", lambda d: [("or", d, _M_ZERO, _M_ZERO)]),
        Pseudo("a", lambda d: [("or", d, _A_ZERO, _A_ZERO)]),
        Pseudo("a2", lambda d: [("or64", d, _A_ZEROS, _A_ZEROS)]),
    ],
    "movnz": _renamed("m, m, m", "movz"),
    "sub": _subtract("-32767..32767"),
    "ldconst": [Pseudo("m|a, const32", _load_constant, in_bundle=False)],
    "swap16": [Pseudo("m|a, m|a", lambda d, x: [("roll16", d, x, x)])],
    "get": _renamed("a, z8", "uget"),
    "put": _renamed("z8, a", "uput"),
    "ld32": [Pseudo("m|a, m, a, z12", _load_with_a_zero)],
    "subs": _renamed("m, s16, m", "sub"),
    "subz": _renamed("m, z16, m", "sub"),
    **{
        mnemonic + sign: _renamed(f"m, m, {sign}16", mnemonic)
        for mnemonic in ("add", "min", "max", "cmpeq")
        for sign in "sz"
    },
}
