"""What goes into a source, how the sources are read, and what Tufa tells of it."""

import concurrent.futures
import itertools
import json
import re

import grpc
import pytest

import edge_values
from answers import ask, connect, failure, rows
from gateway import run_gateway, wait_for

ONLY_WITH_KEYS = "-c tufa.disabled_rules=hash_join,merge_join,nested_loop_join,ship_rows"


def reads_in(plan):
    return ([plan] if "read" in plan else []) + [read for below in plan["inputs"] for read in reads_in(below)]


def analyze(client, sql):
    return json.loads(rows(client, f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}")[0][0])


def sent_to(client, source, sql):
    return [
        each
        for read in reads_in(analyze(client, sql))
        if f"({source})" in read["arguments"]
        for each in read["statements"]
    ]


@pytest.fixture(scope="module", autouse=True)
def tables(federation):
    federation.sources["pg"].run(*edge_values.POSTGRES_SET_UP)
    for source in ("my", "pg"):
        name = f"{source}_big"
        federation.add_table(
            source,
            name,
            "id integer PRIMARY KEY, word varchar(20), part integer",
            [(n, f"w{n}", n % 7) for n in range(60_000)],
        )
        federation.sources[source].run(
            f"CREATE INDEX {name}_word ON {name} (word)", f"ANALYZE {'TABLE' * (source == 'my')} {name}"
        )


def test_keys_of_any_type_match_what_they_do_in_postgres(federation):
    made = []
    for source, database in federation.sources.items():
        for column in edge_values.columns_of(source, database):
            name, key = f"keys{len(made)}", "bigint" if source == "lite" else "integer"
            data = list(enumerate([None, *column.values]))
            federation.add_table(
                source, name, f"id integer PRIMARY KEY, c {column.native}", data, f"id {key}, c {column.in_tufa}"
            )
            database.run(f"CREATE INDEX {name}_c ON {name} ({edge_values.index_key(source, column, 'c')})")
            database.run(f"CREATE VIEW all_{name} AS SELECT * FROM {name}")  # A view is taken to be large.
            federation.oracle.run(f"CREATE VIEW {source}.all_{name} AS SELECT * FROM {name}")
            made.append((source, name))
    shipped = 0
    with connect(federation.gateway.url, ONLY_WITH_KEYS) as client:
        for (held_in, held), (source, table) in itertools.product(made, repeat=2):
            for test in ("=", "IS NOT DISTINCT FROM") if held_in != source else ():
                few = f"(SELECT * FROM {held} ORDER BY id LIMIT 30)"
                sql = f"SELECT a.id, b.id FROM {few} a JOIN all_{table} b ON a.c {test} b.c"
                expected = ask(federation.reference, sql)
                got = expected.sqlstate or ask(client, sql)
                if not expected.sqlstate and got.sqlstate != "0A000":
                    assert got == expected, sql
                    shipped += 1
    assert shipped > 500


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        *(
            ("my", f"varchar(20) {how}")
            for how in ("", "CHARSET latin1", "CHARSET utf8mb3", "COLLATE utf8mb4_bin", "COLLATE utf8mb4_unicode_ci")
        ),
        *(("pg", kind) for kind in ("text", 'text COLLATE "en-x-icu"', "text COLLATE blind", "citext")),
    ],
)
def test_text_keeps_its_index_in_any_collation(federation, source, kind):
    database, name = federation.sources[source], "words_" + re.sub(r"\W", "", kind).lower()
    database.run(
        f"CREATE TABLE {name} (id integer PRIMARY KEY, word {kind})",
        f"INSERT INTO {name} SELECT id, word FROM {source}_big WHERE id < 9000",
        f"CREATE INDEX by_{name} ON {name} (word)",
        f"ANALYZE {'TABLE' * (source == 'my')} {name}",
    )
    queries = [
        f"SELECT id FROM {name} WHERE word = 'w4711'",
        f"SELECT id FROM {name} WHERE word IN ('w4711', 'W4712', '😀')",
        f"SELECT id FROM {name} JOIN (VALUES ('w4711'), ('😀'), (NULL)) v (word) USING (word)",
        f"SELECT b.id FROM {name} a JOIN {name} b USING (word) WHERE a.id = 4711",
    ]
    if source == "my":
        queries += [
            f"SELECT id FROM {name} WHERE word LIKE 'w4711%'",
            f"SELECT b.id FROM my_big a JOIN {name} b USING (word) WHERE a.id = 4711",
        ]
    for sql in queries:
        assert federation.rows(sql) == [("4711",)], sql
        (statement,) = sent_to(federation.client, source, sql)
        plan = database.run(f"EXPLAIN {statement}")
        assert not any("Seq Scan" in str(row) or {"ALL", "index"} & set(row) for row in plan), (statement, plan)


