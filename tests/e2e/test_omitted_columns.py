"""Generated columns that some releases of MariaDB leave out of a full row image."""

import json
import subprocess

import pytest

from rig import ROOT

# CREATE TABLE t (id INT PRIMARY KEY, a INT, v INT AS (a + 1) STORED), an INSERT, and UPDATE t SET a = 2.
BINLOG = ROOT / "tests/e2e/binlogs/mariadb-11.8.9-generated-column"


@pytest.mark.parametrize("layout", ["maxwell", "debezium", "canal", "avro"])
def test_an_update_without_one_stops_until_it_is_excluded(program, layout):
    def dump(*flags):
        command = [program, "dump", BINLOG, f"--output_format={layout}", *flags]
        return subprocess.run(command, capture_output=True, timeout=60, check=False)

    stopped = dump()
    assert stopped.returncode == 1 and b"Add `test`.`t`.`v` to exclude_columns" in stopped.stderr
    done = dump("--exclude_columns=`test`.`t`.`v`")
    assert done.returncode == 0, done.stderr
    if layout == "maxwell":
        assert [json.loads(line)["data"] for line in done.stdout.splitlines()] == [{"id": 1, "a": a} for a in (1, 2)]
