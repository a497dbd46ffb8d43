"""verif, installed from a wheel or a git URL, works far from its checkout. Nothing is downloaded."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

TOP = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
FOLDERS = {"verif": "verif", "models": "verif/models", "specs": "verif/specs"}


def run(*command, cwd=None, status=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository with the working tree's files, so that a build leaves nothing in the checkout."""
    copy = tmp_path_factory.mktemp("clone")
    for folder in FOLDERS:
        shutil.copytree(TOP / folder, copy / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(TOP / file, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, clone)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url(clone):
    if not shutil.which("git"):
        pytest.skip("needs git")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], [*identity, "commit", "-m", "all"]):
        run("git", *words, cwd=clone)
    return f"git+{clone.as_uri()}"


def test_the_wheel_has_every_file_under_one_name(clone, wheel):
    expected = {
        f"{installed}/{file.relative_to(clone / folder)}"
        for folder, installed in FOLDERS.items()
        for file in (clone / folder).rglob("*")
        if file.is_file()
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_it_runs_outside_the_checkout(origin, request, tmp_path):
    home = tmp_path / "env"
    venv.create(home, symlinks=True)
    run(*PIP, "install", *OFFLINE, "--ignore-installed", "--prefix", home, request.getfixturevalue(origin))
    # This lends the dependencies, but not the editable verif: the .pth files of a listed folder are not read.
    [packages] = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def verif(*words, status=0):
        return run(home / "bin" / "python", "-I", home / "bin" / "verif", *words, cwd=tmp_path, status=status)

    [result] = json.loads(verif("prove", "fill_bool", "--no-cache", "--json", "-"))["results"]
    assert (result["verdict"], result["source"]["bundled"]) == ("proved", True)

    source = tmp_path / "lib/popops/codelets/asm/Fill.S"
    source.parent.mkdir(parents=True)
    symbol = result["symbol"]
    source.write_text(f'#include "poplar/TileConstants.hpp"\n.globl {symbol}\n{symbol}:\n  exitz $mzero\n')
    verif("prove", "fill_bool", "--root", ".", "--no-cache", "--html", "page.html", status=1)
    assert "exitz" in (tmp_path / "page.html").read_text()
    assert "the fault shows" in verif("replay", "reports/fill_bool.json", status=1)

    where = run(home / "bin" / "python", "-I", "-c", "import verif.specs as s; print(s.__file__)", cwd=tmp_path)
    assert Path(where.strip()).is_relative_to(home)