def test_enum_keeps_its_index(federation):
    postgres = federation.sources["pg"]
    postgres.run(
        "CREATE TABLE graded AS SELECT id, (CASE id WHEN 7 THEN 'a' ELSE 'b' END)::letter AS grade FROM pg_big",
        "CREATE INDEX ON graded (grade)",
        "ANALYZE graded",
    )
    sql = "SELECT id FROM graded WHERE grade IN ('a', 'no label')"
    assert federation.rows(sql) == [("7",)]
    assert "graded_grade_idx" in str(
        postgres.run("SET enable_seqscan = off", f"EXPLAIN {sent_to(federation.client, 'pg', sql)[0]}")
    )


@pytest.mark.parametrize("source", ["my", "pg"])
def test_number_of_keys_decides_how_they_go(federation, source):
    other = {"my": "pg", "pg": "my"}[source]

    def sent(count):
        some = f"(SELECT * FROM {other}_big WHERE id + 0 < {count})"
        sql = f"SELECT count(*), sum(a.part * b.part) FROM {some} a JOIN {source}_big b USING (id)"
        federation.check(sql)
        return sent_to(federation.client, source, sql)

    assert sent(0) == []
    assert [" IN (0, 1, 2)" in each for each in sent(3)] == [True]
    assert [bool(re.search(r" IN \(| = ANY ?\(", each)) for each in sent(25_000)] == [True] * 4
    assert ["<= 49999" in each for each in sent(50_000)] == [True]


@pytest.mark.parametrize("source", ["my", "pg"])
def test_keys_for_a_huge_table_go_in_batches_only_where_that_is_quicker_than_a_range(federation, source):
    other, name = {"my": "pg", "pg": "my"}[source], f"{source}_huge"
    twenty = f"(SELECT id FROM {source}_big WHERE id < 20 LIMIT 20)"
    fill = f"SELECT a.id * 20 + b.id AS id, a.part FROM {source}_big a, {twenty} b"
    federation.sources[source].run(
        f"CREATE TABLE {name} (id integer PRIMARY KEY, part integer)",
        f"INSERT INTO {name} {fill} ORDER BY 1",
        f"ANALYZE {'TABLE' * (source == 'my')} {name}",
    )
    federation.oracle.run(f"CREATE TABLE {source}.{name} AS {fill}")

    def are_listed(count):
        keys = f"SELECT 20 * id + unnest(ARRAY[1, 4, 9, 16]) AS id, part FROM {other}_big WHERE id + 0 < {count // 4}"
        sql = f"SELECT count(*), sum(a.part * b.part) FROM ({keys}) a JOIN {name} b USING (id)"
        federation.check(sql)
        return [bool(re.search(r" IN \(| = ANY ?\(", each)) for each in sent_to(federation.client, source, sql)]

    assert are_listed(12_000) == [True, True]
    assert are_listed(200_000) == [False]


def test_postgres_computes_only_the_groups_that_a_join_needs(federation):
    fill = "SELECT nullif(id % 6000, 7) AS owner, nullif(part, 3) AS amount FROM pg_big"
    federation.sources["pg"].run(f"CREATE TABLE sales AS {fill}", "CREATE INDEX ON sales (owner)", "ANALYZE sales")
    federation.oracle.run(f"CREATE TABLE pg.sales AS {fill}")
    few = "(SELECT * FROM pg_big WHERE id < 9 OR id > 59997) b"
    groups = "(SELECT owner, count(*) AS n, sum(amount) AS total FROM sales GROUP BY 1 HAVING sum(amount) > 26) g"
    for sql in (
        f"SELECT id, n, total FROM {few} JOIN {groups} ON owner = id",
        f"SELECT id, n, total FROM {groups} JOIN {few} ON owner = id AND total > 5 * part",
        f"SELECT id, n, coalesce(total, -1) FROM {few} LEFT JOIN {groups} ON owner = id",
        f"SELECT id FROM {few} WHERE EXISTS (SELECT FROM {groups} WHERE owner = id)",
        f"SELECT id FROM {few} WHERE NOT EXISTS (SELECT FROM {groups} WHERE owner = id)",
        f"SELECT id FROM {few} WHERE part < (SELECT avg(amount) FROM sales WHERE owner = id)",
    ):
        federation.check(sql)
        assert "LATERAL" in federation.plan(sql), sql


