"""A rowcast process attached to a Server."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from rig.server import Server
from rig.support import Failure, wait_for

MARK = "sync-mark-"
SANITIZER_REPORT = re.compile(r"(?:ERROR|WARNING): \w+Sanitizer|runtime error: ")


class Daemon:
    """Runs in `folder`, where its state directory, its output and its log all land.

    Leaving a `with` block kills it, and fails if a sanitizer reported anything.
    """

    extra_environment: ClassVar[dict[str, str]] = {}

    def __init__(self, program: str | Path, server: Server, folder: Path) -> None:
        self.program, self.server, self.folder = str(program), server, folder
        self.output, self.log = folder / "out.jsonl", folder / "log"
        self.process: subprocess.Popen[bytes] | None = None
        folder.mkdir(parents=True, exist_ok=True)
        self.output.touch()
        self.log.touch()

    def __enter__(self) -> Daemon:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)
        log = self.log_text()
        if report := SANITIZER_REPORT.search(log):
            raise Failure(log[report.start() :][:6000])

    def start(
        self, flags: Sequence[str] = (), environment: Mapping[str, str] | None = None, stdout: int | None = None
    ) -> None:
        """Does not wait. A flag in `flags` replaces the default of the same name. `stdout` is a descriptor."""
        if self.running():
            raise RuntimeError("the daemon is already running")
        given = {flag.split("=")[0] for flag in flags}
        defaults = [*self.server.login_flags(), "--producer=file", f"--output_file={self.output}"]
        command = [self.program, *(flag for flag in defaults if flag.split("=")[0] not in given), *flags]
        variables = {**os.environ, **self.extra_environment, **(environment or {})}
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, env=variables, stdout=stdout or log, stderr=log)

    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def catch_up(self, seconds: float = 40) -> None:
        """Writes marker rows until one of them comes out, which proves that all before it did."""
        mark, deadline = MARK + uuid.uuid4().hex, time.monotonic() + seconds
        searched = self.output.stat().st_size

        def arrived() -> bool:
            nonlocal searched
            with self.output.open("rb") as output:
                # Overlaps the last search, and starts over at the end of a file that shrank.
                output.seek(max(0, min(searched, self.output.stat().st_size) - 65536))
                found = mark.encode() in output.read()
                searched = output.tell()
                return found

        patience = 0.05
        while self.running() and time.monotonic() < deadline:
            self.server.query("INSERT INTO sync.marks VALUES (%s)", f"{mark}-{time.monotonic_ns()}")
            if wait_for(arrived, patience):
                return
            patience = min(2 * patience, 0.5)
        raise Failure(("stalled: " if self.running() else "exited: ") + self.last_words())

    def wait(self, seconds: float = 60) -> int:
        """The exit status, negative after a fatal signal."""
        if self.process is None:
            raise RuntimeError("the daemon was never started")
        try:
            return self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise Failure(f"still running after {seconds} s: {self.last_words()}") from None

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int | None:
        """Signals it if it is running, and returns its exit status: None if it was never started."""
        if self.process is None:
            return None
        self.process.send_signal(how)
        return self.wait()

    def log_text(self) -> str:
        return self.log.read_text(errors="replace")

    def last_words(self) -> str:
        return " | ".join(self.log_text().splitlines()[-3:])[:1000]

    def lines(self) -> list[str]:
        """The output without what sync.marks has caused: its rows, its DDL and the markers of its transactions."""
        text = self.output.read_bytes().decode(errors="backslashreplace")
        lines = [line for line in text.split("\n") if line]
        ours = [any(sign in line for sign in (MARK, '"db":"sync"', '"sync.marks"')) for line in lines] + [True]
        begins = '"status":"BEGIN","id":'
        return [line for at, line in enumerate(lines) if not ours[at] and not (ours[at + 1] and begins in line)]

    def messages(self) -> list[Any]:
        return [json.loads(line) for line in self.lines()]
