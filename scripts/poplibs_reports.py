"""Regenerate the bug reports, their index and the baseline in reports/poplibs/, and the table in docs/poplibs.md."""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import verif
from scripts import pages
from scripts.poplibs_coverage import Entry, coverage
from scripts.poplibs_findings import CAUSES, FINDINGS
from verif import api, cli
from verif.errors import InputError
from verif.prove.baseline import Baseline
from verif.prove.catalog import Catalog
from verif.report import bug, markup, wording
from verif.result import Result

REPORTS = pages.TOP / "reports" / "poplibs"
INDEX, BASELINE = REPORTS / "README.md", REPORTS / "baseline.json"


def main() -> int:
    parser = argparse.ArgumentParser("scripts/poplibs", description=__doc__)
    parser.add_argument("--root", required=True, help="a PopLibs checkout")
    parser.add_argument("--only", choices=("findings", "bugs"), help="just those outside, or within, the bounds")
    parser.add_argument("--results", type=Path, help="the --json file of `verif prove --all --no-cache`, to reuse")
    parser.add_argument("--jobs", type=int, default=2, help="how many proofs to run at once (default 2)")
    args = parser.parse_args()
    if args.only != "bugs":
        write_findings(args.root)
    if args.only == "findings":
        return 0
    if missing := {spec.source for spec in api.specs() if spec.poplibs and not Path(args.root, spec.source).exists()}:
        print(f"{len(missing)} sources are missing, so the bugs, the baseline and the coverage are left as they are")
        return 0
    results, caption = (_read(args.results), "") if args.results else measured(args.root, args.jobs, "--all")
    print(caption, flush=True)
    write_bugs(args.root, results)
    pages.replace(pages.TOP / "docs" / "poplibs.md", "coverage", f"{coverage(results)}\n\n{caption}".strip())
    if undecided := [result["name"] for result in results if result["verdict"] in ("unknown", "error")]:
        print("undecided:", *undecided, file=sys.stderr)
    return cli.UNKNOWN if undecided else 0


def write_findings(root: str) -> None:
    rows, reports = [], {}
    for finding in FINDINGS:
        results = _refuted(api.prove(*finding.specs, root=root, bounds=finding.bounds))
        reports[finding.name] = _report(results[0], finding.cause, others=results[1:])
        rows.append([f"[{finding.name}](findings/{finding.name}.md)", *_summary(results[0], finding.cause)])
    _publish("findings", reports, rows)


def write_bugs(root: str, results: list[Entry]) -> None:
    """The JSON lacks what a report needs, so the refuted specs are run again."""
    names = [result["name"] for result in results if result["verdict"] == "refuted"]
    refuted = _refuted(api.prove(*names, root=root)) if names else []
    baseline = Baseline(str(BASELINE), Catalog(), update=True)
    proved = [Result(result["name"], "proved", "", "") for result in results if result["verdict"] == "proved"]
    for result in (*proved, *refuted):
        baseline.mark(result)
    baseline.save()

    reports = {}
    groups: dict[tuple[str, str], list[Result]] = {}  # by cause, or by place where that is not known yet
    for result in refuted:
        cause = next((text for names, text in CAUSES.items() if re.fullmatch(names, result.name)), "")
        reports[result.name] = _report(result, cause, others=[])
        groups.setdefault((cause, "" if cause else _summary(result, cause)[0]), []).append(result)
    rows = [
        [", ".join(f"[{each.name}](bugs/{each.name}.md)" for each in group), *_summary(group[0], cause)]
        for (cause, _), group in groups.items()
    ]
    _publish("bugs", reports, rows)


def measured(root: str, jobs: int, *selection: str) -> tuple[list[Entry], str]:
    """The results of `verif prove`, and a sentence on what the run cost."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "results.json")
        options = ["--root", root, "--jobs", str(jobs), "--no-cache", "--out", scratch, "--json", str(file)]
        command, started = [sys.executable, "-m", "verif", "prove", *selection, *options], time.monotonic()
        _, _, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
        seconds = time.monotonic() - started
        megabytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)  # of it, or of its largest job
        return _read(file), (
            f"The whole run took {seconds:.0f} s with `--jobs {jobs}`, and its largest job peaked at {megabytes:,} MB "
            "of resident memory. The target is 600 s on 2 cores, and 2 GB a job."
        )


def _read(file: Path) -> list[Entry]:
    results: list[Entry] = json.loads(file.read_text(encoding="utf-8"))["results"]
    return results


def _refuted(results: list[Result]) -> list[Result]:
    for result in results:
        if result.verdict != "refuted":
            raise InputError(f"{result.name} should be refuted, but is {result.verdict}: {result.message or ''}")
        print("refuted", result.name, flush=True)
    return results


def _report(result: Result, cause: str, others: list[Result]) -> str:
    assert result.counterexample
    title, _, body = bug.report(result, result.counterexample).partition("\n\n")
    also = f"The same goes for {', '.join(f'`{other.name}`' for other in others)}." if others else ""
    return "\n\n".join(filter(None, [title, f"{markup.text(cause)} {also}".strip(), body]))


def _summary(result: Result, cause: str) -> list[str]:
    found = result.counterexample
    assert found
    place = found.fault.location
    cells = [
        f"{os.path.basename(place.path)}:{place.line}" if place else result.path,
        wording.assignments(found.parameters),
        cause or found.fault.kind,
    ]
    return [markup.text(cell) for cell in cells]


def _publish(folder: str, reports: dict[str, str], rows: list[list[str]]) -> None:
    """Replace a folder's reports, and its part of the index."""
    (REPORTS / folder).mkdir(exist_ok=True)
    for old in (REPORTS / folder).glob("*.md"):
        old.unlink()
    for name, text in reports.items():
        portable = text.replace(verif.__path__[0], "verif")  # a fault may lie in one of verif's stand-ins
        (REPORTS / folder / f"{name}.md").write_text(portable, encoding="utf-8")
    pages.replace(INDEX, folder, pages.table(["Report", "Fails at", "Least input", "Cause"], rows, texts=4))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (InputError, OSError) as error:
        sys.exit(str(error))
