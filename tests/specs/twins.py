"""Buggy twins of the bundled codelets: each is a change to one line.

To see one refuted:

    python tests/specs/twins.py odd-block /tmp/buggy
    verif prove fill_bool --root /tmp/buggy
"""

import argparse
from typing import NamedTuple

from source_edits import Edit, edited_root


class Twin(NamedTuple):
    spec: str
    edit: Edit
    kind: str  # of the fault
    least: dict  # the least failing value of some of the bounds


TWINS = {
    "odd-block": Twin(
        "fill_bool", Edit("sub $blocks, $blocks, $test", "mov $blocks, $test"), "wrong-output", {"size": 8}
    ),
    "long-mask": Twin("fill_bool", Edit("andc $mask, $mask, $test", "nop"), "stray-write", {"size": 1}),
    "lost-skew": Twin("fill_bool", Edit("add $left, $left, $skew", "nop"), "wrong-output", {"size": 1}),
    "swapped-halves": Twin(
        "fill_half", Edit("hi $halves, $value32, $halves", "hi $halves, $halves, $value32"), "stray-write", {"size": 1}
    ),
    "unaligned-blocks": Twin("fill_float", Edit("and $test, $cursor, 4", "zero $test"), "misaligned", {"size": 2}),
    "half-a-value": Twin("fill_longlong", Edit("ld64 $value64", "ld32 $value32"), "wrong-output", {"size": 1}),
    "lost-row": Twin(
        "fill2d_int", Edit(r"bri .Lmore_rows\@", r"brnzdec $rows, .Lmore_rows\@"), "wrong-output", {"rows": 1}
    ),
    "odd-row": Twin(
        "scaled_add_2d_int", Edit("sub $length, $length, $part", "mov $length, $part"), "wrong-output", {"size": 1}
    ),
    "adds-instead": Twin("scaled_subtract_2d_uint", Edit("VERTEX sub", "VERTEX add"), "wrong-output", {"size": 1}),
    "rounded-down": Twin("divide_by_worker_0", Edit("0xAAAAB", "0xAAAAA"), "wrong-output", {"n": 1}),
    "unclamped-range": Twin("get_worker_range", Edit(r"min \end, \end, \n", "nop"), "wrong-output", {"n": 1}),
    "wrong-grain": Twin("split_between_workers_24", Edit(r"\quotient, 2", r"\quotient, 1"), "wrong-output", {"n": 12}),
    "shared-word": Twin("multi_copy_half", Edit("LOG2_GRAIN 1", "LOG2_GRAIN 0"), "race", {"size": 7}),
    "early-return": Twin("sparse_multi_slice_float", Edit("sync TEXCH_SYNCZONE_LOCAL", "nop", 1), "live-workers", {}),
    "wrong-half": Twin(
        "sparse_multi_slice_half", Edit("brnz $reciprocal", "brz $reciprocal"), "wrong-output", {"offsets": 1}
    ),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a source root that holds a buggy twin of a bundled codelet.")
    parser.add_argument("twin", choices=TWINS)
    parser.add_argument("folder")
    arguments = parser.parse_args()
    twin = TWINS[arguments.twin]
    print(f"verif prove {twin.spec} --root {edited_root(arguments.folder, twin.spec, twin.edit)}")
