"""rowcast check."""

import json
import re
import subprocess
import uuid

import pytest

from rig import Daemon, Server, free_port, wait_for

on_one_server = pytest.mark.flavors("8.4")


def check(daemon, *flags):
    """The findings that are not ok. The exit status must agree with them."""
    given = {flag.split("=")[0] for flag in flags}
    login = [flag for flag in daemon.server.login_flags() if flag.split("=")[0] not in given]
    command = [daemon.program, "check", "--json", *login, *flags]
    done = subprocess.run(command, cwd=daemon.folder, capture_output=True, text=True, timeout=120)
    assert done.stdout, done.stderr
    findings = json.loads(done.stdout)["findings"]
    assert done.returncode == any(each["result"] == "error" for each in findings)
    assert "s3cret" not in done.stdout + done.stderr
    return [each for each in findings if each["result"] != "ok"]


def errors(daemon, *flags):
    return [each for each in check(daemon, *flags) if each["result"] == "error"]


def apply_fixes(server, findings):
    for each in findings:
        if statement := re.match(r"(SET|GRANT|ALTER|CALL) [^;]*", each["fix"] or ""):
            server.query(statement[0])


def test_its_fixes_make_a_bad_server_stream(program, flavor, tmp_path):
    expiry = "--expire-logs-days=1" if flavor == "5.7" else "--binlog-expire-logs-seconds=60"
    with (
        Server(flavor, ["--binlog-format=MIXED", "--binlog-row-image=MINIMAL", expiry]) as server,
        Daemon(program, server, tmp_path) as daemon,
    ):
        server.query("CREATE USER weak IDENTIFIED BY 's3cret'")
        server.query("CREATE TABLE parent (id INT NOT NULL, UNIQUE (id))")
        server.query("CREATE TABLE `key less` (a INT, UNIQUE (a))")
        server.query(
            "CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE)"
        )
        server.query("REVOKE ALL, GRANT OPTION FROM weak")
        login = ["--user=weak", "--password=s3cret", "--schema_database=own_state"]
        found = errors(daemon, *login)
        assert [each["subject"] for each in found] == ["binlog", "grants", "grants", "grants", "state"]
        apply_fixes(server, found)

        found = check(daemon, *login)
        assert {each["result"] for each in found} == {"warning"}
        subjects = {each["subject"] for each in found}
        assert subjects >= {"row image", "tls", "gtid", "tables"} | (set() if flavor == "5.7" else {"retention"})
        # MySQL 9 logs cascades, and MariaDB shows no foreign keys to an account that only reads.
        assert ("foreign keys" in subjects) == (flavor != "9" and not server.mariadb)
        assert ("foreign keys" in {each["subject"] for each in check(daemon)}) == (flavor != "9")
        assert [each["finding"].split(" has")[0] for each in found if each["subject"] == "tables"] == [
            "`test`.`key less`"
        ]
        apply_fixes(server, found)
        assert {each["subject"] for each in check(daemon, *login, "--filter=exclude: test.child")} == {"tls", "gtid"}

        server.reset()
        daemon.start(login)
        daemon.catch_up()
        assert not errors(daemon, *login)


@on_one_server
def test_no_binlog_no_server_and_a_wrong_password(program, flavor, tmp_path):
    with Server(flavor, ["--skip-log-bin"]) as server, Daemon(program, server, tmp_path) as daemon:
        assert [each["finding"][:14] for each in errors(daemon)] == ["log_bin is OFF"]
        assert "Access denied" in errors(daemon, "--password=s3cret")[0]["finding"]
        assert errors(daemon, f"--port={free_port()}")[0]["subject"] == "server"


@on_one_server
def test_the_state_and_the_position(program, flavor, tmp_path):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        assert not errors(daemon, f"--host=127.0.0.1:{free_port()},127.0.0.1")
        assert not (tmp_path / "rowcast-state").exists()
        assert "tls" not in str(check(daemon, "--ssl=VERIFY_CA", f"--ssl_ca={server.folder}/ca.pem"))
        assert [each["subject"] for each in errors(daemon, "--gtid_mode")] == ["gtid"]
        assert [each["subject"] for each in errors(daemon, "--state_dir=log/state")] == ["state"]
        assert "mkdir" in errors(daemon, "--producer=file", "--output_file=none/out")[0]["fix"]
        daemon.start(["--stop_at_end"])
        assert daemon.wait() == 0 and not errors(daemon)
        assert "client_id" in errors(daemon, "--client_id=other")[0]["fix"]

        server.query("FLUSH BINARY LOGS")
        server.query("PURGE BINARY LOGS TO %s", server.position().split(":")[0])
        assert "seek --to" in errors(daemon)[0]["fix"]
        assert not errors(daemon, f"--init_position={server.position()}")

        server.query("CREATE TABLE mysql.rds_configuration (name VARCHAR(99), value VARCHAR(99))")
        server.query("INSERT INTO mysql.rds_configuration VALUES ('binlog retention hours', NULL)")
        assert "rds_set_configuration" in str([each for each in check(daemon) if each["subject"] == "retention"])


@on_one_server
def test_kafka_is_tried_without_a_message(daemon, broker):
    topic = f"t-{uuid.uuid4().hex}"
    flags = ["--producer=kafka", f"--kafka.bootstrap.servers={broker.address}", f"--kafka_topic={topic}"]
    assert not errors(daemon, *flags) and topic not in broker.topics()
    broker.create_topic(topic, 1)
    assert not errors(daemon, *flags) and not broker.read(topic)
    assert "--transactional-id rowcast-" in str(check(daemon, *flags, "--exactly_once"))

    only_reading = ["--add", "--allow-principal", "User:*", "--operation", "Read", "--topic", topic]
    broker.run("AclCommand", *only_reading)
    assert wait_for(lambda: "kafka-acls" in str(errors(daemon, *flags)))
    assert "does not answer" in str(errors(daemon, flags[0], f"--kafka.bootstrap.servers=127.0.0.1:{free_port()}"))


@on_one_server
@pytest.mark.long
def test_pulsar_is_tried(daemon, pulsar):
    flags = ["--producer=pulsar", f"--pulsar_url={pulsar.url}"]
    assert not errors(daemon, *flags, f"--pulsar_topic=t{uuid.uuid4().hex}")
    assert not errors(daemon, *flags, "--pulsar_topic=t-%{table}")
    assert errors(daemon, *flags, "--output_format=debezium", "--pulsar_topic=persistent://no/such/t")


@on_one_server
def test_a_sql_target_is_tried_and_then_takes_a_copy(server, daemon, target):
    flags = ["--producer=sql", f"--sql_url={target.url}"]
    assert not errors(daemon, *flags) and not errors(daemon, *flags)
    server.sql("CREATE TABLE test.t (id INT PRIMARY KEY); INSERT INTO test.t VALUES (7)")
    daemon.start([*flags, "--snapshot=initial", "--stop_at_end"])
    assert daemon.wait() == 0 and target.texts("t", "id") == ["7"]


@on_one_server
def test_a_sql_target_that_cannot_be_written(daemon, targets):
    target = targets.clean("mysql")
    target.query("CREATE USER IF NOT EXISTS reader IDENTIFIED BY 's3cret'")
    target.query("GRANT SELECT ON *.* TO reader")
    flags = ["--producer=sql", "--sql_url=" + re.sub("//.*@", "//reader:s3cret@", target.url)]
    [finding] = errors(daemon, *flags)
    apply_fixes(target, [finding])
    assert not errors(daemon, *flags)
