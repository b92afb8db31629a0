"""Forms of the binlog that the recorded cases do not reach."""

import json
import signal

import pytest
from steps import events_since, ids, refusal, rewrite_event, rows, run_to_end, saved_position, subcommand

from rig import Daemon, Server, wait_for

# MySQL 9 has GTIDs on, which forbid that.
mixes_engines = pytest.mark.flavors("5.7", "8.0", "8.4", "mariadb")


@pytest.fixture
def ready(daemon, server):
    """A stopped daemon that knows the table t."""
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body LONGTEXT)")
    run_to_end(daemon)
    return daemon


def values(numbers, size=2000):
    return ",".join(f"({n}, REPEAT('x', {size}))" for n in numbers)


@mixes_engines
def test_a_spilled_transaction_with_savepoints_comes_out_whole(ready, server):
    server.sql(
        f"USE test; CREATE TABLE audit (id INT) ENGINE = MyISAM; BEGIN; INSERT INTO t VALUES {values(range(500))};"
        f"SAVEPOINT `A b`; INSERT INTO t VALUES {values(range(1000, 1500))}; INSERT INTO audit VALUES (-1);"
        f"SAVEPOINT c; ROLLBACK TO `a B`; INSERT INTO t VALUES {values(range(500, 600))}; COMMIT"
    )
    run_to_end(ready, "--memory_limit=1M")
    assert ids(ready) == [-1, *range(600)]
    messages = ready.messages()[1:]
    assert [(m.get("xoffset"), m.get("commit")) for m in messages] == [(n, None) for n in range(599)] + [(None, True)]
    assert len({m["xid"] for m in messages}) == 1


@mixes_engines
def test_a_rollback_keeps_what_a_trigger_wrote_to_a_table_without_transactions(ready, server):
    server.sql(
        "USE test; CREATE TABLE audit (id INT) ENGINE = MyISAM;"
        "CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW INSERT INTO audit VALUES (NEW.id + 100);"
        "BEGIN; INSERT INTO t (id) VALUES (1); ROLLBACK;"
        "BEGIN; INSERT INTO t (id) VALUES (2); SAVEPOINT a; INSERT INTO t (id) VALUES (3); ROLLBACK TO a; COMMIT;"
        "BEGIN; SAVEPOINT a; INSERT INTO t (id) VALUES (4); ROLLBACK TO a; INSERT INTO t (id) VALUES (5); COMMIT"
    )
    run_to_end(ready)
    assert sorted(ids(ready)) == [n for (n,) in server.query("SELECT id FROM t UNION SELECT id FROM audit ORDER BY 1")]


def test_an_event_over_sixteen_megabytes(ready, server):
    server.query(f"INSERT INTO t VALUES {values([1], 40_000_000)}")
    run_to_end(ready, "--memory_limit=4M")
    assert rows(ready) == [{"id": 1, "body": "x" * 40_000_000}]


def prepare(server, name, numbers):
    server.sql(f"XA START {name}; INSERT INTO test.t VALUES {values(numbers)}; XA END {name}; XA PREPARE {name}")


def test_xa_across_restarts(program, flavor, tmp_path):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        server.query("CREATE TABLE t (id INT PRIMARY KEY, body LONGTEXT)")
        prepare(server, "'purged'", [-1])
        server.sql("FLUSH BINARY LOGS")
        kept = server.position().split(":")[0]
        prepare(server, "'before'", [4])
        assert wait_for(lambda: server.sql(f"PURGE BINARY LOGS TO '{kept}'; SHOW BINARY LOGS").startswith(kept))
        daemon.start(["--memory_limit=1M"])
        daemon.catch_up()
        prepare(server, "'A', 'b', 7", range(100, 300))
        prepare(server, "'again'", [1])
        server.sql("XA COMMIT 'again'; FLUSH BINARY LOGS")
        prepare(server, "'again'", [3])
        prepare(server, "'undone'", [-2])
        server.sql("XA START 'one'; INSERT INTO test.t VALUES (2, ''); XA END 'one'; XA COMMIT 'one' ONE PHASE")
        daemon.catch_up()
        daemon.stop()
        daemon.start(["--memory_limit=1M"])
        server.sql("XA ROLLBACK 'undone'; XA COMMIT 'again'")
        daemon.catch_up()
        daemon.stop(signal.SIGKILL)
        server.sql("XA COMMIT 'A', 'b', 7; XA COMMIT 'purged'; XA COMMIT 'before'")
        assert "XA COMMIT" in refusal(daemon)
        subcommand(daemon, "seek", "--skip")
        run_to_end(daemon)
        assert ids(daemon) == [1, 2, 3, *range(100, 300), 4]
        assert [m["data"]["id"] for m in daemon.messages() if m.get("commit")] == [1, 2, 3, 299, 4]


