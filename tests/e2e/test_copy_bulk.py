"""The quick ways through many rows: PostgreSQL's COPY, ranges in verify, and the index of a table without a key."""

import random
import re

import pytest
from steps import copy_to_end, verify
from test_copy_types import indexed

pytestmark = pytest.mark.flavors("mariadb")

AWKWARD = ["NULL", "", "it's", "a,b", "),(", "\\.", "\n\\.\n", "a\r\nb", '"', "\\N", "'),('", "é😀\t", None]


def only(*kinds):
    return pytest.mark.parametrize("target", kinds, indirect=True)


@only("postgresql")
def test_copy_keeps_awkward_values_and_gives_way_to_rows_that_are_there(daemon, server, target):
    server.query("CREATE TABLE odd (n INT PRIMARY KEY, s VARCHAR(20)) CHARSET utf8mb4")
    for number, text in enumerate(AWKWARD):
        server.query("INSERT INTO odd VALUES (%s, %s)", number, text)
    server.query("CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(20), b BLOB) CHARSET utf8mb4")
    add = f"INSERT INTO t SELECT seq, s, s FROM seq_{{}}_to_{{}} JOIN odd ON n = seq MOD {len(AWKWARD)}"
    server.query(add.format(1, 3000))
    copy_to_end(daemon, target, "--snapshot=initial")
    assert target.query("SELECT s FROM test.t WHERE id BETWEEN 13 AND 25 ORDER BY id") == [(each,) for each in AWKWARD]

    # The request with the COPY starts with a savepoint.
    target.query(
        """INSERT INTO test.t VALUES (7000, 'in the way', NULL); CREATE TABLE public.ways (way text);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN INSERT INTO public.ways VALUES (split_part(current_query(), ' ', 1)); RETURN NULL; END $$;
        CREATE TRIGGER note AFTER INSERT ON test.t EXECUTE FUNCTION note()"""
    )
    for change, way in [
        (add.format(3001, 6000), "SAVEPOINT"),
        (add.format(6001, 7100), "INSERT"),
        ("UPDATE t SET b = CONCAT(b, id)", "SAVEPOINT"),
    ]:
        target.query("DELETE FROM public.ways")
        server.query(change)
        copy_to_end(daemon, target)
        assert target.query("SELECT DISTINCT way FROM public.ways") == [(way,)]
    verify(daemon, target)


@only("postgresql")
def test_many_updates_keep_added_columns_and_follow_a_change_of_type(daemon, server, target):
    server.query("CREATE TABLE t (id INT PRIMARY KEY, n DECIMAL(9, 1), s CHAR(40))")
    server.query("INSERT INTO t SELECT seq, seq, SHA1(seq) FROM seq_1_to_5000")
    copy_to_end(daemon, target, "--snapshot=initial")
    target.query("ALTER TABLE test.t ADD own int; UPDATE test.t SET own = id")
    server.sql("USE test; UPDATE t SET n = n + 0.5; ALTER TABLE t MODIFY n DECIMAL(12, 3); UPDATE t SET n = n + 0.125")
    copy_to_end(daemon, target, "--sql_timeout_ms=60000")
    assert target.query("SELECT count(*) FROM test.t WHERE own = id AND n = id + 0.625") == [(5000,)]


@only("sqlite", "postgresql", "mysql")
def test_verify_finds_each_difference_among_many_ranges(daemon, server, target):
    server.query("CREATE TABLE t (id BIGINT PRIMARY KEY, doc JSON)")
    server.query("""INSERT INTO t SELECT 2 * CAST(seq AS SIGNED) - 5000, '{"a": "x, y"}' FROM seq_1_to_7000""")
    copy_to_end(daemon, target, "--snapshot=initial")
    verify(daemon, target)
    # The first chunk ends after 64 rows.
    table, extra, missing = target.place("t"), [-9999, -4871, 1, 9001], [-4998, -4872, -4870, 9000]
    target.query(f"INSERT INTO {table} (id) VALUES {','.join(f'({each})' for each in extra)}")
    target.query(f"DELETE FROM {table} WHERE id IN ({','.join(map(str, missing))})")
    target.query(f"""UPDATE {table} SET doc = '{{"a": "x,y"}}' WHERE id = 4000""")
    found = dict(re.findall(r"id=(-?\d+) (is only|is missing|differs)", verify(daemon, target, status=3)))
    wanted = {**dict.fromkeys(extra, "is only"), **dict.fromkeys(missing, "is missing"), 4000: "differs"}
    assert found == {str(key): finding for key, finding in wanted.items()}


