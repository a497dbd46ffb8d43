"""The benchmarks. Each gives the Markdown of one part of docs/performance.md."""

import json
import os
import platform
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from benchmarks import inputs
from benchmarks.measure import REFUTED, Bench, Sample
from scripts.pages import table
from verif.prove.plan import BUNDLED

PLOT = "images/scaling.svg"
FAMILIES = (
    "fill_*",
    "fill2d_*",
    "scaled_add_2d_*int",
    "scaled_subtract_2d_*int",
    "divide_by_worker_*",
    "get_worker_range",
    "split_between_workers_*",
    "multi_slice_worker_share",
    "gradw_*",
    "sparse_multi_slice_half",
    "sparse_multi_slice_float",
)  # the specs of the five sources


def _bounds(words: str) -> str:
    return " ".join(f"--bound {word}" for word in words.split())


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "")
    return (
        f"Measured on {len(os.sched_getaffinity(0))} cores ({processor or platform.machine()}), with Python "
        f"{platform.python_version()}, z3 {version('z3-solver')} and Bitwuzla {version('bitwuzla')}."
    )


def peers(bench: Bench) -> str:
    assert bench.peers
    one_subgroup = f"sparse_multi_slice_half {_bounds('buckets=1 subgroups=1 columns=4')}"
    pairs = [
        ("fill_char", "Byte fill, 1..524,287 bytes", "fill8 524287", "The same range, given loop invariants"),
        ("fill_char", "The same", "fill8-unrolled 4096", "1/128 of the range, unrolled"),
        ("divide_by_worker_0", "Division by six, to 98,298", "divide 98298", "The same"),
        ("scaled_add_2d_int", "Scaled add, to 4,095 rows of 65,535", "scaled_add 3 64", "3 rows of 64"),
        (one_subgroup, "Sparse slice, one sub-group, with races", "multi_slice 2 2 13", "The same, without races"),
    ]
    rows = []
    for words, ours, workload, theirs in pairs:
        verif = bench.verif(f"prove {words}")
        peer = bench.median([bench.peers / "run.sh", *workload.split()])
        rows.append([ours, f"{theirs} (`{workload}`)", verif, peer, peer.over(verif), verif.memory, peer.memory])
    heading = ["verif proves", "CBMC proves", "verif", "CBMC", "Speed-up", "verif's memory", "CBMC's memory"]
    return table(heading, rows, texts=2)


def specs(bench: Bench) -> str:
    """A family's slowest spec is found from one run of them all, and then timed by itself."""
    rows: list[list[object]] = []
    for family in FAMILIES:
        report = bench.scratch / "family.json"
        report.unlink(missing_ok=True)
        words = ["prove", family, "--root", str(bench.root), "--no-cache", "--jobs", "1", "--json", str(report)]
        slowest = together = bench.once(["verif", *words])
        results = json.loads(report.read_text())["results"] if report.exists() else []
        if len(results) > 1:
            slowest = bench.verif("prove " + max(results, key=lambda result: result["seconds"])["name"])
        rows.append([f"`{family}`", len(results) or "", together, slowest, together.memory])
    return table(["Specs", "Number", "All in one run", "The slowest alone", "Memory"], rows)


def refutations(bench: Bench) -> str:
    real = [
        ("fill_half", "size=0..9"),
        ("fill_char", "size=1..524288"),
        ("fill2d_int", "rows=0..1"),
        ("scaled_add_2d_int", "size=0..65536"),
        ("divide_by_worker_0", "n=0..98299"),
        ("sparse_multi_slice_half", "entries=0..2"),
    ]
    planted = [
        ("scaled_subtract_2d_int", "a `mul` made `add`", r"^(\s*)mul\b", r"\1add"),
        ("gradw_layout", "a wrong frame size", r"(#define\s+STACK_SIZE\s).*", r"\1 24"),
        ("sparse_multi_slice_half", "a `sync` removed", r"^\s*sync\b.*", ""),
    ]
    cases = [(name, f"`{bound}`", _bounds(bound), bench.root) for name, bound in real]
    cases += [(name, bug, "", inputs.with_bug(bench, name, *edit)) for name, bug, *edit in planted]
    rows = []
    for name, cause, words, tree in cases:
        sample = bench.verif(f"prove {name} {words}", tree, REFUTED)
        rows.append([f"`{name}`", cause, sample, sample.memory])
    return table(["Spec", "Refuted with", "Time", "Memory"], rows, texts=2)


def sparse(bench: Bench) -> str:
    tops = {"buckets": 1, "subgroups": 1, "rows": 1, "entries": 1, "offsets": 7, "columns": 4, "gap": 8}
    lows = {"subgroups": 0, "columns": 2, "gap": 0}

    def prove(changed: dict[str, int]) -> Sample:
        words = " ".join(f"{name}={lows.get(name, 1)}..{top}" for name, top in (tops | changed).items())
        return bench.verif(f"prove sparse_multi_slice_half {_bounds(words)}", limit=10)

    base = prove({})
    rows = [[f"`{name}`", top, base, *(prove({name: top * times}) for times in (2, 4))] for name, top in tops.items()]
    return table(["Bound", "Its top", "At that top", "At twice that", "At four times"], rows)


