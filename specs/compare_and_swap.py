"""popops::CompareAndSwapAtDistanceKeyVal: one step of a bitonic sort of keys, with a value for each."""

from verif.spec import (
    ANY,
    Array,
    Bound,
    Field,
    Float,
    InOut,
    Input,
    Nested,
    Rows,
    Scalar,
    Span,
    UInt,
    UShort,
    Variable,
    arange,
    codelet,
    during,
    each,
    minimum,
    require,
    vertex,
    where,
)
from verif.specs._elementwise import assembly
from verif.specs._tile import ROOM

NAMES = ("compare_and_swap_*",)
SOURCE = assembly("popops", "CompareAndSwapAtDistanceKeyVal_float_unsigned.S")
SYMBOL = codelet("popops::CompareAndSwapAtDistanceKeyVal", Float, Float, False, False)
BOUNDS = {
    "pairs": Bound(1, ROOM // 16, "the keys and the values fill the tile"),
    "period": Bound(1, 2**31, "all that a work list can count"),
    **dict.fromkeys(("workers", "entries", "runs"), Bound(1, 1, "another spec of this vertex has two")),
}
STEPS = {
    "workers": Bound(1, 2, "two reach a block that workers share, and leave others idle"),
    "entries": Bound(1, 2, "two reach the step to another distance"),
    "runs": Bound(1, 2, "two reach the step to the next block, with and without a change of order"),
}


def compare_and_swap(
    keys: Array = InOut(Float, size=lambda pairs: 2 * pairs),
    values: Array = InOut(Float, like="keys"),
    lists: Rows = Nested(Input(UShort, size=ANY, align=4), Span, "workers"),
    period: Scalar = Field(UInt, "period"),
) -> None:
    """The data is a series of blocks, each of two halves `distance` long. A run is one worker's part of a block."""
    old_keys, old_values = keys[arange(keys.size)], values[arange(keys.size)]  # no element is in two pairs

    def order(low: slice, high: slice, ascending: Scalar) -> None:
        swap = where(ascending, old_keys[low] > old_keys[high], old_keys[low] < old_keys[high])
        for new, old in ((keys, old_keys), (values, old_values)):
            new[low], new[high] = where(swap, old[high], old[low]), where(swap, old[low], old[high])

    block, done, half = Variable(0), Variable(0), Variable(0)  # the open block's start, pairs ordered, and distance
    for worker in each(lists.size):
        work = lists[worker]
        packed = work[2].astype(None) + (work[3].astype(None) << 16)
        ascending, count = Variable(packed % 2 == 1), Variable(packed // 2)  # the order changes each `period` pairs
        require(work[1] == block.value + done.value)  # a worker goes on where the one before it stops
        for entry in each(work[0].astype(None) + 1, "entries"):
            distance, left = work[5 + 2 * entry].astype(None), Variable(work[6 + 2 * entry].astype(None))
            require((distance > 0) & ((done.value == 0) | ((entry == 0) & (distance == half.value))))
            for run in during(lambda: left.value > 0, "runs"):  # noqa: B023
                at, n = block.value + done.value, minimum(distance - done.value, left.value)
                require((block.value + 2 * distance <= keys.size) & (count.value + n <= period))
                require((work[4] == n) | (entry + run > 0))
                order(slice(at, at + n), slice(at + distance, at + distance + n), ascending.value)
                whole, turn = done.value + n == distance, count.value + n == period
                block.value, done.value = block.value + where(whole, 2 * distance, 0), where(whole, 0, done.value + n)
                ascending.value, count.value = ascending.value ^ turn, where(turn, 0, count.value + n)
                half.value, left.value = distance, left.value - n
    require(block.value == keys.size)


for step, bound in STEPS.items():
    vertex(SYMBOL, SOURCE, name=f"compare_and_swap_{step}", bounds=BOUNDS | {step: bound}, entry="multi")(
        compare_and_swap
    )
