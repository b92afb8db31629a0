"""`rowcast cutover`. An application's statements must have the same outcome in the copy as at the source."""

import os
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager

import pymysql
import pytest
from steps import MINIMAL_LOGIN, add_minimal_account, copy_flags, copy_to_end, refusal, subcommand, verify

from rig.support import wait_for

# These sources have checks, and expressions as defaults.
with_checks = pytest.mark.flavors("8.4", "mariadb")
CONSTRAINED = ("sqlite", "postgresql", "mysql")
SHOP = """USE test;
CREATE TABLE countries (code CHAR(2) PRIMARY KEY);
CREATE TABLE users (
  id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, email VARCHAR(90) NOT NULL, country CHAR(2),
  active TINYINT(1) NOT NULL DEFAULT 1, tier ENUM('free', 'pro', 'it''s') NOT NULL DEFAULT 'free',
  motto VARCHAR(20) DEFAULT 'a\\\\b''c; é', ratio DOUBLE DEFAULT 0.25, flag BIT(1) NOT NULL DEFAULT b'1',
  token VARCHAR(36) DEFAULT (uuid()), prefs JSON, created DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
  updated TIMESTAMP NOT NULL DEFAULT '2001-02-03 04:05:06' ON UPDATE CURRENT_TIMESTAMP,
  UNIQUE KEY email (email), CONSTRAINT has_at CHECK (email LIKE '%@%'),
  CONSTRAINT lives_in FOREIGN KEY (country) REFERENCES countries (code) ON UPDATE CASCADE);
CREATE TABLE orders (
  id INT AUTO_INCREMENT PRIMARY KEY, user BIGINT UNSIGNED NOT NULL, follows INT, qty SMALLINT NOT NULL DEFAULT 1,
  price DECIMAL(10,2) NOT NULL DEFAULT 0.10, amount DECIMAL(14,2) AS (qty * price) STORED, note VARCHAR(40),
  UNIQUE KEY start (note(3)), CONSTRAINT sane CHECK (price >= 0 AND qty * qty BETWEEN 1 AND 90000),
  FOREIGN KEY (user) REFERENCES users (id) ON DELETE CASCADE,
  FOREIGN KEY (follows) REFERENCES orders (id) ON DELETE SET NULL);
CREATE TABLE events (id BIGINT AUTO_INCREMENT, day DATE, PRIMARY KEY (id, day));
CREATE TABLE untouched (id INT AUTO_INCREMENT PRIMARY KEY, kind ENUM('first', 'second') NOT NULL, n INT);
INSERT INTO countries VALUES ('US'), ('DE');
INSERT INTO users (email, country) VALUES ('Ann@x', 'US'), ('bob@x', 'us'), ('cy@x', 'DE'), ('gone@x', NULL);
DELETE FROM users WHERE id = 4;
INSERT INTO orders (id, user, follows, qty, price, note) VALUES (1, 1, NULL, 3, 9.99, 'abcd'), (7, 2, 1, 1, 5, NULL);
INSERT INTO events (day) VALUES ('2020-01-01'), ('2020-01-02');
"""
# The refused statements come last, since servers differ in whether those use up an id.
ACCEPTED = [
    "INSERT INTO {users} (email, country) VALUES ('dee@x', 'de')",
    'INSERT INTO {orders} ("user", qty) VALUES (5, 300)',
    "INSERT INTO {events} (day) VALUES ('2020-01-01')",
    "INSERT INTO {untouched} (n) VALUES (1)",
    "UPDATE {orders} SET qty = 2 WHERE id = 7",
    "UPDATE {users} SET motto = 'new' WHERE id = 2",
    "UPDATE {users} SET motto = motto WHERE id = 5",
    "DELETE FROM {users} WHERE email = 'ANN@X'",
    "UPDATE {countries} SET code = 'UY' WHERE code = 'US'",
]
REFUSED = [
    "INSERT INTO {users} (email) VALUES ('BOB@x')",
    "INSERT INTO {users} (email) VALUES (NULL)",
    "INSERT INTO {users} (email) VALUES ('no sign')",
    "INSERT INTO {users} (email, tier) VALUES ('e@x', 'gold')",
    "INSERT INTO {users} (email, country) VALUES ('e@x', 'FR')",
    "INSERT INTO {countries} VALUES ('de')",
    "INSERT INTO {countries} VALUES (NULL)",
    "DELETE FROM {countries} WHERE code = 'DE'",
    'INSERT INTO {orders} ("user") VALUES (99)',
    'INSERT INTO {orders} ("user", price) VALUES (2, -0.01)',
    'INSERT INTO {orders} ("user", qty) VALUES (2, 301)',
    "INSERT INTO {orders} (\"user\", note) VALUES (2, 'xyz1'), (2, 'XYZ2')",
    "INSERT INTO {events} VALUES (1, '2020-01-01')",
]
COMPARED = {
    "users": "id,email,country,active,tier,motto,ratio",
    "orders": "id,user,follows,qty,price,amount",
    "events": "id,day",
    "untouched": "id,kind,n",
}


