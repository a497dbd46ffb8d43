"""Codelets that load and store at random near the ends of a matrix's lines, where one cell has two names.

They compute nothing in particular. Their spec asks for safety alone, which about half of them have.
"""

from twin_runs import spec_of

from verif.spec import Field, InOut, UChar, UInt, UShort, require, unspecified

# $m0 points to the matrix, $m1 is its size, $m2 a line and $m3 a column. $m4 counts passes, $m8 and $m9 hold data.
_COLUMNS = ["setzi $m6, 0", "sub $m6, 0, $m11", "mov $m6, $m1", "add $m6, $m1, -1", "mov $m6, $m3", "add $m6, $m3, 1"]


class Cells:
    def __init__(self, random):
        self.random, self.type = random, random.choice([UChar, UShort, UShort, UInt])
        self.parallel = random.random() < 0.4
        steps = [line for _ in range(random.randint(2, 3)) for line in self._step()]
        start = ["FIELDS $m0, $m1, $m2, $m3, $m8", "mov $m9, $m8", "setzi $m11, 1"]
        if self.parallel:
            start += ["WORKER_ID $m10", "cmpult $m5, $m10, 2", "brz $m5, 9f", f"mul $m10, $m10, {random.randint(1, 3)}"]
            start.append("add $m2, $m2, $m10")
        self.code = "\n".join([*start, *steps, "9: exitz $mzero"])
        self.spec = self._spec()

    def _spec(self):
        random = self.random
        shape = random.choice([(12, "size"), (12, "size"), (lambda size: 12, "size"), (4, lambda: 3, "size")])
        matrix, even = InOut(self.type, shape=shape, align=random.choice([1, 4])), random.random() < 0.3

        @spec_of("multi" if self.parallel else "worker", size=(random.choice([1, 1, 2, 4]) * (1 + even), 8))
        def cells(m=matrix, size=Field(UInt, "size"), line=Field(UInt), column=Field(UInt), data=Field(UInt)):
            require((line >= 2) & (line < 4) & (column < size) & (size % (1 + even) == 0))
            m[:] = unspecified

        return cells

    def _step(self):
        random = self.random
        if random.random() < 0.7:
            return self._access(None)
        along = random.choice(["line", "column"])
        body = [line for _ in range(random.randint(1, 2)) for line in self._access(along)]
        return ["mov $m4, $m1" if along == "column" else "setzi $m4, 3", "bri 2f", "1:", *body, "2: brnzdec $m4, 1b"]

    def _access(self, along):
        """It leaves the address of its word in $m5, and the bits that come before its cell there in $m6."""
        random, size = self.random, self.type.size
        data = random.choice(["$m8", "$m9"])
        address = [
            f"add $m5, $m2, {random.choice([0, 0, 0, 1, -1])}", *["add $m5, $m5, $m4"] * (along == "line"),
            f"add $m6, $m4, {random.choice([0, 0, 1, -1])}" if along == "column" else random.choice(_COLUMNS),
            "mul $m5, $m5, $m1", "add $m5, $m5, $m6", f"mul $m5, $m5, {size}", "add $m5, $m5, $m0",
        ]  # fmt: skip
        word = ["and $m6, $m5, 3", "shl $m6, $m6, 3", "andc $m5, $m5, 3"]
        insert = [
            *word, "ld32 $m7, $m5, $mzero, 0", "setzi $m10, 255", "shl $m10, $m10, $m6", "andc $m7, $m7, $m10",
            f"and $m10, {data}, 255", "shl $m10, $m10, $m6", "or $m7, $m7, $m10", "st32 $m7, $m5, $mzero, 0",
        ]  # fmt: skip
        load, store = ([*word, f"{verb}32 {data}, $m5, $mzero, 0"] for verb in ("ld", "st"))
        element = [f"{('ldz8', 'ldz16', 'ld32')[size // 2]} {data}, $m5, $mzero, 0"]
        return address + random.choice([insert, insert, load, element, store, [*load, store[-1]]])
