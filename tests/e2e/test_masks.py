"""No clear value of a masked column gets out, and a mask that cannot hold stops rowcast."""

import hmac
import json
import re
import signal

import pytest
from steps import copy_flags, copy_to_end, refusal, run_to_end, subcommand, verify
from test_apply import apply, quick_on, record

from rig import wait_for

pytestmark = pytest.mark.flavors("8.4")
# Each clear value has this in it, but for the two characters that a truncation keeps.
MARKER = re.compile(rb"secret|7770\d{3}")
TABLES = """USE test; ALTER DATABASE test CHARSET utf8mb4;
    CREATE TABLE users (email VARCHAR(40) PRIMARY KEY, name VARCHAR(20) DEFAULT 'secret default', ssn INT,
        city VARCHAR(20), note TEXT, n INT);
    CREATE TABLE orders (id INT PRIMARY KEY, email VARCHAR(40),
        FOREIGN KEY (email) REFERENCES users (email) ON DELETE CASCADE ON UPDATE CASCADE);
    INSERT INTO users VALUES ('a@secret', 'secret A', 7770001, 'Zürich secret', 'secret', 1),
        ('b@secret', NULL, 7770002, '', 'secret', 2), ('c@secret', 'secret C', NULL, NULL, NULL, 3);
    INSERT INTO orders VALUES (1, 'a@secret'), (2, 'b@secret'), (3, 'B@secret'), (4, 'c@secret')"""
CHANGES = """USE test; SET binlog_rows_query_log_events = ON;
    UPDATE users SET email = 'd@secret', city = 'Århus secret', ssn = 7770003 WHERE n = 1;
    DELETE FROM users WHERE n = 2; ALTER TABLE users ADD phone INT NOT NULL DEFAULT 7770004;
    CREATE TABLE _users_gho LIKE users; INSERT INTO _users_gho SELECT * FROM users; DROP TABLE _users_gho;
    INSERT INTO users (email, n) VALUES ('e@secret', 5)"""
MASKS = [
    "--mask=test.*.EMAIL = hash, test.users.name = redact, test.users.ssn = null, test.users.city = truncate:2,"
    " test.users.note = drop, test./^users$/.phone = hash",
    "--mask_key=pepper",
]
FORMATS = {
    "maxwell": ["--output_ddl=true", "--output_row_query=true", "--output_primary_keys=true", "--output_records=true"],
    "debezium": ["--debezium.include.query=true", "--output_records=true"],
    "canal": ["--output_ddl=true", "--output_records=true"],
    "avro": ["--output_ddl=true"],
}


def hashed(text):
    return hmac.new(b"pepper", str(text).encode(), "sha256").hexdigest()


@pytest.mark.parametrize("name", FORMATS)
def test_no_format_shows_a_clear_value(server, daemon, name):
    flags = [*MASKS, f"--output_format={name}", *FORMATS[name], "--filter=exclude: sync.*"]
    server.sql(TABLES)
    run_to_end(daemon, *flags, "--snapshot=initial")
    server.sql(CHANGES)
    run_to_end(daemon, *flags)
    assert (daemon.folder / "rowcast-state").stat().st_mode & 0o077 == 0
    output = daemon.output.read_bytes()
    assert MARKER.findall(output + daemon.log.read_bytes()) == []
    for text in hashed("a@secret"), hashed("d@secret"), hashed(7770004), "***", "Zü", "År":
        assert text.encode() in output


def test_a_script_and_a_dump_get_the_masked_values(server, daemon):
    server.sql(TABLES)
    (daemon.folder / "copy.js").write_text("function process_row(row) { row.data.put('seen', row.data.get('city')) }")
    (daemon.folder / "masks.yaml").write_text("mask:\n  test.users.city: truncate:2\n  test.users.ssn: null\n")
    done = subcommand(daemon, "dump", "--table=test.users", "--config=masks.yaml", "--javascript=copy.js")
    rows = [json.loads(line)["data"] for line in done.stdout.splitlines()[1:-1]]
    assert [(row["seen"], row["ssn"]) for row in rows] == [("Zü", None), ("", None), (None, None)]


