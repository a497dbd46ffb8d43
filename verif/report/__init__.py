"""Views of results. Each format is a module with a `render` function, imported when it is first used."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence

    from verif.result import Result


class Format:
    """A kind of report file. `root` is the source tree that the results' paths are relative to."""

    def __init__(self, module: str, description: str) -> None:
        self._module = module
        self.description = description

    def __call__(self, results: list[Result], root: str | None = None) -> str:
        text: str = import_module(f"{__name__}.{self._module}").render(results, root)
        return text


FORMATS = {
    "json": Format("as_json", "results as JSON"),
    "junit": Format("as_junit", "JUnit XML, one test for each spec"),
    "sarif": Format("as_sarif", "SARIF 2.1.0, which marks faulty lines in a pull request"),
    "markdown": Format("as_markdown", "a Markdown summary for a CI job's page"),
    "html": Format("as_html", "one offline page with sources, memory and traces"),
}


def bug_files(result: Result, out_dir: str, root: str | None = None, specs: Sequence[str] = ()) -> dict[str, str]:
    """The text of a refutation's counterexample, bug report and regression test, by path; else nothing.

    `specs` are the user's spec files and folders. Records the counterexample's path in its `file`, so that later
    reports can point to it.
    """
    if result.counterexample is None:
        return {}
    from verif.report import bug

    return bug.files(result, result.counterexample, out_dir, root, specs)
