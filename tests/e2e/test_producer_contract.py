"""What every destination promises. One joins through the contract_rig.py in its folder: see rig/contract.py."""

import json
import random
import re
import signal
import subprocess
import time
from itertools import chain
from pathlib import Path

import pytest
from steps import MINIMAL_LOGIN, add_minimal_account

from faults.lane import Lane
from faults.workload import Workload
from rig import Daemon, Proxy, wait_for
from rig.contract import DESTINATION_FOLDERS, Delivers, Services, Stops, Waits, rigs_in

PATIENCE = 90
ACK_TIMEOUT = 4
RIGS = [
    pytest.param(kind, id=name, marks=pytest.mark.uses(folder.name))
    for folder in DESTINATION_FOLDERS
    for name, kind in rigs_in(folder).items()
]


@pytest.fixture(scope="session")
def services():
    with Services() as made:
        yield made


@pytest.fixture
def server(servers, pytestconfig):
    """The first of --flavors, since a destination behaves the same behind all."""
    server = servers.clean(pytestconfig.getoption("flavors").split(",")[0])
    add_minimal_account(server)
    return server


@pytest.fixture(params=RIGS)
def rig(request, program, server, services, tmp_path):
    services.fixture = request.getfixturevalue
    with Daemon(program, server, tmp_path) as daemon, request.param.make(daemon, services) as made:
        yield made
        daemon.stop(signal.SIGKILL)


def start(rig, *flags):
    # AddressSanitizer would otherwise keep 256 MB of freed memory, and hide how much rowcast holds.
    rig.start([*MINIMAL_LOGIN, *flags], {"ASAN_OPTIONS": "quarantine_size_mb=4"})


def begin(rig, *flags, key="PRIMARY KEY"):
    """Starts rowcast at a new table t, with nothing delivered yet."""
    rig.daemon.server.query(f"CREATE TABLE t (id INT {key}, rev INT, body LONGTEXT)")
    start(rig, f"--init_position={rig.daemon.server.position()}", *flags)


def insert(rig, ids, size=10):
    """One transaction."""
    rig.daemon.server.query("INSERT INTO t VALUES " + ",".join(f"({n}, {n}, REPEAT('x', {size}))" for n in ids))


def eventually(rig, condition):
    wait_for(lambda: condition() or not rig.daemon.running(), PATIENCE, pause=0.05)
    assert condition(), rig.daemon.last_words()


def await_ids(rig, last, crashed=False):
    """Rows 1 to `last` arrive in order within each partition, and repeat only where the promise allows it."""
    wait_for(lambda: len(set(chain(*rig.ids()))) >= last or not rig.daemon.running(), PATIENCE, pause=0.05)
    partitions = rig.ids()
    if crashed and rig.repeats_after_crash:
        partitions = [list(dict.fromkeys(partition)) for partition in partitions]
    assert partitions == [sorted(partition) for partition in partitions]
    assert sorted(chain(*partitions)) == [*range(1, last + 1)], rig.daemon.last_words()


def deliver_first_row(rig, *flags):
    begin(rig, *flags)
    insert(rig, [1])
    await_ids(rig, 1)


def observe(rig, promise, last):
    """Holds rowcast to its promise, while a condition lasts and the rows up to `last` are committed."""
    daemon = rig.daemon
    match promise:
        case Delivers():
            await_ids(rig, last)
        case Waits(warning):
            eventually(rig, lambda: re.search(warning, daemon.log_text()))
            time.sleep(1)
            assert daemon.running(), daemon.last_words()
        case Stops(error):
            assert daemon.wait(PATIENCE) == 1, daemon.last_words()
            assert re.search(f" error .*{error}", daemon.log_text()), daemon.last_words()


def recover(rig, promise, last, *flags):
    """Once the condition is over, everything arrives, and rowcast can stop cleanly."""
    stopped = isinstance(promise, Stops)
    if stopped:
        # The rows may have arrived before the stop, and a signal would end a process that is still loading.
        earlier = rig.daemon.log_text().count("Reading ")
        start(rig, *flags)
        eventually(rig, lambda: rig.daemon.log_text().count("Reading ") > earlier)
    await_ids(rig, last, crashed=stopped)
    assert rig.daemon.stop() == 0, rig.daemon.last_words()


