"""`rowcast dump` of relay logs, of old binlogs and of files that are none, and its ways past a transaction."""

import gzip
import json
import re
import struct
import subprocess

import pytest

from rig import Server, wait_for

CLOCK = 1700000000


def dump(program, *arguments, status=0):
    """The rows' data, and the log."""
    done = subprocess.run([program, "dump", *arguments], capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == status, done.stderr
    return [json.loads(line)["data"] for line in done.stdout.splitlines()], done.stderr


def follow(replica, primary):
    file, offset = primary.position().split(":")
    link = f"master_host='127.0.0.1', master_port={primary.port}, master_user='cdc', master_password='cdc',"
    link += f"master_log_file='{file}', master_log_pos={offset}"
    if replica.flavor in ("8.4", "9"):
        link = link.replace("master", "source")
        replica.sql(f"CHANGE REPLICATION SOURCE TO {link}, get_source_public_key=1; START REPLICA")
    else:
        replica.sql(f"CHANGE MASTER TO {link}; START SLAVE")


@pytest.mark.flavors("8.4", "mariadb")
def test_relay_logs_whose_transactions_span_files(program, server, flavor):
    arguments = ["--relay-log=relay", "--relay-log-purge=0", "--max-relay-log-size=16384"]
    with Server(flavor, arguments) as replica:
        follow(replica, server)
        server.query("CREATE TABLE t (id INT PRIMARY KEY, body TEXT) CHARSET utf8mb4")
        for first in 0, 20:
            inserts = "".join(f"INSERT INTO t VALUES ({first + row}, REPEAT('x', 3000));" for row in range(20))
            server.sql(f"USE test; BEGIN; {inserts} COMMIT; FLUSH BINARY LOGS")
        server.query("CREATE TABLE done (id INT)")
        assert wait_for(lambda: replica.query("SHOW TABLES LIKE 'done'"))
        files = sorted(replica.folder.glob("relay.0*"))
        assert dump(program, *files) == ([{"id": row, "body": "x" * 3000} for row in range(40)], "")

        if flavor == "mariadb":
            assert "Give the next relay log" in dump(program, *files[:2], status=1)[1]
            assert "Give the next relay log" in dump(program, *files[:2], *files[3:], status=1)[1]
            rows, log = dump(program, *files[2:])
            assert [row["@1"] for row in rows] == list(range(20, 40)) and "begins inside a transaction" in log


def binlog_of(version, *events):
    """As a server wrote it before there were checksums."""
    description = struct.pack("<H50sIB", 4, version, CLOCK, 19) + bytes(27)
    content = b"\xfebin"
    for kind, body in (15, description), *events:
        content += struct.pack("<IBIIIH", CLOCK, kind, 1, 19 + len(body), len(content) + 19 + len(body), 0) + body
    return content


def query(sql):
    status = b"\x06\x03std\x04" + struct.pack("<HHH", 8, 8, 8)
    return 2, struct.pack("<IIBHH", 1, 0, 4, 0, len(status)) + status + b"shop\0" + sql.encode("latin1")


@pytest.mark.parametrize("version", [b"5.5.62-log", b"5.1.73-log", b"5.2.14-MariaDB-log"])
def test_a_binlog_from_before_checksums(program, tmp_path, version):
    table = bytes([7, 0, 0, 0, 0, 0, 1, 0])
    row = b"\0" + struct.pack("<iQ", -5, 20100203040506) + b"\x04caf\xe9"
    (tmp_path / "old.000001").write_bytes(
        binlog_of(
            version,
            query("CREATE TABLE t (größe INT, made DATETIME, name VARCHAR(9)) ENGINE=InnoDB CHARSET latin1"),
            query("BEGIN"),
            (19, table + b"\x04shop\0\x01t\0" + bytes([3, 3, 12, 15, 2, 9, 0, 7])),
            (23, table + bytes([3, 7]) + row),
            (16, struct.pack("<Q", 9)),
            (3, b""),
        )
    )
    expected = [{"größe": -5, "made": "2010-02-03 04:05:06", "name": "café"}]
    assert dump(program, tmp_path / "old.000001") == (expected, "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.000001", b"\xfebin" + struct.pack("<IBI", CLOCK, 1, 1) + bytes(80), "MySQL 4 or older"),
        ("b.000001", binlog_of(b"5.1.11-beta"), "MySQL 5.1.11"),
        ("b.000001", b"\xfdbin" + bytes(600), "encrypted"),
        ("b.000001", binlog_of(b"5.5.62", (159, bytes(17))), "encrypted"),
        ("b.000001", binlog_of(b"5.5.62", (164, bytes(17))), "encrypted"),
        ("b.000001", binlog_of(b"5.5.62", query("BEGIN"))[:-3], "still writing"),
        ("binlog-000001.ibb", struct.pack("<II", 0x010DFEFE, 14), "binlog_storage_engine=innodb"),
        ("b.000001.gz", gzip.compress(binlog_of(b"5.5.62")), "gunzip"),
        ("b.index", b"./b.000001\n", "an index"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_intact_file_that_cannot_be_read_gets_its_true_cause(program, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    log = dump(program, tmp_path / name, status=1)[1]
    assert cause in log and "damage" not in log


@pytest.mark.flavors("8.4")
@pytest.mark.parametrize(
    "trouble",
    [
        "SET binlog_format = STATEMENT; UPDATE t SET j = NULL",
        "SET binlog_row_image = MINIMAL, binlog_row_value_options = PARTIAL_JSON;"
        "UPDATE t SET j = JSON_SET(j, '$.a', 2)",
        "SET sql_log_bin = 0; ALTER TABLE t MODIFY e ENUM('a', 'b'); SET sql_log_bin = 1; UPDATE t SET e = 'b'",
        "DELETE FROM t",
    ],
    ids=["statement", "partial-json", "label", "script"],
)
def test_the_way_past_a_transaction_works_for_a_dump(program, server, tmp_path, trouble):
    (tmp_path / "s.js").write_text("function process_row(row) { if (row.type == 'delete') throw 'no'; }")
    flags = [f"--javascript={tmp_path / 's.js'}"] if trouble.startswith("DELETE") else []
    server.query("FLUSH BINARY LOGS")
    start = f"--from={server.position()}"
    server.query("CREATE TABLE t (id INT PRIMARY KEY, j JSON, e ENUM('a')) CHARSET utf8mb4")
    server.query("INSERT INTO t (id, j) VALUES (1, JSON_OBJECT('a', 1, 'pad', REPEAT('x', 200)))")
    server.sql(f"USE test; {trouble}")
    server.query("INSERT INTO t (id) VALUES (2)")
    for source in [server.folder / server.position().split(":")[0]], server.login_flags():
        rows, log = dump(program, *source, start, *flags, status=1)
        assert [row["id"] for row in rows] == [1] and "seek" not in log and "recapture" not in log
        way_on = re.search(r"--from=\S+\d", log)[0]
        assert [row["id"] for row in dump(program, *source, way_on, *flags)[0]] == [2]
