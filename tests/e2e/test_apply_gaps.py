"""rowcast apply and read where messages are missing, or do not tell all: it goes on rightly, or it stops."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import uuid
from contextlib import contextmanager

import pytest
from confluent_kafka import Producer
from steps import tool, verify
from test_apply import LAYOUTS, apply, maxwell, quick_on, read, record

from rig import wait_for

pytestmark = pytest.mark.flavors("8.4")


@pytest.fixture
def sqlite(targets):
    return targets.clean("sqlite")


def append(path, *ids):
    with path.open("a") as file:
        file.writelines(maxwell("insert", id=each) + "\n" for each in ids)


def ids(target):
    return [row[0] for row in target.query("SELECT id FROM t ORDER BY _rowid_")] if target.has("t") else []


def rotate(path, how):
    for number in 2, 1:
        if (older := path.with_name(f"{path.name}.{number}")).exists():
            older.rename(path.with_name(f"{path.name}.{number + 1}"))
    if how == "copytruncate":
        shutil.copy(path, f"{path}.1")
        path.write_text("")
    elif how == "rename":
        path.rename(f"{path}.1")
    else:
        path.unlink()


@contextmanager
def following(daemon, target):
    command = [daemon.program, "apply", "--follow", f"--input={daemon.output}", f"--sql_url={target.url}"]
    with subprocess.Popen([*command, "--sql_timeout_ms=1"]) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("how", ["rename", "delete", "copytruncate"])
def test_follow_drains_a_rotated_file_and_goes_on(daemon, sqlite, how):
    append(daemon.output, 1)
    with following(daemon, sqlite) as process:
        assert wait_for(lambda: ids(sqlite) == [1])
        process.send_signal(signal.SIGSTOP)
        append(daemon.output, 2)
        rotate(daemon.output, how)
        append(daemon.output, 3, 4, 5)
        if how != "delete":
            rotate(daemon.output, how)
        append(daemon.output, 6, 7, 8)
        process.send_signal(signal.SIGCONT)
        assert wait_for(lambda: len(ids(sqlite)) >= 8)
        rotate(daemon.output, how)
        append(daemon.output, 9)
        assert wait_for(lambda: len(ids(sqlite)) >= 9)
    assert ids(sqlite) == list(range(1, 10))


def test_follow_stays_with_the_old_file_until_its_writer_has_left(daemon, sqlite):
    append(daemon.output, 1)
    with following(daemon, sqlite):
        assert wait_for(lambda: ids(sqlite) == [1])
        old = daemon.output.rename(daemon.folder / "elsewhere")
        daemon.output.touch()
        for each in 2, 3:
            append(old, each)
            assert wait_for(lambda each=each: each in ids(sqlite))
        append(daemon.output, 4)
        assert wait_for(lambda: ids(sqlite) == [1, 2, 3, 4])


@pytest.mark.parametrize("how", ["rename", "copytruncate"])
def test_rotations_while_it_is_stopped_lose_nothing(daemon, sqlite, how):
    append(daemon.output, 1)
    apply(daemon, daemon.output, sqlite)
    for each in 2, 3:
        append(daemon.output, each)
        rotate(daemon.output, how)
    apply(daemon, daemon.output, sqlite)
    append(daemon.output, 4)
    for _ in range(2):
        apply(daemon, daemon.output, sqlite)
        assert ids(sqlite) == [1, 2, 3, 4]


@pytest.mark.parametrize("tail", [[], [2]])
def test_a_packed_file_stops_it_if_it_has_more(daemon, sqlite, tail):
    append(daemon.output, 1)
    apply(daemon, daemon.output, sqlite)
    append(daemon.output, *tail)
    (daemon.folder / "out.jsonl.1.gz").write_bytes(gzip.compress(daemon.output.read_bytes()))
    daemon.output.unlink()
    append(daemon.output, 3)
    if tail:
        assert "unpacked" in apply(daemon, daemon.output, sqlite, status=1).stderr
    apply(daemon, daemon.output, sqlite, *["--skip"] * len(tail))
    assert ids(sqlite) == [1, 3]


@pytest.mark.parametrize("stamps", [(".10", ".9"), ("-20240229", "-20240301"), ("-2024-9-30", "-2024-10-1")])
def test_rotated_files_are_ordered_by_their_names(daemon, sqlite, stamps):
    append(daemon.output, 1)
    apply(daemon, daemon.output, sqlite)
    older, newer = (daemon.folder / f"out.jsonl{each}" for each in stamps)
    append(daemon.output, 2)
    content = daemon.output.read_bytes()
    older.with_name(f"{older.name}.gz").write_bytes(gzip.compress(content))
    daemon.output.unlink()
    append(newer, 3)
    os.utime(newer, (1, 1))
    for number in range(1, 9) if stamps[1] == ".9" else []:
        (daemon.folder / f"out.jsonl.{number}").touch()
    append(daemon.output, 4)
    assert "unpacked" in apply(daemon, daemon.output, sqlite, status=1).stderr
    older.write_bytes(content)
    apply(daemon, daemon.output, sqlite)
    assert ids(sqlite) == [1, 2, 3, 4]


@pytest.mark.parametrize("how", ["rename", "copytruncate"])
@pytest.mark.parametrize("earlier", [[], [9]], ids=["first", "rotated-before"])
def test_a_file_that_was_empty_at_the_first_run_is_followed_through_rotations(daemon, sqlite, how, earlier):
    for each in earlier:
        append(daemon.output, each)
        rotate(daemon.output, how)
    daemon.output.touch()
    apply(daemon, daemon.output, sqlite)
    for each in 1, 2:
        append(daemon.output, each)
        rotate(daemon.output, how)
    append(daemon.output, 3)
    for _ in range(2):
        apply(daemon, daemon.output, sqlite)
        assert ids(sqlite) == [1, 2, 3]


@pytest.mark.parametrize("number,flags,rows", [(2, [], [1, 2, 3, 4, 5]), (1, ["--skip"], [1, 2, 3, 5])])
def test_a_gap_among_rotated_files_stops_it(daemon, sqlite, number, flags, rows):
    append(daemon.output, 1)
    apply(daemon, daemon.output, sqlite)
    for each in 2, 3, 4:
        append(daemon.output, each)
        rotate(daemon.output, "rename")
    append(daemon.output, 5)
    name = daemon.folder / f"out.jsonl.{number}"
    aside = name.rename(daemon.folder / "aside")
    assert f"{name} is missing" in apply(daemon, daemon.output, sqlite, status=1).stderr
    if not flags:
        aside.rename(name)
    apply(daemon, daemon.output, sqlite, *flags)
    assert ids(sqlite) == rows


def test_files_that_are_rotated_into_a_subfolder_are_finished_or_stop_it(daemon, sqlite):
    (old := daemon.folder / "old").mkdir()
    append(daemon.output, 1)
    apply(daemon, daemon.output, sqlite)
    for each, number in (2, 2), (3, 1):
        append(daemon.output, each)
        daemon.output.rename(old / f"out.jsonl.{number}")
    append(daemon.output, 4)
    apply(daemon, daemon.output, sqlite)
    assert ids(sqlite) == [1, 2, 3, 4]
    daemon.output.unlink()
    append(daemon.output, 6)
    assert "--skip" in apply(daemon, daemon.output, sqlite, status=1).stderr


def test_follow_stops_if_the_file_was_deleted_while_it_was_stopped(daemon, sqlite):
    append(daemon.output, 1)
    apply(daemon, daemon.output, sqlite)
    daemon.output.unlink()
    append(daemon.output, 3)
    assert "is missing" in apply(daemon, daemon.output, sqlite, "--follow", status=1).stderr
    assert ids(sqlite) == [1]


def test_a_topic_that_was_made_anew_or_has_dropped_messages_stops_it(daemon, broker, sqlite):
    def run(topic, status=0):
        return apply(daemon, f"kafka://{broker.address}/{topic}", sqlite, f"--client_id={topic}", status=status).stderr

    def publish(topic, rows):
        broker.publish(topic, [maxwell("insert", id=each) for each in rows])

    def drop_before(topic, offset):
        (plan := daemon.folder / "plan").write_text(
            json.dumps({"partitions": [{"topic": topic, "partition": 0, "offset": offset}]})
        )
        broker.run("DeleteRecordsCommand", "--offset-json-file", str(plan))

    broker.create_topic(topic := f"t{uuid.uuid4().hex}", 1)
    publish(topic, [1, 2])
    run(topic)
    publish(topic, [3])
    run(topic)
    publish(topic, [4])
    drop_before(topic, 3)
    run(topic)
    publish(topic, [5, 6])
    drop_before(topic, 5)
    assert "retention" in run(topic, status=1)
    broker.delete_topic(topic)
    assert wait_for(lambda: topic not in broker.topics())
    broker.create_topic(topic, 1)
    for rows in [11, 12, 13], [14, 15, 16]:
        publish(topic, rows)
        assert "made anew" in run(topic, status=1)
    assert ids(sqlite) == [1, 2, 3, 4]


def test_a_topic_that_is_made_anew_under_it_stops_it(daemon, broker, sqlite):
    broker.create_topic(topic := f"t{uuid.uuid4().hex}", 1)
    broker.publish(topic, [maxwell("insert", id=1)])
    flags = [f"--input=kafka://{broker.address}/{topic}", f"--sql_url={sqlite.url}", f"--client_id={topic}"]
    with subprocess.Popen([daemon.program, "apply", *flags], stderr=subprocess.PIPE) as process:
        try:
            assert wait_for(lambda: ids(sqlite) == [1])
            process.send_signal(signal.SIGSTOP)
            broker.delete_topic(topic)
            assert wait_for(lambda: topic not in broker.topics())
            broker.create_topic(topic, 1)
            broker.publish(topic, [maxwell("insert", id=each) for each in (11, 12, 13)])
            process.send_signal(signal.SIGCONT)
            assert wait_for(lambda: process.poll() is not None or len(ids(sqlite)) > 1)
        finally:
            process.kill()
        assert (ids(sqlite), b"made anew" in process.stderr.read()) == ([1], True)


def test_times_out_of_order_are_no_sign_of_a_new_topic(daemon, broker, sqlite):
    broker.create_topic(topic := f"t{uuid.uuid4().hex}", 1, {"retention.ms": "-1"})
    producer = Producer(broker.client_settings())
    for each, seconds in enumerate([9, 1, 5]):
        producer.produce(topic, maxwell("insert", id=each), timestamp=1000 * seconds)
    producer.flush()
    apply(daemon, f"kafka://{broker.address}/{topic}", sqlite, f"--client_id={topic}")
    assert ids(sqlite) == [0, 1, 2]


@pytest.mark.long
def test_a_pulsar_topic_that_was_made_anew_is_read_from_its_start_when_told_to(daemon, pulsar, sqlite):
    topic = f"t{uuid.uuid4().hex}"
    for rows in [1, 2], [3, 4, 5]:
        with pulsar.client() as client:
            producer = client.create_producer(topic)
            for each in rows:
                producer.send(maxwell("insert", id=each).encode())
        if 1 not in rows:
            assert "made anew" in apply(daemon, f"{pulsar.url}/{topic}", sqlite, status=1).stderr
        apply(daemon, f"{pulsar.url}/{topic}", sqlite, "--skip")
        pulsar.admin("DELETE", f"{topic}?force=true")
    assert ids(sqlite) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("flags", [[], ["--filter=exclude: test.`a b`"]], ids=["both", "one"])
def test_a_tombstone_deletes_from_no_other_table(daemon, server, sqlite, flags):
    tables = "".join(
        f"CREATE TABLE `{t}` (id INT PRIMARY KEY); INSERT INTO `{t}` VALUES (1), (2);" for t in ("a_b", "a b")
    )
    record(
        daemon, server, f"USE test; {tables} DELETE FROM `a b` WHERE id = 1", *LAYOUTS["debezium"], "--output_records"
    )
    lines = daemon.output.read_text().splitlines(keepends=True)
    assert json.loads(lines[-1])["value"] is None
    for end in -1, None:
        daemon.output.write_text("".join(lines[:end]))
        apply(daemon, daemon.output, sqlite, *flags)
    assert sqlite.texts("a_b", "id") == ["1", "2"]
    assert flags or sqlite.texts("a b", "id") == ["2"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("ddl", ["false", "true"])
def test_a_truncate_is_applied_and_a_lost_partition_stops_it(daemon, server, sqlite, layout, ddl):
    statements = """USE test; CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY RANGE (id)
        (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN MAXVALUE);
        INSERT INTO t VALUES (19); TRUNCATE t; INSERT INTO t VALUES (18); ALTER TABLE t TRUNCATE PARTITION ALL;
        INSERT INTO t VALUES (1), (11); ALTER TABLE t DROP PARTITION low; INSERT INTO t VALUES (12)"""
    record(daemon, server, statements, *LAYOUTS[layout], f"--output_ddl={ddl}")
    shown = read(daemon, daemon.output)
    assert "truncate" in [each["operation"] for each in shown]
    assert "low" in shown[-2]["text"] and "drop" in (shown[-2]["operation"] + shown[-2]["text"]).lower()
    for _ in range(2):
        assert "verify --repair" in apply(daemon, daemon.output, sqlite, "--dead_letter_file=dead", status=1).stderr
        assert sqlite.texts("t", "id") == ["1", "11"]
    server.query("DELETE FROM t WHERE id = 12")
    verify(daemon, sqlite, "--repair")
    apply(daemon, daemon.output, sqlite)
    assert sqlite.texts("t", "id") == ["11", "12"]


def test_a_repair_leaves_it_stopped_if_going_on_would_double_rows(daemon, server, sqlite):
    statements = """USE test; CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE p (id INT PRIMARY KEY)
        PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN MAXVALUE);
        INSERT INTO t VALUES (1); INSERT INTO p VALUES (1), (11); ALTER TABLE p DROP PARTITION low;
        INSERT INTO p VALUES (12); INSERT INTO t VALUES (2)"""
    record(daemon, server, statements)
    assert "Start with --skip, and once" in apply(daemon, daemon.output, sqlite, status=1).stderr
    assert "stays stopped" in verify(daemon, sqlite, "--repair")
    apply(daemon, daemon.output, sqlite, status=1)
    apply(daemon, daemon.output, sqlite, "--skip")
    verify(daemon, sqlite, "--repair")
    apply(daemon, daemon.output, sqlite)
    assert (sqlite.texts("p", "id"), sqlite.texts("t", "id")) == (["11", "12"], ["1", "2"])


@quick_on("sqlite", "postgresql")
def test_only_a_schema_change_that_alters_values_stops_it(daemon, server, target):
    flags = ["--output_ddl=true", *LAYOUTS["maxwell"]]
    create = "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9), size ENUM('s'), n SMALLINT)"
    record(daemon, server, f"USE test; {create}; INSERT INTO t VALUES (1, 'one', 's', 300)", *flags)
    apply(daemon, daemon.output, target)
    harmless = "MODIFY name VARCHAR(20), MODIFY size ENUM('s', 'm'), MODIFY n INT, ADD c INT DEFAULT 7"
    record(daemon, server, f"ALTER TABLE test.t {harmless}", *flags)
    apply(daemon, daemon.output, target)
    lossy = "SET sql_mode = ''; ALTER TABLE test.t MODIFY name VARCHAR(2); INSERT INTO test.t (id) VALUES (2)"
    record(daemon, server, lossy, *flags)
    assert "a schema change" in apply(daemon, daemon.output, target, status=1).stderr
    assert target.texts("t", "id,c") == ["1,7"]
    apply(daemon, daemon.output, target, "--skip")
    apply(daemon, daemon.output, target)
    assert target.texts("t", "id") == ["1", "2"]


def test_apply_and_read_honour_the_filters_column_rules(daemon, sqlite):
    daemon.output.write_text("".join(maxwell("insert", id=n, state=s) + "\n" for n, s in enumerate(["draft", "paid"])))
    flags = ["--filter=exclude: test.t.state = draft", "--exclude_columns=TEST.t.State"]
    apply(daemon, daemon.output, sqlite, *flags)
    assert sqlite.query("SELECT * FROM t") == [(1,)]
    assert [[column["value"] for column in each["columns"]] for each in read(daemon, daemon.output, *flags)] == [[1]]


@pytest.mark.parametrize("command", ["read", "apply", "verify"])
def test_hiding_that_cannot_be_honoured_is_refused(daemon, sqlite, command):
    (daemon.folder / "script.js").write_text("function process_row(row) { row.suppress(); }")
    flags = [f"--input={daemon.output}"] * (command != "verify") + [f"--sql_url={sqlite.url}"] * (command != "read")
    for option in "encrypt=data", "javascript=script.js", "debezium.column.mask.with.3.chars=test.t.a":
        done = tool(daemon, command, *flags, f"--{option}", "--secret_key=0123456789abcdef", status=1)
        assert option.split("=")[0].split(".mask")[0] in done.stderr
