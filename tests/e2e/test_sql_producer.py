"""--producer=sql, on each kind of target. The random statements are in differential/test_copies.py."""

import shutil
import signal
from contextlib import closing

import psycopg2
import pytest
from steps import copy_flags, copy_to_end, refusal, run_to_end, verify

from rig import wait_for
from rig.web import Web

pytestmark = pytest.mark.flavors("8.4")


def only(*kinds):
    return pytest.mark.parametrize("target", kinds, indirect=True)


@pytest.fixture
def copied(daemon, server, target):
    """A table with two rows, in the copy by its snapshot."""
    server.query("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(20) DEFAULT 'none', n INT)")
    server.query("INSERT INTO t VALUES (1, 'one', 10), (2, 'two', 20)")
    copy_to_end(daemon, target, "--snapshot=initial")
    assert target.texts("t", "id,name,n") == ["1,one,10", "2,two,20"]


def test_changes_keep_their_order_within_a_batch(daemon, server, target, copied):
    server.sql("""USE test; DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (1, NULL, 11), (3, 'three', 30);
        UPDATE t SET id = id + 1 ORDER BY id DESC; DELETE FROM t WHERE id = 3; UPDATE t SET id = 1 WHERE id = 4""")
    copy_to_end(daemon, target)
    assert target.texts("t", "id,name,n") == ["1,three,30", "2,NULL,11"]
    server.sql("USE test; INSERT INTO t VALUES (5, 'gone', 0); TRUNCATE t; INSERT INTO t VALUES (6, 'six', 60)")
    copy_to_end(daemon, target)
    assert target.texts("t", "id,name,n") == ["6,six,60"]


def test_a_change_arrives_with_nothing_behind_it(daemon, server, target, copied):
    daemon.start(copy_flags(target))
    server.query("DELETE FROM t WHERE id = 1")
    assert wait_for(lambda: target.texts("t", "id") == ["2"]), daemon.last_words()


def test_partial_images_leave_the_other_columns(daemon, server, target, copied):
    server.sql("""USE test; SET binlog_row_image = MINIMAL; INSERT INTO t (id) VALUES (3);
        UPDATE t SET n = 11 WHERE id = 1; UPDATE t SET id = 4 WHERE id = 1; DELETE FROM t WHERE id = 2""")
    copy_to_end(daemon, target)
    assert target.texts("t", "id,name,n") == ["3,none,NULL", "4,one,11"]


def test_a_default_is_the_label_that_the_source_chose(daemon, server, target, copied):
    server.sql("""USE test; ALTER TABLE t ADD cased ENUM('a', 'A') COLLATE utf8mb4_bin DEFAULT 'A',
        ADD padded ENUM('x', 'y') COLLATE utf8mb4_general_ci DEFAULT 'Y ',
        ADD members SET('b', ' b', 'B') COLLATE utf8mb4_bin DEFAULT 'B, b'""")
    copy_to_end(daemon, target)
    server.sql("USE test; SET binlog_row_image = MINIMAL; INSERT INTO t (id) VALUES (3)")
    copy_to_end(daemon, target)
    columns = "id,cased,padded,members"
    assert target.texts("t", columns) == [
        ",".join(map(str, row)) for row in server.query(f"SELECT {columns} FROM t ORDER BY id")
    ]


