"""Specs, and the decorators that declare them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from verif.errors import InputError, Location
from verif.spec.fields import NestedField, NumberField, Parameter, Struct, VectorField
from verif.spec.running import Bound, here
from verif.spec.types import Type

Body = TypeVar("Body", bound=Callable[..., Any])
Entry = Literal["worker", "multi", "supervisor", "fragment", "layout"]
Bounds = Mapping[str, Bound | tuple[int, int]]


class Source(NamedTuple):
    """A file under the root, and what it needs round it."""

    path: str
    bundled: str | None = None  # our own codelet for the same job, which is proved when there is no root
    poplibs: bool = False  # whether `path` is a file of PopLibs
    link: tuple[str, ...] = ()  # other files that it calls into
    prelude: tuple[str, ...] = ()  # headers that a header expects to be included first
    stand_ins: Sequence[Routine] = ()  # for the routines that it calls, and that no file defines


class Spec(NamedTuple):
    name: str
    entry: Entry
    symbol: str  # a fragment's text
    file: Source
    bounds: dict[str, Bound]
    body: Callable[..., Any]
    parameters: dict[str, Parameter]
    location: Location
    results: tuple[str, ...] = ()  # a fragment's registers
    scratch: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        return self.file.path

    @property
    def bundled(self) -> str | None:
        return self.file.bundled

    @property
    def poplibs(self) -> bool:
        return self.file.poplibs

    @property
    def has_one_context(self) -> bool:
        """Whether the code runs on one worker, which may be any."""
        return self.entry in ("worker", "fragment")

    @property
    def doc(self) -> str:
        return (self.body.__doc__ or "").strip()


class Routine(NamedTuple):
    """A stand-in. Its registers are given as slots."""

    spec: Spec
    arguments: dict[str, int]  # by parameter
    results: tuple[int, ...]
    scratch: tuple[int, ...]
    stack: bool


declared: list[Spec] = []


def parameters_of(body: Callable[..., Any]) -> dict[str, Parameter]:
    if body.__code__.co_kwonlyargcount:
        raise InputError("a spec cannot have keyword-only parameters")
    names = body.__code__.co_varnames[: body.__code__.co_argcount]
    fields = dict(zip(reversed(names), reversed(body.__defaults__ or ()), strict=False))
    for name in names:
        if not isinstance(fields.get(name), NumberField | VectorField | NestedField):
            raise InputError(f"say what `{name}` is, as in `{name}=Field(Int)` or `{name}=Input(Int, Span)`")
    return {name: fields[name] for name in names}


def _check_stand_ins(routines: Sequence[Routine], entry: Entry, location: Location) -> None:
    if type(routines) not in (list, tuple) or not all(isinstance(each, Routine) for each in routines):
        raise InputError("stand_ins must be a list of functions that have @stand_in", location)
    if routines and entry in ("fragment", "layout"):
        raise InputError(f"a {entry} is not linked, so it cannot have stand-ins", location)
    symbols = [each.spec.symbol for each in routines]
    for symbol in symbols:
        if symbols.count(symbol) > 1:
            raise InputError(f"{symbol} has two stand-ins", location)


def _declare(
    entry: Entry, symbol: str, source: Source | str, name: str | None, bounds: Bounds | None, **more: Any
) -> Callable[[Body], Body]:
    location = here()
    limits = {key: Bound(*bound) for key, bound in (bounds or {}).items()}
    for key, (low, high, _) in limits.items():
        if not (isinstance(low, int) and isinstance(high, int) and low <= high):
            raise InputError(f"the bound {key} must be two integers, the lower first", location)

    def register(body: Body) -> Body:
        called = name or body.__name__
        if not re.fullmatch(r"\w[\w.+-]*", called):
            raise InputError(f"{called!r} cannot name a spec: use letters, digits and _ . + -", location)
        file = Source(source) if isinstance(source, str) else source
        _check_stand_ins(file.stand_ins, entry, location)
        declared.append(Spec(called, entry, symbol, file, limits, body, parameters_of(body), location, **more))
        return body

    return register


def codelet(name: str, *arguments: Type | bool | int | str) -> str:
    """The entry symbol of a C++ vertex class, with its template arguments: `codelet("popops::Fill", Half)`."""
    words = [
        each.mangled if isinstance(each, Type) else str(each).lower() if isinstance(each, bool) else str(each)
        for each in arguments
    ]
    return re.sub(r"\W", "_", f"__runCodelet_{name}{'___' * bool(words)}{'_'.join(words)}")


def vertex(
    symbol: str, source: Source | str, *, name: str | None = None, bounds: Bounds | None = None, entry: str = "worker"
) -> Callable[[Body], Body]:
    """Declare the spec of a codelet. `entry` is "worker" (Vertex), "multi" (MultiVertex) or "supervisor"."""
    for known in ("worker", "multi", "supervisor"):
        if entry == known:
            return _declare(known, symbol, source, name, bounds)
    raise InputError(f'entry must be "worker", "multi" or "supervisor", not {entry!r}')


def fragment(
    text: str,
    source: Source | str,
    *,
    results: Sequence[str],
    scratch: Sequence[str] = (),
    name: str | None = None,
    bounds: Bounds | None = None,
) -> Callable[[Body], Body]:
    """Declare the spec of some assembly, such as a macro call. The function returns what `results` must hold.

    No other register may change, except those in `scratch`.
    """
    return _declare("fragment", text, source, name, bounds, results=tuple(results), scratch=tuple(scratch))


class Constant(NamedTuple):
    value: int
    meaning: str


def offsets(prefix: str, structure: Struct) -> dict[str, Constant]:
    """The constants that name a structure's fields: each is `prefix` and the field's name in capitals."""
    return {prefix + name.upper(): Constant(at, f"the offset of `{name}`") for name, at in structure.offsets.items()}


def layout(source: Source | str, *, name: str | None = None) -> Callable[[Body], Body]:
    """Declare what a header's constants must be. The function returns them by name, as numbers or `Constant`s."""
    return _declare("layout", "", source, name, None)


def template(*cases: Any) -> Callable[[Body], Body]:
    """Call the function once for each case, such as each type, so that it declares a spec for each."""

    def instantiate(declare: Body) -> Body:
        for case in cases:
            declare(*case) if type(case) is tuple else declare(case)
        return declare

    return instantiate
