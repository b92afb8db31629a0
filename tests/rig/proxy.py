"""A loopback TCP relay that breaks on request."""

from __future__ import annotations

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from rig.support import free_port


@dataclass(eq=False)
class Link:
    client: socket.socket
    server: socket.socket
    silent: bool = False

    def cut(self) -> None:
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Proxy:
    """Relays `port` to `target_port` for a `with` block. Changing `target_port` redirects later connections."""

    def __init__(self, target_port: int, port: int | None = None) -> None:
        self.target_port, self.port = target_port, port or free_port()
        self.connections = 0  # Accepted so far.
        self.bytes_to_clients = 0
        self.faults = 0  # How many times cut_after or silence_after has struck.
        self._links: list[Link] = []
        self._lock = threading.Lock()
        self._allowance: int | None = None
        self._silence_when_spent = False
        self._refusing = self._silent = False
        self._flowing = threading.Event()
        self._flowing.set()
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self._acceptor = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self) -> Proxy:
        self._acceptor.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        self.cut()

    def cut(self) -> None:
        """Closes every open connection; new ones work."""
        with self._lock:
            links, self._links = self._links, []
        for link in links:
            link.cut()

    def cut_after(self, count: int) -> None:
        """Passes exactly `count` more bytes to clients, then closes the connection that wants to pass another."""
        with self._lock:
            self._allowance, self._silence_when_spent = count, False

    def silence_after(self, count: int) -> None:
        """Like cut_after, but that connection stays open and never carries another byte."""
        with self._lock:
            self._allowance, self._silence_when_spent = count, True

    def go_silent(self, new_connections_too: bool = False) -> None:
        """Open connections stay open but never carry another byte, as after a pulled cable."""
        with self._lock:
            self._silent = new_connections_too
            for link in self._links:
                link.silent = True

    def refuse(self) -> None:
        """Closes every open connection, and each new one, until restore()."""
        self._refusing = True
        self.cut()

    @contextmanager
    def refusing(self) -> Iterator[None]:
        self.refuse()
        try:
            yield
        finally:
            self.restore()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Holds back all bytes in both directions, and loses none."""
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    def restore(self) -> None:
        """New connections work again, and a pending cut_after or silence_after is dropped."""
        with self._lock:
            self._refusing = self._silent = False
            self._allowance = None

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections += 1
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError), socket.create_connection(("127.0.0.1", self.target_port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._lock:
                if self._refusing:
                    return
                link = Link(client, server, self._silent)
                self._links.append(link)
            downstream = threading.Thread(target=self._relay_to_client, args=(link,), daemon=True)
            downstream.start()
            with suppress(OSError):
                self._relay_to_server(link)
            link.cut()
            downstream.join()

    def _relay_to_server(self, link: Link) -> None:
        while data := link.client.recv(1 << 16):
            self._flowing.wait()
            if not link.silent:
                link.server.sendall(data)

    def _relay_to_client(self, link: Link) -> None:
        with suppress(OSError):
            while (data := link.server.recv(1 << 16)) and not link.silent:
                self._flowing.wait()
                allowed = self._spend(len(data))
                link.client.sendall(data[:allowed])
                if allowed < len(data):
                    link.silent = self._silence_when_spent
                    self.faults += 1
                    break
        if not link.silent:
            link.cut()

    def _spend(self, wanted: int) -> int:
        with self._lock:
            allowed = wanted
            if self._allowance is not None:
                allowed = min(wanted, self._allowance)
                self._allowance = self._allowance - allowed if allowed == wanted else None
            self.bytes_to_clients += allowed
            return allowed
