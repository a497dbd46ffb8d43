"""The header of popsparse's block-sparse weight gradient: its pointer macros and its structures."""

from verif.spec import (
    Bound,
    Constant,
    Immediate,
    Input,
    NoPtr,
    Register,
    Scalar,
    Source,
    Struct,
    Type,
    UInt,
    UShort,
    View,
    fragment,
    layout,
    offsets,
    template,
)

NAMES = ("gradw_*",)
HEADER = Source("lib/popsparse/codelets/asm/BlockSparseMatMulGradW.h.S", poplibs=True)
WORD = 1 << 32
Pointer = UInt

_SUPERVISOR = {
    **dict.fromkeys(["qgrad_base", "rgrad_base", "meta_base", "s_base", "pn_subgroup_id"], Pointer),
    **dict.fromkeys(["zero_info", "num_z"], UShort),
}
SUPERVISOR = Struct(**_SUPERVISOR, zstride_in_q=UShort, zstride_in_s=UShort)
SUPERVISOR_AMP = Struct(**_SUPERVISOR)
WORKER = Struct(
    s_base=Pointer, qgrad_base=Pointer, rgrad_base=Pointer, metainfo=Pointer, num_z=UInt, zstride_in_q=UInt,
    zstride_in_s=UInt,
)  # fmt: skip
WORKER_AMP = Struct(
    s_base=Pointer, qgrad_base=Pointer, rgrad_base=Pointer, rgrad_base_block=Pointer, metainfo=Pointer,
    pn_subgroup_id=UInt, num_x16_batches=UInt, offset_z=UInt,
)  # fmt: skip


@layout(HEADER)
def gradw_layout() -> dict[str, Constant]:
    return {
        **offsets("SUP_VBASE_", SUPERVISOR),
        **offsets("SUP_VBASE_AMP_", SUPERVISOR_AMP),
        **offsets("W_", WORKER),
        **offsets("W_AMP_", WORKER_AMP),
        "STACK_SIZE": Constant(WORKER.size, "the size of the workers' state"),
        "STACK_SIZE_AMP": Constant(WORKER_AMP.size, "the size of the AMP workers' state"),
    }


@template(("half", UShort), ("float", UInt))
def pointer_macros(kind: str, Bits: Type) -> None:
    @fragment(
        f"LOAD_POSTINC {kind}, $m0, $m1, $m2, $m3", HEADER, results=["m0", "m2"], name=f"gradw_load_postinc_{kind}"
    )
    def load_postinc(
        element: View = Input(Bits, NoPtr, 1, slack=0),
        base: Scalar = Register("m1"),
        delta: Scalar = Register("m2", lambda element, base: (element.address - base) % WORD),
        step: Scalar = Register("m3"),
    ) -> tuple[Scalar, Scalar]:
        """Base and delta add up to the element's address, and the delta moves on by `step` elements."""
        return element[0], (delta + step * Bits.size) % WORD

    def move(macro: str, sign: int) -> None:
        ends = sorted(sign * (abs(limit) // Bits.size) * (1 if limit > 0 else -1) for limit in (-32768, 65535))
        bounds = {"step": Bound(ends[0], ends[1], "all that the immediate of an add can hold")}

        @fragment(
            f"{macro} {kind}, $m0, step", HEADER, results=["m0"], name=f"gradw_{macro.lower()}_{kind}", bounds=bounds
        )
        def moved(pointer: Scalar = Register("m0"), step: Scalar = Immediate("step")) -> Scalar:
            result: Scalar = (pointer + sign * step * Bits.size) % WORD
            return result

    move("INCR_PTR", 1)
    move("DECR_PTR", -1)
