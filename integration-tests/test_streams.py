"""What SELECT STREAM answers and what it refuses, against a real Kafka broker."""

import contextlib
import random

import pytest

from answers import connect, failure, plan_of, rows
from events import COLUMNS, MINUTE, TIMED, event
from follower import Follower
from gateway import run_gateway, wait_for

PARTITIONS = 3


ORDERS = "(SELECT * FROM orders WHERE id >= 0) o"  # Without the messages that only close the last windows.
HOURLY = "OVER (PARTITION BY product ORDER BY at RANGE '3 minutes' PRECEDING)"
IN_TURN = "(ORDER BY at, id ROWS 4 PRECEDING)"
QUERIES = [
    f"id, amount * 2, upper(who) FROM {ORDERS} WHERE product IN (1, 2) OR amount IS NULL",
    f"{MINUTE}, count(*), sum(amount), min(who) FROM {ORDERS} GROUP BY 1",
    f"tumble_end(at, '7 min'), product, avg(amount) FROM {ORDERS} GROUP BY tumble(at, '7 min'), product",
    f"""{MINUTE}, count(DISTINCT who), array_agg(id ORDER BY id DESC) FILTER (WHERE product = 1)
        FROM {ORDERS} GROUP BY 1""",
    f"{MINUTE}, who FROM {ORDERS} GROUP BY 1, 2 HAVING sum(amount) > 300",
    f"date_trunc('hour', at), {MINUTE}, count(*) FROM {ORDERS} GROUP BY 1, 2",
    f"at::date, count(*) FROM {ORDERS} GROUP BY 1",
    f"floor(extract(epoch FROM at + '17 s') / 90), max(amount) FROM {ORDERS} GROUP BY 1",
    f"at, count(*) FROM {ORDERS} GROUP BY 1",
    f"DISTINCT {MINUTE}, product FROM {ORDERS}",
    f"DISTINCT ON ({MINUTE}, who) {MINUTE}, who, id FROM {ORDERS} ORDER BY 1, 2, amount, id",
    f"{MINUTE}, product, who, count(*) FROM {ORDERS} GROUP BY 1, ROLLUP (2, 3)",
    f"hop(at, '1 min', '5 min'), product, sum(amount) FROM {ORDERS} GROUP BY 1, 2",
    f"hop_end(at, '2 min', '3 min'), count(*) FROM {ORDERS} GROUP BY hop(at, '2 min', '3 min')",
    f"hop_start(at, '5 min', '1 min'), count(*) FROM {ORDERS} GROUP BY 1",
    f"tumble(m, '10 min'), max(n) FROM (SELECT {MINUTE} AS m, count(*) AS n FROM {ORDERS} GROUP BY 1) t GROUP BY 1",
    f"""* FROM (SELECT {MINUTE} AS m, who, rank() OVER (PARTITION BY {MINUTE} ORDER BY count(*) DESC) AS r
        FROM {ORDERS} GROUP BY 1, 2) t WHERE r <= 2""",
    f"id, sum(amount) {HOURLY}, count(*) {HOURLY}, max(who) OVER (ORDER BY at RANGE '10 s' PRECEDING) FROM {ORDERS}",
    f"id, count(*) OVER (ORDER BY at RANGE BETWEEN '1 day' PRECEDING AND '1 min' PRECEDING) FROM {ORDERS}",
    f"id, sum(amount) OVER w, first_value(id) OVER w, lag(id, 6) OVER w FROM {ORDERS} WINDOW w AS {IN_TURN}",
    f"{MINUTE}, sum(count(*)) OVER (ORDER BY {MINUTE} RANGE '5 min' PRECEDING) FROM {ORDERS} GROUP BY 1",
    f"at, id FROM {ORDERS} ORDER BY at, id DESC",
    f"{MINUTE}, who, count(*) FROM {ORDERS} GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2",
    f"o.id, name FROM {ORDERS} JOIN products p ON p.id = product",
    f"o.id, name, city FROM {ORDERS} LEFT JOIN products p ON p.id = product LEFT JOIN people USING (who)",
    f"{MINUTE}, city, sum(amount) FROM people JOIN {ORDERS} USING (who) GROUP BY 1, 2",
    f"""m, name, n FROM (SELECT {MINUTE} m, product, count(*) n FROM {ORDERS} GROUP BY 1, 2) t
        JOIN products ON id = product""",
    f"id FROM {ORDERS} WHERE who IN (SELECT who FROM people) AND NOT EXISTS (SELECT FROM products WHERE id = product)",
    f"id, (SELECT count(*) FROM products p WHERE p.id < product AND p.id < 9) FROM {ORDERS}",
    f"""{MINUTE}, count(*)
        FROM (SELECT at FROM {ORDERS} UNION ALL SELECT at - '90 s'::interval FROM {ORDERS}) u GROUP BY 1""",
    f"""{MINUTE}, count(*) FROM (SELECT 'a' AS kind, at FROM {ORDERS} UNION ALL SELECT 'b', at FROM {ORDERS}) u
        WHERE kind = 'b' GROUP BY 1""",
]
SESSIONS = [
    f"who, session(at, '20 s'), session_end(at, '20 s'), count(*), sum(amount) FROM {ORDERS} GROUP BY 1, 2",
    f"session_start(at, '3 s'), string_agg(who, '' ORDER BY id), count(DISTINCT product) FROM {ORDERS} GROUP BY 1",
    f"""tumble(e, '5 min'), count(*) FROM (SELECT session_end(at, '9 s') e FROM {ORDERS}
        GROUP BY product, session(at, '9 s')) t GROUP BY 1""",
]
# What Postgres lacks, in its own terms.
WINDOW_FUNCTIONS = """
    CREATE FUNCTION tumble(t timestamptz, size interval) RETURNS timestamptz RETURN date_bin(size, t, 'epoch');
    CREATE FUNCTION hop(t timestamptz, step interval, size interval) RETURNS SETOF timestamptz LANGUAGE sql
        AS 'SELECT s FROM generate_series(tumble(t, step), t - size, -step) s WHERE s > t - size'"""


