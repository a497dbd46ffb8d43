import pytest
from replay_cases import OUT, execute, output, where

from verif.errors import Undecided

ANYTHING = output(bytes(32), unspecified=((0, 32),))
ID = "get $m0, $WSR; and $m0, $m0, 7"


def multi(code):
    """`code` starts on line 2, with the worker's id in $m0."""
    return execute(f"{ID}\n{code}\nexitz $mzero", ANYTHING, entry="multi")


def supervised(supervisor, worker="nop", out=ANYTHING, **fields):
    """The supervisor's code is on line 2, and the workers' on line 4."""
    code = f""".supervisor; setzi $m1, work
        {supervisor}
        br $lr; .worker; work: {ID}
        {worker}
        exitz $mzero"""
    return execute(code, out, entry="supervisor", **fields)


RUNALL, SYNC = "runall $m1, $m0, 0", "sync 2"
OWN_WORD = "stm32 $m0, $mvertex_base, $m0"


def test_workers_with_a_word_each_do_not_race():
    outcome = multi(OWN_WORD)
    assert where(outcome) is None
    assert [outcome.writers[OUT + 4 * n].context for n in range(6)] == list(range(6))


def test_rewriting_the_other_half_of_a_word_is_a_race():
    fault = multi("shr $m1, $m0, 1\nld32 $m2, $mvertex_base, $m1\nstm32 $m2, $mvertex_base, $m1").fault
    assert (fault.kind, fault.address, fault.context, fault.other_context) == ("race", OUT, 1, 0)
    assert (fault.location.line, fault.other_location.line) == (4, 4)


@pytest.mark.parametrize("neighbour", [1, -1], ids=["load first", "store first"])
@pytest.mark.parametrize(
    ("use", "races"),
    [("nop", False), ("and $m2, $m2, 0; add $m0, $m0, $m2", False), ("st32 $m2, $mworker_base, 0", True)],
)
def test_a_load_of_a_neighbours_word_races_only_if_it_is_used(neighbour, use, races):
    outcome = multi(f"add $m1, $m0, {neighbour}\nld32 $m2, $mvertex_base, $m1\n{use}\n{OWN_WORD}")
    assert where(outcome) == (("race", 3) if races else None)
    if races:
        assert (outcome.fault.other_location.line, outcome.fault.other_context) == (
            5,
            outcome.fault.context + neighbour,
        )


def test_a_race_is_found_when_only_the_stored_value_changes_a_branch():
    code = f"ld32 $m2, $mvertex_base, 3\ncmpeq $m2, $m2, 3\nbrz $m2, 1f\nnop\n1: {OWN_WORD}"
    outcome = execute(f"{ID}; cmpult $m3, $m0, 4; brz $m3, 1f\n{code}\nexitz $mzero", ANYTHING, entry="multi")
    assert where(outcome) == ("race", 2)


def test_the_load_that_matters_is_the_one_named():
    code = f"ld32 $m2, $mvertex_base, 1\nldz8 $m3, $mvertex_base, 9\nst32 $m3, $mworker_base, 0\n{OWN_WORD}"
    outcome = multi(code)
    assert (where(outcome), outcome.fault.address, outcome.fault.other_context) == (("race", 3), OUT + 9, 2)


@pytest.mark.parametrize(
    ("supervisor", "fault"),
    [
        (f"{RUNALL}; {SYNC}; {RUNALL}; {SYNC}", None),
        (f"{RUNALL}", ("live-workers", 3)),
        (f"{RUNALL}; {RUNALL}; {SYNC}", ("live-workers", 2)),
        (f"st32 $m0, $m0, 0; {RUNALL}; {SYNC}; st32 $m0, $m0, 0", None),
        (f"{RUNALL}; st32 $m0, $m0, 0; {SYNC}", ("race", 2)),
        (f"{RUNALL}; ld32 $m2, $m0, 0; {SYNC}", None),
        (f"{RUNALL}; ld32 $m2, $m0, 0; {SYNC}; st32 $m2, $m0, 7", ("race", 2)),
        ("setzi $m7, 1; setzi $m8, 1; mov $m2, $lr; zero $lr; br $m2", None),
        ("setzi $m9, 1", ("convention", 3)),
        ("add $sp, $sp, -8", ("convention", 3)),
        ("add $m1, $m1, 12; br $m1", ("invalid-instruction", 5)),  # to the workers' exit
        (f"add $m1, $m1, 2; {RUNALL}", ("bad-jump", 2)),
    ],
)
def test_supervisor(supervisor, fault):
    assert where(supervised(supervisor, OWN_WORD)) == fault


@pytest.mark.parametrize(("order", "fault"), [("{sync}; {store}", None), ("{store}; {sync}", ("race", 4))])
def test_the_supervisor_may_not_change_what_workers_use(order, fault):
    supervisor = f"{RUNALL}; " + order.format(sync=SYNC, store="st32 $m0, $m0, 7")
    assert where(supervised(supervisor, "ld32 $m2, $mvertex_base, 7; stm32 $m2, $mvertex_base, $m0")) == fault


def test_a_relaunch_keeps_m_registers_and_scratch_but_not_a_registers():
    worker = "add $m5, $m5, 1; not $a0, $a0; ld32 $m6, $mworker_base, 0; add $m6, $m6, 2; st32 $m6, $mworker_base, 0"
    registers = supervised(f"{RUNALL}; {SYNC}; {RUNALL}; {SYNC}", worker).registers[3]
    assert (registers[5], registers[6], registers[16]) == (2, 4, 0xFFFFFFFF)


def test_a_worker_may_write_the_supervisors_stack():
    assert where(supervised(f"add $m0, $sp, -24; {RUNALL}; {SYNC}", OWN_WORD)) is None


def test_run_starts_the_chosen_idle_worker():
    one = f"setzi $m0, {OUT - 0x4C000}; run $m1, $m0, 0"
    outcome = supervised(
        f"{one}; st32 $m0, $sp, $m4, 0; {one}; {SYNC}", OWN_WORD, registers={4: 2**32 - 8}, choices={"run-context": 5}
    )
    assert where(outcome) is None
    assert {writer.context for writer in outcome.writers.values()} == {5, 0, 6}
    with pytest.raises(Undecided):
        supervised(f"{RUNALL}; {one}")
