"""Measures of whole queries: running TPC-H, from near and far, and planning it and TPC-DS."""

import argparse
import contextlib
import dataclasses
import functools
import math
import statistics
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import peers
import servers
import workloads
from delay import delayed
from gateway import run_gateway
from lab import Lab, megabytes, progress, seconds
from peers import TIMEOUT_S, Ask, QueryFailed, Rows, postgres_protocol
from report import Finding, table

TITLES = {"duckdb": "DuckDB", "trino": "Trino", "calcite": "Calcite", "wrappers": "Wrappers"}
Times = dict[str, float | str]  # By query: seconds, or a word for why there are none.


def agree_exactly(rows: Rows, expected: Rows) -> bool:
    return sorted(map(repr, rows)) == sorted(map(repr, expected))


def agree_roughly(rows: Rows, expected: Rows) -> bool:
    """Peers divide to other scales than Postgres does."""

    def plain(value: Any) -> tuple[str, float]:
        with contextlib.suppress(ValueError):
            return "", float(str(value))
        return str(value), 0

    ours, theirs = (sorted([plain(value) for value in row] for row in each) for each in (rows, expected))
    return len(ours) == len(theirs) and all(
        a[0] == b[0] and math.isclose(a[1], b[1], rel_tol=1e-6, abs_tol=0.011)
        for row, other in zip(ours, theirs, strict=True)
        for a, b in zip(row, other, strict=True)
    )


def _time_queries(lab: Lab, engine: str, ask: Ask, queries: Mapping[str, str], answers: dict[str, Rows]) -> Times:
    """The best of three runs, or of fewer once they have taken 20 s. The first engine to be asked is the oracle."""
    times: Times = {}
    agree = agree_roughly if engine in TITLES.values() else agree_exactly
    for name, sql in queries.items():
        runs: list[float] = []
        try:
            while len(runs) < 3 and sum(runs) < 20:
                start = time.perf_counter()
                rows = ask(sql)
                runs.append(time.perf_counter() - start)
                if not agree(rows, answers.setdefault(name, rows)):
                    raise QueryFailed("wrong answer")
            times[name] = min(runs)
            progress(f"{engine} {name}: {min(runs):.2f} s")
        except QueryFailed as error:
            if engine not in TITLES.values():
                raise SystemExit(f"{engine} {name}: {error}") from error
            is_late = time.perf_counter() - start >= TIMEOUT_S
            times[name] = "late" if is_late else "wrong" if str(error) == "wrong answer" else "error"
            progress(f"{engine} {name}: {str(error).splitlines()[0][:200]}")
            lab.stop_all_queries()
    return times


def _ratios(times: Times, others: Times) -> dict[str, float]:
    """A query that is late counts as the timeout, and one that fails does not count."""
    pairs = {name: [TIMEOUT_S if t == "late" else t for t in (times[name], others[name])] for name in times}
    return {name: a / b for name, (a, b) in pairs.items() if not isinstance(a, str) and not isinstance(b, str)}


def _mean(times: Times, others: Times) -> str:
    return f"{statistics.geometric_mean(_ratios(times, others).values()):.2f}"


def tpch(lab: Lab, options: argparse.Namespace) -> Finding:
    queries, times, missing = workloads.queries("tpch", options.queries), {}, []
    answers: dict[str, Rows] = {}
    with lab.gateway() as gateway:
        for engine, url in (("Postgres", lab.one_postgres_url), ("Tufa", gateway.url)):
            with postgres_protocol(url) as ask:
                times[engine] = _time_queries(lab, engine, ask, queries, answers)
    for peer in options.peers:
        try:
            with peers.PEERS[peer](lab) as ask:
                times[TITLES[peer]] = _time_queries(lab, TITLES[peer], ask, queries, answers)
        except peers.Unavailable as reason:
            missing.append(f"\n\n{TITLES[peer]} could not be had: {reason}")
    ratios = {engine: _ratios(each, times["Postgres"]) for engine, each in times.items()}
    rows = [[name, *(t if isinstance(t := e[name], str) else f"{t:.2f}" for e in times.values())] for name in queries]
    rows.append(["**Geometric mean over Postgres**", *(_mean(each, times["Postgres"]) for each in times.values())])
    rows.append(["**Worst over Postgres**", *(f"{max(each.values()):.1f}" for each in ratios.values())])
    rows.append(["**Geometric mean over Tufa**", *(_mean(each, times["Tufa"]) for each in times.values())])
    del ratios["Postgres"]
    return Finding(table(["Seconds", *times], rows) + "".join(missing), ratios)


