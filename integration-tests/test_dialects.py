"""Every row of every dialect's table keeps its promise on edge values, against the real server.

The rows are those of docs/pushdown.md, and EXPLAIN (VERBOSE) tells which of them a statement uses. A row with a
function that no probe reaches fails the test.
"""

import itertools
import re

import pytest

import edge_values
from answers import ask, connect, rows
from gateway import run_gateway
from probes import (
    Edges,
    check_what_is_only_printed,
    constants_for,
    promises,
    rounded,
    rows_used,
    untold_refusals,
    valid_statements,
)

OTHER_TEXT = {"my": "varchar(9) COLLATE utf16_bin", "pg": 'text COLLATE "POSIX"', "lite": "text"}
MORE_COLUMNS = {
    "my": [],
    "pg": [
        edge_values.Column("jsonb", "jsonb", ['{"a": [1, "A"]}', '{"a": 1.0}', '{"a": 1}', '["a"]', '"a"', "null"], []),
        edge_values.Column("uuid", "uuid", ["0" * 32, "f" * 32], []),
        edge_values.Column("time", "time", ["00:00", "24:00", "12:00:00.000001"], []),
    ],
    "lite": [],
}
every_source = pytest.mark.parametrize("source", OTHER_TEXT)


@pytest.fixture(scope="module")
def tables(federation):
    federation.sources["pg"].run(*edge_values.POSTGRES_SET_UP)
    made = {source: [] for source in OTHER_TEXT}
    for source, database in federation.sources.items():
        for column in edge_values.columns_of(source, database) + MORE_COLUMNS[source]:
            name, is_text = f"edges_{source}{len(made[source])}", column.in_tufa.startswith(("text", "varchar"))
            pairs = enumerate(itertools.product([None, *column.values], repeat=2))
            strict = source == "lite" and column.native in ("integer", "text", "blob")
            shape = "id {0} PRIMARY KEY, n {0}, c {1}, d {1}, e {2}"
            native = shape.format("integer", column.native, OTHER_TEXT[source])
            database.run(f"CREATE TABLE {name} ({native}){' STRICT' * strict}")
            data = [(number, number, c, d, d if is_text else None) for number, (c, d) in pairs]
            database.insert(name, data)
            database.run(f"CREATE INDEX {name}_c ON {name} ({edge_values.index_key(source, column, 'c')})")
            key = "bigint" if source == "lite" else "integer"
            federation.oracle.run(f"CREATE TABLE {source}.{name} ({shape.format(key, column.in_tufa, 'text')})")
            federation.oracle.insert(f"{source}.{name}", data)
            database.run(f"CREATE VIEW {name}_view AS SELECT * FROM {name}")
            federation.oracle.run(f"CREATE VIEW {source}.{name}_view AS SELECT * FROM {source}.{name}")
            made[source].append(Edges(name, column, constants_for(federation.reference, name, column)))
    return made


@every_source
def test_what_is_sent_gives_the_answer_of_postgres(federation, tables, source):
    # The oracle has no PostGIS. That row is probed by test_geometry.py.
    owed = {each for each in promises(source, "exact", "safe", "superset", "ascii") if each[1] != "&&"}
    kept = set()
    local = "implement_project,hash_aggregate,stream_aggregate,implement_window"
    with connect(federation.gateway.url, f"-c tufa.disabled_rules={local}") as client:
        for edges, function in itertools.product(tables[source], sorted({function for _, function in owed})):
            for probe in edges.probes(function):
                for sql, expected in valid_statements(federation.reference, edges.name, probe):
                    used = rows_used(client, sql)
                    if not used or expected.sqlstate and source != "pg":
                        continue
                    got = ask(client, sql)
                    is_close = "sum" in sql or re.search("avg|var|stddev|corr", sql)
                    assert got == expected or (
                        is_close and got.rows and rounded(got) == rounded(expected)
                    ), f"{edges.column.native}: {sql} {got.message}"
                    kept |= {(number, function) for number in used}
    assert owed - kept == set()


@every_source
def test_native_tests_give_the_answer_of_the_source(federation, tables, source):
    database, owed, kept = federation.sources[source], promises(source, "native"), set()
    forms = {"IN": "c IN ('a', 'b')", "~~": "c LIKE 'a%'"}
    with (
        run_gateway({source: {"url": database.url, "text_comparison": "native"}}) as gateway,
        connect(gateway.url) as pushed,
        connect(gateway.url, "-c tufa.pushdown=off") as unpushed,
    ):
        for edges, (number, function) in itertools.product(tables[source], owed):
            test = forms.get(function, f"c {function} 'a'")
            sql = f"SELECT id FROM {edges.name} WHERE {test} ORDER BY id"
            if number in rows_used(pushed, sql):
                with_no_index = sql.replace("WHERE c", "WHERE concat(c)") if source == "my" else sql
                expected = [(str(n),) for (n,) in database.run(with_no_index)]
                assert rows(pushed, sql) == rows(unpushed, sql) == expected, f"{edges.column.native}: {sql}"
                kept.add((number, function))
    assert owed - kept == set()


@every_source
def test_refusals_are_told(federation, tables, source):
    with connect(federation.gateway.url, "-c tufa.disabled_rules=split_averages,aggregate_in_steps") as client:
        assert untold_refusals(client, source, tables[source]) == []


@every_source
def test_what_is_only_printed_is_right_for_tame_values(federation, source):
    database = federation.sources[source]
    dialect = {"pg": "postgres", "my": federation.sources["my"].flavor, "lite": "sqlite"}[source]
    samples = {"integer": [7, -2], "double precision": [7.5, -2.0], "varchar(9)": ["a", "Bc"]}
    tame = []
    for kind, (first, second) in samples.items():
        name = f"tame_{source}{len(tame)}"
        data = [(1, 1, first, second), (10, 10, second, first), (11, 11, None, first)]
        shape = "id {0}, n {0}, c {1}, d {1}"
        in_tufa = {"integer": "bigint", "varchar(9)": "text"}.get(kind, kind) if source == "lite" else kind
        federation.add_table(source, name, shape.format("integer", kind), data, shape.format("integer", in_tufa))
        tame.append(Edges(name, None, [repr(first), repr(second)]))

    translate = ["--dialect", dialect, "--source", f"{source}={database.url}"]
    check_what_is_only_printed(federation.reference, source, tame, translate, database.run)
