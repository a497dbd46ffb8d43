"""Prove that code does what its specs say, for every input within the bounds, or find an input where it fails.

examples:
  verif prove fill_bool                           a bundled codelet; needs no set-up
  verif prove 'fill*' --root ~/poplibs            Graphcore's own source
  verif prove fill_half --bound size=0..9         other bounds, wider or narrower
  verif prove --all --specs specs/ --root src     your own specs and code
  verif prove --junit junit.xml --shard 1/4       what verif.toml selects, in one job of a CI matrix

exit status: 0 all proved, 1 something refuted, 2 bad input or usage, 3 unknown
"""

from argparse import ArgumentParser, Namespace

from verif.cli import options


def arguments(parser: ArgumentParser) -> None:
    options.selection(parser)
    options.proving(parser)
    group = parser.add_argument_group("continuous integration")
    group.add_argument("--baseline", metavar="FILE", help="known failures; pass only if the failures are just these")
    group.add_argument("--update-baseline", action="store_true", help="record this run's failures in the baseline")
    group.add_argument("--scheduler", metavar="ADDRESS", help="prove on the Dask cluster with this scheduler")


def main(args: Namespace) -> int:
    from verif.cli.output import Output
    from verif.errors import InputError
    from verif.prove.batch import prove_all
    from verif.prove.plan import plan

    settings = options.settings(args)
    names = options.names(args, settings)
    if args.update_baseline and not settings.baseline:
        raise InputError("--update-baseline needs --baseline FILE, or `baseline` in verif.toml")
    output = Output(args, settings)
    planned = plan(settings, names)
    results = prove_all(planned.jobs, settings, output.progress)
    if not settings.baseline:
        output.follow(results, planned)
        return output.finish()

    from verif.prove.baseline import Baseline, remarks

    baseline = Baseline(settings.baseline, planned.catalog, args.update_baseline)
    output.follow(results, planned, baseline.mark)
    baseline.save()
    for line in remarks(output.results):
        output.say(line)
    return output.finish()
