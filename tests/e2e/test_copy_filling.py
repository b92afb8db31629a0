"""Which tables and rows a SQL copy is given, so that it equals its source with no repair."""

import random
import shutil
import signal
import threading
from contextlib import ExitStack, closing, contextmanager

import pytest
from steps import MINIMAL_LOGIN, add_minimal_account, copy_flags, run_to_end, subcommand, tool

from rig import Daemon, Server, wait_for

pytestmark = pytest.mark.flavors("mariadb")
INITIAL = "--snapshot=initial"


def only(*kinds):
    return pytest.mark.parametrize("target", kinds, indirect=True)


def with_target(target, flags):
    """A filter among the flags takes the place of the usual one."""
    has_filter = any(flag.startswith("--filter") for flag in flags)
    return [*(flag for flag in copy_flags(target) if not (has_filter and flag.startswith("--filter"))), *flags]


def copy_to_end(daemon, target, *flags):
    run_to_end(daemon, *with_target(target, flags))


def source_texts(server, table, columns, condition="TRUE"):
    rows = server.query(f"SELECT {columns} FROM {table} WHERE {condition}")
    return sorted(",".join("NULL" if each is None else str(each) for each in row) for row in rows)


def assert_equal(server, target, table, columns, condition="TRUE"):
    assert target.texts(table, columns) == source_texts(server, table, columns, condition)


def make_tables(server, *names):
    for name in names:
        server.query(f"CREATE TABLE {name} (id INT PRIMARY KEY, state VARCHAR(9), n INT)")
        server.query(f"INSERT INTO {name} VALUES (1, 'live', 0), (2, 'draft', 0), (3, 'live', 0), (4, 'held', 0)")


def snapshots_of_run(daemon, target, *flags):
    """The tables that one run reads."""
    logged = len(daemon.log_text())
    copy_to_end(daemon, target, *flags)
    lines = daemon.log_text()[logged:].splitlines()
    return sorted(line.split("`")[3] for line in lines if "Starting the snapshot" in line)


def test_only_the_tables_that_the_copy_lacks_are_filled(daemon, server, target):
    make_tables(server, "stays", "joins", "returns", "widens", "dropped", "renamed")
    narrow = "--filter=exclude: sync.*, exclude: test.joins, exclude: test.widens.state = draft"
    assert snapshots_of_run(daemon, target, INITIAL, narrow) == ["dropped", "renamed", "returns", "stays", "widens"]
    server.sql("USE test; RENAME TABLE renamed TO moved; UPDATE returns SET n = 1")
    make_tables(server, "created")
    assert snapshots_of_run(daemon, target, narrow + ", exclude: test.returns") == []

    target.query(f"DROP TABLE {target.place('dropped')}")
    server.sql("USE test; UPDATE joins SET n = 2 WHERE id = 1; UPDATE dropped SET n = 2 WHERE id = 1")
    assert snapshots_of_run(daemon, target, INITIAL) == ["dropped", "joins", "returns", "widens"]
    for name in ("stays", "joins", "returns", "widens", "dropped", "moved", "created"):
        assert_equal(server, target, name, "id,state,n")
    assert snapshots_of_run(daemon, target, INITIAL) == []


@only("sqlite")
def test_a_later_run_makes_up_for_a_first_one_without_the_option(daemon, server, target):
    make_tables(server, "t")
    copy_to_end(daemon, target)
    server.query("UPDATE t SET n = 1 WHERE id = 1")
    copy_to_end(daemon, target)
    shutil.rmtree(daemon.folder / "rowcast-state")
    copy_to_end(daemon, target, INITIAL)
    assert_equal(server, target, "t", "id,state,n")


@only("sqlite")
def test_a_column_that_is_no_longer_excluded_is_filled(daemon, server, target):
    make_tables(server, "idle", "busy")
    copy_to_end(daemon, target, INITIAL, "--exclude_columns=state")
    server.query("UPDATE busy SET n = 1 WHERE id = 1")
    copy_to_end(daemon, target, INITIAL)
    for name in ("idle", "busy"):
        assert_equal(server, target, name, "id,state,n")


def test_a_table_that_is_dropped_under_the_daemon_is_filled_again(daemon, server, target):
    make_tables(server, "idle", "busy")
    daemon.start([*copy_flags(target), INITIAL])

    def has_all(name):
        try:
            return target.texts(name, "id,n") == source_texts(server, name, "id,n")
        except target.errors:
            return False

    server.query("UPDATE busy SET n = 1 WHERE id = 1")
    assert wait_for(lambda: has_all("idle") and has_all("busy"), pause=0.1), daemon.last_words()
    target.query(f"DROP TABLE {target.place('busy')}")
    server.query("UPDATE busy SET n = 2 WHERE id = 1")
    assert wait_for(lambda: has_all("busy"), pause=0.1), daemon.last_words()
    target.query(f"DROP TABLE {target.place('idle')}")
    assert wait_for(lambda: has_all("idle"), pause=0.1), daemon.last_words()


