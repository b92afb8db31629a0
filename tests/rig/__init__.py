"""Real servers and a real rowcast process, for tests and benchmarks that see only the command line."""

from rig.daemon import Daemon
from rig.proxy import Proxy
from rig.server import FLAVORS, GTID_FLAVORS, MARIADB_FLAVORS, Server, ServerPool
from rig.support import ROOT, Failure, free_port, wait_for

__all__ = [
    "FLAVORS",
    "GTID_FLAVORS",
    "MARIADB_FLAVORS",
    "ROOT",
    "Daemon",
    "Failure",
    "Proxy",
    "Server",
    "ServerPool",
    "free_port",
    "wait_for",
]
