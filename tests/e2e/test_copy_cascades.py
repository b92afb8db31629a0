"""SQL copies repeat the cascades of foreign keys, which most servers do not log. The source's SELECT is the judge."""

import random
import signal
import subprocess
import threading
import uuid
from contextlib import closing, contextmanager, suppress

import pymysql
import pytest
from steps import MINIMAL_LOGIN, add_minimal_account, copy_flags, refusal, run_to_end, tool, verify
from test_apply import LAYOUTS, apply, quick_on
from test_check import check

from rig import ROOT, wait_for

pytestmark = pytest.mark.flavors("mariadb")

BOTH = "ON DELETE CASCADE ON UPDATE CASCADE"
NULLS = "ON DELETE SET NULL ON UPDATE SET NULL"
REFILL = "cannot follow a cascade"


def only(*kinds):
    return pytest.mark.parametrize("target", kinds, indirect=True)


def run(server, script):
    server.sql(f"SET NAMES utf8mb4; USE test; {script}")


def numbers(count):
    """A derived table with the column n, from 1 to a count of up to 100,000."""
    digits = "(" + " UNION ALL ".join(f"SELECT {each} d" for each in range(10)) + ")"
    places = range(len(str(count - 1)))
    total = " + ".join(f"{10**place} * p{place}.d" for place in places)
    tables = ", ".join(f"{digits} p{place}" for place in places)
    return f"(SELECT n FROM (SELECT 1 + {total} n FROM {tables}) a WHERE n <= {count}) numbers"


def differences(server, target, leaving_out=()):
    """`leaving_out` names tables, and columns as TABLE.COLUMN."""
    found = {}
    for (table,) in server.query("SHOW TABLES FROM test"):
        if table in leaving_out:
            continue
        names = [row[0] for row in server.query(f"SHOW COLUMNS FROM test.{table}")]
        columns = ",".join(name for name in names if f"{table}.{name}" not in leaving_out)
        rows = server.query(f"SELECT {columns} FROM test.{table}")
        wanted = sorted(",".join(map(text_of, row)) for row in rows)
        copied = target.texts(table, columns)
        if copied != wanted:
            found[table] = {"extra": sorted({*copied} - {*wanted})[:9], "missing": sorted({*wanted} - {*copied})[:9]}
    return found


def text_of(value):
    return "NULL" if value is None else value.decode() if isinstance(value, bytes) else str(value)


def flags_for(target, *flags, rules=""):
    return [*copy_flags(target)[:2], f"--filter=exclude: sync.*{rules}", "--snapshot=initial", *MINIMAL_LOGIN, *flags]


@pytest.fixture
def catch_up(daemon, server, target):
    add_minimal_account(server)
    return lambda *flags, rules="": run_to_end(daemon, *flags_for(target, *flags, rules=rules))


