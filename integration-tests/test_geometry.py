"""Geometry, with PostGIS as the oracle."""

import contextlib
import itertools
import math
import random

import pytest

from answers import ask, connect, failure, plan_of, rows
from calls import GrpcCall
from gateway import run_gateway

SQUARE = "(0 0,4 0,4 4,0 4,0 0)"
FLAT = [
    "POINT(1 1)",
    "POINT(4 2)",
    "POINT(-0.1 1e-9)",
    "POINT EMPTY",
    "LINESTRING(0 0,4 4)",
    "LINESTRING(-1 2,2 2,2.5 7.25)",
    "LINESTRING(0 0,0 3)",
    f"LINESTRING{SQUARE}",
    "LINESTRING(0 0,2 2,2 0,0 2)",
    "LINESTRING EMPTY",
    f"POLYGON({SQUARE})",
    f"POLYGON({SQUARE},(0.5 0.5,0.5 2,2 2,2 0.5,0.5 0.5))",
    "POLYGON((3 3,7.1 3.3,5 9,3 3))",
    "POLYGON((4 0,8 0,8 4,4 4,4 0))",
    "POLYGON EMPTY",
    "MULTIPOINT(1 1,9 9)",
    "MULTILINESTRING((0 0,1 1),(1 1,5 1),(7 7,8 8))",
    f"MULTIPOLYGON(({SQUARE}),((5 5,6 5,6 6,5 5)))",
    "MULTIPOLYGON EMPTY",
    "GEOMETRYCOLLECTION(POINT(9 9),LINESTRING(1 1,3 2))",
    "GEOMETRYCOLLECTION(POINT(2 2),LINESTRING(-3 3,-3 4))",
    "GEOMETRYCOLLECTION EMPTY",
]
OTHERS = [
    "SRID=4326;POINT(10.123456789012345 -50.5)",
    "SRID=3857;LINESTRING(1 2 3,4 5 6)",
    "POINTM(1 2 3)",
    "POINT ZM (1 2 3 4)",
    "MULTIPOINT M ((1 2 3),(4 5 6))",
    "POLYGON Z ((0 0 1,1 0 2,1 1 3,0 0 1))",
    "CIRCULARSTRING(0 0,1 2,4 0)",
    "CURVEPOLYGON(COMPOUNDCURVE(CIRCULARSTRING(0 0,2 2,4 0),(4 0,0 0)))",
    "TIN(((0 0,0 1,1 1,0 0)))",
]
BOW_TIE = "POLYGON((0 0,2 2,2 0,0 2,0 0))"
# PostGIS itself crashes on these in several functions.
HOLLOW = ["MULTIPOINT(EMPTY,(1 2))", "GEOMETRYCOLLECTION(POINT EMPTY,GEOMETRYCOLLECTION(POLYGON((0 0,1 0,1 1,0 0))))"]
UNARY = """g; g::text; g::bytea; g::json; to_jsonb(g); ST_AsText(g); ST_AsText(g, 2); ST_AsEWKT(g); ST_AsBinary(g);
    ST_AsBinary(g, 'XDR'); ST_AsEWKB(g); ST_AsGeoJSON(g); ST_AsGeoJSON(g, 3, 5); ST_GeomFromText(ST_AsText(g), 27700);
    ST_GeomFromEWKT(ST_AsEWKT(g)); ST_GeomFromWKB(ST_AsBinary(g, 'XDR')); ST_GeomFromEWKB(ST_AsEWKB(g, 'XDR'));
    ST_GeomFromGeoJSON(ST_AsGeoJSON(g)); ST_PointFromText(ST_AsText(ST_Force2D(g))); ST_SRID(g); ST_SetSRID(g, 2154);
    GeometryType(g); ST_GeometryType(g); ST_Dimension(g); ST_NDims(g); ST_CoordDim(g); ST_IsEmpty(g);
    ST_IsCollection(g); ST_IsClosed(g); ST_IsRing(g); ST_IsSimple(g); ST_IsValid(g); ST_IsValidReason(g); ST_NPoints(g);
    ST_NumPoints(g); ST_X(g); ST_Y(g); ST_Z(g); ST_M(g); ST_XMin(g); ST_YMax(g); ST_Envelope(g); ST_PointN(g, 2);
    ST_PointN(g, -1); ST_PointN(g, 0); ST_StartPoint(g); ST_EndPoint(g); ST_NumGeometries(g); ST_GeometryN(g, 1);
    ST_GeometryN(g, 2); ST_ExteriorRing(g); ST_NumInteriorRings(g); ST_InteriorRingN(g, 1); ST_Area(g); ST_Length(g);
    ST_Perimeter(g); ST_Multi(g); ST_Force2D(g); ST_FlipCoordinates(g); ST_Reverse(g); ST_Translate(g, 1, -0.5);
    ST_Expand(g, 1.5); ST_MakePolygon(g); ST_Centroid(g); ST_PointOnSurface(g); ST_ConvexHull(g); ST_Boundary(g);
    ST_UnaryUnion(g); ST_MakeValid(g); ST_SimplifyPreserveTopology(g, 2); ST_Buffer(g, 1); ST_Buffer(g, -0.3, 2);
    ST_Buffer(g, 1, 'endcap=flat join=mitre'); ST_Buffer(ST_Force2D(g), 0.5, 'side=right quad_segs=3'); ST_Dump(g);
    ST_Union(ARRAY[g]); ST_Collect(ARRAY[g, NULL])"""
