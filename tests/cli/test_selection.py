from fnmatch import fnmatchcase

import pytest

from verif import api, config
from verif.errors import InputError
from verif.prove import catalog
from verif.prove.plan import plan


def names(verif, *words):
    outcome = verif("list", *words, "--json", "-")
    assert outcome.status == 0, outcome.err
    return list(outcome.results)


@pytest.mark.parametrize("module", catalog.promised_names())
def test_a_built_in_file_declares_the_names_that_it_promises(module):
    globs = catalog.promised_names()[module]
    declared = [spec.name for spec in catalog.declared_in(module)]
    assert globs != ["*"], "give the file a line NAMES = (...), or start its name with _"
    assert set(declared) <= {spec.name for spec in catalog.built_in()}
    assert [glob for glob in globs if not any(fnmatchcase(name, glob) for name in declared)] == []


@pytest.mark.parametrize("pattern", ["fill_bool", "fill*", "*_half", "f?ll2d_*", "[fg]*", "scaled_add_2d_?int"])
def test_skipping_files_loses_no_spec(pattern):
    everything = [spec.name for spec in catalog.built_in()]
    assert [spec.name for spec in catalog.built_in(pattern)] == [n for n in everything if fnmatchcase(n, pattern)]


def test_list_needs_no_source(verif):
    listed = verif("list", "fill_bool", "--root", ".", "--bound", "size=2..3", "--json", "-").results["fill_bool"]
    assert listed["source"]["path"] == "lib/popops/codelets/asm/Fill.S"
    assert listed["bounds"] == {"size": [2, 3]}
    assert "verdict" not in listed
    assert "(bundled)" in verif("list", "fill_bool").out


def test_all_depends_on_the_root_and_on_own_specs(verif):
    specs = catalog.built_in()
    assert names(verif) == [spec.name for spec in specs]
    assert names(verif, "--all") == [spec.name for spec in specs if spec.bundled]
    assert names(verif, "--all", "--root", ".") == [spec.name for spec in specs if spec.poplibs]


def test_own_specs_come_first_and_shadow(project, verif):
    project.add("fill_bool")
    assert names(verif, "--all") == ["fill_bool", "one", "two"]
    assert names(verif, "two", "fill_*", "t*o") == ["two", "fill_bool"]
    assert "fill_bool.S" in verif("list", "fill_bool").out


def test_shards_are_disjoint_and_complete(project, verif):
    project.add("three")
    assert [names(verif, "--shard", f"{k}/2") for k in (1, 2)] == [["one", "two"], ["three"]]
    assert verif("prove", "--shard", "4/4").status == 0


def test_a_spec_file_may_import_another_and_be_named_like_a_library(project, verif):
    project.add("select", top="import two, verif.specs.fill, select\nassert select.poll")
    project.write("specs/test_other.py", "raise SystemExit")
    assert sorted(names(verif, "--specs", "specs/one.py")) == ["one", "select", "two"]


def test_a_spec_file_as_people_save_it(project, verif):
    path = project.folder / "specs" / "one.py"
    path.write_bytes(b"\xef\xbb\xbf# caf\xe9\r\n" + path.read_bytes().replace(b"\n", b"\r\n").rstrip())
    assert names(verif) == ["one", "two"]


def test_bounds_apply_in_order(project):
    project.configure('[bounds."*"]\nsize = 5\n[bounds.two]\nsize = "1..2"')
    assert [job.bounds for job in plan(config.settings()).jobs] == [{"size": (5, 5)}, {"size": (1, 2)}]
    assert [job.bounds for job in plan(config.settings(bounds={"size": 9})).jobs] == [{"size": (9, 9)}] * 2


@pytest.mark.parametrize(
    ("file", "text", "complaint"),
    [
        ("specs/bad.py", "\n\nx = (", "specs/bad.py:3: SyntaxError"),
        ("specs/bad.py", "import json\njson.loads('{')", "specs/bad.py:2: JSONDecodeError"),
        ("specs/bad.py", "import sys\nsys.exit(0)", "specs/bad.py:2: SystemExit"),
        ("specs/bad.py", "import absent", "specs/bad.py:1: ModuleNotFoundError"),
        ("specs/bad.py", "\0", "specs/bad.py:1: "),
        ("specs/_helper.py", "\n1 / 0", "specs/_helper.py:2: ZeroDivisionError"),
        (
            "specs/z.py",
            "from verif.spec import vertex\nvertex('s', 'f.S', name='two')(lambda: None)",
            "specs/z.py:2: a spec named 'two' is already declared at specs/two.py:4",
        ),
        ("verif.toml", 'specs = "specs"\n[bounds.tow]\nsize = 1', "no spec matches 'tow'; did you mean 'two'?"),
        ("verif.toml", 'specs = "specs"\n[bounds.two]\nsise = 1', "named 'sise'; did you mean 'size'?"),
        ("verif.toml", 'specs = "include"', "no spec is declared in include"),
        ("verif.toml", 'specs = "absent"', "there is no spec file or folder absent"),
    ],
)
def test_bad_specs_are_located(project, verif, file, text, complaint):
    project.write("specs/_helper.py", "")
    project.add("one", top="import _helper")
    project.write(file, text)
    outcome = verif("list")
    assert outcome.status == 2
    assert complaint in outcome.err


def test_uncovered_symbols(project, verif):
    (project.folder / "specs" / "two.py").unlink()
    project.write("src/bad.S", "nonsense $m0")
    outcome = verif("list", "--uncovered")
    assert outcome.out == "two.S  __runCodelet_two\n1 of 2 entry symbols without a spec\n"
    assert "src/bad.S:1" in outcome.err
    assert names(verif, "--uncovered", "*one") == []


def test_an_empty_settings_file_does_not_pass_on_the_bundled_codelets(project, verif):
    project.write("verif.toml", "")
    outcome = verif("prove")
    assert outcome.status == 2
    assert "has no `specs`, `select` or `root`" in outcome.err
    with pytest.raises(InputError, match="selects no spec"):
        api.prove()
