"""Relays that know Kafka's requests, to make something go wrong at a chosen one."""

from __future__ import annotations

import re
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


def crc32c(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return (crc ^ 0xFFFFFFFF).to_bytes(4)


class PostdatingRelay(Proxy):
    _key: bytes | None = None

    def postdate(self, key: bytes) -> None:
        """The record with this key, of under 64 bytes, gets a time that is years ahead, which the broker refuses."""
        self._key = key

    def _relay_to_server(self, link: Link) -> None:
        for request in requests_of(link):
            if self._key and request.startswith(PRODUCE) and self._key in request:
                request = self._postdated(request, self._key)
            pass_on(request, link)

    @staticmethod
    def _postdated(request: bytes, key: bytes) -> bytes:
        # The time takes five more bytes and the key five fewer, so no length changes.
        at = request.index(key)
        record = b"\xfe\xff\xff\xff\xff\x7f" + bytes([request[at - 2], 2 * (len(key) - 5)]) + key[:-5]
        changed = request[: at - 3] + record + request[at + len(key) :]
        # A batch starts with a base offset of 0 and its length. Its leader's epoch and the magic byte 2 follow.
        batch = re.search(rb"\0{8}(....)....\x02", changed, re.DOTALL)
        assert batch is not None
        end = batch.end(1) + int.from_bytes(batch[1])
        return changed[: batch.end()] + crc32c(changed[batch.end() + 4 : end]) + changed[batch.end() + 4 :]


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
