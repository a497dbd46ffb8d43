"""The compiled test that PopLibs' mixed-precision vertices call, to learn whether a scale may be rounded to a half."""

from typing import Any

from verif.spec import Field, Float, Half, Scalar, stand_in


def is_accurate(scale: Scalar, tolerance: Scalar) -> Any:
    """Rounding to half precision changes the scale by less than the tolerance, relative to its size."""
    return abs(scale) * tolerance > abs(scale.astype(Half).astype(Float) - scale)


@stand_in("_ZN6popops32checkAccuracyWhenCastComputeImplIfDhEEbT_f", results=["m0", "FP_CTL"])
def cast_is_accurate(scale: Scalar = Field(Float), tolerance: Scalar = Field(Float)) -> tuple[Any, int]:
    """`bool checkAccuracyWhenCastComputeImpl<float, half>(float, float)`, which leaves floating-point traps off."""
    return is_accurate(scale, tolerance), 0


STAND_INS = (cast_is_accurate,)
