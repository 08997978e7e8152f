"""`tufa admin`, AdminService and the schema tufa; and `tufa check`."""

import contextlib
import json
import os

import grpc
import psycopg
import pytest

from answers import connect, failure, rows
from calls import CallError, GrpcCall, PostgresCall, open_channel
from gateway import run_gateway, tufa, verifier, wait_for, write_config
from servers import Sqlite, free_port


@pytest.fixture(scope="module")
def shop(mysql):
    database = mysql.create_database("administered")
    database.run("CREATE TABLE items (id int PRIMARY KEY, price decimal(8, 2) COMMENT 'In euros') COMMENT 'For sale'")
    return database


@pytest.fixture(scope="module")
def gateway(stock, shop):
    sources = {"s": stock.url, "shop": shop.url, "gone": f"postgresql://127.0.0.1:{free_port()}/a"}
    with run_gateway({name: {"url": url} for name, url in sources.items()}) as running:
        yield running


@pytest.fixture
def client(gateway):
    with connect(gateway.url) as connection:
        yield connection


def listed(gateway, *words, **options):
    run = gateway.admin(*words, "--format=json", **options)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def entry_for(gateway, sql, state):
    def find():
        return [query for query in listed(gateway, "queries") if (query["sql"], query["state"]) == (sql, state)]

    return wait_for(f"{sql} to be {state}", find, 20)[0]


def test_sources(gateway, client):
    stock, shop, gone = listed(gateway, "sources")
    assert (stock["version"][:14], stock["convention"], stock["health"]) == ("PostgreSQL 15.", "Postgres(s)", "up")
    assert shop["version"].startswith(("MariaDB 10.11.", "MySQL 8.4."))
    assert (gone["version"], gone["health"][:6]) == (None, "down: ")
    assert rows(client, "SELECT name, health, server_version, 'join' = ANY (capabilities) FROM tufa.sources") == [
        ("s", "up", stock["version"], "t"),
        ("shop", "up", shop["version"], "t"),
        ("gone", "down", None, "t"),
    ]
    assert rows(client, "SELECT url_schemes FROM tufa.tufa.adapters WHERE name = 'mysql'") == [("{mysql,mariadb}",)]


def test_tables_and_columns(gateway, client):
    run = gateway.admin("tables", "--format=csv")
    assert (run.returncode, 'warning: source "gone"' in run.stderr) == (0, True)
    assert {"s,numbers,table,5000,", "shop,items,table,0,For sale"} <= set(run.stdout.splitlines())
    assert rows(client, "SELECT name, kind FROM tufa.tables WHERE source = 's' ORDER BY 1") == [
        ("endless", "view"),
        ("numbers", "table"),
        ("slow", "view"),
    ]
    assert [list(column.values())[2:] for column in listed(gateway, "columns", "shop", "items")] == [
        ["id", "integer", False, None],
        ["price", "numeric(8,2)", True, "In euros"],
    ]
    assert rows(client, "SELECT * FROM tufa.columns WHERE name = 'price'") == [
        ("shop", "items", "2", "price", "numeric(8,2)", "t", "In euros")
    ]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("tables nowhere", 1, "The sources are s, shop, gone."),
        ("tables gone", 3, 'source "gone"'),
        ("columns shop nothing", 1, 'there is no table "nothing"'),
        ("refresh gone", 3, 'source "gone"'),
        ("cancel 987654", 1, "query 987654 is not running"),
    ],
)
def test_refusal_names_its_cause(gateway, words, status, message):
    run = gateway.admin(*words.split())
    assert (run.returncode, message in run.stderr) == (status, True), run.stderr


def test_refresh(gateway, client, shop):
    columns = "SELECT count(*) FROM tufa.columns WHERE source = 'shop'"
    assert rows(client, columns) == [("2",)]
    shop.run("ALTER TABLE items ADD a int")
    assert rows(client, columns) == [("2",)]
    assert gateway.admin("refresh", "shop").stdout == 'source "shop" has 1 table\n'
    assert rows(client, columns) == [("3",)]
    shop.run("ALTER TABLE items DROP a")
    assert rows(client, "SELECT tufa_refresh('shop')") + rows(client, columns) == [("1",), ("2",)]