RULES = "--filter=exclude: sync.*, exclude: test.*.state = draft, exclude: test.two.n = 9"
CROSSINGS = """UPDATE {0} SET state = 'draft' WHERE id = 1; UPDATE {0} SET state = 'live' WHERE id = 2;
    UPDATE {0} SET id = 12 WHERE id = 2; UPDATE {0} SET n = 5; UPDATE {0} SET n = 9 WHERE id = 3;
    UPDATE {0} SET state = 'draft', id = 14 WHERE id = 4; DELETE FROM {0} WHERE id = 14;
    INSERT INTO {0} (id) VALUES (5); INSERT INTO {0} (id, state) VALUES (6, 'draft'), (7, 'draft');
    UPDATE {0} SET state = 'held' WHERE id = 3; UPDATE {0} SET id = 17, state = 'live' WHERE id = 7;"""


def make_ruled_tables(server):
    make_tables(server, "one", "two", "bag")
    server.query("ALTER TABLE bag DROP PRIMARY KEY")


def assert_ruled_tables(server, target):
    for name in ("one", "two", "bag"):
        condition = "NOT state <=> 'draft'" + (" AND NOT n <=> 9" if name == "two" else "")
        assert_equal(server, target, name, "id,state,n", condition)


@pytest.mark.parametrize("image", ["FULL", "MINIMAL"])
def test_rows_leave_and_enter_a_column_rule(daemon, server, target, image):
    make_ruled_tables(server)
    copy_to_end(daemon, target, INITIAL, RULES)
    server.sql(f"USE test; SET binlog_row_image = {image};" + "".join(map(CROSSINGS.format, ("one", "two", "bag"))))
    assert set(snapshots_of_run(daemon, target, RULES)) <= ({"bag"} if image == "MINIMAL" else set())
    assert_ruled_tables(server, target)
    subcommand(daemon, "verify", "--patience=0", *with_target(target, [RULES]))


@only("sqlite")
def test_a_partial_update_brings_no_row_past_a_rule_on_an_excluded_column(daemon, server, target):
    make_tables(server, "one")
    flags = [RULES, "--exclude_columns=state"]
    copy_to_end(daemon, target, INITIAL, *flags)
    server.sql("USE test; SET binlog_row_image = MINIMAL; UPDATE one SET n = 1; UPDATE one SET id = id + 10, n = 2")
    copy_to_end(daemon, target, *flags)
    assert_equal(server, target, "one", "id,n", "state <> 'draft'")


@only("sqlite", "clickhouse")
def test_apply_follows_rows_across_its_column_rule(daemon, server, target):
    messages = daemon.folder / "messages.jsonl"
    publish = ["--producer=file", f"--output_file={messages}", "--output_ddl=true"]
    apply = ["apply", f"--input={messages}", f"--sql_url={target.url}", RULES]
    run_to_end(daemon, *publish)
    make_ruled_tables(server)
    server.sql("USE test;" + "".join(map(CROSSINGS.format, ("one", "two", "bag"))))
    server.sql("USE test; SET binlog_row_image = MINIMAL; UPDATE one SET state = 'paid' WHERE id = 3")
    run_to_end(daemon, *publish)
    tool(daemon, *apply)
    assert_ruled_tables(server, target)

    server.sql("USE test; SET binlog_row_image = MINIMAL; UPDATE one SET state = 'live' WHERE id = 1")
    run_to_end(daemon, *publish)
    assert "may have crossed a column rule" in tool(daemon, *apply, status=1).stderr


BAGS = {"inno": "InnoDB", "isam": "MyISAM"}


@contextmanager
def constant_writes(server, image="FULL"):
    """Few values make many equal rows."""
    stop = threading.Event()
    failures = []

    def write(name):
        choice = random.Random(name)
        try:
            with closing(server.connect()) as connection, connection.cursor() as cursor:
                cursor.execute(f"SET binlog_row_image = {image}")
                while not stop.is_set():
                    a, b = choice.randrange(20), choice.randrange(20)
                    statements = [
                        f"INSERT INTO test.{name} (a, b) VALUES ({a}, 'v{b}')",
                        f"INSERT INTO test.{name} (a) VALUES ({a})",
                        f"UPDATE test.{name} SET a = {b} WHERE a = {a} LIMIT 1",
                        f"DELETE FROM test.{name} WHERE a = {a} LIMIT 2",
                    ]
                    cursor.execute(choice.choice(statements))
                    stop.wait(0.001)
        except Exception as failure:
            failures.append(failure)

    writers = [threading.Thread(target=write, args=[name]) for name in BAGS]
    for writer in writers:
        writer.start()
    try:
        yield
    finally:
        stop.set()
        for writer in writers:
            writer.join()
    assert failures == []


