"""What the server says about its tables, read on a connection whose settings never change."""

import re
from dataclasses import dataclass, field
from typing import Any

from rig import Server

Name = tuple[str, str]  # A database, and a table in it or the empty string.
Position = tuple[str, int]
ESCAPES = {"n": "\n", "r": "\r", "0": "\0", "Z": "\x1a"}


@dataclass
class Column:
    name: str
    type: str
    declared: str
    # These two are 0 where they do not apply.
    characters: int
    digits: int
    scale: int | None
    fraction: int | None
    charset: str | None
    nullable: bool
    default: str | None
    extra: str
    flavor: str  # Of its server.

    @property
    def labels(self) -> list[str]:
        if self.type not in ("enum", "set"):
            return []
        return [unquote(label) for label in re.findall(r"'(?:[^']|'')*'", self.declared)]

    @property
    def unsigned(self) -> bool:
        return self.type not in ("enum", "set") and "unsigned" in self.declared

    @property
    def generated(self) -> bool:
        return bool(re.search(r"(virtual|stored) generated", self.extra))


@dataclass
class Table:
    name: Name
    charset: str
    versioned: bool
    columns: list[Column] = field(default_factory=list)
    # By name: whether it is unique, and its columns, with None for an expression.
    keys: dict[str, tuple[bool, list[str | None]]] = field(default_factory=dict)


def unquote(literal: str) -> str:
    return re.sub(r"''|\\(.)", lambda m: ESCAPES.get(m[1], m[1] or "'"), literal[1:-1], flags=re.DOTALL)


def backticks(*parts: str) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


def same_spelling(charset: str) -> str:
    return "utf8mb3" if charset == "utf8" else charset


def number(text: str | None) -> int | None:
    return None if text is None else int(text)


class Catalogue:
    def __init__(self, server: Server) -> None:
        self.mariadb = server.mariadb
        self._flavor = server.flavor
        self._status = "SHOW BINARY LOG STATUS" if server.flavor in ("8.4", "9") else "SHOW MASTER STATUS"
        self.connection = server.connect(use_unicode=False)
        self.connection.decoders = {}
        self._cursor = self.connection.cursor()
        self.raw("SET sql_mode = '', time_zone = '+00:00'")
        self.collations: dict[str, list[str]] = {}
        source = "full_collation_name" if self.mariadb else "collation_name"
        for charset, name in self._text(
            f"SELECT character_set_name, {source} FROM information_schema.collation_character_set_applicability"
            " ORDER BY 1, 2"
        ):
            # This collation has a conversion of its own, which shows latin2's control characters as '?'.
            self.collations.setdefault(charset, []).append(name.replace("latin2_czech_cs", "latin2_bin"))

    def raw(self, statement: str, *values: str) -> list[Any]:
        self._cursor.execute(statement, values or None)
        return list(self._cursor.fetchall())

    def _text(self, statement: str, *values: str) -> list[Any]:
        rows = self.raw(statement, *values)
        return [[None if cell is None else cell.decode(errors="replace") for cell in row] for row in rows]

    def position(self) -> Position:
        file, offset = self._text(self._status)[0][:2]
        return file, int(offset)

    def databases(self) -> dict[str, str]:
        """The default charset of each."""
        rows = self._text("SELECT schema_name, default_character_set_name FROM information_schema.schemata")
        return {name: same_spelling(charset) for name, charset in rows}

    def table(self, name: Name) -> Table | None:
        """None if there is no such table."""
        where = "WHERE table_schema = %s AND table_name = %s"
        found = self._text(f"SELECT table_collation, table_type FROM information_schema.tables {where}", *name)
        if not found:
            return None
        table = Table(name, same_spelling(found[0][0].split("_")[0]), found[0][1] == "SYSTEM VERSIONED")
        for (
            column,
            kind,
            declared,
            characters,
            digits,
            scale,
            fraction,
            charset,
            nullable,
            default,
            extra,
        ) in self._text(
            "SELECT column_name, data_type, column_type, character_maximum_length, numeric_precision, numeric_scale,"
            " datetime_precision, character_set_name, is_nullable, column_default, extra"
            f" FROM information_schema.columns {where} ORDER BY ordinal_position",
            *name,
        ):
            kind = "geometrycollection" if kind == "geomcollection" else kind
            sizes = int(characters or 0), int(digits or 0), number(scale), number(fraction)
            details = charset and same_spelling(charset), nullable == "YES", default, extra.lower()
            table.columns.append(Column(column, kind, declared, *sizes, *details, self._flavor))
        for key, repeats, column in self._text(
            f"SELECT index_name, non_unique, column_name FROM information_schema.statistics {where}"
            " ORDER BY index_name, seq_in_index",
            *name,
        ):
            table.keys.setdefault(key, (repeats == "0", []))[1].append(column)
        if self.mariadb and any(column.type == "longtext" for column in table.columns):
            self._find_json(table)
        for column in table.columns:
            if column.default is None and "default_generated" in column.extra:
                column.default = self._default_expression(table, column)
        return table

    def _default_expression(self, table: Table, column: Column) -> str | None:
        """MySQL's information_schema can lack the expression, or keep the mark of one that is gone."""
        definition = self._text(f"SHOW CREATE TABLE {backticks(*table.name)}")[0][1]
        found = re.search(rf"\n  {re.escape(backticks(column.name))} .* DEFAULT (\(.*\))", definition)
        return found[1] if found else None

    def _find_json(self, table: Table) -> None:
        checks = self._text(
            "SELECT check_clause FROM information_schema.check_constraints"
            " WHERE constraint_schema = %s AND table_name = %s AND level = 'Column'",
            *table.name,
        )
        for column in table.columns:
            if column.type == "longtext" and [f"json_valid({backticks(column.name)})"] in checks:
                column.type = "json"
