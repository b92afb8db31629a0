"""Names, keys and widths that a source accepts and a target would refuse, or would take for the same."""

import random

import pytest
from steps import copy_flags, copy_to_end, refusal, run_to_end, tool, verify

from rig.targets import Mysql

pytestmark = pytest.mark.flavors("mariadb")
INITIAL = "--snapshot=initial"


def only(*kinds):
    return pytest.mark.parametrize("target", kinds, indirect=True)


def play(daemon, server, target, *scripts):
    """The first script's rows come through the snapshot, and the others' through the stream."""
    for script in scripts:
        server.sql(f"SET NAMES utf8mb4; USE test; {script}")
        copy_to_end(daemon, target, INITIAL)
        assert "the copy is equal" in verify(daemon, target)


LONG = "Сумма_оплаченных_счетов_за_прошедший_"
TABLES = [
    *(f"test.{name}" for name in ("t", "T", "sqlite_sequence", "rowcast_moving", "rowcast_checkpoint")),
    *(f"test.{LONG}{end}" for end in ("год", "месяц")),
    f"test.{'я' * 45}",
    *(f"{name}.t" for name in ("я" * 45, "other", "pg_data", "`system`")),
    *(f"{name}.rowcast_checkpoint" for name in ("public", "rowcast", "`default`")),
]


def test_tables_whose_names_are_reserved_or_clash(daemon, server, target):
    def for_all(statement):
        return "".join(statement.format(name, number) for number, name in enumerate(TABLES))

    databases = "".join(f"CREATE DATABASE IF NOT EXISTS {name.split('.')[0]};" for name in TABLES)
    play(
        daemon,
        server,
        target,
        databases + for_all("CREATE TABLE {0} (id INT PRIMARY KEY, n INT); INSERT INTO {0} VALUES (1, {1}), (2, 0);"),
        for_all("ALTER TABLE {0} ADD m INT DEFAULT {1}; DELETE FROM {0} WHERE id = 2;"),
        """RENAME TABLE test.t TO test.u, other.t TO other.u, test.sqlite_sequence TO test.free;
        INSERT INTO test.T VALUES (3, 3, 3); INSERT INTO other.u VALUES (4, 4, 4); TRUNCATE pg_data.t""",
    )
    assert target.texts("free", "id,n,m") == ["1,2,2"]
    assert target.texts("u", "id") == ["1"]


COLUMNS = [
    "_version",
    "_deleted",
    "_row_exists",
    "xmin",
    "xmin_",
    "DB_ROW_ID",
    "FTS_DOC_ID",
    "rowcast_1",
    LONG + "месяц",
    "я" * 64,
]
COLUMN_SCRIPTS = [
    f"""CREATE TABLE t (id INT PRIMARY KEY, {", ".join(name + " INT" for name in COLUMNS)}) ENGINE = MyISAM;
    INSERT INTO t VALUES (1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
    CREATE TABLE k (_version INT, {LONG}a INT, {LONG}b INT, PRIMARY KEY (_version, {LONG}b));
    INSERT INTO k VALUES (1, 2, 3), (1, 2, 4)""",
    f"""ALTER TABLE t ADD {LONG}год INT DEFAULT 10 FIRST; UPDATE t SET _version = 11, {LONG}год = 12, xmin_ = 13;
    DELETE FROM k WHERE {LONG}b = 3""",
    f"""ALTER TABLE t DROP {LONG}месяц, CHANGE _deleted gone INT, CHANGE xmin _deleted INT;
    INSERT INTO t (id, {LONG}год, _deleted, xmin_) VALUES (2, 20, 21, 22)""",
]


def test_columns_whose_names_are_reserved_or_clash(daemon, server, target):
    play(daemon, server, target, *COLUMN_SCRIPTS)
    assert target.texts("t", "id,gone") == ["1,2", "2,NULL"]


@only("postgresql", "clickhouse")
def test_apply_gives_such_columns_the_same_names(daemon, server, target):
    messages = daemon.folder / "messages.jsonl"
    publish = ["--producer=file", f"--output_file={messages}", "--output_ddl=true"]
    run_to_end(daemon, *publish)
    server.sql("SET NAMES utf8mb4; USE test;" + ";".join(COLUMN_SCRIPTS))
    run_to_end(daemon, *publish)
    tool(daemon, "apply", f"--input={messages}", f"--sql_url={target.url}")
    assert "the copy is equal" in verify(daemon, target)


KEYS = {
    "sjis": ["8740", "8741", "3F", "5C", "815F", "82A0"],
    "cp932": ["8790", "81E0", "EEE0", "FBFC"],
    "cp1250": ["81", "83", "3F"],
    "utf8mb4": ["6100", "61E29080", "61E2909B3631", "61", "6120"],
}


