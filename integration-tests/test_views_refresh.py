"""The life of a materialized view: filling, refreshing, growing stale, and who may use it."""

import contextlib
import json
import signal
import threading

import pytest

import star
from answers import ask, connect, failure, plan_of, rows
from calls import login_header, open_channel
from gateway import run_gateway, tufa, verifier, wait_for, write_config
from relay import Relay

COUNT = "SELECT count(*) FROM ticks"


@pytest.fixture(scope="module", autouse=True)
def tables(federation):
    star.load(federation)


@pytest.fixture
def pg(federation):
    """With a table of three rows."""
    federation.sources["pg"].run(
        "DROP TABLE IF EXISTS ticks CASCADE",
        "CREATE TABLE ticks (n int, word text)",
        "INSERT INTO ticks VALUES (1), (2), (3)",
    )
    return federation.sources["pg"]


def by_hand(query, **keys):
    return {"v": {"query": query, "refresh": "manual", **keys}}


def test_each_way_to_refresh(federation, pg):
    with star.viewing(federation, by_hand(COUNT)) as viewed:
        ways = [
            lambda: viewed.client.execute("REFRESH MATERIALIZED VIEW v").statusmessage == "REFRESH MATERIALIZED VIEW",
            lambda: viewed.client.execute("REFRESH MATERIALIZED VIEW CONCURRENTLY public.V"),
            lambda: viewed.gateway.admin("refresh-view", "v").stdout == 'view "v" has 1 row\n',
        ]
        for count, refresh in enumerate(ways, 3):
            pg.run("INSERT INTO ticks VALUES (0)")
            for _ in range(3):  # By then its plan is cached.
                assert (viewed.rows(COUNT), rows(viewed.unviewed, COUNT)) == ([(str(count),)], [(str(count + 1),)])
            assert refresh()
            assert viewed.rows(COUNT) == viewed.rows("TABLE v") == [(str(count + 1),)]
        viewed.client.execute("REFRESH MATERIALIZED VIEW v WITH NO DATA")
        assert (viewed.status("v", "state"), viewed.views_for(COUNT), viewed.rows("TABLE v")) == ("empty", [], [("6",)])
        assert failure(viewed.client, "REFRESH MATERIALIZED VIEW vv").message_hint == 'Did you mean "v"?'
        assert failure(viewed.client, "REFRESH MATERIALIZED VIEW pg.v").sqlstate == "25006"


def test_refresh_on_an_interval(federation, pg):
    with star.viewing(federation, {"v": {"query": COUNT, "refresh": "100ms"}}) as viewed:
        pg.run("INSERT INTO ticks VALUES (0)")
        wait_for("a refresh", lambda: viewed.rows(COUNT) == [("4",)])
        assert viewed.views_for(COUNT) == ["v"]


def test_failed_refresh_keeps_the_old_rows(federation, pg):
    sql = "SELECT sum(6 / n) FROM ticks"
    with star.viewing(federation, by_hand(sql), http="127.0.0.1:0") as viewed:
        pg.run("INSERT INTO ticks VALUES (0)")
        error = failure(viewed.client, "REFRESH MATERIALIZED VIEW v")
        assert (error.sqlstate, error.message_primary.startswith('materialized view "v": ')) == ("22012", True)
        assert (viewed.rows(sql), viewed.status("v", "state")) == ([("11",)], "fresh")
        assert "division by zero" in json.loads(viewed.gateway.admin("views", "--format", "json").stdout)[0]["error"]
        page = viewed.gateway.get("/metrics")[1]
        assert 'tufa_view_fresh{view="v"} 1\n' in page and 'tufa_view_refresh_failures_total{view="v"} 0\n' not in page
        pg.run("UPDATE ticks SET n = 1 WHERE n = 0")
        wait_for("another try", lambda: viewed.rows(sql) == [("17",)])
        wait_for("its end", lambda: viewed.status("v", "error") is None)


def test_readers_see_one_filling_or_the_next(federation, pg):
    pg.run("TRUNCATE ticks", "INSERT INTO ticks SELECT 0 FROM generate_series(1, 10000)")
    with star.viewing(federation, by_hand("SELECT n FROM ticks")) as viewed, connect(viewed.gateway.url) as admin:

        def change():
            for _ in range(15):
                pg.run("UPDATE ticks SET n = n + 1")
                admin.execute("REFRESH MATERIALIZED VIEW v")

        viewed.client.execute("DECLARE early CURSOR WITH HOLD FOR SELECT n FROM ticks")
        (changer := threading.Thread(target=change)).start()
        while changer.is_alive():
            assert viewed.rows("SELECT count(*), max(n) - min(n) FROM ticks a") == [("10000", "0")]
        assert (set(viewed.rows("FETCH ALL early")), viewed.rows("SELECT min(n) FROM ticks")) == ({("0",)}, [("15",)])


