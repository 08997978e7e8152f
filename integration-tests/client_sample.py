"""The tables that the drivers' tests read, and what those tests share."""

import contextlib
import os
import re
import subprocess
from datetime import UTC, date, datetime, timedelta
from datetime import time as clock
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pytest
from psycopg.types.json import Jsonb

import answers

CLIENTS = Path(__file__).parent / "clients"

PRODUCTS = [
    (1, "Kettle", Decimal("19.90"), 1.25, 'Boils, "fast"', b"\x00\xff\x10"),
    (2, "Café ☕", Decimal("0.05"), 0.1, "two\nlines\tand a \\", b""),
    (3, "Piano", Decimal("10000.00"), None, None, None),
    (4, "Spoon", Decimal("2.50"), 1e-07, "", None),
]
ORDERS = [
    (1, 1, 1, 2, date(2024, 1, 20), datetime(2024, 1, 15, 9, 30)),
    (2, 1, 2, 10, date(2024, 2, 29), datetime(2024, 1, 31, 23, 59, 59)),
    (3, 2, 3, 1, None, datetime(2024, 2, 1)),
    (4, 3, 1, 5, date(2024, 3, 10), datetime(2024, 3, 5, 18, 45)),
    (2**53 + 1, 2, 2, 3, date(1999, 12, 31), datetime(1999, 12, 24, 8)),
]
EVENTS = [(n, n % 4 + 1, f"event {n}") for n in range(1, 50_001)]
CUSTOMERS = [
    (1, "Ada", "ada@example.com", True, datetime(2023, 1, 15, 12, tzinfo=UTC)),
    (2, "Björn", "bjorn@example.com", False, datetime(2023, 7, 1, 23, 30, tzinfo=UTC)),
    (3, "O'Neil", None, True, datetime(2024, 2, 29, 6, tzinfo=UTC)),
    (4, "李", None, False, datetime(2024, 3, 1, tzinfo=UTC)),
]
TICKETS = [(1, 1, "Late"), (2, 1, "Still late"), (1, 3, None)]
SAMPLES = [
    (
        1,
        32767,
        2**63 - 1,
        Decimal("12345678901234567890.000120"),
        1.5,
        0.1 + 0.2,
        True,
        "naïve 🙂",
        b"\x00\\'",
        date(2024, 2, 29),
        clock(23, 59, 59, 999999),
        datetime(2024, 2, 29, 1, 2, 3, 450000),
        datetime(2024, 6, 1, 12, 0, 0, 1, UTC),
        timedelta(days=3, seconds=3723),
        UUID(int=2**127 + 5),
        {"a": [1, None]},
    ),
    (
        2,
        -32768,
        -(2**63),
        Decimal("-0.00005"),
        -0.25,
        float("inf"),
        False,
        "",
        b"",
        date(1900, 1, 1),
        clock(0),
        datetime(1969, 12, 31, 23, 59, 59, 500000),
        datetime(1999, 12, 31, 23, 59, 59, 0, UTC),
        timedelta(days=-1),
        UUID(int=0),
        {},
    ),
    (3, *[None] * 15),
]
LISTS = [(1, [1, None, -3], ["a b", 'q"', "NULL", None, ""]), (2, [], []), (3, None, None)]
SHOP = {"products": PRODUCTS, "orders": ORDERS, "events": EVENTS}
CRM = {"customers": CUSTOMERS, "tickets": TICKETS, "samples": SAMPLES, "lists": LISTS}

SPENDING = """SELECT c.name, sum(o.quantity * p.price) AS spent
    FROM crm.customers c JOIN shop.orders o ON o.customer_id = c.id JOIN shop.products p ON p.id = o.product_id
    GROUP BY c.name ORDER BY c.name"""
SPENT = [("Ada", Decimal("40.30")), ("Björn", Decimal("10000.15")), ("O'Neil", Decimal("99.50"))]


def adapted(row: tuple) -> list:
    return [Jsonb(value) if isinstance(value, dict) else value for value in row]


def load(shop, crm):
    shop.run(*filter(None, (CLIENTS / "shop.sql").read_text().split(";\n")))
    for table, stored in SHOP.items():
        shop.insert(table, stored)
    crm.run((CLIENTS / "crm.sql").read_text())
    for table, stored in CRM.items():
        crm.insert(table, list(map(adapted, stored)))


def exact(value: object) -> object:
    """Sequences are all alike, but 1.0 is not 1.00 and neither is 1 or True."""
    if isinstance(value, list | tuple):
        return [exact(item) for item in value]
    if isinstance(value, Decimal | float | bool):
        return repr(value)
    return bytes(value) if isinstance(value, memoryview) else value


def expect(actual, expected):
    assert exact(actual) == exact(expected)


def expect_lines(text, *patterns):
    """Each pattern matches a whole line, indentation aside."""
    for pattern in patterns:
        assert re.search(rf"^ *{pattern}$", text, re.MULTILINE), f"no line like {pattern} in\n{text}"


@contextlib.contextmanager
def fails(sqlstate):
    with pytest.raises(Exception) as raised:
        yield
    assert raised.value.sqlstate == sqlstate


def run(*command, stdin="", check=True, timeout=600, **options):
    environment = os.environ | {"LC_ALL": "C.UTF-8", "TZ": "UTC"}
    done = subprocess.run(
        list(map(str, command)),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=environment,
        timeout=timeout,
        **options,
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def rows(db, query, *parameters, **options):
    return db.execute(query, parameters or None, **options).fetchall()


def value(db, query, *parameters, **options):
    [[only]] = rows(db, query, *parameters, **options)
    return only


def printed_rows(db, query):
    return list(map(list, answers.rows(db, query)))


def tuples(records):
    return [tuple(record) for record in records]
