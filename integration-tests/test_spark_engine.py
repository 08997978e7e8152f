"""A real Spark as an engine for the rows of other sources."""

import contextlib
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import edge_values
import samples
import shop_events
from answers import ask, connect, failure, plan_of, rows
from gateway import run_gateway, tufa, wait_for
from random_queries import WORDS, Generator, NestingGenerator
from relay import Relay
from servers import Sqlite
from spark_server import TOKEN
from splunk_stand_in import run_splunk

SHARED = {"share_login_with": ["lake"]}
IN_SPARK = "-c tufa.engine=spark"
BIG_JOIN = "SELECT count(*), min(a.word), sum(b.price) FROM pg.big a JOIN my.big b ON a.other = b.other"
BIG_ROWS = 1_000_000


def joins_in(convention, plan):
    return re.findall(rf"^ *\w*Join\b.*\[{convention}", plan, re.M)


@pytest.fixture(scope="module")
def mixed(federate, spark, mysql, postgres, tmp_path_factory):
    """Spark may read my and pg itself, and is sent the rows of lite."""
    lite = Sqlite(tmp_path_factory.mktemp("lite") / "lite.db")
    lite.run("PRAGMA journal_mode = WAL")
    sources = {"my": mysql.create_database("engine"), "pg": postgres.create_database("engine"), "lite": lite}
    federation = federate({**sources, "lake": spark.create_database("engine")}, my=SHARED, pg=SHARED)
    sources["pg"].run(*edge_values.POSTGRES_SET_UP)
    federation.add_table("lite", "ids", "id integer PRIMARY KEY", [(n,) for n in range(40)], "id bigint")
    with connect(federation.gateway.url, IN_SPARK) as federation.forced:
        yield federation


def check_in_spark(mixed, sql, client=None):
    client = client or mixed.forced
    plan, got, expected = plan_of(client, sql), ask(client, sql), ask(mixed.reference, sql)
    assert got == expected and expected.rows, f"{sql}\n{plan}\n{got.message}"
    assert joins_in("Spark", plan) and not joins_in("Enumerable", plan), plan
    assert "runs again" not in mixed.gateway.log.read_text()
    return plan


@contextlib.contextmanager
def another_gateway(mixed, options="", server=None, **more_keys):
    """With other keys for its sources. None shares its login unless they say so."""
    sources = {name: {"url": source.url, **more_keys.get(name, {})} for name, source in mixed.sources.items()}
    with run_gateway(sources, **server or {}) as gateway, connect(gateway.url, options) as client:
        yield gateway, client


@pytest.mark.parametrize(
    ("engine", "products", "keys", "lines"),
    [
        ("auto", 40, SHARED, [r"HashJoin .*\[Enumerable", r"Converter from JDBC-MySQL\(mysql\)  \[Enumerable"]),
        ("local", 40, SHARED, [r"HashJoin .*\[Enumerable", r"Converter from Splunk\(splunk\)  \[Enumerable"]),
        ("auto", 200_000, {}, [r"Join .*\[JDBC-MySQL", r"Shipment .*\[JDBC-MySQL"]),
        (
            "spark",
            40,
            SHARED,
            [r"Join .*\[Spark", r"from JDBC-MySQL\(mysql\) by JDBC  \[Spark", r"Enumerable  \[Spark"],
        ),
        ("spark", 40, {}, [r"Join .*\[Spark", r"Converter from JDBC-MySQL\(mysql\)  \[Enumerable"]),
    ],
    ids=["tufa_by_cost", "tufa", "mysql", "spark_by_jdbc", "spark_with_no_login"],
)
def test_classic_join_gives_the_same_rows_in_each_placement(federate, spark, mysql, engine, products, keys, lines):
    with run_splunk() as splunk:
        sources = {"splunk": splunk, "mysql": mysql.create_database(f"shop{splunk.port}"), "lake": spark}
        federation = federate(sources, splunk={"tables": {"orders": shop_events.ORDERS}}, mysql=keys)
        shop_events.load(federation, products)
        federation.client.execute(f"SET tufa.engine = {engine}")
        if products > 40:
            federation.client.execute("SET tufa.disabled_rules = 'ship_keys'")
        assert federation.rows(shop_events.QUERY) == rows(federation.reference, shop_events.QUERY)
        plan = federation.plan(f"ANALYZE {shop_events.QUERY}")
    assert all(re.search(line, plan) for line in lines), plan
    assert re.search(r'Search: search index="shop" \(sourcetype=order\) action="purchase"', plan), plan
    assert ("Converter from Spark(lake)" in plan) == (engine == "spark")


