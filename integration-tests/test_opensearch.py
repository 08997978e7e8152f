"""OpenSearch: the contract, its mappings, and what it is sent."""

import base64
import contextlib
import http.client
import http.server
import itertools
import json
import random
import re
import ssl
import threading

import pytest

from answers import connect, failure, rows
from contract import MANY, Contract, ServerContract, SnapshotContract, ThrottledSubject
from gateway import run_gateway, tufa, wait_for, write_config
from servers import free_port

LONG = "x" * 300
WITH_KEYWORD = {"type": "text", "fields": {"keyword": {"type": "keyword", "ignore_above": 256}}}
INSTANTS = ["0001-01-01T00:00:00Z", "1969-12-31T23:59:59.001Z", "1970-01-01T00:00:00Z", "2024-03-25T14:30:00.5+02:00"]

# For each field: its mapping, its type in Postgres, and its values.
FIELDS = {
    "at": ("date", "timestamptz", INSTANTS),
    "big": ("long", "bigint", [-(2**63), -1, 2**53 + 1, 2**63 - 1]),
    "code": ("keyword", "text", ["", " ", "a", "A", "a b", "ab", "a%", "é", "\uffff", "😀", '"*']),
    "flag": ("boolean", "boolean", [False, True]),
    "id": ("long", "bigint", None),
    "lower": ({"type": "keyword", "normalizer": "lowercase"}, "text", ["a", "A"]),
    "n": ("integer", "integer", [-(2**31), 0, 1, 2, 2**31 - 1]),
    "price": ("float", "real", [-1.5, -0.0, 0.0, 0.1, 16777216.0]),
    "ratio": ("double", "float8", [-0.0, 0.1, 1e300]),
    "short": ({"type": "keyword", "ignore_above": 3}, "text", ["a", "abcd"]),
    "tiny": ("byte", "smallint", [-128, 1, 127]),
    "title": (WITH_KEYWORD, "text", ["Foo Bar", "foo", "", LONG]),
    "unindexed": ({"type": "integer", "index": False}, "integer", [1, 2]),
    "words": ("text", "text", ["Foo Bar", "foo"]),
}


def make_items():
    draw = random.Random(1)
    for number in range(1500):
        yield {name: draw.choice([None, *values]) if values else number for name, (*_, values) in FIELDS.items()}


@pytest.fixture(scope="module")
def search(federate, opensearch, postgres):
    tables = {"lists": {"arrays": ["tags", "sizes", "parts"]}, "logs": {"index": "logs-*"}, "none": {"index": "no-*"}}
    views = {"buyers": "SELECT _id, _source #>> '{who,name}' AS name FROM os.shapes"}
    federation = federate({"os": opensearch, "pg": postgres.create_database("beside_os")}, views, os={"tables": tables})
    items = list(make_items())
    # A missing value is spelt both ways.
    documents = [{name: value for name, value in item.items() if value is not None or item["id"] % 2} for item in items]
    opensearch.create_index("items", {name: how for name, (how, *_) in FIELDS.items()}, documents, shards=3)
    columns = ", ".join(f"{name} {kind}" for name, (_, kind, _) in FIELDS.items())
    federation.tell_oracle("os", "items", f"_id text, {columns}", [(str(each["id"]), *each.values()) for each in items])
    picks = [(7, "a", "foo"), (9, None, "Foo Bar"), (None, "é", "nothing")]
    federation.add_table("pg", "picks", "id integer, code varchar(5), title text", picks)
    federation.sources["pg"].run("ANALYZE")
    return federation


def held_contexts(server):
    (node,) = server.ask("GET", "/_nodes/stats/indices/search")["nodes"].values()
    return node["indices"]["search"]["open_contexts"]


class OpenSearchSubject(ThrottledSubject):
    late_sqlstate = "21000"

    def create(self, table, columns, data):
        self.drop(table)
        fields = {name: kind.replace("text", "keyword") for name, kind in columns.items()}
        self.database.create_index(table, fields, [dict(zip(columns, row, strict=True)) for row in data])

    def drop(self, table):
        self.database.ask("DELETE", f"/{table}?ignore_unavailable=true")

    def set_counter(self, number):
        self.database.add("counter", [{"id": 1, "n": number}])

    def is_busy(self):
        return held_contexts(self.database) > self.held_before

    def url_through(self, relay):
        """A scroll can be freed only once its first page has come."""
        return super().url_through(relay) + "?page_size=20" * bool(relay.bytes_per_second)


