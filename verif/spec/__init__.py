"""The spec language: everything that a spec imports."""

from verif.spec.control import (
    Variable,
    bounded,
    draw,
    during,
    each,
    ensure,
    for_all,
    in_different_elements,
    require,
    when,
)
from verif.spec.fields import (
    ANY,
    CompactPtr,
    DeltaN,
    Field,
    Ghost,
    Immediate,
    InOut,
    Input,
    Nested,
    NoPtr,
    OnePtr,
    Output,
    Register,
    ScaledPtr128,
    ShortSpan,
    Span,
    Struct,
    WorkerId,
    WorkList,
)
from verif.spec.matrices import Matrix
from verif.spec.registry import Constant, Source, Spec, codelet, fragment, layout, offsets, template, vertex
from verif.spec.routines import stand_in
from verif.spec.running import Bound
from verif.spec.storage import Rows, View, any_of, unspecified
from verif.spec.types import Bool, Char, Float, Half, Int, LongLong, SChar, Short, Type, UChar, UInt, ULongLong, UShort
from verif.spec.values import Array, Scalar, apply, arange, maximum, minimum, where

__all__ = [
    "ANY", "Array", "Bool", "Bound", "Char", "CompactPtr", "Constant", "DeltaN", "Field", "Float", "Ghost", "Half",
    "Immediate", "InOut", "Input", "Int", "LongLong", "Matrix", "Nested", "NoPtr", "OnePtr", "Output", "Register",
    "Rows", "SChar", "Scalar", "ScaledPtr128", "Short", "ShortSpan", "Source", "Span", "Spec", "Struct", "Type",
    "UChar", "UInt", "ULongLong", "UShort", "Variable", "View", "WorkList", "WorkerId", "any_of", "apply", "arange",
    "bounded", "codelet", "draw", "during", "each", "ensure", "for_all", "fragment", "in_different_elements", "layout",
    "maximum", "minimum", "offsets", "require", "stand_in", "template", "unspecified", "vertex", "when", "where",
]  # fmt: skip
