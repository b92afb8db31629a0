"""Snapshots beside the stream, with the server's own SELECT as the oracle."""

import json
import random
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest
from steps import refusal, run_to_end, subcommand

from faults.cluster import Cluster
from rig import GTID_FLAVORS, Daemon, Server, wait_for
from rig.replay import replay

INITIAL = ["--snapshot=initial", "--filter=exclude: *.*, include: test.*, include: sync.*"]


def fill(server, count, table="t"):
    server.query(f"CREATE TABLE {table} (id INT PRIMARY KEY, version INT NOT NULL, body VARCHAR(40))")
    server.query(f"INSERT INTO {table} VALUES " + ",".join(f"({3 * i}, 0, 'row {i}')" for i in range(count)))


def selected(server, table="t"):
    names = [row[0] for row in server.query(f"SHOW COLUMNS FROM {table}")]
    return {row[:1]: dict(zip(names, row, strict=True)) for row in server.query(f"SELECT * FROM {table}")}


def count(daemon, kind, table="t"):
    return daemon.output.read_bytes().count(f'"table":"{table}","type":"{kind}"'.encode())


def await_output(daemon, kind, at_least=1, table="t"):
    assert wait_for(lambda: count(daemon, kind, table) >= at_least or not daemon.running(), 90), daemon.last_words()
    assert daemon.running(), daemon.last_words()


def copied(daemon, table="t"):
    return [m["data"] for m in daemon.messages() if m["type"] == "bootstrap-insert" and m["table"] == table]


@contextmanager
def writes(server, rows, image):
    """Random changes, key changes among them. Each gives its row a version above all before it."""
    stop = threading.Event()

    def write():
        rng, version = random.Random(5), 0
        with server.connect(database="test") as connection, connection.cursor() as cursor:
            cursor.execute(f"SET binlog_row_image = {image}")
            while not stop.wait(0.001):
                version += 1
                key, other = 3 * rng.randrange(rows), rng.randrange(3 * rows)
                cursor.execute(
                    rng.choice(
                        [
                            f"UPDATE t SET version = {version} WHERE id BETWEEN {key} AND {key + 30}",
                            f"UPDATE IGNORE t SET id = {other}, version = {version} WHERE id = {key}",
                            f"DELETE FROM t WHERE id = {key}",
                            f"INSERT IGNORE INTO t VALUES ({other}, {version}, 'new')",
                        ]
                    )
                )

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()


@pytest.mark.parametrize("image", ["FULL", "MINIMAL"])
@pytest.mark.sanitized
def test_a_copy_under_writes_and_kills_equals_the_table(server, daemon, image):
    gtids = server.flavor in GTID_FLAVORS
    rows, flags = 6000, [*INITIAL, "--snapshot_rows_per_second=3000", f"--gtid_mode={gtids}"]
    fill(server, rows)
    with writes(server, rows, image):
        for reached in 500, 2000, 3500:
            daemon.start(flags)
            await_output(daemon, "bootstrap-insert", reached)
            daemon.stop(signal.SIGKILL)
        daemon.start(flags)
        await_output(daemon, "bootstrap-complete")
    daemon.catch_up()
    assert replay(daemon.messages(), "t") == selected(server)
    assert count(daemon, "bootstrap-start") == 1
    assert count(daemon, "bootstrap-insert") < rows + 3 * 600 + count(daemon, "insert") + count(daemon, "update") / 5
    newest = {}
    for message in daemon.messages():
        if message["table"] == "t" and message["type"] != "delete" and message["data"]:
            key, version = message["data"]["id"], message["data"]["version"]
            assert version >= newest.get(key, 0), message
            newest[key] = version


