"""`bulk` through standard output, to a reader that counts its lines."""

import shlex
from collections.abc import Iterator

from bench.backlog import WORKLOADS, load_schema
from bench.measure import SERVER_ARGUMENTS, Bench, Row, Usage, start_new_binlog
from rig import Server


def measure(bench: Bench) -> Iterator[Row]:
    with Server("8.4", SERVER_ARGUMENTS) as server:
        load_schema(server)
        file, primed = start_new_binlog(server), bench.folder / "primed"
        bench.catch_up(server, primed)
        rows = WORKLOADS["bulk"].write(server, bench)
        raw: list[float] = []
        runs: list[Usage] = []
        for _ in range(bench.runs):
            raw.append(bench.timed(bench.raw_dump(server, file)).seconds)
            state = bench.copy_of(primed)
            command = [str(bench.program), *bench.login(server), f"--state_dir={state}", "--stop_at_end"]
            runs.append(bench.timed(["sh", "-c", f'test "$({shlex.join(command)} | wc -l)" = {rows}']))

    best = min(usage.seconds for usage in runs)
    yield {
        "To a pipe": f"{rows:,} changes",
        "Raw dump": f"{min(raw):.2f} s",
        "rowcast": f"{best:.2f} s",
        "Multiple": f"{best / min(raw):.1f}x",
        "Peak memory": f"{max(usage.peak_megabytes for usage in runs):.0f} MB",
    }
