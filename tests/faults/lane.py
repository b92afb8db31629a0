"""One daemon and its destination, and the faults that strike them alone."""

from __future__ import annotations

import random
import re
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from faults.disk import Disk
from faults.judge import Run, Verdict, judge
from faults.workload import Workload
from rig import ROOT, Failure, Proxy, wait_for
from rig.destinations import Destination, ExactlyOnceKafka, File, Stdout

# Longer than any outage that the harness causes, with rowcast's read deadline and back-off after it.
RECOVERY_SECONDS = 150
# SQL copies and cutover have tests of their own.
SOURCES = [path for path in ROOT.glob("src/**/*.cpp") if not {"sql", "cutover"} & {*path.relative_to(ROOT).parts}]
FAILPOINTS = sorted({name for source in SOURCES for name in re.findall(r'failpoint\("(.+?)"\)', source.read_text())})

STEPS_OF_STARTING = {"start-saved", "kafka-after-fencing"}  # Reached once in a run.
STEPS_OF_EXACTLY_ONCE = {"history-saved", *(name for name in FAILPOINTS if name.startswith("kafka-"))}

Fault = Callable[[], str]  # Returns the name of what happened.


class Lane:
    """Each fault returns once the daemon is started again, and the next waits until it has delivered something."""

    def __init__(
        self, name: str, destination: Destination, workload: Workload, seed: int, flags: Sequence[str]
    ) -> None:
        self.name, self.destination, self.daemon, self.workload = name, destination, destination.daemon, workload
        self.flags = ["--output_ddl=true", "--memory_limit=1M", *flags]
        self.disk: Disk | None = None
        self.source_links: list[Proxy] = []
        self.broker_link: Proxy | None = None
        self.runs: list[Run] = []
        self.counts: Counter[str] = Counter()
        self.seed = seed
        self.tried_every_kind = False
        self._log_start = 0
        self.chance = random.Random(f"{seed}/{name}")

    def start(self, failpoint: str = "") -> None:
        self.runs.append(Run(time.time()))
        self._log_start = self.daemon.log.stat().st_size
        environment = (self.disk.environment if self.disk else {}) | (
            {"ROWCAST_FAILPOINT": failpoint} if failpoint else {}
        )
        self.destination.start(self.flags, environment)

    def take_position(self) -> None:
        """A first run that saves the binlog's end as its position, and then the run that the faults will meet."""
        self.destination.start([*self.flags, "--stop_at_end=true"])
        if self.daemon.wait() != 0:
            raise Failure(f"{self.name} did not start: {self.daemon.last_words()}")
        self.start()

    def await_progress(self) -> None:
        before = self.destination.progress()
        self._await(lambda: self.destination.progress() > before, "delivered nothing")

    def plan(self) -> Iterator[Fault]:
        """Every kind of fault once, then kinds drawn by weight: the slower the fault, the rarer."""
        weights: dict[Fault, float] = {self.kill: 30, self.kill_while_starting: 8, self.terminate: 4}
        weights |= {self.cut_source_link: 25, self.silence_source_link: 0.3, self.lose_power: 15}
        weights |= {partial(self.fill_disk, "state"): 4, partial(self.fill_disk, "spill"): 2}
        if isinstance(self.destination, File):
            weights[partial(self.fill_disk, "output")] = 6
        if isinstance(self.destination, Stdout):
            weights[self.stall_consumer] = 0.5
        if self.broker_link:
            weights[self.cut_broker_link] = 20
        steps = [name for name in FAILPOINTS if self._can_reach(name)]
        weights |= {partial(self.kill_at, name): 15 / len(steps) for name in steps}
        order = random.Random(f"{self.seed}/{self.name}/plan")
        yield from order.sample(list(weights), len(weights))
        self.tried_every_kind = True
        while True:
            yield order.choices(list(weights), list(weights.values()))[0]

    def inject(self, fault: Fault) -> None:
        # Its own generator, so that how one fault went cannot change the draws of the next.
        self.chance = random.Random(f"{self.seed}/{self.name}/{self.counts.total()}")
        self.await_progress()
        time.sleep(self.chance.uniform(0, 0.3))
        happened = fault()
        self.counts[happened] += 1
        with self.daemon.log.open("a") as log:
            print(f"--- fault {self.counts.total()}: {happened}; now in run {len(self.runs) - 1}", file=log)

    def finish(self) -> Verdict:
        """With the workload stopped, lets the daemon reach the binlog's end and judges all that it delivered."""
        self._end(signal.SIGKILL)
        self.flags.append("--stop_at_end=true")
        self.start()
        if self.daemon.wait(RECOVERY_SECONDS) != 0:
            raise Failure(f"{self.name} failed on its way to the end: {self.daemon.last_words()}")
        return self.judge()

    def judge(self) -> Verdict:
        records, may_repeat = self.destination.final_records(), self.destination.repeats_after_crash
        return judge(self.workload.committed, self.workload.select_all(), records, self.runs, may_repeat)

    def kill(self) -> str:
        self._end(signal.SIGKILL)
        self.start()
        return "kill -9"

    def kill_while_starting(self) -> str:
        self.kill()
        time.sleep(self.chance.uniform(0, 0.25))
        self.kill()
        return "kill -9, and again while starting"

    def terminate(self) -> str:
        """During an outage of the broker it cannot finish, and giving up counts as a crash."""
        self._await(lambda: "Reading" in self._log_of_run(), "did not connect")
        if (status := self._end(signal.SIGTERM)) != 0:
            raise Failure(f"{self.name} met SIGTERM with status {status}: {self.daemon.last_words()}")
        self.runs[-1].crashed = "without a last checkpoint" in self._log_of_run()
        self.start()
        return "SIGTERM" if not self.runs[-2].crashed else "SIGTERM, unable to finish"

    def kill_at(self, step: str) -> str:
        self._end(signal.SIGKILL)
        self.start(
            f"{step}:{1 if step in STEPS_OF_STARTING else self.chance.randint(1, 2 if step == 'history-saved' else 6)}"
        )
        if self.daemon.wait(RECOVERY_SECONDS) != -signal.SIGKILL:
            raise Failure(f"{self.name} exited before {step}: {self.daemon.last_words()}")
        if self.disk and self.chance.random() < 0.5:
            self.disk.lose_unsynced(self.chance)
        self.start()
        return f"kill -9 at {step}"

    def lose_power(self) -> str:
        assert self.disk
        self._end(signal.SIGKILL)
        undone = self.disk.lose_unsynced(self.chance)
        self.start()
        return "power failure, unsynced writes lost" if undone else "power failure, nothing unsynced lost"

    def fill_disk(self, kind: str) -> str:
        assert self.disk
        with self.disk.full(kind):
            if kind == "spill":
                self.workload.ask_for_large()
            status = self.daemon.wait(RECOVERY_SECONDS)
        if status != 1 or not re.search("space|full", self.daemon.last_words(), re.IGNORECASE):
            raise Failure(f"{self.name} met a full disk with status {status}: {self.daemon.last_words()}")
        self.start()
        return f"full disk under the {kind}"

    def cut_source_link(self) -> str:
        self._break(self.source_links, Proxy.cut_after)
        return "link to the source cut"

    def silence_source_link(self) -> str:
        """Lasts until rowcast notices, so that no other fault comes to its rescue."""
        self._await(lambda: "Reading" in self._log_of_run(), "did not connect")
        noticed = self._log_of_run().count("Trying again")
        self._break(self.source_links, Proxy.silence_after)
        self._await(lambda: self._log_of_run().count("Trying again") > noticed, "did not notice a silent link")
        return "link to the source silent"

    def cut_broker_link(self) -> str:
        assert self.broker_link
        self._break([self.broker_link], Proxy.cut_after, most_bytes=400)
        return "link to the broker cut"

    def stall_consumer(self) -> str:
        """With enough behind it to fill the sockets, and for longer than the source's net_write_timeout."""
        assert isinstance(self.destination, Stdout)
        with self.destination.reading:
            self.workload.ask_for_large(12)
            time.sleep(10)
        return "consumer of stdout stalled"

    def _can_reach(self, step: str) -> bool:
        if step == "chunk-sent":
            return False  # Only in a snapshot, which has tests of its own.
        return step not in STEPS_OF_EXACTLY_ONCE or isinstance(self.destination, ExactlyOnceKafka)

    def _break(self, links: Sequence[Proxy], how: Callable[[Proxy, int], None], most_bytes: int = 3000) -> None:
        count, faults = self.chance.randrange(most_bytes), sum(link.faults for link in links)

        def struck() -> bool:
            """Tried until it works, because a connection that is closing anyway can use up the count."""
            for link in links:
                how(link, count)
            return wait_for(lambda: sum(link.faults for link in links) > faults, 3)

        self._await(struck, "read nothing")
        for link in links:
            link.restore()

    def _log_of_run(self) -> str:
        return self.daemon.log.read_bytes()[self._log_start :].decode(errors="replace")

    def _end(self, how: signal.Signals) -> int | None:
        self._require_running()
        return self.daemon.stop(how)

    def _await(self, condition: Callable[[], bool], complaint: str) -> None:
        if not wait_for(lambda: condition() or not self.daemon.running(), RECOVERY_SECONDS):
            raise Failure(f"{self.name} {complaint} for {RECOVERY_SECONDS} s: {self.daemon.last_words()}")
        self._require_running()

    def _require_running(self) -> None:
        if not self.daemon.running():
            raise Failure(f"{self.name} exited by itself, with {self.daemon.wait()}: {self.daemon.last_words()}")