SPELLED_DEFAULTS = {
    "DATE": ["20200102", "700102", "'20200102'", "'69-1-2'", "'2020/01/02'", "'2020.01.02'", "'2020-01-02 03:04:05'"],
    "DATETIME(1)": ["20200102030405", "200102030405.5", "'2020-01-02T03:04'", "'2020-1-2 3:4:5.125'", "20200102", "0"],
    "TIME(1)": ["123456", "-1234", "5.5", "'12:34'", "'-838:59:59'", "'1:2:3.125'", "'1234'"],
    "YEAR": ["69", "'70'", "1", "0", "'0'", "'00'", "'0.0'", "'0000'", "1999.6", "'0.4'", "'-0'", "0x30", "x'30'"],
    "TIMESTAMP NULL": ["0", "'00-00-00'"],
    "ENUM('x', '1', '1.6')": ["1", "1.6", "'1'"],
    "ENUM('x', '1') CHARSET utf16": ["1"],
    "ENUM('x', '1', '01') CHARSET utf16": ["01"],
    "ENUM('z', '1') CHARSET utf16": ["1."],
    "VARCHAR(20)": ["00000", "007", "0.50", ".5", "1.", "-0", "-0.0", "-00.10", "+5", "1e3", "1.5E-7", "1e20"],
    "VARCHAR(3)": ["1e3"],
    "VARBINARY(9)": ["007", "1e3"],
    "ENUM('y', '1') CHARSET ucs2": ["TRUE"],
    "SET('x', '1') CHARSET sjis": ["1"],
    "INT": ["' 3'", "0.004", "0x30", "x'30'"],
    "DECIMAL(5,1)": ["1.5E-3", "0.05", "-0.004", "-.25"],
}
SPELLED_COLUMNS = [
    f"c{row}_{place} {kind} DEFAULT {text}"
    for row, (kind, texts) in enumerate(SPELLED_DEFAULTS.items())
    for place, text in enumerate(texts)
]


@only("sqlite")
@pytest.mark.flavors("5.7", "8.4", "9", "mariadb")
def test_a_default_in_any_spelling_fills_a_partial_insert(daemon, server, target, copied):
    excess = "" if server.flavor == "mariadb" else "   "  # MariaDB refuses it.
    padded = ["padded CHAR(5) DEFAULT 'a '", f"overlong VARCHAR(2) DEFAULT '\u00e9 {excess}'"]
    added = ", ".join(f"ADD {column}" for column in [*SPELLED_COLUMNS, *padded])
    server.sql(f"USE test; SET sql_mode = ''; ALTER TABLE t {added}")
    copy_to_end(daemon, target)
    server.sql("USE test; SET sql_mode = '', binlog_row_image = MINIMAL; INSERT INTO t (id) VALUES (3)")
    copy_to_end(daemon, target)
    verify(daemon, target)
    assert "copied again" not in daemon.log_text()
    assert "taken as UTC" not in daemon.log_text()


@only("sqlite")
@pytest.mark.flavors("5.7", "8.4", "mariadb")
def test_a_memory_table_that_a_restart_emptied_is_emptied(daemon, server, target, copied):
    server.sql("USE test; CREATE TABLE m\u00e9 (id INT PRIMARY KEY) ENGINE MEMORY; INSERT INTO m\u00e9 VALUES (1)")
    copy_to_end(daemon, target)
    server.restart()
    with server.connect(charset="latin1", database="test") as client:
        client.query("INSERT INTO m\u00e9 VALUES (2)")
    copy_to_end(daemon, target)
    assert target.texts("m\u00e9", "id") == ["2"]


def test_labels_that_the_source_has_twice_are_copied(daemon, server, target, copied):
    server.sql(
        "USE test; SET sql_mode = ''; ALTER TABLE t ADD e ENUM('\u96ea', '\u96e8', 'a') CHARSET latin1, "
        "ADD s SET('a', 'b', 'a'); INSERT INTO t (id, e, s) VALUES (3, 2, 7), (4, 3, 2)"
    )
    copy_to_end(daemon, target)
    assert target.texts("t", "id,e,s")[2:] == ["3,?,a,b,a", "4,a,b"]
    verify(daemon, target)


def test_an_insert_that_needs_an_unreadable_default_stops_it(daemon, server, target, copied):
    server.query("ALTER TABLE t ADD e ENUM('\u00e9', 'f') COLLATE utf8mb4_general_ci DEFAULT 'E'")
    copy_to_end(daemon, target)
    server.sql("USE test; SET binlog_row_image = MINIMAL; INSERT INTO t (id) VALUES (3)")
    assert "whose default rowcast cannot work out" in refusal(daemon, *copy_flags(target))
    assert target.texts("t", "id,e") == ["1,\u00e9", "2,\u00e9"]
    copy_to_end(daemon, target, "--exclude_columns=e")
    verify(daemon, target, "--repair")
    assert target.texts("t", "id,e") == ["1,\u00e9", "2,\u00e9", "3,\u00e9"]


