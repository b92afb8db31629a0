"""Measures rowcast against real servers and prints tables in Markdown."""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from bench import (
    backlog,
    copies,
    delay,
    distance,
    dump,
    formats,
    idle,
    kafka,
    load,
    pipe,
    pulsar,
    scripts,
    shapes,
    snapshot,
    sql,
    steady,
    tables,
    workers,
)
from bench.measure import Bench, Row
from rig import ROOT

BACKLOGS = backlog.WORKLOADS | shapes.WORKLOADS
BENCHMARKS: dict[str, Callable[[Bench], Iterable[Row]]] = {
    **{name: workload.measure for name, workload in BACKLOGS.items()},
    "delay": delay.measure,
    "steady": steady.measure,
    "pipe": pipe.measure,
    "idle": idle.measure,
    "dump": dump.measure,
    "tables": tables.measure,
    "kafka": kafka.measure,
    "pulsar": pulsar.measure,
    "snapshot": snapshot.measure,
    "formats": formats.measure,
    "scripts": scripts.measure,
    "workers": workers.measure,
    "sql": sql.measure,
    "load": load.measure,
    "distance": distance.measure,
    **{name: scenario.measure for name, scenario in copies.SCENARIOS.items()},
}


def print_tables(rows: list[Row]) -> None:
    """Rows with the same columns share a table."""
    for columns in dict.fromkeys(tuple(row) for row in rows):
        lines = [columns, *(tuple(row.values()) for row in rows if tuple(row) == columns)]
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        lines.insert(1, tuple("-" * width for width in widths))
        print()
        for line in lines:
            print("|", " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)), "|")


def measure(name: str, options: argparse.Namespace) -> list[Row]:
    """A backlog's two builds take turns. Another benchmark runs for one build, and then for the other."""

    def run(program: Path, baseline: Path | None = None) -> list[Row]:
        with tempfile.TemporaryDirectory(prefix="rowcast-bench-") as folder:
            bench = Bench(program.resolve(), Path(folder), options.scale, options.runs, options.tls, baseline)
            return list(BENCHMARKS[name](bench))

    if options.baseline is None or name == "workers":
        return run(options.program)
    if name in BACKLOGS:
        return run(options.program, options.baseline.resolve())
    builds = {"baseline": options.baseline, "this": options.program}
    return [{"Build": build, **row} for build, program in builds.items() for row in run(program)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__, allow_abbrev=False)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="the share of the full size, such as 0.01")
    parser.add_argument("--runs", type=int, default=3, help="the best of this many counts (default: 3)")
    parser.add_argument("--tls", action="store_true", help="read the source over TLS, as rowcast does by default")
    parser.add_argument("--program", type=Path, default=ROOT / "build/rowcast", help="measure this, and do not build")
    parser.add_argument("--baseline", type=Path, help="another build of rowcast, to measure in the same run")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is named {unknown.pop()}; choose from {', '.join(BENCHMARKS)}")
    if options.scale <= 0 or options.runs < 1:
        parser.error("--scale and --runs must be above 0")

    print(f"Scale {options.scale:g}, best of {options.runs}, on {len(os.sched_getaffinity(0))} cores.", flush=True)
    rows: list[Row] = []
    try:
        for name in options.names or BENCHMARKS:
            rows += measure(name, options)
    finally:
        print_tables(rows)


if __name__ == "__main__":
    main()
