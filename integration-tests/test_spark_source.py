"""Spark as a source, against a real one."""

import itertools
import re
import time

import pytest

import edge_values
from answers import ask, connect, failure, rows
from contract import Contract, ServerContract, Subject
from gateway import run_gateway, tufa, wait_for
from probes import (
    Edges,
    check_what_is_only_printed,
    constants_for,
    explained,
    promises,
    rounded,
    rows_used,
    untold_refusals,
    valid_statements,
)
from spark_server import TOKEN

LOCAL_RULES = "implement_project,hash_aggregate,stream_aggregate,implement_window"


@pytest.fixture(scope="module")
def lake(federate, spark):
    return federate({"lake": spark.create_database("lake")})


def add_table(lake, name, columns, data, in_tufa=None, **form):
    lake.sources["lake"].create(name, columns, data, **form)
    types = in_tufa or [kind.replace("string", "text") for kind in columns.values()]
    lake.tell_oracle("lake", name, ", ".join(map(" ".join, zip(columns, types, strict=True))), data)


class SparkSubject(Subject):
    def create(self, table, columns, data):
        self.database.create(table, {name: kind.replace("text", "string") for name, kind in columns.items()}, data)

    def drop(self, table):
        self.database.run(f"DROP TABLE {table}")

    def is_busy(self):
        return self.database.is_busy()


class TestContract(Contract, ServerContract):
    @pytest.fixture(scope="class")
    def subject(self, lake):
        subject = SparkSubject(lake, "lake")
        subject.database.run(
            "CREATE TABLE digits USING parquet AS SELECT int(id) AS n FROM range(10)",
            "CREATE TABLE many USING parquet AS SELECT int(id), repeat('x', 100) AS filler FROM range(100000)",
            "CREATE VIEW fails_late AS SELECT if(id < 90000, id, raise_error('late')) AS n FROM range(0, 99000, 1, 9)",
            "CREATE VIEW endless AS SELECT crc32(sha2(string(id), 256)) AS n FROM range(0, 300000000, 1, 3000)",
        )
        return subject

    def test_cancel_at_any_moment_leaves_no_job(self, subject, client):
        """Some of these come while Spark is asking its metastore, and some while it is preparing the first stage."""
        for milliseconds in range(100, 1000, 60):
            client.execute(f"SET statement_timeout = {milliseconds}")
            assert failure(client, f"SELECT max(n % {milliseconds}) FROM endless").sqlstate == "57014"
        time.sleep(1)
        wait_for("Spark to stop", lambda: not subject.is_busy(), 15)
        client.execute("SET statement_timeout = '1min'")
        assert len(rows(client, "SELECT n FROM endless LIMIT 1")) == 1


@pytest.fixture(scope="module")
def edges(lake):
    made = []
    for column in edge_values.SPARK_COLUMNS:
        name, is_text = f"edges{len(made)}", column.in_tufa == "text"
        pairs = enumerate(itertools.product([None, *column.values], repeat=2))
        data = [(number, number, c, d, d if is_text else None) for number, (c, d) in pairs]
        columns = {"id": "int", "n": "int", "c": column.native, "d": column.native, "e": "string"}
        add_table(lake, name, columns, data, ["int", "int", column.in_tufa, column.in_tufa, "text"])
        made.append(Edges(name, column, constants_for(lake.reference, name, column)))
    return made


def combined(table, statements):
    """A few statements that do the work of many, since Spark takes a second for each."""
    shapes = {}
    for sql in statements:
        if found := re.fullmatch(rf"SELECT id FROM {table} t WHERE (.*)", sql):
            shapes.setdefault(None, []).append(found[1])
        else:
            start, probe, end = re.fullmatch(rf"(SELECT (?:id, |n % 3, )?)(.*)( FROM {table} t.*?)", sql).groups()
            shapes.setdefault((start, end, "OVER" in probe and probe), []).append(probe)
    for shape, probes in shapes.items():
        for some in (probes[first : first + 25] for first in range(0, len(probes), 25)):
            yield (
                shape[0] + ", ".join(some) + shape[1]
                if shape
                else " UNION ALL ".join(f"SELECT id, {n} FROM {table} WHERE {p}" for n, p in enumerate(some))
            )


