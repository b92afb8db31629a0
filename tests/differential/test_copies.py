"""Whatever the server accepts, each kind of SQL copy ends up equal to it, by its own client and by verify."""

import itertools
import os
import random
import signal
import subprocess
from contextlib import ExitStack, closing

import pytest

from differential.copies import difference
from differential.player import Player
from differential.test_differential import outliving_crashes, server_arguments
from rig import Daemon, Server

ROUND_STATEMENTS = 150


def flags_for(target):
    rules = "exclude: *.*, include: d1.*, exclude: d1.T1" if target.kind == "sqlite" else "exclude: sync.*"
    return ["--producer=sql", f"--sql_url={target.url}", f"--filter={rules}", "--sql_drop_tables=true"]


def is_copied(name, target):
    """SQLite has one name space, in which letter case does not count."""
    return target.kind != "sqlite" or (name[0] == "d1" and name[1] != "T1")


def faults_of(daemon, target, player):
    daemon.stop(signal.SIGKILL)
    daemon.start([*flags_for(target), "--stop_at_end=true"])
    if daemon.wait(300) != 0:
        yield daemon.last_words()
        return
    for name, table in player.tables.items():
        if is_copied(name, target) and (what := difference(player.catalogue, table, target)):
            yield what
    command = [daemon.program, "verify", *daemon.server.login_flags(), *flags_for(target)]
    done = subprocess.run(command, cwd=daemon.folder, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        yield f"verify: {done.stdout:.600} {done.stderr:.600}"


def rounds(program, flavor, seed, targets, kinds, folder):
    """Plays and checks one round after another on one server. Yields each one's number of changes."""
    chance = random.Random(seed)
    with ExitStack() as stack:
        server = stack.enter_context(Server(flavor, server_arguments(flavor)))
        player = stack.enter_context(closing(Player(server, seed, logs_virtual_columns=flavor == "mariadb")))
        copies = {
            kind: (stack.enter_context(Daemon(program, server, folder / kind)), targets.clean(kind)) for kind in kinds
        }
        player.play(ROUND_STATEMENTS // 2)
        for daemon, target in copies.values():
            daemon.start([*flags_for(target), "--snapshot=initial", "--stop_at_end=true"])
            assert daemon.wait() == 0, daemon.last_words()
        for number in itertools.count():
            earlier = len(player.steps)
            for _ in range(2):
                for daemon, target in copies.values():
                    daemon.stop(chance.choice([signal.SIGTERM, signal.SIGKILL]))
                    daemon.start(flags_for(target))
                player.play(ROUND_STATEMENTS // 2)
            player.survey()
            faults = [f"{kind}: {what}" for kind, copy in copies.items() for what in faults_of(*copy, player)]
            if faults:
                (folder / "statements.sql").write_text(
                    "".join(f"{sql};\n" for s in player.steps for sql in s.statements)
                )
                pytest.fail(
                    "\n".join([f"DIFFERENTIAL_SEED={seed}, round {number}, in {folder}", *faults]), pytrace=False
                )
            yield sum(len(step.changes) for step in player.steps[earlier:])


@pytest.mark.long
@pytest.mark.flavors("8.4", "mariadb", "5.7", "8.0", "9")
def test_random_statements_reach_every_copy(program, flavor, targets, long, tmp_path):
    statements = int(os.environ.get("DIFFERENTIAL_STATEMENTS", 3000 if long else 450))
    kinds = os.environ.get("DIFFERENTIAL_TARGETS", f"sqlite,postgresql,clickhouse,{flavor}{',chdb' * long}").split(",")
    changes = outliving_crashes(
        lambda seed: rounds(program, flavor, seed, targets, kinds, tmp_path / str(seed)), statements // ROUND_STATEMENTS
    )
    assert sum(changes) > statements // 20
