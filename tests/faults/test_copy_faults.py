"""SQL copies, direct and through a broker, while the programs, the target and the broker are killed."""

import json
import os
import random
import signal
import subprocess
import time
import uuid
from contextlib import ExitStack

import pytest

from faults.bank import ACCOUNTS, OPENING_BALANCE, Bank
from faults.lane import Lane
from faults.workload import Workload
from rig import Daemon, wait_for
from rig.destinations import Pulsar
from rig.targets import TARGETS

pytestmark = pytest.mark.flavors("8.4")
SEED = int(os.environ.get("ROWCAST_SEED", "1"))
SMALL_BATCHES = ["--sql_batch_size=7", "--sql_timeout_ms=20"]


class Applier(Daemon):
    def start(self, flags=(), environment=None, stdout=None):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [self.program, "apply", *flags], cwd=self.folder, env=os.environ | (environment or {}), stderr=log
            )


def strike(process, flags, chance, has_transactions=True):
    """Kills it at a random moment, or just before a commit, and starts it again."""
    time.sleep(chance.uniform(0.1, 0.7))
    assert process.running(), process.last_words()
    process.stop(chance.choice([signal.SIGKILL] * 3 + [signal.SIGTERM]))
    if has_transactions and chance.random() < 0.3:
        process.start(flags, {"ROWCAST_FAILPOINT": f"sql-before-commit:{chance.randint(1, 4)}"})
        assert process.wait(120) == -signal.SIGKILL, process.last_words()
    process.start(flags)


def await_movement(target, *processes):
    before = target.texts("accounts", "id,balance")
    assert wait_for(lambda: target.texts("accounts", "id,balance") != before, 120), [
        each.last_words() for each in processes
    ]


def await_copy(bank, target, *processes):
    """Waits for as long as the copy moves, since a backlog takes a time that depends on the machine."""
    while differences := bank.differences(target):
        assert wait_for(lambda: bank.differences(target) != differences, 120), (
            f"stuck {differences.total()} rows off, such as {differences.most_common(10)}",
            [each.last_words() for each in processes],
        )
        time.sleep(0.5)


def assert_total_never_moved(bank):
    assert len(bank.totals) > 20
    assert set(bank.totals) == {ACCOUNTS * OPENING_BALANCE}


@pytest.mark.parametrize(
    "kind", [pytest.param(each, marks=[pytest.mark.long] * (each in ("sqlite", "mysql"))) for each in TARGETS]
)
def test_the_producer(program, server, targets, kind, tmp_path, long):
    target, chance, bank = targets.clean(kind), random.Random(SEED), Bank(server, SEED)
    flags = ["--producer=sql", f"--sql_url={target.url}", "--filter=exclude: sync.*", *SMALL_BATCHES]
    with Daemon(program.with_name("rowcast-failpoints"), server, tmp_path) as daemon:
        bank.open_accounts()
        daemon.start([*flags, "--snapshot=initial", "--stop_at_end=true"])
        assert daemon.wait() == 0, daemon.last_words()
        daemon.start(flags)
        with bank:
            bank.audit(target)
            for count in range(150 if long else 12):
                strike(daemon, flags, chance, kind != "clickhouse")
                if count % 12 == 5 and kind != "sqlite":
                    await_movement(target, daemon)
                    target.restart()
                    await_movement(target, daemon)
            command = [
                program,
                "verify",
                *server.login_flags(),
                *flags[:2],
                "--filter=exclude: *.*, include: test.accounts",
            ]
            verdict = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert verdict.returncode == 0, verdict
        await_copy(bank, target, daemon)
    if kind != "clickhouse":
        assert_total_never_moved(bank)