def random_events(count):
    """Out of order by less than the lateness, with ties and with pauses."""
    rng = random.Random(13)
    clock = 0
    for number in range(count):
        clock += rng.choices([0, 1, 2, 200], [60, 30, 10, 0.2])[0]
        yield event(
            clock - rng.randrange(31),
            id=number,
            product=rng.choice([*range(8), None]),
            who=rng.choice([*"abcdeé", None]),
            amount=rng.choice([rng.randrange(10_000) / 100, None, 7]),
        )


def in_any_order(sql, found):
    return found if " ORDER BY 1, 3" in sql or sql.endswith("DESC") else sorted(found, key=repr)


@pytest.fixture(scope="module")
def shop(kafka, postgres, mysql):
    """The gateway, and a Postgres that holds the same."""
    events = list(random_events(6000))
    products = "products (id integer PRIMARY KEY, name text)", [(n, f"p{n}") for n in range(2, 5000)]
    people = "people (who varchar(9) PRIMARY KEY, city text)", [("a", "Oslo"), ("b", "Oslo"), ("é", "Lyon"), ("C", "")]
    orders = f"orders ({', '.join(map(' '.join, COLUMNS.items()))})", [tuple(map(e.get, COLUMNS)) for e in events]
    my, pg, oracle = mysql.create_database("lookups"), *map(postgres.create_database, ("lookups", "all_orders"))
    for database, (table, data) in ((my, products), (pg, people), *((oracle, t) for t in (products, people, orders))):
        database.run(f"CREATE TABLE {table}")
        database.insert(table.split()[0], [tuple(str(v) if isinstance(v, float) else v for v in row) for row in data])
    oracle.run(WINDOW_FUNCTIONS)
    kafka.create_topic("orders", PARTITIONS)
    tables = {"orders": TIMED, "untimed": {"topic": "orders", "columns": COLUMNS}}
    sources = {
        "k": {"url": kafka.url, "max_streams": 99, "tables": tables},
        "my": {"url": my.url},
        "pg": {"url": pg.url},
    }
    with run_gateway(sources) as gateway, connect(gateway.url) as client, connect(oracle.url) as reference:
        yield gateway, client, reference, events


