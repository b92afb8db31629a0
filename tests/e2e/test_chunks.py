"""The pipeline's chunks on a real server: encoding threads, and snapshots that a crash cuts short."""

import json
import re
import signal
import sqlite3

import pytest
from steps import run_to_end

from rig import Daemon

pytestmark = pytest.mark.flavors("mariadb")

ONLY_TEST = "--filter=exclude: *.*, include: test.*"
CLOCKS = re.compile(rb'"(ts|ts_ms|ts_us|ts_ns|__debezium.context.runId)":("[^"]*"|\d+)')
FORMATS = {
    "maxwell": [],
    "canal": ["--output_format=canal"],
    "debezium": ["--output_format=debezium", "--output_records", "--debezium.include.schema.changes=false"],
    "avro": ["--output_format=avro"],
}


def create(server, rows=0):
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body VARCHAR(200))")
    server.query(f"INSERT INTO t SELECT seq, CONCAT('row-', seq, '.') FROM seq_0_to_{rows} WHERE seq > 0")


@pytest.mark.sanitized
@pytest.mark.parametrize("name", FORMATS)
def test_the_output_does_not_depend_on_the_encoding_threads(program, server, tmp_path, name):
    create(server)
    start = server.position()
    for first in range(1, 4000, 1000):
        server.query(f"INSERT INTO t SELECT seq, REPEAT('é', seq % 200) FROM seq_{first}_to_{first + 999}")
        server.query(f"UPDATE t SET id = -id WHERE id BETWEEN {first} AND {first + 100}")
    server.query("DELETE FROM t WHERE id % 3 = 0")
    outputs = []
    for threads in (1, 2, 8):
        with Daemon(program, server, tmp_path / str(threads)) as daemon:
            run_to_end(daemon, ONLY_TEST, f"--init_position={start}", f"--encoder_threads={threads}", *FORMATS[name])
            outputs.append(CLOCKS.sub(b"", daemon.output.read_bytes()))
    assert len(outputs[0]) > 400_000
    assert outputs[0] == outputs[1] == outputs[2]


@pytest.mark.parametrize("name", FORMATS)
def test_crashes_in_a_snapshot_repeat_no_row_in_a_file(program, daemon, server, name):
    create(server, 3000)
    flags = [ONLY_TEST, "--snapshot=initial", *FORMATS[name]]
    daemon.program = program.with_name("rowcast-failpoints")
    for crash in (3, 1, 1):
        daemon.start(["--stop_at_end", *flags], {"ROWCAST_FAILPOINT": f"chunk-sent:{crash}"})
        assert daemon.wait() == -signal.SIGKILL
        # The stream then comes first, so the replay does not begin with the rows that are in the file.
        server.query("INSERT INTO t SELECT MIN(id) - 1, 'later' FROM t")
    run_to_end(daemon, *flags)
    copied = re.findall(rb"row-(\d+)\.", daemon.output.read_bytes())
    assert sorted(map(int, copied)) == list(range(1, 3001))
    assert daemon.output.read_bytes().count(b"later") == 3
    assert "does not match" not in daemon.log_text()


def test_a_job_reads_only_its_range_of_keys(program, daemon, server):
    create(server, 3000)
    daemon.program = program.with_name("rowcast-failpoints")
    daemon.start([ONLY_TEST, "--snapshot=initial"], {"ROWCAST_FAILPOINT": "chunk-sent:3"})
    assert daemon.wait() == -signal.SIGKILL
    with sqlite3.connect(next(daemon.folder.rglob("state.db"))) as state:
        column = state.execute("SELECT name FROM pragma_table_info('checkpoint') ORDER BY cid DESC").fetchone()[0]
        checkpoint = json.loads(state.execute(f"SELECT {column} FROM checkpoint").fetchone()[0])
        checkpoint["snapshot"]["jobs"][0]["until"] = ["2500"]
        state.execute(f"UPDATE checkpoint SET {column} = ?", [json.dumps(checkpoint)])
    state.close()
    run_to_end(daemon, ONLY_TEST)
    assert [m["data"]["id"] for m in daemon.messages() if m["data"]] == list(range(1, 2501))
