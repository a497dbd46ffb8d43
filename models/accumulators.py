"""Instructions that work through the single-precision accumulators. Lane k uses accumulator 2k."""

from verif.asm.program import Operand, Reg
from verif.errors import Undecided
from verif.models import floats
from verif.models.floating import ROUNDS_TO, Operation, group, narrowed, require_default_mode, widened
from verif.models.formats import F16, F32, Format
from verif.models.isa import instruction
from verif.models.machine import Machine
from verif.models.registers import ACCUMULATORS, TAS
from verif.terms import Value, concat, lanes

_EVEN = [Reg(slot) for slot in ACCUMULATORS[0::2]]
_ODD = [Reg(slot) for slot in ACCUMULATORS[1::2]]


def _totals(m: Machine, count: int) -> list[Value]:
    return [m[accumulator] for accumulator in _EVEN[:count]]


def _set_totals(m: Machine, totals: list[Value]) -> None:
    require_default_mode(m, ROUNDS_TO[F32])
    for accumulator, total in zip(_EVEN, totals, strict=False):
        m[accumulator] = total


def _shift_in(m: Machine, pair: list[Value], flags: Operand) -> list[Value]:
    """Push two values in at the far end of a chain of accumulators, and give the two that fall out."""
    if flags not in (0, 1):
        raise Undecided("the meaning of these accumulator flags is undocumented")
    chain = _ODD if flags else _EVEN
    values = [m[accumulator] for accumulator in chain] + pair
    for accumulator, value in zip(chain, values[2:], strict=True):
        m[accumulator] = value
    return values[:2]


@instruction("f32v2gina", "a2, a2, z12", fact="accumulators")
def f32v2gina(m: Machine, d: Reg, x: Reg, flags: Operand) -> None:
    require_default_mode(m, ROUNDS_TO[F32])
    m[d] = concat(_shift_in(m, lanes(m[x], 32, 2), flags), 32)


@instruction("f16v2gina", "a, a, z12", fact="accumulators")
def f16v2gina(m: Machine, d: Reg, x: Reg, flags: Operand) -> None:
    m[d] = narrowed(m, _shift_in(m, widened(m, lanes(m[x], 16, 2)), flags))


@instruction("f16v4gacc", "a2", fact="accumulators")
def f16v4gacc(m: Machine, d: Reg) -> None:
    m[d] = narrowed(m, _totals(m, 4))


@instruction("f32v2axpy", "a2, a2, a2", fact="accumulators")
def f32v2axpy(m: Machine, d: Reg, x: Reg, y: Reg) -> None:
    m[d] = concat(_totals(m, 2), 32)  # the result of the one before
    pairs = zip(lanes(m[x], 32, 2), lanes(m[y], 32, 2), strict=True)
    _set_totals(m, [floats.axpy(m.apply, m[Reg(TAS)], xk, yk) for xk, yk in pairs])


@instruction("f16v4mix", "a2, a2, a2", fact="accumulators")
def f16v4mix(m: Machine, d: Reg, x: Reg, y: Reg) -> None:
    m[d] = narrowed(m, _totals(m, 4))  # the result of the one before
    a, b = lanes(m[Reg(TAS)], 16, 2)
    pairs = zip(lanes(m[x], 16, 4), lanes(m[y], 16, 4), strict=True)
    _set_totals(m, [floats.mix(m.apply, a, xk, b, yk) for xk, yk in pairs])


@instruction("f32mac", "a, a", fact="accumulators", writes=0)
@instruction("f32v2mac", "a2, a2", fact="accumulators", writes=0)
def mac(m: Machine, x: Reg, y: Reg) -> None:
    columns = zip(_totals(m, x.width), lanes(m[x], 32, x.width), lanes(m[y], 32, x.width), strict=True)
    _set_totals(m, [floats.mac(m.apply, *column) for column in columns])


@instruction("f16v2cmac", "a, a", fact="accumulators", writes=0)
@instruction("f16v4cmac", "a2, a2", fact="accumulators", writes=0)
def cmac(m: Machine, x: Reg, y: Reg) -> None:
    xs, ys = lanes(m[x], 16, 2 * x.width), lanes(m[y], 16, 2 * x.width)
    columns = zip(_totals(m, x.width), xs[0::2], ys[0::2], xs[1::2], ys[1::2], strict=True)
    _set_totals(m, [floats.cmac(m.apply, *column) for column in columns])


def _accumulate(mnemonic: str, form: Format, count: int, operation: Operation, absolute: bool = False) -> None:
    @instruction(mnemonic, group(form, count), fact="accumulators", writes=0)
    def execute(m: Machine, x: Reg) -> None:
        values = [form.magnitude(lane) if absolute else lane for lane in lanes(m[x], form.width, count)]
        columns = zip(_totals(m, count), widened(m, values) if form is F16 else values, strict=True)
        _set_totals(m, [operation(m.apply, *column) for column in columns])


for _prefix, _form, _count in (("f32v4", F32, 4), ("f16v4", F16, 4), ("f16v8", F16, 8)):
    _accumulate(_prefix + "acc", _form, _count, floats.accumulate)
    _accumulate(_prefix + "absacc", _form, _count, floats.accumulate, absolute=True)
_accumulate("f32v4sqacc", F32, 4, floats.accumulate_square)
_accumulate("f16v8sqacc", F16, 8, floats.accumulate_square)
