import contextlib
import threading
import time

import psycopg
import psycopg2
from psycopg.pq import TransactionStatus

from client_sample import (
    EVENTS,
    LISTS,
    ORDERS,
    PRODUCTS,
    SAMPLES,
    SPENDING,
    SPENT,
    adapted,
    expect,
    fails,
    printed_rows,
    rows,
    value,
)


def test_startup(server):
    with psycopg.connect(server.url, application_name="report", options="-c search_path=crm") as db:
        reported = {
            "server_encoding": "UTF8",
            "client_encoding": "UTF8",
            "DateStyle": "ISO, MDY",
            "TimeZone": "UTC",
            "IntervalStyle": "postgres",
            "integer_datetimes": "on",
            "standard_conforming_strings": "on",
            "application_name": "report",
        }
        expect({name: db.info.parameter_status(name) for name in reported}, reported)
        expect(db.info.server_version // 10000, 15)
        expect(value(db, "SELECT version()")[:14], "PostgreSQL 15.")
        expect(rows(db, "SELECT pg_backend_pid(), count(*) FROM customers"), [(db.info.backend_pid, 4)])


def test_results(server):
    with server.connect() as db:
        for binary in (False, True):
            for table, stored in (("shop.products", PRODUCTS), ("shop.orders", ORDERS), ("crm.samples", SAMPLES)):
                expect(rows(db, f"SELECT * FROM {table} ORDER BY id", binary=binary), stored)
        cursor = db.execute("SELECT id, price FROM shop.products WHERE false")
        expect([cursor.statusmessage, [column.type_code for column in cursor.description]], ["SELECT 0", [23, 1700]])
        expect(db.execute("-- nothing").pgresult.status, psycopg.pq.ExecStatus.EMPTY_QUERY)


def test_parameters(server):
    """Every value finds its own row, sent as text and sent as binary."""
    with server.connect() as db:
        tables = {"shop.products": PRODUCTS[:2], "shop.orders": ORDERS[4:], "crm.samples": SAMPLES[:2]}
        for table, stored in tables.items():
            columns = [column.name for column in db.execute(f"SELECT * FROM {table}").description]
            for mark in ("%t", "%b"):
                query = f"SELECT id FROM {table} WHERE " + " AND ".join(f"{name} = {mark}" for name in columns)
                for row in stored:
                    expect([table, mark, rows(db, query, *adapted(row))], [table, mark, [row[:1]]])
        expect(rows(db, "SELECT id FROM shop.products WHERE name = %s", "x' OR '1' = '1\\"), [])


def test_prepared(server):
    """The driver evicts statements with DEALLOCATE, so the protocol and SQL share their names."""
    with psycopg.connect(server.url, autocommit=True, prepare_threshold=0) as db:
        db.prepared_max = 2
        for n in range(1, 13):
            expect(value(db, f"SELECT label FROM shop.events WHERE id = %s + {n // 3}", n), f"event {n + n // 3}")
    with server.connect() as db:
        db.execute("PREPARE who (integer) AS SELECT name FROM crm.customers WHERE id = $1")
        expect(value(db, "EXECUTE who (3)"), "O'Neil")
        with fails("42P05"):
            db.execute("PREPARE who AS SELECT 1")
        db.execute("DEALLOCATE ALL")
        with fails("26000"):
            db.execute("EXECUTE who (3)")


def test_arrays(server):
    with server.connect() as db:
        for mark in ("%t", "%b"):
            expect(
                rows(db, f"SELECT id FROM shop.events WHERE id = ANY({mark}) ORDER BY 1", [40000, None, 3, 0]),
                [(3,), (40000,)],
            )
            names = ["O'Neil", "李", "{,}"]
            expect(rows(db, f"SELECT id FROM crm.customers WHERE name <> ALL({mark}) ORDER BY 1", names), [(1,), (2,)])
        expect(rows(db, "SELECT id FROM shop.events WHERE id = ANY(%s)", []), [])
        for binary in (False, True):
            expect(rows(db, "SELECT * FROM crm.lists ORDER BY id", binary=binary), LISTS)


def test_server_cursor(server):
    with server.connect() as db:
        with db.transaction(), db.cursor("My Cursor") as cursor:
            cursor.execute("SELECT * FROM shop.events WHERE id > %s ORDER BY id", [10])
            expect(cursor.fetchmany(2), EVENTS[10:12])
            expect(value(db, "SELECT count(*) FROM shop.orders"), 5)
            cursor.scroll(1000)
            expect(cursor.fetchall(), EVENTS[1012:])
        db.execute("BEGIN; DECLARE brief CURSOR FOR SELECT 1")
        db.execute("DECLARE held CURSOR WITH HOLD FOR SELECT id FROM shop.events ORDER BY id; FETCH 2 IN held; COMMIT")
        expect(rows(db, "FETCH NEXT FROM held"), [(3,)])
        with fails("34000"):
            db.execute("FETCH brief")


def test_pipeline_error(server):
    """After an error everything up to the next Sync is skipped, and nothing beyond it."""
    with server.connect() as db:
        wire = db.pgconn
        wire.enter_pipeline_mode()
        for batch in ([b"1", b"oops", b"3"], [b"4"]):
            for key in batch:
                wire.send_query_params(b"SELECT label FROM shop.events WHERE id = $1", [key])
            wire.pipeline_sync()
        seen = []
        while seen.count("PIPELINE_SYNC") < 2 and wire.status == psycopg.pq.ConnStatus.OK:
            if (result := wire.get_result()) is not None:
                seen.append(result.get_value(0, 0) if result.ntuples else psycopg.pq.ExecStatus(result.status).name)
        expect(seen, [b"event 1", "FATAL_ERROR", "PIPELINE_ABORTED", "PIPELINE_SYNC", b"event 4", "PIPELINE_SYNC"])
    with server.connect() as db, db.pipeline():
        cursors = [db.execute("SELECT label FROM shop.events WHERE id = %s", [n]) for n in range(1, 201)]
        expect([cursor.fetchone() for cursor in cursors], [event[2:] for event in EVENTS[:200]])


def test_copy(server):
    with server.connect() as db, db.cursor() as cursor:
        for form in ("text", "binary"):
            with cursor.copy(f"COPY (SELECT * FROM shop.products ORDER BY id) TO STDOUT (FORMAT {form})") as copy:
                copy.set_types(["int4", "varchar", "numeric", "float8", "text", "bytea"])
                expect(list(copy.rows()), PRODUCTS)
        with cursor.copy("COPY shop.events (label, id) TO STDOUT") as copy:
            expect(sorted(copy.rows()), sorted((label, str(n)) for n, _, label in EVENTS))
        expect(cursor.rowcount, 50_000)


def test_cancel(server):
    with server.connect() as db, server.connect() as bystander:
        timer = threading.Timer(1, db.cancel)
        bystander.pgconn.send_query(b"SELECT 'undisturbed' FROM pg_sleep(2)")
        timer.start()
        with fails("57014"):
            db.execute("SELECT pg_sleep(30)")
        timer.join()
        expect([result.get_value(0, 0) for result in iter(bystander.pgconn.get_result, None)], [b"undisturbed"])
        db.cancel()  # nothing is running, so the next query must not be hit
        time.sleep(0.2)
        expect(rows(db, SPENDING), SPENT)


def test_statement_timeout(server):
    with server.connect() as db:
        db.execute("SET statement_timeout = 300")
        with fails("57014"):
            db.execute("SELECT sum(a % b) FROM generate_series(1, 1000000) a, generate_series(1, 1000000) b")
        db.execute("SET statement_timeout = 0")
        expect(value(db, "SELECT 1 FROM pg_sleep(0.5)"), 1)


def test_transactions(server):
    with server.connect() as db:

        def step(statement: str) -> list:
            return [db.execute(statement).statusmessage, db.info.transaction_status]

        expect(step("BEGIN ISOLATION LEVEL REPEATABLE READ"), ["BEGIN", TransactionStatus.INTRANS])
        expect(step(SPENDING), ["SELECT 3", TransactionStatus.INTRANS])
        with fails("22012"):
            db.execute("SELECT 1 / (id - 1) FROM shop.products")
        expect(db.info.transaction_status, TransactionStatus.INERROR)
        with fails("25P02"):
            db.execute("SELECT 1")
        expect(step("COMMIT"), ["ROLLBACK", TransactionStatus.IDLE])
        expect(step("COMMIT"), ["COMMIT", TransactionStatus.IDLE])


def test_savepoints(server):
    with server.connect() as db:
        with db.transaction():
            db.execute("SET LOCAL application_name = 'outer'")
            with fails("42P01"), db.transaction():
                db.execute("SET application_name = 'inner'")
                db.execute("SELECT * FROM shop.missing")
            with db.transaction():
                expect(rows(db, SPENDING), SPENT)
            expect(value(db, "SHOW application_name"), "outer")
        expect(value(db, "SHOW application_name"), "")
        with fails("3B001"), db.transaction():
            db.execute("ROLLBACK TO SAVEPOINT nowhere")


def test_settings(server):
    with server.connect() as db:
        timeout = value(db, "SHOW statement_timeout")
        db.execute("SET statement_timeout = 120000; SET extra_float_digits TO 3; SET search_path TO crm, shop")
        expect(rows(db, "SELECT current_setting('statement_timeout'), current_schema()"), [("2min", "crm")])
        expect(value(db, "SELECT count(*) FROM customers c JOIN orders o ON o.customer_id = c.id"), 5)
        expect(value(db, "SELECT set_config('application_name', 'renamed', false)"), "renamed")
        expect(db.info.parameter_status("application_name"), "renamed")
        expect(value(db, "SELECT setting FROM pg_settings WHERE name = 'extra_float_digits'"), "3")
        db.execute("RESET statement_timeout")
        expect(value(db, "SHOW statement_timeout"), timeout)
        with fails("42704"):
            db.execute("SHOW no_such_setting")
        db.execute("PREPARE old AS SELECT 1")
        expect(db.execute("DISCARD ALL").statusmessage, "DISCARD ALL")
        expect([value(db, "SHOW extra_float_digits"), db.info.parameter_status("application_name")], ["1", ""])
        with fails("26000"):
            db.execute("EXECUTE old")


def test_time_zone(server):
    query = """SELECT c.joined, c.joined::date, o.placed FROM crm.customers c JOIN shop.orders o ON o.id = c.id
        WHERE c.joined IN ('2023-01-15 13:00', '2023-07-02 01:30') ORDER BY c.id"""
    with server.connect() as db:
        db.execute("SET TIME ZONE 'Europe/Berlin'")
        expect(db.info.parameter_status("TimeZone"), "Europe/Berlin")
        expect(
            printed_rows(db, query),
            [
                ["2023-01-15 13:00:00+01", "2023-01-15", "2024-01-15 09:30:00"],
                ["2023-07-02 01:30:00+02", "2023-07-02", "2024-01-31 23:59:59"],
            ],
        )
        with fails("22023"):
            db.execute("SET TIME ZONE 'Mars/Olympus'")
        db.execute("SET TIME ZONE DEFAULT")
        expect([db.info.parameter_status("TimeZone"), rows(db, query)], ["UTC", []])


def test_writes_refused(server):
    with server.connect() as db:
        for write in (
            "DELETE FROM shop.orders",
            "UPDATE crm.customers SET vip = true",
            "DROP TABLE shop.events",
            "INSERT INTO crm.lists (id) VALUES (9)",
            "CREATE TABLE crm.extra (id integer)",
            "WITH gone AS (DELETE FROM shop.orders RETURNING id) SELECT * FROM gone",
        ):
            with fails("25006"):
                db.execute(write)
        expect(rows(db, SPENDING), SPENT)


def test_psycopg2_literals(server):
    """The driver writes parameters into the query: E'' strings, casts, ARRAY[...]."""
    with contextlib.closing(psycopg2.connect(server.url)) as db, db.cursor() as cursor:
        cursor.execute("SELECT * FROM shop.products WHERE (name, price, weight, notes, photo) = %s", [PRODUCTS[1][1:]])
        expect(cursor.fetchall(), PRODUCTS[1:2])
        expect([(column.precision, column.scale) for column in cursor.description][2], (10, 2))
        cursor.execute(
            "SELECT * FROM shop.orders WHERE id = ANY(%s) AND due = %s AND placed = %s", ([1, 2], *ORDERS[1][4:])
        )
        expect(cursor.fetchall(), ORDERS[1:2])


def test_psycopg2_named_cursor(server):
    with contextlib.closing(psycopg2.connect(server.url)) as db:
        db.set_session(isolation_level="SERIALIZABLE", readonly=True)
        with db, db.cursor("stream") as cursor:
            cursor.execute("SELECT * FROM shop.events ORDER BY id")
            expect(list(cursor), EVENTS)
        db.reset()
        expect(db.get_transaction_status(), psycopg2.extensions.TRANSACTION_STATUS_IDLE)