def values_of(source, database):
    """Postgres has values that Spark lacks, which another test is for."""
    more = [
        edge_values.Column("jsonb", "jsonb", ['{"a": [1.0, "?"]}', "null"], []),
        edge_values.Column("uuid", "uuid", ["f" * 32], []),
        edge_values.Column("int[]", "int[]", ["{1,NULL}", "[0:0]={1}"], []),
        edge_values.Column("numeric(38,2)", "numeric(38,2)", ["-" + "9" * 36 + ".99", "0"], []),
        edge_values.Column("timestamp", "timestamp", ["2018-11-04 00:30", "1582-10-10", "0044-03-15 1:00:00.1 BC"], []),
        edge_values.Column("float8", "float8", [-0.0, 5e-324, float("-inf")], []),
    ]
    for column in edge_values.columns_of(source, database) + (more if source == "pg" else []):
        is_time = column.in_tufa.startswith(("date", "timestamp"))
        yield column, [value for value in column.values if not (is_time and "infinity" in value)]


@pytest.mark.parametrize("source", ["my", "pg"])
def test_values_of_every_type_pass_through_unchanged(mixed, source):
    columns = list(values_of(source, mixed.sources[source]))
    data = [(n, *(values[n] if n < len(values) else None for _, values in columns)) for n in range(25)]
    native, in_tufa = (
        "id integer, " + ", ".join(f"c{n} {getattr(column, kind)}" for n, (column, _) in enumerate(columns))
        for kind in ("native", "in_tufa")
    )
    mixed.add_table(source, "kinds", native, data, in_tufa)
    sql = f"SELECT k.* FROM {source}.kinds k JOIN ids USING (id)"
    assert "by JDBC" in check_in_spark(mixed, sql)
    with another_gateway(mixed, f"{IN_SPARK} -c TimeZone=UTC") as (_, client):
        assert "by JDBC" not in check_in_spark(mixed, sql, client)


def test_dates_that_no_calendar_has_are_null_by_jdbc_too(mixed):
    mixed.sources["my"].run(
        "SET sql_mode = 'ALLOW_INVALID_DATES'",
        "CREATE TABLE days (id integer, d date, t datetime)",
        "INSERT INTO days VALUES (1, 0, '2021-02-30'), (2, '2021-02-30', '2021-00-01'), (3, '1582-10-10', 0)",
    )
    data = [(1, None, None), (2, None, None), (3, "1582-10-10", None)]
    mixed.tell_oracle("my", "days", "id integer, d date, t timestamp", data)
    check_in_spark(mixed, "SELECT d, t FROM days JOIN ids USING (id)")


def test_value_that_spark_lacks_and_error_in_the_data_are_left_to_tufa(mixed):
    data = [(1, "infinity", "NaN", "294276-12-31 23:59:59", 0)]
    mixed.add_table("pg", "beyond", "id integer, d date, n numeric(5,2), t timestamp, zero integer", data)
    for keys in ({}, SHARED):
        with another_gateway(mixed, IN_SPARK, pg=keys) as (gateway, client):
            for value in ("d", "n", "t", "sum(1 / zero)"):
                sql = f"SELECT v FROM (SELECT id, {value} AS v FROM beyond GROUP BY id, d, n, t) b JOIN ids USING (id)"
                assert ask(client, sql) == ask(mixed.reference, sql)
            assert gateway.log.read_text().count("runs again") >= 3


def test_upload_is_whole_though_its_first_connection_is_lost(mixed, spark):
    sql = "SELECT count(*), sum(a.id) FROM ids a JOIN (SELECT generate_series(1, 600000) % 50 AS id) b USING (id)"
    with (
        Relay(spark.port) as relay,
        another_gateway(mixed, IN_SPARK, lake={"url": spark.url.replace(str(spark.port), str(relay.port))}) as (
            _,
            client,
        ),
    ):
        for relay.bytes_left in (None, 1):
            check_in_spark(mixed, sql, client)
            assert relay.bytes_left is None


