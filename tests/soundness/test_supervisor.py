"""The supervisor, and the workers that it launches."""

import pytest
from twin_runs import not_proved, proved, refuted, right, spec_of, twins

from verif.spec import Field, InOut, Input, OnePtr, Output, UChar, UInt, unspecified, where

LAUNCH = """
    setzi $m1, work
    runall $m1, $m0, 0
"""


@spec_of("supervisor")
def seven_words(value=Field(UInt), out=Output(UInt, OnePtr, 7)):
    out[:] = value


OWN_WORD = """
.worker
work:
    FIELDS $m0, $m1
    WORKER_ID $m2
    stm32 $m0, $m1, $m2
    exitz $mzero
"""
STATE = """
    ld32 $m2, $m0, $mzero, 0
    ld32 $m3, $m0, $mzero, 1
"""
LAST_WORD = "st32 $m2, $m3, $mzero, 6"


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (f"{LAUNCH}; {LAST_WORD}; <<sync 2 | nop>>", "live-workers"),
        (f"{LAUNCH}; <<sync 2 | nop>>; {LAUNCH}; sync 2; {LAST_WORD}", "live-workers"),
        (f"{LAUNCH}; {LAST_WORD}; cmpeq $m4, $m2, 77; <<nop | brnz $m4, 1f>>; sync 2; 1:", "live-workers"),
        (f"{LAUNCH}; {LAST_WORD}; <<sync 2 | nop>>; st32 $m2, $m3, $mzero, 5; sync 2", "race"),
        (f"{LAUNCH}; <<sync 2 | nop>>; ld32 $m2, $m3, $mzero, 3; sync 2; {LAST_WORD}", "race"),
        (f"{LAUNCH}; sync 2; {LAST_WORD}; setzi <<$m8 | $m9>>, 0", "convention"),
        (f"add $sp, $sp, -16; {LAUNCH}; sync 2; {LAST_WORD}; add $sp, $sp, <<16 | 8>>", "convention"),
        (f"{LAUNCH}; sync 2; {LAST_WORD}; add $sp, $sp, -8; st32 $m2, $sp, <<1 | 2>>; add $sp, $sp, 8", "stray-write"),
        (f"{LAUNCH}; sync 2; {LAST_WORD}; <<nop | st32 $m2, $m0, $mzero, 0>>", "stray-write"),
    ],
    ids=[
        "return with live workers", "runall with live workers", "sync skipped for one value",
        "store to a live worker's word", "use of a live worker's word", "m9", "sp", "the caller's frame",
        "the vertex state",
    ],
)  # fmt: skip
def test_the_supervisor_keeps_its_rules(body, kind):
    twins(seven_words, f"{STATE}{body}\nbr $lr{OWN_WORD}", kind)


def test_the_supervisor_changes_a_state_that_live_workers_read():
    code = f"""{STATE}
        add $sp, $sp, -8
        st32 $m2, $sp, $mzero, 0
        st32 $m3, $sp, $mzero, 1
        mov $m0, $sp
        {LAUNCH}
        {LAST_WORD}
        <<sync 2 | nop>>
        st32 $mzero, $sp, $mzero, 0
        sync 2
        add $sp, $sp, 8
        br $lr
    {OWN_WORD}"""
    twins(seven_words, code, "race")


def test_a_second_launch_may_use_what_the_first_stored():
    @spec_of("supervisor")
    def rotate(data=InOut(UInt, OnePtr, 12)):
        data[:6] = data[:6] + 1
        data[6:11] = data[1:6]
        data[11] = 0

    code = f"""
        {LAUNCH}
        sync 2
        setzi $m1, <<second | work>>
        runall $m1, $m0, 0
        sync 2
        br $lr
    .worker
    work:
        FIELDS $m1
        WORKER_ID $m2
        ld32 $m0, $m1, $mzero, $m2
        add $m0, $m0, 1
        stm32 $m0, $m1, $m2
        exitz $mzero
    second:
        add $m3, $m2, 1
        cmpeq $m4, $m2, 5
        ld32 $m0, $m1, $mzero, $m3
        movnz $m0, $m4, $mzero
        add $m2, $m2, 6
        stm32 $m0, $m1, $m2
        exitz $mzero
    """
    twins(rotate, code, "wrong-output")


@pytest.mark.parametrize("keep", ["mov $m7, $m0", "st32 $m0, $mworker_base, $mzero, 0"])
def test_only_main_registers_and_scratch_last_between_launches(keep):
    restore = "nop" if keep.startswith("mov") else "ld32 $m7, $mworker_base, $mzero, 0"
    code = f"""{STATE}{LAST_WORD}{LAUNCH}
        sync 2
        setzi $m1, second
        runall $m1, $m0, 0
        sync 2
        br $lr
    .worker
    work:
        FIELDS $m0, $m1
        ld32 $a0, $mvertex_base, $mzero, 0
        {keep}
        exitz $mzero
    second:
        <<{restore} | mov $m7, $a0>>
        WORKER_ID $m2
        stm32 $m7, $m1, $m2
        exitz $mzero
    """
    twins(seven_words, code, "wrong-output")


