"""Inject bugs into proved code, one at a time, and prove again. A survivor shows a dead instruction or a weak spec.

examples:
  verif mutate fill_int                       every edit of every instruction that the proof reaches
  verif mutate --all --sample 100 --json -    a hundred of them for each spec

exit status: 0 every mutant is refuted or proved, 1 the code itself is refuted, 2 bad input or usage,
             3 a mutant is unknown
"""

from argparse import ArgumentParser, Namespace

from verif.cli import options


def arguments(parser: ArgumentParser) -> None:
    options.selection(parser)
    group = parser.add_argument_group("mutants")
    group.add_argument("--sample", type=int, metavar="N", help="only this many for each spec, the same in every run")
    group.add_argument(
        "--inputs", type=int, default=2000, metavar="N", help="concrete inputs to run each survivor on (default 2000)"
    )
    group.add_argument(
        "--mutant-timeout",
        type=float,
        metavar="SECONDS",
        help="the time limit of each (default: 20 s and ten times the code's own proof, within --timeout)",
    )
    options.proving(parser)


def main(args: Namespace) -> int:
    from verif.cli import UNKNOWN
    from verif.cli.output import Output, verdict_status
    from verif.prove.mutate import Campaign, campaigns
    from verif.prove.plan import plan

    settings = options.settings(args)
    output = Output(args, settings)
    planned = plan(settings, options.names(args, settings))
    campaign = Campaign(args.sample, args.inputs, args.mutant_timeout)
    output.follow(campaigns(planned.jobs, settings, campaign, output.progress), planned)
    return output.finish(lambda result: verdict_status(result) or UNKNOWN * ("undecided" in result.extra))
