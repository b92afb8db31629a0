"""The HTTP routes, the reporters and the log."""

import contextlib
import json
import os
import re
import select
import signal
import socket
import subprocess
import threading

import pymysql
import pytest

from rig import ROOT, Daemon, Proxy, wait_for
from rig.web import Web

pytestmark = pytest.mark.flavors("8.4")
ODD_NAME = '<img src=x onerror=alert(1)>"\\\n{}'
MAXWELLS = {
    "counters": ["messages.succeeded", "messages.failed", "row.count", "message.publish.age.slo_violation"],
    "meters": ["messages.succeeded.meter", "messages.failed.meter", "row.meter"],
    "gauges": ["replication.lag", "inflightmessages.count"],
    "timers": ["replication.queue.time", "message.publish.time", "message.publish.age"],
    "histograms": ["transaction.row_count", "transaction.execution_time"],
}


@pytest.fixture
def web(server):
    server.query("CREATE TABLE t (id INT PRIMARY KEY, body LONGTEXT)")
    return Web()


def await_stream(web):
    assert wait_for(lambda: web.is_up() and web.json("/status")["phase"] == "streaming")


def fill_odd_table(server):
    server.query(f"CREATE TABLE `{ODD_NAME}` (id INT PRIMARY KEY, body TEXT)")
    server.query(f"INSERT INTO `{ODD_NAME}` VALUES (1, 'private'), (2, 'private'), (3, 'private')")


@pytest.mark.flavors("8.4", "5.7", "9", "mariadb")
@pytest.mark.sanitized
def test_routes_have_maxwells_names_and_true_counts(server, daemon, web, flavor):
    gtids = f"--gtid_mode={str(flavor in ('9', 'mariadb')).lower()}"
    daemon.start([*web.flags, gtids, "--http_diagnostic", "--filter=exclude: test.t"])
    await_stream(web)
    fill_odd_table(server)
    server.query("INSERT INTO t VALUES (1, 'filtered out')")
    assert wait_for(lambda: web.metric("messages_succeeded") == 3)

    assert web.ask("/ping") == (200, "pong\n")
    assert web.json("/healthcheck")["MaxwellHealth"]["healthy"]
    diagnostic = web.json("/diagnostic")
    assert diagnostic["success"] and diagnostic["checks"][0]["name"] == "binlog-connector"
    metrics = web.json("/metrics")
    for section, names in MAXWELLS.items():
        assert {"MaxwellMetrics." + name for name in names} <= set(metrics[section])
    rows = metrics["histograms"]["MaxwellMetrics.transaction.row_count"]
    assert (rows["count"], rows["max"], rows["p50"]) == (1, 3, 3)
    assert web.metric("row_meter_total") == web.metric("row_count") == 3
    assert web.metric(f'table_rows_total{{database="test",table={json.dumps(ODD_NAME)}}}') == 3
    assert web.metric("replication_lag") == web.metric("replication_bytes_behind") == 0
    assert web.json("/status")["position"].startswith(server.position())
    assert web.ask("/config")[0] == 404
    for route in "/", "/status", "/metrics", "/prometheus", "/healthcheck":
        assert "private" not in web.ask(route)[1]
    assert daemon.stop() == 0


def test_the_labels_of_tables_are_capped(server, daemon, web):
    daemon.start(web.flags)
    await_stream(web)
    server.sql("".join(f"CREATE TABLE test.m{i} ENGINE=MEMORY AS SELECT 1 AS id;" for i in range(505)))
    assert wait_for(lambda: web.metric("row_count") == 505)
    assert web.ask("/prometheus")[1].count("table_rows_total{") == 501
    assert web.metric('table_rows_total{database="",table=""}') == 5


