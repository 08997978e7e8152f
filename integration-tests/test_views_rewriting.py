"""Which queries a materialized view answers, and which it must not."""

import pytest

import star
from answers import ask, connect

JOINED = "sales s JOIN customers c ON c.id = s.customer_id"
BY_DAY = f"""SELECT s.day, c.segment, s.product_id, count(*) AS n, sum(s.price) AS total, sum(s.quantity) AS units,
                    count(s.quantity) AS known, max(s.price) AS most, count(DISTINCT s.kind) AS kinds,
                    sum(s.weight) AS w
             FROM {JOINED} GROUP BY 1, 2, 3"""
RANKED = "SELECT id, kind, rank() OVER (PARTITION BY kind ORDER BY price) AS place FROM sales"
TREE = """WITH RECURSIVE t(id) AS (
            SELECT id FROM regions UNION SELECT c.id::int FROM t JOIN customers c ON c.region_id = t.id)
          SELECT id FROM t"""
TWICE = """WITH t AS (SELECT kind, sum(price) AS total FROM sales GROUP BY 1)
           SELECT a.kind, a.total - b.total AS gap FROM t a JOIN t b ON a.kind < b.kind"""

# For each view, the queries that it answers alone, and those that it must not be used for.
CASES = {
    "ranges": (
        f"""SELECT s.id, s.customer_id, s.quantity, s.day, c.segment FROM {JOINED}
            WHERE s.quantity >= 2 AND s.customer_id < 20""",
        [
            "SELECT c.id FROM customers c, sales s WHERE s.customer_id = c.id AND c.id <= 19 AND s.quantity > 1",
            f"SELECT s.id FROM {JOINED} WHERE s.quantity IN (2, 4) AND c.id BETWEEN 3 AND 9 AND c.segment LIKE 'A%'",
            f"SELECT s.id FROM {JOINED} WHERE (s.quantity = 2 OR s.quantity > 3) AND c.id = 7",
            f"SELECT c.segment, avg(s.quantity) FROM {JOINED} WHERE s.quantity > 2 AND c.id < 9 GROUP BY 1",
            f"SELECT s.id FROM {JOINED} WHERE s.quantity > 2 AND c.id < 9 AND 6 / (s.quantity - 2) > 2",
        ],
        [
            f"SELECT s.price FROM {JOINED} WHERE s.quantity > 2 AND c.id < 9",
            f"SELECT s.id FROM {JOINED} WHERE s.quantity > 2 AND c.id < 9 AND s.price > 0",
            f"SELECT s.id FROM {JOINED} WHERE s.quantity = 1",
            "SELECT s.id FROM sales s WHERE s.quantity > 2 AND s.customer_id < 9",
        ],
    ),
    "groups": (
        BY_DAY,
        [
            BY_DAY,
            f"SELECT date_trunc('month', s.day), avg(s.price), avg(s.quantity), max(s.price) FROM {JOINED} GROUP BY 1",
            f"SELECT count(*), sum(s.price), count(DISTINCT c.segment) FROM {JOINED} WHERE c.segment = 'nobody'",
            f"SELECT c.segment, count(*) FROM {JOINED} WHERE s.day > '2030-01-01' GROUP BY 1",
            f"SELECT sum(s.product_id), avg(s.product_id), min(s.day), count(c.segment) FROM {JOINED}",
            f"SELECT sum(CASE WHEN c.segment = 'A' THEN s.price ELSE 0.5 END) FROM {JOINED}",
            f"SELECT c.segment, s.product_id, count(*) FROM {JOINED} GROUP BY CUBE (1, 2) HAVING sum(s.price) > 100",
            f"SELECT DISTINCT c.segment FROM {JOINED}",
            f"""SELECT count(DISTINCT s.kind) FROM {JOINED}
                WHERE s.day = '2024-01-05' AND c.segment = 'A' AND s.product_id = 2""",
        ],
        [
            f"SELECT c.segment, count(DISTINCT s.kind) FROM {JOINED} GROUP BY 1",
            f"SELECT c.segment, sum(s.weight) FROM {JOINED} GROUP BY 1",
            f"SELECT c.segment, min(s.price) FROM {JOINED} GROUP BY 1",
            f"SELECT count(*) FROM {JOINED} WHERE s.quantity = 1",
            f"SELECT count(*) FROM {JOINED} WHERE random() < 2",
            "SELECT count(*) FROM sales",
            "SELECT count(*) FROM sales s LEFT JOIN customers c ON c.id = s.customer_id",
        ],
    ),
    "days": (
        "SELECT date_trunc('day', sold) AS day, count(*) FROM sales GROUP BY 1",
        [
            "SELECT date_trunc('month', sold), extract(year FROM sold) + 1, count(*) FROM sales GROUP BY 1, 2",
            "SELECT sold::date, count(*) FROM sales WHERE sold >= '2024-01-01' AND sold < '2024-02-01' GROUP BY 1",
            "SELECT date_trunc('week', sold), count(*) FROM sales WHERE sold IS NOT NULL GROUP BY 1",
        ],
        [
            "SELECT count(*) FROM sales WHERE sold >= '2024-01-01 06:00'",
            "SELECT count(*) FROM sales WHERE sold <= '2024-01-01'",
            "SELECT extract(hour FROM sold), count(*) FROM sales GROUP BY 1",
            "SELECT max(sold) FROM sales",
        ],
    ),
    "months": (
        "SELECT date_trunc('month', day)::date AS month, count(*) FROM sales GROUP BY 1",
        [
            "SELECT date_trunc('quarter', day), count(*) FROM sales GROUP BY 1",
            """SELECT extract(year FROM day), count(*) FROM sales
               WHERE day BETWEEN '2023-12-01' AND '2024-02-29' GROUP BY 1""",
        ],
        [
            "SELECT count(*) FROM sales WHERE day BETWEEN '2023-12-01' AND '2024-02-28'",
            "SELECT date_trunc('week', day), count(*) FROM sales GROUP BY 1",
        ],
    ),
    "no keys": (
        "SELECT count(*), sum(price) FROM sales WHERE quantity > 9",
        ["SELECT avg(price), count(*) + 1 FROM sales WHERE quantity > 9"],
        [
            "SELECT max(5) FROM sales WHERE quantity > 9",
            "SELECT 1 + 1, count(*) FROM sales WHERE quantity > 9 GROUP BY 1",
        ],
    ),
    "equal but not identical": (
        "SELECT round(price, quantity) AS rounded, count(*) FROM sales WHERE quantity > 1 GROUP BY 1",
        ["SELECT count(*) FROM sales WHERE quantity > 1 AND round(price, quantity) > 10"],
        ["SELECT round(price, quantity)::text, count(*) FROM sales WHERE quantity > 1 GROUP BY 1"],
    ),
    "a left join": (
        """SELECT s.kind, c.segment, c.id, count(*), count(c.region_id) AS placed
           FROM sales s LEFT JOIN customers c ON c.id = s.customer_id GROUP BY 1, 2, 3""",
        [
            "SELECT kind, count(*) FROM sales GROUP BY 1",
            f"SELECT c.segment, count(*) FROM {JOINED} GROUP BY 1",
            """SELECT c.segment, count(c.region_id)
               FROM customers c RIGHT JOIN sales s ON s.customer_id = c.id GROUP BY 1""",
        ],
        [
            """SELECT count(*) FROM sales s
               LEFT JOIN customers c ON c.id = s.customer_id AND c.segment = 'A' WHERE c.id > 0 OR s.id > 9""",
            "SELECT count(*) FROM customers",
        ],
    ),
    "a join that repeats rows": (
        "SELECT s.kind, count(*) FROM sales s LEFT JOIN notes n ON n.customer_id = s.customer_id GROUP BY 1",
        ["SELECT count(*) FROM sales s LEFT JOIN notes n ON n.customer_id = s.customer_id"],
        ["SELECT count(*) FROM sales", "SELECT count(*) FROM sales s JOIN notes n ON n.customer_id = s.customer_id"],
    ),
    "a foreign key": (
        """SELECT s.kind, p.category, count(DISTINCT s.day) AS days, count(*) FROM products p
           JOIN sales s ON p.id = s.product_id GROUP BY 1, 2""",
        [
            "SELECT kind, count(*) FROM sales GROUP BY 1",
            "SELECT count(*) FROM sales s JOIN products p ON p.id = s.product_id",
        ],
        ["SELECT count(*) FROM products"],
    ),
    "joins that turn out to lose rows": (
        {"query": f"SELECT s.id, c.segment FROM {JOINED} JOIN regions r ON r.id = c.region_id", "lossless_joins": True},
        [
            "SELECT id FROM sales",
            f"SELECT s.id FROM {JOINED}",
            f"SELECT s.id, c.segment FROM {JOINED} JOIN regions r ON r.id = c.region_id",
        ],
        ["SELECT segment FROM customers"],
    ),
    "an expression that fails on a row with no partner": (
        {"query": f"SELECT 100 / (s.customer_id - 32) AS x FROM {JOINED}", "lossless_joins": True},
        [f"SELECT 100 / (s.customer_id - 32) FROM {JOINED}"],
        ["SELECT count(*) FROM sales"],
    ),
    "a value that depends on the day": (
        "SELECT id, age(sold) FROM sales",
        ["SELECT id FROM sales"],
        ["SELECT age(sold) FROM sales"],
    ),
    "a table twice": (
        "SELECT a.id, b.segment FROM customers a JOIN customers b ON a.region_id = b.id WHERE a.segment = 'A'",
        [
            """SELECT y.id, y.segment, x.segment FROM customers x, customers y
               WHERE x.id = y.region_id AND y.segment = 'A'"""
        ],
        ["SELECT x.id FROM customers x, customers y WHERE x.id = y.id AND x.segment = 'A'"],
    ),
    "semi and anti joins": (
        """SELECT id, kind FROM sales s WHERE EXISTS (SELECT FROM notes n WHERE n.customer_id = s.customer_id)
           AND NOT EXISTS (SELECT FROM regions r WHERE r.id = s.quantity)""",
        [
            """SELECT count(kind) FROM sales s WHERE NOT EXISTS (SELECT FROM regions r WHERE s.quantity = r.id)
               AND EXISTS (SELECT FROM notes n WHERE n.customer_id = s.customer_id)"""
        ],
        ["SELECT id FROM sales s WHERE NOT EXISTS (SELECT FROM regions r WHERE r.id = s.quantity)"],
    ),
    "having": (
        "SELECT kind, round(avg(price), 1) AS mean FROM sales GROUP BY 1 HAVING count(*) > 100",
        ["SELECT round(avg(price), 1) FROM sales GROUP BY kind HAVING count(*) > 100 AND kind <> 'web'"],
        ["SELECT kind, avg(price) FROM sales GROUP BY 1 HAVING count(*) > 100", "SELECT kind FROM sales GROUP BY 1"],
    ),
    "a range below a grouping": (
        "SELECT quantity, count(*) FROM sales WHERE quantity > 1 GROUP BY 1",
        ["SELECT * FROM (SELECT quantity, count(*) FROM sales GROUP BY 1) t WHERE quantity > 2"],
        [],
    ),
    "a window": (
        RANKED,
        [
            f"SELECT id FROM ({RANKED}) t WHERE place < 3 AND kind = 'web'",
            f"SELECT kind, max(place) FROM ({RANKED}) t GROUP BY 1",
        ],
        [RANKED.replace("price", "price DESC"), RANKED + " WHERE price > 0", RANKED.replace("rank", "dense_rank")],
    ),
    "a limit": (
        "SELECT id FROM sales ORDER BY price DESC, id LIMIT 5",
        ["SELECT id FROM sales ORDER BY price DESC, id LIMIT 5"],
        ["SELECT id FROM sales ORDER BY price DESC, id LIMIT 6", "SELECT id FROM sales ORDER BY price, id LIMIT 5"],
    ),
    "a union": (
        "SELECT kind AS word, id FROM sales UNION ALL SELECT name, id FROM regions",
        ["SELECT word, count(*) FROM (SELECT kind AS word FROM sales UNION ALL SELECT name FROM regions) t GROUP BY 1"],
        ["SELECT kind FROM sales UNION ALL SELECT name FROM regions WHERE id > 1"],
    ),
    "a full join": (
        "SELECT c.id, n.tag FROM customers c FULL JOIN notes n ON n.customer_id = c.id",
        ["SELECT n.tag, count(c.id) FROM customers c FULL JOIN notes n ON c.id = n.customer_id GROUP BY 1"],
        ["SELECT c.id, n.tag FROM customers c LEFT JOIN notes n ON n.customer_id = c.id"],
    ),
    "a padded expression": (
        """SELECT r.id, c.code FROM regions r
           LEFT JOIN (SELECT region_id, coalesce(segment, '-') AS code FROM customers) c ON c.region_id = r.id""",
        [
            """SELECT c.code FROM regions r LEFT JOIN (SELECT region_id, coalesce(segment, '-') AS code
               FROM customers) c ON c.region_id = r.id"""
        ],
        ["SELECT coalesce(c.segment, '-') FROM regions r LEFT JOIN customers c ON c.region_id = r.id"],
    ),
    "grouping sets": (
        "SELECT kind, quantity, count(DISTINCT day) FROM sales GROUP BY ROLLUP (1, 2)",
        ["SELECT kind, quantity, count(DISTINCT day) FROM sales GROUP BY ROLLUP (1, 2)"],
        ["SELECT kind, quantity, count(DISTINCT day) FROM sales GROUP BY CUBE (1, 2)"],
    ),
    "a recursion": (TREE, [TREE + " WHERE id > 3"], [TREE.replace("FROM regions", "FROM regions WHERE id > 5")]),
    "a with query": (TWICE, [TWICE], [TWICE.replace("sum(", "max(")]),
    "a set and a subquery": (
        """SELECT id, generate_series(1, id) AS n FROM regions WHERE id NOT IN (SELECT quantity
           FROM sales WHERE quantity < 3)""",
        ["SELECT generate_series(1, id) FROM regions WHERE id NOT IN (SELECT quantity FROM sales WHERE quantity < 3)"],
        ["SELECT generate_series(1, id) FROM regions WHERE id NOT IN (SELECT quantity FROM sales WHERE quantity < 2)"],
    ),
}


