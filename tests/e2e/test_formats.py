"""Debezium's format, Avro and canal-json, as readers that others wrote take them. The cases hold Debezium's bytes."""

import hashlib
import io
import json
import shutil
import signal
import subprocess
import time
import uuid

import pytest
from steps import refusal, run_to_end
from test_apply import CHANGES, record
from test_sql_producer import SPELLED_COLUMNS

from rig import ROOT, wait_for
from rig.pulsar import installed

pytestmark = pytest.mark.flavors("8.4")
DEBEZIUM = ["--output_format=debezium", "--debezium.include.schema.changes=false"]
BARE = [*DEBEZIUM, "--debezium.key.converter.schemas.enable=false", "--debezium.value.converter.schemas.enable=false"]


def java(folder, *arguments):
    done = subprocess.run(
        [ROOT / "scripts/java", *map(str, arguments)], cwd=folder, capture_output=True, timeout=900, check=False
    )
    assert done.returncode == 0, done.stderr.decode()[-3000:]
    return done.stdout.decode()


def kafka_flags(broker):
    return ["--producer=kafka", f"--kafka.bootstrap.servers={broker.address}"]


def avro_records(daemon):
    return list(installed("fastavro").reader(io.BytesIO(daemon.output.read_bytes())))


def test_json_converter_writes_back_what_it_reads(daemon, server, broker):
    prefix = f"p{uuid.uuid4().hex}"
    flags = [
        "--output_format=debezium",
        f"--debezium.topic.prefix={prefix}",
        "--debezium.provide.transaction.metadata=true",
    ]
    record(daemon, server, CHANGES, *kafka_flags(broker), *flags)
    counts = {topic: len(broker.read(topic)) for topic in broker.topics() if topic.startswith(prefix)}
    assert (counts[f"{prefix}.test.t"], counts[f"{prefix}.transaction"], counts[prefix] >= 2) == (10, 12, True)
    lines = java(
        daemon.folder,
        "readers",
        ROOT / "tests/peers/ConvertRecords.java",
        broker.address,
        f"{prefix}.*",
        sum(counts.values()),
    )
    assert (lines.count("__debezium.newkey="), lines.count("__debezium.oldkey=")) == (2, 1)


def test_the_example_consumer_reads_avro_with_generated_classes(daemon, server, broker):
    topic = f"t-{uuid.uuid4().hex}"
    record(daemon, server, CHANGES, *kafka_flags(broker), f"--kafka_topic={topic}", "--output_format=avro")
    java(
        daemon.folder,
        "avro-tools",
        "org.apache.avro.tool.Main",
        "compile",
        "schema",
        ROOT / "config/record.avsc",
        "made",
    )
    sources = [ROOT / "docs/examples/ReadRecords.java", *daemon.folder.glob("made/**/*.java")]
    java(daemon.folder, "readers", "com.sun.tools.javac.Main", "-d", ".", *sources)
    lines = java(
        daemon.folder, "readers", "-Dfile.encoding=UTF-8", "ReadRecords", broker.address, topic, 7
    ).splitlines()
    assert [line.split()[0] for line in lines] == [*["INSERT"] * 3, "UPDATE", "UPDATE", "DELETE", "INSERT"]
    assert lines[0].startswith("INSERT test.t id=1 name=thé price=12.50 at=2024-02-29 10:11:12.345 ")
    assert lines[5].startswith("DELETE test.t id=null name=null ")


def test_avro_values_and_partial_images(daemon, server):
    minimal = "; SET binlog_row_image = MINIMAL; UPDATE t SET name = 'x' WHERE id = 5"
    record(daemon, server, CHANGES + minimal, "--output_format=avro", "--output_ddl=true")
    create, first, *_, last = avro_records(daemon)
    assert (create["operation"], create["columnCount"], create["ddl"][:14]) == ("DDL", 0, "CREATE TABLE t")
    assert (first["beforeImages"], first["keyColumns"], first["commit"]) == (None, ["id"], True)
    assert first["afterImages"][:5] == [1, "thé", "12.50", "2024-02-29 10:11:12.345", b"\0\xff"]
    assert first["afterImages"][6:] == ["9000000000000000000", 0.1, "1999-12-31", "m", 2049, "-100:00:01"]
    assert json.loads(first["afterImages"][5]) == {"a": [1, 2.5]}
    assert [each["dataTypeNumber"] for each in first["fields"][:4]] == [3, 15, 246, 12]
    assert (last["missingBefore"], last["afterImages"][1]) == (list(range(1, 13)), "x")


