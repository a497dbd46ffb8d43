"""Find the largest value of a bound up to which a spec holds, and show the failure just above it.

examples:
  verif limit fill_half size --root ~/poplibs
  verif limit 'divide_by_worker_*' n --root ~/poplibs --json limits.json

exit status: 0 a limit was found, 1 the spec fails from the start, 2 bad input or usage, 3 unknown
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from verif.cli import options


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a spec's name, or a glob")
    parser.add_argument("bound", metavar="BOUND", help="one of its bounds, as `verif list` shows them")
    options.proving(parser)


def main(args: Namespace) -> int:
    from verif.cli.output import each, verdict_status
    from verif.prove.limit import limit

    return each(
        lambda spec, chosen: limit(spec, args.bound, chosen),
        args,
        options.settings(args),
        [args.name],
        status=lambda result: verdict_status(result) if result.extra.get("limit") is None else 0,
    )
