"""merge puts shards into one table or topic, and what happens to one shard leaves the others alone."""

import random
import signal
import time
from contextlib import ExitStack

import pytest
from steps import MINIMAL_LOGIN, add_minimal_account, copy_flags, copy_to_end, refusal, run_to_end, subcommand, verify
from test_apply import LAYOUTS, apply, quick_on, record

from rig import Daemon, wait_for

pytestmark = pytest.mark.flavors("mariadb")
MERGE = r"--merge=test./^(orders|items|log)_\d$/ = shop.$1"
FLAGS = [MERGE, "--snapshot=initial"]
ONE, TWO, THREE = (f"maxwell/test.orders_{number}" for number in (1, 2, 3))


def shard(number):
    return f"""CREATE TABLE orders_{number} (id INT PRIMARY KEY, amount DECIMAL(6,1), note VARCHAR(10));
        CREATE TABLE items_{number} (id INT PRIMARY KEY, ord INT,
            FOREIGN KEY (ord) REFERENCES orders_{number} (id) ON DELETE CASCADE ON UPDATE CASCADE);
        INSERT INTO orders_{number} VALUES (1, {number}.5, 'a'), (2, 2, 'b'), (3, 3, 'c');
        INSERT INTO items_{number} VALUES (1, 1), (2, 2), (3, 3);"""


SHARDS = f"USE test; {shard(1)} {shard(2)}"


def follow(daemon, target, statements, *flags):
    daemon.server.sql(f"USE test; {statements}")
    copy_to_end(daemon, target, *FLAGS, *flags)
    assert "the copy is equal" in verify(daemon, target, MERGE, *flags)


def bootstrap(daemon, target, table, *flags):
    daemon.start([*copy_flags(target), *FLAGS, *flags])
    subcommand(daemon, "bootstrap", f"--table=test.{table}")
    assert daemon.stop() == 0, daemon.last_words()


def rows_of(target, source, columns="id", table="orders"):
    rows = target.texts(table, f"_source,{columns}", "shop")
    return [row.split(",", 1)[1] for row in rows if row.startswith(source + ",")]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_messages_keep_shards_apart_for_apply(server, daemon, targets, layout):
    changes = "SET foreign_key_checks = 0; DELETE FROM orders_1 WHERE id = 1; TRUNCATE orders_2; DROP TABLE items_1;"
    changes += "ALTER TABLE orders_1 DROP note; INSERT INTO orders_2 VALUES (2, 9, 'new')"
    flags = [MERGE, *LAYOUTS[layout], "--output_ddl=true", "--filter=exclude: sync.*"]
    record(daemon, server, SHARDS + changes, *flags, *["--output_records=true"] * (layout == "debezium"))
    target = targets.clean("sqlite")
    apply(daemon, daemon.output, target)
    assert target.texts("orders", "_source,id") == [f"{ONE},2", f"{ONE},3", f"{TWO},2"]
    assert rows_of(target, TWO, "note") == ["new"]
    assert {*target.texts("items", "_source")} == {"maxwell/test.items_2"}


def test_the_key_has_the_source_and_no_message_empties_the_merged_table(server, daemon):
    changes = "SET foreign_key_checks = 0; TRUNCATE orders_2; ALTER TABLE orders_1 ADD n INT COMMENT '*/'"
    flags = [MERGE, "--client_id=eu", "--output_records", "--output_ddl=true", "--exclude_columns=/^_|note/"]
    record(daemon, server, SHARDS + changes, *flags)
    *_, truncation, alteration = records = daemon.messages()
    first = next(each for each in records if each["value"]["type"] == "insert")
    assert first["key"] == {"database": "shop", "table": "orders", "pk._source": "eu/test.orders_1", "pk.id": 1}
    assert first["value"]["data"] == {"id": 1, "amount": 1.5, "_source": "eu/test.orders_1"}
    assert (truncation["value"]["type"], truncation["value"]["partitions"]) == ("shard-truncate", ["eu/test.orders_2"])
    assert alteration["value"]["sql"] == "/* eu/test.orders_1: ALTER TABLE orders_1 ADD n INT COMMENT '* /' */"
    assert alteration["value"]["def"]["primary-key"] == ["_source", "id"]


