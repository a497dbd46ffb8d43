"""Numbers and arrays as a spec sees them. The same operators serve symbolic and concrete runs."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NoReturn

from verif import terms
from verif.buffer import fold
from verif.errors import InputError
from verif.spec.running import Block, current
from verif.spec.types import Bool, Type, common, converter
from verif.terms import Term, Value, ite, lt
from verif.terms.core import APP

if TYPE_CHECKING:
    from verif.spec.tensors import Tensor

Reader = Callable[[Any], Value]  # an element by its index, or in a tensor by a tuple; a scalar ignores it


class Operand:
    """A scalar or an array. Without a type, its elements are mathematical integers, which never wrap."""

    type: Type | None
    count: Value | None = None  # of an array's elements

    @property
    def sizes(self) -> tuple[Value, ...]:
        """Of its axes."""
        return () if self.count is None else (self.count,)

    def reader(self) -> Reader:
        """The elements as they are now."""
        raise NotImplementedError

    def astype(self, kind: Type | None) -> Any:
        """C's cast. `astype(None)` gives mathematical integers."""
        return elementwise(converter(self.type, kind, current().apply), kind, self)

    def view(self, kind: Type) -> Any:
        """The same bits as another type of the same size."""
        source = self.type
        if source is None or source.size != kind.size:
            raise InputError(f"cannot view {source or 'a plain integer'} as {kind}")
        return elementwise(lambda x: kind.from_bits(source.to_bits(x)), kind, self)

    def __bool__(self) -> NoReturn:
        raise InputError("Python cannot branch on a spec's values: use where(), `with when()`, each() or during()")

    def __index__(self) -> NoReturn:
        raise InputError("a spec's value is not a Python int: loop with each(), or use array expressions")

    def __neg__(self) -> Any:
        if self.type is not None and self.type.kind == "float":
            return elementwise(self.type.format.negated, self.type, self)
        return 0 - self

    def __invert__(self) -> Any:
        return elementwise(terms.not_, Bool, self) if self.type == Bool else -1 - self

    def __abs__(self) -> Any:
        if self.type is not None and self.type.kind == "float":
            return elementwise(self.type.format.magnitude, self.type, self)
        return where(self < 0, -self, self)

    # fmt: off
    def __add__(self, other: Any) -> Any: return combine("add", self, other)
    def __radd__(self, other: Any) -> Any: return combine("add", other, self)
    def __sub__(self, other: Any) -> Any: return combine("sub", self, other)
    def __rsub__(self, other: Any) -> Any: return combine("sub", other, self)
    def __mul__(self, other: Any) -> Any: return combine("mul", self, other)
    def __rmul__(self, other: Any) -> Any: return combine("mul", other, self)
    def __truediv__(self, other: Any) -> Any: return combine("div", self, other)
    def __rtruediv__(self, other: Any) -> Any: return combine("div", other, self)
    def __floordiv__(self, other: Any) -> Any: return _divided("floordiv", self, other)
    def __rfloordiv__(self, other: Any) -> Any: return _divided("floordiv", other, self)
    def __mod__(self, other: Any) -> Any: return _divided("mod", self, other)
    def __rmod__(self, other: Any) -> Any: return _divided("mod", other, self)
    def __lshift__(self, other: Any) -> Any: return combine("lshift", self, other)
    def __rlshift__(self, other: Any) -> Any: return combine("lshift", other, self)
    def __rshift__(self, other: Any) -> Any: return combine("rshift", self, other)
    def __rrshift__(self, other: Any) -> Any: return combine("rshift", other, self)
    def __and__(self, other: Any) -> Any: return combine("and", self, other)
    def __or__(self, other: Any) -> Any: return combine("or", self, other)
    def __xor__(self, other: Any) -> Any: return combine("xor", self, other)
    def __eq__(self, other: Any) -> Any: return combine("equal", self, other)
    def __ne__(self, other: Any) -> Any: return combine("not_equal", self, other)
    def __lt__(self, other: Any) -> Any: return combine("less", self, other)
    def __le__(self, other: Any) -> Any: return combine("less_equal", self, other)
    def __gt__(self, other: Any) -> Any: return combine("greater", self, other)
    def __ge__(self, other: Any) -> Any: return combine("greater_equal", self, other)
    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__
    # fmt: on