def delay(lab: Lab, options: argparse.Namespace) -> Finding:
    queries, times = workloads.queries("tpch", options.queries), {}
    answers: dict[str, Rows] = {}
    with postgres_protocol(lab.one_postgres_url) as ask:
        reference = _time_queries(lab, "Postgres", ask, queries, answers)
    for milliseconds in (0, 2):
        with (
            delayed(lab.postgres.port, milliseconds / 1000) as postgres_port,
            delayed(lab.mysql.port, milliseconds / 1000) as mysql_port,
        ):
            far = Lab(servers.Postgres(postgres_port), dataclasses.replace(lab.mysql, port=mysql_port))
            with far.gateway() as gateway, postgres_protocol(gateway.url) as ask:
                found = _time_queries(lab, f"Tufa at {milliseconds} ms", ask, queries, answers)
                times[milliseconds] = found, megabytes(gateway, "VmHWM")
    rows = [
        [f"{milliseconds} ms", f"{sum(map(float, found.values())):.1f} s", _mean(found, reference), f"{peak:.0f} MB"]
        for milliseconds, (found, peak) in times.items()
    ]
    return Finding(table(["Added to a round trip", "All queries", "Geometric mean over Postgres", "Peak memory"], rows))


@contextlib.contextmanager
def _tpcds_sources(lab: Lab) -> Iterator[list[servers.Postgres]]:
    """Two databases, which have the tables by turns. Only their statistics matter."""
    sources = [lab.postgres.create_database(name) for name in ("even", "odd")]
    with tempfile.TemporaryDirectory(prefix="tufa-") as folder:
        progress("Loading TPC-DS at scale 0.1")
        for n, (name, columns) in enumerate(workloads.generate_tpcds(Path(folder), 0.1).items()):
            with sources[n % 2].connect() as connection:
                connection.execute(f"CREATE TABLE {name} ({columns})".encode())
                with connection.cursor().copy(f"COPY {name} FROM STDIN (FORMAT csv)".encode()) as copy:
                    copy.write(Path(folder, f"{name}.csv").read_bytes())
                connection.execute(f"VACUUM ANALYZE {name}".encode())
    yield sources
    lab.postgres.run(*(f"DROP DATABASE {source.name} (FORCE)" for source in sources))


def _planning_row(suite: str, queries: Mapping[str, str], sources: list[servers.Postgres | servers.MySql]) -> list[str]:
    with (
        run_gateway({f"s{n}": {"url": source.url, "catalog_ttl": "1h"} for n, source in enumerate(sources)}) as gateway,
        postgres_protocol(gateway.url) as ask,
    ):
        explain = {name: functools.partial(ask, f"EXPLAIN {sql}") for name, sql in queries.items()}
        ours = {name: min(seconds(work) for _ in range(5)) for name, work in explain.items()}
    theirs = dict.fromkeys(queries, math.inf)
    with peers.calcite_program("plan", *map(peers.jdbc_url, sources)) as ask:
        for round_ in range(5):  # The early ones warm the JVM.
            progress(f"Calcite plans {suite}, round {round_ + 1} of 5")
            for name in list(theirs):
                try:
                    theirs[name] = min(theirs[name], ask(queries[name])[0][0])
                except QueryFailed as error:
                    progress(f"Calcite {name}: {str(error).splitlines()[0][:200]}")
                    del theirs[name]
    medians = [1000 * statistics.median(each[name] for name in theirs) for each in (ours, theirs)]
    ratio = statistics.median(theirs[name] / ours[name] for name in theirs)
    return [suite, f"{len(theirs)} of {len(queries)}", *(f"{median:.1f} ms" for median in medians), f"{ratio:.1f}"]


def planning(lab: Lab, options: argparse.Namespace) -> Finding:
    try:
        rows = [_planning_row("TPC-H", workloads.queries("tpch", options.queries), [lab.mysql, lab.postgres])]
        with _tpcds_sources(lab) as sources:
            rows.append(_planning_row("TPC-DS", workloads.queries("tpcds"), [*sources]))
    except peers.Unavailable as reason:
        return Finding(f"Calcite could not be had: {reason}")
    return Finding(table(["Queries", "Planned by both", "Tufa's median", "Calcite's", "Median speed-up"], rows))
