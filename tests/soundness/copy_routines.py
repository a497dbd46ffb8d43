"""Assembly that copies elements, with a path for each alignment, and a loop that does so for chosen lines."""

# Each copy takes $m2 elements from $m1 to $m0, and may change $m0-$m5.
COPY_WORDS = """
    REPEAT $m2, 2
    {ld32step $m3, $mzero, $m1+=, 1; fnop}
    {st32step $m3, $mzero, $m0+=, 1; fnop}
"""
COPY_HALVES = """
    and $m3, $m0, 2
    brz $m3, 11f
    andc $m0, $m0, 3
    ldz16 $m3, $m0, $mzero, 0
    ldz16step $m4, $mzero, $m1+=, 1
    sort4x16lo $m3, $m3, $m4
    st32step $m3, $mzero, $m0+=, 1
    add $m2, $m2, -1
11: shr $m5, $m2, 1
    and $m3, $m1, 2
    brnz $m3, 12f
    REPEAT $m5, 2
    {ld32step $m3, $mzero, $m1+=, 1; fnop}
    {st32step $m3, $mzero, $m0+=, 1; fnop}
    bri 13f
12: REPEAT $m5, 4
    {ldz16step $m3, $mzero, $m1+=, 1; fnop}
    {ldz16step $m4, $mzero, $m1+=, 1; fnop}
    {sort4x16lo $m3, $m3, $m4; fnop}
    {st32step $m3, $mzero, $m0+=, 1; fnop}
13: and $m2, $m2, 1
    brz $m2, 14f
    ldz16 $m3, $m1, $mzero, 0
    ldz16 $m4, $m0, $mzero, 1
    sort4x16lo $m3, $m3, $m4
    st32 $m3, $m0, $mzero, 0
14:
"""
_ONE_BYTE = """
    and $m5, $m0, 3
    shl $m5, $m5, 3
    setzi $m3, 255
    shl $m3, $m3, $m5
    andc $m4, $m0, 3
    ld32 $m4, $m4, $mzero, 0
    andc $m4, $m4, $m3
    ldz8step $m3, $mzero, $m1+=, 1
    shl $m3, $m3, $m5
    or $m4, $m4, $m3
    andc $m5, $m0, 3
    st32 $m4, $m5, $mzero, 0
    add $m0, $m0, 1
"""
COPY_BYTES = f"""
    .rept 3
    and $m3, $m0, 3
    brz $m3, 11f
    {_ONE_BYTE}
    add $m2, $m2, -1
    brz $m2, 14f
    .endr
11: shr $m5, $m2, 2
    bri 13f
12: ldz8step $m3, $mzero, $m1+=, 1
    .irp place, 8, 16, 24
    ldz8step $m4, $mzero, $m1+=, 1
    shl $m4, $m4, \\place
    or $m3, $m3, $m4
    .endr
    st32step $m3, $mzero, $m0+=, 1
13: brnzdec $m5, 12b
    and $m2, $m2, 3
    .rept 3
    brz $m2, 14f
    {_ONE_BYTE}
    add $m2, $m2, -1
    .endr
14:
"""


def chosen_lines(kind, copy, scatters):
    """Line n of the `few` goes from or to the line of the table that offset n names, if there is one."""
    table, few = ("$m0", "$m1") if scatters else ("$m1", "$m0")
    shift = kind.size.bit_length() - 1
    return f"""
        FIELDS $m6, $m7, $m8, $m9, $m10, $m11
        bri 3f
    1:  ld32step $m3, $mzero, $m6+=, 1
        shl $m5, $m11, {shift}
        mov {few}, $m9
        add $m9, $m9, $m5
        cmpult $m4, $m3, $m10
        brz $m4, 3f
        mul $m3, $m3, $m5
        add {table}, $m8, $m3
        mov $m2, $m11
        {copy}
    3:  brnzdec $m7, 1b
        exitz $mzero
    """
