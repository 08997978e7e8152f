"""sqlsmith makes up statements from the gateway's catalogs. None may crash it, hang it or give an internal error."""

import collections
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psycopg

import servers
from gateway import run_gateway

PATIENCE_SECONDS = 20
COLUMNS = "id integer PRIMARY KEY, big bigint, name varchar(9), price decimal(9,2), weight double precision, day date"
ROWS: list[tuple[object, ...]] = [
    (1, 2**63 - 1, "a", "0.50", 1e300, "2024-02-29"),
    (2, 0, "", "-1", 0.0, "0001-01-01"),
    (3, None, None, None, None, None),
    (-(2**31), -1, "É%", "9999999.99", -0.5, "9999-12-31"),
]


def statements(url: str, seed: int) -> Iterator[str]:
    # Odd seeds leave out the catalogs' tables, which would otherwise be most of what is read.
    options = [
        "--dry-run",
        f"--target={url}",
        f"--seed={seed}",
        "--max-queries=500",
        *["--exclude-catalog"] * (seed % 2),
    ]
    script = subprocess.run(["sqlsmith", *options], check=True, capture_output=True, text=True).stdout
    # TABLESAMPLE is refused, which would hide the rest of the statement.
    for sql in re.sub(r"tablesample \w+ \([\d.]+\)", "", script).split(";\n"):
        if sql.lstrip().lower().startswith(("select", "with")):
            yield sql


def outcome_of(client: "psycopg.Connection[tuple[object, ...]]", sql: str) -> str:
    start, outcome = time.monotonic(), "answered"
    try:
        client.execute(sql.encode())
    except psycopg.Error as error:
        outcome = error.sqlstate if error.sqlstate and error.sqlstate != "XX000" else f"FAULT: {error}"
    return "FAULT: it went on long past its timeout" if time.monotonic() - start > PATIENCE_SECONDS else outcome


def run(seconds: int) -> bool:
    outcomes = collections.Counter[str]()
    with tempfile.TemporaryDirectory() as folder, servers.run_mysql() as mysql, servers.run_postgres() as postgres:
        sources = {"my": mysql.create_database("d"), "pg": postgres, "lite": servers.Sqlite(Path(folder, "db"))}
        for source in sources.values():
            source.run(f"CREATE TABLE things ({COLUMNS})")
            source.insert("things", ROWS)
        postgres.run("""CREATE TABLE odd AS SELECT true AS flag, 'x'::text AS note, now() AS at, '1 mon'::interval span,
                        '{"a": [1]}'::jsonb AS doc, ARRAY[1, NULL] AS list, 'x'::bytea AS bytes, 1::int2 AS small""")
        urls = {name: {"url": source.url} for name, source in sources.items()}
        with (
            run_gateway(urls, memory_limit="256MB") as gateway,
            psycopg.connect(gateway.url, autocommit=True, options="-c statement_timeout=1s") as client,
        ):
            until = time.monotonic() + seconds
            while time.monotonic() < until and not client.closed:
                for sql in statements(gateway.url, seed := random.randrange(2**31)):
                    outcomes[outcome := outcome_of(client, sql)] += 1
                    if outcome.startswith("FAULT"):
                        print(f"-- Seed {seed}: {outcome}\n{sql};", flush=True)
                    if client.closed or time.monotonic() > until:
                        break
    print("sqlsmith", *(f"{count:7} {outcome}" for outcome, count in outcomes.most_common()), sep="\n")
    return outcomes["answered"] > 0 and not any(outcome.startswith("FAULT") for outcome in outcomes)
