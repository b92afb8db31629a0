"""The databases that rowcast copies into, each read through a client of its own."""

from __future__ import annotations

import http.client
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import psycopg2
import pymysql

from rig.server import SYSTEM_DATABASES, Server
from rig.support import ROOT, Failure, free_port

Rows = list[tuple[Any, ...]]
TARGETS = ("sqlite", "postgresql", "mysql", "clickhouse")


class Target(ExitStack):
    """Lives for a `with` block."""

    kind: str
    url: str
    quote_mark = '"'
    errors = (Failure, OSError, http.client.HTTPException, sqlite3.Error, psycopg2.Error, pymysql.MySQLError)

    def query(self, statement: str) -> Rows:
        """On a new connection, and committed."""
        raise NotImplementedError

    def reset(self) -> None:
        """Leaves it empty."""
        raise NotImplementedError

    def crash(self) -> None:
        raise NotImplementedError

    def restart(self) -> None:
        raise NotImplementedError

    def quote(self, name: str) -> str:
        return self.quote_mark + name.replace(self.quote_mark, 2 * self.quote_mark) + self.quote_mark

    def place(self, table: str, database: str = "test") -> str:
        return f"{self.quote(database)}.{self.quote(table)}"

    def has(self, table: str, database: str = "test") -> bool:
        try:
            self.query(f"SELECT count(*) FROM {self.place(table, database)}")
        except self.errors:
            return False
        return True

    def select(self, table: str, columns: Sequence[str], database: str = "test") -> Rows:
        """The live rows in no order, each value as bytes or None."""
        raise NotImplementedError

    def texts(self, table: str, columns: str, database: str = "test") -> list[str]:
        """For plain values: each row as its texts between commas, sorted."""
        rows = self.select(table, columns.split(","), database)
        return sorted(",".join("NULL" if each is None else each.decode() for each in row) for row in rows)


class Sqlite(Target):
    kind = "sqlite"

    def __enter__(self) -> Sqlite:
        self.folder = Path(tempfile.mkdtemp(prefix="rowcast-target-"))
        self.callback(shutil.rmtree, self.folder)
        self.path = self.folder / "copy.db"
        self.url = f"sqlite:{self.path}"
        return self

    def query(self, statement: str) -> Rows:
        with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as connection:
            connection.text_factory = bytes
            return connection.execute(statement).fetchall()

    def reset(self) -> None:
        for path in self.folder.iterdir():
            path.unlink()

    def place(self, table: str, database: str = "test") -> str:
        return self.quote(table)

    def select(self, table: str, columns: Sequence[str], database: str = "test") -> Rows:
        # Without the table's name, SQLite would take a missing column for a string.
        rows = self.query(f"SELECT {','.join('t.' + self.quote(each) for each in columns)} FROM {self.place(table)} t")
        return [tuple(repr(each).encode() if isinstance(each, int | float) else each for each in row) for row in rows]


class Mysql(Target):
    kind, quote_mark = "mysql", "`"

    def __init__(self, flavor: str = "8.4", arguments: Sequence[str] = ("--skip-log-bin",)) -> None:
        super().__init__()
        self.server = Server(flavor, arguments)
        self.url = f"mysql://cdc:cdc@127.0.0.1:{self.server.port}"

    def __enter__(self) -> Mysql:
        self.enter_context(self.server)
        self.reset()
        return self

    def query(self, statement: str) -> Rows:
        with closing(self.server.connect(use_unicode=False)) as connection, connection.cursor() as cursor:
            connection.decoders = {}
            cursor.execute("SET time_zone = '+00:00', foreign_key_checks = 0")
            cursor.execute(statement)
            return list(cursor.fetchall())

    def reset(self) -> None:
        for name in {row[0].decode() for row in self.query("SHOW DATABASES")} - SYSTEM_DATABASES:
            self.query(f"DROP DATABASE {self.quote(name)}")

    def crash(self) -> None:
        self.server.halt(crash=True)

    def restart(self) -> None:
        self.server.restart(crash=True)

    def select(self, table: str, columns: Sequence[str], database: str = "test") -> Rows:
        place = self.place(table, database)
        types = {row[0].decode().lower(): row[1] for row in self.query(f"SHOW COLUMNS FROM {place}")}
        # The sum has all the digits, which the server's text of a FLOAT does not.
        items = (self.quote(each) + " + 0e0" * types[each.lower()].startswith(b"float") for each in columns)
        return self.query(f"SELECT {','.join(items)} FROM {place}")


