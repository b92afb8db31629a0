"""A definition is trusted only where it provably holds."""

import threading

import pymysql
import pytest
from steps import events_since, refusal, rewrite_event, rows, run_to_end

from rig import Daemon, Server

pytestmark = pytest.mark.flavors("5.7", "8.4", "mariadb")


def unlogged(server, sql):
    server.sql(f"USE test; SET sql_log_bin = 0; {sql}")


def test_an_unlogged_alter_is_healed_from_the_catalogue(daemon, server):
    server.query("CREATE TABLE t (id INT PRIMARY KEY)")
    run_to_end(daemon)
    unlogged(server, "ALTER TABLE t ADD e ENUM('a', 'b') FIRST")
    server.sql("USE test; INSERT INTO t VALUES ('b', 1); ALTER TABLE t ADD INDEX (e); RENAME TABLE t TO moved")
    server.query("INSERT INTO moved VALUES ('a', 2)")
    run_to_end(daemon)
    assert [(m["table"], m["data"]) for m in daemon.messages()] == [
        ("t", {"e": "b", "id": 1}),
        ("moved", {"e": "a", "id": 2}),
    ]
    assert "Relearned the table `test`.`t`" in daemon.log_text()


@pytest.mark.parametrize("first_start", [False, True], ids=["unlogged", "old-position"])
def test_a_later_swap_of_like_columns_stops_it_and_each_remedy_works(daemon, server, first_start):
    flags = [f"--init_position={server.position()}"]
    if not first_start:
        run_to_end(daemon, *flags)
    unlogged(server, "CREATE TABLE pair (a INT, b INT); CREATE TABLE other (id INT)")
    server.sql(
        "USE test; INSERT INTO other VALUES (1); INSERT INTO pair VALUES (1, 2);"
        "ALTER TABLE pair MODIFY b INT FIRST; INSERT INTO pair (a, b) VALUES (3, 4)"
    )
    message = refusal(daemon, *flags)
    assert "`test`.`pair`" in message and "schema_file" in message
    assert rows(daemon) == [{"id": 1}]

    run_to_end(daemon, "--replay", "--filter=exclude: test.pair")
    (daemon.folder / "then.sql").write_text("USE test;\nCREATE TABLE pair (a INT, b INT);\n")
    run_to_end(daemon, *flags, "--schema_file=then.sql")
    assert rows(daemon) == [{"id": 1}, {"a": 1, "b": 2}, {"b": 4, "a": 3}]


def test_a_label_from_an_unlogged_alter_stops_it_until_the_schema_is_recaptured(daemon, server):
    server.query("CREATE TABLE t (e ENUM('a'))")
    run_to_end(daemon)
    unlogged(server, "ALTER TABLE t MODIFY e ENUM('a', 'b')")
    server.query("INSERT INTO t VALUES ('a'), ('b')")
    assert "--recapture_schema" in refusal(daemon)
    run_to_end(daemon, "--recapture_schema")
    assert rows(daemon) == [{"e": "a"}, {"e": "b"}]


@pytest.mark.flavors("mariadb")
def test_an_unforeseen_hidden_hash_is_told_from_an_unlogged_column(daemon, server):
    run_to_end(daemon)
    server.sql(
        "USE test; SET default_storage_engine = MyISAM; CREATE TABLE t (u VARCHAR(300) UNIQUE);"
        "INSERT INTO t VALUES ('a')"
    )
    run_to_end(daemon)
    unlogged(server, "ALTER TABLE t DROP KEY u, ADD n BIGINT UNSIGNED")
    server.query("INSERT INTO t VALUES ('b', 7)")
    run_to_end(daemon)
    assert rows(daemon) == [{"u": "a"}, {"u": "b", "n": 7}]


def test_a_create_that_did_nothing_is_not_believed(daemon, server):
    server.query("CREATE TABLE t (real_name INT)")
    start = server.position()
    server.sql("USE test; CREATE TABLE IF NOT EXISTS t (stale_name INT); INSERT INTO t VALUES (1)")
    run_to_end(daemon, f"--init_position={start}")
    assert rows(daemon) == [{"real_name": 1}]


@pytest.mark.flavors("5.7", "8.4")
def test_a_create_that_cannot_be_confirmed_stops_it_at_the_first_row(daemon, server):
    server.query("CREATE TABLE t (real_name INT)")
    start = f"--init_position={server.position()}"
    server.sql("USE test; CREATE TABLE IF NOT EXISTS t (stale_name INT); INSERT INTO t VALUES (1)")
    server.sql("USE test; ALTER TABLE t ADD b INT; INSERT INTO t VALUES (2, 3)")
    assert "--schema_file" in refusal(daemon, start)
    (daemon.folder / "then.sql").write_text("CREATE TABLE t (real_name INT)")
    run_to_end(daemon, start, "--schema_file=then.sql")
    assert rows(daemon) == [{"real_name": 1}, {"real_name": 2, "b": 3}]


