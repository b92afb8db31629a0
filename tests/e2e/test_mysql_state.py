"""State in MySQL: its rule, taking over from Maxwell, and standbys."""

import json
import signal
import time

import pytest
from steps import MINIMAL_LOGIN, add_minimal_account, events_since, ids, refusal, rows, run_to_end, subcommand

from rig import FLAVORS, GTID_FLAVORS, ROOT, Daemon, Server, wait_for

IN_MYSQL = "--schema_database=maxwell"


def data(daemon, table="t"):
    return [message["data"] for message in daemon.messages() if message["table"] == table]


def test_the_state_is_found_again_without_a_directory(program, server, daemon, tmp_path):
    server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    run_to_end(daemon, IN_MYSQL)
    server.sql("USE test; INSERT INTO t VALUES (1); ALTER TABLE t ADD `é'` INT; INSERT INTO t VALUES (2, 2)")
    run_to_end(daemon, IN_MYSQL)
    server.sql("USE test; INSERT INTO t VALUES (3, 3); ALTER TABLE t DROP `é'`; INSERT INTO t VALUES (4)")
    with Daemon(program, server, tmp_path / "elsewhere") as other:
        run_to_end(other, "--max_schemas=2")
        assert rows(daemon) + rows(other) == [{"id": 1}, {"id": 2, "é'": 2}, {"id": 3, "é'": 3}, {"id": 4}]
        assert not (other.folder / "rowcast-state/state.db").exists()
    assert server.query("SELECT count(*) FROM maxwell.rowcast_versions") == [(2,)]
    server.query("UPDATE maxwell.rowcast_checkpoints SET format = 2")
    assert "newer version" in refusal(daemon)


@pytest.mark.flavors("9", "mariadb")
def test_idle_clients_stop_writing(program, server, daemon, tmp_path):
    with Daemon(program, server, tmp_path / "other") as other:
        for each, name in (daemon, "a"), (other, "b"):
            each.start([IN_MYSQL, f"--client_id={name}"])
            each.catch_up()

        def rests():
            before = server.position()
            time.sleep(1.2)
            return server.position() == before

        assert wait_for(rests, 10)
        assert daemon.lines() == other.lines() == []


@pytest.mark.flavors("8.4")
def test_local_state_never_moves_by_itself(server, daemon):
    server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    run_to_end(daemon)
    position = server.position()
    server.query("INSERT INTO t VALUES (1)")
    assert f"--init_position={position}" in refusal(daemon, IN_MYSQL)
    run_to_end(daemon, IN_MYSQL, f"--init_position={position}")
    assert ids(daemon) == [1]


