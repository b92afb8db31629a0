"""sql_keep=deleted and sql_keep=history, on each kind of target."""

import itertools
import random
import re
import shutil
import signal
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest
from steps import copy_flags, copy_to_end, refusal, run_to_end, subcommand, verify
from test_apply import LAYOUTS, apply, quick_on, record

from rig import ROOT, wait_for

# MariaDB logs a session's own timestamp as the time of its commits.
pytestmark = pytest.mark.flavors("mariadb")
HISTORY, DELETED = "--sql_keep=history", "--sql_keep=deleted"
PAST, FUTURE = 1_600_000_000, 2_100_000_000
MANUAL_TITLES = {"postgresql": "PostgreSQL", "mysql": "MySQL", "sqlite": "SQLite", "clickhouse": "ClickHouse"}


def at(second):
    return f"SET timestamp = {PAST + second};"


def text_of(value):
    return "NULL" if value is None else value.decode() if isinstance(value, bytes) else str(value)


def microseconds(text):
    if text is None:
        return None
    time = datetime.fromisoformat(text.decode()).replace(tzinfo=UTC)
    return int(time.replace(microsecond=0).timestamp()) * 1_000_000 + time.microsecond


def second_of(text):
    """The times that a test has set count from PAST. Those of a clock read as "now"."""
    if text is None:
        return ""
    second = microseconds(text) // 1_000_000 - PAST
    return second if second < 1000 else "now"


def versions(target, table, columns):
    """Each as "VALUES FROM-TO", in the order of their first column and then of their revisions."""
    rows = target.select(table, [*columns.split(","), "_valid_from", "_valid_to", "_revision"])
    rows.sort(key=lambda row: (text_of(row[0]), int(row[-1]), row[-2] or b""))
    return [f"{','.join(map(text_of, row[:-3]))} {second_of(row[-3])}-{second_of(row[-2])}" for row in rows]


def merged(target, table):
    return target.place(table) + " FINAL" * (target.kind == "clickhouse")


