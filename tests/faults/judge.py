"""Compares what a destination holds with what the source committed."""

import bisect
import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rig.kafka import Record

Row = tuple[str, int]  # Table and id.
Tables = Mapping[Row, tuple[int, str]]  # Each row's revision and body.


@dataclass
class Run:
    """One life of the daemon."""

    started: float
    crashed: bool = True


@dataclass
class Verdict:
    changes: int = 0
    allowed_repeats: int = 0
    copies: int = 0
    copied: set[str] = field(default_factory=set)
    offences: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def charges(self) -> dict[str, str]:
        return {kind: f"{len(found)}, first {found[0]}" for kind, found in self.offences.items()}


def fingerprint(message: Mapping[str, Any]) -> str:
    """What makes a change itself: for a row, every column's name, place and value. No two changes share one."""
    if "sql" in message:
        return str(message["sql"])
    data = message["data"]
    digest = hashlib.blake2b(json.dumps(data).encode(), digest_size=8).hexdigest()
    return f"{message['type']} {message['table']} id={data.get('id')} rev={data.get('rev')} {digest}"


def take_copy(
    message: Any, replica: dict[Row, tuple[int, str]], deleted: set[Row], verdict: Verdict, strict: bool
) -> None:
    """A snapshot's row must not undo a change. If `strict`, each form of it comes once, and none after its delete."""
    if data := message["data"]:
        row = (message["table"], data["id"])
        if data["rev"] < replica.get(row, (0, ""))[0] or (strict and row in deleted):
            verdict.offences["stale copy"].append(str(row))
        if strict and fingerprint(message) in verdict.copied:
            verdict.offences["repeated copy"].append(str(row))
        verdict.copied.add(fingerprint(message))
        replica[row] = (data["rev"], data["body"])
        verdict.copies += 1


def judge(
    committed: Sequence[str], tables: Tables, records: Sequence[Record], runs: Sequence[Run], may_repeat: bool
) -> Verdict:
    """`committed` holds the fingerprints in commit order, and `tables` is what SELECT gives at the end.

    With `may_repeat`, a change may come again from a later run, as long as every run that sent it had crashed.
    """
    verdict = Verdict(changes=len(committed))
    ranks = {change: rank for rank, change in enumerate(committed)}
    starts = [run.started for run in runs]
    sent_by: dict[int, list[int]] = defaultdict(list)
    newest: dict[tuple[int, int | None], int] = {}  # By partition, and by partition and run.
    homes: dict[Row, int] = {}
    replica: dict[Row, tuple[int, str]] = {}
    deleted: set[Row] = set()

    for record in records:
        try:
            message = json.loads(record.value)
            if message["type"].startswith("bootstrap-"):
                take_copy(message, replica, deleted, verdict, strict=not may_repeat)
                continue
            change = fingerprint(message)
        except (ValueError, KeyError, TypeError):
            verdict.offences["torn"].append(record.value[:200])
            continue
        if (rank := ranks.get(change)) is None:
            verdict.offences["phantom"].append(record.value[:200])
            continue
        run = bisect.bisect_right(starts, record.time) - 1 if may_repeat else 0
        earlier = sent_by[rank]
        if earlier and (not may_repeat or run in earlier or not all(runs[each].crashed for each in earlier)):
            verdict.offences["repeated"].append(f"{change} in run {run}, after runs {earlier}")
        else:
            verdict.allowed_repeats += bool(earlier)
            for stream in [(record.partition, run), *([] if earlier else [(record.partition, None)])]:
                if rank < newest.get(stream, -1):
                    verdict.offences["reordered"].append(f"{change} after {committed[newest[stream]]}")
                newest[stream] = max(rank, newest.get(stream, -1))
        earlier.append(run)
        if "data" in message:
            row = (message["table"], message["data"]["id"])
            if homes.setdefault(row, record.partition) != record.partition:
                verdict.offences["reordered"].append(f"{change} in a second partition")
            replica[row] = (message["data"]["rev"], message["data"]["body"])
            if message["type"] == "delete":
                del replica[row]
                deleted.add(row)

    for rank, change in enumerate(committed):
        if rank not in sent_by:
            verdict.offences["lost"].append(change)
    for row in sorted(replica.keys() | tables.keys()):
        if replica.get(row) != tables.get(row):
            verdict.offences["replay differs"].append(str(row))
    return verdict