def test_what_is_sent_gives_the_answer_of_postgres(lake, edges):
    owed, kept = promises("lake", "exact", "safe", "ascii"), set()
    with (
        connect(lake.gateway.url, f"-c tufa.disabled_rules={LOCAL_RULES}") as client,
        connect(lake.gateway.url) as free,
    ):
        for table in edges:
            sent = {}
            for function in sorted({function for _, function in owed}):
                for probe in table.probes(function):
                    for sql, expected in valid_statements(lake.reference, table.name, probe):
                        if not expected.sqlstate and (used := rows_used(client, sql)):
                            sent.setdefault(sql, set()).update((number, function) for number in used)
            for sql in combined(table.name, sent):
                asked = free if "UNION ALL" in sql else client
                got, expected = ask(asked, sql), ask(lake.reference, sql)
                is_close = re.search("sum|avg", sql) and got.rows and rounded(got) == rounded(expected)
                assert got == expected or is_close, f"{table.column.native}: {sql} {got.message}"
                used = rows_used(asked, sql)
                kept |= {promise for each in sent.values() for promise in each if promise[0] in used}
    assert owed - kept == set()


def test_every_type_sorts_groups_and_joins_as_in_postgres(lake, edges):
    for table in (each.name for each in edges):
        sql = f"SELECT id FROM {table} ORDER BY c DESC, d NULLS FIRST, id OFFSET 3 LIMIT 500"
        lake.check(sql)
        assert re.search(r"Limit .*\[Spark", lake.plan(sql))
        sql = f"SELECT min(a.id), count(b.id) FROM {table} a LEFT JOIN {table} b ON a.c = b.d GROUP BY a.d"
        assert ask(lake.client, sql) == ask(lake.reference, sql), sql


def test_refusals_are_told(lake, edges):
    with connect(
        lake.gateway.url,
        "-c tufa.disabled_rules=split_averages,aggregate_in_steps,divide_after_cluster,split_conditional_sums",
    ) as client:
        some = [each for each in edges if each.column.native in ("int", "decimal(10,2)", "string")]
        assert untold_refusals(client, "lake", some) == []


def test_what_is_only_printed_is_right_for_tame_values(lake):
    data = [(1, 1, 7.5, -2.0), (10, 10, -2.0, 7.5), (11, 11, None, 7.5)]
    add_table(lake, "tame", {"id": "int", "n": "int", "c": "double", "d": "double"}, data, ["int"] * 2 + ["float8"] * 2)
    database = lake.sources["lake"]
    translate = ["--dialect", "spark", "--source", f"lake={database.url}"]
    check_what_is_only_printed(lake.reference, "lake", [Edges("tame", None, ["2", "3"])], translate, database.rows)


@pytest.fixture(scope="module")
def sales(lake):
    sold = [(n, n % 7, f"{n % 100}.{n % 10}5", f"r{n % 3}") for n in range(300)]
    columns = {"id": "int", "shop": "int", "price": "decimal(15,2)", "region": "string"}
    add_table(lake, "sales", columns, sold, form="PARTITIONED BY (region) STORED AS TEXTFILE")
    add_table(lake, "shops", {"shop": "int", "name": "string"}, [(n, "aAbB"[n % 4]) for n in range(1, 9)])
    return lake


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT name, count(*), sum(price) FROM sales JOIN shops USING (shop) WHERE region = 'r1' GROUP BY 1",
        "SELECT region, sum(price * (1 - price) * (1 + price)), avg(price) FROM sales GROUP BY 1",
        "SELECT id FROM sales s WHERE NOT EXISTS (SELECT FROM shops p WHERE p.shop = s.shop AND name <> 'b')",
        "SELECT name FROM shops p WHERE shop IN (SELECT shop FROM sales WHERE price > 98)",
        "SELECT id, name FROM sales FULL JOIN shops USING (shop) ORDER BY 1, 2 LIMIT 400",
        "SELECT * FROM (SELECT id, rank() OVER (PARTITION BY shop ORDER BY price DESC) FROM sales) r WHERE rank = 1",
        "SELECT shop FROM sales UNION SELECT shop FROM shops",
    ],
)
def test_work_on_a_hive_table_is_one_statement(sales, sql):
    assert sales.check(sql).rows
    plan = sales.plan(sql)
    assert plan.count("Converter") == 1 and not re.search(r"(Join|Aggregate|Window|Sort).*\[Enumerable", plan), plan


