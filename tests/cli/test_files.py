import os
import subprocess
from pathlib import Path

import pytest

from verif.errors import InputError
from verif.prove import files
from verif.prove.revision import earlier_root


def test_checking_a_path_leaves_nothing_behind(scratch):
    files.check_writable("new/folder/report.json")
    assert os.listdir() == []
    files.write("new/folder/report.json", "é")
    assert os.listdir("new/folder") == ["report.json"]


@pytest.mark.parametrize("path", ["folder", "new/", "file/report.json", "file/a/b.json", "x" * 300])
def test_a_path_that_cannot_be_written_is_refused(scratch, path):
    (scratch / "folder").mkdir()
    (scratch / "file").touch()
    with pytest.raises(InputError, match="cannot write"):
        files.check_writable(path)


def test_a_link_is_written_through(scratch):
    os.symlink("real", "link")
    files.write("link", "text")
    assert os.path.islink("link")
    assert Path("real").read_text() == "text"


def test_a_revision_becomes_a_folder(scratch):
    def git(*words):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    source = scratch / "src" / "k.S"
    source.parent.mkdir()
    source.write_text("old")
    git("init")
    git("add", ".")
    git("commit", "-m", "first")
    source.write_text("new")
    git("add", ".")
    with earlier_root("HEAD", "src") as old:
        assert Path(old, "k.S").read_text() == "old"
    assert not os.path.exists(old)
    assert git("status", "--short") == "M  src/k.S\n"
    with earlier_root("src", ".") as folder:
        assert folder == "src"
    with pytest.raises(InputError, match="neither a folder nor a git revision"), earlier_root("--help", "src"):
        pass
