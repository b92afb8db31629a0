"""What a released version has stored opens in this one, and goes on with the same flags."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest
from steps import copy_flags, copy_to_end, ids, run_to_end, subcommand, tool, verify

from rig import ROOT, wait_for

pytestmark = pytest.mark.flavors("8.4")
RELEASES = ["4500f9a"]  # One commit for each format.


@pytest.fixture(scope="module", params=RELEASES)
def released(request):
    return subprocess.check_output([ROOT / "scripts/released", request.param], text=True).strip()


@contextmanager
def running(released, daemon):
    current, daemon.program = daemon.program, released
    yield
    daemon.program = current


@contextmanager
def prepared(server, insert):
    """An XA transaction that is prepared when the block starts, and commits when it ends."""
    server.sql(f"USE test; XA START 'x'; {insert}; XA END 'x'; XA PREPARE 'x'")
    try:
        yield
    finally:
        server.query("XA COMMIT 'x'")


each_state = pytest.mark.parametrize("flags", [[], ["--schema_database=maxwell"]], ids=["directory", "mysql"])


@each_state
def test_state_goes_on(released, server, daemon, flags):
    server.query("CREATE TABLE t (id INT PRIMARY KEY, gone INT)")
    with running(released, daemon):
        run_to_end(daemon, *flags)
        server.sql("USE test; INSERT INTO t VALUES (1, 1); ALTER TABLE t ADD kept INT")
        with prepared(server, "INSERT INTO t VALUES (2, 2, 2)"):
            run_to_end(daemon, *flags)
    server.sql("USE test; INSERT INTO t VALUES (3, 3, 3); ALTER TABLE t DROP gone")
    run_to_end(daemon, *flags)
    assert ids(daemon) == [1, 2, 3]
    assert daemon.messages()[-1]["data"] == {"id": 3, "gone": 3, "kept": 3}


@pytest.mark.parametrize("state", ["kept", "lost"])
def test_a_checkpoint_in_kafka_goes_on(released, feed, state):
    feed.settings["exactly_once"] = "true"
    with running(released, feed):
        feed.insert([1])
        with prepared(feed.server, "INSERT INTO t VALUES (2, '')"):
            feed.finish()
    assert feed.ids() == [1]
    del feed.settings["init_position"]
    if state == "lost":
        shutil.rmtree(feed.folder / "rowcast-state")
    feed.insert([3])
    feed.finish()
    assert feed.ids() == [1, 2, 3]


@each_state
def test_a_stop_inside_a_large_transaction_goes_on(released, server, daemon, flags):
    server.query("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, body TEXT)")
    flags = ["--producer=stdout", "--memory_limit=1M", "--stop_at_end=true", *flags]
    with running(released, daemon):
        daemon.start(flags)
        assert daemon.wait() == 0, daemon.last_words()
        server.query("INSERT INTO t (body) VALUES " + ",".join(["(REPEAT('x', 9000))"] * 1000))
        near, far = os.pipe()
        daemon.start(flags, stdout=far)
        os.close(far)
        with open(near, "rb") as pipe:
            output = pipe.readline()
            daemon.process.terminate()
            time.sleep(0.5)  # Lets the signal arrive while the pipe holds it up.
            daemon.output.write_bytes(output + pipe.read())
        assert daemon.wait() == 0 and len(ids(daemon)) < 1000
    with daemon.output.open("ab") as file:
        daemon.start(flags, stdout=file.fileno())
    assert daemon.wait() == 0, daemon.last_words()
    assert ids(daemon) == [*range(1, 1001)]
    assert [each.get("xoffset") for each in daemon.messages()] == [*range(999), None]


SNAPSHOT_ROWS = 5000
SLOWLY = "--snapshot_rows_per_second=100"


def fill(server):
    server.query("INSERT INTO t (id) VALUES " + ",".join(f"({each})" for each in range(SNAPSHOT_ROWS)))


def stop_inside_the_snapshot(daemon, count_rows, how=signal.SIGTERM):
    assert wait_for(lambda: count_rows() >= 100, pause=0.1), daemon.last_words()
    daemon.stop(how)
    assert count_rows() < SNAPSHOT_ROWS


def copied_ids(messages):
    return [each["data"]["id"] for each in messages if each["type"] == "bootstrap-insert"]


@each_state
def test_a_half_done_snapshot_goes_on(released, server, daemon, flags):
    server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    fill(server)
    flags = ["--snapshot=initial", "--filter=exclude: sync.*", *flags]
    with running(released, daemon):
        daemon.start([*flags, SLOWLY])
        stop_inside_the_snapshot(daemon, lambda: len(daemon.lines()))
    run_to_end(daemon, *flags)
    assert copied_ids(daemon.messages()) == [*range(SNAPSHOT_ROWS)]
    assert [each["type"] for each in daemon.messages() if not each["data"]] == ["bootstrap-start", "bootstrap-complete"]


@pytest.mark.long
def test_a_half_done_snapshot_in_kafka_goes_on_after_a_crash(released, feed, broker):
    fill(feed.server)
    del feed.settings["init_position"]
    feed.settings |= {"exactly_once": "true", "snapshot": "initial", "filter": "exclude: sync.*"}
    with running(released, feed):
        feed.launch({"snapshot_rows_per_second": 100})
        stop_inside_the_snapshot(feed, lambda: len(broker.read(feed.topic)), signal.SIGKILL)
    feed.finish()
    assert copied_ids(json.loads(each.value) for each in broker.read(feed.topic)) == [*range(SNAPSHOT_ROWS)]


def test_a_half_filled_copy_goes_on_after_a_crash(released, server, daemon, target):
    server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    fill(server)
    with running(released, daemon):
        daemon.start([*copy_flags(target), "--snapshot=initial", SLOWLY])
        assert wait_for(lambda: target.has("t"), pause=0.1), daemon.last_words()
        stop_inside_the_snapshot(daemon, lambda: len(target.texts("t", "id")), signal.SIGKILL)
    server.query(f"DELETE FROM t WHERE id IN (0, {SNAPSHOT_ROWS - 1})")
    copy_to_end(daemon, target, "--snapshot=initial")
    assert sorted(map(int, target.texts("t", "id"))) == [*range(1, SNAPSHOT_ROWS - 1)]
    assert "Resuming the snapshot" in daemon.log_text()


TABLES = """USE test; CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9)); CREATE TABLE keyless (n INT);
    INSERT INTO t VALUES (1, 'é'), (2, 'b'), (3, 'c'); INSERT INTO keyless VALUES (1), (1)"""
LATER = """USE test; UPDATE t SET v = 'new' WHERE id = 1; DELETE FROM t WHERE id = 2; ALTER TABLE t ADD w INT;
    INSERT INTO t VALUES (4, 'd', 4); INSERT INTO keyless VALUES (2)"""


@pytest.mark.parametrize("state", ["kept", "lost"])
def test_a_copy_goes_on(released, server, daemon, target, state):
    server.sql(TABLES)
    with running(released, daemon):
        copy_to_end(daemon, target, "--snapshot=initial")
        server.query("UPDATE t SET v = 'old'")
        with prepared(server, "INSERT INTO t VALUES (5, 'xa')"):
            copy_to_end(daemon, target, "--snapshot=initial")
    if state == "lost":
        shutil.rmtree(daemon.folder / "rowcast-state")
        server.query("INSERT INTO keyless VALUES (3)")
        copy_to_end(daemon, target, "--snapshot=initial")
        server.query("DELETE FROM keyless WHERE n = 3")
    server.sql(LATER)
    copy_to_end(daemon, target, "--snapshot=initial")
    assert target.texts("t", "id,v,w") == ["1,new,NULL", "3,old,NULL", "4,d,4", "5,xa,NULL"]
    assert target.texts("keyless", "n") == ["1", "1", "2"]
    verify(daemon, target)


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
@pytest.mark.parametrize("first_flags", [["--snapshot=initial"], []], ids=["filled", "unfilled"])
def test_a_copy_gets_a_snapshot_only_if_it_has_had_none(released, server, daemon, target, first_flags):
    server.sql(TABLES)
    with running(released, daemon):
        copy_to_end(daemon, target, *first_flags)
        server.query("UPDATE t SET v = 'old' WHERE id = 3")
        copy_to_end(daemon, target, *first_flags)
    logged = len(daemon.log_text())
    copy_to_end(daemon, target, "--snapshot=initial")
    assert daemon.log_text()[logged:].count("Starting the snapshot") == (0 if first_flags else 2)
    verify(daemon, target)


@pytest.mark.parametrize("target", ["sqlite", "postgresql", "mysql"], indirect=True)
def test_a_copy_can_be_cut_over(released, server, daemon, target):
    server.sql("""USE test; CREATE TABLE codes (code VARCHAR(9) PRIMARY KEY); INSERT INTO codes VALUES ('SAVE');
        CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, code VARCHAR(9) DEFAULT 'Save', doc JSON, KEY by_code (code),
          FOREIGN KEY (code) REFERENCES codes (code)); INSERT INTO t VALUES (7, 'save', '[1]')""")
    with running(released, daemon):
        copy_to_end(daemon, target, "--snapshot=initial")
    report = subcommand(daemon, "cutover", *copy_flags(target), "--snapshot=initial", "--watch=0").stdout
    assert "Not carried over" not in report
    target.query(f"INSERT INTO {target.place('t')} (doc) VALUES ('[2]')")
    assert target.texts("t", "id,code") == ["7,save", "8,Save"]
    with pytest.raises(target.errors):
        target.query(f"INSERT INTO {target.place('codes')} VALUES ('save')")


FAMILY = """USE test; CREATE TABLE parent (code VARCHAR(9) PRIMARY KEY);
    CREATE TABLE child (id INT PRIMARY KEY, code VARCHAR(9),
        CONSTRAINT up FOREIGN KEY (code) REFERENCES parent (code) ON DELETE CASCADE);
    CREATE TABLE grandchild (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES child (id) ON DELETE CASCADE);
    INSERT INTO parent VALUES ('A'), ('B'), ('C'); INSERT INTO child VALUES (1, 'a'), (2, 'b'), (3, 'c');
    INSERT INTO grandchild VALUES (1), (2), (3)"""


@pytest.mark.parametrize(
    "ddl,is_copied_again",
    [
        ("ALTER TABLE child ADD note INT", False),
        ("ALTER TABLE child DROP FOREIGN KEY up", True),
        ("ALTER TABLE parent RENAME COLUMN code TO name", True),
    ],
    ids=["new column", "dropped key", "renamed parent"],
)
def test_a_copy_learns_the_foreign_keys_that_its_state_lacks(released, server, daemon, targets, ddl, is_copied_again):
    """The server's foreign keys need not be those that the backlog's cascades went by."""
    target = targets.clean("postgresql")
    server.sql(FAMILY)
    with running(released, daemon):
        copy_to_end(daemon, target, "--snapshot=initial")
    server.sql(f"USE test; DELETE FROM parent WHERE code = 'a'; {ddl}")
    copy_to_end(daemon, target, "--snapshot=initial")
    assert target.texts("grandchild", "id") == ["2", "3"]
    assert ("were not known" in daemon.log_text()) == is_copied_again
    server.query("DELETE FROM child WHERE id = 2")
    copy_to_end(daemon, target, "--snapshot=initial")
    assert target.texts("grandchild", "id") == ["3"]
    verify(daemon, target)


def test_a_stream_of_messages_keeps_its_schema_id(released, server, daemon):
    server.sql(FAMILY)
    with running(released, daemon):
        run_to_end(daemon, "--output_schema_id")
        server.query("INSERT INTO child VALUES (4, 'a')")
        run_to_end(daemon, "--output_schema_id")
    server.query("INSERT INTO child VALUES (5, 'a')")
    run_to_end(daemon, "--output_schema_id", "--recapture_schema")
    assert [each["schema_id"] for each in daemon.messages()] == [1, 1]


def test_a_copy_that_apply_made_goes_on(released, server, daemon, target):
    flags = ["--output_ddl", "--output_primary_key_columns"]
    applying = ["apply", f"--input={daemon.output}", f"--sql_url={target.url}"]
    with running(released, daemon):
        run_to_end(daemon, *flags)
        server.sql(TABLES)
        run_to_end(daemon, *flags)
        tool(daemon, *applying)
    server.sql(LATER)
    run_to_end(daemon, *flags)
    tool(daemon, *applying)
    assert target.texts("t", "id,v,w") == ["1,new,NULL", "3,c,NULL", "4,d,4"]
    assert target.texts("keyless", "n") == ["1", "1", "2"]
