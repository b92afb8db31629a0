"""The usual commands with 20 ms between rowcast and each server, beside the same with none."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from bench.backlog import load_schema
from bench.load import write_backlog
from bench.measure import SERVER_ARGUMENTS, Bench, Row, progress
from rig import Proxy, Server
from rig.kafka import Broker
from rig.proxy import Link
from rig.targets import Clickhouse, Mysql, Postgres

ROUND_TRIP = 0.02
SMALL_TABLES = 100


class DistantProxy(Proxy):
    """Holds each request back for a whole round trip, and does not limit how much is on its way."""

    delay = 0.0

    def _relay_to_server(self, link: Link) -> None:
        waiting: queue.SimpleQueue[tuple[float, bytes] | None] = queue.SimpleQueue()

        def pass_on() -> None:
            with suppress(OSError):
                for due, data in iter(waiting.get, None):
                    time.sleep(max(0, due - time.monotonic()))
                    link.server.sendall(data)

        sender = threading.Thread(target=pass_on, daemon=True)
        sender.start()
        with suppress(OSError):
            while data := link.client.recv(1 << 20):
                waiting.put((time.monotonic() + self.delay, data))
        waiting.put(None)
        sender.join()


def measure(bench: Bench) -> Iterator[Row]:
    thousands = bench.scaled(200)
    with ExitStack() as stack:
        server = stack.enter_context(Server("8.4", SERVER_ARGUMENTS))
        load_schema(server)
        for batch in range(thousands):
            server.query("CALL shop.add_orders(%s, 1000)", 1000 * batch)
        server.query("CREATE DATABASE small")
        for number in range(SMALL_TABLES):
            server.query(f"CREATE TABLE small.t{number} (id INT PRIMARY KEY, n INT, KEY (n)) SELECT 1 AS id")
        links = [DistantProxy(server.port)]
        broker = stack.enter_context(Broker(["jit=4"], relayed=["FAR"]))
        links.append(DistantProxy(*broker.relays["FAR"]))
        destinations = {
            "a file": ["--producer=file", "--output_file=out.jsonl"],
            "Kafka": ["--producer=kafka", f"--kafka.bootstrap.servers=127.0.0.1:{links[1].port}"],
        }
        targets = [stack.enter_context(each) for each in (Postgres(), Mysql(), Clickhouse())]
        for target in targets:
            port = int(target.url.rsplit(":", 1)[1].split("/")[0])
            links.append(DistantProxy(port))
            url = target.url.replace(f":{port}", f":{links[-1].port}")
            destinations[target.kind] = ["--producer=sql", f"--sql_url={url}"]
        for link in links:
            stack.enter_context(link)
        login = [each for each in bench.login(server) if not each.startswith("--port")] + [f"--port={links[0].port}"]
        seconds: dict[tuple[str, str], list[float]] = {}

        def run(step: str, database: str, delay: float, command: str = "") -> None:
            progress(f"distance: {step}")
            for link in links:
                link.delay = delay
            for name, flags in destinations.items():
                if command and "--producer=sql" not in flags:
                    continue
                # Each run has tables of its own in the copy.
                own = f"{database}_{1000 * delay:.0f}"
                flags = [*flags, *login, f"--client_id={own}", f"--state_dir={own}-{name}", "--snapshot=initial"]
                flags += [f"--filter=exclude: *.*, include: {database}.*", f"--rename={database}.* = {own}.*"]
                usage = bench.timed([bench.program, command or "--stop_at_end", *flags])
                seconds.setdefault((step, name), []).append(usage.seconds)

        for delay in 0, ROUND_TRIP:
            run(f"A first load of {1000 * thousands:,} rows", "shop", delay)
            run("verify", "shop", delay, "verify")
            run(f"A first load of {SMALL_TABLES} small tables", "small", delay)
        changes = write_backlog(server, thousands)
        for delay in 0, ROUND_TRIP:
            run(f"A backlog of {changes:,} changes", "shop", delay)

    for (step, name), (near, far) in seconds.items():
        yield {"Step": step, "Into": name, "Near": f"{near:.1f} s", "20 ms away": f"{far:.1f} s"}
