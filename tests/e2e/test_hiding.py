"""What an option hides is nowhere in the output or the log."""

import hashlib
import hmac
import json
import signal
import subprocess
import uuid

import pytest
from steps import ids, refusal, run_to_end, subcommand, tool
from test_formats import BARE, kafka_flags
from test_scripts import script
from test_truncate import dump

from rig import Daemon, Server, wait_for

pytestmark = pytest.mark.flavors("mariadb")
SECRET = "0123456789abcdef"
FORMATS = {
    "maxwell": ["--output_row_query", "--output_primary_keys", "--output_records"],
    "debezium": ["--output_format=debezium", "--debezium.include.query=true", "--output_records"],
    "canal": ["--output_format=canal", "--output_records"],
    "avro": ["--output_format=avro"],
}
PEOPLE = """USE test;
    CREATE TABLE people (Émail VARCHAR(40) PRIMARY KEY, SSN VARCHAR(40), n INT);
    CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, ssn VARCHAR(40));
    CREATE TRIGGER noted AFTER INSERT ON people FOR EACH ROW INSERT INTO audit (ssn) VALUES ('shown')"""
WRITES = """USE test; /*!50700 SET binlog_rows_query_log_events = ON */; BEGIN;
    INSERT INTO audit (ssn) VALUES ('first');
    INSERT INTO people VALUES ('MARKER-a', 'MARKER-b', 1);
    UPDATE people, audit SET people.ssn = 'MARKER-c', audit.ssn = 'both' WHERE audit.ssn = 'first';
    INSERT INTO audit (ssn) SELECT n FROM `people` WHERE ssn = 'MARKER-c';
    UPDATE people SET émail = 'MARKER-d'; DELETE FROM people WHERE émail = 'MARKER-d';
    INSERT INTO audit (ssn) VALUES ('last'); COMMIT"""
EXCLUDE = "--exclude_columns=éMAIL, test.people.ssn"


def hashed(text):
    return hmac.new(SECRET.encode(), text.encode(), hashlib.sha256).hexdigest()


