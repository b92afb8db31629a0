"""A first load into PostgreSQL, a backlog into that copy and `verify`, each beside the command-line clients."""

from collections.abc import Iterator

from bench.backlog import load_schema
from bench.measure import SERVER_ARGUMENTS, Bench, Row, Usage, progress
from rig import Server
from rig.targets import Postgres

PLAIN_TABLE = """CREATE TABLE plain (id bigint, customer_id bigint, status text, amount numeric(12, 2),
    quantity smallint, weight float8, sku varchar(12), email varchar(80), note varchar(255), attrs jsonb,
    created_at timestamp, updated_at timestamptz)"""


def measure(bench: Bench) -> Iterator[Row]:
    thousands, state = bench.scaled(2000), bench.folder / "state"
    with Server("8.4", SERVER_ARGUMENTS) as server, Postgres() as target:
        load_schema(server)
        server.query("SET sql_log_bin = 0")
        for batch in range(thousands):
            server.query("CALL shop.add_orders(%s, 1000)", 1000 * batch)
        server.query("SET sql_log_bin = 1")
        login = " ".join([*server.login_flags(), "--ssl" if bench.uses_tls else "--skip-ssl"])
        client = f"mariadb {login} --quick --batch --skip-column-names -e 'SELECT * FROM shop.orders'"
        psql = f"psql -q -v ON_ERROR_STOP=1 {target.url}"
        copy = f"""{psql} -c "COPY plain FROM STDIN (NULL 'NULL')" -c 'ALTER TABLE plain ADD PRIMARY KEY (id)'"""
        flags = ["--producer=sql", f"--sql_url={target.url}", "--filter=exclude: *.*, include: shop.orders"]

        def row(path: str, usage: Usage, plain_seconds: float) -> Row:
            return {
                "Into PostgreSQL": path,
                "The plain way": f"{plain_seconds:.2f} s",
                "rowcast": f"{usage.seconds:.2f} s",
                "Multiple": f"{usage.seconds / plain_seconds:.2f}x",
                "CPU": f"{usage.cpu_seconds:.2f} s",
                "Peak memory": f"{usage.peak_megabytes:.0f} MB",
            }

        progress(f"load: {1000 * thousands:,} rows")
        target.query(PLAIN_TABLE)
        pipe = bench.timed(["bash", "-o", "pipefail", "-c", f"{client} | {copy}"]).seconds
        target.query("DROP TABLE plain")
        yield row("First load", bench.catch_up(server, state, [*flags, "--snapshot=initial"]), pipe)

        verify = [str(bench.program), "verify", *bench.login(server), *flags]
        to_file = bench.timed(["sh", "-c", f"{client} > table.tsv"]).seconds
        yield row("verify", bench.timed(verify), to_file)

        # Of these changes, 60% are inserts, 30% updates and 10% deletes.
        changes = 0
        for batch in range(0, max(thousands // 2, 1), 10):
            for part in range(6):
                server.query("CALL shop.add_orders(%s, 1000)", 1000 * (thousands + batch + part))
            first = 1000 * batch
            server.query("UPDATE shop.orders SET quantity = quantity + 1 WHERE id >= %s ORDER BY id LIMIT 3000", first)
            server.query("DELETE FROM shop.orders WHERE id >= %s ORDER BY id LIMIT 1000", first + 5000)
            changes += 10_000
        yield row("Backlog", bench.catch_up(server, state, flags), pipe * changes / (1000 * thousands))
        bench.timed(verify)
