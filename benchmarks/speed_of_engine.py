"""Tufa's own operators against DuckDB's, on tables that each holds in memory."""

import argparse
import contextlib
import functools
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator

from gateway import ROOT
from lab import Lab, progress
from report import Finding, table
from speed_of_queries import agree_roughly
from workloads import open_duckdb

TABLES = ("public.lineitem", "rest.orders", "rest.customer")

# Each gives few rows, so that neither engine is timed on handing them over.
QUERIES = {
    "Join on a key": """SELECT count(*), sum(o_totalprice), sum(l_quantity) FROM lineitem
        JOIN orders ON o_orderkey = l_orderkey""",
    "Two joins, grouped": """SELECT c_mktsegment, sum(l_extendedprice * (1 - l_discount)) FROM lineitem
        JOIN orders ON o_orderkey = l_orderkey JOIN customer ON c_custkey = o_custkey
        WHERE o_orderdate < DATE '1995-03-15' GROUP BY 1 ORDER BY 1""",
    "Join on scattered keys": """SELECT count(*), max(o_custkey) FROM lineitem
        JOIN orders ON o_orderkey * 1000003 = l_orderkey * 1000003""",
    "4 groups": """SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice * (1 - l_discount)),
        avg(l_discount), count(*) FROM lineitem GROUP BY 1, 2 ORDER BY 1, 2""",
    "1.5 million groups": """SELECT count(*), max(q) FROM
        (SELECT sum(l_quantity) AS q FROM lineitem GROUP BY l_orderkey) g""",
    "Groups by two keys": """SELECT count(*), max(n) FROM
        (SELECT count(*) AS n FROM lineitem GROUP BY l_partkey, l_suppkey) g""",
    "Groups by text": "SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM lineitem GROUP BY l_comment) g",
    "Sort by numbers": "SELECT l_extendedprice, l_orderkey FROM lineitem ORDER BY 1, 2 OFFSET 6000000",
    "Sort by text": "SELECT l_comment FROM lineitem ORDER BY 1 OFFSET 6000000",
    "First 100": "SELECT l_extendedprice, l_orderkey FROM lineitem ORDER BY 1 DESC, 2 LIMIT 100",
}

Run = Callable[[str], tuple[float, list[object]]]  # The seconds, and all values.


@contextlib.contextmanager
def _tufa(lab: Lab) -> Iterator[Run]:
    command = [str(ROOT / "build" / "in_memory"), lab.postgres.url, *TABLES]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(sql: str) -> tuple[float, list[object]]:
            assert process.stdin and process.stdout
            print(" ".join(sql.split()), file=process.stdin, flush=True)
            taken, *values = process.stdout.readline().removesuffix("\n").split("\t")
            return float(taken), [*values]

        yield run


@contextlib.contextmanager
def _duckdb(lab: Lab) -> Iterator[Run]:
    def run(sql: str) -> tuple[float, list[object]]:
        start = time.perf_counter()
        rows = database.execute(sql).fetchall()
        return time.perf_counter() - start, [value for row in rows for value in row]

    with contextlib.closing(open_duckdb("postgres_scanner")) as database:
        database.execute(f"ATTACH '{lab.postgres.url}' AS pg (TYPE postgres, READ_ONLY)")
        for name in TABLES:
            database.execute(f"CREATE TABLE {name.partition('.')[2]} AS FROM pg.{name}")
        yield run


def _compare(ours: Run, theirs: Run, name: str) -> tuple[float, float]:
    """The best of three runs of each, by turns."""
    runs = [(ours(QUERIES[name]), theirs(QUERIES[name])) for _ in range(3)]
    if not all(agree_roughly([a[1]], [b[1]]) for a, b in runs):
        raise SystemExit(f"{name}: the answers differ")
    best = min(a[0] for a, _ in runs), min(b[0] for _, b in runs)
    progress(f"{name}: {best[0]:.3f} s against {best[1]:.3f} s")
    return best


def engine(lab: Lab, _: argparse.Namespace) -> Finding:
    heads = ["Seconds"]
    columns: list[tuple[str, ...]] = []
    with _tufa(lab) as ours, _duckdb(lab) as theirs:
        for threads in sorted({1, min(len(os.sched_getaffinity(0)), 8)}):
            ours(f"SET tufa.threads = {threads}")
            theirs(f"SET threads = {threads}")
            times = list(map(functools.partial(_compare, ours, theirs), QUERIES))
            mean = statistics.geometric_mean(a / b for a, b in times)
            heads += [f"Tufa on {threads}", f"DuckDB on {threads}", "Ratio"]
            columns += zip(
                *([f"{a:.3f}", f"{b:.3f}", f"{a / b:.2f}"] for a, b in times), ["", "", f"{mean:.2f}"], strict=True
            )
    return Finding(table(heads, zip([*QUERIES, "**Geometric mean**"], *columns, strict=True)))
