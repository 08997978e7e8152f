"""A dashboard over split TPC-H: from the sources, and from a lattice."""

import argparse
from typing import Any

from gateway import ROOT, run_gateway, wait_for
from lab import Lab, connect, progress, seconds
from report import Finding, table

ORDERED = "lineitem JOIN orders ON o_orderkey = l_orderkey"
BOUGHT = f"{ORDERED} JOIN customer ON c_custkey = o_custkey"
STAR = f"{BOUGHT} JOIN nation ON n_nationkey = c_nationkey JOIN region ON r_regionkey = n_regionkey"
NET = "l_extendedprice * (1 - l_discount)"
MONTH, YEAR = "date_trunc('month', o_orderdate)", "extract(year FROM o_orderdate)"
IN_1997 = "o_orderdate BETWEEN '1997-01-01' AND '1997-12-31'"

LATTICE = {
    "star": STAR,
    "dimensions": [
        f"{MONTH} AS month",
        "r_name",
        "n_name",
        "c_mktsegment",
        "o_orderpriority",
        "l_shipmode",
        "l_returnflag",
    ],
    "measures": [f"sum({NET})", "avg(l_quantity)", "avg(l_discount)"],
    "size": "32MB",
    "max_staleness": "1d",
}
DASHBOARD = {
    "Totals": f"SELECT count(*), sum({NET}), avg(l_quantity) FROM {STAR}",
    "Revenue by month": f"SELECT {MONTH}, sum({NET}) FROM {ORDERED} GROUP BY 1 ORDER BY 1",
    "By region and year": f"SELECT r_name, {YEAR}, sum({NET}) FROM {STAR} GROUP BY 1, 2 ORDER BY 1, 2",
    "Top nations of 1997": f"SELECT n_name, sum({NET}) FROM {STAR} WHERE {IN_1997} GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
    "Segments, with a total": f"""SELECT c_mktsegment, count(*), avg(l_discount) FROM {BOUGHT}
        GROUP BY ROLLUP (1) ORDER BY 1""",
    "Returns by quarter": f"""SELECT date_trunc('quarter', o_orderdate),
        sum(CASE WHEN l_returnflag = 'R' THEN {NET} ELSE 0 END) / sum({NET}) FROM {ORDERED} GROUP BY 1 ORDER BY 1""",
    "Urgent lines by mode": f"""SELECT l_shipmode, count(*) FILTER (WHERE o_orderpriority = '1-URGENT'), count(*)
        FROM {ORDERED} GROUP BY 1 ORDER BY 1""",
    "Europe's segments": f"""SELECT n_name, c_mktsegment, sum({NET}) FROM {STAR} WHERE r_name = 'EUROPE'
        GROUP BY 1, 2 ORDER BY 1, 2""",
    "Running revenue by air": f"""SELECT {MONTH}, sum(sum({NET})) OVER (ORDER BY {MONTH}) FROM {ORDERED}
        WHERE l_shipmode IN ('AIR', 'REG AIR') GROUP BY 1 ORDER BY 1""",
    "Nations with returns": f"""SELECT {YEAR}, count(DISTINCT n_name), sum(l_quantity) FROM {STAR}
        WHERE l_returnflag = 'R' AND c_mktsegment = 'BUILDING' GROUP BY 1 ORDER BY 1""",
}


def _last_statements(lab: Lab) -> object:
    """By the servers' own accounts."""
    begun = "SELECT array_agg(query_start ORDER BY pid) FROM pg_stat_activity WHERE application_name = 'tufa'"
    return lab.postgres.run(begun), lab.mysql.run("SHOW GLOBAL STATUS LIKE 'Com_select'")


def _times(client: Any, answers: dict[str, Any]) -> list[float]:
    """Each answer must be the first one that its query has had."""

    def run(name: str, sql: str) -> None:
        answer = client.execute(sql.encode()).fetchall()
        if answers.setdefault(name, answer) != answer:
            raise SystemExit(f"{name}: the answers differ")

    return [seconds(lambda: run(name, sql)) for name, sql in DASHBOARD.items()]  # noqa: B023


def _best(client: Any, answers: dict[str, Any], runs: int) -> list[float]:
    return [min(each) for each in zip(*(_times(client, answers) for _ in range(runs)), strict=True)]


def dashboard(lab: Lab, _: argparse.Namespace) -> Finding:
    answers: dict[str, Any] = {}
    with connect(lab.one_postgres_url) as client:
        client.execute("SET TimeZone = 'UTC'")
        postgres = _best(client, answers, 2)
    sources = {
        name: {"url": server.url, "catalog_ttl": "1h"} for name, server in (("my", lab.mysql), ("pg", lab.postgres))
    }
    with run_gateway(sources, lattices={"sales": LATTICE}) as gateway, connect(gateway.url) as client:
        status = """SELECT age, cardinality(tiles), bytes, error FROM tufa.materialized_views
                    WHERE state <> 'empty' OR error > ''"""
        wait_for("the lattice", lambda: client.execute(status.encode()).fetchall(), 900)
        ((age, tiles, size, error),) = client.execute(status.encode()).fetchall()
        if error:
            raise SystemExit(error)
        progress(f"The lattice took {age}")
        before = _last_statements(lab)
        first, again = _times(client, answers), _best(client, answers, 5)
        if _last_statements(lab) != before:
            raise SystemExit("a source has been sent a statement")
        client.execute("SET tufa.materialized_views = off")
        direct = _best(client, answers, 2)
    columns = [[*times, sum(times)] for times in (postgres, direct, first, again)]
    rows = [
        [
            name,
            *(f"{1000 * time:,.0f}" for time in times[:2]),
            *(f"{1000 * time:.1f} ({times[1] / time:,.0f})" for time in times[2:]),
        ]
        for name, *times in zip([*DASHBOARD, "**All ten**"], *columns, strict=True)
    ]
    heads = [
        "Milliseconds",
        "One Postgres",
        "Tufa, from the sources",
        "From the lattice (times faster)",
        "The same, with a cached plan",
    ]
    summary = (
        f"The lattice took {age.total_seconds():.0f} seconds to fill, and has {tiles} tiles in {size / 2**20:.0f} MB."
    )
    return Finding(
        f"{table(heads, rows)}\n\n{summary} The sources were then sent no statement.", page=ROOT / "docs" / "views.md"
    )
