"""The work is done where the data is. Each [[case]] in transfer.toml has:

query      its answer must be Postgres's
kb         the most that the sources together may send, on the wire; all of my.orders is 25,000 kB
examined   the most rows that MySQL may read, which shows that it used an index
"""

import contextlib
import tomllib
from pathlib import Path

import pytest

from answers import ask, connect
from gateway import run_gateway
from relay import Relay

CASES = tomllib.loads(Path(__file__).with_name("transfer.toml").read_text())["case"]

# Each table: its source, its columns, the Postgres query that fills it, and its indexed columns.
TABLES = {
    "orders": (
        "my",
        "id bigint PRIMARY KEY, customer_id integer, store_id integer, status varchar(12), reference varchar(20),"
        " total decimal(12,2), placed date, note varchar(80)",
        "SELECT n, n::bigint * 7919 % 20000 + 1, n % 50 + 1, (ARRAY['new','paid','sent','lost'])[n % 4 + 1],"
        " 'REF-' || lpad(n::text, 7, '0'), (n * 37 % 100000) / 100.0, date '2020-01-01' + n % 1500,"
        " md5(n::text) || md5((-n)::text) FROM generate_series(1, 200000) n",
        ["customer_id", "reference", "placed"],
    ),
    "stores": (
        "my",
        "id integer PRIMARY KEY, city varchar(20)",
        "SELECT n, 'City ' || n % 10 FROM generate_series(1, 50) n",
        [],
    ),
    "customers": (
        "pg",
        "id integer PRIMARY KEY, email varchar(40), country varchar(2), bio varchar(80)",
        "SELECT n, 'user' || n || '@example.com', chr(65 + n % 26) || chr(65 + n / 26 % 4), md5(n::text)"
        " FROM generate_series(1, 20000) n",
        ["email"],
    ),
    "items": (
        "pg",
        "id bigint PRIMARY KEY, order_id bigint, store_id integer, sku varchar(12), quantity integer",
        "SELECT n, (n + 1) / 2, (n + 1) / 2 % 50 + 1, 'SKU-' || n % 997, n % 9 + 1 FROM generate_series(1, 400000) n",
        ["order_id"],
    ),
    "claims": (
        "pg",
        "id integer PRIMARY KEY, reference text",
        "SELECT n, 'REF-' || lpad((n * 97)::text, 7, '0') FROM generate_series(1, 40) n",
        [],
    ),
}


@pytest.fixture(scope="module")
def shop(federation):
    for name, (source, columns, filling, indexed) in TABLES.items():
        database = federation.sources[source]
        federation.oracle.run(
            f"CREATE TABLE {source}.{name} ({columns})",
            f"INSERT INTO {source}.{name} {filling}",
            f"ANALYZE {source}.{name}",
        )
        database.run(f"CREATE TABLE {name} ({columns})")
        if source == "my":
            database.insert(name, federation.oracle.run(f"TABLE my.{name}"))
        else:
            database.run(f"INSERT INTO {name} {filling}")
        database.run(
            *(f"CREATE INDEX {name}_{column} ON {name} ({column})" for column in indexed),
            f"ANALYZE {'TABLE' * (source == 'my')} {name}",
        )
    with contextlib.ExitStack() as stack:
        databases = {source: federation.sources[source] for source in ("my", "pg")}
        relays = {source: stack.enter_context(Relay(database.port)) for source, database in databases.items()}
        sources = {
            source: {"url": database.url.replace(str(database.port), str(relays[source].port))}
            for source, database in databases.items()
        }
        gateway = stack.enter_context(run_gateway(sources))
        yield stack.enter_context(connect(gateway.url)), relays.values()


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_transfer(federation, shop, case):
    client, relays = shop
    mysql = federation.sources["my"]

    def counters():
        name = "Rows_read" if mysql.flavor == "mariadb" else "Innodb_rows_read"
        return sum(relay.received for relay in relays), int(mysql.run(f"SHOW GLOBAL STATUS LIKE '{name}'")[0][1])

    plan = "\n".join(
        line for (line,) in client.execute(f"EXPLAIN (VERBOSE) {case['query']}".encode())
    )  # It loads the catalog.
    before = counters()
    answer = ask(client, case["query"])
    sent, examined = (after - start for after, start in zip(counters(), before, strict=True))
    assert answer == ask(federation.reference, case["query"]), plan
    assert sent <= case["kb"] * 1000, plan
    assert examined <= case.get("examined", examined), plan


def test_postgres_is_not_sent_an_in_that_it_could_not_hash(shop):
    client, _ = shop
    for test in ("id NOT IN (SELECT order_id FROM items)", "quantity = 0 OR id IN (SELECT order_id FROM items)"):
        assert ask(client, f"SELECT count(*) FROM items WHERE {test}").rows == [("200000",)]
