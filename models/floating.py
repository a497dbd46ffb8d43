"""Floating-point instructions: an operation of `floats`, applied to each lane."""

from collections.abc import Callable

from verif.asm.program import Operand, Reg
from verif.errors import Undecided
from verif.models import floats
from verif.models.csr import NAN_ON_OVERFLOW, ROUNDING, STOCHASTIC, TRAP_INVALID, TRAPS
from verif.models.formats import F16, F32, Format
from verif.models.isa import instruction
from verif.models.machine import Machine
from verif.models.permute import source_lanes
from verif.models.registers import FP_CTL
from verif.terms import Value, concat, lanes, ne

Operation = Callable[..., Value]

# The fields of $FP_CTL that affect an operation, by the format that it rounds to.
ROUNDS_TO = {F32: TRAPS | ROUNDING, F16: TRAPS | ROUNDING | STOCHASTIC | NAN_ON_OVERFLOW}

_F32, _F32V2, _F16V2, _F16V4 = ("f32", F32, 1), ("f32v2", F32, 2), ("f16v2", F16, 2), ("f16v4", F16, 4)
_BROADCASTS = {"f32": "", "f32v2": "|a:B", "f16v2": "|a:BL|a:BU", "f16v4": "|a:BL|a:BU"}


def require_default_mode(m: Machine, fields: int) -> None:
    """The operations of `floats` are those of a machine whose `fields` of $FP_CTL are zero."""
    if m.decide(ne(m[Reg(FP_CTL)] & fields, 0)):
        raise Undecided("floating point with traps, stochastic rounding or another mode turned on is not modelled")


def group(form: Format, count: int) -> str:
    """The kind of operand that holds `count` lanes."""
    return {32: "a", 64: "a2", 128: "a4"}[form.width * count]


def _lanewise(
    shape: tuple[str, Format, int],
    name: str,
    operation: Operation,
    sources: int = 2,
    *,
    fact: str = "float-arithmetic",
    rounds: bool = True,
    broadcasts: bool = False,
) -> None:
    prefix, form, count = shape
    kinds = [group(form, count)] * (1 + sources)
    kinds[1] += _BROADCASTS[prefix] if broadcasts else ""

    @instruction(prefix + name, ", ".join(kinds), fact=fact)
    def execute(m: Machine, d: Reg, *operands: Reg) -> None:
        require_default_mode(m, ROUNDS_TO[form] if rounds else TRAP_INVALID)
        columns = zip(*(source_lanes(m, operand, form.width, count) for operand in operands), strict=True)
        m[d] = concat([operation(m.apply, form, *column) for column in columns], form.width)


def _mask(relation: Operation) -> Operation:
    return lambda apply, form, x, y: relation(apply, form, x, y) * ((1 << form.width) - 1)


def _clamp(prefix: str, form: Format, count: int) -> None:
    kind = group(form, count)

    @instruction(prefix + "clamp", f"{kind}, {kind}, {group(form, 2)}", fact="float-min-max")
    def execute(m: Machine, d: Reg, x: Reg, limits: Reg) -> None:
        require_default_mode(m, TRAP_INVALID)
        low, high = lanes(m[limits], form.width, 2)
        clamped = [floats.clamp(m.apply, form, lane, low, high) for lane in lanes(m[x], form.width, count)]
        m[d] = concat(clamped, form.width)


_ARITHMETIC = {"add": floats.add, "sub": floats.sub, "mul": floats.mul}
_SELECTIONS = {"min": floats.minimum, "max": floats.maximum, "absmax": floats.abs_maximum}
_RELATIONS = {
    "cmpeq": floats.equal,
    "cmpne": floats.not_equal,
    "cmplt": floats.less,
    "cmple": floats.less_equal,
    "cmpgt": floats.greater,
    "cmpge": floats.greater_equal,
}
_TRANSCENDENTAL = {
    "exp2": floats.exp2,
    "ln": floats.ln,
    "log2": floats.log2,
    "tanh": floats.tanh,
}