@pytest.mark.long
def test_health_and_lag_tell_of_a_frozen_source_and_a_full_destination(program, server, web, tmp_path):
    """Side by side, since each takes its time. The third daemon has nothing to do."""
    reader, writer = os.pipe()
    frozen, full, idle = Web(), Web(), web
    with (
        open(reader, "rb") as pipe,
        Proxy(server.port) as proxy,
        Daemon(program, server, tmp_path / "frozen") as cut_off,
        Daemon(program, server, tmp_path / "full") as blocked,
        Daemon(program, server, tmp_path / "idle") as waiting,
    ):
        cut_off.start([*frozen.flags, f"--port={proxy.port}", "--http_diagnostic", "--http_diagnostic_timeout=300"])
        blocked.start([*full.flags, "--producer=stdout", "--health_file=healthy"], stdout=writer)
        waiting.start([*idle.flags, "--schema_database=own_state"])
        os.close(writer)
        for each in frozen, full, idle:
            await_stream(each)
        assert wait_for(lambda: frozen.json("/status")["seconds_until_purge"])
        proxy.go_silent(new_connections_too=True)
        server.query("INSERT INTO t VALUES (1, REPEAT('x', 2000000))")

        assert wait_for(lambda: not frozen.is_healthy() and not full.is_healthy(), 60)
        assert "has not answered" in frozen.json("/healthcheck")["MaxwellHealth"]["message"]
        assert "destination" in full.json("/healthcheck")["MaxwellHealth"]["message"]
        assert frozen.ask("/diagnostic")[0] == 503
        assert full.metric("replication_bytes_behind") > 2000000
        assert wait_for(lambda: not (blocked.folder / "healthy").exists())
        for each in frozen, full:
            lag = each.metric("replication_lag")
            assert lag > 10000 and wait_for(lambda each=each, lag=lag: each.metric("replication_lag") > lag)
        assert idle.is_healthy() and wait_for(lambda: idle.metric("replication_lag") == 0)

        proxy.restore()
        proxy.cut()
        threading.Thread(target=pipe.read, daemon=True).start()
        for each in frozen, full:
            assert wait_for(lambda each=each: each.is_healthy() and each.metric("replication_lag") == 0, 60)
        assert wait_for((blocked.folder / "healthy").exists)
        assert frozen.metric("replication_reconnects_total") >= 1
        assert "Trying again" in frozen.json("/status")["last_error"]["message"]


def test_a_stream_that_breaks_at_each_attempt_is_unhealthy(server, daemon, web):
    def break_stream():
        for (thread,) in server.query("SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog%'"):
            with contextlib.suppress(pymysql.MySQLError):
                server.query(f"KILL {thread}")

    daemon.start([*web.flags, "--replication_reconnection_retries=0"])
    await_stream(web)
    assert wait_for(lambda: break_stream() or not web.is_healthy(), 60)
    assert wait_for(web.is_healthy)


@pytest.mark.sanitized
def test_a_dropped_message_is_counted_and_its_key_is_not_shown(feed):
    web = Web()
    feed.launch({"http_port": web.port, "http_bind_address": "127.0.0.1", "ignore_producer_error": "true"})
    await_stream(web)
    feed.insert([987654], size=2000000)
    feed.insert([1])
    assert wait_for(lambda: (web.metric("messages_failed"), web.metric("messages_succeeded")) == (1, 1))
    assert wait_for(lambda: not web.is_healthy())
    assert "987654" in feed.log_text() and "987654" not in web.ask("/status")[1]
    assert "refused a message" in web.json("/status")["last_error"]["message"]


@pytest.mark.sanitized
def test_config_changes_the_filter_and_guards_itself(server, daemon, web):
    web.prefix = "/cdc"
    daemon.start([*web.flags, "--http_path_prefix=cdc/", "--http_config", "--http_config_token=sesame"])
    await_stream(web)
    token = {"Authorization": "Bearer sesame"}
    assert web.ask("/config")[0] == web.ask("/config", "PUT", "{}", Authorization="Bearer sesamE")[0] == 401
    assert web.ask("/config", **token) == (200, '{"filter":null}')
    for body in "", "[]", "[" * 60000, '{"filter":1}', '{"filter":"exclude shop"}', '{"filter":"","host":"x"}':
        status, text = web.ask("/config", "PUT", body, **token)
        assert status == json.loads(text)["error"]["code"] == 400
    assert web.ask("/config", "PUT", **token, **{"Content-Length": "70000"})[0] == 413
    assert web.ask("/config", "PUT", **token, **{"Transfer-Encoding": "chunked"})[0] == 411

    for row, (method, rules) in enumerate([("PUT", "exclude: test.t"), ("POST", None), ("PATCH", "exclude: test./t/")]):
        status, text = web.ask("/config", method, json.dumps({"filter": rules}), **token)
        assert (status, json.loads(text)) == (200, {"filter": rules})
        server.query(f"INSERT INTO t VALUES ({row}, '')")
        daemon.catch_up()
    assert [message["data"]["id"] for message in daemon.messages()] == [1]
    assert "sesame" not in daemon.log_text()