@pytest.mark.flavors("5.7", "8.4")
@pytest.mark.parametrize("engine", ["InnoDB", "MyISAM"])
def test_a_create_is_confirmed_by_the_ddl_before_or_after_it(daemon, server, engine):
    start = f"--init_position={server.position()}"
    create = f"CREATE TABLE IF NOT EXISTS {{0}} (a INT) ENGINE={engine}; INSERT INTO {{0}} VALUES (1)"
    server.sql(
        f"USE test; {create.format('altered')}; ALTER TABLE altered CHANGE a b INT; RENAME TABLE altered TO moved;"
        f"DROP TABLE IF EXISTS again; {create.format('again')}; DROP TABLE again;"
        f"CREATE DATABASE fresh; {create.format('fresh.t')}; DROP DATABASE fresh"
    )
    run_to_end(daemon, start)
    assert rows(daemon) == [{"a": 1}] * 3 and " warning " not in daemon.log_text()


def test_labels_that_the_server_shows_with_a_question_mark_are_learnt_from_their_first_rows(daemon, server):
    collation = "CHARSET utf8mb4 COLLATE utf8mb4_bin"
    server.query(f"CREATE TABLE t (e ENUM('a', '😀', 'why?', '🙂') {collation}, s SET('x', '🍕') {collation})")
    run_to_end(daemon)
    server.query("INSERT INTO t VALUES ('😀', 'x,🍕'), ('why?', '')")
    run_to_end(daemon)
    assert rows(daemon) == [{"e": "😀", "s": ["x", "🍕"]}, {"e": "why?", "s": []}]
    assert " warning " not in daemon.log_text()

    server.sql("USE test; INSERT INTO t VALUES ('🙂', ''); DELETE FROM t WHERE e = 4")
    if not server.mariadb:
        assert "label 4 of column `e`" in refusal(daemon)
    (daemon.folder / "true.sql").write_text(f"CREATE TABLE t (e ENUM('a', '😀', 'why?', '🙂') {collation})")
    run_to_end(daemon, "--schema_file=true.sql")
    assert rows(daemon)[2:] == [{"e": "🙂", "s": []}] * 2


def test_a_create_that_the_server_rewrote_keeps_its_labels(daemon, server):
    run_to_end(daemon)
    server.sql(
        "USE test; CREATE TABLE t (e ENUM('😀')); INSERT INTO t VALUES (1);"
        "CREATE TABLE u ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 SELECT * FROM t"
    )
    run_to_end(daemon)
    assert rows(daemon) == [{"e": "😀"}] * 2


@pytest.mark.flavors("mariadb")
def test_a_unique_key_outlives_the_foreign_key_of_its_name(daemon, server):
    server.sql(
        "USE test; CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1);"
        "CREATE TABLE t (id INT NOT NULL, UNIQUE KEY k (id), CONSTRAINT k FOREIGN KEY (id) REFERENCES parent (id))"
    )
    run_to_end(daemon)
    server.sql("USE test; ALTER TABLE t DROP CONSTRAINT k; INSERT INTO t VALUES (1)")
    run_to_end(daemon, "--output_format=debezium", "--output_records", "--debezium.key.converter.schemas.enable=false")
    assert [m["key"] for m in daemon.messages() if m["topic"].endswith(".test.t")] == [{"id": 1}]


@pytest.mark.flavors("mariadb")
def test_row_metadata_that_may_hide_history_rows_stops_it(program, flavor, tmp_path):
    with Server(flavor, ["--binlog-row-metadata=FULL"]) as server, Daemon(program, server, tmp_path) as daemon:
        create = """CREATE TABLE t (a INT PRIMARY KEY, b INT, s TIMESTAMP(6) AS ROW START, e TIMESTAMP(6) AS ROW END,
                    PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING"""
        server.query(create)
        start = f"--init_position={server.position()}"
        server.sql("USE test; INSERT INTO t (a, b) VALUES (1, 1); UPDATE t SET b = 2; DROP TABLE t")
        assert "history rows" in refusal(daemon, start)
        (daemon.folder / "then.sql").write_text(create)
        run_to_end(daemon, start, "--schema_file=then.sql")
        assert [(m["type"], m["data"]["b"]) for m in daemon.messages()] == [("insert", 1), ("update", 2)]