@pytest.mark.flavors("8.4")
def test_a_read_only_replica_serves_a_copy_under_writes(program, flavor, tmp_path):
    with Cluster() as cluster:
        primary, replica = cluster.primary, cluster.replica
        replica.query("SET GLOBAL super_read_only = ON")
        fill(primary, 3000)
        primary.sql(
            "CREATE USER reader IDENTIFIED BY 'r'; GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO reader"
        )
        cluster.await_replica()
        for gtids in False, True:
            flags = [*INITIAL, "--user=reader", "--password=r", f"--gtid_mode={gtids}"]
            with Daemon(program, replica, tmp_path / str(gtids)) as daemon:
                with writes(primary, 3000, "FULL"):
                    daemon.start([*flags, "--snapshot_rows_per_second=2000"])
                    await_output(daemon, "bootstrap-complete")
                assert daemon.stop() == 0
                cluster.await_replica()
                run_to_end(daemon, *flags)
                assert count(daemon, "update") > 0
                assert replay(daemon.messages(), "t") == selected(primary)


@pytest.mark.flavors("8.4", "5.7")
@pytest.mark.parametrize("gtids", [[], ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]], ids=["anonymous", "gtid"])
def test_a_commit_that_is_logged_and_not_yet_visible_is_not_undone(program, flavor, tmp_path, gtids):
    """With no replica to acknowledge it, a semi-synchronous commit waits between the binlog and the engine."""
    role = "master" if flavor == "5.7" else "source"
    arguments = [f"--plugin-load=semisync_{role}.so", *gtids]
    with Server(flavor, arguments) as server, Daemon(program, server, tmp_path) as daemon:
        fill(server, 10)
        daemon.start()
        daemon.catch_up()
        server.query(f"SET GLOBAL rpl_semi_sync_{role}_timeout = 2500, rpl_semi_sync_{role}_enabled = ON")
        update = threading.Thread(target=server.sql, args=["UPDATE test.t SET version = 1 WHERE id = 3"])
        update.start()
        await_output(daemon, "update")
        assert selected(server)[3,]["version"] == 0
        subcommand(daemon, "bootstrap", "--table=test.t")
        update.join()
        assert replay(daemon.messages(), "t") == selected(server)


KEYS = {
    "composite": ("a INT, b VARCHAR(9), PRIMARY KEY (b, a)", lambda i: f"{i % 7 - 3}, '{'aBcD'[i % 4]}{i // 4}'"),
    "latin1": ("a CHAR(9) CHARSET latin1 PRIMARY KEY, b INT", lambda i: f"'{'éZåa'[i % 4]}''{i}', {i}"),
    "utf16": ("a VARCHAR(9) CHARSET utf16 PRIMARY KEY, b INT", lambda i: f"'{'Жz'[i % 2]}{i}', {i}"),
    "binary": ("a BINARY(3) PRIMARY KEY, b INT", lambda i: f"X'{i * 4:02x}', {i}"),
    "prefix": ("a TEXT, b INT, PRIMARY KEY (a(4))", lambda i: f"'{i} and more', {i}"),
    "sparse": ("a BIGINT UNSIGNED PRIMARY KEY, b INT", lambda i: f"{2**64 - 1 - 2**i}, {i}"),
    "unique": ("a INT NOT NULL, b INT, UNIQUE (b), UNIQUE (a)", lambda i: f"{-i}, NULL"),
    "enum": ("a ENUM('z', '1', 'a'), b FLOAT, PRIMARY KEY (a, b)", lambda i: f"{i % 3 + 1}, {i / 7}"),
    "times": ("a TIME(2), b DATE, PRIMARY KEY (a, b)", lambda i: f"'-{i // 3}:00:00.5', '2020-0{i % 3}-00'"),
    "decimal": ("a DECIMAL(30, 12), b BIT(9), PRIMARY KEY (b, a)", lambda i: f"1e15 - {i}e0, {i % 5 * 100}"),
}


def test_the_server_orders_any_key_and_values_equal_the_streams(server, daemon):
    server.query("SET sql_mode = ''")
    daemon.start()
    daemon.catch_up()
    for name, (columns, values) in KEYS.items():
        server.query(f"CREATE TABLE `{name}` ({columns})")
        server.query(f"INSERT INTO `{name}` VALUES " + ",".join(f"({values(i)})" for i in range(60)))
    daemon.catch_up()
    for name in KEYS:
        done = subcommand(daemon, "dump", f"--table=test.{name}", "--memory_limit=4K")
        dumped = [json.loads(line)["data"] for line in done.stdout.splitlines()[1:-1]]
        streamed = [m["data"] for m in daemon.messages() if m["table"] == name]
        assert sorted(dumped, key=str) == sorted(streamed, key=str) and len(dumped) == 60, name
        assert "no primary key" not in done.stderr


