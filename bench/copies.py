"""Cascades, migrations and history in each kind of SQL copy, at two sizes, so that growth shows. Each runs once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench.measure import SERVER_ARGUMENTS, Bench, Row, progress
from rig import Server
from rig.targets import TARGETS, Target, make_target

GROWTH = 10  # The larger size has this many times the rows of the smaller.
FILTER = "--filter=exclude: sync.*, exclude: test.numbers"
PAYMENTS = (
    "CREATE TABLE payments (id INT PRIMARY KEY, amount DECIMAL(12, 2) NOT NULL, provider VARCHAR(20) NOT NULL,"
    " paid_at DATETIME NOT NULL, KEY (paid_at)) {partitions};"
    "INSERT INTO payments SELECT n, n / 7, CONCAT('provider ', n % 9), '2026-01-01' + INTERVAL n SECOND FROM numbers"
)


@dataclass(frozen=True)
class Scenario:
    """In its SQL, `numbers` has a row for each n from 1 to {rows}, and {half} is half of that."""

    rows: int  # This is the larger size.
    tables: str
    steps: dict[str, str]  # The copy follows each by itself, and is timed.
    flags: Sequence[str] = ()

    def measure(self, bench: Bench) -> Iterator[Row]:
        with Server("8.4", SERVER_ARGUMENTS) as source:
            for kind in TARGETS:
                sizes = bench.scaled(self.rows // GROWTH), bench.scaled(self.rows)
                smaller, larger = (self.time_steps(bench, source, kind, rows) for rows in sizes)
                for step in self.steps:
                    (few_seconds, _), (seconds, megabytes) = smaller[step], larger[step]
                    yield {
                        "Step": step,
                        "Into": kind,
                        f"{sizes[0]:,} rows": f"{few_seconds:.2f} s",
                        f"{sizes[1]:,} rows": f"{seconds:.2f} s",
                        "Growth": f"{seconds / few_seconds:.1f}x",
                        "Peak memory": f"{megabytes:.0f} MB",
                    }

    def time_steps(self, bench: Bench, source: Server, kind: str, rows: int) -> dict[str, tuple[float, float]]:
        """Returns the seconds and the megabytes of each step, once `verify` has found the copy equal."""
        progress(f"{next(iter(self.steps))}, and what follows: {rows:,} rows into {kind}")

        def run(script: str) -> None:
            source.sql(f"USE test;\n{script.format(rows=rows, half=rows // 2)}")

        source.reset()
        run(
            "SET cte_max_recursion_depth = {rows}; CREATE TABLE numbers (n INT PRIMARY KEY); INSERT INTO numbers"
            " WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {rows}) SELECT n FROM s"
        )
        run(self.tables)
        state, results = bench.copy_of(None), {}
        with make_target(kind) as target:
            bench.catch_up(source, state, [*self.copy_flags(target), "--snapshot=initial"])
            for step, script in self.steps.items():
                run(script)
                usage = bench.catch_up(source, state, [*self.copy_flags(target), "--snapshot=initial"])
                results[step] = usage.seconds, usage.peak_megabytes
            bench.timed([bench.program, "verify", *bench.login(source), *self.copy_flags(target), "--patience=0"])
        return results

    def copy_flags(self, target: Target) -> list[str]:
        return ["--producer=sql", f"--sql_url={target.url}", FILTER, *self.flags]


SCENARIOS = {
    "cascade": Scenario(
        100_000,
        "CREATE TABLE users (id INT PRIMARY KEY); CREATE TABLE coupons (code VARCHAR(20) PRIMARY KEY);"
        "CREATE TABLE orders (id INT PRIMARY KEY, user_id INT NOT NULL, coupon VARCHAR(20),"
        " FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE ON UPDATE CASCADE,"
        " FOREIGN KEY (coupon) REFERENCES coupons (code) ON DELETE SET NULL);"
        "CREATE TABLE items (order_id INT, line INT, PRIMARY KEY (order_id, line),"
        " FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);"
        "INSERT INTO users VALUES (0); INSERT INTO users SELECT n FROM numbers; INSERT INTO coupons VALUES ('SAVE10');"
        "INSERT INTO orders SELECT n, 0, IF(n % 2, 'SAVE10', 'save10') FROM numbers;"
        "INSERT INTO orders SELECT -n, n, NULL FROM numbers; INSERT INTO items SELECT id, 1 FROM orders",
        {
            "One parent's new key": "UPDATE users SET id = -1 WHERE id = 0",
            "One parent's SET NULL, in any letter case": "DELETE FROM coupons",
            "One parent's delete, through two levels": "DELETE FROM users WHERE id = -1",
            "A delete of as many parents, through two levels": "DELETE FROM users",
        },
    ),
    "migration": Scenario(
        200_000,
        PAYMENTS.format(
            partitions="PARTITION BY RANGE (id)"
            " (PARTITION old VALUES LESS THAN ({half}), PARTITION new VALUES LESS THAN MAXVALUE)"
        ),
        {
            "A new column with a default": "ALTER TABLE payments ADD state INT NOT NULL DEFAULT 1",
            "A narrower DECIMAL": "ALTER TABLE payments MODIFY amount DECIMAL(11, 1) NOT NULL",
            "A new generated column": "ALTER TABLE payments ADD doubled DECIMAL(12, 1) AS (2 * amount) STORED",
            "A dropped partition with half of the rows": "ALTER TABLE payments DROP PARTITION old",
        },
    ),
    "history": Scenario(
        100_000,
        PAYMENTS.format(partitions=""),
        {
            "A second version of each row": "UPDATE payments SET amount = amount + 1",
            "Two more versions of each row": "UPDATE payments SET amount = amount + 1; " * 2,
            "As many versions of 100 rows": "DELIMITER //\n"
            "CREATE PROCEDURE churn() BEGIN DECLARE done INT DEFAULT 0; WHILE done < {rows} DO"
            " UPDATE payments SET amount = amount + 1 WHERE id <= 100; SET done = done + 100; END WHILE; END//\n"
            "DELIMITER ;\nCALL churn()",
            "A delete of each row": "DELETE FROM payments",
        },
        ["--sql_keep=history"],
    ),
}
