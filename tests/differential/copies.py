"""Holds a SQL copy's tables against the source's SELECT, by the type table of docs/sql-types.md."""

import datetime
import ipaddress
import json
import math
import re
import struct
from collections import Counter
from decimal import Decimal
from typing import Any

from differential.catalogue import Catalogue, Column, Table, backticks
from differential.rows import Wkb, emitted_value, to_float32
from differential.values import BINARIES, INTEGER_BITS, SPATIAL
from rig.targets import Target

DATED = ("date", "datetime", "timestamp")


def is_real_date(text: str) -> bool:
    try:
        return bool(datetime.date.fromisoformat(text[:10]))
    except ValueError:
        return False


def document(text: str) -> str:
    try:
        # Blanks, the order of keys and the spelling of numbers are the target's own affair.
        return json.dumps(json.loads(text, strict=False, parse_int=float), sort_keys=True)
    except ValueError:
        return json.dumps(text)


def plain(column: Column, raw: bytes | None, is_mysql: bool) -> Any:
    """One form for a value, whichever database gave it."""
    kind = column.type
    if raw is None or kind in BINARIES:
        return raw
    if is_mysql and kind in SPATIAL:
        return Wkb(raw).shape() if raw else None
    if is_mysql and kind == "bit":
        return int.from_bytes(raw, "big")
    if kind == "vector":
        entries = [each for each in raw.strip(b"[]").split(b",") if each]
        floats = struct.unpack(f"<{len(raw) // 4}f", raw[: len(raw) // 4 * 4]) if is_mysql else entries
        return tuple(to_float32(float(each)) if math.isfinite(float(each)) else "odd" for each in floats) or None
    text = re.sub(rb"\xed[\xa0-\xbf].", b"?", raw).decode(errors="replace")
    if kind in INTEGER_BITS or kind in ("year", "decimal", "bit"):
        return Decimal(text)
    if kind in ("float", "double"):
        return to_float32(float(text)) if kind == "float" else float(text)
    if kind in ("inet4", "inet6"):
        return ipaddress.ip_interface(text)
    if kind in SPATIAL:
        return emitted_value(column, re.sub(r"^SRID=\d+;", "", text))
    if kind in (*DATED, "time"):
        if re.match(r"\d{6}-", text):  # What PostgreSQL keeps for an invalid date in a key.
            return None
        return re.sub(r"(\.\d*[1-9])0*$|\.0*$", r"\1", text.removesuffix("+00")).replace("-infinity", "") or None
    return document(text) if kind == "json" else text


def as_kept(column: Column, value: Any, target: Target) -> Any:
    if target.kind != "postgresql" or not isinstance(value, str):
        return value
    return None if column.type in DATED and not is_real_date(value) else value.replace("\0", "\u2400")


def difference(catalogue: Catalogue, table: Table, target: Target) -> str | None:
    columns = table.columns
    items = (backticks(each.name) + " + 0e0" * (each.type in ("float", "double")) for each in columns)
    wanted = Counter(
        tuple(as_kept(column, plain(column, raw, True), target) for column, raw in zip(columns, row, strict=True))
        for row in catalogue.raw(f"SELECT {', '.join(items)} FROM {backticks(*table.name)}")
    )
    if not wanted and not target.has(table.name[1], table.name[0]):
        return None
    found = Counter(
        tuple(plain(column, raw, target.kind == "mysql") for column, raw in zip(columns, row, strict=True))
        for row in target.select(table.name[1], [each.name for each in columns], table.name[0])
    )
    if wanted == found:
        return None
    missing, extra = list(wanted - found), list(found - wanted)
    story = f"{backticks(*table.name)} lacks {len(missing)} rows and has {len(extra)} too many"
    if missing and extra:
        nearest = max(extra, key=lambda row: sum(a == b for a, b in zip(row, missing[0], strict=True)))
        for column, ours, theirs in zip(columns, missing[0], nearest, strict=True):
            if ours != theirs:
                story += f"; {column.name} ({column.declared} {column.charset}) is {theirs!r:.200}, not {ours!r:.200}"
    return story
