"""Splunk as a source. The server is a stand-in, so these show that Tufa keeps to the API as it is documented."""

import itertools
import json
import random
import re
import time
from datetime import UTC, datetime

import pytest

import samples
import shop_events
import splunk_language
from answers import connect, failure, rows
from contract import MANY, Contract, ServerContract, Subject
from gateway import run_gateway, tufa, write_config
from splunk_stand_in import LAST_ROW, PASSWORD, TOKEN, USER, CutError, run_splunk

NUMBERS = {"index": "numbers", "columns": {"n": "integer"}}
TEXTS = ["a", "A", "a b", " a", "", "*", "a*", "ab", "é", "É", 'a"b', "a\\", '\\"', "a\nb", "`m`", "7", "a' OR 'b"]
TEXTS += ['x" OR index="secret', 'x\\" | delete | search a="', "x) | delete", "[search index=secret]", "$x$", "a=b"]
COLUMNS = {"_time": "timestamptz", "s": "text", "n": "bigint", "earliest": "text"}


def declared(**tables):
    return {"tables": tables}


@pytest.fixture(scope="module")
def server():
    with run_splunk() as server:
        server.add_index("numbers", [{"n": n} for n in range(1000)])
        server.add_index("secret", [{"s": "x", "n": 1}])
        yield server


@pytest.fixture
def splunk(server):
    yield server
    server.behave()


@pytest.fixture
def client(splunk):
    with (
        run_gateway({"s": {"url": splunk.url, **declared(numbers=NUMBERS)}}) as gateway,
        connect(gateway.url) as client,
    ):
        yield client


class SplunkSubject(Subject):
    def __init__(self, federation, name):
        super().__init__(federation, name)
        self.tables = {}

    def sources(self, url=None, **more_keys):
        return super().sources(url, tables=self.tables, **more_keys)

    def declare(self, table, columns):
        self.tables[table] = {"index": table, "columns": columns}
        self.reload()

    def create(self, table, columns, data):
        self.database.add_index(table, [dict(zip(columns, row, strict=True)) for row in data])
        self.declare(table, columns)

    def drop(self, table):
        del self.tables[table]
        self.reload()

    def reload(self):
        write_config(self.federation.gateway.config, self.sources())
        assert self.federation.gateway.admin("reload").returncode == 0

    def is_busy(self):
        return bool(self.database.running)


class TestContract(Contract, ServerContract):
    @pytest.fixture(scope="class")
    def subject(self, federate):
        def endless():
            for number in itertools.count():
                time.sleep(0.001 * (number % 10 == 0))
                yield {"_time": "1.000000", "index": "endless", "n": str(number)}

        with run_splunk() as server:
            subject = SplunkSubject(federate({"splunk": server}), "splunk")
            subject.create("digits", {"n": "integer"}, [(n,) for n in range(10)])
            subject.create("many", {"id": "integer", "filler": "text"}, MANY)
            subject.late_sqlstate = "22P02"
            subject.create("fails_late", {"n": "integer"}, [*((n,) for n in range(9000)), ("x",)])
            server.indexes["endless"] = endless
            subject.declare("endless", {"n": "integer"})
            yield subject

    @pytest.fixture(autouse=True)
    def forget_what_broken_lines_left(self, subject):
        subject.database.running.clear()


@pytest.fixture(scope="module")
def events(federate, server, mysql):
    draw = random.Random(3)
    times = [f"{1_700_000_000 + n // 4}.{n % 4 * 250_000:06}" for n in range(2000)]
    numbers = [None, -5, 0, 7, 8, 2**53, 2**53 + 1]
    data = [(at, draw.choice([None, *TEXTS]), draw.choice(numbers), draw.choice(["-1d", "1"])) for at in times]
    server.add_index("events", [dict(zip(COLUMNS, row, strict=True)) for row in data])
    tables = declared(
        events={"index": "events", "columns": COLUMNS},
        loud={"index": "events", "search": "n=7 OR n=8 | eval s=upper(s)", "columns": COLUMNS},
        orders=shop_events.ORDERS,
    )
    federation = federate({"splunk": server, "mysql": mysql.create_database("catalog")}, splunk=tables)
    timed = [(datetime.fromtimestamp(float(at), UTC), *rest) for at, *rest in data]
    federation.tell_oracle("splunk", "events", ", ".join(map(" ".join, COLUMNS.items())), timed)
    federation.oracle.run("CREATE VIEW loud AS SELECT _time, upper(s) AS s, n, earliest FROM events WHERE n IN (7, 8)")
    shop_events.load(federation, products=40)
    return federation


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def test_classic_join_runs_in_tufa_with_the_filter_and_the_keys_in_splunk(events):
    assert len(events.check(shop_events.QUERY).rows) == 39
    plan = events.plan(f"ANALYZE {shop_events.QUERY}")
    assert re.search(r"HashJoin .*\[Enumerable\]", plan), plan
    assert "Converter from Splunk(splunk)" in plan and "Converter from JDBC-MySQL(mysql)" in plan
    assert 'Search: search index="shop" (sourcetype=order) action="purchase" product_id IN ("0", "1", ' in plan, plan