def commands(bench: Bench) -> str:
    wrong = inputs.short_fill(bench)
    ours = inputs.rewritten(bench, "fill_int", Path(BUNDLED, "fill.S").read_text(encoding="utf-8"))

    def fills(number: int) -> str:
        return "fill_half" if number == 1 else "fill_*"

    def refute(size: int, words: str = "") -> Sample:
        return bench.verif(f"prove fill_int --bound size={size} --out out{size} {words}", wrong, REFUTED)

    def plugin(number: int) -> Sample:
        config = bench.scratch / "project" / "verif.toml"
        config.parent.mkdir(exist_ok=True)
        config.write_text(f'root = {json.dumps(str(bench.root))}\nselect = ["{fills(number)}"]\ncache = false\n')
        return bench.median(["pytest", config])

    def api(number: int) -> Sample:
        results = f"prove({fills(number)!r}, root={str(bench.root)!r}, cache=False, jobs=1)"
        program = f"from verif.api import prove; assert all(r.verdict == 'proved' for r in {results})"
        return bench.median([sys.executable, "-c", program])

    tasks: list[tuple[str, int, str, Callable[[int], Sample]]] = [
        ("`limit`", 1, "fill", lambda n: bench.verif(f"limit {fills(n)} size")),
        ("`equiv`, against the bundled code", 1, "fill", lambda n: bench.verif(f"equiv {fills(n)} --against {ours}")),
        ("`mutate`", 5, "mutants of a fill", lambda n: bench.verif(f"mutate fill_char --sample {n} --inputs 200")),
        ("`check`", 2000, "lines", lambda n: bench.verif(f"check {inputs.long_source(bench, n)}")),
        ("`prove`, refuted", 5000, "elements", refute),
        ("The same, with `--html`", 5000, "elements", lambda n: refute(n, "--html page.html")),
        ("`replay` of that", 5000, "elements", lambda n: bench.median(["verif", "replay", f"out{n}/fill_int.json"], 1)),
        ("pytest plugin", 1, "fill", plugin),
        ("Python API", 1, "fill", api),
    ]
    rows = []
    for title, size, unit, task in tasks:
        small, large = task(size), task(10 * size)
        rows.append([title, f"{size:,} {unit}", small, large, large.memory])
    return table(["Command", "Input", "Time", "With ten times the input", "Memory then"], rows, texts=2)


def gate(bench: Bench) -> str:
    everything: list[str | Path] = ["verif", "prove", *FAMILIES, "--root", bench.root]
    one = bench.once([*everything, "--jobs", "1", "--no-cache"])
    two = bench.once([*everything, "--jobs", "2"])  # and this fills the cache
    rows = [
        ["The five sources, one job", one],
        [f"Two jobs{f', {one.over(two)} as fast' if one.over(two) else ''}", two],
        ["Unchanged, from the cache", bench.median(everything)],
        ["`verif list`", bench.median(["verif", "list"])],
        ["`verif --help`", bench.median(["verif", "--help"])],
        ["Python, doing nothing", bench.median([sys.executable, "-c", ""])],
    ]
    return table(["Run", "Time"], rows)


def scaling(bench: Bench) -> str:
    sizes = {"fill_char": (16, 128, 1024, 16384, 524287), "scaled_add_2d_int": (8, 128, 4096, 65535)}
    curves = {
        f"verif, {name}": {top: bench.verif(f"prove {name} --bound size=1..{top}") for top in tops}
        for name, tops in sizes.items()
    }
    if bench.peers:
        for title, words, tops in (
            ("byte fill, unrolled", "fill8-unrolled", (128, 512, 1024, 2048)),
            ("scaled add, 3 rows", "scaled_add 3", (4, 8, 16, 32)),
        ):
            run: list[str | Path] = [bench.peers / "run.sh", *words.split()]
            curves[f"CBMC, {title}"] = {top: bench.once([*run, str(top)]) for top in tops}
    _plot(curves, bench.docs / PLOT)
    fill = curves["verif, fill_char"]
    return (
        f"![Proof time against the largest size covered]({PLOT})\n\n"
        f"`fill_char` takes {fill[128]} for 1..128 bytes and {fill[524287]} for 1..524,287."
    )


def _plot(curves: dict[str, dict[int, Sample]], path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "verif"})
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for number, (label, samples) in enumerate(curves.items()):
        points = {size: sample.seconds for size, sample in samples.items() if not sample.problem}
        style = "o-" if label.startswith("verif") else "s--"
        axes.loglog(list(points), list(points.values()), style, color=f"C{number % 2}", label=label)
    axes.set(xlabel="Largest size covered, in elements", ylabel="Seconds, whole process", ylim=(0.05, None))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.tick_params(which="minor", labelleft=False)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, metadata={"Date": None})


SECTIONS = {section.__name__: section for section in (peers, specs, refutations, sparse, commands, gate, scaling)}