SHAPES = f"""
CREATE TABLE users (id BIGINT PRIMARY KEY, email VARCHAR(40) UNIQUE, team INT, KEY (team));
CREATE TABLE orders (id INT PRIMARY KEY, user BIGINT, FOREIGN KEY (user) REFERENCES users (id) {BOTH});
CREATE TABLE items (ord INT, line INT, PRIMARY KEY (ord, line), FOREIGN KEY (ord) REFERENCES orders (id) {BOTH});
CREATE TABLE parts (id INT PRIMARY KEY, ord INT, line INT, checker BIGINT,
    FOREIGN KEY (ord, line) REFERENCES items (ord, line) {BOTH}, FOREIGN KEY (checker) REFERENCES users (id) {NULLS});
CREATE TABLE follows (a BIGINT, b BIGINT, PRIMARY KEY (a, b),
    FOREIGN KEY (a) REFERENCES users (id) {BOTH}, FOREIGN KEY (b) REFERENCES users (id) {BOTH});
CREATE TABLE mails (id INT PRIMARY KEY, email VARCHAR(40), FOREIGN KEY (email) REFERENCES users (email) {BOTH});
CREATE TABLE visits (user BIGINT, guide BIGINT,
    FOREIGN KEY (user) REFERENCES users (id) {BOTH}, FOREIGN KEY (guide) REFERENCES users (id) {NULLS});
CREATE TABLE posts (id INT PRIMARY KEY, user BIGINT, answers INT, quotes INT,
    FOREIGN KEY (user) REFERENCES users (id) {BOTH}, FOREIGN KEY (answers) REFERENCES posts (id) ON DELETE CASCADE,
    FOREIGN KEY (quotes) REFERENCES posts (id) ON DELETE SET NULL);
"""
ROWS = f"""
INSERT INTO users SELECT n, CONCAT('u', n, '@x'), n % 3 FROM {numbers(12)};
INSERT INTO orders SELECT n, 1 + n % 12 FROM {numbers(36)};
INSERT INTO items SELECT id, n FROM orders, {numbers(2)};
INSERT INTO parts SELECT 10 * ord + line, ord, line, 1 + ord % 7 FROM items;
INSERT INTO follows SELECT a.id, b.id FROM users a, users b WHERE (a.id + b.id) % 2 = 0 AND a.id <> b.id;
INSERT INTO mails SELECT n, CONCAT(IF(n > 12, 'U', 'u'), 1 + n % 12, '@x') FROM {numbers(24)};
INSERT INTO visits SELECT 1 + n % 12, 1 + (n + 1) % 4 FROM {numbers(36)};
INSERT INTO posts SELECT n, 1 + n % 12, NULLIF(n DIV 3, 0), NULLIF(n DIV 2, 0) FROM {numbers(60)} ORDER BY n;
"""
CHANGES = """
DELETE FROM users WHERE id = 11;
UPDATE users SET id = id + 5000000000 WHERE id IN (2, 3, 4);
UPDATE orders SET id = id + 1 ORDER BY id DESC;
UPDATE items SET line = line + 5 WHERE ord < 9;
UPDATE items SET ord = 20, line = line + 20 WHERE ord = 10;
UPDATE users SET email = NULL WHERE id = 5;
UPDATE users SET email = CONCAT('new', email) WHERE id IN (6, 7);
UPDATE users SET email = email, team = 7 WHERE id = 1;
BEGIN; INSERT INTO orders VALUES (100, 8); INSERT INTO items VALUES (100, 1); DELETE FROM users WHERE id = 8;
INSERT INTO orders VALUES (101, 9); INSERT INTO items VALUES (101, 1); INSERT INTO orders VALUES (100, 9); COMMIT;
REPLACE INTO users VALUES (10, 'u10@x', 0); INSERT INTO orders VALUES (102, 10);
UPDATE posts SET answers = 24 WHERE id = 8; UPDATE posts SET answers = id WHERE id = 20;
UPDATE posts SET user = 12 WHERE id IN (8, 20); DELETE FROM users WHERE id = 12;
DELETE FROM posts WHERE id = 6;
DELETE FROM orders WHERE id = 25; SET foreign_key_checks = 0; INSERT INTO parts VALUES (999, 25, 1, NULL);
DELETE FROM users WHERE id = 9; UPDATE orders SET id = 200 WHERE id = 13;
"""


def taken_by(server, changes):
    """Where MySQL logs cascades, it refuses a change of key that passes through two tables."""
    return changes.replace("UPDATE orders SET id = id + 1 ORDER BY id DESC;", "") if server.flavor == "9" else changes


def test_cascades_of_every_shape(daemon, server, target, catch_up):
    run(server, SHAPES + ROWS)
    catch_up()
    run(server, taken_by(server, CHANGES))
    catch_up()
    assert differences(server, target) == {}
    assert REFILL not in daemon.log_text()


@only("sqlite")
@pytest.mark.flavors("8.4", "9")
def test_mysql_cascades_alike_or_logs_it(daemon, server, target, catch_up):
    test_cascades_of_every_shape(daemon, server, target, catch_up)


@only("sqlite")
@pytest.mark.flavors("5.7", "8.0", "11.8")
@pytest.mark.long
def test_other_servers_cascade_and_compare_alike(daemon, server, target, catch_up):
    test_cascades_of_every_shape(daemon, server, target, catch_up)
    test_text_matches_as_the_sources_collation_does(daemon, server, target, catch_up)


@quick_on("sqlite")
def test_a_partial_image_finds_the_parents_values_in_the_copy(daemon, server, target, catch_up):
    run(server, SHAPES + ROWS)
    catch_up()
    run(server, "SET binlog_row_image = MINIMAL;" + CHANGES)
    catch_up()
    assert differences(server, target) == {}
    assert REFILL not in daemon.log_text()


SPELLINGS = ["save10", "SAVE10", "sävé10", "save10 ", "strasse", "straße", "STRASE", "åke", "ake", "ёж", "ЕЖ", "ёЖ "]
COLLATIONS = ["utf8mb4_general_ci", "utf8mb4_unicode_ci", "utf8mb4_bin", "utf8mb4_swedish_ci", "latin1_swedish_ci"]