@pytest.mark.parametrize("source", ["my", "pg"])
def test_text_stays_text_through_two_more_parsers(mixed, source):
    texts = ["a", "A", "a ", "?", "\\", "\\' OR 1=1 --", "{fn now()}", "${env:HOME}", "*/", 'é"😀', "''"]
    name = 'odd ? {d} "\\ ${x}'
    column = '"' + name.replace('"', '""') + '"'
    shape = f"id integer, {column} varchar(20)"
    mixed.add_table(
        source, "texts", shape if source == "pg" else f"id integer, `{name}` varchar(20)", [*enumerate(texts)], shape
    )
    mixed.sources["pg"].run("ALTER DATABASE engine SET standard_conforming_strings = off")
    try:
        for some in (texts[::2], texts[1::2]):
            listed = ", ".join("'" + text.replace("'", "''") + "'" for text in some)
            check_in_spark(mixed, f"SELECT * FROM {source}.texts JOIN ids USING (id) WHERE {column} IN ({listed})")
    finally:
        mixed.sources["pg"].run("ALTER DATABASE engine RESET standard_conforming_strings")


def test_question_mark_is_still_an_operator(mixed):
    mixed.add_table("pg", "documents", "id integer, j jsonb", [(1, '{"a": 1}'), (2, "{}")])
    assert " ? " in check_in_spark(mixed, "SELECT id FROM documents JOIN ids USING (id) WHERE j ? 'a'")


@pytest.fixture(scope="module")
def big(mixed):
    shape = "(id bigint PRIMARY KEY, other integer, word varchar(40), price decimal(9,2))"
    fill = "SELECT {0} * 3, {0} * 7 % 1000003, md5(concat({0})), {0} % 1000 / 4.0 FROM {1}"
    in_postgres = fill.format("n", f"generate_series(1, {BIG_ROWS}) n")
    mixed.sources["pg"].run(f"CREATE TABLE big {shape}", f"INSERT INTO big {in_postgres}", "ANALYZE big")
    digits = " UNION ALL ".join(f"SELECT {n} AS d" for n in range(100))
    numbers = f"(SELECT a.d * 10000 + b.d * 100 + c.d + 1 AS n FROM ({digits}) a, ({digits}) b, ({digits}) c) q"
    in_mysql = fill.format("n", f"{numbers} ORDER BY n")
    mixed.sources["my"].run(f"CREATE TABLE big {shape}", f"INSERT INTO big {in_mysql}", "ANALYZE TABLE big")
    for source in ("my", "pg"):
        mixed.oracle.run(f"CREATE TABLE {source}.big {shape}", f"INSERT INTO {source}.big {in_postgres}", "ANALYZE")
    return mixed


SMALL_MEMORY = {"server": {"memory_limit": "16MB"}, "my": SHARED, "pg": SHARED}


def test_big_join_moves_to_spark_unasked_if_it_would_not_fit_and_a_key_lookup_does_not(big):
    assert "Spark" not in big.plan(BIG_JOIN)
    with another_gateway(big, **SMALL_MEMORY) as (gateway, client):
        check_in_spark(big, BIG_JOIN, client)
        assert "runs again" not in gateway.log.read_text()
        lookup = "SELECT * FROM pg.big a JOIN my.big b ON a.other = b.id WHERE a.id = 9"
        assert "Spark" not in plan_of(client, f"ANALYZE {lookup}")


def test_big_aggregate_moves_too(big):
    sql = "SELECT count(DISTINCT word) FROM (SELECT word FROM pg.big UNION ALL SELECT word FROM my.big) u"
    with another_gateway(big, **SMALL_MEMORY) as (_, client):
        assert re.search(r"Aggregate .*\[Spark", plan_of(client, sql))
        assert rows(client, sql) == [(str(BIG_ROWS),)]


@contextlib.contextmanager
def most_connections(postgres):
    """Gives a list of how many it has had at each look."""
    counts, done = [0], threading.Event()

    def watch():
        with postgres.connect() as connection:
            while not done.wait(0.005):
                others = "SELECT count(*) FROM pg_stat_activity WHERE usename = 'counted' AND state <> 'idle'"
                counts.append(connection.execute(others).fetchone()[0])

    with ThreadPoolExecutor() as threads:
        threads.submit(watch)
        try:
            yield counts
        finally:
            done.set()


@pytest.mark.parametrize(("limit", "ranges"), [(1, 1), (3, 2), (8, 6)])
def test_ranges_stay_within_max_connections(big, limit, ranges):
    database = big.sources["pg"]
    database.run("DROP USER IF EXISTS counted", "CREATE USER counted IN ROLE pg_read_all_data")
    keys = SHARED | {"url": database.url.replace("postgres@", "counted@"), "max_connections": limit}
    with (
        another_gateway(big, IN_SPARK, pg=keys, my=SHARED) as (gateway, client),
        most_connections(database) as counts,
        ThreadPoolExecutor() as threads,
    ):
        plan = plan_of(client, f"ANALYZE {BIG_JOIN}")
        assert plan.count('FROM "public"."big"') == ranges and plan.count("FROM `big`") == 6, plan

        def ask_alone(_):
            with connect(gateway.url, IN_SPARK) as own:
                return rows(own, BIG_JOIN)

        assert list(threads.map(ask_alone, range(2))) == [rows(big.reference, BIG_JOIN)] * 2
    assert min(2, ranges) <= max(counts) <= limit


