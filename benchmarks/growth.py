"""How Tufa's time and memory grow with ten times the rows, beside the time that their sources take to give them."""

import argparse
import statistics
import subprocess
import time

from lab import Lab, copy_out, megabytes, processor_seconds, progress, run_lab, seconds
from peers import postgres_protocol
from report import Finding, table
from speed_of_queries import agree_exactly

# Each query, and the columns that it reads of lineitem and of orders.
QUERIES = {
    "Scan": ("SELECT count(*), max(l_comment), sum(l_quantity) FROM lineitem", "l_quantity, l_comment", ""),
    "Aggregate": (
        "SELECT count(*), max(total) FROM (SELECT sum(l_quantity) AS total FROM lineitem GROUP BY l_orderkey) o",
        "l_orderkey, l_quantity",
        "",
    ),
    "Join": (
        "SELECT o_orderpriority, sum(l_quantity) FROM lineitem JOIN orders ON o_orderkey = l_orderkey GROUP BY 1",
        "l_orderkey, l_quantity",
        "o_orderkey, o_orderpriority",
    ),
}
HEADS = ("Sources alone, s", "Tufa, s", "Tufa's processor time, s", "Tufa's memory, MB")


def _read_directly(lab: Lab, of_lineitem: str, of_orders: str) -> None:
    copy_out(lab.postgres.url, f"SELECT {of_lineitem} FROM lineitem", "binary")
    if of_orders:
        client = f"mariadb --no-defaults --quick -h 127.0.0.1 -P {lab.mysql.port} -u root {lab.mysql.name}".split()
        subprocess.run([*client, "-e", f"SELECT {of_orders} FROM orders"], stdout=subprocess.DEVNULL, check=True)


def _measure(lab: Lab, name: str, repeats: int) -> list[float]:
    """A figure for each of HEADS. They are means, since the best of a few runs would favour the short ones."""
    sql, *columns = QUERIES[name]
    with postgres_protocol(lab.one_postgres_url) as ask:
        ask("SET statement_timeout = 0")
        expected = ask(sql)
    runs = []
    with lab.gateway() as gateway, postgres_protocol(gateway.url) as ask:
        ask("SET statement_timeout = 0; SET tufa.pushdown = off")
        for _ in range(repeats):
            alone = seconds(lambda: _read_directly(lab, *columns))
            began, used = time.perf_counter(), processor_seconds(gateway)
            if not agree_exactly(ask(sql), expected):
                raise SystemExit(f"{name}: wrong answer")
            runs.append((alone, time.perf_counter() - began, processor_seconds(gateway) - used))
            progress(f"{name}: {runs[-1][1]:.2f} s against {alone:.2f} s")
        return [*(statistics.mean(each) for each in zip(*runs, strict=True)), megabytes(gateway, "VmHWM")]


def growth(lab: Lab, _: argparse.Namespace) -> Finding:
    def cell(small: float, large: float) -> str:
        digits = 0 if small > 20 else 1
        return f"{small:.{digits}f} to {large:.{digits}f} ({large / small:.1f})"

    at_one = {name: _measure(lab, name, 10) for name in QUERIES}
    with run_lab(10, ("orders", "lineitem")) as large_lab:
        rows = [[name, *map(cell, at_one[name], _measure(large_lab, name, 3))] for name in QUERIES]
    return Finding(table(["From scale 1 to 10 (times)", *HEADS], rows))
