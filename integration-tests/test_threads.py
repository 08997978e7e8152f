"""Joins, aggregates and sorts of enough rows to take to several threads."""

import random

import pytest

from answers import ask, connect, failure, rows
from gateway import run_gateway

# These stay in Tufa. Some keys lie close together and some far apart, and each kind of key comes with NULLs too.
ROWS = """(SELECT n, n * 7919 % 60011 AS k, nullif(n % 7, 0) AS few, (n % 90001)::bigint * 1000003 AS far,
    CASE WHEN n < 140000 THEN 70000 - n END AS falling, 'prefix that is long ' || left(md5(n::text), n % 5) AS t,
    CASE WHEN n % 1000 = 0 THEN 1e30 ELSE n % 977 / 100.0 END AS x FROM generate_series(1, 150000) n)"""
SMALL = "(SELECT n AS id, n % 500 AS many, n::text AS name FROM generate_series(1, 3000) n)"

QUERIES = [
    f"SELECT count(*), sum(x), avg(k), min(t), max(far), bool_and(k > 0), var_samp(k) FROM {ROWS} r",
    *(
        f"SELECT {keys}, count(*), sum(x), max(t), count(few) FILTER (WHERE k > 9) FROM {ROWS} r GROUP BY {keys}"
        for keys in ("few", "k", "far", "falling", "t", "n / 3", "few, k")
    ),
    f"SELECT DISTINCT few, t FROM {ROWS} r WHERE k % 3 > 0",
    f"SELECT few, count(DISTINCT k), md5(string_agg(t, '' ORDER BY n)) FROM {ROWS} r GROUP BY 1",
    f"SELECT sum(k / 7::float8), avg(x::float4) FROM {ROWS} r",
    f"SELECT count(*), sum(c) FROM (SELECT count(*) AS c FROM {ROWS} r GROUP BY far) g WHERE c > 1",
    *(
        f"SELECT name, count(*), count(n), sum(x) FROM {ROWS} r {kind} JOIN {SMALL} s ON {on} GROUP BY 1"
        for kind in ("INNER", "LEFT", "FULL")
        for on in ("id = k", "many = falling AND id % 7 <> few")
    ),
    *(
        f"""SELECT few, count(*) FROM {ROWS} r WHERE {test} (SELECT FROM {SMALL} s WHERE id = k AND many > few)
            GROUP BY 1"""
        for test in ("EXISTS", "NOT EXISTS")
    ),
    f"SELECT few, sum((SELECT max(id) FROM generate_series(1, few) id LIMIT few)) FROM {ROWS} r GROUP BY 1",
    f"SELECT few, count(*) FROM {ROWS} r WHERE current_setting('TimeZone', k > 0) <> t GROUP BY 1",
    f"SELECT few, sum(1000 / (n - 120000)) FROM {ROWS} r GROUP BY 1",
    f"SELECT count(*) FROM (SELECT 1 / (n - 120000) AS q FROM {ROWS} r ORDER BY n LIMIT 130000) s WHERE q = 0",
]

SORT_KEYS = ["k", "few", "far", "falling", "t", "x", "k / 100.0", "(k - 30000) / 7::float8", "few * interval '1 day'"]
SORT_KEYS += ["repeat('ab', 70) || few", "few::text::char(3)", "k > 5", "ARRAY[few]", "date '2000-01-01' - k % 99"]


@pytest.fixture(scope="module")
def gateway():
    with run_gateway({}) as running:
        yield running


@pytest.mark.parametrize("sql", QUERIES, ids=range(len(QUERIES)))
def test_any_number_of_threads_gives_the_answer(gateway, federation, sql):
    expected = ask(federation.reference, sql)
    assert expected.rows or expected.sqlstate == "22012"
    for threads in (1, 2, 5):
        with connect(gateway.url, f"-c tufa.threads={threads}") as client:
            assert ask(client, sql) == expected, threads


@pytest.mark.parametrize("seed", range(10))
def test_sorts_by_any_keys_agree_with_postgres(gateway, federation, seed):
    dice = random.Random(seed)
    keys = [
        f"{key} {dice.choice(['ASC', 'DESC'])} NULLS {dice.choice(['FIRST', 'LAST'])}"
        for key in [SORT_KEYS[seed], *dice.sample(SORT_KEYS[5:], 1), *dice.sample(SORT_KEYS, 1)]
    ]
    limit = dice.choice(["", "", "LIMIT 7", "OFFSET 4000 LIMIT 3000"])
    sql = f"SELECT n FROM {ROWS} r ORDER BY {', '.join(keys)}, n {limit}"
    with connect(gateway.url, "-c tufa.threads=3") as client:
        assert rows(client, sql) == rows(federation.reference, sql), sql


def test_a_timeout_stops_all_threads(gateway):
    with connect(gateway.url, "-c tufa.threads=4 -c statement_timeout=300ms") as client:
        sql = "SELECT n % 100000, count(*) FROM generate_series(1, 1e12::bigint) n GROUP BY 1"
        assert failure(client, sql).sqlstate == "57014"
        assert rows(client, "SELECT 1") == [("1",)]


def test_groups_that_threads_share_can_spill():
    sql = """SELECT count(*), sum(c), max(c) FROM (SELECT count(*) AS c FROM generate_series(0, 1199999) n
             GROUP BY repeat('x', 300) || n % 600000) g"""
    with run_gateway({}, memory_limit="256MB") as small, connect(small.url, "-c tufa.threads=3") as client:
        assert rows(client, sql) == [("600000", "1200000", "2")]
