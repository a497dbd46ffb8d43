"""Where the files that a result names are."""

from pathlib import Path

from verif.result import Result

BUNDLED = Path(__file__).parents[2] / "specs" / "codelets"


def tree(result: Result, root: str | None) -> Path:
    """The folder that the paths in `result` are relative to."""
    return BUNDLED if result.bundled else Path(root or ".").absolute()
