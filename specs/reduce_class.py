"""popnn::ReduceMaxClass and ReduceMinClass: the first largest or smallest activation, and its index or label."""

import operator
from typing import Any

from verif.spec import (
    Array,
    Bound,
    Field,
    Float,
    Ghost,
    Half,
    Input,
    Int,
    Output,
    Scalar,
    Span,
    Type,
    UInt,
    UShort,
    Variable,
    each,
    require,
    template,
    when,
    where,
)
from verif.specs._elementwise import assembly, declarer

NAMES = ("reduce_class_*",)
ORDERS = {"max": operator.gt, "min": operator.lt}
SPECIAL = Bound(0, 1, "0: numbers that every processor orders alike; 1: the first may be a quiet NaN; 2: anything")


def is_allowed(x: Scalar, is_first: bool, special: Scalar) -> Any:
    assert x.type is not None
    form, pattern = x.type.format, x.view(UInt if x.type == Float else UShort).astype(None)
    size = pattern % form.sign
    ordinary = (pattern == 0) | ((size >= form.least_normal) & (size <= form.infinity))
    return ordinary | (special == 2) | ((special == 1) & (size >= form.quiet_nan) & is_first)


def first_best(order: str, values: Array, start: Any, count: Any, special: Scalar) -> tuple[Any, Scalar]:
    best, place = Variable(values[start]), Variable(start)
    for step in each(count):
        x = values[start + step]
        require(is_allowed(x, step == 0, special))
        if step:
            with when(ORDERS[order](x, best.value)):
                best.value, place.value = x, start + step
    return best.value.astype(Float), place.value


@template(*[(order, Label) for order in ORDERS for Label in (Int, UInt)])
def sparse(order: str, Label: Type) -> None:
    declare = declarer(assembly("popnn", "ReduceClassSparse.S"), Float, Label, suffix=f"{order}_float_{Label}")
    size = Bound(1, 32, "the host splits longer vectors")

    @declare(f"popnn::Reduce{order.title()}ClassSparse", "reduce_class_sparse", size=size, special=SPECIAL)
    def reduce_sparse(
        activations: Array = Input(Float, Span),
        labels: Array = Input(Label, like="activations"),
        value: Array = Output(Float),
        label: Array = Output(Label),
        special: Scalar = Ghost("special"),
    ) -> None:
        value[0], place = first_best(order, activations, Scalar(0), activations.size, special)
        label[0] = labels[place]


@template(*[(order, T, Label) for order in ORDERS for T in (Half, Float) for Label in (Int, UInt)])
def gathers(order: str, T: Type, Label: Type) -> None:
    declare = declarer(assembly("popnn", "ReduceClassGather.S"), T, Label, suffix=f"{order}_{T}_{Label}", entry="multi")
    bounds = {
        "others": Bound(0, 5, "workers with a full share, before the last"),
        "share": Bound(1, 4, "the host gives 32 to 65,535, but a search is unrolled, and 8 are too slow to prove"),
        "last": Bound(1, 4, "the last worker's share, likewise"),
        "special": SPECIAL,
    }

    def total(others: Scalar, share: Scalar, last: Scalar) -> Any:
        return others * share + last

    @declare(f"popnn::Reduce{order.title()}ClassGather", "reduce_class_gather", **bounds)
    def reduce_gather(
        activations: Array = Input(T, size=total),
        first: Scalar = Field(Label),
        values: Array = Output(Float, size=lambda others: others + 1),
        indices: Array = Output(Label, size=lambda others: others + 1),
        size: Scalar = Field(UInt, total),
        share: Scalar = Field(UInt, "share"),
        last: Scalar = Ghost("last"),
        special: Scalar = Ghost("special"),
    ) -> None:
        require(last <= share)
        for worker in each(values.size):
            count = where(values.size == worker + 1, last, share)
            values[worker], place = first_best(order, activations, worker * share, count, special)
            indices[worker] = first + place
