"""A copy does not depend on its target's defaults, waits out its passing faults, and uses TLS when asked."""

import http.client
import resource
import sqlite3
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg2
import pytest
from steps import copy_flags, copy_to_end, refusal, subcommand, verify
from test_apply import apply, maxwell

from rig import Daemon, wait_for
from rig.targets import Mysql

pytestmark = pytest.mark.flavors("8.4")
ROWS = r"""USE test; CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(20), raw BLOB, ratio DOUBLE, day DATE, span TIME);
    INSERT INTO t VALUES (1, 'héllo \\ 日本 😀', x'00ff', 0.1e0 + 0.2e0, '2024-02-03', '-100:00:01');
    INSERT INTO t (id) VALUES (2), (3)"""
NAMES = ["1,héllo \\ 日本 😀", "2,NULL", "3,NULL"]


def only(*kinds):
    return pytest.mark.parametrize("target", kinds, indirect=True)


def flags_for(url):
    return ["--producer=sql", f"--sql_url={url}", "--filter=exclude: sync.*", "--snapshot=initial", "--stop_at_end"]


def copy_and_verify(daemon, url):
    daemon.start(flags_for(url))
    assert daemon.wait() == 0, daemon.last_words()
    assert "the copy is equal" in subcommand(daemon, "verify", *flags_for(url)).stdout


@pytest.fixture
def role(target):
    """The URL of a PostgreSQL account without any grant."""
    target.query("CREATE ROLE copier LOGIN PASSWORD 'copier'")
    yield target.url.replace("cdc:cdc", "copier:copier")
    target.query("DROP OWNED BY copier CASCADE; DROP ROLE copier")


@only("postgresql")
def test_postgresqls_defaults_do_not_count(daemon, server, target, role):
    server.sql(ROWS)
    assert "GRANT USAGE, CREATE ON SCHEMA public" in refusal(daemon, *flags_for(role))
    target.query("GRANT CREATE ON DATABASE postgres TO copier; GRANT USAGE, CREATE ON SCHEMA public TO copier")
    defaults = """statement_timeout=200 lock_timeout=200 idle_in_transaction_session_timeout=200
        idle_session_timeout=200 client_encoding=LATIN1
        datestyle=german intervalstyle=iso_8601 extra_float_digits=-5 bytea_output=escape
        standard_conforming_strings=off search_path=nowhere synchronous_commit=off quote_all_identifiers=on
        default_transaction_isolation=serializable timezone=Japan"""
    target.query("".join(f"ALTER ROLE copier SET {each};" for each in defaults.split()))
    copy_and_verify(daemon, role)
    assert target.texts("t", "id,name") == NAMES
    target.query("""CREATE SCHEMA other AUTHORIZATION copier; ALTER ROLE copier SET search_path = other;
        CREATE FUNCTION public.slowly() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(0.3);
        NEW.name = concat_ws(' ', current_setting('synchronous_commit'), current_setting('transaction_isolation'),
        current_setting('lock_timeout'), current_setting('idle_in_transaction_session_timeout'),
        current_setting('idle_session_timeout')); RETURN NEW; END $$;
        CREATE TRIGGER slowly BEFORE INSERT ON test.t FOR EACH ROW EXECUTE FUNCTION public.slowly()""")
    server.query("INSERT INTO t (id) VALUES (4)")
    daemon.start(flags_for(role))
    assert daemon.wait() == 0, daemon.last_words()
    assert target.texts("t", "id,name") == [*NAMES, "4,local read committed 0 0 0"]
    assert not target.has("rowcast_checkpoint", "other")


