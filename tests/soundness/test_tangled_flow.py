"""Code whose blocks jump to one another at random: no path may be lost, whatever shape its loops have."""

from random import Random

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from twin_runs import proved, refuted, spec_of

from verif.spec import Field, Output, UInt, where

_INPUTS = range(8)


def tangle(random):
    """Some code, and the function that it computes. Each block spends one unit of fuel, so it ends."""
    count, fuel = random.randint(2, 5), random.randint(2, 6)
    blocks = [
        (random.choice([1, 1, 3]), random.randrange(5), random.choice([1, 2, 4]), random.randrange(count))
        for _ in range(count)
    ]
    lines = ["FIELDS $m1, $m0", f"and $m2, $m0, {(slack := random.choice([0, 1, 3]))}", f"add $m2, $m2, {fuel}"]
    for number, (factor, step, mask, target) in enumerate(blocks):
        lines += [f"block{number}: brz $m2, done", "add $m2, $m2, -1", f"mul $m0, $m0, {factor}"]
        lines += [f"add $m0, $m0, {step}", f"and $m3, $m0, {mask}", f"brz $m3, block{target}"]

    def function(n):
        at = 0
        for _ in range(fuel + (n & slack)):
            if at < count:
                factor, step, mask, target = blocks[at]
                n = n * factor + step
                at = at + 1 if n & mask else target
        return n

    return "\n".join([*lines, "done: st32 $m0, $m1, $mzero, 0", "exitz $mzero"]), function


def table(results):
    @spec_of(n=(_INPUTS[0], _INPUTS[-1]))
    def spec(out=Output(UInt), n=Field(UInt, "n")):
        out[0] = sum(where(n == key, result, 0) for key, result in enumerate(results))

    return spec


def check(seed, summaries):
    random = Random(seed)
    code, function = tangle(random)
    results, odd = [*map(function, _INPUTS)], random.choice(_INPUTS)
    proved(table(results), code, summaries=summaries)
    results[odd] += 1
    assert refuted(table(results), code, "wrong-output", summaries=summaries).parameters == {"n": odd}


@settings(max_examples=15, phases=[Phase.generate])
@given(st.integers(0, 36), st.booleans())
def test_every_path_through_a_tangle_is_followed(seed, summaries):
    check(seed, summaries)