def only(*kinds):
    return pytest.mark.parametrize("target", kinds, indirect=True)


def cutover(daemon, target, *flags, status=0):
    """With only the documented grants at the source."""
    login = ["--host=127.0.0.1", f"--port={daemon.server.port}", *MINIMAL_LOGIN]
    watch = [] if any(flag.startswith("--watch") for flag in flags) else ["--watch=0"]
    shared = [flag for flag in copy_flags(target) if flag.split("=")[0] not in {each.split("=")[0] for each in flags}]
    done = subcommand(daemon, "cutover", *shared, *login, *watch, *flags, status=status, login=False)
    return done.stderr if status == 1 else done.stdout


def make_copy(daemon, target, script, *flags):
    add_minimal_account(daemon.server)
    daemon.server.sql(f"SET NAMES utf8mb4, time_zone = '+00:00'; {script}")
    copy_to_end(daemon, target, "--snapshot=initial", *flags)


def as_application(target, statement):
    """Whether the copy takes the statement, in a session that enforces foreign keys."""
    names = {name: target.place(name) for name in ("users", "orders", "events", "untouched", "countries", "t", "child")}
    statement = statement.format(**names).replace('"', target.quote_mark)
    try:
        if target.kind == "sqlite":
            with closing(sqlite3.connect(target.path, isolation_level=None)) as connection:
                connection.execute("PRAGMA foreign_keys = ON")
                connection.execute(statement)
        elif target.kind == "mysql":
            with closing(target.server.connect()) as connection:
                connection.query(statement)
        else:
            target.query(statement)
    except target.errors as error:
        print(statement, error)
        return False
    return True


def at_source(server, statement):
    try:
        server.query(statement.replace("{", "").replace("}", "").replace('"', "`"))
    except pymysql.MySQLError as error:
        print(statement, error)
        return False
    return True


def assert_behaves_as_source(server, target):
    for statement in ACCEPTED + REFUSED:
        outcomes = at_source(server, statement), as_application(target, statement)
        assert outcomes == (statement in ACCEPTED,) * 2, statement
    for table, columns in COMPARED.items():
        rows = server.query(f"SELECT {columns} FROM {table}")
        wanted = sorted(",".join("NULL" if each is None else str(each) for each in row) for row in rows)
        assert target.texts(table, columns) == wanted
    updated = dict(row.split(",") for row in target.texts("users", "id,updated"))
    assert {key: value.startswith("2001-02-03 04:05:06") for key, value in updated.items()} == {
        "2": False,
        "3": True,
        "5": True,
    }
    token, created = next(row[1:] for row in target.select("users", ["id", "token", "created"]) if row[0] == b"5")
    assert (len(token), created[:4]) == (36, str(server.query("SELECT YEAR(UTC_DATE())")[0][0]).encode())