def test_config_without_a_token_trusts_no_page_and_no_proxy(daemon, web):
    daemon.start([*web.flags, "--http_config", "--filter=exclude: test.log"])
    await_stream(web)
    strangers = [{"Origin": "null"}, {"X-Forwarded-For": "192.0.2.1"}, {"Host": "cdc.example"}]
    for headers in strangers:
        assert web.ask("/config", "POST", '{"filter":null}', **headers)[0] == 403
        assert web.ask("/config", **headers) == (200, '{"filter":"exclude: test.log"}')
    rules = json.dumps({"filter": "exclude: test.t.body = private"})
    assert web.ask("/config", "PUT", rules)[0] == 200
    assert json.loads(web.ask("/config")[1]) == json.loads(rules)
    for path in "/config", "/", "/status", "/healthcheck", "/metrics", "/prometheus":
        assert "private" not in web.ask(path, **strangers[1])[1]
    assert " warning " not in daemon.log_text()


def test_a_port_in_use_is_refused(program, server, daemon, web, tmp_path):
    daemon.start(web.flags)
    await_stream(web)
    with Daemon(program, server, tmp_path / "second") as second:
        second.start(web.flags)
        assert second.wait() == 1 and "http_port" in second.last_words()


@pytest.mark.sanitized
def test_the_reporters_and_the_json_log(server, daemon, web):
    with socket.socket(type=socket.SOCK_DGRAM) as agent:
        agent.bind(("127.0.0.1", 0))
        agent.settimeout(30)
        flags = ["--metrics_type=slf4j,datadog,jmx", "--metrics_prefix=Cdc", "--log_format=json"]
        flags += ["--metrics_slf4j_interval=1", "--metrics_datadog_interval=1", "--metrics_datadog_tags=env:test"]
        flags += ["--metrics_datadog_host=127.0.0.1", f"--metrics_datadog_port={agent.getsockname()[1]}"]
        daemon.start([*flags, f"--init_position={server.position()}"])
        fill_odd_table(server)
        lines = []
        assert wait_for(lambda: lines.extend(agent.recv(9000).decode().splitlines()) or "table.rows:3" in lines[-1])
    assert all(re.fullmatch(r"Cdc\.[\w.]+:[\d.e+-]+\|g\|#([\w:]+,)*env:test", line) for line in lines)
    assert {"Cdc.row.count:3|g|#env:test", "Cdc.transaction.row_count.median:3|g|#env:test"} <= set(lines)
    assert wait_for(lambda: "Cdc.row.count=3" in daemon.log_text())
    assert daemon.stop() == 0
    log = [json.loads(line) for line in daemon.log_text().splitlines()]
    assert all(list(line) == ["time", "level", "message"] for line in log)
    assert any(line["level"] == "warning" and "jmx" in line["message"] for line in log)
    assert any(re.match(f"Reading 127.0.0.1.* from binlog.*, to the file {daemon.output}", x["message"]) for x in log)


def test_the_log_shows_catching_up(server, daemon, web):
    start = server.position()
    rows = "".join(f"INSERT INTO test.t VALUES ({i}, REPEAT('x', 100000));" for i in range(60))
    server.sql("SET timestamp = UNIX_TIMESTAMP() - 600;" + rows)
    reader, writer = os.pipe()
    daemon.start(["--producer=stdout", f"--init_position={start}"], stdout=writer)
    os.close(writer)
    with open(reader, "rb") as pipe:
        for _ in range(60):
            pipe.readline()
            wait_for(lambda: "Catching up" in daemon.log_text(), 0.2)
    assert re.search(r"Catching up: at binlog\S+, 10 min behind, \d+ rows/s", daemon.log_text())
    assert wait_for(lambda: "Caught up" in daemon.log_text())


@pytest.mark.sanitized
def test_sighup_takes_the_filter_from_the_config_file(server, daemon, web):
    config = daemon.folder / "config.properties"

    def reload(text, sign):
        seen = daemon.log_text().count(sign)
        config.write_text(text)
        daemon.process.send_signal(signal.SIGHUP)
        assert wait_for(lambda: daemon.log_text().count(sign) > seen)

    config.write_text("filter=exclude: test.t\n")
    daemon.start()
    daemon.catch_up()
    reload("log_level=debug\nlog_format=json\nfilter=exclude everything\n", "The options stay as they were")
    assert '"level"' not in daemon.log_text()
    server.query("INSERT INTO t VALUES (1, '')")
    daemon.catch_up()
    reload("\ufeff\r\noutput_ddl=true  \r\n", "Going on with the filter")
    server.query("INSERT INTO t VALUES (2, '')")
    daemon.catch_up()
    assert [message["data"]["id"] for message in daemon.messages()] == [2]
    assert "at the next start: output_ddl." in daemon.log_text()


