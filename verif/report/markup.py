"""Text that stays text in Markdown."""

import re

from verif.report.wording import printable


def text(words: str) -> str:
    """For a paragraph or a table cell."""
    return re.sub(r"[\\`*\[\]<>|&~$#@]|\b_+|_+\b", lambda m: "\\" + "\\".join(m[0]), " ".join(printable(words).split()))


def block(content: str, language: str = "text") -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", content))]) + "`"
    return f"{fence}{language}\n{printable(content)}\n{fence}"


def table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *([text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