def test_every_destination_that_delivers_has_a_rig():
    assert [folder.name for folder in DESTINATION_FOLDERS if not rigs_in(folder)] == ["none"]


def test_each_kind_of_change_arrives_with_nothing_behind_it_to_push_it_out(rig, server):
    begin(rig, "--output_ddl=true", "--output_truncate=true")
    steps = [
        ("INSERT INTO t VALUES (1, 1, 'a')", "insert"),
        ("UPDATE t SET body = 'b'", "update"),
        ("DELETE FROM t WHERE id = 1", "delete"),
        ("ALTER TABLE t ADD n INT", "table-alter"),
        ("INSERT INTO t VALUES (2, 2, 'c', 0)", "insert"),
        ("TRUNCATE t", "truncate"),
    ]
    for count, (statement, kind) in enumerate(steps, 1):
        server.query(statement)
        eventually(rig, lambda: rig.rows() == dict(server.query("SELECT id, body FROM t")))
        if rig.shows_each_change:
            eventually(rig, lambda count=count: len(rig.records()) == count)
            assert json.loads(rig.records()[-1].value)["type"] == kind


def test_values_arrive_whole(rig, server):
    begin(rig)
    bodies = dict(enumerate(["", 'line\nbreak "quoted" \0 \U0001f600', "x" * 900_000], 1))
    for row, body in bodies.items():
        server.query("INSERT INTO t VALUES (%s, 0, %s)", row, body)
    await_ids(rig, len(bodies))
    assert rig.rows() == {row: rig.as_stored(body) for row, body in bodies.items()}


@pytest.mark.sanitized
def test_the_changes_of_a_key_keep_their_order(rig, server):
    begin(rig)
    chance = random.Random(1)
    for rev in range(300):
        row = chance.randint(1, 8)
        upsert = f"INSERT INTO t VALUES ({row}, {rev}, {rev}) ON DUPLICATE KEY UPDATE rev = {rev}, body = {rev}"
        server.query(upsert if chance.random() < 0.7 else f"DELETE FROM t WHERE id = {row}")
    server.query("INSERT INTO t VALUES (9, 300, 'last')")
    eventually(rig, lambda: rig.rows() == dict(server.query("SELECT id, body FROM t")))
    revisions = {}
    for data in (json.loads(record.value)["data"] for record in rig.records()):
        revisions.setdefault(data["id"], []).append(data["rev"])
    assert revisions == {row: sorted(seen) for row, seen in revisions.items()}


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stop", "crash"])
def test_a_restart_keeps_the_guarantee(rig, server, how):
    workload = Workload(server, seed=1)
    lane = Lane("contract", rig, workload, 1, MINIMAL_LOGIN)
    lane.take_position()
    with workload:
        for _ in range(3):
            workload.ask_for_large()
            lane.inject(lane.terminate if how == signal.SIGTERM else lane.kill)
    charges = lane.finish().charges()
    if not rig.shows_each_change:
        del charges["lost"]  # The judge has still compared the copy's rows with the source's.
    assert charges == {}
    assert [run.crashed for run in lane.runs[:3]] == [how == signal.SIGKILL] * 3


@pytest.mark.sanitized
def test_a_kill_repeats_rows_without_a_key_only_where_the_guarantee_allows_it(rig):
    begin(rig, key="")
    for last in 200, 400, 600:
        for first in range(last - 199, last, 10):
            insert(rig, range(first, first + 10))
        eventually(rig, lambda last=last: max(chain(*rig.ids()), default=0) > last - 200)
        rig.daemon.stop(signal.SIGKILL)
        start(rig)
    insert(rig, [601])
    await_ids(rig, 601, crashed=True)