def output_of(daemon, *arguments):
    """All that a dump puts out and logs."""
    command = [daemon.program, "dump", *daemon.server.login_flags(), "--log_level=debug", *arguments]
    done = subprocess.run(command, cwd=daemon.folder, capture_output=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return (done.stdout + done.stderr).decode(errors="replace")


@pytest.fixture
def start(server, daemon):
    server.sql(PEOPLE)
    run_to_end(daemon)
    position = server.position()
    server.sql(WRITES)
    return position


@pytest.mark.flavors("8.4", "mariadb")
def test_an_excluded_value_is_in_no_format(server, daemon, start):
    server.query("INSERT INTO people VALUES ('MARKER-e', 'MARKER-f', 2)")
    for flags in FORMATS.values():
        assert "MARKER-b" in output_of(daemon, f"--from={start}", *flags)
        stream, table = (
            output_of(daemon, source, *flags, EXCLUDE, f"--mask_key={SECRET}")
            for source in (f"--from={start}", "--table=test.people")
        )
        assert "MARKER" not in stream + table and "shown" in stream and "people" in table
    queries = [m["query"] for m in dump(daemon, start, EXCLUDE, "--output_row_query") if "query" in m]
    assert queries == [f"INSERT INTO audit (ssn) VALUES ('{word}')" for word in ("first", "last")]


def test_a_query_shows_nothing_that_another_option_hides(daemon, start):
    copier = script(daemon, "function process_row(row) { row.extra_attributes.put('text', row.query) }")
    for flags in (
        [EXCLUDE, copier],
        [EXCLUDE, copier, "--output_records", "--output_primary_keys", f"--mask_key={SECRET}"],
        ["--output_row_query", "--filter=exclude: test.people", "--exclude_columns=test.people.ssn"],
        ["--output_row_query", "--filter=exclude: test.people.n = 1"],
        [*FORMATS["maxwell"], "--encrypt=data", f"--secret_key={SECRET}"],
        [*FORMATS["maxwell"], "--encrypt=all", f"--secret_key={SECRET}"],
        [*BARE, "--debezium.include.query=true", "--debezium.column.mask.with.3.chars=test.people.(ssn|émail)"],
    ):
        text = output_of(daemon, f"--from={start}", *flags)
        assert "MARKER" not in text and "audit" in text, flags
    assert "MARKER-a" not in output_of(daemon, f"--from={start}", "--output_row_query", "--filter=exclude: test.people")


def test_a_key_holds_a_hash_or_rowcast_stops(daemon, start):
    def keys(*flags):
        records = dump(daemon, start, "--filter=exclude: test.audit", "--output_records", *flags)
        return [list(each["key"].values())[-1] for each in records]

    clear = ["MARKER-a", "MARKER-a", "MARKER-d", "MARKER-d"]
    hashes, secret = [hashed(each) for each in clear], f"--mask_key={SECRET}"
    assert keys(EXCLUDE, secret) == keys(EXCLUDE, secret, script(daemon, "function process_row() {}")) == hashes
    assert keys("--encrypt=all", f"--secret_key={SECRET}") == hashes
    assert keys("--encrypt=data", f"--secret_key={SECRET[::-1]}", secret) == hashes
    assert set(keys(*BARE, EXCLUDE, secret)) == set(hashes)
    assert keys(EXCLUDE, "--clear_keys") == clear
    assert set(keys(*BARE, "--debezium.column.exclude.list=test.people.Émail")) == set(clear)
    for flags in ["--output_records"], ["--output_primary_keys"], [*BARE, "--output_records"]:
        error = subcommand(daemon, "dump", f"--from={start}", EXCLUDE, *flags, status=1)
        assert (
            "mask_key" in error.stderr and "clear_keys" in error.stderr and "MARKER" not in error.stdout + error.stderr
        )
    for flags in [], BARE, FORMATS["canal"]:
        assert "MARKER" not in output_of(daemon, f"--from={start}", EXCLUDE, *flags)
    refusal(daemon, EXCLUDE, "--output_records")
    run_to_end(daemon, EXCLUDE, "--output_records", secret)
    assert [m["key"]["pk.émail"] for m in daemon.messages() if m["key"]["table"] == "people"] == hashes


def test_columns_without_names_are_not_published(server, daemon):
    server.query("CREATE TABLE t (id INT, ssn VARCHAR(20))")
    server.query("FLUSH BINARY LOGS")
    server.query("INSERT INTO t VALUES (1, 'MARKER')")
    file = server.folder / server.position().split(":")[0]
    for flag in "--exclude_columns=ssn", "--filter=exclude: test.t.ssn = MARKER":
        done = tool(daemon, "dump", file, flag, status=1)
        assert "schema_file" in done.stderr and done.stdout == ""
    assert '"data":{"@1":1}' in tool(daemon, "dump", file, "--exclude_columns=@2").stdout
    assert "MARKER" in tool(daemon, "dump", file, "--exclude_columns=test.other.ssn").stdout


def test_dead_letters_name_their_row_and_show_nothing_hidden(server, daemon, broker):
    server.query("CREATE TABLE t (id INT, email VARCHAR(20), body LONGTEXT, PRIMARY KEY (id, email))")
    for number, (output_format, want) in enumerate([("maxwell", [0, hashed("MARKER")]), ("canal", ["1", None])]):
        topic = f"t-{uuid.uuid4().hex}"
        flags = [*kafka_flags(broker), f"--kafka_topic={topic}", f"--dead_letter_topic={topic}-dead"]
        flags += [f"--init_position={server.position()}", f"--output_format={output_format}", "--exclude_columns=email"]
        server.query("INSERT INTO t VALUES (%s, 'MARKER', REPEAT('x', 2000000))", number)
        run_to_end(daemon, *flags, f"--mask_key={SECRET}")
        (stub,) = broker.read(f"{topic}-dead")
        assert list(json.loads(stub.value)["data"].values()) == want
        assert "MARKER" not in f"{stub.key}{daemon.log_text()}"


@pytest.mark.flavors("8.4", "mariadb")
def test_the_servers_own_databases_are_published_only_by_name(server, daemon):
    run_to_end(daemon)
    start = server.position()
    server.sql(
        """/*!50700 SET binlog_rows_query_log_events = ON */; CREATE USER hidden IDENTIFIED BY 'MARKER';
        ALTER USER hidden IDENTIFIED BY 'MARKER-2'; DROP USER hidden; CREATE TABLE mysql.own (word VARCHAR(20));
        INSERT INTO mysql.own VALUES ('MARKER-3'); CREATE TABLE test.t (id INT); INSERT INTO test.t VALUES (1);
        UPDATE mysql.own, test.t SET word = 'MARKER-4', id = 2; TRUNCATE mysql.own"""
    )
    named = dump(daemon, start, "--filter=include: mysql.own")
    assert [m["type"] for m in named if m["database"] == "mysql"] == ["insert", "update", "truncate"]
    assert "include" in subcommand(daemon, "dump", "--table=mysql.own", status=1).stderr
    assert len(dump(daemon, start, *BARE, "--filter=include: mysql.*")) == 5
    server.sql("SET binlog_format = STATEMENT; INSERT INTO mysql.own VALUES ('MARKER-5'); DROP TABLE mysql.own")
    run_to_end(daemon, "--output_ddl", "--output_row_query", "--filter=include: *.*, include: /^my/.*")
    assert [(m["table"], m["type"]) for m in daemon.messages()] == [
        ("t", t) for t in ("table-create", "insert", "update")
    ]
    for flags in FORMATS.values():
        text = output_of(daemon, f"--from={start}", "--output_ddl", *flags)
        assert "MARKER" not in text and "IDENTIFIED" not in text


def test_a_snapshot_has_a_table_of_the_servers_only_by_name(server, daemon):
    run_to_end(daemon, "--snapshot=initial", "--filter=include: *.*, include: mysql.time_zone")
    assert {m["table"] for m in daemon.messages() if m["database"] == "mysql"} == {"time_zone"}


def test_a_request_for_an_excluded_table_keeps_its_column_rules(server, daemon):
    server.sql("USE test; CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    for rules in "exclude: *.*, exclude: test.t.id = 1", "exclude: test.t.id = 1, exclude: test.t":
        lines = subcommand(daemon, "dump", "--table=test.t", f"--filter={rules}").stdout.splitlines()
        assert [json.loads(line)["data"] for line in lines] == [{}, {"id": 2}, {}]


def test_a_column_rule_that_cannot_be_tested_stops(server, daemon):
    rules = "--filter=exclude: test.t.TENANT = '1.5'"
    server.query("CREATE TABLE t (id INT PRIMARY KEY, tenant VARCHAR(9), note VARCHAR(9))")
    run_to_end(daemon, rules)
    server.query("INSERT INTO t VALUES (1, '1.5', ''), (2, '125', '')")
    server.sql("SET binlog_row_image = MINIMAL; UPDATE test.t SET note = 'MARKER' WHERE id = 1")
    assert "binlog_row_image=FULL" in refusal(daemon, rules)
    assert ids(daemon) == [2]
    subcommand(daemon, "seek", "--skip")
    run_to_end(daemon, rules)
    assert ids(daemon) == [2]


def test_a_scripts_state_outlives_a_change_of_the_filter(server, daemon):
    server.query("CREATE TABLE t (id INT)")
    config = daemon.folder / "config.properties"
    config.write_text("filter=exclude: a.b")
    hook = "function process_row(row, state) { if (row.table == 't') row.data.id = state.n = (state.n || 0) + 1 }"
    daemon.start([script(daemon, hook)])
    daemon.catch_up()
    server.query("INSERT INTO t VALUES (0), (0)")
    daemon.catch_up()
    config.write_text("filter=exclude: a.c")
    daemon.process.send_signal(signal.SIGHUP)
    assert wait_for(lambda: "Going on with the filter" in daemon.log_text())
    server.query("INSERT INTO t VALUES (0)")
    daemon.catch_up()
    assert ids(daemon) == [1, 2, 3]


@pytest.mark.flavors("mariadb")
def test_an_exclude_that_cannot_match_on_a_lower_case_server_is_refused(program, flavor, tmp_path):
    with Server(flavor, ["--lower-case-table-names=1"]) as server, Daemon(program, server, tmp_path) as daemon:
        server.sql("USE test; CREATE TABLE Salaries (id INT PRIMARY KEY); INSERT INTO Salaries VALUES (1)")
        assert "Write salaries" in refusal(daemon, "--filter=exclude: test.Salaries", "--snapshot=initial")
        run_to_end(daemon, "--filter=exclude: test.salaries, exclude: sync.*", "--snapshot=initial")
        assert daemon.lines() == []


@pytest.mark.flavors("mariadb")
def test_a_query_that_reads_a_hidden_column_from_elsewhere_is_left_out(server, daemon):
    flags = ["--exclude_columns=ssn", "--output_row_query"]
    server.sql(
        "USE test; CREATE TABLE people (id INT, ssn TEXT); INSERT INTO people VALUES (1, 'MARKER');"
        "CREATE VIEW v AS SELECT id, ssn AS s FROM people; CREATE DATABASE audit; CREATE TABLE audit.log (n INT)"
    )
    run_to_end(daemon, *flags)
    server.sql(
        "USE test; INSERT INTO audit.log SELECT id FROM people WHERE ssn = 'MARKER';"
        "UPDATE audit.log, v SET n = 2 WHERE s = 'MARKER'; UPDATE audit.log SET n = IF(n, 3, 4)"
    )
    run_to_end(daemon, *flags)
    assert [m.get("query") for m in daemon.messages()] == [None, None, "UPDATE audit.log SET n = IF(n, 3, 4)"]
