"""`bulk` to a file in each format, and Debezium itself on the same backlog."""

import time
from collections.abc import Iterator
from pathlib import Path

from bench.backlog import WORKLOADS, load_schema
from bench.measure import SERVER_ARGUMENTS, Bench, Row, progress
from rig import Failure, Server, wait_for
from rig.debezium import debezium

WITHOUT_SCHEMAS = {f"{part}.converter.schemas.enable": "false" for part in ("key", "value")}
WITHOUT_SCHEMAS |= {"include.schema.changes": "false", "tombstones.on.delete": "false"}
FORMATS: dict[str, list[str]] = {
    "maxwell": [],
    "debezium": ["--output_records=true", *(f"--debezium.{key}={value}" for key, value in WITHOUT_SCHEMAS.items())],
    "avro": [],
    "canal": [],
}


def prime_debezium(server: Server, folder: Path) -> None:
    """Leaves its offsets at the end of the binlog."""

    def has_saved_a_row() -> bool:
        server.query("INSERT INTO sync.marks VALUES (UUID())")
        time.sleep(1)
        return (folder / "debezium.jsonl").stat().st_size > 0

    with debezium(server, folder, WITHOUT_SCHEMAS):
        if not wait_for(has_saved_a_row, 600):
            raise Failure((folder / "debezium.log").read_text()[-2000:])
        time.sleep(3)


def time_debezium(server: Server, folder: Path, rows: int) -> tuple[float, float]:
    """Seconds from launch until it has written that many orders, and its peak memory in megabytes."""
    started, rest = time.time(), b""
    with debezium(server, folder, WITHOUT_SCHEMAS) as peer, (folder / "debezium.jsonl").open("rb") as output:
        while rows > 0:
            if peer.poll() is not None:
                raise Failure((folder / "debezium.log").read_text()[-2000:])
            time.sleep(0.2)
            lines, _, rest = (rest + output.read()).rpartition(b"\n")
            rows -= lines.count(b'{"topic":"rowcast.shop.orders"')
        kibibytes = Path(f"/proc/{peer.pid}/status").read_text().split("VmHWM:")[1].split()[0]
    (folder / "debezium.jsonl").unlink()
    return time.time() - started, int(kibibytes) * 1024 / 1e6


def measure(bench: Bench) -> Iterator[Row]:
    output, peer = bench.folder / "out", bench.folder / "debezium"

    def flags(name: str) -> list[str]:
        return ["--producer=file", f"--output_file={output}", f"--output_format={name}", *FORMATS[name]]

    with Server("8.4", SERVER_ARGUMENTS) as server:
        load_schema(server)
        prime_debezium(server, peer)
        bench.catch_up(server, bench.folder / "primed")
        rows = WORKLOADS["bulk"].write(server, bench)
        results: dict[str, list[tuple[float, float]]] = {name: [] for name in FORMATS}
        for name in list(FORMATS) * bench.runs:
            usage = bench.catch_up(server, bench.copy_of(bench.folder / "primed"), flags(name))
            results[name].append((output.stat().st_mtime - usage.started, usage.peak_megabytes))
            output.unlink()
        progress("formats: running Debezium")
        results["Debezium itself"] = [time_debezium(server, peer, rows)]

    for name, runs in results.items():
        yield {
            "Format": name,
            "Time": f"{min(runs)[0]:.2f} s",
            "Against maxwell": f"{min(runs)[0] / min(results['maxwell'])[0]:.2f}x",
            "Peak memory": f"{max(peak for _, peak in runs):.0f} MB",
        }
