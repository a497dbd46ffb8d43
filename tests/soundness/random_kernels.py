"""Small codelets that are right by construction, each with its spec, and the same with one thing changed.

A kernel works on one row: $m0 is `k`, $m1 and $m3 point to `out` and `source`, and $m2 is the number of elements.
It may change $m1-$m7. What surrounds it (a loop over rows, workers, a supervisor) has $m8-$m11.
"""

import re
from random import Random

from twin_runs import spec_of

from verif import spec as s

# name: (the instructions that make $m4, an element of the source, into the result; the same in a spec)
_OPERATIONS = {
    "copy": ([], lambda x, k: x),
    "add": (["add $m4, $m4, $m0"], lambda x, k: x + k),
    "low bits": (["and $m4, $m4, 63", "add $m4, $m4, 1"], lambda x, k: (x & 63) + 1),
    "select": (["and $m5, $m4, 1", "movnz $m4, $m5, $m0"], lambda x, k: s.where((x & 1) != 0, k, x)),
    "branch": (["brnz $m4, 5f", "mov $m4, $m0", "5:"], lambda x, k: s.where(x == 0, k, x)),
}
_RELATIVES = [
    ("brz", "brnz", "brneg", "brpos", "brnzdec"), ("add", "sub", "or", "and", "andc"), ("shl", "shr"), ("min", "max"),
    ("cmpult", "cmpeq", "cmpne", "cmpslt"), ("ldz8", "lds8", "ldz16", "ld32"), ("ldz8step", "ldz16step", "ld32step"),
]  # fmt: skip


