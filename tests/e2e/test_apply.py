"""rowcast apply and rowcast read, on files and Kafka. Pulsar has its own tests."""

import json
import subprocess
import time
import uuid

import pytest
from confluent_kafka import Producer
from steps import run_to_end, tool, verify

from rig import ROOT, wait_for
from rig.targets import TARGETS

pytestmark = pytest.mark.flavors("8.4")
LAYOUTS = {
    "maxwell": ["--output_primary_key_columns=true"],
    "debezium": ["--output_format=debezium"],
    "avro": ["--output_format=avro"],
    "canal": ["--output_format=canal"],
}
CHANGES = r"""USE test;
    CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(20), price DECIMAL(8,2), at DATETIME(3), raw VARBINARY(8),
        doc JSON, big BIGINT UNSIGNED, ratio DOUBLE, day DATE, size ENUM('s', 'm'), flags BIT(12), span TIME);
    INSERT INTO t VALUES (1, 'thé', 12.50, '2024-02-29 10:11:12.345', x'00ff', '{"a": [1, 2.5]}', 9000000000000000000,
        0.1, '1999-12-31', 'm', 2049, '-100:00:01');
    INSERT INTO t (id, name) VALUES (2, 'two'), (3, 'three');
    UPDATE t SET name = 'deux' WHERE id = 2; UPDATE t SET id = 4 WHERE id = 3; DELETE FROM t WHERE id = 2;
    ALTER TABLE t ADD extra INT; INSERT INTO t (id, extra) VALUES (5, 50)"""


def quick_on(*kinds, also=()):
    """Runs a test on those targets, and on the others only in a long run."""
    targets = [pytest.param(each, marks=[] if each in kinds else [pytest.mark.long]) for each in (*TARGETS, *also)]
    return pytest.mark.parametrize("target", targets, indirect=True)


def record(daemon, server, statements, *flags):
    position = server.position()
    server.sql(statements)
    run_to_end(daemon, f"--init_position={position}", *flags)


def apply(daemon, source, target, *flags, status=0):
    return tool(
        daemon, "apply", f"--input={source}", f"--sql_url={target.url}", "--stop_at_end=true", *flags, status=status
    )


def read(daemon, source, *flags):
    return [
        json.loads(line) for line in tool(daemon, "read", f"--input={source}", "--json", *flags).stdout.splitlines()
    ]


def maxwell(kind, **data):
    return json.dumps({"database": "test", "table": "t", "type": kind, "commit": True, "data": data})


def placed(xid, xoffset, **data):
    """An insert at that place of a transaction, where None is the end."""
    place = {"commit": True} if xoffset is None else {"xoffset": xoffset}
    return json.dumps({"database": "test", "table": "t", "type": "insert", "xid": xid, **place, "data": data})


@pytest.fixture
def postgres(targets):
    target = targets.clean("postgresql")
    target.query(
        "CREATE SCHEMA test; CREATE TABLE test.t (id int PRIMARY KEY, name text DEFAULT 'none', n int CHECK (n < 100))"
    )
    return target


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_makes_an_equal_copy(daemon, server, target, layout):
    record(daemon, server, CHANGES, "--output_ddl=true", *LAYOUTS[layout])
    for _ in range(2):
        apply(daemon, daemon.output, target)
        assert target.texts("t", "id,name,extra") == ["1,thé,NULL", "4,three,NULL", "5,NULL,50"]
    assert "the copy is equal" in verify(daemon, target)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.long