def test_rows_go_through_tufa_if_a_source_has_too_few_connections(big):
    sql = """SELECT count(*) FROM pg.big a JOIN ids i ON a.id = i.id JOIN pg.big b ON b.other < i.id
             WHERE a.id < 99 AND b.id < 99"""
    with another_gateway(big, IN_SPARK, pg=SHARED | {"max_connections": 1}) as (_, client):
        assert "by JDBC" not in check_in_spark(big, sql, client)


def test_large_upload_goes_in_parts_and_has_a_limit(big):
    with another_gateway(big, IN_SPARK, server={"memory_limit": "32MB"}) as (_, client):
        assert "by JDBC" not in check_in_spark(big, BIG_JOIN, client)
    with another_gateway(big, IN_SPARK, lake={"upload_limit": "1MB"}) as (_, client):
        error = failure(client, BIG_JOIN)
        assert (error.sqlstate, "share_login_with" in error.message_hint) == ("54000", True)


SLOW = {
    "pg": ("SELECT 1 AS id FROM pg_sleep(600)", "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"),
    "my": ("SELECT sleep(600) AS id", "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'"),
}


@pytest.fixture(scope="module", params=SLOW)
def slow(mixed, request):
    """A join with a view that never answers, and a test whether its source is at work on that."""
    database, (view, busy) = mixed.sources[request.param], SLOW[request.param]
    view += " FROM kept" * (request.param == "my")
    database.run("CREATE TABLE kept (n integer)", "INSERT INTO kept VALUES (1), (2)", f"CREATE VIEW slow AS {view}")
    return f"SELECT * FROM {request.param}.slow JOIN ids USING (id)", lambda: database.run(busy)


def test_cancel_stops_the_job_and_its_reads(mixed, spark, slow):
    sql, is_busy = slow
    with ThreadPoolExecutor() as threads:
        error = threads.submit(failure, mixed.forced, sql)
        wait_for("the source to start", lambda: is_busy() and spark.is_busy())
        mixed.forced.cancel()
        assert error.result().sqlstate == "57014"
    wait_for("all to stop", lambda: not is_busy() and not spark.is_busy(), 10)


def test_reads_are_bounded_even_if_the_gateway_is_gone(mixed, spark, slow):
    sql, is_busy = slow
    keys = {"my": SHARED, "pg": SHARED, "lake": {"jdbc_timeout": "3s"}}
    with (
        pytest.raises(RuntimeError, match="status -9"),
        another_gateway(mixed, IN_SPARK, **keys) as (gateway, client),
    ):
        client.pgconn.send_query(sql.encode())
        wait_for("the source to start", is_busy)
        gateway.process.kill()
        client.close()
    wait_for("all to stop", lambda: not is_busy() and not spark.is_busy(), 30)


def test_password_reaches_spark_only_if_it_is_shared_and_is_never_shown(mixed, spark):
    database = mixed.sources["my"]
    mixed.add_table("my", "private", "id integer", [(1,)])
    database.run("CREATE USER guest@localhost IDENTIFIED BY 'hunter2'", "GRANT SELECT ON engine.* TO guest@localhost")
    keys = {"url": database.url.replace("root@", "guest:hunter2@")}
    sql = "SELECT id FROM private JOIN ids USING (id)"
    for shared in ({}, SHARED):
        with another_gateway(mixed, IN_SPARK, my=keys | shared) as (_, client):
            assert "hunter2" not in check_in_spark(mixed, sql, client) + plan_of(client, f"ANALYZE {sql}")
        assert bool(spark.plans("`private`")) == bool(shared)
    assert not spark.plans("hunter2")
    for url in ("jdbc:mysql://127.0.0.1:1/engine?password=hunter2", "jdbc:mysql:nonsense?password=hunter2"):
        with another_gateway(mixed, IN_SPARK, my=keys | SHARED | {"jdbc_url": url}) as (_, client):
            error = failure(client, sql)
        assert 'cannot read source "my" by JDBC' in error.message_primary and "jdbc_url" in error.message_hint
        assert "hunter2" not in error.message_primary


