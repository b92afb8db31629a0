"""Topics, keys, partitions and delivery, against a real broker."""

import json
import re
import signal
import time
import uuid
from pathlib import Path

import pytest

from rig import Proxy, wait_for
from rig.kafka import Broker, Feed
from rig.kafka_relay import BouncingRelay, PostdatingRelay

MODES = {
    "idempotent": {},
    "maxwell-sample": {"kafka.acks": 1, "kafka.retries": 0},
    "exactly-once": {"exactly_once": "true"},
}
each_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
each_safe_mode = pytest.mark.parametrize(
    "mode", [MODES["idempotent"], MODES["exactly-once"]], ids=["idempotent", "exactly-once"]
)

# What Maxwell 1.45.0 gives for 12 partitions. It hashes an empty key as "None".
VECTORS = {
    "default": {"shard_1": 8, "users": 4, "12345": 3, "": 4, "\u00e9\U0001f600": 0},
    "murmur3": {"shard_1": 10, "users": 1, "12345": 7, "": 0, "\u00e9\U0001f600": 5},
}


def java_partition(text, count=12):
    value = 0
    for unit in text.encode():
        value = (31 * value + unit) % 2**32
    return abs(value - 2**32 if value >= 2**31 else value) % count


def warnings(feed):
    return [line for line in feed.log_text().splitlines() if "warn" in line.lower()]


@pytest.mark.parametrize("name", VECTORS)
def test_partitions_equal_maxwells(feed, broker, name):
    feed.server.query("CREATE TABLE k (id VARCHAR(20) PRIMARY KEY)")
    for key in VECTORS[name]:
        feed.server.query("INSERT INTO k VALUES (%s)", key)
    feed.finish({"producer_partition_by": "primary_key", "kafka_partition_hash": name})
    assert {json.loads(each.key)["pk.id"]: each.partition for each in broker.read(feed.topic)} == VECTORS[name]
    assert warnings(feed) == []


@pytest.mark.parametrize(
    ("by", "hashed"),
    [
        ("database", lambda row: "test"),
        ("table", lambda row: "t"),
        ("transaction_id", lambda row: str(row["xid"])),
        ("thread_id", lambda row: str(row.get("thread_id", "null"))),
        ("column", lambda row: row["data"]["body"] or "t"),
    ],
)
def test_partition_by(feed, broker, by, hashed):
    for row, body in enumerate(["north", "south", None, "east by north-east"]):
        feed.server.query("INSERT INTO t VALUES (%s, %s)", row, body)
    columns = {"producer_partition_columns": "body", "producer_partition_by_fallback": "table"}
    feed.finish({"producer_partition_by": by, "output_thread_id": "true", **columns})
    records = broker.read(feed.topic)
    assert len(records) == 4
    assert [each.partition for each in records] == [java_partition(hashed(json.loads(each.value))) for each in records]


def test_random_partitions_spread(feed, broker):
    feed.insert([*range(500)])
    feed.finish({"producer_partition_by": "random"})
    assert len({each.partition for each in broker.read(feed.topic)}) == 12
    assert sorted(feed.ids()) == [*range(500)]


@pytest.mark.parametrize(
    ("layout", "key"),
    [
        ("hash", '{"database":"test","table":"k","pk.id":4,"pk.k2":"x"}'),
        ("array", '["test","k",[{"id":4},{"k2":"x"}]]'),
    ],
)
def test_keys_and_output_records(feed, broker, layout, key):
    feed.server.query("CREATE TABLE k (K2 CHAR(1), ID INT, PRIMARY KEY (ID, K2))")
    feed.server.query("INSERT INTO k VALUES ('x', 4)")
    feed.finish({"kafka_key_format": layout})
    [record] = broker.read(feed.topic)
    assert record.key == key
    feed.finish({"kafka_key_format": layout, "producer": "file", "output_records": "true", "state_dir": "other"})
    assert feed.messages() == [{"topic": feed.topic, "key": json.loads(key), "value": json.loads(record.value)}]


def test_topic_templates_and_the_ddl_topic(feed, broker):
    feed.server.query("CREATE TABLE `odd name$` (id INT PRIMARY KEY)")
    feed.server.query("INSERT INTO `odd name$` VALUES (1)")
    feed.insert([1])
    feed.server.query("DELETE FROM t WHERE id = 1")
    template = feed.topic + ".%{database}.%{table}.%{type}"
    feed.finish({"kafka_topic": template, "ddl_kafka_topic": feed.topic + ".ddl", "output_ddl": "true"})
    found = {
        name.removeprefix(feed.topic): broker.read(name) for name in broker.topics() if name.startswith(feed.topic)
    }
    assert {name: [json.loads(each.value)["type"] for each in records] for name, records in found.items()} == {
        ".ddl": ["table-create"],
        ".test.odd_name_.insert": ["insert"],
        ".test.t.insert": ["insert"],
        ".test.t.delete": ["delete"],
    }
    assert uuid.UUID(found[".ddl"][0].key).version == 4