@only("postgresql")
def test_a_database_that_cannot_hold_a_character_is_named(daemon, server, target):
    target.query("CREATE DATABASE narrow ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    url = target.url.replace("/postgres", "/narrow").replace("/narrowql", "/postgresql")
    server.sql("USE test; CREATE TABLE t (id INT PRIMARY KEY, name TEXT); INSERT INTO t VALUES (1, 'héllo')")
    copy_and_verify(daemon, url)
    server.query("INSERT INTO t VALUES (2, '日本')")
    assert "ENCODING 'UTF8'" in refusal(daemon, *flags_for(url))
    target.query("DROP DATABASE narrow WITH (FORCE)")


@pytest.fixture(scope="module")
def own_mysql():
    """One whose global settings a test may change, with an account that has only the documented grants."""
    with Mysql() as target:
        target.query("CREATE USER copier IDENTIFIED BY 'copier'")
        target.query("GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP ON test.* TO copier")
        target.url = target.url.replace("cdc:cdc", "copier:copier") + "/test"
        yield target


@pytest.fixture
def mysql(own_mysql):
    own_mysql.reset()
    own_mysql.query("SET GLOBAL init_connect = ''")
    own_mysql.query("ALTER USER copier REQUIRE NONE")
    return own_mysql


def test_mysqls_defaults_do_not_count(daemon, server, mysql):
    mysql.query("""SET GLOBAL sql_generate_invisible_primary_key = 1, GLOBAL init_connect = "SET NAMES latin1,
        sql_select_limit = 1, max_join_size = 1, autocommit = 0, completion_type = 2, sql_mode = ANSI_QUOTES" """)
    server.sql(f"{ROWS}; CREATE TABLE bag (a INT); INSERT INTO bag VALUES (1), (1)")
    copy_and_verify(daemon, mysql.url)
    assert mysql.texts("t", "id,name") == NAMES
    daemon.start([*flags_for(mysql.url), "--client_id=again", "--state_dir=again"])
    assert daemon.wait() == 0, daemon.last_words()
    assert mysql.texts("bag", "a") == ["1", "1"]
    assert "Starting again" not in daemon.log_text()


def test_tls_with_a_mysql_target(daemon, server, mysql, security):
    server.sql(ROWS)
    assert "TLS" in refusal(daemon, *flags_for(f"{mysql.url}?ssl_ca={security.folder}/ca.pem"))
    assert "DISABLED" in refusal(daemon, *flags_for(f"{mysql.url}?ssl=DISABLED&ssl_ca={security.folder}/ca.pem"))
    mysql.query("ALTER USER copier REQUIRE SSL")
    for url in mysql.url, f"{mysql.url}?ssl_ca={mysql.server.folder}/ca.pem":
        copy_and_verify(daemon, url)


@contextmanager
def read_only_postgres(target):
    with closing(psycopg2.connect(target.url)) as admin:
        admin.autocommit = True
        try:
            admin.cursor().execute("SET default_transaction_read_only = off")
            admin.cursor().execute("ALTER SYSTEM SET default_transaction_read_only = on")
            admin.cursor().execute("SELECT pg_reload_conf()")
            assert wait_for(lambda: target.query("SHOW transaction_read_only") == [("on",)])
            yield
        finally:
            admin.cursor().execute("ALTER SYSTEM RESET default_transaction_read_only")
            admin.cursor().execute("SELECT pg_reload_conf()")
            assert wait_for(lambda: target.query("SHOW transaction_read_only") == [("off",)])


@contextmanager
def locked_sqlite(target):
    with closing(sqlite3.connect(target.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def mysql_with(fault, cure):
    @contextmanager
    def faulty(target):
        with closing(target.server.connect()) as admin:
            try:
                admin.query(fault)
                yield
            finally:
                admin.query(cure)

    return faulty


@pytest.mark.parametrize(
    "kind,fault",
    [
        ("postgresql", read_only_postgres),
        pytest.param("sqlite", locked_sqlite, marks=pytest.mark.long),
        ("mysql", mysql_with("SET GLOBAL super_read_only = 1", "SET GLOBAL read_only = 0")),
        ("mysql", mysql_with("SET GLOBAL transaction_read_only = 1", "SET GLOBAL transaction_read_only = 0")),
        ("mysql", mysql_with(*(f"ALTER USER copier WITH MAX_UPDATES_PER_HOUR {n}" for n in (1, 0)))),
    ],
)
def test_a_passing_fault_is_waited_out(daemon, server, targets, request, kind, fault):
    target = request.getfixturevalue("mysql") if kind == "mysql" else targets.clean(kind)
    server.sql(ROWS)
    daemon.start([*copy_flags(target), "--snapshot=initial"])
    assert wait_for(lambda: target.has("t") and len(target.texts("t", "id")) == 3), daemon.last_words()
    with fault(target):
        if kind == "mysql":  # Most of its settings hold only for new sessions.
            for (session,) in target.query("SELECT id FROM information_schema.processlist WHERE user = 'copier'"):
                target.query(f"KILL {int(session)}")
        server.query("DELETE FROM t WHERE id > 1")
        assert wait_for(lambda: daemon.log_text().count("Starting again") > (kind == "mysql") or not daemon.running())
    assert wait_for(lambda: target.texts("t", "id") == ["1"] or not daemon.running())
    assert daemon.stop() == 0, daemon.last_words()
    assert "Cannot save the position" not in daemon.log_text()


def test_apply_waits_for_a_free_connection_at_its_start(daemon, mysql):
    daemon.output.write_text(maxwell("insert", id=1))
    command = [daemon.program, "apply", f"--input={daemon.output}", f"--sql_url={mysql.url}"]
    limit = mysql_with(*(f"ALTER USER copier WITH MAX_USER_CONNECTIONS {n}" for n in (1, 0)))
    with limit(mysql), closing(mysql.server.connect(user="copier", password="copier")):
        process = subprocess.Popen(command, stderr=subprocess.PIPE)
        assert b"Trying again" in process.stderr.readline()
    process.communicate()
    assert (process.returncode, mysql.texts("t", "id")) == (0, ["1"])


@only("sqlite")
def test_a_full_disk_under_sqlite_is_waited_out(daemon, target):
    daemon.output.write_text(maxwell("insert", id=1, name="x" * 500_000))
    flags = ["apply", f"--input={daemon.output}", f"--sql_url={target.url}"]
    limited = ["bash", "-c", 'trap "" XFSZ; ulimit -S -f 200; exec "$@"', "-", daemon.program, *flags]
    with subprocess.Popen(limited, stderr=subprocess.PIPE) as process:
        assert any(b"Free some space" in line for line in process.stderr)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, resource.getrlimit(resource.RLIMIT_FSIZE))
        process.communicate()
    assert (process.returncode, target.texts("t", "id")) == (0, ["1"])


@only("postgresql")
@pytest.mark.parametrize(
    "settings", ["sslrootcert={}", "sslcert={}", "sslmode=prefer&sslrootcert={}", "sslmode=disable&sslcert={}"]
)
def test_naming_a_certificate_asks_postgresql_for_tls(daemon, target, security, settings):
    assert "TLS" in refusal(daemon, *flags_for(f"{target.url}?{settings.format(security.folder / 'ca.pem')}"))


class Front(ThreadingHTTPServer):
    """Stands before a ClickHouse. It gives each of `answers` in place of an INSERT of rows; None lets one pass."""

    def __init__(self, target, certificate=None):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target, self.answers, self.paths = target, [], []
        self.url = f"clickhouse://default:@127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        statement = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.paths.append(self.path)
        if statement.startswith(b"INSERT INTO `test`") and (given := (self.server.answers or [None]).pop(0)):
            status, code, body = given
        else:
            with closing(http.client.HTTPConnection("127.0.0.1", self.server.target.port)) as connection:
                connection.request("POST", self.path, statement)
                answer = connection.getresponse()
                status, code, body = answer.status, None, answer.read()
        self.send_response(status)
        if code:
            self.send_header("X-ClickHouse-Exception-Code", code)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@only("clickhouse")
def test_an_exception_of_clickhouse_is_a_failure_under_any_status(daemon, server, target):
    server.sql(ROWS)
    with Front(target) as front:
        front.answers = [(200, "209", b""), (200, None, b"Code: 241. DB::Exception: Memory limit exceeded.\n")]
        front.answers += [(500, None, b"Code: %d. DB::Exception: Later." % code) for code in (999, 745)]
        copy_and_verify(daemon, front.url)
        assert not front.answers
        server.query("DELETE FROM t WHERE id > 1")
        for answer in (200, "53", b""), (200, None, b"\r\n__exception__\r\nsomething"):
            front.answers = [answer]
            assert "refused a change to `test`.`t`" in refusal(daemon, *flags_for(front.url))
        copy_and_verify(daemon, front.url)
    assert target.texts("t", "id") == ["1"]


@only("clickhouse")
def test_a_batch_of_a_file_that_is_applied_again_adds_no_row(daemon, target):
    with Front(target) as front:
        for count in 2, 4:
            lines = [maxwell("insert", a=1).replace('"t"', f'"{table}"') + "\n" for table in "tu" * count]
            daemon.output.write_text("".join(lines))
            front.answers = [None, (503, None, b"")]
            assert "Trying again" in apply(daemon, daemon.output, front, "--sql_timeout_ms=60000").stderr
            assert target.texts("t", "a") == target.texts("u", "a") == ["1"] * count


@only("clickhouse")
def test_naming_a_ca_asks_clickhouse_for_tls(daemon, server, target, security):
    server.sql(ROWS)
    trust = f"?ssl_ca={security.folder}/ca.pem"
    with Front(target) as plain, Front(target, security.folder / "broker.pem") as guarded:
        assert "ssl is false" in refusal(daemon, *flags_for(f"{plain.url}{trust}&ssl=false"))
        plain.RequestHandlerClass = BaseHTTPRequestHandler.__base__  # It hangs up, and does not await a line.
        refusal(daemon, *flags_for(plain.url + trust))
        assert "TLS" in refusal(daemon, *flags_for(f"{guarded.url}?ssl_ca={security.folder}/stranger.pem"))
        assert not guarded.paths
        copy_and_verify(daemon, guarded.url + trust)


@pytest.mark.long
@only("chdb")
def test_clickhouses_defaults_do_not_count(daemon, server, target):
    server.sql(ROWS)
    target.query("""SET max_result_rows = 1, max_rows_to_read = 1, read_overflow_mode = 'break', limit = 1,
        async_insert = 1, wait_for_async_insert = 0, format_tsv_null_representation = 'nil', force_primary_key = 1,
        data_type_default_nullable = 1, extremes = 1""")
    copy_and_verify(daemon, target.url)
    assert target.texts("t", "id,name") == NAMES
    assert target.query("SELECT getSetting('async_insert'), getSetting('select_sequential_consistency')") == [
        ("false", "1")
    ]
    assert "fsync_after_insert = 1" in target.query("SHOW CREATE TABLE test.t")[0][0]


@only("clickhouse")
def test_versions_never_start_again(daemon, server, target, tmp_path):
    def run(name, value, *flags):
        server.sql(f"USE test; UPDATE t SET n = {value}; INSERT INTO bag VALUES ({value})")
        with Daemon(daemon.program, server, tmp_path / name) as other:
            copy_to_end(other, target, f"--client_id={name}", *flags)
        assert target.texts("t", "n") == [str(value)]

    server.sql(
        "USE test; CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0); CREATE TABLE bag (a INT)"
    )
    run("first", 1, "--snapshot=initial")
    run("first", 2)
    run("second", 3, "--snapshot=initial")
    daemon.output.write_text(maxwell("insert", id=1, n=4))
    apply(daemon, daemon.output, target)
    assert target.texts("t", "n") == ["4"]
    run("second", 5)
    server.sql("USE test; ALTER TABLE t MODIFY n BIGINT; RENAME TABLE t TO u; RENAME TABLE u TO t")
    run("second", 6)
    target.query("DROP TABLE default.rowcast_checkpoint")
    run("third", 7, "--snapshot=initial")
    server.sql("USE test; TRUNCATE t; INSERT INTO t VALUES (1, 0)")
    run("third", 8)
    assert "the copy is equal" in verify(daemon, target)


@only("sqlite")
def test_verify_names_rows_that_keep_changing(daemon, server, target):
    server.sql(ROWS)
    copy_to_end(daemon, target, "--snapshot=initial")
    done = threading.Event()

    def write():
        with closing(server.connect(database="test")) as connection:
            while not done.is_set():
                connection.query("UPDATE t SET ratio = ratio + 1 WHERE id = 1")

    writer = threading.Thread(target=write)
    writer.start()
    try:
        report = subcommand(daemon, "verify", *copy_flags(target), "--patience=1", status=4).stdout
    finally:
        done.set()
        writer.join()
    assert "test.t id=1 kept changing" in report and "equal" not in report