@pytest.fixture(scope="module", autouse=True)
def tables(federation):
    star.load(federation)
    federation.oracle.run(f"ALTER DATABASE {federation.oracle.name} SET TimeZone = 'UTC'")


@pytest.mark.parametrize("case", CASES)
def test_what_a_view_answers(federation, case):
    view, answered, refused = CASES[case]
    with star.viewing(federation, {"v": view}) as viewed:
        for sql in answered:
            assert (viewed.check_views(sql), viewed.sent(sql)) == (["v"], []), f"{sql}\n{viewed.plan(sql)}"
        for sql in refused:
            assert viewed.check_views(sql) == [], f"{sql}\n{viewed.plan(sql)}"
        query = view if isinstance(view, str) else view["query"]
        assert viewed.views_for("TABLE v") == ["v"]
        assert sorted(viewed.rows("TABLE v"), key=repr) == sorted(ask(viewed.reference, query).rows, key=repr)


def test_other_tables_are_joined_with_the_view(federation):
    sql = f"""SELECT p.category, sum(s.price), avg(length(p.name)) FROM {JOINED}
              JOIN products p ON p.id = s.product_id GROUP BY 1"""
    with star.viewing(federation, {"v": BY_DAY}) as viewed:
        assert viewed.check_views(sql) == ["v"]
        assert ["products" in each and "sales" not in each for each in viewed.sent(sql)] == [True]


