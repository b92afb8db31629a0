"""A snapshot of `orders` to a file, beside the command-line client, and the stream's delay meanwhile."""

import itertools
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench.backlog import load_schema
from bench.measure import SERVER_ARGUMENTS, Bench, Row, progress
from rig import Server

FLAGS = ["--snapshot=initial", "--filter=exclude: shop.numbers"]


def delays_during_snapshot(bench: Bench, server: Server) -> list[float]:
    """Milliseconds from sending an INSERT into another table until its line is in the file."""
    output, delays = bench.folder / "out.jsonl", []
    output.touch()
    command: list[str | Path] = [bench.program, *bench.login(server), *FLAGS, f"--state_dir={bench.copy_of(None)}"]
    command += ["--producer=file", f"--output_file={output}", "--log_level=warn"]
    with subprocess.Popen(command) as daemon, output.open("rb") as file:
        while b"bootstrap-insert" not in file.read():
            time.sleep(0.01)
        for number in itertools.count():
            sent, seen = time.perf_counter(), b""
            server.query("INSERT INTO sync.marks VALUES (%s)", f"mark {number}")
            while b'"table":"marks"' not in seen and b'"table":"orders","type":"bootstrap-complete"' not in seen:
                time.sleep(0.0005)
                seen = seen[-60:] + file.read()
            if b"bootstrap-complete" in seen:
                break
            delays.append((time.perf_counter() - sent) * 1000)
        daemon.terminate()
    output.unlink()
    server.query("DELETE FROM sync.marks")
    return delays


def measure(bench: Bench) -> Iterator[Row]:
    with Server("8.4", SERVER_ARGUMENTS) as server:
        load_schema(server)
        server.query("SET sql_log_bin = 0")
        filled = 0
        for thousands in bench.scaled(200), bench.scaled(2000):
            progress(f"snapshot: {1000 * thousands:,} rows")
            for batch in range(filled, thousands):
                server.query("CALL shop.add_orders(%s, 1000)", 1000 * batch)
            filled = thousands
            login = " ".join([*server.login_flags(), "--ssl" if bench.uses_tls else "--skip-ssl"])
            client = ["sh", "-c", f"mariadb {login} --quick --batch -e 'SELECT * FROM shop.orders' > table.tsv"]
            limits, runs = [], []
            for _ in range(bench.runs):
                limits.append(bench.timed(client).seconds)
                (bench.folder / "table.tsv").unlink()
                runs.append(bench.deliver(server, None, 1000 * thousands + 6, FLAGS))
            best = min(run.seconds for run in runs)
            yield {
                "Snapshot": f"{1000 * thousands:,} rows",
                "Client": f"{min(limits):.2f} s",
                "rowcast": f"{best:.2f} s",
                "Multiple": f"{best / min(limits):.2f}x",
                "Peak memory": f"{max(run.usage.peak_megabytes for run in runs):.0f} MB",
            }
        server.query("SET sql_log_bin = 1")
        if len(delays := delays_during_snapshot(bench, server)) > 1:
            cuts = statistics.quantiles(delays, n=10, method="inclusive")
            yield {"INSERT to file": "during a snapshot", "p50": f"{cuts[4]:.1f} ms", "p90": f"{cuts[8]:.1f} ms"}
