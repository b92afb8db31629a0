"""A copy's tables fit their target: native types, sql_types, joins, indexes and comments."""

import json
import subprocess

import pytest
from steps import copy_flags, copy_to_end, refusal, subcommand, verify
from test_apply import apply, record

from rig import ROOT

pytestmark = pytest.mark.flavors("8.4")
on_both_families = pytest.mark.flavors("8.4", "mariadb")


def on(*quick, slow=()):
    kinds = [*quick, *(pytest.param(each, marks=pytest.mark.long) for each in slow)]
    return pytest.mark.parametrize("target", kinds, indirect=True)


def is_current(target):
    return getattr(target, "script_kind", "") == "chdb"


def text(value):
    return value.decode() if isinstance(value, bytes) else value


def rows_of(target, statement):
    return [tuple(map(text, row)) for row in target.query(statement)]


def types_of(target, table):
    query = {
        "postgresql": "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attnum > 0 AND "
        f"attrelid = 'test.{table}'::regclass",
        "mysql": "SELECT COLUMN_NAME, CONCAT_WS(' ', COLUMN_TYPE, COLLATION_NAME) FROM information_schema.COLUMNS "
        f"WHERE TABLE_SCHEMA = 'test' AND TABLE_NAME = '{table}'",
        "sqlite": f"SELECT name, lower(type) FROM pragma_table_info('{table}')",
        "clickhouse": f"SELECT name, type FROM system.columns WHERE database = 'test' AND table = '{table}'",
    }[target.kind]
    return {name: declared.replace("\\", "") for name, declared in rows_of(target, query)}


def indexed(target, table):
    """The first column of each index but the primary key, sorted."""
    if target.kind == "clickhouse" and not is_current(target):
        return []
    query = {
        "postgresql": "SELECT pg_get_indexdef(indexrelid, 1, true) FROM pg_index WHERE NOT indisprimary AND "
        f"indrelid = 'test.{table}'::regclass",
        "mysql": "SELECT COLUMN_NAME FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = 'test' AND "
        f"TABLE_NAME = '{table}' AND SEQ_IN_INDEX = 1 AND INDEX_NAME <> 'PRIMARY'",
        "sqlite": f"SELECT c.name FROM pragma_index_list('{table}') i, pragma_index_info(i.name) c WHERE seqno = 0 "
        "AND origin = 'c'",
        "clickhouse": f"SELECT expr FROM system.data_skipping_indices WHERE database = 'test' AND table = '{table}'",
    }[target.kind]
    return sorted(row[0] for row in rows_of(target, query))


def comments_of(target, table):
    query = {
        "postgresql": f"SELECT col_description(attrelid, attnum) FROM pg_attribute WHERE attrelid = 'test.{table}'"
        f"::regclass UNION ALL SELECT obj_description('test.{table}'::regclass)",
        "mysql": f"SELECT COLUMN_COMMENT FROM information_schema.COLUMNS WHERE TABLE_NAME = '{table}' UNION ALL "
        f"SELECT TABLE_COMMENT FROM information_schema.TABLES WHERE TABLE_NAME = '{table}'",
        "clickhouse": f"SELECT comment FROM system.columns WHERE database = 'test' AND table = '{table}'"
        + f" UNION ALL SELECT comment FROM system.tables WHERE name = '{table}'" * is_current(target),
    }[target.kind]
    return sorted(row[0].replace("\\", "") for row in rows_of(target, query) if row[0])


def assert_equal(daemon, target, *flags):
    assert "the copy is equal" in verify(daemon, target, *flags)


