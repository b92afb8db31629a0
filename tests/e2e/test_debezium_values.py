"""By default, Debezium's format has the stored value or stops. The cases hold the bytes for Debezium's own settings."""

import pytest
from steps import refusal, run_to_end
from test_formats import BARE, DEBEZIUM
from test_truncate import dump

pytestmark = pytest.mark.flavors("mariadb")
LAX = "USE test; SET sql_mode = 'ALLOW_INVALID_DATES';"
WARN = "--debezium.event.converting.failure.handling.mode=warn"


@pytest.mark.flavors("8.4", "mariadb")
def test_nulls_zero_dates_and_early_years_stay(server, daemon):
    start = server.position()
    server.sql(
        f"""{LAX}
        CREATE TABLE t (day DATE PRIMARY KEY, n INT DEFAULT 5, at DATETIME NOT NULL DEFAULT '2020-01-01', y YEAR);
        INSERT INTO t VALUES ('0050-01-01', NULL, '1970-01-02', 0), ('0000-00-00', 1, '2021-00-00', 2001)"""
    )
    ((days,),) = server.query("SELECT DATEDIFF('0050-01-01', '1970-01-01')")
    early, zero = records = dump(daemon, start, *DEBEZIUM, "--output_records")
    assert early["value"]["payload"]["after"] == {"day": days, "n": None, "at": 86400000, "y": 0}
    assert zero["value"]["payload"]["after"] == {"day": None, "n": 1, "at": None, "y": 2001}
    assert early["value"]["payload"]["source"]["snapshot"] == "false"
    for record, is_zero in zip(records, (False, True), strict=True):
        day, _, at, _ = record["value"]["schema"]["fields"][1]["fields"]
        (key,) = record["key"]["schema"]["fields"]
        assert [day["optional"], at["optional"], key["optional"], "default" not in at] == [is_zero] * 4
    theirs = dump(
        daemon, start, *BARE, "--debezium.replace.null.with.default=true", "--debezium.enable.time.adjuster=true"
    )
    assert [list(each["after"].values()) for each in theirs] == [
        [29220, 5, 86400000, 1900],
        [0, 1, 1577836800000, 2001],
    ]


@pytest.mark.parametrize(
    "column,value,mode,way_on,then",
    [
        ("BIGINT UNSIGNED", 2**64 - 1, "connect", "--debezium.bigint.unsigned.handling.mode=precise", "AP//////////"),
        ("BIGINT UNSIGNED", 2**64 - 1, "connect", "--debezium.bigint.unsigned.handling.mode=long", -1),
        ("DATE", "2021-02-30", "connect", WARN, None),
        ("DATE PRIMARY KEY", "2021-00-00", "connect", WARN, None),
        ("BOOL", 2, "connect", WARN, True),
        ("TIME", "25:00:00", "connect", WARN, None),
        ("DATETIME", "9999-01-01", "nanoseconds", "--debezium.time.precision.mode=connect", 253370764800000),
    ],
)
def test_a_value_that_its_type_cannot_hold_stops(server, daemon, column, value, mode, way_on, then):
    flags = [*BARE, "--output_records", f"--init_position={server.position()}"]
    timed = [*flags, f"--debezium.time.precision.mode={mode}"]
    server.sql(f"{LAX} CREATE TABLE t (c {column}); INSERT INTO t VALUES ('{value}')")
    assert "Column `c` of `test`.`t`" in refusal(daemon, *timed)
    run_to_end(daemon, *(flags if "precision" in way_on else timed), way_on)
    assert [each["value"]["after"]["c"] for each in daemon.messages()] == [then]


def test_a_mask_that_cannot_hide_its_column_stops(server, daemon):
    flags = [*BARE, f"--init_position={server.position()}"]
    server.sql("USE test; CREATE TABLE t (ssn INT); INSERT INTO t VALUES (123456789)")
    assert "column.exclude.list" in refusal(daemon, *flags, "--debezium.column.mask.with.3.chars=test.t.ssn")
    assert daemon.lines() == []


def test_the_remedy_for_a_missing_generated_column_works(server, daemon):
    flags = [*BARE, f"--init_position={server.position()}"]
    server.sql(
        "USE test; CREATE TABLE t (a INT PRIMARY KEY, v INT AS (a + 1) VIRTUAL); SET binlog_row_image = MINIMAL;"
        "INSERT INTO t (a) VALUES (1); DELETE FROM t"
    )
    assert "Add `test`.`t`.`v` to exclude_columns" in refusal(daemon, *flags)
    run_to_end(daemon, *flags, "--exclude_columns=`test`.`t`.`v`")
    assert daemon.messages()[-1]["before"] == {"a": 1}
