"""Run a saved counterexample on the plain interpreter, and show each step. This needs no sources and no solver.

examples:
  verif replay reports/fill_half.json              on the code that the file holds
  verif replay reports/fill_half.json --root .     on the code in this tree: does my fix work?

exit status: 0 the fault does not show, 1 it does, 2 bad input or usage, 3 the run did not end
"""

from argparse import ArgumentParser, Namespace

from verif.cli import REFUTED, UNKNOWN, options
from verif.config import Settings


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("counterexample", metavar="FILE", help="a counterexample that verif has saved")
    parser.add_argument("--no-trace", action="store_true", help="show only the outcome")
    options.sources(parser)


def main(args: Namespace) -> int:
    from dataclasses import replace

    from verif.cli.output import Output
    from verif.replay.counterexample import Counterexample, replay
    from verif.report import terminal, wording

    found = Counterexample.load(args.counterexample)
    output = Output(args, Settings())
    program = None
    if args.root:  # Only on request: a root from verif.toml must not change what a saved file shows.
        from verif.prove.assembling import rebuilt

        program = rebuilt(found, root=args.root, includes=args.includes, defines=args.defines, config=args.config)
    run = replay(found, program, trace=not args.no_trace)
    place = f"under {args.root}" if args.root else "as saved"
    output.say(wording.printable(f"{found.spec}: {found.path} {place}") + "\n")
    if run.steps:
        output.say(terminal.trace(run, output.color) + "\n")
    shown = replace(found, program=program or found.program, fault=run.fault or found.fault)
    output.say(terminal.counterexample(shown, run, output.color) + "\n")
    if run.fault:
        output.say("the fault shows" if run.fault.kind == found.fault.kind else "a different fault shows")
        return REFUTED
    if not run.finished:
        output.say("unknown: the run reached the step limit")
        return UNKNOWN
    output.say("the fault does not show on this input; only `verif prove` covers the others")
    return 0
