"""Money moves between accounts, so that a copy which splits a transaction shows another total."""

from __future__ import annotations

import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from rig import Server
from rig.targets import Target

ACCOUNTS, OPENING_BALANCE = 50, 1000
TABLES = {"accounts": "id,balance", "ledger": "payer,amount"}


class Bank(ExitStack):
    """Transfers run during a `with` block. The ledger has no key, so a change that is applied twice shows there."""

    def __init__(self, server: Server, seed: int) -> None:
        super().__init__()
        self.server, self.chance = server, random.Random(seed)
        self.totals: list[int] = []
        self._over, self._pool = threading.Event(), ThreadPoolExecutor(2)

    def open_accounts(self) -> None:
        self.server.query("CREATE TABLE accounts (id INT PRIMARY KEY, balance BIGINT)")
        self.server.query("CREATE TABLE ledger (payer INT, amount INT)")
        self.server.query(
            "INSERT INTO accounts VALUES " + ",".join(f"({n}, {OPENING_BALANCE})" for n in range(ACCOUNTS))
        )

    def __enter__(self) -> Bank:
        self._beside(self._transfer)
        return self

    def audit(self, target: Target) -> None:
        """Gathers the copy's total in `totals`, again and again."""

        def add_up() -> None:
            while not self._over.wait(0.01):
                try:
                    total = target.query(f"SELECT sum(balance) FROM {target.place('accounts')}")[0][0]
                except target.errors:
                    continue  # It is down, or has no table yet.
                self.totals += [] if total is None else [int(total)]

        self._beside(add_up)

    def differences(self, target: Target) -> Counter[str]:
        """How often the copy lacks each row, or has it too often."""
        found: Counter[str] = Counter()
        for table, columns in TABLES.items():
            wanted = Counter(f"{a},{b}" for a, b in self.server.query(f"SELECT {columns} FROM {table}"))
            held = Counter(target.texts(table, columns) if target.has(table) else [])
            found.update({f"{table} lacks {row}": count for row, count in (wanted - held).items()})
            found.update({f"{table} has extra {row}": count for row, count in (held - wanted).items()})
        return found

    def _beside(self, work: Callable[[], None]) -> None:
        self.callback(self._pool.submit(work).result)
        self.callback(self._over.set)

    def _transfer(self) -> None:
        with closing(self.server.connect(database="test")) as connection:
            while not self._over.wait(0.01):
                connection.begin()
                for _ in range(self.chance.choice([1, 1, 1, 40])):
                    payer, payee, amount = *self.chance.sample(range(ACCOUNTS), 2), self.chance.randint(1, 3)
                    connection.query(f"UPDATE accounts SET balance = balance - {amount} WHERE id = {payer}")
                    connection.query(f"INSERT INTO ledger VALUES ({payer}, {amount})")
                    connection.query(f"UPDATE accounts SET balance = balance + {amount} WHERE id = {payee}")
                connection.commit()
                time.sleep(0.01)