def catalogue(target):
    """Enough of the copy's definitions and records to notice any step of a cutover."""
    if target.kind == "sqlite":
        return target.query("SELECT sql FROM sqlite_master"), target.query("SELECT * FROM rowcast_checkpoint")
    if target.kind == "mysql":
        tables = [target.query(f"SHOW CREATE TABLE {target.place(table)}") for table in COMPARED]
        return tables, target.query("SELECT * FROM rowcast.rowcast_checkpoint")
    counts = (f"(SELECT count(*) FROM pg_{each})" for each in ("class", "constraint", "attrdef", "proc", "extension"))
    return target.query(f"SELECT {', '.join(counts)}"), target.query("SELECT * FROM rowcast_checkpoint ORDER BY 1")


def run_in_client(target, script):
    if target.kind == "mysql":
        target.server.sql(script)
        return
    client = (
        ["sqlite3", "-bail", target.path] if target.kind == "sqlite" else ["psql", "-v", "ON_ERROR_STOP=1", target.url]
    )
    variables = os.environ | {"PGTZ": "Asia/Tokyo"}
    done = subprocess.run(client, input=script, text=True, capture_output=True, env=variables, check=False)
    assert done.returncode == 0, done.stderr


@contextmanager
def writing(server, statement):
    stop = threading.Event()

    def write():
        with closing(server.connect(database="test")) as connection:
            while not stop.wait(0.05):
                connection.query(statement)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()


@only(*CONSTRAINED)
@with_checks
def test_an_application_works_in_the_copy_as_at_the_source(daemon, server, target):
    make_copy(daemon, target, SHOP)
    users, view = target.place("users"), target.place("people")
    target.query(f"ALTER TABLE {users} ADD own VARCHAR(9) DEFAULT 'mine'")
    target.query(f"CREATE INDEX own_index ON {users} (own)")
    target.query(f"CREATE VIEW {view} AS SELECT email, country, own FROM {users}")
    if target.kind == "sqlite":
        target.query("CREATE TABLE seen (email)")
        target.query("CREATE TRIGGER own AFTER DELETE ON users BEGIN INSERT INTO seen VALUES (OLD.email); END")
    server.query("UPDATE orders SET note = 'late' WHERE id = 1")

    report = cutover(daemon, target)
    assert "the copy is equal" in report
    assert "  test." not in report
    assert_behaves_as_source(server, target)
    assert target.texts("people", "email,own") == ["bob@x,mine", "cy@x,mine", "dee@x,mine"]
    target.query(
        "DROP INDEX " + {"sqlite": "own_index", "mysql": f"own_index ON {users}"}.get(target.kind, "test.own_index")
    )
    if target.kind == "sqlite":
        assert target.texts("seen", "email") == ["Ann@x"]
    # SQLite's keys ignore only the case of A to Z.
    assert as_application(target, "INSERT INTO {users} (email) VALUES ('BÖB@x')") == (target.kind == "sqlite")


@only(*CONSTRAINED)
@pytest.mark.flavors("mariadb")
def test_print_changes_nothing_and_gives_a_script_for_the_client(daemon, server, target):
    make_copy(daemon, target, SHOP)

    def everything():
        return catalogue(target), {path: path.read_bytes() for path in daemon.folder.glob("rowcast-state/*")}

    before = everything()
    script = cutover(daemon, target, "--print")
    assert everything() == before
    run_in_client(target, script)
    assert "has been cut over" in refusal(daemon, *copy_flags(target))

    finished = catalogue(target)
    assert "was cut over before" in cutover(daemon, target)
    assert catalogue(target) == finished
    assert_behaves_as_source(server, target)


