"""popnn::LossSumSquaredTransform and LossCrossEntropyTransform: each element's gradient, and its share of the loss."""

import operator
from functools import partial

from verif.models import floats
from verif.spec import Array, Field, Float, Half, Input, Output, Scalar, Type, UShort, any_of, template
from verif.specs._elementwise import assembly, counted, declarer, hardware, in_single

NAMES = ("loss_*",)
ln = partial(hardware, floats.ln)


@template(Half, Float)
def losses(T: Type) -> None:
    declare = declarer(assembly("popnn", "LossTransform.S"), T, suffix=str(T))
    given, made = Input(T, size="size", align=4), Output(T, size="size", align=4)

    @declare("popnn::LossSumSquaredTransform", "loss_sum_squared", size=counted(T, T, T))
    def sum_squared(
        actual: Array = given, expected: Array = given, deltas: Array = made, losses: Array = made,
        size: Scalar = Field(UShort, "size"),
    ) -> None:  # fmt: skip
        deltas[:] = actual - expected
        losses[:] = 0.5 * deltas * deltas

    @declare("popnn::LossCrossEntropyTransform", "loss_cross_entropy", size=counted(T, T, T))
    def cross_entropy(
        actual: Array = given, expected: Array = given, deltas: Array = made, losses: Array = made,
        size: Scalar = Field(UShort, "size"), delta_scale: Scalar = Input(T), scale: Scalar = Input(T),
    ) -> None:  # fmt: skip
        deltas[:] = in_single(operator.truediv, delta_scale, scale) * (actual - expected * scale)
        tiny = Scalar(1 if T is Half else T.format.least_normal, T)  # keeps the logarithm finite
        written = -expected * (in_single(lambda x, y: ln(x + y), actual, tiny) - in_single(ln, scale))
        losses[:] = any_of(written, (0 - expected) * (ln(actual + tiny) + (0 - ln(scale))))
