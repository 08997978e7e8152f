"""What one client may take, and how the gateway stops."""

import contextlib
import functools
import socket

import grpc
import psycopg
import pytest

import servers
import wire
from answers import connect, failure, rows
from calls import CallError, GrpcCall, PostgresCall
from gateway import run_gateway, wait_for


@pytest.fixture(scope="module")
def gateway():
    with run_gateway({}) as gateway:
        yield gateway


@pytest.mark.parametrize(
    ("statement", "most"),
    [
        ("PREPARE p{} AS SELECT 1", 10_000),
        ("DECLARE c{} CURSOR FOR SELECT 1", 1000),
        ("CREATE TEMP VIEW v{} AS SELECT 1", 1000),
        ("SAVEPOINT s{}", 100_000),
    ],
)
def test_a_session_keeps_only_so_much(gateway, statement, most):
    with connect(gateway.url) as db:
        db.execute("BEGIN")
        db.execute(";".join(map(statement.format, range(most))))
        assert failure(db, statement.format(most)).sqlstate == "54000"


def test_a_session_makes_up_only_so_many_settings(gateway):
    with connect(gateway.url) as db:
        sql = "SELECT count(set_config('app.s' || n, 'x', false)) FROM generate_series(1, {}) n"
        assert rows(db, sql.format(900)) == [("900",)]
        assert failure(db, sql.format(1100)).sqlstate == "54000"


def test_a_statement_may_be_only_so_long(gateway):
    with connect(gateway.url) as db:
        assert rows(db, "SELECT 1" + " " * (15 << 20)) == [("1",)]
        assert failure(db, "SELECT 1" + " " * (16 << 20)).sqlstate == "54000"


@pytest.mark.parametrize(
    ("sql", "state"),
    [
        ("SELECT length(repeat('xy', 1 << 29))", "54000"),
        ("SELECT length(repeat('x', 1000000000))", "53200"),
        ("SELECT max(length(repeat('x', 10000000 + n))) FROM generate_series(1, 2048) n", "53200"),
        (
            "SELECT "
            + ", ".join(f"repeat('x', 40000000 + n + {i})" for i in range(99))
            + " FROM generate_series(1, 1) n",
            "53200",
        ),
        ("SELECT cardinality(string_to_array(repeat('x', 50000000), NULL))", "53200"),
        (f"SELECT ARRAY[{'1,' * 900_000}1]", "53200"),
    ],
    ids=["past_any_limit", "one_value", "many_rows", "many_columns", "many_parts", "many_tokens"],
)
def test_huge_values_fail_their_query_alone(api, sql, state):
    with run_gateway({}, memory_limit="16MB") as gateway:
        for call in (functools.partial(GrpcCall, api), PostgresCall):
            with pytest.raises(CallError, match=state):
                call(gateway, sql, {}).finish()
            assert call(gateway, "SELECT length(repeat('x', 30000000))", {}).finish() == [(30_000_000,)]


@pytest.mark.parametrize(
    ("kind", "wrapped", "used"),
    [
        ("jsonb", "jsonb_set('[1]', '{0}', j)", "j = j"),
        ("jsonb", "jsonb_build_object('a', j)", "j @> j"),
        ("jsonb", "jsonb_set('{}', '{a}', j) || '[]'", "jsonb_pretty(j)"),
        ("json", "json_build_array(j)", "json_strip_nulls(j)"),
        ("json", "array_to_json(ARRAY[j])", "to_jsonb(j)"),
    ],
)
def test_json_cannot_be_built_deeper_than_it_can_be_read(gateway, kind, wrapped, used):
    sql = f"""WITH RECURSIVE r(n, j) AS (SELECT 0, (repeat('[', 990) || repeat(']', 990))::{kind}
                                         UNION ALL SELECT n + 1, {wrapped} FROM r WHERE n < 20)
              SELECT {used} FROM r WHERE n = 20"""
    with connect(gateway.url) as db:
        assert failure(db, sql).sqlstate == "54001"


def test_a_long_chain_of_with_queries_is_refused(gateway):
    links = (f"a{n + 1} AS MATERIALIZED (TABLE a{n})" for n in range(20_000))
    with connect(gateway.url) as db:
        assert failure(db, f"WITH a0 AS (SELECT 1), {', '.join(links)} TABLE a20000").sqlstate == "54001"


def test_wide_rows_after_narrow_ones_stream(postgres):
    source = postgres.create_database("widening")
    source.run(
        "CREATE VIEW v AS SELECT repeat('x', CASE WHEN n > 64 THEN 500000 ELSE 1 END) x FROM generate_series(1, 128) n"
    )
    with run_gateway({"s": {"url": source.url}}, memory_limit="8MB", spill_limit="1MB") as gateway:
        call = PostgresCall(gateway, "SELECT sum(length(x)) FROM s.v", {"tufa.pushdown": "off"})
        assert call.finish() == [(64 * 500_001,)]