@only(*CONSTRAINED)
@pytest.mark.flavors("mariadb")
def test_it_goes_on_after_kills(daemon, server, target, program):
    make_copy(daemon, target, SHOP)
    command = [
        program.with_name("rowcast-failpoints"),
        "cutover",
        *copy_flags(target),
        *server.login_flags(),
        "--watch=0",
    ]
    points = [f"cutover-statement:{count}" for count in (2, 4)] + ["cutover-before-done:1"]
    for number, point in enumerate(points):
        variables = os.environ | daemon.extra_environment | {"ROWCAST_FAILPOINT": point}
        done = subprocess.run(command, cwd=daemon.folder, env=variables, capture_output=True, text=True, check=False)
        assert done.returncode == -signal.SIGKILL, done.stderr + done.stdout
        # The application may go back to the source meanwhile.
        server.query(f"UPDATE orders SET price = {number} WHERE id = 7")
    assert "Run rowcast cutover again" in refusal(daemon, *copy_flags(target))
    assert "  test." not in cutover(daemon, target)
    assert_behaves_as_source(server, target)


@only("postgresql")
@pytest.mark.flavors("mariadb")
def test_it_refuses_until_the_copy_is_final(daemon, server, target):
    assert "There is no state" in cutover(daemon, target, status=1)
    script = """USE test; CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1);
        CREATE TABLE late (id INT PRIMARY KEY)"""
    make_copy(daemon, target, script)
    server.query("INSERT INTO t VALUES (2, 2)")
    daemon.start(copy_flags(target))
    assert wait_for(lambda: len(target.texts("t", "id")) == 2)
    assert "still running" in cutover(daemon, target, status=1)
    daemon.stop()

    with writing(server, "UPDATE t SET n = n + 1"):
        assert "The source still changes: `test`.`t`" in cutover(daemon, target, "--watch=1", status=1)
    server.sql("USE test; XA START 'open'; INSERT INTO t VALUES (3, 3); XA END 'open'; XA PREPARE 'open'")
    try:
        assert "prepared XA transaction" in cutover(daemon, target, status=1)
    finally:
        server.sql("XA COMMIT 'open'")
    server.sql("USE test; SET sql_log_bin = 0; INSERT INTO late VALUES (1)")
    assert "test.late id=1 is missing from the copy" in cutover(daemon, target, status=3)
    assert not as_application(target, "INSERT INTO {t} (n) VALUES (0)")

    command = [daemon.program, "bootstrap", "--table=test.late", *server.login_flags()]
    with subprocess.Popen(command, cwd=daemon.folder, stderr=subprocess.PIPE, text=True) as request:
        assert any("Made bootstrap request" in line for line in request.stderr)
        request.kill()
    with writing(server, "INSERT INTO sync.marks VALUES (uuid())"):
        assert "Cut over 2 tables" in cutover(daemon, target, "--watch=1")
    assert target.texts("late", "id") == ["1"]


@pytest.mark.flavors("mariadb")
def test_nothing_overwrites_the_rows_of_the_application(daemon, server, target):
    make_copy(daemon, target, "USE test; CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1)")
    lacks = "ClickHouse has no constraints"
    assert (lacks in subcommand(daemon, "check", *copy_flags(target)).stdout) == (target.kind == "clickhouse")
    assert (lacks in cutover(daemon, target)) == (target.kind == "clickhouse")
    target.query(f"INSERT INTO {target.place('t')} (id, n) VALUES (2, 2)")
    assert "was cut over before" in cutover(daemon, target)

    server.query("INSERT INTO t VALUES (2, 99)")
    assert "has been cut over" in refusal(daemon, *copy_flags(target))
    another = ["--client_id=another", "--state_dir=another", "--snapshot=initial"]
    assert "has been cut over" in refusal(daemon, *copy_flags(target), *another)
    assert "has been cut over" in subcommand(daemon, "check", *copy_flags(target), status=1).stdout
    assert "the source has changed since: `test`.`t`" in cutover(daemon, target, status=1)
    assert target.texts("t", "id,n") == ["1,1", "2,2"]


