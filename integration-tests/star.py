"""A small star of tables over three sources, with NULL keys, orphans and duplicates, and a gateway with views of it."""

import contextlib
import datetime
import decimal
import random
import re

from answers import Federation, ask, connect, plan_of, rows
from gateway import run_gateway, wait_for

SALES = """id int PRIMARY KEY, customer_id int, product_id int NOT NULL, day date, sold {timestamp}, quantity int,
           price decimal(8,2) NOT NULL, kind varchar(10), weight {double}{more}"""


def load(federation):
    rng = random.Random(12)

    def or_null(value):
        return None if rng.random() < 0.1 else value

    def sale(number):
        sold = datetime.datetime(2023, 11, 1) + datetime.timedelta(hours=rng.randrange(24 * 150))
        price = decimal.Decimal(rng.randrange(-500, 5000)) / 100
        rest = or_null(rng.randrange(1, 6)), price, or_null(rng.choice(["web", "shop", "Web"])), rng.randrange(8) / 4
        return number, or_null(rng.randrange(1, 33)), rng.randrange(1, 9), or_null(sold.date()), or_null(sold), *rest

    products = [(n, f"product {n}", [None, "toys", "tools"][n % 3]) for n in range(1, 11)]
    federation.add_table("my", "products", "id int PRIMARY KEY, name varchar(20) NOT NULL, category text", products)
    key = ", FOREIGN KEY (product_id) REFERENCES products (id)"
    federation.add_table(
        "my",
        "sales",
        SALES.format(timestamp="datetime", double="double", more=key),
        [sale(number) for number in range(1, 601)],
        SALES.format(timestamp="timestamp", double="float8", more=""),
    )
    customers = [(n, or_null(rng.randrange(1, 6)), or_null(rng.choice("ABC"))) for n in range(1, 31)]
    federation.add_table("pg", "customers", "id bigint PRIMARY KEY, region_id int, segment text", customers)
    regions = [(1, "north"), (2, "south"), (3, "south"), (4, "east"), (9, "far")]
    federation.add_table("pg", "regions", "id int PRIMARY KEY, name text NOT NULL", regions)
    notes = [(or_null(rng.randrange(1, 20)), or_null(rng.choice("xy"))) for _ in range(30)]
    federation.add_table("lite", "notes", "customer_id bigint, tag text", notes)
    federation.sources["my"].run("ANALYZE TABLE sales, products")
    federation.sources["pg"].run("ANALYZE")


class Viewing(Federation):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.unviewed = connect(self.gateway.url, "-c tufa.materialized_views=off")

    def close(self):
        self.unviewed.close()
        super().close()

    def status(self, name, column):
        return rows(self.client, f"SELECT {column} FROM tufa.materialized_views WHERE name = '{name}'")[0][0]

    def await_views(self):
        """Returns the errors of those that have failed."""
        pending = "SELECT FROM tufa.materialized_views WHERE state = 'empty' AND error IS NULL"
        wait_for("the views", lambda: not self.rows(pending))
        return dict(self.rows("SELECT name, error FROM tufa.materialized_views WHERE error IS NOT NULL"))

    def views_for(self, sql, client=None):
        return re.findall(r"^ *View: (.*), [\d.]+s old$", plan_of(client or self.client, sql), re.M)

    def check_views(self, sql):
        """Returns the views that it reads. The answer must be Postgres's, with them and without."""
        expected = ask(self.reference, sql)
        assert expected.sqlstate is None, expected.message
        for connection in (self.client, self.unviewed):
            got = ask(connection, sql)
            assert got == expected, f"{sql}\n{'' if got.sqlstate else self.plan(sql)}\n{got}\nis not\n{expected}"
        return self.views_for(sql)


def declared(views):
    """A view may be just its query."""
    whole = {name: {"query": view} if isinstance(view, str) else view for name, view in (views or {}).items()}
    return {name: {"max_staleness": "1h", **keys} for name, keys in whole.items()}


@contextlib.contextmanager
def viewing(federation, materialized=None, lattices=None, failing=(), sources=None, **keys):
    """Another gateway in front of the federation's sources, once its views are filled."""
    sources = sources or {name: {"url": source.url} for name, source in federation.sources.items()}
    views = {"materialized_views": declared(materialized), "lattices": declared(lattices)}
    with (
        run_gateway(sources, **views, **keys) as gateway,
        contextlib.closing(Viewing(gateway, federation.sources, federation.oracle)) as viewed,
    ):
        errors = viewed.await_views()
        assert sorted(errors) == sorted(failing), errors
        yield viewed
