"""Reaching sources as they are set up in production: with passwords, TLS, few rights, poolers and few connections."""

import contextlib
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

import servers
from certificates import Authority
from gateway import TUFA, run_gateway, wait_for

TABLE = ("CREATE TABLE t (id int PRIMARY KEY, name varchar(9))", "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
TWO_READS = "SELECT a.name, b.name FROM s.t a JOIN s.t b ON md5(a.name) < md5(b.name) AND random() < 2"


@pytest.fixture(scope="module")
def guarded_mysql(mysql, pytestconfig, authority):
    certificate, key = authority.issue("localhost")
    options = f"--ssl-ca={authority.certificate} --ssl-cert={certificate} --ssl-key={key}"
    with servers.run_mysql(pytestconfig.option.mysqld, options=options) as server:
        server.create_database("d").run(
            *TABLE,
            "CREATE USER reader@'127.0.0.1' IDENTIFIED BY 'secret' REQUIRE SSL",
            "CREATE USER carded@'127.0.0.1' IDENTIFIED BY 'secret' REQUIRE X509",
            "GRANT SELECT ON d.t TO reader@'127.0.0.1', carded@'127.0.0.1'",
            "SET GLOBAL read_only = 1",
        )
        yield server


@pytest.fixture(scope="module")
def guarded_postgres(authority):
    with servers.run_postgres() as server:
        data = Path(server.run("SHOW data_directory")[0][0])
        for file, name in zip(authority.issue("localhost"), ("server.crt", "server.key"), strict=True):
            shutil.copy(file, data / name)
            shutil.chown(data / name, data.owner())
        (data / "pg_hba.conf").write_text("host all postgres all trust\nhostssl all reader all scram-sha-256\n")
        server.create_database("d").run(
            *TABLE,
            "CREATE USER reader PASSWORD 'secret'",
            "GRANT SELECT ON t TO reader",
            "ALTER SYSTEM SET ssl = on",
            "SELECT pg_reload_conf()",
        )
        wait_for("TLS", lambda: server.run("SHOW ssl") == [("on",)])
        yield server


@pytest.fixture(params=["mysql", "postgres"])
def url(request, guarded_mysql, guarded_postgres, authority):
    def make(login="reader:secret", host="localhost", trusted=authority.certificate):
        if request.param == "mysql":
            return f"mysql://{login}@{host}:{guarded_mysql.port}/d?ssl-ca={trusted}"
        return f"postgresql://{login}@{host}:{guarded_postgres.port}/d?sslmode=verify-full&sslrootcert={trusted}"

    return make


@contextlib.contextmanager
def through(url, **keys):
    with run_gateway({"s": {"url": url, **keys}}) as gateway:
        yield servers.Postgres(gateway.port)


def refusal(tufa, sql=TWO_READS):
    with pytest.raises(psycopg.Error) as raised:
        tufa.run(sql)
    assert 'source "s"' in str(raised.value)
    return raised.value


def test_select_is_the_only_right_needed(url):
    with through(url()) as tufa:
        assert tufa.run(TWO_READS) == [("a", "b")]
        assert tufa.run("SELECT table_name FROM information_schema.tables WHERE table_schema = 's'") == [("t",)]


def test_certificate_of_another_authority_is_refused(url, tmp_path):
    with through(url(trusted=Authority(tmp_path).certificate)) as tufa:
        assert "certificate" in str(refusal(tufa)).lower()


def test_certificate_of_another_host_is_refused(url):
    with through(url(host="127.0.0.1")) as tufa:
        assert "certificate" in str(refusal(tufa)).lower()


def test_mysql_can_encrypt_without_verifying(guarded_mysql):
    with through(f"mysql://reader:secret@127.0.0.1:{guarded_mysql.port}/d?ssl-mode=REQUIRED") as tufa:
        assert tufa.run(TWO_READS) == [("a", "b")]


def test_mysql_is_shown_a_client_certificate(guarded_mysql, authority):
    certificate, key = authority.issue("carded")
    url = f"mysql://carded:secret@localhost:{guarded_mysql.port}/d?ssl-ca={authority.certificate}"
    with through(url) as tufa:
        assert "Access denied" in str(refusal(tufa))
    with through(f"{url}&ssl-cert={certificate}&ssl-key={key}") as tufa:
        assert tufa.run(TWO_READS) == [("a", "b")]


@pytest.mark.parametrize("mode", ["REQUIRED", "VERIFY_IDENTITY"])
def test_mysql_without_tls_is_refused_when_tls_is_asked_for(mysql, pytestconfig, mode):
    without_tls = "--tls-version=" if mysql.flavor == "mysql" else "--skip-ssl"
    with (
        servers.run_mysql(pytestconfig.option.mysqld, options=without_tls) as server,
        through(f"{server.url}?ssl-mode={mode}") as tufa,
    ):
        assert "SSL" in str(refusal(tufa, "SELECT count(*) FROM s.db"))


def test_refused_password_is_not_tried_again_until_its_file_changes(url, tmp_path):
    file = tmp_path / "password"
    file.write_text("mistaken\n")
    with through(url(login="reader"), password_file=str(file)) as tufa:
        refusal(tufa)
        error = refusal(tufa)
        assert error.sqlstate == "08001"
        assert "only every 30 seconds" in str(error)
        assert "mistaken" not in str(error)
        file.write_text("secret\n")
        assert tufa.run(TWO_READS) == [("a", "b")]


@pytest.mark.parametrize("login", ["reader:secret", "reader:secretly%20wrong", "reader:secret%zz", "reader:secret@/?"])
@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_a_password_shows_nowhere(url, login, host):
    try:
        with run_gateway({"s": {"url": url(login, host)}}) as gateway:
            commands = [
                ["query", sql] for sql in (TWO_READS, f"EXPLAIN ANALYZE {TWO_READS}", "TABLE pg_class", "SHOW ALL")
            ]
            runs = [
                subprocess.run([TUFA, name, "--server", gateway.grpc_address, what], capture_output=True, text=True)
                for name, what in (*commands, ["admin", "adapters"])
            ]
            said = "".join(run.stdout + run.stderr for run in runs) + gateway.log.read_text()
    except RuntimeError as refused_config:
        said = str(refused_config)
    assert "sources.s.url" in said or "(s)" in said
    assert "secret" not in said


def test_a_standby_is_a_source():
    with servers.run_postgres() as primary:
        primary.run(*TABLE)
        with servers.run_replica(primary) as replica, through(replica.url) as tufa:
            assert replica.run("SELECT pg_is_in_recovery()") == [(True,)]
            assert tufa.run(TWO_READS) == [("a", "b")]


def test_pgbouncer_in_transaction_mode_is_a_source(postgres):
    behind = postgres.create_database("pooled")
    behind.run(*TABLE)
    with servers.run_pgbouncer(behind) as front, through(front.url) as tufa, ThreadPoolExecutor(4) as clients:
        queries = [TWO_READS, "SELECT name FROM s.t WHERE id = 2"] * 20
        assert list(clients.map(tufa.run, queries)) == [[("a", "b")], [("b",)]] * 20
        # Whoever has the server's connection next finds it as it was.
        assert front.run("SHOW default_transaction_read_only") == [("off",)]
        assert front.run("SELECT count(*) FROM pg_prepared_statements") == [(0,)]


@pytest.mark.parametrize(
    ("keys", "reason"), [({"max_waiting": 0}, "0 queries are waiting"), ({"wait_timeout": "100ms"}, "after 100 ms")]
)
def test_the_wait_for_a_connection_is_bounded(postgres, keys, reason):
    source = postgres.create_database(f"busy_{next(iter(keys))}")
    source.run("CREATE VIEW held AS SELECT pg_advisory_xact_lock_shared(1)::text AS nothing", *TABLE)
    with through(source.url, max_connections=1, **keys) as tufa, ThreadPoolExecutor(1) as other:
        with source.connect() as holder:
            holder.execute("SELECT pg_advisory_lock(1)")
            first = other.submit(tufa.run, "SELECT * FROM s.held")
            wait_for("the first query", lambda: source.run("SELECT 1 FROM pg_locks WHERE NOT granted"))
            error = refusal(tufa)
        assert (error.sqlstate, first.result()) == ("53300", [("",)])
        assert reason in str(error)
        assert tufa.run(TWO_READS) == [("a", "b")]
