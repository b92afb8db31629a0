"""The number of threads that encode a backlog changes nothing in the output."""

import re

import pytest
from steps import MINIMAL_LOGIN, add_minimal_account, run_to_end

from rig import Daemon

pytestmark = [pytest.mark.flavors("8.4"), pytest.mark.sanitized]
ROWS = 600
ROW = "({n}, {n} / 7, NOW(), CONCAT('row-{n}-', REPEAT('é', {length})))"
# These tell when, and in which run, a message was made.
OF_THE_RUN = re.compile(rb'"(ts|ts_ms|ts_us|ts_ns)":\d+|"__debezium\.context\.runId":"[^"]*"')


@pytest.mark.parametrize("name", ["maxwell", "debezium", "canal", "avro"])
def test_the_output_is_the_same_with_1_2_and_8_threads(program, server, tmp_path, name):
    add_minimal_account(server)
    server.query("CREATE TABLE t (id INT PRIMARY KEY, price DECIMAL(9,2), at DATETIME, body TEXT CHARSET latin1)")
    flags = [*MINIMAL_LOGIN, f"--output_format={name}"]
    daemons = {threads: Daemon(program, server, tmp_path / str(threads)) for threads in (1, 2, 8)}
    for daemon in daemons.values():
        run_to_end(daemon, *flags)
    for first in range(0, ROWS, 100):
        rows = ",".join(ROW.format(n=n, length=n * 7 % 3000) for n in range(first, first + 100))
        server.query(f"INSERT INTO t VALUES {rows}")
    server.sql("USE test; ALTER TABLE t ADD n INT; UPDATE t SET n = id; DELETE FROM t WHERE id % 2")

    outputs = []
    for threads, daemon in daemons.items():
        with daemon:
            run_to_end(daemon, *flags, f"--encoder_threads={threads}")
        outputs.append(OF_THE_RUN.sub(b"", daemon.output.read_bytes()))
    assert len(set(re.findall(rb"row-\d+-", outputs[0]))) == ROWS
    assert [output == outputs[0] for output in outputs] == [True] * 3
