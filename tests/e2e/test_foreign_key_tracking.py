"""A SQL copy learns the foreign keys that it needs, with few grants and from any start, or stops with the grant."""

import json

import pytest
from steps import MINIMAL_LOGIN, refusal, run_to_end, state

from rig import ROOT

FAMILY = """USE test; CREATE DATABASE other; CREATE TABLE other.top (id INT PRIMARY KEY);
    CREATE TABLE other.middle (id INT PRIMARY KEY,
        CONSTRAINT up FOREIGN KEY (id) REFERENCES top (id) ON DELETE CASCADE);
    CREATE TABLE child (id INT PRIMARY KEY, code VARCHAR(9) COLLATE latin1_german1_ci COMMENT 'a code',
        CONSTRAINT mid FOREIGN KEY (id) REFERENCES other.middle (id) ON DELETE CASCADE);
    INSERT INTO other.top VALUES (1), (2), (3); INSERT INTO other.middle SELECT * FROM other.top;
    INSERT INTO child SELECT id, 'x' FROM other.top"""


@pytest.fixture
def target(targets):
    return targets.clean("sqlite")


def copy_flags(target):
    return ["--producer=sql", f"--sql_url={target.url}", "--filter=exclude: sync.*, blacklist: other.*"]


def grant_only(server, *grants):
    script = "SET sql_log_bin = 0; DROP USER IF EXISTS reader; CREATE USER reader IDENTIFIED BY 'reader';"
    every = ["REPLICATION SLAVE, REPLICATION CLIENT ON *.*", *grants]
    server.sql(script + "".join(f"GRANT {grant} TO reader;" for grant in every))


def tracked(daemon, database, table):
    with state(daemon) as stored:
        query = "SELECT definition FROM definitions WHERE database_name = ? AND table_name = ? ORDER BY since DESC"
        return json.loads(stored.execute(query, (database, table)).fetchone()[0])


def parents(daemon, database, table):
    definition = tracked(daemon, database, table)
    assert definition["details"] == "known"
    return [".".join(key["parent"].values()) for key in definition.get("foreign_keys", [])]


def test_the_documented_grants_show_every_ancestor_though_it_is_blacklisted(server, daemon, target):
    server.sql(FAMILY)
    grant_only(server, "SELECT ON *.*")
    run_to_end(daemon, *copy_flags(target), *MINIMAL_LOGIN, "--snapshot=initial")
    assert parents(daemon, "test", "child") == ["other.middle"]
    assert parents(daemon, "other", "middle") == ["other.top"]
    code = tracked(daemon, "test", "child")["columns"][1]
    assert (code["collation"], code["comment"]) == ("latin1_german1_ci", "a code")
    server.query("DELETE FROM other.top WHERE id = 2")
    run_to_end(daemon, *copy_flags(target), *MINIMAL_LOGIN)
    assert target.texts("child", "id") == ["1", "3"]


@pytest.mark.flavors("8.4", "mariadb")
@pytest.mark.parametrize("remedy", ["grant", "schema_file"])
def test_a_hidden_parent_stops_the_copy(server, daemon, target, remedy):
    server.sql(FAMILY)
    grants = ["SELECT ON test.*", "SELECT ON other.top", "SELECT (id) ON other.middle"]
    grant_only(server, *grants)
    flags = [*MINIMAL_LOGIN, "--snapshot=initial"]
    assert "GRANT SELECT ON `other`.`middle`" in refusal(daemon, *copy_flags(target), *flags)
    if remedy == "grant":
        grant_only(server, *grants, "SELECT ON other.middle")
    else:
        script = daemon.folder / "other.sql"
        script.write_text("USE other;" + server.query("SHOW CREATE TABLE other.middle")[0][1])
        flags.append(f"--schema_file={script}")
    run_to_end(daemon, *copy_flags(target), *flags)
    server.query("DELETE FROM other.top WHERE id = 2")
    run_to_end(daemon, *copy_flags(target), *flags)
    assert target.texts("child", "id") == ["1", "3"]


@pytest.mark.flavors("8.4")
def test_a_child_that_only_row_metadata_shows_stops_the_copy(server, daemon, target):
    server.sql(FAMILY)
    grant_only(server, "SELECT ON other.*")
    run_to_end(daemon, *copy_flags(target), *MINIMAL_LOGIN)
    server.sql(
        "SET GLOBAL binlog_row_metadata = FULL; UPDATE test.child SET code = 'y';"
        "SET GLOBAL binlog_row_metadata = DEFAULT"
    )
    assert "GRANT SELECT ON `test`.`child`" in refusal(daemon, *copy_flags(target), *MINIMAL_LOGIN)
    grant_only(server, "SELECT ON *.*")
    run_to_end(daemon, *copy_flags(target), *MINIMAL_LOGIN)
    assert target.texts("child", "id,code") == ["1,y", "2,y", "3,y"]
    assert parents(daemon, "test", "child") == ["other.middle"]


def test_a_default_engine_without_foreign_keys_cascades_nothing(server, daemon, target):
    run_to_end(daemon, *copy_flags(target))
    server.sql(
        "USE test; CREATE TABLE parent (id INT PRIMARY KEY); SET default_storage_engine = MyISAM;"
        "CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);"
        "INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1); DELETE FROM parent"
    )
    run_to_end(daemon, *copy_flags(target))
    assert parents(daemon, "test", "child") == []
    assert target.texts("child", "id") == ["1"]


def test_a_start_before_a_swap_of_parents_ends_with_the_true_ones(server, daemon, target):
    server.sql(FAMILY + "; CREATE TABLE other.spare LIKE other.top")
    position = server.position()
    server.sql(
        "USE other; UPDATE test.child SET code = 'y'; DELETE FROM top WHERE id = 1;"
        "RENAME TABLE top TO between_, spare TO top, between_ TO spare; DELETE FROM spare WHERE id = 2"
    )
    run_to_end(daemon, *copy_flags(target), f"--init_position={position}")
    assert parents(daemon, "other", "middle") == ["other.spare"]
    assert target.texts("child", "id") == ["3"]


def test_a_takeover_from_maxwell_learns_what_its_schema_lacks(server, daemon, target):
    server.sql(FAMILY)
    server.sql((ROOT / "tests/e2e/maxwell-tables.sql").read_text())
    place = "SET @file = '{}', @offset = {};".format(*server.position().split(":"))
    server.sql(
        f"{place} USE maxwell; INSERT INTO positions VALUES (@@server_id, @file, @offset, NULL, 'maxwell', 5);"
        "INSERT INTO `schemas` VALUES (1, @file, @offset, 0, NULL, NULL, NULL, @@server_id, 4, 0);"
        "INSERT INTO `databases` VALUES (1, 1, 'test', 'utf8mb4');"
        "INSERT INTO `tables` VALUES (1, 1, 1, 'child', 'utf8mb4', 'id');"
        "INSERT INTO `columns` VALUES (1, 1, 1, 'id', NULL, 'int', 1, NULL, NULL),"
        " (2, 1, 1, 'code', 'latin1', 'varchar', 0, NULL, NULL);"
        "USE test; UPDATE child SET code = 'y'; DELETE FROM other.top WHERE id = 2; ALTER TABLE child ADD note INT"
    )
    run_to_end(daemon, *copy_flags(target))
    assert "Taking over from Maxwell" in daemon.log_text()
    assert target.texts("child", "id,code") == ["1,y", "3,y"]
