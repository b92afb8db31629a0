"""Relays that know Kafka's requests, to make something go wrong at a chosen one."""

from __future__ import annotations

import select
import socket
from collections.abc import Callable, Iterator

from rig.proxy import Link, Proxy

PRODUCE, END_TRANSACTION = b"\0\0", b"\0\x1a"


def requests_of(link: Link) -> Iterator[bytes]:
    while length := link.client.recv(4, socket.MSG_WAITALL):
        yield link.client.recv(int.from_bytes(length), socket.MSG_WAITALL)


def pass_on(request: bytes, link: Link) -> None:
    link.server.sendall(len(request).to_bytes(4) + request)


class BouncingRelay(Proxy):
    _topic: bytes | None = None

    def bounce_next_batch(self, topic: str) -> None:
        """The topic's next batch fails as if its partition were not ready, with the one after it already under way."""
        self._topic = topic.encode()

    def _relay_to_server(self, link: Link) -> None:
        for request in requests_of(link):
            if self._topic and request.startswith(PRODUCE) and self._topic in request:
                request = request.replace(self._topic, b"-" * len(self._topic))
                self._topic = None
                self.faults += 1
                select.select([link.client], [], [], 1)
            pass_on(request, link)


class CommitRelay(Proxy):
    _action: Callable[[], object] | None = None

    def before_next_commit(self, action: Callable[[], object]) -> None:
        """Holds the next request that ends a transaction until `action` has returned."""
        self._action = action

    def _relay_to_server(self, link: Link) -> None:
        for request in requests_of(link):
            if (action := self._action) and request.startswith(END_TRANSACTION):
                self._action = None
                action()
            pass_on(request, link)