@pytest.mark.parametrize(
    ("condition", "terms"),
    [
        ("s = 'a'", 's="a"'),
        ("s IN ('a', 'é') AND n = 7", 's IN ("a", "é") n="7"'),
        ("s = 'a\"b' OR s = 'a\\'", r'"a\"b"'),
        ("s LIKE 'a %'", 's="a*"'),
        ("n > 9007199254740992", "n>=9007199254740992"),
        ("n BETWEEN -5 AND 7", "n>=-5 n<=7"),
        ("n < 0 OR (s = 'A' AND length(earliest) = 1)", '(n<=0 OR (s="A"))'),
        (
            "_time > '2023-11-14 22:13:25.5Z' AND _time <= '2023-11-14 22:13:30Z'",
            "earliest=1700000005 latest=1700000011",
        ),
        ("_time = '2023-11-14 22:13:21.25Z'", "earliest=1700000001 latest=1700000002"),
        ("_time < '2023-11-14 22:13:22Z'", "earliest=0 latest=1700000003"),
    ],
)
def test_filter_is_sent_and_checked_again(events, condition, terms):
    sql = f"SELECT * FROM events WHERE {condition}"
    assert events.check(sql).rows
    assert terms in events.sent(sql)[0]


@pytest.mark.parametrize(
    "condition",
    ["s <> 'a'", "NOT s = 'a'", "s = 'a*'", "s = ''", "s = ' a'", "s IS NULL", "s > 'a'", "s LIKE '%a'", "n <> 7"]
    + ["s = 'a' OR s IS NULL", "earliest = '-1d'", "_time > '1960-01-01'", "_time < 'infinity'", "s IN ('a', '`m`')"],
)
def test_filter_that_could_lose_rows_is_not_sent(events, condition):
    sql = f"SELECT * FROM events WHERE {condition}"
    assert events.check(sql).rows
    assert events.sent(sql)[0].startswith('search index="events" | eval')


def test_text_never_becomes_syntax(events, splunk):
    events.add_table("mysql", "words", "s varchar(50)", [(text,) for text in TEXTS])
    splunk.searches.clear()
    for text in map(quoted, TEXTS):
        for condition in (f"s = {text}", f"s IN ({text}, 'a')", f"s LIKE {text} || '%' ESCAPE ''"):
            assert events.check(f"SELECT * FROM events WHERE {condition}").rows
        assert events.check(f"SELECT n FROM events JOIN words w USING (s) WHERE md5(w.s) = md5({text})").rows
    for search in splunk.searches:
        commands = splunk_language.commands_of(search)
        assert [name for name, *_ in commands] == ["search", "eval", "fields", "fields"]
        assert commands[0].count("index") == 1


def test_random_filters_give_the_answer_of_postgres(events):
    draw = random.Random(7)

    def condition(depth):
        if depth and draw.random() < 0.6:
            return draw.choice(["({} AND {})", "({} OR {})", "(NOT {} AND {})"]).format(
                *map(condition, [depth - 1] * 2)
            )
        sign = draw.choice(["=", "=", "<", "<=", ">", ">=", "<>"])
        moment = f"to_timestamp({1_700_000_000 + draw.randrange(2000) / 4})"
        text, number = quoted(draw.choice(TEXTS)), draw.choice([-5, 7, 7.5, 2**53, 2**53 + 1, 10**30])
        return draw.choice([f"s {sign} {text}", f"n {sign} {number}", f"_time {sign} {moment}", f"n IN (0, {number})"])

    for _ in range(100):
        events.check(f"SELECT * FROM {draw.choice(['events', 'events', 'loud'])} WHERE {condition(2)}")