@pytest.mark.parametrize("protocol", ["grpc", "postgres"])
def test_running_query_shows_its_progress_and_can_be_cancelled(gateway, client, stock, api, protocol):
    sql = f"SELECT n AS {protocol} FROM s.endless WHERE random() < 0"
    arguments = gateway, sql, {"application_name": "report"}
    call = GrpcCall(api, *arguments) if protocol == "grpc" else PostgresCall(*arguments)
    query = entry_for(gateway, sql, "running")
    assert (query["application"], query["client"][:10]) == ("report", "127.0.0.1:")
    wait_for("more rows", lambda: entry_for(gateway, sql, "running")["source_rows"] > query["source_rows"])
    assert [each["id"] for each in listed(gateway, "queries", "--running")] == [query["id"]]
    assert listed(gateway, "sources")[0]["connections"] == "1 of 8"
    if protocol == "grpc":
        assert gateway.admin("cancel", query["id"]).returncode == 0
    else:
        assert rows(client, f"SELECT tufa_cancel_query({query['id']})") == [("t",)]
    with pytest.raises(CallError, match="57014"):
        call.finish()
    stock.await_idle()
    assert entry_for(gateway, sql, "cancelled")["sqlstate"] == "57014"


def test_cancel_ends_a_query_whose_client_is_not_reading(gateway, client, stock, api):
    declare = "DECLARE idle CURSOR FOR TABLE s.endless"
    client.execute(f"BEGIN; {declare}; FETCH 1 FROM idle")
    with contextlib.closing(GrpcCall(api, gateway, "TABLE s.endless", {})):
        for sql in (declare, "TABLE s.endless"):
            assert gateway.admin("cancel", entry_for(gateway, sql, "paused")["id"]).returncode == 0
            entry_for(gateway, sql, "cancelled")
        stock.await_idle()
        wait_for("the call to end", lambda: "TABLE s.endless" not in str(queries_over_grpc(gateway)))
    assert failure(client, "FETCH 1 FROM idle").sqlstate == "57014"


def queries_over_grpc(gateway):
    with psycopg.connect(gateway.url, user="tufa") as as_grpc:
        return rows(as_grpc, "SELECT query FROM pg_stat_activity")


def test_each_statement_ends_once_in_the_state_that_it_came_to(client):
    rows(client, "SELECT n, random() FROM s.numbers")
    for sql in ("SELEC 1", "DELETE FROM s.numbers", "SELECT 1 / (5000 - n) FROM generate_series(1, 5000) n"):
        failure(client, sql)
    with pytest.raises(psycopg.Error):
        client.execute("SELECT nothing, %s", [1])
    client.execute("BEGIN")
    client.execute("DECLARE c CURSOR FOR TABLE s.numbers")
    client.execute("FETCH 1 FROM c")
    assert rows(client, "SELECT state FROM tufa.queries WHERE sql LIKE 'DECLARE c %'") == [("paused",)]
    client.execute("COMMIT")
    client.execute("EXPLAIN SELECT 1")
    own = """SELECT left(sql, 9), state, sqlstate FROM tufa.queries
             WHERE pid = pg_backend_pid() AND sql NOT LIKE '%tufa.queries%' ORDER BY id"""
    assert rows(client, own) == [
        ("SELECT n,", "done", None),
        ("SELEC 1", "failed", "42601"),
        ("DELETE FR", "failed", "25006"),
        ("SELECT 1 ", "failed", "22012"),
        ("SELECT no", "failed", "42703"),
        ("DECLARE c", "closed", None),
        ("EXPLAIN S", "done", None),
    ]
    figures = (
        "SELECT rows, source_rows, elapsed > '0', started <= now() FROM tufa.queries WHERE sql LIKE 'SELECT n, r%'"
    )
    assert rows(client, figures) == [("5000", "5000", "t", "t")]


def test_only_the_last_thousand_are_kept(client):
    for n in range(1100):
        rows(client, f"SELECT {n}")
    kept = [sql for (sql,) in rows(client, "SELECT sql FROM tufa.queries WHERE state = 'done'")]
    assert kept == [f"SELECT {n}" for n in range(1099, 99, -1)]


def test_progress_comes_only_on_request(gateway, api):
    with open_channel(gateway) as channel:

        def parts(**fields):
            request = api.query_pb2.ExecuteRequest(sql="SELECT pg_sleep(1)", **fields)
            return [part.WhichOneof("part") for part in api.query_pb2_grpc.QueryServiceStub(channel).Execute(request)]

        assert parts() == ["schema", "batch", "summary"]
        assert list(dict.fromkeys(parts(progress_milliseconds=100))) == ["progress", "schema", "batch", "summary"]