@pytest.mark.parametrize("collation", ["nopad_bin", "bin"])
def test_keys_that_have_one_text_stay_apart(daemon, server, target, collation):
    def for_all(statement):
        return "".join(statement.format(name, KEYS[name][0], KEYS[name][1]) for name in KEYS)

    rows = "".join(
        f"INSERT IGNORE INTO k_{name} VALUES (X'{code}', {number});"
        for name, codes in KEYS.items()
        for number, code in enumerate(codes)
    )
    dates = """SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE dates (d DATE PRIMARY KEY, n INT);
        INSERT INTO dates VALUES ('0000-00-00', 1), ('2020-00-00', 2), ('2020-02-30', 3), ('2020-02-00', 4)"""
    play(
        daemon,
        server,
        target,
        for_all(f"CREATE TABLE k_{{0}} (code VARCHAR(9) COLLATE {{0}}_{collation} PRIMARY KEY, n INT);") + rows + dates,
        for_all("UPDATE k_{0} SET n = 100 WHERE HEX(code) = '{1}'; DELETE FROM k_{0} WHERE HEX(code) = '{2}';"),
    )
    for name in [*(f"k_{each}" for each in KEYS), "dates"]:
        assert target.texts(name, "n") == sorted(str(n) for (n,) in server.query(f"SELECT n FROM {name}"))


@only("sqlite")
def test_verify_notices_keys_that_the_copy_cannot_tell_apart(daemon, server, target):
    server.sql("""USE test; SET sql_mode = ''; CREATE TABLE t (e ENUM('', 'a') PRIMARY KEY);
        INSERT INTO t VALUES (''), ('no label')""")
    assert len(server.query("SELECT * FROM t")) == 2
    copy_to_end(daemon, target, INITIAL)
    assert "has 1 rows whose keys the copy cannot tell from others" in verify(daemon, target, status=3)


def test_keys_that_are_too_long_for_an_index(daemon, server, target):
    choice = random.Random(1)
    first, second = (choice.randbytes(1500).hex() for _ in range(2))
    tables = {
        "whole": "k VARCHAR(3000) CHARACTER SET ascii PRIMARY KEY",
        "prefixed": "k TEXT, PRIMARY KEY (k(20))",
        "hashed": "k TEXT NOT NULL, UNIQUE (k)",
    }

    def for_all(statement):
        return "".join(statement.format(name, key) for name, key in tables.items())

    play(
        daemon,
        server,
        target,
        for_all("CREATE TABLE {0} (n INT, {1}); INSERT INTO {0} VALUES (1, 'short');")
        + f"INSERT INTO prefixed VALUES (2, '{first}')",
        for_all(f"INSERT INTO {{0}} VALUES (3, '{second}'); UPDATE {{0}} SET n = n + 10;"),
        for_all("ALTER TABLE {0} ADD m INT; DELETE FROM {0} WHERE n = 11; UPDATE {0} SET m = 1;"),
    )
    assert [target.texts(name, "n") for name in tables] == [["13"], ["12", "13"], ["13"]]


def wide_table(name, count, kind, value):
    columns = "".join(f", c{i} {kind}" for i in range(count))
    return f"""CREATE TABLE {name} (id INT PRIMARY KEY{columns}) ENGINE = MyISAM;
        INSERT INTO {name} VALUES (1{f", {value}" * count});"""


@only("mysql", "postgresql", pytest.param("mariadb", marks=pytest.mark.long))
def test_tables_that_are_too_wide_for_innodb(daemon, server, target):
    full = "REPEAT('\U0001f600', 50)"
    growth = ", ".join(f"ADD d{i} VARCHAR(50)" for i in range(30))
    play(
        daemon,
        server,
        target,
        wide_table("form", 60, "VARCHAR(50)", full)
        + wide_table("many", 1100, "TINYINT", 7)
        + wide_table("grows", 30, "VARCHAR(50)", full),
        f"""ALTER TABLE grows {growth}; UPDATE grows SET d29 = {full};
        UPDATE form SET c59 = 'x'; UPDATE many SET c1099 = 8""",
    )
    assert target.texts("form", "c59") + target.texts("many", "c1099") == ["x", "8"]
    if target.kind == "mysql":
        assert b"ENGINE=InnoDB" in target.query("SHOW CREATE TABLE test.form")[0][1]


@only("postgresql")
def test_more_columns_than_a_target_has_name_the_way_out(daemon, server, target):
    server.sql("USE test;" + wide_table("many", 1600, "TINYINT", 7))
    assert "Leave 1 out with exclude_columns" in refusal(daemon, *copy_flags(target), INITIAL)
    copy_to_end(daemon, target, INITIAL, "--exclude_columns=c0")
    assert target.texts("many", "c1599") == ["7"]


@pytest.mark.long
def test_a_mysql_target_that_folds_the_case_of_names(daemon, server):
    with Mysql("mariadb", ["--skip-log-bin", "--lower-case-table-names=1"]) as target:
        tables = "".join(f"CREATE TABLE {name} (id INT PRIMARY KEY);" for name in ("Orders", "orders", "ORDERS"))
        play(
            daemon,
            server,
            target,
            tables + "INSERT INTO Orders VALUES (1); INSERT INTO orders VALUES (2)",
            "INSERT INTO ORDERS VALUES (3); RENAME TABLE Orders TO items; RENAME TABLE items TO Items",
        )
        assert target.texts("items", "id") == ["1"]
