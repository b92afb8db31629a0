"""Random row changes. None writes a row twice, so every image is in the table before it or after it."""

from differential.catalogue import Column, Table
from differential.dialect import Dialect
from differential.values import Values

MOST_ROWS = 4


class Dml:
    def __init__(self, dialect: Dialect) -> None:
        self.d, self.rng, self.values = dialect, dialect.rng, Values(dialect)

    def statement(self, table: Table, row_count: int) -> tuple[str, list[str]]:
        """The SQL, and the columns that each of its messages must hold whatever the row image."""
        writable = [column for column in table.columns if not column.generated]
        if not writable:
            return f"INSERT INTO {self.d.table(table.name)} () VALUES ()", []
        if row_count > MOST_ROWS or (row_count and self.d.chance(0.15)):
            return f"DELETE FROM {self.d.table(table.name)} {self.limit()}", []
        if row_count and self.d.chance(0.55):
            return self.update(table, writable)
        return self.insert(table, writable)

    def limit(self) -> str:
        return f"LIMIT {self.d.pick(1, 1, 2, 9)}"

    def some(self, columns: list[Column]) -> list[Column]:
        return self.rng.sample(columns, self.rng.randint(1, len(columns)))

    def assignment(self, column: Column) -> str:
        name = self.d.column(column.name)
        edits = column.type == "json" and self.d.chance(0.7)
        return f"{name} = {self.values.json_edit(name) if edits else self.values.of(column)}"

    def update(self, table: Table, writable: list[Column]) -> tuple[str, list[str]]:
        columns = self.some(writable)
        assignments = ", ".join(map(self.assignment, columns))
        return f"UPDATE {self.d.table(table.name)} SET {assignments} {self.limit()}", [c.name for c in columns]

    def insert(self, table: Table, writable: list[Column]) -> tuple[str, list[str]]:
        columns = self.some(writable) if self.d.chance(0.2) else writable
        target = f"{self.d.table(table.name)} ({', '.join(self.d.column(column.name) for column in columns)})"

        def rows(count: int) -> str:
            return ", ".join(f"({', '.join(map(self.values.of, columns))})" for _ in range(count))

        # MariaDB would not log the columns that a REPLACE resets to their defaults.
        loses_defaults = self.d.mariadb and self.d.row_image != "FULL" and len(columns) < len(writable)
        if self.d.chance(0.1) and not loses_defaults:
            return f"REPLACE INTO {target} VALUES {rows(1)}", []
        if self.d.chance(0.1):
            return f"INSERT INTO {target} VALUES {rows(1)} ON DUPLICATE KEY UPDATE {self.assignment(columns[0])}", []
        sql = f"INSERT {self.d.maybe('IGNORE')} INTO {target} VALUES {rows(self.d.pick(1, 1, 2, 3))}"
        return sql, [column.name for column in columns]