@on_both_families
@on("postgresql")
def test_postgresql_has_jsonb_until_a_document_needs_json(daemon, server, target):
    odd = {"nul": r'["a\\u0000"]'}
    if server.mariadb:
        odd |= {"twice": r'{"k": 1, "\\u006b": 2}', "huge": "[1e999999]"}
        server.sql(
            "CREATE TABLE test.hosts (u UUID PRIMARY KEY, v4 INET4, v6 INET6); INSERT INTO test.hosts VALUES"
            "(UUID(), '10.0.0.1', '1:0:2:3:4:5:6:7'), (UUID(), '0.0.0.0', '::ffff:1.2.3.4'),"
            "(UUID(), NULL, '::0.0.1.0')"
        )
    usual = r"""'{"b": [1e300, 1.2345678901234567e19, -1e18, 1.50, 1e-7], "a": {"b": "\\\\u0000 \\ud83d\\ude00"}}'"""
    columns = ", ".join(f"{name} JSON" for name in ["usual", *odd])
    server.sql(f"USE test; CREATE TABLE t (id INT PRIMARY KEY, {columns}); CREATE TABLE log (doc JSON)")
    server.sql(f"USE test; INSERT INTO t VALUES (1{f', {usual}' * (len(odd) + 1)}); INSERT INTO log VALUES ({usual})")
    copy_to_end(daemon, target, "--snapshot=initial")
    assert set(types_of(target, "t").values()) == {"integer", "jsonb"}
    if server.mariadb:
        assert types_of(target, "hosts") == {"u": "uuid", "v4": "inet", "v6": "inet"}
    assert_equal(daemon, target)

    values = ", ".join(f"'{each}'" for each in odd.values())
    server.sql(
        f"USE test; INSERT INTO t VALUES (2, '[]', {values}); INSERT INTO log VALUES ('{odd['nul']}');"
        "DELETE FROM log WHERE JSON_LENGTH(doc) = 2; ALTER TABLE t CHANGE nul nul JSON COMMENT 'stays json'"
    )
    copy_to_end(daemon, target)
    assert types_of(target, "t") == {"id": "integer", "usual": "jsonb"} | dict.fromkeys(odd, "json")
    assert target.texts("log", "doc") == [r'["a\u0000"]']
    assert_equal(daemon, target)


@on("clickhouse", slow=["chdb"])
def test_clickhouse_has_native_types_and_clamps_nothing(daemon, server, target):
    server.sql(
        """USE test; CREATE TABLE t (day DATE, id INT, at DATETIME, fine TIMESTAMP(3) NULL, span TIME(2), born DATE,
            price DECIMAL(10,2), wide DECIMAL(65,30), tier ENUM('a', 'b'), PRIMARY KEY (day, id), KEY (born));
        SET time_zone = '+00:00';
        INSERT INTO t VALUES ('2026-01-02', 1, '2100-02-28 23:59:59', '2020-01-01 00:00:00.120', '-838:59:58.25',
            '1971-01-01', -1.5, 12345678901234567890123456789012345.123456789012345678901234567891, 'b'),
            ('2026-01-02', 2, NULL, NULL, '-00:00:00.5', NULL, NULL, NULL, NULL)"""
    )
    copy_to_end(daemon, target, "--snapshot=initial")
    native = {"day": "Date", "at": "Nullable(DateTime('UTC'))", "price": "Nullable(Decimal(38, 2))"}
    if is_current(target):
        native = {
            "day": "Date32",
            "at": "Nullable(DateTime64(0, 'UTC'))",
            "fine": "Nullable(DateTime64(3, 'UTC'))",
            "span": "Nullable(Time64(2))",
            "price": "Nullable(Decimal(10, 2))",
            "wide": "Nullable(Decimal(65, 30))",
            "tier": "LowCardinality(Nullable(String))",
        }
    assert types_of(target, "t").items() >= native.items()
    assert_equal(daemon, target)

    server.sql(
        """USE test; SET sql_mode = 'ALLOW_INVALID_DATES'; UPDATE t SET born = '2001-02-31' WHERE id = 2;
        INSERT INTO t (day, id, at) VALUES ('9999-12-31', 3, '0000-00-00 00:00:00'), ('9999-12-30', 3, '1000-01-01');
        ALTER TABLE t ADD added DATE NOT NULL, MODIFY at DATETIME(1)"""
    )
    copy_to_end(daemon, target)
    assert target.texts("t", "day,born,added") == [
        "2026-01-02,1971-01-01,0000-00-00",
        "2026-01-02,2001-02-31,0000-00-00",
        "9999-12-30,NULL,0000-00-00",
        "9999-12-31,NULL,0000-00-00",
    ]
    assert types_of(target, "t")["price"] == native["price"]
    assert_equal(daemon, target)


