"""Statements that reach the rows of a dialect's table. The rows are those of docs/pushdown.md."""

import itertools
import re
import subprocess
from dataclasses import dataclass
from decimal import Decimal

import edge_values
from answers import ask, rows
from gateway import ROOT, TUFA

HEADINGS = {"my": "MySQL", "pg": "Postgres", "lite": "SQLite", "lake": "Spark"}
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
    "CASE": ["CASE WHEN id > 9 THEN c ELSE d END", "CASE WHEN id > 9 THEN c ELSE 0 END"],
    "CAST": [f"c::{name}" for name in (*TYPES, "timestamptz")],
    "FIT": ["c::numeric(12,1)", "c::varchar(1)"],
    "~~": ["c LIKE 'a%'", "c LIKE 'ab%'", "c LIKE '_'", "c LIKE d", "(c || d) LIKE 'a_'"],
    "~~*": ["c ILIKE 'A%'", "c ILIKE 's_'"],
    "lower": ["lower(c) = 'a'", "lower(c) < 'b'", "lower(c)"],
    "upper": ["upper(c) = 'SS'", "upper(c) >= 'B'", "upper(c)"],
    "+": [*OPERATOR, "c + interval '1 mon 1 day'", "max(c + d)"],
    "-": [*OPERATOR, "min(c - d)"],
    "*": [*OPERATOR, "max(c * d)", "sum(c * d * c)"],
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


def constants_for(reference, table, column):
    held = rows(reference, f"SELECT DISTINCT quote_literal(c) FROM {table} WHERE c IS NOT NULL ORDER BY 1")
    return [value for (value,) in held[:: len(held) // 3 + 1] + held[-1:]] + column.constants[:2]


def untold_refusals(client, source, tables):
    def is_told(row, function):
        probes = (statements(edges.name, probe) for edges in tables for probe in edges.probes(function))
        return any(f"not pushed: {row.sql}" in explained(client, sql) for each in probes for sql in each)

    refusals = [(row, name) for row in table_of(source) if row.fidelity == "refused" for name in row.functions]
    return [(row.number, name) for row, name in refusals if not is_told(row, name)]


def check_what_is_only_printed(reference, source, tame, translate, run):
    """`translate` has the arguments of that command, and `run` gives the source's rows for a statement."""

    def plain(cell):
        text = {"t": "1", "f": "0", "True": "1", "False": "0"}.get(str(cell), str(cell))
        return round(Decimal(text), 9).normalize() + 0 if re.fullmatch(r"-?[\d.]+", text) else text

    for number, function in sorted(promises(source, "unchecked")):
        said = 0
        for edges, probe in ((each, probe) for each in tame for probe in each.probes(function)):
            for sql, expected in valid_statements(reference, edges.name, probe):
                printed = subprocess.run([TUFA, "translate", *translate, sql], capture_output=True, text=True)
                if printed.returncode == 0 and not expected.sqlstate:
                    got, wanted = (
                        [[*map(plain, row)] for row in each] for each in (run(printed.stdout), expected.rows)
                    )
                    assert sorted(got, key=str) == sorted(wanted, key=str), printed.stdout
                    said += 1
        assert said > 0, (number, function)