@pytest.fixture(scope="module")
def subject(search, opensearch):
    subject = OpenSearchSubject(search, "os")
    subject.create("digits", {"n": "integer"}, [(n,) for n in range(10)])
    subject.create("many", {"id": "integer", "filler": "text"}, MANY)
    opensearch.create_index("fails_late", {"id": "integer"}, [*({"id": n} for n in range(12_000)), {"id": [1, 2]}], 1)
    return subject


class TestContract(Contract, ServerContract, SnapshotContract):
    @pytest.fixture(autouse=True)
    def overlook_what_broken_lines_left(self, subject):
        subject.held_before = held_contexts(subject.database)

    @pytest.mark.not_on("2.")
    def test_reads_of_one_query_share_a_snapshot(self, subject, client):
        super().test_reads_of_one_query_share_a_snapshot(subject, client)


def sent(search, sql):
    search.check(sql)
    (body,) = (json.loads(each.partition(" ")[2]) for each in search.sent(sql) if "/_search" in each)
    return body


def test_mapped_fields_read_as_postgres_has_them(search):
    assert len(search.check("SELECT * FROM items").rows) == 1500


@pytest.mark.parametrize("keys", [{}, {"paging": "scroll"}, {"page_size": 777}, {"paging": "scroll", "page_size": 777}])
def test_scans_and_groups_go_past_ten_thousand_and_hold_nothing(subject, opensearch, keys):
    before = held_contexts(opensearch)
    with run_gateway({"os": {"url": opensearch.url, **keys}}) as gateway, connect(gateway.url) as client:
        for sql, count in [
            ("SELECT id FROM many WHERE id < 23456", 23456),
            ("SELECT id FROM many WHERE id <> 99999 AND id NOT IN (1, 2) AND id IN (SELECT id FROM many)", 99997),
            ("SELECT id FROM many WHERE id BETWEEN 0 AND 19999 ORDER BY id LIMIT 15000", 15000),
            ("SELECT id, count(*) FROM many WHERE id < 20000 GROUP BY 1", 20000),
        ]:
            found = rows(client, sql)
            assert (len(found), len(set(found))) == (count, count), sql
        wait_for("the server to be told", lambda: held_contexts(opensearch) <= before, 10)


def literals_for(name):
    _, kind, values = FIELDS[name]
    others = {
        "text": ["'zz'"],
        "boolean": [],
        "timestamptz": ["'1969-12-31 23:59:59.0005+00'", "'1969-12-31 23:59:59.002+00'", "'infinity'"],
        "real": ["0.1", "0", "16777217", "1e300", "'NaN'"],
        "float8": ["0", "'Infinity'"],
    }
    return [f"'{value}'" for value in values or [7]] + others.get(kind, ["1.5", "300", "1e30"])


@pytest.mark.parametrize("name", FIELDS)
def test_every_test_of_every_field_agrees_with_postgres(search, name):
    literals = literals_for(name)
    tests = [f"{name} {how} {each}" for how, each in itertools.product(["=", "<>", "<", "<=", ">", ">="], literals)]
    tests += [f"{name} {how} ({', '.join(literals[:3])}{null})" for how in ("IN", "NOT IN") for null in ("", ", NULL")]
    tests += [f"{name} IS NULL", f"{name} IS NOT NULL"]
    if FIELDS[name][1] == "text":
        tests += [
            f"{name} {how} '{each}'" for how in ("LIKE", "NOT LIKE") for each in ("a%", "%", "a_", r"a\%%", "Foo%")
        ]
    for test in tests:
        search.check(f"SELECT count(*), sum(id) FROM items WHERE {test}")
    for how in ("", "DESC", "NULLS FIRST", "DESC NULLS LAST"):
        search.check(f"SELECT id FROM items ORDER BY {name} {how}, id LIMIT 700")
    if FIELDS[name][1] not in ("real", "float8"):  # Either zero may stand for their group.
        search.check(f"SELECT {name}, count(*), count(n), sum(tiny), avg(n), min(at), max(id) FROM items GROUP BY 1")