BINARY = """a && b; a ~ b; a @ b; a = b; ST_Intersects(a, b); ST_Disjoint(a, b); ST_Contains(a, b);
    ST_ContainsProperly(a, b); ST_Within(a, b); ST_Covers(a, b); ST_CoveredBy(a, b); ST_Touches(a, b); ST_Crosses(a, b);
    ST_Overlaps(a, b); ST_Equals(a, b); ST_Relate(a, b); ST_Relate(a, b, 't*f**F***'); ST_Distance(a, b)::real;
    ST_DWithin(a, b, 1.1); ST_Intersection(a, b); ST_Union(a, b); ST_Difference(a, b); ST_SymDifference(a, b);
    ST_Collect(a, b); ST_MakeLine(a, b); ST_Union(ARRAY[a, b]); ST_MakeLine(ARRAY[a, b])"""


def listed(text):
    return [each.strip() for each in text.split(";")]


def random_shape(rng, width=10, kinds=6):
    """On a grid, so that many touch, or anywhere."""
    digits = rng.choice([0, 9])
    x, y = rng.uniform(-width, width), rng.uniform(-width, width) / 2.1
    size = rng.choice([1.5, 3])

    def at(dx, dy):
        return f"{round(x + dx, digits)} {round(y + dy, digits)}"

    def near():
        return at(rng.uniform(-size, size), rng.uniform(-size, size))

    return [
        f"POINT({near()})",
        f"POLYGON(({at(-size, -size)},{at(size, -size)},{at(0, size)},{at(-size, -size)}))",
        f"LINESTRING({near()},{at(4, 4)},{near()})",
        f"MULTIPOINT({near()},{near()})",
        f"POLYGON(({at(0, 0)},{at(0, size)},{at(size, size)},{at(size, 0)},{at(0, 0)}))",
        f"GEOMETRYCOLLECTION(POINT({near()}))",
    ][rng.randrange(kinds)]


@pytest.fixture(scope="module")
def gis(postgres):
    """The source pg, which is the oracle too. PostGIS is in a schema that Tufa's connections do not search."""
    database = postgres.create_database("gis")
    database.run('CREATE SCHEMA "Gis"', 'CREATE EXTENSION postgis SCHEMA "Gis"')
    with connect(database.url, '-c search_path=public,"Gis" -c client_min_messages=error') as oracle:
        yield database, oracle


@pytest.fixture(scope="module")
def client(gis):
    with run_gateway({"pg": {"url": gis[0].url}}) as gateway, connect(gateway.url) as client:
        yield client


def differences(client, oracle, queries):
    """Where PostGIS fails, so must Tufa. What Tufa says that it lacks is no difference."""
    for sql in queries:
        got, expected = ask(client, sql), ask(oracle, sql)
        if got.rows != expected.rows and got.sqlstate != "0A000":
            yield f"{sql}: {got.rows or got.message} is not {expected.rows or expected.message}"