@quick_on("sqlite", "postgresql")
def test_apply_merges_by_itself(server, daemon, target):
    flags = ["--output_ddl=true", "--filter=exclude: sync.*"]
    record(daemon, server, SHARDS + "ALTER TABLE orders_1 ADD day DATE, ADD n INT", *flags)
    apply(daemon, daemon.output, target, MERGE)
    server.sql(
        """USE test; DELETE FROM orders_1 WHERE id = 1; UPDATE orders_1 SET day = '2024-02-29';
        ALTER TABLE orders_2 ADD n BIGINT DEFAULT 5000000000; TRUNCATE items_2"""
    )
    run_to_end(daemon, *flags)
    apply(daemon, daemon.output, target, MERGE)
    assert "the copy is equal" in verify(daemon, target, MERGE)
    assert rows_of(target, TWO, "n") == ["5000000000"] * 3


@pytest.mark.parametrize("keep", ["current", pytest.param("history", marks=pytest.mark.long)])
@quick_on("postgresql", "clickhouse", also=["chdb"])
def test_each_change_touches_only_its_shard(server, daemon, target, keep):
    flags = [f"--sql_keep={keep}"]
    follow(daemon, target, SHARDS, *flags)
    follow(daemon, target, "DELETE FROM orders_1 WHERE id = 1; UPDATE orders_2 SET id = 7 WHERE id = 2", *flags)
    follow(daemon, target, f"TRUNCATE items_1; {shard(3)} CREATE TABLE IF NOT EXISTS items_2 (id INT)", *flags)

    server.sql("USE test; SET sql_log_bin = 0; DELETE FROM items_2 WHERE id = 1; UPDATE orders_3 SET note = 'x'")
    assert "test.orders_3 id=1 differs in note" in verify(daemon, target, MERGE, *flags, status=3)
    verify(daemon, target, MERGE, "--repair", *flags)
    follow(daemon, target, "UPDATE orders_3 SET note = 'later'", *flags)

    server.sql("USE test; SET sql_log_bin = 0; DELETE FROM items_3 WHERE id = 2")
    bootstrap(daemon, target, "items_3", *flags)
    follow(daemon, target, "DROP TABLE items_2, orders_2", *flags)
    follow(daemon, target, "CREATE TABLE items_2 LIKE items_1; CREATE TABLE IF NOT EXISTS items_2 (id INT)", *flags)
    follow(daemon, target, "INSERT INTO items_2 VALUES (8, 8); CREATE TABLE IF NOT EXISTS items_2 (id INT)", *flags)
    follow(daemon, target, "DROP TABLE items_3, orders_3", "--sql_drop_tables=true", *flags)
    if keep == "current":
        assert [rows_of(target, each) for each in (ONE, TWO, THREE)] == [["2", "3"], ["1", "3", "7"], []]


