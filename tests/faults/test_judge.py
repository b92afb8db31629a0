"""The judge must convict every kind of wrong output, and acquit what the guarantees allow."""

import json

import pytest

from faults.judge import Run, fingerprint, judge
from rig.kafka import Record


def change(kind, row, rev, body="x"):
    return {"type": kind, "table": "t", "data": {"id": row, "rev": rev, "body": body}}


A, B, C, D = change("insert", 1, 1), change("insert", 2, 2), change("update", 1, 3), change("delete", 2, 2)
TABLES = {("t", 1): (3, "x")}


def verdict(*outputs, may_repeat=False, crashed=True):
    """Each output is that of one run."""
    records = [
        Record(0, "", each if isinstance(each, str) else json.dumps(each), run)
        for run, output in enumerate(outputs)
        for each in output
    ]
    runs = [Run(run, crashed) for run in range(len(outputs))]
    return judge([fingerprint(each) for each in (A, B, C, D)], TABLES, records, runs, may_repeat)


@pytest.mark.parametrize("may_repeat", [False, True])
@pytest.mark.parametrize(
    ("output", "offences"),
    [
        ([A, B, C, D], set()),
        ([B, C, D], {"lost"}),
        ([A, B, C], {"lost", "replay differs"}),
        ([A, B, B, C, D], {"repeated"}),
        ([B, A, C, D], {"reordered"}),
        ([A, B, C, change("insert", 9, 9), D], {"phantom"}),
        ([change("insert", 1, 1, "y"), B, C, D], {"phantom", "lost"}),
        ([A, B, C, D, '{"type":"ins'], {"torn"}),
    ],
)
def test_one_run(output, offences, may_repeat):
    assert set(verdict(output, may_repeat=may_repeat).offences) == offences


def test_a_replay_is_allowed_only_after_a_crash_and_where_the_guarantee_says_so():
    outputs = [A, B, C], [B, C, D]
    allowed = verdict(*outputs, may_repeat=True)
    assert (allowed.charges(), allowed.allowed_repeats) == ({}, 2)
    assert set(verdict(*outputs).offences) == {"repeated"}
    assert set(verdict(*outputs, may_repeat=True, crashed=False).offences) == {"repeated"}


def test_a_replay_must_keep_order_and_reach_the_end():
    assert set(verdict([A, B, C], [C, B, D], may_repeat=True).offences) == {"reordered"}
    assert set(verdict([A, B, C, D], [A], may_repeat=True).offences) == {"replay differs"}


def test_a_row_is_copied_once_unless_the_guarantee_allows_repeats():
    copy = change("bootstrap-insert", 1, 3)
    assert set(verdict([A, B, C, D, copy]).offences) == set()
    assert set(verdict([A, B, C, D, copy], [copy]).offences) == {"repeated copy"}
    assert set(verdict([A, B, C, D, copy], [copy], may_repeat=True).offences) == set()