def test_filters_follow_the_commands_of_a_table(events):
    sql = "SELECT n FROM loud WHERE s = 'AB' AND _time > '2023-11-14 22:14:00Z'"
    assert events.check(sql).rows
    assert events.sent(sql)[0].startswith('search index="events" n=7 OR n=8 | eval s=upper(s) | search s="AB" | eval')


def test_limit_and_count_go_in_only_with_no_filter(events):
    assert "| head 7 |" in events.sent("SELECT n FROM events OFFSET 2 LIMIT 5")[0]
    assert events.sent("SELECT count(*) FROM events") == ['search index="events" | stats count']
    assert events.check("SELECT count(*) FROM events").rows == [("2000",)]
    for sql in ("SELECT s FROM events WHERE s = 'a' LIMIT 60", "SELECT count(*) FROM events WHERE s = 'a'"):
        events.check(sql)
        assert not re.search("head|stats", events.sent(sql)[0])


def test_only_the_columns_that_are_used_are_asked_for(events):
    assert events.sent("SELECT n FROM events")[0].endswith("| fields tufa_time, n | fields - _*")


def test_join_with_no_keys_reads_next_to_nothing(events, splunk):
    before = splunk.rows_sent
    assert events.rows("SELECT n FROM events JOIN products ON product_id = n AND name = 'none'") == []
    assert splunk.rows_sent - before <= 1


def test_values_are_read_by_their_declared_types(splunk):
    columns = {"_raw": "text", "tags": "integer[]", "price": "numeric", "ok": "boolean", "a b": "date", "n": "integer"}
    first = {"tags": [1, 2], "price": "1.50", "ok": "true", "a b": "2024-02-29", "n": ""}
    splunk.add_index("typed", [first, {"tags": 3}])
    splunk.add_index("odd", [{"n": [1, 2], "padded": "007", "word": "x"}])
    odd = {"index": "odd", "columns": dict.fromkeys(["n", "padded", "word"], "integer")}
    tables = declared(typed={"index": ["typed", "empty"], "columns": columns}, odd=odd)
    with run_gateway({"s": {"url": splunk.url, **tables}}) as gateway, connect(gateway.url) as client:
        assert rows(client, "TABLE typed") == [
            ("raw", "{1,2}", "1.50", "t", "2024-02-29", None),
            ("raw", "{3}", *[None] * 4),
        ]
        for column, hint in {"n": "as integer[]", "padded": "as numeric or as text", "word": ""}.items():
            error = failure(client, f"SELECT {column} FROM odd")
            assert f'column "{column}" of table "odd"' in error.message_primary and hint in (error.message_hint or "")


@pytest.mark.parametrize("manner", [{"previews": True}, {"closing_line": True}, {"version": "8.2.0"}])
def test_each_row_comes_once(splunk, client, manner):
    splunk.behave(**manner)
    assert rows(client, "SELECT count(n), sum(n) FROM numbers") == [("1000", "499500")]
    assert ("/v2/" in splunk.paths[-1]) == ("version" not in manner)
    assert rows(client, "SELECT n FROM numbers WHERE n = -1") == []


def message(kind, text):
    return {"messages": [{"type": kind, "text": text}]}


@pytest.mark.parametrize("after", [0, 500])
@pytest.mark.parametrize(
    ("then", "sqlstate", "told"),
    [
        ([], "08006", "before its last row"),
        ([{"preview": True, "lastrow": True}], "08006", "before its last row"),
        ([LAST_ROW, {"preview": False, "result": {"n": "1"}}], "08006", "before its last row"),
        ([CutError()], "08006", ""),
        ([LAST_ROW, CutError()], "08006", ""),
        ([message("FATAL", "out of disk"), LAST_ROW], "HV000", "out of disk"),
        ([LAST_ROW, message("ERROR", "a peer failed")], "HV000", "a peer failed"),
        ([message("WARN", "Unable to distribute to peer"), LAST_ROW], "HV000", "Unable to distribute"),
        ([message("INFO", "Search auto-finalized after time limit"), LAST_ROW], "HV000", "auto-finalized"),
        (['{"preview": false, "result": {"n"'], "HV000", "not JSON"),
    ],
)
def test_stream_that_stops_or_fails_is_an_error(splunk, client, after, then, sqlstate, told):
    splunk.behave(after=after, then=then)
    error = failure(client, "SELECT sum(n) FROM numbers")
    assert (error.sqlstate, told in error.message_primary) == (sqlstate, True), error.message_primary
    splunk.behave()
    assert rows(client, "SELECT sum(n) FROM numbers") == [("499500",)]