@only("sqlite", "postgresql", "mysql")
def test_a_table_without_a_key_gets_an_index_for_its_rows(daemon, server, target):
    server.sql("USE test; CREATE TABLE t (body TEXT, n INT, s VARCHAR(9)); INSERT INTO t VALUES ('a', 1, 'b')")
    copy_to_end(daemon, target, "--snapshot=initial", "--sql_indexes=false")
    assert indexed(target, "t")[0] == "n"
    server.sql("USE test; ALTER TABLE t DROP n; UPDATE t SET body = 'c'")
    copy_to_end(daemon, target)
    assert indexed(target, "t") == ["s"]
    verify(daemon, target)


@only("sqlite", "postgresql", "mysql", "clickhouse")
@pytest.mark.parametrize("key", ["a, b", "s"])
def test_verify_finds_differences_under_longer_keys(daemon, server, target, key):
    server.query(f"CREATE TABLE t (a INT, b INT, s VARCHAR(20), v INT, PRIMARY KEY ({key}))")
    server.query("INSERT INTO t SELECT seq MOD 3, seq, CONCAT('k', seq), 0 FROM seq_1_to_6000")
    copy_to_end(daemon, target, "--snapshot=initial")
    verify(daemon, target)
    server.sql(
        "USE test; SET sql_log_bin = 0; DELETE FROM t WHERE b IN (3, 5999); UPDATE t SET v = 1 WHERE b = 3001;"
        "INSERT INTO t VALUES (1, 0, 'k0', 0)"
    )
    found = re.findall(r"=k?(\d+) (is only|is missing|differs)", verify(daemon, target, status=3))
    assert sorted(found) == [("0", "is missing"), ("3", "is only"), ("3001", "differs"), ("5999", "is only")]


@only("clickhouse", pytest.param("chdb", marks=pytest.mark.long))
@pytest.mark.parametrize("key", ["id", "s, id"])
def test_partial_updates_share_statements_in_clickhouse(daemon, server, target, key):
    values = {
        "n": ["NULL", "-5", "7"],
        "d": ["NULL", "-12.50", "0.01"],
        "f": ["NULL", "0.1e0", "id / 997e0"],
        "t": ["NULL", "'it''s'", "''"],
        "day": ["NULL", "'2024-02-29'"],
        "at": ["NULL", "'2024-02-29 23:59:58'"],
        "e": ["NULL", "'x'", "'y'"],
    }
    server.query(
        "CREATE TABLE t (id INT, s CHAR(3) DEFAULT 'k', n BIGINT, d DECIMAL(9, 2), f DOUBLE, t TEXT, day DATE,"
        f"at DATETIME, e ENUM('x', 'y'), PRIMARY KEY ({key}))"
    )
    server.query("INSERT INTO t (id) SELECT seq FROM seq_1_to_300")
    copy_to_end(daemon, target, "--snapshot=initial")
    rng, statements = random.Random(3), ["USE test", "SET binlog_row_image = MINIMAL", "UPDATE t SET n = id"]
    for _ in range(500):
        row, name = rng.randrange(40), rng.choice(list(values))
        statements += rng.choices(
            [
                f"UPDATE t SET {name} = {rng.choice(values[name])} WHERE id = {row}",
                f"UPDATE t SET {name} = {rng.choice(values[name])} WHERE id = {row + 40 * rng.randrange(7)}",
                f"DELETE FROM t WHERE id = {row}",
                f"INSERT IGNORE INTO t (id, n) VALUES ({row}, 1)",
                f"UPDATE IGNORE t SET id = {rng.randrange(40)} WHERE id = {row}",
            ],
            [40, 40, 9, 10, 1],
        )
    server.sql(";".join(statements))
    copy_to_end(daemon, target)
    verify(daemon, target)


def test_verify_counts_the_differences_of_a_large_table_without_a_key(daemon, server, target):
    server.query("CREATE TABLE t (n INT, s VARCHAR(60))")
    server.query("INSERT INTO t SELECT seq DIV 2, CONCAT(SHA1(seq DIV 2), '\\n') FROM seq_1_to_20000")
    copy_to_end(daemon, target, "--snapshot=initial")
    verify(daemon, target)
    server.sql("USE test; SET sql_log_bin = 0; DELETE FROM t WHERE n IN (7, 9000)")
    server.sql("USE test; SET sql_log_bin = 0; INSERT INTO t SELECT * FROM t LIMIT 3")
    assert "3 rows are missing from the copy, and 4 are only there" in verify(daemon, target, status=3)
