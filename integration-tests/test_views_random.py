"""Random queries over random materialized views give Postgres's rows, with rewriting on and off."""

import collections
import dataclasses
import os
import random

import pytest

import star

LEAST_SHARE_REWRITTEN = 0.4
SEEDS, VIEWS, QUERIES = 6, 14, 250

# Each with the table that it hangs on.
JOINS = {
    "p": ("products", "s", "s.product_id = p.id"),
    "c": ("customers", "s", "s.customer_id = c.id"),
    "r": ("regions", "c", "c.region_id = r.id"),
    "n": ("notes", "s", "n.customer_id = s.customer_id"),
}
# Each with what can be computed from it.
KEYS = {
    "s.kind": ["upper(s.kind)", "coalesce(s.kind, 'none')"],
    "s.day": ["date_trunc('month', s.day)", "extract(year FROM s.day)", "extract(dow FROM s.day)"],
    "date_trunc('month', s.day)": ["extract(quarter FROM s.day)", "date_trunc('year', s.day)"],
    "date_trunc('day', s.sold)": ["date_trunc('month', s.sold)", "s.sold::date", "date_trunc('week', s.sold)"],
    "date_trunc('week', s.sold)": ["extract(week FROM s.sold)", "date_trunc('month', s.sold)"],
    "s.sold::date": ["date_trunc('quarter', s.sold)", "extract(hour FROM s.sold)"],
    "s.quantity": ["s.quantity % 2", "s.quantity IS NULL"],
    "s.customer_id": ["c.id"],
    "s.product_id": ["p.id"],
    "s.weight": ["s.weight > 1"],
    "p.category": ["p.category IS NULL"],
    "p.name": [],
    "c.segment": ["coalesce(c.segment, '-')"],
    "c.id": ["s.customer_id"],
    "c.region_id": ["r.id"],
    "r.name": ["length(r.name)"],
    "n.tag": [],
}
PLAIN_COLUMNS = [key for key in KEYS if "(" not in key and ":" not in key] + ["s.price", "s.sold", "s.id"]
STORED_CALLS = [
    *("count(*)", "sum(s.price)", "sum(s.quantity)", "count(s.quantity)", "min(s.day)", "max(s.price)"),
    *("sum(s.price * s.quantity)", "count(DISTINCT s.customer_id)", "avg(s.price)", "sum(s.weight)", "count(c.id)"),
    "sum(s.quantity) FILTER (WHERE s.price > 10)",
]
OTHER_CALLS = [
    *("avg(s.quantity)", "avg(s.price)", "count(s.price)", "sum(s.quantity * s.price)", "sum(1)", "max(3)"),
    *("count({key})", "count(DISTINCT {key})", "max({key}::text)", "count(*) FILTER (WHERE {test})"),
    *("sum(CASE WHEN {test} THEN s.price ELSE 0 END)", "sum(CASE WHEN {test} THEN s.quantity END)"),
    *("avg(s.quantity) FILTER (WHERE {test})", "sum(DISTINCT s.quantity)", "min(s.day) FILTER (WHERE {test})"),
    "sum(s.quantity) FILTER (WHERE s.price > 10 AND {test})",
]
DAYS = ["'2023-12-01'", "'2023-12-31'", "'2024-01-01'", "'2024-01-15'", "'2024-02-01'", "'2024-03-04'"]
CONSTANTS = {
    "s.kind": ["'web'", "'shop'", "'Web'"],
    "s.day": DAYS,
    "s.sold": [*DAYS, "'2024-01-01 12:00'"],
    "s.quantity": ["1", "2", "3", "4", "9"],
    "s.price": ["0", "10", "10.5", "30"],
    "s.customer_id": ["5", "10", "20", "32"],
    "s.product_id": ["2", "4", "6"],
    "s.weight": ["0.5", "1"],
    "p.category": ["'toys'", "'tools'"],
    "c.segment": ["'A'", "'B'", "'Z'"],
    "c.id": ["5", "10", "20"],
    "c.region_id": ["1", "3", "5"],
    "r.name": ["'south'", "'east'"],
    "n.tag": ["'x'", "'y'"],
}