def test_a_large_read_of_postgres_gives_the_values_that_a_small_one_does(federation):
    postgres = federation.sources["pg"]
    for n, column in enumerate(edge_values.columns_of("pg", postgres)):
        data = list(enumerate([None, *column.values]))
        postgres.run(f"CREATE TABLE small{n} (id integer, c {column.native})")
        postgres.insert(f"small{n}", data)
        postgres.run(
            f"CREATE TABLE large{n} AS TABLE small{n} UNION ALL SELECT -1, NULL FROM generate_series(1, 6000)",
            f"ANALYZE small{n}, large{n}",
        )
        small, large = (ask(federation.unpushed, f"SELECT * FROM {t}{n} WHERE id >= 0") for t in ("small", "large"))
        assert (small.rows, small.sqlstate) == (large.rows, large.sqlstate), column.native


@pytest.mark.parametrize("source", ["my", "pg"])
@pytest.mark.parametrize("inner", ["id FROM {}", "nullif(id, 59999) FROM {}", "id FROM {} WHERE word NOT LIKE 'w%'"])
def test_not_in_over_many_rows_keeps_its_rules_for_null(federation, source, inner):
    outer = "(SELECT nullif(id, 1) - 3 AS n FROM pg_big WHERE id < 6) t"
    federation.check(f"SELECT n FROM {outer} WHERE n NOT IN (SELECT {inner.format(f'{source}_big')})")


def test_batches_fit_a_small_packet(federation):
    mysql = federation.sources["my"]
    ((before,),) = mysql.run("SELECT @@global.max_allowed_packet")
    mysql.run("SET GLOBAL max_allowed_packet = 32768")
    try:
        with (
            run_gateway({source: {"url": federation.sources[source].url} for source in ("my", "pg")}) as gateway,
            connect(gateway.url) as client,
        ):
            sql = "SELECT a.id, b.part FROM pg_big a LEFT JOIN my_big b USING (word) WHERE a.id < 5000"
            assert ask(client, sql) == ask(federation.reference, sql)
            sizes = [len(each) for each in sent_to(client, "my", sql)]
            assert len(sizes) > 2 and max(sizes) < 32768
    finally:
        mysql.run(f"SET GLOBAL max_allowed_packet = {before}")


@pytest.mark.parametrize("source", ["my", "pg"])
@pytest.mark.parametrize(
    ("small", "is_shipped"),
    [
        ("SELECT n, 'é''\\' || n FROM generate_series(0, 6) n", True),
        ("SELECT n, 'none' FROM generate_series(1, 0) n", True),
        ("SELECT nullif(n, 2), NULL FROM generate_series(0, 6) n", True),
        ("SELECT n, 'most' FROM generate_series(0, 4999) n", True),
        ("SELECT n, 'too many' FROM generate_series(0, 9000) n", False),
    ],
)
def test_small_relation_goes_to_the_large_table(federation, source, small, is_shipped):
    sql = f"""SELECT s.name, count(DISTINCT b.word), bool_and(b.id % 5 < s.n)
              FROM (SELECT n, name::varchar(20) FROM ({small}) v (n, name)) s JOIN {source}_big b ON b.part = s.n
              GROUP BY 1"""
    federation.check(sql)
    assert ("Shipment" in json.dumps(analyze(federation.client, sql))) == is_shipped


def test_small_relation_that_cannot_be_sent_is_joined_here(federation):
    federation.add_table(
        "pg", "odd", "part integer, day date, note text", [(1, "infinity", "a"), (2, "2020-01-01", "b" * 2000)]
    )
    for key in ("day", "note"):
        sql = f"SELECT o.{key}, count(DISTINCT b.word) FROM odd o JOIN my_big b USING (part) GROUP BY 1"
        assert "Shipment" in federation.plan(sql)
        federation.check(sql)
    # A small side that fails must not fail a query that never comes to it.
    never = "SELECT count(DISTINCT b.word) FROM (SELECT 1 / (part - 1) AS part FROM odd) o JOIN my_big b USING (part)"
    assert federation.rows(f"SELECT 1 UNION ALL {never} LIMIT 1") == [("1",)]