def test_staleness(federation, pg):
    with star.viewing(federation, by_hand(COUNT, max_staleness="3s")) as viewed:
        viewed.client.execute("REFRESH MATERIALIZED VIEW v")
        pg.run("INSERT INTO ticks VALUES (0)")
        for limit, count in [("1h", "3"), ("0", "4"), ("1ms", "4"), ("-1", "3")]:
            viewed.client.execute(f"SET tufa.max_staleness = '{limit}'")
            assert viewed.rows(COUNT) == viewed.rows("SELECT public.v.count FROM public.v") == [(count,)]
        viewed.client.execute("SET tufa.max_staleness = '1h'")
        wait_for("the cached plan to end", lambda: viewed.rows(COUNT) == [("4",)])
        assert (viewed.status("v", "state"), viewed.status("v", "age >= max_staleness")) == ("stale", "t")
        assert failure(viewed.client, "SET tufa.max_staleness = 'soon'").sqlstate == "22023"


def test_the_view_and_its_age_are_told(federation, pg, api):
    with star.viewing(federation, by_hand(COUNT)) as viewed, open_channel(viewed.gateway) as channel:
        age = float(viewed.status("v", "extract(epoch FROM age)"))
        node = json.loads(viewed.plan(f"(FORMAT JSON) {COUNT}"))
        while node["inputs"]:
            node = node["inputs"][0]
        assert node["view"]["name"] == "v" and age - 0.001 <= node["view"]["age_seconds"] < age + 60

        def summary(**settings):
            request = api.query_pb2.ExecuteRequest(sql=COUNT, settings=settings)
            return list(api.query_pb2_grpc.QueryServiceStub(channel).Execute(request))[-1].summary

        (use,) = summary().views
        assert (use.name, use.age_microseconds >= age * 1e6, summary().source_round_trips) == ("v", True, 0)
        assert list(summary(**{"tufa.materialized_views": "off"}).views) == []


def test_sources_are_sent_nothing_and_may_be_down(federation, pg):
    with Relay(pg.port) as relay:
        sources = {"pg": {"url": pg.url.replace(str(pg.port), str(relay.port))}}
        with star.viewing(federation, by_hand(COUNT), sources=sources) as viewed:
            relay.go_deaf()
            viewed.client.execute("SET statement_timeout = '10s'")
            assert viewed.rows(COUNT) == [("3",)]


def test_rows_count_against_the_memory_limit(federation, pg):
    def used():
        return float(viewed.gateway.get("/metrics")[1].split("\ntufa_memory_used_bytes ")[1].split()[0])

    pg.run("INSERT INTO ticks SELECT n, repeat('x', 50) FROM generate_series(1, 20000) n")
    with star.viewing(federation, by_hand("TABLE ticks"), memory_limit="16MB", http="127.0.0.1:0") as viewed:
        size = int(viewed.status("v", "bytes"))
        assert used() >= size > 1e6
        for _ in range(3):
            assert [viewed.rows(f"SELECT count(word) + {n} FROM ticks") for n in (0, 0, 1, 1)][0] == [("20000",)]
            viewed.client.execute("REFRESH MATERIALIZED VIEW v")
        wait_for("the old rows to go", lambda: used() < 1.5 * size)
        pg.run("INSERT INTO ticks SELECT n, repeat('x', 50) FROM generate_series(1, 200000) n")
        assert failure(viewed.client, "REFRESH MATERIALIZED VIEW v").sqlstate == "53200"
        assert viewed.rows("SELECT count(word) FROM ticks") == [("20000",)]


def test_changed_table_is_not_taken_for_the_old_one(federation, pg):
    with star.viewing(federation, by_hand("SELECT n FROM ticks")) as viewed:
        pg.run("ALTER TABLE ticks ALTER n TYPE numeric(4,1)")
        viewed.gateway.admin("refresh", "pg")
        assert (viewed.rows("SELECT max(n) FROM ticks"), viewed.views_for("SELECT n FROM ticks")) == ([("3.0",)], [])
        viewed.client.execute("REFRESH MATERIALIZED VIEW v")
        assert viewed.views_for("SELECT n FROM ticks") == ["v"]