def test_each_layout_through_kafka_without_ddl(daemon, server, broker, targets, layout):
    name, target = f"t{uuid.uuid4().hex}", targets.clean("postgresql")
    topic = [f"--debezium.topic.prefix={name}"] if layout == "debezium" else [f"--kafka_topic={name}"]
    record(
        daemon,
        server,
        CHANGES,
        "--producer=kafka",
        f"--kafka.bootstrap.servers={broker.address}",
        *topic,
        *LAYOUTS[layout],
    )
    source = f"kafka://{broker.address}/{name}{'.test.t' * (layout == 'debezium')}"
    apply(daemon, source, target, f"--client_id={name}")
    assert target.texts("t", "id,name,extra") == ["1,thé,NULL", "4,three,NULL", "5,NULL,50"]
    assert {each["operation"] for each in read(daemon, source)} >= {"insert", "update", "delete"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_read_shows_each_column_and_what_it_was(daemon, server, layout):
    record(daemon, server, CHANGES, *LAYOUTS[layout])
    changes = [each for each in read(daemon, daemon.output) if each["operation"] != "ddl"]
    values = {each["name"]: each["value"] for each in changes[0]["columns"]}
    assert (values["name"], values["price"], values["at"]) == ("thé", 12.5, "2024-02-29 10:11:12.345")
    assert (changes[3]["operation"], changes[3]["table"]) == ("update", "t")
    assert [(each["name"], each["old"], each["value"]) for each in changes[3]["columns"] if "old" in each] == [
        ("name", "two", "deux")
    ]
    text = tool(daemon, "read", f"--input={daemon.output}").stdout
    assert "UPDATE test.t" in text and '"deux"  was "two"' in text and "\033" not in text


def test_read_reports_a_bad_message_and_goes_on(daemon):
    first = maxwell("insert", id=1)
    lines = f"\ufeff{first}\r\n\r\nnonsense\n{maxwell('delete', id=1)}"
    done = subprocess.run([daemon.program, "read", "--input=-"], input=lines.encode(), capture_output=True, check=False)
    assert (done.returncode, done.stdout.count(b"test.t")) == (1, 2)
    assert f"byte {len(first) + 7}".encode() in done.stderr


def test_read_follows_a_file(daemon):
    source = daemon.folder / "growing"
    source.touch()
    with (
        daemon.output.open("wb") as output,
        subprocess.Popen([daemon.program, "read", f"--input={source}", "--follow"], stdout=output) as reader,
    ):
        source.write_text(maxwell("insert", id=1) + "\n")
        arrived = wait_for(lambda: "INSERT test.t" in daemon.output.read_text())
        reader.terminate()
    assert arrived


@pytest.mark.parametrize("pause", [0, 0.5], ids=["at-once", "later"])
def test_read_follows_a_file_whose_torn_line_is_cut(daemon, pause):
    source, first = daemon.folder / "growing", maxwell("insert", id=1) + "\n"
    source.write_text(first + maxwell("insert", id=22222)[:-3])
    command = [daemon.program, "read", f"--input={source}", "--follow", "--json"]
    with daemon.output.open("wb") as output, subprocess.Popen(command, stdout=output) as reader:
        assert wait_for(daemon.messages)
        with source.open("a") as file:
            file.truncate(len(first))
            time.sleep(pause)
            file.write(maxwell("insert", id=33333) + "\n")
        wait_for(lambda: len(daemon.lines()) == 2 or reader.poll() is not None)
        reader.terminate()
    assert [each["columns"][0]["value"] for each in daemon.messages()] == [1, 33333]


def test_read_shows_only_committed_messages(daemon, broker):
    topic = f"t-{uuid.uuid4().hex}"
    broker.create_topic(topic, 1)
    producer = Producer(broker.client_settings() | {"transactional.id": topic, "transaction.timeout.ms": 10000})
    producer.init_transactions()
    for row, end in enumerate([producer.commit_transaction, producer.abort_transaction] * 2):
        producer.begin_transaction()
        producer.produce(topic, maxwell("insert", id=row))
        producer.flush()
        end()
    assert [each["columns"][0]["value"] for each in read(daemon, f"kafka://{broker.address}/{topic}")] == [0, 2]


@pytest.mark.parametrize("case", sorted((ROOT / "tests/cases/debezium").glob("*.jsonl")), ids=lambda path: path.stem)
def test_read_takes_what_debezium_itself_wrote(daemon, case):
    assert len(read(daemon, case)) >= len(case.read_text().splitlines()) // 2


def test_an_existing_table_gets_the_columns_that_it_lacks(daemon, postgres):
    lines = [
        maxwell("insert", id=1, name=None, unknown=5),
        maxwell("insert", id=2, n=20),
        maxwell("insert", id=2, n=21),
    ]
    daemon.output.write_text("\n".join(lines))
    assert 'lacks the column "unknown"' in apply(daemon, daemon.output, postgres, "--sql_ddl=false", status=1).stderr
    apply(daemon, daemon.output, postgres)
    assert postgres.texts("t", "id,name,n,unknown") == ["1,NULL,NULL,5", "2,none,21,NULL"]


def test_a_decimal_with_an_exponent_keeps_its_digits(daemon, postgres):
    postgres.query("ALTER TABLE test.t ADD exact numeric(40,25)")
    numbers = {"1.2345678901234567890123E-3": "0.0012345678901234567890123", "-12E+2": "-1200." + "0" * 25}
    daemon.output.write_text(
        "\n".join(maxwell("insert", id=len(each), exact="?").replace('"?"', each) for each in numbers)
    )
    apply(daemon, daemon.output, postgres)
    assert postgres.texts("t", "exact") == sorted(numbers.values())


def test_debeziums_whole_decimals_without_a_schema_are_right_or_refused(daemon, postgres):
    def apply_texts(*texts, status=0):
        source = {"db": "test", "table": "t"}
        rows = ({"id": len(text), "whole": text} for text in texts)
        daemon.output.write_text("\n".join(json.dumps({"after": row, "source": source, "op": "c"}) for row in rows))
        return apply(daemon, daemon.output, postgres, status=status)

    postgres.query("ALTER TABLE test.t ADD whole numeric(10,0)")
    apply_texts("5", "-12", "BNI=", "12345")
    assert postgres.texts("t", "whole") == ["-12", "1234", "12345", "5"]
    assert "digits or base64" in apply_texts("1234", status=1).stderr


def test_a_bad_message_stops_it_or_becomes_a_dead_letter(daemon, postgres):
    lines = [maxwell("insert", id=1, n=1), maxwell("insert", id=2, n=200), "nonsense", maxwell("insert", id=3, n=3)]
    daemon.output.write_text("\n".join(lines))
    error = apply(daemon, daemon.output, postgres, status=1).stderr
    assert f"byte {len(lines[0]) + 1} " in error and "check constraint" in error
    assert postgres.texts("t", "id") == ["1"]
    apply(daemon, daemon.output, postgres, "--dead_letter_file=dead")
    assert postgres.texts("t", "id") == ["1", "3"]
    assert [json.loads(line)["text"] for line in (daemon.folder / "dead").read_text().splitlines()] == lines[1:3]


@pytest.mark.parametrize(
    "earlier,stays_whole",
    [
        ([(7, 0), (7, 1), (7, 0), (7, 1), (7, None)], True),
        ([(6, 0), (6, None), (7, 0), (6, 0), (6, None), (7, 0), (7, None)], True),
        ([(7, 0), (7, 1), (7, 2), (7, 1), (7, 2), (7, None)], True),
        ([(7, 0), (7, 2), (7, 3), (7, None)], False),
        ([(6, 0), (7, 0), (7, None)], False),
    ],
    ids=["repeat", "repeat-from-earlier", "repeat-from-inside", "row-elsewhere", "end-elsewhere"],
)
def test_transactions_are_whole_again_after_a_producer_has_repeated(daemon, postgres, earlier, stays_whole):
    half_refused = [placed(8, 0, id=2), placed(8, None, id=3, n=200)]
    daemon.output.write_text("\n".join([placed(*each, id=1) for each in earlier] + half_refused))
    apply(daemon, daemon.output, postgres, "--sql_batch_size=1", status=1)
    assert postgres.texts("t", "id") == (["1"] if stays_whole else ["1", "2"])


def test_transactions_stay_whole_after_a_dead_letter_inside_one(daemon, postgres):
    lines = [placed(7, 0, id=1), "nonsense", placed(7, 2, id=1), placed(7, None, id=1), placed(8, 0, id=2)]
    daemon.output.write_text("".join(each + "\n" for each in lines))
    flags = [f"--input={daemon.output}", f"--sql_url={postgres.url}", "--sql_batch_size=1", "--dead_letter_file=dead"]
    command = [daemon.program, "apply", "--follow", *flags]
    with subprocess.Popen(command, cwd=daemon.folder, stderr=subprocess.PIPE) as applier:
        assert wait_for(lambda: postgres.texts("t", "id"))
        time.sleep(0.5)
        applier.terminate()
        assert b"Stopped inside a transaction" in applier.communicate()[1]
    assert postgres.texts("t", "id") == ["1"]


@pytest.mark.sanitized
def test_kafka_takes_dead_letters_and_tombstones(daemon, broker, postgres):
    topic = f"t{uuid.uuid4().hex}.test.t"
    broker.create_topic(topic, 1)
    broker.publish(topic, [maxwell("insert", id=1), "nonsense", maxwell("insert", id=2), None], '{"id":1}')
    apply(
        daemon,
        f"kafka://{broker.address}/{topic}",
        postgres,
        f"--dead_letter_topic={topic}-dead",
        f"--client_id={topic}",
    )
    assert postgres.texts("t", "id") == ["2"]
    assert [each.value for each in broker.read(f"{topic}-dead")] == ["nonsense"]


def test_a_large_message_becomes_a_dead_letter(daemon, broker, postgres):
    topic = f"t{uuid.uuid4().hex}"
    for name in topic, f"{topic}-dead":
        broker.create_topic(name, 1, {"max.message.bytes": "3000000"})
    broker.publish(topic, ["x" * 2_000_000])
    flags = [f"--dead_letter_topic={topic}-dead", f"--client_id={topic}"]
    apply(daemon, f"kafka://{broker.address}/{topic}", postgres, *flags)
    assert [len(each.value) for each in broker.read(f"{topic}-dead")] == [2_000_000]


def test_damage_on_the_brokers_disk_stops_it(daemon, broker, postgres):
    broker.create_topic(topic := f"t{uuid.uuid4().hex}", 1)
    names = ["first", "sound", "last"]
    broker.publish(topic, [maxwell("insert", id=row, name=name) for row, name in enumerate(names)])
    with next((broker.folder / f"{topic}-0").glob("*.log")).open("r+b") as segment:
        segment.seek(segment.read().index(b"sound"))
        segment.write(b"w")
    done = apply(daemon, f"kafka://{broker.address}/{topic}", postgres, f"--client_id={topic}", status=1)
    assert "damaged" in done.stderr
    assert postgres.texts("t", "name") in ([], ["first"])


def test_a_file_with_other_content_is_applied_from_its_start(daemon, targets):
    target = targets.clean("sqlite")
    for rows in [1, 1], [1, 1, 2], [3]:
        daemon.output.write_text("".join(maxwell("insert", a=each) + "\n" for each in rows))
        apply(daemon, daemon.output, target)
    assert target.texts("t", "a") == ["1", "1", "2", "3"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_a_file_that_ended_inside_a_line_is_not_applied_again(daemon, targets, newline):
    target = targets.clean("sqlite")
    lines = [maxwell("insert", a=each) + newline for each in (1, 2, 3)]
    whole, size = "".join(lines).encode(), len(lines[0])
    for end in 10, size - len(newline), size + 10, 2 * size - 1, 3 * size, 3 * size:
        daemon.output.write_bytes(whole[:end])
        apply(daemon, daemon.output, target, "--dead_letter_file=dead")
    assert target.texts("t", "a") == ["1", "2", "3"]
