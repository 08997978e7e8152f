"""SELECT STREAM, against a real Kafka broker."""

import contextlib
import itertools
import json
import random
import signal
import subprocess
import tomllib
from datetime import UTC, datetime, timedelta

import pytest

import samples
from answers import connect, failure, plan_of, rows
from calls import GrpcCall
from follower import Follower
from gateway import TUFA, run_gateway, tufa, verifier, wait_for, write_config

START = datetime(2024, 3, 30, 23, 40, tzinfo=UTC)
COLUMNS = {"id": "integer", "at": "timestamptz", "product": "integer", "who": "text", "amount": "numeric"}
TIMED = {"columns": COLUMNS, "event_time": "at", "lateness": "30s", "idle_timeout": "0s"}
PARTITIONS = 3
topics = (f"topic{number}" for number in itertools.count())

ORDERS = "(SELECT * FROM orders WHERE id >= 0) o"  # Without the messages that only close the last windows.
MINUTE = "tumble(at, '1 minute')"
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


def event(seconds, **fields):
    return {"at": (START + timedelta(seconds=seconds)).isoformat(), **fields}


def shown(seconds):
    return f"{START + timedelta(seconds=seconds):%Y-%m-%d %H:%M:%S}+00"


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


@pytest.fixture
def topic(kafka):
    """Makes a topic, and a gateway that has it as the table t."""
    with contextlib.ExitStack() as stack:

        def start(partitions=1, source=None, gateway=None, **keys):
            kafka.create_topic(name := next(topics), partitions)
            sources = {"k": {"url": kafka.url, "tables": {"t": {"topic": name, **TIMED, **keys}}, **(source or {})}}
            return name, stack.enter_context(run_gateway(sources, **(gateway or {})))

        yield start


COUNTS = f"SELECT STREAM {MINUTE}, count(*) FROM t GROUP BY 1"


def test_a_window_closes_once_every_partition_is_past_its_lateness(kafka, topic):
    name, gateway = topic(2)
    with Follower(gateway.url, COUNTS) as stream:
        kafka.send(name, [event(1), event(500)])
        kafka.send(name, [event(89.999), event(59.999)], 1)
        assert stream.take(0) == []
        kafka.send(name, [event(90)], 1)
        assert stream.take(1) == [(shown(0), "2")]


def test_an_idle_partition_holds_no_window_open(kafka, topic):
    name, gateway = topic(2, idle_timeout="1s", lateness="0s")
    kafka.send(name, [event(1), event(119)])
    with Follower(gateway.url, COUNTS) as stream:
        assert stream.take(2) == [(shown(0), "1"), (shown(60), "1")]


@pytest.mark.parametrize("old_events", [[], [event(-86_400)]])
def test_an_idle_topic_in_a_union_holds_no_window_open(kafka, old_events):
    tables = {name: {**TIMED, "topic": next(topics), "idle_timeout": "1s"} for name in ("busy", "quiet")}
    for table, events in zip(tables.values(), ([event(1), event(99)], old_events), strict=True):
        kafka.create_topic(table["topic"])
        kafka.send(table["topic"], events)
    sql = COUNTS.replace("FROM t", "FROM (TABLE busy UNION ALL TABLE quiet) t")
    with run_gateway({"k": {"url": kafka.url, "tables": tables}}) as gateway, Follower(gateway.url, sql) as stream:
        assert stream.take(len(old_events) + 1)[-1] == (shown(0), "1")


def test_a_topic_that_is_no_stream_is_joined_as_it_is_in_each_round(kafka):
    names, orders = next(topics), next(topics)
    tables = {"t": {"topic": orders, **TIMED}, "names": {"topic": names, "columns": COLUMNS, "stream": False}}
    for name in (names, orders):
        kafka.create_topic(name)
    sql = "SELECT STREAM n.who FROM t JOIN names n USING (id)"
    with run_gateway({"k": {"url": kafka.url, "tables": tables}}) as gateway, Follower(gateway.url, sql) as stream:
        for number, who in enumerate("ab"):
            kafka.send(names, [{"id": number, "who": who}])
            kafka.send(orders, [event(0, id=number)])
            assert stream.take(1) == [(who,)]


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


def test_a_topic_may_have_a_column_named_stream(kafka, topic):
    name, gateway = topic(columns={**COLUMNS, "stream": "integer"})
    kafka.send(name, [event(0, id=1, stream=5)])
    with connect(gateway.url) as client:
        for select, value in (("stream + 1", "6"), ("stream - id", "4"), ("stream s", "5"), ("STREAM id", "1")):
            assert rows(client, f"SELECT {select} FROM t LIMIT 1") == [(value,)]


