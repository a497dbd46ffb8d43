"""Test code against its spec on random inputs, with Hypothesis. This can refute, but never proves.

examples:
  verif fuzz scale                            where `verif prove` says unknown
  verif fuzz scale --examples 5000 --seed 7 --bound size=4000..5000

exit status: 1 something refuted, 2 bad input or usage, 3 no failure was found; never 0, which stands for a proof
"""

from argparse import ArgumentParser, Namespace

from verif.cli import options


def arguments(parser: ArgumentParser) -> None:
    options.selection(parser)
    group = parser.add_argument_group("inputs")
    group.add_argument("--examples", type=int, default=500, metavar="N", help="how many to try (default 500)")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="another seed gives other inputs")
    for add in (options.sources, options.specs, options.running):
        add(parser)
    options.reports(parser, ["json", "markdown", "html"])


def main(args: Namespace) -> int:
    from verif.cli import UNKNOWN
    from verif.cli.output import each, verdict_status
    from verif.prove.fuzz import fuzzing

    settings = options.settings(args)
    names = options.names(args, settings)
    action = fuzzing(args.examples, args.seed)
    return each(action, args, settings, names, lambda result: verdict_status(result) or UNKNOWN) or UNKNOWN