@quick_on("postgresql", "clickhouse", also=["chdb"])
def test_the_table_has_the_union_of_columns_in_types_that_hold_all(server, daemon, target):
    tables = """CREATE TABLE orders_1 (id INT PRIMARY KEY, amount DECIMAL(6,1), note VARCHAR(4), size ENUM('s'),
            ratio FLOAT, day DATE, KEY (note));
        CREATE TABLE orders_2 LIKE orders_1; INSERT INTO orders_1 VALUES (1, 1.5, 'a', 's', 0.1, '2024-02-29');
        INSERT INTO orders_2 SELECT * FROM orders_1"""
    follow(daemon, target, tables)
    follow(
        daemon,
        target,
        """ALTER TABLE orders_1 MODIFY id BIGINT, MODIFY amount DECIMAL(7,3), MODIFY note TEXT, DROP KEY note,
            MODIFY size ENUM('m', 's'), MODIFY ratio DOUBLE, MODIFY day DATETIME, ADD n INT NOT NULL DEFAULT 5;
        INSERT INTO orders_1 VALUES (5000000000, 1.125, REPEAT('x', 99), 'm', 0.123456789, '2024-01-01 10:11:12', 6);
        INSERT INTO orders_2 VALUES (2, 99999.9, 'b', 's', 0.3, '2024-03-01')""",
    )
    assert (rows_of(target, ONE, "n"), rows_of(target, TWO, "n")) == (["5", "6"], ["NULL", "NULL"])
    follow(daemon, target, "ALTER TABLE orders_2 ADD n TINYINT DEFAULT 1, CHANGE note remark VARCHAR(4), DROP size")
    assert rows_of(target, TWO, "note,remark,size") == ["NULL,a,NULL", "NULL,b,NULL"]
    follow(daemon, target, "SET sql_mode = ''; INSERT INTO orders_2 (id, day) VALUES (3, '0000-00-00')")
    follow(
        daemon,
        target,
        """CREATE TABLE _gho (id INT PRIMARY KEY, fresh INT); INSERT INTO _gho VALUES (2, 20), (9, 90);
        RENAME TABLE orders_2 TO _del, _gho TO orders_2; RENAME TABLE orders_1 TO orders_3""",
    )
    assert rows_of(target, TWO, "id,fresh,remark") == ["2,20,NULL", "9,90,NULL"]
    assert (rows_of(target, ONE), rows_of(target, THREE)) == ([], ["1", "5000000000"])


@quick_on("sqlite")
def test_shards_without_a_key(server, daemon, target):
    tables = "CREATE TABLE log_1 (n INT); CREATE TABLE log_2 (n INT); INSERT INTO log_1 VALUES (1), (1), (2);"
    tables += "INSERT INTO log_2 VALUES (1), (2)"
    if target.kind == "clickhouse":
        server.sql(f"USE test; {tables}")
        assert "has no key" in refusal(daemon, *copy_flags(target), *FLAGS)
        return
    follow(daemon, target, tables)
    bootstrap(daemon, target, "log_1")
    follow(daemon, target, "DELETE FROM log_2 WHERE n = 1; UPDATE log_2 SET n = 3")


@pytest.mark.parametrize(
    "change,definitions",
    [
        ("ADD due DATE", ["it has `due` date", f"{ONE} has `due` int"]),
        ("DROP PRIMARY KEY, ADD PRIMARY KEY (id, n)", ["it has the key (`id`, `n`)", f"{ONE} has the key (`id`)"]),
    ],
)
def test_a_true_conflict_stops_with_both_definitions(server, daemon, targets, change, definitions):
    target = targets.clean("sqlite")
    tables = "CREATE TABLE orders_1 (id INT PRIMARY KEY, due INT); CREATE TABLE orders_2 (id INT PRIMARY KEY, n INT)"
    follow(daemon, target, tables)
    server.sql(f"USE test; ALTER TABLE orders_2 {change}; INSERT INTO orders_1 VALUES (1, 1)")
    error = refusal(daemon, *copy_flags(target), *FLAGS)
    assert all(each in error for each in [TWO, *definitions]), error
    follow(daemon, target, "DO 0", "--rename=test.orders_2 = shop.apart")
    assert rows_of(target, ONE) == ["1"]


@quick_on("sqlite")
def test_a_new_mask_reaches_a_merged_table_unless_another_daemon_writes_it(server, daemon, target):
    masks = ["--mask=test./^orders/./^(id|amount)$/ = hash, test./^items/.ord = hash", "--mask_key=pepper"]
    follow(daemon, target, SHARDS)
    follow(daemon, target, "DO 0", *masks)
    follow(daemon, target, "DELETE FROM orders_2 WHERE id = 1", *masks)
    assert [len(each) for each in target.texts("orders", "amount", "shop")] == [64] * 5
    assert "another mask_key" in refusal(daemon, *copy_flags(target), *FLAGS, masks[0], "--mask_key=salt")
    follow(daemon, target, "DO 0", *masks, "--client_id=other", "--state_dir=other")
    more = masks[0] + ", test./^orders/.note = drop"
    assert "another mask_key" in refusal(daemon, *copy_flags(target), *FLAGS, more, masks[1])