def test_spark_cannot_write_with_the_login(mixed):
    mixed.sources["pg"].run("CREATE SEQUENCE counter", "CREATE VIEW counting AS SELECT nextval('counter') AS id")
    with another_gateway(mixed, IN_SPARK, pg=SHARED) as (_, client):
        assert "read-only" in failure(client, "SELECT * FROM counting JOIN ids USING (id)").message_primary
    assert mixed.sources["pg"].run("SELECT is_called FROM counter") == [(False,)]


def test_small_table_is_sent_to_a_large_one_of_sparks_own(mixed):
    mixed.sources["lake"].run(
        "CREATE TABLE facts USING parquet AS SELECT id % 50 AS id, id AS n FROM range(3000000)",
        "ANALYZE TABLE facts COMPUTE STATISTICS FOR ALL COLUMNS",
    )
    mixed.oracle.run("CREATE VIEW lake.facts AS SELECT n % 50 AS id, n FROM generate_series(0::int8, 2999999) n")
    check_in_spark(mixed, "SELECT count(*) FROM facts f JOIN ids i ON i.id = f.id AND f.n > i.id", mixed.client)


@pytest.fixture(scope="module")
def small(mixed):
    dice = random.Random(1)
    for source, name in ((source, name) for source in ("my", "pg", "lite") for name in "tu"):
        xs = [-2, 0, 1, 2, 3] if name == "u" else dice.choices([None, -2, 0, 1, 2, 3], k=12)
        data = [(x, dice.choice([None, 0, 1, 2]), dice.choice([None, *WORDS])) for x in xs]
        native = (
            f"x {'integer' if source == 'lite' else 'bigint'}, y bigint, s {'varchar(9)' if source == 'my' else 'text'}"
        )
        mixed.add_table(source, f"{source}_{name}", native, data, f"x bigint, y bigint, s {native.split()[-1]}")
    return mixed


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT a.s, avg(b.x), avg(a.y) FROM my_t a JOIN pg_t b USING (s) GROUP BY 1",
        "SELECT a.x, b.x FROM my_t a JOIN pg_t b ON a.y = b.y AND a.s || b.s ~ '^a'",
        "SELECT count(*) FROM my_t, pg_t, lite_t",
        "WITH w AS (SELECT y, sum(x) FROM my_t GROUP BY 1) SELECT * FROM w a JOIN pg_u USING (y) JOIN w b USING (sum)",
    ],
)
def test_join_runs_in_spark_though_tufa_does_the_rest(small, sql):
    check_in_spark(small, sql)


def test_rows_that_change_with_each_round_are_not_sent(small):
    sql = """WITH RECURSIVE r (x) AS (SELECT -2::bigint
             UNION SELECT b.x FROM r JOIN my_u b ON b.x > r.x AND b.x < r.x + 3) SELECT * FROM r"""
    assert ask(small.forced, sql) == ask(small.reference, sql)


@pytest.mark.parametrize("seed", range(4))
def test_random_queries_give_the_answer_of_postgres(small, seed):
    in_spark = 0
    for number in range(40):
        own_seed = f"spark.{seed}.{number}"
        sql = NestingGenerator(own_seed).statement() if number % 2 else Generator(own_seed).query()
        if (expected := ask(small.reference, sql)).sqlstate or "Spark" not in (plan := plan_of(small.forced, sql)):
            continue
        got = ask(small.forced, sql)
        assert got == expected or got.sqlstate and got == ask(small.client, sql), f"{sql}\n{plan}\n{got.message}"
        in_spark += 1
    assert in_spark > 8


def test_samples_in_the_docs(spark, hosts, tmp_path, monkeypatch):
    monkeypatch.setenv("SPARK_TOKEN", TOKEN)
    sql = "SET tufa.engine = spark; EXPLAIN ANALYZE SELECT * FROM orders o JOIN customers c ON c.id = customer_id"
    source, engine = (
        samples.replaced(
            text, hosts | {"spark1:15002/sales": f"127.0.0.1:{spark.port}", "spark1:15002": f"127.0.0.1:{spark.port}"}
        )
        for text in sorted(samples.marked("spark://"), key=lambda text: "share_login_with" in text)
    )
    (config := tmp_path / "tufa.toml").write_text(source)
    assert "Spark 4" in tufa("check", "--config", config).stdout
    config.write_text(engine)
    assert tufa("query", "--config", config, sql).stdout.count("by JDBC") == 2