@pytest.mark.parametrize("call", listed(UNARY))
def test_a_function_of_one_geometry(client, gis, call):
    queries = [f"SELECT {call} FROM (SELECT '{shape}'::geometry) t(g)" for shape in [*FLAT, *OTHERS, BOW_TIE]]
    assert not "\n".join(differences(client, gis[1], queries))
    assert any(ask(client, sql).rows for sql in queries)


@pytest.mark.parametrize("call", listed(BINARY))
def test_a_function_of_two_geometries(client, gis, call):
    pairs = [*itertools.product(FLAT, FLAT), *((shape, FLAT[4]) for shape in OTHERS)]
    queries = [f"SELECT {call} FROM (SELECT '{a}'::geometry, '{b}'::geometry) t(a, b)" for a, b in pairs]
    assert not "\n".join(differences(client, gis[1], queries))
    assert ask(client, queries[0]).rows


@pytest.mark.parametrize("shape", HOLLOW)
def test_empty_members_are_kept_and_count_for_nothing(client, gis, shape):
    sql = f"SELECT g, ST_AsText(g), ST_AsEWKT(g) FROM (SELECT '{shape}'::geometry) t(g)"
    assert rows(client, sql) == rows(gis[1], sql)
    given = f"FROM (SELECT '{shape}'::geometry, '{shape}'::geometry, 'LINESTRING(0 0,1 2)'::geometry) t(g, a, b)"
    assert all(ask(client, f"SELECT {call} {given}").sqlstate != "XX000" for call in listed(f"{UNARY}; {BINARY}"))
    assert rows(client, f"SELECT ST_Intersects(a, b), ST_IsSimple(g) {given}") == [("t", "t")]


def test_random_pairs(client, gis):
    rng = random.Random(1)
    shapes = ", ".join(f"({n}, '{random_shape(rng, 5, kinds=5)}'::geometry)" for n in range(60))
    pairs = f"FROM (VALUES {shapes}) s(i, a), (VALUES {shapes}) t(j, b) ORDER BY i, j"
    calls = [call for call in listed(BINARY) if call != "ST_MakeLine(a, b)"]
    for call in [*calls, "ST_Area(a) + ST_Length(b) + ST_Perimeter(b)"]:
        assert rows(client, f"SELECT {call} {pairs}") == rows(gis[1], f"SELECT {call} {pairs}"), call
    distances = [rows(each, f"SELECT ST_Distance(a, b) {pairs}") for each in (client, gis[1])]
    for (got,), (expected,) in zip(*distances, strict=True):
        assert math.isclose(float(got), float(expected), rel_tol=1e-13, abs_tol=1e-14)


def test_coordinates_are_printed_as_postgis_does(client, gis):
    rng = random.Random(2)
    numbers = [
        rng.choice([rng.uniform(-1, 1), rng.randrange(-999, 999) / 8]) * 10 ** rng.randint(-12, 18) for _ in range(600)
    ]
    numbers += [0.0, -0.0, 1e15, 1e-8, 0.5, 1.5, 2.5, 9.9999, 9.99e20, -1e-7, 1e300, 5e-324]
    values = ", ".join(f"('{number!r}'::float8)" for number in numbers)
    cases = f"(VALUES {values}) t(x), unnest(ARRAY[0, 1, 3, 15, 20]) d"
    sql = f"SELECT ST_AsText(ST_Point(x, 1), d) FROM {cases} ORDER BY x, d"
    assert rows(client, sql) == rows(gis[1], sql)