@on("clickhouse", slow=["chdb"])
def test_a_repair_widens_too(daemon, server, target):
    server.sql("USE test; CREATE TABLE t (day DATE PRIMARY KEY); INSERT INTO t VALUES ('2026-01-02')")
    copy_to_end(daemon, target, "--snapshot=initial")
    server.sql("SET sql_log_bin = 0; INSERT INTO test.t VALUES ('9999-12-31')")
    assert "day=9999-12-31 is missing" in verify(daemon, target, status=3)
    verify(daemon, target, "--repair")
    assert target.texts("t", "day") == ["2026-01-02", "9999-12-31"]


@pytest.mark.long
@pytest.mark.flavors("9")
@on("clickhouse", "chdb")
def test_a_vector_is_an_array(daemon, server, target):
    server.sql("USE test; CREATE TABLE t (id INT PRIMARY KEY, v VECTOR(3)); INSERT INTO t VALUES (1, NULL)")
    copy_to_end(daemon, target, "--snapshot=initial")
    server.query("INSERT INTO t VALUES (2, TO_VECTOR('[0.1, -3.4028234e38, 1.17549435e-38]'))")
    copy_to_end(daemon, target)
    assert types_of(target, "t")["v"] == "Array(Float32)"
    assert target.query("SELECT length(v) FROM test.t ORDER BY id") == [("0",), ("3",)]
    assert_equal(daemon, target)


UUIDS = ["00112233-4455-6677-8899-aabbccddeeff", "ffeeddcc-bbaa-9988-7766-554433221100"]
RULES = "--sql_types=tinyint(1) = boolean, test.t.ID = uuid, *.*./^ref/ = uuid, test.t.day = date, test.t.n = text"
RULED_TABLE = f"""USE test; CREATE TABLE t (id BINARY(16) PRIMARY KEY, ref CHAR(36), active TINYINT(1), small TINYINT,
        day DATETIME, n DECIMAL(5,2));
    INSERT INTO t VALUES (UNHEX('{UUIDS[0].replace("-", "")}'), '{UUIDS[1]}', 1, 7, '2026-01-02', 1.5),
        (UNHEX('{UUIDS[1].replace("-", "")}'), NULL, 0, 0, NULL, NULL)"""


def test_sql_types_converts_values_and_changes_none(daemon, server, target):
    server.sql(RULED_TABLE)
    copy_to_end(daemon, target, "--snapshot=initial", RULES)
    boolean, uuid = {
        "postgresql": ("boolean", "uuid"),
        "mysql": ("tinyint(1)", "char(36)"),
        "sqlite": ("boolean", "uuid_text"),
        "clickhouse": ("Nullable(Bool)" if is_current(target) else "Nullable(UInt8)", "UUID"),
    }[target.kind]
    types = types_of(target, "t")
    assert types["active"] == boolean != types["small"] and uuid in types["id"] and uuid in types["ref"]
    assert target.texts("t", "id,ref,day,n") == [f"{UUIDS[0]},{UUIDS[1]},2026-01-02,1.50", f"{UUIDS[1]},NULL,NULL,NULL"]
    assert_equal(daemon, target, RULES)

    server.sql("USE test; SET sql_log_bin = 0; DELETE FROM t WHERE NOT active; UPDATE t SET active = 0")
    assert "2 differences" in verify(daemon, target, RULES, status=3)
    verify(daemon, target, RULES, "--repair")
    server.sql("USE test; ALTER TABLE t MODIFY active INT, CHANGE ref other CHAR(36); UPDATE t SET active = 300")
    copy_to_end(daemon, target, RULES)
    assert target.texts("t", "active") == ["300"] and uuid in types_of(target, "t")["other"]
    assert_equal(daemon, target, RULES)

    server.query("UPDATE t SET day = '2026-01-02 10:00:00'")
    error = refusal(daemon, *copy_flags(target), RULES)
    assert "2026-01-02 10:00:00" in error and 'Take "test.t.day = date" out of sql_types' in error
    assert target.texts("t", "day") == ["2026-01-02"]