class Kernel:
    def __init__(self, seed, safety=False):
        """With `safety`, the spec lets the outputs end as anything."""
        random = self.random = Random(seed)
        self.type = random.choice([s.UInt] * 5 + [s.UShort, s.UShort, s.UChar, s.ULongLong])
        self.shift = self.type.size.bit_length() - 1
        self.outer = random.choice(["one", "one", "rows", "rows", "workers", "supervisor"])
        self.in_place = self.type != s.ULongLong and random.random() < 0.3
        self.short = self.outer != "rows" and random.random() < 0.25
        self.parallel = self.outer in ("workers", "supervisor")
        self.share = max(4 // self.type.size, random.choice([2, 3]) * (self.type.size >= 4))  # of each worker
        self.largest = 2 * self.share + 1 if self.parallel else random.choice([3, 5, 5, 20] if self.shift else [3, 6])
        self.strided = self.parallel and self.type == s.UInt and random.random() < 0.6  # else each has a block
        self.largest = 13 if self.strided else self.largest
        self.apart = False  # whether the contract keeps the buffers in different banks
        kinds = {s.UInt: [self._words] * 4 + [self._running, self._moved], s.ULongLong: [self._paced]}
        row = random.choice(kinds.get(self.type, [self._elements, self._ragged]))()
        self.lines = getattr(self, f"_{self.outer}")(row)
        self.spec = self._spec(safety)

    def __str__(self):
        return "\n".join(self.lines)

    def _spec(self, safety):
        layout, bounds = s.ShortSpan if self.short else s.Span, {"size": (0, self.largest)}
        written = s.InOut(self.type, layout, align=4 if self.parallel else 1)
        read = s.Input(self.type, like="out")
        if self.outer == "rows":
            written, read, bounds = s.Nested(written), s.Nested(read, s.OnePtr), {"rows": (1, 3), **bounds}

        @spec_of({"workers": "multi", "supervisor": "supervisor"}.get(self.outer, "worker"), **bounds)
        def kernel(k=s.Field(s.UInt), source=read, out=written):
            for to, of in zip(out, source, strict=False) if self.outer == "rows" else [(out, source)]:
                if self.apart:
                    s.require(s.in_different_elements(to, of))
                self.reference(to, to if self.in_place else of, k)
                if safety:
                    to[:] = s.unspecified

        return kernel

    # Loops of $m2 passes

    def _loop(self, body, label=1):
        head, test = f"{label}:", f"{label + 1}:"
        back, on = f"{label}b", f"{label + 1}f"
        forms = [
            [f"bri {on}", head, *body, test, f"brnzdec $m2, {back}"],
            [f"brz $m2, {on}", "add $m2, $m2, -1", head, *body, f"brnzdec $m2, {back}", test],
            [head, f"brz $m2, {on}", "add $m2, $m2, -1", *body, f"bri {back}", test],
            [head, "add $m2, $m2, -1", f"brneg $m2, {on}", *body, f"bri {back}", test],
            [f"brz $m2, {on}", head, *body, "add $m2, $m2, -1", "cmpult $m5, $mzero, $m2", f"brnz $m5, {back}", test],
        ]
        if not any(line.endswith(":") for line in body):
            forms += [[f"REPEAT $m2, {len(body)}", *[f"{{{line}; fnop}}" for line in body]]] * 3
        return self.random.choice(forms)

    def _operation(self):
        steps, function = _OPERATIONS[self.random.choice(list(_OPERATIONS))]

        def reference(out, source, k):
            out[:] = function(source, k)

        self.reference = reference
        return steps

    # Rows

    def _words(self):
        work = self._operation()
        step = 6 if self.strided else 1
        load, store = f"ld32step $m4, $mzero, $m3+=, {step}", f"st32step $m4, $mzero, $m1+=, {step}"
        forms = ["steps", "pipelined", "unrolled", "nested", "skipping", "spilled"]
        match self.random.choice(forms if self.strided else [*forms, "down", "index", "pointer"]):
            case "steps":
                return self._loop([load, *work, store])
            case "down":
                body = ["add $m6, $m6, -1", "ld32 $m4, $m3, $mzero, $m6", *work, "stm32 $m4, $m1, $m6"]
                return ["mov $m6, $m2", *self._loop(body)]
            case "index":
                body = ["ld32 $m4, $m3, $m6, 0", *work, "st32step $m4, $m1, $m6+=, 1"]
                return ["setzi $m6, 0", *self._loop(body)]
            case "pointer":
                test = self.random.choice(["cmpne", "cmpult"])
                start = ["shl $m2, $m2, 2", "add $m2, $m2, $m1", "bri 2f", "1:"]
                return [*start, load, *work, store, "2:", f"{test} $m5, $m1, $m2", "brnz $m5, 1b"]
            case "pipelined":
                ahead = load.replace("$m4", "$m6")
                return [ahead, *self._loop(["mov $m4, $m6", ahead, *work, store])]
            case "nested":
                inner = ["setzi $m7, 1", "6:", load, *work, store, "brnzdec $m7, 6b"]
                return ["and $m6, $m2, 1", "shr $m2, $m2, 1", *self._loop(inner), "brz $m6, 3f", *inner[2:-1], "3:"]
            case "skipping":  # no store where the output is right already
                same = ["ld32 $m5, $m1, $mzero, 0", "cmpeq $m5, $m5, $m4", "brnz $m5, 6f", "st32 $m4, $m1, $mzero, 0"]
                return self._loop([load, *work, *same, "6:", f"add $m1, $m1, {4 * step}"])
            case "unrolled":
                one = [load, *work, store]
                return ["and $m6, $m2, 1", "shr $m2, $m2, 1", *self._loop(one * 2), "brz $m6, 3f", *one, "3:"]
        spill, reload = "st32 $m1, $mworker_base, $mzero, 1", "ld32 $m1, $mworker_base, $mzero, 1"
        return [spill, *self._loop([load, *work, reload, store, spill])]

    def _running(self):
        """Each result depends on the passes before."""
        if self.parallel:
            return self._words()
        self.largest, total = min(self.largest, 5), self.random.random() < 0.5

        def reference(out, source, k):
            before = s.Variable(k)
            for i in s.each(out.size):
                x = source[i]
                out[i] = x + before.value
                before.value = x + before.value if total else x

        def shifted(out, source, k):
            first = s.minimum(out.size, 1)
            out[first:] = source[first:] + source[: out.size - first]
            out[:first] = source[:first] + k

        total = total and self.outer != "rows"
        self.reference = reference if total else shifted
        body = ["ld32step $m5, $mzero, $m3+=, 1", "add $m4, $m5, $m6", "st32step $m4, $mzero, $m1+=, 1"]
        return ["mov $m6, $m0", *self._loop([*body, f"mov $m6, {'$m4' if total else '$m5'}"])]

    def _moved(self):
        """The source and the destination overlap."""
        if self.parallel:
            return self._words()
        distance, up = self.random.choice([1, 2]), self.random.random() < 0.5

        def reference(out, source, k):
            gap = s.minimum(out.size, distance)
            low, high = slice(None, out.size - gap), slice(gap, None)
            out[high if up else low] = out[low if up else high]

        self.reference = reference
        count = [f"add $m2, $m2, -{distance}", "max $m2, $m2, 0"]
        if up:
            body = ["add $m1, $m1, -4", "ld32 $m4, $m1, $mzero, 0", f"st32 $m4, $m1, $mzero, {distance}"]
            return [*count, "shl $m6, $m2, 2", "add $m1, $m1, $m6", *self._loop(body)]
        return [*count, *self._loop([f"ld32 $m4, $m1, $mzero, {distance}", "st32step $m4, $mzero, $m1+=, 1"])]

    def _insert(self):
        """Store the element in $m4 at $m1, within its word, and step on."""
        return [
            "and $m5, $m1, 3", "shl $m5, $m5, 3", f"setzi $m6, {(1 << 8 * self.type.size) - 1}", "and $m4, $m4, $m6",
            "shl $m6, $m6, $m5", "shl $m4, $m4, $m5", "andc $m5, $m1, 3", "ld32 $m7, $m5, $mzero, 0",
            "andc $m7, $m7, $m6", "or $m7, $m7, $m4", "st32 $m7, $m5, $mzero, 0", f"add $m1, $m1, {self.type.size}",
        ]  # fmt: skip

    def _elements(self):
        self.largest = min(self.largest, 3 if self.outer == "rows" else 5)
        return self._loop([f"ldz{8 * self.type.size}step $m4, $mzero, $m3+=, 1", *self._operation(), *self._insert()])

    def _ragged(self):
        """A fill: up to the first whole word, the whole words, and the rest."""

        def reference(out, source, k):
            out[:] = k

        self.reference = reference
        splat = ["shuf8x8lo $m4, $m0, $m0"] if self.type == s.UChar else ["mov $m4, $m0"]
        merged = ["ld32 $m7, $m1, $mzero, 0", "andc $m7, $m7, $m6", "and $m6, $m6, $m4", "or $m7, $m7, $m6"]
        merged.append("st32step $m7, $mzero, $m1+=, 1")
        mask = ["setzi $m6, 1", "shl $m7, $m7, 3", "shl $m6, $m6, $m7", "add $m6, $m6, -1"]  # of $m7 bytes
        return [
            *splat, "sort4x16lo $m4, $m4, $m4", f"shl $m2, $m2, {self.shift}", "brz $m2, 4f",
            "and $m5, $m1, 3", "brz $m5, 3f", "sub $m7, 4, $m5", "min $m7, $m7, $m2", "sub $m2, $m2, $m7", *mask,
            "shl $m5, $m5, 3", "shl $m6, $m6, $m5", "andc $m1, $m1, 3", *merged,
            "3:", "and $m3, $m2, 3", "shr $m2, $m2, 2", *self._loop(["st32step $m4, $mzero, $m1+=, 1"]),
            "brz $m3, 4f", "mov $m7, $m3", *mask, *merged, "4:",
        ]  # fmt: skip

    def _paced(self):
        def reference(out, source, k):
            out[:] = source

        self.reference, self.apart = reference, self.outer != "rows" and self.random.random() < 0.6
        load, store = "ld64step $a0:1, $mzero, $m3+=, 1", "st64pace $a0:1, $m6:7+=, $mzero, 0"
        pack = "tapack $m6:7, $m3, $m3, $m1"
        if not self.apart:
            return [pack, *self._loop([load, store])]
        both = "ldst64pace $a0:1, $a0:1, $m6:7+=, $mzero, 0"
        return ["brz $m2, 3f", load, pack, "add $m2, $m2, -1", *self._loop([both]), store, "3:"]

    # What surrounds a row

    def _fields(self):
        unpack = ["shr $m2, $m1, 20", "shl $m1, $m1, 12", "shr $m1, $m1, 12"]
        fields = ["FIELDS $m0, $m3, $m1", *unpack] if self.short else ["FIELDS $m0, $m3, $m1, $m2"]
        return fields + ["mov $m3, $m1"] * self.in_place

    def _one(self, row):
        if self.random.random() < 0.2:
            return [*self._fields(), "call $lr, row", "exitz $mzero", "row:", *row, "br $lr"]
        return [*self._fields(), *row, "exitz $mzero"]

    def _rows(self, row):
        if self.random.random() < 0.5:
            pointers = ["ld32step $m1, $mzero, $m9+=, 1", "ld32step $m2, $mzero, $m9+=, 1"]
            pointers.append("ld32step $m3, $mzero, $m8+=, 1")
        else:
            pointers = ["shl $m4, $m10, 3", "ld32 $m1, $m9, $m4, 0", "ld32 $m2, $m9, $m4, 1"]
            pointers.append("ld32 $m3, $m8, $mzero, $m10")
        start = ["FIELDS $m0, $m8, $m9, $m10", "add $m10, $m10, -1", "9:", *pointers]
        return [*start, *["mov $m3, $m1"] * self.in_place, *row, "brnzdec $m10, 9b", "exitz $mzero"]

    def _workers(self, row):
        block = [f"mul $m8, $m8, {self.share}", "sub $m2, $m2, $m8", f"min $m2, $m2, {self.share}"]
        dealt = ["add $m2, $m2, 5", "sub $m2, $m2, $m8", "mul $m2, $m2, 171", "shr $m2, $m2, 10"]
        return [
            *self._fields(), "WORKER_ID $m8", *(dealt if self.strided else block),
            "cmpslt $m9, $m2, 1", "brnz $m9, 9f", f"shl $m8, $m8, {self.shift}",
            "add $m1, $m1, $m8", "add $m3, $m3, $m8", *row, "9:", "exitz $mzero",
        ]  # fmt: skip

    def _supervisor(self, row):
        launch = ["setzi $m1, work", "runall $m1, $m0, 0", "sync 2"]
        if self.random.random() < 0.5:  # the workers get a copy of the state
            words = range(3 if self.short else 4)
            copy = [line for n in words for line in (f"ld32 $m2, $m0, $mzero, {n}", f"st32 $m2, $sp, $mzero, {n}")]
            launch = ["add $sp, $sp, -16", *copy, "mov $m0, $sp", *launch, "add $sp, $sp, 16"]
        return [*launch, "br $lr", ".worker", "work:", *self._workers(row)]

    def mutant(self):
        return mutated(str(self), self.random)


def mutated(code, random):
    """The code with one small change, which may or may not matter, or assemble."""
    lines = [*code.splitlines(), ".text"]
    at = random.choice([n for n, line in enumerate(lines) if not re.match(r"\w+:|\.|FIELDS|REPEAT|exit", line)])
    line, after = lines[at], lines[at + 1]
    mnemonic = re.search(r"\w+", line)[0]

    def replaced(pattern, new):
        found = list(re.finditer(pattern, line))
        match = random.choice(found) if found else None
        return match and line[: match.start()] + new(match[0]) + line[match.end() :]

    registers = [*re.findall(r"\$m\d+(?![:\d])", code), "$mzero"]
    relatives = next((group for group in _RELATIVES if mnemonic in group), [mnemonic])
    options = [
        replaced(r"(?<= )-?\d+\b(?![fb])", lambda n: str(int(n) + random.choice([-1, 1, 1, -4, 2, 4]))),
        replaced(r"\$m(\d+(?![:\d])|zero)", lambda _: random.choice(registers)),
        line.replace(mnemonic, random.choice(relatives)),
        "{nop; fnop}" if line.startswith("{") else "nop",
    ]
    options = [[option, after] for option in options if option not in (None, line)]
    if line.startswith("{") == after.startswith("{") and not after.startswith((".", "REPEAT")):
        options.append([after, line])
    lines[at : at + 2] = random.choice(options or [[line, after]])
    return "\n".join(lines)
