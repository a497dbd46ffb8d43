"""What the model takes on trust. Graphcore documents everything that is not listed here.

An inferred fact comes from reading Graphcore's toolchain and libraries: a proof is only as good as those it used.
An undocumented fact is a gap: a proof holds however the hardware fills it.
"""

INFERRED = {
    "memory-map": "Tile memory is 624 KiB from 0x4C000, and is interleaved from 0x80000.",
    "access-faults": "A misaligned or unmapped access raises an exception; the address is never rounded.",
    "dropped-load": "A load into a zero register still makes its access.",
    "bundle-reads-first": "Both halves of a bundle read their operands before either writes.",
    "context-modes": "The supervisor cannot run bundles or use a-registers, and a worker cannot launch workers.",
    "kept-registers": "A worker's m0-m11 and scratch memory survive from its exit to its next launch.",
    "abs-minimum": "`abs` of the most negative number is 0.",
    "conditional-move": "`movz` and `movnz` are one instruction, which copies when its condition is not zero.",
    "sign-count": "`cms` counts the bits below the sign bit that repeat it.",
    "lane-order": "The sort, shuffle, roll and swap instructions order their lanes as Graphcore's code needs.",
    "sign-branches": "`brneg` and `brpos` test bit 31 alone, so `brpos` is taken for zero.",
    "call-link": "`call` links the address after itself, or after its bundle.",
    "rpt-count": "`rpt` reads its count once and leaves the register unchanged.",
    "csr-layout": "Control registers have the indices and fields on IPU2 that they have on IPU1.",
    "local-sync": "`sync` with zone 2 waits until every worker has exited.",
    "packed-addresses": "`tapack` keeps 21 bits of three addresses, and 2-bit selectors pick 10-bit strides for them.",
    "bank-conflict": "The accesses of one instruction must go to different memory banks.",
    "wide-load": "A 128-bit load works only in interleaved memory.",
    "delta-loads": "The `ldd16` loads add the old delta to the base, then fetch the next delta.",
    "float-arithmetic": "An operation is one function in every lane and vector width; `add` and `mul` commute; "
    "`sub` of +0 and a normal number, in either order, or of two +0, is exact.",
    "float-compare": "A comparison follows IEEE 754, infinite halves included, and gives all ones or zero per lane.",
    "exp-of-zero": "`exp` of +0 is exactly 1, and `sigm` of +0 exactly 0.5.",
    "float-min-max": "`min` and `max` skip one quiet NaN, and `clamp` is the min of the max.",
    "float-convert": "Conversions keep lane order, and round alike in every width and out of the accumulators.",
    "float-class": "The class of a quiet NaN, and of nothing else, is 2.",
    "accumulators": "Accumulating instructions use the even accumulators, in lane order, as Graphcore's code needs.",
}

UNDOCUMENTED = {
    "shift-by-32": "The result of a shift by 32 or more.",
    "rpt-limit": "What `rpt` does with a count above the target's limit. It is taken to fault.",
    "undefined-register": "The value read from m14 or a8-a13.",
    "status-bits": "The bits of `$WSR` above the worker's id.",
    "cycle-count": "The value of the cycle counter.",
    "float-status": "The exception flags in `$FP_STS`.",
    "step-overlap": "Which value wins when a post-incremented register is also the one loaded or stored.",
    "sort8": "The order of the bytes that `sort8` gives.",
    "load-twice": "Whether one instruction may load twice from one address. It is taken to fault.",
    "run-context": "Which idle worker `run` starts.",
    "clobbered": "What a closed routine leaves in the registers, stack and outputs that its stand-in gives no value.",
    "float-details": "NaN payloads, single-precision subnormals, the order of zeros, arithmetic on infinite "
    "halves, the accuracy of transcendental functions and rounding inside accumulators. Each is some "
    "fixed function of the operands.",
}

# Every proof relies on these. `Definition.fact` names the one that an instruction adds.
ALWAYS = ("memory-map", "access-faults", "dropped-load", "bundle-reads-first", "context-modes")

FACTS = INFERRED | UNDOCUMENTED
