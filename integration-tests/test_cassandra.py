"""Cassandra: the contract, its types, and what it is sent. Its server refuses ALLOW FILTERING."""

import itertools
import random
import re
import time
import uuid
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

from answers import connect, failure, rows
from contract import MANY, Contract, ServerContract, ThrottledSubject
from gateway import run_gateway, tufa, wait_for, write_config
from relay import Relay
from servers import free_port

START = datetime(1969, 12, 31, 23, 59, 59, tzinfo=UTC)
READINGS = [
    (sensor, day, START + timedelta(milliseconds=500 * tick), None if tick == 2 else sensor * tick - day)
    for sensor, day, tick in itertools.product(range(300), range(3), range(5))
]
TEXTS = ["", " ", "a", "A", "a ", "ab", "it's", "é", "z", "\uffff", "😀"]
VISITS = [(site, year, page, len(page)) for site, year, page in itertools.product(["", "a", "A"], [-1, 7], TEXTS)]


@pytest.fixture(scope="module")
def cql(federate, cassandra, postgres):
    keyspace = cassandra.create_keyspace("plant")
    federation = federate({"cas": keyspace, "pg": postgres.create_database("beside_cassandra")})
    keyspace.run(
        """CREATE TABLE readings (sensor int, day int, at timestamp, level bigint, PRIMARY KEY (sensor, day, at))
           WITH CLUSTERING ORDER BY (day ASC, at DESC)""",
        "CREATE TABLE visits (site text, year smallint, page text, hits int, PRIMARY KEY ((site, year), page))",
    )
    keyspace.insert("readings", "sensor, day, at, level", READINGS)
    keyspace.insert("visits", "site, year, page, hits", VISITS)
    federation.tell_oracle("cas", "readings", "sensor int, day int, at timestamptz, level bigint", READINGS)
    federation.tell_oracle("cas", "visits", "site text, year smallint, page text, hits int", VISITS)
    picks = [(n * 3, "a", 7) for n in range(50)] + [(None, None, None), (2**40, "", 70000), (3, "A", -1)]
    federation.add_table("pg", "picks", "sensor bigint, site varchar(5), year int", picks)
    federation.sources["pg"].run("ANALYZE")
    return federation


class CassandraSubject(ThrottledSubject):
    def create(self, table, columns, data):
        names = ['"' + name.replace('"', '""') + '"' for name in columns]
        kinds = (kind.replace("integer", "int") for kind in columns.values())
        definitions = ", ".join(f"{name} {kind}" for name, kind in zip(names, kinds, strict=True))
        self.drop(table)
        self.database.run(f"CREATE TABLE {table} ({definitions}, PRIMARY KEY ({names[0]}))")
        self.database.insert(table, ", ".join(names), data)

    def drop(self, table):
        self.database.run(f"DROP TABLE IF EXISTS {table}")

    # It works only on the page that it was asked for.
    def is_busy(self):
        before = self.relay.received
        time.sleep(0.3)
        return self.relay.received > before


class TestContract(Contract, ServerContract):
    @pytest.fixture(scope="class")
    def subject(self, cql):
        subject = CassandraSubject(cql, "cas")
        subject.create("digits", {"n": "integer"}, [(n,) for n in range(10)])
        subject.create("many", {"id": "integer", "filler": "text"}, MANY)
        # The server gives up on a page that has too many deleted rows.
        subject.database.run("CREATE TABLE fails_late (part int, id int, bad int, PRIMARY KEY (part, id))")
        subject.database.insert("fails_late", "part, id, bad", [(0, n, n if n < 9000 else None) for n in range(14_000)])
        return subject


