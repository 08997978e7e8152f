"""Lattices, and their tiles."""

import pytest

import star
from answers import rows

STAR = """sales s JOIN products p ON p.id = s.product_id JOIN customers c ON c.id = s.customer_id
          JOIN regions r ON r.id = c.region_id"""
CUBE = {
    "star": STAR,
    "dimensions": ["s.day", "s.kind", "p.category", "c.segment", "r.name AS region"],
    "measures": ["avg(s.price)", "sum(s.quantity) / count(*)", "max(s.price)"],
}
TILES = [["kind"], ["kind", "region"], ["day", "region"], ["category", "segment", "region"]]


@pytest.fixture(scope="module", autouse=True)
def tables(federation):
    star.load(federation)
    federation.oracle.run(f"ALTER DATABASE {federation.oracle.name} SET TimeZone = 'UTC'")


@pytest.fixture(scope="module")
def cube(federation, tables):
    with star.viewing(federation, lattices={"cube": CUBE | {"tiles": TILES}}) as viewed:
        yield viewed


@pytest.mark.parametrize(
    ("sql", "tile"),
    [
        (f"SELECT count(*), avg(s.price) FROM {STAR}", "kind"),
        (f"SELECT s.kind, sum(s.quantity) FROM {STAR} GROUP BY 1", "kind"),
        (f"SELECT s.kind, max(s.price) FROM {STAR} WHERE r.name = 'south' GROUP BY 1", "kind, region"),
        (f"SELECT date_trunc('month', s.day), r.name, sum(s.price) FROM {STAR} GROUP BY 1, 2", "day, region"),
        (f"SELECT count(DISTINCT c.segment) FROM {STAR} GROUP BY p.category", "category, segment, region"),
        # Some sales have no customer, and some customers no region.
        ("SELECT kind, count(*) FROM sales GROUP BY 1", "kind"),
        ("SELECT s.kind, count(*) FROM customers c, sales s WHERE c.id = s.customer_id GROUP BY 1", "kind"),
        (
            "SELECT c.segment, count(*) FROM sales s LEFT JOIN customers c ON c.id = s.customer_id GROUP BY 1",
            "category, segment, region",
        ),
    ],
)
def test_query_takes_the_smallest_tile_that_covers_it(cube, sql, tile):
    assert (cube.check_views(sql), cube.sent(sql)) == ([f"cube({tile})"], [])


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT s.day, s.kind, count(*) FROM {STAR} GROUP BY 1, 2",
        f"SELECT min(s.price) FROM {STAR}",
        "SELECT c.segment, count(*) FROM customers c GROUP BY 1",
        "SELECT count(*) FROM sales s JOIN regions r ON r.id = s.quantity",
    ],
)
def test_what_no_tile_covers(cube, sql):
    assert cube.check_views(sql) == []


def test_sources_are_read_once_for_all_tiles(cube):
    def rows_read():
        return int(cube.rows("SELECT sum(rows_read) FROM tufa.sources")[0][0])

    before = rows_read()
    cube.client.execute("REFRESH MATERIALIZED VIEW cube")
    assert 0 < rows_read() - before < 700
    assert cube.status("cube", "cardinality(tiles)") == "4"


@pytest.fixture(scope="module")
def wide(federation):
    federation.sources["pg"].run(
        """CREATE TABLE wide AS SELECT n % 2 AS a, n % 5 AS b, n % 49 AS c, n / 100 AS d, n / 1000 AS e, n AS amount
           FROM generate_series(1, 100000) n""",
        "ANALYZE wide",
    )
    return {"star": "wide", "dimensions": list("abcde"), "measures": ["sum(amount)"]}


@pytest.mark.parametrize(
    ("size", "most_bytes", "covered"), [("40kB", 40 << 10, "a, b"), ("1MB", 1 << 20, "a, b, d, e")]
)
def test_tiles_are_picked_within_the_size(federation, wide, size, most_bytes, covered):
    with star.viewing(federation, lattices={"cube": wide | {"size": size}}) as viewed:
        assert most_bytes / 4 < int(viewed.status("cube", "bytes")) <= most_bytes
        sql = f"SELECT sum(amount) FROM wide GROUP BY {covered} ORDER BY 1"
        assert (len(viewed.views_for(sql)), viewed.rows(sql)) == (1, rows(viewed.unviewed, sql))
        assert viewed.views_for("SELECT sum(amount) FROM wide GROUP BY a, b, c, d, e") == []


def test_finest_grain_need_not_fit_in_memory(federation, wide):
    with star.viewing(federation, lattices={"cube": wide | {"tiles": [["e"]]}}, memory_limit="4MB") as viewed:
        assert (viewed.rows("SELECT sum(amount) FROM wide"), viewed.status("cube", "uses")) == ([("5000050000",)], "1")


def test_faults_of_a_lattice(federation):
    faults = {
        "cannot be rolled up": {"measures": ["count(DISTINCT s.kind)"]},
        "cannot be rolled up exactly": {"measures": ["sum(s.weight)"]},
        '"name" is there twice': {"dimensions": ["p.name", "r.name"]},
        '"colour", which is no dimension': {"tiles": [["colour"]]},
        "must be one expression": {"dimensions": ["s.kind, 1"]},
        "no tile fits": {"size": "1B"},
    }
    lattices = {f"cube{n}": CUBE | {"size": "1MB"} | keys for n, keys in enumerate(faults.values())}
    with star.viewing(federation, lattices=lattices, failing=lattices) as viewed:
        for name, reason in zip(lattices, faults, strict=False):
            assert reason in viewed.status(name, "error")
