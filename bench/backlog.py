"""How fast, and in how much memory, a backlog reaches a file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from bench.measure import SERVER_ARGUMENTS, Bench, Delivery, Row, progress, start_new_binlog
from rig import ROOT, Server

WIDE_ROWS = "INSERT INTO documents SELECT n, REPEAT(MD5(n), 31250) FROM numbers WHERE n < {}"


def load_schema(server: Server) -> None:
    server.sql((ROOT / "bench/workloads/schema.sql").read_bytes())
    server.query("CREATE TABLE shop.documents (id INT PRIMARY KEY, body LONGTEXT)")


@dataclass(frozen=True)
class Workload:
    name: str
    statement: str  # Takes the size.
    size: int
    rows_per_unit: int  # Of those that are delivered.
    setup: str = ""  # Runs before the backlog begins.
    flags: tuple[str, ...] = ()

    def write(self, server: Server, bench: Bench) -> int:
        """Writes the backlog and returns its number of changes."""
        size = bench.scaled(self.size)
        progress(f"{self.name}: writing {size * self.rows_per_unit:,} changes")
        server.sql(f"USE shop; {self.statement.format(size)}")
        return size * self.rows_per_unit

    def measure(self, bench: Bench) -> Iterator[Row]:
        with Server("8.4", SERVER_ARGUMENTS) as server:
            load_schema(server)
            server.sql(f"USE shop; {self.setup}")
            file, primed = start_new_binlog(server), bench.folder / "primed"
            bench.catch_up(server, primed)
            rows = self.write(server, bench)
            binlog_bytes = sum(log[1] for log in server.query("SHOW BINARY LOGS") if log[0] >= file)

            raw: list[float] = []
            starts: dict[str, list[Delivery]] = {"saved state": [], "init_position": []}
            builds = [("saved state", bench)]
            if bench.baseline:
                builds.append(("saved state, baseline", replace(bench, program=bench.baseline)))
            for run in range(bench.runs):
                progress(f"{self.name}: run {run + 1}")
                raw.append(bench.timed(bench.raw_dump(server, file)).seconds)
                # The build that runs second finds the memory that the first has just freed, so they swap places.
                for start, build in builds if run % 2 == 0 else reversed(builds):
                    starts.setdefault(start, []).append(build.deliver(server, primed, rows, self.flags))
                first_start = [*self.flags, f"--init_position={file}:4"]
                starts["init_position"].append(bench.deliver(server, None, rows, first_start))

        for start, deliveries in starts.items():
            best = min(deliveries, key=lambda delivery: delivery.seconds)
            yield {
                "Workload": self.name,
                "Changes": f"{rows:,}",
                "Binlog": f"{binlog_bytes / 1e6:,.1f} MB",
                "Output": f"{best.output_bytes / 1e6:,.1f} MB",
                "Start from": start,
                "Raw dump": f"{min(raw):.2f} s",
                "rowcast": f"{best.seconds:.3f} s",
                "Multiple": f"{best.seconds / min(raw):.1f}x",
                "Until exit": f"{best.usage.seconds:.2f} s",
                "CPU": f"{best.usage.cpu_seconds:.2f} s",
                "Peak memory": f"{max(delivery.usage.peak_megabytes for delivery in deliveries):.0f} MB",
            }


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("bulk", "CALL bulk({})", 200, 10_000),
        Workload("small", "CALL small({})", 150_000, 2),
        Workload("huge", "CALL huge({})", 1000, 1000),
        Workload("wide", WIDE_ROWS, 1000, 1),
        Workload("wide-compressed", f"SET binlog_transaction_compression = ON; {WIDE_ROWS}", 1000, 1),
    )
}