for _shape in (_F32, _F32V2, _F16V2, _F16V4):
    for _name, _operation in _ARITHMETIC.items():
        _lanewise(_shape, _name, _operation, broadcasts=True)
    for _name, _operation in _SELECTIONS.items():
        _lanewise(_shape, _name, _operation, fact="float-min-max", rounds=False)
    for _name, _operation in _RELATIONS.items():
        _lanewise(_shape, _name, _mask(_operation), fact="float-compare", rounds=False, broadcasts=True)
    _lanewise(_shape, "absadd", floats.abs_add)
    _clamp(*_shape)

for _shape in (_F32, _F16V2):
    for _name, _operation in _TRANSCENDENTAL.items():
        _lanewise(_shape, _name, _operation, 1)
    _lanewise(_shape, "exp", floats.exp, 1, fact="exp-of-zero")
    _lanewise(_shape, "sigm", floats.sigmoid, 1, fact="exp-of-zero")

_lanewise(_F32, "div", floats.div)
_lanewise(_F32, "sqrt", floats.sqrt, 1)
_lanewise(_F32, "oox", floats.reciprocal, 1)
_lanewise(_F32, "oorx", floats.reciprocal_sqrt, 1)
_lanewise(_F32, "toi32", lambda apply, _, x: floats.to_integer(apply, x, True), 1, fact="float-convert")
_lanewise(_F32, "toui32", lambda apply, _, x: floats.to_integer(apply, x, False), 1, fact="float-convert")
_lanewise(_F32, "fromi32", lambda apply, _, x: floats.from_integer(apply, x, True), 1, fact="float-convert")
_lanewise(_F32, "fromui32", lambda apply, _, x: floats.from_integer(apply, x, False), 1, fact="float-convert")


@instruction("f32int", "a, a, z3", fact="float-convert")
def f32int(m: Machine, d: Reg, x: Reg, rounding: Operand) -> None:
    if not isinstance(rounding, int) or rounding not in range(len(floats.ROUNDINGS)):
        raise Undecided("this rounding mode is undocumented")
    require_default_mode(m, TRAPS)
    m[d] = floats.to_integral(m.apply, m[x], rounding)


def narrowed(m: Machine, values: list[Value]) -> Value:
    require_default_mode(m, ROUNDS_TO[F16])
    return concat([floats.to_half(m.apply, value) for value in values], 16)


def widened(m: Machine, halves: list[Value]) -> list[Value]:
    require_default_mode(m, TRAP_INVALID)
    return [floats.to_float(m.apply, half) for half in halves]


@instruction("f32tof16", "a, a", fact="float-convert")
def f32tof16(m: Machine, d: Reg, x: Reg) -> None:
    m[d] = narrowed(m, [m[x]] * 2)


@instruction("f32v2tof16", "a, a2", fact="float-convert")
@instruction("f32v4tof16", "a2, a4", fact="float-convert")
def narrow(m: Machine, d: Reg, x: Reg) -> None:
    m[d] = narrowed(m, lanes(m[x], 32, x.width))


@instruction("f16tof32", "a, a", fact="float-convert")
@instruction("f16v2tof32", "a2, a", fact="float-convert")
def widen(m: Machine, d: Reg, x: Reg) -> None:
    m[d] = concat(widened(m, lanes(m[x], 16, d.width)), 32)


@instruction("f16v2sum", "a, a", fact="float-arithmetic")
@instruction("f16v4sum", "a2, a2", fact="float-arithmetic")
def pair_sums(m: Machine, d: Reg, x: Reg) -> None:
    require_default_mode(m, ROUNDS_TO[F32])
    m[d] = concat([floats.pair_sum(m.apply, *lanes(pair, 16, 2)) for pair in lanes(m[x], 32, x.width)], 32)


@instruction("f32class", "a, a", fact="float-class")
def f32class(m: Machine, d: Reg, x: Reg) -> None:
    m[d] = floats.classify(m.apply, F32, m[x])


@instruction("f16v4class", "a, a2", fact="float-class")
def f16v4class(m: Machine, d: Reg, x: Reg) -> None:
    m[d] = concat([floats.classify(m.apply, F16, lane) for lane in lanes(m[x], 16, 4)], 8)