@pytest.mark.flavors("8.4", "mariadb")
def test_a_backward_seek_does_not_confuse_two_uses_of_an_xa_id(ready, server):
    prepare(server, "'k'", [1])
    between = server.position()
    server.sql("XA COMMIT 'k'")
    prepare(server, "'k'", [2])
    run_to_end(ready)
    subcommand(ready, "seek", f"--to={between}")
    server.sql("XA ROLLBACK 'k'")
    run_to_end(ready)
    assert ids(ready) == [1, 1]


def test_statement_dml_is_skipped_only_on_request_and_temporary_tables_never_count(ready, server, tmp_path):
    (tmp_path / "rows.txt").write_text("5\tloaded\n")
    with server.connect(database="test", local_infile=True) as session, session.cursor() as cursor:
        for statement in (
            "SET GLOBAL local_infile = ON",
            "SET binlog_format = STATEMENT",
            "CREATE TEMPORARY TABLE t (other INT)",
            "INSERT INTO t VALUES (1)",
            "ALTER TABLE t CHANGE other renamed INT",
            "DROP TABLE t",
            "SET binlog_format = ROW",
            "INSERT INTO t VALUES (1, '')",
            "SET binlog_format = STATEMENT",
            f"LOAD DATA LOCAL INFILE '{tmp_path}/rows.txt' INTO TABLE t",
            "SET binlog_format = ROW",
            "INSERT INTO t VALUES (2, '')",
        ):
            cursor.execute(statement)
    assert "`test`.`t`" in refusal(ready)
    assert ids(ready) == [1]
    run_to_end(ready, "--on_statement_dml=skip")
    assert ids(ready) == [1, 2]
    assert "Skipped a statement" in ready.log_text() and "Relearned" not in ready.log_text()


@pytest.mark.flavors("8.4")
@pytest.mark.parametrize("rest", ["`{}`", '`test`.`{}` WHERE p = "a"'])
def test_a_clients_delete_is_read_in_its_charset_though_it_is_valid_utf8(ready, server, rest):
    name = "\u76ee\u5f55"
    with server.connect(charset="gbk", database="test") as client:
        client.query(f"CREATE TABLE `{name}` (p TEXT)")
        client.query("SET binlog_format = STATEMENT")
        client.query("DELETE FROM " + rest.format(name))
    assert f"`test`.`{name}`" in refusal(ready, f"--filter=exclude: *.*, include: test.{name}")


@pytest.mark.flavors("5.7", "mariadb")
def test_a_memory_table_that_a_restart_emptied_counts_as_truncated(program, flavor, tmp_path):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        server.query("CREATE TABLE m (id INT) ENGINE = MEMORY")
        run_to_end(daemon)
        server.restart()
        server.sql("INSERT INTO test.m VALUES (1)")
        run_to_end(daemon, "--output_truncate=true")
        assert [m["type"] for m in daemon.messages()] == ["truncate", "insert"]


