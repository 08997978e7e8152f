"""Views from the config file, and temporary ones."""

import subprocess

import pytest

import sample
from answers import ask, connect, failure, rows
from gateway import TUFA, run_gateway

TOTALS = "SELECT c.name, sum(o.total) FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1"


@pytest.fixture(scope="module", autouse=True)
def tables(federation):
    sample.load(federation)


def test_temporary_views_are_like_those_of_postgres(federation):
    with connect(federation.gateway.url) as client, connect(federation.oracle.url) as reference:
        for sql in (
            f"CREATE TEMP VIEW totals (who) AS {TOTALS}",
            "SELECT * FROM totals a JOIN pg_temp.totals b USING (who) WHERE who LIKE '%7'",
            "CREATE TEMP VIEW totals AS SELECT 1",
            "CREATE TEMP VIEW twice AS SELECT 1 AS a, 2 AS a",
            "CREATE TEMP VIEW broken AS SELECT nothing FROM orders",
            "CREATE TEMP VIEW customers AS SELECT id FROM customers WHERE id < 3",
            "CREATE TEMP VIEW counted AS SELECT count(*) FROM customers",
            "SELECT (SELECT count(*) FROM totals), * FROM counted",
            "CREATE OR REPLACE TEMP VIEW customers AS SELECT id FROM pg.customers WHERE id < 9",
            "SET search_path = lite",
            "SELECT (SELECT count(*) FROM totals), * FROM counted",
            "CREATE TEMP RECURSIVE VIEW numbers (n) AS SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 3",
            "TABLE numbers",
            "DROP VIEW customers",
            "DROP VIEW customers CASCADE",
            "TABLE counted",
            "DROP VIEW counted",
            "DROP VIEW IF EXISTS counted, numbers",
        ):
            assert ask(client, sql) == ask(reference, sql), sql
    assert failure(federation.client, "TABLE totals").sqlstate == "42P01", "another session saw the view"


def test_lasting_view_is_refused(federation):
    error = failure(federation.client, "CREATE VIEW v AS SELECT 1")
    assert (error.sqlstate, "TEMP VIEW" in error.message_hint) == ("25006", True)


def test_configured_views(federation):
    sources = {name: {"url": database.url} for name, database in federation.sources.items()}
    views = {
        "Totals": TOTALS,
        "regions": "SELECT name FROM regions WHERE country = 'JP'",
        "ping": "TABLE pong",
        "pong": "TABLE ping",
        "stale": "SELECT nmae FROM customers",
    }
    with run_gateway(sources, views) as gateway, connect(gateway.url, "-c search_path=lite") as client:
        assert ask(client, "TABLE totals") == ask(federation.reference, TOTALS)
        assert rows(client, "TABLE regions") == [("Asia",)]
        assert failure(client, "TABLE ping").sqlstate == "42P17"
        assert failure(client, "TABLE stael").message_hint == 'Did you mean "stale"?'
        error = failure(client, "SELECT * FROM stale")
        assert (error.message_detail, error.statement_position) == ('This is in view "stale".', "15")


@pytest.mark.parametrize(("sql", "cause"), [("SELEC 1", "syntax error"), ("DELETE FROM t", "must be one SELECT")])
def test_view_that_is_no_query_names_its_line(tmp_path, sql, cause):
    (tmp_path / "tufa.toml").write_text(f'[views]\nv = "{sql}"')
    run = subprocess.run([TUFA, "query", "--config", tmp_path / "tufa.toml", "TABLE v"], capture_output=True, text=True)
    assert f"tufa.toml:2: views.v: {cause}" in run.stderr