@pytest.mark.flavors("5.7", "mariadb")
def test_a_drop_that_a_foreign_key_refused_is_not_announced(daemon, server):
    server.sql(
        "USE test; CREATE TABLE other (a INT); CREATE TABLE parent (id INT PRIMARY KEY);"
        "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES parent (id))"
    )
    run_to_end(daemon)
    with pytest.raises(pymysql.IntegrityError):
        server.query("DROP TABLE other, parent")
    server.query("INSERT INTO parent VALUES (1)")
    run_to_end(daemon, "--output_ddl")
    assert [(m["type"], m["table"]) for m in daemon.messages()] == [("table-drop", "other"), ("insert", "parent")]


@pytest.mark.flavors("mariadb")
def test_the_drop_of_a_failed_replacement_is_announced_whatever_the_clients_charset(daemon, server):
    server.sql("USE test; CREATE TABLE caf\u00e9 (a INT)")
    run_to_end(daemon)
    with server.connect(charset="latin1", database="test") as client, pytest.raises(pymysql.IntegrityError):
        client.query("CREATE OR REPLACE TABLE caf\u00e9 (PRIMARY KEY (a)) SELECT 1 AS a UNION ALL SELECT 1")
    run_to_end(daemon, "--output_ddl")
    assert [(m["type"], m["table"]) for m in daemon.messages()] == [("table-drop", "caf\u00e9")]


def test_an_unlogged_change_of_a_fraction_is_healed(daemon, server):
    server.query("CREATE TABLE t (d DATETIME)")
    run_to_end(daemon)
    unlogged(server, "ALTER TABLE t CHANGE d exact DATETIME(3)")
    server.query("INSERT INTO t VALUES ('2020-01-02 03:04:05.678')")
    run_to_end(daemon)
    assert rows(daemon) == [{"exact": "2020-01-02 03:04:05.678"}]

    unlogged(server, "ALTER TABLE t MODIFY exact DATETIME(4)")
    server.sql("USE test; INSERT INTO t VALUES ('2020-01-02 03:04:05.6789'); DROP TABLE t")
    run_to_end(daemon)
    assert rows(daemon)[1:] == [{"exact": "2020-01-02 03:04:05.6789"}]


@pytest.mark.flavors("mariadb")
def test_utf8_may_mean_utf8mb4(daemon, server):
    run_to_end(daemon)
    server.sql("USE test; SET old_mode = ''; CREATE TABLE t (c TEXT CHARSET utf8); INSERT INTO t VALUES ('😀')")
    run_to_end(daemon, "--output_format=avro")
    assert "😀".encode() in daemon.output.read_bytes()


@pytest.mark.flavors("mariadb", "11.8")
def test_labels_are_right_whatever_utf8_means(daemon, server):
    run_to_end(daemon)
    for table, old_mode in ("wide", ""), ("narrow", "UTF8_IS_UTF8MB3"):
        server.sql(
            f"USE test; SET old_mode = '{old_mode}', sql_mode = ''; CREATE TABLE {table} (e ENUM('😀') CHARSET utf8);"
            f"INSERT INTO {table} VALUES (1)"
        )
    run_to_end(daemon)
    assert [(row["e"],) for row in rows(daemon)] == [("😀",), *server.query("SELECT e FROM narrow")]


@pytest.mark.flavors("mariadb", "11.8")
def test_ddl_is_read_in_its_clients_charset_or_not_at_all(daemon, server):
    run_to_end(daemon)
    script = "SET NAMES latin1; CREATE TABLE test.{0} (größe INT, e ENUM('café') CHARSET utf8mb4);"
    script += "INSERT INTO test.{0} VALUES (2, 1)"
    server.sql(script.format("t").encode("latin1"))
    before = server.position()
    server.sql(script.format("u").encode("latin1"))
    event = next(at for at, kind in events_since(server, before) if kind == "Query")
    rewrite_event(server, event, lambda data: data.__setitem__(data.index(b"\x06\x03std"), 200))
    assert "unknown status variable 200" in refusal(daemon)
    assert rows(daemon) == [{"größe": 2, "e": "café"}]


def test_a_start_at_an_old_position_ends_up_knowing_quiet_tables(daemon, server):
    server.query("CREATE TABLE quiet (a INT)")
    run_to_end(daemon, f"--init_position={server.position()}")
    server.sql("USE test; INSERT INTO quiet VALUES (1); DROP TABLE quiet")
    run_to_end(daemon)
    assert rows(daemon) == [{"a": 1}]


