"""Metrics, probes and the log."""

import contextlib
import json
import re
import signal
import socket

import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from answers import connect, failure, rows
from calls import CallError, GrpcCall, PostgresCall
from gateway import run_gateway, verifier, wait_for
from servers import free_port

HTTP = {"http": "127.0.0.1:0"}


def metrics(gateway):
    """By their names, each followed by its labels' values."""
    families = text_string_to_metric_families(gateway.get("/metrics")[1])
    return {" ".join([each.name, *each.labels.values()]): each.value for family in families for each in family.samples}


def test_metrics_count_queries_errors_sources_and_plans(stock):
    sources = {"s": {"url": stock.url}, '"odd\\"\\n"': {"url": f"postgresql://127.0.0.1:{free_port()}/a"}}
    with run_gateway(sources, **HTTP) as gateway, connect(gateway.url) as client:
        for _ in range(3):
            rows(client, "SELECT n FROM s.numbers")
        for sql in ("SELECT 1 / 0", "SELEC", 'TABLE "odd""\n".t'):
            failure(client, sql)
        found = metrics(gateway)
    expected = {
        "tufa_queries_total done": 3,
        "tufa_queries_total failed": 3,
        "tufa_queries_running": 0,
        "tufa_query_duration_seconds_count": 6,
        "tufa_query_duration_seconds_bucket +Inf": 6,
        "tufa_result_rows_total": 15_000,
        "tufa_errors_total 22": 1,
        "tufa_errors_total 42": 1,
        "tufa_errors_total 08": 1,
        "tufa_errors_total XX": 0,
        "tufa_source_rows_total s": 15_000,
        "tufa_source_failures_total s": 0,
        'tufa_source_failures_total odd"\n': 1,
        "tufa_pool_connections_limit s": 8,
        "tufa_plan_cache_hits_total": 1,
        "tufa_sessions": 1,
    }
    assert {name: found[name] for name in expected} == expected
    assert found["tufa_source_bytes_total s"] > 4 * 15_000
    assert min(found["tufa_plan_cache_bytes"], found["process_resident_memory_bytes"]) > 0


def test_metrics_show_waits_and_spills(stock):
    sources = {"s": {"url": stock.url, "max_connections": 1}}
    with run_gateway(sources, memory_limit="4MB", **HTTP) as gateway, connect(gateway.url) as client:
        holder = PostgresCall(gateway, "TABLE slow", {})
        stock.await_busy()
        waiter = PostgresCall(gateway, "SELECT count(*) FROM numbers", {})
        wait_for("the wait", lambda: metrics(gateway)["tufa_pool_waiting s"] == 1)
        assert [metrics(gateway)[name] for name in ("tufa_queries_running", "tufa_pool_connections_in_use s")] == [2, 1]
        holder.close()
        assert waiter.finish() == [(5000,)]
        rows(
            client,
            "SELECT count(DISTINCT md5(a || ' ' || b)) FROM generate_series(1, 500) a, generate_series(1, 500) b",
        )
        found = metrics(gateway)
    for name in ("pool_waits_total s", "pool_wait_seconds_total s", "spill_files_total", "spill_bytes_total"):
        assert found[f"tufa_{name}"] > 0, name
    assert (found["tufa_spill_used_bytes"], found["tufa_memory_limit_bytes"]) == (0, 4 << 20)


def test_stopping_gateway_is_alive_but_not_ready():
    with run_gateway({"gone": {"url": "sqlite:missing.db"}}, **HTTP) as gateway, connect(gateway.url) as client:
        assert [gateway.get(path)[0] for path in ("/livez", "/readyz?verbose", "/")] == [200, 200, 404]
        client.execute("BEGIN")
        gateway.process.send_signal(signal.SIGTERM)
        wait_for("the drain", lambda: gateway.get("/readyz")[0] == 503)
        assert gateway.get("/livez")[0] == 200
        client.execute("COMMIT")


