"""A throwaway Pulsar broker, run through scripts/pulsar, and read with Apache's Python client."""

from __future__ import annotations

import base64
import hmac
import http.client
import importlib
import json
import secrets
import subprocess
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from functools import cache
from pathlib import Path
from typing import Any

from rig.proxy import Link, Proxy
from rig.support import ROOT, Failure, free_port, paused_by, wait_for


@cache
def installed(module: str) -> Any:
    """A module that comes with libpulsar: pulsar or fastavro."""
    prefix = subprocess.run([ROOT / "scripts/pulsar", "library"], stdout=subprocess.PIPE, text=True, check=True).stdout
    sys.path.append(f"{prefix.strip()}/python")
    return importlib.import_module(module)


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class DamagingRelay(Proxy):
    """Changes `word` the first time that it passes on its way to the broker."""

    word = b"fragile"

    def _relay_to_server(self, link: Link) -> None:
        while data := link.client.recv(1 << 16):
            if not self.faults and self.word in data:
                data = data.replace(self.word, self.word.upper(), 1)
                self.faults += 1
            link.server.sendall(data)


class PulsarBroker:
    """Lives for a `with` block. With a folder that has broker.key and broker.crt, it also takes TLS and tokens."""

    def __init__(self, certificates: Path | None = None) -> None:
        self.port, self.tls_port = free_port(span=3), free_port()
        self.url = f"pulsar://127.0.0.1:{self.port}"
        secret = secrets.token_bytes(32)
        claims = base64url(b'{"alg":"HS256"}') + "." + base64url(b'{"sub":"rowcast"}')
        self.token = f"{claims}.{base64url(hmac.digest(secret, claims.encode(), 'sha256'))}"
        self._settings = []
        if certificates:
            self._settings = [
                f"brokerServicePortTls={self.tls_port}",
                f"tlsKeyFilePath={certificates}/broker.key",
                f"tlsCertificateFilePath={certificates}/broker.crt",
                "authenticationEnabled=true",
                "anonymousUserRole=anonymous",
                "authenticationProviders=org.apache.pulsar.broker.authentication.AuthenticationProviderToken",
                f"tokenSecretKey=data:;base64,{base64.b64encode(secret).decode()}",
            ]

    def __enter__(self) -> PulsarBroker:
        self.library = installed("pulsar")
        self._script("start", *self._settings)
        return self

    def __exit__(self, *_: object) -> None:
        self._script("stop")

    def restart(self) -> None:
        """By kill -9."""
        self._script("restart")

    def paused(self) -> AbstractContextManager[None]:
        return paused_by(self._script)

    def client(self) -> closing[Any]:
        return closing(self.library.Client(self.url, logger=self.library.ConsoleLogger(self.library.LoggerLevel.Error)))

    def flags(self, topic: str, url: str | None = None) -> list[str]:
        return ["--producer=pulsar", f"--pulsar_url={url or self.url}", f"--pulsar_topic={topic}"]

    def admin(self, method: str, path: str, body: object = None) -> Any:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port + 1, timeout=60)) as connection:
            headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self.token}"}
            connection.request(method, f"/admin/v2/persistent/public/default/{path}", json.dumps(body), headers)
            answer = connection.getresponse()
            text = answer.read()
        if answer.status >= 300:
            raise Failure(f"{path}: {answer.status} {text!r}")
        return json.loads(text) if text else None

    def create_topic(self, partitions: int) -> str:
        topic = f"t-{uuid.uuid4().hex}"
        self.admin("PUT", f"{topic}/partitions", partitions)
        return topic

    def delete_unneeded(self, topic: str) -> None:
        """Ends the ledger of a topic without partitions and trims it, as the broker does every few hours."""
        # Deduplication, which is off by default, has a cursor of its own that keeps messages.
        self.admin("POST", f"{topic}/deduplicationEnabled", False)
        if not wait_for(lambda: "pulsar.dedup" not in self.admin("GET", f"{topic}/internalStats")["cursors"]):
            raise Failure(f"{topic} keeps its deduplication")
        self.admin("PUT", f"{topic}/unload")
        with self.client() as client:
            client.create_producer(topic)
            self.admin("POST", f"{topic}/trim")

    def read(self, topic: str) -> list[Any]:
        """All messages, in order within each partition."""
        messages = []
        with self.client() as client:
            for partition in client.get_topic_partitions(topic):
                reader = client.create_reader(partition, self.library.MessageId.earliest)
                while reader.has_message_available():
                    messages.append(reader.read_next(60000))
        return messages

    def follow(self, topic: str, until: threading.Event) -> Iterator[Any]:
        with self.client() as client:
            consumer = client.subscribe(topic, "follower", initial_position=self.library.InitialPosition.Earliest)
            while not until.is_set():
                try:
                    message = consumer.receive(50)
                except self.library.Timeout:
                    continue
                consumer.acknowledge(message)
                yield message

    def _script(self, verb: str, *arguments: str) -> None:
        subprocess.run([ROOT / "scripts/pulsar", verb, str(self.port), *arguments], check=True)
