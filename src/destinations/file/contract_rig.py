"""A file and stdout in the contract suite."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext

from rig.contract import Condition, Delivers, Promise, Rig, Stops, Waits
from rig.daemon import Daemon
from rig.destinations import File, Stdout


class FileRig(File, Rig):
    obeys_ack_timeout = False

    def __init__(self, daemon: Daemon) -> None:
        super().__init__(daemon)
        self.volume = daemon.folder / "volume"
        self.volume.mkdir()
        daemon.output = daemon.output.rename(self.volume / daemon.output.name)
        self.flags = ["--producer=file", f"--output_file={daemon.output}"]

    @contextmanager
    def outage(self) -> Iterator[Promise]:
        """The file's folder is gone, as when a volume is unmounted."""
        away = self.volume.rename(self.volume.with_name("away"))
        yield Stops("out.jsonl.*No such file")
        away.rename(self.volume)

    def stall(self) -> Condition:
        """A regular file takes every write, whether or not anyone reads it."""
        return nullcontext(Delivers())

    @contextmanager
    def refusal(self) -> Iterator[Promise]:
        kept = self.daemon.output.rename(self.volume / "kept")
        self.daemon.output.mkdir()
        yield Stops("out.jsonl.*Is a directory")
        self.daemon.output.rmdir()
        kept.rename(self.daemon.output)


class StdoutRig(Stdout, Rig):
    flags = ["--producer=stdout"]
    obeys_ack_timeout = False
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


RIGS = {"file": FileRig, "stdout": StdoutRig}