@quick_on("postgresql", "clickhouse")
@pytest.mark.parametrize("keep", ["current", pytest.param("history", marks=pytest.mark.long)])
def test_a_copy_follows_cascades_and_migrations_over_masked_columns(server, daemon, target, keep):
    flags = [*MASKS, f"--sql_keep={keep}"]
    server.sql(TABLES)
    copy_to_end(daemon, target, *flags, "--snapshot=initial")
    server.sql(CHANGES)
    copy_to_end(daemon, target, *flags, "--snapshot=initial")
    assert "the copy is equal" in verify(daemon, target, *flags)
    rows = target.select("users", ["email", "name", "ssn", "city", "phone"])
    assert (hashed("d@secret").encode(), b"***", None, "År".encode(), hashed(7770004).encode()) in rows
    assert MARKER.findall(repr(target.query(f"SELECT * FROM {target.place('users')}")).encode()) == []
    assert MARKER.findall(daemon.log.read_bytes()) == []

    server.sql("USE test; SET sql_log_bin = 0; UPDATE users SET city = 'Bern secret' WHERE n = 3")
    found = verify(daemon, target, *flags, status=3)
    assert f"email={hashed('c@secret')} differs in city" in found
    verify(daemon, target, *flags, "--repair")
    verify(daemon, target, *flags)


def test_the_copys_own_records_show_no_default_and_no_key_of_a_running_snapshot(server, daemon, targets):
    target = targets.clean("sqlite")
    server.sql(TABLES)
    daemon.start([*copy_flags(target), *MASKS, "--snapshot=initial", "--snapshot_rows_per_second=1"])
    assert wait_for(lambda: "Starting the snapshot of `test`.`users`" in daemon.log_text()), daemon.last_words()
    assert wait_for(lambda: target.query("SELECT 1 FROM sqlite_master WHERE name = 'users'"))
    assert wait_for(lambda: target.query("SELECT 1 FROM users"))
    assert daemon.stop() == 0
    assert MARKER.findall(target.path.read_bytes()) == []
    copy_to_end(daemon, target, *MASKS, "--snapshot=initial")
    verify(daemon, target, *MASKS)
    server.sql("USE test; ALTER TABLE users ADD m INT AS (n + 1); DROP TABLE orders, users")
    copy_to_end(daemon, target, *MASKS)
    assert MARKER.findall(target.path.read_bytes()) == []


def test_a_rule_may_name_a_table_that_the_filter_excludes(server, daemon):
    server.sql(TABLES)
    for _ in range(2):
        run_to_end(daemon, *MASKS, "--snapshot=initial", "--filter=exclude: *.*, include: test.orders")
    assert hashed("a@secret") in daemon.output.read_text()


def test_apply_masks_clear_messages(server, daemon, targets):
    target = targets.clean("sqlite")
    record(daemon, server, TABLES, "--output_ddl=true", "--filter=exclude: sync.*")
    apply(daemon, daemon.output, target, *MASKS)
    assert MARKER.findall(repr(target.query("SELECT * FROM users")).encode()) == []
    assert "the copy is equal" in verify(daemon, target, *MASKS)


def whole_tables(target):
    names = "users", "orders", "users_dropped_1"
    return repr([target.query(f"SELECT * FROM {target.place(name)}") for name in names])


@pytest.mark.parametrize("keep", ["current", "history"])
@quick_on("sqlite", "postgresql", also=["chdb"])
def test_a_new_mask_replaces_the_values_in_a_copy_and_its_history(server, daemon, target, keep):
    flags = ["--snapshot=initial", f"--sql_keep={keep}"]
    first_mask = ["--mask=test.users.name = redact"]
    server.sql("USE test; CREATE TABLE users (id INT PRIMARY KEY, email TEXT, name TEXT, gone INT)")
    server.query("INSERT INTO users VALUES (1, 'old@secret', 'secret', 1)")
    copy_to_end(daemon, target, *flags)
    server.sql(f"DROP TABLE test.users; {TABLES}")
    copy_to_end(daemon, target, *flags)
    copy_to_end(daemon, target, *flags, *first_mask)
    server.sql(CHANGES.replace("CREATE TABLE _users_gho", "-- "))
    copy_to_end(daemon, target, *flags, *first_mask)
    assert MARKER.search(whole_tables(target).encode())
    if target.kind == "postgresql":
        target.query("CREATE VIEW test.numbers AS SELECT email, ssn FROM test.users")

    daemon.program += "-failpoints"
    for failpoint in "sql-ddl-step:2", "sql-ddl-step:6", "sql-ddl-step:3":
        daemon.start([*copy_flags(target), *flags, *MASKS, "--stop_at_end"], {"ROWCAST_FAILPOINT": failpoint})
        assert daemon.wait() == -signal.SIGKILL, daemon.last_words()
    copy_to_end(daemon, target, *flags, *MASKS)
    assert MARKER.findall(whole_tables(target).encode()) == []
    assert (hashed("a@secret") in whole_tables(target)) == (keep == "history") or target.kind == "clickhouse"
    server.query("DELETE FROM users WHERE n = 3")
    copy_to_end(daemon, target, *flags, *MASKS)
    assert "the copy is equal" in verify(daemon, target, *flags[1:], *MASKS)
    if target.kind == "sqlite":
        assert MARKER.findall(target.path.read_bytes()) == []
    if target.kind == "postgresql":
        assert (hashed("d@secret"), None) in target.query("SELECT email::text, ssn FROM test.numbers")


