"""Brings a SELECT's values and a message's values to one form, and judges the messages of a row change."""

import base64
import json
import math
import re
import struct
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from differential.catalogue import Catalogue, Column, Table, backticks
from differential.values import BINARIES, INTEGER_BITS, SHAPES, SPATIAL

Row = dict[str, Any]
Message = dict[str, Any]
JAVA_PLAIN, JAVA_EXPONENT = re.compile(r"-?(0|[1-9]\d*)\.(0|\d*[1-9])"), re.compile(r"-?[1-9]\.(0|\d*[1-9])E-?[1-9]\d*")


@dataclass(frozen=True)
class Number:
    """A JSON number with its exact spelling."""

    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Object:
    """A JSON object with its order."""

    pairs: tuple[tuple[str, Any], ...]


def frozen(value: Any) -> Any:
    return tuple(map(frozen, value)) if isinstance(value, list) else value


def parse_json(text: str, strict: bool = True) -> Any:
    def to_object(pairs: list[tuple[str, Any]]) -> Object:
        return Object(tuple((key, frozen(value)) for key, value in pairs))

    return frozen(json.loads(text, parse_int=Number, parse_float=Number, object_pairs_hook=to_object, strict=strict))


def bare_whole(document: Any) -> Any:
    """5.7 shows a whole double without its ".0". Here only an ALTER makes one, which an edit can wrap in arrays."""
    if isinstance(document, tuple) and document:
        return (bare_whole(document[0]), *document[1:])
    return Number(document.text.removesuffix(".0")) if isinstance(document, Number) else document


def to_float32(number: float) -> float:
    try:
        return float(struct.unpack("f", struct.pack("f", number))[0])
    except OverflowError:
        return math.inf


def read_real(value: Any, narrow: Callable[[float], float]) -> Any:
    """The number, if it is written in Java's layout with no digit to spare; otherwise the value untouched."""
    if not isinstance(value, Number):
        return value
    number = narrow(float(value.text))
    layout = JAVA_PLAIN if not number or narrow(1e-3) <= abs(number) < 1e7 else JAVA_EXPONENT
    digits = len(re.sub(r"E.*|\D", "", value.text).strip("0"))
    # The layout always shows two digits.
    spare = digits > 2 and narrow(float(f"{number:.{digits - 2}e}")) == number
    return number if layout.fullmatch(value.text) and not spare else value


