"""Tufa's reader of CSV and JSON against DuckDB's."""

import argparse
import contextlib
import csv
import subprocess
import tempfile
import time
from pathlib import Path

from gateway import TUFA, run_gateway
from lab import connect, megabytes, progress
from report import Finding, table
from speed_of_queries import agree_roughly
from workloads import open_duckdb

FILES = {"CSV": "lineitem.csv", "CSV, gzipped": "lineitem.csv.gz", "JSON Lines": "lineitem.jsonl"}
EXTREMES = """orderkey partkey suppkey linenumber quantity extendedprice discount tax returnflag linestatus shipdate
    commitdate receiptdate shipinstruct shipmode comment"""
QUERIES = {
    "2 columns": "SELECT count(*), sum(l_extendedprice) FROM {} WHERE l_shipdate < DATE '1995-01-01'",
    "all 16": f"SELECT {', '.join(f'max(l_{name})' for name in EXTREMES.split())} FROM {{}}",
}


def _compare(file: Path, sql: str) -> tuple[float, float]:
    """The best of three runs of each, by turns. Each run works out the file's types afresh."""
    command = [str(TUFA), "query", f"--source=f=file:{file}", "--format=csv", sql.format("lineitem")]
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        ours = subprocess.check_output(command, text=True)
        between = time.perf_counter()
        with contextlib.closing(open_duckdb()) as database:
            opened = time.perf_counter()
            theirs = database.execute(sql.format(f"'{file}'")).fetchall()
            runs.append((between - start, time.perf_counter() - opened))
        if not agree_roughly([*csv.reader(ours.splitlines()[1:])], theirs):
            raise SystemExit(f"{file.name}: the answers differ")
    return min(a for a, _ in runs), min(b for _, b in runs)


def _peak_megabytes(file: Path) -> float:
    with run_gateway({"f": {"url": f"file:{file}"}}) as gateway, connect(gateway.url) as client:
        client.execute(QUERIES["all 16"].format("lineitem").encode())
        return megabytes(gateway, "VmHWM")


def files(_: argparse.Namespace) -> Finding:
    rows, peaks = [], []
    with tempfile.TemporaryDirectory(prefix="tufa-") as folder:
        with contextlib.closing(open_duckdb("tpch")) as database:
            database.execute("CALL dbgen(sf = 1)")
            for name in FILES.values():
                progress(f"Writing {name}")
                database.execute(f"COPY lineitem TO '{folder}/{name}'")
        for kind, name in FILES.items():
            file = Path(folder, name)
            for columns, sql in QUERIES.items():
                ours, theirs = _compare(file, sql)
                size = f"{file.stat().st_size / 2**20:,.0f} MB"
                rows.append([f"{kind} ({size}), {columns}", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}"])
                progress(" ".join(rows[-1]))
            peaks.append(_peak_megabytes(file))
    memory = f"A gateway that read all of one of these files had a peak memory of at most {max(peaks):.0f} MB."
    return Finding(f"{table(['Seconds', 'Tufa', 'DuckDB', 'Ratio'], rows)}\n\n{memory}")
