"""Snapshots and standbys under the harness's workload and judge."""

import os
import random
import signal
from contextlib import ExitStack

import pytest

from faults.disk import Disk, build_shim
from faults.judge import judge
from faults.lane import Lane
from faults.workload import Workload
from rig import Daemon, Proxy, Server, wait_for
from rig.destinations import ExactlyOnceKafka, File

SEED = int(os.environ.get("ROWCAST_SEED", "1"))
RATE = 1000
CHUNK_ROWS = RATE // 5


@pytest.mark.parametrize(
    "flavor,kind",
    [
        ("mariadb", "file"),
        pytest.param("8.4", "file", marks=pytest.mark.long),
        pytest.param("9", "exactly-once", marks=[pytest.mark.uses("kafka"), pytest.mark.long]),
    ],
)
def test_a_snapshot_under_faults_equals_the_tables(program, flavor, kind, tmp_path, long, request):
    rows = 30000 if long else 4000
    with ExitStack() as stack:
        server = stack.enter_context(Server(flavor))
        link = stack.enter_context(Proxy(server.port))
        daemon = stack.enter_context(Daemon(program.with_name("rowcast-failpoints"), server, tmp_path))
        destination = File(daemon) if kind == "file" else ExactlyOnceKafka(daemon, request.getfixturevalue("broker"))
        workload = Workload(server, SEED)
        workload.fill(rows)
        flags = ["--snapshot=initial", f"--snapshot_rows_per_second={RATE}", f"--port={link.port}"]
        lane = Lane(kind, stack.enter_context(destination), workload, SEED, flags)
        lane.source_links, lane.disk = [link], Disk(build_shim(tmp_path), tmp_path)
        lane.start()
        assert wait_for(lambda: "Starting the snapshot" in daemon.log_text())
        chance = random.Random(SEED)
        with workload:
            lane.inject(lambda: lane.kill_at("chunk-sent"))
            # On a slow machine the faults come faster than the chunks, so the last run may have to do the rest.
            while "`b` is complete" not in daemon.log_text() and lane.counts.total() < rows // 160:
                lane.inject(chance.choice([lane.kill, lane.kill, lane.lose_power, lane.cut_source_link]))
        verdict = lane.finish()
        print(lane.counts, verdict.copies)
        assert verdict.charges() == {}
        new_rows = sum(rev > 2 * rows for rev, _ in workload.select_all().values()) + len(workload.committed)
        assert rows < verdict.copies <= 2 * rows + new_rows + CHUNK_ROWS * len(lane.runs)


@pytest.mark.parametrize("flavor", ["8.4"])
def test_standbys_take_turns_and_each_change_comes_once(program, server, broker, tmp_path, long):
    with ExitStack() as stack:
        daemons = [stack.enter_context(Daemon(program, server, tmp_path / name)) for name in "ab"]
        topic = stack.enter_context(ExactlyOnceKafka(daemons[0], broker))
        flags = [*topic.flags, "--ha", "--output_ddl", "--snapshot=initial", "--snapshot_rows_per_second=300"]
        workload = Workload(server, SEED)
        workload.fill(1000)
        daemons[0].start(flags)
        assert wait_for(topic.progress), daemons[0].last_words()
        with workload:
            for blow in [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM] * (5 if long else 1):
                leader, standby = daemons
                waits = standby.log_text().count("Standing by")
                standby.start(flags)
                assert wait_for(lambda s=standby, n=waits: s.log_text().count("Standing by") > n)
                reads = standby.log_text().count("Reading")
                leader.process.send_signal(blow)
                assert wait_for(lambda s=standby, n=reads: s.log_text().count("Reading") > n), standby.last_words()
                leader.process.send_signal(signal.SIGCONT)
                assert leader.wait() == {signal.SIGKILL: -blow, signal.SIGSTOP: 1, signal.SIGTERM: 0}[blow]
                daemons.reverse()
        daemons[0].stop()
        daemons[0].start([*flags, "--stop_at_end"])
        assert daemons[0].wait() == 0
        assert judge(workload.committed, workload.select_all(), topic.final_records(), [], False).charges() == {}
