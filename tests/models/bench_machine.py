"""A `Machine` that runs one instruction and records what it does, on integers or on terms."""

from verif.asm.program import Reg
from verif.models import floats
from verif.models.instructions import INSTRUCTIONS
from verif.models.registers import A0, SINKS, SLOTS, ZERO
from verif.models.target import IPU2
from verif.terms import bits, concat, evaluate, lanes, var


def m(number, width=1):
    return Reg(number, width)


def a(number, width=1, broadcast=""):
    return Reg(A0 + number, width, broadcast)


class Bench:
    """With `symbolic`, every register and load is a variable, and decisions follow the values that they stand for."""

    target = IPU2
    next_address = 0x4C104

    def __init__(self, registers=None, memory=lambda address: 0, symbolic=False, supervisor=False):
        self.is_supervisor = supervisor
        self.memory, self.symbolic = memory, symbolic
        self.variables, self.effects, self.written = {}, [], {}
        numbers = [0] * SLOTS
        for register, value in (registers or {}).items():
            numbers[register.slot : register.slot + register.width] = lanes(value, 32, register.width)
        self.registers = [0 if slot in ZERO else self._input(number, 32) for slot, number in enumerate(numbers)]

    def _input(self, number, width):
        if not self.symbolic:
            return number
        variable = var(f"v{len(self.variables)}", 0, 2**width - 1)
        self.variables[variable] = number
        return variable

    def number(self, value):
        return evaluate(value, self.variables)

    def run(self, mnemonic, *operands):
        INSTRUCTIONS[mnemonic].execute(self, *operands)
        for slot, value in self.written.items():
            self.registers[slot] = value
        self.written = {}
        return self

    def events(self, kind):
        return [effect[1:] for effect in self.effects if effect[0] == kind]

    def _record(self, kind, *values):
        self.effects.append((kind, *(v if isinstance(v, str) else self.number(v) for v in values)))

    def __getitem__(self, operand):
        if isinstance(operand, int):
            return operand
        return concat(self.registers[operand.slot : operand.slot + operand.width], 32)

    def __setitem__(self, register, value):
        for slot, word in enumerate(lanes(value, 32, register.width), register.slot):
            if slot not in SINKS:
                self.written[slot] = word

    def load(self, address, size, dropped=False):
        self._record("load", address, size, int(dropped))
        return self._input(self.memory(self.number(address)) % 256**size, 8 * size)

    def store(self, address, size, value):
        self._record("store", address, size, value)

    def require(self, condition, kind, message, fact=None):
        if not self.number(condition):
            self._record("fault", kind, fact or "")

    def decide(self, condition):
        return bool(self.number(condition))

    def enumerate(self, value):
        return value

    def unknown(self, fact, width, guesses=None):
        self._record("unknown", fact, *(guesses or {}).values())
        return self._input(bits(0x5EED5EED, 0, width), width)

    def apply(self, function, *arguments):
        return function(*arguments) if self.symbolic else floats.compute(function, *arguments)

    def jump(self, address, call=False):
        self._record("jump", address)

    def repeat(self, count, bundles):
        self._record("repeat", count, bundles)

    def exit(self, status):
        self._record("exit", status)

    def launch(self, entry, vertex_bases):
        self._record("launch", entry, *vertex_bases)

    def sync(self):
        self._record("sync")