@quick_on("postgresql")
@pytest.mark.flavors("mariadb", "8.4")
def test_text_matches_as_the_sources_collation_does(daemon, server, target, catch_up):
    own = ["utf8mb4_uca1400_as_ci", "utf8mb4_general_nopad_ci"] if server.mariadb else ["utf8mb4_0900_ai_ci"]
    own = ["utf8_unicode_ci"] if server.flavor == "5.7" else own
    tables = dict(enumerate(COLLATIONS + own))
    for i, collation in tables.items():
        text = f"VARCHAR(20) COLLATE {collation}"
        values = ",".join(f"('{each}')" for each in SPELLINGS if "latin1" not in collation or each < "\u0100")
        run(
            server,
            f"""CREATE TABLE p{i} (code {text} PRIMARY KEY); INSERT IGNORE INTO p{i} VALUES {values};
            CREATE TABLE c{i} (id INT AUTO_INCREMENT PRIMARY KEY, code {text},
                FOREIGN KEY (code) REFERENCES p{i} (code) {BOTH}); INSERT INTO c{i} (code) VALUES {values}""",
        )
    catch_up()
    script = """UPDATE p{0} SET code = UPPER(code) WHERE code = 'ake'; DELETE FROM p{0} WHERE code = 'strasse';
        INSERT IGNORE INTO c{0} (code) VALUES ('Save10'), ('SAVE10  ');
        UPDATE p{0} SET code = 'x' WHERE code = 'save10';
        DELETE FROM p{0} WHERE code = 'X' AND {0} % 2; DELETE FROM p{0} WHERE HEX(code) = HEX('ёж');"""
    run(server, "".join(map(script.format, tables)))
    catch_up()
    assert differences(server, target) == {}
    assert REFILL not in daemon.log_text()


KEY_TYPES = {
    "BIGINT UNSIGNED": ["18446744073709551615", "1", "2", "9223372036854775808", "4"],
    "DECIMAL(30,2)": ["1.50", "-2.25", "3.00", "1234567890123456789012.01", "5.10"],
    "DATE": [f"'2020-01-0{day}'" for day in range(1, 6)],
    "DATETIME(3)": [f"'2020-01-02 03:04:05.{part}'" for part in (0, 1, 25, 125, 5)],
    "DOUBLE": ["0.1", "1e300", "-3", "0.30000000000000004", "5e-7"],
    "BINARY(4)": ["x'00ff'", "x'275c'", "'a'", "'A'", "x'ffffffff'"],
    "ENUM('a','b','c','d','e')": ["'a'", "'b'", "'c'", "'d'", "'e'"],
    "CHAR(5)": ["'a''b'", "'\\\\'", "'?'", "''", "'{}'"],
}


@pytest.mark.long
def test_keys_of_any_type_pass_through_a_middle_table(daemon, server, target, catch_up):
    changes = ""
    for i, (kind, (a, b, c, d, e)) in enumerate(KEY_TYPES.items()):
        run(
            server,
            f"""CREATE TABLE p{i} (k {kind} PRIMARY KEY); INSERT INTO p{i} VALUES ({a}), ({b}), ({c});
            CREATE TABLE m{i} (k {kind} PRIMARY KEY, FOREIGN KEY (k) REFERENCES p{i} (k) {BOTH}) SELECT k FROM p{i};
            CREATE TABLE c{i} (id INT PRIMARY KEY, k {kind}, FOREIGN KEY (k) REFERENCES m{i} (k) {BOTH});
            INSERT INTO c{i} VALUES (1, {a}), (2, {b}), (3, {c})""",
        )
        changes += f"""UPDATE p{i} SET k = {d} WHERE k = (SELECT k FROM c{i} WHERE id = 1);
            UPDATE p{i} SET k = {e} WHERE k = (SELECT k FROM c{i} WHERE id = 2);
            DELETE FROM p{i} WHERE k IN (SELECT k FROM c{i} WHERE id > 1);"""
    catch_up()
    run(server, changes)
    catch_up()
    assert [target.texts(f"c{i}", "id") for i in range(len(KEY_TYPES))] == [["1"]] * len(KEY_TYPES)
    tool(daemon, "verify", *copy_flags(target), *server.login_flags(), "--patience=0")