# For each type: literals of CQL, and the same values as Postgres reads them.
TYPES = [
    ("ascii", "text", {"''": "", "'a''b'": "a'b"}),
    ("text", "text", {"''": "", "'é😀'": "é😀"}),
    ("tinyint", "smallint", {"-128": "-128", "127": "127"}),
    ("smallint", "smallint", {"-32768": "-32768"}),
    ("int", "integer", {"-2147483648": "-2147483648", "blobAsInt(0x)": None}),
    ("bigint", "bigint", {"9223372036854775807": "9223372036854775807"}),
    (
        "varint",
        "numeric",
        {each: each for each in ("0", "-1", "128", "-129", str(2**56), str(-(2**63)), str(-(7**90)))},
    ),
    ("decimal", "numeric", {each: each for each in ("1.50", "-0.001", "1e5", "-1e-30", "123456789012345678901.5")}),
    ("float", "real", {"0.1": "0.1", "-0.0": "-0", "NaN": "NaN", "-Infinity": "-Infinity"}),
    ("double", "float8", {"1e308": "1e308", "Infinity": "Infinity"}),
    ("boolean", "boolean", {"true": "t", "false": "f"}),
    ("blob", "bytea", {"0x": "", "0x00ff": r"\x00ff"}),
    ("uuid", "uuid", dict.fromkeys(["A0EEBC99-9c0b-4ef8-bb6d-6bb9bd380a11"], "a0eebc999c0b4ef8bb6d6bb9bd380a11")),
    ("timeuuid", "uuid", dict.fromkeys(["50554d6e-29bb-11e5-b345-feff819cdc9f"], "50554d6e29bb11e5b345feff819cdc9f")),
    ("inet", "text", {"'10.0.0.1'": "10.0.0.1", "'2001:db8:0:0:0:0:0:1'": "2001:db8::1"}),
    ("date", "date", {"'1969-12-31'": "1969-12-31", "'0001-01-01'": "0001-01-01", "2150483648": "10183-09-21"}),
    ("time", "time", {f"'{each}'": each for each in ("00:00:00", "12:34:56.789012345", "23:59:59.999999999")}),
    ("timestamp", "timestamptz", {"-1": "1969-12-31 23:59:59.999+00", "'2024-03-25 14:30+0200'": "2024-03-25 12:30Z"}),
    ("duration", "interval", {"1y2mo3d4h5us": "14 months 3 days 4:00:00.000005", "-1d1500ns": "-1 day -0.000002 s"}),
    ("list<int>", "integer[]", {"[3, 1, 3]": "{3,1,3}", "[]": None}),
    ("frozen<list<date>>", "date[]", {"[]": "{}", "['2024-01-31']": "{2024-01-31}"}),
    ("set<text>", "text[]", {"{'b', 'a,\"', ''}": r'{"","a,\"",b}'}),
    ("vector<float, 2>", "real[]", {"[0.5, -1]": "{0.5,-1}"}),
    ("vector<text, 2>", "text[]", {f"['a', '{'b' * 200}']": f"{{a,{'b' * 200}}}"}),
    ("vector<smallint, 2>", "smallint[]", {"[1, 2]": "{1,2}"}),
    ("list<frozen<list<int>>>", "jsonb[]", {"[[1, 2], []]": '{"[1, 2]","[]"}'}),
    ("map<text, double>", "jsonb", {"{'bb': 1e20, 'c': NaN}": '{"c": "NaN", "bb": 1e20}'}),
    ("map<int, frozen<set<blob>>>", "jsonb", {"{1: {0x01}}": r'{"1": ["\\x01"]}'}),
    ("tuple<int, timestamp, boolean>", "jsonb", {"(null, 1500, true)": '[null, "1970-01-01T00:00:01.5+00:00", true]'}),
    ("place", "jsonb", {"{city: 'Oslo'}": '{"city": "Oslo", "Zip": null}'}),
    ("set<frozen<place>>", "jsonb[]", {'{{"Zip": 1}}': r'{"{\"city\": null, \"Zip\": 1}"}'}),
]


