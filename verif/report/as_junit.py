"""Results as JUnit XML. An unknown verdict is an error, never a skip, which a CI system would let pass."""

from xml.etree import ElementTree

from verif.report import terminal, wording
from verif.report.wording import printable
from verif.result import Result

# By a result's standing in the baseline, if that is here, and else by its verdict.
_TAGS = {"known": "skipped", "gone": "failure", "refuted": "failure", "unknown": "error", "error": "error"}


def render(results: list[Result], root: str | None = None) -> str:
    tags = [_TAGS.get(result.extra.get("baseline", ""), _TAGS.get(result.verdict)) for result in results]
    totals = {
        "name": "verif",
        "tests": str(len(results)),
        "failures": str(tags.count("failure")),
        "errors": str(tags.count("error")),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
    suites = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(suites, "testsuite", totals, skipped=str(tags.count("skipped")))
    for result, tag in zip(results, tags, strict=True):
        path = printable(result.path)
        case = ElementTree.SubElement(
            suite, "testcase", name=printable(result.name), classname=path, file=path, time=f"{result.seconds:.3f}"
        )
        attributes = {"type": result.verdict, "message": printable(wording.problem(result)[0])} if tag else {}
        ElementTree.SubElement(case, tag or "system-out", attributes).text = terminal.result(result)
    ElementTree.indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(suites, encoding="unicode")}\n'
