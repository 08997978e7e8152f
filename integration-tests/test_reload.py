"""Reading the config file again, under sessions and queries that are open."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from answers import connect, failure, rows
from certificates import Authority
from gateway import run_gateway, tufa, verifier, wait_for, write_config
from servers import Sqlite


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Sources a and b, each of whose table t has its name."""
    made = {name: Sqlite(tmp_path_factory.mktemp(name) / "db") for name in "ab"}
    for name, database in made.items():
        database.run(f"CREATE TABLE t AS SELECT '{name}' AS name, 1 AS secret")
    return {name: {"url": database.url} for name, database in made.items()}


def hang_up(gateway):
    """Returns the line that the log has for it."""

    def outcomes():
        return [line for line in gateway.log.read_text().splitlines() if "reloaded: " in line]

    before = len(outcomes())
    gateway.process.send_signal(signal.SIGHUP)
    return wait_for("the reload", lambda: outcomes()[before:])[0]


def reload(gateway, *tables, **keys):
    write_config(gateway.config, *tables, **keys)
    assert "info reloaded: " in (outcome := hang_up(gateway)), outcome


def test_open_sessions_see_sources_and_views_come_change_and_go(files):
    with run_gateway({"x": files["a"]}, {"v": "SELECT 1"}) as gateway, connect(gateway.url) as client:

        def names():  # Often enough for its plan to be cached.
            return {client.execute("SELECT name, v.* FROM t, v", prepare=True).fetchone() for _ in range(4)}

        client.prepare_threshold = 0
        assert names() == {("a", 1)}
        write_config(gateway.config, {"x": files["b"], "y": files["a"]}, {"v": "SELECT 2"})
        changes = ['source "x" is changed', 'source "y" is added', 'view "v" is changed']
        assert gateway.admin("reload").stdout.splitlines() == changes
        assert names() == {("b", 2)}
        write_config(gateway.config, {"y": files["a"]}, {"v": "SELECT 2"})
        assert rows(client, "SELECT pg_reload_conf()") == [("t",)]
        assert (names(), failure(client, "TABLE x.t").sqlstate) == ({("a", 2)}, "42P01")
        assert gateway.admin("reload").stdout == "nothing has changed\n"


def test_only_a_default_search_path_follows_and_not_within_a_transaction(files):
    with run_gateway({"a": files["a"]}) as gateway, connect(gateway.url) as plain, connect(gateway.url) as chosen:
        plain.execute("BEGIN")
        chosen.execute("SET search_path = a")
        reload(gateway, {"b": files["b"], "a": files["a"]})
        assert [rows(client, "SELECT name FROM t") for client in (plain, chosen)] == [[("a",)]] * 2
        plain.execute("COMMIT")
        chosen.execute("RESET search_path")
        assert [rows(client, "SHOW search_path") for client in (plain, chosen)] == [[("b, a",)]] * 2


def test_running_query_outlives_its_source_and_the_old_connections_close(stock):
    def connections():
        own = "datname = current_database() AND application_name = 'tufa' AND backend_type = 'client backend'"
        return {pid for (pid,) in stock.run(f"SELECT pid FROM pg_stat_activity WHERE {own}")}

    sources = {"s": {"url": stock.url}}
    with run_gateway(sources) as gateway, connect(gateway.url) as client:
        client.execute("BEGIN; DECLARE c CURSOR FOR TABLE endless; FETCH 1 FROM c")
        reading = connections()
        rows(client, "SELECT count(*) FROM numbers")
        both = connections()
        reload(gateway, sources, {"v": "SELECT 1"})
        assert (len(both), connections()) == (2, both)
        reload(gateway, {})
        wait_for("the idle one to close", lambda: connections() == reading)
        client.execute("MOVE 999998 FROM c")
        assert rows(client, "FETCH 1 FROM c") == [("1000000",)]
        client.execute("COMMIT")
        wait_for("the other to close", lambda: not connections())


def test_queries_are_right_throughout_many_reloads(stock):
    def sources(size):
        return {"s": {"url": stock.url, "max_connections": size}}

    with run_gateway(sources(1)) as gateway, ThreadPoolExecutor() as pool:
        is_over = threading.Event()

        def ask():
            with connect(gateway.url) as client:
                answers = []
                while not is_over.is_set() or not answers:
                    answers += rows(client, "SELECT word FROM numbers WHERE n = 7")
                    answers += rows(client, "SELECT max(name) FROM tufa.columns, tufa.queries")
                return set(answers)

        clients = [pool.submit(ask) for _ in range(4)]
        try:
            for size in range(2, 30):
                reload(gateway, sources(size))
        finally:
            is_over.set()
        assert [client.result() for client in clients] == [{("w7",), ("x",)}] * 4


