"""Readers of a SQL copy do not notice the source's migrations, and what users have added to the copy survives."""

import itertools
import signal
import threading
from contextlib import closing, contextmanager

import pytest
from steps import copy_flags, copy_to_end, refusal, run_to_end, tool, verify

from rig import wait_for

pytestmark = pytest.mark.flavors("mariadb")
INITIAL = "--snapshot=initial"
LAX = "USE test; SET sql_mode = '';"
ROWS = 60
CHDB = pytest.param("chdb", marks=pytest.mark.long)

SHOP = f"""USE test;
    CREATE TABLE orders (id INT PRIMARY KEY, amount DECIMAL(10,2), note VARCHAR(20), qty INT, KEY (qty));
    INSERT INTO orders SELECT seq, seq * 1.25 - 20, CONCAT('note ', seq), seq FROM seq_1_to_{ROWS};
    CREATE TABLE bag AS SELECT id DIV 2 AS id, 'equal rows' AS note FROM orders;
    CREATE TABLE events (id INT PRIMARY KEY, note VARCHAR(20)) PARTITION BY RANGE (id) (
        PARTITION a VALUES LESS THAN (-20), PARTITION b VALUES LESS THAN (-10), PARTITION c VALUES LESS THAN (0),
        PARTITION d VALUES LESS THAN MAXVALUE);
    INSERT INTO events SELECT CAST(seq AS SIGNED) - 30, 'event' FROM seq_1_to_{ROWS + 30};
    CREATE TABLE spare (id INT PRIMARY KEY, note VARCHAR(20)); INSERT INTO spare VALUES (-1, 'spare')"""
# No migration takes these columns' values from any of the first rows.
LASTING = {"orders": "amount", "bag": "note", "events": "note"}


def online_change(alteration, shadow="_orders_gho", swap="RENAME TABLE orders TO _orders_del, {0} TO orders"):
    """What gh-ost and pt-online-schema-change do."""
    return f"""CREATE TABLE {shadow} LIKE orders; ALTER TABLE {shadow} {alteration};
        INSERT INTO {shadow} (id, amount, note, qty) SELECT id, amount, note, qty FROM orders;
        {swap.format(shadow)}; DROP TABLE _orders_del"""


MIGRATIONS = [
    "ALTER TABLE orders MODIFY amount DECIMAL(11,1)",
    "ALTER TABLE orders MODIFY note CHAR(6), ADD twice INT AS (qty * 2) STORED; ALTER TABLE bag MODIFY note CHAR(5)",
    "ALTER TABLE events DROP PARTITION a; ALTER TABLE events TRUNCATE PARTITION b",
    "ALTER TABLE orders DROP twice, DROP PRIMARY KEY, ADD PRIMARY KEY (id, qty)",
    "ALTER TABLE events EXCHANGE PARTITION c WITH TABLE spare; ALTER TABLE bag ADD n SERIAL",
    online_change("MODIFY amount DECIMAL(12,3), DROP PRIMARY KEY, ADD PRIMARY KEY (id)"),
]


def only(*kinds):
    return pytest.mark.parametrize("target", kinds, indirect=True)


def source_texts(server, table, columns):
    rows = server.query(f"SELECT {columns} FROM {table}")
    return sorted(",".join("NULL" if each is None else str(each) for each in row) for row in rows)


def assert_equal(server, target, **tables):
    for table, columns in tables.items():
        assert target.texts(table, columns) == source_texts(server, table, columns), table


def assert_shop_is_equal(daemon, server, target, *flags):
    assert_equal(server, target, orders="id,amount,note,qty", bag="id,note", events="id,note", spare="id,note")
    verify(daemon, target, *flags)


def current(target, table):
    """What follows FROM in a query for the current rows."""
    return target.place(table) + (" FINAL WHERE NOT _deleted" if target.kind == "clickhouse" else "")


def answer(target, statement):
    rows = target.query(statement)
    return [",".join(each.decode() if isinstance(each, bytes) else str(each) for each in row) for row in rows]


def gaps(target):
    """The tables in which a reader misses rows or values."""
    counts = {
        table: int(answer(target, f"SELECT count({column}) FROM {current(target, table)}")[0])
        for table, column in LASTING.items()
    }
    return {table: count for table, count in counts.items() if count < ROWS}


def work_tables(target):
    listing = {
        "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table'",
        "clickhouse": "SELECT name FROM system.tables",
    }.get(target.kind, "SELECT table_name FROM information_schema.tables")
    return [name for name in answer(target, listing) if name.startswith("rowcast_") and name != "rowcast_checkpoint"]


