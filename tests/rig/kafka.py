"""A throwaway Kafka broker, run through scripts/kafka."""

from __future__ import annotations

import json
import logging
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from rig.daemon import Daemon
from rig.server import Server
from rig.support import ROOT, Failure, free_port, paused_by, wait_for

PATIENCE = 60


@dataclass(frozen=True)
class Record:
    partition: int
    key: str
    value: str
    time: float  # When it was produced.


def script(*arguments: str) -> str:
    done = subprocess.run([str(ROOT / "scripts/kafka"), *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"kafka {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout


class Broker:
    """Lives for a `with` block. `settings` are those of scripts/kafka.

    Each name in `relayed` gets a listener that advertises another port, where a Proxy is to run.
    """

    def __init__(self, settings: Sequence[str] = (), relayed: Sequence[str] = ()) -> None:
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.relays = {name: (free_port(), free_port()) for name in relayed}  # The arguments of each Proxy.
        listeners = [f"listener={name}:PLAINTEXT:{bound}:{shown}" for name, (bound, shown) in self.relays.items()]
        self.controller_port = free_port()
        self._settings = [f"controller={self.controller_port}", *listeners, *settings]

    def __enter__(self) -> Broker:
        self._script("start", *self._settings)
        return self

    def __exit__(self, *_: object) -> None:
        self._script("stop")

    @property
    def folder(self) -> Path:
        return Path(self._script("folder").rstrip("\n"))

    def log_text(self) -> str:
        return (self.folder.parent / "log").read_text()

    def brokers(self) -> list[int]:
        """The ids of the cluster's brokers that are up, if it answers within two seconds."""
        try:
            return list(AdminClient(self.client_settings()).list_topics(timeout=2).brokers)
        except KafkaException:
            return []

    def crash(self) -> None:
        self._script("crash")

    def restart(self) -> None:
        """Kills it if it is running, and starts it on the same data."""
        self._script("restart")

    def paused(self) -> AbstractContextManager[None]:
        return paused_by(self._script)

    def run(self, tool: str, *arguments: str) -> str:
        """The output of one of Kafka's own Java tools."""
        return self._script("run", tool, *arguments)

    def client_settings(self) -> dict[str, Any]:
        return {"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 500}

    def create_topic(self, name: str, partitions: int, config: Mapping[str, str] | None = None) -> None:
        admin = AdminClient(self.client_settings())
        admin.create_topics([NewTopic(name, partitions, 1, config=dict(config or {}))])[name].result(PATIENCE)
        self._await_partitions(name, partitions)

    def delete_topic(self, name: str) -> None:
        admin = AdminClient(self.client_settings())
        admin.delete_topics([name])[name].result(PATIENCE)

    def add_partitions(self, name: str, total: int) -> None:
        admin = AdminClient(self.client_settings())
        admin.create_partitions([NewPartitions(name, total)])[name].result(PATIENCE)
        self._await_partitions(name, total)

    def publish(self, topic: str, values: Sequence[str | None], key: str | None = None) -> None:
        """Each value is a batch of its own, so none overtakes another on a topic that is not quite ready."""
        producer = Producer(self.client_settings() | {"message.max.bytes": 10_000_000})
        errors: list[KafkaError | None] = []
        for value in values:
            producer.produce(topic, value, key, on_delivery=lambda error, _: errors.append(error))
            if producer.flush(PATIENCE) or any(errors):
                raise Failure(f"{topic} did not take a message: {errors}")

    def topics(self) -> dict[str, int]:
        """Partition counts by name."""
        listed = AdminClient(self.client_settings()).list_topics(timeout=PATIENCE).topics
        return {name: len(topic.partitions) for name, topic in listed.items()}

    @contextmanager
    def follow(self, topic: str, partitions: int) -> Iterator[Any]:
        """A consumer of the topic's committed messages from the start, which reports each partition's end."""
        settings = self.client_settings() | {
            "group.id": "unused",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "isolation.level": "read_committed",
            "fetch.wait.max.ms": 20,
        }
        with closing(Consumer(settings, logger=logging.getLogger(__name__))) as consumer:
            consumer.assign([TopicPartition(topic, each, OFFSET_BEGINNING) for each in range(partitions)])
            yield consumer

    def read(self, topic: str) -> list[Record]:
        """All committed messages, in order within each partition."""
        partitions = self.topics().get(topic, 0)
        records: list[Record] = []
        ended: set[int] = set()
        with self.follow(topic, partitions) as consumer:
            while len(ended) < partitions:
                message = consumer.poll(PATIENCE)
                if message is None:
                    raise Failure(f"the broker did not serve {topic}")
                if message.error() is None:
                    records.append(to_record(message))
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    ended.add(message.partition())
        return records

    def _await_partitions(self, name: str, count: int) -> None:
        if not wait_for(lambda: self.topics().get(name) == count, PATIENCE):
            raise Failure(f"{name} did not get {count} partitions")

    def _script(self, verb: str, *arguments: str) -> str:
        return script(verb, str(self.port), *arguments)


def to_record(message: Any) -> Record:
    key, value = ((each or b"").decode(errors="surrogateescape") for each in (message.key(), message.value()))
    return Record(message.partition(), key, value, message.timestamp()[1] / 1000)


class Feed(Daemon):
    """A daemon that sends to its own topic, from where the binlog ended when it was made."""

    def __init__(self, program: str | Path, server: Server, folder: Path, broker: Broker, topic: str) -> None:
        super().__init__(program, server, folder)
        self.broker, self.topic = broker, topic
        self.settings: dict[str, object] = {
            "producer": "kafka",
            "kafka.bootstrap.servers": broker.address,
            "kafka_topic": topic,
            "client_id": topic,
            "init_position": server.position(),
        }

    def launch(self, settings: Mapping[str, object] = {}, environment: Mapping[str, str] | None = None) -> None:
        self.start([f"--{name}={value}" for name, value in (self.settings | dict(settings)).items()], environment)

    def run(self, settings: Mapping[str, object] = {}, environment: Mapping[str, str] | None = None) -> int:
        """To the binlog's end, or to a failure. Returns the exit status."""
        self.launch({"stop_at_end": "true", **settings}, environment)
        return self.wait()

    def finish(self, settings: Mapping[str, object] = {}, environment: Mapping[str, str] | None = None) -> None:
        if self.run(settings, environment) != 0:
            raise Failure(self.last_words())

    def insert(self, ids: Sequence[int], size: int = 10) -> None:
        """One transaction on the table t (id, body)."""
        self.server.query("INSERT INTO t VALUES " + ",".join(f"({each}, REPEAT('x', {size}))" for each in ids))

    def ids(self) -> list[int]:
        return [json.loads(record.value)["data"]["id"] for record in self.broker.read(self.topic)]

    def await_ids(self, ids: Sequence[int]) -> None:
        """Waits until the topic holds as many rows, and then requires just these."""
        wait_for(lambda: not self.running() or len(self.ids()) >= len(ids), PATIENCE)
        if (found := self.ids()) != list(ids):
            raise Failure(f"{len(found)} rows for {len(ids)}, {found[:5]} to {found[-5:]}: {self.last_words()}")

    def await_log(self, text: str) -> None:
        if not wait_for(lambda: text in self.log_text(), PATIENCE):
            raise Failure(f"no {text!r} in the log: {self.last_words()}")
