"""A relay that knows Kafka's requests, to make the broker turn one batch down."""

from __future__ import annotations

import select
import socket

from rig.proxy import Link, Proxy

PRODUCE = b"\0\0"


class BouncingRelay(Proxy):
    _topic: bytes | None = None

    def bounce_next_batch(self, topic: str) -> None:
        """The topic's next batch fails as if its partition were not ready, with the one after it already under way."""
        self._topic = topic.encode()

    def _relay_to_server(self, link: Link) -> None:
        while length := link.client.recv(4, socket.MSG_WAITALL):
            request = link.client.recv(int.from_bytes(length), socket.MSG_WAITALL)
            if self._topic and request.startswith(PRODUCE) and self._topic in request:
                request = request.replace(self._topic, b"-" * len(self._topic))
                self._topic = None
                self.faults += 1
                select.select([link.client], [], [], 1)
            link.server.sendall(length + request)
