"""What the specs of PopLibs' element-wise vertices share."""

from typing import Any

from verif.spec import Bound, Source, Type

REPEATS = 65535  # the most passes of one rpt
ROWS = Bound(1, 4095, "far more than the host gives one vertex")
_ROOM = 620 * 1024  # a tile's bytes, less 4 KiB for code, stacks and the vertex state


def popops(file: str, *link: str) -> Source:
    folder = "lib/popops/codelets/asm/"
    return Source(folder + file, poplibs=True, link=tuple(folder + other for other in link))


def codelet(name: str, *arguments: Any) -> str:
    """The entry symbol of a C++ template, such as `codelet("popops::Clamp", Half)`."""
    words = [each.mangled if isinstance(each, Type) else str(each) for each in arguments]
    words = [word.lower() if word in ("True", "False") else word for word in words]
    template = "___" + "_".join(words) if words else ""
    return f"__runCodelet_{name}{template}".replace("::", "__")


def operation(kind: str, name: str) -> str:
    """A `BinaryOpType` or `UnaryOpType` as a template argument."""
    return f"popops::expr::{kind}OpType::{name.upper().replace('_', '___')}"


def sizes(most: int, why: str, *apart: Type, least: int = 1) -> Bound:
    """Up to the host's limit `most`, or until vectors of the types `apart`, which cannot overlap, fill the tile."""
    fitting = _ROOM // sum(kind.size for kind in apart)
    return Bound(least, most, why) if most <= fitting else Bound(least, fitting, "more does not fit in a tile")
