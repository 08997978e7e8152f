"""Sends the same messages to the gateway and to Postgres, and compares all that comes back."""

import contextlib
import os
import random
import struct

import pytest

from wire import FLUSH, SYNC, Line, bind, close, describe, execute, log_in, message, parse, query, startup

INT4, INT8, TEXT, INET = 23, 20, 25, 869


@pytest.fixture(scope="module", autouse=True)
def tables(federation):
    federation.add_table("my", "few", "id integer PRIMARY KEY, word varchar(9)", [(n, f"w{n}") for n in range(1, 8)])
    federation.add_table("pg", "many", "id integer PRIMARY KEY", [(n,) for n in range(1, 5001)])


@contextlib.contextmanager
def twins(federation):
    """Gives a function that sends one request to both servers, and returns their common answer."""
    with (
        log_in(federation.gateway.port) as tufa,
        log_in(federation.oracle.port, database=federation.oracle.name, default_transaction_read_only="on") as postgres,
    ):
        history = []

        def ask(*messages, until="Z"):
            messages = [query(each) if isinstance(each, str) else each for each in messages]
            history.append(b" ".join(messages))
            expected = postgres.ask(*messages, until=until)
            assert tufa.ask(*messages, until=until) == expected, "\n".join(map(repr, history[-25:]))
            return expected

        yield ask


@pytest.fixture
def ask(federation):
    with twins(federation) as ask:
        yield ask


def run(sql, *values, limit=0, types=(), **options):
    return parse(sql, types=types), describe("S"), bind(values, **options), describe("P"), execute(limit=limit), SYNC


FEW = "SELECT id, word FROM few ORDER BY id"

