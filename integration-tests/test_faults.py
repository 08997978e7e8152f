"""Sources and clients that misbehave, over gRPC and over the Postgres protocol alike."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import servers
import wire
from answers import connect, failure
from calls import CallError, GrpcCall, PostgresCall
from gateway import run_gateway, wait_for
from relay import Relay

RUNNING = {
    "my": "SELECT id FROM information_schema.processlist WHERE info LIKE '%`{}`%' AND id <> connection_id()",
    "pg": """SELECT pid FROM pg_stat_activity
             WHERE query LIKE '%"{}"%' AND state = 'active' AND pid <> pg_backend_pid()""",
}
KILL = {"my": "KILL QUERY {}", "pg": "SELECT pg_terminate_backend({})"}
SLEEP = {"my": "SLEEP(600)", "pg": "pg_sleep(600)::text"}
COUNT = "SELECT count(*) FROM s.numbers a JOIN s.numbers b USING (n)"


@pytest.fixture(scope="module", params=RUNNING)
def source(request, mysql, pytestconfig):
    """A server of its own, since it gets restarted."""
    kind = request.param
    with servers.run_mysql(pytestconfig.option.mysqld) if kind == "my" else servers.run_postgres() as server:
        database = server.create_database("faulty")
        database.kind, database.restart = kind, server.restart
        database.run(
            "CREATE TABLE numbers (n integer PRIMARY KEY)",
            f"INSERT INTO numbers VALUES {', '.join(f'({n})' for n in range(1000))}",
            "CREATE VIEW endless AS SELECT a.n + b.n + c.n AS n FROM numbers a, numbers b, numbers c",
            f"CREATE VIEW slow AS SELECT n, {SLEEP[kind]} AS x FROM numbers",
            """CREATE VIEW fails_late AS SELECT a.n, (SELECT 1 UNION SELECT 1 + floor(a.n * b.n / 998001)) AS bad
               FROM numbers a, numbers b WHERE b.n > 979""",
        )
        yield database


@pytest.fixture
def relay(source):
    with Relay(source.port) as relay:
        yield relay


@pytest.fixture(params=["grpc", "postgres"])
def call(request, api, source, relay):
    """Starts a query. Whatever the test does, the gateway must then hold no session and still answer."""
    url = source.url.replace(str(source.port), str(relay.port))
    sources = {"s": {"url": url, "max_connections": 2}, "direct": {"url": source.url}}
    with run_gateway(sources, shutdown_timeout="0s") as gateway, contextlib.ExitStack() as calls:

        def start(sql, **settings):
            arguments = gateway, sql, {name.replace("tufa_", "tufa."): value for name, value in settings.items()}
            made = GrpcCall(api, *arguments) if request.param == "grpc" else PostgresCall(*arguments)
            return calls.enter_context(contextlib.closing(made))

        yield start
        sessions = "SELECT count(*) FROM pg_stat_activity"
        wait_for("the other sessions to end", lambda: start(sessions).finish() == [(1,)], 10)
        assert start(COUNT).finish() == [(1000,)]


def await_start(source, view):
    return wait_for("the source to start", lambda: source.run(RUNNING[source.kind].format(view)), 10)[0][0]


def await_stop(source, view):
    wait_for("the source to stop", lambda: not source.run(RUNNING[source.kind].format(view)), 10)


def test_error_after_many_rows(call):
    with pytest.raises(CallError, match='21000 .*source "s"'):
        call("SELECT * FROM s.fails_late").finish()


def test_error_that_mysql_does_not_list(mysql):
    source = mysql.create_database("unlisted")
    source.run(
        "CREATE TABLE t (n integer PRIMARY KEY)",
        f"INSERT INTO t VALUES {', '.join(f'({n})' for n in range(1000))}",
        "CREATE VIEW warns_then_fails AS SELECT 1 / (n - n) AS a, (SELECT 1 UNION SELECT 1 + n DIV 999) AS b FROM t",
        "SET GLOBAL max_error_count = 0",
    )
    try:
        with run_gateway({"s": {"url": source.url}}) as gateway, pytest.raises(CallError, match='source "s"'):
            PostgresCall(gateway, "TABLE s.warns_then_fails", {}).finish()
    finally:
        source.run("SET GLOBAL max_error_count = DEFAULT")


@pytest.fixture
def reading(call, relay):
    """A query with no end. Rows have come from the source, so it is past being tried again."""
    started = call("SELECT n FROM s.endless WHERE random() < 0", statement_timeout="60s")
    wait_for("rows", lambda: relay.received > 12_000_000)
    return started


def test_query_killed_at_the_source(reading, source):
    source.run(KILL[source.kind].format(await_start(source, "endless")))
    with pytest.raises(CallError, match='source "s"'):
        reading.finish()


def test_connection_cut_in_mid_stream(call, relay):
    relay.bytes_left = 500_000
    with pytest.raises(CallError, match='08006 .*source "s"'):
        call("SELECT n FROM s.endless").finish()


def test_source_restarts_under_a_query(reading, source):
    source.restart()
    with pytest.raises(CallError, match='source "s"'):
        reading.finish()


def test_stale_connections_are_replaced(call, relay):
    for _ in range(3):
        assert call(COUNT).finish() == [(1000,)]
        relay.cut()


def test_source_that_was_down_at_the_start_joins(call, relay):
    relay.is_down = True
    with pytest.raises(CallError, match='08001 .*source "s"'):
        call(COUNT).finish()
    relay.is_down = False


@pytest.mark.parametrize("view", ["slow", "endless"])
def test_cancel_reaches_the_source(call, source, view):
    reading = call(f"SELECT * FROM s.{view}")
    await_start(source, view)
    reading.cancel()
    await_stop(source, view)
    with pytest.raises(CallError, match="57014"):
        reading.finish()


def test_a_vanished_client_frees_the_source(call, source):
    reading = call("SELECT * FROM s.slow")
    await_start(source, "slow")
    reading.close()
    await_stop(source, "slow")


def test_a_satisfied_limit_stops_the_source(call, source):
    assert len(call("SELECT n FROM s.endless LIMIT 3", tufa_pushdown="off").finish()) == 3
    await_stop(source, "endless")


@pytest.mark.parametrize("ending", ["ROLLBACK", "SET statement_timeout = 200; SELECT *, pg_sleep(1) FROM s.stalls"])
def test_rows_left_unread_stop_postgres(postgres, ending):
    """It has sent all that it has, so it would not notice a closed connection."""
    postgres.run("""CREATE OR REPLACE VIEW stalls AS
                    SELECT repeat('x', 100) AS x FROM generate_series(1, 30000) UNION ALL SELECT pg_sleep(600)::text""")
    with run_gateway({"s": {"url": postgres.url}}) as gateway, connect(gateway.url) as db:
        for _ in range(4):
            db.execute("BEGIN; DECLARE c CURSOR FOR TABLE s.stalls; FETCH 1 c")
            time.sleep(0.2)
            with contextlib.suppress(psycopg.errors.QueryCanceled):
                db.execute(ending)
            db.execute("ROLLBACK")
        wait_for("the source to stop", lambda: not postgres.run(RUNNING["pg"].format("stalls")), 10)


def test_a_line_that_hangs_gives_up_its_place(source, relay):
    url = source.url.replace(str(source.port), str(relay.port))
    with run_gateway({"s": {"url": url, "max_connections": 1}}) as gateway:
        assert PostgresCall(gateway, COUNT, {}).finish() == [(1000,)]
        relay.go_deaf()
        with pytest.raises(CallError, match="57014"):
            PostgresCall(gateway, COUNT, {"statement_timeout": "200ms"}).finish()
        assert PostgresCall(gateway, COUNT, {}).finish() == [(1000,)]
        relay.cut()


# The second read of s waits for the keys of the other side.
WAITS_FOR_KEYS = """SELECT n FROM s.numbers UNION ALL
                    SELECT n FROM s.numbers JOIN ({} LIMIT 2) few USING (n)"""


@pytest.fixture
def narrow(source):
    sources = {"s": {"url": source.url, "max_connections": 1, "wait_timeout": "3s"}, "other": {"url": source.url}}
    source.run("ANALYZE TABLE numbers" if source.kind == "my" else "ANALYZE numbers")
    with run_gateway(sources) as gateway, connect(gateway.url) as db:
        yield db, servers.Postgres(gateway.port)


def test_a_cursor_that_waits_for_keys_does_not_starve_the_pool(narrow):
    db, others = narrow
    db.execute(f"BEGIN; DECLARE c CURSOR FOR {WAITS_FOR_KEYS.format('SELECT n FROM other.numbers')}; FETCH 1 c")
    assert others.run(COUNT) == [(1000,)]
    assert failure(db, "FETCH ALL c").sqlstate == "53300"


def test_a_snapshot_ends_with_a_query_that_times_out(narrow, source):
    db, others = narrow
    db.execute("SET statement_timeout = 500")
    sql = WAITS_FOR_KEYS.format("SELECT length(x::text) AS n FROM other.slow")
    assert failure(db, sql).sqlstate == "57014"
    source.run("INSERT INTO numbers VALUES (1000)")
    try:
        assert others.run(COUNT) == [(1001,)]
    finally:
        source.run("DELETE FROM numbers WHERE n = 1000")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT max(strpos(repeat('a', 1000000), repeat('a', 3000) || n)) FROM generate_series(1, 2048) n",
        "SELECT repeat('a', 3000000) LIKE '%' || repeat('a', 100000) || '_b%'",
        r"SELECT repeat('a', 100000) || 'bc' ~ '^(.*)(.*)(.*)\3\2\1(.)\4$'",
    ],
    ids=["rows", "like", "regex"],
)
def test_a_timeout_reaches_into_a_function(sql):
    """Each would take minutes."""
    with run_gateway({}) as gateway, wire.log_in(gateway.port, statement_timeout="100") as line:
        assert ("E", "ERROR", "57014") in line.ask(wire.query(sql))


def test_a_paused_client_outlives_the_write_timeout(mysql):
    source = mysql.create_database("paused")
    source.run("CREATE TABLE t (n integer)", f"INSERT INTO t VALUES {', '.join(f'({n})' for n in range(250))}")
    source.run("CREATE VIEW wide AS SELECT repeat('x', 1000) AS x FROM t a, t b", "SET GLOBAL net_write_timeout = 1")
    try:
        with run_gateway({"s": {"url": source.url}}) as gateway, connect(gateway.url) as db:
            db.execute("BEGIN; DECLARE c NO SCROLL CURSOR FOR TABLE s.wide; FETCH 1 c")
            time.sleep(3)
            assert source.run(RUNNING["my"].format("wide"))
            assert db.execute("MOVE ALL c").rowcount == 250 * 250 - 1
    finally:
        source.run("SET GLOBAL net_write_timeout = DEFAULT")


def test_a_hung_source_times_out_and_spares_the_others(call, relay):
    assert call(COUNT).finish() == [(1000,)]
    relay.flowing.clear()
    stuck = [call(COUNT, statement_timeout="500ms") for _ in range(6)]
    assert call("SELECT count(*) FROM direct.numbers").finish() == [(1000,)]
    for each in stuck:
        with pytest.raises(CallError, match="57014"):
            each.finish()
    relay.flowing.set()


def test_a_cancel_never_hits_the_next_query(call):
    def ask(number):
        running = call(COUNT, tufa_pushdown="off")
        if number % 2 == 0:
            return running.finish()
        running.cancel()
        with contextlib.suppress(CallError):
            assert running.finish() == [(1000,)]
        return [(1000,)]

    with ThreadPoolExecutor(4) as clients:
        assert list(clients.map(ask, range(100))) == [[(1000,)]] * 100


def test_a_changed_table_is_planned_again(call, source):
    for kind, value in (("integer", 10), ("varchar(9)", "1.5kg")):
        source.run("DROP TABLE IF EXISTS changing", f"CREATE TABLE changing (v {kind})")
        source.insert("changing", [(value,)])
        assert call("SELECT v FROM s.changing").finish() == [(value,)]
    source.run("DROP TABLE changing")
    with pytest.raises(CallError, match="42P01"):
        call("SELECT v FROM s.changing").finish()


def test_a_broken_copy_from_postgres_is_an_error(postgres):
    source = postgres.create_database("copied")
    source.run("CREATE TABLE t AS SELECT n, md5(n::text) FROM generate_series(1, 200000) n", "ANALYZE t")
    copying = "SELECT pid FROM pg_stat_activity WHERE state = 'active' AND query LIKE '/* tufa%COPY (%'"
    with (
        Relay(source.port) as relay,
        run_gateway({"s": {"url": servers.Postgres(relay.port, source.name).url}}) as gateway,
        connect(gateway.url) as client,
    ):
        assert failure(client, "SELECT 1 / (n - 190000) FROM t").sqlstate == "22012"
        for relay.bytes_left in (1000, 100_000, 9_000_000):
            assert failure(client, "TABLE t").sqlstate == "08006"
        relay.bytes_left = None
        for stop in ("pg_cancel_backend", "pg_terminate_backend"):
            client.execute("BEGIN; DECLARE c CURSOR FOR SELECT a.* FROM t a, t b WHERE b.n < 9; FETCH 1 c")
            assert source.run(f"SELECT {stop}(pid) FROM ({copying}) running") == [(True,)]
            assert 'source "s"' in failure(client, "MOVE ALL c").message_primary
            client.execute("ROLLBACK")
        assert client.execute("TABLE t").rowcount == 200_000


def test_many_queries_spill_at_once():
    sql = "SELECT count(*) FROM (SELECT md5(n::text) FROM generate_series(1, 60000) n GROUP BY 1 ORDER BY 1 OFFSET 1) s"
    with run_gateway({}, memory_limit="32MB") as gateway, ThreadPoolExecutor(12) as clients:
        assert list(clients.map(servers.Postgres(gateway.port).run, [sql] * 12)) == [[(59999,)]] * 12


def test_work_larger_than_memory_spills(api):
    many = "(SELECT md5(n::text) AS k FROM generate_series(1, 200000) n)"
    with run_gateway({}, memory_limit="4MB") as gateway:
        sql = f"SELECT count(DISTINCT k) FROM {many} a JOIN {many} b USING (k)"
        assert GrpcCall(api, gateway, sql, {}).finish() == [(200_000,)]
        with pytest.raises(CallError, match="53200"):
            GrpcCall(api, gateway, f"SELECT length(string_agg(k, '')) FROM {many} a", {}).finish()
