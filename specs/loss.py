"""popnn::LossSumSquaredTransform and LossCrossEntropyTransform: each element's gradient, and its share of the loss."""

from verif.models import floats
from verif.spec import Array, Field, Float, Half, Input, Output, Scalar, Type, UShort, any_of, template
from verif.specs._elementwise import assembly, counted, declarer, hardware

NAMES = ("loss_*",)


@template(Half, Float)
def losses(T: Type) -> None:
    declare = declarer(assembly("popnn", "LossTransform.S"), T, suffix=str(T))
    given, made = Input(T, size="size", align=4), Output(T, size="size", align=4)

    @declare("popnn::LossSumSquaredTransform", "loss_sum_squared", size=counted(T, T, T, T))
    def sum_squared(
        actual: Array = given, expected: Array = given, deltas: Array = made, losses: Array = made,
        size: Scalar = Field(UShort, "size"),
    ) -> None:  # fmt: skip
        deltas[:] = actual - expected
        losses[:] = 0.5 * deltas * deltas

    @declare("popnn::LossCrossEntropyTransform", "loss_cross_entropy", size=counted(T, T, T, T))
    def cross_entropy(
        actual: Array = given, expected: Array = given, deltas: Array = made, losses: Array = made,
        size: Scalar = Field(UShort, "size"), delta_scale: Scalar = Input(T), scale: Scalar = Input(T),
    ) -> None:  # fmt: skip
        deltas[:] = (delta_scale.astype(Float) / scale.astype(Float)).astype(T) * (actual - expected * scale)
        tiny = Scalar(1 if T is Half else T.format.least_normal, T)  # keeps the logarithm finite
        log, log_scale = hardware(floats.ln, actual + tiny), hardware(floats.ln, scale)
        losses[:] = any_of(-expected * (log - log_scale), (0 - expected) * (log + (0 - log_scale)))