@quick_on("sqlite")
def test_a_foreign_key_to_an_index_that_is_not_unique(server, target, catch_up):
    run(
        server,
        f"""CREATE TABLE p (id INT PRIMARY KEY, team INT, KEY (team));
        INSERT INTO p VALUES (1, 1), (2, 1), (3, 2), (4, 2);
        CREATE TABLE c (id INT PRIMARY KEY, team INT, FOREIGN KEY (team) REFERENCES p (team) {BOTH});
        INSERT INTO c VALUES (1, 1), (2, 2)""",
    )
    catch_up()
    run(server, "DELETE FROM p WHERE id = 1; INSERT INTO c VALUES (3, 1); UPDATE p SET team = 5 WHERE id = 3")
    catch_up()
    assert differences(server, target) == {}


@only("postgresql")
def test_foreign_keys_are_those_of_the_changes_time(server, target, catch_up):
    catch_up()
    run(
        server,
        f"""CREATE TABLE p (id INT PRIMARY KEY) SELECT n id FROM {numbers(9)};
        CREATE TABLE c (id INT PRIMARY KEY, p INT) SELECT id, id p FROM p;
        DELETE FROM p WHERE id = 1; UPDATE c SET p = NULL WHERE id = 1;
        ALTER TABLE c ADD CONSTRAINT f FOREIGN KEY (p) REFERENCES p (id) {BOTH}; DELETE FROM p WHERE id = 2;
        RENAME TABLE p TO q, c TO d; DELETE FROM q WHERE id = 3;
        ALTER TABLE q CHANGE id k INT NOT NULL; DELETE FROM q WHERE k = 4;
        ALTER TABLE d DROP FOREIGN KEY f; DELETE FROM q WHERE k = 5""",
    )
    catch_up()
    assert differences(server, target) == {}


@only("sqlite")
@pytest.mark.parametrize(
    ("rules", "flags", "hidden", "refills"),
    [
        (", exclude: test.users", [], ["users"], False),
        (", blacklist: test.users", [], ["users"], False),
        (", exclude: test.orders", [], ["orders"], True),
        ("", ["--exclude_columns=test.orders.user"], ["orders.user"], True),
        ("", ["--exclude_columns=test.parts.checker"], ["parts.checker"], False),
        ("", ["--exclude_columns=test.follows.a", "--mask_key=secret"], ["follows.a"], False),
        ("", ["--exclude_columns=test.orders.id", "--mask_key=secret"], ["orders.id"], True),
    ],
)
def test_what_the_options_hide_still_cascades(daemon, server, target, catch_up, rules, flags, hidden, refills):
    run(server, SHAPES + ROWS)
    catch_up(*flags, rules=rules)
    run(server, CHANGES)
    catch_up(*flags, rules=rules)
    assert differences(server, target, hidden) == {}
    assert not any(target.has(name) for name in hidden)
    assert (REFILL in daemon.log_text()) == refills


@only("sqlite")
def test_column_rules_and_generated_columns(server, target, catch_up):
    rules = ", exclude: test.users.team = 1, exclude: test.orders.user = 4, exclude: test.notes.user = 2"
    run(
        server,
        f"""{SHAPES} {ROWS}
        CREATE TABLE notes (id INT PRIMARY KEY, user BIGINT, FOREIGN KEY (user) REFERENCES users (id) {NULLS});
        CREATE TABLE sums (id INT PRIMARY KEY, user BIGINT, twice BIGINT AS (2 * user) VIRTUAL,
            FOREIGN KEY (user) REFERENCES users (id) ON DELETE SET NULL);
        INSERT INTO notes SELECT id, id FROM users; INSERT INTO sums (id, user) SELECT id, id FROM users""",
    )
    catch_up(rules=rules)
    run(server, "DELETE FROM users WHERE id IN (2, 4)")
    catch_up(rules=rules)
    assert differences(server, target, ["users"]) == {}
    assert target.texts("users", "team") == ["0"] * 4 + ["2"] * 3


def test_an_excluded_parent_is_in_no_message(daemon, server):
    run(server, SHAPES + ROWS)
    run_to_end(daemon, "--filter=exclude: test.users")
    run(server, "DELETE FROM users WHERE id = 1; DELETE FROM mails WHERE id = 2")
    run_to_end(daemon, "--filter=exclude: test.users")
    assert [message["table"] for message in daemon.messages()] == ["mails"]