@pytest.fixture(scope="module")
def live(kafka, shop):
    """Streams that have run while the messages came, and while the broker crashed."""
    gateway, client, _, events = shop
    with contextlib.ExitStack() as stack:
        streams = {
            sql: stack.enter_context(Follower(gateway.url, f"SELECT STREAM {sql}")) for sql in QUERIES + SESSIONS
        }
        wait_for("the streams", lambda: rows(client, "SELECT count(*) FROM tufa.streams") == [(str(len(streams)),)])
        rng = random.Random(5)
        for first in range(0, len(events), 150):
            if first == 3000:
                kafka.crash()
                assert streams[QUERIES[1]].hears("the stream waits for it")
                kafka.start()
            shares = [rng.randrange(PARTITIONS) for _ in range(150)]
            for partition in range(PARTITIONS):
                own = [each for each, share in zip(events[first:], shares, strict=False) if share == partition]
                kafka.send("orders", own, partition)
            streams[QUERIES[1]].read(seconds=0.05)
        assert len(streams[QUERIES[1]].rows) > 10, "windows close before the end"
        for partition in range(PARTITIONS):
            kafka.send("orders", [event(10**6, id=-1)], partition)
        yield streams


@pytest.mark.parametrize("sql", QUERIES + SESSIONS)
def test_a_stream_gives_what_the_batch_does_afterwards(shop, live, sql):
    gateway, client, *_ = shop
    expected = in_any_order(sql, rows(client, f"SELECT {sql}"))
    assert len(expected) > 1
    assert in_any_order(sql, live[sql].take(len(expected))) == expected
    with Follower(gateway.url, f"SELECT STREAM {sql}") as replay:
        assert in_any_order(sql, replay.take(len(expected))) == expected


@pytest.mark.parametrize("sql", QUERIES)
def test_the_batch_gives_what_postgres_does(shop, live, sql):
    _, client, reference, _ = shop
    own = sql.replace("tumble_end(at, '7 min')", "tumble(at, '7 min') + '7 min'").replace("hop_start", "hop")
    own = own.replace("hop_end(at, '2 min', '3 min')", "hop(at, '2 min', '3 min') + '3 min'")
    assert in_any_order(sql, rows(client, f"SELECT {sql}")) == in_any_order(sql, rows(reference, f"SELECT {own}"))


def test_sessions_are_those_that_postgres_finds(shop, live):
    _, client, reference, _ = shop
    marked = "SELECT *, (at - lag(at) OVER (PARTITION BY who ORDER BY at) >= '20 s')::int AS starts FROM orders"
    numbered = f"SELECT *, coalesce(sum(starts) OVER (PARTITION BY who ORDER BY at), 0) AS n FROM ({marked}) m"
    sql = f"SELECT who, min(at), max(at) + '20 s', count(*), sum(amount) FROM ({numbered}) t GROUP BY who, n"
    assert sorted(rows(client, f"SELECT {SESSIONS[0]}"), key=repr) == sorted(rows(reference, sql), key=repr)


def test_days_and_frames_follow_the_time_zone(shop, live):
    gateway, *_ = shop
    zone = "-c TimeZone=Europe/Berlin"  # Its clocks change among the events.
    for sql in (
        f"date_trunc('day', at + '-45 min'), date_trunc('hour', at), count(*) FROM {ORDERS} GROUP BY 1, 2",
        QUERIES[18],
    ):
        with connect(gateway.url, zone) as client, Follower(gateway.url, f"SELECT STREAM {sql}", zone) as stream:
            expected = sorted(rows(client, f"SELECT {sql}"))
            assert sorted(stream.take(len(expected))) == expected


