"""A file in the contract suite."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rig.contract import Condition, Delivers, Promise, Rig, Stops
from rig.daemon import Daemon
from rig.destinations import File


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


RIGS = {"file": FileRig}
