"""How much input the assembler takes. Past a limit it refuses at once, with the line."""

from verif.errors import InputError

FILE_BYTES = 4 << 20
LINE_CHARACTERS = 16_384  # of a line or statement, before and after expansion
NESTING = 64  # of includes, of macros and repeats, and of an expression
ALIGNMENT = 1 << 15
IMAGE_BYTES = 1 << 20  # every address fits the 20 bits of `setzi`
TEXT_CHARACTERS = 5_000_000  # that the preprocessor reads for one file, and that its macros produce
MACRO_TOKENS = 100_000  # that function-like C macros handle for one file
STEPS = 8_000_000  # of assembling one file. A plain instruction takes about 10.
UNKNOWNS = 8  # symbols without a value yet, in one sum


class Budget:
    """An amount of work that must not run out."""

    __slots__ = ("left", "limit", "unit")

    def __init__(self, limit: int, unit: str) -> None:
        self.left = self.limit = limit
        self.unit = unit

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise InputError(f"the source expands past the limit of {self.limit:,} {self.unit}")


def too_deep(what: str) -> InputError:
    return InputError(f"{what} nested past the limit of {NESTING} levels")


def check_line_length(length: int) -> None:
    if length > LINE_CHARACTERS:
        raise InputError(f"the line is or expands past the limit of {LINE_CHARACTERS:,} characters")