@pytest.mark.parametrize(
    "carrier,partitions,kind",
    [
        pytest.param("kafka", 1, "postgresql", marks=pytest.mark.uses("kafka")),
        pytest.param("kafka", 3, "mysql", marks=[pytest.mark.uses("kafka"), pytest.mark.long]),
        pytest.param("pulsar", 1, "mysql", marks=[pytest.mark.uses("pulsar"), pytest.mark.long]),
        pytest.param("pulsar", 3, "postgresql", marks=pytest.mark.uses("pulsar")),
    ],
)
def test_apply(program, server, targets, carrier, partitions, kind, tmp_path, long, request):
    """One partition keeps transactions whole. Several are shared by two instances."""
    target, chance, bank = targets.clean(kind), random.Random(SEED), Bank(server, SEED)
    if carrier == "kafka":
        broker, topic = request.getfixturevalue("broker"), f"t-{uuid.uuid4().hex}"
        broker.create_topic(topic, partitions)
        sends = [
            "--producer=kafka",
            f"--kafka.bootstrap.servers={broker.address}",
            f"--kafka_topic={topic}",
            "--exactly_once=true",
        ]
        takes = [
            f"--input=kafka://{broker.address}/{topic}",
            "--kafka.session.timeout.ms=1000",
            "--kafka.heartbeat.interval.ms=200",
        ]
    else:
        broker = request.getfixturevalue("pulsar")
        topic = broker.create_topic(partitions)
        sends, takes = broker.flags(topic), [f"--input={broker.url}/{topic}"]
    sends += [f"--client_id={topic}", f"--init_position={server.position()}", "--output_primary_key_columns=true"]
    sends.append("--producer_partition_by=primary_key")
    takes += [f"--client_id={topic}", f"--sql_url={target.url}", *SMALL_BATCHES]
    failing = program.with_name("rowcast-failpoints")
    with ExitStack() as stack:
        daemon = stack.enter_context(Daemon(program, server, tmp_path / "source"))
        appliers = [stack.enter_context(Applier(failing, server, tmp_path / name)) for name in "ab"[:partitions]]
        bank.open_accounts()
        daemon.start(sends)
        for each in appliers:
            each.start(takes)
        with bank:
            bank.audit(target)
            assert wait_for(lambda: bank.totals), [each.last_words() for each in appliers]
            for count in range(80 if long else 8):
                await_movement(target, *appliers)
                if count % 8 == 3:
                    time.sleep(2)  # One that cannot reach the target at its start exits.
                    target.restart()
                    await_movement(target, *appliers)
                strike(chance.choice(appliers), takes, chance, partitions == 1)
                if count % 4 == 1:
                    daemon.stop(signal.SIGKILL)
                    daemon.start(sends)
        await_copy(bank, target, daemon, *appliers)
    if partitions == 1:
        assert_total_never_moved(bank)


def publish(carrier, broker, partitions, message):
    """Makes a topic with one message, and returns its URL."""
    if carrier == "pulsar":
        topic = broker.create_topic(partitions)
        with broker.client() as client:
            client.create_producer(topic).send(json.dumps(message).encode())
        return f"{broker.url}/{topic}"
    topic = f"t-{uuid.uuid4().hex}"
    broker.create_topic(topic, partitions)
    broker.publish(topic, [json.dumps(message)])
    return f"kafka://{broker.address}/{topic}"


@pytest.mark.long
def test_only_a_topics_sole_partition_awaits_a_commit_for_ever(program, server, targets, broker, pulsar, tmp_path):
    """Among several, the commit may have gone to another instance."""
    target = targets.clean("postgresql")
    target.query("CREATE SCHEMA test")
    with ExitStack() as stack:
        appliers = {}
        for partitions in 1, 3:
            for carrier, host in ("kafka", broker), ("pulsar", pulsar):
                name = f"{carrier}{partitions}"
                target.query(f"CREATE TABLE test.{name} (id int PRIMARY KEY)")
                row = {"database": "test", "table": name, "type": "insert", "xid": 1, "xoffset": 0, "data": {"id": 1}}
                url = publish(carrier, host, partitions, row)
                appliers[name] = stack.enter_context(Applier(program, server, tmp_path / name))
                appliers[name].start([f"--input={url}", f"--client_id={name}", f"--sql_url={target.url}"])
        assert wait_for(lambda: target.texts("kafka3", "id") == target.texts("pulsar3", "id") == ["1"], 90)
        for name, each in appliers.items():
            each.stop(signal.SIGTERM)
            assert ("Stopped inside a transaction" in each.last_words()) == name.endswith("1"), each.last_words()
    assert target.texts("kafka1", "id") == target.texts("pulsar1", "id") == []


def test_pulsar_gets_each_change_once(daemon, server, pulsar, long):
    workload = Workload(server, SEED)
    with Pulsar(daemon, pulsar) as destination:
        lane = Lane("pulsar", destination, workload, SEED, [])
        lane.take_position()
        with workload:
            for count in range(100 if long else 10):
                lane.inject(lane.kill if count % 3 else lane.kill_while_starting)
                if long and count % 40 == 20:
                    pulsar.restart()
        assert lane.finish().charges() == {}