DDL = {
    "alter": ("ALTER TABLE t ADD later INT, DROP body", "t"),
    "new key": ("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (body)", "t"),
    "rename": ("RENAME TABLE t TO a", "a"),
    "swap": ("CREATE TABLE g LIKE t; INSERT INTO g SELECT * FROM t; RENAME TABLE t TO z, g TO t; DROP TABLE z", "t"),
    "truncate": ("TRUNCATE t; INSERT INTO t VALUES (1, 1, 'a'), (5000, 1, 'b')", "t"),
    "drop": ("DROP TABLE t", "t"),
}


@pytest.mark.flavors("8.4", "mariadb")
@pytest.mark.parametrize("name", DDL)
@pytest.mark.sanitized
def test_a_copy_survives_ddl(server, daemon, name):
    statements, table = DDL[name]
    fill(server, 600)
    daemon.start([*INITIAL, "--snapshot_rows_per_second=600", "--output_truncate"])
    await_output(daemon, "bootstrap-insert")
    server.sql(f"USE test; {statements}")
    await_output(daemon, "bootstrap-complete", table=table)
    daemon.catch_up()
    if name != "drop":
        assert replay([m | {"table": "t"} for m in daemon.messages() if m["table"] in ("t", table)], "t").keys() == (
            selected(server, table).keys()
        )
    if name == "alter":
        assert list(copied(daemon)[-1]) == ["id", "version", "later"] and len(copied(daemon)) == 600


# Beside `t`, which is under way, `a` has one row and `z` has three. Each gives the copies expected after that.
MOVES = {
    "swap": ("RENAME TABLE z TO b, a TO z, b TO a", {"a": 3, "z": 1}),
    "conditional": ("RENAME TABLE IF EXISTS z TO b", {"b": 3}),
    "view": ("RENAME TABLE z TO y; CREATE VIEW z AS SELECT * FROM y", {"y": 3, "z": 0}),
    "replace": ("DROP TABLE t; RENAME TABLE z TO t", {"t": 3}),
}


@pytest.mark.flavors("mariadb")
@pytest.mark.parametrize("name", MOVES)
def test_no_table_escapes_the_initial_snapshot_by_a_rename(server, daemon, name):
    statements, expected = MOVES[name]
    for table, rows in [("a", 1), ("t", 400), ("z", 3)]:
        fill(server, rows, table)
    server.query("UPDATE z SET body = 'moved'")
    server.query("UPDATE a SET body = 'first'")
    daemon.start([*INITIAL, "--snapshot_rows_per_second=300"])
    await_output(daemon, "bootstrap-insert")
    daemon.process.send_signal(signal.SIGSTOP)
    server.sql(f"USE test; {statements}")
    daemon.process.send_signal(signal.SIGCONT)
    assert wait_for(lambda: "initial snapshot is complete" in daemon.log_text(), 30), daemon.last_words()
    later = [m["table"] for m in daemon.messages() if m["data"].get("body") in ("moved", "first")][1:]
    assert {table: later.count(table) for table in expected} == expected


@pytest.mark.flavors("8.4")
def test_the_initial_snapshot_copies_a_table_that_is_not_tracked(server, daemon):
    fill(server, 400)
    daemon.start([*INITIAL, "--snapshot_rows_per_second=300"])
    await_output(daemon, "bootstrap-insert")
    daemon.stop()
    server.sql("SET sql_log_bin = 0; CREATE TABLE test.z (id INT PRIMARY KEY); INSERT INTO test.z VALUES (7)")
    run_to_end(daemon)
    assert copied(daemon, "z") == [{"id": 7}]


