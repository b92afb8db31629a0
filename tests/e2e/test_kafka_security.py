"""TLS and SASL, with the settings as a Java client's user has them."""

import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rig.pulsar import base64url

MODULES = "org.apache.kafka.common.security"


def listener(security, protocol):
    return {"kafka.bootstrap.servers": f"127.0.0.1:{security.ports[protocol]}", "kafka.security.protocol": protocol}


def login(mechanism, password="cdc-secret"):
    module = "plain.PlainLoginModule" if mechanism == "PLAIN" else "scram.ScramLoginModule"
    jaas = f'{MODULES}.{module} required username="cdc" password="{password}";'
    return {"kafka.sasl.mechanism": mechanism, "kafka.sasl.jaas.config": jaas}


def stores(folder, trust, keys=None, password="store-secret"):
    named = {"truststore": trust} | ({"keystore": keys} if keys else {})
    paths = {f"kafka.ssl.{store}.location": folder / name for store, name in named.items()}
    return paths | {f"kafka.ssl.{store}.password": password for store in named}


def complaint(feed):
    return feed.log_text().splitlines()[-1]


@pytest.fixture(scope="module")
def folder(security):
    """With Java's stores beside the PEM files."""
    trust = "keytool -importcert -noprompt -file ca.pem -storepass store-secret"
    for command in (
        f"{trust} -keystore trust.p12 -storetype PKCS12",
        f"{trust} -keystore trust.jks -storetype JKS",
        "openssl pkcs12 -export -in client.pem -out client.p12 -passout pass:store-secret",
    ):
        subprocess.run(command.split(), cwd=security.folder, check=True, capture_output=True)
    return security.folder


@pytest.fixture(autouse=True)
def one_row_and_no_secret_in_the_log(feed):
    feed.settings["log_level"] = "debug"
    feed.insert([1])
    yield
    assert "-secret" not in feed.log_text()


@pytest.mark.parametrize("names", [("ca.pem", "client.pem"), ("trust.p12", "client.p12")], ids=["PEM", "PKCS12"])
def test_mutual_tls(feed, security, folder, names):
    feed.finish(listener(security, "SSL") | stores(folder, *names))
    assert feed.ids() == [1]


def test_pem_on_one_line(feed, security, folder):
    files = {
        "truststore.certificates": "ca.pem",
        "keystore.certificate.chain": "client.crt",
        "keystore.key": "client.key",
    }
    inline = {f"kafka.ssl.{name}": (folder / file).read_text().replace("\n", " ") for name, file in files.items()}
    feed.finish(listener(security, "SSL") | inline)
    assert feed.ids() == [1]


def test_plain_over_tls_reaches_the_checkpoint_too(feed, security, folder):
    feed.finish(listener(security, "SASL_SSL") | login("PLAIN") | stores(folder, "ca.pem") | {"exactly_once": "true"})
    assert feed.ids() == [1]


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_scram(feed, security, mechanism):
    settings = listener(security, "SASL_PLAINTEXT") | login(mechanism) | {"exactly_once": "true"}
    feed.finish(settings)
    assert feed.ids() == [1]


class TokenEndpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        claims = {"sub": "cdc", "iat": int(time.time()) - 60, "exp": int(time.time()) + 3600}
        token = "".join(base64url(json.dumps(part).encode()) + "." for part in ({"alg": "none"}, claims))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": token}).encode())


def test_oauth_by_oidc_reaches_the_checkpoint_too(feed, security):
    with HTTPServer(("127.0.0.1", 0), TokenEndpoint) as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        oidc = {"method": "oidc", "client.id": "cdc", "client.secret": "cdc-secret"}
        oidc["token.endpoint.url"] = f"http://127.0.0.1:{endpoint.server_port}/token"
        settings = {f"kafka.sasl.oauthbearer.{name}": value for name, value in oidc.items()}
        settings |= {"kafka.sasl.mechanism": "OAUTHBEARER", "exactly_once": "true"}
        feed.finish(listener(security, "SASL_PLAINTEXT") | settings, {"no_proxy": "127.0.0.1"})
        endpoint.shutdown()
    assert feed.ids() == [1]


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256"])
def test_a_wrong_password(feed, security, mechanism):
    assert feed.run(listener(security, "SASL_PLAINTEXT") | login(mechanism, "wrong-secret")) == 1
    assert "Authentication with Kafka failed" in complaint(feed) and "librdkafka 2" not in complaint(feed)


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (("stranger.pem", "client.pem"), "certificate verify failed"),
        (("trust.jks",), "keytool -importkeystore"),
        (("trust.p12", None, "wrong-secret"), "kafka.ssl.truststore.password does not open"),
    ],
)
def test_a_wrong_store(feed, security, folder, names, words):
    assert feed.run(listener(security, "SSL") | stores(folder, *names)) == 1
    assert words in complaint(feed)


def test_a_missing_client_certificate(feed, security, folder):
    assert feed.run(listener(security, "SSL") | stores(folder, "ca.pem")) == 1
    assert "key store" in complaint(feed)


def test_plain_text_on_a_tls_port(feed, security):
    settings = listener(security, "SSL") | {"kafka.security.protocol": "PLAINTEXT", "producer_ack_timeout": 1500}
    assert feed.run(settings) == 1
    assert "kafka.security.protocol" in complaint(feed)