def test_an_avro_file_has_each_record_once_after_kills(daemon, server):
    server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    run_to_end(daemon, "--output_format=avro")
    for start in range(0, 16000, 2000):
        size = daemon.output.stat().st_size
        daemon.start(["--output_format=avro"])
        server.query("INSERT INTO t VALUES " + ",".join(f"({start + each})" for each in range(2000)))
        assert wait_for(lambda size=size: daemon.output.stat().st_size > size), daemon.last_words()
        daemon.stop(signal.SIGKILL)
    run_to_end(daemon, "--output_format=avro")
    records = avro_records(daemon)
    assert [each["afterImages"][0] for each in records] == list(range(16000))
    assert [each["seqno"] for each in records] == sorted({each["seqno"] for each in records})


def test_canal(daemon, server):
    record(daemon, server, CHANGES, "--output_format=canal", "--output_ddl=true")
    create, first, *rest = daemon.messages()
    update = next(message for message in rest if message["type"] == "UPDATE")
    assert (create["isDdl"], create["type"], create["data"]) == (True, "CREATE", None)
    assert (first["type"], first["pkNames"], first["mysqlType"]["price"], first["sqlType"]["price"]) == (
        "INSERT",
        ["id"],
        "decimal(8,2)",
        3,
    )
    assert [first["data"][0][name] for name in ("id", "price", "size", "raw")] == ["1", "12.50", "2", "\0\xff"]
    assert (update["old"], update["data"][0]["name"], update["data"][0]["price"]) == ([{"name": "two"}], "deux", None)


def test_canal_gathers_an_events_rows_and_has_each_once_after_kills(daemon, server):
    server.query("CREATE TABLE t (id INT PRIMARY KEY, n TINYINT UNSIGNED)")
    run_to_end(daemon, "--output_format=canal")
    for start in range(0, 40000, 10000):
        size = daemon.output.stat().st_size
        daemon.start(["--output_format=canal"])
        server.query("INSERT INTO t VALUES " + ",".join(f"({start + each}, {each % 129})" for each in range(10000)))
        assert wait_for(lambda size=size: daemon.output.stat().st_size > size), daemon.last_words()
        daemon.stop(signal.SIGKILL)
    inserted = server.query("SELECT id, n FROM t ORDER BY id")
    server.query("UPDATE t SET n = 9 WHERE id < 3")
    run_to_end(daemon, "--output_format=canal")
    *inserts, update = daemon.messages()
    assert [(int(row["id"]), int(row["n"])) for each in inserts for row in each["data"]] == list(inserted)
    assert len(inserts) < 1000
    assert all((each["sqlType"]["n"] == 5) == any(row["n"] == "128" for row in each["data"]) for each in inserts)
    assert update["sqlType"]["n"] == -6
    assert [each["id"] for each in inserts[1:]] == [each["id"] + len(each["data"]) for each in inserts[:-1]]
    assert (update["old"], len(update["data"])) == ([{"n": "0"}, {"n": "1"}, {"n": "2"}], 3)


@pytest.mark.parametrize(
    "output_format,sign", [("debezium", b'"op":"r"'), ("canal", b'"type":"INSERT"'), ("avro", b"test.t")]
)
def test_a_table_dumps_in_each_format(daemon, server, output_format, sign):
    server.sql(CHANGES)
    command = [
        daemon.program,
        "dump",
        *server.login_flags(),
        "--database=test",
        "--table=t",
        f"--output_format={output_format}",
    ]
    assert subprocess.run(command, capture_output=True, check=True).stdout.count(sign) == 3