@on("postgresql")
def test_a_bad_rule_is_refused_with_its_cause(daemon, server, target):
    server.sql("USE test; CREATE TABLE t (id INT PRIMARY KEY, flag TINYINT(1), price DECIMAL(5,2), code CHAR(3))")
    server.query("INSERT INTO t VALUES (70000, 2, 1.25, '007')")
    for rule, cause in {
        "tinyint": "needs one =",
        "tinyfloat = text": 'no type "tinyfloat"',
        "t.id = text": "three parts",
        "int = numeric(5": "parentheses",
        "int = text; DROP TABLE x": "more than a type",
        "int = nonsense": '"nonsense" does not exist',
        "date = uuid": "date cannot be converted",
        "test.t.id = date": "`id` of `test`.`t` is a int",
        "tinyint(1) = boolean": "has the value 2",
        "int = smallint": "has the value 70000",
        "decimal = numeric(5,1)": "has the value 1.25",
        "char = integer": "has the value 007",
    }.items():
        target.query("DROP TABLE IF EXISTS test.t")
        assert cause in refusal(daemon, *copy_flags(target), "--snapshot=initial", f"--sql_types={rule}")
    found = subcommand(daemon, "check", *copy_flags(target), "--sql_types=test.t.typo = text").stdout
    assert "names no captured column" in found


@on("postgresql", slow=["chdb"])
@pytest.mark.parametrize("ddl", ["false", "true"])
def test_apply_follows_sql_types(daemon, server, target, ddl):
    record(daemon, server, RULED_TABLE, "--output_primary_key_columns", f"--output_ddl={ddl}")
    rules = "--sql_types=test.t.id = uuid, test.t.active = boolean, test.t.day = date"
    apply(daemon, daemon.output, target, rules)
    assert target.texts("t", "id,active,day") == [f"{UUIDS[0]},true,2026-01-02", f"{UUIDS[1]},false,NULL"]


COUPONS = """USE test; CREATE TABLE coupons (code VARCHAR(20) PRIMARY KEY) CHARSET utf8mb4;
    CREATE TABLE claims (id INT PRIMARY KEY, coupon VARCHAR(20), FOREIGN KEY (coupon) REFERENCES coupons (code))
        CHARSET utf8mb4;
    CREATE TABLE later (coupon VARCHAR(20) PRIMARY KEY) CHARSET utf8mb4;
    CREATE TABLE exact (code VARCHAR(20) COLLATE utf8mb4_bin PRIMARY KEY);
    CREATE TABLE uses (code VARCHAR(20) COLLATE utf8mb4_bin, FOREIGN KEY (code) REFERENCES exact (code));
    CREATE TABLE swedish (code VARCHAR(9) CHARSET latin1 PRIMARY KEY, own VARCHAR(9) CHARSET latin1,
        FOREIGN KEY (own) REFERENCES swedish (code));
    INSERT INTO coupons VALUES ('SAVE10'), ('Café'), ('gone'); INSERT INTO later VALUES ('save10'), ('GONE');
    INSERT INTO claims VALUES (1, 'SAVE10'), (2, 'save10'), (3, NULL), (4, 'cAfé');
    INSERT INTO exact VALUES ('a'), ('A'); INSERT INTO uses VALUES ('a'), ('A');
    INSERT INTO swedish VALUES ('a', 'A'), ('ä', 'ä'), ('Š', NULL), ('š', NULL), ('n\\0x', NULL), ('n\\0y', NULL)"""
JOINS = [("claims", "coupon", "coupons"), ("later", "coupon", "coupons"), ("uses", "code", "exact")]


