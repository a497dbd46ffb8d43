"""Makes each spec a pytest item. pytest loads this wherever verif is installed, so it imports verif only on use."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from verif.config import Settings
    from verif.prove.plan import Plan


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("verif", "proofs of the specs that a collected verif.toml selects")
    group.addoption("--verif-no-cache", action="store_true", help="use no saved proofs")
    group.addoption("--verif-root", metavar="DIR", help="the source tree, in place of `root` in verif.toml")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "verif: the proof of a spec")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return Project.from_parent(parent, path=file_path) if file_path.name == "verif.toml" else None


class Project(pytest.File):
    """A verif.toml. Its items share one worker, which remembers what it has assembled."""

    settings: Settings
    plan: Plan

    def collect(self) -> Iterator[pytest.Item]:
        from verif import config
        from verif.errors import InputError
        from verif.prove.baseline import Baseline
        from verif.prove.plan import plan

        root = self.config.getoption("verif_root")
        try:
            self.settings = settings = config.settings(
                self.path,
                root=root and self.config.invocation_params.dir / root,
                cache=False if self.config.getoption("verif_no_cache") else None,
            )
            self.plan = plan(settings, settings.selection())
            self.baseline = Baseline(settings.baseline, self.plan.catalog) if settings.baseline else None
            jobs = self.plan.complete()
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for index, job in enumerate(jobs):
            yield Proof.from_parent(self, name=job.spec.name, project=self, index=index)

    def setup(self) -> None:
        from verif.prove.batch import Proofs

        self.proofs = Proofs(self.plan.jobs, self.settings)
        self.addfinalizer(self.proofs.close)


class Proof(pytest.Item):
    def __init__(self, *, project: Project, index: int, **node: Any) -> None:
        super().__init__(**node)
        self._project = project
        self._index = index
        self.add_marker("verif")

    def runtest(self) -> None:
        from verif.prove import files
        from verif.prove.baseline import remarks
        from verif.report import bug_files, terminal

        project, settings = self._project, self._project.settings
        [result] = project.proofs.results([self._index])
        if project.baseline:
            project.baseline.mark(result)
        for path, text in bug_files(result, settings.out_folder, settings.tree, settings.specs).items():
            if not path.endswith(".py"):  # This item is the regression test.
                files.write(path, text)
        if result.extra.get("baseline") == "known":
            pytest.xfail(f"a known failure, listed in {settings.baseline}")
        if result.verdict != "proved" or result.extra.get("baseline"):
            pytest.fail("\n".join([terminal.result(result), *remarks([result])]), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