@pytest.mark.parametrize(
    ("where", "is_sent"),
    [
        ("code = 'a' AND n > 0 AND flag", True),
        ("code <> 'a' OR (at < '2000-01-01' AND NOT flag)", True),
        ("code LIKE 'a%' AND code NOT IN ('ab', 'a b') AND big IS NULL", True),
        ("price > 0.1", True),
        ("short = 'a'", True),
        ("_id IN ('7', '', 'none')", True),
        (f"title = '{LONG}'", False),
        ("title IS NULL", False),
        ("title <> 'foo'", False),
        ("title > 'F'", False),
        ("short = 'abcd'", False),
        ("words = 'foo'", False),
        ("lower = 'a'", False),
        ("unindexed = 1", False),
        ("code = 'a' OR words = 'foo'", False),
    ],
)
def test_filter_is_sent_just_where_the_mapping_makes_it_exact(search, where, is_sent):
    sql = f"SELECT id FROM items WHERE {where}"
    assert ("match_all" not in sent(search, sql)["query"]) == is_sent
    assert ("not pushed" not in search.plan(f"VERBOSE {sql}")) == is_sent


def test_sub_field_narrows_a_read_but_loses_no_older_document(search, opensearch):
    assert "title.keyword" in str(sent(search, "SELECT id FROM items WHERE title IN ('Foo Bar', '') OR n = 1"))
    opensearch.create_index("grown", {"name": "text"}, [{"name": "Ann"}, {"name": ""}, {}])
    opensearch.ask("PUT", "/grown/_mapping", {"properties": {"name": WITH_KEYWORD}})
    opensearch.add("grown", [{"name": "Ann"}, {"name": "Bob"}], first_id=3)
    sql = "SELECT count(*) FROM grown WHERE name IN ('Ann', '')"
    assert on_and_off(search, sql) == [("3",)]
    assert re.search(r"Read: .* rows=3 ", search.plan(f"ANALYZE {sql}"))


def test_exact_part_of_a_filter_is_sent_but_no_limit_after_it(search):
    body = sent(search, "SELECT id FROM items WHERE words = 'foo' AND n = 1 ORDER BY id LIMIT 3")
    assert (body["query"], body["_source"], "size" in body) == ({"terms": {"n": [1]}}, ["words"], False)


@pytest.mark.parametrize(
    ("order", "size"),
    [
        ("code DESC, id LIMIT 5", 5),
        ("at, flag DESC NULLS LAST, id LIMIT 5 OFFSET 20", 25),
        ("title, id LIMIT 5", None),
        ("lower, id LIMIT 5", None),
        ("price, id LIMIT 5", None),
        ("id", None),
    ],
)
def test_sort_is_sent_with_a_limit_and_exact_keys(search, order, size):
    body = sent(search, f"SELECT id FROM items ORDER BY {order}")
    assert (body.get("size"), "sort" in body) == (size, size is not None)


@pytest.mark.parametrize(
    ("sql", "is_sent"),
    [
        ("SELECT count(*) FROM items", True),
        ("SELECT count(*), sum(n), min(at), max(ratio), avg(id) FROM items WHERE code = 'none'", True),
        ("SELECT code, flag, count(*), sum(id), avg(tiny) FROM items WHERE n > 0 GROUP BY 1, 2", True),
        ("SELECT DISTINCT big, at FROM items", True),
        ("SELECT count(DISTINCT code) FROM items", True),
        ("SELECT at::date, count(*) FROM items GROUP BY 1", True),
        ("SELECT title, count(*) FROM items GROUP BY 1", False),
        ("SELECT short, count(*) FROM items GROUP BY 1", False),
        ("SELECT max(big) FROM items", False),
        ("SELECT sum(big) FROM items", False),
        ("SELECT min(code) FROM items", False),
    ],
)
def test_grouping_is_sent_where_it_is_exact(search, sql, is_sent):
    assert (sent(search, sql).get("size") == 0) == is_sent


