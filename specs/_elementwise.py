"""What the specs of PopLibs' element-wise vertices share."""

import operator
from collections.abc import Callable
from typing import Any

from verif.spec import Bound, Float, Source, Type, apply, codelet, vertex
from verif.specs._tile import ROOM

Declaration = Callable[[Callable[..., None]], Callable[..., None]]

ARITHMETIC = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}
REPEATS = 65535  # the most passes of one rpt


def assembly(library: str, file: str, *link: str) -> Source:
    folder = f"lib/{library}/codelets/asm/"
    return Source(folder + file, poplibs=True, link=tuple(folder + other for other in link))


def op_type(kind: str, name: str) -> str:
    """A `BinaryOpType` or `UnaryOpType` as a template argument. Poplar triples an underscore in a name."""
    return f"popops::expr::{kind}OpType::{name.upper().replace('_', '___')}"


def declarer(source: Source, *arguments: Any, suffix: str, entry: str = "worker") -> Callable[..., Declaration]:
    """`vertex` for classes that share a file and template arguments: `declare(class, name, **bounds)`."""

    def declare(cls: str, name: str, **bounds: Bound) -> Declaration:
        return vertex(codelet(cls, *arguments), source, name=f"{name}_{suffix}", bounds=bounds, entry=entry)

    return declare


def hardware(operation: Callable[..., Any], *operands: Any) -> Any:
    """An operation of `floats` in the format of its first operand."""
    kind = operands[0].type
    return apply(lambda how, *lanes: operation(how, kind.format, *lanes), kind, *operands)


def in_single(formula: Callable[..., Any], *operands: Any) -> Any:
    """The formula in single precision, rounded to the type of its first operand."""
    return formula(*[each.astype(Float) for each in operands]).astype(operands[0].type)


def sizes(most: int, why: str, *apart: Type, least: int = 1) -> Bound:
    """Up to the host's limit `most`, or until vectors of the types `apart` fill the tile.

    Those are the outputs and one input, since all the inputs may be the same tensor.
    """
    fitting = ROOM // sum(kind.size for kind in apart)
    return Bound(least, most, why) if most <= fitting else Bound(least, fitting, "more does not fit in a tile")


def regions(*apart: Type) -> Bound:
    """The size of a row, for vertices whose host code allows one rpt of 8-byte steps."""
    return sizes(REPEATS * 8 // apart[0].size, "the host splits longer regions", *apart)


def divisible(*apart: Type) -> Bound:
    """The size of a vector, for vertices whose host code allows as many 8-byte steps as a reciprocal can divide."""
    return sizes(98298 * 8 // apart[0].size, "all that the host lets the workers divide", *apart)


def listed(align: int) -> Bound:
    """The size of a row of a VectorList, which shares a word with the row's distance from the base."""
    return Bound(1, (align << 11) - 1, "all that the list can hold")


def counted(*apart: Type) -> Bound:
    """The size of a vector, for vertices that hold it in 16 bits."""
    return sizes(65535, "all that the field can hold", *apart)
