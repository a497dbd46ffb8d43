"""A test is a spec and a few lines of assembly, in which `<<right | wrong>>` marks where two twins differ."""

import re
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from verif.prove.equiv import equiv
from verif.prove.prover import prove
from verif.prove.subject import Subject
from verif.result import Options
from verif.spec import registry

_CHOICE = re.compile(r"<<(.*?)\|(.*?)>>", re.DOTALL)
_PRELUDE = r"""
.macro FIELDS registers:vararg
  .set field, 0
  .irp register, \registers
    ld32 \register, $mvertex_base, $mzero, field
    .set field, field + 1
  .endr
.endm
.macro REPEAT count, bundles=1
  .align 8
  {rpt \count, \bundles - 1; fnop}
.endm
.macro WORKER_ID register
  get \register, $WSR
  and \register, \register, 7
.endm
.macro SET_BYTE pointer
  and $m5, \pointer, 3
  shl $m5, $m5, 3
  andc $m6, \pointer, 3
  ld32 $m7, $m6, $mzero, 0
  setzi $m8, 255
  shl $m8, $m8, $m5
  or $m7, $m7, $m8
  st32 $m7, $m6, $mzero, 0
.endm
.text
.align 8
"""


def spec_of(entry="worker", stand_ins=(), **bounds):
    """Make a function into the spec of the code that `verdict` is given."""

    def declare(body):
        registry.vertex("start", registry.Source("codelet.S", stand_ins=stand_ins), entry=entry, bounds=bounds)(body)
        return registry.declared.pop()

    return declare


def _source(spec, code):
    return f"{_PRELUDE}.{'supervisor' if spec.entry == 'supervisor' else 'worker'}\n.globl start\nstart:\n{code}\n"


@contextmanager
def _saved(spec, code):
    """A root that has the code where the spec looks for it."""
    with TemporaryDirectory() as root:
        Path(root, spec.source).write_text(_source(spec, code))
        yield root


def verdict(spec, code, summaries=True, **bounds):
    with _saved(spec, code) as root:
        return prove(spec, Options(root=root, bounds=bounds, summaries=summaries))


def compared(spec, old, new):
    with _saved(spec, old) as old_root, _saved(spec, new) as root:
        return equiv(spec, Options(root=root), old_root, "old")


def assembled(spec, code, **bounds):
    with _saved(spec, code) as root:
        return Subject(spec, Options(root=root, bounds=bounds)).assemble()


def changed(code, text, instead):
    """The code, with twins that differ at the one place where it has `text`."""
    assert code.count(text) == 1
    return code.replace(text, f"<<{text} | {instead}>>")


def right(code):
    return _CHOICE.sub(r"\1", code)


def wrong(code):
    assert _CHOICE.search(code)
    return _CHOICE.sub(r"\2", code)


def line(spec, code, location):
    """The text at a location."""
    return _source(spec, code).splitlines()[location.line - 1].strip()


def explain(result):
    found = result.counterexample
    return f"{result.verdict}: {(found.fault, found.parameters) if found else (result.message, result.location)}"


def proved(spec, code, **options):
    result = verdict(spec, code, **options)
    assert result.verdict == "proved", explain(result)
    return result


def refuted(spec, code, kind, at=None, **options):
    """`at` is a part of the line that must be blamed."""
    result = verdict(spec, code, **options)
    assert result.verdict == "refuted", explain(result)
    fault = result.counterexample.fault
    assert fault.kind == kind, explain(result)
    assert at is None or at in line(spec, code, fault.location), explain(result)
    return result.counterexample


def twins(spec, code, kind, at=None, **options):
    """The right twin is proved, and the wrong one has this kind of fault. Returns its counterexample."""
    proved(spec, right(code), **options)
    return refuted(spec, wrong(code), kind, at, **options)


def not_proved(spec, code, **options):
    """For a fault that the interpreter may be unable to show."""
    proved(spec, right(code), **options)
    result = verdict(spec, wrong(code), **options)
    assert result.verdict in ("refuted", "unknown"), explain(result)
    return result