def test_sum_that_has_outgrown_a_double_is_worked_out_by_tufa(search, opensearch):
    opensearch.create_index("growing", {"n": "long"}, [{"n": 1}, {"n": 2}])
    assert '"stats"' in search.sent("SELECT sum(n), max(n) FROM growing")[0]
    opensearch.add("growing", [{"n": 2**53 + 1}], first_id=2)
    assert search.rows("SELECT sum(n), max(n) FROM growing") == [(str(2**53 + 4), str(2**53 + 1))]


def test_join_keys_go_into_the_query(search):
    query = sent(search, "SELECT p.code, i.n FROM picks p JOIN items i USING (id)")["query"]
    assert sorted(query["terms"]["id"]) == [7, 9]
    assert "title.keyword" in str(sent(search, "SELECT i.id FROM picks JOIN items i USING (title)"))
    search.check("SELECT count(*) FROM picks p JOIN items i ON p.code IS NOT DISTINCT FROM i.code")
    search.check("SELECT p.id, count(i.id) FROM picks p LEFT JOIN items i ON i.id < p.id GROUP BY 1")
    search.check("SELECT count(*) FROM items WHERE code IN (SELECT code FROM picks WHERE id = 0)")


@pytest.mark.parametrize("seed", range(4))
def test_random_reads_agree_with_postgres(search, seed):
    draw = random.Random(seed)

    def condition(depth):
        if depth > 0 and draw.random() < 0.6:
            negation = draw.choice(["", "NOT "])
            return f"{negation}({condition(depth - 1)} {draw.choice(['AND', 'OR'])} {condition(depth - 1)})"
        name = draw.choice(["at", "big", "code", "flag", "n", "price", "tiny", "title"])
        a, b = draw.choices(literals_for(name), k=2)
        return f"{name} {draw.choice([f'= {a}', f'< {a}', f'>= {a}', f'IN ({a}, {b})', 'IS NULL'])}"

    for _ in range(20):
        keys = draw.sample(["at", "big", "code", "flag", "n", "tiny"], 2)
        order = ", ".join(
            key + draw.choice(["", " DESC"]) + draw.choice([" NULLS FIRST", " NULLS LAST"]) for key in keys
        )
        search.check(f"SELECT id FROM items WHERE {condition(3)} ORDER BY {order}, id LIMIT {draw.randrange(1, 40)}")
        search.check(f"SELECT {', '.join(keys)}, count(*), sum(n) FROM items WHERE {condition(3)} GROUP BY 1, 2")


def on_and_off(search, sql):
    found = sorted(search.rows(sql), key=repr)
    assert sorted(rows(search.unpushed, sql), key=repr) == found
    return found


def test_column_has_what_the_index_has(search, opensearch):
    fields = {
        "n": {"type": "long", "ignore_malformed": True},
        "k": {"type": "keyword", "null_value": "none"},
        "day": {"type": "date", "format": "dd/MM/yyyy"},
        "nanos": "date_nanos",
        "address": "ip",
        "same": {"type": "alias", "path": "n"},
        "stored": {"type": "integer", "doc_values": False},
        "t": WITH_KEYWORD,
    }
    first = '{"n": 2.9, "k": 1.50, "day": "03/04/2024", "nanos": "2024-01-01T00:00:00.123456789Z", "t": 1.50}'
    second = {"n": "7", "k": None, "address": "::1", "stored": "5", "t": True}
    opensearch.create_index("coerced", fields, [first, second, {"n": "many"}])
    assert on_and_off(search, "SELECT n, same, k FROM coerced WHERE n IN (2, 7)") == [
        ("2", "2", "1.50"),
        ("7", "7", "none"),
    ]
    assert on_and_off(search, "SELECT _source->>'n' FROM coerced WHERE n IS NULL") == [("many",)]
    assert on_and_off(search, "SELECT day, nanos, t FROM coerced WHERE day = '2024-04-03' AND t = '1.5'") == [
        ("2024-04-03 00:00:00+00", "2024-01-01 00:00:00.123457+00", "1.5")
    ]
    assert on_and_off(search, "SELECT address, stored FROM coerced WHERE t = 'true'") == [("::1", "5")]


