"""Config files and variables as people and Kubernetes really give them."""

import os
import subprocess

import pytest

from rig import ROOT

BINLOG = ROOT / "tests/fuzz/seeds/event_fuzz/mysql-8.4"
RULE = "exclude: shop.gehälter"
NO_OUTPUT = "--filter=exclude: *.*"


@pytest.fixture
def log_of(program, tmp_path):
    def run(*flags, files=None, status=1, **variables):
        for name, content in (files or {}).items():
            (tmp_path / name).write_bytes(content)
        command = [program, "dump", BINLOG, *flags]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stderr.decode()

    return run


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.properties", f"# Gehälter\nfilter={RULE}\n"),
        ("c.yaml", f"# Gehälter\nfilter: '{RULE}'\n"),
        ("c.json", f'{{\n"filter": "{RULE}"}}'),
    ],
)
def test_a_value_in_another_charset_is_refused_with_its_line(log_of, name, text):
    assert f"filter ({name}, line 2) is not UTF-8" in log_of(f"--config={name}", files={name: text.encode("latin1")})


def test_so_is_one_in_a_flag_a_variable_or_a_script(log_of):
    rule = os.fsdecode(RULE.encode("latin1"))
    assert "not UTF-8" in log_of(f"--filter={rule}")
    assert "ROWCAST_FILTER) is not UTF-8" in log_of(ROWCAST_FILTER=rule)
    assert "OPTIONS is not UTF-8" in log_of("--env_config=OPTIONS", OPTIONS=f'{{"filter":"{rule}"}}')
    script = "function process_row(row) {\n  if (row.table == 'gehälter') row.suppress();\n}".encode("latin1")
    message = log_of("--javascript=s.js", files={"s.js": script})
    assert "line 2" in message and "not UTF-8" in message


def test_a_comment_in_another_charset_does_no_harm(log_of):
    text = "# Gehälter\nfilter=exclude: *.*, exclude: shop.geh\\u00e4lter\n"
    assert log_of(files={"config.properties": text.encode("latin1")}, status=0) == ""


def test_the_variables_of_kubernetes_services_are_passed_over(log_of):
    variables = {"ROWCAST_CACHE": "cache"}
    for service in "ROWCAST", "ROWCAST_HTTP", "ROWCAST_KAFKA", "MAXWELL":
        port, address = f"{service}_PORT_8080_TCP", "tcp://127.0.0.1:8080"
        variables |= {f"{service}_SERVICE_HOST": "127.0.0.1", f"{service}_PORT": address, port: address}
        variables |= {f"{service}_SERVICE_PORT": "8080", f"{service}_SERVICE_PORT_METRICS": "8080"}
        variables |= {f"{port}_PROTO": "tcp", f"{port}_PORT": "8080", f"{port}_ADDR": "127.0.0.1"}
    assert log_of(NO_OUTPUT, "--env_config_prefix=MAXWELL_", status=0, **variables) == ""
    assert "whole number" in log_of(ROWCAST_PORT="many")


def test_the_entry_point_takes_no_service_for_kafkas_port(tmp_path):
    (tmp_path / "rowcast").write_text('#!/bin/sh\necho "$ROWCAST_KAFKA_BOOTSTRAP_SERVERS"')
    (tmp_path / "rowcast").chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.defpath}", "KAFKA_HOST": "kafka", "KAFKA_PORT": "tcp://127.0.0.1:9092"}
    assert subprocess.check_output([ROOT / "docker/entrypoint"], env=variables) == b"kafka:9092\n"


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("c.yaml", "password=Sesame: x", 0),
        ("c.yaml", "password: 'Sesame", 1),
        ("c.yaml", 'password: "Se\\same"', 1),
        ("c.yaml", "password: *Sesame", 1),
        ("c.yaml", "password: !Sesame", 1),
        ("c.yaml", "password: {Sesame: x}", 1),
        ("c.yaml", "port: 3306\n  password=Sesame", 1),
        ("c.json", '{"password" "Sesame"}', 1),
        ("c.properties", "password\\=Sesame=x", 0),
        ("c.properties", "password=\\uSesame", 1),
        ("c.properties", "port=3306\\\npassword=Sesame", 1),
    ],
)
def test_no_message_about_a_file_echoes_a_password(log_of, name, text, status):
    assert "same" not in log_of(NO_OUTPUT, f"--config={name}", files={name: text.encode()}, status=status)


def test_nor_does_one_about_a_variable(log_of):
    for given in "password=Sesame", """'{"password":"Sesame"}'""":
        assert "Sesame" not in log_of(f"--env_config={given}")
        assert "Sesame" not in log_of("--env_config=OPTIONS", OPTIONS=given)


@pytest.mark.parametrize("arguments", [["dump", "mysql://u:s3cret@db"], ["--config=mysql://u:s3cret@db"]])
def test_nor_does_one_about_a_url_in_the_place_of_a_file(program, tmp_path, arguments):
    done = subprocess.run([program, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "URL" in done.stderr and "s3cret" not in done.stderr


def test_a_hiding_option_beside_a_sinks_settings_is_refused(log_of):
    text = b"configs:\n  user: u\nexclude_columns: ssn\n"
    assert "Move it into that map" in log_of("--config=sink.yaml", files={"sink.yaml": text})