def test_every_type_reads_as_postgres_has_it(cql):
    def columns(side):
        return ", ".join(f"c{number:02} {kinds[side]}" for number, kinds in enumerate(TYPES))

    keyspace = cql.sources["cas"]
    keyspace.run('CREATE TYPE place (city text, "Zip" int)', f"CREATE TABLE types (id int PRIMARY KEY, {columns(0)})")
    table = []
    for number, (_, _, values) in enumerate(TYPES):
        for literal, text in values.items():
            keyspace.run(f"INSERT INTO types (id, c{number:02}) VALUES ({len(table)}, {literal})")
            table.append((len(table), *(text if place == number else None for place in range(len(TYPES)))))
    cql.tell_oracle("cas", "types", f"id int, {columns(1)}", table)
    for number in range(len(TYPES)):
        cql.check(f"SELECT id, c{number:02} FROM types WHERE c{number:02} IS NOT NULL")
    cql.check("SELECT id, item FROM types, unnest(c19) item")

    keyspace.run("CREATE TABLE counts (id int PRIMARY KEY, n counter)", "UPDATE counts SET n = n + 5 WHERE id = 1")
    assert cql.rows("SELECT n, pg_typeof(n) FROM counts") == [("5", "bigint")]


def test_value_that_sql_cannot_hold_names_its_column(cql):
    cql.sources["cas"].run(
        "CREATE TABLE awkward (id int, place int, t text, at timestamp, PRIMARY KEY (id, place))",
        "INSERT INTO awkward (id, place, t, at) VALUES (1, blobAsInt(0x), blobAsText(0x6100), 9223372036854775807)",
    )
    for name in ("place", "t", "at"):
        assert (
            f'column "{name}" of table "awkward"' in failure(cql.client, f"SELECT {name} FROM awkward").message_primary
        )
    assert cql.rows("SELECT id FROM awkward") == [("1",)]


def clauses_sent(cql, sql):
    cql.check(sql)
    return [re.sub(r'^SELECT .*? FROM "\w+"\."\w+" ?|"', "", each) for each in cql.sent(sql) if '"plant"' in each]


@pytest.mark.parametrize(
    ("where", "sent"),
    [
        ("sensor = 5", "WHERE sensor = 5"),
        ("sensor IN (5, 6, 5) AND level > 3", "WHERE sensor IN (5, 6)"),
        ("sensor IN (5, 6) AND sensor IN (6, 7)", "WHERE sensor = 6"),
        ("sensor = 5000000000", "WHERE sensor IN ()"),
        ("sensor = 5 AND day >= 1 AND day < 2", "WHERE sensor = 5 AND day >= 1 AND day < 2"),
        ("sensor = 5 AND day > 0.5", "WHERE sensor = 5 AND day >= 1"),
        (
            "sensor = 5 AND day IN (0, 2) AND at > '1970-01-01 0:00:00.0004'",
            "WHERE sensor = 5 AND day IN (0, 2) AND at > 0",
        ),
        ("sensor = 5 AND day = 1 AND at >= '1970-01-01 0:00:00.0004'", "WHERE sensor = 5 AND day = 1 AND at >= 1"),
        ("sensor = 5 AND day = 1 AND at = '1970-01-01 0:00:00.0004'", "WHERE sensor = 5 AND day = 1 AND at IN ()"),
        ("sensor = 5 AND day = 1 AND at < 'infinity'", "WHERE sensor = 5 AND day = 1"),
        ("sensor = 5 AND at = '1970-01-01'", "WHERE sensor = 5"),
        ("sensor = 5 AND day > 0 AND at = '1970-01-01'", "WHERE sensor = 5 AND day > 0"),
        ("sensor = 5 AND day <> 1", "WHERE sensor = 5"),
        ("day = 1", ""),
        ("sensor < 5", ""),
        ("sensor = 5 OR day = 1", ""),
        ("level = 4", ""),
    ],
)
def test_filter_is_sent_as_far_as_the_key_goes(cql, where, sent):
    assert clauses_sent(cql, f"SELECT * FROM readings WHERE {where}") == [sent]