def test_two_views_in_one_join(federation):
    views = {
        "sold": "SELECT customer_id, sum(price) FROM sales GROUP BY 1",
        "people": "SELECT id, segment FROM customers",
    }
    sql = f"SELECT c.segment, sum(s.price) FROM {JOINED} GROUP BY 1"
    with star.viewing(federation, views) as viewed:
        assert (sorted(viewed.check_views(sql)), viewed.sent(sql)) == (["people", "sold"], [])


@pytest.fixture(scope="module")
def many(federation):
    """A table that is large enough for its indexes to count."""
    for database, schema in ((federation.sources["pg"], "public"), (federation.oracle, "pg")):
        database.run(
            f"""CREATE TABLE {schema}.many AS SELECT n, n % 7 AS m, date '2024-01-01' + nullif(n / 1000, 5) AS day
                FROM generate_series(1, 200000) n""",
            f"ALTER TABLE {schema}.many ADD PRIMARY KEY (n)",
            f"CREATE INDEX ON {schema}.many (day)",
            f"ANALYZE {schema}.many",
        )


def test_the_tables_give_what_the_view_lacks(federation, many):
    old = "SELECT day, m, sum(n), count(*) FROM many WHERE day < '2024-07-17' GROUP BY 1, 2"
    with star.viewing(federation, {"old": old}) as viewed:
        for sql in (
            "SELECT m, avg(n), count(*) FROM many GROUP BY 1",
            "SELECT count(*), count(DISTINCT m) FROM many WHERE day > '2024-01-20'",
            "SELECT m, sum(n) FROM many GROUP BY ROLLUP (1)",
        ):
            assert viewed.check_views(sql) == ["old"], viewed.plan(sql)
            assert ["2024-07-17" in each for each in viewed.sent(sql)] == [True]