def test_constructors_aggregates_and_input(client, gis):
    shapes = "FROM (VALUES (1, ST_Point(0, 0)), (2, NULL), (3, ST_Point(2, 1)), (0, ST_MakePoint(5, 5))) t(n, g)"
    inputs = [
        *(
            "point ( 1   -2e1 )",
            "POINTZ(1 2 3)",
            "SRID=4326;0101000000000000000000F03F0000000000000040",
            "POINT(.5 1.)",
        ),
        *(
            "POINT(1)",
            "POINT(1 2",
            "POINT(1 2) x",
            "LINESTRING(1 2)",
            "POLYGON((0 0,1 1,1 0,0 1))",
            "",
            "BOX(1 2)",
            "01",
        ),
        *("LINESTRING(1 2,3 4 5)", "POINT Z (1 2)", "0101000000", "0199000000", "0102000000FFFFFF7F", "POINT(1,2)"),
        *("POINT(1 2,3 4)", "MULTIPOINT(POINT(1 2))", '{"type": "Point", "coordinates": [1, 2]}', "POINT(1-2)"),
    ]
    documents = [
        '{"type": "LineString", "coordinates": [[1, 2, 3], [4, 5]]}',
        '{"type": "point", "coordinates": [1, 2], "crs": {"type": "name", "properties": {"name": "EPSG:3857"}}}',
        '{"type": "Feature", "geometry": null}',
        '{"type": "Point", "coordinates": [1]}',
        '{"type": "Polygon"}',
        "[1",
    ]
    queries = [
        *(f"SELECT {name}(g ORDER BY n) {shapes}" for name in ("ST_Collect", "ST_MakeLine", "ST_Union")),
        f"SELECT ST_Union(array_agg(g)), ST_Collect(g) FILTER (WHERE n > 9), count(DISTINCT g) {shapes}",
        f"SELECT ST_MakeLine(g) OVER (ORDER BY n ROWS 1 PRECEDING) {shapes}",
        "SELECT ST_Point(1, 2, 4326), ST_MakePoint(1, 2, 3), ST_MakePoint(1, 2, 3, 4)",
        "SELECT ST_MakeEnvelope(1, 2, 3, 4, 4326)",
        f"SELECT ST_MakePolygon('LINESTRING{SQUARE}', ARRAY['LINESTRING(1 1,2 1,2 2,1 1)'::geometry])",
        "SELECT ST_Collect(NULL::geometry, ST_Point(1, 2)), ST_SetSRID(ST_Point(1, 2), -5), ST_Area(NULL::geometry)",
        "SELECT ST_Point(0, 0) <-> ST_Point(3, 4), ST_AsText('POINT(1 2)'), ST_X(ST_Point(1, 2)::bytea)",
        """SELECT ST_DistanceSphere(ST_Point(13.4, 52.5), ST_Point(x, 20 - x / 3))::real
           FROM generate_series(-180, 180, 20) x""",
        """SELECT ST_Distance(g, p), ST_Intersects(g, p), ST_Contains(g, p), ST_CoveredBy(p, g)
           FROM ST_Collect(ST_MakeEnvelope(0, 0, 4, 4), ST_MakeEnvelope(1, 1, 5, 5)) g, ST_Point(3, 2) p""",
        "SELECT path, geom FROM ST_Dump('GEOMETRYCOLLECTION(POINT(0 0),MULTIPOINT(1 1,2 2))')",
        f"SELECT ST_Union(ST_Collect(g)) {shapes}",
        "SELECT ST_DWithin(ST_Point(0, 0), ST_Point(1, 1), -1)",
        *(f"SELECT '{text}'::geometry" for text in inputs),
        *(f"SELECT ST_GeomFromGeoJSON('{text}')" for text in documents),
    ]
    assert not "\n".join(differences(client, gis[1], queries))


def test_errors_name_their_cause(client):
    mixed = failure(client, "SELECT ST_Intersects(ST_Point(1, 2, 4326), ST_Point(1, 2))")
    assert "SRID 4326 and SRID 0" in mixed.message_primary
    assert 'at "x)"' in failure(client, "SELECT 'POINT(1 x)'::geometry").message_primary
    assert (
        "nested too deeply" in failure(client, "SELECT repeat('GEOMETRYCOLLECTION(', 99999)::geometry").message_primary
    )
    for size in ("NaN", "1e308", "5e-324"):
        line = f"ST_MakeLine(ST_Point('{size}', 1), ST_Point(0, 0))"
        assert "out of range" in failure(client, f"SELECT ST_Buffer({line}, 1)").message_primary


def test_a_geography_is_not_measured_in_degrees_unasked(client, gis):
    gis[1].execute("CREATE TABLE globe AS SELECT 'POINT(1 2)'::geography AS g")
    assert failure(client, "SELECT ST_Distance(g, g) FROM globe").sqlstate == "42883"
    assert rows(client, "SELECT ST_AsText(g::geometry) FROM globe") == [("POINT(1 2)",)]


