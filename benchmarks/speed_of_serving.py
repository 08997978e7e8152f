"""Measures of the gateway as a server: short queries, long results, and starting."""

import argparse
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import grpc

from calls import generate_api
from lab import Lab, connect, copy_out, megabytes, progress, seconds
from report import Finding, table
from servers import POSTGRES_PROGRAMS

LOOKUP = "SELECT p_name, p_retailprice FROM part WHERE p_partkey = {}"
STREAM = "SELECT * FROM lineitem"


def _by_turns(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """The least that each gives. They take turns, so that a slow spell of the machine falls on all."""
    return [min(each) for each in zip(*([measure() for measure in measures] for _ in range(rounds)), strict=True)]


def _seconds_per_lookup(url: str, clients: int) -> float:
    script = f"\\set k random(1, 200000)\n{LOOKUP.format(':k')};\n"
    command = [str(POSTGRES_PROGRAMS / "pgbench"), "-n", "-Mprepared", "-T5", f"-c{clients}", "-f-", url]
    output = subprocess.run(command, input=script, capture_output=True, text=True, check=True).stdout
    return 1 / float(re.findall(r"tps = ([\d.]+)", output)[0])


def _check_lookups(*urls: str) -> None:
    answers = []
    for url in urls:
        with connect(url) as connection:
            keys = range(0, 201_000, 199)
            answers.append([connection.execute(LOOKUP.format("%s"), [key], prepare=True).fetchall() for key in keys])
    if answers[0] != answers[1]:
        raise SystemExit("a lookup gave a wrong answer")


def lookup(lab: Lab, _: argparse.Namespace) -> Finding:
    with lab.gateway() as gateway:
        _check_lookups(gateway.url, lab.postgres.url)
        progress("Looking keys up")
        ours, direct, ours_64, direct_64 = _by_turns(
            3,
            lambda: _seconds_per_lookup(gateway.url, 1),
            lambda: _seconds_per_lookup(lab.postgres.url, 1),
            lambda: _seconds_per_lookup(gateway.url, 64),
            lambda: _seconds_per_lookup(lab.postgres.url, 64),
        )
    rows = [
        ["Time of one, with 1 client", f"{ours * 1e6:.0f} µs", f"{direct * 1e6:.0f} µs", f"{ours / direct:.2f}"],
        ["In a second, with 64 clients", f"{1 / ours_64:,.0f}", f"{1 / direct_64:,.0f}", f"{direct_64 / ours_64:.0%}"],
    ]
    return Finding(table(["Prepared key lookups", "Tufa", "Straight to Postgres", "Ratio"], rows))


def stream(lab: Lab, _: argparse.Namespace) -> Finding:
    def over_grpc() -> None:
        with grpc.insecure_channel(gateway.grpc_address) as channel:
            responses = api.query_pb2_grpc.QueryServiceStub(channel).Execute(api.query_pb2.ExecuteRequest(sql=STREAM))
            if sum(response.batch.row_count for response in responses) != count:
                raise SystemExit("gRPC gave too few rows")

    ((count,),) = lab.postgres.run("SELECT count(*) FROM lineitem")
    with lab.gateway() as gateway, tempfile.TemporaryDirectory(prefix="tufa-") as folder:
        api = generate_api(Path(folder))
        progress("Streaming lineitem")
        digest = "| LC_ALL=C sort -S 2G | md5sum"
        if copy_out(gateway.url, STREAM, sink=digest) != copy_out(lab.postgres.url, STREAM, sink=digest):
            raise SystemExit("COPY gave a wrong answer")
        times = _by_turns(
            3,
            lambda: seconds(lambda: copy_out(lab.postgres.url, STREAM)),
            lambda: seconds(lambda: copy_out(gateway.url, STREAM)),
            lambda: seconds(over_grpc),
        )
        peak = megabytes(gateway, "VmHWM")
    ways = ("COPY straight from Postgres", "COPY through Tufa", "gRPC through Tufa")
    rows = [[way, f"{taken:.2f}", f"{taken / times[0]:.2f}"] for way, taken in zip(ways, times, strict=True)]
    return Finding(table([f"{count:,} rows", "Seconds", "Ratio"], rows) + f"\n\nTufa's peak memory was {peak:.0f} MB.")


def start(lab: Lab, _: argparse.Namespace) -> Finding:
    def measure() -> tuple[float, float]:
        began = time.perf_counter()
        with lab.gateway() as gateway, connect(gateway.url) as connection:
            rows = connection.execute("SELECT count(*) FROM nation JOIN region ON r_regionkey = n_regionkey").fetchall()
            taken = time.perf_counter() - began
            if rows != [(25,)]:
                raise SystemExit("the first answer was wrong")
            time.sleep(0.5)
            return taken, megabytes(gateway, "VmRSS")

    taken, memory = map(statistics.median, zip(*(measure() for _ in range(7)), strict=True))
    return Finding(
        table(["From the start to a first answer", "Memory when idle"], [[f"{taken:.3f} s", f"{memory:.0f} MB"]])
    )