@only("postgresql")
def test_many_parents_and_children_take_few_statements(daemon, server, target, catch_up):
    run(
        server,
        f"""CREATE TABLE p (id INT PRIMARY KEY) SELECT n id FROM {numbers(3000)};
        CREATE TABLE m (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id) {BOTH})
            SELECT n id, IF(n < 3000, n, 1) p FROM {numbers(30000)};
        CREATE TABLE c (id INT PRIMARY KEY, m INT, FOREIGN KEY (m) REFERENCES m (id) {BOTH}) SELECT id, id m FROM m""",
    )
    catch_up()
    target.query(
        """CREATE SEQUENCE statements; CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM nextval(''public.statements''); RETURN NULL; END';
        CREATE TRIGGER note AFTER DELETE OR UPDATE OF p ON test.m EXECUTE FUNCTION note();
        CREATE TRIGGER note AFTER DELETE ON test.c EXECUTE FUNCTION note()"""
    )
    mixed = "DELETE FROM p WHERE id = {0}; INSERT INTO m VALUES (50000 + {0}, 3000); INSERT INTO c VALUES (-{0}, 2999);"
    run(server, "UPDATE p SET id = -id WHERE id BETWEEN 2000 AND 2900; DELETE FROM p WHERE id < 1000 AND id > 0;")
    run(server, "BEGIN;" + "".join(map(mixed.format, range(1000, 1500))) + "COMMIT")
    catch_up()
    assert differences(server, target) == {}
    assert target.query("SELECT last_value FROM statements")[0][0] < 30


@quick_on("clickhouse")
def test_a_replay_ends_as_the_first_run_would_have(daemon, server, target, catch_up):
    run(server, SHAPES + ROWS)
    catch_up()
    run(server, CHANGES)
    program = daemon.program
    daemon.program += "-failpoints"
    for step in 3, 9, 2, 14, 7:
        flags = flags_for(target, "--stop_at_end=true", "--sql_timeout_ms=60000")
        daemon.start(flags, {"ROWCAST_FAILPOINT": f"cascade-step:{step}"})
        assert daemon.wait() == -signal.SIGKILL, daemon.last_words()
    daemon.program = program
    catch_up()
    assert differences(server, target) == {}


@quick_on("postgresql")
def test_old_versions_end_when_their_parent_does(daemon, server, target, catch_up):
    run(server, SHAPES + ROWS)
    catch_up("--sql_keep=history")
    at = "SET timestamp = 200000000{0}; DELETE FROM users WHERE id = {0};"
    run(server, at.format(5) + at.format(6))
    catch_up("--sql_keep=history")
    ends = {row.split(",")[0]: row.split(",")[1] for row in target.texts("orders", "user,_valid_to")}
    assert "NULL" == ends["7"] != ends["5"] != ends["6"] != "NULL"
    assert {row.split(",")[1] for row in target.texts("items", "ord,_valid_to")} == {*ends.values()}
    assert f"41,5,{ends['5']}" in target.texts("parts", "id,checker,_valid_to")


@quick_on("sqlite")
@pytest.mark.parametrize("keep", ["deleted", "history"])
def test_the_current_rows_are_equal_where_old_ones_are_kept(daemon, server, target, catch_up, keep):
    run(server, SHAPES + ROWS)
    catch_up(f"--sql_keep={keep}")
    run(server, CHANGES)
    catch_up(f"--sql_keep={keep}")
    verify(daemon, target, f"--sql_keep={keep}")
    assert {10, 22, 34} <= {int(row[0]) for row in target.query(f"SELECT id FROM {target.place('orders')}")}
    assert REFILL not in daemon.log_text()


@quick_on("postgresql")
def test_a_copy_of_an_earlier_release_follows_cascades_past_its_orphans(daemon, server, target, catch_up):
    run(server, SHAPES + ROWS)
    current = daemon.program
    daemon.program = subprocess.check_output([ROOT / "scripts/released", "4500f9a"], text=True).strip()
    catch_up()
    run(server, "DELETE FROM orders WHERE id = 1; DELETE FROM parts WHERE ord = 2")
    catch_up()
    daemon.program = current
    run(server, "UPDATE orders SET id = 1 WHERE id = 2; DELETE FROM users WHERE id = 5")
    catch_up()
    assert differences(server, target) == {"parts": {"extra": ["11,1,1,2", "12,1,2,2"], "missing": []}}


@quick_on("sqlite")
def test_a_moved_row_takes_the_place_of_one_that_the_source_has_lost(server, target, catch_up):
    run(
        server,
        f"""CREATE TABLE p (k VARCHAR(9) PRIMARY KEY); INSERT INTO p VALUES ('a'), ('b'), ('c'), ('d');
        CREATE TABLE c (k VARCHAR(9), n INT, PRIMARY KEY (k, n), FOREIGN KEY (k) REFERENCES p (k) {BOTH});
        SET foreign_key_checks = 0;
        INSERT INTO c VALUES ('a', 1), ('b', 1), ('c', 1), ('C', 2), ('d', 1),
            ('x', 1), ('x', 2), ('y', 1), ('z', 1)""",
    )
    catch_up()
    run(server, "SET sql_log_bin = 0; DELETE FROM c WHERE k > 'w' AND n = 1")
    run(server, "UPDATE p SET k = ELT(FIELD(k, 'a', 'b'), 'x', 'y') WHERE k < 'c'; UPDATE p SET k = 'C' WHERE k = 'c'")
    run(server, "INSERT INTO c VALUES ('d', 2); UPDATE p SET k = 'z' WHERE k = 'd'")
    catch_up()
    assert differences(server, target) == {}


