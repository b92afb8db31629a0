"""Marker values go through every format, destination and command, and no byte that comes out may show one."""

import signal
import uuid
from contextlib import ExitStack

import pytest
from steps import subcommand, tool
from test_masks import FORMATS, MARKER, TABLES, hashed

from rig import Proxy, wait_for
from rig.targets import TARGETS
from rig.web import Web

pytestmark = pytest.mark.flavors("8.4")
RULES = [
    "--mask=test.*./^e?mail$/ = hash, test./^(users|people)$/.name = redact, test./^(users|people)$/.ssn = null,"
    " test./^(users|people)$/.city = truncate:2, test./^(users|people)$/./^(note|phone)$/ = drop",
    "--mask_key=pepper",
    "--rename=test.orders = shop.sales",
    "--filter=exclude: sync.*",
]
STEPS = [
    "UPDATE users SET email = 'd@secret', city = 'Århus secret', ssn = 7770003 WHERE n = 1",
    "DELETE FROM users WHERE n = 2; ALTER TABLE users ADD phone INT NOT NULL DEFAULT 7770004; DROP TABLE orders",
    "CREATE TABLE _users_gho LIKE users; ALTER TABLE _users_gho ADD bulk LONGTEXT;"
    "INSERT INTO _users_gho SELECT *, '' FROM users; RENAME TABLE users TO _users_del, _users_gho TO users",
    "ALTER TABLE users RENAME COLUMN email TO mail; RENAME TABLE users TO people; DROP TABLE _users_del",
    "INSERT INTO people (mail, n, bulk) VALUES ('large@secret', 6, REPEAT('x', 6000000))",
    "INSERT INTO people (mail, n) VALUES ('last@secret', 7)",
]
QUICK = [("file", "maxwell"), ("kafka", "debezium"), ("pulsar", "maxwell"), ("postgresql", "maxwell")]
CASES = [(each, name) for each in ("file", "stdout", "kafka", "pulsar") for name in FORMATS]


class Wiretap(Proxy):
    heard = b""

    def _relay_to_server(self, link):
        while data := link.client.recv(1 << 20):
            self.heard += data
            link.server.sendall(data)


def case(destination, name):
    marks = [pytest.mark.uses(destination)] * (destination in ("kafka", "pulsar"))
    return pytest.param(destination, name, marks=marks + [pytest.mark.long] * ((destination, name) not in QUICK))


def tapped(destination, name, request, stack):
    """Returns the flags for a destination, and a function for all the bytes that it has got."""
    if destination in TARGETS:
        target = request.getfixturevalue("targets").clean(destination)
        if destination == "sqlite":
            files = target.folder
            return [f"--sql_url={target.url}"], lambda: b"".join(map(type(files).read_bytes, files.iterdir()))
        port = getattr(target, "server", target).port
        tap = stack.enter_context(Wiretap(port))
        plain = "?ssl=disabled" if destination == "mysql" else ""
        return [f"--sql_url={target.url.replace(str(port), str(tap.port))}{plain}"], lambda: tap.heard
    flags = [f"--output_format={name}", *FORMATS[name]]
    if destination in ("file", "stdout"):
        return [*flags, *["--output_file=out.jsonl"] * (destination == "file")], lambda: b""
    topic = f"t-{uuid.uuid4().hex}"
    flags = [each for each in flags if each != "--output_records=true"] + [f"--dead_letter_topic={topic}-dead"]
    if destination == "kafka":
        tap = stack.enter_context(Wiretap(*request.getfixturevalue("broker").relays["RELAY"]))
        flags += [f"--kafka.bootstrap.servers=127.0.0.1:{tap.port}", "--exactly_once=true", f"--client_id={topic}"]
    else:
        tap = stack.enter_context(Wiretap(request.getfixturevalue("pulsar").port))
        flags += [f"--pulsar_url=pulsar://127.0.0.1:{tap.port}", f"--pulsar_topic={topic}"]
    own_topics = f"--debezium.topic.prefix={topic}" if name == "debezium" else f"--kafka_topic={topic}"
    return flags + [own_topics] * (name == "debezium" or destination == "kafka"), lambda: tap.heard


@pytest.mark.parametrize(
    "destination,name", [case(*each) for each in CASES] + [case(each, "maxwell") for each in TARGETS]
)
def test_no_byte_shows_a_marker(server, daemon, destination, name, request):
    position, web = server.position(), Web()
    server.sql(TABLES)
    with ExitStack() as stack:
        own, delivered = tapped(destination, name, request, stack)
        flags = [f"--producer={'sql' if destination in TARGETS else destination}", *own, *RULES]
        shown = [subcommand(daemon, "check", *flags), subcommand(daemon, "dump", "--table=test.users", *RULES)]
        pages = []

        def everything():
            return delivered() + daemon.output.read_bytes() + daemon.log.read_bytes()

        for step in STEPS:
            daemon.start([*flags, *web.flags, "--snapshot=initial", "--log_level=debug"])
            assert wait_for(lambda: hashed("c@secret").encode() in everything()), daemon.last_words()
            server.sql(f"USE test; SET binlog_rows_query_log_events = ON; {step}")
            assert wait_for(web.is_up), daemon.last_words()
            pages += [web.ask(path)[1] for path in ("/", "/status", "/prometheus", "/healthcheck")]
            assert daemon.stop(signal.SIGKILL) == -signal.SIGKILL, daemon.last_words()
        daemon.start([*flags, "--snapshot=initial", "--log_level=debug", "--stop_at_end=true"])
        assert daemon.wait() == 0, daemon.last_words()

        shown += [subcommand(daemon, "status", *flags), subcommand(daemon, "dump", f"--from={position}", *RULES)]
        if destination in TARGETS:
            server.sql("SET sql_log_bin = 0; UPDATE test.people SET city = 'Bern secret'")
            shown += [subcommand(daemon, "verify", *flags, "--patience=0", "--repair")]
        if destination == "file":
            shown += [tool(daemon, "read", f"--input={daemon.output}")]
        output = everything() + "".join([*pages, *(each.stdout + each.stderr for each in shown)]).encode()
        assert MARKER.findall(output) == []
        assert hashed("last@secret").encode() in everything()
        if destination in ("kafka", "pulsar"):
            assert b'"reason"' in delivered()
