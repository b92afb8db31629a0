"""A replay that is not the same as the first run, of which nothing new may be left out."""

import json
import shutil
from contextlib import contextmanager

import pytest
from steps import link_replica, run_to_end, subcommand
from test_source import GTIDS

from rig import Daemon, Server, wait_for

pytestmark = pytest.mark.flavors("8.4")
ROWS = range(100)


@contextmanager
def checkpoints_lost(daemon):
    """As after a crash, the broker keeps what was sent in the block and the state knows nothing of it."""
    state, before = daemon.folder / "rowcast-state", daemon.folder / "state-before"
    shutil.copytree(state, before)
    yield
    shutil.rmtree(state)
    before.rename(state)


def send_and_forget(daemon, flags):
    daemon.server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    run_to_end(daemon, *flags)
    daemon.server.query("INSERT INTO t VALUES " + ",".join(f"({each})" for each in ROWS))
    with checkpoints_lost(daemon):
        run_to_end(daemon, *flags)


def places(pulsar, topic):
    """The id and the partition of each message."""
    return [(json.loads(each.data())["data"]["id"], each.topic_name().rsplit("-")[-1]) for each in pulsar.read(topic)]


def ids_in(pulsar, topic):
    return [row for row, _ in places(pulsar, topic)]


def places_of_a_first_run(daemon, pulsar, partitions, flags):
    topic = pulsar.create_topic(partitions)
    run_to_end(daemon, *pulsar.flags(topic), *flags)
    return places(pulsar, topic)


def test_random_partitions_are_the_same_in_a_replay(daemon, pulsar):
    topic, random = pulsar.create_topic(3), "--producer_partition_by=random"
    send_and_forget(daemon, [*pulsar.flags(topic), random])
    first = places(pulsar, topic)
    assert len({partition for _, partition in first}) == 3
    assert places_of_a_first_run(daemon, pulsar, 3, [random]) == first


@pytest.mark.parametrize(
    ("partitions", "changed"),
    [(2, []), (3, []), (2, ["--kafka_partition_hash=murmur3"]), (2, ["--producer_partition_by=table"])],
    ids=["same", "more partitions", "other hash", "other string"],
)
def test_a_replay_leaves_each_change_in_the_partition_that_it_now_belongs_to(daemon, pulsar, partitions, changed):
    topic = pulsar.create_topic(2)
    flags = {"--producer_partition_by": "primary_key"} | dict(each.split("=") for each in changed)
    later = [f"{name}={value}" for name, value in flags.items()]
    send_and_forget(daemon, [*pulsar.flags(topic), "--producer_partition_by=primary_key"])
    before = places(pulsar, topic)
    if partitions > 2:
        pulsar.admin("POST", f"{topic}/partitions", partitions)
    with checkpoints_lost(daemon):
        run_to_end(daemon, *pulsar.flags(topic), *later)
    wanted = places_of_a_first_run(daemon, pulsar, partitions, later)
    found = places(pulsar, topic)
    assert set(found) == {*before, *wanted}
    assert (found == before) == (wanted == before)


def test_a_crash_repeats_nothing_without_deduplication(daemon, pulsar):
    topic = pulsar.create_topic(2)
    pulsar.admin("POST", f"{topic}/deduplicationEnabled", False)
    flags = [*pulsar.flags(topic), "--producer_partition_by=primary_key", "--output_push_timestamp"]
    send_and_forget(daemon, flags)
    daemon.server.query("INSERT INTO t VALUES (100)")
    with checkpoints_lost(daemon):
        run_to_end(daemon, *flags)
    run_to_end(daemon, *flags)
    assert sorted(ids_in(pulsar, topic)) == [*ROWS, 100]