def test_one_worker_or_another_stores_to_the_supervisors_stack():
    @spec_of("supervisor")
    def flag(n=Field(UInt), out=Output(UInt)):
        out[0] = where(n == 0, 0, 1)

    code = """
        ld32 $m2, $m0, $mzero, 0
        ld32 $m3, $m0, $mzero, 1
        add $sp, $sp, -8
        st32 $m2, $sp, $mzero, 0
        st32 $mzero, $sp, $mzero, 1
        setzi $m1, work
        runall $m1, $sp, 0
        sync 2
        ld32 $m2, $sp, $mzero, 1
        st32 $m2, $m3, $mzero, 0
        add $sp, $sp, 8
        br $lr
    .worker
    work:  // worker 0 answers if n is 0, and worker 1 if it is not
        FIELDS $m0
        WORKER_ID $m2
        cmpne $m0, $m0, $mzero
        cmpeq $m3, $m0, $m2
        brz $m3, 1f
        <<nop | setzi $m0, 1>>
        st32 $m0, $mvertex_base, $mzero, 1
    1:  exitz $mzero
    """
    twins(flag, code, "wrong-output")


def test_the_supervisor_writes_back_a_neighbour_that_it_read_before_the_sync():
    @spec_of("supervisor")
    def two(a=Output(UChar), b=Output(UChar)):
        a[:] = 255
        b[:] = 255

    code = f"""{STATE}{LAUNCH}
        andc $m6, $m2, 3
        <<sync 2 | nop>>
        ld32 $m7, $m6, $mzero, 0
        sync 2
        and $m5, $m2, 3
        shl $m5, $m5, 3
        setzi $m8, 255
        shl $m8, $m8, $m5
        or $m7, $m7, $m8
        st32 $m7, $m6, $mzero, 0
        br $lr
    .worker
    work:
        FIELDS $m0, $m1
        WORKER_ID $m2
        brnz $m2, 1f
        SET_BYTE $m1
    1:  exitz $mzero
    """
    twins(two, code, "race", at="ld32 $m7")


def test_a_racy_value_that_is_kept_for_the_next_launch():
    @spec_of("supervisor")
    def spec(out=Output(UInt, OnePtr, 6)):
        out[:] = unspecified

    code = f"""{LAUNCH}
        sync 2
        setzi $m1, second
        runall $m1, $m0, 0
        sync 2
        br $lr
    .worker
    work:
        FIELDS $m1
        WORKER_ID $m2
        ld32 $m0, $m1, $mzero, <<$m2 | 0>>
        stm32 $m2, $m1, $m2
        exitz $mzero
    second:
        stm32 $m0, $m1, $m2
        exitz $mzero
    """
    twins(spec, code, "race", at="ld32")


# One worker at a time

RUN = """
    setzi $m4, 0x4C000
    sub $m0, $m0, $m4
"""


@spec_of("supervisor")
def pair(a=Input(UInt), out=Output(UInt, OnePtr, 2)):
    out[:] = a


def two_runs(between, first, second):
    return f"""{RUN}
        setzi $m1, first
        run $m1, $m0, 0
        {between}
        setzi $m1, second
        run $m1, $m0, 0
        sync 2
        br $lr
    .worker
    first:
        FIELDS $m0, $m1
        ld32 $m0, $m0, $mzero, 0
        st32 $m0, $m1, $mzero, 0
        {first}
        exitz $mzero
    second:
        {second}
        st32 $m0, $m1, $mzero, 1
        exitz $mzero
    """


RELOAD = "FIELDS $m0, $m1; ld32 $m0, $m0, $mzero, 0"


def test_two_runs_store_to_one_word():
    twins(pair, two_runs("<<sync 2 | nop>>", "st32 $m0, $m1, $mzero, 1", RELOAD), "race")


def test_a_run_uses_what_a_live_one_stores():
    twins(pair, two_runs("<<sync 2 | nop>>", "", "FIELDS $m0, $m1; ld32 $m0, $m1, $mzero, 0"), "race")


def test_a_run_may_get_another_worker_than_the_last():
    not_proved(pair, two_runs("sync 2", "", f"<<{RELOAD} | nop>>"))


def test_a_run_may_get_the_same_worker_as_the_last():
    compare = "FIELDS $m0, $m1; ld32 $m2, $m1, $mzero, 1; cmpeq $m2, $m2, $mworker_base; ld32 $m0, $m0, $mzero, 0"
    code = two_runs("sync 2", "st32 $mworker_base, $m1, $mzero, 1", f"{compare}; <<nop | add $m0, $m0, $m2>>")
    not_proved(pair, code)


def test_a_run_may_get_any_worker():
    code = two_runs("sync 2", "", f"{RELOAD}; WORKER_ID $m2; cmpeq $m2, $m2, <<6 | 3>>; add $m0, $m0, $m2")
    twins(pair, code, "wrong-output")


def test_a_return_with_a_live_run():
    code = two_runs("sync 2", "", RELOAD)
    proved(pair, right(code))
    refuted(pair, code.replace("sync 2\n        br", "br"), "live-workers")
