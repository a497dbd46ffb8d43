import pytest

from verif import config
from verif.errors import InputError

FULL = """\
root = "src"
specs = ["specs"]
includes = "include"
defines = ["A=1"]
timeout = 2.5

[bounds."scale_*"]
size = "0..0x10"
rows = [1, 3]
z = 7"""


@pytest.fixture(autouse=True)
def tree(scratch):
    (scratch / "src" / "deep").mkdir(parents=True)


def test_paths_are_relative_to_the_file(scratch, monkeypatch):
    (scratch / "verif.toml").write_text(FULL)
    monkeypatch.chdir(scratch / "src" / "deep")
    found = config.settings()
    assert (found.root, found.specs, found.out_folder) == ("../../src", ("../../specs",), "../../reports")
    assert found.spec_bounds == {"scale_*": {"size": (0, 16), "rows": (1, 3), "z": (7, 7)}}


def test_given_values_win_or_add(scratch):
    (scratch / "verif.toml").write_text(FULL)
    found = config.settings(root=".", includes=["first"], defines=["A=2"], timeout=None, cache=False)
    assert (found.root, found.timeout, found.cache) == (".", 2.5, None)
    assert (found.includes, found.defines) == (("first", "include"), ("A=1", "A=2"))


def test_a_file_as_people_save_it(scratch):
    (scratch / "verif.toml").write_text(FULL)
    clean = config.settings()
    messy = b"\xef\xbb\xbf# caf\xe9\r\n" + FULL.replace("\n", "\r\n").replace(" = ", "\t=\t").encode()
    (scratch / "verif.toml").write_bytes(messy)
    assert config.settings() == clean


def test_the_root_is_the_enclosing_checkout_unless_one_is_set(scratch, monkeypatch):
    assert config.settings().root is None
    (scratch / config.POPLIBS_MARK).mkdir(parents=True)
    assert config.settings().root == "."
    monkeypatch.chdir(scratch / "src" / "deep")
    assert config.settings().root == "../.."
    (scratch / "verif.toml").write_text('root = "src"')
    assert config.settings().root == "../../src"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("\n\ntimout = 3", "verif.toml:3: unknown key 'timout'; did you mean 'timeout'?"),
        ("[bound.x]\nsize = 1", "verif.toml:1: unknown key 'bound'; did you mean 'bounds'?"),
        ("\nroot = ", "not valid TOML"),
        ("root = 3", "root: expected a name or path"),
        ('root = "absent"', "the root absent is not a folder"),
        ("timeout = nan", "seconds above 0"),
        ("jobs = true", "not a whole number"),
        ("jobs = 0", "1 or more"),
        ('target = "ipu9"', "verif knows ipu2"),
        ('defines = ["1x"]', "NAME or NAME=VALUE"),
        ("[bounds]\nsize = 3", "a table for each spec"),
        ('[bounds.x]\nsize = "5..2"', "size=5..2 is empty"),
        ("[bounds.x]\nsize = [1, 2, 3]", "LO..HI"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * (2 << 20), "over 1 MiB", id="huge"),
    ],
)
def test_a_bad_file_is_explained(scratch, text, complaint):
    (scratch / "verif.toml").write_text(text)
    with pytest.raises(InputError) as caught:
        config.settings()
    assert complaint in str(caught.value)