@only("sqlite")
@pytest.mark.parametrize("default", ["2020-01-02 03:04:05", "01-02-03"])
def test_a_default_in_an_unknown_time_zone_is_warned_of_when_it_is_used(daemon, server, target, copied, default):
    server.sql(f"USE test; SET time_zone = '+00:00'; ALTER TABLE t ADD at TIMESTAMP DEFAULT '{default}'")
    server.query("INSERT INTO t (id) VALUES (3)")
    copy_to_end(daemon, target)
    assert "taken as UTC" not in daemon.log_text()
    server.sql("USE test; SET binlog_row_image = MINIMAL; INSERT INTO t (id) VALUES (4), (5)")
    copy_to_end(daemon, target)
    assert daemon.log_text().count("taken as UTC") == 1
    verify(daemon, target)


@only("sqlite")
@pytest.mark.flavors("mariadb")
@pytest.mark.parametrize("change", ["INSERT INTO t (id, n) VALUES (3, 30)", "UPDATE t SET n = 11 WHERE id = 1"])
def test_a_change_without_its_virtual_column_stops_it(daemon, server, target, copied, change):
    server.query("ALTER TABLE t ADD s INT AS (id + 1) STORED")
    copy_to_end(daemon, target)
    server.sql("USE test; SET binlog_row_image = MINIMAL; UPDATE t SET name = 'stored'")
    copy_to_end(daemon, target)
    server.query("ALTER TABLE t ADD v INT AS (n + 1) VIRTUAL")
    copy_to_end(daemon, target)
    server.sql(f"USE test; SET binlog_row_image = MINIMAL; {change}")
    assert 'without the generated column "v"' in refusal(daemon, *copy_flags(target))
    copy_to_end(daemon, target, "--exclude_columns=v")
    verify(daemon, target, "--repair")
    assert target.texts("t", "id,s,v") == [
        ",".join(map(str, row)) for row in server.query("SELECT id, s, v FROM t ORDER BY id")
    ]


@only("sqlite")
@pytest.mark.flavors("mariadb")
def test_the_remedy_for_a_missing_generated_column_lasts(daemon, server, target, copied):
    server.sql("USE test; ALTER TABLE t ADD v INT AS (n + 1) VIRTUAL")
    copy_to_end(daemon, target)
    server.sql("USE test; SET binlog_row_image = MINIMAL; UPDATE t SET n = 11 WHERE id = 1")
    assert "exclude_columns=test.t.v" in refusal(daemon, *copy_flags(target))
    server.sql("USE test; SET binlog_row_image = MINIMAL; UPDATE t SET n = 21 WHERE id = 2")
    copy_to_end(daemon, target, "--exclude_columns=test.t.v")
    assert "the copy is equal" in verify(daemon, target, "--exclude_columns=test.t.v")


@only("postgresql")
@pytest.mark.parametrize(("kind", "time"), [("DATE", ""), ("DATETIME(2)", " 01:02:03.5")])
def test_keys_with_dates_that_the_copy_lacks_stay_apart(daemon, server, target, kind, time):
    dates = ["0000-00-00", "0000-01-01", "2021-00-00", "2021-02-00", "2021-02-01", "2021-02-30", "9999-11-31"]
    rows = ", ".join(f"('{date}{time}', {number})" for number, date in enumerate(dates))
    lax = "USE test; SET sql_mode = ALLOW_INVALID_DATES;"
    server.sql(f"{lax} CREATE TABLE t (d {kind} PRIMARY KEY, n INT); INSERT INTO t VALUES {rows}")
    copy_to_end(daemon, target, "--snapshot=initial")
    assert target.texts("t", "n") == list("0123456")
    server.sql(f"{lax} DELETE FROM t WHERE n = 2; UPDATE t SET n = 7 WHERE n = 5")
    copy_to_end(daemon, target)
    assert target.texts("t", "n") == list("013467")
    assert "the copy is equal" in verify(daemon, target)


