"""What the vertices share that take a list of offsets, each of which names a row of a base tensor."""

from collections.abc import Iterator

from verif.spec import Array, Bound, Matrix, Scalar, Type, bounded, each, require, when
from verif.specs._tile import ROOM
from verif.specs._workers import WORKERS


def limits(T: Type, least: int = 1) -> dict[str, Bound]:
    """For rows whose size is a multiple of `least`."""
    return {
        "offsets": Bound(1, 2, "two reach a repeated row, and every branch of the searches"),
        "negative": Bound(0, 1, "the top bit of an offset, which may have any value if they are not sorted"),
        "first": Bound(0, 2**31 - 1 - ROOM, "the classes take the numbers of rows to be below 2^31"),
        "base": Bound(1, ROOM // T.size // least, "a base tensor that fills the tile"),
        "size": Bound(least, 65535 // least * least, "all that the field can hold"),
    }


def per_worker(items: Scalar, T: Type) -> Scalar:
    """The most for one worker. The host deals out as many at a time as fill a word, so that no two store to one."""
    grain = 4 // T.size
    most: Scalar = (items + grain * WORKERS - 1) // (grain * WORKERS) * grain
    return most


def named_rows(offsets: Array, is_sorted: Scalar, first: Scalar, base_t: Matrix) -> Iterator[tuple[int, Scalar]]:
    """The place of each offset that names one of this vertex's rows, with that row."""
    for n in each(offsets.size):
        bounded(offsets[n] >> 31, "negative")
        require((is_sorted == 0) | ((offsets[max(n - 1, 0)] <= offsets[n]) & (offsets[n] < 1 << 31)))
        row = offsets[n].astype(None) - first
        with when((row >= 0) & (row < base_t.shape[0])):
            yield n, row
