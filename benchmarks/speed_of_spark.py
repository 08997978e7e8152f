"""A join across two sources: in Tufa's memory, spilling, and in Spark."""

import argparse
import os
import re
import time
from pathlib import Path

from gateway import ROOT, run_gateway
from lab import Lab, connect, megabytes, processor_seconds, progress
from report import Finding, table
from spark_server import Spark, run_spark

# The keys are in the order of neither table, so one side has to be held.
JOIN = """SELECT o_orderpriority, count(*), sum(l_extendedprice), min(o_comment || l_shipmode)
          FROM orders JOIN lineitem ON o_orderkey % 7000000 = l_orderkey % 7000000
          WHERE o_orderkey <= {0} AND l_orderkey <= {0} GROUP BY 1 ORDER BY 1"""
PLACES = {"Tufa, in memory": ("local", "4GB"), "Tufa, in 16 MB": ("local", "16MB"), "Spark": ("spark", "16MB")}
SIZES = {"6,000": 6000, "600,000": 600_000, "6 million": 6_000_000}


def _spark_seconds(spark: Spark) -> float:
    user, system = Path(f"/proc/{spark.process_id}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def spark(lab: Lab, _: argparse.Namespace) -> Finding:
    rows = []
    with run_spark(memory="4g") as server:
        shared = {"my": lab.mysql.url, "pg": lab.postgres.url}
        sources = {name: {"url": url, "share_login_with": ["lake"]} for name, url in shared.items()}
        for size, keys in SIZES.items():
            sql, answers, first = JOIN.format(keys).encode(), [], 0.0
            for place, (engine, memory) in PLACES.items():
                keys_of_server = {"memory_limit": memory, "http": "127.0.0.1:0"}
                with (
                    run_gateway({**sources, "lake": {"url": server.url}}, **keys_of_server) as gateway,
                    connect(gateway.url) as client,
                ):
                    (chosen,) = {
                        "Spark" if "Join" in line and "[Spark" in line else "Tufa"
                        for (line,) in client.execute(b"EXPLAIN " + sql)
                        if "Join" in line
                    }
                    client.execute(f"SET tufa.engine = {engine}".encode())
                    runs = []
                    for _run in range(4):
                        before = time.perf_counter(), processor_seconds(gateway), _spark_seconds(server)
                        answers.append(client.execute(sql).fetchall())
                        after = time.perf_counter(), processor_seconds(gateway), _spark_seconds(server)
                        runs.append([end - start for start, end in zip(before, after, strict=True)])
                    seconds, own, sparks = min(runs)
                    (spilled,) = re.findall(r"^tufa_spill_bytes_total (\S+)", gateway.get("/metrics")[1], re.M)
                    first = first or seconds
                    rows.append(
                        [
                            size,
                            place + " (auto)" * (memory == "16MB" and place.startswith(chosen)),
                            f"{seconds:.2f}",
                            f"{seconds / first:.1f}",
                            f"{own:.2f}",
                        ]
                        + [
                            f"{megabytes(gateway, 'VmHWM'):.0f}",
                            f"{float(spilled) / len(runs) / 2**20:.0f}",
                            f"{sparks:.1f}" * (engine == "spark"),
                        ]
                    )
                    progress(" | ".join(rows[-1]))
            if any(answer != answers[0] for answer in answers):
                raise SystemExit(f"{size} rows: the answers differ")
    heads = [
        "Rows",
        "Where",
        "Seconds",
        "Ratio",
        "Gateway's CPU seconds",
        "Its peak MB",
        "Spilled MB",
        "Spark's CPU seconds",
    ]
    return Finding(table(heads, rows), page=ROOT / "docs" / "scaling.md")