def test_identical_rows_without_a_key_go_one_at_a_time(daemon, server, target, copied):
    server.sql("""USE test; CREATE TABLE bag (a INT, b TEXT); INSERT INTO bag VALUES (1, NULL), (1, NULL), (1, NULL);
        INSERT INTO bag VALUES (2, 'x'), (2, 'X'); DELETE FROM bag WHERE a = 1 LIMIT 1;
        UPDATE bag SET a = 3 WHERE a = 1 LIMIT 1; DELETE FROM bag WHERE BINARY b = 'X'""")
    copy_to_end(daemon, target)
    assert target.texts("bag", "a,b") == ["1,NULL", "2,x", "3,NULL"]


def test_names_and_values_stay_text(daemon, server, target, copied):
    table, column, value = "Order\"; DROP TABLE t; --'", 'A "b" `c` \\', "'); DELETE FROM t; -- \\' \"x\" %s {}"
    server.query(f"CREATE TABLE `{table}` (`select` INT PRIMARY KEY, `{column.replace('`', '``')}` TEXT)")
    server.query(f"INSERT INTO `{table}` VALUES (1, %s)", value)
    copy_to_end(daemon, target)
    assert target.select(table, ["select", column]) == [(b"1", value.encode())]
    assert target.texts("t", "id") == ["1", "2"]


def test_common_schema_changes_need_no_second_copy(daemon, server, target, copied):
    server.sql("""USE test; ALTER TABLE t ADD a INT NOT NULL DEFAULT 7, ADD b TEXT FIRST, ADD c INT;
        ALTER TABLE t RENAME COLUMN name TO title, MODIFY n BIGINT, DROP c; RENAME TABLE t TO u;
        INSERT INTO u (id, n) VALUES (3, 5000000000)""")
    copy_to_end(daemon, target)
    assert target.texts("u", "id,title,n,a,b") == ["1,one,10,7,NULL", "2,two,20,7,NULL", "3,none,5000000000,7,NULL"]
    assert not target.has("t")
    assert "copied again" not in daemon.log_text()


def test_a_schema_change_that_alters_values_copies_the_table_again(daemon, server, target, copied):
    server.sql("""USE test; SET sql_mode = ''; ALTER TABLE t MODIFY name CHAR(2);
        CREATE TABLE next LIKE t; RENAME TABLE t TO old, next TO t""")
    copy_to_end(daemon, target)
    assert target.texts("old", "id,name") == ["1,on", "2,tw"]
    assert target.texts("t", "id") == []


def test_a_decimal_keeps_its_digits_when_it_widens(daemon, server, target, copied):
    longest = "-" + "9" * 38
    server.sql(f"USE test; ALTER TABLE t ADD d DECIMAL(38); UPDATE t SET d = {longest}")
    copy_to_end(daemon, target)
    server.query("ALTER TABLE t MODIFY d DECIMAL(50)")
    copy_to_end(daemon, target)
    assert target.texts("t", "d") == [longest] * 2


def test_a_column_comes_and_goes_beside_one_that_extends_its_name(daemon, server, target, copied):
    server.sql("USE test; ALTER TABLE t ADD `a.b` INT; UPDATE t SET `a.b` = n; ALTER TABLE t ADD a INT DEFAULT 5")
    copy_to_end(daemon, target)
    assert target.texts("t", "a,a.b") == ["5,10", "5,20"]
    server.query("ALTER TABLE t DROP a")
    copy_to_end(daemon, target)
    assert target.texts("t", "a.b") == ["10", "20"]