def test_a_shutdown_does_not_wait_for_a_stream(kafka, topic):
    name, gateway = topic(gateway={"shutdown_timeout": "1h"})
    kafka.send(name, [event(0, id=1)])
    with Follower(gateway.url, "SELECT STREAM id FROM t") as stream:
        stream.take(1)
        gateway.process.terminate()
        assert stream.end().sqlstate == "57P01"
        assert gateway.process.wait(30) == 0


def test_a_new_partition_is_read(kafka, topic):
    name, gateway = topic()
    with Follower(gateway.url, "SELECT STREAM _partition, id FROM t") as stream:
        kafka.send(name, [event(0, id=1)])
        assert stream.take(1) == [("0", "1")]
        kafka.grow_topic(name, 2)
        kafka.send(name, [event(0, id=2)], 1)
        assert stream.take(1) == [("1", "2")]


@pytest.mark.parametrize(("bad", "words"), [(event(5), "offset 2 of partition 0"), (b"{", "malformed"), ({}, "null")])
def test_a_late_or_malformed_message_stops_a_stream_after_the_rows_before(kafka, topic, bad, words):
    name, gateway = topic()
    kafka.send(name, [event(1), event(100), bad, event(900)])
    with Follower(gateway.url, COUNTS) as stream:
        error = stream.end()
        assert stream.rows == [(shown(0), "1")]
        assert error.sqlstate.startswith("22")
        assert words in str(error)
        assert '= "skip"' in error.diag.message_hint


def test_skipped_messages_are_counted_and_reported(kafka, topic, api):
    name, gateway = topic(on_late="skip", on_malformed="skip", gateway={"http": "127.0.0.1:0"})
    kafka.send(name, [event(1), b"[]", event(2, id="x"), event(100), event(5), event(69), event(70), {}, event(900)])
    with Follower(gateway.url, COUNTS) as stream, connect(gateway.url) as client:
        assert stream.take(2) == [(shown(0), "1"), (shown(60), "2")]
        assert stream.hears("2 late messages were left out The first: the message at offset 4")
        assert stream.hears("3 malformed messages were left out")
        found = rows(client, "SELECT late, malformed, rows, state_bytes > 0, watermark FROM tufa.streams")
        assert found == [("2", "3", "2", "t", shown(870))]
    assert 'tufa_source_late_messages_total{source="k"} 2' in gateway.get("/metrics")[1]
    assert "3 malformed messages" in gateway.log.read_text()
    with contextlib.closing(GrpcCall(api, gateway, COUNTS, {})) as call:
        assert next(call.responses).schema.is_stream
        assert "late" in next(each.notice.message for each in call.responses if each.HasField("notice"))


def test_lateness_means_nothing_to_a_stream_that_does_not_wait(kafka, topic):
    name, gateway = topic()
    kafka.send(name, [event(900, id=1), event(0, id=2)])
    with Follower(gateway.url, "SELECT STREAM id FROM t") as stream:
        assert stream.take(2) == [("1",), ("2",)]


def test_state_stays_flat_and_is_given_back(kafka, topic):
    name, gateway = topic(2, gateway={"http": "127.0.0.1:0"})
    for partition in (0, 1):
        kafka.send(name, (event(n / 10, id=n) for n in range(60_000)), partition)
    with connect(gateway.url) as client:
        for sql, count in (
            (f"id FROM t GROUP BY {MINUTE}, id", 59_400),
            ("id FROM t GROUP BY session(at, '1 s'), id", 59_690),
            ("count(*) OVER (ORDER BY at RANGE '1 min' PRECEDING) FROM t", 119_398),
        ):
            with Follower(gateway.url, f"SELECT STREAM {sql}") as stream:
                assert len(stream.take(count)) == count
                ((state,),) = rows(client, "SELECT state_bytes FROM tufa.streams ORDER BY id DESC LIMIT 1")
                assert 0 < int(state) < 400_000
    wait_for("the memory", lambda: "tufa_memory_used_bytes 0\n" in gateway.get("/metrics")[1], 10)


def test_state_past_the_memory_limit_is_an_error(kafka, topic):
    name, gateway = topic(gateway={"memory_limit": "32MB"})
    kafka.send(name, (event(0, who=f"{n:01000}") for n in range(40_000)))
    with Follower(gateway.url, "SELECT STREAM who FROM t ORDER BY at") as stream:
        assert stream.end().sqlstate == "53200"