@on_both_families
@on("postgresql", "sqlite", "mysql")
def test_joins_give_the_rows_of_the_source(daemon, server, target):
    server.sql(COUPONS)
    if target.kind != "sqlite":
        server.sql("INSERT INTO test.claims VALUES (5, 'CAFE'); INSERT INTO test.uses VALUES ('a ')")
    copy_to_end(daemon, target, "--snapshot=initial")
    server.sql(
        """USE test; ALTER TABLE later ADD FOREIGN KEY (coupon) REFERENCES coupons (code);
        DELETE FROM later WHERE coupon = 'gone'; UPDATE coupons SET code = 'Gone' WHERE code = 'gone';
        DELETE FROM swedish WHERE code IN ('Š', 'n\\0x')"""
    )
    copy_to_end(daemon, target)
    for child, column, parent in [*JOINS, ("swedish", "own", "swedish")]:
        for condition in f"c.{column} = p.code", f"p.code = c.{column}":
            join = "SELECT count(*) FROM {} c JOIN {} p ON " + condition
            found = target.query(join.format(target.place(child), target.place(parent)))
            assert int(found[0][0]) == server.query(join.format(child, parent))[0][0], join
    for test in "coupon LIKE '%10'", "lower(coupon) LIKE 'save%'", "replace(coupon, '10', '') <> coupon":
        assert int(target.query(f"SELECT count(*) FROM {target.place('claims')} WHERE {test}")[0][0]) == 2
    assert len(target.texts("swedish", "code")) == 4 and "Gone" in target.texts("coupons", "code")
    assert_equal(daemon, target)
    if target.kind == "postgresql":
        for side in "c.id = 1", "p.code = 'Gone'":
            join = f"SELECT 1 FROM test.claims c JOIN test.coupons p ON c.coupon = p.code WHERE {side}"
            plan = str(target.query(f"SET enable_seqscan = off; SET enable_mergejoin = off; EXPLAIN {join}"))
            assert plan.count("Index Cond") == 2, plan


@on("mariadb")
def test_a_similar_collation_joins_and_merges_no_keys(daemon, server, target):
    server.sql(COUPONS)
    copy_to_end(daemon, target, "--snapshot=initial")
    assert target.query("SELECT count(*) FROM test.claims JOIN test.coupons ON coupon = code") == [(b"3",)]
    # Only the newer Unicode of MariaDB knows these two as one Georgian letter.
    server.sql("USE test; INSERT INTO coupons VALUES ('plain'), ('\u10d0'), ('\u1c90')")
    copy_to_end(daemon, target)
    assert len(target.texts("coupons", "code")) == 6
    assert_equal(daemon, target)


@on("clickhouse", "sqlite")
def test_check_names_the_joins_that_a_target_cannot_match(daemon, server, target):
    server.sql(COUPONS)
    findings = json.loads(subcommand(daemon, "check", *copy_flags(target), "--json").stdout)["findings"]
    assert any(each["subject"] == "joins" and "`claims`.`coupon`" in each["finding"] for each in findings)


LONG_NAME = "a_name_that_is_as_long_as_the_source_allows_and_differs_only_at_"[:63]
INDEXED = f"""USE test; CREATE TABLE t (id INT PRIMARY KEY, email VARCHAR(50) COMMENT 'it''s a login', body TEXT,
        raw BLOB, n INT COMMENT 'goes', wide VARCHAR(3000) CHARSET latin1, UNIQUE KEY same (email),
        KEY {LONG_NAME}1 (body(10)), KEY {LONG_NAME}2 (raw(10)), KEY (n DESC), KEY (wide)) COMMENT 'people';
    CREATE TABLE u (id INT PRIMARY KEY, email VARCHAR(50), UNIQUE KEY same (email));
    INSERT INTO t (id, email) VALUES (1, 'a'), (2, 'b')"""
NOISE = "(SELECT GROUP_CONCAT(TO_BASE64(RANDOM_BYTES(1000))) FROM information_schema.COLLATIONS WHERE ID < 20)"


