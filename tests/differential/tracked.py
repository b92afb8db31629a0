"""The schema history in a state directory, and how a tracked table differs from the server's."""

import bisect
import itertools
import json
import math
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from differential.catalogue import Catalogue, Column, ForeignKey, Name, Position, Table, same_spelling, unquote
from differential.values import BINARIES, INTEGER_BITS, TEXTS

Definition = dict[str, Any]
ALTERED_DEFAULT = re.compile(r"\(1.*\+.*1\)", re.DOTALL)  # The expression that only ALTER COLUMN sets.
SPECIAL_INDEXES = ("fulltext", "spatial", "vector")
ACTIONS = {"CASCADE": "cascade", "SET NULL": "set_null"}


class History:
    def __init__(self, state_dir: Path) -> None:
        with closing(sqlite3.connect(f"file:{state_dir}/state.db?mode=ro", uri=True)) as state:
            state.execute("BEGIN")
            self._versions = [(json.loads(at), id_) for id_, at in state.execute("SELECT id, position FROM versions")]
            self._definitions: dict[Name, list[Any]] = {}
            for database, table, *rest in state.execute(
                "SELECT database_name, table_name, since, until, definition FROM definitions"
            ):
                self._definitions.setdefault((database, table), []).append(rest)

    def version_at(self, position: Position) -> int:
        index = bisect.bisect_right(self._versions, position, key=lambda v: (v[0]["file"], v[0]["offset"]))
        return int(self._versions[max(index - 1, 0)][1])

    def names(self) -> list[Name]:
        return list(self._definitions)

    def definition(self, name: Name, version: int) -> Definition | None:
        found = [text for since, until, text in self._definitions.get(name, ()) if since <= version < until]
        return json.loads(found[0]) if found else None


def size_of(column: Column) -> tuple[int | None, int | None]:
    """The length and the scale that a tracked column must have."""
    if column.type in ("char", "varchar", "binary", "varbinary"):
        return column.characters, None
    if column.type == "vector":
        return int(re.sub(r"\D", "", column.declared)), None
    if column.type in ("decimal", "bit") or (column.type in ("float", "double") and column.scale is not None):
        return column.digits, column.scale
    return None, column.fraction


def catalogue_text(text: str | list[int]) -> str:
    """As information_schema shows it, in utf8mb3."""
    if isinstance(text, list):
        text = bytes(text).decode(errors="replace")
    return re.sub("[\U00010000-\U0010ffff]", "?", text)


def has_stray_default(column: Column, kind: str) -> bool:
    """Whether MariaDB may show this default for a column that was given none, or that can have none."""
    if "COMPRESSED" in column.declared:
        return column.default == "''"
    if column.type == "timestamp" and kind == "current_timestamp":
        # With explicit_defaults_for_timestamp=OFF, ADD CHAR(1) gives it to an old column, and ADD INT does not.
        return not column.nullable and "on update" in column.extra
    return column.generated


def tracked_foreign_keys(ours: Definition) -> dict[str, ForeignKey]:
    return {
        key["name"]: ForeignKey(
            (key["parent"]["database"], key["parent"]["table"]),
            key.get("on_delete", "restrict"),
            key.get("on_update", "restrict"),
            [(own.lower(), its.lower()) for own, its in zip(key["columns"], key["parent_columns"], strict=True)],
        )
        for key in ours.get("foreign_keys", [])
    }


def true_foreign_keys(table: Table) -> dict[str, ForeignKey]:
    return {
        name: ForeignKey(
            key.parent, ACTIONS.get(key.on_delete, "restrict"), ACTIONS.get(key.on_update, "restrict"), key.columns
        )
        for name, key in table.foreign_keys.items()
    }


