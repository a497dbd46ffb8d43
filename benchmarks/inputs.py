"""Source trees that the benchmarks make for themselves."""

import re
import shutil
import tempfile
from pathlib import Path

from benchmarks.measure import Bench
from verif.prove.catalog import built_in

_SHORT_FILL = """\
.globl {symbol}
{symbol}:
  ld32 $m0, $mvertex_base, $mzero, 0
  ld32 $m1, $mvertex_base, $mzero, 1
  ld32 $m2, $mvertex_base, $mzero, 2
  add $m2, $m2, -2
1:
  st32step $m0, $mzero, $m1+=, 1
  brnzdec $m2, 1b
  exitz $mzero
"""


def rewritten(bench: Bench, name: str, text: str) -> Path:
    """A copy of the real sources, with `text` as the file of the spec `name`."""
    [spec] = built_in(name)
    tree = Path(tempfile.mkdtemp(dir=bench.scratch))
    shutil.copytree(bench.root / "lib", tree / "lib", copy_function=shutil.copyfile)
    for folder in (path for path in tree.rglob("*") if path.is_dir()):
        folder.chmod(0o700)  # the original may be read-only
    (tree / "include").symlink_to(bench.root / "include")
    (tree / spec.source).write_text(text, encoding="utf-8")
    return tree


def with_bug(bench: Bench, name: str, pattern: str, replacement: str) -> Path:
    """A copy of the real sources, with the first match of `pattern` replaced in the file of the spec `name`."""
    [spec] = built_in(name)
    text = (bench.root / spec.source).read_text(encoding="utf-8")
    return rewritten(bench, name, re.sub(pattern, replacement, text, count=1, flags=re.MULTILINE))


def short_fill(bench: Bench) -> Path:
    """A tree whose `fill_int` misses its last element, at every size."""
    [spec] = built_in("fill_int")
    return rewritten(bench, spec.name, _SHORT_FILL.format(symbol=spec.symbol))


def long_source(bench: Bench, lines: int) -> Path:
    path = bench.scratch / f"long_{lines}.S"
    body = (f"step{number}: add $m{number % 10}, $m1, STEP * {number % 100}" for number in range(lines))
    path.write_text("\n".join(["#define STEP 4", *body]), encoding="utf-8")
    return path
