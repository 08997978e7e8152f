"""Every row of every dialect's table keeps its promise on edge values, against the real server.

The rows are those of docs/pushdown.md, and EXPLAIN (VERBOSE) tells which of them a statement uses. A row with a
function that no probe reaches fails the test.
"""

import itertools
import re
import subprocess
from dataclasses import dataclass
from decimal import Decimal

import pytest

import edge_values
from answers import ask, connect, rows
from gateway import ROOT, TUFA, run_gateway

HEADINGS = {"my": "MySQL", "pg": "Postgres", "lite": "SQLite"}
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
every_source = pytest.mark.parametrize("source", HEADINGS)

UNITS = ["minute", "hour", "day", "week", "month", "quarter", "year"]
TYPES = [
    "smallint",
    "bigint",
    "numeric",
    "numeric(12,1)",
    "float8",
    "text",
    "varchar(2)",
    "char(2)",
    "date",
    "timestamp",
]
# In these, c and d are columns of one type, e has d's text in another collation, and $ stands for constants.
OPERATOR = [
    "c {f} d",
    "c {f} $",
    "c {f} e",
    "coalesce(c, d) {f} $",
    "c {f} 2",
    "c {f} 1.5",
    "c {f} d::numeric",
    "{f} c",
]
CALLS = ["{f}(c)", "{f}(c, d)", "{f}(c, 2)"]
FORMS = {
    "=": [*OPERATOR, "EXISTS (SELECT FROM {table}_view v WHERE v.id = t.id AND v.c = $)"],
    "IN": ["c IN ($, $)", "coalesce(c, d) IN ($, $)"],
    "IS NULL": ["c IS NULL"],
    "IS NOT NULL": ["c IS NOT NULL"],
    "IS DISTINCT FROM": OPERATOR,
    "IS NOT DISTINCT FROM": OPERATOR,
    "NOT": ["NOT (c IN ($, $))"],
    "CASE": ["CASE WHEN id > 9 THEN c ELSE d END"],
    "CAST": [f"c::{name}" for name in (*TYPES, "timestamptz")],
    "FIT": ["c::numeric(12,1)", "c::varchar(1)"],
    "~~": ["c LIKE 'a%'", "c LIKE 'ab%'", "c LIKE '_'", "c LIKE d", "(c || d) LIKE 'a_'"],
    "~~*": ["c ILIKE 'A%'", "c ILIKE 's_'"],
    "lower": ["lower(c) = 'a'", "lower(c) < 'b'", "lower(c)"],
    "upper": ["upper(c) = 'SS'", "upper(c) >= 'B'", "upper(c)"],
    "+": [*OPERATOR, "c + interval '1 mon 1 day'"],
    "?": ["c ? 'a'"],
    "->": ["c -> 'a'", "c -> 0"],
    "->>": ["c ->> 'a'", "c ->> -1"],
    "#>": ["c #> '{{a,1}}'"],
    "#>>": ["c #>> '{{a,1}}'"],
    "date_trunc": [f"date_trunc('{unit}', c)" for unit in UNITS],
    "extract": [f"extract({unit} FROM c)" for unit in (*UNITS, "dow", "doy", "isodow", "isoyear")],
    "date_part": [f"date_part('{unit}', c)" for unit in UNITS],
    "split_part": ["split_part(c, d, 2)"],
    "starts_with": ["starts_with(c, d)"],
    "substr": ["substr(c, 2)", "substr(c, 1, 1) = 'a'"],
    "position": ["position(d IN c)"],
    "replace": ["replace(c, d, 'x')"],
    "substring": ["substring(c FROM 2 FOR 1)"],
    "string_agg": ["string_agg(c, d ORDER BY d DESC, id)"],
    "array_agg": ["array_agg(c ORDER BY id)", "array_agg(c ORDER BY id) FILTER (WHERE id > 9)"],
    "count": ["count(c) OVER (PARTITION BY d)"],
    "sum": ["sum(c)", "sum(DISTINCT c)", "sum(c) FILTER (WHERE id > 9)", "sum(c) OVER (ORDER BY id)"],
    "ntile": ["ntile(3) OVER (ORDER BY c, id)"],
    "nth_value": ["nth_value(c, 2) OVER (ORDER BY id ROWS 2 PRECEDING)"],
    **{name: ["{f}(c) OVER (PARTITION BY d ORDER BY id)"] for name in ("first_value", "last_value", "lag", "lead")},
    **{name: ["(SELECT o.c FROM {table} o WHERE o.n = t.id)"] for name in ("ANY VALUE", "ONLY VALUE")},
}


@dataclass(frozen=True)
class Row:
    number: int
    functions: tuple
    sql: str
    fidelity: str