class Scalar(Operand):
    def __init__(self, value: Value, kind: Type | None = None) -> None:
        self._value, self.type, self._block = value, kind, current().block

    @property
    def value(self) -> Value:
        if not self._block.open:
            raise InputError("this value was computed in a when() or a loop that has ended: use a Variable")
        return self._value

    def reader(self) -> Reader:
        value = self.value
        return lambda _: value

    def __repr__(self) -> str:
        return self.type.brief(self._value) if self.type and isinstance(self._value, int) else str(self._value)


class Array(Operand):
    """A length, and a way to get the element at any index. Nothing is ever spelled out element by element."""

    count: Value

    def __init__(self, count: Value, kind: Type | None, read: Reader, block: Block | None = None) -> None:
        self.count, self.type, self._read, self._block = count, kind, read, block or current().block

    @property
    def size(self) -> Scalar:
        return Scalar(self.count)

    def reader(self) -> Reader:
        if not self._block.open:
            raise InputError("this array was computed in a when() or a loop that has ended")
        return self._read

    def _check(self, condition: Value) -> None:
        run = current()
        if condition != 1:
            run.indexings.append(run.claim(condition, "an index or slice may lie outside its array"))

    def _range(self, key: slice) -> tuple[Value, Value, int]:
        """The start, length and step of a slice."""
        step = 1 if key.step is None else key.step
        if not isinstance(step, int) or step < 1:
            raise InputError("the step of a slice must be a positive Python int")
        start = 0 if key.start is None else self._position(key.start)
        stop = self.count if key.stop is None else self._position(key.stop)
        self._check(terms.and_(terms.le(0, start), terms.le(start, stop), terms.le(stop, self.count)))
        return start, (stop - start + step - 1) // step, step

    def _position(self, index: Any) -> Value:
        return self.count + index if isinstance(index, int) and index < 0 else number(index)

    def _index(self, key: Any) -> Value:
        index = self._position(key)
        self._check(terms.within(index, 0, self.count))
        return index

    def __getitem__(self, key: Any) -> Any:
        """An element, a slice, or the elements at an array of indices."""
        read = self.reader()
        if isinstance(key, tuple):
            return self.reshape(self.size)[key]
        if isinstance(key, slice):
            start, count, step = self._range(key)
            return Array(count, self.type, lambda index: read(start + step * index))
        if isinstance(key, Array):
            indices = key.reader()
            self._check(everywhere(key.count, lambda index: terms.within(indices(index), 0, self.count)))
            return Array(key.count, self.type, lambda index: read(indices(index)))
        return Scalar(read(self._index(key)), self.type)

    def reshape(self, *shape: Any) -> Tensor:
        """The elements in row-major order, to be transposed."""
        from verif.spec.tensors import Tensor

        sizes, read = tuple(number(size) for size in shape), self.reader()
        same_length(self.count, math.prod(sizes))
        return Tensor(sizes, self.type, lambda point: read(fold(point, sizes)))

    def __setitem__(self, key: Any, value: Any) -> None:
        raise InputError("only outputs can be assigned to")

    def __iter__(self) -> NoReturn:
        raise InputError("an array has no Python length: use array expressions, or `for i in each(array.size)`")

    __len__ = __iter__


def everywhere(count: Value, holds: Reader) -> Value:
    """A condition that is valid only if `holds` does at every index. It may be proved, but not assumed."""
    if current().concrete:
        assert isinstance(count, int)
        return int(all(holds(index) for index in range(count)))
    index = terms.var("index", 0, max(terms.span(count)[1] - 1, 1))
    return terms.implies(lt(index, count), holds(index))


def operand(value: Any, kind: Type | None = None) -> Operand:
    """A spec's value, from itself or from a Python number that is to meet a value of type `kind`."""
    if isinstance(value, Operand):
        return value
    if isinstance(value, int | float) and kind is not None and kind.kind == "float":
        return Scalar(kind.format.encode(value), kind)
    if isinstance(value, int):
        return Scalar(int(value), Bool if isinstance(value, bool) else None)
    raise InputError(f"a spec cannot compute with {value!r} here")


def number(value: Any) -> Value:
    """An integer scalar, as a mathematical integer."""
    found = operand(value)
    if not isinstance(found, Scalar) or (found.type is not None and found.type.kind == "float"):
        raise InputError("expected one integer here")
    return found.value


def same_length(*counts: Value | None) -> Value | None:
    known = [count for count in counts if count is not None]
    run = current()
    for count in known[1:]:
        if (same := terms.eq(count, known[0])) != 1:
            run.indexings.append(run.claim(same, "these arrays may differ in length"))
    return known[0] if known else None


