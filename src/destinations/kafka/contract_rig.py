"""Kafka in the contract suite, with and without exactly_once."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rig.contract import Condition, Promise, Rig, Services, Stops, Waits
from rig.daemon import Daemon
from rig.destinations import ExactlyOnceKafka, Kafka
from rig.proxy import Proxy


class KafkaRig(Kafka, Rig):
    link: Proxy

    @classmethod
    def make(cls, daemon: Daemon, services: Services) -> Rig:
        broker = services.fixture("broker")
        link = Proxy(*broker.relays["RELAY"])
        rig = cls(daemon, broker, f"127.0.0.1:{link.port}")
        rig.link = rig.enter_context(link)
        return rig

    @contextmanager
    def outage(self) -> Iterator[Promise]:
        with self.link.refusing():
            yield Waits("Waiting for Kafka")

    @contextmanager
    def stall(self) -> Iterator[Promise]:
        with self.link.paused():
            yield Waits("Waiting for Kafka")

    @contextmanager
    def refusal(self) -> Iterator[Promise]:
        only_reading = ["--topic", self.topic, "--allow-principal", "User:*", "--operation", "Read"]
        self.broker.run("AclCommand", "--add", *only_reading)
        yield Stops(f"{self.topic}.*ACLs")
        self.broker.run("AclCommand", "--remove", "--force", *only_reading)

    def size_limit(self) -> Condition:
        return nullcontext(Stops(r"test\.t .*max\.message\.bytes"))


class ExactlyOnceRig(ExactlyOnceKafka, KafkaRig):
    pass


RIGS = {"kafka": KafkaRig, "exactly-once": ExactlyOnceRig}
