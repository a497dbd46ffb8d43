"""The two floating-point formats: what a bit pattern is, and which number replay takes it for."""

import math
import struct
from typing import NamedTuple

from verif.terms import Value, and_, bits, ge, gt, ite, lt, within


class Format(NamedTuple):
    name: str
    width: int
    fraction_bits: int
    code: str  # for `struct`
    flushes: bool  # whether the hardware may take a subnormal for zero
    saturates: bool  # whether an overflow gives the largest number, rather than infinity

    @property
    def sign(self) -> int:
        return 1 << (self.width - 1)

    @property
    def least_normal(self) -> int:
        return 1 << self.fraction_bits

    @property
    def infinity(self) -> int:
        return self.sign - self.least_normal

    @property
    def quiet_nan(self) -> int:
        return self.infinity + self.least_normal // 2

    @property
    def one(self) -> int:
        return self.sign // 2 - self.least_normal

    def magnitude(self, x: Value) -> Value:
        return bits(x, 0, self.width - 1)

    def negated(self, x: Value) -> Value:
        return bits(x + self.sign, 0, self.width)

    def is_normal(self, x: Value) -> Value:
        return within(self.magnitude(x), self.least_normal, self.infinity)

    def is_nan(self, x: Value) -> Value:
        return gt(self.magnitude(x), self.infinity)

    def is_quiet_nan(self, x: Value) -> Value:
        return ge(self.magnitude(x), self.quiet_nan)

    def is_signalling_nan(self, x: Value) -> Value:
        return and_(self.is_nan(x), lt(self.magnitude(x), self.quiet_nan))

    def may_be_zero(self, x: Value) -> Value:
        """Whether `x` is a zero, or a subnormal that the hardware may take for one."""
        return lt(self.magnitude(x), self.least_normal if self.flushes else 1)

    def may_flush(self, x: Value) -> Value:
        return and_(self.may_be_zero(x), gt(self.magnitude(x), 0))

    def rank(self, x: Value) -> Value:
        """An integer that orders numbers as their values do. Both zeros have rank 0."""
        return ite(lt(x, self.sign), x, self.sign - x)

    def decode(self, x: int) -> float:
        """The number that replay computes with."""
        if self.flushes and x % self.sign < self.least_normal:
            x &= self.sign
        number: float = struct.unpack(self.code, x.to_bytes(self.width // 8, "little"))[0]
        return number

    def encode(self, number: float) -> int:
        """`number` rounded to nearest even, as replay stores it."""
        if math.isnan(number):
            return self.quiet_nan
        try:
            x = int.from_bytes(struct.pack(self.code, number), "little")
        except OverflowError:
            return self.sign * (number < 0) + self.infinity - self.saturates
        return x & self.sign if self.flushes and x % self.sign < self.least_normal else x


F16 = Format("f16", 16, 10, "<e", flushes=False, saturates=True)
F32 = Format("f32", 32, 23, "<f", flushes=True, saturates=False)
