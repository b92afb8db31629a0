"""Schema files as each tool saves them, for a dump and for the daemon."""

import json
import subprocess

import pytest
from steps import refusal, rows, run_to_end, subcommand

from rig import ROOT

pytestmark = pytest.mark.flavors("mariadb")
EXPORTS = sorted((ROOT / "tests/e2e/schema-files").glob("*.sql"))
ROW = {"id": 4000000000, "größe": "café", "state": "done"}


def unlogged(server, script):
    server.sql(b"USE test; SET sql_log_bin = 0;\n" + script)


def write_a_row(server):
    """In a file of its own, after which the server cannot tell its columns. Returns that file and the position."""
    server.query("FLUSH BINARY LOGS")
    start = server.position()
    server.query("INSERT INTO item VALUES (4000000000, 'café', 'done')")
    server.query("DROP TABLE item")
    return server.folder / start.split(":")[0], start


def dumped(daemon, binlog, *flags):
    done = subcommand(daemon, "dump", binlog, "--schema_file=schema.sql", "--output_primary_keys", *flags, login=False)
    return [(message["data"], message["primary_key"]) for message in map(json.loads, done.stdout.splitlines())]


@pytest.mark.parametrize("export", EXPORTS, ids=lambda path: path.stem)
def test_an_export_names_the_columns_that_it_makes(daemon, server, export):
    unlogged(server, export.read_bytes())
    binlog, start = write_a_row(server)
    text = export.read_text()
    for saved in text, "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r"):
        (daemon.folder / "schema.sql").write_text(saved, newline="")
        assert dumped(daemon, binlog) == [(ROW, [ROW["id"]])]
    run_to_end(daemon, f"--init_position={start}", "--schema_file=schema.sql")
    assert rows(daemon) == [ROW]


@pytest.mark.flavors("mariadb", "8.4")
@pytest.mark.parametrize("flags", [[], ["--compact"], ["--databases"], ["--default-character-set=latin1"]], ids=str)
def test_the_output_of_mariadb_dump(daemon, server, flags):
    unlogged(server, (EXPORTS[0].parent / "workbench.sql").read_bytes())
    command = ["mariadb-dump", "--no-defaults", "-uroot", "-Ssocket", "--no-data", "--triggers", *flags, "test"]
    (daemon.folder / "schema.sql").write_bytes(subprocess.check_output(command, cwd=server.folder))
    assert dumped(daemon, write_a_row(server)[0]) == [(ROW, [ROW["id"]])]


def test_a_file_that_names_no_database_serves_any_or_the_one_given(daemon, server):
    script = "CREATE TABLE t (id INT PRIMARY KEY, /*!50708 for_mysql INT, */ a INT);"
    (daemon.folder / "schema.sql").write_text(script)
    unlogged(server, f"{script} CREATE DATABASE other; USE other; {script}".encode())
    server.query("FLUSH BINARY LOGS")
    server.sql("ALTER TABLE test.t ADD b INT; INSERT INTO test.t VALUES (1, 2, 3); INSERT INTO other.t VALUES (4, 5)")
    binlog = server.folder / server.position().split(":")[0]
    first = ({"id": 1, "a": 2, "b": 3}, [1])
    assert dumped(daemon, binlog) == [first, ({"id": 4, "a": 5}, [4])]
    assert dumped(daemon, binlog, "--database=test") == [first, ({"@1": 4, "@2": 5}, [])]


def test_an_empty_export_gets_a_warning(daemon):
    (daemon.folder / "schema.sql").write_text("-- MariaDB dump 10.19\n")
    run_to_end(daemon, "--schema_file=schema.sql")
    assert "defines no table" in daemon.log_text()


def test_a_file_in_another_charset_is_refused_at_the_start(daemon):
    for charset, cause in ("utf-16", "UTF-16"), ("utf-16-le", "UTF-16"), ("latin1", "line 2: a name or a label is not"):
        (daemon.folder / "schema.sql").write_text("USE test;\nCREATE TABLE t (größe INT);", encoding=charset)
        assert cause in refusal(daemon, "--schema_file=schema.sql")