def test_one_sighup_can_rotate_the_file_and_change_the_filter(server, daemon, web):
    daemon.start()
    for number in range(1, 6):
        daemon.catch_up()
        daemon.output.rename(daemon.folder / "rotated")
        (daemon.folder / "config.properties").write_text(f"filter=exclude: test.other{number}\n")
        daemon.process.send_signal(signal.SIGHUP)
        assert wait_for(lambda mark=f"other{number}": mark in daemon.log_text() and daemon.output.exists())
        server.query(f"INSERT INTO t VALUES ({number}, '')")
        daemon.catch_up()
        assert [message["data"]["id"] for message in daemon.messages()] == [number]
    assert "rotated or replaced" not in daemon.log_text() and "Stopped at" not in daemon.log_text()


def test_a_filter_given_during_an_outage_holds_for_all_that_follows(server, daemon, web):
    config, script = daemon.folder / "config.properties", daemon.folder / "script.js"
    config.write_text("filter=exclude: test.t\n")
    script.write_text("function process_row(row) { row.data.put('seen', 1) }")
    with Proxy(server.port) as proxy:
        daemon.start([*web.flags, f"--port={proxy.port}", f"--javascript={script}"])
        await_stream(web)
        proxy.refuse()
        proxy.cut()
        assert wait_for(lambda: "Trying again" in daemon.log_text())
        config.write_text("")
        script.write_text("function half(")
        daemon.process.send_signal(signal.SIGHUP)
        assert wait_for(lambda: "Read the options again" in daemon.log_text())
        server.query("INSERT INTO t VALUES (1, '')")
        proxy.restore()
        daemon.catch_up()
    assert [(message["data"]["id"], message["data"]["seen"]) for message in daemon.messages()] == [(1, 1)]


def test_a_pipe_stays_one_avro_container_through_a_new_filter(server, daemon, web):
    pipe = daemon.folder / "pipe"
    os.mkfifo(pipe)
    daemon.start([*web.flags, "--http_config", "--output_format=avro", f"--output_file={pipe}"])
    with pipe.open("rb", buffering=0) as reader:
        await_stream(web)
        assert web.ask("/config", "PUT", '{"filter":"exclude: other.*"}')[0] == 200
        server.query("INSERT INTO t VALUES (1, 'after the change')")
        written = b""
        while b"after the change" not in written:
            assert select.select([reader], [], [], 40)[0], daemon.last_words()
            assert (more := reader.read(65536)), "the pipe was closed"
            written += more
        assert daemon.stop() == 0
        written += reader.readall()
    assert (written.count(b"avro.schema"), written.count(b"after the change")) == (1, 1)


def test_the_dashboard_and_the_alerts_use_metrics_that_exist(daemon, web):
    daemon.start(web.flags)
    await_stream(web)
    assert wait_for(lambda: web.json("/status")["seconds_until_purge"])
    known = set(re.findall(r"# TYPE (\w+)", web.ask("/prometheus")[1]))
    assert json.loads((ROOT / "config/grafana-dashboard.json").read_text())["panels"]
    for name in "grafana-dashboard.json", "prometheus-alerts.yaml":
        used = set(re.findall(r"MaxwellMetrics_\w+", (ROOT / "config" / name).read_text()))
        assert used and used <= known


def test_prometheus_takes_the_alerts():
    script = '. scripts/lib/install.sh; "$cache/promtool/usr/bin/promtool" check rules config/prometheus-alerts.yaml'
    assert "SUCCESS" in subprocess.check_output(["bash", "-c", script], cwd=ROOT, text=True)


@pytest.mark.long
def test_the_page_in_a_browser(server, daemon, web, tmp_path):
    fill_odd_table(server)
    daemon.start([*web.flags, "--snapshot=initial"])
    await_stream(web)
    assert wait_for(lambda: web.metric("messages_succeeded") == 3)
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    browser += ["--virtual-time-budget=2000", f"--user-data-dir={tmp_path}/browser", f"http://127.0.0.1:{web.port}/"]
    page = subprocess.run(browser, capture_output=True, text=True, timeout=120, check=True).stdout
    assert ">healthy, streaming<" in page and server.position() in page
    assert "test.&lt;img src=x onerror=alert(1)&gt;" in page and "<img" not in page
