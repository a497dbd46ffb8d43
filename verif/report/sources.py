"""Where the files that a result names are."""

from pathlib import Path

from verif.result import Result
from verif.specs import BUNDLED


def tree(result: Result, root: str | None) -> Path:
    """The folder that the paths in `result` are relative to."""
    return Path(BUNDLED if result.bundled else root or ".").absolute()
