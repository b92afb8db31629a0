"""Random column definitions: every type and alias, with the attributes that each may have."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from differential.dialect import Dialect, verbatim
from differential.values import SPATIAL

INTEGERS = "TINYINT SMALLINT MEDIUMINT INT INTEGER BIGINT INT1 INT2 INT3 INT4 INT8 MIDDLEINT".split()
CHARS = ["CHAR", "CHARACTER"]
VARCHARS = ["VARCHAR", "VARCHAR", "VARCHAR", "CHAR VARYING", "CHARACTER VARYING", "VARCHARACTER"]
NATIONALS = ["NCHAR", "NATIONAL CHAR", "NVARCHAR", "NATIONAL VARCHAR", "NCHAR VARCHAR", "NCHAR VARYING"]
NATIONALS += ["NATIONAL CHARACTER VARYING"]
TEXTS = ["TINYTEXT", "TEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT", "LONG", "LONG VARCHAR", "LONG CHAR VARYING"]
BLOBS = ["TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "LONG VARBINARY"]
LABELS = [
    "a",
    "B",
    "it's",
    'q"',
    "back\\slash",
    "x y",
    " lead",
    "trail ",
    "é",
    "表",
    "1",
    "NULL",
    ")",
    "/*",
    "l\nf",
    "%_",
]
PHRASES = ["", "x", "it's", "a,b)", "\\", "NULL", "é", "表ソ", "-- no", "/* no */", "0", "two\nlines", "pad "]
COMMON_CHARSETS = ["utf8mb4", "utf8", "utf8mb3", "latin1", "ascii", "binary", "ucs2", "utf16"]


@dataclass
class Type:
    family: str
    sql: str
    defaults: tuple[str, ...] = ()
    collation: str = ""


@dataclass
class Part:
    """A column as keys and expressions see it."""

    name: str
    family: str


class Columns:
    def __init__(self, dialect: Dialect, collations: dict[str, list[str]]) -> None:
        self.d, self.rng, self.collations = dialect, dialect.rng, collations
        self._recent_labels: deque[list[str]] = deque(maxlen=8)

    def charset(self) -> str:
        return self.d.pick(*COMMON_CHARSETS) if self.d.chance(0.55) else self.d.pick(*self.collations)

    def collation(self, charset: str) -> str:
        names = self.collations.get(charset) or self.collations.get("utf8") or self.collations["utf8mb3"]
        return self.d.pick(*names)

    def quoted(self, word: str) -> str:
        return self.d.pick(word, word, word, self.d.string(word), verbatim(f"`{word}`"))

    def charset_clause(self, equals: str = "") -> tuple[str, str]:
        """The CHARACTER SET and COLLATE clauses; either or both may be empty."""
        charset = self.charset()
        named = f"{self.d.pick('CHARACTER SET', 'CHARSET', 'CHAR SET')} {equals} {self.quoted(charset)}"
        collation = self.collation(charset)
        if "uca1400" in collation and self.d.chance(0.5):
            collation = collation.split("_", 1)[1]
        collate = f"COLLATE {equals} {self.quoted(collation)}"
        return self.d.pick((named, ""), (named, ""), (named, collate), ("", collate))

    def phrase(self) -> str:
        return self.d.string(self.d.pick(*PHRASES))

    def sign(self) -> str:
        return self.d.pick("", "", "", "UNSIGNED", "UNSIGNED", "SIGNED", "ZEROFILL", "UNSIGNED ZEROFILL")

    def integer(self) -> Type:
        if self.d.chance(0.1):
            return Type("integer", self.d.pick("BOOL", "BOOLEAN"), ("TRUE", "FALSE", "1"))
        width = self.d.maybe(f"({self.rng.randint(1, 20)})", 0.3)
        defaults = "0", "7", "-1", "+5", "'42'", "007", "1.6", "1e2", "TRUE", verbatim("0x10"), "b'11'", "' 3'"
        return Type("integer", f"{self.d.pick(*INTEGERS)}{width} {self.sign()}", defaults)

    def decimal(self) -> Type:
        digits = self.d.pick(self.rng.randint(1, 65), self.rng.randint(1, 20), 65)
        scale = self.rng.randint(0, min(digits, 38 if self.d.mariadb else 30))
        size = self.d.pick("", f"({digits})", f"({digits},{scale})", f"({digits}, {scale})")
        name = self.d.pick("DECIMAL", "DECIMAL", "DEC", "NUMERIC", "FIXED")
        return Type("number", f"{name}{size} {self.sign()}", ("0", "0.5", "-1.25", ".125", "'3.10'", "1.5e-3"))

    def real(self) -> Type:
        name = self.d.pick("FLOAT", "FLOAT", "DOUBLE", "DOUBLE PRECISION", "REAL", "FLOAT4", "FLOAT8")
        size = self.d.maybe(f"({self.rng.randint(8, 30)},{self.rng.randint(0, 8)})", 0.2)
        if name == "FLOAT" and self.d.chance(0.3):
            size = f"({self.d.pick(1, 24, 25, 53)})"
        return Type("number", f"{name}{size} {self.sign()}", ("0", "1.5", "-2.5e-1", "1E3", "'0.25'"))

    def bit(self) -> Type:
        size = self.d.maybe(f"({self.d.pick(1, 7, 8, 9, 32, 33, 63, 64, self.rng.randint(1, 64))})", 0.9)
        return Type("other", f"BIT{size}", ("0", "b'1'", verbatim("0b101"), "x'01'", "5"))

    def temporal(self) -> Type:
        fraction = self.d.maybe(f"({self.rng.randint(0, 6)})", 0.7)
        now = self.d.pick("CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP") + fraction
        now = self.d.pick(now, now, f"NOW{fraction or '()'}")
        moments = "'2020-02-29 01:02:03'", "'2001-01-01'", "'2020-01-01 00:00:00.125'", "0", "20200102030405", now, now
        # MariaDB 11.8 has LOCALTIME and LOCALTIMESTAMP as functions of their own.
        on_update = f"NOW{fraction or '()'}" if self.d.mariadb and now.startswith("LOCAL") else now
        update = self.d.maybe(f"ON UPDATE {on_update}", 0.2)
        return self.d.pick(
            Type("other", "DATE", ("'2020-02-29'", "'0000-00-00'", "'2020-1-2'", "20200102", "DATE '2020-03-04'")),
            Type("other", f"TIME{fraction}", ("'-838:59:59'", "'1:2:3'", "0", "'10:00:00.5'", "123456")),
            Type("other", self.d.pick("YEAR", "YEAR(4)", "SQL_TSI_YEAR"), ("2020", "0", "'1999'", "69")),
            Type("other", f"DATETIME{fraction}", moments, update),
            Type("other", f"TIMESTAMP{fraction}", moments, update),
            Type("other", f"TIMESTAMP{fraction}", moments, update),
        )

    def with_charset(self, family: str, sql: str, defaults: tuple[str, ...]) -> Type:
        named, collate = self.charset_clause() if self.d.chance(0.5) else ("", "")
        if self.d.chance(0.12):
            named, collate = self.d.pick("BINARY", "ASCII", "UNICODE", "BYTE", "ASCII BINARY", f"BINARY {named}"), ""
        return Type(family, f"{sql} {named}", defaults, collate)

    def compressed(self) -> str:
        return self.d.on_mariadb(self.d.pick(" COMPRESSED", " COMPRESSED=zlib"))

    def string(self) -> Type:
        size = self.d.pick(0, 1, 10, 10, 20, 63, 64, 85, 86, 255)
        joined, introduced = f"{self.d.string('a')} {self.d.string('b')}", f"_latin1 {self.d.string('abc')}"
        defaults = self.phrase(), self.phrase(), self.phrase(), joined, introduced, verbatim("N'n'"), "12", "x'4142'"
        if self.d.chance(0.12):
            return Type("string", f"{self.d.pick(*NATIONALS)}({size})", defaults)
        if self.d.chance(0.35):
            return self.with_charset("string", self.d.pick(*CHARS) + self.d.maybe(f"({size})", 0.9), defaults)
        size = self.d.pick(size, size, size, 256, 1000, 70000 if self.d.chance(0.3) else 300)
        name = "VARCHAR2" if "ORACLE" in self.d.modes else self.d.pick(*VARCHARS)
        return self.with_charset("string", f"{name}({size}){self.compressed()}", defaults)

    def binary(self) -> Type:
        size = self.d.pick(0, 1, 4, 16, 16, 255)
        sql = self.d.pick("BINARY", f"BINARY({size})", f"BINARY({size})", f"VARBINARY({size})", "VARBINARY(300)")
        return Type("string", sql, (self.d.string("ab"), "''", "x'4142'", verbatim("0x61")))

    def large(self) -> Type:
        size = self.d.pick(1, 63, 64, 85, 86, 255, 256, 16383, 16384, 65535, 65536, 16777216)
        defaults = (self.phrase(),) if self.d.mariadb else ()
        if self.d.chance(0.4):
            return Type("large", self.d.pick(*BLOBS, f"BLOB({size})") + self.compressed())
        return self.with_charset("large", self.d.pick(*TEXTS, f"TEXT({size})") + self.compressed(), defaults)

    def labelled(self) -> Type:
        kind = self.d.pick("ENUM", "SET")
        labels = self.rng.sample(LABELS + ["", "a,b"] * (kind == "ENUM"), self.rng.randint(1, 4))
        written = [self.d.string(label) for label in labels]
        # 5.7 garbles the labels that two columns share in a charset such as utf32.
        if self.d.mysql == 57 and labels in self._recent_labels:
            written.append(verbatim(f"'w{self._recent_labels.count(labels)}'"))
        self._recent_labels.append(labels)
        if self.d.chance(0.15):
            count = self.d.pick(5, 13, 29, 60, 260 if kind == "ENUM" else 36)
            written += [verbatim(f"'v{i}'") for i in range(count)]
        elif self.d.chance(0.1):
            written.append(self.d.pick("x'6869'", verbatim("0x686f"), "b'01111010'"))
        defaults = written[0], written[-1], self.d.string(labels[0].upper()), self.d.string(",".join(labels[::-1]))
        sql = f"{kind}({self.d.pick(',', ', ').join(written)})"
        if self.d.charset != "utf8mb4" and not "".join(labels).isascii():
            # A binary column would keep the client's bytes, which are no text to compare.
            return Type("other", f"{sql} CHARACTER SET utf8mb4", defaults)
        return self.with_charset("other", sql, defaults)

    def json(self) -> Type:
        return Type("json", "JSON")

    def spatial(self) -> Type:
        name = self.d.only(*SPATIAL, mysql8=["geomcollection"]).upper()
        reference = self.d.only("", mysql8=["SRID 0"], mariadb=["REF_SYSTEM_ID=0"]) if self.d.chance(0.3) else ""
        return Type("spatial", f"{name} {reference}")

    def own(self) -> Type:
        if self.d.mysql >= 90:
            return Type("spatial", "VECTOR" + self.d.maybe(f"({self.rng.randint(1, 9)})", 0.8))
        if "ORACLE" in self.d.modes:
            return Type(
                "other", self.d.pick("NUMBER", "NUMBER(9,2)", "RAW(8)", "CLOB", verbatim("mariadb_schema.DATE"))
            )
        return Type("other", self.d.pick("UUID", "INET4", "INET6")) if self.d.mariadb else self.json()

    def type(self) -> Type:
        common = [self.integer, self.string, self.temporal] * 2
        rest = self.decimal, self.real, self.bit, self.binary, self.large, self.labelled, self.json, self.spatial
        return self.d.pick(*common, *rest, self.labelled, self.own)()

    def generated(self, others: Sequence[Part]) -> str:
        # Nothing here depends on the session, in which the server computes a virtual column anew.
        source = self.d.column(self.d.pick(*others).name)
        kind, expression = self.d.pick(
            ("BIGINT", f"ISNULL({source}) - 5000000000"),
            ("TINYINT UNSIGNED", f"{source} IS NOT NULL"),
            ("VARCHAR(40)", f"CONCAT({self.d.string('), ')}, ISNULL({source}))"),
            ("DECIMAL(12,2)", f"CASE WHEN {source} IS NULL THEN -1 ELSE (1 / 4) END"),
        )
        storage = self.d.only("", "VIRTUAL", "STORED", mariadb=["PERSISTENT"])
        return f"{kind} {self.d.maybe('GENERATED ALWAYS')} AS ({expression}) {storage}"

    def default(self, kind: Type) -> str:
        if self.d.mysql != 57 and self.d.chance(0.1):
            expressions = {"integer": "(1 + 2)", "number": "(PI() * 2)", "json": "(JSON_ARRAY())"}
            expressions |= dict.fromkeys(["string", "large"], f"(LEFT({self.d.string('a)b')}, 2))")
            if kind.family in expressions:
                return f"DEFAULT {expressions[kind.family]}"
        return f"DEFAULT {self.d.pick(*kind.defaults)}" if kind.defaults else ""

    def rare_attribute(self, name: str) -> str:
        check = f"CHECK ({self.d.column(name)} IS NULL OR 1 > 0)"
        return self.d.only(
            f"COMMENT {self.phrase()}",
            f"COMMENT {self.d.string('NOT NULL, DEFAULT 1')}",
            check,
            mysql=["COLUMN_FORMAT FIXED", "STORAGE DISK"],
            mysql8=["INVISIBLE", "INVISIBLE", "VISIBLE", f"{check} NOT ENFORCED", "ENGINE_ATTRIBUTE ''"],
            mariadb=["INVISIBLE", "INVISIBLE"],
        )

    def definition(self, name: str, others: Sequence[Part] = (), may_be_primary: bool = False) -> tuple[str, Part]:
        """The text after the column's name, and the column as a Part."""
        # MariaDB computes a generated column before the auto-increment value, and logs that.
        sources = [other for other in others if other.family != "counter"]
        if sources and self.d.chance(0.06):
            return self.generated(sources), Part(name, "other")
        if may_be_primary and self.d.chance(0.3):
            integer = f"{self.d.pick('INT', 'BIGINT', 'MEDIUMINT')} {self.sign()}"
            key = self.d.pick("PRIMARY KEY", "PRIMARY KEY", "KEY", "UNIQUE")
            forms = "SERIAL", f"{integer} SERIAL DEFAULT VALUE", f"{integer} {key} AUTO_INCREMENT"
            return self.d.pick(*forms, f"{integer} NOT NULL AUTO_INCREMENT {key}"), Part(name, "counter")
        kind = self.type()
        attributes = [self.d.pick("", "", "", "NULL", "NOT NULL"), kind.collation]
        if self.d.chance(0.35):
            attributes.append(self.default(kind))
        elif attributes[0] != "NOT NULL":
            attributes.append(self.d.maybe("DEFAULT NULL", 0.15))
        if kind.family in ("integer", "number", "string", "other") or (kind.family == "large" and self.d.mariadb):
            keys = ["UNIQUE", "UNIQUE KEY"] + ["PRIMARY KEY", "KEY"] * may_be_primary
            attributes.append(self.d.maybe(self.d.pick(*keys), 0.07))
        self.rng.shuffle(attributes)
        attributes.append(self.d.maybe(self.rare_attribute(name), 0.15))
        return " ".join([kind.sql, *map(self.d.versioned, attributes)]), Part(name, kind.family)
