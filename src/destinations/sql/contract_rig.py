"""The four kinds of copy in the contract suite."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from rig.contract import Condition, Promise, Rig, Services, Stops, Waits
from rig.daemon import Daemon
from rig.kafka import Record
from rig.proxy import Proxy
from rig.targets import Target


class CopyRig(Rig):
    kind: str
    shows_each_change = False
    refusing: str  # The statement that makes the table {t} turn rows down.
    accepting = "ALTER TABLE {t} DROP CONSTRAINT refusal"

    def __init__(self, daemon: Daemon, target: Target) -> None:
        super().__init__(daemon)
        self.target = target
        self.flags = ["--producer=sql", f"--sql_url={self.url()}", "--filter=exclude: sync.*", "--sql_timeout_ms=50"]

    @classmethod
    def make(cls, daemon: Daemon, services: Services) -> Rig:
        return cls(daemon, services.fixture("targets").clean(cls.kind))

    def url(self) -> str:
        return self.target.url

    @contextmanager
    def refusal(self) -> Iterator[Promise]:
        self.target.query(self.refusing.format(t=self.target.place("t")))
        yield Stops("`test`.`t`")
        self.target.query(self.accepting.format(t=self.target.place("t")))

    def records(self) -> list[Record]:
        """Each row that the copy holds, as the message that a snapshot would give for it."""
        records = []
        for table in self._source_tables():
            for key, rev, body in self._select(table, "id", "rev", "body"):
                data = {"id": int(key), "rev": int(rev), "body": body}
                records.append(Record(0, "", json.dumps({"table": table, "type": "bootstrap-insert", "data": data}), 0))
        return records

    def progress(self) -> int:
        return max((int(rev) for table in self._source_tables() for (rev,) in self._select(table, "rev")), default=0)

    def ids(self) -> list[list[int]]:
        return [sorted(int(key) for (key,) in self._select("t", "id"))]

    def _source_tables(self) -> list[str]:
        return [name for (name,) in self.daemon.server.query("SHOW TABLES FROM test")]

    def _select(self, table: str, *columns: str) -> list[list[str]]:
        """A table that is not there yet, or is being rebuilt, has no rows."""
        try:
            return [[(each or b"").decode() for each in row] for row in self.target.select(table, columns)]
        except self.target.errors:
            return []


class SqliteRig(CopyRig):
    kind = "sqlite"
    refusing = "CREATE TRIGGER refusal BEFORE INSERT ON {t} BEGIN SELECT RAISE(ABORT, 'refused'); END"
    accepting = "DROP TRIGGER refusal"

    def outage(self) -> Condition:
        """A database in a file has no server to lose, but another writer can keep rowcast out."""
        return self.stall()

    @contextmanager
    def stall(self) -> Iterator[Promise]:
        with closing(sqlite3.connect(urlsplit(self.target.url).path, timeout=60, isolation_level=None)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            yield Waits()


class ServerCopyRig(CopyRig):
    refusing = "ALTER TABLE {t} ADD CONSTRAINT refusal CHECK (id < 2)"

    def url(self) -> str:
        port = urlsplit(self.target.url).port or 0
        self.link = self.enter_context(Proxy(port))
        return self.target.url.replace(f":{port}", f":{self.link.port}")

    @contextmanager
    def outage(self) -> Iterator[Promise]:
        with self.link.refusing():
            yield Waits("again")

    @contextmanager
    def stall(self) -> Iterator[Promise]:
        with self.link.paused():
            yield Waits()


class PostgresRig(ServerCopyRig):
    kind = "postgresql"

    def as_stored(self, text: str) -> str:
        return text.replace("\0", "\u2400")


class MysqlRig(ServerCopyRig):
    kind = "mysql"

    @contextmanager
    def size_limit(self) -> Iterator[Promise]:
        [(usual,)] = self.target.query("SELECT @@max_allowed_packet")
        self.target.query("SET GLOBAL max_allowed_packet = 1048576")
        try:
            yield Stops("max_allowed_packet")
        finally:
            self.target.query(f"SET GLOBAL max_allowed_packet = {int(usual)}")


class ClickhouseRig(ServerCopyRig):
    kind = "clickhouse"
    refusing = "CREATE MATERIALIZED VIEW test.refusal ENGINE = Memory AS SELECT throwIf(id > 1) AS refused FROM {t}"
    accepting = "DROP TABLE test.refusal"


RIGS = {rig.kind: rig for rig in (SqliteRig, PostgresRig, MysqlRig, ClickhouseRig)}
