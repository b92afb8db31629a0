"""Where the daemon starts, what it saves, and how an operator moves it."""

import json
import os
import signal
import subprocess
import time

import pytest
from steps import (
    MINIMAL_LOGIN,
    add_minimal_account,
    events_since,
    ids,
    refusal,
    rows,
    run_to_end,
    saved_position,
    state,
    subcommand,
)

from rig import Daemon, Server, wait_for

one_server = pytest.mark.flavors("8.4")
both_families = pytest.mark.flavors("8.4", "mariadb")


@pytest.fixture
def start(server):
    """The position just after the table t was made."""
    server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    return server.position()


def test_a_start_at_every_event_of_a_transaction(program, server, start, tmp_path):
    server.sql("USE test; BEGIN; INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); COMMIT; INSERT INTO t VALUES (3)")
    expected = [1, 2, 3]
    for position, kind in events_since(server, start):
        with Daemon(program, server, tmp_path / position) as daemon:
            run_to_end(daemon, f"--init_position={position}:0")
            assert ids(daemon) == expected, kind
            assert [m["data"]["id"] for m in daemon.messages() if m.get("commit")] == [i for i in expected if i > 1]
        if kind.startswith("Write_rows"):
            expected.pop(0)


@both_families
@pytest.mark.parametrize("flavor", ["8.4", *(pytest.param(each, marks=pytest.mark.long) for each in ("8.0", "9"))])
@pytest.mark.parametrize("place", [None, 0, 2, 4])
def test_a_first_start_finds_ddl_anywhere_in_a_backlog_of_large_events(daemon, server, place):
    server.query("CREATE TABLE wide (id INT PRIMARY KEY, old_name LONGTEXT)")
    position = server.position()
    server.query("INSERT INTO wide VALUES (0, '')")
    for step in range(5):
        server.query(f"CREATE TABLE other_{step} (body LONGTEXT)" if step % 2 else "FLUSH BINARY LOGS")
        if step == place:
            server.query("ALTER TABLE wide RENAME COLUMN old_name TO new_name")
        for row in range(1, 4 * (step < 4)):
            server.query(f"INSERT INTO wide VALUES ({10 * step + row}, REPEAT('x', 3000000))")
    flags = [f"--init_position={position}", "--exclude_columns=/name/", *MINIMAL_LOGIN]
    add_minimal_account(server)
    if place is None:
        run_to_end(daemon, *flags)
        assert len(daemon.messages()) == 13
    else:
        assert "`test`.`wide`" in refusal(daemon, *flags)
        assert daemon.messages() == []


def test_init_position_applies_once_and_replay_saves_nothing(daemon, server, start):
    run_to_end(daemon)
    server.query("INSERT INTO t VALUES (1)")
    second = server.position()
    server.sql("USE test; INSERT INTO t VALUES (2); ALTER TABLE t CHANGE id renamed INT")
    for _ in range(2):
        run_to_end(daemon, f"--init_position={start}")
    assert ids(daemon) == [1, 2]
    run_to_end(daemon, f"--init_position={second}")
    assert ids(daemon) == [1, 2, 2]

    saved = saved_position(daemon)
    server.query("INSERT INTO t VALUES (3)")
    run_to_end(daemon, f"--init_position={second}", "--replay")
    assert rows(daemon)[3:] == [{"id": 2}, {"renamed": 3}]
    assert saved_position(daemon) == saved
    file, offset = second.split(":")
    assert "No event starts" in refusal(daemon, f"--init_position={file}:{int(offset) + 3}", status=2)


@both_families
def test_recapture_schema_learns_what_the_binlog_never_told(daemon, server, start):
    run_to_end(daemon)
    server.sql("USE test; SET sql_log_bin = 0; ALTER TABLE t CHANGE id renamed INT; SET sql_log_bin = 1")
    server.query("INSERT INTO t VALUES (1)")
    run_to_end(daemon, "--recapture_schema")
    assert rows(daemon) == [{"renamed": 1}]


@one_server
def test_the_position_follows_filtered_traffic_and_rotations(daemon, server, start):
    daemon.start(["--filter=exclude: test.t"])
    daemon.catch_up()
    server.sql("INSERT INTO test.t VALUES (1); FLUSH BINARY LOGS")
    assert wait_for(lambda: saved_position(daemon) == server.position())
    assert daemon.stop() == 0
    assert daemon.lines() == []


def lose_the_last_checkpoint(daemon, server, *flags):
    """Leaves what a crash does: the rows 1 to 3 are in the file, and the checkpoint is before them."""
    run_to_end(daemon, *flags)
    with state(daemon) as database:
        saved = database.execute("SELECT checkpoint FROM checkpoint").fetchone()
        server.query("INSERT INTO t VALUES (1), (2), (3)")
        run_to_end(daemon, *flags)
        database.execute("UPDATE checkpoint SET checkpoint = ?", saved)