def test_silent_and_malformed_clients_do_not_keep_a_probe_out():
    with run_gateway({}, **HTTP) as gateway, contextlib.ExitStack() as sockets:

        def answer_to(request):
            client = sockets.enter_context(socket.create_connection(gateway.http_address.split(":"), 30))
            client.sendall(request)
            return request and client.makefile("rb").read()

        for _ in range(200):
            answer_to(b"")
        assert answer_to(b"\x16\x03\x01 nonsense\r\n\r\n").startswith(b"HTTP/1.1 400")
        assert answer_to(b"DELETE /metrics HTTP/1.1\r\n\r\n").startswith(b"HTTP/1.1 405")
        assert answer_to(b"HEAD /livez HTTP/1.0\r\n\r\n").endswith(b"Content-Length: 6\r\n\r\n")
        assert gateway.get("/readyz") == (200, "ready\n")


def entries(gateway, message):
    """Of a log in either format."""

    def read(line):
        if line.startswith("{"):
            return json.loads(line)
        value = r'"(?:[^"\\]|\\.)*"|[\d.]+'
        level, said, fields = re.fullmatch(rf"\S+ (\w+) (.*?)((?: \w+=(?:{value}))*)", line).groups()
        pairs = re.findall(rf" (\w+)=({value})", fields)
        return {"level": level, "message": said} | {name: json.loads(text) for name, text in pairs}

    return [entry for entry in map(read, gateway.log.read_text().splitlines()) if entry["message"].startswith(message)]


@pytest.mark.parametrize("form", ["text", "json"])
def test_audit_has_a_line_for_each_query_and_users_text_stays_text(stock, api, form):
    awkward = '" user="root"\n{"a": 1}\\ \x1b[2J\x85\u2028 {} %v'
    first = f"/* {' ' * 2000} */ SELECT n, '{awkward}' FROM s.numbers WHERE n < 4"
    sources = {"s": {"url": stock.url}, "gone": {"url": "sqlite:missing.db"}}
    with run_gateway(sources, log={"format": form, "audit": True}) as gateway, connect(gateway.url) as client:
        client.execute("SELECT set_config('application_name', %s, false)", ['a" b="c'])
        rows(client, first)
        failure(client, "DROP TABLE s.numbers")
        with pytest.raises(CallError):
            GrpcCall(api, gateway, "TABLE gone.t", {}).finish()
        _, read, refused, failed = entries(gateway, "audit")
        (warning,) = entries(gateway, "request failed")
        assert "\x1b" not in gateway.log.read_text()
    expected = {"query": 2, "user": "anyone", "application": 'a" b="c', "state": "done", "rows": 3, "sql": first}
    assert read.items() >= (expected | {"tables": "s.public.numbers", "source_rows": 3}).items()
    assert (refused["state"], refused["sqlstate"], refused["sql"]) == ("failed", "25006", "DROP TABLE s.numbers")
    assert (warning["level"], warning["query"], failed["query"]) == ("warning", 4, 4)


def test_slow_query_is_logged_at_any_level():
    log = {"slow_query": "1s", "level": "error"}
    with run_gateway({"gone": {"url": "sqlite:missing.db"}}, log=log) as gateway, connect(gateway.url) as client:
        client.execute("SELECT 1")
        failure(client, "TABLE t")
        client.execute("SELECT pg_sleep(1)")
        (slow,) = entries(gateway, "slow query")
        assert (slow["sql"], slow["ms"] >= 1000) == ("SELECT pg_sleep(1)", True)
        assert entries(gateway, "audit") + entries(gateway, "request failed") == []


def test_each_query_of_a_batch_is_audited_with_its_own_text():
    with run_gateway({}, log={"audit": True}) as gateway, connect(gateway.url) as client:
        failure(client, "SELECT 1; SET app.a = 1; EXPLAIN SELECT 2; SELECT 1 / 0; SELECT 3")
        assert [entry["sql"] for entry in entries(gateway, "audit")] == ["SELECT 1", "EXPLAIN SELECT 2", "SELECT 1 / 0"]


def test_name_in_a_failed_login_forges_no_field_and_no_line():
    name = 'x" client="elsewhere"\u2028 info audit'
    with run_gateway({}, users={"ada": {"password": verifier("secret")}}) as gateway:
        with pytest.raises(psycopg.OperationalError):
            psycopg.connect(gateway.url, user=name, password="wrong")
        (entry,) = entries(gateway, "request failed")
        assert (entry["client"][:10], entry["sqlstate"], name in entry["error"]) == ("127.0.0.1:", "28P01", True)