def test_dropping_a_table_is_opt_in(daemon, server, target, copied):
    server.sql("USE test; DROP TABLE t; CREATE TABLE t (other INT PRIMARY KEY); INSERT INTO t VALUES (9)")
    copy_to_end(daemon, target)
    assert (target.texts("t_dropped_1", "id"), target.texts("t", "other")) == (["1", "2"], ["9"])
    server.query("DROP TABLE t")
    copy_to_end(daemon, target, "--sql_drop_tables=true")
    assert not target.has("t")


@only("sqlite", "postgresql", "mysql")
def test_without_ddl_it_stops_until_the_table_fits(daemon, server, target, copied):
    server.sql("USE test; ALTER TABLE t ADD extra INT; INSERT INTO t VALUES (3, 'three', 30, 300)")
    assert "lacks the column" in refusal(daemon, *copy_flags(target), "--sql_ddl=false")
    target.query(f"ALTER TABLE {target.place('t')} ADD extra INT")
    copy_to_end(daemon, target, "--sql_ddl=false")
    assert target.texts("t", "id,extra") == ["1,NULL", "2,NULL", "3,300"]


@pytest.mark.parametrize("step", ["sql-ddl-step:1", "sql-ddl-step:3", "sql-ddl-step:6"])
def test_a_crash_inside_a_schema_change_is_safe(daemon, server, target, copied, step):
    server.sql("""USE test; ALTER TABLE t RENAME COLUMN name TO n, RENAME COLUMN n TO name, ADD a INT DEFAULT 7;
        INSERT INTO t VALUES (3, 'three', 30, 8); RENAME TABLE t TO u; CREATE TABLE t (id INT PRIMARY KEY)""")
    daemon.program += "-failpoints"
    daemon.start([*copy_flags(target), "--stop_at_end=true"], {"ROWCAST_FAILPOINT": step})
    assert daemon.wait() == -signal.SIGKILL, daemon.last_words()
    copy_to_end(daemon, target)
    assert target.texts("u", "id,n,name,a") == ["1,one,10,7", "2,two,20,7", "3,three,30,8"]
    assert target.texts("t", "id") == []


@only("postgresql", "mysql", "clickhouse")
def test_it_outlasts_a_target_that_is_down(daemon, server, target, copied):
    daemon.start(copy_flags(target))
    server.query("DELETE FROM t WHERE id = 1")
    assert wait_for(lambda: target.texts("t", "id") == ["2"]), daemon.last_words()
    target.crash()
    try:
        server.query("INSERT INTO t VALUES (3, 'three', 30)")
        assert wait_for(lambda: "again" in daemon.log_text()), daemon.last_words()
    finally:
        target.restart()
    assert wait_for(lambda: target.texts("t", "id") == ["2", "3"]), daemon.last_words()


@only("postgresql")
@pytest.mark.long
def test_a_target_that_takes_checkpoints_and_no_rows_is_unhealthy(daemon, server, target, copied):
    target.query(
        "CREATE OR REPLACE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN RAISE disk_full; END'; "
        f"CREATE TRIGGER full_disk BEFORE INSERT ON {target.place('t')} EXECUTE FUNCTION full_disk()"
    )
    web = Web()
    daemon.start([*copy_flags(target), *web.flags])
    server.query("INSERT INTO t VALUES (3, 'three', 30)")
    assert wait_for(lambda: "Starting again" in daemon.log_text()), daemon.last_words()
    assert wait_for(lambda: not web.is_healthy(), 60)
    assert web.metric("messages_succeeded") == 0
    target.query("DROP FUNCTION full_disk CASCADE")
    assert wait_for(lambda: web.is_healthy() and web.metric("messages_succeeded") == 1)
    assert target.texts("t", "id") == ["1", "2", "3"]


