"""Known failures, so that a gate can be adopted while bugs are open. It passes only if the failures are just these."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any

from verif.errors import InputError
from verif.prove import files
from verif.prove.catalog import Catalog
from verif.result import Result

FORMAT = 1


class Baseline:
    def __init__(self, path: str, catalog: Catalog, update: bool = False) -> None:
        """With `update`, every failure becomes a known one, and `save` records that."""
        self._path = path
        self._update = update
        if update:
            files.check_writable(path)
        self._known = _read(path) if os.path.exists(path) or not update else {}
        for name in list(self._known):
            if not catalog.broken and not catalog.matching(name):
                if not update:
                    raise InputError(f"{path} lists {name!r}, which is no longer a spec; run with --update-baseline")
                del self._known[name]

    def mark(self, result: Result) -> Result:
        """Set `extra["baseline"]` to "known", "new" or "gone", where one of them applies."""
        entry = self._known.get(result.name)
        if result.counterexample:
            # Not the line, which moves whenever the file is edited.
            failure = {"kind": result.counterexample.fault.kind, "parameters": result.counterexample.parameters}
            if self._update:
                entry = self._known[result.name] = {**(entry or {}), **failure}
            result.extra["baseline"] = "known" if entry and entry == entry | failure else "new"
        elif entry and result.verdict == "proved":
            if self._update:
                del self._known[result.name]
            else:
                result.extra["baseline"] = "gone"
        return result

    def save(self) -> None:
        if self._update:
            document = {"format": FORMAT, "failures": dict(sorted(self._known.items()))}
            files.write(self._path, json.dumps(document, indent=1, ensure_ascii=False) + "\n")


def remarks(results: Iterable[Result]) -> list[str]:
    """A line for each way in which results stand to the baseline."""
    marked = [(result.extra.get("baseline"), result.name) for result in results]
    headings = {
        "known": "known failures",
        "new": "not in the baseline",
        "gone": "now proved, so run with --update-baseline",
    }
    names = {state: " ".join(name for mark, name in marked if mark == state) for state in headings}
    return [f"{heading}: {names[state]}" for state, heading in headings.items() if names[state]]


def _read(path: str) -> dict[str, dict[str, Any]]:
    try:
        with open(path, encoding="utf-8-sig") as stream:
            document = json.load(stream)
    except OSError as error:
        raise InputError(f"cannot read the baseline {path}: {error.strerror}; --update-baseline writes one") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"the baseline {path} is not JSON: {error}") from None
    failures = document.get("failures") if isinstance(document, dict) and document.get("format") == FORMAT else None
    if not isinstance(failures, dict) or not all(
        isinstance(entry, dict) and {"kind", "parameters"} <= entry.keys() for entry in failures.values()
    ):
        raise InputError(f'the baseline {path} needs "format": {FORMAT}, and a kind and parameters for each failure')
    return failures
