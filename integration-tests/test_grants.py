"""Each rule of the grants, with the ways round it that a user might try."""

import grpc
import psycopg
import pytest

from answers import failure, rows
from calls import login_header
from gateway import run_gateway, verifier, wait_for

STAFF = (
    "CREATE TABLE staff (id int PRIMARY KEY, salary int, name varchar(20), region varchar(9), UNIQUE (name, salary))",
    "INSERT INTO staff VALUES (1, 100, '11', 'north'), (2, 200, 'southerner', 'south')",
    "CREATE TABLE payroll (id int PRIMARY KEY, amount int)",
    "INSERT INTO payroll VALUES (1, 5)",
    """CREATE TABLE notes (id int PRIMARY KEY, paid int, FOREIGN KEY (paid) REFERENCES payroll (id))""",
    "INSERT INTO notes VALUES (7, 1)",
)
VIEWS = {
    "northern": "SELECT id, name FROM staff WHERE upper(region) = 'NORTH'",
    "totals": "SELECT sum(amount) AS amount FROM my.payroll",
    "over_totals": "SELECT amount + 1 AS more FROM totals",
    "renamed": "SELECT id, salary AS pay FROM my.staff",
    "failing": "SELECT id FROM pg.fails",
    "broken": "SELECT salar FROM my.staff",
}
SOME = {"staff": ["id", "name"], "notes": True}
GRANTS = {
    "clerk": {"my": SOME, "pg": SOME},
    "viewer": {"public": {"northern": True, "over_totals": True, "broken": True, "renamed": True, "failing": True}},
    "broad": {"my": {"*": True, "payroll": False, "staff": ["id"]}, "pg": {"extra": {"leads": True}}},
    "whole": {"pg": True},
    "respelt": {"pg": {"*": True, "public": {"payroll": False}}, "my": {"granted": {"*": True}, "PAYROLL": False}},
    "nobody": {},
}
HIDDEN = ("salary", "region", "payroll", "amount", "totals", "northern", "vault", "extra", "leads")


@pytest.fixture(scope="module")
def log_in(mysql, postgres):
    sources = {"my": mysql.create_database("granted"), "pg": postgres.create_database("granted")}
    sources["vault"] = postgres.create_database("ungranted")
    for source in sources.values():
        source.run(*STAFF)
    sources["vault"].run("UPDATE staff SET name = 'kept in the vault'")
    sources["pg"].run(
        "CREATE INDEX by_pay ON staff ((salary * 2)) WHERE region = 'south'",
        "CREATE VIEW fails AS SELECT name::int AS id FROM staff",
        "CREATE SCHEMA extra CREATE TABLE leads (id int) CREATE TABLE deals (id int)",
    )
    password = verifier("secret")
    users = {name: {"password": password, "grants": grants} for name, grants in GRANTS.items()}
    users["boss"] = {"password": password, "admin": True}
    opened = []
    with run_gateway({name: {"url": source.url} for name, source in sources.items()}, VIEWS, users) as gateway:

        def connect(user):
            opened.append(psycopg.connect(gateway.url, user=user, password="secret", autocommit=True))
            return opened[-1]

        connect.gateway = gateway
        yield connect
        for each in opened:
            each.close()


def told(error):
    return f"{error.message_primary} {error.message_detail} {error.message_hint}"


@pytest.mark.parametrize("source", ["my", "pg"])
def test_a_table_has_only_its_granted_columns(log_in, source):
    clerk = log_in("clerk")
    clerk.execute(f"SET search_path = {source}")
    assert rows(clerk, "SELECT * FROM staff WHERE id = 1") == [("1", "11")]
    assert rows(clerk, "SELECT s::text, to_jsonb(s) FROM staff s WHERE id = 1") == [
        ("(1,11)", '{"id": 1, "name": "11"}')
    ]
    assert rows(clerk, "SELECT count(*) FROM staff NATURAL JOIN (SELECT 100 AS salary) guess") == [("2",)]
    for sql in (
        "SELECT salary FROM staff",
        "SELECT id FROM staff WHERE salary > 150",
        "SELECT id FROM staff ORDER BY salary",
        "SELECT (s).salary FROM staff s",
        "SELECT 1 FROM staff JOIN staff other USING (salary)",
        "COPY staff (salary) TO STDOUT",
        "CREATE TEMP VIEW mine AS SELECT salary FROM staff",
    ):
        assert failure(clerk, sql).sqlstate == "42703", sql
    assert failure(clerk, "SELECT c FROM staff s (a, b, c)").sqlstate == "42P10"


