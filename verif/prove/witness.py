"""A proof about no inputs proves nothing: some input must meet the contract at both ends of every bound."""

from __future__ import annotations

from itertools import starmap

from verif.asm.program import Program
from verif.errors import InputError
from verif.prove import placement
from verif.prove.bounds import nearest, point
from verif.solve import Solver
from verif.spec.scenario import Scenario
from verif.terms import Model, Value, and_, eq, evaluator, gt, or_, substitute, subterms
from verif.terms.core import APP


class Witnesses:
    def __init__(self, scenario: Scenario, program: Program, solver: Solver) -> None:
        self._scenario, self._solver = scenario, solver
        self._contract = scenario.conditions
        self._room = placement.fits(scenario, program, overlapping=True)
        self._models: list[Model] = []

    def _instances(self, name: str) -> list[tuple[Value, Value]]:
        rows = self._scenario.row_sizes.get(name, ())
        firsts = [(gt(each.rows, 0), each.size(0)) for each in rows]
        return self._scenario.instances[name] + firsts

    def _exists(self, conditions: list[Value], guess: Model) -> bool:
        """Try the guess and earlier answers before the solver."""
        wanted = and_(*conditions)
        if any(evaluator(model)(wanted) for model in (guess, *self._models)):
            return True
        sizes = {function(*at): size for function, table in guess.items() for at, size in table.items()}
        if sizes and self._solver.model([substitute(wanted, sizes), *starmap(eq, sizes.items())]) is not None:
            return True  # which is far quicker where sizes are multiplied
        model = self._solver.model(conditions)
        self._models += [] if model is None else [model]
        return model is not None

    def _guess(self, name: str, value: int) -> Model:
        """This bound at the value, and the others at their least that is not zero."""
        guess: Model = {}
        for other, wanted in (point(self._scenario.bounds, 1) | {name: value}).items():
            for _, instance in self._instances(other):
                for term in subterms([instance]):
                    if term.op == APP and all(isinstance(argument, int) for argument in term.args):
                        guess.setdefault(term.function, {})[term.args] = nearest(wanted, term.low, term.high)
        return guess

    def attained(self, name: str, value: int, in_memory: bool = True) -> bool:
        reached = or_(*[and_(guard, eq(instance, value)) for guard, instance in self._instances(name)])
        return self._exists([*self._contract, reached, self._room if in_memory else 1], self._guess(name, value))

    def check(self) -> None:
        scenario, location = self._scenario, self._scenario.spec.location
        for name, ends in scenario.bounds.items():
            if not self._instances(name):
                raise InputError(f"the spec never uses its bound `{name}`", location)
            for value in reversed(ends):
                if not self.attained(name, value) and not self._is_idle(name):
                    self._check_contract()
                    reason = "fits in a tile" if self.attained(name, value, False) else "meets the spec's contract"
                    raise InputError(f"no input with {name}={value} {reason}", location)
        if not scenario.bounds:
            self._check_contract()

    def _is_idle(self, name: str) -> bool:
        """Whether other bounds leave nothing for this one to measure, as zero rows do for the size of a row."""
        return all(guard == 0 for guard, _ in self._instances(name))

    def _check_contract(self) -> None:
        if not self._exists(self._contract, {}):
            raise InputError("no input within the bounds meets the spec's contract", self._scenario.spec.location)