def test_a_state_from_before_a_snapshot_loses_no_later_change(daemon, pulsar):
    topic = pulsar.create_topic(1)
    daemon.server.sql("USE test; CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    run_to_end(daemon, *pulsar.flags(topic))
    with checkpoints_lost(daemon):
        daemon.start(pulsar.flags(topic))
        subcommand(daemon, "bootstrap", "--table=test.t")
        assert daemon.stop() == 0
    daemon.server.query("INSERT INTO t VALUES (2)")
    run_to_end(daemon, *pulsar.flags(topic))
    assert [json.loads(each.data())["data"] for each in pulsar.read(topic)] == [{}, {"id": 1}, {}, {"id": 2}]


def test_a_script_that_decides_otherwise_in_a_replay_loses_nothing(daemon, pulsar):
    topic, script = pulsar.create_topic(1), daemon.folder / "unsteady.js"
    script.write_text("function process_row(row) { if (Math.random() < 0.5) row.suppress() }")
    flags = [*pulsar.flags(topic), f"--javascript={script}"]
    send_and_forget(daemon, flags)
    first = ids_in(pulsar, topic)
    script.write_text("function process_row(row) {}")
    run_to_end(daemon, *flags)
    # From the first change that is missing on, all come again, so the last copy of each is in order.
    missing = min(set(ROWS) - set(first))
    assert ids_in(pulsar, topic) == [*first, *ROWS[missing:]]


def test_an_older_state_goes_on_after_a_seek(daemon, pulsar):
    """Each seek skips as many numbers, so the second one uses those of the first."""
    topic = pulsar.create_topic(1)
    daemon.server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    run_to_end(daemon, *pulsar.flags(topic))
    for row in 1, 2:
        position = daemon.server.position()
        daemon.server.query(f"INSERT INTO t VALUES ({row})")
        with checkpoints_lost(daemon):
            subcommand(daemon, "seek", f"--to={position}")
            run_to_end(daemon, *pulsar.flags(topic))
    assert ids_in(pulsar, topic) == [1, 2]


@pytest.fixture
def failover(program, flavor, tmp_path):
    """A daemon on a primary, and a replica that has the table t and follows no further."""
    with (
        Server(flavor, GTIDS) as replica,
        Server(flavor, GTIDS) as primary,
        Daemon(program, primary, tmp_path) as daemon,
    ):
        link_replica(replica, primary)
        primary.sql("CREATE TABLE test.t (id INT PRIMARY KEY)")
        replica.sql("START REPLICA")
        assert wait_for(lambda: replica.sql("SELECT 1 FROM information_schema.tables WHERE table_schema = 'test'"))
        replica.sql("STOP REPLICA")
        yield daemon, replica


def test_a_promoted_replicas_changes_are_not_taken_for_repeats(failover, pulsar):
    (daemon, replica), topic = failover, pulsar.create_topic(1)
    flags = [*pulsar.flags(topic), "--gtid_mode=true"]
    run_to_end(daemon, *flags)
    daemon.server.sql("INSERT INTO test.t VALUES (1)")
    replica.sql("INSERT INTO test.t VALUES (2)")
    with checkpoints_lost(daemon):
        run_to_end(daemon, *flags)
    daemon.server = replica
    run_to_end(daemon, *flags)
    assert ids_in(pulsar, topic) == [1, 2]


def test_a_state_from_before_a_failover_goes_on_after_a_seek_to_its_gtid_set(failover, pulsar):
    (daemon, replica), topic = failover, pulsar.create_topic(1)
    flags = [*pulsar.flags(topic), "--gtid_mode=true"]
    run_to_end(daemon, *flags)
    daemon.server = replica
    replica.sql("INSERT INTO test.t VALUES (1)")
    with checkpoints_lost(daemon):
        run_to_end(daemon, *flags)
    replica.sql("INSERT INTO test.t VALUES (2)")
    gtids = json.loads(subcommand(daemon, "status", "--json").stdout)["gtid_set"]
    subcommand(daemon, "seek", "--gtid_mode=true", f"--to={gtids}")
    run_to_end(daemon, *flags)
    assert ids_in(pulsar, topic) == [1, 1, 2]


def test_a_failover_while_running_repeats_nothing_and_nor_does_a_later_replay(failover, pulsar):
    (daemon, replica), topic = failover, pulsar.create_topic(1)
    primary = daemon.server
    flags = [*pulsar.flags(topic), "--gtid_mode=true", f"--host=127.0.0.1:{primary.port},127.0.0.1:{replica.port}"]
    replica.sql("SET GLOBAL read_only = ON; START REPLICA")
    run_to_end(daemon, *flags)
    daemon.start(flags)
    primary.sql("INSERT INTO test.t VALUES (1)")
    assert wait_for(lambda: ids_in(pulsar, topic) == [1] and replica.sql("SELECT id FROM test.t"), 60)
    primary.halt(crash=True)
    replica.sql("STOP REPLICA; SET GLOBAL read_only = OFF; INSERT INTO test.t VALUES (2)")
    assert wait_for(lambda: ids_in(pulsar, topic) == [1, 2], 60), daemon.last_words()
    assert len(pulsar.admin("GET", f"{topic}-partition-0/stats")["publishers"]) == 1
    assert daemon.stop() == 0
    replica.sql("INSERT INTO test.t VALUES (3)")
    with checkpoints_lost(daemon):
        run_to_end(daemon, *flags)
    run_to_end(daemon, *flags)
    assert ids_in(pulsar, topic) == [1, 2, 3]
