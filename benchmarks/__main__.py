"""Time verif as a whole process on PopLibs' sources, print the tables, and write them into docs/performance.md."""

import argparse
import compileall
import shutil
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from benchmarks.measure import Bench
from benchmarks.sections import SECTIONS, machine
from scripts import pages
from verif.prove.files import OWN_FOLDERS


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {text}")
    return Path(text).resolve()


def main() -> int:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("--root", type=folder, required=True, help="a PopLibs checkout")
    parser.add_argument("--peers", type=folder, help="the folder of the baselines' run.sh; needs cbmc on the PATH")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, help="run only these sections")
    parser.add_argument("--limit", type=float, default=120, help="seconds after which a command is stopped")
    parser.add_argument("--docs", type=folder, default=pages.TOP / "docs", help="where performance.md is")
    args = parser.parse_args()
    if "peers" in (args.only or ()) and not args.peers:
        parser.error("the section peers needs --peers")
    if not shutil.which("time"):
        parser.error("this needs GNU time on the PATH")
    chosen = [name for name in SECTIONS if name in (args.only or SECTIONS) and (args.peers or name != "peers")]

    for package in OWN_FOLDERS:
        compileall.compile_dir(package, quiet=1)
    page = args.docs / "performance.md"
    pages.replace(page, "machine", machine())
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.root, args.peers, args.docs, Path(scratch), args.limit)
        for name in chosen:
            started = perf_counter()
            text = SECTIONS[name](bench)
            print(f"## {name} (took {perf_counter() - started:.0f} s)\n\n{text}\n", flush=True)
            pages.replace(page, name, text)
    for failure in dict.fromkeys(bench.failures):
        print(failure, file=sys.stderr)
    return 1 if bench.failures else 0


sys.exit(main())
