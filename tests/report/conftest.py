import pytest


@pytest.fixture(autouse=True)
def _in_a_source_tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
