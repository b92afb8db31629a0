"""rowcast apply on messages that name no key, as a file with default options has them."""

import json
import random
from collections import Counter

import pytest
from steps import subcommand, verify
from test_apply import apply, quick_on, record
from test_apply_gaps import following

from rig import wait_for

pytestmark = pytest.mark.flavors("8.4")
TABLES = """USE test; CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9), price DECIMAL(6,2), ratio DOUBLE, doc JSON);
    INSERT INTO t VALUES (1, 'one', 1.50, 0.1, '{"b": 1, "a": [2]}'), (2, 'thé', 20, 1e-20, NULL),
    (3, NULL, 0, 3, '{}');
    CREATE TABLE bag (a INT); INSERT INTO bag VALUES (1), (1), (2); INSERT INTO bag VALUES (2);
    UPDATE t SET name = 'uno' WHERE id = 1"""


def bootstrap(daemon, *requests, flags=()):
    daemon.start(flags)
    daemon.catch_up()
    for request in requests:
        subcommand(daemon, "bootstrap", *request)
    daemon.catch_up()
    assert daemon.stop() == 0


@quick_on("postgresql")
def test_each_row_is_there_once_after_any_bootstrap(daemon, server, target):
    record(daemon, server, TABLES)
    apply(daemon, daemon.output, target)
    server.sql("USE test; SET sql_log_bin = 0; INSERT INTO t (id) VALUES (4); INSERT INTO bag VALUES (1), (3)")
    bootstrap(daemon, ["--table=test.t", "--where=id IN (2, 4)"], ["--table=test.bag", "--where=a = 1"])
    apply(daemon, daemon.output, target)
    assert (target.texts("t", "id"), target.texts("bag", "a")) == (list("1234"), list("11122"))
    bootstrap(daemon, ["--table=test.t"], ["--table=test.bag"])
    apply(daemon, daemon.output, target)
    assert (target.texts("t", "id"), target.texts("bag", "a")) == (list("1234"), list("111223"))


@pytest.mark.parametrize("layout", ["debezium", "avro"])
@pytest.mark.long
def test_a_bootstrap_adds_only_what_is_missing_in_other_layouts(daemon, server, targets, layout):
    target, flags = targets.clean("sqlite"), [f"--output_format={layout}"]
    record(daemon, server, TABLES, *flags)
    for _ in range(2):
        bootstrap(daemon, ["--table=test.t", "--where=id = 2"], ["--table=test.bag"], flags=flags)
        apply(daemon, daemon.output, target)
        assert (target.texts("t", "id"), target.texts("bag", "a")) == (list("123"), list("1122"))


@pytest.mark.parametrize(
    "target,layout",
    [*((each, "maxwell") for each in ("postgresql", "clickhouse")), ("sqlite", "debezium"), ("sqlite", "canal")],
    indirect=["target"],
)
def test_what_the_producer_repeats_is_applied_once(daemon, server, target, layout):
    record(daemon, server, TABLES + "; DELETE FROM bag WHERE a = 2 LIMIT 1", f"--output_format={layout}")
    lines = [line + "\n" for line in daemon.lines() if '"ddl"' not in line]
    for repeat in lines[1:], lines[-2:], lines:
        with daemon.output.open("a") as file:
            file.writelines(repeat)
        apply(daemon, daemon.output, target)
        assert target.texts("t", "id,name") == ["1,uno", "2,thé", "3,NULL"]
        assert target.texts("bag", "a") == list("112")


@quick_on("sqlite", "mysql", "clickhouse")
def test_rows_are_found_after_columns_have_come_and_gone_unannounced(daemon, server, target):
    table = "CREATE TABLE t (id INT PRIMARY KEY, gone INT); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4)"
    changes = "ALTER TABLE t ADD a INT DEFAULT 5; UPDATE t SET a = 6 WHERE id < 3; ALTER TABLE t ADD b INT DEFAULT 7"
    record(daemon, server, f"USE test; {table}; {changes}; DELETE FROM t WHERE id IN (1, 3)")
    apply(daemon, daemon.output, target)
    assert target.texts("t", "id,a") == ["2,6", "4,NULL"]
    if target.kind != "clickhouse":  # There a row is cancelled only by one that has all its columns.
        server.query("ALTER TABLE t DROP gone")
    bootstrap(daemon, ["--table=test.t"])
    apply(daemon, daemon.output, target)
    assert target.texts("t", "id,a,b") == ["2,6,7", "4,5,7"]


def test_equal_rows_of_a_compressed_transaction_all_arrive(daemon, server, targets):
    target, insert = targets.clean("sqlite"), "INSERT INTO bag VALUES (1);"
    statements = (
        f"USE test; CREATE TABLE bag (a INT); SET binlog_transaction_compression = 1; BEGIN; {insert * 9} COMMIT"
    )
    record(daemon, server, statements, "--output_format=debezium")
    apply(daemon, daemon.output, target)
    assert "the copy is equal" in verify(daemon, target)


