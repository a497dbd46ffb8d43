"""Prove a built-in spec against a copy of its source with a small change."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

from verif.prove.catalog import built_in
from verif.prove.limit import limit
from verif.prove.prover import prove
from verif.result import Options
from verif.specs import BUNDLED


class Edit(NamedTuple):
    """Replace an occurrence of `old`, outside comments.

    In `old`, a space stands for any spacing and `...` for any text. In `new`, `@@` stands for what `old` matched.
    """

    old: str
    new: str
    occurrence: int = 0

    def applied(self, text):
        pattern = r"\s*".join(".*?" if word == "..." else re.escape(word) for word in self.old.split())
        code = re.sub(r"//.*", lambda comment: " " * len(comment[0]), text)
        start, end = list(re.finditer(pattern, code, re.DOTALL))[self.occurrence].span()
        return text[:start] + self.new.replace("@@", text[start:end]) + text[end:]


def spec_named(name):
    (spec,) = built_in(name)
    return spec


def edited_root(folder, name, *edits, root=None):
    """Make `folder` a source root for a spec: a copy of `root`, or else of the bundled codelets, with the edits."""
    spec = spec_named(name)
    file = Path(folder, spec.source)
    original = Path(root, spec.source) if root else Path(BUNDLED, spec.bundled)
    file.parent.mkdir(parents=True, exist_ok=True)
    for source in original.parent.glob("*.h.S"):
        shutil.copyfile(source, file.with_name(source.name))
    if root:
        for source in original.parents[2].glob("*.hpp"):
            shutil.copyfile(source, file.parents[2] / source.name)
    text = original.read_text(encoding="utf-8")
    for edit in edits:
        text = edit.applied(text)
    file.write_text(text, encoding="utf-8")
    return folder


def _options(root, bounds):
    ranges = {name: bound if isinstance(bound, tuple) else (bound, bound) for name, bound in bounds.items()}
    return Options(root=root and str(root), bounds=ranges)


def outcome(name, root=None, **bounds):
    """A bound is a pair, or one value."""
    return prove(spec_named(name), _options(root, bounds))


def proved(name, root=None, **bounds):
    """Assert that a spec holds."""
    result = outcome(name, root, **bounds)
    assert result.verdict == "proved", _why(result)
    return result


def refuted(name, root=None, **bounds):
    """Assert that a spec fails, and return the counterexample."""
    result = outcome(name, root, **bounds)
    assert result.verdict == "refuted", _why(result)
    return result.counterexample


def largest(name, bound, root=None, **bounds):
    """The limit of one bound, having checked that the failure is just above it."""
    result = limit(spec_named(name), bound, _options(root, bounds))
    assert result.verdict == "proved", _why(result)
    assert result.counterexample.parameters[bound] == result.extra["limit"] + 1
    return result.extra["limit"]


def line_at(location):
    return Path(location.path).read_text(encoding="utf-8").splitlines()[location.line - 1]


def _why(result):
    found = result.counterexample
    return f"{result.verdict}: {(found.parameters, found.fault) if found else (result.message, result.location)}"
