"""Random DDL on whatever tables the server has at the moment."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from differential.catalogue import Column, Name, Table
from differential.columns import Columns, Part
from differential.dialect import Dialect, verbatim
from differential.values import BINARIES, INTEGER_BITS, SPATIAL, TEXTS

DATABASES = ["d1", "d2", "D-é.3"]
TABLES = [
    "t1",
    "t2",
    "t3",
    "t4",
    "T1",
    "_t1_new",
    "order",
    "1st",
    "a b",
    "a.b",
    "t`q",
    't"q',
    "täble",
    "表",
    "t$",
    "if",
]
COLUMNS: list[str] = [
    *"abcdefghijk",
    "id",
    "Name",
    "a_2",
    "2b",
    "c$",
    "x y",
    "b`t",
    'q"t',
    "s'q",
    "b\\s",
    "été",
    "列",
    "Ж",
    "a.b",
]
COLUMNS += ["key", "select", "index", "column", "primary", "default", "check", "unique", "/*c*/"]
# Keywords that need no quotes.
COLUMNS += ["first", "after", "comment", "date", "text", "timestamp", "enum", "charset", "modify", "period", "engine"]
KEYS = ["k1", "k2", "K3", "a", "b", "a_2", "key", "k é"]
MOST_TABLES, MOST_COLUMNS = 8, 14


@dataclass
class Statement:
    sql: str
    touches: list[Name] = field(default_factory=list)
    creates: Name | None = None
    fills: bool = False  # Whether the new table's rows are in the binlog.
    checks_foreign_keys: bool = False


def parts_of(table: Table) -> list[Part]:
    def family(column: Column) -> str:
        if "auto_increment" in column.extra:
            return "counter"
        if column.type in INTEGER_BITS:
            return "integer"
        if column.type in TEXTS + BINARIES:
            return "large" if column.type.endswith(("text", "blob")) else "string"
        return "spatial" if column.type in (*SPATIAL, "json", "vector") else "other"

    return [Part(column.name, family(column)) for column in table.columns]


class Ddl:
    """`databases` and `tables` are the caller's, which keeps them equal to the server's."""

    share = 0.6  # The other statements change rows.

    def __init__(
        self, dialect: Dialect, collations: dict[str, list[str]], databases: dict[str, str], tables: dict[Name, Table]
    ) -> None:
        self.d, self.rng, self.databases, self.tables = dialect, dialect.rng, databases, tables
        self.columns = Columns(dialect, collations)

    def statement(self) -> Statement:
        if not self.databases:
            return self.create_database()
        if len(self.tables) < 3:
            return self.create_table()
        if len(self.tables) > MOST_TABLES:
            return self.drop_table()
        weights = {
            self.alter_table: 50,
            self.create_table: 14,
            self.copy_table: 5,
            self.rename_tables: 5,
            self.drop_table: 3,
            self.index: 5,
            self.create_database: 1,
            self.alter_database: 1,
            self.drop_database: 0.3,
            self.bystander: 4,
        }
        statement = self.rng.choices(list(weights), list(weights.values()))[0]()
        statement.sql = self.d.on_mariadb("SET STATEMENT lock_wait_timeout = 9 FOR ", 0.02) + statement.sql
        return statement

    def old_table(self) -> Table:
        return self.tables[self.d.pick(*sorted(self.tables))]

    def new_name(self) -> Name:
        """Mostly one that is free."""
        names = [(self.d.pick(*sorted(self.databases)), self.d.pick(*TABLES)) for _ in range(2)]
        return names[names[0] in self.tables]

    def new_column(self, parts: list[Part]) -> str:
        taken = {part.name.lower() for part in parts}
        return self.rng.choice([name for name in COLUMNS if name.lower() not in taken])

    def default_charset(self) -> str:
        clauses = self.columns.charset_clause(self.d.maybe("="))
        return " ".join(f"{self.d.maybe('DEFAULT')} {clause}" for clause in clauses if clause)

    def database_statement(self, verb: str, name: str, options: str = "") -> Statement:
        sql = verb.format(self.d.pick("DATABASE", "SCHEMA"))
        return Statement(f"{sql} {self.d.name(name)} {self.d.versioned(options)}", [(name, "")])

    def create_database(self) -> Statement:
        verb = self.d.only("CREATE {}", "CREATE {} IF NOT EXISTS", mariadb=["CREATE OR REPLACE {}"])
        other = self.d.only("", mysql8=["ENCRYPTION 'N'"], mariadb=[f"COMMENT {self.columns.phrase()}"])
        return self.database_statement(verb, self.d.pick(*DATABASES), f"{self.d.maybe(self.default_charset())} {other}")

    def alter_database(self) -> Statement:
        if self.d.database and self.d.chance(0.3):
            return Statement(f"ALTER DATABASE {self.default_charset()}", [(self.d.database, "")])
        options = self.d.only(self.default_charset(), self.default_charset(), mysql8=["READ ONLY = 0"])
        return self.database_statement("ALTER {}", self.d.pick(*DATABASES), options)

    def drop_database(self) -> Statement:
        return self.database_statement("DROP {} " + self.d.maybe("IF EXISTS"), self.d.pick(*DATABASES))

    def key_parts(self, parts: list[Part]) -> str:
        usable = [part for part in parts if part.family not in ("json", "spatial")] or parts
        written = []
        for part in self.rng.sample(usable, min(len(usable), self.d.pick(1, 1, 2, 3))):
            prefixed = self.d.chance({"large": 0.7 if self.d.mariadb else 1, "string": 0.2}.get(part.family, 0))
            column = self.d.column(part.name)
            if self.d.mysql >= 80 and self.d.chance(0.06):
                written.append(f"(LENGTH({column}))")
            else:
                written.append(f"{column}{'(1)' * prefixed} {self.d.pick('', '', '', 'ASC', 'DESC')}")
        return f"({', '.join(written)})"

    def key(self, parts: list[Part]) -> str:
        name, columns = self.d.maybe(self.d.name(self.d.pick(*KEYS))), self.key_parts(parts)
        symbol = self.d.maybe("CONSTRAINT " + self.d.maybe(self.d.name(self.d.pick(*KEYS)), 0.8), 0.3)
        options = ["", "", "", "USING BTREE", "USING HASH", "KEY_BLOCK_SIZE 8", f"COMMENT {self.columns.phrase()}"]
        option = self.d.only(*options, mysql8=["VISIBLE"], mariadb=["NOT IGNORED"])
        column = self.d.column(self.d.pick(*parts).name)
        unique = f"{symbol} UNIQUE {self.d.pick('', 'KEY', 'INDEX')} {name} {self.d.maybe('USING BTREE', 0.1)}"
        integers = [part for part in parts if part.family in ("integer", "counter")] or parts
        action = self.d.pick("", "ON DELETE CASCADE", "ON UPDATE NO ACTION ON DELETE RESTRICT", "MATCH FULL")
        return self.d.pick(
            f"{symbol} PRIMARY KEY {columns} {option}",
            f"{unique} {columns} {option}",
            f"{unique} {columns} {option}",
            f"{self.d.pick('KEY', 'INDEX')} {name} {columns} {option}",
            self.d.pick(
                f"CHECK ({column} IS NULL OR {self.d.string(')')} <> 'x')",
                f"{symbol} FOREIGN KEY {name} ({self.d.column(self.d.pick(*integers).name)})"
                f" REFERENCES absent (id) {action}",
            ),
        )

    def table_option(self) -> str:
        equals = self.d.maybe("=")
        return self.d.only(
            self.default_charset(),
            self.default_charset(),
            self.default_charset(),
            f"ENGINE {equals} {self.d.only('InnoDB', 'MyISAM', mariadb=['Aria'])}",
            f"COMMENT {equals} {self.columns.phrase()}",
            f"{self.d.pick('AUTO_INCREMENT', 'MAX_ROWS', 'AVG_ROW_LENGTH')} {equals} 100",
            f"{self.d.pick('CHECKSUM', 'STATS_PERSISTENT', 'PACK_KEYS', 'DELAY_KEY_WRITE')} {equals} 1",
            f"ROW_FORMAT {equals} {self.d.pick('DYNAMIC', 'DEFAULT', 'COMPACT')}",
            mysql8=[f"AUTOEXTEND_SIZE {equals} 0", f"SECONDARY_ENGINE_ATTRIBUTE {equals} ''"],
            mariadb=[f"PAGE_CHECKSUM {equals} 1"],
        )

    def table_options(self) -> str:
        options = [self.d.versioned(self.table_option()) for _ in range(self.d.pick(0, 0, 1, 1, 2))]
        return " ".join(options)

    def create_verb(self) -> str:
        return self.d.only(
            "CREATE TABLE", "CREATE TABLE", "CREATE TABLE IF NOT EXISTS", mariadb=["CREATE OR REPLACE TABLE"]
        )

    def create_table(self) -> Statement:
        parts: list[Part] = []
        name, items = self.new_name(), []
        for _ in range(self.d.pick(1, 2, 3, 4, 5, 6, 9)):
            column = self.new_column(parts)
            definition, part = self.columns.definition(column, parts, may_be_primary=not parts)
            items.append(f"{self.d.name(column)} {definition}")
            parts.append(part)
        for _ in range(self.d.pick(0, 0, 1, 1, 2)):
            items.insert(self.d.pick(len(items), self.rng.randint(0, len(items))), self.key(parts))
        options = self.table_options()
        if self.d.mariadb and self.d.chance(0.08):
            options += " WITH SYSTEM VERSIONING"
            if self.d.chance(0.4):
                items += [f"row_{end} TIMESTAMP(6) GENERATED ALWAYS AS ROW {end}" for end in ("start", "end")]
                items.append("PERIOD FOR SYSTEM_TIME (row_start, row_end)")
        if self.d.chance(0.03):
            options += self.d.versioned(f" PARTITION BY KEY ({self.d.column(parts[0].name)}) PARTITIONS 2")
        return Statement(f"{self.create_verb()} {self.d.table(name)} ({', '.join(items)}) {options}", [name], name)

    def copy_table(self) -> Statement:
        name, source = self.new_name(), self.old_table()
        start, origin = f"{self.create_verb()} {self.d.table(name)}", self.d.table(source.name)
        # After CREATE TABLE ... SELECT, only the server can tell whether a label's '?' is real.
        has_doubtful_label = any("?" in label for column in source.columns for label in column.labels)
        if self.d.foreign or self.d.chance(0.5) or has_doubtful_label:
            return Statement(start + self.d.pick(" LIKE {}", " (LIKE {})").format(origin), [name, source.name], name)
        parts = parts_of(source)
        own = self.new_column(parts)
        declared = self.d.maybe(f"({self.d.name(own)} {self.columns.definition(own)[0]})", 0.3)
        column = self.d.column(self.d.pick(*parts).name)
        computed = self.d.pick("1.50", "NULL", "'text'", "1e0", "CURDATE()", f"HEX({column})", f"COALESCE({column})")
        selected = self.d.pick("*", column, f"{column}, {computed} AS {self.d.name(self.new_column(parts))}")
        sql = f"{start} {declared} {self.table_options()} {self.d.maybe('AS')} SELECT {selected} FROM {origin}"
        return Statement(sql, [name, source.name], name, fills=True)

    def rename_tables(self) -> Statement:
        first, second, spare = self.old_table().name, self.old_table().name, self.new_name()
        pairs = self.d.pick(
            [(first, spare)],
            [(first, spare), (second, first)],
            [(first, spare), (second, first), (spare, second)],
        )
        moves = ", ".join(f"{self.d.table(old)} TO {self.d.table(new)}" for old, new in pairs)
        sql = f"RENAME {self.d.pick('TABLE', 'TABLES')} {self.d.on_mariadb('IF EXISTS')} {moves}"
        return Statement(sql, [name for pair in pairs for name in pair])

    def drop_table(self) -> Statement:
        names = [self.old_table().name] + [self.new_name()] * self.d.chance(0.3)
        guard = "IF EXISTS" if len(names) > 1 else self.d.maybe("IF EXISTS")
        tables = ", ".join(map(self.d.table, names))
        return Statement(
            f"DROP {self.d.pick('TABLE', 'TABLES')} {guard} {tables} {self.d.maybe('CASCADE', 0.1)}", names
        )

    def old_key(self, table: Table) -> str:
        return self.d.column(self.d.pick(*table.keys or KEYS))

    def index(self) -> Statement:
        table = self.old_table()
        target = self.d.table(table.name)
        if table.keys and self.d.chance(0.4):
            return Statement(
                f"DROP INDEX {self.d.on_mariadb('IF EXISTS')} {self.old_key(table)} ON {target}", [table.name]
            )
        verb = self.d.only("CREATE {} INDEX", mariadb=["CREATE OR REPLACE {} INDEX", "CREATE {} INDEX IF NOT EXISTS"])
        sql = f"{verb.format(self.d.maybe('UNIQUE', 0.7))} {self.d.name(self.d.pick(*KEYS))} ON {target}"
        return Statement(f"{sql} {self.key_parts(parts_of(table))} {self.d.maybe('LOCK=DEFAULT', 0.1)}", [table.name])

    def bystander(self) -> Statement:
        """Statements in the binlog that change no table's shape."""
        name = self.old_table().name
        table, other = self.d.table(name), self.d.name(name[0]) + verbatim(".other")
        sql = self.d.only(
            f"TRUNCATE {self.d.maybe('TABLE')} {table}",
            f"{self.d.pick('ANALYZE', 'OPTIMIZE', 'REPAIR')} TABLE {table}",
            f"CREATE OR REPLACE ALGORITHM=MERGE VIEW {other} AS SELECT 1 AS one",
            f"DROP VIEW IF EXISTS {other}",
            f"CREATE PROCEDURE {other}() BEGIN DROP TABLE {table}; CREATE TABLE {table} (z INT); END",
            f"DROP PROCEDURE IF EXISTS {other}",
            f"CREATE EVENT {other} ON SCHEDULE EVERY 1 DAY DISABLE DO ALTER TABLE {table} ADD z INT",
            f"DROP EVENT IF EXISTS {other}",
            self.d.pick("FLUSH BINARY LOGS", "FLUSH TABLES"),
        )
        return Statement(sql, [name])

    def alter_table(self) -> Statement:
        alter = Alter(self, self.old_table())
        clauses = [alter.clause() for _ in range(self.d.pick(1, 1, 1, 2, 2, 3, 4))]
        if self.d.chance(0.1):
            clauses.append(self.d.pick("ALGORITHM=COPY", "ALGORITHM = INPLACE", "LOCK=SHARED", "FORCE"))
        verb = f"ALTER {self.d.on_mariadb('IGNORE', 0.1)} TABLE {self.d.on_mariadb('IF EXISTS', 0.05)}"
        target = f"{self.d.table(alter.table.name)} {self.d.on_mariadb(self.d.pick('NOWAIT', 'WAIT 5'), 0.05)}"
        return Statement(f"{verb} {target} {', '.join(map(self.d.versioned, clauses))}", alter.touches)