def test_a_crash_within_a_key_change_loses_none_of_its_three_records(daemon, server):
    """The file is cut, and the state put back, as a crash before the checkpoint leaves them."""
    flags, state = [*BARE, "--output_records=true"], daemon.folder / "rowcast-state"
    server.sql("USE test; CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    run_to_end(daemon, *flags)
    before = shutil.copytree(state, daemon.folder / "before")
    server.query("UPDATE t SET id = 2")
    run_to_end(daemon, *flags)
    delete, tombstone, create = daemon.output.read_bytes().splitlines(keepends=True)
    for written in delete, delete + tombstone[:9], delete + tombstone, delete + tombstone + create[:9]:
        shutil.rmtree(state)
        shutil.copytree(before, state)
        daemon.output.write_bytes(written)
        run_to_end(daemon, *flags)
        records = [(each["key"]["id"], each["value"] and each["value"]["op"]) for each in daemon.messages()]
        assert records == [(1, "d"), (1, None), (2, "c")]


def test_key_changes_reach_kafka_once_when_crashes_split_their_transaction(daemon, server, broker, program):
    prefix, rows = f"p{uuid.uuid4().hex}", 6000
    broker.create_topic(topic := f"{prefix}.test.t", 1)
    flags = [*BARE, *kafka_flags(broker), f"--debezium.topic.prefix={prefix}", f"--client_id={prefix}"]
    flags += ["--exactly_once=true", "--memory_limit=1M", "--kafka.transaction.timeout.ms=1000"]
    server.query(f"CREATE TABLE t (id INT PRIMARY KEY, pad VARCHAR(200) DEFAULT '{'x' * 200}')")
    server.query("INSERT INTO t (id) VALUES " + ",".join(f"({each})" for each in range(rows)))
    run_to_end(daemon, *flags)
    server.query(f"UPDATE t SET id = id + {rows}")
    daemon.program = str(program.with_name("rowcast-failpoints"))
    for step in "kafka-after-commit:2", "kafka-before-commit:2", "kafka-after-commit:2":
        daemon.start(flags, {"ROWCAST_FAILPOINT": step})
        assert daemon.wait() == -signal.SIGKILL, daemon.last_words()
    assert 0 < len(broker.read(topic)) < 3 * rows
    run_to_end(daemon, *flags)
    records = [(json.loads(each.key)["id"], each.value and json.loads(each.value)["op"]) for each in broker.read(topic)]
    assert records == [each for old in range(rows) for each in ((old, "d"), (old, ""), (old + rows, "c"))]


def test_a_schemas_default_is_the_value_that_the_server_fills_in(daemon, server):
    declared = ", ".join(SPELLED_COLUMNS)
    script = f"USE test; SET sql_mode = ''; CREATE TABLE t ({declared}); INSERT INTO t () VALUES ()"
    record(daemon, server, script, *DEBEZIUM)
    (message,) = daemon.messages()
    (after,) = (field for field in message["schema"]["fields"] if field["field"] == "after")
    assert {field["field"]: field.get("default") for field in after["fields"]} == message["payload"]["after"]


def test_a_partial_image_stops_debeziums_format(daemon, server):
    flags = [*DEBEZIUM, f"--init_position={server.position()}"]
    server.sql(CHANGES + "; SET binlog_row_image = MINIMAL; UPDATE t SET name = 'x' WHERE id = 5")
    assert "binlog_row_image" in refusal(daemon, *flags)
    assert '"x"' not in daemon.output.read_text()


def test_an_unbuilt_option_or_a_bad_mask_is_refused_by_name(daemon):
    for option in "transforms", "column.mask.hash.NOPE.with.salt.x", "column.mask.with.many.chars":
        assert option[:16] in refusal(daemon, *DEBEZIUM, f"--debezium.{option}=test.t.name")


def test_a_mask_also_covers_snapshots_and_old_values(daemon, server):
    server.sql(CHANGES)
    flags = [*BARE, "--debezium.column.mask.with.3.chars=test.t.name"]
    run_to_end(daemon, *flags, "--snapshot=initial")
    server.query("UPDATE t SET name = 'secret' WHERE id = 1")
    run_to_end(daemon, *flags)
    images = [each[side] for each in daemon.messages() for side in ("before", "after") if each[side]]
    assert [each["name"] for each in images] == ["***"] * 5


@pytest.mark.parametrize("is_variable", [False, True])
def test_a_hash_takes_its_salt_letter_for_letter(daemon, server, is_variable):
    flags = [
        *BARE,
        f"--init_position={server.position()}",
        "--stop_at_end=true",
        "--debezium.database.connectionTimeZone=UTC",
    ]
    server.sql(CHANGES)
    if is_variable:
        daemon.start(flags, {"ROWCAST_DEBEZIUM_COLUMN_MASK_HASH_V2_MD5_WITH_SALT_Cz_q": "test.t.name"})
    else:
        daemon.start([*flags, "--debezium.column.mask.hash.v2.MD5.with.salt.Cz_q=test.t.name"])
    assert daemon.wait() == 0, daemon.last_words()
    assert daemon.messages()[0]["after"]["name"] == hashlib.md5("Cz_qthé".encode()).hexdigest()[:20]


def test_heartbeats_come_while_nothing_happens(daemon):
    started = time.time()
    daemon.start([*BARE, "--output_records=true", "--debezium.heartbeat.interval.ms=100"])
    assert wait_for(lambda: len(daemon.lines()) > 2), daemon.last_words()
    beat = daemon.messages()[0]
    assert (beat["topic"], beat["key"]) == ("__debezium-heartbeat.rowcast", {"serverName": "rowcast"})
    assert beat["value"]["ts_ms"] >= int(started * 1000)