def test_a_key_of_several_prefixes_fits_the_servers_sort_buffer(server, daemon):
    server.query("CREATE TABLE t (a BLOB, b BLOB, c BLOB, n INT, PRIMARY KEY (a(9), b(9), c(9)))")
    server.query("INSERT INTO t VALUES ('b', '', '', 2), ('a', '', '', 1)")
    run_to_end(daemon, *INITIAL)
    assert [row["n"] for row in copied(daemon)] == [1, 2]


@pytest.mark.flavors("mariadb")
def test_a_request_does_not_publish_the_servers_own_tables(daemon):
    daemon.start()
    daemon.catch_up()
    assert "server's own tables" in subcommand(daemon, "bootstrap", "--table=mysql.global_priv", status=1).stderr
    daemon.catch_up()
    assert daemon.lines() == []


@pytest.mark.flavors("8.4")
def test_with_commits_out_of_order_a_chunk_waits_until_none_is_under_way(server, daemon):
    fill(server, 2)
    server.query("SET GLOBAL binlog_order_commits = OFF")
    try:
        with server.connect() as committing:
            committing.query("SET gtid_next = 'ANONYMOUS'")  # The server counts it as under way from now on.
            daemon.start(["--snapshot=initial", "--filter=exclude: sync.*"])
            assert wait_for(lambda: "Starting the snapshot" in daemon.log_text())
            for _ in range(20):
                server.query("INSERT INTO sync.marks VALUES (UUID())")
                time.sleep(0.05)
            assert copied(daemon) == []
        assert wait_for(lambda: "initial snapshot is complete" in daemon.log_text())
        assert daemon.stop() == 0
    finally:
        server.query("SET GLOBAL binlog_order_commits = ON")
    assert len(copied(daemon)) == 2


@pytest.mark.flavors("8.4")
def test_a_transaction_that_is_not_logged_yet_holds_up_no_snapshot(program, flavor, tmp_path):
    """A replica's applier owns its GTID in this way, for as long as an ALTER takes."""
    gtids = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]
    with Server(flavor, gtids) as server, Daemon(program, server, tmp_path) as daemon:
        fill(server, 3)
        first, second = "1e11fa47-71ca-11e1-9e33-c80aa9429562", "2e11fa47-71ca-11e1-9e33-c80aa9429562"
        server.sql(f"SET gtid_next = '{first}:5'; BEGIN; COMMIT")
        with ExitStack() as sessions:
            for gtid in [f"{first}:999", f"{first}:tag:5", f"{second}:5"]:
                connection = sessions.enter_context(server.connect())
                connection.cursor().execute(f"SET gtid_next = '{gtid}'")
                connection.begin()
            run_to_end(daemon, *INITIAL, "--gtid_mode")
        assert len(copied(daemon)) == 3


def test_the_initial_snapshot_runs_once_and_needs_only_the_three_grants(server, daemon):
    fill(server, 2)
    server.sql(
        "CREATE TABLE test.bag (n INT); INSERT INTO test.bag VALUES (1), (1); CREATE VIEW test.v AS SELECT 1;"
        "DROP USER IF EXISTS reader; CREATE USER reader IDENTIFIED BY 'r';"
        "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO reader"
    )
    before = server.position()
    for _ in range(2):
        run_to_end(daemon, "--snapshot=initial", "--user=reader", "--password=r", "--filter=exclude: sync.*")
    assert daemon.log_text().count("counts only at a first start") == 1
    assert [(m["table"], m["type"][10:], m["data"].get("n", m["data"].get("id"))) for m in daemon.messages()] == [
        *[("bag", "start", None), ("bag", "insert", 1), ("bag", "insert", 1), ("bag", "complete", None)],
        *[("t", "start", None), ("t", "insert", 0), ("t", "insert", 3), ("t", "complete", None)],
    ]
    assert "`bag` has no primary key" in daemon.log_text()
    assert server.position() == before


def test_a_table_without_a_key_starts_over(server, daemon):
    fill(server, 300)
    server.query("ALTER TABLE t DROP PRIMARY KEY")
    daemon.start([*INITIAL, "--snapshot_rows_per_second=100"])
    await_output(daemon, "bootstrap-insert")
    daemon.stop(signal.SIGKILL)
    run_to_end(daemon, *INITIAL)
    assert count(daemon, "bootstrap-start") == 2
    assert replay(daemon.messages(), "t") == selected(server)


