"""Throwaway MySQL and MariaDB servers, run through scripts/server."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pymysql

from rig.support import ROOT, free_port

FLAVORS = ("8.4", "5.7", "8.0", "9", "mariadb", "11.8")
USUAL_FLAVORS = ("8.4", "mariadb")
MARIADB_FLAVORS = ("mariadb", "11.8")
GTID_FLAVORS = ("9", *MARIADB_FLAVORS)  # Those that have GTIDs by default.
SYSTEM_DATABASES = {"mysql", "sys", "information_schema", "performance_schema"}


class Server:
    """Lives for a `with` block. `arguments` go to mysqld. The account cdc/cdc has every privilege."""

    extra_arguments: ClassVar[list[str]] = []

    def __init__(self, flavor: str, arguments: Sequence[str] = ()) -> None:
        self.flavor, self.port, self.arguments = flavor, free_port(), arguments
        self.mariadb = flavor in MARIADB_FLAVORS
        self._connection: Any = None

    def __enter__(self) -> Server:
        self._script("start", *self.extra_arguments, *self.arguments)
        with ExitStack() as on_failure:
            on_failure.push(self)
            self.reset()
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._disconnect()
        self._script("stop")

    def halt(self, crash: bool = False) -> None:
        """Shuts down cleanly, or by kill -9, and keeps the data."""
        self._disconnect()
        self._script("crash" if crash else "halt")

    def restart(self, arguments: Sequence[str] = (), crash: bool = False) -> None:
        """Halts if still running, then starts on the same data and port; any `arguments` replace the earlier ones."""
        self.halt(crash)
        self._script("restart", *([*self.extra_arguments, *arguments] if arguments else []))

    @cached_property
    def folder(self) -> Path:
        """The data directory, which holds the binlog files and MySQL's generated certificates."""
        return Path(self._script("folder").rstrip("\n"))

    def sql(self, text: str | bytes) -> str:
        """Runs a script as root in the command-line client and returns its rows, tab-separated and unescaped."""
        script = text.encode() if isinstance(text, str) else text
        return self._script("sql", "--comments", "--batch", "--raw", "--skip-column-names", stdin=script)

    def connect(self, **settings: Any) -> Any:
        """A new pymysql connection as root, with autocommit; `settings` go to pymysql.connect."""
        defaults = {
            "unix_socket": str(self.folder / "socket"),
            "user": "root",
            "charset": "utf8mb4",
            "autocommit": True,
        }
        return pymysql.connect(**(defaults | settings))

    def query(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        """Runs one statement on a connection that is kept open. `values` fill its %s marks."""
        if self._connection is None:
            self._connection = self.connect()
        with self._connection.cursor() as cursor:
            cursor.execute(statement, values or None)
            return list(cursor.fetchall())

    def reset(self) -> None:
        """Leaves an empty database `test`, current for query(), and the table that Daemon.catch_up writes to."""
        self._disconnect()
        self.query("SET foreign_key_checks = 0")
        for name in {row[0] for row in self.query("SHOW DATABASES")} - SYSTEM_DATABASES:
            self.query("DROP DATABASE `{}`".format(name.replace("`", "``")))
        self.query("SET foreign_key_checks = 1")
        self.query("CREATE DATABASE test CHARACTER SET utf8mb4")
        self.query("CREATE DATABASE sync")
        self.query("CREATE TABLE sync.marks (mark VARCHAR(64) PRIMARY KEY)")
        self.query("USE test")

    def position(self) -> str:
        """The end of the binlog, as FILE:OFFSET."""
        name, size = self.query("SHOW BINARY LOGS")[-1][:2]
        return f"{name}:{size}"

    def login_flags(self) -> list[str]:
        return ["--host=127.0.0.1", f"--port={self.port}", "--user=cdc", "--password=cdc"]

    def _disconnect(self) -> None:
        if self._connection is not None and self._connection.open:
            self._connection.close()
        self._connection = None

    def _script(self, verb: str, *arguments: str, stdin: bytes = b"") -> str:
        command = [str(ROOT / "scripts/server"), verb, self.flavor, str(self.port), *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{verb} failed on {self.flavor}: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout.decode(errors="replace")


class ServerPool(ExitStack):
    """One server of each flavour, started at first use, for tests that change no global state."""

    def __init__(self) -> None:
        super().__init__()
        self._servers: dict[str, Server] = {}

    def clean(self, flavor: str) -> Server:
        if flavor in self._servers:
            self._servers[flavor].reset()
        else:
            self._servers[flavor] = self.enter_context(Server(flavor))
        return self._servers[flavor]
