"""The ways in which Pulsar or its library would lose a message, on a broker with the default retention."""

import json
import uuid

import pytest
from steps import refusal, run_to_end
from test_apply import apply, maxwell

from rig import Proxy, wait_for
from rig.pulsar import DamagingRelay

pytestmark = pytest.mark.flavors("mariadb")


@pytest.fixture
def topic():
    return f"t{uuid.uuid4().hex}"


@pytest.fixture
def flags(server, pulsar, topic):
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body TEXT)")
    return [*pulsar.flags(topic), f"--init_position={server.position()}"]


def through(link, flags):
    return [f"--pulsar_url=pulsar://127.0.0.1:{link.port}" if "pulsar_url" in each else each for each in flags]


def ids(pulsar, topic):
    return [json.loads(each.data())["data"]["id"] for each in pulsar.read(topic)]


@pytest.mark.parametrize(("options", "kept"), [([], [1, 2]), (["--pulsar_retention_ms=0"], [])], ids=["default", "off"])
def test_changes_wait_for_the_first_subscription(daemon, server, pulsar, topic, flags, options, kept):
    server.query("INSERT INTO t VALUES (1, ''), (2, '')")
    run_to_end(daemon, *flags, *options)
    pulsar.delete_unneeded(topic)
    assert ids(pulsar, topic) == kept


def test_changes_are_let_go_after_the_retention(daemon, server, pulsar, topic, flags):
    def held():
        subscription = pulsar.admin("GET", f"{topic}/stats")["subscriptions"].get("rowcast-retention", {})
        return subscription.get("msgBacklog")

    server.query("INSERT INTO t VALUES (1, ''), (2, '')")
    run_to_end(daemon, *flags)
    assert held() == 2
    server.query("INSERT INTO t VALUES (3, '')")
    daemon.start([*flags, "--pulsar_retention_ms=1"])
    assert wait_for(lambda: held() == 0), daemon.last_words()


def test_a_message_that_is_damaged_on_the_way_is_sent_again(daemon, server, pulsar, topic, flags):
    """The broker refuses only that one, and stores those after it."""
    server.query("INSERT INTO t VALUES (1, 'the largest by far'), (2, 'fragile'), (3, ''), (4, '')")
    with DamagingRelay(pulsar.port) as link:
        run_to_end(daemon, *through(link, flags))
        assert link.faults == 1
    assert ids(pulsar, topic)[-3:] == [2, 3, 4]


def test_a_reconnection_before_the_first_answer_makes_no_change_look_like_a_repeat(daemon, server, pulsar):
    topic = pulsar.create_topic(2)
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body TEXT)")
    with Proxy(pulsar.port) as link:
        flags = [*pulsar.flags(topic), f"--init_position={server.position()}", "--producer_partition_by=primary_key"]
        daemon.start(through(link, flags))
        server.query("INSERT INTO t VALUES (1, '')")
        assert wait_for(lambda: ids(pulsar, topic) == [1])
        with link.refusing():
            connections = link.connections
            server.query("INSERT INTO t VALUES (2, 'larger, so awaited'), (4, '')")
            assert wait_for(lambda: link.connections > connections + 2)
        assert wait_for(lambda: sorted(ids(pulsar, topic)) == [1, 2, 4]), ids(pulsar, topic)


@pytest.mark.long
def test_a_terminated_topic_is_named_as_the_cause(daemon, server, pulsar, topic, flags):
    pulsar.admin("PUT", topic)
    pulsar.admin("POST", f"{topic}/terminate")
    server.query("INSERT INTO t VALUES (1, '')")
    complaint = refusal(daemon, *flags)
    assert "TopicTerminated" in complaint and "maxMessageSize" not in complaint


def test_apply_stops_if_messages_that_it_needs_are_gone(daemon, pulsar, targets, topic):
    target, source = targets.clean("sqlite"), f"{pulsar.url}/{topic}"

    def publish_and_roll_over(row):
        with pulsar.client() as client:
            client.create_producer(topic).send(maxwell("insert", id=row).encode())
        pulsar.delete_unneeded(topic)

    pulsar.admin("PUT", f"{topic}/subscription/rowcast-{topic}")
    for row in 1, 2:
        publish_and_roll_over(row)
        apply(daemon, source, target, f"--client_id={topic}")
    publish_and_roll_over(3)
    pulsar.admin("POST", f"{topic}/subscription/rowcast-{topic}/skip_all")
    publish_and_roll_over(4)
    assert ids(pulsar, topic) == [4]
    assert "may be gone too" in apply(daemon, source, target, f"--client_id={topic}", status=1).stderr
    assert target.texts("t", "id") == ["1", "2"]
    apply(daemon, source, target, f"--client_id={topic}", "--skip")
    assert target.texts("t", "id") == ["1", "2", "4"]