@contextmanager
def repeating(action, pause):
    """Calls `action` with a count in another thread, and fails afterwards if it has raised."""
    stop, failures = threading.Event(), []

    def repeat():
        try:
            for turn in itertools.count():
                action(turn)
                if stop.wait(pause):
                    return
        except Exception as failure:
            failures.append(failure)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert not failures


def test_a_reader_misses_nothing_under_writes_and_kills(daemon, server, target):
    server.sql(SHOP)
    copy_to_end(daemon, target, INITIAL)
    flags = [*copy_flags(target), "--snapshot_rows_per_second=400", "--sql_timeout_ms=20"]
    marks = itertools.count(1)

    def read(_):
        assert not gaps(target)

    def write(turn):
        with connection.cursor() as cursor:
            cursor.execute(f"UPDATE test.orders SET amount = amount + 1 WHERE id = {turn * 7 % ROWS}")
            for table in LASTING:
                cursor.execute(f"INSERT INTO test.{table} (id, note) VALUES ({1000 + turn}, 'new')")
                cursor.execute(f"DELETE FROM test.{table} WHERE id = {998 + turn}")

    def catch_up():
        mark = next(marks)
        server.query(f"UPDATE mark SET n = {mark}")
        assert wait_for(lambda: target.has("mark") and target.texts("mark", "n") == [str(mark)], pause=0.05), (
            daemon.last_words()
        )

    server.sql("USE test; CREATE TABLE mark (id INT PRIMARY KEY, n INT); INSERT INTO mark VALUES (1, 0)")
    with closing(server.connect()) as connection:
        connection.query("SET sql_mode = ''")
        with repeating(read, 0.03), repeating(write, 0.03):
            daemon.start(flags)
            for number, migration in enumerate(MIGRATIONS):
                server.sql(LAX + migration)
                catch_up()
                if number % 2:
                    daemon.stop(signal.SIGKILL)
                    daemon.start(flags)
            assert wait_for(lambda: not work_tables(target), pause=0.1), daemon.last_words()
            daemon.stop(signal.SIGKILL)
    copy_to_end(daemon, target)
    assert_shop_is_equal(daemon, server, target)
    assert work_tables(target) == []


@pytest.mark.long
@pytest.mark.parametrize("point", ["sql-ddl-step", "before-commit"])
def test_a_reader_misses_nothing_after_a_crash_at_any_step(daemon, server, target, point):
    server.sql(SHOP)
    copy_to_end(daemon, target, INITIAL)
    daemon.program += "-failpoints"
    for migration in MIGRATIONS:
        server.sql(LAX + migration)
        for turn in itertools.count(1):
            # Where steps outlast a crash, each run gets one further.
            step = 1 + turn // 40 if point == "sql-ddl-step" and target.kind in ("mysql", "clickhouse") else turn
            daemon.start([*copy_flags(target), "--stop_at_end=true"], {"ROWCAST_FAILPOINT": f"{point}:{step}"})
            status = daemon.wait()
            assert not gaps(target), (migration, turn)
            if status == 0:
                break
            assert status == -signal.SIGKILL, daemon.last_words()
        assert_shop_is_equal(daemon, server, target)
    assert work_tables(target) == []


def add_own_objects(target):
    orders = target.place("orders")
    is_clickhouse = target.kind == "clickhouse"
    target.query(f"ALTER TABLE {orders} ADD COLUMN own {'Nullable(Int32)' if is_clickhouse else 'INT'}")
    if is_clickhouse:
        columns = "id, amount, note, qty, _deleted"
        target.query(
            f"INSERT INTO {orders} ({columns}, own, _version) SELECT {columns}, 7, _version + 1 FROM {orders} FINAL"
        )
    else:
        target.query(f"UPDATE {orders} SET own = 7")
        target.query(f"CREATE INDEX own_index ON {orders} (note, amount)")
    target.query(f"CREATE VIEW {target.place('sales')} AS SELECT id, amount, note FROM {current(target, 'orders')}")
    target.query(f"CREATE VIEW {target.place('top')} AS SELECT amount, note FROM {target.place('sales')} WHERE id = 41")
    if target.kind == "postgresql":
        target.query(f"GRANT SELECT ON {orders}, {target.place('top')} TO pg_monitor")


