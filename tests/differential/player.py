"""Plays random statements on a server, and records what the server says after each."""

import random
from dataclasses import dataclass, field

import pymysql

from differential.catalogue import Catalogue, Name, Position, Table, backticks
from differential.ddl import DATABASES, Ddl, Statement
from differential.dialect import Dialect
from differential.dml import Dml
from differential.rows import Change, Row, select_rows
from rig import Server


@dataclass
class Step:
    """One DDL statement or one transaction."""

    settings: str
    statements: list[str] = field(default_factory=list)
    end: Position = ("", 0)
    creates: Name | None = None
    # Each table that it may have changed, and each database's collation; None for what does not exist.
    tables: dict[Name, Table | None] = field(default_factory=dict)
    databases: dict[str, str | None] = field(default_factory=dict)
    changes: dict[Name, Change] = field(default_factory=dict)


class Player:
    def __init__(self, server: Server, seed: int, logs_virtual_columns: bool = False, ddl: type[Ddl] = Ddl) -> None:
        """MariaDB leaves virtual columns out of partial images, which stops a SQL copy."""
        self._logs_virtual_columns = logs_virtual_columns
        self.catalogue, self._connection = Catalogue(server), server.connect(use_unicode=False)
        self.d = Dialect(random.Random(seed), server.flavor)
        self.databases: dict[str, str] = {}
        self.tables: dict[Name, Table] = {}
        self._rows: dict[Name, list[Row]] = {}
        self._ddl, self._dml = ddl(self.d, self.catalogue.collations, self.databases, self.tables), Dml(self.d)
        self.steps: list[Step] = []
        self.accepted, self._settings = 0, ""
        # A cascade changes rows without logging them.
        self._connection.query("SET foreign_key_checks = 0")
        if self.d.mariadb:
            self._connection.query("SET system_versioning_alter_history = KEEP")

    def close(self) -> None:
        for connection in self._connection, self.catalogue.connection:
            if connection.open:
                connection.close()

    def set_logging(self, compressed: bool, full_metadata: bool) -> None:
        """5.7 has neither setting."""
        if self.d.mysql == 57:
            return
        switch = "GLOBAL log_bin_compress" if self.d.mariadb else "binlog_transaction_compression"
        least = "NO_LOG" if self.d.mariadb else "MINIMAL"
        self._connection.query(f"SET {switch} = {int(compressed)}")
        self._connection.query(f"SET GLOBAL binlog_row_metadata = {'FULL' if full_metadata else least}")

    def play(self, count: int) -> None:
        """Goes on until the server has accepted that many more statements."""
        goal = self.accepted + count
        while self.accepted < goal:
            if not self._settings or self.d.chance(0.05):
                self._change_session()
            step = (
                self._transaction()
                if self.tables and not self.d.chance(self._ddl.share)
                else self._define(self._ddl.statement())
            )
            if step:
                self._record(step)

    def create_plain_tables(self, count: int) -> None:
        """This and the next leave the session's settings alone, and so log full rows."""
        while len(self.tables) < count:
            self._define(
                self._ddl.create_table() if len(self.databases) == len(DATABASES) else self._ddl.create_database()
            )

    def play_plain_rows(self, count: int) -> None:
        goal = self.accepted + count
        while self.accepted < goal:
            table = self.tables[self.d.pick(*sorted(self.tables))]
            self._run(Step(""), self._dml.statement(table, len(select_rows(self.catalogue, table)))[0])

    def survey(self) -> None:
        """A step that only looks, at every table."""
        step = Step(self._settings)
        self._look(step, [(name, "") for name in DATABASES])
        self._record(step)

    def _record(self, step: Step) -> None:
        step.end = self.catalogue.position()
        self.steps.append(step)

    def _change_session(self) -> None:
        self._connection.query("SET NAMES utf8mb4")
        use = ""
        if self.databases:
            self.d.database = self.d.pick(*sorted(self.databases))
            use = f"USE {backticks(self.d.database)}"
            self._connection.query(use)
        settings = self.d.change_settings()
        self._connection.query(settings)
        self._settings = f"{use}; {settings}".lstrip("; ")

    def _run(self, step: Step, statement: str) -> bool:
        text = self.d.spell(statement)
        encoded = self.d.encode(text)
        if encoded is None:
            return False
        try:
            self._connection.query(encoded)
        except pymysql.MySQLError as error:
            if not self._connection.open:
                error.add_note(f"{self._settings}; {text}")
                raise
            step.statements.append(f"/* refused */ {text}")
            return False
        step.statements.append(text)
        self.accepted += 1
        return True

    def _look(self, step: Step, names: list[Name]) -> None:
        for name in dict.fromkeys(names):
            if name[1]:
                table = step.tables[name] = self.catalogue.table(name)
                self._rows.pop(name, None)
                self.tables.pop(name, None)
                self.tables.update({name: table} if table else {})
                continue
            collation = step.databases[name[0]] = self.catalogue.databases().get(name[0])
            self.databases.pop(name[0], None)
            self.databases.update({name[0]: collation} if collation else {})
            self._look(step, [table for table in self.tables if table[0] == name[0]])

    def _define(self, statement: Statement) -> Step | None:
        step = Step(self._settings)
        # A refused statement can still drop tables: a DROP of several, or a CREATE OR REPLACE.
        self._control(step, "SET foreign_key_checks = 1" * statement.checks_foreign_keys)
        accepted = self._run(step, statement.sql)
        self._control(step, "SET foreign_key_checks = 0" * statement.checks_foreign_keys)
        if not accepted and not any(word in statement.sql for word in ("DROP TABLE", "REPLACE", "RENAME")):
            return None
        is_new = statement.creates not in self.tables or "OR REPLACE" in statement.sql
        self._look(step, statement.touches)
        if accepted and is_new and statement.creates in self.tables:
            step.creates = statement.creates
            if statement.fills:
                step.changes[step.creates] = self._change(self.tables[step.creates], [], [])
        return step

    def _rows_of(self, table: Table) -> list[Row]:
        if table.name not in self._rows:
            self._rows[table.name] = select_rows(self.catalogue, table)
        return self._rows[table.name]

    def _change(self, table: Table, before: list[Row], written: list[str]) -> Change:
        self._rows.pop(table.name, None)
        return Change(table, before, self._rows_of(table), self.d.row_image == "FULL", written)

    def _transaction(self) -> Step:
        step, pending = Step(self._settings), []
        count = min(len(self.tables), self.d.pick(1, 1, 1, 1, 2, 3))
        opening, *closing = [""] if count == 1 else self._boundaries()
        # DDL stays in UTC, since rowcast keeps a TIMESTAMP's default as it was written.
        if self.d.chance(0.1):
            self._control(step, "SET time_zone = '-07:30'")
            closing.append("SET time_zone = DEFAULT")
        names = self.d.rng.sample(sorted(self.tables), count)
        columns = (column for name in names for column in self.tables[name].columns)
        if self._logs_virtual_columns and any("virtual" in column.extra.lower() for column in columns):
            self._control(step, "SET binlog_row_image = FULL")
            closing.append(f"SET binlog_row_image = {self.d.row_image}")
        self._control(step, opening)
        for name in names:
            table = self.tables[name]
            before, undone = self._rows_of(table), count > 1 and self.d.chance(0.2)
            sql, written = self._dml.statement(table, len(before))
            for statement in ["SAVEPOINT p", sql, "ROLLBACK TO p"] if undone else [sql]:
                self._run(step, statement)
            pending.append((table, before, written))
        self._control(step, *closing)
        step.changes = {table.name: self._change(table, before, written) for table, before, written in pending}
        return step

    def _boundaries(self) -> list[str]:
        xa = ["XA START 'x'", "XA END 'x'"]
        return self.d.pick(
            *[["START TRANSACTION", "COMMIT"]] * 5,
            ["START TRANSACTION", "ROLLBACK"],
            [*xa, "XA COMMIT 'x' ONE PHASE"],
            [*xa, "XA PREPARE 'x'", "XA COMMIT 'x'"],
            [*xa, "XA PREPARE 'x'", "XA ROLLBACK 'x'"],
        )

    def _control(self, step: Step, *statements: str) -> None:
        for statement in filter(None, statements):
            self._connection.query(statement)
            step.statements.append(statement)
