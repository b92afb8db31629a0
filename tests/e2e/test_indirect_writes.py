"""Statements that are logged without their rows, and change a captured table that they do not name."""

import pytest
from steps import MINIMAL_LOGIN, add_minimal_account, ids, refusal, run_to_end, subcommand

FILTER = "--filter=exclude: *.*, include: test.t"
TABLES = """
  USE test; CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE scratch (id INT); CREATE TABLE middle (id INT);
  CREATE DATABASE tools; CREATE TABLE tools.beat (id INT);
"""
TRIGGER = "CREATE TRIGGER {0}_in AFTER INSERT ON {0} FOR EACH ROW INSERT INTO {1} VALUES (NEW.id);"
FUNCTION = """
  DELIMITER //
  CREATE PROCEDURE Put(n INT) BEGIN IF n > 0 THEN REPLACE t VALUES (n); END IF; END//
  CREATE FUNCTION Noted(n INT) RETURNS INT DETERMINISTIC BEGIN CALL put(n); RETURN n; END//
  DELIMITER ;
"""
# What is set up, the statement, what happens before rowcast reads it, and what the error must say.
PATHS = {
    "trigger": (TRIGGER.format("scratch", "t"), "INSERT INTO scratch VALUES (1)", "", "`test`.`scratch_in`"),
    "two triggers": (
        TRIGGER.format("middle", "t") + "USE tools;" + TRIGGER.format("beat", "test.middle"),
        "INSERT INTO tools.beat VALUES (1)",
        "",
        "`test`.`middle_in`",
    ),
    "view": (
        "CREATE VIEW inner_view AS SELECT id FROM t; CREATE VIEW tools.v AS SELECT * FROM inner_view",
        "INSERT INTO tools.v VALUES (1)",
        "",
        "`test`.`inner_view`",
    ),
    "routine": (FUNCTION, "INSERT INTO scratch VALUES (noted(1))", "", "`test`.`put`"),
    "routine in a view": (
        FUNCTION + "CREATE VIEW v AS SELECT noted(1) AS n FROM middle; INSERT INTO middle VALUES (1)",
        "INSERT INTO scratch SELECT n FROM v",
        "",
        "`test`.`put`",
    ),
    "dropped trigger": (
        TRIGGER.format("scratch", "t"),
        "INSERT INTO scratch VALUES (1)",
        "DROP TRIGGER scratch_in",
        "`test`.`scratch_in`",
    ),
    "dropped table": (
        TRIGGER.format("scratch", "t"),
        "INSERT INTO scratch VALUES (1)",
        "DROP TABLE scratch",
        "`test`.`scratch",
    ),
    "replaced view": (
        "CREATE VIEW v AS SELECT id FROM t",
        "INSERT INTO v VALUES (1)",
        "CREATE OR REPLACE VIEW v AS SELECT id FROM scratch",
        "`test`.`v`",
    ),
    "renamed table": (
        TRIGGER.format("scratch", "t") + "RENAME TABLE scratch TO moved",
        "INSERT INTO moved VALUES (1)",
        "",
        "`test`.`scratch_in`",
    ),
}


def in_statement_format(server, statements):
    server.sql(f"USE test; SET binlog_format = STATEMENT; {statements}")


@pytest.mark.flavors("8.4", "5.7", "mariadb")
@pytest.mark.parametrize("learnt_from", ["the catalogue", "the binlog"])
@pytest.mark.parametrize("path", PATHS)
def test_a_write_that_reaches_a_captured_table_stops_the_stream(server, daemon, path, learnt_from):
    set_up, statement, afterwards, named = PATHS[path]
    if learnt_from == "the binlog":
        run_to_end(daemon, FILTER)
    server.sql(TABLES + set_up)
    if learnt_from == "the catalogue":
        run_to_end(daemon, FILTER)
    in_statement_format(server, f"{statement}; {afterwards}")
    assert server.query("SELECT id FROM t") == [(1,)]
    error = refusal(daemon, FILTER)
    assert named in error and "statement format" in error
    subcommand(daemon, "seek", "--skip", FILTER)
    server.query("INSERT INTO t VALUES (2)")
    run_to_end(daemon, FILTER)
    assert ids(daemon) == [2]


@pytest.mark.flavors("8.4", "5.7", "mariadb")
def test_code_that_only_reads_a_captured_table_is_harmless(server, daemon):
    server.sql(
        TABLES + "CREATE VIEW v AS SELECT id FROM middle WHERE id NOT IN (SELECT id FROM t);"
        "CREATE TRIGGER counts AFTER INSERT ON scratch FOR EACH ROW"
        " INSERT INTO middle SELECT count(*) FROM t WHERE REPLACE('INSERT INTO t', 'a', 'b') != '' FOR UPDATE"
    )
    run_to_end(daemon, FILTER)
    in_statement_format(server, "INSERT INTO scratch VALUES (1); INSERT INTO middle SELECT id FROM t")
    in_statement_format(server, "INSERT INTO v VALUES (ABS(5))")
    server.sql("ALTER TABLE test.scratch ADD note INT; INSERT INTO test.t VALUES (1)")
    run_to_end(daemon, FILTER)
    assert ids(daemon) == [1]


@pytest.mark.flavors("8.4", "5.7", "mariadb")
def test_an_account_that_cannot_see_triggers_is_told_the_grant(server, daemon):
    add_minimal_account(server)
    server.sql(TABLES)
    run_to_end(daemon, FILTER, *MINIMAL_LOGIN)
    # The binlog shows all that there is to know of a table that it has created.
    in_statement_format(server, "CREATE TABLE fresh (id INT); INSERT INTO fresh VALUES (1)")
    run_to_end(daemon, FILTER, *MINIMAL_LOGIN)
    if not server.mariadb:  # MySQL logs the databases that a statement has opened.
        in_statement_format(server, "INSERT INTO tools.beat VALUES (1)")
        run_to_end(daemon, FILTER, *MINIMAL_LOGIN)
    in_statement_format(server, "INSERT INTO scratch VALUES (1)")
    assert "GRANT TRIGGER, SHOW VIEW ON `test`.*" in refusal(daemon, FILTER, *MINIMAL_LOGIN)
    server.sql("GRANT TRIGGER, SHOW VIEW ON test.* TO reader; INSERT INTO test.t VALUES (1)")
    run_to_end(daemon, FILTER, *MINIMAL_LOGIN)
    assert ids(daemon) == [1]


@pytest.mark.parametrize(
    "flavor,set_up,statement",
    [
        (
            "9",
            "ALTER TABLE scratch ADD PRIMARY KEY (id); INSERT INTO scratch VALUES (1); INSERT INTO t VALUES (1);"
            "ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES scratch (id) ON DELETE CASCADE",
            "DELETE FROM scratch",
        ),
        ("mariadb", FUNCTION, "CREATE TEMPORARY TABLE passing AS SELECT noted(1)"),
        (
            "mariadb",
            "ALTER TABLE t ENGINE MyISAM;"
            "CREATE TABLE whole (id INT PRIMARY KEY) ENGINE MERGE UNION (t) INSERT_METHOD LAST",
            "INSERT INTO whole VALUES (1)",
        ),
    ],
    ids=["cascade", "temporary table", "merge table"],
)
def test_other_ways_to_a_captured_table(server, daemon, set_up, statement):
    server.sql(TABLES + set_up)
    run_to_end(daemon, FILTER)
    before = server.query("SELECT * FROM t")
    in_statement_format(server, statement)
    assert server.query("SELECT * FROM t") != before
    assert "statement format" in refusal(daemon, FILTER)