@pytest.mark.flavors("8.4")
def test_an_initial_snapshot_that_is_refused_stops_and_goes_on(server, daemon):
    fill(server, 2)
    server.sql(
        "DROP USER IF EXISTS blind; CREATE USER blind IDENTIFIED BY 'b'; GRANT INSERT ON test.* TO blind;"
        "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO blind"
    )
    assert "snapshot of `test`.`t`: SELECT command denied" in refusal(daemon, *INITIAL, "--user=blind", "--password=b")
    run_to_end(daemon)
    assert len(copied(daemon)) == 2


@pytest.mark.parametrize("state", [[], ["--schema_database=maxwell"]], ids=["local", "mysql"])
@pytest.mark.sanitized
def test_bootstrap_requests(server, daemon, state):
    fill(server, 400)
    daemon.start([*state, "--snapshot_rows_per_second=50", "--output_primary_keys"])
    daemon.catch_up()
    subcommand(daemon, "bootstrap", "--database=test", "--table=t", "--where=id < 4 -- few", '--comment=a"b')
    assert [line.split('"type":')[1].split('"ts":')[0] + line.split(",", 4)[4] for line in daemon.lines()[-4:]] == [
        '"bootstrap-start","comment":"a\\"b","primary_key":[null],"data":{}}',
        '"bootstrap-insert","comment":"a\\"b","primary_key":[0],"data":{"id":0,"version":0,"body":"row 0"}}',
        '"bootstrap-insert","comment":"a\\"b","primary_key":[3],"data":{"id":3,"version":0,"body":"row 1"}}',
        '"bootstrap-complete","comment":"a\\"b","primary_key":[null],"data":{}}',
    ]
    assert "doesn't exist" in subcommand(daemon, "bootstrap", "--table=test.none", status=1).stderr
    assert "Unknown column" in subcommand(daemon, "bootstrap", "--table=test.t", "--where=x", status=1).stderr

    command = [daemon.program, "bootstrap", "--table=test.t", *server.login_flags()]
    with subprocess.Popen(command, cwd=daemon.folder, stderr=subprocess.PIPE) as asking:
        await_output(daemon, "bootstrap-insert", 30)
        [snapshot] = json.loads(subcommand(daemon, "status", "--json").stdout)["snapshots"]
        assert (snapshot["request"], snapshot["table"], snapshot["state"]) == (4, "t", "running")
        subcommand(daemon, "bootstrap", "--abort=4")
        assert asking.wait(20) == 1
    assert wait_for(lambda: "withdrawn" in daemon.log_text())
    assert "2 rows" in subcommand(daemon, "bootstrap", "--monitor=1").stderr
    assert "already over, after 2 rows" in subcommand(daemon, "bootstrap", "--abort=1").stderr
    daemon.catch_up()
    assert (count(daemon, "bootstrap-start"), count(daemon, "bootstrap-complete")) == (2, 1)


def test_status_tells_the_lag(server, daemon):
    assert "There is no state" in subcommand(daemon, "status", status=1).stderr
    daemon.start()
    daemon.catch_up()
    assert json.loads(subcommand(daemon, "status", "--json").stdout)["running"]
    assert daemon.stop() == 0
    saved = server.position()
    server.sql("SET timestamp = UNIX_TIMESTAMP() - 600; INSERT INTO sync.marks VALUES ('late')")
    status = json.loads(subcommand(daemon, "status", "--json").stdout)
    assert (status["running"], status["position"], status["source"]["end"]) == (False, saved, server.position())
    assert status["source"]["bytes_behind"] == int(server.position().split(":")[1]) - int(saved.split(":")[1])
    assert status["source"]["lag_seconds"] >= 600
    assert "Lag        10 min" in subcommand(daemon, "status").stdout
    assert "Lag        unknown" in subcommand(daemon, "status", login=False).stdout
