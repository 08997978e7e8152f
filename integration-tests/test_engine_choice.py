"""When work is given to Spark. Planning asks it nothing, so here it is a port at which nobody listens."""

import contextlib
import re

import pytest

from answers import ask, connect, failure, plan_of, rows
from gateway import run_gateway, tufa, write_config
from random_queries import Generator, NestingGenerator
from servers import free_port

SHARED = {"share_login_with": ["lake"]}
BIG_JOIN = "SELECT count(*), min(x.word || y.word) FROM a.big x JOIN b.big y ON x.other = y.other"


@pytest.fixture(scope="module")
def database(postgres):
    database = postgres.create_database("choice")
    database.run(
        """CREATE TABLE big AS SELECT n AS id, n * 7 % 1000003 AS other, md5(n::text) AS word
           FROM generate_series(1, 1000000) n""",
        "ALTER TABLE big ADD PRIMARY KEY (id)",
        *(f"CREATE TABLE {s}_{t} (x bigint, y bigint, s text)" for s in ("my", "pg", "lite") for t in "tu"),
        "ANALYZE big",
    )
    return database


@contextlib.contextmanager
def gateway_for(database, options="", memory_limit="16MB", **keys):
    """With that one database as the sources a and b."""
    source = {"url": database.url, **SHARED} if keys.get("engine", True) else {"url": database.url}
    sources = {"a": source, "b": source, "lake": {"url": f"spark://127.0.0.1:{free_port()}", **keys}}
    with run_gateway(sources, memory_limit=memory_limit) as gateway, connect(gateway.url, options) as client:
        yield gateway, client


@pytest.mark.parametrize("planner", ["top_down", "iterative"])
@pytest.mark.parametrize(
    "sql", [BIG_JOIN, "SELECT count(DISTINCT word) FROM (SELECT word FROM a.big UNION ALL SELECT word FROM b.big) u"]
)
def test_work_that_would_not_fit_is_planned_for_spark(database, planner, sql):
    with gateway_for(database, f"-c tufa.planner={planner}") as (_, client):
        plan = plan_of(client, sql)
    assert "Converter from Spark(lake)" in plan and not re.search(r"(Join|Aggregate).*\[Enumerable", plan), plan


@pytest.mark.parametrize(
    "keys",
    [
        {"memory_limit": "2GB"},
        {"startup": "1min"},
        {"parallelism": 1},
        {"engine": False},
        {"options": "-c tufa.engine=local"},
        {"options": "-c tufa.pushdown=off"},
    ],
    ids=str,
)
def test_spark_is_not_chosen(database, keys):
    with gateway_for(database, **keys) as (_, client):
        assert "Spark" not in plan_of(client, BIG_JOIN)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM a.big WHERE id = 30",
        "SELECT * FROM a.big x JOIN b.big y USING (id) WHERE x.id = 30",
        "SELECT * FROM a.big x JOIN b.big y ON y.id = x.other JOIN a.big z ON z.id = y.other WHERE x.id = 9",
    ],
)
def test_key_lookup_never_moves(database, sql):
    with gateway_for(database, memory_limit="8MB", parallelism=10_000) as (_, client):
        assert "Spark" not in plan_of(client, sql)
        assert len(rows(client, sql)) == 1


def test_join_runs_in_tufa_if_spark_is_down_unless_it_was_asked_for(database):
    with gateway_for(database) as (gateway, client):
        assert rows(client, BIG_JOIN)[0][0] == "1000000"
        assert "runs again without its cluster" in gateway.log.read_text()
        client.execute("SET tufa.engine = spark")
        assert failure(client, BIG_JOIN).sqlstate == "08001"


def test_rows_that_are_hashed_on_a_key_need_no_second_shuffle(database):
    def exchanges_and_cost(sql):
        plan = plan_of(client, f"(COSTS) {sql}")
        return plan.count("Exchange"), float(re.search(r"cost=(\d+)", plan)[1])

    joins = "SELECT y.id, y.other FROM a.big x JOIN b.big y ON x.other = y.other LEFT JOIN a.big z ON z.other = y.{}"
    groups = "SELECT y.{}, min(x.word), max(y.id + 0.5) FROM a.big x JOIN b.big y ON x.other = y.other GROUP BY 1"
    with gateway_for(database, "-c tufa.engine=spark") as (_, client):
        (same, same_cost), (other, other_cost) = (exchanges_and_cost(joins.format(key)) for key in ("other", "id"))
        assert (same, other) == (3, 4) and same_cost < other_cost
        assert exchanges_and_cost(groups.format("other")) < exchanges_and_cost(groups.format("id"))


def test_both_drivers_find_one_cost_though_converters_lead_both_ways(database):
    options = "-c tufa.engine=spark -c tufa.search_threshold=0 -c tufa.search_budget=0 -c tufa.planner="
    in_spark = 0
    with (
        gateway_for(database, f"{options}top_down") as (gateway, client),
        connect(gateway.url, f"{options}iterative") as other,
    ):
        for number in range(60):
            sql = NestingGenerator(number).statement() if number % 4 == 0 else Generator(number).query()
            sql = f"(COSTS) {re.sub(r'(?<= )(?=(my|lite)_[tu])', 'b.', sql)}"
            if ask(client, f"EXPLAIN {sql}").sqlstate == "42803":  # Postgres refuses it too.
                continue
            plans = [plan_of(each, sql) for each in (client, other)]
            first, second = (float(re.search(r"cost=(\d+)", plan)[1]) for plan in plans)
            assert first == pytest.approx(second, rel=1e-8), "\n".join([sql, *plans])
            in_spark += "Spark" in plans[0]
    assert in_spark > 10


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ({"url": "mysql://a@b/c", "share_login_with": ["s"]}, '"s" is not a source that is a Spark engine'),
        ({"url": "mysql://a@b/c", "share_login_with": ["lak"]}, '"lak" is not a source'),
        ({"url": "sqlite:a.db", **SHARED}, "the adapter sqlite has no JDBC endpoint"),
        ({"url": "mysql://a@b/c?ssl-mode=REQUIRED", **SHARED}, "sources.s: needs a jdbc_url"),
        ({"url": "postgresql:///c?user=a", **SHARED}, "needs a jdbc_url"),
        ({"url": "postgresql://a@b/c?sslrootcert=x", **SHARED}, "needs a jdbc_url"),
        ({"url": "mysql://a@b/c", "jdbc_url": "jdbc:mariadb://b/c", **SHARED}, "must start with jdbc:mysql:"),
        ({"url": "postgresql://a@b/c", "jdbc_url": "postgresql://b/c", **SHARED}, "must start with jdbc:"),
        ({"url": "spark://b", "startup": 1}, "sources.s.startup: must be a"),
    ],
)
def test_bad_config_is_told(tmp_path, source, told):
    write_config(config := tmp_path / "tufa.toml", {"s": source, "lake": {"url": "spark://127.0.0.1:1"}})
    assert told in tufa("query", "--config", config, "SELECT 1").stderr


def test_asking_for_spark_needs_one(database):
    with run_gateway({"a": {"url": database.url}}) as gateway, connect(gateway.url, "-c tufa.engine=spark") as client:
        assert "no source is a Spark engine" in failure(client, "TABLE my_t").message_primary
        assert failure(client, "SET tufa.engine = flink").sqlstate == "22023"


def test_system_catalogs_stay_in_tufa(database):
    with gateway_for(database, "-c tufa.engine=spark") as (_, client):
        assert "Spark" not in plan_of(client, "SELECT count(*) FROM pg_class c JOIN pg_type t ON t.typlen = c.relnatts")