CONVERSATIONS = {
    "empty": [run(""), run(" -- nothing"), [";"], [parse("", "s"), bind(statement="s"), execute(), execute(), SYNC]],
    "statement names": [
        [parse(FEW, "s"), parse(FEW, "s"), SYNC],
        ["EXECUTE s"],
        ["PREPARE s AS SELECT 1"],
        [close("S", "s"), close("S", "s"), close("P", "p"), describe("S", "s"), SYNC],
        ["PREPARE t (int) AS SELECT $1 + 1, $2"],
        [describe("S", "t"), bind([b"1", b"x"], "t"), execute(), SYNC],
        ["SELECT name, parameter_types, from_sql FROM pg_prepared_statements"],
        run("EXECUTE t (1.6, 5)"),
        ["EXECUTE t (1)"],
        ["EXECUTE t (true, 'a')"],
        ["DEALLOCATE t; DEALLOCATE t"],
    ],
    "a query ends the unnamed statement": [[parse(FEW), SYNC], ["SELECT 1"], [bind(), SYNC]],
    "a failed parse ends the unnamed statement": [[parse(FEW), parse("SELEKT"), SYNC], [bind(), SYNC]],
    "row limits": [
        [parse(FEW), bind(), execute(limit=3), execute(limit=4), execute(limit=1), execute(), SYNC],
        [execute(), SYNC],
        [parse("SELECT id FROM many ORDER BY 1"), bind(), *[execute(limit=1999)] * 4, SYNC],
        [parse("SHOW TimeZone"), bind(), execute(limit=1), execute(limit=1), SYNC],
    ],
    "portals side by side": [
        ["BEGIN"],
        [parse(FEW, "s"), bind(statement="s", portal="a"), bind(statement="s", portal="b", results=[1]), SYNC],
        [execute("a", 2), execute("b", 3), close("S", "s"), execute("a", 2), SYNC],
        ["FETCH 1 FROM a; MOVE 1 IN b; SELECT name FROM pg_cursors ORDER BY 1"],
        [execute("b"), parse(FEW), bind(portal="a"), SYNC],
        ["ROLLBACK"],
        [execute("a"), SYNC],
    ],
    "a command runs once": [[parse("SET application_name = a"), bind(), execute(), execute(), SYNC]],
    "an error skips to Sync, and undoes SET": [
        [*run("SET application_name = a")[:-1], parse("SELECT nothing"), bind(), query("SELECT 1"), execute(), SYNC],
        ["SHOW application_name"],
        ["SET application_name = b; SELECT 1 / (id - 1) FROM few WHERE false; SELECT nothing; SELECT 1"],
        ["SET application_name = c; COMMIT; SET application_name = d; SELECT nothing"],
    ],
    "bad binds": [
        [parse("SELECT $1::int, $2::text", "s"), SYNC],
        *(
            [bind(statement="s", **wrong), execute(), SYNC]
            for wrong in (
                {"values": [b"1"]},
                {"values": [b"1", b"a"], "formats": [0, 0, 0]},
                {"values": [b"1", b"a"], "results": [0, 0, 0]},
                {"values": [b"1", b"a"], "formats": [2]},
                {"values": [b"one", b"a"]},
                {"values": [b"1", b"\xff"]},
                {"values": [b"1", b"a\0b"]},
                {"values": [b"\0\0\1", b"a"], "formats": [1]},
                {"values": [b"\0\0\0\0\1", b"a"], "formats": [1]},
                {"values": [b"\0\0\0\1", b"\xff"], "formats": [1]},
            )
        ),
        [parse("SELECT 1; SELECT 2"), SYNC],
        [describe("X"), SYNC],
        [message("B", b"\0"), SYNC],
        [message("Q", b"no end")],
    ],
    "declared types": [
        run("SELECT $1, $2", b"1", b"x", types=[INT8, 0]),
        run("SELECT 1", None, types=[TEXT]),
        run("SELECT 1", None, types=[0]),
        run("SELECT word FROM few WHERE id = $1", b"2", types=[TEXT]),
        run("SELECT $1::text", b"10.0.0.1/32", types=[INET]),
    ],
    "a failed transaction": [
        ["BEGIN"],
        [parse(FEW, "s"), parse("ROLLBACK", "r"), bind(statement="s", portal="p"), SYNC],
        ["SELECT nothing"],
        [parse(FEW), SYNC],
        [bind(statement="s"), SYNC],
        [""],
        ["SHOW TimeZone"],
        [bind(statement="r"), describe("P"), execute(), SYNC],
    ],
    "transaction modes": [
        ["START TRANSACTION ISOLATION LEVEL SERIALIZABLE, DEFERRABLE; SHOW transaction_isolation"],
        ["BEGIN"],
        ["COMMIT AND CHAIN; SHOW TRANSACTION ISOLATION LEVEL; SHOW transaction_deferrable; END"],
        ["SET TRANSACTION ISOLATION LEVEL SERIALIZABLE"],
        ["SET LOCAL TimeZone = 'Asia/Tokyo'"],
        ["SHOW transaction_isolation"],
        ["SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ"],
        ["BEGIN; SHOW transaction_isolation; ABORT; ROLLBACK AND CHAIN"],
        ["BEGIN; SELECT set_config('x.t', now()::text, true) IS NULL FROM pg_sleep(0.01)"],
        ["SELECT now()::text = current_setting('x.t'), statement_timestamp() > now(); COMMIT"],
    ],
    "temporary views roll back": [
        ["BEGIN READ WRITE; CREATE TEMP VIEW a AS SELECT 1; SAVEPOINT s; CREATE TEMP VIEW b AS SELECT 2"],
        ["ROLLBACK TO s; COMMIT; SELECT count(*) FROM a; TABLE b"],
        ["DISCARD TEMP"],
        ["TABLE a"],
    ],
    "resets": [
        ["SET TimeZone = 'Asia/Tokyo'; PREPARE s AS SELECT 1; DECLARE c CURSOR WITH HOLD FOR SELECT 1"],
        ["SELECT 1; DISCARD ALL"],
        run("DISCARD ALL"),
        ["FETCH c"],
        ["SELECT pg_advisory_unlock_all(); CLOSE ALL; UNLISTEN *; RESET ALL; DISCARD PLANS; DISCARD SEQUENCES"],
        ["SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; SET ROLE NONE; SET CONSTRAINTS ALL DEFERRED"],
    ],
    "settings": [
        ["SET app.who = 'Ada'; SELECT current_setting('APP.who'), current_setting('app.other', true)"],
        ["RESET app.who; SHOW app.who; SHOW app.other"],
        ["SET TIME ZONE INTERVAL '-03:30' HOUR TO MINUTE; SELECT timestamptz '2024-01-01 00:00Z'"],
        [
            """SET IntervalStyle = iso_8601; SELECT interval '-1 year 2 mons 3 days -04:05:06.5',
               ARRAY[interval '0']::text"""
        ],
        ["SET bytea_output = escape; SELECT '\\x005c41ff'::bytea"],
        ["SET extra_float_digits = 0; SELECT 0.1::float8 + 0.2, 1e20::float8, (1 / 3.0)::real, 1e-5::real"],
        ["SET statement_timeout = '2min'; SELECT setting, unit FROM pg_settings WHERE name = 'statement_timeout'"],
        ["SET client_min_messages = error; COMMIT"],
        run("SHOW search_path"),
    ],
    "cursors": [
        [f"DECLARE c CURSOR FOR {FEW}"],
        [f"BEGIN; DECLARE c BINARY NO SCROLL CURSOR FOR {FEW}; FETCH 2 c"],
        run("FETCH 3 c", limit=2),
        [describe("P", "c"), execute("c", 1), SYNC],
        ["FETCH PRIOR c"],
        ["ROLLBACK; BEGIN"],
        run("DECLARE d SCROLL CURSOR WITH HOLD FOR SELECT id FROM many WHERE id > $1 ORDER BY 1", b"10"),
        ["SET search_path = lite; COMMIT; MOVE 2040 d; FETCH 20 d; FETCH BACKWARD 30 d; FETCH LAST d"],
        ["MOVE BACKWARD ALL d; FETCH ALL d; FETCH BACKWARD ALL d"],
        ["DECLARE e CURSOR WITH HOLD FOR SELECT $1"],
    ],
    "a held cursor is read as its transaction ends": [
        ["BEGIN; SET application_name = a; DECLARE c CURSOR WITH HOLD FOR SELECT 1 / (id - 2) FROM few"],
        ["COMMIT"],
        ["DECLARE c CURSOR WITH HOLD FOR SELECT 1 / (id - 2) FROM few"],
        run("DECLARE c CURSOR WITH HOLD FOR SELECT 1 / (id - 2) FROM few"),
        ["BEGIN; DECLARE c NO SCROLL CURSOR WITH HOLD FOR SELECT id FROM many ORDER BY 1; MOVE 3000 c; COMMIT"],
        ["FETCH 2 c; FETCH ALL c; FETCH PRIOR c"],
    ],
    "a short cursor scrolls unasked": [[f"BEGIN; DECLARE c CURSOR FOR {FEW}; FETCH 3 c; MOVE ABSOLUTE 0 c; FETCH c"]],
    "a void parameter is no argument": [run("SELECT * FROM upper($1, $2)", None, b"a", types=[2278, TEXT])],
    "a lock that keeps no reader out": [["BEGIN; LOCK few IN ACCESS SHARE MODE"]],
    "stray COPY data": [[message("d", b"x"), message("c"), message("f", b"\0"), SYNC]],
}


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_conversation(ask, name):
    for request in CONVERSATIONS[name]:
        assert ask(*request)[-1][0] == "Z"


