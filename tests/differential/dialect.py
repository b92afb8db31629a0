"""A session's settings, and the many ways in which a client may spell one statement under them."""

import random
import re
from collections.abc import Sequence
from typing import TypeVar

from differential.catalogue import Name, backticks
from rig import MARIADB_FLAVORS

T = TypeVar("T")
VERSIONS = {"5.7": 57, "8.0": 80, "8.4": 84, "9": 90, "mariadb": 0, "11.8": 0}
CLIENT_CHARSETS = {"utf8mb4": "utf-8", "latin1": "cp1252", "cp932": "cp932", "gbk": "gbk", "cp1251": "cp1251"}
# Text between these marks, or in single quotes, is spelled exactly as it is.
OPEN, CLOSE = "\ue000", "\ue001"
BLANKS = ["\n", "\t", "  ", "\r\n", " /* , ' ( */ ", "/**/", " -- it's\n", " # `x\n", " /*!99999 NOT ( SQL */ "]
# Words that a server would not take for a name, among those that the generator uses as names.
RESERVED = {"key", "select", "index", "column", "primary", "order", "default", "check", "if", "unique", "table"}


def unmarked(text: str) -> str:
    return text.replace(OPEN, "").replace(CLOSE, "")


def verbatim(text: str) -> str:
    return OPEN + unmarked(text) + CLOSE


class Dialect:
    def __init__(self, rng: random.Random, flavor: str) -> None:
        self.rng = rng
        self.mariadb, self.mysql = flavor in MARIADB_FLAVORS, VERSIONS[flavor]
        self.modes: set[str] = set()
        self.charset, self.database, self.row_image = "utf8mb4", "", "FULL"

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def pick(self, *choices: T) -> T:
        return self.rng.choice(choices)

    def maybe(self, text: str, share: float = 0.5) -> str:
        return text if self.chance(share) else ""

    def only(
        self, *common: str, mysql8: Sequence[str] = (), mysql: Sequence[str] = (), mariadb: Sequence[str] = ()
    ) -> str:
        """One of the choices that this server knows."""
        own = mariadb if self.mariadb else [*mysql, *(mysql8 if self.mysql >= 80 else ())]
        return self.pick(*common, *own)

    def on_mariadb(self, text: str, share: float = 0.15) -> str:
        return self.maybe(text, share) if self.mariadb else ""

    def change_settings(self) -> str:
        """Returns the statement that puts them into effect."""
        modes = ["ANSI_QUOTES", "NO_BACKSLASH_ESCAPES", "REAL_AS_FLOAT", "IGNORE_SPACE", "PIPES_AS_CONCAT"]
        modes += ["STRICT_ALL_TABLES", "ALLOW_INVALID_DATES", "NO_AUTO_VALUE_ON_ZERO", "PAD_CHAR_TO_FULL_LENGTH"]
        self.modes = {mode for mode in modes if self.chance(0.12)}
        if self.chance(0.1):
            self.modes.add(self.only("ANSI", mariadb=["ORACLE", "ORACLE", "MAXDB", "EMPTY_STRING_IS_NULL"]))
        self.charset = self.pick(*CLIENT_CHARSETS) if self.chance(0.2) else "utf8mb4"
        self.row_image = self.pick("FULL", "FULL", "FULL", "FULL", "MINIMAL", "NOBLOB")
        settings = {
            "sql_mode": ",".join(sorted(self.modes)),
            "binlog_row_image": self.row_image,
            "explicit_defaults_for_timestamp": self.pick("ON", "ON", "OFF"),
            "character_set_server": self.pick("utf8mb4", "latin1", "greek"),
            "default_storage_engine": self.pick("InnoDB", "InnoDB", "MyISAM"),
        }
        if self.mysql >= 80:
            # A partial update can be completed only from a whole old document.
            settings["binlog_row_value_options"] = self.maybe("PARTIAL_JSON", 0.7 * (self.row_image == "FULL"))
            generates_keys = self.chance(0.1) and not self.foreign
            settings["sql_generate_invisible_primary_key"] = "ON" if generates_keys else "OFF"
        return f"SET NAMES {self.charset}, " + ", ".join(f"{name} = '{value}'" for name, value in settings.items())

    @property
    def foreign(self) -> bool:
        """Whether a CREATE TABLE that the server rewrites for the binlog loses its table options."""
        return bool(self.modes & {"ANSI", "ORACLE", "MAXDB"})

    @property
    def _ansi_quotes(self) -> bool:
        return self.foreign or "ANSI_QUOTES" in self.modes

    def name(self, name: str) -> str:
        if re.fullmatch(r"\d*[^\W\d][\w$]*", name) and name.lower() not in RESERVED and self.chance(0.6):
            return verbatim(name)
        if self._ansi_quotes and self.chance(0.6):
            return verbatim('"' + name.replace('"', '""') + '"')
        return verbatim(backticks(name))

    def column(self, name: str) -> str:
        """Servers find a column in any letter case."""
        return self.name(name.upper() if self.chance(0.08) else name)

    def table(self, name: Name) -> str:
        database, table = name
        if database == self.database and self.chance(0.7):
            return self.name(table)
        dot = " . " if table[0].isdigit() or self.chance(0.2) else "."
        return self.name(database) + dot + self.name(table)

    def string(self, text: str) -> str:
        quote = '"' if not self._ansi_quotes and self.chance(0.15) else "'"
        if "NO_BACKSLASH_ESCAPES" in self.modes:
            return verbatim(quote + text.replace(quote, quote * 2) + quote)
        text = text.replace("\\", "\\\\").replace("\n", self.pick("\n", "\\n")).replace("\0", "\\0")
        return verbatim(quote + text.replace(quote, self.pick(quote, "\\") + quote) + quote)

    def versioned(self, clause: str) -> str:
        """Now and then inside a comment that the server runs."""
        if not clause or "*/" in clause or not self.chance(0.04):
            return clause
        return verbatim(self.only("/*!", "/*!50100", "/*!40101", mariadb=["/*M!100100"]) + f" {clause} */")

    def spell(self, statement: str) -> str:
        """The final text, with keywords in some letter case and perhaps comments between the words."""
        case, noise = self.pick(str.upper, str.upper, str.lower, str.title), self.pick(0, 0, 0, 0.1)
        pieces = re.split(f"({OPEN}[^{CLOSE}]*{CLOSE}|'[^']*')", statement)
        for i in range(0, len(pieces), 2):
            pieces[i] = re.sub(" +", lambda _: self.pick(*BLANKS) if self.chance(noise) else " ", case(pieces[i]))
        return self.maybe("/* app: ALTER TABLE x */ ", 0.05) + unmarked("".join(pieces)).rstrip(" ")

    def encode(self, text: str) -> bytes | None:
        """None if the client's charset lacks one of the characters."""
        codec = CLIENT_CHARSETS[self.charset]
        encoded = text.encode(codec, "replace")
        return encoded if encoded.decode(codec) == text else None
