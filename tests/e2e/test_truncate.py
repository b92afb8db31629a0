"""TRUNCATE and changes of whole partitions, whose rows the binlog does not hold."""

import json

import pytest
from steps import refusal, run_to_end, subcommand
from test_formats import BARE, avro_records
from test_scripts import script

pytestmark = pytest.mark.flavors("mariadb")
TABLES = """USE test;
    CREATE TABLE p (id INT PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (10),
        PARTITION `p 1` VALUES LESS THAN (20), PARTITION p2 VALUES LESS THAN (30), PARTITION p3 VALUES LESS THAN (40));
    CREATE TABLE u (id INT PRIMARY KEY); INSERT INTO p VALUES (1), (11), (21), (31)"""
CHANGES = """USE test; TRUNCATE u; ALTER TABLE p TRUNCATE PARTITION p0, `p 1`; alter table p drop partition p0;
    ALTER TABLE p EXCHANGE PARTITION p2 WITH TABLE u"""
STATEMENTS = [
    ("u", "TRUNCATE TABLE `test`.`u`"),
    ("p", "ALTER TABLE `test`.`p` TRUNCATE PARTITION `p0`, `p 1`"),
    ("p", "ALTER TABLE `test`.`p` DROP PARTITION `p0`"),
    *((table, "ALTER TABLE `test`.`p` EXCHANGE PARTITION `p2` WITH TABLE `test`.`u`") for table in "pu"),
]


@pytest.fixture
def start(server, daemon):
    server.sql(TABLES)
    run_to_end(daemon)
    return server.position()


def dump(daemon, start, *flags):
    return [json.loads(line) for line in subcommand(daemon, "dump", f"--from={start}", *flags).stdout.splitlines()]


def summary(messages):
    return [(m["table"], m["type"], m.get("partitions"), m.get("with", {}).get("table")) for m in messages]


@pytest.mark.flavors("8.4", "mariadb")
def test_each_is_a_message_by_default(server, daemon, start):
    server.sql(
        f"""{CHANGES}; ALTER TABLE p TRUNCATE PARTITION ALL;
        ALTER TABLE p ADD PARTITION (PARTITION p4 VALUES LESS THAN (50));
        ALTER TABLE p REORGANIZE PARTITION p3, p4 INTO (PARTITION p5 VALUES LESS THAN (50));
        ALTER TABLE u DISCARD TABLESPACE"""
    )
    run_to_end(daemon)
    assert summary(daemon.messages()) == [
        ("u", "truncate", None, None),
        ("p", "partition-truncate", ["p0", "p 1"], None),
        ("p", "partition-drop", ["p0"], None),
        ("p", "partition-exchange", ["p2"], "u"),
        ("u", "partition-exchange", ["p2"], "p"),
        ("p", "truncate", None, None),
        ("u", "tablespace-discard", [], None),
    ]
    assert all(line.endswith(',"data":{}}') for line in daemon.lines())
    assert dump(daemon, start) == daemon.messages()
    assert summary(dump(daemon, start, "--filter=exclude: test.p"))[1] == ("u", "partition-exchange", ["p2"], "p")
    assert dump(daemon, start, "--output_truncate=false") == []


@pytest.mark.flavors("8.4", "mariadb")
def test_lists_that_are_reorganized_can_lose_rows(server, daemon):
    server.sql(
        "USE test; CREATE TABLE l (n INT) PARTITION BY LIST (n) (PARTITION a VALUES IN (1, 2));"
        "INSERT INTO l VALUES (1), (2)"
    )
    start = server.position()
    server.query("ALTER TABLE l REORGANIZE PARTITION a INTO (PARTITION b VALUES IN (1))")
    assert server.query("SELECT n FROM l") == [(1,)]
    assert summary(dump(daemon, start)) == [("l", "partition-reorganize", ["a"], None)]


def test_conversions_tell_both_tables(server, daemon, start):
    server.query("ALTER TABLE p CONVERT PARTITION p3 TO TABLE old")
    server.query("ALTER TABLE p CONVERT TABLE old TO PARTITION p9 VALUES LESS THAN (40)")
    assert summary(dump(daemon, start)) == [
        ("p", "partition-drop", ["p3"], "old"),
        ("old", "partition-exchange", ["p3"], "p"),
        ("p", "partition-exchange", ["p9"], "old"),
        ("old", "partition-exchange", ["p9"], "p"),
    ]


def test_canal_and_avro_have_each_statement_once(server, daemon, start):
    server.sql(CHANGES)
    canal = dump(daemon, start, "--output_format=canal")
    assert [(m["table"], m["sql"]) for m in canal] == STATEMENTS
    with_ddl = dump(daemon, start, "--output_format=canal", "--output_ddl")
    for messages in canal, with_ddl:
        assert [(m["table"], m["type"]) for m in messages] == [("u", "TRUNCATE"), *((name, "ALTER") for name in "pppu")]
    run_to_end(daemon, "--output_format=avro")
    assert [(each["tableName"][5:], each["ddl"]) for each in avro_records(daemon)] == STATEMENTS


def test_debezium_tells_of_partitions_in_a_schema_change_or_stops(server, daemon, start):
    server.sql(CHANGES)
    records = dump(daemon, start, "--output_format=debezium", "--debezium.schemas.enable=false")
    assert [(each["source"]["table"], each.get("op")) for each in records] == [("u", "t"), *((t, None) for t in "pppu")]
    assert all("PARTITION" in each["ddl"].upper() for each in records[1:])
    assert dump(daemon, start, *BARE, "--output_truncate=false") == []
    assert "debezium.include.schema.changes=true" in refusal(daemon, *BARE)
    run_to_end(daemon, *BARE, "--debezium.skipped.operations=t")
    assert [each["op"] for each in daemon.messages()] == ["t"]
    assert "as debezium.skipped.operations asks" in daemon.log_text() and "output_truncate" not in daemon.log_text()


def test_a_script_routes_and_suppresses_them_with_their_table(server, daemon, start):
    server.sql(CHANGES)
    hook = """function process_row(row) {
        if (row.table == 'u' || row.type == 'ddl') return row.suppress();
        row.kafka_topic = 'of.' + row.table;
        row.extra_attributes.put('first', row.partitions[0]);
    }"""
    records = dump(daemon, start, script(daemon, hook), "--output_records")
    assert [(each["topic"], each["value"]["first"]) for each in records] == [("of.p", p) for p in ("p0", "p0", "p2")]


def test_encryption_covers_them(server, daemon, start):
    server.sql(CHANGES)
    key = "--secret_key=0123456789abcdef"
    assert [list(m) for m in dump(daemon, start, "--encrypt=all", key)] == [["encrypted"]] * 5
    assert [list(m)[-1] for m in dump(daemon, start, "--encrypt=data", key)] == ["encrypted"] * 5
