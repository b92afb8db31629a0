"""Each place that rowcast delivers to, behind one interface for the contract test and the fault harness."""

from __future__ import annotations

import os
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from rig.daemon import Daemon
from rig.kafka import Broker, Record, to_record
from rig.pulsar import PulsarBroker


class Destination(ExitStack):
    """Starts `daemon` towards itself, and gathers what arrives during a `with` block."""

    repeats_after_crash = False  # Whether its guarantee allows them.

    def __init__(self, daemon: Daemon) -> None:
        super().__init__()
        self.daemon = daemon

    def start(self, flags: Sequence[str] = (), environment: Mapping[str, str] | None = None) -> None:
        self.daemon.start(flags, environment)

    def records(self) -> list[Record]:
        """What has arrived so far, in order within each partition."""
        raise NotImplementedError

    def progress(self) -> int:
        """A cheap figure that grows when something arrives."""
        return len(self.records())

    def final_records(self) -> list[Record]:
        """All that the daemon delivered before it ended."""
        return self.records()


class File(Destination):
    def records(self) -> list[Record]:
        lines = self.daemon.output.read_bytes().split(b"\n")[:-1]
        return [Record(0, "", line.decode(errors="replace"), 0) for line in lines]

    def progress(self) -> int:
        return self.daemon.output.stat().st_size

    def final_records(self) -> list[Record]:
        torn = self.daemon.output.read_bytes().rpartition(b"\n")[2]
        return self.records() + ([Record(0, "", torn.decode(errors="replace"), 0)] if torn else [])


class Stdout(Destination):
    """A consumer at the end of a pipe. It drops the unfinished line that a killed writer may leave."""

    repeats_after_crash = True

    def __init__(self, daemon: Daemon) -> None:
        super().__init__(daemon)
        self.reading = threading.Lock()  # Nothing is read while this is held.
        self._records: list[Record] = []
        self._reader: threading.Thread | None = None

    def start(self, flags: Sequence[str] = (), environment: Mapping[str, str] | None = None) -> None:
        self.final_records()
        near, far = os.pipe()
        self.daemon.start(["--producer=stdout", *flags], environment, stdout=far)
        os.close(far)
        self._reader = threading.Thread(target=self._read, args=(near, time.time()), daemon=True)
        self._reader.start()

    def records(self) -> list[Record]:
        return self._records

    def final_records(self) -> list[Record]:
        if self._reader:
            self._reader.join()
        return self._records

    def _read(self, pipe: int, started: float) -> None:
        with open(pipe, "rb") as lines:
            for line in lines:
                with self.reading:
                    if line.endswith(b"\n"):
                        self._records.append(Record(0, "", line[:-1].decode(errors="replace"), started))


class Kafka(Destination):
    """A new topic, spread over its partitions by primary key. `address` may be that of a relay."""

    repeats_after_crash = True
    partitions = 3

    def __init__(self, daemon: Daemon, broker: Broker, address: str | None = None) -> None:
        super().__init__(daemon)
        self.broker, self.topic = broker, f"t-{uuid.uuid4().hex}"
        self.flags = [
            "--producer=kafka",
            f"--kafka.bootstrap.servers={address or broker.address}",
            f"--kafka_topic={self.topic}",
            f"--client_id={self.topic}",
            "--producer_partition_by=primary_key",
        ]
        self._records: list[Record] = []
        self._closing = threading.Event()

    def __enter__(self) -> Kafka:
        self.broker.create_topic(self.topic, self.partitions)
        follower = threading.Thread(target=self._follow, daemon=True)
        follower.start()
        self.callback(follower.join)
        self.callback(self._closing.set)
        return self

    def start(self, flags: Sequence[str] = (), environment: Mapping[str, str] | None = None) -> None:
        self.daemon.start([*self.flags, *flags], environment)

    def records(self) -> list[Record]:
        return self._records

    def final_records(self) -> list[Record]:
        return self.broker.read(self.topic)

    def _follow(self) -> None:
        with self.broker.follow(self.topic, self.partitions) as consumer:
            while not self._closing.is_set():
                self._records += [to_record(each) for each in consumer.consume(1000, 0.05) if each.error() is None]


class ExactlyOnceKafka(Kafka):
    repeats_after_crash = False

    def __init__(self, daemon: Daemon, broker: Broker, address: str | None = None) -> None:
        super().__init__(daemon, broker, address)
        self.flags.append("--exactly_once=true")


class Pulsar(Destination):
    """A new partitioned topic, on a broker that drops repeats. `url` may be that of a relay."""

    def __init__(self, daemon: Daemon, broker: PulsarBroker, url: str | None = None) -> None:
        super().__init__(daemon)
        self.url = url
        self.broker, self.topic = broker, broker.create_topic(3)
        self._records: list[Record] = []
        self._closing = threading.Event()

    def __enter__(self) -> Pulsar:
        follower = threading.Thread(target=self._follow, daemon=True)
        follower.start()
        self.callback(follower.join)
        self.callback(self._closing.set)
        return self

    def start(self, flags: Sequence[str] = (), environment: Mapping[str, str] | None = None) -> None:
        own = [*self.broker.flags(self.topic, self.url), "--producer_partition_by=primary_key"]
        self.daemon.start([*own, *flags], environment)

    def records(self) -> list[Record]:
        return self._records

    def final_records(self) -> list[Record]:
        return [self._record(each) for each in self.broker.read(self.topic)]

    def _follow(self) -> None:
        for message in self.broker.follow(self.topic, self._closing):
            self._records.append(self._record(message))

    @staticmethod
    def _record(message: Any) -> Record:
        partition = int(message.topic_name().rpartition("-")[2])
        return Record(partition, message.partition_key(), message.data().decode(), message.publish_timestamp() / 1000)
