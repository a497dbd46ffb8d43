"""A write that stands for every pass of some loops, against making each of its stores."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from verif import terms as t
from verif.buffer import Buffer
from verif.engine.writes import Passes, Write
from verif.errors import Location

OUT, HERE = Buffer("out", "output", "uint", 4, 4), Location("codelet.S", 1)
small, totals = st.integers(-4, 4), st.integers(0, 4)


def loop(facts, total):
    counter = t.var("pass", 0, 7)
    return Passes(counter, total, facts, ()), facts.choose(t.within(counter, 0, total))


@settings(max_examples=150)
@given(small, small, st.integers(1, 3), totals, st.integers(0, 4))
def test_a_strided_write_covers_the_cells_that_its_passes_store_to(start, stride, width, total, skipped):
    passes, facts = loop(t.Facts(), total)
    i = passes.counter
    values = tuple(10 * i + lane for lane in range(width))
    write = Write(OUT, 0, start + stride * i, values, facts.choose(t.ne(i, skipped)), HERE).repeated(passes)
    assert write is not None or abs(stride) < width
    assert write is None or abs(stride) >= width or len(set(range(total)) - {skipped}) < 2
    if write is not None:
        stores = product(set(range(total)) - {skipped}, range(width))
        expected = {start + stride * n + lane: 10 * n + lane for n, lane in stores}
        index = t.var("index", -30, 30)
        content, early = write.over(0, index, -1), write.covers(0, index, 2)
        for cell in range(-24, 24):
            assert write.over(0, cell, -1) == t.evaluate(content, {index: cell}) == expected.get(cell, -1)
            assert t.evaluate(early, {index: cell}) == (expected.get(cell, 99) < 20)


@settings(max_examples=60)
@given(small, small.filter(bool), totals, small.filter(bool), small)
def test_a_loop_over_rows_may_give_each_its_own_start_and_length(first, step, rows, stride, slant):
    outer, facts = loop(t.Facts(), rows)
    inner, facts = loop(facts, outer.counter % 3 + 1)
    r, i = outer.counter, inner.counter
    write = Write(OUT, first + step * r, slant * r + stride * i, (10 * r + i,), facts, HERE)
    write = write.repeated(inner).repeated(outer)
    expected = {(first + step * n, slant * n + stride * m): 10 * n + m for n in range(rows) for m in range(n % 3 + 1)}
    for row, cell in {
        (row + up, cell + on) for row, cell in [(0, 0), *expected] for up in (-1, 0, step) for on in (-1, 0, stride)
    }:
        assert write.over(row, cell, -1) == expected.get((row, cell), -1)


@settings(max_examples=60)
@given(small, small.filter(bool), totals, st.integers(1, 4), st.integers(0, 4))
def test_nested_loops_over_one_row_are_one_loop(start, stride, chunks, chunk, made):
    outer, facts = loop(t.Facts(), chunks)
    inner, facts = loop(facts, made := min(made, chunk))
    r, i = outer.counter, inner.counter
    write = Write(OUT, 0, start + stride * (chunk * r + i), (10 * r + i,), facts, HERE)
    write = write.repeated(inner).chunked(outer, chunk)
    expected = {start + stride * (chunk * n + m): 10 * n + m for n in range(chunks) for m in range(made)}
    for cell in range(-90, 90) if write else expected:
        assert write.over(0, cell, -1) == expected.get(cell, -1)
        assert write.covers(0, cell, 2) == (expected.get(cell, 99) < 20)


def test_a_write_whose_pass_cannot_be_told_from_its_cell_has_no_summary():
    outer, facts = loop(t.Facts(), 4)
    inner, facts = loop(facts, 4)
    r, i = outer.counter, inner.counter
    assert Write(OUT, 0, i + i // 2, (0,), facts, HERE).repeated(inner) is None
    assert Write(OUT, i % 2, i // 2, (0,), facts, HERE).repeated(inner) is None
    assert Write(OUT, r + i, 0, (0,), facts, HERE).repeated(inner).repeated(outer) is None
    assert Write(OUT, 0, r + i, (0,), facts, HERE).repeated(inner).repeated(outer) is None