def test_added_partitions_are_used(feed, broker):
    broker.create_topic(feed.topic, 1)
    feed.launch({"producer_partition_by": "primary_key", "kafka.metadata.max.age.ms": 100})
    feed.insert([1])
    feed.await_ids([1])
    broker.add_partitions(feed.topic, 5)
    time.sleep(0.2)
    feed.insert([4])
    assert wait_for(lambda: len(feed.ids()) == 2)
    assert {each.partition for each in broker.read(feed.topic)} == {0, java_partition("4", 5)} == {0, 2}


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compression_lets_a_large_message_fit(feed, codec):
    feed.insert([1], 2_000_000)
    feed.finish({"kafka.compression.type": codec})
    assert feed.ids() == [1]


def test_maxwells_sample_settings_give_one_warning(feed):
    feed.insert([1, 2])
    sample = {"kafka.compression.type": "snappy", **MODES["maxwell-sample"]}
    feed.finish(sample)
    assert feed.ids() == [1, 2]
    [warning] = warnings(feed)
    assert "kafka.acks=1, kafka.retries=0" in warning and "lost" in warning
    assert feed.run({"exactly_once": "true", **sample}) == 1
    assert "exactly_once needs" in feed.last_words()


@each_mode
def test_a_short_queue_in_librdkafka_only_slows_it(feed, mode):
    feed.insert([*range(300)])
    feed.finish({"kafka.queue.buffering.max.messages": 7, **mode})
    assert feed.ids() == [*range(300)]


@pytest.mark.parametrize("limit", [{}, {"kafka.max.request.size": 100_000}], ids=["broker", "client"])
@each_mode
def test_an_oversize_message_stops_it_until_the_remedy(feed, mode, limit):
    feed.insert([1])
    feed.insert([2], 1_500_000)
    feed.insert([3])
    assert feed.run(mode | limit) == 1
    assert re.search(r'test\.t .*"pk\.id":2.*\(1500\d{3} bytes\).*max\.message\.bytes', feed.last_words())
    assert ("kafka.max.request.size" in feed.last_words()) == bool(limit)
    assert feed.run(mode | limit) == 1
    feed.finish({"exclude_columns": "body", **mode})
    assert feed.ids()[-2:] == [2, 3] and 1 in feed.ids()


@pytest.mark.parametrize("choice", ["dead_letter_topic", "ignore_producer_error"])
@each_mode
def test_one_oversize_message_does_not_take_its_batch_along(feed, broker, mode, choice):
    broker.create_topic(feed.topic, 1, {"max.message.bytes": "20000"})
    large = [0, 700, 701, 1500]
    for first, end in zip(large, [*large[1:], 2000], strict=True):
        feed.insert([first], 30_000)
        if first + 1 < end:
            feed.insert([*range(first + 1, end)])
    feed.finish({choice: feed.topic + "-dead" if choice == "dead_letter_topic" else "true", **mode})
    small = [each for each in range(2000) if each not in large]
    last_copies = list(dict.fromkeys(feed.ids()[::-1]))[::-1]
    assert (last_copies if "kafka.acks" in mode else feed.ids()) == small
    assert sum("is too large" in line for line in warnings(feed)) == len(large)
    stubs = sorted(
        (json.loads(each.value) for each in broker.read(feed.topic + "-dead")), key=lambda m: m["data"]["id"]
    )
    stub = {"database": "test", "table": "t", "type": "insert", "reason": "RecordTooLargeException"}
    assert stubs == [stub | {"data": {"id": each}} for each in large if choice == "dead_letter_topic"]


def test_a_keyless_message_for_a_compacted_topic_does_not_take_its_batch_along(feed, broker):
    prefix, feed.topic = feed.topic, f"{feed.topic}.test.k"
    broker.create_topic(feed.topic, 1, {"cleanup.policy": "compact"})
    feed.server.sql("USE test; CREATE TABLE k (id INT); INSERT INTO k VALUES (1), (2), (3)")
    feed.server.sql("USE test; ALTER TABLE k ADD PRIMARY KEY (id); INSERT INTO k VALUES (4), (5)")
    del feed.settings["kafka_topic"]
    layout = {"output_format": "debezium", "debezium.topic.prefix": prefix}
    feed.finish({**layout, "ignore_producer_error": "true", "kafka.linger.ms": 300, "exactly_once": "true"})
    assert [json.loads(each.key)["payload"]["id"] for each in broker.read(feed.topic)] == [4, 5]