def test_flush_alone_brings_rows_and_errors(ask):
    assert ask(parse(FEW), bind(), describe("P"), FLUSH, until="T")[-1][0] == "T"
    assert ask(execute(limit=2), FLUSH, until="s")[-1][0] == "s"
    assert ask(close("P"), execute(), FLUSH, until="E")[-1] == ("E", "ERROR", "34000")
    assert ask(SYNC) == [("Z", b"I")]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT $1, $2::date + 1, -$3::int2, $4 || 'a', $5 = 1.5, 2 * $6",
        "SELECT 1 FROM few WHERE id = ANY ($1) AND word <> ALL ($2) AND $3 = ANY (ARRAY[1.5]) AND word IN ($4, $5)",
        "SELECT 1 FROM few WHERE $1 BETWEEN id AND 5::int8 AND word ILIKE $2 AND id IS DISTINCT FROM $3 AND NOT $4",
        """SELECT CASE WHEN $1 THEN $2 ELSE 1 END, CASE id WHEN $3 THEN $4 END, nullif($5, 1), greatest($6, 1.0)
           FROM few""",
        "SELECT id FROM few WHERE $1 IN (SELECT id FROM many) AND EXISTS (SELECT FROM many m WHERE m.id = few.id + $2)",
        "SELECT id FROM few UNION SELECT $1 ORDER BY 1 OFFSET $2 FETCH FIRST $3 ROWS WITH TIES",
        "SELECT sum(id) OVER (ORDER BY id ROWS $1 PRECEDING), lag(word, $2, $3) OVER (), ntile($4) OVER () FROM few",
        "SELECT * FROM generate_series(1, $1), unnest($2::text[]), (VALUES ($3, 1), (2.0, $4)) v",
        "SELECT substr($1, $2), round(1.5, $3), now() - $4::interval, '{}'::jsonb -> $5, (ARRAY[1])[$6], ARRAY[$7, 1]",
        "SELECT id / $1, count(*) FILTER (WHERE id > $2) FROM few GROUP BY id / $1 HAVING max(word) = $3",
        "SELECT relname FROM pg_class WHERE oid = $1 AND relname = $2 AND relkind = $3 AND oid = $4::regclass",
        "SELECT 1 FROM few WHERE (id, word) > ($1, $2) AND word ~ $3 AND $4::varchar(2) = word",
        "WITH RECURSIVE n(i) AS (SELECT $1::int UNION SELECT i + $2 FROM n WHERE i < $3) TABLE n",
        "EXPLAIN SELECT word FROM few WHERE id = $1",
        "SELECT $1 FROM few WHERE id = $1",
        "SELECT $1 + $2",
        "SELECT $2",
        "SELECT $0",
    ],
)
def test_parameter_types(ask, sql):
    assert ask(parse(sql), describe("S"), SYNC)[0][0] in "1E"


