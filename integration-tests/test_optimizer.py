"""The optimizer as a user sees it. Plans' shapes are tested in adapters/plans/."""

import json
import re
import subprocess

import pytest

import sample
from answers import ask, connect, failure, rows
from gateway import TUFA
from sample import MAIN_QUERY

both_drivers = pytest.mark.parametrize("planner", ["top_down", "iterative"])


@pytest.fixture(scope="module", autouse=True)
def tables(federation):
    sample.load(federation)
    # Runs of equal keys that are longer than a batch, and that straddle batches.
    for source, count in (("my", 9000), ("pg", 5000)):
        data = [(n, None if n % 500 == 0 else min(n // 3, 2200 if source == "my" else n), n % 7) for n in range(count)]
        federation.add_table(source, "runs", "id integer PRIMARY KEY, k integer, v integer", data)


def explained(client, options, sql):
    return "\n".join(line for (line,) in rows(client, f"EXPLAIN ({options}) {sql}"))


@both_drivers
@pytest.mark.parametrize(
    ("operator", "sql"),
    [
        ("MergeJoin", "SELECT a.id, b.id FROM my.runs a JOIN pg.runs b ON a.k = b.k"),
        ("MergeJoin", "SELECT a.k, b.v FROM my.runs a JOIN pg.runs b ON a.k = b.k AND a.v = b.v ORDER BY 2 DESC, 1"),
        ("MergeJoin", "SELECT count(*), sum(b.id) FROM my.runs a JOIN my.runs b ON a.k = b.k AND a.v < b.v"),
        ("MergeJoin left", "SELECT a.id, b.id FROM my.runs a LEFT JOIN pg.runs b ON a.k = b.k AND a.v <> b.v"),
        ("MergeJoin anti", "SELECT a.id FROM my.runs a LEFT JOIN pg.runs b ON a.k = b.k WHERE b.k IS NULL"),
        ("MergeJoin semi", "SELECT DISTINCT a.id FROM my.runs a JOIN pg.runs b ON a.k = b.k AND a.v > b.v"),
        ("StreamAggregate", "SELECT k, count(*), count(DISTINCT v), avg(id) FROM my.runs GROUP BY k ORDER BY k DESC"),
        ("GroupingSets", "SELECT a, count(*) FROM (VALUES (1), (2), (1)) t(a) GROUP BY GROUPING SETS ((a), ())"),
    ],
)
def test_operators_that_use_order(federation, planner, operator, sql):
    off = "hash_join,nested_loop_join,push_join" + (",hash_aggregate" if operator == "StreamAggregate" else "")
    elsewhere = "ship_keys,ship_rows,push_aggregate,aggregate_in_steps"
    with connect(
        federation.gateway.url, f"-c tufa.planner={planner} -c tufa.disabled_rules={off},{elsewhere}"
    ) as client:
        assert operator in explained(client, "COSTS off", sql)
        assert ask(client, sql) == ask(federation.reference, sql)


def test_two_indexed_sources_are_merged_with_no_sort(federation):
    sql = "SELECT a.v, b.v FROM my.runs a JOIN pg.runs b USING (id)"
    with connect(federation.gateway.url, "-c tufa.disabled_rules=ship_keys") as client:
        plan = explained(client, "COSTS off", sql)
        assert (plan.startswith("MergeJoin"), plan.count("OrderedScan"), "Sort" in plan) == (True, 2, False), plan
        assert ask(client, sql) == ask(federation.reference, sql)


def test_trace_shows_a_join_method_dropped_by_its_lower_bound(federation):
    trace = explained(federation.client, "TRACE", MAIN_QUERY)
    assert re.search(r"^prune NestedLoopJoin.* with 0 of 2 inputs optimized: at least \d+, bound=\d+$", trace, re.M)
    assert "rewrite Filter by filter_into_join" in trace
    assert "fire push_filter" in trace


def test_memo_shows_sets_subsets_and_winners(federation):
    memo = explained(federation.client, "MEMO", MAIN_QUERY)
    for pattern in (r"^Set #0, rows=\d+$", r"^  Subset JDBC-MySQL\(my\)$", r"^    \* \w+Join\(#\d.*cost=\d+$"):
        assert re.search(pattern, memo, re.M), pattern


def test_json_dot_and_costs(federation):
    sql = """SELECT id AS "a""b" FROM customers WHERE name <> E'"\\\\\\n' UNION ALL SELECT id FROM orders"""
    plan = json.loads(explained(federation.client, "FORMAT JSON, COSTS", sql))
    assert (plan["operator"], plan["parallelism"]) == ("Union", 2)
    assert plan["cost"] > sum(each["cost"] for each in plan["inputs"])
    assert plan["inputs"][0]["sends"].startswith("SQL: SELECT")
    assert f"rows={plan['rows']} cost={plan['cost']}" in explained(federation.client, "COSTS", sql)
    quoted = r'"([^"\\]|\\.)*"'
    statement = rf"  n\d+ \[shape=box, label={quoted}\];\n|  n\d+ -> n\d+ \[dir=back\];\n"
    assert re.fullmatch(rf"digraph plan {{\n({statement})+}}", explained(federation.client, "FORMAT DOT", sql))


def test_rule_that_is_off(federation):
    with connect(federation.gateway.url) as client:
        assert failure(client, "SET tufa.disabled_rules = hash_jion").message_hint == 'Did you mean "hash_join"?'
        client.execute("SET tufa.disabled_rules = enforce_order")
        error = failure(client, "SELECT upper(name) AS shout FROM regions ORDER BY 1")
        assert re.fullmatch(r"no plan: no rule gives Project .* in Enumerable by shout", error.message_primary)


@both_drivers
def test_small_budget_gives_the_same_answer_and_the_same_plan_each_time(federation, planner):
    with connect(federation.gateway.url, f"-c tufa.planner={planner} -c tufa.search_budget=5") as client:
        assert ask(client, MAIN_QUERY) == ask(federation.reference, MAIN_QUERY)
        traces = {explained(client, "TRACE", MAIN_QUERY) for _ in range(3)}
    assert len(traces) == 1
    assert "the budget is spent" in traces.pop()


def test_iterative_driver_stops_when_the_cost_has_levelled_off(federation):
    tables = ", ".join(f"{['my', 'pg'][n % 2]}.runs t{n}" for n in range(8))
    sql = f"SELECT 1 FROM {tables} WHERE " + " AND ".join(f"t0.id < t{n}.k" for n in range(1, 8))
    sql = " UNION ALL ".join([sql] * 8)
    with connect(federation.gateway.url, "-c tufa.planner=iterative -c tufa.search_threshold=0.99") as client:
        assert "the cost has stopped falling" in explained(client, "TRACE", sql)


@both_drivers
def test_seventy_tables(federation, planner):
    joins = (f"JOIN {['my', 'pg'][n // 3 % 2]}.runs t{n} ON t{n}.id = t{n - 1}.v" for n in range(1, 70))
    sql = f"SELECT count(*) FROM my.runs t0 {' '.join(joins)}"
    with connect(federation.gateway.url, f"-c tufa.planner={planner}") as client:
        assert "NestedLoopJoin" not in explained(client, "COSTS off", sql)
        assert rows(client, sql) == [("9000",)]


@pytest.mark.parametrize("source", ["my", "pg"])
def test_estimates_follow_the_sources_statistics(federation, source):
    database = federation.sources[source]
    data = [(n, None if n % 4 == 0 else n) for n in range(4000)]
    federation.add_table(source, "measured", "id integer PRIMARY KEY, n integer", data)
    if source == "pg":
        database.run("ANALYZE measured")
    else:
        histogram = "UPDATE HISTOGRAM ON n" if database.flavor == "mysql" else "PERSISTENT FOR ALL"
        database.run("ANALYZE TABLE measured", f"ANALYZE TABLE measured {histogram}")
    for condition, actual in (("n IS NULL", 1000), ("n < 400", 300), ("n BETWEEN 1000 AND 1200", 150), ("n = 7", 1)):
        plan = explained(federation.client, "COSTS, FORMAT JSON", f"SELECT id FROM {source}.measured WHERE {condition}")
        assert json.loads(plan)["rows"] == pytest.approx(actual, rel=0.15), condition


def translate(federation, dialect, sql):
    sources = [f"--source={name}={database.url}" for name, database in federation.sources.items()]
    run = subprocess.run([TUFA, "translate", "--dialect", dialect, *sources, sql], capture_output=True, text=True)
    return (run.stdout + run.stderr).strip()


@pytest.mark.parametrize("dialect", ["mysql", "postgres", "sqlite"])
@pytest.mark.parametrize("never", ["idx_id = '10' AND idx_id = '20'", "1 = 2"])
def test_filter_that_is_never_true_keeps_its_table(federation, dialect, never):
    federation.sources["pg"].run("CREATE TABLE IF NOT EXISTS t (date_cd date, idx_id text)")
    assert translate(federation, dialect, f"SELECT date_cd FROM t WHERE {never}") == "SELECT date_cd FROM t WHERE FALSE"


def test_filter_that_is_never_true_reads_nothing(federation):
    federation.sources["pg"].run("CREATE VIEW explosive AS SELECT 1 / (n - n) AS n FROM generate_series(1, 1) n")
    sql = "SELECT n FROM explosive WHERE n = 1 AND n = 2"
    assert "Converter" not in federation.plan(sql)
    assert ask(federation.client, sql).columns == [("n", 23, -1)]


def test_translation_of_a_query_over_two_sources(federation):
    translated = translate(federation, "postgres", MAIN_QUERY)
    assert rows(federation.reference, translated) == rows(federation.reference, MAIN_QUERY), translated


def test_translation_keeps_an_order_that_an_alias_hides(federation):
    sql = 'SELECT -id AS id, name AS "order" FROM customers c ORDER BY c.id'
    assert ask(federation.reference, translate(federation, "postgres", sql)) == ask(federation.reference, sql)


def test_translation_names_what_the_dialect_cannot_say(federation):
    assert "no rule gives Aggregate avg(orders.total)" in translate(
        federation, "mysql", "SELECT avg(total) FROM orders"
    )
    assert "The dialects are" in translate(federation, "oracle", "SELECT 1")


@pytest.mark.parametrize("source", ["my", "pg", "lite"])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 5 FROM said ORDER BY count(*)",
        "SELECT 5 FROM said HAVING count(*) > 1",
        "SELECT 5 FROM (SELECT count(*) FROM said) t",
        'SELECT -portion AS "PORTION" FROM said ORDER BY said.portion',
    ],
)
def test_translation_keeps_the_meaning(federation, source, sql):
    database = federation.sources[source]
    column = "`portion`" if source == "my" else "portion"
    database.run("DROP TABLE IF EXISTS said", f"CREATE TABLE said ({column} integer)")
    database.insert("said", [(2,), (1,)])
    dialect = {"pg": "postgres", "my": federation.sources["my"].flavor, "lite": "sqlite"}[source]
    translated = translate(federation, dialect, sql.replace("FROM said", f"FROM {source}.said"))
    assert [row[0] for row in database.run(translated)] == ([5] if "5" in sql else [-1, -2]), translated


def test_translation_takes_no_date_for_a_number(federation):
    assert "SQLSTATE 0A000" in translate(federation, "mysql", "SELECT 1 + placed FROM orders")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT s.q FROM (SELECT 10 / v AS q FROM pg.runs WHERE v > 0 OFFSET 0) s JOIN pg.runs z ON z.id = s.q",
        """SELECT 1 FROM my.runs p JOIN (SELECT 1 FROM pg.runs WHERE v = id + 1) e ON true
           JOIN my.runs m ON m.id = p.id WHERE 10 / (p.v + m.v) > 1""",
    ],
)
def test_join_adds_no_error(federation, sql):
    assert ask(federation.client, sql).sqlstate is None
    federation.check(sql, may_skip_errors=True)


def test_keys_of_a_merge_table_are_not_trusted(federation):
    my = federation.sources["my"]
    for part in ("part1", "part2"):
        my.run(f"CREATE TABLE {part} (id int PRIMARY KEY) ENGINE=MyISAM", f"INSERT INTO {part} VALUES (1)")
    my.run("CREATE TABLE parts (id int PRIMARY KEY) ENGINE=MERGE UNION=(part1, part2)")
    assert federation.rows("SELECT DISTINCT id FROM parts") == [("1",)]