def test_a_long_call_of_geos_can_be_cancelled(gis):
    zigzag = "SELECT ST_MakeLine(ST_Point(sin(n * n::float8), cos(n * 7))) AS g FROM generate_series(1, 20000) n"
    with run_gateway({}) as gateway, connect(gateway.url, "-c statement_timeout=500") as client:
        assert failure(client, f"SELECT ST_NPoints(ST_UnaryUnion(g)) FROM ({zigzag}) t").sqlstate == "57014"
        rings = [f"ST_Boundary(ST_Buffer(ST_Point(0, 0), {radius}, 10000))" for radius in (1, 2)]
        assert failure(client, f"SELECT ST_Distance({', '.join(rings)})").sqlstate == "57014"


@pytest.fixture(scope="module")
def world(gis, mysql):
    """Each table is in both sources. The oracle's names have no source in them."""
    database, oracle = gis
    my = mysql.create_database("gis")
    rng = random.Random(4)
    edge = ["LINESTRING(170 10,-170 12)", "MULTIPOINT(-179 -5,179 5)", "LINESTRING(0 90,100 10)", "POINT(180 0)"]
    edge += ["POLYGON((-100 -10,-100 10,100 10,100 -10,-100 -10))", "GEOMETRYCOLLECTION EMPTY", "POINT(0 -90)"]
    tables = {
        "spots": ("point", 4326, [random_shape(rng, 170, kinds=1) for _ in range(6000)]),
        "areas": ("geometry", 4326, [random_shape(rng, 170, kinds=5) for _ in range(3000)] + edge),
        "plots": ("geometry", 0, [random_shape(rng, 60) for _ in range(1500)] + edge),
        "grid": ("geometry", 3857, [random_shape(rng, 60) for _ in range(1500)]),
    }
    for name, (kind, srid, shapes) in tables.items():
        oracle.execute(f"CREATE TABLE {name} (id int PRIMARY KEY, g geometry({kind}, {srid}))")
        values = ", ".join(f"({n}, 'SRID={srid};{shape}')" for n, shape in enumerate(shapes))
        oracle.execute(f"INSERT INTO {name} VALUES {values}; CREATE INDEX ON {name} USING gist (g); ANALYZE {name}")
        declared, order = (f"SRID {srid}", ", 'axis-order=long-lat'") if mysql.flavor == "mysql" else ("", "")
        values = ", ".join(f"({n}, ST_GeomFromText('{shape}', {srid}{order}))" for n, shape in enumerate(shapes))
        my.run(
            f"CREATE TABLE {name} (id int PRIMARY KEY, g {kind} NOT NULL {declared}, SPATIAL INDEX (g))",
            f"INSERT INTO {name} VALUES {values}",
            f"ANALYZE TABLE {name}",
        )
    oracle.execute(b"CREATE VIEW loose AS SELECT id, CASE WHEN id % 9 > 0 THEN g END AS g FROM areas")
    my.run("CREATE TABLE loose (id int, g geometry)", "INSERT INTO loose SELECT id, IF(id % 9 > 0, g, NULL) FROM areas")
    with run_gateway({"my": {"url": my.url}, "pg": {"url": database.url}}) as gateway, connect(gateway.url) as client:
        yield client, gateway, my


def check(client, oracle, sql):
    expected = sorted(rows(oracle, sql.replace("my.", "").replace("pg.", "")), key=repr)
    assert sorted(rows(client, sql), key=repr) == expected, f"{sql}\n{plan_of(client, sql)}"
    return expected


@pytest.mark.parametrize("source", ["my", "pg"])
def test_columns_are_read_with_their_srid_and_the_longitude_first(world, gis, source):
    for table in ("spots", "areas", "plots", "grid", "loose"):
        check(world[0], gis[1], f"SELECT id, g, ST_SRID(g) FROM {source}.{table}")
    check(world[0], gis[1], f"SELECT count(g), count(DISTINCT g), ST_Point(1, 2, 4326) FROM {source}.loose")
    check(world[0], gis[1], f"SELECT g, ST_Point(1, 2, 4326) FROM {source}.loose ORDER BY id LIMIT 3")
    check(world[0], gis[1], f"SELECT g FROM {source}.spots WHERE id < 3 UNION ALL SELECT ST_Point(1, 2)")