def elementwise(function: Callable[..., Value], kind: Type | None, *operands: Operand) -> Any:
    if any(len(each.sizes) > 1 for each in operands):
        from verif.spec.tensors import broadcast

        return broadcast(function, kind, operands)
    readers = [each.reader() for each in operands]
    count = same_length(*[each.count for each in operands])
    if count is not None and current().concrete:  # a long input is mostly one value
        function = lru_cache(4096)(function)

    def read(index: Value) -> Value:
        return function(*[reader(index) for reader in readers])

    return Scalar(read(0), kind) if count is None else Array(count, kind, read)


def _alike(a: Any, b: Any, promote: bool = True) -> tuple[Operand, Operand, Type | None]:
    """Two values, converted to the type in which they meet."""
    x, y = operand(a, getattr(b, "type", None)), operand(b, getattr(a, "type", None))
    kind = x.type if not promote and x.type == y.type else common(x.type, y.type)
    return x.astype(kind), y.astype(kind), kind


_COMPARISONS = {
    "equal": terms.eq, "not_equal": terms.ne, "less": lt, "less_equal": terms.le, "greater": terms.gt,
    "greater_equal": terms.ge,
}  # fmt: skip
_LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_INTEGER: dict[str, Callable[[Value, Value], Value]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "floordiv": terms.divide, "mod": terms.modulo,
    "lshift": lambda x, n: x << terms.minimum(terms.maximum(n, 0), 64),
    "rshift": lambda x, n: x >> terms.minimum(terms.maximum(n, 0), 64),
    "minimum": terms.minimum, "maximum": terms.maximum, **_LOGIC,
}  # fmt: skip
_FLOAT = ("add", "sub", "mul", "div", "minimum", "maximum", *_COMPARISONS)


def combine(name: str, a: Any, b: Any) -> Any:
    kinds = [getattr(value, "type", None) for value in (a, b)]
    if name in _COMPARISONS and None in kinds and not any(kind and kind.kind == "float" for kind in kinds):
        return elementwise(_COMPARISONS[name], Bool, operand(a), operand(b))  # a size is never wrapped to compare it
    if name in ("lshift", "rshift"):
        b = operand(b).astype(None)
    x, y, kind = _alike(a, b, promote=name not in (*_LOGIC, "minimum", "maximum"))
    if kind is not None and kind.kind == "float" and name in _FLOAT:
        from verif.models import floats

        function, apply = getattr(floats, name), current().apply
        return elementwise(
            lambda p, q: function(apply, kind.format, p, q), Bool if name in _COMPARISONS else kind, x, y
        )
    if name in _COMPARISONS:
        return elementwise(_COMPARISONS[name], Bool, x, y)
    if name not in _INTEGER or (kind is not None and kind.kind == "float"):
        raise InputError(f"{kind or 'an integer'} has no operation `{name}`")
    exact = _INTEGER[name]
    return elementwise(exact if kind is None else lambda p, q: kind.wrap(exact(p, q)), kind, x, y)


def _divided(name: str, a: Any, b: Any) -> Any:
    if isinstance(a, Scalar) and isinstance(b, Scalar) and isinstance(a.value, Term):
        is_data = a.value.op == APP and bool(a.value.args)  # which code may divide by way of a reciprocal
        if is_data or isinstance(b.value, Term):
            current().quotients.append((a.value, b.value))
    return combine(name, a, b)


def where(condition: Any, a: Any, b: Any) -> Any:
    """`a` where the condition holds and `b` elsewhere."""
    x, y, kind = _alike(a, b, promote=False)
    return elementwise(ite, kind, operand(condition).astype(Bool), x, y)


def minimum(a: Any, b: Any) -> Any:
    return combine("minimum", a, b)


def maximum(a: Any, b: Any) -> Any:
    return combine("maximum", a, b)


def arange(count: Any) -> Array:
    """0, 1, ... up to `count`, without it."""
    return Array(number(count), None, lambda index: index)


def apply(operation: Callable[..., Value], kind: Type, *operands: Any) -> Any:
    """An operation of `verif.models.floats` on each element: `apply(floats.axpy, Float, a, x, y)`."""
    how = current().apply
    return elementwise(lambda *lanes: operation(how, *lanes), kind, *[operand(each, kind) for each in operands])