class Wkb:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 4  # After the SRID.

    def take(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from("<" + layout, self.data, self.at)
        self.at += struct.calcsize("<" + layout)
        return values

    def point(self) -> str:
        return " ".join(repr(coordinate + 0.0) for coordinate in self.take("dd"))

    def several(self, read: Callable[[], str]) -> str:
        items = [read() for _ in range(self.take("I")[0])]
        return f"({', '.join(items)})" if items else "EMPTY"

    def shape(self, named: bool = True) -> str:
        kind = SHAPES[self.take("BI")[1] - 1]
        if kind == "point":
            body = f"({self.point()})"
        elif kind == "linestring":
            body = self.several(self.point)
        elif kind == "polygon":
            body = self.several(lambda: self.several(self.point))
        else:
            body = self.several(lambda: self.shape(named=kind == "geometrycollection"))
        return f"{kind.upper()} {body}" if named else body


def selected_value(column: Column, raw: bytes | None) -> Any:
    kind = column.type
    if raw is None:
        return None
    if kind in INTEGER_BITS or kind in ("year", "decimal"):
        return Number(re.sub(r"^0+(?=\d)", "", raw.decode()))
    if kind == "bit":
        return Number(str(int.from_bytes(raw, "big")))
    if kind in ("float", "double"):
        return float(raw)
    if kind in BINARIES or (kind == "vector" and len(raw) % 4):
        return base64.b64encode(raw).decode()
    if kind in SPATIAL:
        return Wkb(raw).shape() if raw else ""
    if kind == "vector":
        # What JSON has no number for is a string, spelled as Python's json does.
        return tuple(x if math.isfinite(x) else json.dumps(x) for x in struct.unpack(f"<{len(raw) // 4}f", raw))
    # A surrogate is the one thing that a server sends and JSON cannot hold.
    text = re.sub(rb"\xed[\xa0-\xbf].", b"?", raw).decode(errors="replace")
    if kind == "set":
        return tuple(text.split(",")) if text else ()
    if kind == "json":
        try:
            document = parse_json(text, strict=False)  # 5.7 leaves line feeds in base64.
            return bare_whole(document) if column.flavor == "5.7" else document
        except ValueError:
            return text  # MariaDB's JSON is text, which ALTER and IGNORE can leave invalid.
    return text


def emitted_value(column: Column, value: Any) -> Any:
    if column.type in ("float", "double"):
        return read_real(value, to_float32) if column.type == "float" else read_real(value, float)
    if column.type == "vector" and isinstance(value, tuple):
        return tuple(read_real(entry, to_float32) for entry in value)
    if column.type in SPATIAL and isinstance(value, str):
        return re.sub(r"-?\d[\d.]*([eE][-+]?\d+)?", lambda number: repr(float(number[0]) + 0.0), value)
    return bare_whole(value) if (column.type, column.flavor) == ("json", "5.7") else value


def select_rows(catalogue: Catalogue, table: Table) -> list[Row]:
    # The sum has all the digits, which the server's text of a FLOAT or a DOUBLE(m,d) does not.
    items = (backticks(c.name) + " + 0e0" * (c.type in ("float", "double")) for c in table.columns)
    rows = catalogue.raw(f"SELECT {', '.join(items)} FROM {backticks(*table.name)}")
    return [{c.name: selected_value(c, raw) for c, raw in zip(table.columns, row, strict=True)} for row in rows]


def counted(rows: list[Row]) -> Counter[Any]:
    return Counter(tuple(row.items()) for row in rows)


def holds(row: Row, image: Row) -> bool:
    return image.items() <= row.items()


@dataclass
class Change:
    """One table's rows before and after a transaction."""

    table: Table
    before: list[Row]
    after: list[Row]
    whole_images: bool
    written: list[str]

    def _image(self, fields: Object) -> Row:
        columns = {column.name: column for column in self.table.columns}
        pairs = [(name, value) for name, value in fields.pairs if value is not None or name not in self._uncomputed()]
        return {name: emitted_value(columns[name], value) if name in columns else value for name, value in pairs}

    def _uncomputed(self) -> list[str]:
        """The columns that MariaDB can log as NULL, whatever their value."""
        affected = self.table.versioned and not self.whole_images
        return [column.name for column in self.table.columns if affected and "virtual generated" in column.extra]

    def _stranger(self, what: str, image: Row, rows: list[Row]) -> str:
        nearest: Row = max(rows, key=lambda row: len(row.items() & image.items()), default={})
        declared = {column.name: f"{column.declared} {column.charset or ''}" for column in self.table.columns}
        differences = (
            f"{name} ({declared.get(name)}) is {value!r:.300}, but SELECT gives {nearest.get(name, 'nothing')!r:.300}"
            for name, value in image.items()
            if (name, value) not in nearest.items()
        )
        return f"in the {what} row, " + "; ".join(differences)

    def _unchanged(self, message: Message) -> list[str]:
        # Parsing has hidden the blanks in MariaDB's JSON, which may be all that changed.
        documents = [column.name for column in self.table.columns if column.type == "json"]
        old = message.get("old", Object(())).pairs
        return [name for name, value in old if (name, value) in message["data"].pairs and name not in documents]

    def respelled(self, copies: list[Message], streamed: list[Message]) -> str | None:
        """The first row that both have, and write differently."""
        spellings = {tuple(self._image(each["data"]).items()): each["data"] for each in streamed}
        for copy in copies:
            if (other := spellings.get(tuple(self._image(copy["data"]).items()), copy["data"])) != copy["data"]:
                copied, sent = set(copy["data"].pairs), set(other.pairs)
                return f"{copied - sent} is {sent - copied} in the stream"
        return None

    def fault(self, messages: list[Message]) -> str | None:
        """The first way in which the messages do not lead from `before` to `after`, or None."""
        olds, news = [], []
        names = [column.name for column in self.table.columns]
        for message in messages:
            data, old = self._image(message["data"]), self._image(message.get("old", Object(())))
            if list(data) != names if self.whole_images else not data.keys() >= set(self.written):
                return f"the message has the columns {list(data)}, and the table {names}"
            if unchanged := self._unchanged(message):
                return f"old has {unchanged}, which did not change"
            if message["type"] != "delete":
                news.append(data)
            if message["type"] != "insert":
                olds.append(data | old if self.whole_images or message["type"] == "delete" else old)

        for what, images, rows in ("new", news, self.after), ("old", olds, self.before):
            for image in images:
                if not any(holds(row, image) for row in rows):
                    return self._stranger(what, image, rows)
        if self.whole_images:
            complete = counted(self.before + news) == counted(self.after + olds)
        else:
            added = counted(self.after) - counted(self.before)
            complete = len(self.before + news) == len(self.after + olds) and added.total() <= len(news)
        if not complete:
            kinds = [message["type"] for message in messages]
            return f"the messages {kinds} do not turn the {len(self.before)} rows into the {len(self.after)} after them"
        return None