def as_it_was(target, table, columns, time_us):
    """Runs the manual's query."""
    manual = (ROOT / "docs/sql-history.md").read_text()
    query = re.search(rf"^{MANUAL_TITLES[target.kind]}[^\n]*:\n\n```sql\n(.*?)\n```", manual, re.M | re.S)[1]
    time = datetime.fromtimestamp(time_us // 1_000_000, UTC).replace(microsecond=time_us % 1_000_000)
    query = query.replace("2025-03-01 12:00:00.000000", time.strftime("%Y-%m-%d %H:%M:%S.%f"))
    query = re.sub(r"(shop\.)?orders", target.place(table), query).replace("*", columns)
    return sorted(",".join(map(text_of, row)) for row in target.query(query))


def assert_intervals_are_in_order(target, table, key):
    chains = defaultdict(list)
    for *values, revision, start, end in target.select(table, [*key, "_revision", "_valid_from", "_valid_to"]):
        chains[tuple(values)].append((int(revision), microseconds(start), microseconds(end)))
    for values, chain in chains.items():
        chain.sort(key=lambda version: version[0])
        assert [version[0] for version in chain] == list(range(1, len(chain) + 1)), (table, values)
        times = [time for version in chain for time in version[1:]]
        assert None not in times[:-1], (table, values)
        assert all(a <= b for a, b in itertools.pairwise(times) if b is not None), (table, values)


def begin(daemon, server, target, tables, *flags):
    """Starts a copy before the tables are made, so that it has all of their changes from the binlog."""
    position = server.position()
    server.sql(f"USE test; {at(0)} {tables}")
    copy_to_end(daemon, target, f"--init_position={position}", *flags)


def snapshot_again(daemon, target, tables, *flags, request=()):
    daemon.start([*copy_flags(target), *flags])
    assert wait_for(lambda: (daemon.folder / "rowcast-state/requests.db").exists())
    for table in tables:
        subcommand(daemon, "bootstrap", f"--table=test.{table}", *request)
    assert daemon.stop() == 0, daemon.last_words()


TABLES = """CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9) DEFAULT 'none', n INT);
    CREATE TABLE bag (a INT, b VARCHAR(9));
    CREATE TABLE pair (code VARCHAR(9), part INT, n INT, PRIMARY KEY (code, part));
    INSERT INTO t VALUES (1, 'one', 10), (2, 'two', 20); INSERT INTO bag VALUES (1, 'x'), (1, 'x'), (2, NULL);
    INSERT INTO pair VALUES ('a', 1, 0);"""


def test_every_version_is_kept(daemon, server, target):
    begin(daemon, server, target, TABLES, HISTORY)
    server.sql(f"""USE test; {at(1)} UPDATE t SET n = 11 WHERE id = 1; UPDATE t SET n = 12 WHERE id = 1;
        DELETE FROM t WHERE id = 2; DELETE FROM bag WHERE a = 1 LIMIT 1; UPDATE pair SET code = 'A';
        {at(2)} INSERT INTO t VALUES (2, 'again', NULL); UPDATE bag SET b = 'y' WHERE a = 2;
        BEGIN; UPDATE t SET n = 13 WHERE id = 1; {at(3)} COMMIT;
        {at(4)} SET binlog_row_image = MINIMAL; UPDATE t SET id = 3 WHERE id = 1; UPDATE t SET n = 14 WHERE id = 3;
        INSERT INTO t (id) VALUES (1); UPDATE pair SET code = 'a', n = 1""")
    copy_to_end(daemon, target, HISTORY)
    server.sql(f"""USE test; {at(2)} UPDATE t SET n = 15 WHERE id = 3;
        {at(6)} TRUNCATE t; DROP TABLE bag; {at(7)} INSERT INTO t VALUES (3, 'last', 0)""")
    copy_to_end(daemon, target, HISTORY)
    assert versions(target, "t", "id,name,n") == [
        *("1,one,10 0-1", "1,one,11 1-1", "1,one,12 1-3", "1,one,13 3-4", "1,none,NULL 4-6"),
        *("2,two,20 0-1", "2,again,NULL 2-6"),
        *("3,one,13 4-4", "3,one,14 4-4", "3,one,15 4-6", "3,last,0 7-"),
    ]
    assert versions(target, "bag", "a,b") == ["1,x 0-1", "1,x 0-6", "2,NULL 0-2", "2,y 2-6"]
    assert versions(target, "pair", "code,n") == ["A,0 1-4", "a,0 0-1", "a,1 4-"]
    assert as_it_was(target, "t", "id,n", (PAST + 2) * 1_000_000) == ["1,12", "2,NULL"]
    verify(daemon, target, HISTORY)


def test_deleted_rows_stay(daemon, server, target):
    def rows(table, columns):
        found = target.query(f"SELECT {columns}, _deleted, _changed_at FROM {merged(target, table)}")
        return sorted(
            f"{','.join(map(text_of, values))} {('live', 'deleted')[int(mark)]} {second_of(text_of(time).encode())}"
            for *values, mark, time in found
        )

    begin(daemon, server, target, TABLES, DELETED)
    server.sql(f"""USE test; SET binlog_row_image = MINIMAL; {at(1)} UPDATE t SET n = 11 WHERE id = 1;
        DELETE FROM t WHERE id = 2; DELETE FROM bag WHERE a = 1 LIMIT 1; {at(2)} UPDATE t SET id = 3 WHERE id = 1;
        INSERT INTO t VALUES (4, 'four', 40); DELETE FROM t WHERE id = 4; TRUNCATE pair;
        {at(3)} INSERT INTO t VALUES (4, 'back', NULL); UPDATE bag SET b = 'y' WHERE a = 2""")
    copy_to_end(daemon, target, DELETED)
    expected = ["1,one,11 deleted 2", "2,two,20 deleted 1", "3,one,11 live 2", "4,back,NULL live 3"]
    assert rows("t", "id,name,n") == expected
    assert rows("bag", "a,b") == ["1,x deleted 1", "1,x live 0", "2,y live 3"]
    assert rows("pair", "code") == ["a deleted 2"]
    server.sql("USE test; SET sql_log_bin = 0; DELETE FROM t WHERE id = 4")
    snapshot_again(daemon, target, ["t"], DELETED)
    assert rows("t", "id,name,n") == [*expected[:3], "4,back,NULL deleted now"]
    verify(daemon, target, DELETED)


UNLOGGED = """USE test; SET sql_log_bin = 0; UPDATE t SET n = 21 WHERE id = 2; DELETE FROM t WHERE id = 3;
    INSERT INTO t VALUES (4, 'four', 40); DELETE FROM bag WHERE a = 1 LIMIT 1; INSERT INTO bag VALUES (3, 'z')"""


@pytest.mark.parametrize("way", ["snapshot", "repair"])
def test_reading_the_source_again_adds_only_what_differs(daemon, server, target, way):
    begin(daemon, server, target, TABLES + "INSERT INTO t VALUES (3, 'three', 30)", HISTORY)
    server.sql(UNLOGGED)
    if way == "snapshot":
        snapshot_again(daemon, target, ["t"], HISTORY, request=["--where=id = 1"])
        assert versions(target, "t", "id") == ["1 0-", "2 0-", "3 0-"]
        snapshot_again(daemon, target, ["t", "bag"], HISTORY)
    else:
        assert "test.t id=2 differs in n" in verify(daemon, target, HISTORY, status=3)
        verify(daemon, target, HISTORY, "--repair")
    verify(daemon, target, HISTORY)
    server.sql("USE test; UPDATE t SET n = 22 WHERE id = 2; DELETE FROM bag WHERE a = 3")
    copy_to_end(daemon, target, HISTORY)
    expected = ["1,10 0-", "2,20 0-now", "2,21 now-now", "2,22 now-", "3,30 0-now", "4,40 now-"]
    assert versions(target, "t", "id,n") == expected
    assert versions(target, "bag", "a,b") == ["1,x 0-", "1,x 0-now", "2,NULL 0-", "3,z now-now"]
    assert_intervals_are_in_order(target, "t", ["id"])


EVERY_TYPE = {
    "BIGINT UNSIGNED": "18446744073709551615",
    "DECIMAL(30,10)": "-12345678901234567890.0123456789",
    "FLOAT": "0.1",
    "DOUBLE": "2.2250738585072014e-308",
    "BIT(64)": "0x8000000000000001",
    "YEAR": "2155",
    "DATE": "'1000-01-01'",
    "DATETIME(6)": "'2024-02-29 23:59:59.000100'",
    "TIMESTAMP(3) NULL": "'2001-02-03 04:05:06.700'",
    "TIME(2)": "'-838:59:58.50'",
    "VARCHAR(20)": r"'a\\''\t\n\0 é😀 '",
    "CHAR(5) CHARSET latin1": "'é'",
    "VARBINARY(9)": "x'00ff5c27'",
    "BLOB": "''",
    "ENUM('a', 'b')": "'none of them'",
    "SET('a', 'b')": "'a,b'",
    "JSON": """'{"b": [1.5, "é"], "a": null}'""",
    "POINT": "POINT(1.5, 2)",
    "BOOL": "TRUE",
}


def test_old_versions_keep_their_values_in_every_type(daemon, server, target):
    names = [f"c{number}" for number in range(len(EVERY_TYPE))]
    columns = ", ".join(f"{name} {kind}" for name, kind in zip(names, EVERY_TYPE, strict=True))
    key = "id INT, at DATETIME(3), amount DECIMAL(6,2), raw VARBINARY(4), ratio DOUBLE"
    row = f"(1, '2020-01-02 03:04:05.600', 1.50, x'00ff', 0.1, 0, {', '.join(EVERY_TYPE.values())})"
    tables = f"""SET sql_mode = ''; CREATE TABLE t ({key}, n INT, {columns}, PRIMARY KEY (id, at, amount, raw, ratio));
        CREATE TABLE bag ({key}, n INT, {columns}); INSERT INTO t VALUES {row}; INSERT INTO bag VALUES {row}"""
    begin(daemon, server, target, tables, HISTORY)
    first = target.select("t", names)
    server.sql("USE test; SET binlog_row_image = MINIMAL; UPDATE t SET n = 1; UPDATE bag SET n = 1")
    copy_to_end(daemon, target, HISTORY)
    snapshot_again(daemon, target, ["t", "bag"], HISTORY)
    assert target.select("t", names) == target.select("bag", names) == 2 * first
    verify(daemon, target, HISTORY)


OLD_COLUMNS = "amount, code, small, gone_dropped_1, gone"


def test_a_schema_change_loses_no_old_value(daemon, server, target):
    tables = """CREATE TABLE t (id INT PRIMARY KEY, amount DECIMAL(6,2), code VARCHAR(9), n INT, gone INT, raw BLOB);
        INSERT INTO t VALUES (1, 1.25, 'text', 70000, 5, 'a'), (2, 2.50, '2', 2, 6, 'b');
        CREATE TABLE rekeyed (id INT PRIMARY KEY, code INT); INSERT INTO rekeyed VALUES (1, 7), (2, 7), (3, NULL);
        CREATE TABLE bag (a INT); INSERT INTO bag VALUES (5), (5);
        CREATE TABLE parts (id INT PRIMARY KEY) PARTITION BY RANGE (id)
            (PARTITION low VALUES LESS THAN (5), PARTITION high VALUES LESS THAN MAXVALUE);
        INSERT INTO parts VALUES (1), (9)"""
    begin(daemon, server, target, tables, HISTORY, "--snapshot=initial")
    server.sql(f"""USE test; {at(1)} UPDATE t SET code = '1', n = 1 WHERE id = 1; DELETE FROM rekeyed WHERE id > 1;
        ALTER TABLE t MODIFY amount DECIMAL(5,1), MODIFY code INT, CHANGE n small SMALLINT, DROP gone,
            ADD fresh INT DEFAULT 3;
        ALTER TABLE rekeyed DROP PRIMARY KEY, ADD PRIMARY KEY (code), DROP id;
        ALTER TABLE bag ADD id INT AUTO_INCREMENT PRIMARY KEY; ALTER TABLE parts DROP PARTITION low""")
    copy_to_end(daemon, target, HISTORY)
    assert versions(target, "t", "id,code,small,gone,fresh") == [
        *("1,text,70000,5,3 0-1", "1,1,1,5,3 1-now", "1,1,1,5,3 now-", "2,2,2,6,3 0-")
    ]
    assert versions(target, "rekeyed", "code") == ["0 0-1", "7 0-", "7 0-1"]
    assert versions(target, "bag", "id,a") == ["0,5 0-now", "0,5 0-now", "1,5 now-", "2,5 now-"]
    assert versions(target, "parts", "id") == ["1 0-now", "9 0-"]
    verify(daemon, target, HISTORY)

    server.sql("""USE test; ALTER TABLE t MODIFY amount DECIMAL(7,1), MODIFY code BIGINT, MODIFY small MEDIUMINT,
            ADD gone DATE, MODIFY raw VARCHAR(5); RENAME TABLE t TO u; UPDATE rekeyed SET code = 8""")
    copy_to_end(daemon, target, HISTORY)
    (amount, *others), _ = (row.split(",") for row in as_it_was(target, "u", OLD_COLUMNS, PAST * 1_000_000))
    assert (float(amount), others) == (1.25, ["text", "70000", "5", "NULL"])
    old_bytes = "raw" if target.kind == "clickhouse" else "raw_dropped_1"  # A String holds text and bytes alike.
    assert {row[0] for row in target.select("u", [old_bytes])} == {b"a", b"b"}
    assert versions(target, "rekeyed", "code") == ["0 0-1", "7 0-1", "7 0-now", "8 now-"]
    verify(daemon, target, HISTORY)


@quick_on("sqlite", "clickhouse")
@pytest.mark.parametrize("keep", [HISTORY, DELETED])
def test_a_source_column_may_have_the_name_of_an_added_one(daemon, server, target, keep):
    names = ["_valid_from", "_VALID_TO", "_valid_from_", "_revision", "_deleted", "_changed_at", "_rowcast_snapshot"]
    columns = ", ".join(f"{name} INT DEFAULT {number}" for number, name in enumerate(names))
    tables = f"CREATE TABLE t ({columns}, n INT, PRIMARY KEY (_valid_from)); INSERT INTO t (n) VALUES (1)"
    begin(daemon, server, target, tables, keep)
    server.sql(f"""USE test; {at(1)} UPDATE t SET _revision = 9, _deleted = 1, _valid_to = NULL;
        ALTER TABLE t ADD _rowcast_row INT DEFAULT 7, CHANGE n _rowcast_past INT""")
    copy_to_end(daemon, target, keep)
    verify(daemon, target, keep)
    if keep == HISTORY:
        assert versions(target, "t", "_valid_from_") == ["2 0-1", "2 1-"]


@quick_on("mysql", "postgresql")
def test_a_key_may_be_as_long_as_the_source_allows(daemon, server, target):
    parts = ", ".join(f"k{number}" for number in range(16))
    text = "".join(map(chr, random.Random(1).sample(range(0x20000, 0x2A000), 768)))
    tables = f"""CREATE TABLE wide (n INT, k VARCHAR(768) PRIMARY KEY); INSERT INTO wide VALUES (1, 'short');
        CREATE TABLE many (n INT, {parts.replace(",", " INT DEFAULT 0,")} INT DEFAULT 0, PRIMARY KEY ({parts}));
        INSERT INTO many (n) VALUES (1); INSERT INTO wide VALUES (5, '{text}'); SET binlog_row_image = MINIMAL;
        {at(1)} UPDATE many SET n = 2; UPDATE wide SET n = n + 1"""
    begin(daemon, server, target, "SET NAMES utf8mb4;" + tables, HISTORY)
    assert versions(target, "many", "n") == ["1 0-1", "2 1-"]
    assert versions(target, "wide", "n") == ["1 0-1", "2 1-", "5 0-1", "6 1-"]
    verify(daemon, target, HISTORY)


@quick_on("sqlite")
@pytest.mark.parametrize(
    "first,second", [(HISTORY, "--sql_keep=current"), (HISTORY, DELETED), ("--sql_keep=current", HISTORY)]
)
def test_another_setting_is_refused_until_the_table_makes_way(daemon, server, target, first, second):
    begin(daemon, server, target, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)", first)
    assert f"was made with {first[2:]}" in refusal(daemon, *copy_flags(target), "--stop_at_end=true", second)
    record(daemon, server, "USE test; TRUNCATE t; INSERT INTO t VALUES (2)", "--state_dir=other")
    assert f"was made with {first[2:]}" in apply(daemon, daemon.output, target, second, status=1).stderr
    assert target.texts("t", "id") == ["1"]
    target.query(f"DROP TABLE {target.place('t')}")
    copy_to_end(daemon, target, second, "--snapshot=initial")
    verify(daemon, target, second)


@pytest.mark.parametrize(
    "target,layout",
    [("sqlite", "maxwell"), ("clickhouse", "debezium"), ("postgresql", "canal"), ("mysql", "maxwell")],
    indirect=["target"],
)
def test_apply_adds_no_version_for_a_repeated_message(daemon, server, target, layout):
    flags = LAYOUTS[layout]
    changes = f"""USE test; {at(0)} {TABLES}
        {at(1)} UPDATE t SET n = 11 WHERE id = 1; DELETE FROM bag WHERE a = 1 LIMIT 1;
        {at(2)} TRUNCATE t; INSERT INTO t VALUES (1, 'new', 0); TRUNCATE t; INSERT INTO t VALUES (2, 'new', 0);
        {at(3)} UPDATE t SET n = 1; UPDATE t SET n = 0; UPDATE t SET n = 1"""
    record(daemon, server, changes, *flags)
    lines = daemon.output.read_text().splitlines(keepends=True)
    for repeated in (lines, lines[-2:]):
        with daemon.output.open("a") as output:
            output.writelines(repeated)
        apply(daemon, daemon.output, target, HISTORY)
        assert versions(target, "bag", "a") == ["1 0-", "1 0-1", "2 0-"]
        assert versions(target, "t", "id,n") == [
            *("1,10 0-1", "1,11 1-2", "1,0 2-2"),
            *("2,20 0-2", "2,0 2-3", "2,1 3-3", "2,0 3-3", "2,1 3-"),
        ]


RANDOM_TABLES = {"t": "id,n,note", "pair": "code,part,n", "bag": "a,b"}


def random_statement(rng):
    key, other, value = rng.randrange(12), rng.randrange(12), rng.randrange(1000)
    return rng.choice(
        [
            *2 * [f"INSERT IGNORE INTO t VALUES ({key}, {value}, 'new'), ({other}, NULL, 'new')"],
            f"REPLACE INTO t VALUES ({key}, {value}, 'replaced')",
            f"UPDATE t SET n = {value} WHERE id >= {key}",
            f"UPDATE t SET note = 'v{value}' WHERE id = {key}",
            f"UPDATE IGNORE t SET id = {other} WHERE id = {key}",
            f"DELETE FROM t WHERE id = {key}",
            f"INSERT IGNORE INTO pair VALUES ('{rng.choice('aAbB')}', {key % 3}, {value})",
            f"UPDATE IGNORE pair SET code = '{rng.choice('aAbB')}', n = {value} WHERE part = {key % 3}",
            f"DELETE FROM pair WHERE part = {key % 3} LIMIT 1",
            *2 * ["INSERT INTO bag VALUES " + ", ".join(f"({rng.randrange(4)}, NULL)" for _ in range(5))],
            f"UPDATE bag SET b = {value % 3} WHERE a = {key % 4} LIMIT {other}",
            f"DELETE FROM bag WHERE a = {key % 4} LIMIT {other}",
        ]
    )


@pytest.mark.flavors("8.4", "mariadb")
def test_the_copy_has_what_the_source_had_at_each_moment(daemon, server, target, long, tmp_path):
    """The daemon is killed after it has written rows and before their checkpoint, and at other steps."""
    rng = random.Random(18)
    tables = """CREATE TABLE t (id INT PRIMARY KEY, n INT, note VARCHAR(9)); CREATE TABLE bag (a INT, b INT);
        CREATE TABLE pair (code CHAR(1), part INT, n INT, PRIMARY KEY (code, part))"""
    begin(daemon, server, target, tables, HISTORY)
    reliable, moments, seconds = daemon.program, [], itertools.count(FUTURE)
    start = server.position()
    with closing(server.connect(database="test")) as client, client.cursor() as cursor:
        for _ in range(30 if long else 5):
            for _ in range(4):
                second = next(seconds)
                cursor.execute(f"SET timestamp = {second}, binlog_row_image = {rng.choice(['FULL', 'MINIMAL'])}")
                for _ in range(rng.randrange(1, 6)):
                    cursor.execute("BEGIN")
                    for _ in range(rng.randrange(1, 8)):
                        cursor.execute(random_statement(rng))
                    cursor.execute("COMMIT" if rng.random() < 0.9 else "ROLLBACK")
                if rng.random() < 0.15:
                    cursor.execute(f"TRUNCATE {rng.choice(list(RANDOM_TABLES))}")
                ((now,),) = server.query("SELECT UNIX_TIMESTAMP(SYSDATE(6)) * 1000000")
                rows = {name: server.query(f"SELECT {each} FROM {name}") for name, each in RANDOM_TABLES.items()}
                moments.append((second * 1_000_000 if server.mariadb else int(now), rows))
            daemon.program = reliable + "-failpoints"
            step = rng.choice(["sql-versions-sent"] * 3 + ["before-commit", "committed"])
            flags = [*copy_flags(target), HISTORY, "--stop_at_end=true", f"--sql_batch_size={rng.choice([9, 999])}"]
            daemon.start(flags, {"ROWCAST_FAILPOINT": f"{step}:{rng.randrange(1, 4)}"})
            assert daemon.wait() in (0, -signal.SIGKILL), daemon.last_words()
    daemon.program = reliable
    copy_to_end(daemon, target, HISTORY)
    for time, tables in moments:
        for name, rows in tables.items():
            expected = sorted(",".join(map(text_of, row)) for row in rows)
            assert as_it_was(target, name, RANDOM_TABLES[name], time) == expected, (name, time)
    for name, key in (("t", ["id"]), ("pair", ["code", "part"]), ("bag", ["_rowcast_row"])):
        assert_intervals_are_in_order(target, name, key)
    verify(daemon, target, HISTORY)

    shutil.rmtree(tmp_path / "rowcast-state")
    run_to_end(daemon, f"--init_position={start}")
    for name in RANDOM_TABLES:
        written = sum(each["table"] == name and each["type"] in ("insert", "update") for each in daemon.messages())
        assert len(target.select(name, ["_revision"])) == written, name


@quick_on("postgresql", "clickhouse")
def test_snapshots_under_writes_and_kills_add_no_equal_version(daemon, server, target):
    server.sql("""USE test; CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t SELECT seq, 0 FROM seq_1_to_900;
        CREATE TABLE bag (id INT, n INT); INSERT INTO bag SELECT seq DIV 2, 0 FROM seq_1_to_900""")
    rng, done = random.Random(5), threading.Event()
    flags = [*copy_flags(target), HISTORY, "--snapshot=initial", "--snapshot_rows_per_second=2000"]

    def write():
        with closing(server.connect(database="test")) as client:
            while not done.wait(0.01):
                client.query(f"UPDATE {rng.choice(['t', 'bag'])} SET n = n + 1 WHERE id = {rng.randrange(900)}")

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            reliable, daemon.program = daemon.program, daemon.program + "-failpoints"
            for count in (2, 5, 9):
                daemon.start(flags, {"ROWCAST_FAILPOINT": f"sql-versions-sent:{count}"})
                assert daemon.wait() == -signal.SIGKILL, daemon.last_words()
            daemon.program = reliable
            snapshot_again(daemon, target, ["t", "bag"], *flags[-3:])
        finally:
            done.set()
    writing.result()
    copy_to_end(daemon, target, HISTORY, "--snapshot=initial")
    verify(daemon, target, HISTORY)
    assert_intervals_are_in_order(target, "t", ["id"])
    assert_intervals_are_in_order(target, "bag", ["_rowcast_row"])
    assert max(Counter(target.select("t", ["id", "n"])).values()) == 1
    assert max(Counter(target.select("bag", ["id", "n"])).values()) == 2


def test_a_cascade_is_not_lost_behind_a_later_row_of_its_transaction_that_outlasts_a_crash(daemon, server, targets):
    target, keep = targets.clean("clickhouse"), "--sql_keep=history"
    server.sql(
        """USE test; CREATE TABLE users (id INT PRIMARY KEY);
        CREATE TABLE orders (id INT PRIMARY KEY, user INT, FOREIGN KEY (user) REFERENCES users (id) ON DELETE CASCADE);
        CREATE TABLE items (id INT PRIMARY KEY, ord INT, FOREIGN KEY (ord) REFERENCES orders (id) ON DELETE CASCADE);
        INSERT INTO users VALUES (1), (2); INSERT INTO orders VALUES (1, 1); INSERT INTO items VALUES (1, 1)"""
    )
    copy_to_end(daemon, target, keep, "--snapshot=initial")
    server.sql("USE test; BEGIN; DELETE FROM users WHERE id = 1; INSERT INTO orders VALUES (2, 2); COMMIT")
    daemon.program += "-failpoints"
    daemon.start([*copy_flags(target), keep, "--stop_at_end=true"], {"ROWCAST_FAILPOINT": "cascade-journal:1"})
    assert daemon.wait() == -signal.SIGKILL, daemon.last_words()
    copy_to_end(daemon, target, keep)
    assert "the copy is equal" in verify(daemon, target, keep)