def assert_own_objects(server, target):
    expected = source_texts(server, "orders WHERE id = 41", "amount, note")
    assert answer(target, f"SELECT amount, note FROM {target.place('top')}") == expected
    assert target.texts("orders", "own") == ["7"] * ROWS
    indexes = {
        "sqlite": "SELECT name FROM pragma_index_list('orders')",
        "postgresql": "SELECT indexname FROM pg_indexes WHERE tablename = 'orders'",
        "mysql": "SELECT index_name FROM information_schema.statistics WHERE table_name = 'orders'",
    }
    if target.kind in indexes:
        names = answer(target, indexes[target.kind])
        assert "own_index" in names
        assert any(name.startswith("rowcast") and "qty" in name for name in names), names
    for name in ("orders", "top") if target.kind == "postgresql" else ():
        assert target.query(f"SELECT has_table_privilege('pg_monitor', 'test.{name}', 'SELECT')") == [(True,)]


def test_what_users_add_survives(daemon, server, target):
    server.sql(SHOP)
    copy_to_end(daemon, target, INITIAL)
    add_own_objects(target)
    server.sql(LAX + "ALTER TABLE orders MODIFY amount DECIMAL(11,1), MODIFY qty BIGINT")
    copy_to_end(daemon, target)
    assert "copied again" not in daemon.log_text()
    assert_own_objects(server, target)
    hidden = "--filter=exclude: sync.*, exclude: test._orders_new"
    two_steps = "RENAME TABLE orders TO _orders_del; RENAME TABLE {0} TO orders"
    for migration in (
        "ALTER TABLE orders MODIFY note CHAR(6), MODIFY id BIGINT",
        online_change("MODIFY amount DECIMAL(9,0), ADD more INT DEFAULT 3"),
        online_change("MODIFY note VARCHAR(5)", shadow="_orders_new"),
        online_change("MODIFY qty SMALLINT", swap=two_steps),
    ):
        server.sql(LAX + migration)
        run_to_end(daemon, *copy_flags(target)[:2], hidden)
        assert_own_objects(server, target)
    assert_equal(server, target, orders="id,amount,note,qty,more")
    verify(daemon, target)
    assert work_tables(target) == []


@only("sqlite", "postgresql")
def test_a_column_that_a_view_reads_outlasts_its_source(daemon, server, target):
    server.sql(SHOP)
    copy_to_end(daemon, target, INITIAL)
    add_own_objects(target)
    server.sql("USE test; ALTER TABLE orders DROP note, RENAME COLUMN amount TO total")
    copy_to_end(daemon, target)
    assert answer(target, f"SELECT amount, note FROM {target.place('top')}") == ["31.25,None"]
    assert "It stays in the copy" in daemon.log_text()
    verify(daemon, target)


@only("postgresql")
def test_a_view_of_another_owner_stops_it_with_the_grant(daemon, server, target):
    target.query("DROP ROLE IF EXISTS copier, analyst; CREATE ROLE analyst; CREATE ROLE copier LOGIN PASSWORD 'cdc'")
    target.query("GRANT CREATE ON DATABASE postgres TO copier; GRANT USAGE, CREATE ON SCHEMA public TO copier")
    flags = ["--producer=sql", f"--sql_url={target.url.replace('//cdc:', '//copier:')}", "--filter=exclude: sync.*"]
    try:
        server.sql(SHOP)
        run_to_end(daemon, *flags, INITIAL)
        target.query(
            "GRANT SELECT ON test.orders TO analyst; GRANT USAGE ON SCHEMA test TO analyst;"
            "CREATE MATERIALIZED VIEW total AS SELECT sum(amount) FROM test.orders; CREATE INDEX ON total (sum);"
            "ALTER MATERIALIZED VIEW total OWNER TO analyst"
        )
        server.query("ALTER TABLE orders MODIFY amount DECIMAL(9,0)")
        assert "GRANT analyst TO copier" in refusal(daemon, *flags)
        target.query("GRANT analyst TO copier")
        assert 'GRANT CREATE ON SCHEMA "public" TO analyst' in refusal(daemon, *flags)
        target.query("GRANT CREATE ON SCHEMA public TO analyst")
        run_to_end(daemon, *flags)
        assert answer(target, "SELECT * FROM total") == source_texts(server, "orders", "sum(amount)")
        assert target.query("SELECT matviewowner, hasindexes FROM pg_matviews") == [("analyst", True)]
    finally:
        target.query("DROP OWNED BY copier, analyst CASCADE; DROP ROLE copier, analyst")


