"""Asks the gateway and a plain Postgres the same things, and compares the answers as text."""

import re
from dataclasses import dataclass, field

import psycopg


def connect(url, options=""):
    """The timeout turns a hang into a failure."""
    return psycopg.connect(url, autocommit=True, prepare_threshold=None, options=f"-c statement_timeout=60s {options}")


def text_rows(result):
    def cell(row, column):
        value = result.get_value(row, column)
        return None if value is None else value.decode()

    return [tuple(cell(row, column) for column in range(result.nfields)) for row in range(result.ntuples)]


def rows(connection, sql):
    return text_rows(connection.execute(sql.encode()).pgresult)


def plan_of(connection, sql):
    return "\n".join(line for (line,) in rows(connection, f"EXPLAIN {sql}"))


def failure(connection, sql):
    try:
        found = rows(connection, sql)
    except psycopg.Error as error:
        return error.diag
    raise AssertionError(f"{sql} gave {found[:5]}, not an error")


@dataclass(frozen=True)
class Answer:
    columns: list | None = None
    rows: list | None = None
    sqlstate: str | None = None
    message: str | None = field(default=None, compare=False)


def without_brackets(sql):
    outer, brackets = re.subn(r"\([^()]*\)", "", sql)
    return without_brackets(outer) if brackets else sql


def is_ordered(sql):
    return "ORDER BY" in without_brackets(sql)


def ask(connection, sql):
    """Rows are sorted here unless the outermost query has an ORDER BY."""
    try:
        result = connection.execute(sql.encode()).pgresult
    except psycopg.Error as error:
        assert error.sqlstate, error
        return Answer(sqlstate=error.sqlstate, message=str(error))
    columns = [(result.fname(i).decode(), result.ftype(i), result.fmod(i)) for i in range(result.nfields)]
    found = text_rows(result)
    return Answer(columns, found if is_ordered(sql) else sorted(found, key=repr))


class Federation:
    def __init__(self, gateway, sources, oracle):
        self.gateway, self.sources, self.oracle = gateway, sources, oracle
        self.client = connect(gateway.url)
        self.unpushed = connect(gateway.url, options="-c tufa.pushdown=off")
        self.reference = connect(oracle.url)

    def close(self):
        for connection in (self.client, self.unpushed, self.reference):
            connection.close()

    def add_table(self, source, name, columns, data, oracle_columns=None):
        self.sources[source].run(f"CREATE TABLE {name} ({columns})")
        self.sources[source].insert(name, data)
        self.tell_oracle(source, name, oracle_columns or columns, data)

    def tell_oracle(self, source, name, columns, data):
        self.oracle.run(f"CREATE TABLE {source}.{name} ({columns})")
        self.oracle.insert(f"{source}.{name}", data)

    def rows(self, sql):
        return rows(self.client, sql)

    def plan(self, sql):
        return plan_of(self.client, sql)

    def sent(self, sql):
        """The statements that a run of it sends to sources."""
        return re.findall(r"^ *(?:SQL|CQL|Search): (.*)", self.plan(f"ANALYZE {sql}"), re.M)

    def check(self, sql, may_skip_errors=False):
        """Returns the answer, which must be Postgres's with pushdown on and off."""
        expected = ask(self.reference, sql)
        if not (may_skip_errors and expected.sqlstate):
            for connection in (self.client, self.unpushed):
                got = ask(connection, sql)
                assert got == expected, f"{sql}\n{'' if got.sqlstate else self.plan(sql)}\n{got}\nis not\n{expected}"
        return expected
