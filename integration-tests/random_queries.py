"""Makes seeded random queries over the tables SOURCE_t and SOURCE_u."""

import os
import random
import re

import pytest

from answers import without_brackets

SOURCES = ["my", "pg", "lite"]
WORDS = ["", "a", "A", "a ", "b", "é"]

every_seed = pytest.mark.parametrize("seed", range(int(os.environ.get("TUFA_SEEDS", 12))))


class Generator:
    """Every relation has the number columns x and y, and the text column s."""

    def __init__(self, seed, suffix=""):
        self.suffix = suffix
        self.dice = random.Random(seed)
        self.aliases = 0
        self.sources = self.dice.choice([SOURCES, SOURCES, ["my"], ["pg"], ["my", "my", "pg"]])

    def pick(self, *makers):
        return self.dice.choice(makers)()

    def number(self, names, depth=2):
        def inner():
            return self.number(names, depth - 1)

        if depth == 0 or self.dice.random() < 0.6:
            return f"{self.dice.choice(names)}.{self.dice.choice('xy')}"
        return self.pick(
            lambda: f"{self.dice.randint(0, 3)}::bigint",
            lambda: f"({inner()} {self.dice.choice('+-*')} {inner()})",
            lambda: f"({inner()} {self.dice.choice('/%')} {self.pick(lambda: 2, lambda: f'nullif({inner()}, 0)')})",
            lambda: f"coalesce({inner()}, {inner()})",
            lambda: f"CASE WHEN {self.condition(names, depth - 1)} THEN {inner()} ELSE {inner()} END",
            lambda: f"length({self.text(names)})::bigint",
        )

    def text(self, names):
        column = f"{self.dice.choice(names)}.s"
        return self.dice.choice(
            [column, column, column, f"lower({column})", f"({column} || 'a')", f"coalesce({column}, 'b')"]
        )

    def condition(self, names, depth=2):
        operator = self.dice.choice(["=", "=", "<>", "<", ">=", "IS DISTINCT FROM"])
        if depth > 0 and self.dice.random() < 0.45:
            left, right = self.condition(names, depth - 1), self.condition(names, depth - 1)
            return self.dice.choice([f"({left} AND {right})", f"({left} OR {right})", f"(NOT {left})"])
        return self.pick(
            lambda: f"({self.number(names, depth)} {operator} {self.number(names, depth)})",
            lambda: f"({self.number(names, depth)} {operator} {self.dice.randint(-1, 2)})",
            lambda: f"({self.text(names)} {operator} {self.text(names)})",
            lambda: f"({self.text(names)} {operator} '{self.dice.choice(WORDS)}')",
            lambda: f"({self.number(names, depth)} IS NULL)",
            lambda: f"({self.number(names, depth)} IN (0, 2, {self.dice.choice(['3', 'NULL'])}))",
            lambda: f"({self.text(names)} LIKE 'a%')",
        )

    def relation(self, depth):
        self.aliases += 1
        alias = f"r{self.aliases}"
        if depth > 0 and self.dice.random() < 0.4:
            return f"({self.query(depth - 1)}) {alias}", alias
        return f"{self.dice.choice(self.sources)}_{self.dice.choice('tu')}{self.suffix} {alias}", alias

    def source(self, depth):
        sql, name = self.relation(depth)
        names = [name]
        for _ in range(self.dice.choice([0, 0, 1, 1, 2, 3])):
            right, name = self.relation(depth)
            column = self.dice.choice("xys")
            kind = self.dice.choice(["INNER", "INNER", "INNER", "LEFT", "RIGHT", "FULL"])
            on = (
                [f"{self.dice.choice(names)}.{column} = {name}.{column}"]
                if kind == "FULL" or self.dice.random() < 0.8
                else []
            )
            names.append(name)
            if not on or self.dice.random() < 0.4:
                on.append(self.condition(names))
            sql += f" {kind} JOIN {right} ON {' AND '.join(on)}"
        return sql + (f" WHERE {self.condition(names)}" if self.dice.random() < 0.6 else ""), names

    def select(self, depth):
        source, names = self.source(depth)
        x, y, s = self.number(names), self.number(names), self.text(names)
        if self.dice.random() < 0.75:
            return f"SELECT {self.dice.choice(['', '', 'DISTINCT'])} {x} AS x, {y} AS y, {s} AS s FROM {source}"
        total = self.dice.choice(["count(*)", f"count(DISTINCT {y})", f"max({y})", f"sum({y})::bigint"])
        if self.dice.random() < 0.2:
            return f"SELECT min({x}) AS x, {total} AS y, max({s}) AS s FROM {source}"
        having = self.dice.choice(["", f"HAVING {total} > 0", f"HAVING {x} <> 1"])
        # Postgres 15 forgets to make a constant key NULL in some plans.
        keys = "ROLLUP (1, 3)" if re.fullmatch(r"r\d+\.[xy]", x) and self.dice.random() < 0.3 else "1, 3"
        return f"SELECT {x} AS x, {total} AS y, {s} AS s FROM {source} GROUP BY {keys} {having}"

    def query(self, depth=2):
        sql = self.select(depth)
        while self.dice.random() < 0.2:
            sql += f" UNION {self.dice.choice(['', 'ALL', 'ALL'])} {self.select(depth - 1)}"
        if self.dice.random() < 0.5:
            ways = ["", "DESC", "NULLS FIRST", "DESC NULLS LAST"]
            sql += " ORDER BY " + ", ".join(f"{key} {self.dice.choice(ways)}" for key in self.dice.sample("123", 3))
            sql += self.dice.choice(["", " LIMIT 4", " LIMIT 7 OFFSET 2", " OFFSET 1"])
        return sql


