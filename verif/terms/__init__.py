"""Values: a Python int, or a shared term for one that is not known.

Terms are mathematical integers of known range, with Python's operators. A 32-bit register is such a number modulo
2**32, so machine words and the sizes in a spec share one normal form, and either theory of a solver can take them.
"""

from verif.terms.core import Function, Term, Value, forget, memo, span, subterms, var  # isort: skip  (must load first)
from verif.terms.arithmetic import linear, total, weighted
from verif.terms.bitwise import bits, concat, lanes, signed
from verif.terms.division import divide, modulo
from verif.terms.facts import Facts
from verif.terms.logic import (
    and_,
    conjuncts,
    eq,
    ge,
    gt,
    implies,
    ite,
    le,
    lt,
    maximum,
    minimum,
    ne,
    not_,
    or_,
    select,
    truth,
    within,
)
from verif.terms.paths import union
from verif.terms.rewriting import Model, define, evaluate, evaluator, expand, rebuild, substitute, transform

__all__ = [
    "Facts", "Function", "Model", "Term", "Value", "and_", "bits", "concat", "conjuncts", "define", "divide", "eq",
    "evaluate", "evaluator", "expand", "forget", "ge", "gt", "implies", "ite", "lanes", "le", "linear", "lt", "maximum",
    "memo", "minimum", "modulo", "ne", "not_", "or_", "rebuild", "select", "signed", "span", "substitute", "subterms",
    "total", "transform", "truth", "union", "var", "weighted", "within",
]  # fmt: skip