def test_indexes_and_comments_follow_the_source(daemon, server, target):
    def expect(table, *columns):
        assert indexed(target, table) == sorted(columns) * (target.kind != "clickhouse" or is_current(target))

    def expect_comments(table, own, *columns):
        has_own = target.kind != "clickhouse" or is_current(target)
        assert target.kind == "sqlite" or comments_of(target, table) == sorted([*columns, *[own] * has_own])

    server.sql(INDEXED)
    copy_to_end(daemon, target, "--snapshot=initial")
    expect("t", "email", "body", "raw", "n", "wide")
    expect("u", "email")
    expect_comments("t", "people", "it's a login", "goes")

    mine = ["id"] * (target.kind != "clickhouse")
    if mine:
        target.query(f"CREATE INDEX mine ON {target.place('t')} (id)")
    server.sql(
        f"""USE test; SET group_concat_max_len = 99999; SET @noise = {NOISE};
        UPDATE t SET body = @noise, raw = @noise, wide = LEFT(@noise, 3000);
        BEGIN; UPDATE t SET email = 'c' WHERE id = 1; UPDATE t SET email = 'a' WHERE id = 2;
        UPDATE t SET email = 'b' WHERE id = 1; COMMIT;
        ALTER TABLE t DROP raw, DROP KEY n, MODIFY n BIGINT, CHANGE email login VARCHAR(700) COMMENT 'new',
            ADD extra INT COMMENT 'added', ADD KEY (extra), COMMENT 'persons';
        RENAME TABLE t TO v; CREATE TABLE t (id INT PRIMARY KEY, wide VARCHAR(3000) CHARSET latin1, KEY (wide));
        DROP INDEX same ON u; CREATE INDEX by_login ON u (email(5))"""
    )
    copy_to_end(daemon, target)
    expect("v", "login", "body", "wide", "extra", *mine)
    expect("t", "wide")
    expect("u", "email")
    expect_comments("v", "persons", "new", "added")
    assert " warn" not in daemon.log_text()
    assert_equal(daemon, target)


@on("postgresql", slow=["mysql", "sqlite", "chdb"])
def test_apply_keeps_the_indexes_of_an_earlier_run(daemon, server, target):
    for statements in (
        "CREATE TABLE t (id INT PRIMARY KEY, a INT, at DATE, KEY (a), KEY (at)); INSERT t VALUES (1, 1, CURDATE())",
        "ALTER TABLE t ADD b INT, ADD KEY (b); INSERT INTO t VALUES (2, 2, '9999-12-31', 2)",
    ):
        record(daemon, server, f"USE test; {statements}", "--output_primary_key_columns", "--output_ddl=true")
        apply(daemon, daemon.output, target)
    assert indexed(target, "t") == ["a", "at", "b"]
    assert_equal(daemon, target)


@on("sqlite")
def test_sql_indexes_leaves_out_all_but_those_of_cascades(daemon, server, target):
    server.sql(
        """USE test; CREATE TABLE t (id INT PRIMARY KEY, up INT, n INT, KEY (n),
        FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE)"""
    )
    copy_to_end(daemon, target, "--snapshot=initial", "--sql_indexes=false")
    assert indexed(target, "t") == ["up"]
    server.query("CREATE TABLE u (id INT PRIMARY KEY, n INT, KEY (n))")
    copy_to_end(daemon, target)
    server.query("ALTER TABLE u ADD m INT, ADD KEY (m)")
    copy_to_end(daemon, target, "--sql_indexes=false")
    assert indexed(target, "u") == ["n"]


def test_a_table_of_an_earlier_release_keeps_its_types(daemon, server, target):
    server.sql(
        """USE test; CREATE TABLE t (code VARCHAR(9) PRIMARY KEY, doc JSON, at DATETIME, price DECIMAL(5,2), n INT,
        tier ENUM('a'), KEY (n)); INSERT INTO t VALUES ('a', '[1]', '2026-01-02', 1.5, 1, 'a')"""
    )
    released = subprocess.check_output([ROOT / "scripts/released", "4500f9a"], text=True).strip()
    current, daemon.program = daemon.program, released
    copy_to_end(daemon, target, "--snapshot=initial")
    daemon.program, earlier = current, types_of(target, "t")
    server.sql(
        """USE test; ALTER TABLE t MODIFY n BIGINT, CHANGE doc moved JSON, MODIFY tier ENUM('a', 'b'), ADD day DATE;
        ALTER TABLE t CHANGE moved doc JSON; INSERT INTO t VALUES ('b', '{}', '9999-01-01', 2, 2, 'b', '0001-01-01')"""
    )
    copy_to_end(daemon, target)
    types = types_of(target, "t")
    assert all(types[name] == earlier[name] for name in ("code", "doc", "at", "price"))
    assert indexed(target, "t") == []
    assert_equal(daemon, target)
