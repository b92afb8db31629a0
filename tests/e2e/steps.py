"""Steps that many tests of the daemon and its subcommands share."""

import json
import os
import sqlite3
import subprocess
import zlib
from contextlib import closing


def rows(daemon):
    return [message["data"] for message in daemon.messages()]


def ids(daemon):
    return [row["id"] for row in rows(daemon)]


def run_to_end(daemon, *flags):
    """Runs the daemon until the end of the binlog, which it must reach."""
    daemon.start(["--stop_at_end=true", *flags])
    assert daemon.wait() == 0, daemon.last_words()


def refusal(daemon, *flags, status=1):
    """The one error with which the daemon must exit."""
    logged = len(daemon.log_text())
    daemon.start(flags)
    assert daemon.wait() == status, daemon.last_words()
    errors = [line for line in daemon.log_text()[logged:].splitlines() if " error " in line]
    assert len(errors) == 1, errors
    return errors[0]


def subcommand(daemon, *arguments, status=0, login=True):
    """Runs beside the daemon's state, and returns the finished process."""
    command = [daemon.program, *map(str, arguments), *(daemon.server.login_flags() if login else [])]
    variables = os.environ | daemon.extra_environment
    done = subprocess.run(command, cwd=daemon.folder, env=variables, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr or done.stdout
    return done


def state(daemon):
    return closing(sqlite3.connect(daemon.folder / "rowcast-state/state.db", isolation_level=None))


def saved_position(daemon):
    with state(daemon) as database:
        position = json.loads(database.execute("SELECT checkpoint FROM checkpoint").fetchone()[0])["position"]
    return f"{position['file']}:{position['offset']}"


def events_since(server, position):
    """Each event from there to the end of that file, as (FILE:OFFSET, type)."""
    file, offset = position.split(":")
    return [(f"{file}:{row[1]}", row[2]) for row in server.query(f"SHOW BINLOG EVENTS IN '{file}' FROM {offset}")]


def rewrite_event(server, position, change, mend_checksum=True):
    """Lets `change` edit the bytes of one event in the server's own file."""
    file, offset = position.split(":")
    with (server.folder / file).open("r+b") as binlog:
        binlog.seek(int(offset) + 9)
        size = int.from_bytes(binlog.read(4), "little")
        binlog.seek(int(offset))
        event = bytearray(binlog.read(size))
        change(event)
        if mend_checksum:
            event[-4:] = zlib.crc32(event[:-4]).to_bytes(4, "little")
        binlog.seek(int(offset))
        binlog.write(event)


def link_replica(replica, primary):
    """By GTIDs. Replication is not started yet."""
    if replica.mariadb:
        link = f"RESET MASTER; CHANGE MASTER TO master_host='127.0.0.1', master_port={primary.port},"
        link += "master_user='cdc', master_password='cdc', master_use_gtid=slave_pos"
    else:
        link = f"RESET BINARY LOGS AND GTIDS; CHANGE REPLICATION SOURCE TO source_port={primary.port},"
        link += "source_host='127.0.0.1', source_user='cdc', source_password='cdc', source_auto_position=1,"
        link += "source_ssl=1"
    replica.sql(f"DROP DATABASE test; DROP DATABASE sync; {link}")


def copy_flags(target):
    return ["--producer=sql", f"--sql_url={target.url}", "--filter=exclude: sync.*"]


def copy_to_end(daemon, target, *flags):
    run_to_end(daemon, *copy_flags(target), *flags)


def verify(daemon, target, *flags, status=0):
    return subcommand(daemon, "verify", *copy_flags(target), "--patience=0", *flags, status=status).stdout


def tool(daemon, *arguments, status=0):
    """A subcommand that has nothing to do with the source."""
    return subcommand(daemon, *arguments, status=status, login=False)


MINIMAL_LOGIN = ["--user=reader", "--password=reader"]


def add_minimal_account(server):
    """The account of MINIMAL_LOGIN, with only the three documented grants."""
    server.sql(
        "SET sql_log_bin = 0; DROP USER IF EXISTS reader; CREATE USER reader IDENTIFIED BY 'reader';"
        "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO reader"
    )
