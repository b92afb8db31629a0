"""The real Debezium beside rowcast, on random tables and values. docs/formats.md lists where they differ."""

import json
import os
import re
import uuid
from collections import Counter
from contextlib import closing

import pytest

from differential.debezium import differences, records_in
from differential.player import Player
from rig import Daemon, Server, wait_for
from rig.debezium import debezium

MODES = {
    "default": {},
    "connect": {
        "decimal.handling.mode": "string",
        "time.precision.mode": "connect",
        "binary.handling.mode": "hex",
        "bigint.unsigned.handling.mode": "precise",
    },
    "isostring": {
        "decimal.handling.mode": "double",
        "time.precision.mode": "isostring",
        "binary.handling.mode": "base64-url-safe",
        "field.name.adjustment.mode": "avro_unicode",
        "schema.name.adjustment.mode": "avro",
    },
    "columns": {
        "column.truncate.to.3.chars": r"d2\..*\.[i-z].*",
        "column.propagate.source.type": r"D-.*",
    },
}
MASKS = {
    "column.mask.hash.v2.SHA-256.with.salt.Cz_Q.1": r"d1\.\w*\.[a-h]\w*",
    "column.mask.hash.MD5.with.salt.PePPer": r"d1\.\w*\.[i-z]\w*",
    "column.mask.with.4.chars": r"d2\.\w*\.[a-h]\w*",
}
CHARACTER_TYPES = {"char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum", "set"}
# Where rowcast's defaults differ.
DEBEZIUMS_DEFAULTS = {
    "enable.time.adjuster": "true",
    "bigint.unsigned.handling.mode": "long",
    "key.converter.replace.null.with.default": "true",
    "value.converter.replace.null.with.default": "true",
    "skipped.operations": "t",
}
# Debezium would stop at many of these tables and values.
LENIENT = {
    "schema.history.internal.skip.unparseable.ddl": "true",
    "event.processing.failure.handling.mode": "warn",
    "inconsistent.schema.handling.mode": "warn",
}


def masks_for(tables):
    """Only on character columns, since rowcast stops at a mask that would hide nothing."""
    names = [
        ".".join([*name, column.name])
        for name, table in tables.items()
        for column in table.columns
        if column.type in CHARACTER_TYPES and column.charset != "binary"
    ]
    return {
        mask: ",".join(name for name in names if re.fullmatch(pattern, name, re.ASCII)) or "none"
        for mask, pattern in MASKS.items()
    }


@pytest.mark.long
@pytest.mark.flavors("8.4")
@pytest.mark.parametrize("mode", MODES)
def test_both_write_the_same_records(program, flavor, mode, tmp_path):
    seed = int(os.environ.get("DIFFERENTIAL_SEED", 1)) + 100 * list(MODES).index(mode)
    settings = MODES[mode] | {"include.schema.changes": "false"}
    with Server(flavor) as server, closing(Player(server, seed)) as player, Daemon(program, server, tmp_path) as daemon:
        player.create_plain_tables(30)
        if "time.precision.mode" in settings:
            # A time outside one day stops both programs where it cannot become null.
            for name, table in list(player.tables.items()):
                if any(column.type == "time" and not column.nullable for column in table.columns):
                    del player.tables[name]
        settings |= masks_for(player.tables) if mode == "columns" else {}
        flags = [f"--debezium.{name}={value}" for name, value in (DEBEZIUMS_DEFAULTS | settings).items()]
        daemon.start(["--output_format=debezium", "--output_records=true", *flags])
        daemon.catch_up()
        with debezium(server, tmp_path / "peer", settings | LENIENT) as peer:
            output = tmp_path / "peer/debezium.jsonl"

            def has_caught_up():
                mark = f"sync-mark-{uuid.uuid4().hex}"
                server.query("INSERT INTO sync.marks VALUES (%s)", mark)
                assert peer.poll() is None, (tmp_path / "peer/debezium.log").read_text()[-3000:]
                return wait_for(lambda: mark.encode() in output.read_bytes(), 3)

            assert wait_for(has_caught_up, 600)
            player.play_plain_rows(600)
            assert wait_for(has_caught_up, 120)
        daemon.catch_up()
        tally = Counter()
        unlisted = list(differences(records_in(daemon.output), records_in(output), player.tables, tally))
    print(json.dumps(dict(tally), indent=1))
    assert not unlisted, "\n".join(unlisted[:40])
    assert tally["equal"] > 2000
