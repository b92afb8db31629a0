"""A small shop with cascading foreign keys, and seeded writes and migrations on it. It records every state."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any

import pymysql

from rig import Server

Content = frozenset[tuple[tuple[str | None, ...], int]]  # Each distinct row of a table, and how often it is there.
State = dict[str, Content]

# The copy has neither the parent of all users, nor the shadow table of gh-ost.
FILTER = "--filter=exclude: sync.*, exclude: test./^tenants/, exclude: test./_gho$/"
SCHEMA = """USE test; ALTER DATABASE test CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci;
    CREATE TABLE clock (id INT PRIMARY KEY, tick INT NOT NULL);
    CREATE TABLE tenants (id INT PRIMARY KEY);
    CREATE TABLE countries (code CHAR(2) PRIMARY KEY, name VARCHAR(80) NOT NULL, UNIQUE KEY (name));
    CREATE TABLE users (id BIGINT UNSIGNED PRIMARY KEY, tenant INT NOT NULL, email VARCHAR(90) NOT NULL COMMENT 'login',
        country CHAR(2), tier ENUM('free', 'pro') NOT NULL DEFAULT 'free', prefs JSON,
        created DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6), UNIQUE KEY (email),
        FOREIGN KEY (tenant) REFERENCES tenants (id) ON DELETE CASCADE,
        FOREIGN KEY (country) REFERENCES countries (code) ON UPDATE CASCADE);
    CREATE TABLE coupons (code VARCHAR(20) PRIMARY KEY, percent TINYINT UNSIGNED NOT NULL);
    CREATE TABLE orders (id BIGINT PRIMARY KEY, user_id BIGINT UNSIGNED NOT NULL, coupon VARCHAR(20),
        total DECIMAL(12, 2) NOT NULL, note VARCHAR(30), KEY (total),
        FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE ON UPDATE CASCADE,
        CONSTRAINT by_coupon FOREIGN KEY (coupon) REFERENCES coupons (code) ON DELETE SET NULL ON UPDATE CASCADE);
    CREATE TABLE items (order_id BIGINT NOT NULL, line INT NOT NULL, quantity INT NOT NULL,
        amount DECIMAL(14, 2) AS (quantity * 9.99) STORED, PRIMARY KEY (order_id, line),
        FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE TABLE reviews (id INT PRIMARY KEY, reply_to INT, user_id BIGINT UNSIGNED,
        FOREIGN KEY (reply_to) REFERENCES reviews (id) ON DELETE CASCADE,
        FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE SET NULL ON UPDATE SET NULL);
    CREATE TABLE payments (id INT PRIMARY KEY, order_id BIGINT NOT NULL, amount DECIMAL(12, 2) NOT NULL);
    CREATE TABLE visits (user_id BIGINT UNSIGNED NOT NULL, page VARCHAR(20) NOT NULL,
        FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE TABLE events (id INT NOT NULL, day INT NOT NULL, PRIMARY KEY (id, day)) PARTITION BY RANGE (day)
        (PARTITION p0 VALUES LESS THAN (1), PARTITION p1 VALUES LESS THAN (2), PARTITION p2 VALUES LESS THAN (3));
    INSERT INTO clock VALUES (0, 0); INSERT INTO tenants VALUES (0);
    INSERT INTO countries VALUES ('ZZ', 'Nowhere'), ('DE', 'Germany'), ('FR', 'France');
    INSERT INTO users (id, tenant, email) VALUES (0, 0, 'owner'); INSERT INTO coupons VALUES ('ZERO', 0);
    INSERT INTO orders VALUES (0, 0, NULL, 1, NULL); INSERT INTO items (order_id, line, quantity) VALUES (0, 0, 1);
    INSERT INTO reviews VALUES (0, NULL, NULL); INSERT INTO payments VALUES (0, 0, 1);
    INSERT INTO visits VALUES (0, 'home'); INSERT INTO events VALUES (0, 2)"""
# No write removes the rows above, so no table is ever empty. Migrations keep these columns, and the last is NOT NULL.
WATCHED = {
    "clock": ["tick"],
    "countries": ["code", "name"],
    "users": ["id", "country", "email"],
    "coupons": ["code", "percent"],
    "orders": ["id", "user_id", "coupon", "total"],
    "items": ["order_id", "line", "amount"],
    "reviews": ["reply_to", "user_id", "id"],
    "payments": ["id", "order_id", "amount"],
    "visits": ["user_id", "page"],
    "events": ["id", "day"],
}


def state_query(place: Callable[[str], str], text_type: str, condition: str = "1 = 1") -> str:
    """One statement, so that it sees all tables at one moment."""
    width = max(map(len, WATCHED.values()))
    selects = []
    for table, columns in WATCHED.items():
        values = ", ".join(f"CAST({each} AS {text_type})" for each in columns + ["NULL"] * (width - len(columns)))
        selects.append(f"SELECT '{table}', {values} FROM {place(table)} WHERE {condition}")
    return " UNION ALL ".join(selects)


@cache
def plain_text(value: str | bytes | None) -> str | None:
    """A number loses the zeros at the end of its fraction, which are a matter of the target's type."""
    text = value.decode() if isinstance(value, bytes) else value
    return f"{Decimal(text).normalize():f}" if text and text.replace(".", "", 1).isdigit() else text


def state_of(rows: Iterable[Sequence[Any]]) -> State:
    counts: dict[str, Counter[tuple[str | None, ...]]] = {table: Counter() for table in WATCHED}
    for name, *values in rows:
        table = str(plain_text(name))
        counts[table][tuple(map(plain_text, values[: len(WATCHED[table])]))] += 1
    return {table: frozenset(count.items()) for table, count in counts.items()}


@dataclass
class Step:
    statements: list[str]
    state: State  # This is the source's state after them.
    refilled: frozenset[str]  # These tables of the copy may lag, since a snapshot may be filling them.
    microseconds: int  # The source was in that state at this time.
    is_ddl: bool


@dataclass
class Migration:
    statements: list[str]
    refills: Sequence[str] = ()


class Application:
    def __init__(self, server: Server, seed: int) -> None:
        self.server, self.rng = server, random.Random(seed)
        self.steps: list[Step] = []
        self.refilled: frozenset[str] = frozenset()
        self._last_id, self._first_day = 0, 0
        self._tenants, self._tenant_key = "tenants", "id"
        self._extra_columns: list[tuple[str, str]] = []
        self._turns: Counter[str] = Counter()
        self._due: list[Callable[[], Migration]] = []
        server.sql(SCHEMA)
        self._record([])
        for _ in range(40):
            self._transact([self._sign_up, self._order, self._order, self._side_rows])

    def write(self) -> None:
        weights: dict[Callable[[], list[str]], int] = {
            self._sign_up: 3,
            self._order: 6,
            self._side_rows: 4,
            self._edit: 5,
            self._change_a_key: 4,
            self._delete: 4,
        }
        self._transact(self.rng.choices(list(weights), list(weights.values()), k=self.rng.choice([1, 1, 2, 4])))

    def migrate(self) -> None:
        """Runs each kind of migration once before it repeats any."""
        if not self._due:
            self._due = self.migrations()
            self.rng.shuffle(self._due)
        migration = self._due.pop()()
        self._transact([], migration.refills)
        for statement in migration.statements:
            self.server.query(statement)
            self._record([statement])

    def migrations(self) -> list[Callable[[], Migration]]:
        return [
            self._add_column,
            self._add_computed_column,
            self._rework_column,
            self._round_amounts,
            self._round_totals,
            self._rotate_partitions,
            self._swap_as_gh_ost,
            self._swap_as_pt_osc,
            self._change_primary_key,
            self._rename_parent,
            self._index_and_widen,
        ]

    def _transact(self, actions: Sequence[Callable[[], list[str]]], refills: Sequence[str] = ()) -> None:
        self.refilled |= frozenset(refills)
        statements = [statement for action in actions for statement in action()]
        statements.insert(self.rng.randint(0, len(statements)), f"UPDATE clock SET tick = {len(self.steps)}")
        self.server.query("BEGIN")
        for statement in statements:
            with suppress(pymysql.IntegrityError):  # An earlier statement may have taken its parent or its key.
                self.server.query(statement)
        self.server.query("COMMIT")
        self._record(statements)

    def _record(self, statements: list[str]) -> None:
        state = state_of(self.server.query(state_query(str, "CHAR")))
        is_ddl = not any(each.startswith(("INSERT", "UPDATE", "DELETE")) for each in statements)
        self.steps.append(Step(statements, state, self.refilled, time.time_ns() // 1000, is_ddl))

    def _new_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def _some(self, table: str, column: str) -> str:
        """The value of some row that may change, in any letter case and as a literal."""
        index = WATCHED[table].index(column)
        values = {row[index] for row, _ in self.steps[-1].state[table]} - {"0", "ZZ", "ZERO"}
        value = self.rng.choice(sorted(map(str, values)) or ["9999999"])
        return f"'{self.rng.choice([value, value.lower()])}'"

    def _money(self) -> str:
        return f"{self.rng.randrange(100, 99999) / 100:.2f}"

    def _sign_up(self) -> list[str]:
        user, tenant = self._new_id(), self.rng.randint(1, 12)
        return [
            f"INSERT IGNORE INTO {self._tenants} VALUES ({tenant})",
            f"INSERT INTO users (id, tenant, email, country, prefs) VALUES ({user}, {tenant}, 'Zoë{user}@example.com',"
            f" {self._some('countries', 'code')}, JSON_OBJECT('n', {user}))",
        ]

    def _order(self) -> list[str]:
        order, coupon = self._new_id(), self.rng.choice(["NULL", self._some("coupons", "code")])
        lines = ", ".join(f"({order}, {line}, {self.rng.randint(1, 9)})" for line in range(self.rng.randint(1, 3)))
        return [
            "INSERT INTO orders (id, user_id, coupon, total)"
            f" VALUES ({order}, {self._some('users', 'id')}, {coupon}, {self._money()})",
            f"INSERT INTO items (order_id, line, quantity) VALUES {lines}",
            f"INSERT INTO payments (id, order_id, amount) VALUES ({order}, {order}, {self._money()})",
        ]

    def _side_rows(self) -> list[str]:
        row, user = self._new_id(), self._some("users", "id")
        reply_to = self.rng.choice(["NULL", *[self._some("reviews", "id")] * 2])
        return [
            f"INSERT INTO coupons (code, percent) VALUES ('SAVE{self.rng.randint(1, 9)}', {row % 50})",
            f"INSERT INTO reviews (id, reply_to, user_id) VALUES ({row}, {reply_to}, {user})",
            f"INSERT INTO visits (user_id, page) VALUES ({user}, 'home'), ({user}, 'page{row % 3}')",
            f"INSERT INTO events (id, day) VALUES ({row}, {self._first_day + row % 3})",
        ]

    def _edit(self) -> list[str]:
        user, order = self._some("users", "id"), self._some("orders", "id")
        choices = [
            f"UPDATE users SET email = 'new{self._new_id()}@example.com', tier = 'pro' WHERE id = {user}",
            f"UPDATE orders SET total = total + 1.25 WHERE user_id = {user}",
            f"UPDATE orders SET user_id = {user}, coupon = {self._some('coupons', 'code')} WHERE id = {order}",
            f"UPDATE items SET quantity = quantity + 1 WHERE order_id = {order}",
            f"UPDATE payments SET amount = {self._money()} WHERE id % 7 = {self.rng.randrange(7)}",
            f"UPDATE visits SET page = 'moved' WHERE user_id = {user} AND page = 'home'",
        ]
        return [self.rng.choice(choices)]

    def _change_a_key(self) -> list[str]:
        new, code = self._new_id(), "".join(self.rng.choices("ABCDEFGH", k=2))
        choices = [
            f"UPDATE users SET id = {new} WHERE id = {self._some('users', 'id')}",
            f"UPDATE orders SET id = {new} WHERE id = {self._some('orders', 'id')}",
            f"UPDATE countries SET code = '{code}' WHERE code = {self._some('countries', 'code')}",
            f"UPDATE coupons SET code = 'SAVE{new}' WHERE code = {self._some('coupons', 'code')}",
        ]
        return [self.rng.choice(choices)]

    def _delete(self) -> list[str]:
        choices = [
            f"DELETE FROM users WHERE id = {self._some('users', 'id')}",
            f"DELETE FROM orders WHERE id IN ({self._some('orders', 'id')}, {self._some('orders', 'id')})",
            f"DELETE FROM coupons WHERE code = {self._some('coupons', 'code')}",
            f"DELETE FROM reviews WHERE id = {self._some('reviews', 'id')}",
            f"DELETE FROM payments WHERE id = {self._some('payments', 'id')}",
            f"DELETE FROM visits WHERE user_id = {self._some('users', 'id')} ORDER BY page LIMIT 1",
            f"DELETE FROM {self._tenants} WHERE {self._tenant_key} = {self.rng.randint(1, 24)}",
        ]
        return [self.rng.choice(choices)]

    def _in_turn(self, subject: str, *choices: str) -> str:
        self._turns[subject] += 1
        return choices[(self._turns[subject] - 1) % len(choices)]

    def _new_column(self, table: str) -> str:
        self._extra_columns.append((table, f"extra{self._new_id()}"))
        return self._extra_columns[-1][1]

    def _add_column(self) -> Migration:
        table = self.rng.choice(["users", "orders", "items", "visits"])
        return Migration([f"ALTER TABLE {table} ADD {self._new_column(table)} INT NOT NULL DEFAULT 7"])

    def _add_computed_column(self) -> Migration:
        table, source = self.rng.choice([("users", "LENGTH(email)"), ("items", "line + 1"), ("visits", "LENGTH(page)")])
        return Migration([f"ALTER TABLE {table} ADD computed{self._new_id()} INT AS ({source}) STORED"], [table])

    def _rework_column(self) -> Migration:
        if not self._extra_columns:
            return self._add_column()
        table, column = self._extra_columns.pop(0)
        renamed = f"CHANGE {column} {self._new_column(table)} BIGINT NOT NULL DEFAULT 7"
        if self._in_turn("rework", "rename", "drop") == "rename":
            return Migration([f"ALTER TABLE {table} {renamed}"])
        self._extra_columns.pop()
        return Migration([f"ALTER TABLE {table} DROP {column}"])

    def _round_amounts(self) -> Migration:
        size = self._in_turn("amount", "11, 1", "12, 2")
        return Migration([f"ALTER TABLE payments MODIFY amount DECIMAL({size}) NOT NULL"], ["payments"])

    def _round_totals(self) -> Migration:
        """This table is both a child and a parent."""
        size = self._in_turn("total", "11, 1", "12, 2")
        return Migration([f"ALTER TABLE orders MODIFY total DECIMAL({size}) NOT NULL"], ["orders", "items"])

    def _rotate_partitions(self) -> Migration:
        old, new = self._first_day, self._first_day + 3
        self._first_day += 1
        statements = [
            f"ALTER TABLE events ADD PARTITION (PARTITION p{new} VALUES LESS THAN ({new + 1}))",
            f"INSERT INTO events (id, day) VALUES (0, {new})",
            f"ALTER TABLE events DROP PARTITION p{old}",
        ]
        return Migration(statements, ["events"])

    def _swap_as_gh_ost(self) -> Migration:
        statements = [
            "CREATE TABLE _payments_gho LIKE payments",
            f"ALTER TABLE _payments_gho ADD swapped{self._new_id()} INT DEFAULT 1",
            "INSERT INTO _payments_gho (id, order_id, amount) SELECT id, order_id, amount FROM payments",
            "RENAME TABLE payments TO _payments_del, _payments_gho TO payments",
            "DROP TABLE _payments_del",
        ]
        return Migration(statements, ["payments"])

    def _swap_as_pt_osc(self) -> Migration:
        """The child's foreign key follows the old table, and is then made anew, with another action."""
        old, new = self._in_turn("constraint", "by_coupon _by_coupon", "_by_coupon by_coupon").split()
        action = self._in_turn("action", "SET NULL", "CASCADE")
        statements = [
            "CREATE TABLE _coupons_new LIKE coupons",
            f"ALTER TABLE _coupons_new ADD swapped{self._new_id()} INT DEFAULT 1",
            "INSERT INTO _coupons_new (code, percent) SELECT code, percent FROM coupons",
            "RENAME TABLE coupons TO _coupons_old, _coupons_new TO coupons",
            f"ALTER TABLE orders DROP FOREIGN KEY {old}, ADD CONSTRAINT {new} FOREIGN KEY (coupon)"
            f" REFERENCES coupons (code) ON DELETE SET NULL ON UPDATE {action}",
            "DROP TABLE _coupons_old",
        ]
        return Migration(statements, ["coupons"])

    def _change_primary_key(self) -> Migration:
        key = self._in_turn("key", "order_id, id", "id")
        return Migration([f"ALTER TABLE payments DROP PRIMARY KEY, ADD PRIMARY KEY ({key})"], ["payments"])

    def _rename_parent(self) -> Migration:
        table, key = self._tenants, self._tenant_key
        self._tenants, self._tenant_key = f"tenants{self._new_id()}", f"id{self._new_id()}"
        statements = [
            f"ALTER TABLE {table} CHANGE {key} {self._tenant_key} INT NOT NULL",
            f"RENAME TABLE {table} TO {self._tenants}",
        ]
        return Migration(statements)

    def _index_and_widen(self) -> Migration:
        change = self._in_turn("index", "ADD KEY by_note (note)", "DROP KEY by_note")
        return Migration([f"ALTER TABLE orders {change}, MODIFY note VARCHAR({30 + self._turns['index']})"])