@pytest.mark.flavors("mariadb")
def test_gtid_domains_and_two_phase_alters(ready, server):
    flags = ["--gtid_mode=true", "--output_gtid_position=true"]
    for number, domain in enumerate([7, 0, 9, 7]):
        server.sql(f"SET gtid_domain_id = {domain}; INSERT INTO test.t VALUES ({number}, '')")
        run_to_end(ready, *flags)
    assert [m["gtid"].split("-")[0] for m in ready.messages()] == ["7", "0", "9", "7"]

    server.sql("SET binlog_alter_two_phase = ON; ALTER TABLE test.t CHANGE id body INT, CHANGE body id LONGTEXT")
    with pytest.raises(RuntimeError, match="Duplicate"):
        server.sql("SET binlog_alter_two_phase = ON; ALTER TABLE test.t ADD n INT NOT NULL DEFAULT 1 UNIQUE")
    server.query("INSERT INTO t VALUES (9, 'swapped')")
    run_to_end(ready, *flags)
    assert rows(ready)[4:] == [{"body": 9, "id": "swapped"}]
    assert " warning " not in ready.log_text()


@pytest.mark.flavors("mariadb")
def test_temporal_encodings_from_before_mysql_5_6(program, flavor, tmp_path):
    with Server(flavor, ["--mysql56-temporal-format=OFF"]) as server, Daemon(program, server, tmp_path) as daemon:
        kinds = {"TIME": "-100:2:3.456789", "DATETIME": "2024-5-6 7:8:9.987654", "TIMESTAMP": "2024-5-6 7:8:9.012"}
        columns = {f"{kind}{n}": (f"{kind}({n})", text) for kind, text in kinds.items() for n in range(7)}
        server.query("CREATE TABLE t ({})".format(",".join(f"{name} {kind}" for name, (kind, _) in columns.items())))
        run_to_end(daemon)
        server.query("INSERT INTO t VALUES ({})".format(",".join(f"'{text}'" for _, text in columns.values())))
        run_to_end(daemon)
        assert list(rows(daemon)[0].values()) == server.sql("SELECT * FROM test.t").rstrip("\n").split("\t")


@pytest.mark.flavors("mariadb")
def test_zero_positions_inside_transactions_as_mariadb_11_4_writes_them(program, flavor, tmp_path):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        server.query("CREATE TABLE t (id INT PRIMARY KEY)")
        run_to_end(daemon)
        start = server.position()
        server.sql("USE test; BEGIN; INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); COMMIT")
        events = events_since(server, start)
        for position, kind in events:
            if kind.startswith(("Annotate", "Table_map", "Write_rows")):
                rewrite_event(server, position, lambda event: event.__setitem__(slice(13, 17), bytes(4)))
        run_to_end(daemon, "--output_binlog_position=true")
        assert [m["position"] for m in daemon.messages()] == [at for at, kind in events if kind.startswith("Write")]
        assert saved_position(daemon) == server.position()


@pytest.mark.long
@pytest.mark.flavors("8.4", "mariadb")
def test_a_file_past_four_gibibytes(program, flavor, tmp_path):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        server.sql(
            "USE test; CREATE TABLE t (id INT PRIMARY KEY);"
            "CREATE TABLE ballast (id INT PRIMARY KEY, n INT, body LONGBLOB);"
            "INSERT INTO ballast VALUES (1, 0, REPEAT('x', 25000000))"
        )
        flags = ["--filter=exclude: test.ballast", "--output_binlog_position=true"]
        run_to_end(daemon, *flags)
        server.sql(
            f"USE test; BEGIN; {'UPDATE ballast SET n = n + 1;' * 88}"
            "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); COMMIT; INSERT INTO t VALUES (3)"
        )
        run_to_end(daemon, *flags)
        assert saved_position(daemon) == server.position()
        second = daemon.messages()[1]["position"]
        file, offset = second.split(":")
        assert int(offset) > 1 << 32
        dumped = subcommand(daemon, "dump", server.folder / file, *flags, login=False).stdout
        assert [json.loads(line) for line in dumped.splitlines()] == daemon.messages()[:2]
        run_to_end(daemon, *flags, f"--init_position={second}")
        assert ids(daemon) == [1, 2, 3, 2, 3]
