"""Every case in tests/cases, on every server that it lists."""

from contextlib import nullcontext

import pytest

from rig import ROOT, Daemon, Server
from rig.cases import Case
from rig.server import USUAL_FLAVORS

CASES = [Case(path) for path in sorted((ROOT / "tests/cases").rglob("*.sql"))]


def on(case, flavor):
    """Starting a server takes longer than a case, so one that needs its own has two flavours without --long."""
    quick = [each for each in case.flavors if each in USUAL_FLAVORS] or case.flavors[:1]
    is_quick = case.server_arguments is None or flavor in quick
    return pytest.param(case, flavor, id=f"{case.name}-{flavor}", marks=[] if is_quick else [pytest.mark.long])


@pytest.mark.parametrize("case,flavor", [on(case, flavor) for case in CASES for flavor in case.flavors])
@pytest.mark.sanitized
def test_case(case, flavor, program, servers, tmp_path):
    shared = case.server_arguments is None
    source = nullcontext(servers.clean(flavor)) if shared else Server(flavor, case.server_arguments)
    with source as server, Daemon(program, server, tmp_path) as daemon:
        assert case.play(daemon) == case.expected(flavor)
