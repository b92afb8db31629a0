"""Each fault gets one message with its cause and fix, the right exit status, and an unchanged position."""

import resource

import pytest
from steps import events_since, ids, refusal, rewrite_event, run_to_end, saved_position, state, subcommand

from rig import Daemon, Server


@pytest.fixture
def behind(daemon, server):
    """A stopped daemon that has one row to catch up on, and still gets it afterwards."""
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body LONGTEXT)")
    run_to_end(daemon)
    server.query("INSERT INTO t VALUES (1, REPEAT('x', 3000000))")
    yield daemon
    run_to_end(daemon)
    assert ids(daemon) == [1]


def test_a_wrong_password_and_missing_grants(behind, server):
    message = refusal(behind, "--password=not-the-Secret")
    assert "Access denied" in message and "password" in message and "Secret" not in behind.log_text()
    for granted, missing in ("CLIENT", "SLAVE"), ("SLAVE", "CLIENT"):
        server.sql(
            "DROP USER IF EXISTS part; CREATE USER part IDENTIFIED BY 'part';"
            f"GRANT SELECT, REPLICATION {granted} ON *.* TO part"
        )
        assert f"GRANT REPLICATION {missing}" in refusal(behind, "--user=part", "--password=part", status=2)


def test_a_first_start_without_select(daemon, server):
    server.sql(
        "DROP USER IF EXISTS blind; CREATE USER blind IDENTIFIED BY 'blind';"
        "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO blind"
    )
    assert "GRANT SELECT" in refusal(daemon, "--user=blind", "--password=blind")


@pytest.mark.flavors("8.4")
def test_bad_options(behind):
    for flag, word in {
        "--filter=exclude test.t*": "filter",
        "--memory_limit=lots": "memory_limit",
        "--init_position=nowhere": "FILE:OFFSET",
        "--client_id=other": "state_dir",
        "--output_file=missing/out": "missing/out",
    }.items():
        assert word in refusal(behind, flag)
    assert "16" in refusal(behind, "--encrypt=all", "--secret_key=short")
    assert "purged" in refusal(behind, "--init_position=binlog.900000:4", status=2)


@pytest.mark.flavors("8.4")
def test_a_full_disk(behind):
    assert "disk is full" in refusal(behind, "--output_file=/dev/full")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        assert "spill file" in refusal(behind, "--memory_limit=1M")
        assert "out.jsonl" in refusal(behind)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.flavors("8.4")
def test_a_checkpoint_from_a_newer_version_touches_no_destination(daemon):
    run_to_end(daemon)
    with state(daemon) as database:
        database.execute("UPDATE checkpoint SET checkpoint = json_set(checkpoint, '$.format', 99)")
    assert "newer version" in refusal(daemon, "--output_file=untouched")
    assert not (daemon.folder / "untouched").exists()


@pytest.mark.flavors("8.4")
def test_a_state_directory_in_use_or_from_a_newer_version(behind, program, server):
    with state(behind) as database:
        database.execute("PRAGMA user_version = 2")
        assert "newer version" in refusal(behind)
        database.execute("PRAGMA user_version = 1")
    with Daemon(program, server, behind.folder) as first:
        first.start()
        first.catch_up()
        assert "in use" in refusal(behind)
        assert "in use" in subcommand(behind, "seek", "--to=1h", status=1).stderr


@pytest.mark.flavors("5.7", "8.4", "mariadb")
def test_server_settings_and_a_reset_binlog(program, flavor, tmp_path):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        run_to_end(daemon)
        saved = saved_position(daemon)
        server.sql("SET GLOBAL binlog_format = MIXED")
        assert "binlog_format=ROW" in refusal(daemon)
        server.sql("SET GLOBAL binlog_format = ROW")
        if not server.mariadb:
            assert "gtid_mode" in refusal(daemon, "--gtid_mode=true")

        # The new file has the old one's name, and grows past the saved offset.
        server.sql(f"DO SLEEP(1.1); RESET {'BINARY LOGS AND GTIDS' if flavor == '8.4' else 'MASTER'}")
        while server.position().split(":")[0] < saved.split(":")[0]:
            server.sql("FLUSH BINARY LOGS")
        server.sql("CREATE TABLE test.t (id INT, body TEXT); INSERT INTO test.t VALUES (1, REPEAT('x', 9000))")
        assert "reset" in refusal(daemon, status=2)
        assert saved_position(daemon) == saved
        subcommand(daemon, "seek", f"--to={saved.split(':')[0]}:4")
        run_to_end(daemon)
        assert ids(daemon) == [1]

        server.restart(["--skip-log-bin"])
        assert "log_bin" in refusal(daemon)


@pytest.mark.flavors("mariadb")
def test_a_reset_binlog_that_uses_the_same_gtids_again(program, flavor, tmp_path):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        server.sql("RESET MASTER; CREATE TABLE test.t (id INT)")
        run_to_end(daemon, "--gtid_mode=true")
        server.sql("DO SLEEP(1.1); RESET MASTER;" + "INSERT INTO test.t VALUES (1);" * 3)
        assert "reset" in refusal(daemon, "--gtid_mode=true", status=2)


def set_type(code):
    return lambda event: event.__setitem__(4, code)


def make_incident(event):
    event[4] = 26
    event[19:26] = b"\x01\x00\x04lost"


@pytest.mark.flavors("8.4", "mariadb")
@pytest.mark.parametrize(
    ("change", "mend", "cause"),
    [
        (lambda event: event.__setitem__(-5, 0x55), False, "checksum"),
        (set_type(150), True, "unknown type 150"),
        (set_type(172), True, "binlog_row_event_fragment_threshold"),
        (make_incident, True, "incident"),
    ],
    ids=["checksum", "unknown", "partial-row", "incident"],
)
def test_an_event_that_cannot_be_delivered_stops_at_its_transaction(program, flavor, tmp_path, change, mend, cause):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        server.query("CREATE TABLE t (id INT PRIMARY KEY)")
        run_to_end(daemon)
        server.query("INSERT INTO t VALUES (1)")
        before = server.position()
        server.query("INSERT INTO t VALUES (2)")
        event = next(at for at, kind in events_since(server, before) if kind.startswith("Write_rows"))
        server.sql("INSERT INTO test.t VALUES (3); FLUSH BINARY LOGS")
        rewrite_event(server, event, change, mend)

        for _ in range(2):
            message = refusal(daemon)
            assert cause in message and event in message and "seek" in message
            assert (ids(daemon), saved_position(daemon)) == ([1], before)
        for source in [], [server.folder / event.split(":")[0]]:
            message = subcommand(daemon, "dump", *source, status=1).stderr
            assert cause in message and "seek" not in message
        subcommand(daemon, "seek", "--skip")
        run_to_end(daemon)
        assert ids(daemon) == [1, 3]