@only("postgresql", "sqlite")
@with_checks
def test_it_lists_what_it_cannot_carry_over(daemon, server, target):
    flags = ["--filter=exclude: sync.*, exclude: test.outside", "--exclude_columns=secret,ssn", "--mask_key=k"]
    add_minimal_account(server)
    server.sql("""USE test; SET sql_mode = '', foreign_key_checks = 0;
        CREATE TABLE outside (id INT PRIMARY KEY); CREATE TABLE hashed (ssn INT AUTO_INCREMENT PRIMARY KEY, n INT);
        CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, away INT, up INT, secret INT NOT NULL, body TEXT,
          kind ENUM('a'), odd BIGINT DEFAULT (crc32('x')), sound VARCHAR(9) AS (soundex(body)) STORED,
          FULLTEXT KEY words (body), UNIQUE KEY one_secret (secret), CONSTRAINT hidden CHECK (secret > 0),
          CONSTRAINT exotic CHECK (bit_count(up) < 9), CONSTRAINT plain CHECK (up < 50),
          CONSTRAINT leaves FOREIGN KEY (away) REFERENCES outside (id),
          CONSTRAINT broken FOREIGN KEY (up) REFERENCES t (id));
        INSERT INTO t (up, secret, kind) VALUES (9, 1, 'none'); INSERT INTO hashed (n) VALUES (1);
        CREATE VIEW v AS SELECT 1; CREATE PROCEDURE p() SELECT 1;
        CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.body = 'x';
        CREATE EVENT e ON SCHEDULE EVERY 1 YEAR DISABLE DO SELECT 1""")
    daemon.start(["--stop_at_end=true", *copy_flags(target)[:2], "--snapshot=initial", *flags])
    assert daemon.wait() == 0, daemon.last_words()
    report = cutover(daemon, target, *flags)
    for line in (
        "test: the view `v`",
        "test: the procedure `p`",
        "test: the event `e`"
        if server.mariadb
        else "any events that the account cannot see (to list them, GRANT EVENT",
        "any triggers that the account cannot see (to list them, GRANT TRIGGER ON `test`.* TO `reader`@`%`)",
        "test.hashed: the column `ssn` (the copy has only hashes",
        "test.t: the column `secret` (exclude_columns",
        "test.t: the unique key `one_secret` (it needs a column that is excluded",
        "test.t: the check `hidden` (it needs a column that is excluded",
        "test.t: the check `exotic`",
        "test.t: the default of `odd`",
        "test.t: the expression of `sound`",
        "test.t: the full-text index `words`",
        "test.t: the labels of `kind` (rows that break it: 1)",
        "test.t: the foreign key `leaves` (its parent `test`.`outside` is not in the copy)",
        "test.t: the foreign key `broken` (rows without a parent: 1)",
    ):
        assert line in report
    assert as_application(target, "INSERT INTO {t} (up) VALUES (49)")
    assert not as_application(target, "INSERT INTO {t} (up) VALUES (50)")

    server.sql("SET sql_log_bin = 0; GRANT TRIGGER, EVENT ON test.* TO reader")
    report = cutover(daemon, target, *flags, "--print")
    assert ("--   test.t: the trigger `g`" in report, "the event `e`" in report, "cannot see" in report) == (
        True,
        True,
        False,
    )


@only("postgresql")
@pytest.mark.flavors("8.4")
def test_chosen_types_and_unusual_keys(daemon, server, target):
    types = "--sql_types=tinyint(1) = boolean, test.t.uuid = uuid"
    script = f"""USE test; SET sql_mode = ''; CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY,
        paid TINYINT(1) NOT NULL DEFAULT 1, uuid BINARY(16) NOT NULL DEFAULT (uuid_to_bin(uuid())) UNIQUE, n INT,
        owes TINYINT(1) AS (NOT paid), born DATE NOT NULL DEFAULT '0000-00-00', doc JSON DEFAULT (json_object()),
        lang VARCHAR(9) AS (doc ->> '$.lang'), `{"x" * 58}` INT UNIQUE, `{"x" * 58}2` INT UNIQUE,
        CHECK (paid OR n > 0), UNIQUE KEY size ((abs(n)))); INSERT INTO t (n) VALUES (5)"""
    make_copy(daemon, target, script, types)
    assert [line for line in cutover(daemon, target, types).splitlines() if "  test." in line] == [
        "  test.t: the NOT NULL of `born` (rows with a value that is NULL in the copy, such as a zero date: 1)",
        "  test.t: the default of `born` (the target has no value '0000-00-00')",
    ]
    target.query("""INSERT INTO test.t (doc) VALUES ('{"lang": "de"}'), (DEFAULT)""")
    assert target.texts("t", "id,paid,owes,lang") == ["1,true,false,NULL", "2,true,false,de", "3,true,false,NULL"]
    assert not as_application(target, "INSERT INTO {t} (paid, n) VALUES (false, 0)")
    assert not as_application(target, "INSERT INTO {t} (n) VALUES (-5)")
    assert not as_application(target, f"INSERT INTO {{t}} ({'x' * 58}2) VALUES (1), (1)")