def test_chatter_and_harmless_warnings_pass(splunk):
    splunk.behave(after=1000, then=[message("INFO", "timerange substituted"), message("WARN", "Old lookup"), LAST_ROW])
    source = {"url": splunk.url, "harmless_warnings": ["old LOOKUP"], **declared(numbers=NUMBERS)}
    with run_gateway({"s": source}) as gateway, connect(gateway.url) as client:
        assert rows(client, "SELECT sum(n) FROM numbers") == [("499500",)]


def test_expired_key_is_renewed_once(splunk, client):
    assert rows(client, "SELECT count(*) FROM numbers") == [("1000",)]
    splunk.session_keys.clear()
    before = splunk.logins
    for _ in range(2):
        assert rows(client, "SELECT count(*) FROM numbers") == [("1000",)]
    assert splunk.logins == before + 1


def ask_once(tmp_path, sql="SELECT count(*) FROM s.numbers", **keys):
    write_config(config := tmp_path / "tufa.toml", {"s": declared(numbers=NUMBERS) | keys})
    return tufa("query", "--config", config, "--format=csv", sql)


def test_token_or_password_logs_in_and_is_never_shown(splunk, tmp_path):
    place = f"@127.0.0.1:{splunk.port}?tls=off"
    assert ask_once(tmp_path, url=f"splunk://:{TOKEN}{place}").stdout == "count\n1000\n"
    (tmp_path / "secret").write_text(PASSWORD)
    assert ask_once(tmp_path, url=f"splunk://{USER}{place}", password_file="secret").stdout == "count\n1000\n"
    for login, told in {f"{USER}:hunter2": "Login failed", ":hunter2": "401", ":hunter2%0d%0aX:y": "printable"}.items():
        refused = ask_once(tmp_path, url=f"splunk://{login}{place}").stderr
        assert told in refused and "hunter2" not in refused


def test_certificate_is_verified_unless_the_config_says_otherwise(authority, tmp_path):
    with run_splunk(*authority.issue("localhost")) as secure:
        secure.add_index("numbers", [{"n": 1}])
        url = secure.url.replace("127.0.0.1", "localhost")
        assert "certificate" in ask_once(tmp_path, url=url).stderr
        assert secure.logins == 0
        assert ask_once(tmp_path, url=url, tls_ca=str(authority.certificate)).stdout == "count\n1\n"
        assert ask_once(tmp_path, url=url, tls="require").stdout == "count\n1\n"


@pytest.mark.parametrize(
    ("table", "told"),
    [
        ({"columns": {"n": "integer"}}, "sources.s.tables.numbers: names no index"),
        ({"index": "a"}, "has no columns"),
        (NUMBERS | {"index": 'a" OR b'}, "may have only letters"),
        (NUMBERS | {"columns": {"n": "integr"}}, "integr"),
        (NUMBERS | {"columns": {"_time": "date"}}, "must be timestamptz"),
        (NUMBERS | {"columns": {"tufa_time": "text"}}, "for their own fields"),
        (NUMBERS | {"serch": ""}, 'Did you mean "search"?'),
        (NUMBERS | {"search": "| frobnicate"}, "Unknown search command 'frobnicate'"),
    ],
)
def test_bad_table_is_told(splunk, tmp_path, table, told):
    assert told in ask_once(tmp_path, url=splunk.url, **declared(numbers=table)).stderr


def test_sample_in_the_docs(events, splunk, tmp_path, monkeypatch):
    (sample,) = samples.marked("splunk://")
    monkeypatch.setenv("SPLUNK_TOKEN", TOKEN)
    (config := tmp_path / "tufa.toml").write_text(sample.replace("splunk1:8089", f"127.0.0.1:{splunk.port}?tls=off"))
    answer = tufa("query", "--config", config, "--format=json", "SELECT * FROM orders WHERE action = 'purchase'")
    assert len(json.loads(answer.stdout)) == 1770, answer.stderr