def table_of(source):
    page = (ROOT / "docs" / "pushdown.md").read_text().split("\n## The tables\n")[1]
    section = page.split(f"\n### {HEADINGS[source]}\n")[1].split("\n### ")[0]
    lines = [line[2:].split(" | ") for line in section.splitlines() if re.match(r"\| \d", line)]
    return [
        Row(int(n), tuple(names.strip("`").replace("\\", "").split(", ")), sql, how)
        for n, names, _, sql, how, _ in lines
    ]


def promises(source, *fidelities):
    return {(row.number, name) for row in table_of(source) if row.fidelity in fidelities for name in row.functions}


@dataclass(frozen=True)
class Edges:
    name: str
    column: edge_values.Column
    constants: list

    def probes(self, function):
        """Expressions that call the function. Many do not fit the column's type."""
        for form in FORMS.get(function, CALLS if function[0].isalpha() else OPERATOR):
            probe = form.format(f=function, table=self.name)
            pairs = itertools.pairwise(self.constants) if "$" in probe else [("", "")]
            yield from (probe.replace("$", first, 1).replace("$", second) for first, second in pairs)


@pytest.fixture(scope="module")
def tables(federation):
    federation.sources["pg"].run(*edge_values.POSTGRES_SET_UP)
    made = {source: [] for source in HEADINGS}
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
            held = [
                value
                for (value,) in rows(
                    federation.reference, f"SELECT DISTINCT quote_literal(c) FROM {name} WHERE c IS NOT NULL ORDER BY 1"
                )
            ]
            database.run(f"CREATE VIEW {name}_view AS SELECT * FROM {name}")
            federation.oracle.run(f"CREATE VIEW {source}.{name}_view AS SELECT * FROM {source}.{name}")
            made[source].append(Edges(name, column, held[:: len(held) // 3 + 1] + held[-1:] + column.constants[:2]))
    return made


def statements(table, probe):
    return (
        f"SELECT id, {probe} FROM {table} t",
        f"SELECT id FROM {table} t WHERE {probe}",
        f"SELECT n % 3, {probe} FROM {table} t GROUP BY 1",
        f"SELECT {probe} FROM {table} t",
    )


def valid_statements(reference, table, probe):
    """With Postgres's answers. The last two are for aggregates."""
    as_value, as_condition, *grouped = statements(table, probe)
    answer = ask(reference, as_value)
    if answer.sqlstate == "42803":
        yield from ((sql, ask(reference, sql)) for sql in grouped)
    elif not (answer.sqlstate or "").startswith(("42", "0A")):
        yield as_value, answer
        if answer.columns and answer.columns[1][1] == 16:
            yield as_condition, ask(reference, as_condition)


def explained(client, sql):
    answer = ask(client, f"EXPLAIN (VERBOSE) {sql}")
    return "\n".join(line for (line,) in answer.rows or [])


def rows_used(client, sql):
    return {int(n) for numbers in re.findall(r"Translations: (.*)", explained(client, sql)) for n in numbers.split(",")}


def rounded(answer):
    """Sums of floats depend on the order of their terms."""
    floats = [i for i, (_, oid, _) in enumerate(answer.columns) if oid in (700, 701)]
    return sorted(
        repr([f"{float(cell):.4e}" if cell and i in floats else cell for i, cell in enumerate(row)])
        for row in answer.rows
    )


@every_source
def test_what_is_sent_gives_the_answer_of_postgres(federation, tables, source):
    owed = promises(source, "exact", "safe", "superset", "ascii")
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
    def is_told(row, function):
        probes = (statements(edges.name, probe) for edges in tables[source] for probe in edges.probes(function))
        return any(f"not pushed: {row.sql}" in explained(client, sql) for each in probes for sql in each)

    with connect(federation.gateway.url, "-c tufa.disabled_rules=split_averages,aggregate_in_steps") as client:
        refusals = [(row, name) for row in table_of(source) if row.fidelity == "refused" for name in row.functions]
        assert [(row.number, name) for row, name in refusals if not is_told(row, name)] == []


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

    def plain(cell):
        text = {"t": "1", "f": "0", "True": "1", "False": "0"}.get(str(cell), str(cell))
        return round(Decimal(text), 9).normalize() + 0 if re.fullmatch(r"-?[\d.]+", text) else text

    for number, function in sorted(promises(source, "unchecked")):
        said = 0
        for edges in tame:
            for sql, expected in (
                each
                for probe in edges.probes(function)
                for each in valid_statements(federation.reference, edges.name, probe)
            ):
                command = [TUFA, "translate", "--dialect", dialect, "--source", f"{source}={database.url}", sql]
                run = subprocess.run(command, capture_output=True, text=True)
                if run.returncode == 0 and not expected.sqlstate:
                    got, wanted = (
                        [[plain(cell) for cell in row] for row in each]
                        for each in (database.run(run.stdout), expected.rows)
                    )
                    assert sorted(got, key=str) == sorted(wanted, key=str), run.stdout
                    said += 1
        assert said > 0, (number, function)