def history(chance):
    """The lines of a producer that crashes and bootstraps, and the table that it ends with.

    The table has rows from before the first line, which only the last bootstrap is sure to bring.
    """
    table, lines, since_checkpoint = [chance.randrange(4) for _ in range(12)], [], []

    def line(kind, **members):
        return json.dumps({"database": "test", "table": "t", "type": kind, "ts": 1 + len(lines) // 7, **members}) + "\n"

    def change():
        old, new = chance.choice(table or [None]), chance.randrange(4)
        kind = chance.choices(["insert", "update", "delete", "truncate"], [24, 12, 12, 1])[0] if table else "insert"
        if kind in ("update", "delete"):
            table.remove(old)
        if kind in ("update", "insert"):
            table.append(new)
        if kind == "truncate":
            table.clear()
        members = {"data": {"a": old if kind == "delete" else new}} | ({"old": {"a": old}} if kind == "update" else {})
        lines.append(line(kind, xid=len(lines), commit=True, **members))
        since_checkpoint.append(lines[-1])

    def snapshot(values):
        since_checkpoint.clear()
        lines.append(line("bootstrap-start", data={}))
        for value in values:
            for _ in range(table.count(value)):
                lines.append(line("bootstrap-insert", data={"a": value}))
        lines.append(line("bootstrap-complete", data={}))

    for step in range(120):
        change()
        if chance.random() < 0.1:
            lines += since_checkpoint[chance.randrange(len(since_checkpoint)) :]
        if step == 30:
            snapshot(range(4))
        elif chance.random() < 0.1:
            snapshot(chance.sample(range(4), chance.randint(1, 4)))
    return lines, table


def live(target, columns):
    """Below zero for a row that ClickHouse has cancelled more often than it has had it."""
    if target.kind != "clickhouse":
        return Counter(target.texts("t", columns))
    counts = Counter()
    for *values, mark in target.query(f"SELECT {columns}, _deleted FROM test.t FINAL"):
        counts[",".join("NULL" if each is None else each for each in values)] += 1 - 2 * int(mark)
    return counts


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("target", ["sqlite", "clickhouse"], indirect=True)
def test_random_repeats_and_bootstraps_through_restarts(daemon, target, seed):
    chance = random.Random(seed)
    lines, table = history(chance)
    for end in [*sorted(chance.sample(range(10, len(lines)), 8)), len(lines)]:
        daemon.output.write_text("".join(lines[:end]))
        apply(daemon, daemon.output, target, f"--sql_batch_size={chance.randint(1, 40)}")
        assert not -live(target, "a")
    assert live(target, "a") == Counter(map(str, table))


def send(daemon, kind, old=None, **data):
    message = {"database": "test", "table": "t", "type": kind, "data": data} | ({"old": old} if old else {})
    with daemon.output.open("a") as file:
        file.write(json.dumps(message) + "\n")


def send_bootstrap(daemon, *rows):
    send(daemon, "bootstrap-start")
    for row in rows:
        send(daemon, "bootstrap-insert", **row)
    send(daemon, "bootstrap-complete")


@quick_on("clickhouse")
def test_a_change_to_a_row_that_the_copy_never_had_takes_no_later_row(daemon, target):
    send(daemon, "update", {"v": 0}, id=1, v=1)
    send(daemon, "delete", id=2, v=0)
    send_bootstrap(daemon, {"id": 1, "v": 1})
    send(daemon, "update", {"v": 1}, id=1, v=0)
    send(daemon, "insert", id=2, v=0)
    apply(daemon, daemon.output, target)
    assert live(target, "id,v") == Counter(["1,0", "2,0"])
    if target.kind == "clickhouse":  # As after a kill between the rows and their position.
        target.query(
            "INSERT INTO rowcast_checkpoint SELECT name, '', turn + 1, _version + 1, 0 FROM rowcast_checkpoint FINAL"
            " WHERE name LIKE 'input:%' OR name LIKE 'count:%'"
        )
        apply(daemon, daemon.output, target)
        assert live(target, "id,v") == Counter(["1,0", "2,0"])


def test_clickhouse_rows_from_elsewhere_are_cancelled_and_stray_cancels_take_none(daemon, targets):
    target = targets.clean("clickhouse")
    send(daemon, "insert", a=1)
    apply(daemon, daemon.output, target)
    target.query("INSERT INTO test.t VALUES (2, 2, 1), (2, 4, 1), (3, 6, 1)")
    send(daemon, "insert", a=2)
    send_bootstrap(daemon, {"a": 3})
    with following(daemon, target):
        assert wait_for(lambda: live(target, "a") == Counter("123"))
        target.query("INSERT INTO test.t VALUES (4, 9, 0)")
        send(daemon, "update", {"a": 4}, a=5)
        assert wait_for(lambda: live(target, "a") == Counter("1235"))


@quick_on("clickhouse", "mysql")
@pytest.mark.parametrize("values", [[["a", "b"], ["c"], []], [{"a": 1}, ["a"], "a"], [-0.0, 1e-7, 2.5]])
def test_a_value_has_one_form_in_every_run(daemon, target, values):
    rows = [{"id": n, "c": value} for n, value in enumerate(values)]
    for row in rows:
        send(daemon, "insert", **row)
    apply(daemon, daemon.output, target)
    send_bootstrap(daemon, *rows)
    apply(daemon, daemon.output, target)
    assert live(target, "id") == Counter("012")
    for row in rows:
        send(daemon, "delete", **row)
    apply(daemon, daemon.output, target)
    assert live(target, "id,c") == Counter()


def test_a_long_bootstrap_goes_on_after_a_restart(daemon, targets):
    def lines(kind, count):
        head = {"database": "test", "table": "t", "type": kind, "ts": 1}
        return [json.dumps(head | {"xid": 1, "xoffset": n, "data": {"a": n % 1500}}) + "\n" for n in range(count)]

    target = targets.clean("sqlite")
    whole = 2 * lines("insert", 3000) + lines("bootstrap-start", 1) + lines("bootstrap-insert", 3100)
    for end in 3500, 8000, len(whole):
        daemon.output.write_text("".join(whole[:end]))
        apply(daemon, daemon.output, target)
    assert Counter(map(int, target.texts("t", "a"))) == Counter(n % 1500 for n in range(3100))