@dataclasses.dataclass
class Shape:
    joins: dict  # The kind of each.
    tests: list
    keys: list
    calls: list | None  # None if it does not group.

    def has(self, text):
        return all(f"{alias}." not in text for alias in JOINS if alias not in self.joins)

    def star(self, rng):
        order = []
        while waiting := [alias for alias in self.joins if alias not in order and JOINS[alias][1] in ["s", *order]]:
            order.append(rng.choice(waiting))
        joins = [f"{self.joins[alias]} JOIN {JOINS[alias][0]} {alias} ON {JOINS[alias][2]}" for alias in order]
        if order and self.joins[order[0]] != "FULL" and rng.random() < 0.4:
            table, _, on = JOINS[order[0]]
            kind = self.joins[order[0]].replace("LEFT", "RIGHT")
            return " ".join([f"{table} {order[0]} {kind} JOIN sales s ON {on}", *joins[1:]])
        return " ".join(["sales s", *joins])

    def sql(self, rng, grouping="{}", having=""):
        keys = list(dict.fromkeys(filter(self.has, self.keys)))
        outputs = keys + list(filter(self.has, self.calls or [])) or ["count(*)"]
        tests = list(filter(self.has, self.tests))
        sql = f"SELECT {', '.join(f'{output} AS o{n}' for n, output in enumerate(outputs))} FROM {self.star(rng)}"
        sql += f" WHERE {' AND '.join(rng.sample(tests, len(tests)))}" if tests else ""
        return sql + (
            f" GROUP BY {grouping.format(', '.join(keys))}{having}" if keys and self.calls is not None else ""
        )


def random_test(rng, about=()):
    """Mostly on a column that is in one of the texts."""
    near = [column for column in CONSTANTS if any(column in text for text in about)]
    column = rng.choice(near if near and rng.random() < 0.9 else list(CONSTANTS))
    first, second = rng.choices(CONSTANTS[column], k=2)
    comparison = f"{column} {rng.choice(['=', '<', '<=', '>', '>=', '>=', '<>'])} {first}"
    others = [f"IN ({first}, {second})", f"BETWEEN {first} AND {second}", "IS NULL", "IS NOT NULL", f"NOT IN ({first})"]
    return rng.choice([comparison] * 4 + [f"{column} {rng.choice(others)}", f"({comparison} OR {column} IS NULL)"])


def random_joins(rng):
    joins = {alias: rng.choice(["", "", "", "LEFT", "LEFT"]) for alias in "pcr" if rng.random() < 0.6}
    if rng.random() < 0.15:
        joins["n"] = rng.choice(["", "LEFT", "FULL"])
    return without_loose_ends(joins)


def without_loose_ends(joins):
    return {alias: kind for alias, kind in joins.items() if JOINS[alias][1] in ["s", *joins]}