@pytest.mark.parametrize(
    ("template", "hidden", "absent"),
    [
        ("SELECT * FROM my.{}", "payroll", "payrolx"),
        ("SELECT * FROM {}", "PAYROLL", "PAYROLX"),
        ("SELECT * FROM {}.staff", "vault", "vaulx"),
        ("SELECT * FROM tufa.{}.staff", "vault", "vaulx"),
        ("SELECT * FROM pg.{}.leads", "extra", "extrx"),
        ("SELECT * FROM pg.public.{}", "payroll", "payrolx"),
        ("SET search_path = {}; SELECT * FROM payroll", "vault", "vaulx"),
        ("SELECT * FROM {}", "totals", "totalx"),
        ("SELECT * FROM public.{}", "totals", "totalx"),
        ("EXPLAIN SELECT * FROM pg.{}", "payroll", "payrolx"),
        ("SELECT 'pg.{}'::regclass", "payroll", "payrolx"),
        ("SELECT has_table_privilege('pg.{}', 'SELECT')", "payroll", "payrolx"),
        ("SELECT {} FROM my.staff", "salary", "salarx"),
    ],
)
def test_what_is_not_granted_fails_as_what_does_not_exist(log_in, template, hidden, absent):
    first, second = (failure(log_in("clerk"), template.format(name)) for name in (hidden, absent))
    assert first.sqlstate == second.sqlstate
    assert told(first).lower().replace(hidden.lower(), absent.lower()) == told(second).lower()
    assert hidden.lower() not in told(second).lower()


def test_no_catalog_names_what_is_not_granted(log_in):
    clerk, boss = log_in("clerk"), log_in("boss")
    catalogs = rows(
        boss,
        """SELECT table_schema || '.' || table_name FROM information_schema.tables
           WHERE table_schema IN ('pg_catalog', 'information_schema') AND table_name <> 'pg_stat_activity'""",
    )

    def named(db):
        everything = str([rows(db, f"TABLE {name}") for (name,) in catalogs])
        return [name for name in ("salary", "payroll", "amount", "totals", "northern", "vault") if name in everything]

    assert len(named(boss)) == 6
    assert named(clerk) == []


def test_an_oid_of_what_is_not_granted_tells_nothing(log_in):
    clerk, boss = log_in("clerk"), log_in("boss")
    for (oid,) in rows(boss, "SELECT oid FROM pg_class WHERE relname IN ('payroll', 'by_pay', 'totals')"):
        asked = f"SELECT {oid}::regclass::text, pg_get_indexdef({oid}), pg_get_viewdef({oid})"
        assert rows(clerk, asked) == [(oid, None, None)]


@pytest.mark.parametrize("source", ["my", "pg"])
def test_explain_names_nothing_that_is_not_granted(log_in, source):
    plan = str(rows(log_in("clerk"), f"EXPLAIN (ANALYZE, VERBOSE) SELECT * FROM {source}.staff ORDER BY name"))
    assert "staff" in plan
    assert [name for name in HIDDEN if name in plan] == []


def test_a_grant_of_one_table_goes_before_that_of_all(log_in):
    broad = log_in("broad")
    assert rows(broad, "SELECT * FROM my.notes, my.staff WHERE staff.id = 1") == [("7", "1", "1")]
    assert failure(broad, "TABLE my.payroll").sqlstate == "42P01"


def test_other_schemas_are_granted_by_name(log_in):
    broad, whole = log_in("broad"), log_in("whole")
    assert (rows(broad, "TABLE pg.extra.leads"), rows(whole, "TABLE pg.payroll")) == ([], [("1", "5")])
    for db, table in ((broad, "pg.extra.deals"), (broad, "pg.staff"), (whole, "pg.extra.leads")):
        assert failure(db, f"TABLE {table}").sqlstate in ("42P01", "3F000")
    assert failure(whole, "TABLE pg.pg_catalog.pg_authid").sqlstate in ("42P01", "3F000")


def test_a_table_has_one_grant_however_it_is_spelt(log_in):
    respelt = log_in("respelt")
    for schema in ("pg", "pg.public", "my", "my.granted"):
        assert rows(respelt, f"TABLE {schema}.notes") == [("7", "1")]
        assert failure(respelt, f"TABLE {schema}.payroll").sqlstate == "42P01"


def test_no_error_tells_what_is_behind_a_view(log_in):
    viewer = log_in("viewer")
    assert '"renamed.pay"' in told(failure(viewer, "SELECT pay, count(*) FROM renamed"))
    assert "southerner" in told(failure(log_in("boss"), "TABLE failing"))
    error = failure(viewer, "TABLE failing")
    assert (error.sqlstate, "southerner" in told(error)) == ("22P02", False)


