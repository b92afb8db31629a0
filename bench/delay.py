"""How long a row takes from its INSERT to the file, on a quiet server."""

import itertools
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.backlog import load_schema
from bench.measure import SERVER_ARGUMENTS, Bench, Row, progress, start_new_binlog
from rig import Failure, Server

PAUSE_SECONDS = 0.003
WARM_UP = 20  # Inserts that are not counted; the first also waits for the reader to start.


def time_inserts(server: Server, command: Sequence[str | Path], output: Path, ids: Sequence[int]) -> list[float]:
    """Milliseconds from sending each INSERT until `command` has made `output` grow."""
    delays = []
    with output.open("wb") as file, subprocess.Popen(command, stdout=file, cwd=output.parent) as reader:
        try:
            for row_id in ids:
                size, sent = output.stat().st_size, time.perf_counter()
                server.query("CALL shop.add_orders(%s, 1)", row_id)
                while output.stat().st_size == size:
                    if time.perf_counter() > sent + 30:
                        raise Failure(f"{command[0]} wrote nothing for an INSERT")
                delays.append((time.perf_counter() - sent) * 1000)
                time.sleep(PAUSE_SECONDS)
        finally:
            reader.terminate()
    return delays[WARM_UP:]


def measure(bench: Bench) -> Iterator[Row]:
    progress("delay: timing inserts")
    output, state, ids = bench.folder / "out.jsonl", bench.folder / "state", itertools.count()
    delays: dict[str, list[float]] = {"raw dump": [], "rowcast": []}

    def next_ids() -> list[int]:
        return list(itertools.islice(ids, WARM_UP + 1 + bench.scaled(1000)))

    with Server("8.4", SERVER_ARGUMENTS) as server:
        load_schema(server)
        rowcast = [str(bench.program), *bench.login(server), f"--state_dir={state}", "--log_level=warn"]
        rowcast += ["--producer=file", f"--output_file={output}"]
        for _ in range(bench.runs):
            raw_dump = [*bench.raw_dump(server, start_new_binlog(server)), "follow"]
            delays["raw dump"] += time_inserts(server, raw_dump, output, next_ids())
            bench.catch_up(server, state)
            delays["rowcast"] += time_inserts(server, rowcast, output, next_ids())

    for reader, samples in delays.items():
        cuts = statistics.quantiles(samples, n=100, method="inclusive")
        yield {"INSERT to file": reader, **{f"p{rank}": f"{cuts[rank - 1]:.2f} ms" for rank in (50, 90, 99)}}
