"""Statements that come again and again: their plans are cached, and Postgres keeps the short ones prepared."""

import concurrent.futures
import datetime
import decimal
import itertools
import time

import psycopg
import pytest

import servers
from answers import connect, failure, rows
from gateway import run_gateway, verifier, wait_for
from relay import Relay

OFTEN = 12  # Enough runs for a statement to be cached, and then to become a habit.
numbers = itertools.count()


@pytest.fixture
def database(postgres):
    made = postgres.create_database(f"reuse{next(numbers)}")
    made.run(
        "CREATE TABLE t (id integer PRIMARY KEY, word text NOT NULL UNIQUE, day date, price numeric(6,2))",
        "INSERT INTO t SELECT n, 'w' || n, date '2024-01-01' + n, n / 4.0 FROM generate_series(1, 3000) n",
        "ALTER TABLE t SET (autovacuum_enabled = off)",
        "ANALYZE t",
    )
    return made


@pytest.fixture
def relay(database):
    with Relay(database.port) as line:
        yield line


@pytest.fixture
def source(database, relay):
    return {"url": servers.Postgres(relay.port, database.name).url}


@pytest.fixture
def gateway(source):
    with run_gateway({"pg": source}) as running:
        yield running


@pytest.fixture
def client(source):
    """Habits belong to a connection, and with room for a second one, a quick next query may open it."""
    with run_gateway({"pg": {**source, "max_connections": 1}}) as running, connect(running.url) as connection:
        yield connection


def outcome(connection, sql, *values):
    try:
        return connection.execute(sql, values).fetchall()
    except psycopg.Error as error:
        return error.sqlstate


def make_a_habit(client, sql, value):
    answers = [outcome(client, sql, value) for _ in range(OFTEN)]
    assert answers == answers[:1] * OFTEN
    return answers[0]


@pytest.mark.parametrize(
    ("test", "value_of"),
    [
        ("id = %s", int),
        ("id = %s::bigint", int),
        ("%s + 0 = id", int),
        ("word = %s", "w{}".format),
        ("day = %s", lambda n: datetime.date(2024, 1, 1) + datetime.timedelta(n)),
    ],
)
def test_a_lookup_takes_one_round_trip_whatever_its_key(client, relay, test, value_of):
    sql = f"SELECT id FROM t WHERE {test}"
    make_a_habit(client, sql, value_of(1))
    before = relay.requests
    for n in range(2, 22):
        assert outcome(client, sql, value_of(n)) == [(n,)]
    assert outcome(client, sql, value_of(9999)) == []
    assert relay.requests - before == 21


@pytest.mark.parametrize(
    ("sql", "values"),
    [
        ("SELECT word FROM t WHERE id = %s::bigint", [1, 2**40, None, -(2**40), 7]),
        ("SELECT count(*) FROM t WHERE id < %s::bigint", [5, 2**40, -(2**40), None]),
        ("SELECT word FROM t WHERE id = 100 / %s", [1, 0, 50, None]),
        ("SELECT word FROM t WHERE id = 1 AND id / %s > 0", [1, 0, 2]),
        ("SELECT word FROM t WHERE id = 1 AND %s > 0", [1, 0, None, 2]),
        ("SELECT id FROM t WHERE word = %s", ["w1", "w1' OR 'a' = 'a", "", "W1", "w2\\", "w" * 10_000, "w3"]),
        ("SELECT id FROM t WHERE word LIKE %s ORDER BY 1", ["w1", "w299_", "w%", "w\\", "%77"]),
        ("SELECT id FROM t WHERE id = ANY (%s) ORDER BY 1", [[1], [2, 3], [4, None]]),
        ("SELECT id FROM t ORDER BY id LIMIT %s", [1, 3, 0, -1, None]),
        ("SELECT id FROM t WHERE id <= %s ORDER BY id", [1, 3000, 2]),
        ("SELECT id, price * %s FROM t WHERE id = 2", [decimal.Decimal(x) for x in ("1", "1.00", "NaN", "Infinity")]),
        ("SELECT id FROM t WHERE id = %s", [decimal.Decimal(x) for x in ("1", "1.5", "2.0")]),
        ("SELECT a.word FROM t a JOIN t b ON b.id = a.id WHERE a.id = %s", [1, 2, 0]),
        ("SELECT upper(word) FROM t WHERE id = %s", [1, 2, 0]),
    ],
)
def test_a_reused_plan_is_right_for_each_value(client, database, sql, values):
    with connect(database.url) as direct:
        for value in [values[0]] * OFTEN + values + values:
            assert repr(outcome(client, sql, value)) == repr(outcome(direct, sql, value)), value


@pytest.mark.parametrize(
    "change",
    [
        "ANALYZE t",
        "ALTER TABLE t ALTER price TYPE integer",
        "ALTER TABLE t ADD more integer DEFAULT 4",
        "ALTER TABLE t DROP CONSTRAINT t_word_key; INSERT INTO t SELECT -id, word, day, price FROM t",
        "CREATE TABLE child () INHERITS (t); INSERT INTO child TABLE t",
        """CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
           UPDATE t SET word = upper(word); ALTER TABLE t ALTER word TYPE text COLLATE blind""",
        "ALTER TABLE t RENAME TO old; CREATE TABLE t AS SELECT 'w7'::text AS word, 'new' AS price",
        "DROP TABLE t",
    ],
)
@pytest.mark.parametrize("outputs", ["*", "DISTINCT word, price"])
def test_a_habit_sees_a_change_to_its_table_at_once(client, database, change, outputs):
    sql = f"SELECT {outputs} FROM t WHERE word = %s"
    assert len(make_a_habit(client, sql, "w7")) == 1
    database.run(change)
    with connect(database.url) as direct:
        expected = outcome(direct, sql.replace("%s", '%s COLLATE "C"'), "w7")
    found = make_a_habit(client, sql, "w7")
    assert repr(sorted(found)) == repr(sorted(expected))