@only("sqlite")
@pytest.mark.flavors("mariadb", "8.4")
def test_check_and_the_daemon_name_the_grant_for_a_hidden_parent(daemon, server, target):
    def findings(*flags):
        found = check(daemon, *copy_flags(target)[:2], *MINIMAL_LOGIN, *flags)
        return [(each["result"], each["finding"] + each["fix"]) for each in found if each["subject"] == "foreign keys"]

    run(server, SHAPES)
    add_minimal_account(server)
    assert findings("--filter=exclude: test.users") == []
    for flag in "--filter=exclude: test.orders", "--exclude_columns=test.orders.user":
        [(grade, text)] = findings(flag)
        assert (grade, "`test`.`orders`" in text) == ("warning", True)

    server.sql("SET sql_log_bin = 0; REVOKE SELECT ON *.* FROM reader; GRANT SELECT ON test.mails TO reader")
    only_mails = "--filter=exclude: *.*, include: test.mails"
    [(grade, text)] = findings(only_mails)
    assert (grade, "GRANT SELECT ON `test`.`users`" in text) == ("error", True)
    assert "GRANT SELECT ON `test`.`users`" in refusal(daemon, *copy_flags(target)[:2], *MINIMAL_LOGIN, only_mails)


def random_statement(dice, size):
    def key(scale=1):
        return dice.randint(1, size * scale)

    def email():
        return dice.choice(["'u{}@x'", "'U{}@X'", "'ü{}@x'"]).format(key())

    return dice.choice(
        [
            f"DELETE FROM users WHERE id = {key()}",
            f"DELETE FROM orders WHERE id = {key(3)}",
            f"DELETE FROM posts WHERE id = {key(5)}",
            f"REPLACE INTO users VALUES ({key()}, {email()}, 0)",
            f"UPDATE users SET id = {key()} WHERE id = {key()}",
            f"UPDATE users SET email = {email()} WHERE id = {key()}",
            f"UPDATE orders SET id = {key(3)} WHERE id = {key(3)}",
            f"UPDATE orders SET user = {key()} WHERE id = {key(3)}",
            f"UPDATE items SET line = {key()} WHERE ord = {key(3)} LIMIT 1",
            f"UPDATE posts SET answers = {key(5)} WHERE id = {key(5)}",
            *2 * [f"INSERT INTO users VALUES ({key()}, {email()}, 0)"],
            *4 * [f"INSERT INTO orders VALUES ({key(3)}, {key()})"],
            *3 * [f"INSERT INTO items VALUES ({key(3)}, {key()})"],
            *2 * [f"INSERT INTO parts SELECT {key(40)}, ord, line, {key()} FROM items WHERE ord = {key(3)} LIMIT 1"],
            f"INSERT INTO follows VALUES ({key()}, {key()})",
            f"INSERT INTO mails VALUES ({key(9)}, {email()})",
            f"INSERT INTO visits VALUES ({key()}, {key()})",
            *2 * [f"INSERT INTO posts VALUES ({key(5)}, {key()}, {dice.choice(['NULL', key(5)])}, NULL)"],
            f"UPDATE posts SET quotes = {key(5)} WHERE id = {key(5)}",
        ]
    )


def play(connection, dice, statements, size=12):
    """The server refuses many of the statements, for a duplicate or an orphan."""
    with connection.cursor() as cursor:
        for _ in range(statements):
            if dice.random() < 0.2:
                cursor.execute(dice.choice(["BEGIN", "COMMIT", "COMMIT"]))
            with suppress(pymysql.IntegrityError, pymysql.OperationalError):
                cursor.execute(random_statement(dice, size))
        cursor.execute("COMMIT")


