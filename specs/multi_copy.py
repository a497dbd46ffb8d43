"""An example of a MultiVertex: six workers share one copy, and must never store to the same word."""

from verif.spec import Array, Bound, Half, Input, Output, Source, Span, vertex

NAMES = ("multi_copy_half",)
SOURCE = Source("multi_copy.S", bundled="multi_copy.S")
BOUNDS = {"size": Bound(0, 150_000, "the two vectors then nearly fill a tile")}


@vertex("__runCodelet_examples__MultiCopy___half", SOURCE, bounds=BOUNDS, entry="multi")
def multi_copy_half(out: Array = Output(Half, Span), source: Array = Input(Half, like="out")) -> None:
    out[:] = source
