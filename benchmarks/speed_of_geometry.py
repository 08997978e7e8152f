"""A join of points to polygons across two sources, against one PostGIS that holds both."""

import argparse

import servers
from gateway import ROOT, run_gateway
from lab import MYSQL_OPTIONS, POSTGRES_OPTIONS, connect, progress, seconds
from report import Finding, table

POINTS, POLYGONS = 1_000_000, 1000
JOIN = "SELECT z.id, count(*) FROM {} z JOIN {} p ON ST_Contains(z.area, p.place) GROUP BY 1 ORDER BY 1"
LAYOUTS = {
    "Tufa: points in MariaDB, polygons in PostGIS": ("pg.zones", "my.points"),
    "Tufa: points in PostGIS, polygons in MariaDB": ("my.zones", "pg.points"),
}


def _load(postgres: servers.Postgres, mysql: servers.MySql) -> None:
    """The polygons are stars of 64 points, one in each cell of a grid, and their boxes overlap."""
    star = """ST_MakeLine(ST_Point(id % 40 * 2.5 + 1.25 + cos(k % 64 * pi() / 32) * (1.5 - k % 2 * 0.4),
              id / 40 * 4 + 2 + sin(k % 64 * pi() / 32) * (2.4 - k % 2 * 0.6)) ORDER BY k)"""
    postgres.run(
        "CREATE EXTENSION postgis",
        "SELECT setseed(0.5)",
        f"""CREATE TABLE points AS SELECT id, ST_Point(random() * 100, random() * 100) place
            FROM generate_series(1, {POINTS}) id""",
        f"""CREATE TABLE zones AS SELECT id, ST_MakePolygon({star}) area
            FROM generate_series(0, {POLYGONS - 1}) id, generate_series(0, 64) k GROUP BY id""",
        *(f"ALTER TABLE {name} ADD PRIMARY KEY (id)" for name in ("points", "zones")),
        "CREATE INDEX ON points USING gist (place)",
        "CREATE INDEX ON zones USING gist (area)",
        "VACUUM (ANALYZE, FREEZE)",
    )
    for name, column in (("points", "place"), ("zones", "area")):
        mysql.run(f"CREATE TABLE {name} (id int PRIMARY KEY, {column} geometry NOT NULL)")
        mysql.insert(name, postgres.run(f"SELECT id, '\\x00000000'::bytea || ST_AsBinary({column}) FROM {name}"))
        mysql.run(f"ALTER TABLE {name} ADD SPATIAL INDEX ({column})", f"ANALYZE TABLE {name}")


def _best(url: str, sql: str) -> tuple[object, float]:
    with connect(url) as client:
        return client.execute(sql.encode()).fetchall(), min(
            seconds(lambda: client.execute(sql.encode())) for _ in range(3)
        )


def spatial(_: argparse.Namespace) -> Finding:
    with servers.run_postgres(POSTGRES_OPTIONS) as postgres, servers.run_mysql(options=MYSQL_OPTIONS) as server:
        progress("Loading points and polygons")
        _load(postgres, mysql := server.create_database("places"))
        expected, of_postgis = _best(postgres.url, JOIN.format("zones", "points"))
        rows = [["PostGIS, holding both", f"{of_postgis:.2f}", "1.00"]]
        with run_gateway({"my": {"url": mysql.url}, "pg": {"url": postgres.url}}) as gateway:
            for name, tables in LAYOUTS.items():
                answer, time = _best(gateway.url, JOIN.format(*tables))
                if answer != expected:
                    raise SystemExit(f"{name}: the answers differ")
                rows.append([name, f"{time:.2f}", f"{time / of_postgis:.2f}"])
    return Finding(table(["", "Seconds", "Over PostGIS"], rows), page=ROOT / "docs" / "geometry.md")
