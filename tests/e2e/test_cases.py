"""Every case in tests/cases, on every server that it lists."""

from contextlib import nullcontext

import pytest

from rig import ROOT, Daemon, Server
from rig.cases import Case
from rig.server import USUAL_FLAVORS

CASES = [Case(path) for path in sorted((ROOT / "tests/cases").rglob("*.sql"))]


def on(case, flavor):
    """Without --long it runs on the usual flavours, and on the oldest and newest MySQL unless it must start them."""
    quick = [each for each in case.flavors if each in USUAL_FLAVORS] or case.flavors[:1]
    is_quick = flavor in quick or (case.server_arguments is None and flavor in ("5.7", "9"))
    return pytest.param(case, flavor, id=f"{case.name}-{flavor}", marks=[] if is_quick else [pytest.mark.long])


@pytest.mark.parametrize("case,flavor", [on(case, flavor) for case in CASES for flavor in case.flavors])
@pytest.mark.sanitized
def test_case(case, flavor, program, servers, tmp_path):
    shared = case.server_arguments is None
    source = nullcontext(servers.clean(flavor)) if shared else Server(flavor, case.server_arguments)
    with source as server, Daemon(program, server, tmp_path) as daemon:
        assert case.play(daemon) == case.expected(flavor)