def test_a_cancel_or_a_closed_connection_frees_a_stream(kafka, topic, api):
    name, gateway = topic(source={"max_streams": 1})
    kafka.send(name, [event(0, id=1)])

    def when_free():
        stream = Follower(gateway.url, "SELECT STREAM id FROM t")
        stream.read(lambda: stream.rows)
        return stream.connection.close() if stream.error else stream

    with when_free() as stream, connect(gateway.url) as client:
        assert failure(client, "SELECT STREAM id FROM t").sqlstate == "53300"
        stream.connection.cancel()
        assert stream.end().sqlstate == "57014"
    with wait_for("a place", when_free, 10) as stream:
        assert stream.rows == [("1",)]
    with wait_for("a place", when_free, 10) as stream:
        assert stream.rows == [("1",)]


def test_rows_come_as_they_are_sent_over_grpc_copy_and_cursors(kafka, topic, api):
    name, gateway = topic()
    sql = "SELECT STREAM id FROM t"
    with contextlib.ExitStack() as stack:
        call = stack.enter_context(contextlib.closing(GrpcCall(api, gateway, sql, {})))
        cursor, copier = (stack.enter_context(contextlib.closing(connect(gateway.url))) for _ in range(2))
        cursor.execute(f"BEGIN; DECLARE c CURSOR FOR {sql}")
        copier.pgconn.exec_(f"COPY ({sql}) TO STDOUT".encode())
        assert next(call.responses).schema.is_stream
        for number in range(3):
            kafka.send(name, [event(0, id=number)])
            assert list(next(call.responses).batch.columns[0].ints) == [number]
            assert bytes(copier.pgconn.get_copy_data(0)[1]) == f"{number}\n".encode()
            assert cursor.execute("FETCH 1 FROM c", binary=True).fetchall() == [(number,)]


def test_a_stream_takes_parameters(kafka, topic):
    name, gateway = topic()
    kafka.send(name, [event(n * 60, id=n) for n in range(9)])
    sql = "SELECT STREAM max(id) FROM t WHERE id > %s GROUP BY tumble(at, %s) LIMIT %s"
    with connect(gateway.url) as client:
        for _ in range(4):
            assert client.execute(sql, [1, timedelta(minutes=2), 2], prepare=True).fetchall() == [(3,), (5,)]


@pytest.mark.parametrize("is_remote", [False, True])
@pytest.mark.parametrize(
    ("form", "lines"),
    [("csv", ["id", "1", "2"]), ("json", ['{"id": 1}', '{"id": 2}']), ("table", [" id", "----", "  1", "  2"])],
)
def test_the_command_line_prints_rows_as_they_come(kafka, topic, is_remote, form, lines):
    name, gateway = topic(on_malformed="skip")
    where = ["--server", gateway.grpc_address] if is_remote else ["--config", gateway.config]
    command = [TUFA, "query", *where, "--format", form, "SELECT STREAM id FROM t"]
    kafka.send(name, [event(0, id=1)])
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert [process.stdout.readline().rstrip() for _ in lines[:-1]] == lines[:-1]
            kafka.send(name, [b"?", event(0, id=2)])
            assert process.stdout.readline().rstrip() == lines[-1]
            assert "1 malformed message was left out" in process.stderr.readline()
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130


def test_a_stream_is_not_translated(topic):
    _, gateway = topic()
    done = tufa("translate", "--dialect", "postgres", "--config", gateway.config, "SELECT STREAM * FROM t")
    assert "translating a stream" in done.stderr


def test_a_stream_that_would_miss_expired_messages_fails(kafka, topic):
    name, gateway = topic()
    kafka.send(name, [event(0, id=n) for n in range(5)])
    kafka.expire(name, 0, 3)
    with connect(gateway.url) as client:
        assert "no longer has offset 2" in failure(client, "SELECT STREAM id FROM t WHERE _offset > 1").message_primary
        assert rows(client, "SELECT STREAM id FROM t WHERE _offset > 2 LIMIT 1") == [("3",)]
        assert rows(client, "SELECT id FROM t WHERE _offset > 1") == [("3",), ("4",)]


def test_a_deleted_topic_ends_its_stream(kafka, topic):
    name, gateway = topic()
    kafka.send(name, [event(0, id=1)])
    with Follower(gateway.url, "SELECT STREAM id FROM t") as stream:
        stream.take(1)
        kafka.admin.delete_topics([name])[name].result()
        assert name in str(stream.end())