@quick_on("postgresql")
@pytest.mark.parametrize("seed", [1, *(pytest.param(each, marks=pytest.mark.long) for each in range(2, 8))])
def test_random_changes_with_kills(daemon, server, target, catch_up, seed):
    dice = random.Random(seed)
    run(server, SHAPES + ROWS)
    catch_up()
    with closing(server.connect(database="test")) as connection:
        for _ in range(2):
            daemon.start(flags_for(target))
            play(connection, dice, 40 if target.kind == "clickhouse" else 200)
            daemon.stop(signal.SIGKILL)
            catch_up()
            assert differences(server, target) == {}


@only("postgresql")
def test_a_chunk_that_was_read_before_a_cascade_brings_no_child_back(daemon, server, target, catch_up):
    run(
        server,
        f"""CREATE TABLE a (id INT PRIMARY KEY) SELECT n id FROM {numbers(2000)};
        CREATE TABLE b (id INT PRIMARY KEY, a INT, FOREIGN KEY (a) REFERENCES a (id) {BOTH}) SELECT id, id a FROM a;
        CREATE TABLE c (id INT PRIMARY KEY, b INT, a INT, FOREIGN KEY (b) REFERENCES b (id) {BOTH},
            FOREIGN KEY (a) REFERENCES a (id) {NULLS})
            SELECT n id, 1 + n % 2000 b, 1 + n * 7 % 2000 a FROM {numbers(30000)}""",
    )
    daemon.start(flags_for(target))
    assert wait_for(lambda: "Starting the snapshot of `test`.`c`" in daemon.log_text(), 60), daemon.last_words()
    for parent in range(1, 1800):
        server.query("DELETE FROM a WHERE id = %s", parent)
        if "The snapshot of `test`.`c` is complete" in daemon.log_text():
            break
    assert daemon.stop() == 0
    catch_up()
    assert differences(server, target) == {}
    assert REFILL not in daemon.log_text()


@contextmanager
def writing(server, write):
    """Calls `write` with a connection and dice, again and again."""
    is_over = threading.Event()

    def work():
        dice = random.Random(1)
        with closing(server.connect(database="test")) as connection:
            while not is_over.wait(0.02):
                write(connection, dice)

    writer = threading.Thread(target=work)
    writer.start()
    try:
        yield
    finally:
        is_over.set()
        writer.join()


@quick_on("sqlite")
def test_a_first_snapshot_under_random_changes(daemon, server, target, catch_up):
    """Children come before their middle tables here, since tables are read in the order of their names."""
    run(server, SHAPES + ROWS)
    daemon.start(flags_for(target))
    with writing(server, lambda connection, dice: play(connection, dice, 3)):
        assert wait_for(lambda: "The snapshot of `test`.`visits` is complete" in daemon.log_text(), 90)
    daemon.stop(signal.SIGKILL)
    catch_up()
    assert differences(server, target) == {}


@quick_on("sqlite")
@pytest.mark.parametrize("keep", ["current", pytest.param("history", marks=pytest.mark.long)])
def test_one_snapshot_of_a_child_without_a_key_is_exact_under_cascades(daemon, server, target, catch_up, keep):
    run(
        server,
        f"""CREATE TABLE p (id INT PRIMARY KEY) SELECT n id FROM {numbers(40)};
        CREATE TABLE visits (p INT, guide INT, n INT, FOREIGN KEY (p) REFERENCES p (id) {BOTH},
            FOREIGN KEY (guide) REFERENCES p (id) {NULLS})
            SELECT 1 + n % 40 p, 1 + n % 37 guide, 0 n FROM {numbers(600)}""",
    )

    def write(connection, dice):
        one, other = dice.sample(range(1, 41), 2)
        with connection.cursor() as cursor:
            cursor.execute(f"UPDATE visits SET p = {other}, n = n + 1 WHERE p = {one} LIMIT 2")
            cursor.execute(f"REPLACE INTO p VALUES ({one})")
            cursor.execute(f"INSERT INTO visits VALUES ({one}, {other}, 0), ({other}, {one}, 0)")
            cursor.execute(f"REPLACE INTO p VALUES ({dice.randint(1, 40)})")
            cursor.execute(f"UPDATE p SET id = {dice.randint(100, 2**30)} WHERE id = {other}")
            cursor.execute(f"INSERT INTO p VALUES ({other})")

    daemon.start(flags_for(target, f"--sql_keep={keep}", "--snapshot_rows_per_second=600"))
    assert wait_for(lambda: "Starting the snapshot of `test`.`visits`" in daemon.log_text()), daemon.last_words()
    with writing(server, write):
        assert wait_for(lambda: "initial snapshot is complete" in daemon.log_text(), 90), daemon.last_words()
    assert daemon.stop() == 0
    catch_up(f"--sql_keep={keep}")
    verify(daemon, target, f"--sql_keep={keep}")
    assert REFILL not in daemon.log_text()


