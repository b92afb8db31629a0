"""Pulsar in the contract suite."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext

from rig.contract import Condition, Promise, Rig, Services, Stops, Waits
from rig.daemon import Daemon
from rig.destinations import Pulsar
from rig.proxy import Proxy
from rig.pulsar import PulsarBroker


class PulsarRig(Pulsar, Rig):
    def __init__(self, daemon: Daemon, broker: PulsarBroker) -> None:
        super().__init__(daemon, broker)
        # A standalone broker tells its clients to keep using the address that they came by.
        self.link = self.enter_context(Proxy(broker.port))
        self.flags = [
            "--producer=pulsar",
            f"--pulsar_url=pulsar://127.0.0.1:{self.link.port}",
            f"--pulsar_topic={self.topic}",
            "--producer_partition_by=primary_key",
        ]

    @classmethod
    def make(cls, daemon: Daemon, services: Services) -> Rig:
        return cls(daemon, services.fixture("pulsar"))

    def start(self, flags: Sequence[str] = (), environment: Mapping[str, str] | None = None) -> None:
        Rig.start(self, flags, environment)

    @contextmanager
    def outage(self) -> Iterator[Promise]:
        with self.link.refusing():
            yield Waits("Waiting for Pulsar")

    @contextmanager
    def stall(self) -> Iterator[Promise]:
        with self.link.paused():
            yield Waits("Waiting for Pulsar")

    @contextmanager
    def refusal(self) -> Iterator[Promise]:
        """Another producer has the topic to itself, which may end at any time."""
        with self.broker.client() as client:
            client.create_producer(self.topic, access_mode=self.broker.library.ProducerAccessMode.Exclusive)
            yield Waits(f"{self.topic}.*ProducerBusy")

    def size_limit(self) -> Condition:
        return nullcontext(Stops("maxMessageSize"))


RIGS = {"pulsar": PulsarRig}
