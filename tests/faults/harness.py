"""Runs every destination side by side under one workload, while faults strike each of them and all at once."""

from __future__ import annotations

import itertools
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from faults.cluster import Cluster
from faults.disk import Disk, build_shim
from faults.judge import Verdict
from faults.lane import Lane
from faults.workload import Workload
from rig import Daemon, Proxy
from rig.destinations import Destination, ExactlyOnceKafka, File, Kafka, Stdout
from rig.kafka import Broker

TRANSACTION_TIMEOUT = 4


class Harness(ExitStack):
    def __init__(self, program: Path, folder: Path, seed: int) -> None:
        super().__init__()
        self.program, self.folder, self.seed = program, folder, seed
        self.lanes: list[Lane] = []
        self.shared_counts: Counter[str] = Counter()
        self._over = threading.Event()

    def run(self, faults: int, shared_rounds: int) -> dict[str, Verdict]:
        """Until the file and Kafka lanes have had `faults` in all, and each shared fault `shared_rounds` times."""
        self._set_up()
        with self.workload, ThreadPoolExecutor(len(self.lanes) + 1) as pool:
            strikes = [pool.submit(self._strike_lane, lane) for lane in self.lanes]
            shared = pool.submit(self._strike_all, faults, shared_rounds)
            try:
                while not any(each.done() for each in strikes) and not (shared.done() and shared.exception()):
                    if shared.done() and self._count() >= faults and all(lane.tried_every_kind for lane in self.lanes):
                        break
                    wait(strikes, 0.2, FIRST_EXCEPTION)
            finally:
                self._over.set()
            for each in [shared, *strikes]:
                each.result()
        self.cluster.await_replica()
        return {lane.name: lane.finish() for lane in self.lanes}

    def report(self, verdicts: dict[str, Verdict]) -> str:
        kinds = sorted({kind for lane in self.lanes for kind in lane.counts})
        rows: list[list[object]] = [[f"seed {self.seed}", *(lane.name for lane in self.lanes)]]
        rows += [[kind, *(lane.counts[kind] for lane in self.lanes)] for kind in kinds]
        rows.append(["all of the above", *(lane.counts.total() for lane in self.lanes)])
        rows += [[f"{kind} (shared)", count] for kind, count in sorted(self.shared_counts.items())]
        rows.append(["changes", *(each.changes for each in verdicts.values())])
        rows.append(["repeats allowed", *(each.allowed_repeats for each in verdicts.values())])
        rows.append(["offences", *(sum(map(len, each.offences.values())) for each in verdicts.values())])
        return "\n".join(f"{row[0]:<52}" + "".join(f"{cell:>14}" for cell in row[1:]) for row in rows)

    def _set_up(self) -> None:
        shim = build_shim(self.folder)
        self.cluster = self.enter_context(Cluster())
        settings = ["transaction.abort.timed.out.transaction.cleanup.interval.ms=500"]
        self.broker = self.enter_context(Broker(settings, relayed=["PLAIN", "ONCE"]))
        self.workload = Workload(self.cluster.primary, self.seed)
        self.cluster.await_replica()
        self._add_lane("stdout", Stdout, shim)
        self._add_lane("file", File, shim)
        for name, relay, kind in ("kafka", "PLAIN", Kafka), ("exactly-once", "ONCE", ExactlyOnceKafka):
            link = self.enter_context(Proxy(*self.broker.relays[relay]))
            make = partial(kind, broker=self.broker, address=f"127.0.0.1:{link.port}")
            timeout = f"--kafka.transaction.timeout.ms={1000 * TRANSACTION_TIMEOUT}"
            self._add_lane(name, make, shim, timeout).broker_link = link

    def _add_lane(self, name: str, make: Callable[[Daemon], Destination], shim: Path, *flags: str) -> Lane:
        links = [self.enter_context(Proxy(server.port)) for server in self.cluster.servers]
        daemon = self.enter_context(Daemon(self.program, self.cluster.primary, self.folder / name))
        hosts = ",".join(f"127.0.0.1:{link.port}" for link in links)
        destination = self.enter_context(make(daemon))
        lane = Lane(name, destination, self.workload, self.seed, [f"--host={hosts}", "--gtid_mode=true", *flags])
        lane.source_links, lane.disk = links, Disk(shim, daemon.folder)
        lane.take_position()
        self.lanes.append(lane)
        return lane

    def _count(self) -> int:
        return sum(lane.counts.total() for lane in self.lanes if lane.name != "stdout")

    def _strike_lane(self, lane: Lane) -> None:
        for fault in itertools.takewhile(lambda _: not self._over.is_set(), lane.plan()):
            lane.inject(fault)

    def _strike_all(self, total: int, rounds: int) -> None:
        """Spreads the shared faults evenly among the lanes' own."""
        chance = random.Random(f"{self.seed}/shared")
        faults: list[Callable[[], str]] = [
            self._restart_source,
            self._crash_source,
            self._promote,
            self._restart_broker,
            self._pause_broker,
        ]
        plan = [fault for _ in range(rounds) for fault in chance.sample(faults, len(faults))]
        for number, fault in enumerate(plan):
            while not self._over.wait(1) and self._count() <= total * number // len(plan):
                pass
            if self._over.is_set():
                return
            self.shared_counts[fault()] += 1

    def _restart_source(self, crash: bool = False) -> str:
        with self.workload.paused():
            self.cluster.restart_primary(crash)
            self.workload.move_to(self.cluster.primary)
        return "source killed and restarted" if crash else "source restarted"

    def _crash_source(self) -> str:
        return self._restart_source(crash=True)

    def _promote(self) -> str:
        with self.workload.paused():
            self.cluster.promote()
            self.workload.move_to(self.cluster.primary)
        time.sleep(3)
        self.cluster.rejoin()
        return "replica promoted"

    def _restart_broker(self) -> str:
        self.broker.restart()
        return "broker killed and restarted"

    def _pause_broker(self) -> str:
        with self.broker.paused():
            time.sleep(TRANSACTION_TIMEOUT + 2)
        return "broker paused past the transaction timeout"