def test_admin_calls_work_when_there_are_too_many_clients(api):
    with run_gateway({}, max_clients=1) as full, connect(full.url), open_channel(full) as channel:
        assert listed(full, "queries") == []
        with pytest.raises(grpc.RpcError) as raised:
            api.admin_pb2_grpc.AdminServiceStub(channel).CancelQuery(api.admin_pb2.CancelQueryRequest(query_id=1))
        assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_user_who_is_no_admin_has_only_their_own(stock):
    password = {"password": verifier("secret")}
    grants = {"s": {"numbers": ["n"]}, "public": {"few": True}}
    users = {"ada": password | {"grants": grants}, "boss": password | {"admin": True}}
    environment = {"env": os.environ | {"TUFA_PASSWORD": "secret"}}
    with (
        run_gateway(
            {"s": {"url": stock.url}}, {"few": "SELECT word FROM numbers WHERE random() < 0"}, users
        ) as gateway,
        psycopg.connect(gateway.url, user="ada", password="secret", autocommit=True) as ada,
        psycopg.connect(gateway.url, user="boss", password="secret", autocommit=True) as boss,
    ):
        rows(ada, "TABLE few")
        traffic = "SELECT source_rows FROM tufa.queries WHERE sql = 'TABLE few'"
        assert rows(ada, traffic) + rows(boss, traffic) == [("0",), ("5000",)]
        assert rows(ada, "SELECT table_name, name FROM tufa.columns") == [("numbers", "n")]

        boss.execute("BEGIN; DECLARE c CURSOR FOR TABLE numbers; FETCH 1 FROM c")
        (cursor,) = listed(gateway, "--user=boss", "queries", "--running", **environment)
        assert rows(ada, "SELECT DISTINCT user_name FROM tufa.queries") == [("ada",)]
        assert {query["user_name"] for query in listed(gateway, "--user=ada", "queries", **environment)} == {"ada"}
        assert rows(ada, f"SELECT tufa_cancel_query({cursor['id']})") == [("f",)]
        assert "is not running" in gateway.admin("--user=ada", "cancel", cursor["id"], **environment).stderr
        assert len(rows(boss, "FETCH ALL FROM c")) == 4999

        for sql in ("TABLE tufa.sources", "SELECT tufa_refresh('s')", "SELECT pg_reload_conf()"):
            assert failure(ada, sql).sqlstate == "42501"
        for words in ("sources", "tables", "refresh s", "reload"):
            assert "42501" in gateway.admin("--user=ada", *words.split(), **environment).stderr
        assert gateway.admin("queries").returncode == 3


def test_source_named_tufa_keeps_its_name(tmp_path):
    database = Sqlite(tmp_path / "a.db")
    database.run("CREATE TABLE queries (own integer)")
    for name in ("tufa", "Tufa"):
        assert tufa("query", "--format=csv", f"--source={name}={database.url}", "TABLE tufa.queries").stdout == "own\n"


def check(tmp_path, *tables, options=(), **keys):
    write_config(tmp_path / "tufa.toml", *tables, **keys)
    run = tufa("check", "--config=tufa.toml", *options, cwd=tmp_path)
    return run.returncode, run.stdout + run.stderr


def test_check_passes_a_good_config(tmp_path, stock, shop):
    users = {"ada": {"password": verifier("a"), "grants": {"s": {"numbers": ["n"], "*": True}}}}
    status, said = check(tmp_path, {"s": {"url": stock.url}, "shop": {"url": shop.url}}, {"v": "TABLE items"}, users)
    assert (status, [line.split()[0] for line in said.splitlines()]) == (0, ["ok"] * 4), said


def test_check_tries_every_source_and_says_what_to_mend(tmp_path, stock, shop):
    stock.run("CREATE USER outsider")
    urls = {
        "down": f"postgresql://127.0.0.1:{free_port()}/a",
        "refused": shop.url.replace("root@", "root:hunter2@"),
        "missing": "sqlite:missing.db",
        "shut": stock.url.replace("postgres@", "outsider@"),
    }
    sources = {name: {"url": url} for name, url in urls.items()} | {"empty": {"url": stock.url, "schema": "none"}}
    status, said = check(tmp_path, sources)
    assert (status, said.count("FAILED"), "hunter2" in said) == (3, 3, False)
    for advice in ("listen_addresses", "password_file", "SQLite file", "not read endless, numbers", "shows no tables"):
        assert advice in said
    assert check(tmp_path, sources, options=["--offline"])[0] == 0


def test_check_finds_names_that_the_source_lacks(tmp_path, stock):
    grants = {"s": {"*": True, "slo": False, "numbers": ["wrd"], "nowhere": {"t": True}}}
    users = {"ada": {"password": verifier("a"), "grants": grants}}
    status, said = check(tmp_path, {"s": {"url": stock.url}}, {"v": "SELECT nothing FROM numbers"}, users)
    assert (status, said.count("FAILED")) == (2, 4), said
    for part in ('no table "slo"', 'Did you mean "word"?', 'no schema "nowhere"', 'view "v": column "nothing"'):
        assert part in said


def test_check_finds_listeners_that_share_an_address(tmp_path):
    status, said = check(tmp_path, {}, grpc="127.0.0.1:1", http="127.0.0.1:1")
    assert (status, "two listeners have the address 127.0.0.1:1" in said) == (2, True)