def test_a_copy_under_another_secret_or_a_lifted_mask_is_refused(server, daemon, targets):
    target = targets.clean("sqlite")
    server.sql(TABLES)
    copy_to_end(daemon, target, "--snapshot=initial", "--mask=test.users.name = hash", MASKS[1])
    for rules, secret in ("test.users.name = hash", "salt"), ("test.users.note = hash", "pepper"):
        assert "drop that table" in refusal(daemon, *copy_flags(target), f"--mask={rules}", f"--mask_key={secret}")
    target.query("DROP TABLE users")
    copy_to_end(daemon, target, "--snapshot=initial", "--mask=test.users./name|note/ = redact")
    assert target.texts("users", "note") == ["***", "***", "NULL"]


@pytest.mark.parametrize(
    "rules,cause",
    [
        ("test.users.mail = redact", "matches no column of `test`.`users`"),
        ("test.user.name = redact", "no such table"),
        ("test.users.email = truncate:3", "would merge rows"),
        ("test.users.name = hash", "Set mask_key"),
        ("test.users.name = scramble", "an action is drop"),
        ("users.name = redact", "mask has a mistake"),
        ("test.sums.a = redact", "is computed from"),
    ],
)
def test_a_rule_that_cannot_hold_is_an_error_at_the_start_and_in_check(server, daemon, rules, cause):
    server.sql(TABLES + "; CREATE TABLE sums (a INT, b INT AS (a + 1))")
    assert cause in refusal(daemon, f"--mask={rules}")
    done = subcommand(daemon, "check", f"--mask={rules}", status=1)
    assert cause in done.stdout + done.stderr


def test_a_misspelt_table_is_noticed_before_the_rows_of_an_old_position_and_of_a_dump(server, daemon):
    position, rule = server.position(), "--mask=test.user.name = redact"
    server.sql(TABLES)
    assert "no such table" in refusal(daemon, rule, f"--init_position={position}")
    assert daemon.lines() == []
    for source in f"--from={position}", "--table=test.users":
        done = subcommand(daemon, "dump", source, rule, status=1)
        assert "no such table" in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    "change,cause",
    [
        ("ALTER TABLE t RENAME COLUMN phone TO tel", "would lose its mask"),
        ("RENAME TABLE t TO u", "would lose its mask"),
        ("CREATE TABLE _t_gho LIKE t; ALTER TABLE _t_gho CHANGE phone tel INT", "would lose its mask"),
        ("ALTER TABLE t ADD next INT AS (phone + 1); UPDATE t SET phone = 7770002", "is computed from"),
    ],
)
def test_a_schema_change_that_would_show_a_value_stops_until_the_rule_covers_it(server, daemon, change, cause):
    server.query("CREATE TABLE t (id INT PRIMARY KEY, phone INT)")
    flags = ["--filter=exclude: test./_gho$/", "--stop_at_end=true"]
    run_to_end(daemon, "--mask=test.t.phone = redact")
    server.sql(f"USE test; INSERT INTO t VALUES (1, 7770001); {change}")
    for _ in range(2):
        assert cause in refusal(daemon, *flags, "--mask=test.t.phone = redact")
    run_to_end(daemon, flags[0], "--mask=test./^[tu]$/./^(phone|tel|next)$/ = redact")
    assert daemon.messages()[0]["data"] == {"id": 1, "phone": "***"}
    assert MARKER.findall(daemon.output.read_bytes()) == []


def test_check_says_what_each_column_becomes(server, daemon):
    server.sql(TABLES)
    printed = subcommand(daemon, "check", "--mask=test.users.email = hash", MASKS[1]).stdout
    assert "`test`.`users`: `email` = hash, `name` = clear" in printed
    assert "`test`.`orders`.`email` has no mask" in printed