GENERATED = [
    ("BIGINT", "n * n * n - (n DIV 4) + n % 4"),
    ("DECIMAL(12,2)", "price * n / 3"),
    ("INT", "round(price)"),
    ("INT", "n BETWEEN 1 AND 7 OR NOT n"),
    ("INT", "name IN ('it''s', 'Zoë', 'a\\\\b')"),
    ("INT", "name LIKE 'i%' AND price + 0.2 = 0.3"),
    ("INT", "greatest(n, 3) + char_length(name) + length(name)"),
    ("INT", "at >= day AND year(day) = 2024 AND at < '2024-03-01'"),
    ("DATE", "date(at + INTERVAL 2 DAY)"),
    ("DATETIME(3)", "at - INTERVAL 90 MINUTE"),
    ("VARCHAR(40)", "concat(upper(left(trim(name), 2)), '-', n, replace(name, 'i', '?'))"),
    ("VARCHAR(40)", "CASE WHEN n < 0 THEN 'below' WHEN n = 0 THEN NULL ELSE ifnull(name, 'é') END"),
    ("VARCHAR(40)", "json_unquote(json_extract(doc, '$.a'))"),
]
DEFAULTS = [
    ("BIGINT UNSIGNED", "18446744073709551615"),
    ("DECIMAL(30,4)", "-12345678901234567890.5"),
    ("FLOAT", "1.1"),
    ("BIT(10)", "b'1000000001'"),
    ("YEAR", "2024"),
    ("TIME(2)", "'-100:00:01.5'"),
    ("DATE", "'2024-02-29'"),
    ("DATETIME(3)", "'2024-02-29 01:02:03.4'"),
    ("VARBINARY(4)", "0x00275c41"),
    ("CHAR(4) CHARSET latin1", "'é'"),
    ("VARCHAR(4)", "''"),
    ("VARCHAR(4)", "'x\U0001f600?'"),
    ("TEXT", "('two\\nlines')"),
    ("SET('a', 'b')", "'a,b'"),
    ("JSON", "('{\"a\": [1]}')"),
    ("INT", "(2 * 3 + 1)"),
]
VALUES = [
    """(1, 7, 0.10, 'IT''S', '2024-02-29', '2024-02-29 00:00:00.250', '{"a": "text"}')""",
    """(2, -30000, 2.50, ' Zoë', '2024-03-01', '2024-02-29 23:59:59.000', '{"a": null}')""",
    """(3, 0, -2.50, 'Zoë', '2023-01-01', '2025-01-01 01:00:00.000', '{"b": 1}')""",
    "(4, NULL, NULL, NULL, NULL, NULL, NULL)",
]


