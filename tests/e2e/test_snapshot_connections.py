"""Snapshots that read ranges and tables side by side."""

import json
import os
import signal
import subprocess
import time

import pytest
from steps import run_to_end, subcommand
from test_snapshots import INITIAL, await_output, count, fill, selected, writes

from rig import Daemon, Server
from rig.replay import replay

ONLY_TEST = "--filter=exclude: *.*, include: test.*"
KEYS = {
    "even": ("a INT PRIMARY KEY, b INT", "3 * seq, seq"),
    "clustered": ("a BIGINT PRIMARY KEY, b INT", "CAST(seq + (seq DIV 9000) * 1e15 AS SIGNED) - 20000, seq"),
    "thickening": ("a BIGINT PRIMARY KEY, b INT", "IF(seq < 40000, 100 * seq, 4000000 + seq), seq"),
    "highest": ("a BIGINT UNSIGNED PRIMARY KEY, b INT", "9223372036854740000 + seq, seq"),
    "composite": ("a INT, b INT, PRIMARY KEY (a, b)", "seq MOD 7, seq"),
    "text": ("a VARCHAR(40) PRIMARY KEY, b INT", "CONCAT(ELT(1 + seq MOD 3, 'é', 'Z', ''''), MD5(seq)), seq"),
}


def questions(server):
    return int(server.query("SHOW GLOBAL STATUS LIKE 'Questions'")[0][1])


@pytest.mark.flavors("mariadb")
@pytest.mark.parametrize("name", KEYS)
def test_ranges_follow_on_in_the_servers_order(server, daemon, name):
    columns, values = KEYS[name]
    server.query(f"CREATE TABLE t ({columns}) CHARSET utf8mb4")
    server.query(f"INSERT INTO t SELECT {values} FROM seq_1_to_60000")
    logins = int(server.query("SHOW GLOBAL STATUS LIKE 'Connections'")[0][1])
    done = subcommand(daemon, "dump", "--table=test.t", "--memory_limit=2M", "--snapshot_connections=5")
    dumped = [json.loads(line)["data"]["b"] for line in done.stdout.splitlines()[1:-1]]
    assert dumped == [row[0] for row in server.query("SELECT b FROM t ORDER BY a, b")]
    assert int(server.query("SHOW GLOBAL STATUS LIKE 'Connections'")[0][1]) - logins >= 7


@pytest.mark.sanitized
def test_ranges_under_writes_and_crashes_give_the_table(program, server, daemon):
    rows, flags = 30000, [*INITIAL, "--memory_limit=2M"]
    fill(server, rows)
    failing = program.with_name("rowcast-failpoints")
    with writes(server, rows, "MINIMAL"):
        for _ in range(2 if failing.exists() else 0):
            daemon.program = failing
            daemon.start(flags, {"ROWCAST_FAILPOINT": "chunk-sent:6"})
            assert daemon.wait() == -signal.SIGKILL
        daemon.program = program
        daemon.start(flags)
        await_output(daemon, "bootstrap-complete")
    daemon.catch_up()
    assert replay(daemon.messages(), "t") == selected(server)
    assert count(daemon, "bootstrap-start") == 1


@pytest.mark.sanitized
def test_a_table_that_changes_after_it_was_read_ahead_is_read_again(server, daemon):
    names = [f"t{number}" for number in range(8)]
    for name in names:
        fill(server, 100, name)
    with server.connect(database="test") as holder, holder.cursor() as cursor:
        cursor.execute("LOCK TABLES t0 WRITE")
        daemon.start(INITIAL)
        daemon.catch_up()
        server.sql(
            "USE test; UPDATE t1 SET version = 1; DELETE FROM t2 WHERE id < 30; ALTER TABLE t3 ADD later INT DEFAULT 7;"
            "TRUNCATE t4; RENAME TABLE t5 TO held, t6 TO t5, held TO t6; UPDATE t5 SET version = 5 WHERE id = 0"
        )
        daemon.catch_up()
        assert count(daemon, "bootstrap-insert", "t7") == 0
    await_output(daemon, "bootstrap-complete", table="t7")
    for name in names:
        copied = [m["data"] for m in daemon.messages() if (m["table"], m["type"]) == (name, "bootstrap-insert")]
        assert copied == list(selected(server, name).values()), name


@pytest.mark.flavors("mariadb")
def test_a_small_table_takes_few_statements(server, daemon):
    tables = 150
    for number in range(tables):
        server.query(f"CREATE TABLE t{number} (id INT PRIMARY KEY) ENGINE=MyISAM SELECT seq AS id FROM seq_1_to_3")
    before = questions(server)
    run_to_end(daemon, "--snapshot=initial", ONLY_TEST)
    assert questions(server) - before < 7 * tables
    assert [m["data"]["id"] for m in daemon.messages() if m["data"]] == [1, 2, 3] * tables


@pytest.mark.flavors("mariadb")
@pytest.mark.parametrize("allowed", [4, 6])
def test_an_account_with_few_connections_gets_its_snapshot(program, flavor, tmp_path, allowed):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        for name in "abcdef":
            fill(server, 9000 if name == "c" else 5, name)
        server.sql(
            f"CREATE USER few IDENTIFIED BY 'few' WITH MAX_USER_CONNECTIONS {allowed};"
            "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO few"
        )
        run_to_end(daemon, "--snapshot=initial", ONLY_TEST, "--user=few", "--password=few")
        for name in "abcdef":
            assert replay(daemon.messages(), name) == selected(server, name)


@pytest.mark.sanitized
@pytest.mark.parametrize("last", ["UPDATE changed SET version = 1", "ALTER TABLE changed ADD later INT DEFAULT 7"])
def test_only_a_table_that_the_backlog_leaves_alone_overtakes_it(server, daemon, last):
    for name in "quiet", "changed", "busy":
        fill(server, 200, name)
    server.query("ALTER TABLE busy MODIFY body TEXT")
    run_to_end(daemon)
    for number in range(60):
        server.query("UPDATE busy SET body = REPEAT(%s, 400)", f"{number:02}")
    server.query(last)
    for name in "quiet", "changed":
        command = [daemon.program, "bootstrap", f"--table=test.{name}", *server.login_flags()]
        with subprocess.Popen(command, cwd=daemon.folder, stderr=subprocess.PIPE, text=True) as request:
            assert any("Made bootstrap request" in line for line in request.stderr)
            request.kill()

    # The backlog lasts because its reader is slow until the quiet table has come.
    reading, writing = os.pipe()
    daemon.start(["--producer=stdout", "--output_ddl=true", "--memory_limit=2M"], stdout=writing)
    os.close(writing)
    messages, complete = [], []
    with open(reading) as lines:
        while complete != ["quiet", "changed"]:
            messages.append(json.loads(next(lines)))
            complete += [messages[-1]["table"]] * (messages[-1]["type"] == "bootstrap-complete")
            time.sleep(0 if complete else 0.001)
    order = list(dict.fromkeys((m["table"], m["type"]) for m in reversed(messages)))[::-1]
    assert order.index(("quiet", "bootstrap-complete")) < order.index(("busy", "update"))
    assert order.index(("busy", "update")) < order.index(("changed", "bootstrap-start"))
    for name in "quiet", "changed":
        copied = [m["data"] for m in messages if (m["table"], m["type"]) == (name, "bootstrap-insert")]
        assert copied == list(selected(server, name).values())
