"""Random DDL on narrow tables whose columns all fit each other, so that servers accept most foreign keys."""

import re
from collections.abc import Callable

from differential.catalogue import Name, Table
from differential.ddl import DATABASES, MOST_TABLES, Ddl, Statement
from differential.dialect import verbatim

NAMES = ["id", "a", "B", "c", "d", "x y", "été"]
SPARES = [f"spare{number}" for number in range(MOST_TABLES + 2)]
SYMBOLS = ["fk1", "fk2", "FK3", "_fk1", "f é"]
ACTIONS = ["CASCADE", "CASCADE", "SET NULL", "RESTRICT", "NO ACTION"]


class ForeignKeyDdl(Ddl):
    """Before MySQL 8, InnoDB has a dictionary of its own. A refused statement can leave foreign keys changed there,
    and what an ALTER of several clauses does to them hangs on its algorithm, which is not logged. So those servers
    get only plain table names, one clause at a time, and no full-text index, after which they show stale names.
    """

    share = 1.0

    def statement(self) -> Statement:
        weights: dict[Callable[[], Statement], float] = {
            self.alter_table: 50,
            self.create_table: 14,
            self.copy_table: 3,
            self.rename_tables: 12,
            self.drop_table: 3,
            self.special_index: 3 * (self.d.mysql >= 80),
            self.create_database: 2,
            self.drop_database: 0.3,
        }
        if not self.databases:
            statement = self.create_database()
        elif len(self.tables) < 3:
            statement = self.create_table()
        elif len(self.tables) > MOST_TABLES:
            statement = self.drop_table()
        else:
            statement = self.rng.choices(list(weights), list(weights.values()))[0]()
        # MariaDB garbles the name of a parent that is not written in UTF-8.
        if (
            self.d.mariadb
            and self.d.charset != "utf8mb4"
            and re.search(r"(?s)REFERENCES.*[\xa0-\ud7ff]", statement.sql)
        ):
            return self.statement()
        if self.d.mysql == 57:
            statement.sql = verbatim(statement.sql)  # Its InnoDB parses the text itself, and trips over comments.
        # A statement also changes the children of the tables that it names.
        touched = set(statement.touches)
        for table in self.tables.values():
            if any(touched & {key.parent, (key.parent[0], "")} for key in table.foreign_keys.values()):
                statement.touches.append(table.name)
        is_refusable = self.d.mysql >= 80 or not re.search("DROP TABLE|RENAME TABLE", statement.sql)
        statement.checks_foreign_keys = is_refusable and self.d.chance(0.6)
        return statement

    def new_name(self) -> Name:
        """The names of constraints ignore letter case, so those of t1 and T1 would clash."""
        name = super().new_name()
        is_plain = re.fullmatch(r"\w+", name[1], re.ASCII)
        return self.new_name() if name[1] == "T1" or (self.d.mysql < 80 and not is_plain) else name

    def rename_tables(self) -> Statement:
        if self.d.mysql >= 80:
            return super().rename_tables()
        first = self.old_table().name
        second = self.d.pick(*sorted(name for name in self.tables if name[0] == first[0]))
        spare = first[0], self.d.pick(*[name for name in SPARES if (first[0], name) not in self.tables])
        pairs = [(first, spare), (second, first), (spare, second)][: 1 if first == second else self.d.pick(1, 2, 3)]
        moves = ", ".join(f"{self.d.table(old)} TO {self.d.table(new)}" for old, new in pairs)
        return Statement(f"RENAME TABLE {moves}", [name for pair in pairs for name in pair])

    def create_database(self) -> Statement:
        return self.database_statement("CREATE {} IF NOT EXISTS", self.d.pick(*DATABASES))

    def symbol(self, owner: Name) -> str:
        """Some look as if the server had generated them."""
        lookalike = f"{owner[1]}_ibfk_{self.d.pick(1, 2, 7, '07', 'x')}"
        return self.d.name(self.d.pick(*SYMBOLS, lookalike, lookalike))

    def references(self, owner: Name, own_columns: list[str], count: int) -> str:
        parent = self.d.pick(owner, *sorted(self.tables) * 3, *[self.new_name()] * (self.d.mysql >= 80))
        keys = [parts for _, parts in self.tables[parent].keys.values()] if parent in self.tables else []
        usable = [[name for name in parts[:count] if name] for parts in keys if len(parts) >= count]
        columns = self.d.pick(*usable) if usable else own_columns[:count]
        if parent in self.tables and not usable:
            return "REFERENCES"  # The server refuses that.
        # A bare name means the child's database, not the session's.
        is_bare = parent[0] == owner[0] and self.d.chance(0.7)
        target = self.d.name(parent[1]) if is_bare else f"{self.d.name(parent[0])} . {self.d.name(parent[1])}"
        listed = self.d.maybe(f"({', '.join(map(self.d.column, columns))})", 1 if self.d.mariadb else 0.95)
        rules = [f"ON {event} {self.d.pick(*ACTIONS)}" for event in ("DELETE", "UPDATE") if self.d.chance(0.6)]
        self.rng.shuffle(rules)
        return f"REFERENCES {target} {listed} {' '.join(rules)}"

    def foreign_key(self, owner: Name, columns: list[str]) -> str:
        parts = self.rng.sample(columns, min(len(columns), self.d.pick(1, 1, 1, 2)))
        symbol = self.d.maybe("CONSTRAINT " + self.d.maybe(self.symbol(owner), 0.9), 0.4)
        # These servers name the key after its index only if they alter the table in place, which is not logged.
        is_ambiguous = owner in self.tables and (self.d.mysql == 57 or (self.d.mariadb and symbol))
        index = self.d.maybe(self.symbol(owner), 0 if is_ambiguous else 0.2)
        head = f"{symbol} FOREIGN KEY {index} ({', '.join(map(self.d.column, parts))})"
        return f"{head} {self.references(owner, columns, len(parts))}"

    def plain_column(self, owner: Name, name: str, columns: list[str]) -> str:
        symbol = self.d.on_mariadb(f"CONSTRAINT {self.symbol(owner)}", 0.3)
        # The number in its name also hangs on the algorithm of an ALTER.
        is_ambiguous = self.d.mariadb and owner in self.tables and self.tables[owner].foreign_keys
        inline = self.d.maybe(f"{symbol} {self.references(owner, columns, 1)}", 0 if is_ambiguous else 0.15)
        return f"{self.d.name(name)} INT {self.d.maybe('UNIQUE', 0.2)} {inline}"

    def create_table(self) -> Statement:
        name, columns = self.new_name(), self.rng.sample(NAMES, self.d.pick(2, 3, 4))
        items = [f"{self.d.name(columns[0])} INT PRIMARY KEY"]
        items += [self.plain_column(name, column, columns) for column in columns[1:]]
        items += ["words VARCHAR(20)", f"UNIQUE ({self.d.column(columns[0])}, {self.d.column(columns[1])} DESC)"]
        items += [self.foreign_key(name, columns) for _ in range(self.d.pick(0, 1, 1, 2))]
        engine = self.d.pick(*["InnoDB"] * 9, "MyISAM")
        sql = f"{self.create_verb()} {self.d.table(name)} ({', '.join(items)}) ENGINE = {engine}"
        return Statement(sql, [name], name)

    def copy_table(self) -> Statement:
        name, source = self.new_name(), self.old_table().name
        return Statement(f"CREATE TABLE {self.d.table(name)} LIKE {self.d.table(source)}", [name, source], name)

    def special_index(self) -> Statement:
        name = self.old_table().name
        table = self.d.table(name)
        forms = f"CREATE FULLTEXT INDEX ft ON {table} (words)", f"ALTER TABLE {table} ADD FULLTEXT ft (words)"
        return Statement(self.d.pick(*forms, f"DROP INDEX ft ON {table}"), [name])

    def alter_table(self) -> Statement:
        table = self.old_table()
        touches, is_modern = [table.name], self.d.mysql >= 80
        clauses = [self.clause(table, touches) for _ in range(self.d.pick(1, 1, 2, 3) if is_modern else 1)]
        clauses += [self.d.pick("ALGORITHM=COPY", "ALGORITHM=INPLACE", "FORCE")] * (is_modern and self.d.chance(0.1))
        return Statement(f"ALTER TABLE {self.d.table(table.name)} {', '.join(clauses)}", touches)

    def clause(self, table: Table, touches: list[Name]) -> str:
        columns = [column.name for column in table.columns if column.type == "int"] or ["id"]
        old = self.d.column(self.d.pick(*columns))
        new = self.d.pick(*[name for name in NAMES if name not in columns] or NAMES)
        key = self.d.name(self.d.pick(*table.foreign_keys or SYMBOLS))

        def rename_table() -> str:
            touches.append(self.new_name())
            return f"RENAME TO {self.d.table(touches[-1])}"

        weights: dict[Callable[[], str], int] = {
            lambda: f"ADD {self.foreign_key(table.name, columns)}": 25,
            lambda: f"DROP FOREIGN KEY {self.d.on_mariadb('IF EXISTS')} {key}": 15,
            lambda: f"DROP CONSTRAINT {key}": 4,
            lambda: f"CHANGE {old} {self.d.name(new)} INT": 8,
            lambda: f"RENAME COLUMN {old} TO {self.d.name(new)}": 8,
            lambda: f"ADD {self.plain_column(table.name, new, columns)}": 6,
            lambda: f"DROP COLUMN {old}": 4,
            lambda: f"ENGINE = {self.d.pick('InnoDB', 'MyISAM')}": 2,
            lambda: f"CONVERT TO CHARACTER SET {self.d.pick('latin1', 'utf8mb4')}": 2,
            rename_table: 6,
        }
        return self.rng.choices(list(weights), list(weights.values()))[0]()
