"""What a login gives away, and the settings that a server gives its sessions."""

import socket
import struct
import subprocess
import threading
from contextlib import contextmanager

import pytest
from steps import MINIMAL_LOGIN, add_minimal_account, refusal, rows, run_to_end, subcommand

from rig import Daemon, Proxy, Server, free_port

PASSWORD = "open-sesame"
CLIENT_PROTOCOL_41, CLIENT_SECURE_CONNECTION, CLIENT_PLUGIN_AUTH = 0x200, 0x8000, 0x80000


def packet(number, payload):
    return len(payload).to_bytes(3, "little") + bytes([number]) + payload


def greeting(plugin):
    """Without a plug-in, it is that of a server that offers no choice of them."""
    abilities = 1 | CLIENT_PROTOCOL_41 | CLIENT_SECURE_CONNECTION | (CLIENT_PLUGIN_AUTH if plugin else 0)
    fixed = struct.pack("<I8sxHBHHB10x", 1, b"s" * 8, abilities & 0xFFFF, 45, 2, abilities >> 16, 21)
    return packet(0, b"\x0a8.0.36\0" + fixed + b"s" * 12 + b"\0" + plugin.encode() + b"\0")


@contextmanager
def server_without_tls(greets_with, switches_to):
    """Gives its port, and a list with all that each client has sent."""
    received = []

    def serve():
        while True:
            try:
                client, _ = listener.accept()
            except OSError:
                return
            with client:
                client.sendall(greeting(greets_with))
                if answer := client.recv(4096):
                    client.sendall(packet(2, b"\xfe" + switches_to.encode() + b"\0\x04Password: "))
                    answer += client.recv(4096)
                received.append(answer)

    with socket.create_server(("127.0.0.1", free_port())) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield listener.getsockname()[1], received
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def log_in(program, folder, port, command, *flags):
    """`dump` begins with the connector's session, and the daemon with the C client's."""
    login = ["--host=127.0.0.1", f"--port={port}", "--user=u", f"--password={PASSWORD}"]
    done = subprocess.run([program, command, *login, *flags], cwd=folder, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and PASSWORD not in done.stderr
    return done.stderr


@pytest.mark.parametrize("command", ["run", "dump"])
@pytest.mark.parametrize("flag", ["--ssl=REQUIRED", "--ssl=VERIFY_CA", "--ssl_ca=ca.pem", "--ssl_cert=client.pem"])
@pytest.mark.parametrize("plugin", ["mysql_native_password", ""])
def test_a_server_without_tls_is_sent_nothing_where_tls_is_asked_for(program, tmp_path, command, flag, plugin):
    with server_without_tls(plugin, "mysql_clear_password") as (port, received):
        assert "offers no TLS" in log_in(program, tmp_path, port, command, flag)
    assert received == [b""]


@pytest.mark.parametrize("command", ["run", "dump"])
@pytest.mark.parametrize("flags", [[], ["--ssl=DISABLED"]])
@pytest.mark.parametrize(
    "plugins",
    [
        ("mysql_native_password", "mysql_clear_password"),
        ("mysql_clear_password", "mysql_clear_password"),
        ("mysql_native_password", "dialog"),
    ],
)
def test_no_password_goes_as_plain_text_without_tls(program, tmp_path, command, flags, plugins):
    with server_without_tls(*plugins) as (port, received):
        assert "plain text" in log_in(program, tmp_path, port, command, *flags)
    assert len(received) == 1 and PASSWORD.encode() not in received[0]


@pytest.mark.parametrize("command", ["run", "dump"])
def test_nor_does_it_go_to_a_server_that_bypasses_the_choice_of_plugins(program, tmp_path, command):
    with server_without_tls("", "mysql_clear_password") as (port, received):
        log_in(program, tmp_path, port, command)
    assert len(received) == 1 and PASSWORD.encode() not in received[0]


def test_a_missing_login_plugin_is_named(program, tmp_path):
    with server_without_tls("mysql_native_password", "some_future_plugin") as (port, _):
        assert "plug-in some_future_plugin" in log_in(program, tmp_path, port, "run")


@pytest.mark.flavors("8.4")
def test_tls_is_used_where_the_server_offers_it(program, flavor, tmp_path):
    with Server(flavor, ["--require-secure-transport=ON"]) as server, Daemon(program, server, tmp_path) as daemon:
        server.sql("CREATE TABLE test.t (id INT PRIMARY KEY); INSERT INTO test.t VALUES (1)")
        for flag in "--ssl=DISABLED", "--jdbc_options=useSSL=false":
            assert "Set ssl=REQUIRED" in refusal(daemon, flag)
        assert "Leave out one" in refusal(daemon, "--ssl=DISABLED", f"--ssl_ca={server.folder}/ca.pem")
        # A named authority is checked, whatever the mode.
        assert "certificate" in refusal(daemon, f"--ssl_ca={server.folder}/client-cert.pem")
        run_to_end(daemon, f"--ssl_ca={server.folder}/ca.pem", "--replay")
        run_to_end(daemon, "--snapshot=initial", "--schema_database=state")
        assert {"id": 1} in rows(daemon)


HOSTILE_SETTINGS = """
  SET GLOBAL init_connect = 'SET NAMES latin1, autocommit = 0, sql_mode = "ANSI,NO_BACKSLASH_ESCAPES"',
    sql_select_limit = 1, max_join_size = 1, sql_safe_updates = 1, sql_quote_show_create = 0, completion_type = 2,
    lc_messages = 'de_DE', wait_timeout = 1, net_write_timeout = 1
    /*!50708 , max_execution_time = 1 */ /*M! , system_versioning_asof = '2001-01-01' */
"""


@pytest.mark.flavors("8.4", "5.7", "mariadb")
def test_no_setting_of_the_server_changes_a_value(program, flavor, tmp_path):
    with Server(flavor) as server, Daemon(program, server, tmp_path) as daemon:
        add_minimal_account(server)
        server.query("GRANT ALL ON `état`.* TO reader")
        server.query(
            "CREATE TABLE 注文 (id INT PRIMARY KEY, größe ENUM('groß', '特大'), s VARCHAR(9))"
            " /*M! WITH SYSTEM VERSIONING */"
        )
        server.query("INSERT INTO 注文 VALUES (1, '特大', 'é😀'), (2, 'groß', 'a\\\\b')")
        server.query(HOSTILE_SETTINGS)
        flags = [*MINIMAL_LOGIN, "--schema_database=état", "--filter=exclude: sync.*"]
        report = subcommand(daemon, "check", *server.login_flags()[:2], *flags, login=False).stdout
        assert "log_bin is ON" in report
        run_to_end(daemon, *flags, "--snapshot=initial")
        server.query("INSERT INTO 注文 VALUES (3, '特大', '雪')")
        run_to_end(daemon, *flags)
        selected = [dict(zip(("id", "größe", "s"), row, strict=True)) for row in server.query("SELECT * FROM 注文")]
        assert [row for row in rows(daemon) if row] == selected


class DisguisingProxy(Proxy):
    """Greets with a version of its own, as ProxySQL does."""

    def _relay_to_client(self, link):
        hello = link.server.recv(4096)
        link.client.sendall(packet(0, b"\x0a8.0.11" + hello[hello.index(b"\0", 5) :]))
        super()._relay_to_client(link)


@pytest.mark.flavors("mariadb")
def test_the_flavour_is_not_taken_from_a_proxys_greeting(server, daemon):
    with DisguisingProxy(server.port) as proxy:
        daemon.start([f"--port={proxy.port}"])
        daemon.catch_up()