def test_a_client_that_stops_reading_counts_as_idle(api):
    sql = "SELECT repeat('x', 1000) FROM generate_series(1, 1000000)"
    with run_gateway({}, idle_timeout="1s") as gateway:
        watcher = servers.Postgres(gateway.port)
        for start, user in ((PostgresCall, "anyone"), (functools.partial(GrpcCall, api), "tufa")):
            watcher.url = gateway.url.replace("anyone", user)
            with contextlib.closing(start(gateway, sql, {})):
                for sessions in (2, 1):
                    wait_for(
                        f"{sessions} sessions", lambda n=sessions: len(watcher.run("TABLE pg_stat_activity")) == n, 20
                    )


def test_only_so_many_clients():
    with run_gateway({}, max_clients=2) as gateway, connect(gateway.url) as first:
        with connect(gateway.url), wire.log_in(gateway.port) as third:
            assert third.greeting[-1] == ("E", "FATAL", "53300")
        wait_for("a free place", lambda: rows(first, "SELECT count(*) FROM pg_stat_activity") == [("1",)])
        with connect(gateway.url) as later:
            assert rows(later, "SELECT 1") == [("1",)]


def test_a_login_must_not_dawdle():
    with run_gateway({}, login_timeout="100ms") as gateway, wire.Line(gateway.port, b"\0\0") as line:
        assert line.read_until("Z") == [("E", "FATAL", "57014")]


@pytest.mark.parametrize(
    ("keys", "sql", "state"),
    [
        ({"idle_timeout": "500ms"}, "SET idle_session_timeout = '1h'; SELECT pg_sleep(0.7)", "57P05"),
        ({}, "SET idle_session_timeout = 50", "57P05"),
        ({}, "BEGIN; SET idle_in_transaction_session_timeout = 50", "25P03"),
    ],
)
def test_an_idle_session_is_ended(keys, sql, state):
    with run_gateway({}, **keys) as gateway, wire.log_in(gateway.port) as line:
        assert [kind for kind, *_ in line.ask(wire.query(sql))][-2:] == ["C", "Z"]
        assert line.read_until("Z") == [("E", "FATAL", state)]


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_sigterm_lets_work_finish():
    with (
        run_gateway({}, shutdown_timeout="1h") as gateway,
        wire.log_in(gateway.port) as idle,
        connect(gateway.url) as busy,
    ):
        busy.execute("BEGIN")
        gateway.process.terminate()
        assert idle.read_until("Z") == [("E", "FATAL", "57P01")]
        assert is_closed(gateway.port)
        assert rows(busy, "SELECT 1") == [("1",)]
        busy.execute("COMMIT")
        assert gateway.process.wait(30) == 0


def test_sigterm_does_not_wait_for_an_idle_channel(api):
    with run_gateway({}, shutdown_timeout="1h") as gateway, grpc.insecure_channel(gateway.grpc_address) as channel:
        assert list(api.query_pb2_grpc.QueryServiceStub(channel).Execute(api.query_pb2.ExecuteRequest(sql="SELECT 1")))
        # This one stands for a client that never answers the farewell.
        with socket.create_connection(("127.0.0.1", int(gateway.grpc_address.split(":")[1]))) as silent:
            silent.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0")
            assert silent.recv(1)
            gateway.process.terminate()
            assert gateway.process.wait(15) == 0


def test_sigterm_cancels_what_takes_too_long(api):
    with (
        run_gateway({}, shutdown_timeout="1s") as gateway,
        grpc.insecure_channel(gateway.grpc_address) as channel,
        connect(gateway.url.replace("anyone", "tufa")) as db,  # Without users, that is who gRPC's calls are from.
    ):
        execute = api.query_pb2_grpc.QueryServiceStub(channel).Execute
        short, long = (execute(api.query_pb2.ExecuteRequest(sql=f"SELECT pg_sleep({n})")) for n in (0.3, 600))
        db.execute("BEGIN")
        wait_for("the calls", lambda: rows(db, "SELECT 1 FROM pg_stat_activity WHERE query LIKE '%sleep(600)'"))
        gateway.process.terminate()
        assert list(short)[-1].summary.row_count == 1
        with pytest.raises(psycopg.OperationalError):
            db.execute("SELECT pg_sleep(600)")
        with pytest.raises(grpc.RpcError):
            list(long)
        assert gateway.process.wait(30) == 0
