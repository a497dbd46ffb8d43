"""Runs the tutorial. An `sh` block must succeed; in a `console` block each command must print what follows it."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorial_works_as_written(tmp_path):
    environment = os.environ | {"VERIF_CACHE": str(tmp_path / "cache")}
    environment["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), environment["PATH"]])
    folder = tmp_path / "work"
    folder.mkdir()
    status, commands = 0, []

    def shell(*arguments):
        return subprocess.run(["sh", *arguments], cwd=folder, env=environment, capture_output=True, text=True)

    for language, block in re.findall(r"^```(sh|console)\n(.*?)^```$", TUTORIAL.read_text(), re.DOTALL | re.MULTILINE):
        if language == "sh":
            shell("-ec", block).check_returncode()
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            done = shell("-c", f"(exit {status}); {command}")
            status, printed = done.returncode, done.stdout + done.stderr
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, printed, flags), f"$ {command}\n{printed}"
            commands += command.split()[1:2]
    assert {"check", "new", "run", "prove", "replay"} <= set(commands)
