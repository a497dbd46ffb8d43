"""An earlier version of a source tree, as a folder."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator

from verif.errors import InputError


@contextlib.contextmanager
def earlier_root(against: str, root: str) -> Iterator[str]:
    """`against` if it is a folder; else a temporary copy of `root` as it was at that git revision."""
    if os.path.isdir(against):
        yield against
        return
    with tempfile.TemporaryDirectory(prefix="verif-") as temporary:
        tree = os.path.join(temporary, "tree")

        def git(*arguments: str) -> str:
            """With an index of its own, which leaves the user's alone."""
            environment = os.environ | {"GIT_INDEX_FILE": os.path.join(temporary, "index")}
            try:
                done = subprocess.run(["git", "-C", root, *arguments], env=environment, capture_output=True)
            except OSError as error:
                raise InputError(f"{against} is not a folder, and git cannot be run: {error.strerror}") from None
            if done.returncode:
                reason = os.fsdecode(done.stderr).strip()
                raise InputError(f"{against} is neither a folder nor a git revision of {root} ({reason})")
            return os.fsdecode(done.stdout).rstrip("\n")

        git("read-tree", git("rev-parse", "--verify", "--end-of-options", against + "^{tree}"))
        git("-C", git("rev-parse", "--show-toplevel"), "checkout-index", "--all", f"--prefix={tree}/")
        yield os.path.join(tree, git("rev-parse", "--show-prefix"))
