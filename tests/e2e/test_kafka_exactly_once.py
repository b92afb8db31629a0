"""Transactions, the checkpoint in Kafka, and fencing."""

import json
import shutil
import signal
import time

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from rig import Proxy, wait_for
from rig.kafka import Broker, Feed


@pytest.fixture(autouse=True)
def exactly_once(feed):
    feed.settings["exactly_once"] = "true"


def checkpoint_topic(feed):
    return f"_rowcast-{feed.topic}-checkpoint"


def crash_at(feed, program, step):
    """In the first transaction with rows; the one before it is that of starting."""
    feed.program, usual = str(program.with_name("rowcast-failpoints")), feed.program
    assert feed.run({}, {"ROWCAST_FAILPOINT": f"{step}:2"}) == -signal.SIGKILL
    feed.program = usual


def test_javas_consumer_reads_each_committed_row_once(feed, broker, program):
    feed.finish()
    feed.insert([1, 2, 3])
    crash_at(feed, program, "kafka-before-commit")
    feed.finish()
    feed.insert([4])
    crash_at(feed, program, "kafka-after-commit")
    feed.insert([5])
    feed.finish()
    options = ["--topic", feed.topic, "--from-beginning", "--isolation-level", "read_committed"]
    lines = broker.run("consumer.ConsoleConsumer", *options, "--max-messages", "5", "--timeout-ms", "60000")
    assert [json.loads(line)["data"]["id"] for line in lines.splitlines()] == feed.ids() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("local", ["older", "gone"])
def test_kafkas_checkpoint_wins(feed, local):
    state = feed.folder / "rowcast-state"
    feed.finish()
    del feed.settings["init_position"]
    shutil.copytree(state, feed.folder / "older")
    feed.insert([1])
    feed.finish()
    feed.insert([2])
    shutil.rmtree(state)
    if local == "older":
        (feed.folder / "older").rename(state)
    feed.finish()
    assert feed.ids() == [1, 2]


def test_the_checkpoint_is_found_behind_aborted_transactions_and_beside_open_ones(feed, broker):
    feed.insert([1])
    feed.finish()
    del feed.settings["init_position"]
    shutil.rmtree(feed.folder / "rowcast-state")
    for owner, topic in (f"rowcast-{feed.topic}", checkpoint_topic(feed)), ("other", feed.topic):
        client = Producer(broker.client_settings() | {"transactional.id": owner, "transaction.timeout.ms": 20000})
        client.init_transactions()
        client.begin_transaction()
        for _ in range(100):
            client.produce(topic, b"uncommitted", b"checkpoint", partition=0)
        client.flush()
    feed.insert([2])
    feed.finish()
    client.abort_transaction()
    assert feed.ids() == [1, 2]


def test_a_transaction_that_outlives_the_fencing_stops_it(feed, broker):
    feed.insert([1])
    feed.finish()
    client = Producer(broker.client_settings() | {"transactional.id": "unfenced", "transaction.timeout.ms": 20000})
    client.init_transactions()
    client.begin_transaction()
    client.produce(checkpoint_topic(feed), b"undecided", b"checkpoint", partition=0)
    client.flush()
    feed.insert([2])
    assert feed.run() == 1
    assert "left a transaction hanging" in feed.last_words()
    client.abort_transaction()
    feed.finish()
    assert feed.ids() == [1, 2]


@pytest.mark.long
def test_an_account_that_may_only_write_is_warned_and_goes_on(feed, broker, program):
    broker.create_topic(feed.topic, 1)
    only_writing = ["--topic", feed.topic, "--allow-principal", "User:*", "--operation", "Write"]
    broker.run("AclCommand", "--add", *only_writing)
    feed.finish()
    feed.insert([1])
    crash_at(feed, program, "kafka-after-commit")
    feed.insert([2])
    feed.finish()
    assert "cannot check that a broker's crash has lost nothing" in feed.log_text()
    broker.run("AclCommand", "--remove", "--force", *only_writing)
    assert feed.ids() == [1, 2]


@pytest.mark.parametrize("is_made_anew", [False, True])
def test_it_goes_on_after_the_topic_of_the_last_commit_was_deleted(feed, broker, program, is_made_anew):
    feed.finish()
    feed.insert([1, 2])
    crash_at(feed, program, "kafka-after-commit")
    broker.delete_topic(feed.topic)
    assert wait_for(lambda: feed.topic not in broker.topics())
    if is_made_anew:
        broker.create_topic(feed.topic, 12)
    feed.insert([3])
    feed.finish()
    assert feed.ids() == [3]