@pytest.mark.parametrize("source", ["my", "pg"])
@pytest.mark.parametrize(
    ("table", "srid"), [("spots", 4326), ("areas", 4326), ("loose", 4326), ("plots", 0), ("grid", 3857)]
)
def test_a_box_sent_to_the_source_loses_no_row(world, gis, source, table, srid):
    rng = random.Random(5)
    own = [text for (text,) in rows(gis[1], f"SELECT ST_AsText(g, 20) FROM {table} WHERE g IS NOT NULL ORDER BY id")]
    boxes = [(-500, -500, 500, 500), (-179, -80, 179, 80), (178, -5, 190, 15), (-5, 85, 50, 95), (200, 0, 300, 1)]
    shapes = [f"ST_MakeEnvelope({', '.join(map(str, box))}, {srid})" for box in boxes]
    texts = [*own[-7:], *rng.sample(own, 12), *(random_shape(rng, 60) for _ in range(12))]
    shapes += [f"ST_GeomFromText('{text}', {srid})" for text in texts]
    tests = [
        "g && {}",
        "ST_Intersects({}, g)",
        "ST_DWithin(g, {}, 4.3)",
        "ST_Distance({}, g) < 2.1",
        "ST_Equals(g, {})",
    ]
    tests += ["ST_Within(g, {}) OR ST_Intersects(g, ST_Expand(ST_Point(9, 9, SRID), 3))", "NOT g && {}"]
    found = 0
    with gis[1].transaction():
        gis[1].execute("SET LOCAL enable_indexscan = off; SET LOCAL enable_bitmapscan = off")  # They lose empty ones.
        for shape, test in itertools.product(shapes, tests):
            sql = (
                f"SELECT count(*), sum(id) FROM {source}.{table} WHERE {test.format(shape).replace('SRID', str(srid))}"
            )
            found += int(check(world[0], gis[1], sql)[0][0])
    assert found > 1000


@pytest.mark.parametrize("source", ["my", "pg"])
@pytest.mark.parametrize(("table", "srid"), [("spots", 4326), ("areas", 4326), ("plots", 0), ("grid", 3857)])
def test_a_filter_reaches_the_spatial_index(world, gis, source, table, srid):
    client, _, my = world
    plan = plan_of(client, f"SELECT id FROM {source}.{table} WHERE ST_DWithin(g, ST_Point(10, 20, {srid}), 1)")
    statement = plan.split("SQL: ")[1].split("\n")[0]
    assert "st_dwithin" in plan
    if source == "my":
        assert "range" in my.run(f"EXPLAIN {statement}")[0]
    else:
        assert f"{table}_g_idx" in str(gis[0].run(f"EXPLAIN {statement}"))


JOINS = [
    "SELECT a.id, s.id FROM pg.areas a JOIN my.spots s ON ST_Contains(a.g, s.g)",
    "SELECT a.id, b.id FROM my.areas a, pg.loose b WHERE ST_Intersects(a.g, b.g) AND a.id < b.id",
    "SELECT a.id, count(s.id) FROM my.loose a LEFT JOIN pg.spots s ON ST_DWithin(a.g, s.g, 0.7) GROUP BY 1",
    "SELECT a.id, s.id FROM pg.areas a RIGHT JOIN my.spots s ON a.g && s.g",
    "SELECT id FROM pg.areas a WHERE EXISTS (SELECT FROM my.spots s WHERE a.g && s.g)",
    "SELECT id FROM my.spots s WHERE NOT EXISTS (SELECT FROM pg.loose a WHERE ST_Covers(a.g, s.g))",
    "SELECT a.id, s.id FROM my.areas a JOIN my.spots s ON ST_Distance(a.g, s.g) <= a.id % 2 AND a.id < 400",
    "SELECT a.id, n FROM pg.areas a JOIN generate_series(1, 80) n ON ST_Within(ST_Point(n, n / 2, 4326), g)",
]


@pytest.mark.parametrize("sql", JOINS)
def test_a_spatial_join_uses_an_r_tree(world, gis, sql):
    assert "RTreeJoin" in plan_of(world[0], sql)
    assert len(check(world[0], gis[1], sql)) > 10