def test_no_summary_counts_the_rows_behind_a_view(api, log_in):
    def source_rows(user):
        request = api.query_pb2.ExecuteRequest(sql="TABLE northern")
        return list(execute(request, metadata=login_header(user, "secret")))[-1].summary.source_rows

    with grpc.insecure_channel(log_in.gateway.grpc_address) as channel:
        execute = api.query_pb2_grpc.QueryServiceStub(channel).Execute
        assert source_rows("boss") > source_rows("viewer") == 0


def test_a_user_with_no_grants_reads_nothing(log_in):
    nobody = log_in("nobody")
    assert failure(nobody, "TABLE staff").sqlstate == "42P01"
    assert rows(nobody, "SELECT nspname FROM pg_namespace WHERE nspname IN ('my', 'pg', 'vault')") == []


def test_a_view_shows_its_rows_and_no_more(log_in):
    viewer = log_in("viewer")
    assert (rows(viewer, "TABLE northern"), rows(viewer, "TABLE over_totals")) == ([("1", "11")], [("6",)])
    for table in ("staff", "my.staff", "totals", "northern, staff", "over_totals, totals"):
        assert failure(viewer, f"SELECT * FROM {table}").sqlstate == "42P01"
    assert "region" not in str(rows(viewer, "SELECT pg_get_viewdef('northern'::regclass)"))
    assert "region" not in str(rows(viewer, "SELECT * FROM pg_views, information_schema.views"))
    for sql in ("EXPLAIN TABLE northern", "EXPLAIN ANALYZE TABLE over_totals"):
        assert failure(viewer, sql).sqlstate == "42501"
    assert "salar" not in told(failure(viewer, "TABLE broken"))
    assert "salar" in told(failure(log_in("boss"), "TABLE broken"))


@pytest.mark.parametrize("pushdown", ["on", "off"])
def test_no_expression_sees_the_rows_that_a_view_leaves_out(log_in, pushdown):
    viewer = log_in("viewer")
    viewer.execute(f"SET tufa.pushdown = {pushdown}")
    for sql in (
        "SELECT id FROM northern WHERE name::int = 11",
        "SELECT id FROM northern WHERE 1 / (id - 2) < 0",
        "SELECT id FROM northern JOIN (VALUES (11), (12)) v (n) ON n = name::int",
        "SELECT id FROM northern WHERE set_config('app.seen', name, false) <> ''",
    ):
        assert rows(viewer, sql) == [("1",)], sql
    assert rows(viewer, "SHOW app.seen") == [("11",)]


def test_a_view_cannot_be_pointed_elsewhere(log_in):
    viewer = log_in("viewer")
    viewer.execute("SET search_path = vault")
    viewer.execute("CREATE TEMP VIEW staff AS SELECT 9 AS id, 'mine' AS name, 'north' AS region")
    for sql in ("TABLE public.northern", "WITH staff AS (SELECT 1) TABLE public.northern"):
        assert rows(viewer, sql) == [("1", "11")]
    viewer.execute("CREATE TEMP VIEW totals AS SELECT 0 AS amount")
    assert rows(viewer, "TABLE public.over_totals") == [("6",)]
    assert failure(viewer, "CREATE TEMP VIEW northern AS TABLE my.staff").sqlstate == "42P01"


@pytest.mark.parametrize(
    "sql", ["SET ROLE boss", "SET SESSION AUTHORIZATION boss", "SELECT set_config('role', 'boss', false)"]
)
def test_nobody_becomes_another(log_in, sql):
    clerk = log_in("clerk")
    failure(clerk, sql)
    assert failure(clerk, "TABLE my.payroll").sqlstate == "42P01"


def test_only_its_user_and_an_admin_see_and_cancel_a_query(log_in):
    clerk, whole, boss = log_in("clerk"), log_in("whole"), log_in("boss")
    running = f"SELECT usename FROM pg_stat_activity WHERE pid = {clerk.info.backend_pid} AND state = 'active'"
    cancel = f"SELECT pg_cancel_backend({clerk.info.backend_pid})"
    clerk.pgconn.send_query(b"SELECT pg_sleep(60)")
    assert wait_for("the query to show", lambda: rows(boss, running)) == [("clerk",)]
    assert (rows(whole, running), rows(whole, cancel)) == ([], [("f",)])
    assert (rows(log_in("clerk"), running), rows(boss, cancel)) == ([("clerk",)], [("t",)])
    assert b"canceling statement" in list(iter(clerk.pgconn.get_result, None))[0].error_message