class ScriptedTarget(Target):
    """One that scripts/target runs."""

    def __init__(self, script_kind: str) -> None:
        super().__init__()
        self.script_kind, self.port = script_kind, free_port()

    def __enter__(self) -> ScriptedTarget:
        self._script("start")
        self.callback(self._script, "stop")
        return self

    def crash(self) -> None:
        self._script("crash")

    def restart(self) -> None:
        self._script("restart")

    def _script(self, verb: str) -> None:
        subprocess.run([ROOT / "scripts/target", verb, self.script_kind, str(self.port)], check=True)


class Postgres(ScriptedTarget):
    kind = "postgresql"

    def __init__(self) -> None:
        super().__init__(self.kind)
        self.url = f"postgresql://cdc:cdc@127.0.0.1:{self.port}/postgres"

    def query(self, statement: str) -> Rows:
        with closing(psycopg2.connect(self.url, options="-c timezone=UTC")) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def reset(self) -> None:
        for (name,) in self.query("SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'"):
            self.query(f"DROP SCHEMA {self.quote(name)} CASCADE")
        self.query("CREATE SCHEMA public")

    def select(self, table: str, columns: Sequence[str], database: str = "test") -> Rows:
        item = (
            "CASE WHEN pg_typeof({0}) = 'bytea'::regtype THEN {0}::text::bytea ELSE convert_to({0}::text, 'UTF8') END"
        )
        rows = self.query(
            f"SELECT {','.join(map(item.format, map(self.quote, columns)))} FROM {self.place(table, database)}"
        )
        return [tuple(None if each is None else bytes(each) for each in row) for row in rows]


class Clickhouse(ScriptedTarget):
    kind = "clickhouse"

    def __init__(self, current: bool = False) -> None:
        super().__init__("chdb" if current else self.kind)
        self.url = f"clickhouse://127.0.0.1:{self.port}"

    def query(self, statement: str) -> Rows:
        """For values that need no escapes."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("POST", "/", statement.encode())
            answer = connection.getresponse()
            text = answer.read().decode(errors="replace")
        if answer.status != 200:
            raise Failure(text)
        return [tuple(None if each == "\\N" else each for each in line.split("\t")) for line in text.splitlines()]

    def reset(self) -> None:
        for name in {bytes.fromhex(row[0]).decode() for row in self.query("SELECT hex(name) FROM system.databases")}:
            if name.lower() not in ("system", "default", "information_schema"):
                self.query(f"DROP DATABASE {self.quote(name)}")
        for (name,) in self.query("SHOW TABLES FROM default"):
            self.query(f"DROP TABLE {self.place(name, 'default')}")

    def quote(self, name: str) -> str:
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"

    def select(self, table: str, columns: Sequence[str], database: str = "test") -> Rows:
        place = self.place(table, database)
        names = [self.quote(each) for each in columns]
        types = self.query(f"SELECT {', '.join(f'toTypeName({each})' for each in names)} FROM {place} LIMIT 1")
        if not types:
            return []
        # Version 18 garbles a long decimal in toString.
        bare = ["Decimal" in str(each) for each in types[0]]
        items = (name if is_bare else f"hex(toString({name}))" for name, is_bare in zip(names, bare, strict=True))
        zeros = " SETTINGS output_format_decimal_trailing_zeros = 1" if self.script_kind == "chdb" else ""
        rows = self.query(f"SELECT {', '.join(items)}, _deleted FROM {place} FINAL{zeros}")
        live = [row[:-1] for row in rows if row[-1] == "0"]
        if "ORDER BY _version" in self.query(f"SHOW CREATE TABLE {place}")[0][0].replace("(", ""):
            for row in rows:  # Without a key, a marked row cancels an equal one.
                if row[-1] == "1":
                    live.remove(row[:-1])

        def read(text: str | None, is_bare: bool) -> bytes | None:
            return None if text is None else text.encode() if is_bare else bytes.fromhex(text)

        return [tuple(map(read, row, bare)) for row in live]


class TargetPool(ExitStack):
    """One of each kind, started at first use. A flavour of the source servers is a kind too."""

    def __init__(self) -> None:
        super().__init__()
        self._targets: dict[str, Target] = {}

    def clean(self, kind: str) -> Target:
        if kind == "clickhouse" and kind in self._targets:
            self._targets.pop(kind).close()  # Debian's version can hang in DROP DATABASE.
        if kind not in self._targets:
            self._targets[kind] = self.enter_context(make_target(kind))
        self._targets[kind].reset()
        return self._targets[kind]


def make_target(kind: str) -> Target:
    if kind in ("clickhouse", "chdb"):
        return Clickhouse(current=kind == "chdb")
    if kind == "postgresql":
        return Postgres()
    return Sqlite() if kind == "sqlite" else Mysql("8.4" if kind == "mysql" else kind)
