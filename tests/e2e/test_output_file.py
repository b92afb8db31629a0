"""Whatever happens to the output file under a running daemon, no row is swallowed."""

import contextlib
import json
import os
import signal
import time

import pytest
from steps import ids, run_to_end, saved_position

from rig import wait_for

pytestmark = pytest.mark.flavors("mariadb")


@pytest.fixture(autouse=True)
def table(server):
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body LONGTEXT)")


def replace(path):
    path.with_name("new").write_text('{"data":{"id":0}}')
    path.with_name("new").rename(path)


def await_checkpoint(daemon):
    assert wait_for(lambda: saved_position(daemon) == daemon.server.position()), daemon.last_words()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda path: path.unlink(), [2, 3]),
        (lambda path: path.rename(path.with_name("rotated")), [2, 3]),
        (lambda path: path.write_text(""), [2, 3]),
        (replace, [0, 2, 3]),
    ],
    ids=["deleted", "renamed", "truncated", "replaced"],
)
def test_later_rows_are_in_the_file_of_that_name(daemon, server, change, expected):
    daemon.start()
    daemon.catch_up()
    server.query("INSERT INTO t VALUES (1, '')")
    await_checkpoint(daemon)
    change(daemon.output)
    server.query("INSERT INTO t VALUES (2, '')")
    await_checkpoint(daemon)
    assert daemon.stop() == 0
    server.query("INSERT INTO t VALUES (3, '')")
    run_to_end(daemon)
    assert ids(daemon) == expected and " warning " not in daemon.log_text()


def test_an_emptied_avro_file_gets_its_header_again(daemon, server):
    run_to_end(daemon, "--output_format=avro")
    daemon.start(["--output_format=avro"])
    for row, body in enumerate(["first", "second"]):
        server.query("INSERT INTO t VALUES (%s, %s)", row, body)
        await_checkpoint(daemon)
        written = daemon.output.read_bytes()
        assert written.startswith(b"Obj\1") and body.encode() in written
        daemon.output.write_bytes(b"")


def test_a_reader_that_deletes_each_file_before_it_reads_it_misses_no_row(daemon, server):
    """It reads only what a file held at its deletion, so all that rowcast writes there later is lost."""
    count, seen = 40_000, set()
    start = f"--init_position={server.position()}"
    for first in range(0, count, 2000):
        server.query(f"INSERT INTO t SELECT {first} + seq, REPEAT('x', 500) FROM seq_0_to_1999")
    daemon.start([start, "--stop_at_end", "--memory_limit=8M"])
    is_last = False
    while not is_last:
        is_last = not daemon.running()
        if wait_for(lambda: daemon.output.exists() and daemon.output.stat().st_size, 0.2):
            with daemon.output.open("rb") as output:
                daemon.output.unlink()
                seen.update(json.loads(line)["data"]["id"] for line in output.read().split(b"\n")[:-1])
    assert daemon.wait() == 0 and seen == set(range(count))


def test_a_deleted_file_behind_stdout_stops_it_with_the_position_intact(daemon, server):
    with daemon.output.open("a") as output:
        daemon.start(["--producer=stdout"], stdout=output.fileno())
    daemon.catch_up()
    await_checkpoint(daemon)
    daemon.output.unlink()
    server.query("INSERT INTO t VALUES (1, '')")
    assert daemon.wait() == 1 and "has been deleted" in daemon.last_words()
    run_to_end(daemon)
    assert ids(daemon) == [1]


def test_every_write_of_a_backlog_ends_a_line(daemon, server):
    start = f"--init_position={server.position()}"
    server.query("INSERT INTO t SELECT seq, REPEAT('x', seq % 1800) FROM seq_1_to_30000")
    daemon.start([start, "--stop_at_end"])
    sizes = set()
    while daemon.running():
        # A write that is under way ends before the process stops.
        daemon.process.send_signal(signal.SIGSTOP)
        with contextlib.suppress(ChildProcessError):
            os.waitid(os.P_PID, daemon.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        sizes.add(daemon.output.stat().st_size)
        daemon.process.send_signal(signal.SIGCONT)
        time.sleep(0.002)
    written = daemon.output.read_bytes()
    assert daemon.wait() == 0 and written.count(b"\n") == 30000
    assert {written[size - 1 : size] for size in sizes if size} == {b"\n"}
