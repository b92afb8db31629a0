"""What exclude_columns hides stays out of a copy, and no password is shown."""

import hmac
import json
import subprocess

import pytest
from steps import copy_flags, copy_to_end, refusal, verify
from test_apply import apply, maxwell, quick_on, record

pytestmark = pytest.mark.flavors("8.4")
PEOPLE = """USE test; CREATE TABLE t (land INT, ssn INT, name VARCHAR(9), PRIMARY KEY (land, ssn));
    INSERT INTO t VALUES (1, 7770001, 'same'), (1, 7770002, 'same'), (1, 7770003, 'other')"""
CHANGES = """USE test; ALTER TABLE t ADD n INT DEFAULT 5; RENAME TABLE t TO u; RENAME TABLE u TO t;
    UPDATE t SET ssn = 7770004 WHERE ssn = 7770001; DELETE FROM t WHERE ssn = 7770003"""
HIDDEN = ["--exclude_columns=SSN", "--mask_key=secret"]


def hashed(*numbers):
    return sorted(hmac.new(b"secret", str(each).encode(), "sha256").hexdigest() for each in numbers)


@quick_on("mysql")
def test_an_excluded_column_of_the_key_is_hashed(daemon, server, target):
    server.sql(PEOPLE)
    assert "mask_key" in refusal(daemon, *copy_flags(target), "--snapshot=initial", HIDDEN[0])
    copy_to_end(daemon, target, "--snapshot=initial", *HIDDEN)
    assert target.texts("t", "ssn") == hashed(7770001, 7770002, 7770003)
    server.sql(CHANGES)
    copy_to_end(daemon, target, *HIDDEN)
    assert target.texts("t", "ssn") == hashed(7770002, 7770004)
    assert "copied again" not in daemon.log_text()
    assert "the copy is equal" in verify(daemon, target, *HIDDEN)

    server.sql("USE test; SET sql_log_bin = 0; UPDATE t SET ssn = 7770005 WHERE ssn = 7770002")
    assert "777" not in verify(daemon, target, *HIDDEN, status=3)
    verify(daemon, target, *HIDDEN, "--repair")
    server.query("DELETE FROM t WHERE ssn = 7770004")
    for other in [HIDDEN[0], "--mask_key=another"], [HIDDEN[0], "--clear_keys"], []:
        assert "another mask_key" in refusal(daemon, *copy_flags(target), *other)
    copy_to_end(daemon, target, *HIDDEN)
    assert target.texts("t", "ssn") == hashed(7770005)


def test_clear_keys_keeps_it_readable(daemon, server, targets):
    target, flags = targets.clean("sqlite"), ["--exclude_columns=test.t.ssn,name", "--clear_keys"]
    server.sql(PEOPLE)
    copy_to_end(daemon, target, "--snapshot=initial", *flags)
    assert target.query("SELECT * FROM t") == [(1, 7770001), (1, 7770002), (1, 7770003)]
    assert "the copy is equal" in verify(daemon, target, *flags)


def test_a_copy_that_was_made_without_that_key_goes_on_without_it(daemon, server, targets):
    target = targets.clean("sqlite")
    target.query("CREATE TABLE t (land integer, name text)")
    server.sql(PEOPLE)
    copy_to_end(daemon, target, "--snapshot=initial", HIDDEN[0])
    server.sql(CHANGES)
    copy_to_end(daemon, target, HIDDEN[0])
    assert target.query("SELECT * FROM t") == [(1, b"same", 5)] * 2
    assert "the copy is equal" in verify(daemon, target, HIDDEN[0])


def test_a_key_in_which_rows_would_merge_is_refused(daemon, server, targets):
    target = targets.clean("sqlite")
    target.query("CREATE TABLE t (land integer PRIMARY KEY, name text)")
    server.sql(PEOPLE)
    assert "would merge" in refusal(daemon, *copy_flags(target), "--snapshot=initial", *HIDDEN)


@pytest.mark.parametrize("kind", ["sqlite", "mysql"])
@pytest.mark.parametrize("ddl", ["false", "true"])
def test_apply_hashes_as_the_daemon_does(daemon, server, targets, kind, ddl):
    target = targets.clean(kind)
    for statements in PEOPLE, CHANGES:
        record(daemon, server, statements, "--output_primary_key_columns", f"--output_ddl={ddl}")
        apply(daemon, daemon.output, target, *HIDDEN)
    assert target.texts("t", "ssn") == hashed(7770002, 7770004)


def test_an_excluded_value_reaches_no_dead_letter_or_error(daemon, targets):
    target = targets.clean("sqlite")
    target.query("CREATE TABLE t (id integer PRIMARY KEY CHECK (id < 9), ssn integer)")
    lines = [maxwell("insert", id=9, ssn=7770001), maxwell("insert", id=1, ssn="x7770002"), '{"ssn":7770003']
    daemon.output.write_text("\n".join(lines))
    log = apply(daemon, daemon.output, target, *HIDDEN, "--dead_letter_file=dead").stderr
    letters = [json.loads(line) for line in (daemon.folder / "dead").read_text().splitlines()]
    assert [(each["text"], each["base64"]) for each in letters] == [("", "")] * 3
    assert "777000" not in log + str(letters)


LOGINS = [
    "u:hunter2@127.0.0.1:1/d",
    "//u:hunter2@127.0.0.1:1/d",
    "{}:/u:hunter2@127.0.0.1:1/d",
    "{}//u:hunter2@127.0.0.1:1/d",
    "{}x://u:hunter2@127.0.0.1:1/d",
    *(f"{{}}://localhost:1{sign}hunter2@127.0.0.1:1/d" for sign in ["/", "?", "#", ":", "@", "?a=", "?sslmode="]),
    "{}://u:a@127.0.0.1:1/hunter2@127.0.0.1:1/d",
    "{}://u:hunter2@127.0.0.1:x/d",
    *(
        f"{{}}://127.0.0.1:1/d{sign}password=hunter2"
        for sign in ["?", "&", ";", " ", "?sslmode=require;", "?ssl=true?"]
    ),
]
MORE_SQL_LOGINS = [
    "{}://u:hunter2:127.0.0.1:1/d",
    "{}://u:hunter2%40127.0.0.1:1/d",
    "{}://127.0.0.1:1/d?password=a&hunter2",
    "{}://127.0.0.1:1/d?password:hunter2",
    "{}://127.0.0.1:1/d?pwd=hunter2",
]


@pytest.mark.parametrize(
    "option,scheme",
    [
        *(("sql_url", each) for each in ("mysql", "postgresql", "clickhouse")),
        ("jdbcUrl", "jdbc:postgresql"),
        ("input", "kafka"),
        ("input", "pulsar"),
        ("pulsar_url", "pulsar"),
    ],
)
def test_no_mistyped_url_shows_its_password(daemon, option, scheme):
    command = {
        "input": ["apply", "--sql_url=sqlite:copy.db"],
        "pulsar_url": [*daemon.server.login_flags(), "--producer=pulsar", "--stop_at_end"],
    }.get(option, ["apply", f"--input={daemon.output}"])
    for url in LOGINS + MORE_SQL_LOGINS * (option in ("sql_url", "jdbcUrl")):
        flags = [*command, f"--{option}={url.format(scheme)}", "--log_level=debug"]
        done = subprocess.run([daemon.program, *flags], cwd=daemon.folder, capture_output=True, timeout=60, check=False)
        assert done.returncode == 1 and b"hunter2" not in done.stderr + done.stdout, url
