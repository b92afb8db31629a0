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
    collation: str = ""
    comment: str = ""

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
class ForeignKey:
    parent: Name
    on_delete: str
    on_update: str
    columns: list[tuple[str, str]] = field(default_factory=list)  # Each is the child's and the parent's.


@dataclass
class Table:
    name: Name
    charset: str
    versioned: bool
    columns: list[Column] = field(default_factory=list)
    # By name: whether it is unique, and its columns, with None for an expression.
    keys: dict[str, tuple[bool, list[str | None]]] = field(default_factory=dict)
    index_types: dict[str, str] = field(default_factory=dict)
    descending: set[tuple[str, str]] = field(default_factory=set)  # Each is a key and one of its columns.
    foreign_keys: dict[str, ForeignKey] = field(default_factory=dict)
    collation: str = ""
    comment: str = ""


def unquote(literal: str) -> str:
    return re.sub(r"''|\\(.)", lambda m: ESCAPES.get(m[1], m[1] or "'"), literal[1:-1], flags=re.DOTALL)


def backticks(*parts: str) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


def same_spelling(name: str) -> str:
    """For a charset or a collation."""
    return re.sub("^utf8(?=_|$)", "utf8mb3", name)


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
        """The default collation of each."""
        rows = self._text("SELECT schema_name, default_collation_name FROM information_schema.schemata")
        return {name: same_spelling(collation) for name, collation in rows}

    def table(self, name: Name) -> Table | None:
        """None if there is no such table."""
        where = "WHERE table_schema = %s AND table_name = %s"
        found = self._text(
            f"SELECT table_collation, table_type, table_comment FROM information_schema.tables {where}", *name
        )
        if not found:
            return None
        table = Table(name, same_spelling(found[0][0].split("_")[0]), found[0][1] == "SYSTEM VERSIONED")
        table.collation, table.comment = same_spelling(found[0][0]), found[0][2]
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
            collation,
            comment,
        ) in self._text(
            "SELECT column_name, data_type, column_type, character_maximum_length, numeric_precision, numeric_scale,"
            " datetime_precision, character_set_name, is_nullable, column_default, extra, collation_name,"
            f" column_comment FROM information_schema.columns {where} ORDER BY ordinal_position",
            *name,
        ):
            kind = "geometrycollection" if kind == "geomcollection" else kind
            sizes = int(characters or 0), int(digits or 0), number(scale), number(fraction)
            details = charset and same_spelling(charset), nullable == "YES", default, extra.lower()
            texts = same_spelling(collation or ""), comment
            table.columns.append(Column(column, kind, declared, *sizes, *details, self._flavor, *texts))
        for key, repeats, column, index_type, direction in self._text(
            "SELECT index_name, non_unique, column_name, index_type, collation FROM information_schema.statistics"
            f" {where} ORDER BY index_name, seq_in_index",
            *name,
        ):
            table.keys.setdefault(key, (repeats == "0", []))[1].append(column)
            table.index_types[key] = index_type.lower()
            if direction == "D" and column:
                table.descending.add((key, column))
        self._find_foreign_keys(table)
        if self.mariadb and any(column.type == "longtext" for column in table.columns):
            self._find_json(table)
        for column in table.columns:
            if column.default is None and "default_generated" in column.extra:
                column.default = self._default_expression(table, column)
        return table

    def _find_foreign_keys(self, table: Table) -> None:
        for name, database, parent, on_delete, on_update in self._text(
            "SELECT constraint_name, unique_constraint_schema, referenced_table_name, delete_rule, update_rule"
            " FROM information_schema.referential_constraints WHERE constraint_schema = %s AND table_name = %s",
            *table.name,
        ):
            table.foreign_keys[name] = ForeignKey((database, parent), on_delete, on_update)
        if not table.foreign_keys:
            return
        for name, column, parent_column in self._text(
            "SELECT constraint_name, column_name, referenced_column_name FROM information_schema.key_column_usage"
            " WHERE table_schema = %s AND table_name = %s AND referenced_table_name IS NOT NULL"
            " ORDER BY ordinal_position",
            *table.name,
        ):
            table.foreign_keys[name].columns.append((column.lower(), parent_column.lower()))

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
