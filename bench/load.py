"""A first load into a copy, a backlog into it and `verify`, each beside the command-line clients."""

from collections.abc import Iterator
from urllib.parse import quote

from bench.backlog import load_schema
from bench.measure import SERVER_ARGUMENTS, Bench, Row, Usage, progress
from rig import Server
from rig.targets import Clickhouse, Postgres, Target

POSTGRES_TABLE = """CREATE TABLE plain (id bigint, customer_id bigint, status text, amount numeric(12, 2),
    quantity smallint, weight float8, sku varchar(12), email varchar(80), note varchar(255), attrs jsonb,
    created_at timestamp, updated_at timestamptz)"""
CLICKHOUSE_TABLE = """CREATE TABLE plain (id Int64, customer_id UInt32, status String, amount Decimal(38, 2),
    quantity Int16, weight Nullable(Float64), sku String, email String, note Nullable(String), attrs Nullable(String),
    created_at String, updated_at Nullable(DateTime('UTC'))) ENGINE = ReplacingMergeTree ORDER BY id"""


def plain_loader(target: Target) -> str:
    """Makes the table `plain`, and returns the command that fills it from the client's output."""
    if isinstance(target, Clickhouse):
        target.query(CLICKHOUSE_TABLE)
        url = f"http://127.0.0.1:{target.port}/?query={quote('INSERT INTO plain FORMAT TabSeparated')}"
        return rf"LC_ALL=C sed 's/\tNULL/\t\\N/g' | curl -sSf -H Expect: -X POST -T - '{url}'"
    target.query(POSTGRES_TABLE)
    copy = """-c "COPY plain FROM STDIN (NULL 'NULL')" -c 'ALTER TABLE plain ADD PRIMARY KEY (id)'"""
    return f"psql -q -v ON_ERROR_STOP=1 {target.url} {copy}"


def write_backlog(server: Server, thousands: int) -> int:
    """Returns the number of changes, of which 60% are inserts, 30% updates and 10% deletes."""
    batches = range(0, max(thousands // 2, 1), 10)
    for batch in batches:
        for part in range(6):
            server.query("CALL shop.add_orders(%s, 1000)", 1000 * (thousands + batch + part))
        first = 1000 * batch
        server.query("UPDATE shop.orders SET quantity = quantity + 1 WHERE id >= %s ORDER BY id LIMIT 3000", first)
        server.query("DELETE FROM shop.orders WHERE id >= %s ORDER BY id LIMIT 1000", first + 5000)
    return 10_000 * len(batches)


def row(target: Target, path: str, usage: Usage, plain_seconds: float) -> Row:
    return {
        "Copy": target.kind,
        "Path": path,
        "The plain way": f"{plain_seconds:.2f} s",
        "rowcast": f"{usage.seconds:.2f} s",
        "Multiple": f"{usage.seconds / plain_seconds:.2f}x",
        "CPU": f"{usage.cpu_seconds:.2f} s",
        "Peak memory": f"{usage.peak_megabytes:.0f} MB",
    }


def measure(bench: Bench) -> Iterator[Row]:
    thousands = bench.scaled(2000)
    with Server("8.4", SERVER_ARGUMENTS) as server, Postgres() as postgres, Clickhouse() as clickhouse:
        load_schema(server)
        server.query("SET sql_log_bin = 0")
        for batch in range(thousands):
            server.query("CALL shop.add_orders(%s, 1000)", 1000 * batch)
        server.query("SET sql_log_bin = 1")
        login = " ".join([*server.login_flags(), "--ssl" if bench.uses_tls else "--skip-ssl"])
        client = f"mariadb {login} --quick --batch --skip-column-names -e 'SELECT * FROM shop.orders'"
        to_file = bench.timed(["sh", "-c", f"{client} > table.tsv"]).seconds
        (bench.folder / "table.tsv").unlink()

        def flags(target: Target) -> list[str]:
            return ["--producer=sql", f"--sql_url={target.url}", "--filter=exclude: *.*, include: shop.orders"]

        def verify(target: Target) -> Usage:
            return bench.timed([bench.program, "verify", *bench.login(server), *flags(target)])

        targets: list[Target] = [postgres, clickhouse]
        pipes: dict[Target, float] = {}
        for target in targets:
            progress(f"load: {1000 * thousands:,} rows into {target.kind}")
            pipes[target] = bench.timed(["bash", "-o", "pipefail", "-c", f"{client} | {plain_loader(target)}"]).seconds
            target.query("DROP TABLE plain")
            usage = bench.catch_up(server, bench.folder / target.kind, [*flags(target), "--snapshot=initial"])
            yield row(target, "First load", usage, pipes[target])
            yield row(target, "verify", verify(target), to_file)
        share = write_backlog(server, thousands) / (1000 * thousands)
        for target, pipe in pipes.items():
            usage = bench.catch_up(server, bench.folder / target.kind, flags(target))
            yield row(target, "Backlog", usage, pipe * share)
            verify(target)
