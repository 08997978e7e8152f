"""One query over a CSV file, Cassandra, OpenSearch, MySQL and Postgres."""

import csv
import os
import random
import re
from datetime import date
from decimal import Decimal

import samples
from folders import Folder, as_csv
from gateway import ROOT, tufa

QUERY = """
    SELECT t.region, p.category, count(*) AS orders, sum(o.total), avg(r.stars), max(s.delivered) > min(t.since)
    FROM sheets.targets t
    JOIN pg.customers c ON c.zip = t.zip
    JOIN my.orders o ON o.customer_id = c.id
    JOIN cas.shipments s ON s.order_id = o.id AND s.leg = 1
    JOIN os.products p ON p.sku = o.sku AND p.listed
    LEFT JOIN os.reviews r ON r.order_id = o.id
    WHERE t.region <> 'South' AND o.total > 150
    GROUP BY 1, 2 ORDER BY 1, 2"""


def test_one_query_joins_all_five(federate, cassandra, opensearch, mysql, postgres, tmp_path):
    draw = random.Random(5)
    sheets, keyspace = Folder(tmp_path), cassandra.create_keyspace("freight")
    sources = {"my": mysql.create_database("five"), "pg": postgres.create_database("five")}
    federation = federate({"sheets": sheets, "cas": keyspace, "os": opensearch, **sources})

    targets = [(f"0{n}00", ["North", "South", "Île"][n % 3], date(2024, 1, 13 + n)) for n in range(10, 16)]
    saved = [(zip_code, region, f"{since:%d.%m.%Y}") for zip_code, region, since in targets]
    sheets.write("targets.csv", as_csv([("zip", "region", "since"), *saved], ";").encode("cp1252"))
    federation.tell_oracle("sheets", "targets", "zip text, region text, since date", targets)

    customers = [(n, f"0{draw.randrange(10, 40)}00") for n in range(500)]
    federation.add_table("pg", "customers", "id integer PRIMARY KEY, zip text", customers)
    orders = [(n, draw.randrange(500), f"sku-{n % 40}", Decimal(draw.randrange(20_000)) / 100) for n in range(5000)]
    columns = "id integer PRIMARY KEY, customer_id integer, sku varchar(10), total decimal(8,2)"
    federation.add_table("my", "orders", columns, orders)
    sources["pg"].run("ANALYZE")
    sources["my"].run("ANALYZE TABLE orders")

    shipments = [(n, leg, date(2024, 1, draw.randrange(1, 29))) for n in range(4500) for leg in (1, 2)]
    keyspace.run("CREATE TABLE shipments (order_id int, leg int, delivered date, PRIMARY KEY (order_id, leg))")
    keyspace.insert("shipments", "order_id, leg, delivered", shipments)
    federation.tell_oracle("cas", "shipments", "order_id int, leg int, delivered date", shipments)

    products = [(f"sku-{n}", draw.choice(["tools", "toys", None]), n % 7 > 0) for n in range(40)]
    reviews = [(draw.randrange(5000), draw.randrange(1, 6)) for _ in range(11_000)]
    for name, fields, data in [
        ("products", {"sku": "keyword", "category": "text", "listed": "boolean"}, products),
        ("reviews", {"order_id": "integer", "stars": "integer"}, reviews),
    ]:
        opensearch.create_index(name, fields, [dict(zip(fields, row, strict=True)) for row in data])
        federation.tell_oracle("os", name, ", ".join(map(" ".join, fields.items())).replace("keyword", "text"), data)

    assert len(federation.check(QUERY).rows) == 6
    plan = federation.plan(f"ANALYZE {QUERY}")
    for convention in ("Files(sheets)", "Cassandra(cas)", "OpenSearch(os)", "JDBC-MySQL(my)", "Postgres(pg)"):
        assert f"Converter from {convention}" in plan
    assert 'FROM "freight"."shipments" WHERE "order_id" IN (' in plan, plan


def test_samples_in_the_docs(cassandra, opensearch, tmp_path):
    keyspace = cassandra.create_keyspace("sample")
    keyspace.run(
        "CREATE TABLE shipments (order_id int, leg int, delivered date, PRIMARY KEY (order_id, leg))",
        "CREATE ROLE reader WITH LOGIN = true AND PASSWORD = 'secret'",
        "GRANT SELECT ON KEYSPACE sample TO reader",
    )
    opensearch.create_index("events-1", {"at": "date", "status": "keyword"}, [{"at": 0, "status": "a"}] * 100)
    hosts = {
        "cassandra1,cassandra2:9042/freight": f"127.0.0.1:{cassandra.port}/sample",
        "opensearch1,opensearch2:9200": f"127.0.0.1:{opensearch.port}",
    }
    options = {"cwd": tmp_path, "env": os.environ | {"FREIGHT_PASSWORD": "secret"}}
    for source in ("cassandra", "opensearch"):
        (config,) = samples.marked(f"{source}://")
        (tmp_path / "tufa.toml").write_text(f'server.grpc = "127.0.0.1:0"\n{samples.replaced(config, hosts)}')
        done = tufa("check", "--config=tufa.toml", **options)
        assert (done.returncode, "warning" in done.stdout) == (0, False), done.stdout + done.stderr
        sql, plan = re.search(
            r"^(EXPLAIN .*?)\n\n(.*?)```", (ROOT / f"docs/{source}.md").read_text(), re.M | re.S
        ).groups()
        _, *lines = csv.reader(tufa("query", "--config=tufa.toml", "--format=csv", sql, **options).stdout.splitlines())
        printed = "".join(line.replace('"sample"', '"freight"') + "\n" for (line,) in lines)
        assert printed == plan, printed
