"""The Markdown that the project ships."""

import json
import re
import runpy
from pathlib import Path

from verif.prove.catalog import built_in

TOP = Path(__file__).parents[2]
REPORTS = TOP / "reports" / "poplibs"
PAGES = [*TOP.glob("*.md"), *TOP.glob("docs/*.md"), *REPORTS.rglob("*.md")]


def test_links_lead_to_files():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\(([\w./-]+)[#)]", re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text("utf-8")))
    ]
    assert links
    assert [f"{page.name}: {target}" for page, target in links if not (page.parent / target).exists()] == []


def test_bug_reports_name_no_absolute_path():
    reports = list(REPORTS.glob("*/*.md"))
    assert reports
    assert [report.name for report in reports if re.search(r"\s/\w+/", report.read_text("utf-8"))] == []


def test_each_known_failure_is_a_spec_with_a_report():
    known = json.loads((REPORTS / "baseline.json").read_text("utf-8"))["failures"].keys()
    assert known == {report.stem for report in REPORTS.glob("bugs/*.md")}
    assert known <= {spec.name for spec in built_in()}


def test_each_known_failure_has_one_cause_and_each_cause_a_spec():
    causes = runpy.run_path(str(TOP / "scripts" / "poplibs_findings.py"))["CAUSES"]
    known = json.loads((REPORTS / "baseline.json").read_text("utf-8"))["failures"]
    assert [name for name in known if sum(bool(re.fullmatch(names, name)) for names in causes) != 1] == []
    assert [names for names in causes if not any(re.fullmatch(names, spec.name) for spec in built_in())] == []


def test_bug_reports_quote_no_line_of_the_sources(poplibs):
    text = " ".join(" ".join(report.read_text("utf-8").split()) for report in REPORTS.rglob("*.md"))
    sources = [poplibs / path for path in {spec.source for spec in built_in() if spec.poplibs}]
    lines = {
        " ".join(line.split()) for file in sources if file.exists() for line in file.read_text("utf-8").splitlines()
    }
    assert lines
    calls = {spec.symbol for spec in built_in()}  # a fragment's spec calls a macro as the source does
    assert [line for line in lines - calls if len(line) > 16 and " " in line and line in text] == []
