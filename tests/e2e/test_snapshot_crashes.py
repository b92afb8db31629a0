"""Snapshots to a file that a crash cuts short."""

import json
import re
import signal
import sqlite3

import pytest
from steps import run_to_end

pytestmark = pytest.mark.flavors("mariadb")

ONLY_TEST = "--filter=exclude: *.*, include: test.*"
FORMATS = {
    "maxwell": [],
    "canal": ["--output_format=canal"],
    "debezium": ["--output_format=debezium", "--output_records", "--debezium.include.schema.changes=false"],
    "avro": ["--output_format=avro"],
}


def create(server, rows):
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body VARCHAR(200))")
    server.query(f"INSERT INTO t SELECT seq, CONCAT('row-', seq, '.') FROM seq_1_to_{rows}")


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