def test_partition_key_must_be_whole(cql):
    assert clauses_sent(cql, "SELECT * FROM visits WHERE site = 'a' AND page = 'a'") == [""]
    both = clauses_sent(cql, "SELECT * FROM visits WHERE site IN ('', 'A') AND year = 7 AND page > 'it''s'")
    assert both == ["WHERE site IN ('', 'A') AND year = 7 AND page > 'it''s'"]


@pytest.mark.parametrize(
    ("rest", "sent"),
    [
        ("sensor = 5 ORDER BY day, at DESC", "ORDER BY day, at DESC"),
        ("sensor = 5 ORDER BY day DESC, at", "ORDER BY day DESC, at"),
        ("sensor = 5 ORDER BY day DESC, at LIMIT 4", "ORDER BY day DESC, at LIMIT 4"),
        ("sensor = 5 ORDER BY day DESC, at LIMIT 4 OFFSET 3", "ORDER BY day DESC, at LIMIT 7"),
        ("sensor = 5 ORDER BY sensor, day NULLS FIRST, at DESC", "ORDER BY day, at DESC"),
        ("sensor = 5 AND day = 1 ORDER BY at LIMIT 2", "ORDER BY day DESC, at LIMIT 2"),
        ("sensor = 5 AND day IN (0, 2) ORDER BY day DESC, at LIMIT 6", "ORDER BY day DESC, at LIMIT 6"),
        ("sensor = 5 AND level > 3 ORDER BY day, at DESC LIMIT 6", "ORDER BY day, at DESC"),
        ("sensor = 5 ORDER BY day, at", None),
        ("sensor = 5 ORDER BY day DESC, at DESC LIMIT 4", None),
        ("sensor = 5 ORDER BY at, day LIMIT 4", None),
        ("sensor = 5 ORDER BY day, level, at LIMIT 4", None),
        ("sensor = 5 AND day IN (0, 2) ORDER BY at DESC, day LIMIT 4", None),
        ("sensor IN (5, 6) ORDER BY day, at DESC, sensor LIMIT 4", None),
        ("true ORDER BY sensor, day, at DESC LIMIT 4", None),
    ],
)
def test_sort_is_sent_only_for_one_partition_in_its_order_or_the_reverse(cql, rest, sent):
    sql = f"SELECT * FROM readings WHERE {rest}"
    (clauses,) = clauses_sent(cql, sql)
    assert re.search(r"(ORDER BY.*|LIMIT.*|$)", clauses)[0] == (sent or "")
    if not sent:
        assert "Cassandra sorts only one partition" in cql.plan(f"VERBOSE {sql}")


def test_prefix_of_the_order_is_sent_and_several_partitions_are_not_sorted(cql):
    assert clauses_sent(cql, "SELECT day FROM readings WHERE sensor = 5 ORDER BY day DESC LIMIT 7") == [
        "WHERE sensor = 5 ORDER BY day DESC LIMIT 7"
    ]
    assert clauses_sent(cql, "SELECT day FROM readings WHERE sensor IN (5, 6) ORDER BY day LIMIT 12") == [
        "WHERE sensor IN (5, 6)"
    ]


def test_only_wanted_columns_and_rows_are_asked_for(cql):
    assert cql.sent("SELECT level + 1 FROM readings LIMIT 3") == ['SELECT "level" FROM "plant"."readings" LIMIT 3']
    assert clauses_sent(cql, "SELECT count(*), sum(level), avg(day) FROM readings") == [""]
    assert clauses_sent(cql, "SELECT count(*) FROM (SELECT FROM readings WHERE level = 4 LIMIT 2) t") == [""]


