"""Queries on which federated engines tend to be wrong. Each [[case]] in traps/ has:

name      unique; its tables are its own, since all cases share two databases
trap      what goes wrong
mysql     statements that fill the source `my`; postgres, likewise for `pg`
oracle    statements that put the same values in a plain Postgres, if those are not the `postgres` ones
only      "mariadb" or "mysql", where the set-up needs that server
session   statements that the client runs first
query     what it asks
rows      the answer as Postgres prints it, NULL as \\N; in order, unless `unordered`
error     or else the SQLSTATE
"""

import tomllib
from pathlib import Path

import pytest

from answers import connect, failure, rows

FOLDER = Path(__file__).parent / "traps"
CASES = [case for file in sorted(FOLDER.glob("*.toml")) for case in tomllib.loads(file.read_text())["case"]]


def parameters(flavor):
    cases = [case for case in CASES if case.get("only", flavor) == flavor]
    return [pytest.param(case, id=case["name"]) for case in cases]


def pytest_generate_tests(metafunc):
    metafunc.parametrize("case", parameters("mysql" if metafunc.config.option.mysqld else "mariadb"))


def test_trap(federation, case):
    federation.sources["my"].run(*case.get("mysql", []))
    federation.sources["pg"].run(*case.get("postgres", []))
    for pushdown in ("on", "off"):
        with connect(federation.gateway.url) as client:
            for statement in (f"SET tufa.pushdown = {pushdown}", *case.get("session", [])):
                client.execute(statement.encode())
            if sqlstate := case.get("error"):
                assert failure(client, case["query"]).sqlstate == sqlstate
                continue
            arrange = sorted if case.get("unordered") else list
            got = [[r"\N" if cell is None else cell for cell in row] for row in rows(client, case["query"])]
            assert arrange(got) == arrange(case["rows"]), case["trap"]
