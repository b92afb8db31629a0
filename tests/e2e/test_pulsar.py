"""--producer=pulsar, and read and apply from Pulsar. Its guarantee is in test_producer_contract.py."""

import json
import shutil
import uuid

import pytest
from steps import refusal, run_to_end, tool, verify
from test_apply import CHANGES, LAYOUTS, apply, maxwell, read, record

from rig import wait_for
from rig.pulsar import installed

pytestmark = pytest.mark.flavors("8.4")
SINK_CONFIG = """configs:\r
  userName: "cdc"\r
  password: "cdc"\r
  jdbcUrl: "jdbc:postgresql://127.0.0.1:{port}/postgres"\r
  tableName: "people"\r
  key: "id"\r
  nonKey: "name,age"\r
  nullValueAction: DELETE\r
  batchSize: 2\r
  timeoutMs: 100\r
"""


@pytest.fixture
def topic():
    return f"t{uuid.uuid4().hex}"


@pytest.fixture
def people(daemon, targets):
    target = targets.clean("postgresql")
    target.query("CREATE TABLE people (id int PRIMARY KEY, name text DEFAULT 'none', age int)")
    (daemon.folder / "sink.yaml").write_text(SINK_CONFIG.format(port=target.port))
    return target


def sink(daemon, pulsar, topic, *flags, status=0):
    return tool(
        daemon,
        "apply",
        "--config=sink.yaml",
        f"--input={pulsar.url}/{topic}",
        "--stop_at_end=true",
        *flags,
        status=status,
    )


def test_messages_have_a_topic_a_key_and_an_action(daemon, server, pulsar, topic):
    record(daemon, server, CHANGES, *pulsar.flags(topic + "-%{table}"))
    messages = pulsar.read(f"{topic}-t")
    assert [each.properties()["ACTION"] for each in messages] == [
        *["INSERT"] * 3,
        "UPDATE",
        "UPDATE",
        "DELETE",
        "INSERT",
    ]
    assert json.loads(messages[0].partition_key()) == {"database": "test", "table": "t", "pk.id": 1}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.long
def test_each_layout_makes_an_equal_copy(daemon, server, pulsar, targets, topic, layout):
    target, is_debezium = targets.clean("postgresql"), layout == "debezium"
    flags = (
        [f"--debezium.topic.prefix={topic}", *pulsar.flags("")[:2]]
        if is_debezium
        else ["--output_ddl=true", *pulsar.flags(topic)]
    )
    record(daemon, server, CHANGES, *flags, *LAYOUTS[layout])
    source = f"{pulsar.url}/{topic}{'.test.t' * is_debezium}"
    apply(daemon, source, target)
    assert "Read 0 messages" in apply(daemon, source, target).stderr
    assert "the copy is equal" in verify(daemon, target)
    assert {each["operation"] for each in read(daemon, source)} >= {"insert", "update", "delete"}


def test_a_message_above_a_topics_own_limit_waits_for_that_to_be_raised(daemon, server, pulsar):
    topic = pulsar.create_topic(1)

    def limit_to(size):
        pulsar.admin("POST", f"{topic}/maxMessageSize", size)
        assert wait_for(lambda: pulsar.admin("GET", f"{topic}/maxMessageSize") == size)

    limit_to(10_000)
    flags = [*pulsar.flags(topic), f"--init_position={server.position()}", "--stop_at_end=true"]
    server.sql("USE test; CREATE TABLE t (id INT, v TEXT); INSERT INTO t VALUES (1, ''), (2, SPACE(20000)), (3, '')")
    daemon.start(flags)
    assert wait_for(lambda: "maxMessageSize" in daemon.log_text()), daemon.last_words()
    limit_to(100_000)
    assert daemon.wait() == 0, daemon.last_words()
    assert [json.loads(each.data())["data"]["id"] for each in pulsar.read(topic)] == [1, 2, 3]


@pytest.mark.parametrize("batches", [False, True])
def test_apply_fetches_what_its_subscription_leaps_over(daemon, pulsar, targets, batches):
    target, topic, rows = targets.clean("sqlite"), pulsar.create_topic(1), 0
    pulsar.admin("PUT", f"{topic}/subscription/rowcast-{topic}")
    with pulsar.client() as client:
        producer = client.create_producer(topic, batching_enabled=batches, batching_max_publish_delay_ms=10_000)
        for _ in "before a position", "after one":
            for _ in range(3):
                for _ in range(2):
                    rows += 1
                    producer.send_async(maxwell("insert", a=rows).encode(), lambda *_: None)
                producer.flush()
            pulsar.admin("POST", f"{topic}-partition-0/subscription/rowcast-{topic}/skip/2")
            apply(daemon, f"{pulsar.url}/{topic}", target, f"--client_id={topic}")
            assert sorted(map(int, target.texts("t", "a"))) == [*range(1, rows + 1)]


