"""What a released version has stored opens in this one, and goes on with the same flags."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest
from steps import copy_to_end, ids, run_to_end, tool, verify

from rig import ROOT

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


@pytest.mark.parametrize("flags", [[], ["--schema_database=maxwell"]], ids=["directory", "mysql"])
def test_state_goes_on(released, server, daemon, flags):
    server.query("CREATE TABLE t (id INT PRIMARY KEY, gone INT)")
    with running(released, daemon):
        run_to_end(daemon, *flags)
        server.sql("USE test; INSERT INTO t VALUES (1, 1); ALTER TABLE t ADD kept INT")
        server.sql("XA START 'x'; INSERT INTO test.t VALUES (2, 2, 2); XA END 'x'; XA PREPARE 'x'")
        run_to_end(daemon, *flags)
    server.sql("USE test; XA COMMIT 'x'; INSERT INTO t VALUES (3, 3, 3); ALTER TABLE t DROP gone")
    run_to_end(daemon, *flags)
    assert ids(daemon) == [1, 2, 3]
    assert daemon.messages()[-1]["data"] == {"id": 3, "gone": 3, "kept": 3}


@pytest.mark.parametrize("state", ["kept", "lost"])
def test_a_checkpoint_in_kafka_goes_on(released, feed, state):
    feed.settings["exactly_once"] = "true"
    with running(released, feed):
        feed.insert([1])
        feed.finish()
    del feed.settings["init_position"]
    if state == "lost":
        shutil.rmtree(feed.folder / "rowcast-state")
    feed.insert([2])
    feed.finish()
    assert feed.ids() == [1, 2]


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
        copy_to_end(daemon, target, "--snapshot=initial")
    if state == "lost":
        shutil.rmtree(daemon.folder / "rowcast-state")
        server.query("INSERT INTO keyless VALUES (3)")
        copy_to_end(daemon, target, "--snapshot=initial")
        server.query("DELETE FROM keyless WHERE n = 3")
    server.sql(LATER)
    copy_to_end(daemon, target, "--snapshot=initial")
    assert target.texts("t", "id,v,w") == ["1,new,NULL", "3,old,NULL", "4,d,4"]
    assert target.texts("keyless", "n") == ["1", "1", "2"]
    verify(daemon, target)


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