def test_open_sessions_heed_changes_to_users(files):
    def log_in(user, password):
        return psycopg.connect(gateway.url, user=user, password=password, autocommit=True)

    def ada(password, table):
        return {"ada": {"password": verifier(password), "grants": {"a": {"t": table}}}}

    with run_gateway(files) as gateway, connect(gateway.url) as anonymous:
        reload(gateway, files, users=ada("old", True))
        with pytest.raises(psycopg.OperationalError, match="now asks for a login"):
            anonymous.execute("TABLE a.t")
        with log_in("ada", "old") as session:
            shown = "SELECT count(*) FROM tufa.columns"
            assert [rows(session, "TABLE t") + rows(session, shown) for _ in range(3)] == [[("a", "1"), ("2",)]] * 3
            reload(gateway, files, users=ada("new", ["name"]))
            assert rows(session, "TABLE t") + rows(session, shown) == [("a",), ("1",)]
            with pytest.raises(psycopg.OperationalError, match="authentication failed"):
                log_in("ada", "old")
            for password, status in (("old", 3), ("new", 0)):
                environment = os.environ | {"TUFA_PASSWORD": password}
                assert gateway.admin("--user=ada", "queries", env=environment).returncode == status
            reload(gateway, files, users={"bo": {"password": verifier("x")}})
            with pytest.raises(psycopg.OperationalError, match='user "ada" has been removed'):
                session.execute("TABLE t")
            assert anonymous.closed and session.closed


def test_new_connections_get_the_new_certificate_on_both_listeners(tmp_path_factory):
    old, new = (Authority(tmp_path_factory.mktemp(name)) for name in ("old", "new"))

    def tls(authority):
        return dict(zip(("certificate", "key"), map(str, authority.issue("localhost")), strict=True))

    def open_with(authority):
        return psycopg.connect(gateway.url, host="localhost", sslmode="verify-full", sslrootcert=authority.certificate)

    def is_trusted_by(authority):
        server = gateway.grpc_address.replace("127.0.0.1", "localhost")
        over_grpc = tufa("query", "--server", server, "--tls-ca", authority.certificate, "SELECT 1").returncode == 0
        try:
            open_with(authority).close()
        except psycopg.OperationalError:
            return over_grpc, False
        return over_grpc, True

    with run_gateway({}, tls=(first := tls(old))) as gateway, open_with(old) as session:
        write_config(gateway.config, {}, tls=tls(new) | {"key": first["key"]})
        assert "not reloaded: server.tls.key cannot be used" in hang_up(gateway)
        assert (is_trusted_by(old), is_trusted_by(new)) == ((True, True), (False, False))
        reload(gateway, {}, tls=tls(new))
        assert (is_trusted_by(old), is_trusted_by(new)) == ((False, False), (True, True))
        assert rows(session, "SELECT 1") == [("1",)]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"views": {"v": "SELEC"}}, "views.v: syntax error"),
        ({"grcp": "1"}, "tufa.toml:5: server.grcp: unknown key"),
        ({"memory_limit": "1GB"}, "server.memory_limit cannot change without a restart"),
        ({"postgres": "127.0.0.1:1"}, "server.postgres cannot change without a restart"),
    ],
)
def test_bad_file_changes_nothing_and_says_why(files, keys, reason):
    with run_gateway({"x": files["a"]}, http="127.0.0.1:0") as gateway, connect(gateway.url) as client:
        write_config(gateway.config, {"x": files["b"]}, http="127.0.0.1:0", **keys)
        run = gateway.admin("reload")
        assert run.returncode == 2
        assert all(reason in said for said in (run.stderr, hang_up(gateway)))
        assert reason in failure(client, "SELECT pg_reload_conf()").message_primary
        assert rows(client, "SELECT name FROM t") == [("a",)]
        assert "tufa_last_reload_successful 0" in gateway.get("/metrics")[1]


def test_nothing_is_kept_past_a_revocation(files):
    def ada(*sources):
        return {"ada": {"password": secret, "grants": dict.fromkeys(sources, True)}}

    secret = verifier("secret")
    with (
        run_gateway(files, users=ada("a", "b")) as gateway,
        psycopg.connect(gateway.url, user="ada", password="secret", autocommit=True) as session,
    ):
        session.execute("BEGIN; DECLARE c CURSOR FOR TABLE b.t")
        reload(gateway, files, users=ada("a"))
        assert failure(session, "FETCH ALL FROM c").sqlstate == "42P01"
        session.execute("ROLLBACK")
        reload(gateway, files, log={"audit": True})
        with pytest.raises(psycopg.OperationalError, match="has been removed"):
            session.execute("TABLE b.t")
        assert 'sql="TABLE b.t"' in gateway.log.read_text()