def test_tls_and_a_token(daemon, server, pulsar, security, topic):
    url = f"pulsar+ssl://127.0.0.1:{pulsar.tls_port}"
    flags = [
        "--producer=pulsar",
        f"--pulsar_url={url}",
        f"--pulsar_topic={topic}",
        f"--pulsar_tls_ca={security.folder}/ca.pem",
    ]
    flags += [f"--init_position={server.position()}"]
    server.sql(CHANGES)
    assert "refuses the login. Check pulsar_token" in refusal(daemon, *flags, f"--pulsar_token={pulsar.token[:-4]}AAAA")
    run_to_end(daemon, *flags, f"--pulsar_token={pulsar.token}")
    assert len(pulsar.read(topic)) == 7
    assert pulsar.token[:-4] not in daemon.log_text()


def test_a_message_that_is_too_large_stops_it_before_any_later_one(daemon, server, pulsar, topic):
    flags = [*pulsar.flags(topic), f"--init_position={server.position()}"]
    server.sql("USE test; CREATE TABLE t (id INT PRIMARY KEY, body LONGTEXT); INSERT INTO t VALUES (1, '')")
    server.query("INSERT INTO t VALUES (2, %s), (3, '')", "".join(uuid.uuid4().hex for _ in range(400_000)))
    assert "maxMessageSize" in refusal(daemon, *flags)
    assert [json.loads(each.data())["data"]["id"] for each in pulsar.read(topic)] in ([], [1])
    run_to_end(daemon, *flags, "--exclude_columns=body")
    assert [json.loads(each.data())["data"]["id"] for each in pulsar.read(topic)][-3:] == [1, 2, 3]


@pytest.mark.parametrize("choice", ["dead_letter_topic", "ignore_producer_error"])
def test_a_message_that_is_too_large_can_be_left_out(daemon, server, pulsar, topic, choice):
    flags = [*pulsar.flags(topic), f"--init_position={server.position()}"]
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body LONGTEXT)")
    server.query("INSERT INTO t VALUES (1, ''), (2, REPEAT('x', 6000000)), (3, '')")
    run_to_end(daemon, *flags, f"--{choice}={topic + '-dead' if choice == 'dead_letter_topic' else 'true'}")
    assert [json.loads(each.data())["data"]["id"] for each in pulsar.read(topic)] == [1, 3]
    stubs = [json.loads(each.data()) for each in pulsar.read(f"{topic}-dead")]
    assert [(each["reason"], each["data"]) for each in stubs] == [("MessageTooBig", {"id": 2})] * (choice[0] == "d")


def test_without_the_library_it_says_how_to_get_it(daemon):
    daemon.program = shutil.copy(daemon.program, daemon.folder)
    assert "scripts/pulsar library" in refusal(
        daemon, "--producer=pulsar", f"--pulsar_url=pulsar://127.0.0.1:{daemon.server.port}"
    )


def test_flat_json_records_as_the_jdbc_sink_takes_them(daemon, pulsar, people, topic):
    with pulsar.client() as client:
        producer = client.create_producer(topic)
        for action, row in [
            (None, {"id": 1, "name": "one", "age": 10}),
            ("INSERT", {"id": 2, "age": 20}),
            ("UPSERT", {"id": 3, "name": "three"}),
            ("UPSERT", {"id": 3, "name": "drei", "age": 30}),
            ("UPDATE", {"id": 1, "name": "eins"}),
            ("UPDATE", {"id": 9, "name": "nobody"}),
            ("INSERT", {"id": 4}),
            ("DELETE", {"id": 4}),
        ]:
            producer.send(json.dumps(row).encode(), {"ACTION": action} if action else {})
        sink(daemon, pulsar, topic)
        assert people.texts("people", "id,name,age", "public") == ["1,eins,NULL", "2,NULL,20", "3,drei,30"]
        for value in b'{"id": 1}', b'"text"', b'{"id": 5}':
            producer.send(value)
    assert "duplicate key" in sink(daemon, pulsar, topic, status=1).stderr
    sink(daemon, pulsar, topic, f"--dead_letter_topic={topic}-dead")
    assert [each.data() for each in pulsar.read(f"{topic}-dead")] == [b'{"id": 1}', b'"text"']
    assert people.texts("people", "id", "public") == ["1", "2", "3", "5"]


def test_flat_avro_records_by_the_topics_schema(daemon, pulsar, people, topic):
    schemas = installed("pulsar.schema")
    fields = [{"name": "id", "type": "int"}, {"name": "name", "type": ["null", "string"], "default": None}]
    later = [*fields, {"name": "age", "type": ["null", "long"], "default": None}]
    with pulsar.client() as client:
        for each, row in (fields, {"id": 1, "name": "é"}), (later, {"id": 2, "name": None, "age": 20}):
            schema = schemas.AvroSchema(None, {"type": "record", "name": "Person", "fields": each})
            client.create_producer(topic, schema=schema).send(row)
    sink(daemon, pulsar, topic)
    assert people.texts("people", "id,name,age", "public") == ["1,é,NULL", "2,NULL,20"]
