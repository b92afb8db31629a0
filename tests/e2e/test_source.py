"""Logging in, TLS, and staying connected."""

import random
import subprocess

import pytest
from steps import ids, link_replica, refusal, run_to_end, saved_position

from rig import Daemon, Proxy, Server, wait_for

GTIDS = ["--loose-gtid-mode=ON", "--loose-enforce-gtid-consistency=ON", "--log-slave-updates=ON"]


def own_flags(flavor, gtids):
    return GTIDS if gtids and flavor != "mariadb" else []


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """An authority, its certificates for a client and for a server named localhost, and another authority."""
    folder = tmp_path_factory.mktemp("certificates")
    for name in "ca", "stranger", "localhost", "client":
        command = f"openssl req -x509 -newkey rsa:2048 -noenc -subj /CN={name} -keyout {name}.key -out {name}.crt"
        signing = " -CA ca.crt -CAkey ca.key" if name in ("localhost", "client") else ""
        subprocess.run((command + signing).split(), cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.flavors("8.4", "mariadb")
def test_each_tls_mode_on_a_server_with_tls(program, flavor, certificates, tmp_path):
    files = {"ca": "ca.crt", "cert": "localhost.crt", "key": "localhost.key"}
    trusted, stranger = f"--ssl_ca={certificates}/ca.crt", f"--ssl_ca={certificates}/stranger.crt"
    with Server(flavor, [f"--ssl-{name}={certificates / file}" for name, file in files.items()]) as server:
        server.sql("ALTER USER cdc REQUIRE SSL")
        with Daemon(program, server, tmp_path) as daemon:
            assert "login" in refusal(daemon, "--ssl=DISABLED")
            for flags in ["--ssl=VERIFY_CA", stranger], ["--ssl=VERIFY_CA"], ["--ssl=VERIFY_IDENTITY", trusted]:
                assert "certificate" in refusal(daemon, *flags)
            for flags in (
                ["--ssl=PREFERRED"],
                ["--ssl=REQUIRED"],
                ["--ssl=VERIFY_CA", trusted],
                ["--ssl=VERIFY_IDENTITY", trusted, "--host=localhost"],
            ):
                daemon.start(flags)
                daemon.catch_up()
                assert daemon.stop() == 0

            server.sql("ALTER USER cdc REQUIRE X509")
            assert "login" in refusal(daemon, "--ssl=REQUIRED")
            client = [f"--ssl_cert={certificates}/client.crt", f"--ssl_key={certificates}/client.key"]
            run_to_end(daemon, "--ssl=REQUIRED", *client)


@pytest.mark.flavors("mariadb")
def test_only_preferred_goes_on_without_tls(daemon, certificates):
    for mode in "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY":
        assert "offers no TLS" in refusal(daemon, f"--ssl={mode}", f"--ssl_ca={certificates}/ca.crt")
    run_to_end(daemon, "--ssl=PREFERRED")


@pytest.mark.flavors("8.0", "8.4", "9")
def test_caching_sha2_password_works_with_a_cold_cache_and_no_tls(daemon, server):
    server.sql(
        "DROP USER IF EXISTS sha; CREATE USER sha IDENTIFIED WITH caching_sha2_password BY 'pass word';"
        "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO sha; FLUSH PRIVILEGES"
    )
    daemon.start(["--user=sha", "--password=pass word", "--ssl=DISABLED"])
    daemon.catch_up()


@pytest.mark.parametrize("gtids", [False, pytest.param(True, marks=pytest.mark.long)], ids=["offsets", "gtids"])
def test_cut_links_rotations_and_a_restart_lose_and_repeat_nothing(program, flavor, gtids, tmp_path):
    chance = random.Random(7)
    with (
        Server(flavor, own_flags(flavor, gtids)) as server,
        Proxy(server.port) as proxy,
        Daemon(program, server, tmp_path) as daemon,
    ):
        server.query("CREATE TABLE t (id INT PRIMARY KEY, body TEXT)")
        daemon.start([f"--port={proxy.port}", f"--gtid_mode={gtids}"])
        daemon.catch_up()
        for batch in range(12):
            proxy.cut_after(chance.randrange(30_000))
            values = ",".join(f"({batch * 20 + row}, REPEAT('x', 2000))" for row in range(20))
            server.query(f"INSERT INTO test.t VALUES {values}")
            if batch % 4 == 1:
                server.query("FLUSH BINARY LOGS")
            if batch == 5:
                server.query("SET GLOBAL binlog_checksum = NONE")
            if batch == 8:
                server.restart()
            daemon.catch_up()
        assert proxy.faults >= 11
        assert ids(daemon) == list(range(240))


@pytest.mark.flavors("8.4")
@pytest.mark.long
def test_a_silent_link_is_noticed_while_an_idle_one_is_kept(program, server, tmp_path):
    with (
        Proxy(server.port) as proxy,
        Daemon(program, server, tmp_path / "silent") as silent,
        Daemon(program, server, tmp_path / "idle") as idle,
    ):
        idle.start(["--ssl=REQUIRED"])
        idle.catch_up()
        silent.start([f"--port={proxy.port}", "--ssl=REQUIRED"])
        silent.catch_up()
        proxy.go_silent()
        assert wait_for(lambda: "silent" in silent.log_text(), 60)
        silent.catch_up()
        idle.catch_up()
        assert "Trying again" not in idle.log_text()


@pytest.mark.flavors("8.4")
def test_a_first_start_needs_its_server_and_a_later_one_waits_for_it(daemon, server):
    with Proxy(server.port) as proxy:
        port = f"--port={proxy.port}"
        proxy.refuse()
        assert "Cannot connect" in refusal(daemon, port)
        run_to_end(daemon)
        assert "Gave up" in refusal(daemon, port, "--replication_reconnection_retries=2")
        attempts = proxy.connections
        daemon.start([port])
        assert wait_for(lambda: proxy.connections > attempts + 1)
        proxy.restore()
        daemon.catch_up()


@pytest.mark.flavors("8.4", "mariadb")
def test_failover_needs_gtids_and_a_server_that_has_what_was_delivered(program, flavor, tmp_path):
    with (
        Server(flavor, ["--log-slave-updates=ON", *own_flags(flavor, True)]) as replica,
        Server(flavor, own_flags(flavor, True)) as primary,
        Daemon(program, primary, tmp_path) as daemon,
    ):
        link_replica(replica, primary)
        primary.sql("CREATE TABLE test.t (id INT PRIMARY KEY)")
        run_to_end(daemon, "--gtid_mode=true")
        primary.sql("INSERT INTO test.t VALUES (1)")
        run_to_end(daemon, "--gtid_mode=true")

        saved, other = saved_position(daemon), f"--port={replica.port}"
        assert "offsets mean nothing on another server" in refusal(daemon, other, status=2)
        assert "lacks transactions" in refusal(daemon, other, "--gtid_mode=true", status=2)
        assert saved_position(daemon) == saved

        replica.sql("SET GLOBAL read_only = ON; START REPLICA")
        assert wait_for(lambda: replica.sql("SELECT 1 FROM information_schema.tables WHERE table_schema = 'test'"))
        daemon.start([f"--host=127.0.0.1:{replica.port},127.0.0.1:{primary.port}", "--gtid_mode=true"])
        daemon.catch_up()
        assert f"Reading 127.0.0.1:{replica.port}" not in daemon.log_text()
        primary.sql("ALTER TABLE test.t ADD v INT FIRST; INSERT INTO test.t VALUES (0, 2)")
        assert wait_for(lambda: replica.sql("SELECT COUNT(*) FROM test.t") == "2\n")
        primary.halt(crash=True)
        replica.sql("STOP REPLICA; SET GLOBAL read_only = OFF; INSERT INTO test.t VALUES (0, 3)")
        daemon.server = replica
        daemon.catch_up()
        assert ids(daemon) == [1, 2, 3]


@pytest.mark.flavors("8.4")
def test_a_link_that_breaks_in_the_handshake_is_no_refusal(program, server, tmp_path):
    findings = set()
    for count in range(100, 4000, 100):
        with Proxy(server.port) as link:
            link.cut_after(count)
            command = [program, "check", "--host=127.0.0.1", f"--port={link.port}", "--user=cdc", "--password=cdc"]
            findings.add(subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60).stdout)
    assert any("self-signed certificate" in each for each in findings)
    assert not any("Check that ssl_ca" in each for each in findings)