def test_a_habit_outlives_its_connection(client, relay):
    sql = "SELECT word FROM t WHERE id = %s"
    make_a_habit(client, sql, 1)
    relay.cut()
    assert make_a_habit(client, sql, 2) == [("w2",)]


def test_a_habit_that_hangs_times_out_and_is_stopped(gateway, database):
    sql = "SELECT word FROM t WHERE id = %s"
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    with connect(gateway.url, "-c statement_timeout=500ms") as client, connect(database.url) as locker:
        make_a_habit(client, sql, 1)
        with locker.transaction():
            locker.execute("LOCK t")
            assert outcome(client, sql, 1) == "57014"
            wait_for("the statement to end", lambda: database.run(waiting) == [(0,)], 10)
        assert outcome(client, sql, 2) == [("w2",)]


def test_a_connection_keeps_only_so_many_habits(client, database):
    database.run("CREATE VIEW kept AS SELECT count(*) AS n FROM pg_prepared_statements")
    for n in range(80):
        assert make_a_habit(client, f"SELECT id + {n} FROM t WHERE id = %s", 1) == [(n + 1,)]
    assert 100 < int(rows(client, "SELECT n FROM kept")[0][0]) < 140


def test_no_result_is_cached(client, database):
    for n in range(OFTEN):
        database.run(f"UPDATE t SET price = {n} WHERE id = 1")
        assert rows(client, "SELECT price FROM t WHERE id = 1") == [(f"{n}.00",)]


@pytest.mark.parametrize(
    "value", ["now()", "'now'::timestamptz", "statement_timestamp()", "random()", "current_setting('app.round')"]
)
def test_what_differs_between_statements_is_not_kept(client, value):
    answers = set()
    for n in range(OFTEN):
        client.execute(f"SET app.round = {n}")
        answers.update(rows(client, f"SELECT {value} FROM t WHERE id = 1"))
    assert len(answers) == OFTEN


def test_a_plan_is_for_one_search_path_zone_and_set_of_views(database, postgres):
    other = postgres.create_database(f"{database.name}_other")
    other.run("CREATE TABLE t AS SELECT 1 AS id, 'other'::text AS word")
    sql = "SELECT word, timestamptz '2024-01-01 00:00Z'::text FROM t WHERE id = 1"
    with run_gateway({"a": {"url": database.url}, "b": {"url": other.url}}) as gateway, connect(gateway.url) as client:
        for change, expected in [
            ("SELECT", ("w1", "2024-01-01 00:00:00+00")),
            ("SET search_path = b", ("other", "2024-01-01 00:00:00+00")),
            ("SET TimeZone = 'Asia/Tokyo'", ("other", "2024-01-01 09:00:00+09")),
            ("CREATE TEMP VIEW t AS SELECT 1 AS id, 'view' AS word", ("view", "2024-01-01 09:00:00+09")),
        ]:
            client.execute(change)
            assert [rows(client, sql) for _ in range(OFTEN)] == [[expected]] * OFTEN


def test_a_plan_ends_with_the_catalog_that_it_was_made_from(database, postgres):
    first = postgres.create_database(f"{database.name}_first")
    sources = {"a": {"url": first.url, "catalog_ttl": "300ms"}, "b": {"url": database.url}}
    with run_gateway(sources) as gateway, connect(gateway.url) as client:
        assert make_a_habit(client, "SELECT word FROM t WHERE id = %s", 1) == [("w1",)]
        first.run("CREATE TABLE t AS SELECT 1 AS id, 'nearer'::text AS word")
        time.sleep(0.35)
        assert outcome(client, "SELECT word FROM t WHERE id = %s", 1) == [("nearer",)]


def test_one_user_never_gets_the_plan_of_another(database):
    users = {"ada": {"password": verifier("a"), "admin": True}, "bob": {"password": verifier("b")}}
    with run_gateway({"pg": {"url": database.url}}, users=users) as gateway:
        with connect(gateway.url.replace("anyone", "ada:a")) as ada:
            assert [rows(ada, "SELECT count(*) FROM t") for _ in range(OFTEN)] == [[("3000",)]] * OFTEN
        with connect(gateway.url.replace("anyone", "bob:b")) as bob:
            assert failure(bob, "SELECT count(*) FROM t").sqlstate == "42P01"


def test_many_clients_share_plans_while_the_table_is_analysed(gateway, database):
    def look_up(first):
        with connect(gateway.url) as client:
            for n in range(first, first + 100):
                assert outcome(client, "SELECT word FROM t WHERE id = %s::int", n) == [(f"w{n}",)]
                assert rows(client, "SELECT upper(word) FROM t WHERE id = 5") == [("W5",)]

    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        runs = [pool.submit(look_up, 200 * n + 1) for n in range(12)]
        while not all(run.done() for run in runs):
            database.run("ANALYZE t")
        for run in runs:
            run.result()