def make_bags(server):
    add_minimal_account(server)
    for name, engine in BAGS.items():
        server.query(f"CREATE TABLE {name} (a INT, b VARCHAR(9) DEFAULT 'none') ENGINE = {engine}")
        server.query(f"INSERT INTO {name} VALUES " + ",".join(f"({i % 20}, 'v{i % 7}')" for i in range(300)))


def fill_bags_under_writes(daemon, server, target, image):
    make_bags(server)
    flags = [*copy_flags(target), INITIAL, "--snapshot_rows_per_second=1000", *MINIMAL_LOGIN]
    with constant_writes(server, image):
        daemon.start(flags)
        assert wait_for(lambda: "Starting the snapshot of `test`.`isam`" in daemon.log_text()), daemon.last_words()
        daemon.stop(signal.SIGKILL)
        daemon.start(flags)
        assert wait_for(lambda: "initial snapshot is complete" in daemon.log_text(), 90), daemon.last_words()
    assert daemon.stop() == 0
    copy_to_end(daemon, target)
    for name in BAGS:
        assert_equal(server, target, name, "a,b")


@pytest.mark.flavors("8.4", "mariadb")
@only("sqlite", *(pytest.param(each, marks=pytest.mark.long) for each in ("postgresql", "mysql", "clickhouse")))
@pytest.mark.parametrize("image", ["FULL", pytest.param("MINIMAL", marks=pytest.mark.long)])
def test_a_table_without_a_key_is_exact_under_constant_writes(daemon, server, target, image):
    fill_bags_under_writes(daemon, server, target, image)


@pytest.mark.long
@only("sqlite")
@pytest.mark.parametrize("gtid_mode", ["ON", "OFF"])
def test_a_table_without_a_key_is_exact_with_and_without_gtids(program, tmp_path, target, gtid_mode):
    with ExitStack() as stack:
        server = stack.enter_context(Server("8.4", [f"--gtid-mode={gtid_mode}", "--enforce-gtid-consistency=ON"]))
        server.reset()
        fill_bags_under_writes(stack.enter_context(Daemon(program, server, tmp_path)), server, target, "FULL")


@only("sqlite")
def test_a_bootstrap_is_exact_in_a_copy_that_lacks_the_key_of_its_source(daemon, server, target):
    make_tables(server, "t")
    target.query("CREATE TABLE t (id integer, state text, n integer)")
    daemon.start([*copy_flags(target), INITIAL, "--snapshot_rows_per_second=5"])
    assert wait_for(lambda: "Starting the snapshot" in daemon.log_text()), daemon.last_words()
    server.sql("USE test; INSERT INTO t VALUES (9, 'new', 0); UPDATE t SET n = 1; DELETE FROM t WHERE id = 4")
    assert wait_for(lambda: "initial snapshot is complete" in daemon.log_text()), daemon.last_words()
    subcommand(daemon, "bootstrap", "--database=test", "--table=t")
    assert_equal(server, target, "t", "id,state,n")


@only("sqlite")
@pytest.mark.flavors("8.4", "mariadb")
@pytest.mark.parametrize("excluded", ["nothing", "hits", "/^hits_/"])
def test_a_merge_table_and_its_members_follow_each_other(daemon, server, target, excluded):
    flag = f"--filter=exclude: sync.*, exclude: test.{excluded}"
    names = {"nothing": ["hits", "hits_1", "hits_2"], "hits": ["hits_1", "hits_2"]}.get(excluded, ["hits"])
    server.sql("""USE test; CREATE TABLE hits_1 (id INT PRIMARY KEY, n INT) ENGINE = MyISAM;
        CREATE TABLE hits_2 LIKE hits_1; INSERT INTO hits_1 VALUES (1, 0), (2, 0); INSERT INTO hits_2 VALUES (1, 1)""")
    copy_to_end(daemon, target, INITIAL, flag)
    for statements in (
        """CREATE TABLE hits (id INT PRIMARY KEY, n INT) ENGINE = MERGE UNION = (hits_1, hits_2) INSERT_METHOD = LAST;
           INSERT INTO hits VALUES (3, 0)""",
        "DELETE FROM hits WHERE id = 2; UPDATE hits SET n = 7 WHERE id = 3",
        "INSERT INTO hits_1 VALUES (4, 0)",
        "TRUNCATE hits_2",
    ):
        server.sql(f"USE test; {statements}")
        copy_to_end(daemon, target, flag)
        for name in names:
            assert_equal(server, target, name, "id,n")
