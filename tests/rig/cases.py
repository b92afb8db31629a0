"""Plays an SQL case against a server and a daemon. tests/cases/README.md has the format."""

import re
import shlex
import signal
from pathlib import Path

from rig.daemon import Daemon
from rig.server import FLAVORS
from rig.support import Failure, wait_for

CLOCK = 1700000000
DIRECTIVE = re.compile(r"^-- @([a-z-]+) ?(.*)$", re.MULTILINE)
SETTINGS = {"servers", "own-server", "flags"}
SNAPSHOT_END = re.compile(rb'"snapshot":"last"|"bootstrap-complete"')
MASKS = (
    (rf'"ts":(?!{CLOCK}(?:000)?\b)\d+', '"ts":0'),
    (r'"(server_?[iI]d|thread_?[iI]d|schema_?[iI]d|push_?[tT]s|ts_ms|ts_us|ts_ns|pos|thread)":[\d.]+', r'"\1":0'),
    (r'"(position|gtid|file|version|__debezium\.context\.runId)":"[^"]*"', r'"\1":"*"'),
    (r'"id":"(file=[^"]*|[0-9a-f-]{36}:\d+)"', '"id":"*"'),
    (r'"_uuid":"[^"]*"', '"_uuid":"*"'),
)


def masked(lines: list[str]) -> list[str]:
    """Blanks what differs from run to run; xids are renumbered, so that their grouping still counts."""
    xids: dict[str, int] = {}

    def mask(line: str) -> str:
        for pattern, replacement in MASKS:
            line = re.sub(pattern, replacement, line)
        return re.sub(r'"xid":(\d+)', lambda m: f'"xid":{xids.setdefault(m[1], len(xids) + 1)}', line)

    return [mask(line) for line in lines]


class Case:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, f"{path.parent.name}/{path.stem}"
        parts = DIRECTIVE.split(path.read_text())
        self._steps = [("connection", "", parts[0]), *zip(parts[1::3], parts[2::3], parts[3::3], strict=True)]
        self._settings = {name: argument for name, argument, _ in self._steps}
        self._position = ""
        self.flavors = self._settings.get("servers", "").split() or list(FLAVORS)
        if "mariadb" in self.flavors and "11.8" not in self.flavors:
            self.flavors.append("11.8")
        own_server = self._settings.get("own-server")
        self.server_arguments = None if own_server is None else shlex.split(own_server)

    def expected(self, flavor: str) -> list[str]:
        own = self.path.with_suffix(f".{flavor}.jsonl")
        text = (own if own.exists() else self.path.with_suffix(".jsonl")).read_text()
        return [line for line in text.split("\n") if line]

    def play(self, daemon: Daemon) -> list[str]:
        """The masked output."""
        controls = [name for name, _, _ in self._steps if name in ("start", "refuses", "stop", "kill")]
        if not controls or controls[0] in ("stop", "kill"):
            self._obey("start", "", daemon)
        for name, argument, sql in self._steps:
            self._obey(name, argument, daemon)
            if re.sub(r"(?m)^--.*$", "", sql).strip():
                daemon.server.sql(f"USE test; SET timestamp = {CLOCK};\n{sql}")
        if daemon.running() or "fails" not in self._settings:
            self._obey("stop", "", daemon)
        return masked(daemon.lines())

    def _obey(self, name: str, argument: str, daemon: Daemon) -> None:
        if name in ("start", "refuses"):
            flags = f"{self._settings.get('flags', '')} {argument}"
            daemon.start(shlex.split(flags.replace("{position}", self._position)))
            if "--snapshot=initial" in flags and not wait_for(lambda: SNAPSHOT_END.search(daemon.output.read_bytes())):
                raise Failure(f"the snapshot did not end: {daemon.last_words()}")
        if name in ("start", "sync", "stop", "kill", "never-logs"):
            daemon.catch_up()
        match name:
            case "stop":
                if daemon.stop() != 0:
                    raise Failure(f"SIGTERM should end it with status 0: {daemon.last_words()}")
            case "kill":
                daemon.stop(signal.SIGKILL)
            case "mark":
                self._position = daemon.server.position()
            case "fails":
                if daemon.wait(20) <= 0:
                    raise Failure(f"should have stopped with an error status: {daemon.last_words()}")
                if not re.search(argument, daemon.log_text(), re.IGNORECASE):
                    raise Failure(f"the error does not match /{argument}/: {daemon.last_words()}")
            case "never-logs":
                if argument in daemon.log_text():
                    raise Failure(f"logged {argument}")
            case _:
                if name not in SETTINGS | {"start", "refuses", "sync", "connection"}:
                    raise ValueError(f"{self.name} has the unknown directive @{name}")