def test_a_limit_ends_a_stream(shop, live):
    _, client, *_ = shop
    sql = f"{MINUTE}, count(*) FROM {ORDERS} GROUP BY 1 ORDER BY 1 LIMIT 7 OFFSET 3"
    assert rows(client, f"SELECT STREAM {sql}") == rows(client, f"SELECT {sql}")
    assert len(rows(client, f"SELECT STREAM * FROM (SELECT {sql}) t LIMIT 99")) == 7
    assert rows(client, "SELECT STREAM id FROM orders WHERE false") == []


@pytest.mark.parametrize(
    "rows_of",
    [
        "(WITH c AS MATERIALIZED (TABLE orders) SELECT _partition, _offset FROM c {}) t",
        "(WITH c AS MATERIALIZED (SELECT _partition, _offset FROM orders {}) TABLE c) t",
        "(SELECT _partition, _offset FROM orders {} UNION ALL SELECT _partition + 9, _offset FROM orders) t",
        "(SELECT * FROM orders LIMIT 5000) t {}",
    ],
)
def test_a_join_keeps_the_order_of_each_partition(shop, live, rows_of):
    sql = "SELECT STREAM _partition, _offset FROM " + rows_of.format("JOIN products p ON p.id = product")
    with Follower(shop[0].url, sql) as stream:
        found = stream.take(2500)
    offsets = [int(offset) for partition, offset in found if partition == "1"]
    assert len(offsets) > 100 and offsets == sorted(offsets)


