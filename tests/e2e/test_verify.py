"""`verify --repair` on copies with constraints, without keys, and with readers."""

import threading
from contextlib import contextmanager

import pytest
from steps import copy_to_end, verify

pytestmark = pytest.mark.flavors("mariadb")
HIDDEN = ["--exclude_columns=test.hashed.ssn", "--mask_key=secret"]


def only(*kinds):
    return pytest.mark.parametrize("target", kinds, indirect=True)


def unlogged(server, statements):
    server.sql(f"USE test; SET sql_log_bin = 0, foreign_key_checks = 0; {statements}")


def source_texts(server, table, columns):
    rows = server.query(f"SELECT {columns} FROM {table}")
    return sorted(",".join("NULL" if each is None else str(each) for each in row) for row in rows)


@contextmanager
def row_counts(target, table, column):
    """Gives the set of the sizes that a reader sees meanwhile."""
    seen, stop = set(), threading.Event()

    def poll():
        while not stop.wait(0.01):
            seen.add(len(target.texts(table, column)))

    reader = threading.Thread(target=poll)
    reader.start()
    try:
        yield seen
    finally:
        stop.set()
        reader.join()


@only("sqlite", "postgresql", "mysql")
def test_a_repair_gets_past_unique_and_foreign_keys(daemon, server, target):
    server.sql("""USE test; CREATE TABLE parent (id INT PRIMARY KEY, code INT NOT NULL UNIQUE);
        CREATE TABLE child (id INT PRIMARY KEY, parent INT); CREATE TABLE leaf (id INT PRIMARY KEY, child INT);
        INSERT INTO parent VALUES (1, 10), (2, 20), (3, 30), (4, 40);
        INSERT INTO child VALUES (1, 1), (2, 2), (3, 3), (4, 4); INSERT INTO leaf VALUES (1, 1), (3, 3)""")
    copy_to_end(daemon, target, "--snapshot=initial")
    parent, child, leaf, notes = map(target.place, ("parent", "child", "leaf", "notes"))
    target.query(f"CREATE UNIQUE INDEX one_code ON {parent} (code)")
    target.query(f"ALTER TABLE {parent} ADD own VARCHAR(9)")
    target.query(f"UPDATE {parent} SET own = 'it''s' WHERE id = 1")
    cascade = "ON DELETE CASCADE"
    target.query(f"CREATE TABLE {notes} (parent INT, FOREIGN KEY (parent) REFERENCES {parent} (id) {cascade})")
    target.query(f"INSERT INTO {notes} VALUES (1)")
    if target.kind != "sqlite":
        target.query(f"ALTER TABLE {child} ADD FOREIGN KEY (parent) REFERENCES {parent} (id) {cascade}")
        target.query(f"ALTER TABLE {leaf} ADD FOREIGN KEY (child) REFERENCES {child} (id) {cascade}")

    # Two rows swap their codes, a new one takes a stale row's code and child, and a child has a new parent.
    unlogged(
        server,
        """UPDATE parent SET code = 0 WHERE id = 1; UPDATE parent SET code = 10 WHERE id = 2;
        UPDATE parent SET code = 20 WHERE id = 1; UPDATE parent SET id = 5 WHERE id = 3;
        UPDATE child SET parent = 5 WHERE id = 3; INSERT INTO parent VALUES (6, 60); INSERT INTO child VALUES (6, 6);
        DELETE FROM parent WHERE id = 4; DELETE FROM child WHERE id = 4""",
    )
    assert "9 differences, of which 0 are left" in verify(daemon, target, "--repair")
    assert target.texts("parent", "id,code,own") == ["1,20,it's", "2,10,NULL", "5,30,NULL", "6,60,NULL"]
    assert target.texts("child", "id,parent") == source_texts(server, "child", "id,parent")
    assert (target.texts("leaf", "id"), target.texts("notes", "parent")) == (["1", "3"], ["1"])
    if target.kind == "postgresql":
        assert target.query("SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND convalidated") == [(3,)]

    # The source's rows break an index that only the copy has. The other tables are still repaired.
    target.query(f"CREATE UNIQUE INDEX one_child ON {child} (parent)")
    unlogged(server, "INSERT INTO child VALUES (7, 1); UPDATE parent SET code = 61 WHERE id = 6")
    report = verify(daemon, target, "--repair", status=3)
    assert "test.child cannot be repaired" in report
    assert "2 differences, of which 1 are left" in report
    assert target.texts("child", "id") == ["1", "2", "3", "6"]


def test_a_repair_changes_only_the_wrong_rows_of_a_table_without_a_plain_key(daemon, server, target):
    server.sql("""USE test; CREATE TABLE bag (n INT, note VARCHAR(9), price DECIMAL(6,2), part DOUBLE, raw BLOB);
        INSERT INTO bag SELECT seq, 'kept', 1.5, seq / 7, x'00ff' FROM seq_1_to_50;
        INSERT INTO bag VALUES (0, 'thrice', 0, 0, ''), (0, 'thrice', 0, 0, ''), (0, 'thrice', 0, 0, ''),
            (-1, NULL, NULL, NULL, NULL), (-1, NULL, NULL, NULL, NULL);
        CREATE TABLE hashed (ssn INT PRIMARY KEY, n INT); INSERT INTO hashed SELECT seq, seq FROM seq_1_to_50;
        CREATE TABLE replaced (n INT); INSERT INTO replaced SELECT seq FROM seq_1_to_600""")
    copy_to_end(daemon, target, "--snapshot=initial", *HIDDEN)
    if target.kind != "clickhouse":
        for table in "bag", "hashed":
            target.query(f"ALTER TABLE {target.place(table)} ADD own INT")
            target.query(f"UPDATE {target.place(table)} SET own = 1")
    unlogged(
        server,
        """DELETE FROM bag WHERE n = 0 LIMIT 2; DELETE FROM bag WHERE n = -1; UPDATE bag SET note = 'new' WHERE n = 3;
        INSERT INTO bag SELECT * FROM bag WHERE n = 4; UPDATE replaced SET n = n + 1000;
        UPDATE hashed SET ssn = 99 WHERE ssn = 1; UPDATE hashed SET n = 0 WHERE ssn = 2""",
    )
    with row_counts(target, "replaced", "n") as seen:
        assert "5 differences, of which 0 are left" in verify(daemon, target, "--repair", *HIDDEN)
    assert min(seen) == 600
    for table, columns in ("bag", "n,note"), ("hashed", "n"), ("replaced", "n"):
        assert target.texts(table, columns) == source_texts(server, table, columns)
    if target.kind != "clickhouse":
        assert (target.texts("bag", "own").count("1"), target.texts("hashed", "own").count("1")) == (50, 49)

    server.sql("USE test; DELETE FROM bag WHERE n = 4 LIMIT 1; INSERT INTO bag (n) VALUES (-1); DELETE FROM hashed")
    copy_to_end(daemon, target, *HIDDEN)
    assert "the copy is equal" in verify(daemon, target, *HIDDEN)
