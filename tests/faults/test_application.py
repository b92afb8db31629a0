"""An application writes, cascades and migrates while the daemon is killed, and someone reads its copy throughout.

ROWCAST_SEED replays or varies the source's statements.
"""

import itertools
import os
import random
import re
import signal
import subprocess
import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from faults.application import FILTER, WATCHED, Application, plain_text, state_of, state_query
from rig.targets import TARGETS

SEED = int(os.environ.get("ROWCAST_SEED", "1"))
SMALL_STEPS = ["--sql_batch_size=7", "--sql_timeout_ms=20", "--snapshot_rows_per_second=400"]
MIGRATIONS_PER_ROUND = 4
# A reader may have to try again, but it must always find its tables and columns.
PASSING_ERRORS = re.compile("deadlock|database is locked|definition has changed", re.IGNORECASE)
KEY_CHANGE = re.compile(r"UPDATE \w+ SET (id|code) =|DELETE FROM (users|coupons|tenants)")


class Reader(threading.Thread):
    """Polls for the length of a `with` block, and keeps each new thing that it sees."""

    def __init__(self, target, keep):
        super().__init__()
        self.target, self.states, self.faults = target, [], []
        self._current = "_valid_to IS NULL" if keep == "history" else "1 = 1"
        self._done = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self.join()

    def run(self):
        while not self._done.wait(0.1 if self.target.kind == "clickhouse" else 0.03):
            try:
                self._poll()
            except self.target.errors as error:
                if not PASSING_ERRORS.search(str(error)):
                    self.faults.append(f"the reader failed: {error}")

    def read(self):
        text_type = "CHAR" if self.target.kind == "mysql" else "TEXT"
        return state_of(self.target.query(state_query(self.target.place, text_type, self._current)))

    def _poll(self):
        if self.target.kind == "clickhouse":
            return self._count_rows()
        state = self.read()
        if state not in self.states[-1:]:
            self.states.append(state)

    def _count_rows(self):
        """ClickHouse has no transactions, and promises only that no table or column is emptied."""
        for table, columns in WATCHED.items():
            rows = f"{self.target.place(table)} FINAL WHERE NOT _deleted AND {self._current}"
            found = self.target.query(f"SELECT count(), count({columns[-1]}) FROM {rows}")
            if not found or found[0][0] == "0" or found[0][0] != found[0][1]:
                self.faults.append(f"{table} had these counts of rows and of values: {found}")


def difference(table, seen, step):
    ours, theirs = (sorted(each, key=str)[:5] for each in (seen - step.state[table], step.state[table] - seen))
    return f"{table} had {ours} in place of {theirs}"


def impossible_states(states, steps, keep):
    """The clock tells the step. Only a table that is being refilled may differ from it, and be as it once was.

    One that keeps history does not stand still for that, but gets its new versions row by row.
    """
    steps_by_clock, once = {}, {table: set() for table in WATCHED}
    for step in steps:
        steps_by_clock.setdefault(step.state["clock"], []).append(step)
        for table, content in step.state.items():
            once[table].add(content)

    def is_possible(step, table, content):
        if table not in step.refilled:
            return content == step.state[table]
        return len(content) > 0 if keep == "history" else content in once[table]

    for state in states:
        candidates = steps_by_clock.get(state["clock"])
        if not candidates:
            yield f"the clock showed {state['clock']}"
            continue

        def wrong_tables(step, state=state):
            return [table for table, content in state.items() if not is_possible(step, table, content)]

        nearest = min(candidates, key=lambda step: len(wrong_tables(step)))
        for table in wrong_tables(nearest):
            yield f"at step {steps.index(nearest)}, {difference(table, state[table], nearest)}: {nearest.statements}"


def versions_of(target, table):
    """Each as its watched values, and the microseconds from and until which it held."""

    def microseconds(text):
        moment = datetime.fromisoformat(text.decode()).replace(tzinfo=UTC) if text else datetime.max.replace(tzinfo=UTC)
        return (moment - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)

    rows = target.select(table, [*WATCHED[table], "_valid_from", "_valid_to"])
    return [(tuple(map(plain_text, values)), microseconds(start), microseconds(end)) for *values, start, end in rows]


