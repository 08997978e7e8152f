"""Binary both ways, and no parameter types but those that the server describes."""

import asyncio
import contextlib
import functools
import json
from decimal import Decimal

import asyncpg

from client_sample import EVENTS, LISTS, ORDERS, PRODUCTS, SAMPLES, SPENDING, SPENT, expect, fails, tuples


def run_async(test):
    return functools.wraps(test)(lambda server: asyncio.run(test(server)))


@contextlib.asynccontextmanager
async def asyncpg_connection(server):
    db = await asyncpg.connect(server.url)
    try:
        yield db
    finally:
        await db.close()


@run_async
async def test_codecs(server):
    async with asyncpg_connection(server) as db:
        await db.set_type_codec("jsonb", schema="pg_catalog", encoder=json.dumps, decoder=json.loads)
        for table, stored in (("shop.products", PRODUCTS), ("shop.orders", ORDERS), ("crm.samples", SAMPLES)):
            whole = await db.prepare(f"SELECT * FROM {table} ORDER BY id")
            expect(tuples(await whole.fetch()), stored)
            casts = ", ".join(f"${n}::{column.type.name}" for n, column in enumerate(whole.get_attributes(), 1))
            expect([tuple(await db.fetchrow(f"SELECT {casts}", *row)) for row in stored], stored)


@run_async
async def test_parameter_types(server):
    async with asyncpg_connection(server) as db:
        for query, types in {
            "SELECT 1 FROM shop.orders WHERE id = $1 AND $2 < due AND placed BETWEEN $3 AND $4": (
                "int8 date timestamp timestamp"
            ),
            "SELECT price * $1 FROM shop.products WHERE name LIKE $2 AND id IN ($3, $4)": "numeric text int4 int4",
            "SELECT coalesce(email, $1), $2 FROM crm.customers WHERE $3 LIMIT $4 OFFSET $5": "text text bool int8 int8",
            "SELECT date_trunc($1, joined) FROM crm.customers WHERE $2::int IS NULL OR id = $2": "text int4",
            "SELECT product_id FROM shop.orders GROUP BY 1 HAVING count(*) > $1": "int8",
        }.items():
            expect(" ".join(kind.name for kind in (await db.prepare(query)).get_parameters()), types)
        with fails("42P18"):
            await db.prepare("SELECT $2::int")
        expect(
            await db.fetchval("SELECT price * $1 FROM shop.products WHERE id = $2", Decimal("1.5"), 1),
            Decimal("29.850"),
        )


@run_async
async def test_array_introspection(server):
    """On meeting integer[] the driver walks pg_type with a recursive query."""
    async with asyncpg_connection(server) as db:
        found = await db.fetch("SELECT * FROM shop.orders WHERE id = ANY($1) ORDER BY id", [3, 2**53 + 1])
        expect(tuples(found), [ORDERS[2], ORDERS[4]])
        expect(tuples(await db.fetch("SELECT * FROM crm.lists ORDER BY id")), LISTS)
        expect(await db.fetchval("SELECT array_agg(price ORDER BY id) FROM shop.products"), [p[2] for p in PRODUCTS])


@run_async
async def test_cursor(server):
    async with asyncpg_connection(server) as db, db.transaction(isolation="repeatable_read", readonly=True):
        cursor = await db.cursor("SELECT * FROM shop.events WHERE id > $1 ORDER BY id", 100)
        expect(tuples(await cursor.fetch(3)), EVENTS[100:103])
        expect(await cursor.forward(1000), 1000)  # SQL's MOVE, on a portal that Bind made
        expect(tuple(await cursor.fetchrow()), EVENTS[1103])
        expect([tuple(row) async for row in db.cursor("SELECT * FROM shop.events ORDER BY id", prefetch=5000)], EVENTS)


@run_async
async def test_pool(server):
    """The pool resets each connection that it gets back."""
    async with asyncpg.create_pool(server.url, min_size=4, max_size=4) as pool:
        await asyncio.gather(*(pool.execute("SET TIME ZONE 'Asia/Tokyo'") for _ in range(4)))
        expect(await pool.fetchval("SHOW TimeZone"), "UTC")
        answers = await asyncio.gather(*(pool.fetch(SPENDING) for _ in range(40)))
        expect([tuples(answer) for answer in answers], [SPENT] * 40)
