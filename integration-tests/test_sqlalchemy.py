import pandas
import sqlalchemy
from sqlalchemy import create_engine, func, orm
from sqlalchemy.ext.automap import automap_base

from client_sample import SHOP, SPENDING, SPENT, expect, tuples


def test_tables_and_columns(server):
    catalog = sqlalchemy.inspect(sqlalchemy.create_engine(server.url))
    expect({"crm", "shop"} - set(catalog.get_schema_names()), set())
    expect(sorted(catalog.get_table_names("shop")), sorted(SHOP))
    expect(catalog.get_view_names("crm"), ["vips"])
    expect([catalog.has_table("orders", "shop"), catalog.has_table("orders", "crm")], [True, False])
    expect(catalog.get_table_comment("products", "shop"), {"text": "Things for sale"})
    columns = catalog.get_columns("products", "shop")
    expect(
        [(c["name"], str(c["type"]), c["nullable"], c["comment"]) for c in columns],
        [
            ("id", "INTEGER", False, None),
            ("name", "VARCHAR(40)", False, None),
            ("price", "NUMERIC(10, 2)", False, "In euros"),
            ("weight", "DOUBLE_PRECISION", True, None),
            ("notes", "TEXT", True, None),
            ("photo", "BYTEA", True, None),
        ],
    )


def test_keys_and_indexes(server):
    catalog = sqlalchemy.inspect(sqlalchemy.create_engine(server.url))
    expect(catalog.get_pk_constraint("orders", "shop")["constrained_columns"], ["id"])
    expect(catalog.get_pk_constraint("tickets", "crm")["constrained_columns"], ["customer_id", "number"])
    expect(
        [
            (key["constrained_columns"], key["referred_schema"], key["referred_table"], key["referred_columns"])
            for key in catalog.get_foreign_keys("orders", "shop")
        ],
        [(["product_id"], "shop", "products", ["id"])],
    )
    expect(
        [(index["name"], index["column_names"], index["unique"]) for index in catalog.get_indexes("orders", "shop")],
        [("orders_by_product", ["product_id", "due"], False)],
    )
    expect([unique["column_names"] for unique in catalog.get_unique_constraints("customers", "crm")], [["email"]])


def test_orm(server):
    engine, base = create_engine(server.url), automap_base()
    for schema in ("shop", "crm"):
        base.metadata.reflect(engine, schema=schema, only=lambda name, _: name in ("orders", "products", "customers"))
    base.prepare()
    order, product, customer = base.classes.orders, base.classes.products, base.classes.customers
    with orm.Session(engine) as session:
        spent = session.query(customer.name, func.sum(order.quantity * product.price)).select_from(customer)
        spent = spent.join(order, order.customer_id == customer.id).join(order.products).group_by(customer.name)
        expect(tuples(spent.order_by(customer.name)), SPENT)
        expect(session.get(order, 3).products.name, "Piano")
        idle = ~session.query(order).filter(order.customer_id == customer.id).exists()
        expect([found.name for found in session.query(customer).filter(idle)], ["李"])


def test_pandas_read_sql(server):
    engine = sqlalchemy.create_engine(server.url)
    expect(pandas.read_sql(SPENDING, engine).values.tolist(), [(name, float(spent)) for name, spent in SPENT])
    orders = pandas.read_sql_table("orders", engine, schema="shop", index_col="id")
    expect(
        [str(orders.placed.dtype), int(orders.quantity.sum()), int(orders.due.isna().sum())], ["datetime64[ns]", 21, 1]
    )
    with engine.connect().execution_options(stream_results=True) as db:
        expect(
            [len(chunk) for chunk in pandas.read_sql("SELECT * FROM shop.events", db, chunksize=20_000)],
            [20_000, 20_000, 10_000],
        )