@pytest.mark.not_on("elasticsearch")
def test_unsigned_scaled_and_constant_fields(search, opensearch):
    fields = {
        "huge": "unsigned_long",
        "money": {"type": "scaled_float", "scaling_factor": 100},
        "kind": {"type": "constant_keyword", "value": "x"},
    }
    opensearch.create_index("amounts", fields, [{"huge": 2**64 - 1, "money": 19.991, "kind": "x"}, {"money": 0.35}])
    assert on_and_off(search, "SELECT huge, money, kind FROM amounts WHERE money IN (0.35, 19.99)") == [
        (str(2**64 - 1), "19.99", "x"),
        (None, "0.35", None),
    ]


def test_star_in_a_fields_name_is_no_wildcard(search, opensearch):
    opensearch.create_index("starred", {"a*": "integer", "ab": "integer"}, [{"a*": 1}, {"ab": 2}])
    assert on_and_off(search, 'SELECT "a*" FROM starred WHERE "a*" IS NOT NULL') == [("1",)]


def test_objects_and_the_whole_document_are_jsonb(search, opensearch):
    fields = {"who": {"properties": {"name": {"type": "keyword"}}}, "lines": "nested", "spot": "geo_point"}
    documents = [
        '{"who": {"name": "Ann", "age": 1.10}, "lines": [{"n": 12345678901234567890.5}], "spot": [1, 2]}',
        {"who.name": "Bob"},
    ]
    opensearch.create_index("shapes", fields, documents, dynamic=False)
    assert on_and_off(search, "SELECT * FROM shapes") == [
        ("0", '[{"n": 12345678901234567890.5}]', "[1, 2]", '{"age": 1.10, "name": "Ann"}'),
        ("1", None, None, '{"name": "Bob"}'),
    ]
    named = "SELECT _index, _source FROM shapes WHERE \"who.name\" = 'Bob'"
    assert on_and_off(search, named) == [("shapes", '{"who.name": "Bob"}')]
    assert '{"terms":{"who.name":["Bob"]}}' in search.sent(named)[0]
    assert on_and_off(search, "SELECT * FROM buyers WHERE name = 'Ann'") == [("0", "Ann")]


def test_lists_are_arrays_if_declared_and_else_an_error(search, opensearch):
    fields = {"tags": WITH_KEYWORD, "sizes": "integer", "parts": {"properties": {"at": {"type": "date"}}}}
    documents = [
        {"tags": ["b", "a", "b"], "sizes": [50, 5, 5], "parts": [{"at": 0}, {"at": 1}]},
        {"tags": "a", "sizes": []},
    ]
    opensearch.create_index("lists", fields, documents)
    opensearch.ask("PUT", "/lists/_alias/undeclared")
    assert on_and_off(search, 'SELECT tags, sizes, cardinality("parts.at") FROM lists') == [
        ("{a}", None, None),
        ("{b,a,b}", "{50,5,5}", "2"),
    ]
    assert on_and_off(search, "SELECT tag, count(*) FROM lists, unnest(tags) tag GROUP BY 1") == [
        ("a", "2"),
        ("b", "2"),
    ]
    for client, sql in itertools.product(
        (search.client, search.unpushed),
        [
            "SELECT sizes FROM undeclared",
            "SELECT _id FROM undeclared WHERE sizes > 10 AND sizes < 60",
            "SELECT _id FROM undeclared WHERE tags = 'b'",
            "SELECT count(*) FROM undeclared WHERE tags = 'b'",
            "SELECT _id FROM undeclared ORDER BY sizes LIMIT 1",
            "SELECT sizes, count(*) FROM undeclared GROUP BY 1",
            "SELECT sum(sizes) FROM undeclared",
        ],
    ):
        error = failure(client, sql)
        assert (error.sqlstate, "arrays = [" in error.message_hint) == ("21000", True), sql


def test_pattern_joins_mappings_that_differ(search, opensearch):
    old = {"n": "integer", "level": "keyword", "odd": "long", "host": "keyword"}
    opensearch.create_index("logs-1", old, [{"n": 1, "level": "a b", "odd": 1, "host": "h"}])
    new = {"n": "long", "level": "text", "odd": "keyword", "host": "keyword", "late": "integer"}
    opensearch.create_index("logs-2", new, [{"n": 2**40, "level": "a b", "odd": "one", "host": "h", "late": 5}])
    assert on_and_off(search, "SELECT _index, n, odd, late FROM logs WHERE level = 'a b' AND n > 0 AND host = 'h'") == [
        ("logs-1", "1", "1", None),
        ("logs-2", str(2**40), '"one"', "5"),
    ]
    assert on_and_off(search, "SELECT _index FROM logs ORDER BY late DESC LIMIT 1") == [("logs-1",)]
    assert on_and_off(search, "SELECT late, count(*) FROM logs GROUP BY 1") == [("5", "1"), (None, "1")]
    assert "no such index" in failure(search.client, "TABLE none").message_primary


