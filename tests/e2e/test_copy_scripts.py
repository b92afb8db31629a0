"""--javascript with a SQL copy."""

import pytest
from steps import copy_flags, copy_to_end, refusal

pytestmark = pytest.mark.flavors("mariadb")

HOOK = """function process_row(row) {
    if (row.table == 'audit') return row.suppress();
    row.data.remove('password');
    if (row.table != 'users') return;
    row.data.email = row.data.email.toUpperCase();
    if (row.data.score > 1) row.data.put('rank', row.data.score * 10);
}"""
COLUMNS = "id,email,password,rank"


def script(daemon, text):
    (daemon.folder / "hook.js").write_text(text)
    return "--javascript=hook.js"


def test_a_copy_holds_what_the_script_leaves(server, daemon, target):
    server.sql(
        "USE test; CREATE TABLE users (id INT PRIMARY KEY, email VARCHAR(20), password TEXT NOT NULL, score INT);"
        "CREATE TABLE audit (id INT PRIMARY KEY); CREATE TABLE logins (n INT, password TEXT);"
        "INSERT INTO users VALUES (1, 'a', 'x', 1), (2, 'b', 'x', 2), (3, 'c', 'x', 3), (4, 'd', 'x', 4);"
        "INSERT INTO audit VALUES (1); INSERT INTO logins VALUES (1, 'x'), (2, 'x')"
    )
    flags = [script(daemon, HOOK), "--snapshot=initial"]
    copy_to_end(daemon, target, *flags)
    assert target.texts("users", COLUMNS) == ["1,A,NULL,NULL", "2,B,NULL,20", "3,C,NULL,30", "4,D,NULL,40"]

    # After a restart, the first row is one for which the script adds nothing.
    server.sql(
        "USE test; UPDATE users SET score = 0 WHERE id = 2; UPDATE users SET id = 5, email = 'e' WHERE id = 3;"
        "DELETE FROM users WHERE id = 4; INSERT INTO audit VALUES (2); UPDATE logins SET n = 3 WHERE n = 1;"
        "DELETE FROM logins WHERE n = 2"
    )
    copy_to_end(daemon, target, *flags)
    assert target.texts("users", COLUMNS) == ["1,A,NULL,NULL", "2,B,NULL,NULL", "5,E,NULL,30"]
    assert (target.texts("audit", "id"), target.texts("logins", "n,password")) == ([], ["3,NULL"])

    # The copy cannot work these values out, so it reads the table again.
    server.sql("USE test; ALTER TABLE users DROP score, ADD score INT AS (id + 1) STORED")
    copy_to_end(daemon, target, *flags)
    assert target.texts("users", COLUMNS) == ["1,A,NULL,20", "2,B,NULL,30", "5,E,NULL,60"]


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("row.data.id += 10", "by which the copy finds rows"),
        ("row.data.n = 'text'", "its type, int(11), cannot hold"),
        ("row.data.half = row.data.id / 2", "that column of the copy cannot hold"),
        ("if (row.table == 'keyless') row.data.n = 2", "has no key"),
    ],
)
def test_an_edit_that_a_copy_cannot_follow_stops_it(server, daemon, target, statement, cause):
    server.sql("USE test; CREATE TABLE t (id INT PRIMARY KEY, n INT); CREATE TABLE keyless (n INT)")
    copy_to_end(daemon, target)
    server.sql("USE test; INSERT INTO t VALUES (2, 1), (3, 1); INSERT INTO keyless VALUES (1)")
    assert cause in refusal(daemon, *copy_flags(target), script(daemon, f"function process_row(row) {{ {statement} }}"))
    copy_to_end(daemon, target)
    assert (target.texts("t", "id,n"), target.texts("keyless", "n")) == (["2,1", "3,1"], ["1"])