@only(*CONSTRAINED)
@with_checks
def test_expressions_and_defaults_give_the_values_of_the_source(daemon, server, target):
    """The tables are empty at the cutover, so that no row can show a wrong translation beforehand."""
    odd = "a 'b\"; --{0}%s$$"
    columns = [f"g{at} {kind} AS ({text}) STORED" for at, (kind, text) in enumerate(GENERATED)]
    columns += [f"d{at} {kind} DEFAULT {text}" for at, (kind, text) in enumerate(DEFAULTS)]
    script = f"""USE test; CREATE TABLE t (id INT PRIMARY KEY, n SMALLINT, price DECIMAL(6,2), name VARCHAR(9),
        day DATE, at DATETIME(3), doc JSON, {", ".join(columns)});
        CREATE TABLE `{odd}` (`{odd}` INT AUTO_INCREMENT UNIQUE, `order` VARCHAR(9) PRIMARY KEY, up VARCHAR(9),
          `new` INT AS (length(`order`)) STORED, `{odd}2` DATETIME ON UPDATE now(), CHECK (`new` < 5),
          FOREIGN KEY (up) REFERENCES `{odd}` (`order`))"""
    make_copy(daemon, target, script)
    run_in_client(target, printed := cutover(daemon, target, "--print"))
    assert "--   test." not in printed
    for table, names, values in ("t", "id, n, price, name, day, at, doc", ", ".join(VALUES)), (odd, '"order"', "('a')"):
        server.sql(f"SET NAMES utf8mb4; INSERT INTO test.`{table}` ({names.replace(chr(34), '`')}) VALUES {values}")
        target.query(f"INSERT INTO {target.place(table)} ({names.replace(chr(34), target.quote_mark)}) VALUES {values}")
    assert "the copy is equal" in verify(daemon, target)


@only(*CONSTRAINED)
@pytest.mark.flavors("mariadb")
def test_a_repair_works_after_a_cutover(daemon, server, target):
    make_copy(daemon, target, SHOP)
    cutover(daemon, target)
    server.sql("""USE test; SET sql_log_bin = 0, foreign_key_checks = 0;
        UPDATE users SET email = '@', updated = updated WHERE id = 1;
        UPDATE users SET email = 'Ann@x', updated = updated WHERE id = 2;
        UPDATE users SET email = 'bob@x', updated = updated WHERE id = 1;
        UPDATE orders SET id = 2 WHERE id = 1; UPDATE orders SET follows = 2, qty = 4 WHERE id = 7""")
    assert "5 differences, of which 0 are left" in verify(daemon, target, "--repair")
    server.sql("USE test; SET sql_log_bin = 0; UPDATE users SET motto = 'new', updated = updated")
    assert "3 differences, of which 0 are left" in verify(daemon, target, "--repair")
    assert "the copy is equal" in verify(daemon, target)


@only(*CONSTRAINED)
@pytest.mark.flavors("mariadb")
def test_missing_indexes_are_listed_or_built(daemon, server, target):
    script = "USE test; CREATE TABLE t (id INT PRIMARY KEY, n INT, body TEXT, KEY by_n (n), FULLTEXT KEY words (body))"
    make_copy(daemon, target, script, "--sql_indexes=false")
    assert "the index `by_n` (sql_indexes is false)" in cutover(daemon, target, "--sql_indexes=false")
    assert "rowcast_t_by_n" in cutover(daemon, target, "--print")
    assert ("the full-text index `words`" in cutover(daemon, target)) == (target.kind != "mysql")
    assert "by_n" not in cutover(daemon, target, "--sql_indexes=false", "--print")


@only("sqlite")
@pytest.mark.flavors("mariadb")
def test_a_copy_with_old_rows_is_refused_and_a_sequence_becomes_a_counter(daemon, server, target):
    script = """USE test; CREATE SEQUENCE s START 50 NOCACHE;
        CREATE TABLE t (id INT PRIMARY KEY DEFAULT nextval(s), n INT); INSERT INTO t (n) VALUES (1); DO nextval(s)"""
    make_copy(daemon, target, script, "--sql_keep=history")
    assert "sql_keep=current" in cutover(daemon, target, "--sql_keep=history", status=1)
    assert "sql_keep=current" in cutover(daemon, target, status=1)

    target.reset()
    copy_to_end(daemon, target, "--snapshot=initial")
    assert "test: the sequence `s`" in cutover(daemon, target)
    assert as_application(target, "INSERT INTO {t} (n) VALUES (2)")
    assert target.texts("t", "id,n") == ["50,1", "52,2"]