def test_join_keys_become_partition_lookups(cql):
    sql = "SELECT p.sensor, r.level FROM picks p LEFT JOIN readings r ON r.sensor = p.sensor AND r.day = 1"
    sent = clauses_sent(cql, sql)
    assert [re.fullmatch(r"WHERE sensor IN \((.*)\) AND day = 1", each)[1].count(",") for each in sent] == [19, 19, 9]
    nobody = "SELECT count(*) FROM readings WHERE sensor IN (SELECT sensor FROM picks WHERE site = 'nowhere')"
    cql.check(nobody)
    assert re.search(r"CQL: .*\n.* rows=0 ", cql.plan(f"ANALYZE {nobody}"))
    cql.check("SELECT * FROM picks JOIN visits USING (site, year)")
    cql.check(
        "SELECT * FROM picks JOIN readings USING (sensor) WHERE sensor IN (3, 4) AND day > 0 ORDER BY at, day, site"
    )
    cql.check("SELECT count(*) FROM readings a JOIN readings b ON b.sensor = a.level WHERE a.sensor = 7")


KEYS = [
    ("tinyint", "smallint", [-128, 0, 127], ["128", "-129", "0.5"]),
    ("varint", "numeric", [-(10**30), 0, 255], ["0.5", "255.0", "'NaN'"]),
    ("decimal", "numeric", [Decimal(each) for each in ("-1.50", "0", "1E+3")], ["-1.5", "1000.00", "'Infinity'"]),
    ("double", "float8", [-1.5, -0.0, float("nan")], ["0", "'NaN'"]),
    ("ascii", "text", ["A", "a", "~"], ["''", "'é'", f"'{'x' * 70000}'"]),
    ("text", "text", TEXTS[1:], ["''"]),
    ("blob", "bytea", [b"\x00", b"\x7f", b"\x80\x00"], ["''"]),
    ("boolean", "boolean", [False, True], []),
    (
        "date",
        "date",
        [date(1, 1, 1), date(1969, 12, 31), date(2024, 2, 29)],
        ["'20000-01-01'", "'infinity'", "'0044-03-15 BC'"],
    ),
    ("uuid", "uuid", [uuid.UUID(int=1 << 127), uuid.UUID(int=5, version=4), uuid.UUID(int=9 << 100, version=1)], []),
    ("timeuuid", "uuid", [uuid.UUID(int=n, version=1) for n in (1 << 120, 1 << 70)], [f"'{uuid.UUID(int=0)}'"]),
    ("inet", "text", ["10.0.0.1", "9.0.0.1", "::1"], ["'localhost'", "'0:0::1'", "'::ffff:10.0.0.1'"]),
]


@pytest.mark.parametrize(("kind", "sql_type", "values", "others"), KEYS, ids=[key[0] for key in KEYS])
def test_keys_of_every_type_compare_as_in_postgres(cql, kind, sql_type, values, others):
    table, data = f"by_{kind}", list(itertools.product(values, values))
    cql.sources["cas"].run(f"CREATE TABLE {table} (p {kind}, c {kind}, PRIMARY KEY (p, c))")
    cql.sources["cas"].insert(table, "p, c", data)
    cql.tell_oracle("cas", table, f"p {sql_type}, c {sql_type}", data)
    stored = [each for (each,) in rows(cql.reference, f"SELECT DISTINCT quote_literal(p) FROM {table}")]
    for literal in stored + others:
        cql.check(f"SELECT * FROM {table} WHERE p = {literal}")
        for comparison in ("=", "<", "<=", ">", ">="):
            cql.check(
                f"SELECT * FROM {table} WHERE p = {stored[0]} AND c {comparison} {literal} ORDER BY c DESC LIMIT 2"
            )
    assert ("WHERE" in cql.sent(f"SELECT * FROM {table} WHERE p = {stored[0]}")[0]) == (
        kind not in ("decimal", "double")
    )


def test_keys_that_are_equal_only_to_sql_are_not_taken_for_unique(cql):
    cql.sources["cas"].run("CREATE TABLE prices (p decimal PRIMARY KEY, v int)")
    cql.sources["cas"].insert("prices", "p", [(Decimal("1.0"),), (Decimal("1.00"),)])
    assert cql.rows("SELECT count(*), count(*) FILTER (WHERE p = 1) FROM (SELECT DISTINCT p FROM prices) t") == [
        ("1", "1")
    ]
    assert cql.rows("SELECT count(*) FROM prices WHERE p = 1") == [("2",)]
    assert failure(cql.client, "SELECT v FROM prices GROUP BY p").sqlstate == "42803"