class Alter:
    """The clauses of one ALTER TABLE. Later ones may name columns by their old names or their new ones."""

    def __init__(self, ddl: Ddl, table: Table) -> None:
        self.ddl, self.d, self.table = ddl, ddl.d, table
        self.old, self.parts, self.touches = parts_of(table), parts_of(table), [table.name]

    def clause(self) -> str:
        crowded = len(self.parts) > MOST_COLUMNS
        weights: dict[Callable[[], str], int] = {
            self.add_column: 0 if crowded else 22,
            self.drop_column: 30 if crowded else 10,
            self.modify: 12,
            self.change: 10,
            self.swap: 3,
            self.rename_column: 4,
            self.alter_column: 6,
            self.add_key: 9,
            self.drop_key: 7 if self.table.keys else 0,
            self.convert: 3,
            self.ddl.table_option: 5,
            # MariaDB 10.11 leaves the old table behind if it has to encode the name for its file.
            self.rename_table: 0 if self.d.mariadb and not re.fullmatch(r"\w+", "".join(self.table.name), re.A) else 3,
            self.versioning: 1 if self.d.mariadb else 0,
        }
        return self.ddl.rng.choices(list(weights), list(weights.values()))[0]()

    def verb(self, verb: str, guard: str = "IF EXISTS") -> str:
        return f"{verb} {self.d.maybe('COLUMN')} {self.d.on_mariadb(guard)}"

    def take(self) -> Part:
        """A column that, mostly, no other clause has changed yet."""
        part = self.d.pick(*self.old or parts_of(self.table))
        self.old = [other for other in self.old if other != part]
        return part

    def place(self) -> str:
        after = f"AFTER {self.d.column(self.d.pick(*self.parts).name)}" if self.parts else ""
        return self.d.pick("", "", "FIRST", after)

    def define(self, name: str, replaced: Part | None = None) -> tuple[str, str]:
        self.parts = [part for part in self.parts if part != replaced]
        may_be_primary = "PRIMARY" not in self.table.keys and self.d.chance(0.2)
        definition, part = self.ddl.columns.definition(name, self.parts, may_be_primary)
        place = self.place()
        self.parts.append(part)
        return f"{self.d.name(name)} {definition}", place

    def add_column(self) -> str:
        verb = self.verb("ADD", "IF NOT EXISTS")
        if self.d.chance(0.15):
            return f"{verb} ({', '.join(self.define(self.ddl.new_column(self.parts))[0] for _ in range(2))})"
        repeated = "EXISTS" in verb and self.d.chance(0.5)
        return " ".join([verb, *self.define(self.take().name if repeated else self.ddl.new_column(self.parts))])

    def drop_column(self) -> str:
        verb = self.verb("DROP")
        if "EXISTS" in verb and self.d.chance(0.5):
            return f"{verb} absent"
        part = self.take()
        self.parts = [other for other in self.parts if other != part]
        return f"{verb} {self.d.column(part.name)} {self.d.maybe('RESTRICT', 0.05)}"

    def modify(self) -> str:
        part = self.take()
        return " ".join(
            [self.verb("MODIFY"), *self.define(part.name.swapcase() if self.d.chance(0.1) else part.name, part)]
        )

    def change(self, part: Part | None = None, name: str | None = None) -> str:
        part = part or self.take()
        name = name or self.d.pick(part.name, self.ddl.new_column(self.parts), self.ddl.new_column(self.parts))
        return " ".join([self.verb("CHANGE"), self.d.column(part.name), *self.define(name, part)])

    def rename_column(self, part: Part | None = None, name: str | None = None) -> str:
        if self.d.mysql == 57:
            return self.change(part, name)
        part, name = part or self.take(), name or self.ddl.new_column(self.parts)
        self.parts = [Part(name, part.family) if other == part else other for other in self.parts]
        return f"RENAME COLUMN {self.d.column(part.name)} TO {self.d.name(name)}"

    def swap(self) -> str:
        first, second, rename = self.take(), self.take(), self.d.pick(self.change, self.rename_column)
        return f"{rename(first, second.name)}, {rename(second, first.name)}"

    def alter_column(self) -> str:
        literal = self.d.pick("1", "'1'", "NULL", "-2.5", self.ddl.columns.phrase())
        action = self.d.only(
            f"SET DEFAULT {literal}",
            f"SET DEFAULT {literal}",
            "DROP DEFAULT",
            mysql8=["SET INVISIBLE", "SET VISIBLE", "SET DEFAULT (1 + 1)"],
            mariadb=["SET DEFAULT (1 + 1)"],
        )
        return f"ALTER {self.d.maybe('COLUMN')} {self.d.column(self.take().name)} {action}"

    def add_key(self) -> str:
        if self.d.mariadb and self.d.chance(0.15):
            name = self.d.maybe(self.d.name(self.d.pick(*KEYS)))
            return f"ADD UNIQUE KEY IF NOT EXISTS {name} {self.ddl.key_parts(self.parts or parts_of(self.table))}"
        return "ADD " + self.ddl.key(self.parts or parts_of(self.table))

    def drop_key(self) -> str:
        key, word = self.ddl.old_key(self.table), self.d.pick("KEY", "INDEX")
        primary = ["DROP PRIMARY KEY", f"DROP PRIMARY KEY, ADD PRIMARY KEY {self.ddl.key_parts(parts_of(self.table))}"]
        return self.d.only(
            f"DROP {word} {self.d.on_mariadb('IF EXISTS')} {key}",
            f"RENAME {word} {key} TO {self.d.name(self.d.pick(*KEYS))}",
            *primary * ("PRIMARY" in self.table.keys),
            mysql8=[f"DROP CONSTRAINT {key}", f"ALTER INDEX {key} INVISIBLE"],
            mariadb=[f"DROP CONSTRAINT {key}", f"ALTER INDEX {key} IGNORED"],
        )

    def convert(self) -> str:
        charset = self.ddl.columns.charset()
        if any(column.labels for column in self.table.columns):
            # The servers keep a label's bytes, which most charsets would find ill-formed.
            plain = all("".join(c.labels).isascii() for c in self.table.columns)
            charset = self.d.pick("latin1", *["utf8mb4", "utf8", "gbk"] * plain)
            if any(c.labels and c.charset in ("ucs2", "utf16", "utf16le", "utf32") for c in self.table.columns):
                return "FORCE"
        elif self.d.chance(0.1):
            return "CONVERT TO CHARACTER SET DEFAULT"
        collate = self.d.maybe(f"COLLATE {self.ddl.columns.collation(charset)}", 0.3)
        return f"CONVERT TO {self.d.pick('CHARACTER SET', 'CHARSET')} {charset} {collate}"

    def rename_table(self) -> str:
        self.touches.append(self.ddl.new_name())
        return f"RENAME {self.d.pick('', 'TO', 'AS')} {self.d.table(self.touches[-1])}"

    def versioning(self) -> str:
        return self.d.pick("ADD", "DROP") + " SYSTEM VERSIONING"
