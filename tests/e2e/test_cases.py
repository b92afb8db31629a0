"""Every case in tests/cases, on every server that it lists."""

from contextlib import nullcontext

import pytest

from rig import ROOT, Daemon, Server
from rig.cases import Case

CASES = [Case(path) for path in sorted((ROOT / "tests/cases").rglob("*.sql"))]


@pytest.mark.parametrize(
    "case,flavor", [pytest.param(case, flavor, id=f"{case.name}-{flavor}") for case in CASES for flavor in case.flavors]
)
@pytest.mark.sanitized
def test_case(case, flavor, program, servers, tmp_path):
    shared = case.server_arguments is None
    source = nullcontext(servers.clean(flavor)) if shared else Server(flavor, case.server_arguments)
    with source as server, Daemon(program, server, tmp_path) as daemon:
        assert case.play(daemon) == case.expected(flavor)