@only("postgresql")
def test_a_table_that_another_session_is_creating_is_waited_for(daemon, server, target):
    server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    copy_to_end(daemon, target)
    with closing(psycopg2.connect(target.url)) as other:
        target.query("ALTER TABLE rowcast_checkpoint RENAME TO model")
        other.cursor().execute("CREATE TABLE rowcast_checkpoint (LIKE model INCLUDING ALL)")
        daemon.start(copy_flags(target))
        assert wait_for(lambda: target.query("SELECT 1 FROM pg_locks WHERE NOT granted"))
        other.commit()
    server.query("INSERT INTO t VALUES (1)")
    assert wait_for(lambda: not daemon.running() or target.query("SELECT 1 FROM rowcast_checkpoint"))
    assert daemon.stop() == 0, daemon.last_words()
    copy_to_end(daemon, target)
    assert target.texts("t", "id") == ["1"]


@only("postgresql", "mysql")
def test_a_refused_row_stops_it_with_the_position_intact(daemon, server, target, copied):
    target.query(f"ALTER TABLE {target.place('t')} ADD CONSTRAINT small CHECK (n < 100)")
    server.query("INSERT INTO t VALUES (3, 'three', 30), (4, 'four', 400)")
    assert "`test`.`t`" in refusal(daemon, *copy_flags(target))
    assert target.texts("t", "id") == ["1", "2"]
    target.query(f"ALTER TABLE {target.place('t')} DROP CONSTRAINT small")
    copy_to_end(daemon, target)
    assert target.texts("t", "id") == ["1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("target", "constraint"),
    [
        *((kind, "CREATE UNIQUE INDEX by_n ON {} (n)") for kind in ("sqlite", "postgresql", "mysql")),
        ("postgresql", "ALTER TABLE {} ADD EXCLUDE (n WITH =)"),
    ],
    indirect=["target"],
)
def test_a_constraint_of_the_copy_sees_the_changes_in_order(daemon, server, target, copied, constraint):
    target.query(constraint.format(target.place("t")))
    server.sql(
        "USE test; UPDATE t SET n = 0 WHERE id = 1; UPDATE t SET n = 10 WHERE id = 2; UPDATE t SET n = 20 WHERE id = 1"
    )
    copy_to_end(daemon, target)
    assert target.texts("t", "id,n") == ["1,20", "2,10"]


@only("postgresql")
def test_a_column_that_the_copys_key_only_includes_is_no_part_of_it(daemon, server, target, copied):
    target.query(f"ALTER TABLE {target.place('t')} DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id) INCLUDE (n)")
    server.sql("""USE test; UPDATE t SET n = 11 WHERE id = 1; INSERT INTO t VALUES (3, 'three', NULL);
        DELETE FROM t WHERE id = 2""")
    copy_to_end(daemon, target)
    assert target.texts("t", "id,n") == ["1,11", "3,NULL"]


@only("postgresql")
def test_the_copy_alone_knows_where_to_go_on(daemon, server, target, copied):
    shutil.rmtree(daemon.folder / "rowcast-state")
    server.query("DELETE FROM t WHERE id = 1")
    copy_to_end(daemon, target)
    assert target.texts("t", "id") == ["2"]


@only("mysql", pytest.param("5.7", marks=pytest.mark.long))
def test_doubles_in_json_arrive_exactly(daemon, server, target, copied):
    server.sql("""USE test; CREATE TABLE j (id INT PRIMARY KEY, body JSON);
        INSERT INTO j SELECT n, JSON_OBJECT('a"b', JSON_ARRAY(RAND(n), RAND(n) * 1e-279, 'x', NULL, TRUE, n),
        '', RAND(n), 'c', JSON_OBJECT('d', 0.5e0)) FROM (WITH RECURSIVE
        s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 200) SELECT n FROM s) numbers""")
    server.query(f"INSERT INTO j VALUES (0, CAST(RAND(1) AS JSON)), (-1, {'JSON_ARRAY(' * 99}RAND(2){')' * 99})")
    doubles = [row[0] for row in server.query("SELECT body FROM j")]
    server.query("INSERT INTO j VALUES (-2, JSON_ARRAY(-9999999.00001000010001000))")
    copy_to_end(daemon, target)
    assert target.texts("j", "body") == sorted([*doubles, "[-9999999.00001]"])


