"""What further encoding threads gain on `bulk`, in the cheapest format and in the costliest."""

from collections.abc import Iterator

from bench.backlog import WORKLOADS, load_schema
from bench.measure import SERVER_ARGUMENTS, Bench, Row, Usage
from rig import Server

FORMATS: dict[str, list[str]] = {
    "maxwell": [],
    "debezium with schemas": ["--output_format=debezium", "--output_records=true"],
}
THREADS = (1, 0, 2, 8)


def measure(bench: Bench) -> Iterator[Row]:
    """The messages are discarded, since a disk would be the limit."""
    with Server("8.4", SERVER_ARGUMENTS) as server:
        load_schema(server)
        bench.catch_up(server, bench.folder / "primed")
        WORKLOADS["bulk"].write(server, bench)
        runs: dict[tuple[str, int], list[Usage]] = {(name, threads): [] for name in FORMATS for threads in THREADS}
        for name, threads in list(runs) * bench.runs:
            flags = ["--producer=none", f"--encoder_threads={threads}", *FORMATS[name]]
            runs[name, threads].append(bench.catch_up(server, bench.copy_of(bench.folder / "primed"), flags))

    best = {key: min(usage.seconds for usage in usages) for key, usages in runs.items()}
    for (name, threads), usages in runs.items():
        yield {
            "Format": name,
            "encoder_threads": str(threads),
            "Time": f"{best[name, threads]:.2f} s",
            "Against one thread": f"{best[name, threads] / best[name, 1]:.2f}x",
            "Peak memory": f"{max(usage.peak_megabytes for usage in usages):.0f} MB",
        }
