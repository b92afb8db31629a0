"""Whatever the server accepts, the tracked schema equals information_schema and each value equals SELECT.

DIFFERENTIAL_SEED replays or varies a run, and DIFFERENTIAL_STATEMENTS sets its length.
"""

import itertools
import os
import warnings
from contextlib import closing

import pymysql
import pytest
from pymysql.constants import CR

from differential.ddl import Ddl
from differential.foreign_keys import ForeignKeyDdl
from differential.player import Player
from differential.trial import Trial
from rig import MARIADB_FLAVORS, Daemon, Server

ROUND_STATEMENTS = 250
ROUNDS_PER_CAPTURE = 3
SHOWN_FAULTS = 3
SERVER_GONE = (CR.CR_SERVER_LOST, CR.CR_SERVER_GONE_ERROR, CR.CR_CONN_HOST_ERROR)


def server_arguments(flavor):
    """DDL's time goes mostly to files, which this test does not need."""
    own = ["--debug-no-sync", "--log-bin-compress-min-len=10"] if flavor in MARIADB_FLAVORS else []
    return ["--innodb-file-per-table=OFF", *own]


def rounds(program, flavor, seed, folder, ddl):
    """Plays and checks one round after another on one server. Yields each one's rows and its faults' stories."""
    loggings = itertools.cycle(itertools.product([False, True], repeat=2))
    with (
        Server(flavor, server_arguments(flavor)) as server,
        Daemon(program, server, folder) as daemon,
        closing(Player(server, seed, ddl=ddl)) as player,
    ):
        trial = Trial(daemon, player, seed)
        for number, (compressed, full_metadata) in enumerate(loggings):
            if number % ROUNDS_PER_CAPTURE == 0 or not daemon.running():
                trial.start_afresh()
            player.set_logging(compressed, full_metadata)
            rows, faults = trial.round(ROUND_STATEMENTS)
            heading = f"DIFFERENTIAL_SEED={seed}, {flavor}, round {number}, {compressed=}, {full_metadata=}"
            yield rows, [f"{heading}\n{trial.story(fault)}" for fault in faults]


def outliving_crashes(play, wanted):
    """Yields `wanted` of the results of `play(seed)`.

    Random DDL now and then crashes the server itself. That round does not count, and the next seed takes over.
    """
    first_seed, done = int(os.environ.get("DIFFERENTIAL_SEED", 1)), 0
    for seed in range(first_seed, first_seed + 3 + wanted // 8):
        try:
            with closing(play(seed)) as results:
                for result in itertools.islice(results, wanted - done):
                    done += 1
                    yield result
            return
        except pymysql.OperationalError as error:
            if error.args[0] not in SERVER_GONE:
                raise
            warnings.warn(f"the server crashed with seed {seed}: {getattr(error, '__notes__', error)}", stacklevel=1)
    pytest.fail("the server kept crashing")


def check_rounds(program, flavor, folder, ddl, statements):
    statements = int(os.environ.get("DIFFERENTIAL_STATEMENTS", statements))
    wanted, rows_checked = max(1, statements // ROUND_STATEMENTS), 0
    with closing(
        outliving_crashes(lambda seed: rounds(program, flavor, seed, folder / str(seed), ddl), wanted)
    ) as results:
        for rows, stories in results:
            if stories:
                pytest.fail("\n\n".join(stories[:SHOWN_FAULTS]), pytrace=False)
            rows_checked += rows
    assert rows_checked >= wanted * ROUND_STATEMENTS * (1 - ddl.share) / 4


def test_random_statements(program, flavor, long, tmp_path):
    check_rounds(program, flavor, tmp_path, Ddl, 20000 if long else 500 if flavor == "11.8" else 1000)


def test_random_foreign_keys(program, flavor, long, tmp_path):
    check_rounds(program, flavor, tmp_path, ForeignKeyDdl, 2000 if long else 250)
