"""Runs the daemon beside a Player, disturbs it, and holds its output and schema history against the record."""

import bisect
import random
import re
import shutil
import signal
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from differential.catalogue import Name, Position, backticks, same_spelling
from differential.ddl import DATABASES
from differential.player import Player, Step
from differential.rows import Change, Message, parse_json, select_rows
from differential.tracked import Comparison, History
from rig import Daemon, Failure

ROW_TYPES = ("insert", "update", "delete")
FLAGS = ["--output_binlog_position=true", "--max_schemas=1000000"]
HEALING = re.compile(r".*(relearn|forgot).*", re.IGNORECASE)
SHOWN_STATEMENT_CHARACTERS = 1500


@dataclass
class Fault:
    step: int
    name: Name | None
    what: str


def position_in(text: str) -> Position | None:
    found = re.search(r"(binlog\.\d+)\D{1,12}(\d+)", text)
    return (found[1], int(found[2])) if found else None


class Trial:
    def __init__(self, daemon: Daemon, player: Player, seed: int) -> None:
        self.daemon, self.player, self.rng = daemon, player, random.Random(seed)
        self.comparison, self.state = Comparison(player.catalogue), daemon.folder / "rowcast-state"
        self._first_step = self._output_read = self._log_read = 0

    def start_afresh(self) -> None:
        """With no state, so that the schema comes from capture."""
        self.daemon.stop(signal.SIGKILL)
        shutil.rmtree(self.state, ignore_errors=True)
        self.daemon.start(FLAGS)
        self.daemon.catch_up()
        self._first_step, self._output_read = len(self.player.steps), self.daemon.output.stat().st_size
        self.player.survey()

    def round(self, statements: int) -> tuple[int, list[Fault]]:
        """Plays that many statements, a third of them while the daemon is down.

        Returns the number of rows that came out, and the faults.
        """
        self.player.play(statements // 3)
        status = self.daemon.stop(self.rng.choice([signal.SIGTERM, signal.SIGKILL]))
        self.player.play(statements // 3)
        self.daemon.start(FLAGS)
        self.player.play(statements - statements // 3 * 2)
        self.player.survey()
        try:
            if status not in (0, -signal.SIGKILL):
                raise Failure(f"exit status {status}: {self.daemon.last_words()}")
            self.daemon.catch_up()
            # Only a clean stop promises that the history is saved.
            if self.daemon.stop() != 0:
                raise Failure(f"a failure after SIGTERM: {self.daemon.last_words()}")
        except Failure as failure:
            return 0, [*self._healings(), self._logged(str(failure))]
        messages = self._new_messages()
        faults = [
            *self._healings(),
            *self._schema_faults(),
            *self._row_faults(messages),
            *self._snapshot_faults(messages),
        ]
        self._first_step = len(self.player.steps)
        self.daemon.start(FLAGS)
        return len(messages), sorted(faults, key=lambda fault: fault.step)

    def _step_at(self, position: Position) -> int:
        """The step that wrote the event which starts there."""
        steps = self.player.steps
        return min(bisect.bisect_right(steps, position, key=lambda step: step.end), len(steps) - 1)

    def _logged(self, line: str) -> Fault:
        position = position_in(line.split(" | ")[-1])
        steps = self.player.steps
        name = next((name for step in steps for name in step.tables if backticks(*name) in line), None)
        if position:
            return Fault(self._step_at(position), name, line)
        # Rows make a schema version only when their table is relearned.
        history = History(self.state)
        for index, step in enumerate(steps[self._first_step :], self._first_step):
            if name in step.changes and history.version_at(step.end) != history.version_at(steps[index - 1].end):
                return Fault(index, name, line)
        return Fault(len(steps) - 1, name, line)

    def _healings(self) -> list[Fault]:
        """Healing would hide a fault of the parser."""
        log = self.daemon.log_text()
        fresh, self._log_read = log[self._log_read :], len(log)
        return [self._logged(line[0]) for line in HEALING.finditer(fresh)]

    def _schema_faults(self) -> Iterator[Fault]:
        history, told = History(self.state), set()
        for index, step in enumerate(self.player.steps[self._first_step :], self._first_step):
            for name, what in self._differences(history, step):
                if (name, what) not in told:
                    told.add((name, what))
                    yield Fault(index, name, what)

    def _differences(self, history: History, step: Step) -> Iterator[tuple[Name, str]]:
        version = history.version_at(step.end)
        for database, collation in step.databases.items():
            ours = history.definition((database, ""), version)
            got = ours and (same_spelling(ours.get("charset", "unknown")), ours.get("collation"))
            if got != (collation and (collation.split("_")[0], collation)):
                yield (database, ""), f"the database's charset and collation are {got}, not {collation}"
        neighbours = {name: None for name in history.names() if name[1] and name[0] in step.databases}
        for name, table in (neighbours | step.tables).items():
            for what in self.comparison.table(history.definition(name, version), table):
                yield name, what

    def _new_messages(self) -> list[Message]:
        with self.daemon.output.open("rb") as output:
            output.seek(self._output_read)
            lines, self._output_read = output.readlines(), output.tell()
        messages = (dict(parse_json(line.decode()).pairs) for line in lines)
        return [each for each in messages if each["database"] in DATABASES and each["type"] in ROW_TYPES]

    def _row_faults(self, messages: list[Message]) -> Iterator[Fault]:
        emitted = defaultdict(list)
        for message in messages:
            file, offset = message["position"].split(":")
            emitted[self._step_at((file, int(offset))), (message["database"], message["table"])].append(message)
        for index, step in enumerate(self.player.steps[self._first_step :], self._first_step):
            for name, change in step.changes.items():
                if what := change.fault(emitted.pop((index, name), [])):
                    yield Fault(index, name, what)
        for (index, name), extra in emitted.items():
            yield Fault(index, name, f"{len(extra)} messages that no change accounts for")

    def _snapshot_faults(self, streamed: list[Message]) -> Iterator[Fault]:
        """Each table's snapshot equals SELECT, and spells each row as the stream has."""
        for name, table in self.player.steps[-1].tables.items():
            if table is None or not (rows := select_rows(self.player.catalogue, table)):
                continue
            command = [self.daemon.program, "dump", f"--database={name[0]}", f"--table={name[1]}"]
            done = subprocess.run([*command, *self.daemon.server.login_flags()], capture_output=True, check=False)
            copies = [dict(parse_json(line.decode()).pairs) for line in done.stdout.split(b"\n")[1:-2]]
            change = Change(table, [], rows, True, [])
            what = change.fault([copy | {"type": "insert"} for copy in copies]) or change.respelled(
                copies,
                [
                    each
                    for each in streamed
                    if (each["database"], each["table"]) == name and self._is_current(each, name)
                ],
            )
            if what or done.returncode:
                yield Fault(len(self.player.steps) - 1, name, f"in a snapshot, {what} {done.stderr.decode()}")

    def _is_current(self, message: Message, name: Name) -> bool:
        """Whether no DDL has met its table since."""
        file, offset = message["position"].split(":")
        return not any(name in step.tables for step in self.player.steps[self._step_at((file, int(offset))) : -1])

    def story(self, fault: Fault) -> str:
        """The fault, then the DDL that made its table and the step itself, as SQL."""
        last = self.player.steps[fault.step]
        wanted, steps = {fault.name} if fault.name else {*last.tables, *last.changes}, [last]
        for step in reversed(self.player.steps[: fault.step + 1]):
            if step.statements and wanted & {*step.tables, *((name, "") for name in step.databases)}:
                steps += [step] * (step is not last)
                wanted = (wanted | set(step.tables) if not step.databases else wanted) - {step.creates}
        lines, settings = [f"{backticks(*filter(None, fault.name or ()))}: {fault.what}"], None
        for step in reversed(steps):
            lines += [step.settings + ";"] * (step.settings != settings)
            lines += [f"{sql:.{SHOWN_STATEMENT_CHARACTERS}};" for sql in step.statements]
            settings = step.settings
        return "\n".join(lines)
