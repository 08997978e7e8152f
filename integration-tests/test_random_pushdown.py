"""Random queries over random collations and extreme values give Postgres's answers, wherever their parts run."""

import random

import pytest

import edge_values
from answers import ask, connect
from random_queries import SOURCES, WORDS, Generator, NestingGenerator, every_seed

LOCAL_JOINS = "hash_join,merge_join,nested_loop_join"
LOCAL_REST = "hash_aggregate,stream_aggregate,implement_grouping_sets,implement_window,implement_limit,top_n"
# Without those rules of Tufa's own, work goes to the sources whatever it costs, or else there is no plan.
SETTINGS = ["", "-c tufa.pushdown=off", *(f"-c tufa.disabled_rules={off}" for off in (LOCAL_JOINS, LOCAL_REST))]


@pytest.fixture(scope="module", autouse=True)
def postgres_types(federation):
    federation.sources["pg"].run(*edge_values.POSTGRES_SET_UP)


def claim_rows(database, source, table, count):
    """So that the plans are those for large tables."""
    if source == "pg":
        database.run(
            f"ALTER TABLE {table} SET (autovacuum_enabled = off)",
            f"UPDATE pg_class SET reltuples = {count} WHERE relname = '{table}'",
        )
    if source == "my":
        database.run(
            f"ALTER TABLE {table} STATS_AUTO_RECALC = 0",
            f"ANALYZE TABLE {table}",
            f"UPDATE mysql.innodb_table_stats SET n_rows = {count} WHERE table_name = '{table}'",
            f"FLUSH TABLE {table}",
        )


def add_tables(federation, dice, suffix):
    for source in SOURCES:
        database = federation.sources[source]
        kinds = [
            column
            for column in edge_values.columns_of(source, database)
            if column.in_tufa.startswith(("text", "varchar")) and "A" in column.values
        ]
        for name in "tu":
            table, text = f"{source}_{name}{suffix}", dice.choice(kinds)
            numbers = [-2, 0, 1, 2, 3, *dice.choice([[], [], [2**63 - 1], [-(2**63), 2**31]])]
            words = [None, *(word for word in WORDS if word in text.values), *dice.sample(text.values, 3)]
            xs = numbers if name == "u" else dice.choices([None, *numbers], k=12)
            data = [(x, dice.choice([None, *numbers]), dice.choice(words)) for x in xs]
            number, key = "integer" if source == "lite" else "bigint", "PRIMARY KEY" if name == "u" else ""
            native = f"x {number} {key}, y {number}, s {text.native}"
            federation.add_table(source, table, native, data, f"x bigint, y bigint, s {text.in_tufa}")
            for column in dice.sample(["x", "y", edge_values.index_key(source, text, "s")], dice.randint(1, 3)):
                database.run(f"CREATE INDEX {table}_{column[0]} ON {table} ({column})")
            claim_rows(database, source, table, dice.choice([10, 500, 100_000, 100_000]))


@every_seed
def test_every_plan_gives_the_same_rows(federation, seed):
    suffix = str(seed)
    add_tables(federation, random.Random(seed), suffix)
    clients = {settings: connect(federation.gateway.url, settings) for settings in SETTINGS}
    answered = added_errors = 0
    for number in range(80):
        own_seed = f"{seed}.{number}"
        sql = NestingGenerator(own_seed, suffix).statement() if number % 2 else Generator(own_seed, suffix).query()
        expected = ask(federation.reference, sql)
        if expected.sqlstate:
            continue
        answers = {settings: ask(client, sql) for settings, client in clients.items()}
        # Postgres may skip an error by the luck of its plan. sql/pushed.sql has the cases that are no luck.
        failures = {settings for settings, got in answers.items() if got.sqlstate in ("21000", "22003", "22012")}
        added_errors += bool(failures)
        for settings, got in answers.items():
            has_no_plan = got.sqlstate == "0A000" and "disabled_rules" in settings
            assert has_no_plan or settings in failures or got == expected, f"{settings}\n{sql}\n{got.message}"
        answered += bool(expected.rows)
    for client in clients.values():
        client.close()
    assert added_errors <= 4, "errors were added"
    assert answered > 10, "too few queries gave rows to show anything"
