"""popops::ForLoopCounter: step a counted loop, and say whether it goes on."""

from verif.spec import Field, InOut, Input, Int, Output, Scalar, Source, Type, UInt, View, codelet, template, vertex

NAMES = ("for_loop_counter_*",)
SOURCE = Source("lib/popops/codelets/asm/ForLoopCounter.S", poplibs=True)


@template(Int, UInt)
def counters(T: Type) -> None:
    @vertex(codelet("popops::ForLoopCounter", T), SOURCE, name=f"for_loop_counter_{T}", entry="supervisor")
    def for_loop_counter(
        count: View = InOut(T), limit: Scalar = Input(T), goes_on: View = Output(UInt), step: Scalar = Field(T)
    ) -> None:
        count[0] += step
        goes_on[0] = count[0] != limit
