import contextlib

import pyodbc
import pytest

import servers
from client_sample import (
    CLIENTS,
    CUSTOMERS,
    EVENTS,
    ORDERS,
    PRODUCTS,
    SPENDING,
    SPENT,
    expect,
    expect_lines,
    printed_rows,
    rows,
    run,
    tuples,
)
from gateway import run_gateway, verifier

JAR = "/usr/share/java/postgresql.jar"


@pytest.fixture(scope="module")
def jdbc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jdbc")
    run("javac", "-d", folder, CLIENTS / "Jdbc.java")
    java = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{JAR}:{folder}", "Jdbc"]
    return lambda case, address: run(*java, case, f"jdbc:postgresql://{address}").stdout


@pytest.mark.parametrize("case", "tables columns keys typeInfo prepared fetchSize resultMetadata pooled".split())
def test_jdbc(server, jdbc, case):
    assert jdbc(case, f"127.0.0.1:{server.port}/postgres?user=postgres") == "ok\n"


def test_jdbc_logs_in_over_tls(jdbc, authority):
    tls = dict(zip(("certificate", "key"), map(str, authority.issue("localhost")), strict=True))
    with run_gateway({}, users={"ada": {"password": verifier("secret")}}, tls=tls) as gateway:
        options = f"user=ada&password=secret&sslmode=verify-full&sslrootcert={authority.certificate}"
        assert jdbc("login", f"localhost:{gateway.port}/tufa?{options}") == "ok\n"


def test_pgx(server):
    assert run("go", "test", "-count=1", "-args", "-url", server.url, cwd=CLIENTS / "pgx").stdout.startswith("PASS")


def odbc(server, options: str = ""):
    address = f"Server=127.0.0.1;Port={server.port};Database=postgres;Uid=postgres"
    return contextlib.closing(pyodbc.connect(f"Driver={{PostgreSQL Unicode}};{address};BoolsAsChar=0;{options}"))


def test_odbc_catalog(server):
    with odbc(server) as db:
        cursor = db.cursor()
        expect(
            sorted((table.table_name, table.table_type) for table in cursor.tables(schema="shop")),
            [("big_orders", "VIEW"), ("events", "TABLE"), ("orders", "TABLE"), ("products", "TABLE")],
        )
        columns = cursor.columns("products", schema="shop").fetchall()
        expect(
            [(c.column_name, c.type_name, c.column_size, c.nullable) for c in columns[:3]],
            [("id", "int4", 10, 0), ("name", "varchar", 40, 0), ("price", "numeric", 10, 0)],
        )
        expect([key.column_name for key in cursor.primaryKeys("orders", schema="shop")], ["id"])


def test_odbc_query(server):
    """The second round reads through a held cursor with a savepoint around each statement."""
    for options in ("", "UseDeclareFetch=1;Fetch=2048"):
        with odbc(server, options) as db:
            expect(tuples(db.execute(SPENDING)), SPENT)
            found = db.execute("SELECT * FROM shop.orders WHERE id = ? AND due = ? AND placed = ?", 2, *ORDERS[1][4:])
            expect(tuples(found), ORDERS[1:2])
            expect(tuples(db.execute("SELECT * FROM shop.events ORDER BY id")), EVENTS)
            db.commit()


BENCH = r"""\set id random(1, 50000)
SELECT e.id AS found, c.id AS owner
FROM shop.events e JOIN crm.customers c ON c.id = e.customer_id WHERE e.id = :id \gset
\if :found != :id or :owner != :id % 4 + 1
\set wrong_answer 1 / 0
\endif
"""


@pytest.mark.parametrize("mode", ["simple", "extended", "prepared"])
def test_pgbench(server, mode):
    report = run(
        servers.POSTGRES_PROGRAMS / "pgbench", "-n", "-f-", f"-M{mode}", "-c4", "-t50", server.url, stdin=BENCH
    ).stdout
    expect_lines(report, "number of transactions actually processed: 200/200")


def test_pgbouncer_transaction_pooling(server):
    """Two clients share one server connection; the pooler keeps their settings apart by ParameterStatus."""
    with servers.run_pgbouncer(server) as front, front.connect() as tokyo, front.connect() as plain:
        tokyo.execute("SET TIME ZONE 'Asia/Tokyo'")
        for db, joined in [(tokyo, "2023-01-15 21:00:00+09"), (plain, "2023-01-15 12:00:00+00")] * 2:
            with db.transaction():
                expect(printed_rows(db, "SELECT joined FROM crm.customers WHERE id = 1"), [[joined]])
                expect(rows(db, SPENDING), SPENT)


def test_postgres_fdw_import(server, postgres):
    with postgres.create_database("with_fdw").connect() as db:
        db.execute(f"""CREATE EXTENSION postgres_fdw;
            CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '127.0.0.1', port '{server.port}', dbname 'postgres', fetch_size '5000');
            CREATE USER MAPPING FOR postgres SERVER remote""")
        for schema in ("shop", "crm"):
            db.execute(f"CREATE SCHEMA {schema}; IMPORT FOREIGN SCHEMA {schema} FROM SERVER remote INTO {schema}")
        expect(
            rows(
                db,
                """SELECT format_type(atttypid, atttypmod), attnotnull FROM pg_attribute
                           WHERE attrelid = 'shop.products'::regclass AND attnum IN (2, 3, 4) ORDER BY attnum""",
            ),
            [("character varying(40)", True), ("numeric(10,2)", True), ("double precision", False)],
        )
        for table, stored in (("shop.products", PRODUCTS), ("shop.events", EVENTS), ("crm.customers", CUSTOMERS)):
            expect(rows(db, f"SELECT * FROM {table} ORDER BY id"), stored)
        expect(rows(db, SPENDING), SPENT)
        expect(
            rows(db, "SELECT (SELECT label FROM shop.events WHERE id = n) FROM generate_series(7, 8) n"),
            [("event 7",), ("event 8",)],
        )