VALUES = {
    "bool": ["t", "f"],
    "int2": ["-32768"],
    "int4": ["2147483647"],
    "int8": ["-9223372036854775808"],
    "numeric": ["0", "0.000", "-0.00005", "10000", "12345678901234567890.000120", "1e-40", "1e40", "NaN"],
    "float4": ["1.5", "-Infinity"],
    "float8": ["-0", "1e308"],
    "text": ["", "naïve 🙂"],
    "varchar": ["a"],
    "bpchar": ["a  "],
    "bytea": ["\\x", "\\x00ff"],
    "date": ["4714-11-24 BC", "2024-02-29", "infinity"],
    "time": ["24:00", "01:02:03.456789"],
    "timestamp": ["1969-12-31 23:59:59.5", "-infinity"],
    "timestamptz": ["2024-06-01 12:00+02"],
    "interval": ["-1 year 2 days -00:00:00.000001"],
    "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    "json": ['{"a":  1}'],
    "jsonb": ['{"b": [1.0, null], "a": "é"}'],
    "name": ["a", "n" * 70],
    '"char"': ["r", "", "é"],
    "oid": ["4294967295", "-1"],
    "xid": ["7"],
    "int2vector": ["3 5"],
    "oidvector": ["1 4000000000"],
    "regclass": ["pg_class", "1259", "-", "123"],
    "regtype": ["int4", "character varying(3)[]"],
    "regnamespace": ["pg_catalog"],
}


def only_value(replies):
    (row,) = (body for kind, body, *_ in replies if kind == "D")
    return row[6:]