@only("clickhouse", CHDB)
def test_the_design_of_a_clickhouse_table_survives(daemon, server, target):
    is_current = target.script_kind == "chdb"
    index = ", INDEX by_qty qty TYPE minmax GRANULARITY 1" * is_current
    ttl = "TTL seen + toIntervalYear(50)" * is_current
    target.query("CREATE DATABASE test")
    target.query(
        "CREATE TABLE test.orders (id Int32, amount Nullable(Decimal(10, 2)), note Nullable(String), "
        f"qty Nullable(Int32), seen Date DEFAULT toDate('2030-01-01'), _version UInt64, _deleted UInt8{index}) "
        f"ENGINE = ReplacingMergeTree(_version) PARTITION BY intDiv(id, 25) ORDER BY id {ttl} "
        "SETTINGS index_granularity = 1024"
    )
    server.sql(SHOP)
    copy_to_end(daemon, target, INITIAL)
    for migration in (
        "ALTER TABLE orders MODIFY qty BIGINT, MODIFY amount DECIMAL(11,1), MODIFY id BIGINT",
        online_change("MODIFY note CHAR(6)") + "; ALTER TABLE orders RENAME COLUMN id TO number, MODIFY note CHAR(2)",
    ):
        server.sql(LAX + migration)
        copy_to_end(daemon, target)
    assert_equal(server, target, orders="number,amount,note,qty")
    design = target.query("SHOW CREATE TABLE test.orders")[0][0]
    for part in ("PARTITION BY intDiv(number, 25)", "index_granularity = 1024", "2030-01-01", index[2:], ttl):
        assert part in design


@only("sqlite", "clickhouse", *(pytest.param(each, marks=pytest.mark.long) for each in ("postgresql", "mysql", "chdb")))
@pytest.mark.parametrize("keep", ["history", pytest.param("deleted", marks=pytest.mark.long)])
def test_old_rows_outlast_migrations(daemon, server, target, keep):
    flag = f"--sql_keep={keep}"
    server.sql(SHOP)
    copy_to_end(daemon, target, INITIAL, flag)
    target.query(f"CREATE VIEW {target.place('kept')} AS SELECT id, amount FROM {target.place('orders')}")
    server.sql(LAX + "DELETE FROM orders WHERE id = 1;" + ";".join(MIGRATIONS))
    copy_to_end(daemon, target, flag)
    verify(daemon, target, flag)
    server.query("INSERT INTO orders (id, qty) VALUES (500, 1)")
    copy_to_end(daemon, target, flag)
    assert set(answer(target, f"SELECT id FROM {target.place('kept')} WHERE id IN (1, 500)")) == {"1", "500"}
    assert work_tables(target) == []


def test_apply_converts_in_place_and_follows_a_swap(daemon, server, target):
    publish = ["--output_ddl", "--output_primary_key_columns"]
    applying = ["apply", f"--input={daemon.output}", f"--sql_url={target.url}"]

    def replicate(statements, status=0):
        server.sql(LAX + statements)
        run_to_end(daemon, *publish)
        return tool(daemon, *applying, status=status).stderr

    run_to_end(daemon, *publish)
    replicate(SHOP)
    add_own_objects(target)
    replicate("ALTER TABLE orders MODIFY amount DECIMAL(11,1);" + online_change("MODIFY note CHAR(6)"))
    assert_own_objects(server, target)
    assert_shop_is_equal(daemon, server, target)

    assert "no message says which" in replicate(
        "ALTER TABLE orders MODIFY note CHAR(2), MODIFY qty DECIMAL(1); ALTER TABLE events DROP PARTITION a", status=1
    )
    assert not gaps(target)
    verify(daemon, target, "--repair")
    assert_shop_is_equal(daemon, server, target)


@only("sqlite", "clickhouse")
def test_migrations_may_overtake_a_refill(daemon, server, target):
    server.sql(SHOP)
    copy_to_end(daemon, target, INITIAL)
    add_own_objects(target)
    server.sql(f"""{LAX} ALTER TABLE orders MODIFY note CHAR(6); ALTER TABLE orders ADD a INT DEFAULT 4;
        ALTER TABLE orders RENAME COLUMN a TO b; RENAME TABLE orders TO sold; UPDATE sold SET b = 5 WHERE id = 3;
        RENAME TABLE sold TO orders; ALTER TABLE bag MODIFY note CHAR(1); TRUNCATE bag; INSERT INTO bag VALUES (1, 'a');
        ALTER TABLE events DROP PARTITION a; DROP TABLE events""")
    copy_to_end(daemon, target)
    assert_own_objects(server, target)
    assert_equal(server, target, orders="id,amount,note,qty,b", bag="id,note")
    assert work_tables(target) == []