def test_query_that_looks_at_the_time(federation):
    """Its rows are those for the time of the refresh, and only a range within that one can be had from them."""
    recent = "SELECT id, sold FROM sales WHERE sold < now()::timestamp - interval '1 day'"
    with star.viewing(federation, {"v": recent}) as viewed:
        assert viewed.sent("TABLE v") == viewed.sent("SELECT id FROM sales WHERE sold < '2024-01-01'") == []
        assert viewed.sent(recent) != []


def test_reload_keeps_what_has_not_changed(federation, pg):
    sources = {name: {"url": source.url} for name, source in federation.sources.items()}
    views = star.declared(by_hand(COUNT))
    with star.viewing(federation, views) as viewed:

        def reload(**plain):
            write_config(viewed.gateway.config, sources, plain, materialized_views=views)
            changes = viewed.gateway.admin("reload").stdout
            assert viewed.await_views() == {}
            return changes

        pg.run("INSERT INTO ticks VALUES (0)")
        views |= star.declared({"w": "SELECT max(n) FROM ticks"})
        assert (reload(), viewed.rows(COUNT)) == ('materialized view "w" is added\n', [("3",)])
        assert viewed.views_for("SELECT max(n) FROM ticks") == ["w"]
        sources["pg"]["max_connections"] = 3
        assert (reload(), viewed.rows(COUNT), viewed.views_for(COUNT)) == ('source "pg" is changed\n', [("4",)], ["v"])
        for plain, count in [({"ticks": "SELECT * FROM pg.ticks WHERE n = 1"}, "1"), ({}, "4")]:
            reload(**plain)
            assert viewed.rows("TABLE v") == [(count,)]
        del views["v"]
        assert (reload(), viewed.views_for(COUNT)) == ('materialized view "v" is removed\n', [])


def test_refresh_can_be_cancelled_and_does_not_hold_up_a_stop(federation, stock):
    views = star.declared({"v": "TABLE slow", "w": "SELECT count(*) FROM numbers"})
    with run_gateway({"s": {"url": stock.url}}, materialized_views=views) as gateway, connect(gateway.url) as client:
        stock.await_busy()
        wait_for("the other view", lambda: "View: w" in plan_of(client, "SELECT count(*) FROM numbers"))
        running = "FROM tufa.queries WHERE sql = 'REFRESH MATERIALIZED VIEW v' AND sqlstate IS NULL"
        client.execute(f"SELECT tufa_cancel_query(id) {running}")
        wait_for("a failure", lambda: "a refresh has failed" in gateway.log.read_text())
        wait_for("another try", lambda: rows(client, f"SELECT {running}"))
        write_config(gateway.config, {"s": {"url": stock.url}}, materialized_views={"u": views["v"]})
        assert gateway.admin("reload").returncode == 0
        wait_for("that of the removed view to end", lambda: not rows(client, f"SELECT {running}"))
        stock.await_busy()
        gateway.process.send_signal(signal.SIGINT)
        assert gateway.process.wait(20) == 0
    stock.await_idle()


FILLED = "SELECT max(at) FROM loads"
TOTALS = """SELECT c.segment, count(*) AS n, sum(s.price) AS total FROM sales s
            JOIN customers c ON c.id = s.customer_id GROUP BY 1"""


@pytest.fixture
def warehouse(federation):
    """MySQL has the totals in a table, with other types than the query gives."""
    my = federation.sources["my"]
    my.run("DROP TABLE IF EXISTS totals, loads", "CREATE TABLE loads (at datetime(6))")
    my.run("CREATE TABLE totals (Total decimal(20,2), segment varchar(5), extra int, n int)")
    my.insert("totals", [(total, segment, 0, n) for segment, n, total in federation.oracle.run(TOTALS)])
    my.run("INSERT INTO loads VALUES (utc_timestamp(6) - INTERVAL 10 MINUTE)")
    return {"v": {"query": TOTALS, "table": "my.totals", "filled_at": FILLED, "refresh": "manual"}}