@pytest.mark.parametrize("name", VALUES)
def test_text_and_binary_formats(ask, name):
    array = ",".join('"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"' for value in VALUES[name])
    arrays = (
        []
        if name.endswith("vector")
        else ["{}", f"{{{array},NULL}}", f"[2:3][1:{len(VALUES[name])}]={{{{{array}}},{{{array}}}}}"]
    )
    for kind, values in ((name, VALUES[name]), (f"{name}[]", arrays)):
        for value in values:
            sql = f"SELECT $1::{kind}"
            binary = only_value(ask(*run(sql, value.encode(), results=[1])))
            assert only_value(ask(*run(sql, binary, formats=[1]))) == only_value(ask(*run(sql, value.encode())))
            ask(*run(f"SELECT ROW($1::{kind}, NULL::int)", value.encode(), results=[1]))


def test_random_numerics_in_binary(ask):
    dice = random.Random(1)
    for _ in range(300):
        number = (
            f"{dice.randrange(-(10 ** dice.randrange(30)), 10**20) * 10 ** dice.randrange(6)}e{dice.randrange(-30, 9)}"
        )
        binary = only_value(ask(*run("SELECT $1::numeric", number.encode(), results=[1])))
        assert only_value(ask(*run("SELECT $1::numeric", binary, formats=[1], results=[1]))) == binary


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("numeric", struct.pack("!hhHhh", 1, 0, 0, 0, 10000)),
        ("numeric", struct.pack("!hhHh", 0, 0, 0x1234, 0)),
        ("numeric", struct.pack("!hhHh", 5, 0, 0, 0)),
        ("date", struct.pack("!i", 2**31 - 2)),
        ("timestamp", struct.pack("!q", 2**63 - 2)),
        ("time", struct.pack("!q", -1)),
        ("uuid", b"short"),
        ("json", b"{"),
        ("int4[]", struct.pack("!iii", -1, 0, INT4)),
        ("int4[]", struct.pack("!iiiiiii", 1, 0, TEXT, 1, 1, 4, 7)),
        ("int4[]", struct.pack("!iiiiiiq", 1, 0, INT4, 1, 1, 8, 7)),
        ("text[]", struct.pack("!iiiiii", 1, 0, TEXT, 1, 1, 1) + b"\xff"),
    ],
)
def test_malformed_binary_value(ask, name, value):
    assert ask(*run(f"SELECT $1::{name}", value, formats=[1]))[-2][0] == "E"


AWKWARD = r"""SELECT * FROM (VALUES (1, E'a\tb\\c\n\r\b\f\013'), (2, ''), (3, NULL), (4, $$x,"y"|'z'$$), (5, 'NULL'),
    (6, '\.'), (7, '\N')) v (n, "the, text") """


@pytest.mark.parametrize(
    "options",
    [
        "",
        "BINARY",
        "CSV HEADER",
        "(HEADER, DELIMITER '|', NULL 'NULL')",
        "(FORMAT csv, DELIMITER '|', NULL 'NULL', QUOTE $$'$$, ESCAPE '\\', ENCODING 'UTF8')",
        "(FORMAT csv, FORCE_QUOTE *, HEADER false)",
        "CSV FORCE QUOTE n",
        "(FORMAT csv, FORCE_QUOTE (nothing))",
        "(FORMAT xml)",
        "(DELIMITER 'ab')",
        "(DELIMITER 'a')",
        "(QUOTE 'a')",
        "(FORMAT binary, NULL 'a')",
        "(FORMAT csv, NULL ',')",
        "(HEADER, HEADER)",
        "(COLOUR red)",
    ],
)
def test_copy(ask, options):
    for source in (f"({AWKWARD})", "(SELECT '\\.' AS n)", "(SELECT id AS n FROM few WHERE false)"):
        assert ask(f"COPY {source} TO STDOUT {options}")[0][0] in "HE"


def test_copy_of_a_table_takes_no_row_limit(ask):
    assert ask(*run("COPY my.few (word, id) TO STDOUT", limit=1))[-2] == ("C", b"COPY 7\0")


