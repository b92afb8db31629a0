"""Divides the tests among the processes of a parallel run (pytest-xdist with --dist=loadgroup).

Each process has its own servers, so its tests cannot disturb those of another. Servers are costly to start, so the
tests that need a broker or an unusual flavour form groups, each of which runs in one process. Others group by file.

PYTEST_DONT_REWRITE, since conftest.py imports this plug-in before pytest does.
"""

from collections import Counter, defaultdict

import pytest

BROKER_GROUPS = {"kafka": 3, "pulsar": 2}  # With fewer, their tests would outlast all the others.
UNUSUAL_FLAVORS = ("5.7", "8.0", "9", "11.8")
FOLDERS_BY_LENGTH = ("faults", "differential")


def costliest_server(item: pytest.Item) -> str | None:
    if mark := item.get_closest_marker("uses"):
        return mark.args[0]
    if "pulsar" in item.fixturenames:
        return "pulsar"
    if "broker" in item.fixturenames:
        return "kafka"
    flavor = item.callspec.params.get("flavor") if hasattr(item, "callspec") else None
    return flavor if flavor in UNUSUAL_FLAVORS else None


def rank(group: list[pytest.Item]) -> tuple[int, int]:
    """The groups that take longest start first, so that none is left to run alone at the end."""
    server, folder = costliest_server(group[0]), group[0].path.parent.name
    if server in BROKER_GROUPS:
        return 0, -len(group)
    is_slow = server is None and folder in FOLDERS_BY_LENGTH
    return 1 + (FOLDERS_BY_LENGTH.index(folder) if is_slow else len(FOLDERS_BY_LENGTH)), -len(group)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if not hasattr(config, "workerinput"):
        return
    groups: dict[str, list[pytest.Item]] = defaultdict(list)
    users: Counter[str | None] = Counter()
    for item in items:
        server = costliest_server(item)
        users[server] += 1
        name = f"{server}-{users[server] % BROKER_GROUPS[server]}" if server in BROKER_GROUPS else server
        if name is None and item.path.parent.name == "faults" and item.get_closest_marker("long"):
            name = f"long-{len(groups)}"  # Each takes minutes.
        item.add_marker(pytest.mark.xdist_group(name or item.path.stem))
        groups[name or item.path.stem].append(item)
    items[:] = [item for group in sorted(groups.values(), key=rank) for item in group]
