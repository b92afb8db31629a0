"""The harness itself. ROWCAST_SEED picks another run, and `pytest -s` shows the counts."""

import json
import os
import random
import resource
import signal
import subprocess

import pytest

from faults.disk import Disk, build_shim
from faults.harness import Harness
from faults.lane import Lane
from faults.workload import Workload
from rig import Proxy, wait_for
from rig.destinations import File, Pulsar

SEED = int(os.environ.get("ROWCAST_SEED", "1"))


@pytest.mark.parametrize("flavor", ["8.4"])
def test_no_fault_loses_a_change_or_repeats_one_that_it_may_not(program, tmp_path, long, flavor):
    with Harness(program.with_name("rowcast-failpoints"), tmp_path, SEED) as harness:
        verdicts = harness.run(faults=1000 if long else 60, shared_rounds=3 if long else 1)
    print("\n" + harness.report(verdicts))
    assert {name: each.charges() for name, each in verdicts.items() if each.offences} == {}


def test_twenty_kills_leave_every_change_in_the_file_once(daemon, server):
    workload = Workload(server, SEED)
    lane = Lane("file", File(daemon), workload, SEED, [])
    lane.take_position()
    with workload:
        for _ in range(20):
            lane.inject(lane.kill)
    verdict = lane.finish()
    assert verdict.charges() == {}
    assert any(change.startswith("ALTER") for change in workload.committed)

    # The same output, tampered with, must not get past the judge.
    lines = daemon.output.read_text().splitlines(keepends=True)
    middle = len(lines) // 2
    for offence, kept in ("lost", []), ("repeated", [lines[middle]] * 2):
        daemon.output.write_text("".join(lines[:middle] + kept + lines[middle + 1 :]))
        assert offence in lane.judge().offences


@pytest.mark.long
@pytest.mark.flavors("8.4")
def test_kills_and_cut_links_leave_every_change_in_pulsar_once(daemon, server, pulsar):
    workload, chance = Workload(server, SEED), random.Random(SEED)
    with Proxy(pulsar.port) as link, Pulsar(daemon, pulsar, f"pulsar://127.0.0.1:{link.port}") as topic:
        lane = Lane("pulsar", topic, workload, SEED, [])
        lane.broker_link = link
        lane.take_position()
        with workload:
            for _ in range(40):
                lane.inject(chance.choice([lane.kill, lane.cut_broker_link, lane.cut_broker_link, lane.terminate]))
        verdict = lane.finish()
    print(lane.counts, verdict.changes)
    assert verdict.charges() == {}


@pytest.mark.flavors("8.4")
def test_faults_in_a_fast_backlog_leave_every_change_in_the_file_once(daemon, server, tmp_path):
    """Such a backlog is written on another thread, and leaves the page cache before its checkpoints."""
    rows, text, chance = 60_000, "\1" * 1000, random.Random(SEED)
    disk = Disk(build_shim(tmp_path), daemon.folder)
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body TEXT)")
    flags = [f"--init_position={server.position()}", "--stop_at_end=true"]
    for first in range(0, rows, 1000):
        numbers = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999)"
        server.query(f"INSERT INTO t {numbers} SELECT {first} + i, %s FROM n", text)

    for crash in range(4):
        enough = daemon.output.stat().st_size + chance.randint(15, 40) * 10**6
        daemon.start(flags, disk.environment)
        assert wait_for(lambda size=enough: daemon.output.stat().st_size > size or not daemon.running())
        daemon.stop(signal.SIGKILL)
        if crash % 2 == 1:
            disk.lose_unsynced(chance)
    daemon.start(flags)
    most_bytes = daemon.output.stat().st_size + 50_000_001
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    assert daemon.wait(120) == 1 and "The disk is full" in daemon.last_words()
    daemon.start(flags)
    assert daemon.wait(120) == 0, daemon.last_words()
    with daemon.output.open() as lines:
        delivered = [(row["id"], row["body"] == text) for row in (json.loads(line)["data"] for line in lines)]
    assert delivered == [(each, True) for each in range(rows)]
    daemon.output.unlink()


def test_the_disk_loses_what_was_not_synced(tmp_path):
    disk = Disk(build_shim(tmp_path), tmp_path)
    append = "printf {} | dd of=out.jsonl oflag=append conv=notrunc{} status=none"
    script = f"{append.format('kept', ',fsync')}; {append.format('lost', '')}"
    subprocess.run(script, shell=True, cwd=tmp_path, env=os.environ | disk.environment, check=True)
    assert (tmp_path / "out.jsonl").read_text() == "keptlost"
    assert disk.lose_unsynced(random.Random(1)) == 1
    assert (tmp_path / "out.jsonl").read_text() == "kept"
