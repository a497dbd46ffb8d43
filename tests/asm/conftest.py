import pytest

from verif.errors import InputError
from verif.models.target import IPU2
from verif.models.toolchain import assemble


class Workshop:
    """Assembles text in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    def program(self, text, **options):
        return assemble(self.write("main.S", text), target=IPU2, **options)

    def listing(self, text, **options):
        """(mnemonic, *operands) of each instruction, in order."""
        code = self.program(text, **options).code
        return [(part.mnemonic, *part.operands) for address in sorted(code) for part in code[address]]

    def numbers(self, text, **options):
        """What the `.quad` directives in `text` emit."""
        content = b"".join(data.content for data in self.program(".data\n" + text, **options).data)
        return [int.from_bytes(content[at : at + 8], "little", signed=True) for at in range(0, len(content), 8)]

    def error(self, text, **options):
        with pytest.raises(InputError) as caught:
            self.program(text, **options)
        return caught.value


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path)


@pytest.fixture(scope="module")
def shared_shop(tmp_path_factory):
    """For Hypothesis, which runs many examples in one test."""
    return Workshop(tmp_path_factory.mktemp("asm"))
