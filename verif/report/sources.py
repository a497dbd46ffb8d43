"""Where the files that a result names are."""

from pathlib import Path

import verif.specs
from verif.result import Result

BUNDLED = Path(verif.specs.__path__[0], "codelets")


def tree(result: Result, root: str | None) -> Path:
    """The folder that the paths in `result` are relative to."""
    return BUNDLED if result.bundled else Path(root or ".").absolute()