# No message says that foreign_key_checks was off.
CHECKED_CHANGES = CHANGES[: CHANGES.index("SET foreign_key_checks")]
WITH_DDL = ["--output_ddl=true", "--filter=exclude: sync.*"]


@quick_on("clickhouse")
@pytest.mark.parametrize(
    "layout", [pytest.param(each, marks=[] if each == "maxwell" else [pytest.mark.long]) for each in LAYOUTS]
)
def test_apply_follows_the_foreign_keys_of_ddl_messages(daemon, server, target, layout):
    run_to_end(daemon, *WITH_DDL, *LAYOUTS[layout])
    keyless = """UPDATE visits SET guide = 1 WHERE user = 6; DELETE FROM users WHERE id = 1;
        UPDATE visits SET user = 7 WHERE guide IS NULL"""
    for script in SHAPES + ROWS, CHECKED_CHANGES + keyless:
        run(server, script)
        run_to_end(daemon, *WITH_DDL, *LAYOUTS[layout])
        apply(daemon, daemon.output, target)
    assert differences(server, target) == {}


@only("sqlite")
def test_apply_tells_a_change_of_key_from_a_delete_in_debeziums_layout(daemon, server, target):
    test_apply_follows_the_foreign_keys_of_ddl_messages(daemon, server, target, "debezium")


@only("sqlite", "clickhouse")
@pytest.mark.flavors("9")
def test_apply_takes_the_cascades_that_the_server_has_logged(daemon, server, target):
    run_to_end(daemon, *WITH_DDL)
    # This server's REPLACE does not cascade, which no message tells.
    changes = taken_by(server, CHECKED_CHANGES).replace("REPLACE INTO users VALUES (10, 'u10@x', 0);", "")
    run(
        server,
        f"""{SHAPES} {ROWS} CREATE TABLE notes (ord INT, n INT, FOREIGN KEY (ord) REFERENCES orders (id) {NULLS});
        INSERT INTO notes SELECT id, id FROM orders; {changes}""",
    )
    run_to_end(daemon, *WITH_DDL)
    apply(daemon, daemon.output, target)
    assert differences(server, target) == {}


@only("sqlite")
def test_apply_does_not_cascade_again_for_repeated_messages(daemon, server, target):
    run_to_end(daemon, *WITH_DDL)
    run(server, SHAPES + ROWS)
    run_to_end(daemon, *WITH_DDL)
    earlier = daemon.output.read_bytes()
    run(
        server,
        """UPDATE users SET id = 20 WHERE id = 1; UPDATE users SET id = 1 WHERE id = 2;
        REPLACE INTO users VALUES (3, 'u3@x', 0); INSERT INTO visits VALUES (3, 3);
        INSERT INTO orders VALUES (99, 4); DELETE FROM users WHERE id = 4""",
    )
    run_to_end(daemon, *WITH_DDL)
    messages = daemon.output.read_bytes()
    daemon.output.write_bytes(messages + messages[len(earlier) :])
    apply(daemon, daemon.output, target)
    assert differences(server, target) == {}


@only("sqlite")
@pytest.mark.long
def test_apply_stops_if_parents_and_children_come_through_different_topics(daemon, server, broker, target):
    name = f"t{uuid.uuid4().hex}"
    flags = [*WITH_DDL, "--producer=kafka", f"--kafka.bootstrap.servers={broker.address}"]
    flags += [f"--kafka_topic={name}.%{{table}}", f"--ddl_kafka_topic={name}.ddl"]
    source = f"kafka://{broker.address}/^{name}.*"
    run_to_end(daemon, *flags)
    run(server, SHAPES)
    run_to_end(daemon, *flags)
    apply(daemon, source, target)
    run(server, "SET timestamp = 2000000000;" + ROWS + "DELETE FROM users WHERE id = 1")
    run_to_end(daemon, *flags)
    assert "different partitions or topics" in apply(daemon, source, target, status=1).stderr


@only("sqlite")
def test_apply_stops_where_it_cannot_follow_a_cascade(daemon, server, target):
    run_to_end(daemon, "--output_ddl=true")
    run(server, SHAPES + ROWS + "DELETE FROM users WHERE id = 1")
    run_to_end(daemon, "--output_ddl=true")
    flags = [f"--input={daemon.output}", f"--sql_url={target.url}", "--filter=exclude: test.orders"]
    error = tool(daemon, "apply", *flags, status=1).stderr
    assert "`test`.`items`" in error
    assert "a cascade" in error
