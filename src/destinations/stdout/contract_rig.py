"""Standard output in the contract suite."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from rig.contract import Condition, Promise, Rig, Stops, Waits
from rig.destinations import Stdout


class StdoutRig(Stdout, Rig):
    flags = ["--producer=stdout"]
    check_sees_outage = False
    _has_reader = True

    def start(self, flags: Sequence[str] = (), environment: Mapping[str, str] | None = None) -> None:
        if self._has_reader:
            super().start(flags, environment)
            return
        near, far = os.pipe()
        os.close(near)
        self.daemon.start([*self.flags, *flags], environment, stdout=far)
        os.close(far)

    def outage(self) -> Condition:
        """A reader that leaves a pipe cannot come back, so it can only be away by not reading."""
        return self.stall()

    @contextmanager
    def stall(self) -> Iterator[Promise]:
        with self.reading:
            yield Waits()

    @contextmanager
    def refusal(self) -> Iterator[Promise]:
        self._has_reader = False
        yield Stops("The reader of stdout has gone")
        self._has_reader = True


RIGS = {"stdout": StdoutRig}
