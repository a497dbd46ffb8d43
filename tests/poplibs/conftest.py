import re
import shutil

import pytest

from verif.prove.catalog import built_in
from verif.prove.prover import prove
from verif.result import Options


@pytest.fixture
def verdict(full_poplibs, tmp_path):
    def run(name, edit=None, bounds=None):
        """`edit` is a pattern, and what replaces its first match in the spec's source."""
        (spec,) = built_in(name)
        root = full_poplibs
        if edit:
            root, source = tmp_path, tmp_path / spec.source
            shutil.copytree((full_poplibs / spec.source).parent, source.parent, copy_function=shutil.copyfile)
            text, changes = re.subn(*edit, source.read_text(), count=1)
            assert changes == 1
            source.write_text(text)
        return prove(spec, Options(root=str(root), includes=(str(full_poplibs / "include"),), bounds=bounds or {}))

    return run
