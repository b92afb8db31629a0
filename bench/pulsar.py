"""How fast the bulk backlog reaches Pulsar, beside Apache's Python client sending the same finished messages."""

import sys
from collections.abc import Iterator

from bench.backlog import WORKLOADS, load_schema
from bench.measure import SERVER_ARGUMENTS, Bench, Row, Usage, progress
from rig import Failure, Server
from rig.pulsar import PulsarBroker

# The client wraps the same libpulsar. Like rowcast, it sends each message on its own, with a key and a property.
PLAIN_CLIENT = """
import sys
sys.path.append(sys.argv[1])
import pulsar
client = pulsar.Client(sys.argv[2], logger=pulsar.ConsoleLogger(pulsar.LoggerLevel.Error))
producer = client.create_producer(sys.argv[3], block_if_queue_full=True, send_timeout_millis=0)
for line in open(sys.argv[4], "rb"):
    producer.send_async(line[:-1], None, properties={"ACTION": "INSERT"}, partition_key=line[:50].hex()[:50])
producer.flush()
client.close()
"""


def measure(bench: Bench) -> Iterator[Row]:
    primed, lines = bench.folder / "primed", bench.folder / "lines"
    with Server("8.4", SERVER_ARGUMENTS) as server, PulsarBroker() as broker:
        load_schema(server)
        bench.catch_up(server, primed)
        rows = WORKLOADS["bulk"].write(server, bench)
        bench.catch_up(server, bench.copy_of(primed), ["--producer=file", f"--output_file={lines}"])
        library = broker.library.__path__[0] + "/.."

        def send(sender: str, topic: str) -> Usage:
            if sender == "rowcast":
                usage = bench.catch_up(server, bench.copy_of(primed), broker.flags(topic))
            else:
                broker.admin("PUT", f"{topic}/subscription/holder")
                usage = bench.timed([sys.executable, "-c", PLAIN_CLIENT, library, broker.url, topic, lines])
            if (found := broker.admin("GET", f"{topic}/stats")["msgInCounter"]) != rows:
                raise Failure(f"expected {rows} messages in {topic}, found {found}")
            broker.admin("DELETE", f"{topic}?force=true")
            return usage

        usages: dict[str, list[Usage]] = {"plain client": [], "rowcast": []}
        for run in range(bench.runs):
            progress(f"pulsar: run {run + 1}")
            for number, (sender, seen) in enumerate(usages.items()):
                seen.append(send(sender, f"run-{run}-{number}"))

    best = {sender: min(seen, key=lambda usage: usage.seconds) for sender, seen in usages.items()}
    for sender, usage in best.items():
        yield {
            "To Pulsar": sender,
            "Messages": f"{rows:,}",
            "Time": f"{usage.seconds:.2f} s",
            "Multiple of the plain client": f"{usage.seconds / best['plain client'].seconds:.2f}x",
            "CPU": f"{usage.cpu_seconds:.2f} s",
            "Peak memory": f"{max(each.peak_megabytes for each in usages[sender]):.0f} MB",
        }
