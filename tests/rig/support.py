"""Small tools that the rest of the rig shares."""

import fcntl
import os
import random
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_handed_out: set[int] = set()  # A port can be chosen long before it is bound.
# A process locks one byte of this file for each port that it has chosen, so that no other process chooses it too.
_claims = os.open(Path(tempfile.gettempdir(), f"rowcast-ports-{os.getuid()}"), os.O_RDWR | os.O_CREAT, 0o600)


class Failure(AssertionError):
    """The program under test did something other than what was expected."""


def free_port(span: int = 1) -> int:
    """The first of `span` loopback ports, below the range that the kernel gives to outgoing connections."""
    while True:
        port = random.SystemRandom().randrange(10000, 32000)
        if not _handed_out.isdisjoint(range(port, port + span)):
            continue
        try:
            fcntl.lockf(_claims, fcntl.LOCK_EX | fcntl.LOCK_NB, span, port)
            for each in range(port, port + span):
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", each))
        except OSError:
            continue
        _handed_out.update(range(port, port + span))
        return port


def wait_for(condition: Callable[[], object], seconds: float = 40, pause: float = 0.01) -> bool:
    """Whether `condition` came true in time. It is tried again after each `pause`."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


@contextmanager
def paused_by(script: Callable[[str], object]) -> Iterator[None]:
    script("pause")
    try:
        yield
    finally:
        script("resume")