def test_outside_table(federation, warehouse):
    my = federation.sources["my"]
    with star.viewing(federation, warehouse) as viewed:
        for sql in (TOTALS, TOTALS.replace("c.segment,", "c.segment = 'a',")):
            assert (viewed.check_views(sql), ["`totals`" in each for each in viewed.sent(sql)]) == (["v"], [True])
        assert ask(viewed.client, "TABLE v") == ask(viewed.reference, TOTALS)
        assert viewed.status("v", "age BETWEEN '10min' AND '12min'") == "t"
        for change, state in [("at - INTERVAL 1 HOUR", "stale"), ("NULL", "empty"), ("utc_timestamp()", "fresh")]:
            my.run(f"UPDATE loads SET at = {change}")
            viewed.client.execute("REFRESH MATERIALIZED VIEW v")
            assert (viewed.status("v", "state"), bool(viewed.check_views(TOTALS))) == (state, state == "fresh")
        my.run("UPDATE loads SET at = at + INTERVAL 1 HOUR")
        assert "in the future" in failure(viewed.client, "REFRESH MATERIALIZED VIEW v").message_primary
        my.run("UPDATE loads SET at = utc_timestamp()")
        for damage in ("ALTER TABLE totals MODIFY n text", "DROP TABLE totals"):
            my.run(damage)
            assert ask(viewed.client, TOTALS) == ask(viewed.reference, TOTALS)
            assert failure(viewed.client, "REFRESH MATERIALIZED VIEW v").sqlstate in ("42804", "42P01")


def test_materialized_views_of_postgres(federation, pg):
    pg.run(
        "INSERT INTO ticks SELECT n % 9, chr(65 + n % 3) FROM generate_series(1, 20000) n",
        """CREATE MATERIALIZED VIEW fit AS SELECT word, n, count(*) FROM ticks
           WHERE word IN ('A', 'B') AND n > 2 GROUP BY 1, 2""",
        "CREATE MATERIALIZED VIEW sorted AS SELECT max(word) FROM ticks",
        "CREATE MATERIALIZED VIEW timed AS SELECT n FROM ticks WHERE n < extract(day FROM now())",
        "CREATE MATERIALIZED VIEW unfilled AS TABLE ticks WITH NO DATA",
        "CREATE OR REPLACE FUNCTION abs(text) RETURNS int RETURN 1",
        "CREATE MATERIALIZED VIEW own AS SELECT abs(word) FROM ticks",
        "ANALYZE",
    )
    refusals = {
        "sorted": "collation",
        "timed": "time",
        "unfilled": "populated",
        "own": "function",
        "ticks": "not a mat",
    }
    views = {
        name: {"table": f"pg.{name}", "filled_at": "SELECT now()", "time_zone": "UTC"} for name in ["fit", *refusals]
    }
    with star.viewing(federation, views, failing=refusals) as viewed:
        sql = "SELECT count(*) FROM ticks WHERE word = 'B' AND n > 4"
        assert (viewed.views_for(sql), viewed.rows(sql)) == (["fit"], rows(viewed.unviewed, sql))
        for name, reason in refusals.items():
            assert reason in viewed.status(name, "error")
        pg.run(
            "DROP MATERIALIZED VIEW fit",
            "CREATE MATERIALIZED VIEW fit AS SELECT word, n, count(*) + 1 AS count FROM ticks GROUP BY 1, 2",
        )
        assert viewed.rows(sql) == rows(viewed.unviewed, sql)


def test_grants(federation, warehouse, api):
    def user(**grants):
        return {"password": password, "grants": grants}

    password = verifier("secret")
    whole = {"my": {"sales": True}, "pg": {"customers": True}}
    users = {
        "anyone": {"password": password, "admin": True},
        "whole": user(**whole),
        "stored": user(my=True, pg=True),
        "narrow": user(my={"sales": ["kind"]}),
        "named": user(public={"kinds": True}),
        "through": user(public={"web": True}),
    }
    views = warehouse | {"kinds": "SELECT kind, quantity, count(*) FROM sales GROUP BY 1, 2"}
    by_kind = "SELECT kind, count(*) FROM sales GROUP BY 1"
    sources = {name: {"url": source.url} for name, source in federation.sources.items()}
    plain = {"web": "SELECT kind FROM sales WHERE kind = 'web'"}
    with (
        run_gateway(sources, plain, users, materialized_views=star.declared(views)) as gateway,
        contextlib.ExitStack() as stack,
    ):
        clients = {
            name: stack.enter_context(connect(gateway.url.replace("anyone", f"{name}:secret"))) for name in users
        }

        def used(name, sql):
            uses = "SELECT name, uses FROM tufa.materialized_views"
            before = rows(clients["anyone"], uses)
            rows(clients[name], sql)
            return [view for view, count in rows(clients["anyone"], uses) if (view, count) not in before]

        wait_for("the views", lambda: used("anyone", by_kind) and used("anyone", TOTALS))
        assert (used("whole", by_kind), used("whole", TOTALS), used("stored", TOTALS)) == (["kinds"], [], ["v"])
        assert used("narrow", by_kind) == [] and "kinds" not in plan_of(clients["narrow"], f"(MEMO, TRACE) {by_kind}")
        assert used("named", "TABLE kinds") == used("through", "SELECT count(*) FROM web") == ["kinds"]
        assert failure(clients["through"], "EXPLAIN SELECT count(*) FROM web").sqlstate == "42501"
        with open_channel(gateway) as channel:
            request = api.query_pb2.ExecuteRequest(sql="SELECT count(*) FROM web")
            responses = api.query_pb2_grpc.QueryServiceStub(channel).Execute(
                request, metadata=login_header("through", "secret")
            )
            assert [use.name for use in list(responses)[-1].summary.views] == [""]
        for name, sql in [("whole", "TABLE kinds"), ("named", by_kind), ("narrow", "SELECT quantity FROM sales")]:
            assert failure(clients[name], sql).sqlstate in ("42P01", "42703")
        for sql in (
            "REFRESH MATERIALIZED VIEW kinds",
            "REFRESH MATERIALIZED VIEW none",
            "TABLE tufa.materialized_views",
        ):
            assert failure(clients["named"], sql).sqlstate == "42501"


