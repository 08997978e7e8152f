"""TPC-H, split between MariaDB and Postgres, with a real Spark as the engine."""

import json
import re

import pytest

import workloads
from answers import connect, rows
from gateway import run_gateway
from lab import run_lab

QUERIES = workloads.queries("tpch")


@pytest.fixture(scope="module")
def clients(spark):
    with run_lab(scale=0.05) as lab:
        sources = {"my": lab.mysql.url, "pg": lab.postgres.url}
        shared = {name: {"url": url, "share_login_with": ["lake"]} for name, url in sources.items()}
        with (
            run_gateway(shared | {"lake": {"url": spark.url}}) as gateway,
            connect(gateway.url, "-c tufa.engine=spark") as client,
            connect(lab.postgres.url, "-c search_path=public,rest") as reference,
        ):
            yield client, reference
            assert "runs again" not in gateway.log.read_text()


def follow_sources(step, meetings, shared=()):
    """Gives the sources of its rows, and adds where each join runs at which the rows of two first meet."""
    inputs = []
    for each in step["inputs"]:
        inputs.append(follow_sources(each, meetings, inputs[0] if step["operator"] == "With" and inputs else shared))
    own = shared if step["operator"] == "SharedScan" else re.findall("^(?:JDBC-MySQL|Postgres)", step["convention"])
    sources = set(own).union(*inputs)
    if step["operator"].endswith("Join") and len(sources) == 2 and min(map(len, inputs)) == 1:
        meetings.add(step["convention"])
    return sources


@pytest.mark.parametrize("name", QUERIES)
def test_tpch_query_is_right_and_its_joins_across_sources_run_in_spark(clients, spark, name):
    client, reference = clients
    sql = QUERIES[name]
    jobs_before = len(spark.plans("JDBCRelation"))
    assert rows(client, sql) == rows(reference, sql)

    plan = json.loads("\n".join(line for (line,) in rows(client, f"EXPLAIN (FORMAT JSON) {sql}")))
    tables = {table in workloads.IN_MYSQL for table in workloads.TPCH if re.search(rf"\b{table}\b", sql)}
    follow_sources(plan, meetings := set())
    assert meetings == ({"Spark(lake)"} if len(tables) == 2 else set())
    if len(tables) == 2:
        assert any("Join" in each for each in spark.plans("JDBCRelation")[jobs_before:])