def test_a_join_in_postgis_and_a_full_join(world, gis):
    check(world[0], gis[1], "SELECT a.id, s.id FROM pg.areas a JOIN pg.spots s ON ST_Contains(a.g, s.g)")
    sides = "pg.areas a {} JOIN my.spots s ON ST_Contains(a.g, s.g)"
    halves = " UNION ".join(f"SELECT a.id, s.id FROM {sides.format(side)}" for side in ("LEFT", "RIGHT"))
    assert set(rows(world[0], f"SELECT a.id, s.id FROM {sides.format('FULL')}")) == set(check(world[0], gis[1], halves))


@pytest.mark.parametrize(("few", "many"), [("my", "pg"), ("pg", "my")])
def test_a_join_sends_the_extent_of_a_few_shapes(world, gis, few, many):
    sql = f"SELECT s.id FROM {few}.areas a JOIN {many}.spots s ON ST_DWithin(a.g, s.g, 5) WHERE a.id = 7"
    assert check(world[0], gis[1], sql)
    ((read,),) = rows(world[0], f"SELECT source_rows FROM tufa.queries WHERE sql = '{sql}'")
    assert int(read) < 300


def test_a_join_that_does_not_fit_in_memory(gis):
    def shapes(count, size):
        return (
            f"(SELECT n, ST_Expand(ST_Point(n * 7 % 1000, n * 13 % 997), {size}) g FROM generate_series(1, {count}) n)"
        )

    sql = f"SELECT count(*), count(a.n), sum(a.n), sum(b.n) FROM {shapes(90_000, 0.3)} a {{}}"
    sql += f" JOIN {shapes(70_000, 0.8)} b ON a.g && b.g AND (a.n + b.n) % 5 = 0"
    with run_gateway({}) as roomy, run_gateway({}, memory_limit="16MB") as tight:
        for kind in ("", "LEFT", "FULL"):
            with connect(roomy.url) as one, connect(tight.url) as other:
                assert rows(one, sql.format(kind)) == rows(other, sql.format(kind))


def test_a_mysql_column_is_wkt_unless_the_statement_uses_geometry(world):
    client, _, my = world
    assert rows(client, "SELECT * FROM my.plots WHERE id = 1503") == [("1503", "POINT(180 0)")]
    assert rows(client, "SELECT ST_X(g) FROM (SELECT * FROM my.plots WHERE id = 1503) t") == [("180",)]


def test_other_operators_and_other_statements_leave_it_wkt(world):
    client, _, my = world
    where = "FROM my.plots WHERE g LIKE 'POINT(180 %'"
    assert rows(client, f"SELECT id, pg_typeof(id), ARRAY[1] && '{{1}}' {where}") == [("1503", "integer", "t")]
    client.execute(f"CREATE TEMP VIEW far AS SELECT id, g {where}".encode())
    assert rows(client, "SELECT id, ST_X(g) FROM far") == [("1503", "180")]
    client.execute("DROP VIEW far")
    views = {"held": {"query": "SELECT id, g FROM my.plots", "max_staleness": "1h"}}
    with run_gateway({"my": {"url": my.url}}, materialized_views=views) as gateway, connect(gateway.url) as client:
        client.execute("REFRESH MATERIALIZED VIEW held")
        assert rows(client, "SELECT ST_X(g) FROM my.plots WHERE id = 1503") == [("180",)]
        assert "held" in plan_of(client, "SELECT g FROM my.plots")


def test_clients_get_ewkb_and_the_catalog_names_the_type(world, gis, api):
    client, gateway, _ = world
    ((text,),) = rows(gis[1], "SELECT g FROM spots WHERE id = 1")
    with contextlib.closing(GrpcCall(api, gateway, "SELECT g FROM pg.spots WHERE id = 1", {})) as call:
        assert next(call.responses).schema.columns[0].type_name == "geometry"
        assert list(next(call.responses).batch.columns[0].strings) == [text]
    assert client.execute("SELECT g FROM pg.spots WHERE id = 1", binary=True).fetchall() == [(bytes.fromhex(text),)]
    for _ in range(8):
        assert client.execute("SELECT id FROM pg.spots WHERE g && %s", [text], prepare=True).fetchall() == [(1,)]
    kind = "SELECT udt_name FROM information_schema.columns WHERE (table_schema, table_name, column_name) = "
    assert rows(client, kind + "('pg', 'spots', 'g')") == [("geometry",)]
    assert rows(client, "SELECT length(g), g LIKE '01%' FROM pg.spots WHERE id = 1") == [("50", "t")]