def test_queries_that_cannot_be_kept(federation):
    reasons = {
        "SELECT id FROM sales WHERE kind = current_user": "does not exist",
        "SELECT id, random() FROM sales": "volatile",
        "SELECT relname FROM pg_class": "differ by session",
        "SELECT 1": "reads no table",
        "SELECT nothing FROM sales": 'column "nothing" does not exist',
    }
    views = {f"v{n}": sql for n, sql in enumerate(reasons)}
    with star.viewing(federation, views, failing=views) as viewed:
        report = tufa("check", "--config", viewed.gateway.config)
        assert (report.returncode, report.stdout.count("FAILED")) == (2, len(views))
        for name, sql in views.items():
            assert reasons[sql] in viewed.status(name, "error") and reasons[sql] in report.stdout


STAR = 'star = "t"\nmax_staleness = "1h"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[materialized_views.v]\nquery = "TABLE t"', "has no max_staleness"),
        ('[materialized_views.v]\nmax_staleness = "1h"', "has no query"),
        ('[materialized_views.v]\nmax_staleness = "0s"', ":2: materialized_views.v.max_staleness: must be more than 0"),
        (
            '[materialized_views.v]\nmax_staleness = "1h"\nquery = "DELETE FROM t"',
            ":3: materialized_views.v.query: must be one",
        ),
        ('[materialized_views.v]\nmax_staleness = "1h"\ntable = "s.t"', "has no filled_at"),
        ('[materialized_views.v]\nmax_staleness = "1h"\ntable = "s.t"\nfilled_at = "TABLE u"', "or else the time_zone"),
        ('[materialized_views.v]\nmax_staleness = "1h"\ntable = "t"', "must be source.table"),
        ('[materialized_views.v]\nmax_staleness = "1h"\nfilled_at = "SELECT 1"', "only for a view that has a table"),
        ('[materialized_views.v]\nmax_staleness = "1h"\ntime_zone = "Mars"', "must be a zone"),
        ('[materialized_views.v]\nmax_stalenes = "1h"', 'Did you mean "max_staleness"?'),
        ('[views]\nv = "TABLE t"\n[materialized_views.v]', "there is a view of that name already"),
        (f'[lattices.v]\n{STAR}dimensions = ["a"]', "needs tiles, or a size"),
        (f'[lattices.v]\n{STAR}dimensions = "a"', "must be a list"),
        (f'[lattices.v]\n{STAR}dimensions = ["a +"]', ":4: lattices.v.dimensions: syntax error"),
        (f'[lattices.v]\n{STAR}dimensions = ["a"]\ntiles = ["a"]', ":5: lattices.v.tiles: must be a list"),
        (f'[lattices.v]\n{STAR}dimensions = {list("abcdefghijklm")}\nsize = "1MB"', "there may be 12"),
    ],
)
def test_bad_config(tmp_path, text, message):
    (config := tmp_path / "tufa.toml").write_text(text)
    outcome = tufa("check", "--offline", "--config", config)
    assert (outcome.returncode, message in outcome.stderr) == (2, True), outcome.stderr
