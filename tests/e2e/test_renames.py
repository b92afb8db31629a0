"""rename gives tables other names wherever rowcast shows one."""

import json
import re

import pytest
from steps import copy_flags, copy_to_end, refusal, run_to_end, subcommand, verify
from test_apply import LAYOUTS, apply, quick_on, read, record

pytestmark = pytest.mark.flavors("mariadb")
RULES = "--rename=test./^tbl_(.*)$/ = shop.$1, TEST.tbl_users = crm.customers"
TABLES = """USE test; CREATE TABLE tbl_users (id INT PRIMARY KEY, name VARCHAR(20));
    CREATE TABLE tbl_orders (id INT PRIMARY KEY, user INT,
        FOREIGN KEY (user) REFERENCES tbl_users (id) ON DELETE CASCADE);
    CREATE TABLE tbl_notes (id INT PRIMARY KEY); CREATE TABLE plain (id INT PRIMARY KEY);
    INSERT INTO tbl_users VALUES (1, 'a'), (2, 'b'); INSERT INTO tbl_orders VALUES (10, 1), (20, 2);
    INSERT INTO tbl_notes VALUES (1); INSERT INTO plain VALUES (1)"""
CHANGES = """USE test; DELETE FROM tbl_users WHERE id = 1; ALTER TABLE test.tbl_users ADD n INT DEFAULT 7;
    CREATE INDEX by_n ON tbl_users (n); TRUNCATE tbl_notes; RENAME TABLE plain TO tbl_fancy;
    CREATE TABLE _orders_gho LIKE tbl_orders; ALTER TABLE _orders_gho ADD m INT DEFAULT 3;
    INSERT INTO _orders_gho (id, user) SELECT * FROM tbl_orders;
    RENAME TABLE tbl_orders TO _orders_del, _orders_gho TO tbl_orders; DROP TABLE _orders_del;
    INSERT INTO tbl_fancy VALUES (2); INSERT INTO tbl_orders VALUES (30, 2, 4)"""
NAMES = {("crm", "customers"), ("shop", "orders"), ("shop", "notes"), ("shop", "fancy")}


def assert_copy_has_the_changes(target):
    assert target.texts("customers", "id,name,n", "crm") == ["2,b,7"]
    assert target.texts("orders", "id,user,m", "shop") == ["20,2,3", "30,2,4"]
    assert target.texts("fancy", "id", "shop") == ["1", "2"]
    assert target.texts("notes", "id", "shop") == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_message_has_a_former_name_and_apply_follows_them(server, daemon, targets, layout):
    flags = [RULES, *LAYOUTS[layout], "--output_ddl=true", "--filter=exclude: sync.*"]
    record(daemon, server, f"{TABLES}; {CHANGES}", *flags, *["--output_records=true"] * (layout == "debezium"))
    assert b"tbl_" not in daemon.output.read_bytes()
    assert {(each["database"], each["table"]) for each in read(daemon, daemon.output)} >= NAMES
    target = targets.clean("sqlite")
    apply(daemon, daemon.output, target)
    assert_copy_has_the_changes(target)


def test_topics_keys_and_snapshots_have_the_new_name_and_rules_the_sources(server, daemon):
    server.sql(TABLES)
    rules = ["--filter=exclude: *.*, include: test.tbl_users", "--mask=test.tbl_users.name = redact"]
    run_to_end(daemon, RULES, *rules, "--snapshot=initial", "--output_records", "--kafka_topic=%{database}.%{table}")
    records = daemon.messages()
    assert {each["topic"] for each in records} == {"crm.customers"}
    assert records[1]["key"] == {"database": "crm", "table": "customers", "pk.id": 1}
    assert records[1]["value"]["data"] == {"id": 1, "name": "***"}

    (daemon.folder / "names.yaml").write_text('rename:\n  "/^(t)est$/.*": "$1_db.old_*"\n')
    printed = subcommand(daemon, "dump", "--table=test.plain", "--config=names.yaml").stdout
    assert {(each["database"], each["table"]) for each in map(json.loads, printed.splitlines())} == {
        ("t_db", "old_plain")
    }


