"""Changes that a server makes and never logs."""

import signal

import pytest
from steps import MINIMAL_LOGIN, add_minimal_account, ids, refusal, run_to_end, subcommand

from rig import Daemon, Server, wait_for


def check(daemon, *flags, status=0):
    login = [*daemon.server.login_flags()[:2], *MINIMAL_LOGIN]
    return subcommand(daemon, "check", *login, *flags, status=status, login=False).stdout


@pytest.fixture
def busy_source(flavor):
    """It is not shared, since MariaDB's GTIDs tell a stopped replica from a promoted one."""
    with Server(flavor) as server:
        if flavor == "mariadb":
            server.sql("SET gtid_seq_no = 1000; CREATE DATABASE earlier")
        yield server


@pytest.mark.flavors("8.4", "5.7", "mariadb")
@pytest.mark.long
def test_a_replica_that_does_not_log_its_updates_is_refused(program, flavor, busy_source, tmp_path):
    server = busy_source
    source, replica = ("REPLICATION SOURCE", "REPLICA") if flavor == "8.4" else ("MASTER", "SLAVE")
    word = source.split()[-1]
    file, offset = server.position().split(":")
    link = f"CHANGE {source} TO {word}_HOST = '127.0.0.1', {word}_PORT = {server.port}, {word}_USER = 'cdc',"
    link += f"{word}_PASSWORD = 'cdc', {word}_LOG_FILE = '{file}', {word}_LOG_POS = {offset}"
    link += ", GET_SOURCE_PUBLIC_KEY = 1" if flavor == "8.4" else ""
    setting = f"log_{replica.lower()}_updates=ON"
    with Server(flavor, ["--log-slave-updates=OFF"]) as writable, Daemon(program, writable, tmp_path) as daemon:
        add_minimal_account(writable)
        writable.query("CREATE TABLE t (id INT PRIMARY KEY)")
        daemon.start(MINIMAL_LOGIN)
        daemon.catch_up()
        writable.sql(f"{link}; START {replica}")
        assert daemon.wait() == 1 and setting in daemon.last_words()
        server.sql("CREATE TABLE test.replicated (id INT)")
        assert wait_for(lambda: writable.query("SHOW TABLES LIKE 'replicated'"))

        for _ in "running", "stopped":
            assert setting in refusal(daemon, *MINIMAL_LOGIN)
            assert setting in check(daemon, status=1)
            writable.query(f"STOP {replica}")
        assert "local_writes_only accepts" in check(daemon, "--local_writes_only")
        writable.query("INSERT INTO t VALUES (1)")
        run_to_end(daemon, *MINIMAL_LOGIN, "--local_writes_only")
        writable.sql(f"RESET {replica} ALL; INSERT INTO test.t VALUES (2)")
        run_to_end(daemon, *MINIMAL_LOGIN)
        assert ids(daemon) == [1, 2]


@pytest.mark.parametrize("flavor,setting", [("mariadb", "binlog_do_db=test"), ("8.4", "binlog_ignore_db=crm")])
def test_a_database_that_the_binlog_leaves_out_is_not_copied(program, flavor, setting, tmp_path):
    with Server(flavor, [f"--{setting}"]) as server, Daemon(program, server, tmp_path) as daemon:
        add_minimal_account(server)
        server.sql(
            "USE test; CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1);"
            "CREATE DATABASE crm; CREATE TABLE crm.contact (id INT PRIMARY KEY); INSERT INTO crm.contact VALUES (2)"
        )
        run_to_end(daemon, *MINIMAL_LOGIN, "--snapshot=initial")
        assert [m["data"] for m in daemon.messages() if m["data"]] == [{"id": 1}]
        assert f"`crm` is not copied, because {setting}" in daemon.log_text()
        assert setting in check(daemon)

        for rules in "exclude: *.*, include: crm.*", "include: crm.contact":
            assert setting in refusal(daemon, *MINIMAL_LOGIN, f"--filter={rules}")
            assert setting in check(daemon, f"--filter={rules}", status=1)
        config = tmp_path / "config.properties"
        config.write_text("filter=exclude: *.*, include: test.*")
        logged = len(daemon.log_text())
        daemon.start(MINIMAL_LOGIN)
        assert wait_for(lambda: "Reading" in daemon.log_text()[logged:])
        config.write_text("filter=include: crm.*")
        daemon.process.send_signal(signal.SIGHUP)
        assert wait_for(lambda: "stay as they were: The filter includes" in daemon.log_text())
        assert setting in subcommand(daemon, "bootstrap", "--table=crm.contact", status=1).stderr


@pytest.mark.flavors("8.4", "9")
def test_check_tells_whether_this_server_logs_cascades(server, daemon):
    add_minimal_account(server)
    server.sql(
        "USE test; CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1);"
        "CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);"
        "INSERT INTO child VALUES (1)"
    )
    run_to_end(daemon, *MINIMAL_LOGIN)
    server.query("DELETE FROM parent")
    run_to_end(daemon, *MINIMAL_LOGIN)
    is_logged = "child" in [m["table"] for m in daemon.messages()]
    assert is_logged == (server.flavor == "9")
    assert ("logs the rows that a cascade changes" in check(daemon)) == is_logged
    assert ("are not in the binlog" in check(daemon)) != is_logged


@pytest.mark.flavors("11.8")
def test_check_names_a_purge_by_size(program, flavor, tmp_path):
    with Server(flavor, ["--max-binlog-total-size=1M"]) as server, Daemon(program, server, tmp_path) as daemon:
        add_minimal_account(server)
        assert "max_binlog_total_size is 1048576" in check(daemon)