def random_view(rng):
    view = Shape(random_joins(rng), [], [], None)
    view.tests = [random_test(rng) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    if rng.random() < 0.25:
        view.keys = [column for column in PLAIN_COLUMNS if rng.random() < 0.85]
        return view
    view.keys = rng.sample(list(filter(view.has, KEYS)), rng.choice([0, 1, 2, 3, 4, 5, 5]))
    view.calls = [call for call in STORED_CALLS if rng.random() < 0.85]
    return view


def random_query(rng, view):
    """It is near the view, and may or may not be within it."""
    joins = {alias: kind for alias, kind in view.joins.items() if rng.random() < 0.85}
    if rng.random() < 0.3:
        joins[rng.choice(list(JOINS))] = rng.choice(["", "", "LEFT"])
    tests = [test if rng.random() < 0.75 else random_test(rng, [test]) for test in view.tests if rng.random() < 0.9]
    tests += [random_test(rng, view.keys) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    share = 3 / len(view.keys) if view.calls is None else rng.choice([0.3, 0.6, 1])
    keys = [rng.choice([key, key, *KEYS.get(key, [])]) for key in view.keys if rng.random() < share]
    query = Shape(without_loose_ends(joins), tests, keys, None)
    if rng.random() < 0.15:
        query.keys.append(rng.choice(list(KEYS)))
    if view.calls is not None or rng.random() < 0.6:
        calls = rng.choices((view.calls or []) + OTHER_CALLS + ["count(*)"], k=rng.randrange(4))
        key = f"({rng.choice(view.keys or ['s.kind'])})"
        query.calls = [call.format(key=key, test=random_test(rng, view.keys)) for call in calls]
    sql = query.sql(rng, rng.choice(["{}"] * 8 + ["ROLLUP ({})"]), rng.choice([""] * 6 + [" HAVING count(*) > 2"]))
    around = [
        "SELECT DISTINCT o0 FROM ({}) t",
        "SELECT o0, rank() OVER (ORDER BY o0) FROM ({}) t WHERE o0 IS NOT NULL",
        "WITH t AS ({}) SELECT a.o0, count(*) FROM t a JOIN (SELECT DISTINCT o0 FROM t) b USING (o0) GROUP BY 1",
        "SELECT o0 FROM ({0}) a UNION ALL SELECT o0 FROM ({0}) b",
        "SELECT o0 FROM ({}) t ORDER BY 1 DESC LIMIT 3",
        "SELECT name, (SELECT count(o0) FROM ({}) t) FROM regions",
    ]
    return rng.choice(around).format(sql) if rng.random() < 0.2 else sql


def random_lattice(rng):
    shape = Shape({alias: rng.choice(["", "", "LEFT"]) for alias in "pcr"}, [], [], STORED_CALLS[:7])
    shape.keys = rng.sample(list(filter(shape.has, KEYS)), 5)
    dimensions = [f"{key} AS d{n}" for n, key in enumerate(shape.keys)]
    tiles = [rng.sample([f"d{n}" for n in range(5)], size) for size in (1, 2, 3)]
    return shape, {
        "star": shape.star(rng),
        "dimensions": dimensions,
        "measures": shape.calls,
        "tiles": tiles,
        "size": "1MB",
    }


def in_a_table(federation, name, sql):
    """The oracle computes the rows, and a source gets them."""
    federation.oracle.run("DROP TABLE IF EXISTS public.copied", f"CREATE TABLE public.copied AS {sql}")
    columns = federation.oracle.run(
        """SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute
           WHERE attrelid = 'public.copied'::regclass AND attnum > 0 ORDER BY attnum"""
    )
    store = federation.sources["pg"]
    store.run(
        f"DROP TABLE IF EXISTS {name}_rows", f"CREATE TABLE {name}_rows ({', '.join(each for (each,) in columns)})"
    )
    if data := federation.oracle.run("TABLE public.copied"):
        store.insert(f"{name}_rows", data)
    store.run(f"ANALYZE {name}_rows")
    return {"query": sql, "table": f"pg.{name}_rows", "filled_at": "SELECT now()"}


@pytest.fixture(scope="module", autouse=True)
def tables(federation):
    star.load(federation)
    federation.oracle.run(f"ALTER DATABASE {federation.oracle.name} SET TimeZone = 'UTC'")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TUFA_SEEDS", SEEDS))))
def test_rewriting_changes_no_answer(federation, seed):
    rng = random.Random(seed)
    shapes = [random_view(rng) for _ in range(VIEWS)]
    views = {f"v{n}": {"query": shape.sql(rng), "lossless_joins": n % 2 == 0} for n, shape in enumerate(shapes)}
    views |= {name: in_a_table(federation, name, views[name]["query"]) for name in ("v0", "v1", "v2")}
    shape, lattice = random_lattice(rng)
    shapes += [shape, shape]
    rewritten = collections.Counter()
    with star.viewing(federation, views, {"cube": lattice}) as viewed:
        for name, view in views.items():
            is_used = viewed.check_views(sql := view["query"])
            assert is_used or "table" in view or not viewed.sent(sql), f"{name} does not answer {sql}"
        for _ in range(QUERIES):
            sql = random_query(rng, rng.choice(shapes))
            if viewed.check_views(sql):
                rewritten.update(word for word in ("SELECT", "LEFT", "(DISTINCT", "WHERE") if word in sql)
    print(f"seed {seed}: of {QUERIES} queries, these were rewritten: {dict(rewritten)}")
    assert seed >= SEEDS or (rewritten["SELECT"] >= LEAST_SHARE_REWRITTEN * QUERIES and len(rewritten) == 4), rewritten