def test_a_checkpoint_topic_that_would_expire_is_refused(feed, broker):
    broker.create_topic(checkpoint_topic(feed), 2)
    assert feed.run() == 1
    assert "cleanup.policy=compact" in feed.last_words()


@pytest.mark.long
def test_the_checkpoint_topic_has_a_replica_on_each_broker(feed, program):
    with (
        Broker() as first,
        Broker([f"joins={first.controller_port}"]),
        Feed(program, feed.server, feed.folder / "own", first, feed.topic) as own,
    ):
        admin = AdminClient(first.client_settings())
        assert wait_for(lambda: len(admin.list_topics(timeout=30).brokers) == 2)
        own.finish({"exactly_once": "true"})
        partitions = admin.list_topics(timeout=30).topics[checkpoint_topic(own)].partitions.values()
        assert [len(each.replicas) for each in partitions] == [2, 2]

        admin.create_topics([NewTopic("_lone-checkpoint", 2, 1, config={"cleanup.policy": "compact"})])
        assert wait_for(lambda: first.topics().get("_lone-checkpoint") == 2)
        own.finish({"exactly_once": "true", "kafka.transactional.id": "lone"})
        assert own.log_text().count("has one replica") == 1


@pytest.mark.parametrize("busy", [False, True])
def test_a_second_instance_fences_the_first(feed, broker, program, busy):
    feed.launch()
    feed.insert([0])
    feed.await_ids([0])
    with Feed(program, feed.server, feed.folder / "second", broker, feed.topic) as second:
        del second.settings["init_position"]
        second.launch({"exactly_once": "true"})
        last = 0
        while busy and feed.running() and last < 2000:
            feed.insert([last := last + 1])
            time.sleep(0.02)
        assert feed.wait() == 1
        assert "has been fenced" in feed.last_words()
        feed.insert([last + 1])
        second.await_ids(range(last + 2))


def test_a_source_transaction_outlasts_memory_the_timeout_and_a_crash(feed, broker, program):
    feed.settings |= {"memory_limit": "1M", "kafka.transaction.timeout.ms": 1000}
    feed.finish()
    feed.insert([*range(30_000)], 500)
    crash_at(feed, program, "kafka-after-commit")
    assert 0 < len(feed.ids()) < 30_000
    feed.launch()
    for _ in range(2):
        time.sleep(0.4)
        with broker.paused():
            time.sleep(2)
    feed.await_ids(range(30_000))


@pytest.mark.long
def test_a_transaction_that_times_out_is_not_taken_for_fencing(feed, broker):
    """The link goes dead at one byte after another of the broker's answers, the commit's among them."""
    with Proxy(*broker.relays["RELAY"]) as link:
        settings = {"kafka.bootstrap.servers": f"127.0.0.1:{link.port}", "kafka.transaction.timeout.ms": 1000}
        feed.launch(settings)
        feed.insert([0])
        feed.await_ids([0])
        for row, count in enumerate(range(60, 400, 80), 1):
            link.silence_after(count)
            feed.insert([row])
            time.sleep(0.3)
            link.refuse()
            time.sleep(1.5)
            link.restore()
            feed.await_ids(range(row + 1))
    assert "interrupted" in feed.log_text()


@pytest.mark.long
@pytest.mark.parametrize("timeout", [60_000, 4_000], ids=["in time", "timed out"])
def test_a_broker_is_killed_with_a_transaction_open(feed, program, timeout):
    """On a broker with Kafka's own defaults. The daemon is frozen meanwhile, so that the transaction stays open."""
    with Broker() as broker, Feed(program, feed.server, feed.folder / "own", broker, feed.topic) as own:
        own.settings |= {"exactly_once": "true", "memory_limit": "1M", "kafka.transaction.timeout.ms": timeout}
        own.finish()
        own.insert([*range(60_000)], 500)
        own.launch()
        assert wait_for(lambda: own.topic in broker.topics()), own.last_words()

        def is_frozen_within_a_transaction():
            own.process.send_signal(signal.SIGCONT)
            time.sleep(0.05)
            own.process.send_signal(signal.SIGSTOP)
            return "Ongoing" in broker.run("TransactionsCommand", "list")

        assert wait_for(is_frozen_within_a_transaction, 60)
        broker.crash()
        own.process.send_signal(signal.SIGCONT)
        time.sleep(5)
        broker.restart()
        own.await_ids(range(60_000))
