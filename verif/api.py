"""verif from Python. Keyword arguments are the keys of verif.toml, which is read as the commands read it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from verif import config as _config
from verif.prove import batch
from verif.prove.plan import plan
from verif.result import Result

if TYPE_CHECKING:
    from verif.replay.counterexample import Counterexample
    from verif.replay.outcome import Run
    from verif.spec import Spec

__all__ = ["equiv", "fuzz", "limit", "mutate", "prove", "replay", "run", "specs"]

Path = str | os.PathLike[str]


def prove(*names: str, **settings: Any) -> list[Result]:
    """Prove the specs that these names and globs match; without any, those that `verif prove` would.

    A bad setting, a broken spec file or a name that matches nothing raises InputError. Anything that concerns one
    spec is its verdict.
    """
    chosen = _config.settings(**settings)
    return list(batch.prove_all(plan(chosen, chosen.selection(names)).complete(), chosen))


def specs(*names: str, **settings: Any) -> list[Spec]:
    """The specs that `verif list` would show."""
    return [job.spec for job in plan(_config.settings(**settings), names, listing=True).complete()]


def limit(name: str, bound: str, **settings: Any) -> Result:
    """The largest value of `bound` up to which a spec holds is `extra["limit"]` of the result."""
    from verif.prove import limit as search

    chosen = _config.settings(**settings)
    job = plan(chosen, [name]).only()
    [result] = batch.perform(lambda spec, options: search.limit(spec, bound, options), [job], chosen)
    return result


def equiv(*names: str, against: Path, **settings: Any) -> list[Result]:
    """Prove that the code does what it did in the folder or git revision `against`."""
    from verif.prove.equiv import comparing

    chosen = _config.settings(**settings)
    jobs = plan(chosen, chosen.selection(names)).complete()
    with comparing(os.fspath(against), chosen.tree) as action:
        return list(batch.perform(action, jobs, chosen))


def mutate(
    *names: str, sample: int | None = None, inputs: int = 2000, mutant_timeout: float | None = None, **settings: Any
) -> list[Result]:
    """Prove edited copies of the code. The counts are `extra["mutants"]` of each result."""
    from verif.prove.mutate import Campaign, campaigns

    chosen = _config.settings(**settings)
    jobs = plan(chosen, chosen.selection(names)).complete()
    return list(campaigns(jobs, chosen, Campaign(sample, inputs, mutant_timeout)))


def run(name: str, inputs: Mapping[str, Any] | None = None, **settings: Any) -> Result:
    """Run the code on one input, given as numbers, lists or NumPy arrays. See `extra["outputs"]` of the result."""
    from verif.prove.run import run as once

    chosen = _config.settings(**settings)
    job = plan(chosen, [name]).only()
    [result] = batch.perform(lambda spec, options: once(spec, options, inputs or {}), [job], chosen)
    return result


def fuzz(*names: str, examples: int = 500, seed: int = 0, **settings: Any) -> list[Result]:
    """Test the code on random inputs. The best verdict is `tested`."""
    from verif.prove.fuzz import fuzzing

    chosen = _config.settings(**settings)
    return list(batch.perform(fuzzing(examples, seed), plan(chosen, chosen.selection(names)).complete(), chosen))


def replay(counterexample: Counterexample | Path, root: Path | None = None, **settings: Any) -> Run:
    """Run a counterexample, or a saved one, on the code that it holds or on that under `root`."""
    from verif.prove.assembling import rebuilt
    from verif.replay import counterexample as saved

    found = (
        counterexample
        if isinstance(counterexample, saved.Counterexample)
        else saved.Counterexample.load(counterexample)
    )
    return saved.replay(found, rebuilt(found, root=root, **settings) if root else None)
