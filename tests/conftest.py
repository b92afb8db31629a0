"""Options and fixtures for every test that runs the program.

A test that asks for `flavor`, `server` or `daemon` runs once on each flavour of its `flavors` mark. Without a mark it
runs on MySQL 8.4 and MariaDB 10.11, and on every flavour if --long or --flavors is given.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from groups import BROKER_GROUPS, costliest_server
from rig import FLAVORS, ROOT, Daemon, Server, ServerPool
from rig.server import USUAL_FLAVORS
from rig.targets import TargetPool

pytest_plugins = ["brokers", "groups"]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--program", default=str(ROOT / "build/rowcast"), help="the rowcast to test")
    parser.addoption("--flavors", default=",".join(FLAVORS), help="the servers to test on, separated by commas")
    parser.addoption("--long", action="store_true", help="also run the long tests, and the others at full size")


def pytest_configure() -> None:
    """Spares the tests work that checks nothing. Benchmarks use the same rig, and keep the usual settings."""
    # Reading the system's certificate authorities takes most of the processor time of a short run with a broker.
    Daemon.extra_environment = {"SSL_CERT_FILE": os.devnull}
    # A server that is killed still keeps what it has written, and no test cuts a server's power.
    Server.extra_arguments = ["--innodb-flush-method=nosync", "--skip-innodb-doublewrite", "--performance-schema=OFF"]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    parametrized = ",".join(str(mark.args[0]) for mark in metafunc.definition.iter_markers("parametrize"))
    if "flavor" in metafunc.fixturenames and "flavor" not in parametrized:
        mark = metafunc.definition.get_closest_marker("flavors")
        config = metafunc.config
        names_flavors = any(str(each).startswith("--flavors") for each in config.invocation_params.args)
        unmarked = FLAVORS if config.getoption("long") or names_flavors else USUAL_FLAVORS
        metafunc.parametrize("flavor", mark.args if mark else unmarked)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    flavors = config.getoption("flavors").split(",")
    if not set(flavors) <= set(FLAVORS):
        raise pytest.UsageError(f"--flavors takes some of {','.join(FLAVORS)}")

    def wanted(item: pytest.Item) -> bool:
        flavor = item.callspec.params.get("flavor") if hasattr(item, "callspec") else None
        return flavor in (None, *flavors) and (config.getoption("long") or not item.get_closest_marker("long"))

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)


@pytest.fixture(autouse=True)
def spare_client_libraries(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    """ThreadSanitizer cannot see the atomics of the brokers' prebuilt libraries, and takes their frees for races.

    With a broker, it therefore checks only the reads and writes that rowcast's own code makes directly.
    """
    if costliest_server(request.node) in BROKER_GROUPS:
        monkeypatch.setenv("TSAN_OPTIONS", "ignore_interceptors_accesses=1", prepend=":")


@pytest.fixture(scope="session")
def program(pytestconfig: pytest.Config) -> Path:
    path = Path(pytestconfig.getoption("program")).resolve()
    if not os.access(path, os.X_OK):
        pytest.exit(f"{path} is not a program: build it, or name another with --program", returncode=1)
    return path


@pytest.fixture(scope="session")
def long(pytestconfig: pytest.Config) -> bool:
    return bool(pytestconfig.getoption("long"))


@pytest.fixture(scope="session")
def servers() -> Iterator[ServerPool]:
    with ServerPool() as pool:
        yield pool


@pytest.fixture(scope="session")
def targets() -> Iterator[TargetPool]:
    with TargetPool() as pool:
        yield pool


@pytest.fixture
def server(servers: ServerPool, flavor: str) -> Server:
    """A shared server with an empty database `test`. A test that changes global state makes its own Server."""
    return servers.clean(flavor)


@pytest.fixture
def daemon(program: Path, server: Server, tmp_path: Path) -> Iterator[Daemon]:
    """Not yet started."""
    with Daemon(program, server, tmp_path) as made:
        yield made