def test_a_client_resumes_from_its_offsets(shop, live):
    gateway, client, *_ = shop
    sql = "_partition, _offset, name FROM orders LEFT JOIN products p ON p.id = product"
    first = rows(client, f"SELECT STREAM {sql} LIMIT 2500")
    last = {str(partition): -1 for partition in range(PARTITIONS)} | {row[0]: row[1] for row in first}
    after = " OR ".join(f"_partition = {partition} AND _offset > {offset}" for partition, offset in last.items())
    expected = rows(client, f"SELECT {sql} ORDER BY 1, 2")
    with Follower(gateway.url, f"SELECT STREAM {sql} WHERE {after}") as stream:
        assert sorted(first + stream.take(len(expected) - len(first)), key=lambda row: row[0]) == expected
        read = rows(
            client, "SELECT source_rows FROM tufa.queries WHERE sql LIKE '%_offset >%' AND sql LIKE 'SELECT ST%'"
        )
        assert int(read[0][0]) < len(expected) - len(first) + 50  # With a few products.


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("count(*) FROM orders", "needs a monotonic key"),
        ("who, count(*) FROM orders GROUP BY 1", "Add tumble(at, interval '1 minute')"),
        (f"{MINUTE}, count(*) FROM untimed GROUP BY 1", "Declare the table's event_time"),
        ("extract(hour FROM at), count(*) FROM orders GROUP BY 1", "needs a monotonic key"),
        ("-extract(epoch FROM at), count(*) FROM orders GROUP BY 1", "needs a monotonic key"),
        ("extract(epoch FROM at) * -1, count(*) FROM orders GROUP BY 1", "needs a monotonic key"),
        ("at + '1 month', count(*) FROM orders GROUP BY 1", "needs a monotonic key"),
        ("at AT TIME ZONE 'Europe/Paris', count(*) FROM orders GROUP BY 1", "needs a monotonic key"),
        ("at + id * interval '1 s', count(*) FROM orders GROUP BY 1", "needs a monotonic key"),
        ("at::text, count(*) FROM orders GROUP BY 1", "needs a monotonic key"),
        (f"count(*) FROM orders GROUP BY ROLLUP ({MINUTE}, who)", "each grouping set"),
        ("DISTINCT who FROM orders", "remember every row"),
        ("id FROM orders ORDER BY id", "no row could ever be first"),
        ("id FROM orders ORDER BY at DESC LIMIT 1", "no row could ever be first"),
        ("sum(amount) OVER (ORDER BY at) FROM orders", "keep ever more"),
        ("row_number() OVER (ORDER BY at) FROM orders", "keep ever more"),
        ("sum(amount) OVER (PARTITION BY who) FROM orders", "OVER on a stream needs"),
        ("lag(id) OVER (PARTITION BY who ORDER BY at) FROM orders", "every partition"),
        ("sum(id) OVER (ORDER BY at ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) FROM orders", "still to come"),
        ("1 FROM orders a JOIN orders b USING (id)", "two streams"),
        ("1 FROM products p LEFT JOIN orders ON p.id = product", "cannot wait for a match"),
        ("1 FROM products p FULL JOIN orders ON p.id = product", "cannot wait for a match"),
        ("1 FROM products WHERE id IN (SELECT product FROM orders)", "subquery cannot read a stream"),
        ("id FROM orders UNION ALL SELECT id FROM products", "only with other streams"),
        (f"count(*) FROM (SELECT * FROM orders LIMIT 5) t GROUP BY {MINUTE}", "LIMIT ends a stream"),
        ("id FROM products", "reads no stream"),
        (f"count(*) FROM (SELECT *, count(*) OVER (PARTITION BY {MINUTE}) FROM orders) t GROUP BY at", "monotonic key"),
    ],
)
def test_what_could_never_emit_or_would_grow_for_ever_is_refused(shop, sql, reason):
    error = failure(shop[1], f"SELECT STREAM {sql}")
    assert error.sqlstate == "0A000"
    assert reason in f"{error.message_primary} {error.message_hint}"


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TEMP VIEW v AS SELECT STREAM * FROM orders",
        "EXPLAIN ANALYZE SELECT STREAM * FROM orders",
        "DECLARE c CURSOR WITH HOLD FOR SELECT STREAM * FROM orders",
    ],
)
def test_nothing_waits_for_the_end_of_a_stream(shop, sql):
    assert failure(shop[1], sql).sqlstate == "0A000"


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("session_end(at, '1 s') FROM orders GROUP BY session(at, '2 s')", "same arguments"),
        ("session(at, '1 s') FROM orders", "only as a key"),
        ("tumble(at, '1 month') FROM orders", "months"),
        ("hop(at, '0 s', '1 s') FROM orders", "positive"),
    ],
)
def test_a_window_that_makes_no_sense_is_an_error(shop, live, sql, words):
    assert words in failure(shop[1], f"SELECT {sql}").message_primary


def test_stream_is_still_a_name(shop):
    client = shop[1]
    named = "FROM (VALUES (1, 2)) t(stream, id)"
    assert rows(client, f"SELECT stream id {named}") == rows(client, f"SELECT stream {named}") == [("1",)]
    assert rows(client, f"SELECT stream * id, stream - id {named}") == [("2", "-1")]
    sql = "SELECT /* é */ STREAM id, nothing FROM orders"
    assert int(failure(client, sql).statement_position) == sql.index("nothing") + 1


def test_tables_are_asked_for_keys_and_hold_no_connection_between_rounds(shop, live):
    gateway, client, *_ = shop
    sql = "SELECT STREAM name FROM orders JOIN products p ON p.id = product WHERE _offset < 100"
    assert "KeyFilter" in plan_of(client, sql)
    with Follower(gateway.url, sql) as stream:
        stream.take(100)
        ((read,),) = rows(client, f"SELECT source_rows FROM tufa.queries WHERE sql = '{sql}'")
        assert int(read) < len(shop[3]) + 1000
        busy = "SELECT sum(connections_in_use) FROM tufa.sources"
        wait_for("idle connections", lambda: rows(client, busy) == [("0",)], 5)
