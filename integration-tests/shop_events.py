"""Orders in Splunk and products in MySQL, and the query that joins them."""

import random

QUERY = """SELECT p.name, count(*) FROM splunk.orders o JOIN mysql.products p USING (product_id)
           WHERE o.action = 'purchase' GROUP BY p.name ORDER BY 2 DESC"""
ORDERS = {"index": "shop", "search": "sourcetype=order", "columns": {"product_id": "integer", "action": "text"}}


def load(federation, products):
    """No two products were bought equally often, so the query has one order."""
    draw = random.Random(11)
    orders = [(n, "purchase") for n in range(1, 60) for _ in range(n)]
    orders += [(draw.choice([None, *range(80)]), draw.choice(["view", "Purchase", None])) for _ in range(10_000)]
    draw.shuffle(orders)
    events = [{"sourcetype": "order", "product_id": product, "action": action} for product, action in orders]
    refunds = [{"sourcetype": "refund", "product_id": 1, "action": "purchase"}]
    federation.sources["splunk"].add_index("shop", events + refunds)
    federation.tell_oracle("splunk", "orders", "product_id integer, action text", orders)
    names = [(n, f"{'aA'[n % 2]}{n // 2}") for n in range(products)]
    federation.add_table("mysql", "products", "product_id integer PRIMARY KEY, name varchar(20)", names)
    federation.sources["mysql"].run("ANALYZE TABLE products")
