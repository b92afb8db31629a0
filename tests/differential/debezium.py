"""Compares rowcast's records with Debezium's, field by field, and knows the differences that the manual lists."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from differential.catalogue import Column, Name, Table
from differential.rows import to_float32

Records = dict[tuple[str, int, int, str], Any]  # By the place in the binlog, and the operation.


def records_in(path: Path) -> Records:
    records = {}
    for record in map(json.loads, path.read_bytes().splitlines()):
        if record["value"] and (source := record["value"]["payload"]["source"])["db"] != "sync":
            records[source["file"], source["pos"], source["row"], record["value"]["payload"]["op"]] = record
    return records


def needs_escapes(text: str) -> bool:
    return any(sign in text for sign in "\\'\n\r\0")


def without_escapes(text: str) -> str:
    """Less every character that an escape is written with, or stands for."""
    return re.sub(r"""[\\'"nr0Z\n\r\0\x1a]""", "", text)


def has_escapes(column: Column) -> bool:
    return any(map(needs_escapes, column.labels))


def json_agrees(ours: Any, theirs: Any) -> bool:
    """But for the listed kinds of scalar."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return list(ours) == list(theirs) and json_agrees(list(ours.values()), list(theirs.values()))
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(json_agrees, ours, theirs))
    if isinstance(ours, int) and 2**31 <= ours < 2**32:
        return theirs in (ours, ours - 2**32)
    if isinstance(ours, str) and re.fullmatch(r"[\d -]+:\d\d:\d\d\.\d{6}", ours):
        is_garbled = ours.startswith("-") or re.search(r":0?-\d", str(theirs)) is not None
        return is_garbled or theirs in (ours, ours.rstrip("0").rstrip("."))
    if isinstance(ours, str) and ours.startswith("base64:type"):
        return theirs in (ours, ours.rpartition(":")[2].replace("\n", ""))
    return bool(ours == theirs)


def listed_value(column: Column, ours: Any, theirs: Any) -> str | None:
    """Why rowcast's value, which the other differential test holds against SELECT, is not Debezium's."""
    if has_escapes(column):
        return "labels keep their escapes"
    is_escaped_default = ours and ours == column.default and needs_escapes(ours)
    if is_escaped_default and without_escapes(ours) == without_escapes(str(theirs)):
        return "defaults keep their escapes"
    if column.type == "json" and ours and theirs:
        if json_agrees(json.loads(ours), json.loads(theirs)):
            return "numbers, times and bytes in JSON"
        if (ours, theirs) == ("null", "{}"):
            return "JSON that was never set"
    if column.type == "year" and column.default == "0000" and (ours, theirs) == (1900, 2000):
        return "the default year 0000"
    if column.type == "time" and theirs == "00:00:00Z" and (ours or "")[:8] == (column.default or "")[:8]:
        return "the time 24:00:00"
    if column.type == "timestamp" and ours and theirs and len(theirs) < len("2001-01-01") and ours.startswith(theirs):
        return "truncated timestamps"
    if isinstance(ours, str) and re.fullmatch(re.escape(ours) + "[\ud800-\udbff]", str(theirs)):
        return "truncation inside a character"
    if column.type == "float" and ours and theirs and to_float32(ours) == to_float32(theirs):
        return "other digits for the same float"
    if column.charset not in (None, "utf8mb4", "utf8mb3") and isinstance(ours, str) and not ours.isascii():
        return "Java's charsets"
    return None


MARKS = ("masked", "truncateLength")


def is_marked(field: Any) -> bool:
    return any(mark in field.get("parameters", {}) for mark in MARKS)


def unmarked(field: Any) -> Any:
    return field | {"parameters": {k: v for k, v in field.get("parameters", {}).items() if k not in MARKS}}


def listed_schema(column: Column, ours: Any, theirs: Any) -> str | None:
    if has_escapes(column):
        return "labels keep their escapes"
    default_has_escapes = column.type == "binary" or needs_escapes(column.default or "")
    if default_has_escapes and ours | {"default": 0} == theirs | {"default": 0}:
        return "defaults keep their escapes"
    if ours | {"default": 2000} == theirs and column.type == "year" and column.default == "0000":
        return "the default year 0000"
    if column.declared == "varchar(0)" and json.dumps(ours).replace('length": "0"', 'length": "10"') == json.dumps(
        theirs
    ):
        return "the length of a VARCHAR(0)"
    if is_marked(theirs) and not is_marked(ours) and column.charset is None and unmarked(ours) == unmarked(theirs):
        return "columns that no mask can change"
    if is_marked(ours) and ours | {"default": 0} == theirs | {"default": 0}:
        return "masked defaults"
    return None


def differences(ours: Records, theirs: Records, tables: dict[Name, Table], tally: Counter[str]) -> Iterator[str]:
    """Yields the first of each kind that is not listed."""
    unlisted: dict[str, list[str]] = defaultdict(list)
    tally["records that Debezium dropped"] = len(ours.keys() - theirs.keys())
    for place, other in theirs.items():
        if place not in ours:
            unlisted["a missing record"].append(str(place))
            continue
        own, peer = ours[place]["value"], other["value"]
        table = tables[own["payload"]["source"]["db"], own["payload"]["source"]["table"]]
        fields = [each["schema"]["fields"][0]["fields"] for each in (own, peer)]
        shapes = [(ours[place]["topic"], own["schema"]["name"]), (other["topic"], peer["schema"]["name"])]
        keys = [each["key"] and list(each["key"]["payload"]) for each in (ours[place], other)]
        names = [[field["field"] for field in each] for each in fields]
        for what, (first, second) in {"names": shapes, "key": keys, "fields": names}.items():
            if first != second:
                unlisted[what].append(f"{first}, not {second}")
        for column, field, its in zip(table.columns, *fields, strict=False):
            if "masked" in field.get("parameters", {}) and "truncateLength" in its.get("parameters", {}):
                tally["the mask wins"] += 1
                continue
            pairs = [(listed_schema, field, its)]
            for side in filter(own["payload"].get, ("before", "after")):
                pairs.append(
                    (listed_value, own["payload"][side][field["field"]], peer["payload"][side].get(field["field"]))
                )
            for listed, first, second in pairs:
                if reason := "equal" if first == second else listed(column, first, second):
                    tally[reason] += 1
                else:
                    kind = f"{listed.__name__} {column.type}"
                    unlisted[kind].append(
                        f"{column.declared:.40} {column.default!r:.30}: {first!r:.200}, not {second!r:.200}"
                    )
    yield from (f"{kind} ({len(cases)}): {min(cases, key=len)}" for kind, cases in unlisted.items())