def test_check_lists_the_shards(server, daemon):
    server.sql(SHARDS)
    assert "`test`.`orders_2` is merged into `shop`.`orders`" in subcommand(daemon, "check", MERGE).stdout
    run_to_end(daemon, *FLAGS, "--filter=exclude: sync.*")
    assert {each["data"].get("_source") for each in daemon.messages() if each["table"] == "orders"} == {None, ONE, TWO}


ROLLING = ["ADD extra INT DEFAULT 3", "MODIFY id BIGINT", "MODIFY amount DECIMAL(12,3)", "CHANGE note remark TEXT"]


def altering(number, alteration):
    """A column of a foreign key can change its type only while that is away."""
    items, key = f"ALTER TABLE items_{number}", f"items_{number}_ibfk_1"
    statement = f"USE test; ALTER TABLE orders_{number} {alteration}"
    if "id BIGINT" not in alteration:
        return statement
    return f"""USE test; {items} DROP FOREIGN KEY {key}; {statement}; {items} MODIFY ord BIGINT;
        {items} ADD FOREIGN KEY (ord) REFERENCES orders_{number} (id) ON DELETE CASCADE ON UPDATE CASCADE"""


def write_at_random(server, number, chance):
    key = chance.randrange(300)
    server.query(
        chance.choice(
            [
                f"INSERT IGNORE INTO orders_{number} (id, amount) VALUES ({key}, 1.5), ({key + 300}, 2.5)",
                f"INSERT IGNORE INTO items_{number} SELECT id, id FROM orders_{number} WHERE id % 7 = {key % 7}",
                f"UPDATE orders_{number} SET amount = amount + 1 WHERE id % 5 = {key % 5}",
                f"UPDATE IGNORE orders_{number} SET id = id + 300 WHERE id = {key}",
                f"DELETE FROM orders_{number} WHERE id BETWEEN {key} AND {key + 9}",
            ]
        )
    )


@quick_on("postgresql", "clickhouse")
def test_two_servers_merge_under_writes_a_rolling_alter_and_kills(program, servers, target, tmp_path, long):
    chance = random.Random(20)
    with ExitStack() as stack:
        daemons = {}
        for name, flavor in ("eu", "8.4"), ("us", "mariadb"):
            server = servers.clean(flavor)
            add_minimal_account(server)
            server.sql(SHARDS)
            daemons[name] = stack.enter_context(Daemon(f"{program}-failpoints", server, tmp_path / name))

        def start(name, *flags, failpoint=""):
            own = [f"--client_id={name}", "--sql_timeout_ms=100", *MINIMAL_LOGIN]
            daemons[name].start([*copy_flags(target), *FLAGS, *own, *flags], {"ROWCAST_FAILPOINT": failpoint})

        for name in daemons:
            start(name)
        for alteration in ROLLING:
            for number in 1, 2:
                for daemon in daemons.values():
                    daemon.server.sql(altering(number, alteration))
                for _ in range(200 if long else 25):
                    write_at_random(chance.choice([*daemons.values()]).server, chance.choice([1, 2]), chance)
                    time.sleep(0.01)
                killed = chance.choice([*daemons])
                for name, daemon in daemons.items():
                    if name == killed or not daemon.running():
                        assert daemon.stop(signal.SIGKILL) == -signal.SIGKILL, daemon.last_words()
                        start(name, failpoint=chance.choice(["", "merge-turn:1", "sql-ddl-step:1"]))
        for name, daemon in daemons.items():
            assert daemon.stop(signal.SIGKILL) == -signal.SIGKILL, daemon.last_words()
            start(name, "--stop_at_end=true")
        assert wait_for(lambda: not any(daemon.running() for daemon in daemons.values()), 120)
        for name, daemon in daemons.items():
            assert daemon.wait() == 0, daemon.last_words()
            assert "the copy is equal" in verify(daemon, target, MERGE, f"--client_id={name}")
            assert "deadlock" not in daemon.log_text().lower()
        assert len({*target.texts("orders", "_source", "shop")}) == 4