@pytest.mark.sanitized
def test_a_backlog_that_several_threads_encode_keeps_its_order(rig):
    deliver_first_row(rig)
    assert rig.daemon.stop() == 0
    for first in range(2, 402, 100):
        insert(rig, range(first, first + 100), 4000)
    start(rig, "--encoder_threads=3")
    await_ids(rig, 401)


@pytest.mark.sanitized
def test_an_outage_loses_nothing(rig):
    deliver_first_row(rig)
    with rig.outage() as promise:
        for first in range(2, 42, 4):
            insert(rig, range(first, first + 4), 5000)
        observe(rig, promise, 41)
    recover(rig, promise, 41)


def test_a_refusal_loses_nothing(rig):
    deliver_first_row(rig)
    assert rig.daemon.stop() == 0
    insert(rig, [2])
    insert(rig, [3])
    with rig.refusal() as promise:
        start(rig)
        observe(rig, promise, 3)
    recover(rig, promise, 3)


@pytest.mark.sanitized
def test_an_oversized_message_arrives_whole_or_stops_it_until_the_remedy(rig):
    deliver_first_row(rig)
    assert rig.daemon.stop() == 0
    insert(rig, [2], 6_000_000)
    insert(rig, [3])
    with rig.size_limit() as promise:
        start(rig)
        observe(rig, promise, 3)
        if isinstance(promise, Delivers):
            assert len(rig.rows()[2]) == 6_000_000
        recover(rig, promise, 3, "--exclude_columns=body")


@pytest.mark.sanitized
def test_a_stall_ends_at_producer_ack_timeout_or_is_waited_out(rig):
    deliver_first_row(rig)
    assert rig.daemon.stop() == 0
    insert(rig, [2])
    for _ in range(5):  # On a busy machine, even a destination that works can take longer than the timeout.
        start(rig, f"--producer_ack_timeout={1000 * ACK_TIMEOUT}")
        if wait_for(lambda: 2 in chain(*rig.ids()) or not rig.daemon.running(), PATIENCE) and rig.daemon.running():
            break
    await_ids(rig, 2, crashed=True)
    with rig.stall() as promise:
        insert(rig, [3, 4], 200_000)
        if rig.obeys_ack_timeout:
            promise = Stops(f"producer_ack_timeout={1000 * ACK_TIMEOUT}")
        elif isinstance(promise, Waits):
            time.sleep(ACK_TIMEOUT)
        observe(rig, promise, 4)
    recover(rig, promise, 4)


def peak_memory(daemon):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.process.pid}/status").read_text())[1])


def test_a_stall_holds_the_source_back_in_bounded_memory(rig, server):
    rows, size = 800, 100_000
    with Proxy(server.port) as source:
        deliver_first_row(rig, f"--port={source.port}", "--memory_limit=4M")
        before = peak_memory(rig.daemon)
        with rig.stall() as promise:
            for first in range(2, rows + 2, 5):
                insert(rig, range(first, first + 5), size)
            observe(rig, promise, rows + 1)
            while wait_for(lambda read=source.bytes_to_clients: source.bytes_to_clients > read + size, 0.5):
                pass
            assert peak_memory(rig.daemon) - before < rows * size * 0.6  # With room for a sanitizer's share.
        recover(rig, promise, rows + 1)


def errors_of_check(rig):
    daemon = rig.daemon
    command = [daemon.program, "check", "--json", *daemon.server.login_flags()[:2], *MINIMAL_LOGIN, *rig.flags]
    done = subprocess.run(command, cwd=daemon.folder, capture_output=True, text=True, timeout=2 * PATIENCE)
    errors = [each for each in json.loads(done.stdout)["findings"] if each["result"] == "error"]
    assert done.returncode == bool(errors), done.stderr
    return errors


def test_check_tries_it_and_delivers_nothing(rig):
    assert errors_of_check(rig) == []
    assert rig.final_records() == []
    with rig.outage():
        assert bool(errors_of_check(rig)) == rig.check_sees_outage
    deliver_first_row(rig)
