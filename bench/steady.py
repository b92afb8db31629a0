"""The delay from a commit until a consumer can read it, under a steady 50,000 changes a second."""

import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing

import psycopg2
from confluent_kafka import Consumer, TopicPartition

from bench.backlog import load_schema
from bench.measure import SERVER_ARGUMENTS, Bench, Row, progress
from rig import Failure, Server
from rig.kafka import Broker
from rig.targets import Postgres

RATE = 50_000
TRANSACTION_ROWS = 250
WARM_UP_SECONDS = 5
POLL_SECONDS = 0.002


def follow(bench: Bench, server: Server, flags: list[str], delivered: Callable[[], int]) -> Row:
    """`delivered` says how many of the rows a consumer can read by now."""
    warm_up = WARM_UP_SECONDS * RATE // TRANSACTION_ROWS
    total = warm_up + bench.scaled(15 * RATE // TRANSACTION_ROWS) + 1
    committed: list[float] = []
    seen: list[float] = []

    def write() -> None:
        started = time.perf_counter()
        for number in range(total):
            time.sleep(max(0, started + number * TRANSACTION_ROWS / RATE - time.perf_counter()))
            server.query("CALL shop.add_orders(%s, %s)", number * TRANSACTION_ROWS, TRANSACTION_ROWS)
            committed.append(time.perf_counter())

    server.query("TRUNCATE shop.orders")
    state = bench.copy_of(None)
    bench.catch_up(server, state, flags)
    writer = threading.Thread(target=write)
    command = [str(bench.program), *bench.login(server), f"--state_dir={state}", "--log_level=warn", *flags]
    with subprocess.Popen(command) as daemon:
        writer.start()
        while len(seen) < total and daemon.poll() is None:
            time.sleep(POLL_SECONDS)
            arrived = delivered() // TRANSACTION_ROWS
            seen += [time.perf_counter()] * (arrived - len(seen))
        daemon.terminate()
    writer.join()
    if len(seen) < total:
        raise Failure("rowcast stopped")
    delays = [1000 * (end - start) for start, end in zip(committed, seen, strict=True)][warm_up:]
    cuts = statistics.quantiles(delays, n=100, method="inclusive")
    rate = (total - 1) * TRANSACTION_ROWS / (committed[-1] - committed[0])
    return {"Changes a second": f"{rate:,.0f}", "p50": f"{cuts[49]:.0f} ms", "p99": f"{cuts[98]:.0f} ms"}


def measure(bench: Bench) -> Iterator[Row]:
    with Server("8.4", SERVER_ARGUMENTS) as server:
        load_schema(server)
        progress("steady: into PostgreSQL")
        with Postgres() as target, closing(psycopg2.connect(target.url)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()

            def copied() -> int:
                try:
                    cursor.execute("SELECT coalesce(max(id) + 1, 0) FROM shop.orders")
                except psycopg2.ProgrammingError:
                    return 0  # The first row makes the table.
                return int(cursor.fetchall()[0][0])

            yield {"Into": "PostgreSQL", **follow(bench, server, ["--producer=sql", f"--sql_url={target.url}"], copied)}
        progress("steady: into Kafka")
        with Broker(["jit=4"]) as broker, closing(Consumer(broker.client_settings() | {"group.id": "x"})) as consumer:
            broker.create_topic("steady", 1)

            def end_offset() -> int:
                return int(consumer.get_watermark_offsets(TopicPartition("steady", 0))[1])

            flags = ["--producer=kafka", f"--kafka.bootstrap.servers={broker.address}", "--kafka_topic=steady"]
            yield {"Into": "Kafka", **follow(bench, server, flags, end_offset)}