def test_masked_key_is_compared_as_it_is_read(cql):
    cql.sources["cas"].run(
        "CREATE TABLE cards (number text MASKED WITH mask_inner(1, 0) PRIMARY KEY)",
        "CREATE ROLE clerk WITH LOGIN = true AND PASSWORD = 'clerk'",
        "GRANT SELECT ON cards TO clerk",
    )
    cql.sources["cas"].insert("cards", "number", [("11",), ("12",)])
    url = cql.sources["cas"].url.replace("cassandra:cassandra", "clerk:clerk")
    with run_gateway({"cas": {"url": url}}) as gateway, connect(gateway.url) as client:
        assert rows(client, "SELECT number, count(*) FROM cards WHERE number = '1*' GROUP BY 1") == [("1*", "2")]
        assert "no SELECT permission" in failure(client, "TABLE readings").message_primary
        assert ("cards",) in rows(client, "SELECT tablename FROM pg_tables")


def test_static_columns_and_partitions_with_nothing_else(cql):
    cql.sources["cas"].run(
        "CREATE TABLE teams (team int, member int, motto text STATIC, PRIMARY KEY (team, member))",
        "INSERT INTO teams (team, motto) VALUES (1, 'alone')",
    )
    members = [(2, member, "together") for member in range(3)]
    cql.sources["cas"].insert("teams", "team, member, motto", members)
    cql.tell_oracle("cas", "teams", "team int, member int, motto text", [(1, None, "alone"), *members])
    for columns, where in itertools.product(
        ["*", "motto", "team", "count(*), count(member)"],
        ["true", "member IS NULL", "team = 1", "team = 1 AND member < 5", "team IN (1, 2) AND member > 0"],
    ):
        cql.check(f"SELECT {columns} FROM teams WHERE {where}")


@pytest.mark.parametrize("seed", range(6))
def test_random_reads_agree_with_postgres(cql, seed):
    draw = random.Random(seed)
    texts = ["'" + each.replace("'", "''") + "'" for each in TEXTS]
    instants = [f"'{START + timedelta(microseconds=250_001 * n - n % 2 * n)}'" for n in range(9)]
    numbers = ["0", "1", "2", "7", "-1", "1.5", "3000000000"]
    tables = {
        "readings": {"sensor": numbers, "day": numbers, "at": instants, "level": numbers},
        "visits": {"site": texts[:4], "year": ["-1", "7", "70000"], "page": texts, "hits": numbers},
    }

    def test_of(column, values, is_fixed):
        if is_fixed:
            return f"{column} IN ({', '.join(draw.choices(values, k=draw.choice([1, 1, 1, 3])))})"
        return f"{column} {draw.choice(['=', '<>', '<', '<=', '>', '>='])} {draw.choice(values)}"

    for _ in range(40):
        table, columns = draw.choice(list(tables.items()))
        fixed = draw.randrange(4)
        tests = [test_of(*each, True) for each in list(columns.items())[:fixed]]
        tests += [test_of(*draw.choice(list(columns.items())), False) for _ in range(draw.randrange(3))]
        order = ", ".join(f"{name} {draw.choice(['ASC', 'DESC'])}" for name in list(columns)[:3])
        limit = draw.choice(["", "LIMIT 3", "LIMIT 2 OFFSET 1"])
        cql.check(f"SELECT * FROM {table} WHERE {' AND '.join(tests) or 'true'} ORDER BY {order} {limit}")