def test_two_ranges_make_a_whole(federation):
    views = {"low": "SELECT id, price FROM sales WHERE price < 10", "high": "SELECT id FROM sales WHERE price >= 10"}
    with star.viewing(federation, views) as viewed:
        assert (sorted(viewed.check_views("SELECT id FROM sales")), viewed.sent("SELECT id FROM sales")) == (
            ["high", "low"],
            [],
        )


def test_a_view_has_to_win_on_cost(federation, many):
    with star.viewing(federation, {"v": "TABLE many"}) as viewed:
        assert viewed.views_for("SELECT m, count(*) FROM many GROUP BY 1") == ["v"]
        lookup = "SELECT m FROM many WHERE n = 5"
        assert viewed.plan(lookup) == federation.plan(lookup)
        assert "Choice(" in viewed.plan(f"(MEMO) {lookup}")


@pytest.mark.parametrize("planner", ["top_down", "iterative"])
def test_parameters_and_cached_plans(federation, planner):
    sql = "SELECT count(*) FROM sales WHERE quantity > %s"
    with star.viewing(
        federation, {"v": "SELECT quantity, count(*) FROM sales WHERE quantity > 2 GROUP BY 1"}
    ) as viewed:
        viewed.client.execute(f"SET tufa.planner = {planner}")
        for bound in [3, 3, 3, 3, 0, 0, 0, 2, 1, 4]:
            assert viewed.client.execute(sql, [bound]).fetchall() == viewed.reference.execute(sql, [bound]).fetchall()
        assert int(viewed.status("v", "uses")) >= 6


