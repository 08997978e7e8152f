"""The fenced blocks of the docs, and servers that hold the data which they speak of."""

import contextlib
import re
from dataclasses import dataclass

import servers
from gateway import ROOT

# A block that has one of these is run by that area, and the rest by test_docs.py.
RUN_ELSEWHERE = {
    "sudo ": "clean_root",
    "./dev test": "clean_root",
    "TUFA_GIT": "clean_root",
    "--prefix": "library",
    "cassandra://": "five_sources",
    "kafka://": "streams",
    "SELECT STREAM": "streams",
    "tufa.streams": "streams",
    "opensearch://": "five_sources",
    "spark://": "spark",
    "splunk://": "splunk",
}


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def marker(self):
        return next((marker for marker in RUN_ELSEWHERE if marker in self.text), None)


def all_blocks():
    """One that names no language is output."""
    for page in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for found in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
            if found[1]:
                yield Block(page.name, text.count("\n", 0, found.start()) + 1, *found.groups())


def marked(marker):
    return [block.text for block in all_blocks() if block.marker == marker]


def replaced(text, replacements):
    return re.sub("|".join(map(re.escape, replacements)), lambda found: replacements[found[0]], text)


def check_library_example(output):
    assert "Scan math.numbers  [Numbers(math)]  rows=100 " in output
    assert "Filter" not in output
    assert [line.strip() for line in output.splitlines()[-12:]] == [
        *(f"digit={n} sum={10 * n}" for n in reversed(range(10))),
        "max=99",
        "SELECT date_cd FROM t WHERE FALSE",
    ]


@contextlib.contextmanager
def run_shop_and_crm(mysqld=None):
    """With the users reader, who needs no password, and sample. Gives the addresses for the hosts' names."""
    with servers.run_mysql(mysqld) as mysql, servers.run_postgres() as postgres:
        shop, crm = mysql.create_database("shop"), postgres.create_database("crm")
        shop.run(*(ROOT / "examples/shop.sql").read_text().split(";")[:-1])
        for user, password in (("reader", ""), ("sample", "sample")):
            shop.run(f"CREATE USER {user}@localhost IDENTIFIED BY '{password}'")
            shop.run(f"GRANT SELECT ON shop.* TO {user}@localhost")
            crm.run(f"CREATE USER {user} IN ROLE pg_read_all_data")
        crm.run(
            (ROOT / "examples/crm.sql").read_text(),
            "CREATE SCHEMA sales CREATE VIEW customers AS TABLE public.customers",
            "CREATE SCHEMA archive CREATE TABLE leads (id integer)",
            "CREATE SCHEMA reports CREATE TABLE order_counts (customer_id integer, orders integer)",
            "CREATE TABLE reports.loads AS SELECT now() AS began",
        )
        hosts = {("@db1:3306", "@db1", "@shop:3306"): mysql, ("@db2", "@crm:5432"): postgres}
        yield {name: f"@127.0.0.1:{server.port}" for names, server in hosts.items() for name in names}