@one_server
@pytest.mark.parametrize(
    "flags",
    [[], ["--output_push_timestamp=true", "--output_records=true"], ["--encrypt=all", "--secret_key=0123456789abcdef"]],
    ids=["plain", "clocks", "ivs"],
)
def test_whole_lines_stay_and_only_a_torn_one_is_written_again(daemon, server, start, flags):
    lose_the_last_checkpoint(daemon, server, *flags)
    written = daemon.lines()
    daemon.output.write_bytes(daemon.output.read_bytes()[:-9])
    run_to_end(daemon, *flags)
    assert daemon.lines()[:2] == written[:2]
    assert len(daemon.messages()) == 3
    assert " warning " not in daemon.log_text()


@one_server
def test_lines_that_no_replay_brings_do_not_make_a_second_crash_repeat(program, daemon, server, start):
    """A snapshot's chunk leaves such lines if the crash comes before its checkpoint."""
    run_to_end(daemon)
    with daemon.output.open("a") as output:
        print('{"database":"test","table":"t","type":"bootstrap-insert","data":{"id":9}}', file=output)
    server.query("INSERT INTO t VALUES (1), (2)")
    daemon.program = program.with_name("rowcast-failpoints")
    daemon.start(["--stop_at_end"], {"ROWCAST_FAILPOINT": "committed:2"})
    assert daemon.wait() == -signal.SIGKILL
    assert ids(daemon) == [9, 1, 2]
    run_to_end(daemon)
    assert ids(daemon) == [9, 1, 2]


@one_server
def test_lines_are_never_skipped_by_count(daemon, server, start):
    lose_the_last_checkpoint(daemon, server)
    daemon.output.write_text(daemon.output.read_text().replace('"id":2', '"id":9'))
    run_to_end(daemon)
    assert ids(daemon) == [1, 9, 3, 2, 3]
    assert "does not match" in daemon.log_text()


@one_server
def test_sighup_reopens_the_file(daemon, server, start):
    daemon.start()
    daemon.catch_up()
    server.query("INSERT INTO t VALUES (1)")
    daemon.catch_up()
    rotated = daemon.output.rename(daemon.folder / "rotated")
    daemon.process.send_signal(signal.SIGHUP)
    assert wait_for(daemon.output.exists)
    server.query("INSERT INTO t VALUES (2)")
    daemon.catch_up()
    daemon.stop(signal.SIGKILL)
    run_to_end(daemon)
    assert ids(daemon) == [2]
    assert '{"id":1}' in rotated.read_text() and '{"id":2}' not in rotated.read_text()

    daemon.output.write_text("")
    run_to_end(daemon)
    assert "rotated" in daemon.log_text()


@one_server
def test_sigterm_inside_a_large_transaction_repeats_nothing_on_stdout(program, server, tmp_path):
    server.query("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, body TEXT)")
    command = [program, *server.login_flags(), f"--init_position={server.position()}", "--stop_at_end"]
    command.append("--memory_limit=1M")  # Otherwise the whole transaction fits in the writer's buffers.
    server.query("INSERT INTO t (body) VALUES " + ",".join(["(REPEAT('x', 9000))"] * 1000))
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, bufsize=0) as first:
        output = first.stdout.read(1)
        first.terminate()
        time.sleep(0.5)  # Lets the signal arrive while the pipe holds it up.
        output += first.stdout.readall()
    assert first.returncode == 0 and output.count(b"\n") < 1000
    output += subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout
    messages = [json.loads(line) for line in output.splitlines()]
    assert [m["data"]["id"] for m in messages] == list(range(1, 1001))
    assert [m.get("xoffset") for m in messages] == [*range(999), None]


@both_families
def test_seek_skip_steps_over_the_one_transaction_that_stopped_it(daemon, server, start):
    run_to_end(daemon)
    assert "nothing to skip" in subcommand(daemon, "seek", "--skip", status=1).stderr
    server.sql(
        "USE test; INSERT INTO t VALUES (1); SET binlog_format = STATEMENT; INSERT INTO t VALUES (2);"
        "SET binlog_format = ROW; INSERT INTO t VALUES (3)"
    )
    assert "statement format" in refusal(daemon)
    assert "INSERT INTO t VALUES (2)" in subcommand(daemon, "seek", "--skip").stdout
    run_to_end(daemon)
    assert ids(daemon) == [1, 3]


@both_families
def test_seek_takes_the_schema_along_in_both_directions(daemon, server, start):
    run_to_end(daemon)
    server.sql("USE test; INSERT INTO t VALUES (1), (2); FLUSH BINARY LOGS; ALTER TABLE t CHANGE id second INT")
    middle = server.position()
    server.sql("USE test; INSERT INTO t VALUES (3); ALTER TABLE t CHANGE second third INT")
    report = subcommand(daemon, "seek", f"--to={middle}").stdout
    assert "`test`.`t`: rows inserted 2" in report and "CHANGE id second" in report
    run_to_end(daemon)
    assert rows(daemon) == [{"second": 3}]
    assert "delivered again" in subcommand(daemon, "seek", f"--to={start}").stdout
    run_to_end(daemon)
    assert rows(daemon)[1:] == [{"id": 1}, {"id": 2}, {"second": 3}]