def test_views_other_keyspaces_and_odd_names(cql, cassandra):
    other = cassandra.create_keyspace("depot")
    other.run(
        'CREATE TABLE "Bins" (id int PRIMARY KEY, aisle int)',
        """CREATE MATERIALIZED VIEW by_aisle AS SELECT * FROM "Bins" WHERE id IS NOT NULL AND aisle IS NOT NULL
           PRIMARY KEY (aisle, id)""",
        'INSERT INTO "Bins" (id, aisle) VALUES (1, 9)',
    )
    assert cql.rows("TABLE cas.depot.bins") == [("1", "9")]
    assert wait_for("the view", lambda: cql.rows("SELECT id FROM cas.depot.by_aisle WHERE aisle = 9")) == [("1",)]
    assert failure(cql.client, "TABLE cas.system_auth.roles").sqlstate == "42P01"


def test_granted_columns_need_not_include_the_key(cql):
    users = {"ada": {"password": tufa("password", input="a").stdout.strip(), "grants": {"cas": {"visits": ["page"]}}}}
    with (
        run_gateway({"cas": {"url": cql.sources["cas"].url}}, None, users) as gateway,
        connect(gateway.url.replace("anyone", "ada:a")) as client,
    ):
        assert rows(client, "SELECT count(*), count(DISTINCT page) FROM visits WHERE page = 'a'") == [("6", "1")]


def check(tmp_path, url, **keys):
    write_config(tmp_path / "tufa.toml", {"cas": {"url": url, **keys}})
    done = tufa("check", "--config", tmp_path / "tufa.toml")
    return done.returncode, done.stdout + done.stderr


def test_login(cql, tmp_path):
    url = cql.sources["cas"].url
    (tmp_path / "secret").write_text("cassandra\n")
    assert check(tmp_path, url.replace(":cassandra@", "@"), password_file="secret")[0] == 0
    for wrong, problem in [
        (url.replace(":cassandra@", ":hunter2@"), "password"),
        (url.replace("cassandra:cassandra@", ""), "asks for a user"),
        (url + "s", 'no keyspace "plants"'),
    ]:
        status, said = check(tmp_path, wrong)
        assert (status, problem in said, "hunter2" in said) == (3, True, False), said


def test_tls_checks_the_authority_and_the_name(cql, cassandra, authority, tmp_path):
    by_number, trusted = cql.sources["cas"].url, str(cassandra.authority.certificate)
    by_name = by_number.replace("127.0.0.1", "localhost")
    assert check(tmp_path, by_name, tls_ca=trusted)[0] == 0
    assert check(tmp_path, f"{by_number}?tls=require")[0] == 0
    assert "mismatch" in check(tmp_path, by_number, tls_ca=trusted)[1]
    for keys in ({"tls_ca": str(authority.certificate)}, {"tls": "verify"}):
        assert "TLS failed" in check(tmp_path, by_name, **keys)[1]
    with run_gateway({"cas": {"url": by_name, "tls_ca": trusted}}) as gateway, connect(gateway.url) as client:
        assert len(rows(client, "TABLE readings")) == len(READINGS)


def test_any_contact_point_will_do(cql, cassandra):
    with Relay(cassandra.port) as first, Relay(cassandra.port) as second:
        hosts = ",".join(f"127.0.0.1:{port}" for port in (free_port(), first.port, second.port))
        url = cql.sources["cas"].url.replace(f"127.0.0.1:{cassandra.port}", hosts)
        with run_gateway({"cas": {"url": url}}) as gateway, connect(gateway.url) as client:
            for down in (first, second):
                first.is_down, second.is_down = down is first, down is second
                down.cut()
                assert rows(client, "SELECT count(*) FROM visits") == [(str(len(VISITS)),)]
            first.is_down = True
            first.cut()
            assert failure(client, "TABLE visits").message_primary.count("127.0.0.1:") == 3


def test_too_few_replicas_is_an_error(cassandra):
    keyspace = cassandra.create_keyspace("thin", copies=3)
    keyspace.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t (id) VALUES (1)")
    sources = {"careful": {"url": keyspace.url}, "quick": {"url": keyspace.url, "consistency": "one"}}
    with run_gateway(sources) as gateway, connect(gateway.url) as client:
        assert "LOCAL_QUORUM" in failure(client, "TABLE careful.t").message_primary
        assert rows(client, "TABLE quick.t") == [("1",)]