@pytest.mark.parametrize("paging", ["auto", "scroll"])
def test_index_of_a_pattern_may_lack_a_key_but_not_be_closed(opensearch, paging):
    fields = {"i": "integer", "b": "boolean", "d": "date", "k": "keyword"}
    documents = [{"i": n, "b": n > 1, "d": n, "k": str(n)} for n in range(5)]
    opensearch.create_index(f"{paging}-1", fields, documents)
    opensearch.create_index(f"{paging}-2", {"z": "integer"}, [{"z": 1}])
    tables = {"t": {"index": f"{paging}-*"}, "rest": {"index": [f"{paging}-*", f"-{paging}-2*"]}}
    source = {"url": opensearch.url, "page_size": 2, "paging": paging, "tables": tables}
    with run_gateway({"os": source}) as gateway, connect(gateway.url) as client:
        for key, groups in zip(fields, [6, 3, 6, 6], strict=True):
            found = rows(client, f"SELECT count(*), min(z) FROM t GROUP BY {key}")
            assert (len(found), sum(int(count) for count, _ in found)) == (groups, 6)
        opensearch.ask("POST", f"/{paging}-2/_close")
        for sql in ("SELECT i FROM t", "SELECT count(*) FROM t"):
            assert f'index "{paging}-2" is closed' in failure(client, sql).message_primary
        assert len(rows(client, "TABLE rest")) == 5


def test_alias_keeps_its_filter_over_many_pages(subject, search, opensearch):
    opensearch.ask("PUT", "/many/_alias/some", {"filter": {"range": {"id": {"lt": 12345}}}})
    assert on_and_off(search, 'SELECT count(*), max(abs(id)) FROM "some"') == [("12345", "12344")]


def test_field_that_the_mapping_drops_is_not_read_as_null(search, opensearch):
    document = {"n": 1, "secret": "s", "all": "own"}
    fields = {"n": {"type": "integer", "copy_to": "all"}, "secret": "text", "section": "geo_point", "all": WITH_KEYWORD}
    opensearch.create_index("lean", fields, [document], _source={"excludes": ["n", "sec*"]})
    assert on_and_off(search, "SELECT n FROM lean") == [("1",)]
    assert on_and_off(search, "SELECT n FROM lean WHERE \"all\" = '1'") == []
    for name in ("secret", "section"):
        assert f'does not keep "{name}"' in failure(search.client, f"SELECT {name} FROM lean").message_primary


def test_wide_index(search, opensearch):
    document = {f"f{number:03}": number for number in range(150)}
    opensearch.create_index("wide", dict.fromkeys(document, "integer"), [document])
    assert on_and_off(search, "SELECT * FROM wide WHERE f149 = 149") == [("0", *map(str, range(150)))]


@pytest.mark.parametrize("keys", [{}, {"paging": "scroll"}])
def test_failed_shard_is_an_error(opensearch, keys):
    for name in ("sound", "hurt"):
        opensearch.ask("DELETE", f"/parts-{name}?ignore_unavailable=true")
    opensearch.create_index("parts-sound", {"n": "integer"}, [{"n": n} for n in range(3000)])
    source = {"url": opensearch.url, "catalog_ttl": "1h", "tables": {"parts": {"index": "parts-*"}}, **keys}
    queries = ["SELECT n FROM parts", "SELECT count(*) FROM parts", "SELECT n FROM parts WHERE n = 1 LIMIT 1"]
    with run_gateway({"os": source}) as gateway, connect(gateway.url) as client:
        assert [len(rows(client, sql)) for sql in queries] == [3000, 1, 1]
        nowhere = {"settings": {"routing.allocation.require._name": "nobody"}}
        mapping = {"mappings": {"properties": {"n": {"type": "integer"}}}}
        opensearch.ask("PUT", "/parts-hurt?wait_for_active_shards=0", nowhere | mapping)
        try:
            assert opensearch.ask("GET", "/parts-*/_count")["count"] == 3000, "by itself the server answers short"
            for sql in queries:
                error = failure(client, sql)
                assert (error.sqlstate, "shard" in error.message_primary) == ("HV000", True), error.message_primary
        finally:
            opensearch.ask("DELETE", "/parts-hurt")


