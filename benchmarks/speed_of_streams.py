"""Windowed aggregates over a Kafka topic, against the same query as a batch."""

import argparse
import random
import time
from datetime import UTC, datetime
from typing import Any

from gateway import ROOT, run_gateway
from kafka_server import Kafka, run_kafka
from lab import connect, megabytes, progress
from report import Finding, table

EVENTS, PARTITIONS, PRODUCTS = 6_000_000, 4, 1000
EVENTS_A_SECOND = 1000  # Of event time.
FIRST_SECOND = 1_700_000_400
COLUMNS = {"id": "bigint", "at": "timestamptz", "product": "integer", "customer": "text", "amount": "numeric"}
WINDOWS = {
    "Tumbling, 1 minute": "tumble(at, '1 minute')",
    "Hopping, 5 minutes by 1": "hop(at, '1 minute', '5 minutes')",
    "Sessions, 5 seconds apart": "session(at, '5 seconds')",
}


def _fill(kafka: Kafka) -> None:
    rng = random.Random(1)
    kafka.create_topic("orders", PARTITIONS)
    for second in range(EVENTS // EVENTS_A_SECOND):
        stamps = [
            f"{datetime.fromtimestamp(FIRST_SECOND + second + ahead, UTC):%Y-%m-%dT%H:%M:%S}" for ahead in range(4)
        ]
        for n in range(second * EVENTS_A_SECOND, (second + 1) * EVENTS_A_SECOND):
            bits = rng.getrandbits(40)
            message = (
                f'{{"id":{n},"at":"{stamps[bits % 4]}.{n % 1000:03}Z","product":{(bits >> 2) % PRODUCTS},'
                f'"customer":"c{bits >> 24}","amount":{(bits >> 12) % 500}.{n % 100:02}}}'
            )
            kafka.producer.produce("orders", message, partition=n % PARTITIONS)
        if second % 50 == 0:
            kafka.producer.flush()
    for partition in range(PARTITIONS):  # These close the last windows.
        kafka.send("orders", [{"id": -1, "at": "2030-01-01"}], partition)


def _run(sources: dict[str, Any], sql: str, rows: int = 0) -> tuple[list[bytes], float, list[float]]:
    """Its lines, its seconds, and the most memory so far after a quarter of the rows and after all."""
    with run_gateway(sources) as gateway, connect(gateway.url) as client:
        client.execute("SELECT FROM orders LIMIT 0")
        lines, peaks, start = [], [], time.perf_counter()
        with client.cursor().copy(f"COPY ({sql}) TO STDOUT".encode()) as copy:
            for line in copy:
                lines.append(bytes(line))
                if len(lines) == rows // 4:
                    peaks.append(megabytes(gateway, "VmHWM"))
        return lines, time.perf_counter() - start, [*peaks, megabytes(gateway, "VmHWM")]


def windows(_: argparse.Namespace) -> Finding:
    with run_kafka() as kafka:
        progress(f"Sending {EVENTS:,} events")
        _fill(kafka)
        orders = {"columns": COLUMNS, "event_time": "at", "lateness": "5s"}
        sources = {"k": {"url": kafka.url, "tables": {"orders": orders}}}
        rows = []
        for name, window in WINDOWS.items():
            sql = f"{window}, product, count(*), sum(amount) FROM orders WHERE id >= 0 GROUP BY 1, 2"
            expected, batch_time, batch_peaks = min(
                (_run(sources, f"SELECT {sql}") for _ in range(2)), key=lambda run: run[1]
            )
            runs = [_run(sources, f"SELECT STREAM {sql} LIMIT {len(expected)}", len(expected)) for _ in range(2)]
            if any(sorted(lines) != sorted(expected) for lines, *_ in runs):
                raise SystemExit(f"{name}: the stream differs from the batch")
            _lines, stream_time, peaks = min(runs, key=lambda run: run[1])
            memory = [f"{each:.0f}" for each in (*peaks, *batch_peaks)]
            rows.append([name, f"{round(EVENTS / stream_time, -3):,.0f}", f"{stream_time / batch_time:.2f}", *memory])
    heads = [
        "Windows",
        "Events a second",
        "Time over the batch's",
        "Peak MB, a quarter in",
        "At the end",
        "Of the batch",
    ]
    return Finding(table(heads, rows), page=ROOT / "docs" / "streams.md")
