"""popsparse::BlockTransposeGradW: cut a matrix into blocks, and transpose both the blocks and their order."""

from verif.spec import (
    Bound,
    Field,
    Float,
    Input,
    Matrix,
    Output,
    Scalar,
    UShort,
    in_different_elements,
    require,
    template,
)
from verif.specs._elementwise import assembly, declarer
from verif.specs._tile import APART
from verif.specs._workers import WORKERS

NAMES = ("block_transpose_*",)
SOURCE = assembly("popsparse", "BlockTransposeGradW_float.S")
HEIGHT = 8  # of a block


@template(4, 8, 16)
def transposes(width: int) -> None:
    declare = declarer(SOURCE, Float, suffix=f"float_{width}", entry="multi")
    across = Bound(1, 1022 // width, "the host refuses rows whose stride does not fit ten bits")
    down = Bound(1, APART // (4 * HEIGHT * width), "more does not fit in different memory elements")

    @declare("popsparse::BlockTransposeGradW", "block_transpose", across=across, down=down)
    def block_transpose(
        matrix: Matrix = Input(Float, shape=("down", HEIGHT, "across", width), align=8),
        out: Matrix = Output(Float, shape=("across", "down", width, HEIGHT), align=8),
        block_width: Scalar = Field(UShort, width),
        across: Scalar = Field(UShort, "across"),
        rows: Scalar = Field(UShort, lambda down: down * HEIGHT),
        per_worker: Scalar = Field(UShort, lambda across: (across + WORKERS - 1) // WORKERS),
    ) -> None:
        require(in_different_elements(matrix, out))
        out[:] = matrix.transpose(2, 0, 3, 1)
