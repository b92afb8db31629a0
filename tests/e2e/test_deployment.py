"""The packages, the systemd units and the container's files."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tarfile
import uuid

import pytest

from rig import ROOT, Daemon, wait_for
from rig.web import Web

pytestmark = pytest.mark.flavors("8.4")
PACKAGED = [
    "bin/rowcast",
    "lib/rowcast/librowcast-pulsar.so",
    "lib/systemd/system/rowcast.service",
    "lib/systemd/system/rowcast@.service",
    "share/bash-completion/completions/rowcast",
    "share/man/man1/rowcast.1",
    "share/rowcast/config.properties.example",
    "share/rowcast/record.avsc",
]


def run(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def conda_tool(name):
    script = '. scripts/lib/install.sh; conda_install "$1" "$1" "$1" 2>/dev/null && printf %s "$cache/$1/bin/$1"'
    return run("bash", "-c", script, "-", name, cwd=ROOT)


def require_streaming(program, server, folder):
    with Daemon(program, server, folder) as daemon:
        daemon.start()
        daemon.catch_up()
        server.sql("CREATE TABLE IF NOT EXISTS test.t (id INT); INSERT INTO test.t VALUES (7)")
        daemon.catch_up()
        assert [message["data"] for message in daemon.messages()] == [{"id": 7}]


@pytest.fixture(scope="module")
def packages(program, tmp_path_factory):
    """A folder with both packages, unpacked as deb/ and tar/."""
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", program.parent / "CPackConfig.cmake", "-B", folder)
    run("dpkg-deb", "--raw-extract", *folder.glob("*.deb"), folder / "deb")
    with tarfile.open(*folder.glob("*.tar.gz")) as archive:
        archive.extractall(folder / "tar")
    return folder


@pytest.mark.long
def test_both_packages_stream_outside_the_checkout(packages, server, pulsar, tmp_path):
    for number, prefix in enumerate([packages / "deb/usr", *(packages / "tar").iterdir()]):
        assert [name for name in PACKAGED if not (prefix / name).is_file()] == []
        require_streaming(prefix / "bin/rowcast", server, tmp_path / str(number))
        assert str(prefix) in run("ldd", prefix / "lib/rowcast/librowcast-pulsar.so")
        flags = ["--producer=pulsar", f"--pulsar_url={pulsar.url}", *server.login_flags()]
        assert "Pulsar takes a producer" in run(prefix / "bin/rowcast", "check", *flags, cwd=tmp_path)
    depends = run("dpkg-deb", "--field", *packages.glob("*.deb"), "Depends")
    assert all(name in depends for name in ("libsasl2-2", "libmariadb3", "libsystemd0", "libpq5"))


@pytest.mark.long
def test_a_clone_builds_and_installs(server, tmp_path):
    run("git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone")
    run("cmake", "-S", "clone", "-B", "clone/build", "-G", "Ninja", "-DROWCAST_TESTS=OFF", cwd=tmp_path)
    run("cmake", "--build", "clone/build", "--parallel", str(os.cpu_count()), cwd=tmp_path)
    run("cmake", "--install", "clone/build", "--prefix", tmp_path / "prefix", cwd=tmp_path)
    shutil.rmtree(tmp_path / "clone")
    require_streaming(tmp_path / "prefix/bin/rowcast", server, tmp_path / "run")


def test_the_man_page_and_the_completions(packages):
    share = packages / "deb/usr/share"
    page = run("man", "--warnings", "--local-file", share / "man/man1/rowcast.1")
    assert "--http_port=N" in page and "rowcast check" in page and "warning:" not in page

    def complete(*words):
        script = '. "$0"; COMP_WORDS=(rowcast "$@"); COMP_CWORD=$#; _rowcast; echo "${COMPREPLY[*]}"'
        return run("bash", "-c", script, share / "bash-completion/completions/rowcast", *words).split()

    assert complete("ch") == ["check"]
    assert complete("dump", "--output_fo") == ["--output_format="]
    assert complete("--producer", "=", "s") == ["stdout", "sql"]
    assert run("zsh", "-n", share / "zsh/vendor-completions/_rowcast") == ""
    script = f"source {share}/fish/vendor_completions.d/rowcast.fish; complete -C 'rowcast --producer=k'"
    assert run("fish", "--no-config", "-c", script).startswith("--producer=kafka")


def test_systemd_accepts_the_units(packages, tmp_path):
    """systemd looks for the program in /usr/bin and /usr/local/bin, so the copies name it where it is."""
    for name in "rowcast.service", "rowcast@.service":
        unit = (packages / "deb/usr/lib/systemd/system" / name).read_text()
        (tmp_path / name).write_text(unit.replace("ExecStart=rowcast", f"ExecStart={packages}/deb/usr/bin/rowcast"))
        assert "RestartPreventExitStatus=2" in unit
    units = [tmp_path / "rowcast.service", tmp_path / "rowcast@shop.service"]
    assert "rowcast" not in run("systemd-analyze", "verify", "--man=no", *units)


def test_notifications_and_credentials(server, daemon, tmp_path):
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials/rowcast_password").write_text("\ufeffcdc\r\n")
    (tmp_path / "credentials/rowcast").write_text("none")
    name, heard = uuid.uuid4().hex, []
    environment = {"NOTIFY_SOCKET": "@" + name, "WATCHDOG_USEC": "1000000", "STATE_DIRECTORY": f"{tmp_path}/kept"}
    environment["CREDENTIALS_DIRECTORY"] = f"{tmp_path}/credentials"

    def await_line(start):
        heard.clear()
        assert wait_for(
            lambda: heard.extend(manager.recv(9000).decode().splitlines()) or any(x.startswith(start) for x in heard)
        )

    def falls_silent():
        try:
            return not manager.recv(9000)
        except TimeoutError:
            return True

    command = [daemon.program, *server.login_flags()[:-1]]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("\0" + name)
        manager.settimeout(30)
        with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE) as process:
            try:
                await_line("READY=1")
                server.sql("CREATE TABLE test.t (body LONGTEXT); INSERT INTO test.t VALUES ('')")
                await_line(f"STATUS=streaming at {server.position()}, 1 rows delivered")
                await_line("WATCHDOG=1")

                server.query("INSERT INTO t VALUES (REPEAT('x', 1000000))")
                manager.settimeout(2)
                assert wait_for(falls_silent), "the watchdog is fed while nobody reads the output"
                manager.settimeout(30)
                assert len(process.stdout.readline() + process.stdout.readline()) > 1000000
                await_line("WATCHDOG=1")
                process.terminate()
                await_line("STOPPING=1")
                assert process.wait(30) == 0
            finally:
                process.kill()
    assert any((tmp_path / "kept").iterdir())


def in_container(program, folder, **variables):
    """The environment that the image gives its entry point."""
    given = {"STATE_DIRECTORY": f"{folder}/state", "ROWCAST_HEALTH_FILE": f"{folder}/healthy"}
    return {"PATH": f"{program.parent}:/usr/bin:/bin", **given, **variables}


def test_the_entry_point_takes_maxwells_variables_and_commands(program, feed):
    server, entrypoint = feed.server, ROOT / "docker/entrypoint"
    host, port = feed.broker.address.split(":")
    options = (
        f"--port={server.port}\n --kafka_topic={feed.topic} --init_position={server.position()} --filter=include:*.*"
    )
    login = {"MYSQL_HOST": "127.0.0.1", "MYSQL_USERNAME": "cdc", "MYSQL_PASSWORD": "cdc"}
    environment = in_container(program, feed.folder, **login, KAFKA_HOST=host, KAFKA_PORT=port, MAXWELL_OPTIONS=options)

    def is_healthy():
        return subprocess.run([ROOT / "docker/healthcheck"], env=environment).returncode == 0

    assert not is_healthy()
    feed.process = subprocess.Popen([entrypoint], env=environment, cwd=feed.folder)
    feed.insert([1])
    feed.await_ids([1])
    assert is_healthy()
    assert feed.stop(signal.SIGTERM) == 0 and not is_healthy()

    feed.insert([2])
    command = [entrypoint, "bin/maxwell", *server.login_flags(), "--producer=stdout", "--stop_at_end"]
    assert '"data":{"id":2,' in run(*command, env=in_container(program, feed.folder))


def test_the_compose_file_and_its_sample(program, server, daemon):
    command = [conda_tool("docker-compose"), "-f", ROOT / "docker/compose.yaml"]
    services = json.loads(run(*command, "config", "--format=json"))["services"]
    assert set(services) == {"mysql", "writes", "rowcast"}
    assert {"kafka", "rowcast-kafka"} <= set(run(*command, "--profile=kafka", "config", "--services").split())

    server.sql(b"DROP USER IF EXISTS shop, rowcast;" + (ROOT / "docker/sample/setup.sql").read_bytes())
    web = Web()
    local = {"ROWCAST_HOST": f"127.0.0.1:{server.port}", "ROWCAST_GTID_MODE": "false"}
    environment = in_container(program, daemon.folder, **services["rowcast"]["environment"] | local)
    with daemon.output.open("w") as output:
        daemon.process = subprocess.Popen([ROOT / "docker/entrypoint", *web.flags], env=environment, stdout=output)
    client = [ROOT / "scripts/server", "sql", server.flavor, str(server.port), "--user=shop"]
    with subprocess.Popen(
        [ROOT / "docker/sample/trickle", *client], env=os.environ | services["writes"]["environment"]
    ) as writes:
        updated = wait_for(lambda: '"table":"orders","type":"update"' in daemon.output.read_text())
        writes.terminate()
    assert updated and web.is_healthy()


def test_the_release_workflow():
    assert run(conda_tool("actionlint"), ROOT / ".github/workflows/release.yml") == ""
