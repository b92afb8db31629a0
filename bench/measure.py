"""Runs rowcast and the raw dump, and times them."""

import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rig import ROOT, Failure, Server

Row = dict[str, str]  # One line of a table of results, by column.

SERVER_ARGUMENTS = (
    "--innodb-buffer-pool-size=1G",
    "--innodb-flush-log-at-trx-commit=0",
    "--loose-innodb-redo-log-capacity=1G",
)


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Usage:
    started: float  # On the wall clock.
    seconds: float  # Until the exit.
    cpu_seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Delivery:
    seconds: float  # Until the last row was in the file.
    output_bytes: int
    usage: Usage


@dataclass
class Bench:
    """The settings of one benchmark, and a folder that it may fill."""

    program: Path
    folder: Path
    scale: float
    runs: int
    uses_tls: bool  # Between the source and whatever reads it.
    baseline: Path | None = None  # Another build, which takes turns with `program`.

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def login(self, server: Server) -> list[str]:
        return [*server.login_flags(), *([] if self.uses_tls else ["--ssl=DISABLED"])]

    def raw_dump(self, server: Server, file: str) -> list[str]:
        """The command that reads the binlog from the start of that file."""
        return [str(self._raw_dump_program), str(server.port), file, "tls" if self.uses_tls else "plain"]

    @cached_property
    def _raw_dump_program(self) -> Path:
        flags = subprocess.check_output(["mariadb_config", "--cflags", "--libs"], text=True).split()
        subprocess.run(
            ["cc", "-O2", str(ROOT / "bench/raw-dump.c"), "-o", "raw-dump", *flags], cwd=self.folder, check=True
        )
        return self.folder / "raw-dump"

    def timed(self, command: Sequence[str | Path]) -> Usage:
        """Through GNU time, because the peak memory of our own child would include this process's."""
        report, started = self.folder / "usage", time.time()
        done = subprocess.run(
            ["time", "-f", "%U %S %M", "-o", report, *command], cwd=self.folder, capture_output=True, check=False
        )
        seconds = time.time() - started
        if done.returncode:
            raise Failure(f"{command[0]} failed: {done.stderr.decode(errors='replace')[-2000:]}")
        user, system, kibibytes = map(float, report.read_text().split())
        return Usage(started, seconds, user + system, kibibytes * 1024 / 1e6)

    def catch_up(self, server: Server, state: Path, flags: Sequence[str] = ("--producer=none",)) -> Usage:
        """Runs rowcast to the end of the binlog, and leaves `state` there."""
        return self.timed([self.program, *self.login(server), f"--state_dir={state}", "--stop_at_end", *flags])

    def copy_of(self, state: Path | None) -> Path:
        """A state directory to use up: equal to `state`, or empty."""
        copy = self.folder / "used-state"
        shutil.rmtree(copy, ignore_errors=True)
        if state is not None:
            shutil.copytree(state, copy)
        return copy

    def deliver(self, server: Server, state: Path | None, rows: int, flags: Sequence[str] = ()) -> Delivery:
        """Times a run from a copy of `state` to a new file, which must end up with `rows` lines."""
        output = self.folder / "out.jsonl"
        usage = self.catch_up(server, self.copy_of(state), ["--producer=file", f"--output_file={output}", *flags])
        with output.open("rb") as file:
            lines = sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
        if lines != rows:
            raise Failure(f"expected {rows} rows in the file, found {lines}")
        written = output.stat()
        output.unlink()
        return Delivery(written.st_mtime - usage.started, written.st_size, usage)


def start_new_binlog(server: Server) -> str:
    """The name of a new binlog file, which will hold only what is written from now on."""
    server.query("FLUSH BINARY LOGS")
    return server.position().split(":")[0]
