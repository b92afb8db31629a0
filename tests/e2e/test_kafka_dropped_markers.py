"""exactly_once when Kafka drops the marker that ends a transaction, as it does in a partition without a leader."""

import json
import signal
import uuid
from contextlib import ExitStack, contextmanager

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from rig import wait_for
from rig.kafka import Broker, Feed
from rig.kafka_relay import CommitRelay

DROPPED = "Couldn't find leader endpoint"
slow = pytest.mark.long


class Cluster:
    """The first broker coordinates transactions. The second holds the partitions that are to lose their leader."""

    def __init__(self, steady, frail, relay):
        self.steady, self.frail, self.relay = steady, frail, relay
        self.admin = AdminClient(steady.client_settings())

    def create(self, topic, brokers, config=None):
        places = [[1 if each is self.steady else each.port] for each in brokers]
        wanted = NewTopic(topic, len(places), replica_assignment=places, config=config or {})
        self.admin.create_topics([wanted])[topic].result(60)
        assert wait_for(lambda: self.steady.topics().get(topic) == len(places))

    def await_brokers(self, count):
        assert wait_for(lambda: len(self.steady.brokers()) == count, 60)

    @contextmanager
    def without_leaders(self):
        """The block must end a transaction, of which a marker is then dropped."""
        dropped = self.steady.log_text().count(DROPPED)
        with self.frail.paused():
            self.await_brokers(1)
            yield
            assert wait_for(lambda: self.steady.log_text().count(DROPPED) > dropped, 60)
        self.await_brokers(2)

    def fence(self, feed):
        """Aborts the open transaction, as its timeout would."""
        settings = {"transactional.id": f"rowcast-{feed.settings['client_id']}"}
        Producer(self.steady.client_settings() | settings).init_transactions(60)


@pytest.fixture(scope="module")
def cluster():
    quick = ["broker.session.timeout.ms=2000", "broker.heartbeat.interval.ms=200"]
    with ExitStack() as stack:
        steady = stack.enter_context(Broker(quick, relayed=["RELAY"]))
        Producer(steady.client_settings() | {"transactional.id": "first"}).init_transactions(60)
        frail = stack.enter_context(Broker([*quick, f"joins={steady.controller_port}"], relayed=["RELAY"]))
        stack.enter_context(CommitRelay(*frail.relays["RELAY"]))
        made = Cluster(steady, frail, stack.enter_context(CommitRelay(*steady.relays["RELAY"])))
        made.await_brokers(2)
        yield made


@pytest.fixture
def frail():
    """The topics that lose their leader."""
    return "rows"


@pytest.fixture
def own(cluster, program, server, tmp_path, frail):
    """A daemon that has delivered row 0."""
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body LONGTEXT)")
    topic = f"t{uuid.uuid4().hex}"
    cluster.create(topic, [cluster.frail if "rows" in frail else cluster.steady])
    home = cluster.frail if "checkpoint" in frail else cluster.steady
    cluster.create(f"_rowcast-{topic}-checkpoint", [home, cluster.steady], {"cleanup.policy": "compact"})
    with Feed(program.with_name("rowcast-failpoints"), server, tmp_path, cluster.steady, topic) as feed:
        feed.settings |= {"exactly_once": "true", "kafka.bootstrap.servers": f"127.0.0.1:{cluster.relay.port}"}
        feed.insert([0])
        feed.finish()
        yield feed


def commit_without_leaders(cluster, feed, ids, then=lambda: None):
    """The daemon is running and idle. `then` comes once it has asked to commit these rows."""
    asked = []
    with ExitStack() as outage:

        def lose_leaders():
            outage.enter_context(cluster.without_leaders())
            asked.append(then())

        cluster.relay.before_next_commit(lose_leaders)
        feed.insert(ids)
        assert wait_for(lambda: asked, 60), feed.last_words()


def launch(feed):
    feed.launch()
    feed.insert([1])
    feed.await_ids([0, 1])


each_topic = pytest.mark.parametrize(
    "frail", ["rows", pytest.param("checkpoint", marks=slow), pytest.param("rows and checkpoint", marks=slow)]
)


@each_topic
def test_committed_rows_survive_a_later_abort(cluster, own):
    launch(own)
    commit_without_leaders(cluster, own, [2, 3], then=lambda: own.stop(signal.SIGKILL))
    # The next run has sent a row when it is killed, and the abort of that takes the hanging rows along.
    aborted = Producer(cluster.steady.client_settings() | {"transactional.id": f"rowcast-{own.topic}"})
    aborted.init_transactions(60)
    aborted.begin_transaction()
    aborted.produce(own.topic, b"never committed", partition=0)
    aborted.flush(60)
    own.insert([4])
    own.finish()
    own.await_ids(range(5))
    keys = [json.loads(each.key)["pk.id"] for each in cluster.steady.read(own.topic)]
    assert keys == [*range(5)]


@each_topic
def test_aborted_rows_do_not_appear_with_a_later_commit(cluster, own):
    own.insert([1, 2])
    assert own.run({}, {"ROWCAST_FAILPOINT": "kafka-before-commit:2"}) == -signal.SIGKILL
    with cluster.without_leaders():
        cluster.fence(own)
    own.insert([3])
    own.finish()
    own.await_ids(range(4))


@slow
@pytest.mark.parametrize("frail", ["rows", "rows and checkpoint"])
def test_committed_rows_appear_though_no_more_follow(cluster, own):
    launch(own)
    commit_without_leaders(cluster, own, [2, 3])
    own.await_ids(range(4))
    own.insert([4])
    own.await_ids(range(5))


@slow
@pytest.mark.parametrize("frail", ["rows and checkpoint"])
@pytest.mark.parametrize("step", ["kafka-before-commit", "kafka-after-commit"])
def test_a_crash_while_it_sends_them_again_changes_nothing(cluster, own, step):
    launch(own)
    commit_without_leaders(cluster, own, [2, 3], then=lambda: own.stop(signal.SIGKILL))
    assert own.run({}, {"ROWCAST_FAILPOINT": f"{step}:1"}) == -signal.SIGKILL
    own.insert([4])
    own.finish()
    own.await_ids(range(5))