@each_safe_mode
def test_an_invalid_record_does_not_take_its_batch_along(feed, broker, mode):
    broker.create_topic(feed.topic, 1)
    feed.insert([*range(10)])
    with PostdatingRelay(*broker.relays["RELAY"]) as relay:
        relay.postdate(b'{"database":"test","table":"t","pk.id":5}')
        feed.finish(through(relay) | mode | {"ignore_producer_error": "true"})
    assert feed.ids() == [0, 1, 2, 3, 4, 6, 7, 8, 9]
    assert "Invalid timestamp" in feed.log_text()


def test_a_missing_topic_is_named(feed):
    feed.insert([1])
    assert feed.run({"kafka.allow.auto.create.topics": "false", "kafka.max.block.ms": 300}) == 1
    assert f"topic {feed.topic} does not exist" in feed.last_words()


def test_a_forbidden_topic_is_named(feed, broker):
    broker.create_topic(feed.topic, 1)
    rule = ["--add", "--topic", feed.topic, "--allow-principal", "User:*", "--operation", "Read"]
    broker.run("AclCommand", *rule)
    feed.insert([1])
    assert feed.run() == 1
    assert feed.topic in feed.last_words() and "ACLs" in feed.last_words()


@each_mode
def test_producer_ack_timeout_stops_it_with_nothing_lost(feed, broker, mode):
    feed.launch({"producer_ack_timeout": 3000, **mode})
    feed.insert([1])
    feed.await_ids([1])
    with broker.paused():
        feed.insert([2])
        assert feed.wait() == 1
    assert "producer_ack_timeout=3000" in feed.last_words()
    feed.finish(mode)
    assert set(feed.ids()) == {1, 2}


def resident_bytes(feed):
    return 1024 * int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{feed.process.pid}/status").read_text())[1])


@each_safe_mode
@pytest.mark.long
def test_an_absent_broker_means_back_pressure(feed, broker, mode):
    with Proxy(*broker.relays["RELAY"]) as link:
        feed.launch({"kafka.bootstrap.servers": f"127.0.0.1:{link.port}", "memory_limit": "4M", **mode})
        feed.insert([0])
        feed.await_ids([0])
        before = resident_bytes(feed)
        link.refuse()
        for each in range(1, 1001, 10):
            feed.insert([*range(each, each + 10)], 100_000)
        feed.await_log("Waiting for Kafka")
        assert resident_bytes(feed) - before < 50 << 20  # Half the backlog, with room for a sanitizer's share.
        link.restore()
        feed.await_ids(range(1001))


def through(relay):
    """Small batches, so that several are under way at once. The client's id must not hold the topic's name."""
    return {"kafka.bootstrap.servers": f"127.0.0.1:{relay.port}", "kafka.batch.size": 500, "client_id": uuid.uuid4()}


@each_safe_mode
def test_a_first_batch_that_bounces_is_not_overtaken(feed, broker, mode):
    broker.create_topic(feed.topic, 1)
    feed.insert([*range(100)])
    with BouncingRelay(*broker.relays["RELAY"]) as relay:
        relay.bounce_next_batch(feed.topic)
        feed.finish(through(relay) | mode)
        assert relay.faults == 1
    assert feed.ids() == [*range(100)]


@pytest.mark.parametrize("settings", [{}, {"kafka.max.in.flight": 5}], ids=["by default", "with several in flight"])
@pytest.mark.long
def test_a_batch_that_bounces_after_the_broker_forgot_the_producer_is_sent_again(feed, program, settings):
    forgetful = ["producer.id.expiration.ms=200", "producer.id.expiration.check.interval.ms=100"]
    with (
        Broker(forgetful, relayed=["RELAY"]) as broker,
        BouncingRelay(*broker.relays["RELAY"]) as relay,
        Feed(program, feed.server, feed.folder / "own", broker, feed.topic) as own,
    ):
        own.launch(through(relay) | settings)
        own.insert([0, 1])
        own.await_ids([0, 1])
        time.sleep(1)
        relay.bounce_next_batch(own.topic)
        own.insert([*range(2, 100)])
        assert wait_for(lambda: own.ids()[-98:] == [*range(2, 100)], 60), own.ids()
        assert relay.faults == 1
        assert settings or own.ids() == [*range(100)]


@pytest.mark.long
def test_it_starts_without_a_broker_and_outlives_its_restart(feed, broker):
    feed.insert([1])
    broker.crash()
    try:
        feed.launch(MODES["maxwell-sample"])
        feed.await_log("Waiting for Kafka")
    finally:
        broker.restart()
    feed.await_ids([1])
    broker.crash()
    feed.insert([2])
    broker.restart()
    feed.await_ids([1, 2])
    assert feed.stop(signal.SIGTERM) == 0