@only("postgresql", "mysql")
def test_a_wrong_password_is_refused_and_not_logged(daemon, target):
    error = refusal(daemon, "--producer=sql", f"--sql_url={target.url.replace(':cdc@', ':hunter2@')}")
    assert "password" in error
    assert "hunter2" not in daemon.log_text()


def test_a_copy_in_another_database_of_the_source(daemon, server):
    server.sql("USE test; CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    flags = ["--producer=sql", f"--sql_url=mysql://cdc:cdc@127.0.0.1:{server.port}/mirror", "--snapshot=initial"]
    daemon.start(flags)
    assert wait_for(lambda: "initial snapshot is complete" in daemon.log_text()), daemon.last_words()
    server.query("INSERT INTO t VALUES (2)")
    assert wait_for(
        lambda: (
            server.query("SHOW TABLES FROM mirror LIKE 't'") and server.query("SELECT id FROM mirror.t") == [(1,), (2,)]
        )
    )


def test_verify_names_each_difference_and_repairs_it(daemon, server, target, copied):
    server.sql("""USE test; CREATE TABLE child (id INT PRIMARY KEY, t INT,
        FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE);
        CREATE TABLE bag (a INT); INSERT INTO bag VALUES (1), (1); INSERT INTO child VALUES (7, 1), (8, 2)""")
    copy_to_end(daemon, target)
    assert "the copy is equal" in verify(daemon, target)
    server.sql("""USE test; SET foreign_key_checks = 0; DELETE FROM t WHERE id = 1; SET sql_log_bin = 0;
        DELETE FROM child WHERE id = 7; UPDATE t SET n = 21, name = NULL;
        INSERT INTO t VALUES (3, 'three', 30); DELETE FROM bag LIMIT 1""")
    copy_to_end(daemon, target)
    assert sorted(verify(daemon, target, status=3).splitlines()[:-1]) == [
        "test.bag has no key; 0 rows are missing from the copy, and 1 are only there",
        "test.child id=7 is only in the copy",
        "test.t id=2 differs in name, n",
        "test.t id=3 is missing from the copy",
    ]
    verify(daemon, target, "--repair")
    server.query("UPDATE t SET n = 31 WHERE id = 3")
    copy_to_end(daemon, target)
    assert "the copy is equal" in verify(daemon, target)
    assert (target.texts("t", "id,name,n"), target.texts("child", "id")) == (["2,NULL,21", "3,three,31"], ["8"])


@pytest.mark.flavors("8.4", "mariadb")
def test_the_source_is_known_under_another_name(daemon, server):
    url = f"mysql://cdc:cdc@localhost:{server.port}"
    assert "is the source itself" in refusal(daemon, "--producer=sql", f"--sql_url={url}")
    server.sql("CREATE DATABASE mirror; CREATE TABLE test.t (id INT PRIMARY KEY); INSERT INTO test.t VALUES (1)")
    flags = ["--producer=sql", f"--sql_url={url}/mirror", "--filter=exclude: sync.*", "--snapshot=initial"]
    run_to_end(daemon, *flags)
    server.query("INSERT INTO test.t VALUES (2)")
    run_to_end(daemon, *flags)
    run_to_end(daemon, *flags)
    assert server.query("SELECT id FROM mirror.t") == [(1,), (2,)]


@only("postgresql")
def test_a_column_named_as_a_system_column_gets_a_suffix(daemon, server, target):
    server.sql("USE test; CREATE TABLE t (xmin INT PRIMARY KEY, xmax INT); INSERT INTO t VALUES (1, 2)")
    copy_to_end(daemon, target, "--snapshot=initial")
    server.sql("USE test; ALTER TABLE t CHANGE xmax cmax INT; UPDATE t SET xmin = 3")
    copy_to_end(daemon, target)
    assert target.texts("t", "xmin_,cmax_") == ["3,2"]
    assert "the copy is equal" in verify(daemon, target)


def test_sqlite_needs_a_path(daemon):
    assert "sqlite:PATH" in refusal(daemon, "--producer=sql", "--sql_url=sqlite://")
