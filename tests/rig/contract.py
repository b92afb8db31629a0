"""How a destination joins the contract suite, tests/e2e/test_producer_contract.py.

Each folder of src/destinations has a contract_rig.py, whose dictionary RIGS gives a subclass of Rig for each name.
"""

from __future__ import annotations

import json
import re
import runpy
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from rig.daemon import Daemon
from rig.destinations import Destination
from rig.support import ROOT

Service = TypeVar("Service")
DESTINATION_FOLDERS = sorted(each.parent for each in ROOT.glob("src/destinations/*/CMakeLists.txt"))


@dataclass(frozen=True)
class Delivers:
    """The condition cannot exist for this destination, or does not hinder it: the changes arrive."""


@dataclass(frozen=True)
class Waits:
    """rowcast keeps running, and goes on by itself when the condition ends. Its log matches `warning`."""

    warning: str = ""


@dataclass(frozen=True)
class Stops:
    """rowcast exits with status 1 and an error that matches `error`. The next start loses nothing."""

    error: str


Promise = Delivers | Waits | Stops
Condition = AbstractContextManager[Promise]  # Holds during a `with` block, and gives the promise for it.


class Services(ExitStack):
    """The servers that outlast a test."""

    fixture: Callable[[str], Any]  # Gives a pytest fixture by its name.

    def __init__(self) -> None:
        super().__init__()
        self._started: dict[object, object] = {}

    def shared(self, make: Callable[[], AbstractContextManager[Service]]) -> Service:
        """Enters `make()` at the first call, and leaves it when the tests end."""
        if make not in self._started:
            self._started[make] = self.enter_context(make())
        return cast(Service, self._started[make])


class Rig(Destination):
    """An empty destination for one test, which lives for a `with` block.

    A subclass sets `flags` and `repeats_after_crash`, and implements records(), outage(), stall() and refusal().
    """

    flags: list[str]  # They point rowcast at this destination.
    shows_each_change = True  # A copy does not: its records are the rows that it holds now.
    obeys_ack_timeout = True  # Whether producer_ack_timeout ends a stall.
    check_sees_outage = True  # Whether `rowcast check` reports an outage as an error.

    @classmethod
    def make(cls, daemon: Daemon, services: Services) -> Rig:
        """A rig that needs a server overrides this, and takes the server from `services`."""
        return cls(daemon)

    def start(self, flags: Sequence[str] = (), environment: Mapping[str, str] | None = None) -> None:
        self.daemon.start([*self.flags, *flags], environment)

    def outage(self) -> Condition:
        """The destination goes away under a running rowcast."""
        raise NotImplementedError

    def stall(self) -> Condition:
        """The destination stays connected to a running rowcast, but takes nothing."""
        raise NotImplementedError

    def refusal(self) -> Condition:
        """The destination turns down the changes of the table test.t from the next start on."""
        raise NotImplementedError

    def size_limit(self) -> Condition:
        """From the next start on, the destination has a limit that a row of 6 MB exceeds."""
        return nullcontext(Delivers())

    def as_stored(self, text: str) -> str:
        """What the manual says that a text becomes in this destination."""
        return text

    def ids(self) -> list[list[int]]:
        """For each partition, the ids of the rows of test.t in the order of their arrival."""
        partitions: dict[int, list[int]] = {}
        for record in self.records():
            if found := re.search(r'"data":\{"id":(\d+)', record.value):
                partitions.setdefault(record.partition, []).append(int(found[1]))
        return list(partitions.values())

    def rows(self) -> dict[int, str]:
        """The bodies of test.t by id, as a consumer has them once it has applied all that arrived."""
        rows: dict[int, str] = {}
        for message in [json.loads(record.value) for record in self.records()]:
            if message["type"] == "delete":
                del rows[message["data"]["id"]]
            elif message["type"] == "truncate":
                rows.clear()
            elif "data" in message:
                rows[message["data"]["id"]] = message["data"]["body"]
        return rows


def rigs_in(folder: Path) -> dict[str, type[Rig]]:
    path = folder / "contract_rig.py"
    return dict(runpy.run_path(str(path))["RIGS"]) if path.exists() else {}