def random_statement(dice):
    name, number = dice.choice("ab"), dice.randrange(-3, 9)
    directions = ["NEXT", "PRIOR", "FIRST", "LAST", "ALL", "BACKWARD ALL", "0"]
    directions += [f"{word} {number}" for word in ("FORWARD", "BACKWARD", "ABSOLUTE", "RELATIVE")]
    return dice.choice(
        [
            *["BEGIN"] * 4,
            *[f"{dice.choice(['FETCH', 'MOVE'])} {dice.choice(directions)} FROM {name}"] * 8,
            *[f"DECLARE {name} SCROLL CURSOR {dice.choice(['', 'WITH HOLD'])} FOR {FEW} LIMIT {abs(number)}"] * 3,
            *[f"SET {dice.choice(['', 'LOCAL'])} application_name = n{abs(number)}"] * 2,
            *(f"{command} {name}" for command in ("SAVEPOINT", "SAVEPOINT", "RELEASE", "ROLLBACK TO", "ROLLBACK TO")),
            *(f"{command} {name}" for command in ("CLOSE", "EXECUTE", "DEALLOCATE")),
            f"PREPARE {name} AS SELECT {abs(number)} AS n",
            *("COMMIT", "COMMIT", "ROLLBACK", "RESET ALL", "SHOW application_name", "SELECT nothing", FEW),
        ]
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("TUFA_SEEDS", 12))))
def test_random_session(federation, seed):
    dice = random.Random(seed)
    with twins(federation) as ask:
        for _ in range(400):
            statements = [random_statement(dice) for _ in range(dice.choice([1, 1, 1, 2, 3]))]
            if dice.random() < 0.6:
                replies = ask("; ".join(statements))
            else:
                replies = ask(
                    *(each for sql in statements for each in (parse(sql), bind(), describe("P"), execute())), SYNC
                )
            if replies[-1] == ("Z", b"E") and dice.random() < 0.7:
                ask(dice.choice(["ROLLBACK", "ROLLBACK; BEGIN", "ROLLBACK TO a"]))


@pytest.mark.parametrize("code", [80877103, 80877104])
def test_encryption_is_declined_and_the_client_may_go_on(federation, code):
    with Line(federation.gateway.port, struct.pack("!ii", 8, code)) as line:
        assert line.file.read(1) == b"N"
        assert line.ask(startup(user="u"))[-1] == ("Z", b"I")


def test_newer_protocol_is_negotiated_down(federation):
    first = startup((3 << 16) + 2, user="postgres", **{"_pq_.wish": "1"})
    with Line(federation.gateway.port, first) as tufa, Line(federation.oracle.port, first) as postgres:
        assert tufa.read_until("Z")[:2] == postgres.read_until("Z")[:2]


@pytest.mark.parametrize(
    ("first", "sqlstate"),
    [
        (startup(4 << 16, user="u"), "0A000"),
        (startup(database="d"), "28000"),
        (startup(user="u", replication="database"), "0A000"),
        (startup(user="u", TimeZone="Mars/Base"), "22023"),
        (startup(user="u", options="-c nothing=1"), "42704"),
    ],
)
def test_bad_startup(federation, first, sqlstate):
    with Line(federation.gateway.port, first) as line:
        assert line.read_until("Z")[-1] == ("E", "FATAL", sqlstate)


def test_startup_settings_are_what_reset_goes_back_to(federation):
    options = r"-c application_name=a\ b --statement-timeout=5s -cTimeZone=UTC"
    with log_in(federation.gateway.port, options=options, timezone="Asia/Tokyo") as line:
        assert {("S", b"application_name\0a b\0"), ("S", b"TimeZone\0Asia/Tokyo\0")} <= set(line.greeting)
        assert only_value(line.ask(query("SET statement_timeout = 0; RESET ALL; SHOW statement_timeout"))) == b"5s"


def test_cancel_needs_the_secret(federation):
    with log_in(federation.gateway.port) as line:
        key = dict(line.greeting)["K"]
        for secret, outcome in ((bytes([key[4] ^ 1]) + key[5:], "C"), (key[4:], "E")):
            line.ask(*run("SELECT 1")[:-1], FLUSH, query(f"SELECT pg_sleep({1 if outcome == 'C' else 60})"), until="C")
            with Line(federation.gateway.port, struct.pack("!ii", 16, 80877102) + key[:4] + secret) as other:
                assert other.file.read() == b""
            assert line.read_until("Z")[-2][0] == outcome