@pytest.mark.sanitized
def test_a_row_in_the_bootstrap_table_starts_a_snapshot(server, daemon):
    server.sql("USE test; CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    daemon.start([IN_MYSQL, "--filter=exclude: maxwell.*"])
    daemon.catch_up()
    server.query(
        "INSERT INTO maxwell.bootstrap (database_name, table_name, client_id, started_at) VALUES"
        " ('test', 't', 'other', NULL), ('test', 't', 'maxwell', NOW() + INTERVAL 1 DAY),"
        " ('test', 't', 'maxwell', NULL)"
    )
    progress = (
        "SELECT id, inserted_rows, total_rows FROM maxwell.bootstrap WHERE is_complete AND completed_at >= started_at"
    )
    assert wait_for(lambda: server.query(progress))
    daemon.catch_up()
    assert server.query(progress) == [(3, 2, 2)]
    assert [m["type"] for m in daemon.messages()] == [
        *["insert"] * 3,
        *("bootstrap-start", "bootstrap-insert", "bootstrap-insert", "bootstrap-complete"),
    ]


@pytest.mark.flavors("8.4")
def test_each_role_has_a_server_of_its_own(program, servers, server, daemon):
    with Server("mariadb") as keeper:
        server.query("CREATE TABLE t (id INT PRIMARY KEY)")
        flags = [IN_MYSQL, f"--port={keeper.port}"]
        for role in "replication", "schema":
            flags += [flag.replace("--", f"--{role}_") for flag in server.login_flags()]
        daemon.start(flags)
        daemon.catch_up()
        keeper.restart()
        server.query("INSERT INTO t VALUES (1)")
        daemon.catch_up()
        assert daemon.stop() == 0
        server.query("INSERT INTO t VALUES (2)")
        run_to_end(daemon, *flags)
        assert ids(daemon) == [1, 2]
        assert server.query("SHOW DATABASES LIKE 'maxwell'") == []


def executed_gtids(server):
    return server.query(f"SELECT @@GLOBAL.{'gtid_binlog_pos' if server.mariadb else 'gtid_executed'}")[0][0]


@pytest.mark.parametrize(
    "flavor,by_gtid", [*((each, False) for each in FLAVORS), *((each, True) for each in GTID_FLAVORS)]
)
def test_taking_over_from_maxwell(server, daemon, by_gtid):
    """Maxwell's tables as it leaves them: a snapshot, a delta, and the offset of its last row's XID event."""
    server.sql((ROOT / "tests/e2e/maxwell-tables.sql").read_text())
    server.query(
        "CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, e ENUM('a', 'b'), at DATETIME(3), s CHAR(3) CHARSET latin1)"
    )
    server_id = server.query("SELECT @@server_id")[0][0]
    record = "INSERT INTO maxwell.schemas VALUES (%s, %s, %s, 0, %s, %s, %s, %s, 4, 0)"
    server.query(record, 1, *server.position().split(":"), executed_gtids(server), None, None, server_id)
    server.sql(
        "USE maxwell; INSERT INTO `databases` VALUES (5, 1, 'test', 'utf8mb4');"
        "INSERT INTO `tables` VALUES (7, 1, 5, 't', 'utf8mb4', 'id');"
        "INSERT INTO `columns` VALUES (1, 1, 7, 'id', NULL, 'int', 0, NULL, NULL),"
        """(2, 1, 7, 'e', NULL, 'enum', 0, '["a","b"]', NULL), (3, 1, 7, 'at', NULL, 'datetime', 0, NULL, 3),"""
        "(4, 1, 7, 's', 'cp1251', 'char', 0, NULL, NULL)"  # A charset that Maxwell has got wrong.
    )
    created_at = server.position()
    server.query("CREATE TABLE u (k BINARY(2) PRIMARY KEY, d DECIMAL(5, 2))")
    columns = [{"type": "binary", "name": "k", "charset": "binary"}, {"type": "decimal", "name": "d"}]
    definition = {"database": "test", "charset": "utf8mb4", "table": "u", "primary-key": ["k"], "columns": columns}
    delta = json.dumps([{"type": "table-create", "database": "test", "table": "u", "def": definition}])
    server.query(record, 2, *created_at.split(":"), executed_gtids(server), 1, delta, server_id)

    before, gtids = server.position(), executed_gtids(server)
    server.query("INSERT INTO t (id) VALUES (1)")
    [offset] = [place for place, kind in events_since(server, before) if kind == "Xid"]
    gtids = executed_gtids(server) if server.mariadb else gtids
    position = (0 if by_gtid else server_id, *offset.split(":"), gtids)
    server.query("INSERT INTO maxwell.positions VALUES (%s, %s, %s, %s, 'maxwell', 5)", *position)
    server.sql(
        "USE test; INSERT INTO t VALUES (4000000000, 'b', '2020-01-02 03:04:05.678', 'é');"
        "INSERT INTO u VALUES ('a', 1.5);"
        "ALTER TABLE t DROP e, ADD n INT FIRST; INSERT INTO t (id, n) VALUES (3, 3); DROP TABLE u"
    )
    checksums = server.query("CHECKSUM TABLE maxwell.positions, maxwell.schemas")

    run_to_end(daemon, f"--gtid_mode={by_gtid}", "--output_ddl", "--filter=exclude: sync.*")
    assert [m.get("data", m["type"]) for m in daemon.messages()] == [
        {"id": 4000000000, "e": "b", "at": "2020-01-02 03:04:05.678", "s": "é"},
        {"k": "YQA=", "d": 1.5},
        "table-alter",
        {"n": 3, "id": 3, "at": None, "s": None},
        "table-drop",
    ]
    assert server.query("CHECKSUM TABLE maxwell.positions, maxwell.schemas") == checksums
    assert json.loads(subcommand(daemon, "status", "--json").stdout)["source"]["lag_seconds"] == 0


def leave_maxwells_position(server, heartbeat):
    server.sql((ROOT / "tests/e2e/maxwell-tables.sql").read_text())
    server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    server.query("INSERT INTO t VALUES (0)")
    server.query("INSERT INTO maxwell.heartbeats VALUES (@@server_id, 'maxwell', %s)", heartbeat)
    position = (*server.position().split(":"), heartbeat)
    server.query("INSERT INTO maxwell.positions VALUES (@@server_id, %s, %s, NULL, 'maxwell', %s)", *position)
    server.query("INSERT INTO t VALUES (1)")


@pytest.mark.flavors("8.4", "mariadb")
@pytest.mark.parametrize("flags", [[], [IN_MYSQL]], ids=["found", "named"])
def test_an_account_that_only_reads_takes_over_into_the_directory(server, daemon, flags):
    add_minimal_account(server)
    leave_maxwells_position(server, 5)
    server.query("INSERT INTO maxwell.bootstrap (database_name, table_name, where_clause) VALUES ('test', 't', 'id=0')")
    assert "takes over Maxwell's" in subcommand(daemon, "check").stdout
    run_to_end(daemon, *MINIMAL_LOGIN, *flags)
    assert (daemon.folder / "rowcast-state/state.db").exists()
    server.sql("UPDATE maxwell.heartbeats SET heartbeat = 6; INSERT INTO test.t VALUES (2)")
    run_to_end(daemon, *MINIMAL_LOGIN, *flags)
    delivered = [(m["table"], m["type"], m["data"].get("id")) for m in daemon.messages() if m["data"]]
    assert [each for each in delivered if each[0] != "bootstrap"] in (
        [("t", "insert", 1), ("t", "bootstrap-insert", 0), ("t", "insert", 2)],
        [("t", "bootstrap-insert", 0), ("t", "insert", 1), ("t", "insert", 2)],
    )


@pytest.mark.flavors("mariadb")
def test_a_takeover_waits_until_maxwell_has_stopped(server, daemon):
    add_minimal_account(server)
    leave_maxwells_position(server, int(time.time() * 1000))
    daemon.start(MINIMAL_LOGIN)

    def beats_until_noticed():
        server.query("UPDATE maxwell.heartbeats SET heartbeat = heartbeat + 1")
        return "Maxwell is still running" in daemon.log_text()

    assert wait_for(beats_until_noticed)
    assert daemon.lines() == []
    server.query("UPDATE maxwell.positions SET binlog_position = %s", server.position().split(":")[1])
    server.query("INSERT INTO t VALUES (2)")
    daemon.catch_up()
    assert ids(daemon) == [2]


@pytest.mark.flavors("8.4", "mariadb")
def test_a_saved_position_counts_though_it_cannot_be_written(program, flavor, tmp_path):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        add_minimal_account(server)
        server.sql("CREATE TABLE test.t (id INT PRIMARY KEY); GRANT ALL ON maxwell.* TO reader")
        run_to_end(daemon, *MINIMAL_LOGIN, IN_MYSQL)
        server.sql("INSERT INTO test.t VALUES (1); REVOKE ALL ON maxwell.* FROM reader")
        assert "GRANT ALL ON `maxwell`.*" in refusal(daemon, *MINIMAL_LOGIN)
        server.sql("GRANT ALL ON maxwell.* TO reader")
        server.sql("SET GLOBAL read_only = 1 /*!50708 , GLOBAL super_read_only = 1 */")
        assert "read-only" in refusal(daemon, *MINIMAL_LOGIN, "--stop_at_end")
        daemon.start(MINIMAL_LOGIN)
        assert wait_for(lambda: "rowcast waits" in daemon.log_text())
        server.query("SET GLOBAL read_only = 0")
        daemon.catch_up()
        assert ids(daemon) == [1]
        assert not (daemon.folder / "rowcast-state/state.db").exists()


@pytest.mark.flavors("mariadb")
def test_a_directory_without_a_position_does_not_hide_the_one_in_mysql(server, daemon):
    server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    assert "purged" in refusal(daemon, "--init_position=binlog.900000:4", status=2)
    assert (daemon.folder / "rowcast-state/state.db").exists()
    run_to_end(daemon, IN_MYSQL)
    server.query("INSERT INTO t VALUES (1)")
    run_to_end(daemon)
    assert ids(daemon) == [1]


@pytest.mark.flavors("8.4")
def test_maxwells_offset_on_another_server_is_refused(server, daemon):
    server.sql((ROOT / "tests/e2e/maxwell-tables.sql").read_text())
    server.query("INSERT INTO maxwell.positions VALUES (4000000000, 'binlog.000001', 4, NULL, 'maxwell', 5)")
    assert "server_id 4000000000" in refusal(daemon, status=2)


@pytest.mark.flavors("8.4", "mariadb")
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.sanitized
def test_a_standby_takes_over(program, server, daemon, tmp_path, blow):
    server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    daemon.start(["--ha"])
    daemon.catch_up()
    with Daemon(program, server, tmp_path / "standby") as standby:
        assert "Another rowcast is running" in refusal(standby)
        standby.start(["--ha"])
        assert wait_for(lambda: "Standing by" in standby.log_text())
        daemon.process.send_signal(blow)
        server.query("INSERT INTO t VALUES (1)")
        standby.catch_up()
        assert standby.stop() == 0
        saved = server.query("SELECT * FROM maxwell.rowcast_checkpoints")
        server.query("INSERT INTO t VALUES (2)")
        if blow == signal.SIGSTOP:
            daemon.process.send_signal(signal.SIGCONT)
            assert daemon.wait() == 1 and "has taken over" in daemon.last_words()
        assert server.query("SELECT * FROM maxwell.rowcast_checkpoints") == saved
        assert (data(daemon), data(standby)) == ([], [{"id": 1}])