def lost_versions(table, versions, steps):
    """Each row that a transaction has left behind is a version. What DDL has made of a row may be overtaken.

    Until a refill reaches a row, a cascade's version of it has the earlier value of the altered column, the last here.
    """
    kept, committed = Counter(values for values, _, _ in versions), Counter(dict(steps[0].state[table]))
    kept_but_last = {values[:-1] for values in kept}
    for earlier, later in itertools.pairwise(steps):
        if later.is_ddl:
            continue
        made = Counter(dict(later.state[table])) - Counter(dict(earlier.state[table]))
        may_lag = table in later.refilled and any(KEY_CHANGE.match(each) for each in later.statements)
        committed += Counter({row: n for row, n in made.items() if not (may_lag and row[:-1] in kept_but_last)})
    for row in committed - kept:
        step = next(step for step in steps if row in dict(step.state[table]))
        yield f"{table} lacks the version {row} of {step.statements}"


def wrong_times(table, versions, steps):
    """The history, as it was just after a step, is that step's state."""
    for step in steps:
        rows = Counter(values for values, start, end in versions if start <= step.microseconds < end)
        if table not in step.refilled and frozenset(rows.items()) != step.state[table]:
            yield f"in its history, {difference(table, frozenset(rows.items()), step)}: {step.statements}"


def story(application):
    return "\n".join(f"{index}: {step.statements}" for index, step in enumerate(application.steps) if step.is_ddl)


class Run:
    def __init__(self, daemon, target, keep):
        self.daemon, self.chance = daemon, random.Random(SEED)
        self.application, self.reader = Application(daemon.server, SEED), Reader(target, keep)
        self.flags = ["--producer=sql", f"--sql_url={target.url}", FILTER, f"--sql_keep={keep}"]

    def start(self, *flags):
        self.daemon.start([*self.flags, "--snapshot=initial", *flags])

    def kill(self):
        assert self.daemon.running(), f"{self.daemon.last_words()}\n{story(self.application)}"
        self.daemon.stop(self.chance.choice([signal.SIGKILL] * 3 + [signal.SIGTERM]))

    def write(self, transactions):
        for _ in range(transactions):
            self.application.write()
            time.sleep(0.02)
            if self.chance.random() < 0.03:
                self.kill()
                self.start(*SMALL_STEPS)

    def settle(self):
        """Lets the copy catch up and end its snapshots. It must then be equal, with no repair."""
        self.start("--stop_at_end=true")
        assert self.daemon.wait(300) == 0, f"{self.daemon.last_words()}\n{story(self.application)}"
        self.application.refilled = frozenset()
        command = [self.daemon.program, "verify", *self.daemon.server.login_flags(), *self.flags, "--patience=0"]
        verdict = subprocess.run(command, cwd=self.daemon.folder, capture_output=True, text=True, check=False)
        assert verdict.returncode == 0, f"{verdict.stdout[-2000:]}{verdict.stderr}\n{story(self.application)}"

    def play_round(self):
        self.start(*SMALL_STEPS)
        self.write(30)
        for _ in range(MIGRATIONS_PER_ROUND):
            self.application.migrate()
            self.write(15)
        self.kill()
        self.settle()


def copies(flavor, kind, keep):
    is_usual = (flavor, kind, keep) in [
        ("8.4", "postgresql", "history"),
        ("mariadb", "mysql", "current"),
        ("mariadb", "sqlite", "current"),
    ]
    return pytest.param(flavor, kind, keep, marks=[] if is_usual else [pytest.mark.long])


@pytest.mark.parametrize(
    "flavor,kind,keep",
    [
        copies(flavor, kind, keep)
        for flavor in ("8.4", "mariadb")
        for kind in TARGETS
        for keep in ("current", "history")
    ],
)
def test_a_reader_sees_only_states_of_the_source(daemon, targets, kind, keep, long):
    run = Run(daemon, targets.clean(kind), keep)
    run.settle()
    first_step = len(run.application.steps) - 1
    with run.reader as reader:
        for _ in range(20 if long else 3):
            run.play_round()
    steps = run.application.steps
    faults = reader.faults + list(impossible_states(reader.states, steps, keep))
    for table in WATCHED if keep == "history" else ():
        versions = versions_of(reader.target, table)
        faults += lost_versions(table, versions, steps[first_step:])
        if not daemon.server.mariadb:  # Its times are whole seconds.
            faults += wrong_times(table, versions, steps[first_step + 1 :])
    assert not faults, "\n".join([*faults[:5], story(run.application)])
    if kind != "clickhouse":
        assert len(reader.states) > 3
        assert reader.read() == steps[-1].state