def test_sources_are_read_at_the_same_time(federation):
    mysql, postgres = federation.sources["my"], federation.sources["pg"]
    mysql.run("CREATE VIEW my_waits AS SELECT GET_LOCK('both', 50) + 0 * RELEASE_LOCK('both') AS n")
    postgres.run("CREATE VIEW pg_waits AS SELECT 1 AS n FROM pg_advisory_xact_lock(1)")
    with (
        mysql.connect() as in_mysql,
        postgres.connect() as in_postgres,
        concurrent.futures.ThreadPoolExecutor() as pool,
    ):
        in_mysql.cursor().execute("SELECT GET_LOCK('both', 0)")
        in_postgres.execute("SELECT pg_advisory_lock(1)")
        answer = pool.submit(federation.rows, "SELECT n FROM my_waits JOIN pg_waits USING (n)")
        try:
            running = [
                wait_for(
                    "MySQL",
                    lambda: mysql.run("SELECT info FROM information_schema.processlist WHERE state = 'User lock'"),
                    10,
                ),
                wait_for(
                    "Postgres",
                    lambda: postgres.run("SELECT query FROM pg_stat_activity WHERE wait_event = 'advisory'"),
                    10,
                ),
            ]
        finally:
            in_mysql.cursor().execute("SELECT RELEASE_LOCK('both')")
            in_postgres.execute("SELECT pg_advisory_unlock(1)")
        assert answer.result() == [("1",)]
    assert len({re.match(r"/\* tufa query (\d+) \*/ SELECT", sql)[1] for ((sql,),) in running}) == 1


def test_same_fragment_is_read_once(federation):
    fragment = "SELECT part, count(*) AS n FROM my_big GROUP BY 1"
    sql = f"SELECT a.n, b.n FROM ({fragment}) a JOIN ({fragment}) b ON initcap(a.part::text) = initcap(b.part::text)"
    federation.check(sql)
    assert len(sent_to(federation.client, "my", sql)) == 1


def test_analyze_tells_what_was_read_and_what_stayed(federation):
    sql = "SELECT a.word FROM pg_big a JOIN my_big b USING (id) WHERE a.id < 3 AND a.id > 0 AND b.part + 0 < 9"
    text = "\n".join(line for (line,) in federation.rows(f"EXPLAIN ANALYZE {sql}"))
    assert (
        len(
            re.findall(
                r"SQL: SELECT .*\n *Read: estimated_rows=\d+ rows=2 bytes=\d+ round_trips=\d time=[\d.]+ms", text
            )
        )
        == 2
    ), text
    assert re.search(r"\nTotal: rows=2 time=[\d.]+ms; from sources: rows=4 ", text), text
    why = federation.rows("EXPLAIN ANALYZE SELECT id FROM my_big WHERE id = 8 AND id / part > 1")
    assert ("  not pushed: MySQL returns NULL on division by zero",) in why
    assert failure(federation.client, "EXPLAIN ANALYZE SELECT id / part FROM my_big").sqlstate == "22012"


def test_summary_has_the_totals_of_analyze(federation, api):
    sql = "SELECT a.word, b.word FROM pg_big a JOIN my_big b USING (id) WHERE a.id < 30"
    expected = analyze(federation.client, sql)["total"]["read"]
    with grpc.insecure_channel(federation.gateway.grpc_address) as channel:
        *_, last = api.query_pb2_grpc.QueryServiceStub(channel).Execute(api.query_pb2.ExecuteRequest(sql=sql))
    summary = last.summary
    assert (summary.source_rows, summary.source_bytes, summary.source_round_trips) == (
        60,
        expected["bytes"],
        expected["round_trips"],
    )
    assert summary.query_id > 0 and summary.source_microseconds > 0


def test_native_comparison_does_not_depend_on_the_plan(federation):
    federation.sources["my"].run(
        "CREATE TABLE people (id integer, name varchar(9))",
        "INSERT INTO people VALUES (1, 'Ada'), (2, 'ada'), (3, 'Bo'), (4, NULL)",
    )
    sources = {
        "my": {"url": federation.sources["my"].url, "text_comparison": "native"},
        "pg": {"url": federation.sources["pg"].url},
    }
    cases = {
        "SELECT id FROM people WHERE name = 'ADA'": [1, 2],
        "SELECT id FROM people WHERE name = 'ADA' AND name = 'ada'": [1, 2],
        "SELECT id FROM people WHERE name NOT IN ('ADA', 'x')": [3],
        "SELECT id FROM people WHERE 'b' <= name": [3],
        "SELECT id FROM people p JOIN pg_big b USING (id) WHERE p.name LIKE 'A%' OR b.word = 'W3'": [1, 2],
        "SELECT id FROM pg_big LEFT JOIN people USING (id) WHERE id < 5 AND (name = 'BO') IS NULL": [0, 4],
        "SELECT id FROM pg_big b WHERE EXISTS (SELECT FROM people WHERE id = b.id AND name = 'BO')": [3],
        "SELECT count(DISTINCT name) FROM people": [3],
    }
    with run_gateway(sources) as gateway:
        for (sql, expected), pushdown in itertools.product(cases.items(), ("on", "off")):
            with connect(gateway.url, f"-c tufa.pushdown={pushdown}") as client:
                assert sorted(int(n) for (n,) in rows(client, sql)) == expected, sql