@pytest.mark.parametrize("zone", ["UTC", "America/Sao_Paulo"])
def test_time_zones(federation, zone):
    """A date's month is an instant, and so depends on the zone."""
    view = "SELECT date_trunc('month', day) AS month, kind, count(*) FROM sales GROUP BY 1, 2"
    by_year = "SELECT date_trunc('year', day), count(*) FROM sales GROUP BY 1"
    with star.viewing(federation, {"v": {"query": view, "time_zone": zone}}) as viewed:
        for session_zone in ("UTC", "America/Sao_Paulo"):
            for connection in (viewed.client, viewed.unviewed, viewed.reference):
                connection.execute(f"SET TimeZone = '{session_zone}'")
            assert viewed.check_views(by_year) == (["v"] if session_zone == zone else [])
            assert viewed.check_views("SELECT kind, count(*) FROM sales GROUP BY 1") == ["v"]
            assert ask(viewed.client, "TABLE v") == ask(viewed.reference, view)


def test_printed_values_go_by_the_session(federation):
    sql = "SELECT (weight / 3)::text FROM sales"
    with (
        star.viewing(federation, {"v": sql}) as viewed,
        connect(viewed.gateway.url, "-c extra_float_digits=-5") as terse,
    ):
        assert (viewed.views_for(sql), viewed.views_for(sql, terse)) == (["v"], [])


def test_case_blind_filters_are_not_taken_for_exact_ones(federation):
    sources = {"my": {"url": federation.sources["my"].url, "text_comparison": "native"}}
    views = {"all": "SELECT id, kind FROM sales", "web": "SELECT id, price FROM sales WHERE kind = 'web'"}
    with star.viewing(federation, views, sources=sources) as viewed:
        for sql, used in [
            ("SELECT id FROM sales WHERE kind = 'web'", ["web"]),
            ("SELECT id FROM sales WHERE kind = 'WEB'", []),
        ]:
            assert (ask(viewed.client, sql), viewed.views_for(sql)) == (ask(viewed.unviewed, sql), used)
        sql = "SELECT count(*) FROM \"all\" WHERE kind = 'WEB'"
        assert ask(viewed.client, sql) == ask(viewed.unviewed, sql)