@both_families
def test_a_rewind_to_before_the_first_start_keeps_what_was_known(daemon, server, start):
    server.query("INSERT INTO t VALUES (1)")
    run_to_end(daemon)
    server.sql("USE test; INSERT INTO t VALUES (2); ALTER TABLE t CHANGE id renamed INT; INSERT INTO t VALUES (3)")
    run_to_end(daemon)
    run_to_end(daemon, f"--init_position={start}")
    assert rows(daemon)[2:] == [{"id": 1}, {"id": 2}, {"renamed": 3}]


@pytest.mark.flavors("mariadb")
@pytest.mark.parametrize("kept_bytes", [0, 9], ids=["between-events", "inside-an-event"])
def test_a_transaction_torn_by_a_server_crash_is_no_dead_end(program, flavor, tmp_path, kept_bytes):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        server.query("CREATE TABLE t (id INT PRIMARY KEY)")
        run_to_end(daemon)
        before = server.position()
        server.query("INSERT INTO t VALUES (1)")
        file, offset = next(at for at, kind in events_since(server, before) if kind == "Xid").split(":")
        server.halt(crash=True)
        os.truncate(server.folder / file, int(offset) + kept_bytes)
        server.restart()
        if kept_bytes:
            assert "seek --to" in refusal(daemon, status=2)
            subcommand(daemon, "seek", f"--to={server.position()}")
        run_to_end(daemon)
        server.sql("INSERT INTO test.t VALUES (2)")
        run_to_end(daemon)
        assert ids(daemon) == [2]


@one_server
def test_turning_gtid_mode_on_keeps_the_gtids_of_a_restored_backup(program, flavor, tmp_path):
    with (
        Server(flavor, ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]) as server,
        Daemon(program, server, tmp_path) as daemon,
    ):
        server.query("SET GLOBAL gtid_purged = '+aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa:1-9'")
        server.query("CREATE TABLE t (id INT PRIMARY KEY)")
        run_to_end(daemon)
        for row in range(3):
            server.sql(f"FLUSH BINARY LOGS; INSERT INTO test.t VALUES ({row})")
            run_to_end(daemon, f"--gtid_mode={row > 0}")
        assert ids(daemon) == [0, 1, 2]
        mistyped = "--to=bbbbbbbb-aaaa-aaaa-aaaa-aaaaaaaaaaaa:1"
        assert "not executed" in subcommand(daemon, "seek", mistyped, "--gtid_mode=true", status=2).stderr


@both_families
def test_seek_by_gtid_and_past_a_purge(program, flavor, tmp_path):
    mariadb = flavor == "mariadb"
    with (
        Server(flavor, [] if mariadb else ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]) as server,
        Daemon(program, server, tmp_path) as daemon,
    ):
        server.query("CREATE TABLE t (id INT PRIMARY KEY)")
        run_to_end(daemon, "--gtid_mode=true")
        server.query("INSERT INTO t VALUES (1)")
        [(gtids,)] = server.query("SELECT @@gtid_binlog_pos" if mariadb else "SELECT @@gtid_executed")
        server.query("INSERT INTO t VALUES (2)")
        subcommand(daemon, "seek", f"--to={gtids}", "--gtid_mode=true")
        run_to_end(daemon, "--gtid_mode=true")

        server.sql("USE test; INSERT INTO t VALUES (3); ALTER TABLE t CHANGE id renamed INT; FLUSH BINARY LOGS")
        file = server.position().split(":")[0]
        server.query("INSERT INTO t VALUES (4)")
        assert wait_for(lambda: server.sql(f"PURGE BINARY LOGS TO '{file}'; SHOW BINARY LOGS").startswith(file))
        assert "purged" in refusal(daemon, "--gtid_mode=true", status=2)
        assert "Cannot list" in subcommand(daemon, "seek", f"--to={file}:4", "--gtid_mode=true").stdout
        run_to_end(daemon, "--gtid_mode=true")
        run_to_end(daemon, "--gtid_mode=true")
        assert rows(daemon) == [{"id": 2}, {"renamed": 4}]


@one_server
def test_old_schema_versions_are_dropped(daemon, server, start):
    run_to_end(daemon)
    server.sql("".join(f"ALTER TABLE test.t ADD c{n} INT DEFAULT {n};" for n in range(10)))
    run_to_end(daemon, "--max_schemas=3")
    with state(daemon) as database:
        assert database.execute("SELECT count(*) FROM versions").fetchone() == (3,)
        assert database.execute("SELECT count(*) FROM definitions WHERE table_name = 't'").fetchone() == (3,)
    server.query("INSERT INTO t (id) VALUES (1)")
    run_to_end(daemon, "--max_schemas=3")
    assert rows(daemon) == [{"id": 1} | {f"c{n}": n for n in range(10)}]
    assert "Relearned" not in daemon.log_text()