@pytest.mark.not_on("elasticsearch")
def test_timeout_cancels_the_search_on_the_server(subject, opensearch):
    def searches():
        nodes = opensearch.ask("GET", "/_tasks?actions=*read/search*")["nodes"].values()
        return [task["headers"].get("X-Opaque-Id") for node in nodes for task in node["tasks"].values()]

    opensearch.ask("PUT", "/many/_alias/slow")
    with run_gateway({"os": {"url": opensearch.url, "catalog_ttl": "1h"}}) as gateway, connect(gateway.url) as client:
        rows(client, "SELECT 1 FROM slow WHERE false")
        dawdle = "double x = doc['id'].value; for (int i = 0; i < 20000; ++i) x = Math.sin(x); return x < 2;"
        opensearch.ask("PUT", "/many/_alias/slow", {"filter": {"script": {"script": dawdle}}})
        client.execute("SET statement_timeout = 1500")
        client.pgconn.send_query(b"SELECT count(*) FROM slow")
        assert wait_for("the search", searches, 10)[0].startswith("tufa query ")
        wait_for("the search to stop", lambda: not searches(), 30)
        client.close()
    opensearch.ask("DELETE", "/many/_alias/slow")


@contextlib.contextmanager
def guard(server, authority):
    """Stands for the security plugin, which this build of the server lacks. It wants TLS with a client's certificate
    and the login ada:pa:ss, takes the prefix /search off, and lets that user read only `items`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = self.path.removeprefix("/search")
            if self.headers.get("Authorization") != "Basic " + base64.b64encode(b"ada:pa:ss").decode():
                status, text = 401, b"Unauthorized"
            elif path == self.path or not path.startswith(("/items/", "/_search")):
                status, text = 403, b'{"error": {"type": "security_exception", "reason": "no permissions"}}'
            else:
                with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as behind:
                    behind.request(self.command, path, body, {"Content-Type": "application/json"})
                    status, text = (response := behind.getresponse()).status, response.read()
            self.send_response(status)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

        do_GET = do_POST = do_DELETE = answer

        def log_message(self, *_):
            pass

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority.certificate)
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_cert_chain(*authority.issue("localhost"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as front:
        front.socket = tls.wrap_socket(front.socket, server_side=True)
        threading.Thread(target=front.serve_forever, daemon=True).start()
        try:
            yield front.server_port
        finally:
            front.shutdown()


def test_login_tls_several_hosts_and_few_permissions(search, opensearch, authority, tmp_path):
    def ask(sql, **changes):
        write_config(tmp_path / "tufa.toml", {"os": source | changes})
        done = tufa("query", "--config", tmp_path / "tufa.toml", "--format=csv", sql)
        return done.stdout + done.stderr

    certificate, key = map(str, authority.issue("ada"))
    with guard(opensearch, authority) as port:
        url = f"opensearch://ada:pa%3Ass@localhost:{free_port()},localhost:{port}/search"
        source = {"url": url, "tls_ca": str(authority.certificate), "tls_cert": certificate, "tls_key": key}
        source["tables"] = {"items": {}, "secret": {}}
        assert ask("SELECT count(abs(id)) FROM items").split() == ["count", "1500"]
        assert "no permissions (HTTP 403)" in ask("TABLE secret")
        said = ask("TABLE items", url=url.replace("pa%3Ass", "hunter2"))
        assert "refused the user or the password" in said and "hunter2" not in said
        by_number = url.replace("localhost", "127.0.0.1")
        assert "host name" in ask("TABLE items", url=by_number)
        assert "1500" in ask("SELECT count(*) FROM items", url=by_number, tls="require")
        assert "cannot connect" in ask("TABLE items", tls_ca=certificate)