@pytest.mark.parametrize("limit", [999_999_999, 2**31 - 1, 2**40])
def test_limit_that_means_all_rows_does_no_harm(sales, limit):
    assert len(sales.check(f"SELECT id FROM sales ORDER BY id OFFSET 1 LIMIT {limit}").rows) == 299


def test_sum_past_38_digits_is_run_again_in_tufa(lake):
    add_table(lake, "huge", {"n": "decimal(38,0)", "f": "double"}, [("9" * 38, 1e308)] * 2, ["numeric(38,0)", "float8"])
    assert lake.check("SELECT sum(n) FROM huge").rows == [("1" + "9" * 37 + "8",)]
    assert lake.check("SELECT sum(f) FROM huge").sqlstate == "22003"


def test_types_that_tufa_lacks_are_read_as_json_or_text(lake):
    lake.sources["lake"].run(
        "CREATE TABLE nested (a array<int>, s struct<x: int, y: int>, m map<string, double>, v variant, "
        "i interval day, c char(3), w varchar(5)) USING parquet",
        "INSERT INTO nested SELECT array(1, NULL), named_struct('x', 1, 'y', NULL), map('k', 0.5), parse_json('[1]'), "
        "INTERVAL 2 DAY, 'a', 'b'",
        "CREATE VIEW old AS SELECT DATE '-0043-03-15' AS d, DATE '-9000-01-01' AS past, string(X'ff') AS bad, "
        "array(TIMESTAMP '2020-01-01 00:00:00.123456Z') AS instants",
    )
    expected = ("[1, null]", '{"x": 1, "y": null}', '{"k": 0.5}', "[1]", "INTERVAL '2' DAY", "a  ", "b")
    assert lake.rows("SELECT * FROM nested WHERE c = 'a' AND s -> 'x' = '1'") == [expected]
    assert lake.rows("SELECT d FROM old WHERE extract(year FROM d) = -44") == [("0044-03-15 BC",)]
    assert lake.rows("SELECT instants ->> 0 FROM old") == [("2020-01-01T00:00:00.123456Z",)]
    for column in ("past", "bad"):
        assert column in failure(lake.client, f"SELECT {column} FROM old").message_primary


def test_rows_that_another_session_adds_are_seen(lake):
    add_table(lake, "growing", {"n": "int"}, [(1,)])
    for count in (1, 2):
        assert lake.rows("SELECT count(*) FROM growing") == [(str(count),)]
        lake.sources["lake"].run("INSERT INTO growing VALUES (2)")


def test_statistics_come_from_the_catalog(lake):
    lake.sources["lake"].run(
        "CREATE TABLE counted USING parquet AS SELECT * FROM range(12000)", "ANALYZE TABLE counted COMPUTE STATISTICS"
    )
    assert "rows=12000 " in lake.plan("(COSTS) TABLE counted")


def test_other_schemas_answer_to_three_names(sales, spark):
    with run_gateway({"s": {"url": spark.url}}) as gateway, connect(gateway.url) as client:
        assert rows(client, "SELECT count(*) FROM s.lake.shops") == [("8",)]
        assert "Spark(s)" in explained(client, "TABLE s.lake.shops")


def test_wrong_token_and_wrong_port_are_told(spark):
    refused = tufa("query", "--source", f"s={spark.url.replace(TOKEN, 'hunter2')}", "TABLE s.t").stderr
    assert "token" in refused and "hunter2" not in refused
    checked = tufa("check", "--source", f"s=spark://127.0.0.1:{spark.ui_port}")
    assert "not a Spark master" in checked.stdout + checked.stderr