def test_a_reload_ends_only_a_stream_that_has_lost_its_grants(kafka, topic):
    def users(**grants):
        return {"root": {"password": password, "admin": True}, "ann": {"password": password, "grants": grants}}

    def reload(**keys):
        sources = {"k": {"url": kafka.url, "tables": {"t": {"topic": name, **TIMED}}}}
        write_config(gateway.config, sources, **keys)
        gateway.process.send_signal(signal.SIGHUP)

    password = verifier("pw")
    name, gateway = topic(gateway={"users": users(k={"t": True})})
    with Follower(gateway.url.replace("anyone", "ann:pw"), "SELECT STREAM id FROM t") as stream:
        kafka.send(name, [event(0, id=1)])
        stream.take(1)
        reload(users=users(k={"t": True}), views={"v": "SELECT 1"})
        wait_for("the reload", lambda: "reloaded" in gateway.log.read_text())
        kafka.send(name, [event(0, id=2)])
        assert stream.take(1) == [("2",)]
        reload(users=users())
        assert "grants" in str(stream.end())


def test_a_stream_finds_the_polygon_of_each_point(kafka, topic):
    zones = "SELECT n AS zone, ST_MakeEnvelope(n, 0, n + 1, 1, 4326) AS area FROM generate_series(1, 9) n"
    name, gateway = topic(columns={**COLUMNS, "place": "geometry"}, gateway={"views": {"zones": zones}})
    kafka.send(name, [event(0, place={"type": "Point", "coordinates": [x, 0.5]}) for x in (7.5, 20, 2.5)])
    with connect(gateway.url) as client:
        sql = "SELECT STREAM zone FROM t LEFT JOIN zones ON ST_Contains(area, place) LIMIT 3"
        assert rows(client, sql) == [("7",), (None,), ("2",)]


def test_the_samples_in_the_docs(kafka, postgres):
    crm = postgres.create_database("customers")
    crm.run("CREATE TABLE customers AS SELECT 7 AS id, 'NO' AS country")
    kafka.create_topic("clicks")
    kafka.send("clicks", [event(seconds, customer_id=7, amount=2) for seconds in (0, 1, 99)])
    (config,) = samples.marked("kafka://")
    sources = tomllib.loads(config.replace("kafka://broker1:9092", kafka.url))["sources"]
    with run_gateway({**sources, "crm": {"url": crm.url}}) as gateway, connect(gateway.url) as client:
        tumbling, sliding = (rows(client, f"{sql} LIMIT 1") for sql in samples.marked("SELECT STREAM"))
        assert (tumbling, sliding) == ([(shown(60), "NO", "2", "4")], [(shown(0), "7", "2")])
        assert len(rows(client, *samples.marked("tufa.streams"))) == 2


def test_a_stream_follows_a_partition_to_its_new_leader(kafka, tmp_path):
    sources = {"k": {"url": kafka.url, "tables": {"t": {"topic": "replicated", **TIMED}}}}
    with kafka.with_second_broker(tmp_path) as second, run_gateway(sources) as gateway:
        kafka.create_replicated_topic("replicated", [[1, 2], [2, 1]])
        with Follower(gateway.url, COUNTS) as stream:
            for partition in (0, 1):
                kafka.send("replicated", [event(-1), event(30)], partition)
            assert stream.take(1) == [(shown(-60), "2")]
            assert kafka.admin.list_topics("replicated").topics["replicated"].partitions[1].leader == 2
            second.crash()
            for partition in (0, 1):
                kafka.send("replicated", [event(31), event(90)], partition)
            assert stream.take(1) == [(shown(0), "4")]
        with connect(gateway.url) as client:
            assert rows(client, "SELECT count(*) FROM t") == [("8",)]


def test_an_outage_closes_no_window_and_ends_a_stream_only_after_its_timeout(kafka, topic):
    name, gateway = topic(idle_timeout="4s", lateness="0s")
    other, impatient = topic(source={"outage_timeout": "1s"})
    with Follower(gateway.url, COUNTS) as stream, Follower(impatient.url, "SELECT STREAM id FROM t") as short:
        kafka.send(other, [json.dumps(event(0, id=1)).encode()])
        short.take(1)
        kafka.send(name, [event(-1), event(59.9)])
        assert stream.take(1) == [(shown(-60), "1")]
        kafka.crash()
        try:
            assert short.end().sqlstate == "08006"
            with connect(gateway.url) as client:
                assert failure(client, "SELECT * FROM t").sqlstate.startswith("08")
        finally:
            kafka.start()
        kafka.send(name, [event(59.95)])
        assert stream.take(1) == [(shown(0), "2")]
        assert stream.hears("answers again")