class NestingGenerator(Generator):
    """Adds subqueries, LATERAL, WITH, windows and the other set operations, and divisions that can fail."""

    def __init__(self, seed, suffix=""):
        super().__init__(seed, suffix)
        self.outer = []  # The relations of the queries around this one.
        self.common = []
        self.budget = 0

    def statement(self):
        self.budget = self.dice.randint(1, 3)
        self.common, parts = [], []
        for name in ("w1", "w2")[: self.dice.choice([0, 0, 0, 1, 2])]:
            body = self.query(0)
            if self.dice.random() < 0.3:
                table, alias = self.relation(0)
                step = f"SELECT r.x + 1, {alias}.y, r.s FROM {name} r JOIN {table} ON r.x = {alias}.x"
                body = f"SELECT x, y, s::text FROM ({body}) seed UNION {self.dice.choice(['', 'ALL'])} {step}"
            parts.append(f"{name} AS ({body})")
            self.common.append(name)
        return (f"WITH RECURSIVE {', '.join(parts)} " if parts else "") + self.query(1)

    def nests(self, chance):
        if self.budget == 0 or self.dice.random() > chance:
            return False
        self.budget -= 1
        return True

    def inside(self, names, make):
        around, self.outer = self.outer, self.outer + names
        sql = make()
        self.outer = around
        return sql

    def subquery(self, names, items):
        def make():
            source, inner = self.source(self.dice.choice([0, 0, 1]), correlates=True)
            return f"(SELECT {items(inner)} FROM {source})"

        return self.inside(names, make)

    def number(self, names, depth=2):
        if depth > 0 and self.nests(0.15):
            totals = ["count(*)", "max({0}.x)", "sum({0}.y)::bigint", "min({0}.y + {1})", "count({0}.s) + {1}"]
            total = self.dice.choice([*totals, "{0}.x"])
            return self.subquery(names, lambda inner: total.format(inner[0], f"{self.dice.choice(names)}.x"))
        if self.outer and self.dice.random() < 0.15:
            return f"{self.dice.choice(self.outer)}.{self.dice.choice('xy')}"
        if depth > 0 and self.dice.random() < 0.01:
            return f"(6 / {self.number(names, 0)})"
        return super().number(names, depth)

    def condition(self, names, depth=2):
        if depth == 0 or not self.nests(0.4):
            return super().condition(names, depth)
        test = self.dice.choice(["IN", "NOT IN", "< ANY", ">= ALL"])
        return self.pick(
            lambda: f"({self.dice.choice(['', 'NOT'])} EXISTS {self.subquery(names, lambda _: 1)})",
            lambda: f"({self.number(names, 1)} {test} {self.subquery(names, lambda inner: self.number(inner, 1))})",
            lambda: f"(({self.number(names, 0)}, {self.text(names)}) {test} {self.subquery(names, self.pair)})",
        )

    def pair(self, names):
        return f"{self.number(names, 0)}, {self.text(names)}"

    def relation(self, depth):
        sql, alias = super().relation(depth)
        return f"{self.dice.choice(self.common)} {alias}" if self.common and self.dice.random() < 0.4 else sql, alias

    def source(self, depth, correlates=False):
        sql, names = super().source(depth)
        if self.nests(0.15):
            self.aliases += 1
            alias = f"r{self.aliases}"
            listed = ", ".join(f"{names[-1]}.{column}" for column in "xys")
            inner = self.inside(["l"], lambda: self.query(0))
            on = self.dice.choice(["true", f"l.x <> {alias}.y"])
            kind = self.dice.choice(["", "LEFT"])
            sql, names = f"(SELECT {listed} FROM {sql}) l {kind} JOIN LATERAL ({inner}) {alias} ON {on}", ["l", alias]
            return sql, names
        if correlates and self.dice.random() < 0.7:
            link = f"{self.dice.choice(names)}.x {self.dice.choice('===<')} {self.dice.choice(self.outer)}.y"
            sql += f" {'AND' if ' WHERE ' in without_brackets(sql) else 'WHERE'} {link}"
        return sql, names

    def window(self, names):
        """What it gives does not depend on the order of peers."""
        unit = self.dice.choice(["RANGE", "GROUPS"])
        start, end = sorted(self.dice.choices(range(5), k=2))
        bounds = ["2 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "3 FOLLOWING"]
        first = self.dice.choice([bounds[start], "UNBOUNDED PRECEDING"])
        last = self.dice.choice([bounds[end], bounds[end], "UNBOUNDED FOLLOWING"])
        exclusion = self.dice.choice(["NO OTHERS", "NO OTHERS", "CURRENT ROW", "GROUP", "TIES"])
        partition = self.dice.choice(["", f"PARTITION BY {self.text(names)}"])
        order = f"{self.number(names, 1)} {self.dice.choice(['', 'DESC', 'NULLS FIRST'])}"
        value = self.number(names, 1)
        call = self.dice.choice(["rank()", "dense_rank()", "count(*)", f"sum({value})", f"min({value})"])
        frame = f"{unit} BETWEEN {first} AND {last} EXCLUDE {exclusion}"
        return f"({call} OVER ({partition} ORDER BY {order} {frame}))::bigint"

    def select(self, depth):
        if self.dice.random() < 0.1:
            operation = f"{self.dice.choice(['INTERSECT', 'EXCEPT'])} {self.dice.choice(['', 'ALL'])}"
            return f"({super().select(0)} {operation} {super().select(0)})"
        if self.dice.random() < 0.85:
            return super().select(depth)
        source, names = self.source(depth)
        return f"SELECT {self.number(names)} AS x, {self.window(names)} AS y, {self.text(names)} AS s FROM {source}"
