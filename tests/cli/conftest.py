import pytest


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty working directory with an awkward name, and a cache of its own."""
    folder = tmp_path / "mon répertoire"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("VERIF_CACHE", str(tmp_path / "cache"))
    return folder