@pytest.mark.flavors("8.4", "mariadb")
def test_row_metadata_heals_even_a_change_of_names_alone(program, flavor, tmp_path):
    with Server(flavor, ["--binlog-row-metadata=FULL"]) as server, Daemon(program, server, tmp_path) as daemon:
        server.query("CREATE TABLE t (a INT UNSIGNED, e ENUM('x', 'é') CHARSET latin1)")
        run_to_end(daemon)
        unlogged(server, "ALTER TABLE t CHANGE a b INT UNSIGNED")
        server.sql("USE test; INSERT INTO t VALUES (4000000000, 'é'); DROP TABLE t")
        run_to_end(daemon)
        assert rows(daemon) == [{"b": 4000000000, "e": "é"}]
        assert "row metadata" in daemon.log_text()


def test_a_first_start_is_exact_while_ddl_never_lets_up(program, server, tmp_path):
    server.query("CREATE TABLE t (a INT, b INT)")
    done = threading.Event()

    def reorder_and_write():
        with server.connect(database="test") as session, session.cursor() as cursor:
            while not done.is_set():
                for column in "b", "a":
                    cursor.execute(f"ALTER TABLE t MODIFY {column} INT FIRST")
                    cursor.execute("REPLACE INTO t (a, b) VALUES (1, 2)")

    writer = threading.Thread(target=reorder_and_write)
    writer.start()
    try:
        for attempt in range(4):
            with Daemon(program, server, tmp_path / str(attempt)) as daemon:
                daemon.start()
                while len(daemon.lines()) < 4:
                    daemon.catch_up()
                assert daemon.stop() == 0
                assert all(row == {"a": 1, "b": 2} for row in rows(daemon))
    finally:
        done.set()
        writer.join()


@pytest.mark.flavors("5.7", "mariadb")
def test_names_follow_lower_case_table_names(program, flavor, tmp_path):
    with Server(flavor, ["--lower-case-table-names=1"]) as server, Daemon(program, server, tmp_path) as daemon:
        server.query("CREATE TABLE Early (a INT)")
        run_to_end(daemon)
        server.sql(
            "ALTER TABLE TEST.EARLY CHANGE a b INT; INSERT INTO test.early VALUES (1); CREATE DATABASE Shop;"
            "CREATE TABLE SHOP.Late LIKE Test.Early; RENAME TABLE shop.LATE TO Shop.Last"
        )
        run_to_end(daemon)
        server.sql("INSERT INTO shop.last VALUES (2); DROP DATABASE SHOP")
        run_to_end(daemon)
        assert [(m["database"], m["table"], m["data"]) for m in daemon.messages()] == [
            ("test", "early", {"b": 1}),
            ("shop", "last", {"b": 2}),
        ]
        assert " warning " not in daemon.log_text()


GH_OST = """
    CREATE /* gh-ost */ TABLE _t_gho LIKE t; ALTER /* gh-ost */ TABLE _t_gho CHANGE {old} {new} INT FIRST;
    INSERT INTO _t_gho (id, {new}) SELECT id, {old} FROM t; CREATE TABLE _t_del (id INT); DROP TABLE _t_del;
    RENAME /* gh-ost */ TABLE t TO _t_del, _t_gho TO t; DROP TABLE IF EXISTS _t_del;
"""
PT_OSC = """
    CREATE TABLE _t_new (id INT PRIMARY KEY, {old} INT); ALTER TABLE _t_new CHANGE {old} {new} INT;
    CREATE TRIGGER copy AFTER UPDATE ON t FOR EACH ROW REPLACE INTO _t_new VALUES (NEW.id, NEW.{old});
    UPDATE t SET {old} = {old} + 1; RENAME TABLE t TO _t_old, _t_new TO t; DROP TABLE _t_old;
"""


@pytest.mark.parametrize("rule", ["exclude", "blacklist"])
def test_online_schema_changes_in_a_row(daemon, server, rule):
    server.sql("USE test; CREATE TABLE t (id INT PRIMARY KEY, c0 INT); INSERT INTO t VALUES (0, 0)")
    flag = f"--filter={rule}: test./^_/"
    run_to_end(daemon, flag)
    for n, tool in enumerate([GH_OST, PT_OSC, GH_OST, PT_OSC], 1):
        server.sql(f"USE test; {tool.format(old=f'c{n - 1}', new=f'c{n}')} INSERT INTO t (id, c{n}) VALUES ({n}, 7)")
    run_to_end(daemon, flag)
    inserted = [message["data"] for message in daemon.messages() if message["type"] == "insert"]
    assert inserted == [{"id": n, f"c{n}": 7} for n in range(1, 5)]
    assert "Relearned" not in daemon.log_text()
