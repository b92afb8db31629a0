"""The quick ways through many rows: PostgreSQL's COPY, ranges in verify, and the index of a table without a key."""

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
    for first, way in (3001, "SAVEPOINT"), (6001, "INSERT"):
        target.query("DELETE FROM public.ways")
        server.query(add.format(first, first + 2999))
        copy_to_end(daemon, target)
        assert target.query("SELECT DISTINCT way FROM public.ways") == [(way,)]
    verify(daemon, target)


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
    found = dict(re.findall(r"id=(-?\d+) (is only|is missing|differs)", verify(daemon, target, status=1)))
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