def test_a_database_is_dropped_under_its_new_name_only_if_no_other_shares_that(server, daemon):
    statements = "".join(f"CREATE DATABASE {each}; CREATE TABLE {each}.t{each} (id INT);" for each in "abc")
    statements += "".join(f"DROP DATABASE {each};" for each in "abc")
    record(daemon, server, statements, "--output_ddl=true", "--rename=a.* = own.*, b.* = both.*, c.* = both.*")
    drops = [re.sub("`", "", each["sql"]) for each in daemon.messages() if each["type"].endswith("drop")]
    wanted = "DATABASE own", "TABLE both.tb", "DATABASE b", "TABLE both.tc", "DATABASE c"
    assert drops == [f"DROP {each}" for each in wanted]


@quick_on("postgresql", "clickhouse")
def test_a_copy_follows_under_the_new_names(server, daemon, target):
    server.sql(TABLES)
    copy_to_end(daemon, target, RULES, "--snapshot=initial")
    server.sql(CHANGES)
    copy_to_end(daemon, target, RULES, "--snapshot=initial")
    assert_copy_has_the_changes(target)
    assert "the copy is equal" in verify(daemon, target, RULES)

    # The table of the first name stands still meanwhile, so it has to be filled again.
    server.query("INSERT INTO tbl_fancy VALUES (3)")
    copy_to_end(daemon, target, RULES + ", test.tbl_fancy = shop.other", "--snapshot=initial")
    assert target.texts("other", "id", "shop") == ["1", "2", "3"]
    copy_to_end(daemon, target, RULES, "--snapshot=initial")
    assert target.texts("fancy", "id", "shop") == ["1", "2", "3"]


def test_cutover_refers_to_the_new_names(server, daemon, targets):
    target = targets.clean("postgresql")
    server.sql(TABLES)
    copy_to_end(daemon, target, RULES, "--snapshot=initial")
    subcommand(daemon, "cutover", *copy_flags(target), RULES, "--watch=1")
    target.query("DELETE FROM crm.customers WHERE id = 1")
    assert target.texts("orders", "id", "shop") == ["20"]


@pytest.mark.parametrize(
    "rules,cause",
    [
        ("test./^tbl_/ = shop.all", "a rule of merge"),
        ("test.tbl_users = *.plain", "a rule of merge"),
        ("test./^tbl_/ = shop.$1", "has no group 1"),
        ("test.plain = other", "rename has a mistake"),
    ],
)
def test_a_rule_that_cannot_hold_is_an_error_at_the_start_and_in_check(server, daemon, rules, cause):
    server.sql(TABLES)
    assert cause in refusal(daemon, f"--rename={rules}")
    assert cause in refusal(daemon, f"--rename={rules}", f"--init_position={server.position()}", "--state_dir=other")
    done = subcommand(daemon, "check", f"--rename={rules}", status=1)
    assert cause in done.stdout + done.stderr


def test_a_new_table_that_would_take_a_name_stops_it_until_they_are_merged(server, daemon):
    rule = "test./^t/ = test.all"
    server.sql("USE test; CREATE TABLE t0 (id INT PRIMARY KEY)")
    run_to_end(daemon, f"--rename={rule}")
    server.sql("USE test; RENAME TABLE t0 TO t1; INSERT INTO t1 VALUES (1); CREATE TABLE t2 LIKE t1")
    server.query("INSERT INTO t2 VALUES (1)")
    assert "a rule of merge" in refusal(daemon, f"--rename={rule}")
    run_to_end(daemon, f"--merge={rule}")
    assert [each["data"] for each in daemon.messages()] == [{"id": 1}, {"id": 1, "_source": "maxwell/test.t2"}]
