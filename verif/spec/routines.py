"""Stand-ins: specs of routines that the code calls, but that no source file defines."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from verif.errors import InputError
from verif.models.registers import A0, FP_CTL, GENERAL, LR, NAMES
from verif.spec.fields import ANY, NumberField, OnePtr, Parameter, VectorField
from verif.spec.registry import Routine, Source, Spec, parameters_of
from verif.spec.running import here

# The compiler's calling convention.
_INTEGER_ARGUMENTS, _FLOAT_ARGUMENTS = range(4), range(A0, A0 + 6)
_CALLER_SAVED = (*NAMES[:7], *NAMES[A0 : A0 + 6])
_MAY_CHANGE = {NAMES[slot]: slot for slot in (*GENERAL, FP_CTL) if slot != LR}


def stand_in(
    symbol: str,
    *,
    results: Sequence[str] = (),
    registers: Mapping[str, str] | None = None,
    scratch: Sequence[str] = _CALLER_SAVED,
    stack: bool = True,
) -> Callable[[Callable[..., Any]], Routine]:
    """Say what a closed routine does, for `Source(stand_ins=...)`. The function returns what `results` get.

    By default it is a compiled function. For a convention of its own, `registers` says where each parameter is,
    `scratch` what it may change, and `stack` whether it may use the stack below $sp.
    """
    location = here()
    if not isinstance(symbol, str):
        raise InputError('a stand-in needs its symbol, as in `@stand_in("memcpy")`', location)

    def declare(body: Callable[..., Any]) -> Routine:
        try:
            parameters = {name: _passable(name, field) for name, field in parameters_of(body).items()}
            spec = Spec(body.__name__, "worker", symbol, Source(""), {}, body, parameters, location)
            arguments = dict(zip(parameters, _argument_slots(parameters, registers or {}), strict=True))
            _once_each([*arguments.values()], "hold two arguments")
            _once_each(outcome := _slots(results), "get two results")
            return Routine(spec, arguments, tuple(outcome), tuple(_slots(scratch)), stack)
        except InputError as error:
            raise InputError(error.message, location) from None

    return declare


def _passable(name: str, field: Parameter) -> Parameter:
    """The parameter, if a register can hold it. The routine reads past a vector only as far as its `slack` says."""
    if isinstance(field, NumberField) and field.role == "field" and (field.type is None or field.type.size <= 4):
        extent, passed = field.value, field
    elif isinstance(field, VectorField) and field.layout == OnePtr and field.columns is None and field.size != ANY:
        extent, passed = field.size, field._replace(slack=field.slack or 0)  # type: ignore[assignment]
    else:
        raise InputError(f"`{name}` must be a Field of up to 32 bits, a Register, or a plain pointer to a known size")
    if isinstance(extent, str):
        raise InputError(f"a stand-in has no bounds: for `{name}`, write `lambda {extent}: {extent}`")
    return passed


def _argument_slots(parameters: Mapping[str, Parameter], named: Mapping[str, str]) -> Iterator[int]:
    for name in named.keys() - parameters.keys():
        raise InputError(f"no parameter is `{name}`")
    integers, floats = iter(_INTEGER_ARGUMENTS), iter(_FLOAT_ARGUMENTS)
    for name, field in parameters.items():
        number = field if isinstance(field, NumberField) else NumberField(None, None)
        if register := named.get(name, number.register):
            yield from _slots([register])
        elif (slot := next(floats if number.type and number.type.kind == "float" else integers, None)) is not None:
            yield slot
        else:
            raise InputError(f"no register is left for `{name}`, and a stand-in takes no arguments on the stack")


def _slots(registers: Sequence[str]) -> list[int]:
    if isinstance(registers, str):
        raise InputError(f'expected a list of registers, such as ["{registers}"]')
    for register in registers:
        if str(register).removeprefix("$") not in _MAY_CHANGE:
            raise InputError(f"{register!r} is not one of m0-m9, m11, a0-a7 and FP_CTL")
    return [_MAY_CHANGE[register.removeprefix("$")] for register in registers]


def _once_each(slots: list[int], what: str) -> None:
    for slot in slots:
        if slots.count(slot) > 1:
            raise InputError(f"${NAMES[slot]} cannot {what}")