class Comparison:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue

    def default_of(self, column: Column) -> tuple[str, str]:
        """The kind, and a literal's text."""
        text = column.default
        if text is None or (self.catalogue.mariadb and text == "NULL"):
            return "none", ""
        if column.type in ("datetime", "timestamp") and re.fullmatch(r"(?i)current_timestamp(\(\d?\))?", text):
            return "current_timestamp", ""
        if not self.catalogue.mariadb:
            return ("expression", "") if "default_generated" in column.extra else ("literal", text)
        if quoted := re.fullmatch(r"(?:_\w+)?('.*')", text, re.DOTALL):
            return "literal", unquote(quoted[1])
        if column.type in TEXTS and re.fullmatch(r"X'\w*'", text):
            (spelled,) = self.catalogue.raw(f"SELECT CONVERT({text} USING {column.charset})")[0]
            return "literal", spelled.decode()
        return ("literal", text) if re.fullmatch(r"[-\d.e]+|b'\d+'|[xX]'\w*'", text) else ("expression", "")

    def same_literal(self, column: Column, ours: str, theirs: str) -> bool:
        """rowcast keeps a literal as it was written, and the server as the column stores it."""
        if column.type in ("date", "time", "datetime", "timestamp"):
            cast = {"date": "DATE", "time": f"TIME({column.fraction})"}.get(column.type, f"DATETIME({column.fraction})")
            (stored,) = self.catalogue.raw(f"SELECT CAST(%s AS {cast})", ours)[0]
            return bytes(stored) == theirs.encode() if stored else not theirs.strip("0-: .")
        if column.charset in (None, "binary") and (hexadecimal := re.fullmatch(r"0x(\w*)|[xX]'(\w*)'", theirs)):
            theirs = bytes.fromhex(hexadecimal[1] or hexadecimal[2] or "").decode(errors="replace")
        if column.type in BINARIES:
            # MariaDB shows a ? for bytes that are not UTF-8, and MySQL stops at the first zero.
            shown = ours.replace("\ufffd", "?") if self.catalogue.mariadb else ours.partition("\0")[0]
            return theirs.rstrip("\0") in (ours.rstrip("\0"), shown.rstrip("\0"))
        if column.type in ("enum", "set"):
            got, want = ({label.rstrip() for label in text.lower().split(",")} for text in (ours, theirs))
            return got == want
        if column.type in (*TEXTS, "json", "uuid", "inet4", "inet6"):
            return ours.rstrip(" ") == theirs.rstrip(" ")
        try:
            return self.same_number(column, Decimal(ours.strip() or 0), theirs)
        except InvalidOperation:
            return theirs.strip("0.") == ""  # ALTER COLUMN can accept text that is no number, and store zero.

    def same_number(self, column: Column, ours: Decimal, theirs: str) -> bool:
        if column.type in ("float", "double"):
            return math.isclose(ours, float(theirs), rel_tol=1e-5, abs_tol=0.51 / 10 ** (column.scale or 0))
        if column.type == "decimal":
            return abs(ours - Decimal(theirs)) <= Decimal(5).scaleb(-(column.scale or 0) - 1)
        whole = int(ours.to_integral_value(ROUND_HALF_UP))
        if column.type == "year" and whole < 100:
            return whole == int(theirs) % 100
        return whole == (int(theirs[2:-1], 2) if column.type == "bit" else int(theirs))

    def column(self, ours: Definition, column: Column) -> Iterator[str]:
        kind, literal = self.default_of(column)
        length, scale = size_of(column)
        our_kind = ours.get("default_kind", "none")
        facts: dict[str, tuple[object, object]] = {
            "type": (ours["type"], column.type),
            "length": (None if column.type in INTEGER_BITS or column.type == "year" else ours.get("length"), length),
            "scale": (ours.get("scale") or 0, scale or 0),
            "unsigned": (ours.get("unsigned", False), column.unsigned),
            "charset": (same_spelling(ours.get("charset", "")), column.charset or ""),
            "collation": (ours.get("collation", ""), "" if column.collation == "binary" else column.collation),
            "comment": (catalogue_text(ours.get("comment", "")), column.comment),
            "labels": ([catalogue_text(label) for label in ours.get("labels", [])], column.labels),
            "nullable": (ours.get("nullable", True), column.nullable),
            "auto_increment": (ours.get("auto_increment", False), "auto_increment" in column.extra),
            "generated": (ours.get("generated", False) or "period_role" in ours, column.generated),
            "invisible": (ours.get("invisible", False), "invisible" in column.extra),
            "default kind": ("none" if our_kind == "null" else our_kind, kind),
        }
        if column.charset is None and ours.get("charset") == "binary":
            del facts["charset"]
        if self.catalogue.mariadb and our_kind == "none" and has_stray_default(column, kind):
            del facts["default kind"]
        lost = kind == "none" and not column.nullable and ALTERED_DEFAULT.fullmatch(str(ours.get("default")))
        if lost and not self.catalogue.mariadb:
            del facts["default kind"]  # MySQL loses it if the same ALTER puts the column in a primary key.
        if our_kind == kind == "literal":
            text = catalogue_text(ours.get("default", ""))
            facts["default"] = (text, text if self.same_literal(column, text, literal) else literal)
        for fact, (got, want) in facts.items():
            if got != want:
                yield f"column {column.name} ({column.declared:.60}) has the {fact} {got!r:.300}, not {want!r:.300}"

    def table(self, ours: Definition | None, table: Table | None) -> Iterator[str]:
        """Every difference. Either may be None, for a table that does not exist."""
        if ours is None or table is None:
            if ours or table:
                yield "it is not tracked" if table else "it is tracked, but does not exist"
            return
        names = [column["name"] for column in ours["columns"]]
        if names != [column.name for column in table.columns]:
            yield f"the columns are {names}, not {[column.name for column in table.columns]}"
            return
        if same_spelling(ours.get("charset", "")) != table.charset:
            yield f"the default charset is {ours.get('charset')}, not {table.charset}"
        for our_column, column in zip(ours["columns"], table.columns, strict=True):
            yield from self.column(our_column, column)
        # The servers add row_end to a versioned table's unique keys.
        ignored = (None, "row_end")
        unique = [key for key in ours.get("keys", []) if key["kind"] != "index"]
        got = {key["name"]: [name for name in key.get("columns", []) if name not in ignored] for key in unique}
        want = {
            key: [name for name in parts if name not in ignored] for key, (once, parts) in table.keys.items() if once
        }
        if got != want or any((key["kind"] == "primary") != (key["name"] == "PRIMARY") for key in unique):
            yield f"the unique keys are {got}, not {want}"
        yield from self.details(ours, table)

    def details(self, ours: Definition, table: Table) -> Iterator[str]:
        facts: dict[str, tuple[object, object]] = {
            "default collation": (ours.get("collation"), table.collation),
            "comment": (catalogue_text(ours.get("comment", "")), table.comment),
            "state of the details": (ours.get("details"), "known"),
        }
        tracked, true = tracked_foreign_keys(ours), true_foreign_keys(table)
        for name, reference in (tracked | true).items():
            # Whether a server keeps these hangs on the default engine, and on indexes that are dropped unchecked.
            if reference.parent[1].lower() != "absent":
                facts[f"foreign key {name}"] = tracked.get(name), true.get(name)
        for key in ours.get("keys", []):
            name, columns = key["name"], key.get("columns", [])
            # An index that the server made for a foreign key can have another name than the tracked one.
            if name not in table.keys or columns != [part for part in table.keys[name][1] if part]:
                continue
            kind = table.index_types[name] if table.index_types[name] in SPECIAL_INDEXES else "ordered"
            facts[f"type of key {name}"] = key.get("index_type", "ordered"), kind
            if self.catalogue.mariadb and key["kind"] == "unique":
                continue  # It loses its directions once it is hashed, which hangs on the default engine.
            facts[f"set of descending parts of key {name}"] = (
                set(itertools.compress(columns, key.get("descending", []))),
                {column for owner, column in table.descending if owner == name},
            )
        for fact, (got, want) in facts.items():
            if got != want:
                yield f"the {fact} is {got!r}, not {want!r}"
