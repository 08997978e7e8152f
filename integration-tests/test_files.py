"""CSV and JSON files: the contract, their types, the ways that people save them, and what must be refused."""

import contextlib
import csv
import gzip
import json
import os
import random
import re
from decimal import Decimal

import pytest

from answers import ask, connect, failure, rows
from contract import MANY, Contract, SnapshotContract, Subject
from folders import Folder, as_csv
from gateway import run_gateway, tufa, write_config

COLUMNS = "id bigint, name text, zip text, amount numeric, day date, seen timestamp, paid boolean, note text"
HEADER = [column.split()[0] for column in COLUMNS.split(", ")]
ORDERS = [
    (1, "Zoë Müller", "01234", "1234.50", "2024-03-25", "2024-03-25 14:30:00", "true", "a, b; c"),
    (2, "Bob", "90210", "17.25", "2024-01-02", "2024-01-02 09:05:10", "false", None),
    (3, 'Ann "A" Lee', "10001", "-3.00", "2023-12-31", "2023-12-31 23:59:59", "true", "two\nlines"),
    (14000, "Dee", "02134", "2500000.00", "2024-04-03", "2024-04-03 00:00:00", "false", "5 €"),
]
CLEAN = as_csv([HEADER, *ORDERS])


@pytest.fixture(scope="module")
def files(federate, tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("sheets"))
    folder.write("digits.csv", as_csv([["n"], *zip(range(10), strict=False)]))
    folder.write("many.csv", as_csv([["id", "filler"], *MANY]))
    folder.write("fails_late.csv", "id\n" + "1\n" * 150_000 + "one\n")
    part = folder.write("endless/0.csv.gz", gzip.compress(b"n\n" + b"1\n" * 50_000_000, 1))
    for number in range(1, 100):
        os.link(part, part.with_name(f"{number}.csv.gz"))
    federation = federate({"sheets": folder}, sheets={"tables": {"endless": {"path": "endless"}}})
    federation.tell_oracle("sheets", "orders", COLUMNS, ORDERS)
    return federation


class FilesSubject(Subject):
    late_sqlstate = "22P02"

    def create(self, table, columns, data):
        self.database.write(f"{table}.csv", as_csv([columns, *data]))

    def drop(self, table):
        (self.database.path / f"{table}.csv").unlink()

    def set_counter(self, number):
        self.create("counter", ["id", "n"], [(1, number)])


class TestContract(Contract, SnapshotContract):
    @pytest.fixture
    def subject(self, files):
        return FilesSubject(files, "sheets")


class Desk(Folder):
    """A folder of one test's own."""

    def __init__(self, path, stack):
        super().__init__(path)
        self.stack = stack

    def open(self, url=None, **keys):
        gateway = self.stack.enter_context(run_gateway({"f": {"url": url or self.url, **keys}}))
        return self.stack.enter_context(connect(gateway.url))

    def holding(self, content, name="t.csv", **settings):
        self.write(name, content)
        return self.open(tables={"t": settings})


@pytest.fixture
def desk(tmp_path):
    with contextlib.ExitStack() as stack:
        yield Desk(tmp_path, stack)


def types_of(client, table="t"):
    columns = f"pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum"
    return dict(rows(client, f"SELECT attname, format_type(atttypid, atttypmod) FROM {columns}"))


def respelt(delimiter=",", **changes):
    def cell(name, value):
        return changes[name](str(value)) if name in changes and value is not None else value

    return as_csv([HEADER, *(map(cell, HEADER, order) for order in ORDERS)], delimiter)


def with_dates(pattern, **more):
    def change(text):
        return re.sub(r"(\d\d)(\d\d)-(0?(\d+))-(0?(\d+))", pattern, text)

    return respelt(day=change, seen=change, **more)


def grouped(thousands, point):
    return lambda text: f"{Decimal(text):,}".translate({ord(","): thousands, ord("."): point})


def month_name(text):
    names = {"01": "Jan", "03": "MAR", "04": "April", "12": "Dec"}
    return f"{names[text[5:7]]} {int(text[8:10])}, {text[:4]}{text[10:]}"


def half_days(text):
    hour = int(text[11:13])
    return f"{text[:11]}{hour % 12 or 12}{text[13:]} {'AM' if hour < 12 else 'pm'}"


SAVED = {
    "clean": CLEAN,
    "semicolons": respelt(";"),
    "tabs": respelt("\t"),
    "bars": respelt("|"),
    "crlf": as_csv([HEADER, *ORDERS], lineterminator="\r\n"),
    "cr": as_csv([HEADER, *ORDERS], lineterminator="\r", quoting=csv.QUOTE_ALL),
    "no last line break": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": respelt("\t").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode("cp1252")),
    "gzip in two members": gzip.compress(CLEAN[:99].encode()) + gzip.compress(CLEAN[99:].encode()),
    "all quoted": as_csv([HEADER, *ORDERS], quoting=csv.QUOTE_ALL),
    "blanks": as_csv([HEADER, *ORDERS], ";").replace(";", " ; ").replace("b ;  c", "b; c"),
    "blank rows": "\n" + CLEAN.replace("\n2,", "\n\n  \n,,,,,,,\n2,") + ",,,,,,,\n\n",
    "delimiter after each row": as_csv([[*row, None] for row in [HEADER, *ORDERS]]),
    "delimiter after the data only": as_csv([HEADER, *([*row, None] for row in ORDERS)]),
    "title": "Orders, first quarter\n\n" + CLEAN,
    "padded title": "Orders;;;;;;;\nExported:;2024-05-01;;;;;;\n;;;;;;;\n" + respelt(";"),
    "groups above the header": "Who,,,What,,,,\n" + CLEAN,
    "comments": "# From a, b, c, d and e\n# 2024\n" + CLEAN,
    "joined files": as_csv([HEADER, *ORDERS[:2]]) + "\ufeff" + as_csv([HEADER, *ORDERS[2:]]),
    "sep line": "sep=;\n" + respelt(";"),
    "decimal commas": respelt(";", amount=grouped("", ",")),
    "decimal commas among commas": respelt(amount=grouped("", ",")),
    "thousands commas": respelt(amount=grouped(",", "."), id=grouped(",", ".")),
    "thousands points": respelt(";", amount=grouped(".", ","), id=grouped(".", ",")),
    "thousands blanks": respelt(";", amount=grouped("\u202f", ","), id=grouped("\xa0", ",")),
    "thousands apostrophes": respelt(";", amount=grouped("'", ".")),
    "accountants' brackets": CLEAN.replace("-3.00", "(3.00)"),
    "minus sign": CLEAN.replace("-3.00", "−3.00"),
    "minus last": CLEAN.replace("-3.00", "3.00-"),
    "exponent": CLEAN.replace("17.25", "1.725E+01"),
    "capitals": respelt(paid=str.upper),
    "day first": with_dates(r"\5/\3/\1\2"),
    "month first": with_dates(r"\4/\6/\1\2"),
    "short years": with_dates(r"\4/\6/\2"),
    "dots": with_dates(r"\5.\3.\1\2"),
    "year first": with_dates(r"\1\2/\3/\5"),
    "month names": respelt(day=month_name, seen=month_name),
    "am and pm": respelt(seen=half_days),
    "T": respelt(seen=lambda text: text.replace(" ", "T")),
}


@pytest.mark.parametrize("how", SAVED)
def test_file_as_people_save_it_is_the_clean_table(files, how):
    files.sources["sheets"].write("orders.csv", SAVED[how])
    files.check("TABLE orders")


def test_queries_agree_with_postgres(files):
    files.sources["sheets"].write("orders.csv", CLEAN)
    files.check("SELECT paid, count(note), sum(amount), avg(id), max(day), min(zip) FROM orders GROUP BY 1")
    files.check("SELECT a.name, b.seen FROM orders a JOIN orders b ON a.day < b.day ORDER BY 1, 2 LIMIT 4 OFFSET 1")
    assert "Columns: orders.zip\n" in files.plan("SELECT zip FROM orders")


@pytest.mark.parametrize("seed", range(8))
def test_random_tables_read_back_as_written(files, seed):
    """They are long enough for rows, quotes and characters to be cut by the edge of a buffer."""
    draw = random.Random(seed)
    pieces = ['"', '""', ",", ";", "\t", "\n", "\r\n", "\r", " ", "é", "😀", "\\", "{", "]", "a", "word", "x" * 70]
    table = [
        (
            number,
            "<" + "".join(draw.choices(pieces, k=draw.randrange(12))) + ">",
            draw.choice([None, "-0.50", "12.125"]),
        )
        for number in range(30_000)
    ]
    encoding = draw.choice(["utf-8", "utf-8-sig", "utf-16"])
    quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    objects = [{"id": number, "t": text, "x": x and float(x), "more": [{"]": text}]} for number, text, x in table]
    texts = {
        "csv": as_csv([("id", "t", "x"), *table], draw.choice(",;\t"), quoting=quoting, lineterminator="\r\n"),
        "json": json.dumps(objects, indent=draw.choice([None, 1]), ensure_ascii=seed % 2),
        "jsonl": "\r\n".join(json.dumps(each, ensure_ascii=seed % 2) for each in objects),
    }
    for ending, text in texts.items():
        files.sources["sheets"].write(f"random_{ending}.{ending}", text.encode(encoding))
        found = files.client.execute(f"SELECT id, t, x FROM random_{ending}").fetchall()
        assert found == [(number, text, x and Decimal(x)) for number, text, x in table], f"seed {seed}, {ending}"


@pytest.mark.parametrize(
    ("values", "kind", "read"),
    [
        ("0;-7;9223372036854775807", "bigint", None),
        ("9223372036854775808;1", "numeric", None),
        ("1.0;1.00;2", "numeric", None),
        ("1.234;5.678", "numeric", None),
        ("NaN;1.5;-inf", "numeric", "NaN;1.5;-Infinity"),
        ("Nan;Inf", "text", None),
        ("12345;01234", "text", None),
        ("+4930123456;+15551234567", "text", None),
        ("555 123 456;555 987 654", "text", None),
        ("1.2.10;1.3.11", "text", None),
        ("10.0.0.1;192.168.100.200", "text", None),
        ("192.168.100.101;172.217.160.142", "text", None),
        ("1.100.200.100;1.000,5", "numeric", "1100200100;1000.5"),
        ("12,34,567.5;1,000", "numeric", "1234567.5;1000"),
        ("yes;no", "text", None),
        ("1;true", "text", None),
        ("03.04.2024;05.06.2024", "date", "2024-04-03;2024-06-05"),
        ("01/01/2024;02/02/2024", "date", "2024-01-01;2024-02-02"),
        ("31/01/2024;01/31/2024", "text", None),
        ("1/31/45;1/31/24", "text", None),
        ("2024-02-30;2024-02-01", "text", None),
        ("31-Jan-24;1-Feb-99", "date", "2024-01-31;1999-02-01"),
        ("2024-01-31;2024-01-31 8:05", "timestamp", "2024-01-31 00:00:00;2024-01-31 08:05:00"),
        (
            "2024-01-31T01:00:00.25+05:30;2024-01-31 01:00Z",
            "timestamptz",
            "2024-01-30 19:30:00.25+00;2024-01-31 01:00:00+00",
        ),
        ("2024-01-31T01:00:00Z;2024-01-31T01:00:00", "text", None),
        ("14:30:00;9:05:00", "time", "14:30:00;09:05:00"),
        ("2:10;12:30", "text", None),
    ],
)
def test_inferred_type_loses_nothing(files, values, kind, read):
    files.sources["sheets"].write("kinds.csv", as_csv([("k", "v"), *(("k", each) for each in values.split(";"))]))
    found = files.rows(f"SELECT v, pg_typeof(v) = '{kind}'::regtype FROM kinds")
    assert found == [(each, "t") for each in (read or values).split(";")]


@pytest.mark.parametrize(
    ("content", "place", "option", "settings", "answer"),
    [
        ("a,b\nx,\ny,03/04/2024\n", 'line 3: column "b"', "date_order", {"date_order": "dmy"}, "2024-04-03"),
        ("a,b\nx,03/04/2024\n", 'line 2: column "b"', "date_order", {"date_order": "mdy"}, "2024-03-04"),
        ("a,b\nx,24/01/31\n", 'line 2: column "b"', "date_order", {"date_order": "ymd"}, "2024-01-31"),
        ('a,b\nx,"1,234"\n', 'line 2: column "b"', "decimal_mark", {"decimal_mark": "."}, "1234"),
        ("a;b\nx;1.234\n", 'line 2: column "b"', "decimal_mark", {"decimal_mark": ","}, "1234"),
        ("a;b\nx;1,234\n", 'line 2: column "b"', "decimal_mark", {"decimal_mark": ","}, "1.234"),
        ("a,day\nx,45376\n", 'line 2: column "day"', "columns", {"columns": {"day": "date"}}, "2024-03-25"),
        ("a,day\nx,45376\n", 'line 2: column "day"', "columns", {"columns": {"day": "integer"}}, "45376"),
        ("a,b\nx,1\nTotal,1\n", "line 3", "totals", {"totals": "skip"}, "1"),
        ("a,b\nx,1\nTotal,2\n\n", "line 3", "totals", {"totals": "keep"}, "2"),
        ("a,b\nx,1\nTotal (1 item),2\n", "line 3", "totals", {"totals": "skip"}, "1"),
        ("a,b,c\nx,y,1\nTotal,-,2\nMean,,2\n\nMade up\n", "line 3", "totals", {"totals": "skip"}, "1"),
        ("country,2023\nFR,5\nDE,7\n", "line 1", "header_line", {"header_line": 1}, "7"),
        (",0,1\n0,1.5,2\n1,2.5,3\n", "line 1", "header_line", {"header_line": 1}, "3"),
        ("name,1,2,3\nx,10,20,30\n", "line 1", "header_line", {"header_line": 0}, "30"),
        ("full name\nDoe, Jo\nRoe, Al\nPoe, Ed\n", "line 1", "delimiter", {"delimiter": "tab"}, "Poe, Ed"),
        ("name,\nx,note\ny,\nz,\n", "line 1", "header_line", {"header_line": 1}, None),
        ("a,b\n,kg\nx,1\ny,2\n", "line 2", "data_line", {"data_line": 3}, "2"),
        ("g,g,h\na,b,c\nx,1,2\ny,3,4\n", "line 2", "header_line", {"header_line": 2}, "4"),
        ("List\n\nx,1\ny,2\n", "line 1", "header_line", {"header_line": 0, "data_line": 3}, "2"),
        ('a,b\n"x\ny",1\nz\n', "line 4", "pad_rows", {"pad_rows": True}, None),
        ("a\nx\ny,z\nw\n", "line 3", "delimiter", {"delimiter": "tab"}, "w"),
        ('a\tb\nx\t"No" he said\n', "line 2", "quote", {"quote": ""}, '"No" he said'),
        ("a,b\nx,Привет\n".encode("cp1251"), "", "encoding", {"encoding": "windows-1251"}, "Привет"),
        ("a,b\nx,é\ny,".encode() + b"\xe9\n", 'line 3: column "b"', "encoding", {"encoding": "latin1"}, "é"),
    ],
)
def test_doubt_is_an_error_that_names_the_place_and_the_option(desk, content, place, option, settings, answer):
    error = failure(desk.holding(content), "TABLE t")
    assert f'file "t.csv"{place and ", "}{place}' in error.message_primary
    assert option in error.message_hint
    assert rows(desk.holding(content, **settings), "TABLE t")[-1][-1] == answer


def test_totals_are_seen_above_many_blank_rows(desk):
    content = "a,b\nx,1\nTotal,1\n" + ",\n" * 5000
    assert "totals" in failure(desk.holding(content), "TABLE t").message_hint


def test_columns_of_a_file_settle_each_others_doubts(desk):
    client = desk.holding("a;b;c;d\n03/04/2024;25/12/2024;1.234;0,5\n")
    assert rows(client, "TABLE t") == [("2024-04-03", "2024-12-25", "1234", "0.5")]


def test_doubtful_column_leaves_the_others_readable(desk):
    assert rows(desk.holding(b"a,b,c\n1,03/04/2024,\x00\n"), "SELECT a FROM t") == [("1",)]
    client = desk.holding(r'{"a": 1, "b": "cut \ud83d", "c": [NaN], "d": "\u0000"}', "u.json")
    assert rows(client, "SELECT a FROM u") == [("1",)]
    assert all('"u.json", line 1' in failure(client, f"SELECT {name} FROM u").message_primary for name in "bcd")


def test_decimal_commas_in_one_file_put_the_points_of_another_in_doubt(desk):
    desk.write("a.tsv", "k\tv\nx\t1.234,5\n")
    desk.write("b.tsv", "k\tv\nx\t1.234\n")
    assert "decimal_mark" in failure(desk.open(f"{desk.url}/*.tsv"), "TABLE f").message_hint


def test_json_with_no_rows_or_with_versions(desk):
    desk.write("none.json", "[]")
    client = desk.holding('{"a": "10.11.12", "b": "2024.1.2", "c": "10.11.2012"}', "t.json")
    assert rows(client, "TABLE t") == [("10.11.12", "2024.1.2", "2012-11-10")]
    assert (rows(client, "SELECT count(*) FROM none"), rows(client, "TABLE none")) == ([("0",)], [])


@pytest.mark.parametrize(
    ("usual", "late"),
    [("1", "n/a"), ("1", "1.5"), ("1", "01234"), ("1.5", '"1,5"'), ("true", "t"), ("2024-01-31", "2024-01-31 10:00")],
)
def test_late_value_that_does_not_fit_is_never_lost(desk, usual, late):
    content = "a,b\n" + f"x,{usual}\n" * 3000 + f"x,{late}\n"
    client = desk.holding(content, sample_rows=2500)
    error = failure(client, "SELECT count(b) FROM t")
    assert 'file "t.csv", line 3002: column "b"' in error.message_primary
    assert re.search("sample_rows|decimal_mark", error.message_hint)
    assert rows(client, "SELECT count(a) FROM t") == [("3001",)]
    assert rows(desk.holding(content, sample_rows="all"), "SELECT count(b) FROM t") == [("3001",)]


def test_encoding_is_settled_by_a_late_character(desk):
    client = desk.holding(("a\n" + "plain\n" * 300_000 + "Zoë\n").encode("cp1252"))
    assert rows(client, "SELECT min(a) FROM t") == [("Zoë",)]


@pytest.mark.parametrize("values", ["1\n2\nn/a", "n/a\n1\n2"])
def test_error_says_why_a_column_is_text(desk, values):
    line = values.split().index("n/a") + 2
    content = "k,a\n" + "".join(f"x,{value}\n" for value in values.split())
    assert f'line {line} of file "t.csv"' in failure(desk.holding(content), "SELECT sum(a) FROM t").message_detail
    assert rows(desk.holding(content, null_values=["n/a"]), "SELECT sum(a), count(*) FROM t") == [("3", "3")]


def test_quoted_empty_field_may_be_text(desk):
    content = 'a,b,c\n1,"",""\n2,,7\n3,x,8\n'
    assert rows(desk.holding(content), "SELECT count(b), sum(c) FROM t") == [("1", "15")]
    assert rows(desk.holding(content, null_values=[]), "SELECT count(b), sum(c) FROM t") == [("2", "15")]
    assert rows(desk.holding('a\n1\n""\n\n3\n'), "TABLE t") == [("1",), (None,), ("3",)]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("1,Ann\n2,Bob\n", ["column1", "column2"]),
        (",a\n0,x\n1,y\n", ["column1", "a"]),
        ("a,a,,a_2\nw,x,y,z\n", ["a", "a_3", "column3", "a_2"]),
        ("country,2020,2021\nPeru,5,6\n", ["country", "2020", "2021"]),
        ("1,1990,2020\n2,1985,2019\n", ["column1", "column2", "column3"]),
        ("lat,1/22/20\n1.5,7\n", ["lat", "1/22/20"]),
        ("a,b\n", ["a", "b"]),
        ("a,b,c,\n1,,,\n2,x,y,note\n", ["a", "b", "c", "column4"]),
        (" cafe\u0301 ,b\n1,2\n", ["café", "b"]),
    ],
)
def test_names_of_columns(files, content, names):
    files.sources["sheets"].write("names.csv", content)
    answer = ask(files.client, "TABLE names")
    assert [name for name, *_ in answer.columns] == names
    assert len(answer.rows) == content.count("\n") - (names[:2] != ["column1", "column2"])


DECLARED = {
    "zip": ("integer", "01234", "1234", "1.5"),
    "code": ("varchar(3)", "007", "007", "0007"),
    "price": ("numeric(5,2)", "1.5", "1.50", "1.005"),
    "small": ("smallint", "12.0", "12", "40000"),
    "ratio": ("double precision", "1e-3", "0.001", "half"),
    "flag": ("boolean", "Y", "t", "maybe"),
    "day": ("date", "20240131", "2024-01-31", "2024-01-31 10:00"),
    "wall": ("timestamp", "2024-01-31", "2024-01-31 00:00:00", "2024-01-31 10:00+02"),
    "instant": ("timestamptz", "2024-01-31 10:00", "2024-01-31 10:00:00+00", "soon"),
    "span": ("interval", "36 hours", "36:00:00", "long"),
    "id": ("uuid", "A0EEBC999C0B4EF8BB6D6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0"),
    "doc": ("jsonb", '{"b":1,"a":2}', '{"a": 2, "b": 1}', "{"),
    "list": ("integer[]", "[1, null]", "{1,NULL}", "{x}"),
}


def test_declared_types_take_what_fits_and_refuse_the_rest(desk):
    kinds, good, read, bad = zip(*DECLARED.values(), strict=True)
    client = desk.holding(as_csv([DECLARED, good]), columns=dict(zip(DECLARED, kinds, strict=True)))
    assert rows(client, "TABLE t") == [read]
    desk.write("t.csv", as_csv([DECLARED, good, bad]))
    for name in DECLARED:
        assert f'line 3: column "{name}"' in failure(client, f"SELECT {name} FROM t").message_primary


def test_declared_column_that_is_misspelt_is_an_error(desk):
    error = failure(desk.holding("amount\n1\n", columns={"amuont": "text"}), "TABLE t")
    assert error.message_hint == 'Did you mean "amount"?'


EVENTS = [
    {"id": 1, "at": "2024-03-25T14:30:00Z", "tags": ["a", "b"], "sizes": [1, 2.5], "items": [{"n": 2}, {"n": 3}]},
    {"id": 2, "tags": [], "sizes": None, "items": [{"n": 5}], "who": {"name": "Zoë\n", "age": 7}, "odd": 1},
    {"id": 3, "tags": ["b", None], "odd": [1], "zip": "12345", "mixed": 1},
    {"id": 4, "mixed": "one", "odd": "text"},
]
EVENT_COLUMNS = (
    "id bigint, at timestamptz, tags text[], sizes numeric[], items jsonb[], who jsonb, odd jsonb, zip text, mixed text"
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("events.json", json.dumps(EVENTS, indent=2)),
        ("events.JSONL", "\n\n".join(map(json.dumps, EVENTS))),
        ("events.ndjson.gz", gzip.compress("".join(map(json.dumps, EVENTS)).encode("utf-16"), mtime=0)),
    ],
)
def test_nested_json_is_jsonb_and_arrays(files, name, content):
    file = files.sources["sheets"].write(name, content)
    try:
        files.oracle.run(
            "DROP TABLE IF EXISTS events",
            f"CREATE TABLE events AS SELECT * FROM jsonb_to_recordset('{json.dumps(EVENTS)}') e({EVENT_COLUMNS})",
        )
        files.check("TABLE events")
        files.check("SELECT tag, count(*) FROM events, unnest(tags) tag GROUP BY 1")
        files.check("SELECT id, sum((item->>'n')::int), who->>'name' FROM events, unnest(items) item GROUP BY 1, 3")
    finally:
        file.unlink()


def test_json_numbers_keep_their_digits(desk):
    client = desk.holding('{"a": 0.10, "b": 123456789012345678901234567890}\n{"a": NaN, "b": 1e2}', "t.json")
    assert rows(client, "TABLE t") == [("0.10", "123456789012345678901234567890"), ("NaN", "100")]


def test_json_that_is_no_table_is_one_column(desk):
    assert rows(desk.holding("[1, 2, null]", "t.json"), "SELECT sum(value), count(*) FROM t") == [("3", "3")]
    whole = desk.holding('{"a": 1}\n{"b": 2}', "t.json", split_objects=False)
    assert rows(whole, "TABLE t") == [('{"a": 1}',), ('{"b": 2}',)]


def test_late_key_is_never_dropped(desk):
    content = '{"a": 1}\n' * 5 + '{"a": 1, "b": 2}\n'
    client = desk.holding(content, "t.jsonl", sample_rows=5)
    assert 'line 6: the key "b"' in failure(client, "TABLE t").message_primary
    declared = desk.holding(content, "t.jsonl", sample_rows=5, columns={"b": "integer"})
    assert rows(declared, "TABLE t")[-2:] == [("1", None), ("1", "2")]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("t.csv", "", "it is empty"),
        ("t.json", "", "it is empty"),
        ("t.csv", "a," * 1600 + "a", "line 1: the row has more than 1600 fields"),
        ("t.csv", 'a,b\n1,"open\n2,x\n', "line 2: a quote is not closed"),
        ("t.csv", "a,b\r\n1,2\r\n3,4,5\r\n6,7\r\n", "line 3: the row has 3 fields, and the table has 2"),
        ("t.csv", "a,b\n1,x\0y\n", 'line 2: column "b": "x\\x00y" holds a NUL'),
        ("t.csv", b"PK\x03\x04\x14\x00\x06\x00\n", "the header is not text"),
        ("t.csv", "a,b\n1,x\n".encode("utf-16") + b"2\0,\0\0\xd8\n\0", 'line 3: column "b"'),
        ("t.csv.gz", gzip.compress(b"a\n" + b"1\n" * 9999, mtime=0)[:-9], "its gzip data is damaged"),
        ("t.csv.gz", gzip.compress(b"a\n1\n", mtime=0)[:-8] + bytes(8), "its gzip data is damaged"),
        ("t.json", '[{"a": 1},\n{"a": 2}', "a bracket is not closed"),
        ("t.json", '[{"a": 1}]\n[{"a": 2}]', "line 2: it is not JSON"),
        ("t.jsonl", '{"a": 1}\n{"a": "cut\n{"a": 3}\n', "line 2: it is not JSON: a string is not closed"),
        ("t.jsonl", '{"a": 1}\n{"a": 2\n', "line 2: it is not JSON: a bracket is not closed"),
        ("t.json", '{\r\n "a": 1,\r\n "b": 2\r\n}\r\n' * 3 + '{\r\n "a": 1,\r\n "b": x}', "line 15: it is not JSON"),
        ("t.jsonl", "{'a': 1}\n", "line 1: it is not JSON: expected a key"),
        ("t.jsonl", '{"a": [1}}\n', 'line 1: column "a"'),
        ("t.jsonl", '{"a": ' + "[" * 5000 + "]" * 5000 + "}", "nested too deeply"),
    ],
)
def test_damaged_file_is_an_error_that_says_where(desk, name, content, problem):
    desk.write("good.csv", "a\n1\n")
    client = desk.holding(content, name)
    message = failure(client, "TABLE t").message_primary
    assert f'file "{name}"' in message and problem in message
    assert types_of(client, "good") == {"a": "bigint"}


def test_tables_of_a_folder(desk):
    for name in (
        "a.csv",
        "b.TSV",
        "both.csv",
        "both.json",
        "Q1 (2).csv.gz",
        ".hidden.csv",
        "~$a.csv",
        "x.txt",
        "s/t.csv",
    ):
        desk.write(name, '{"n": 1}' if "json" in name else "n\n1\n")
    os.mkfifo(desk.path / "pipe.csv")
    client = desk.open()
    names = [name for (name,) in rows(client, "SELECT tablename FROM pg_tables WHERE schemaname = 'f' ORDER BY 1")]
    assert names == ["Q1 (2)", "a", "b", "both.csv", "both.json"]
    assert [rows(client, f'TABLE "{name}"') for name in names] == [[("1",)]] * 5
    assert {failure(client, f'TABLE "{name}"').sqlstate for name in ("x", "s/t", "../a", "pipe")} == {"42P01"}
    assert rows(desk.open(f"{desk.url}/x.txt"), "TABLE x") == [("1",)]


def test_glob_is_one_table_of_files_that_differ(desk):
    desk.write("2023/a.csv", "id,amount\n1,5\n")
    desk.write("2024/b.csv", "Amount;ID;note\n2,5;2;new\n".encode("utf-16"))
    desk.write("2024/deep/c.csv", "id,amount\n3,\n")
    desk.write("2024/empty.csv", "")
    expected = [("1", "5", None, "2023/a.csv"), ("2", "2.5", "new", "2024/b.csv"), ("3", None, None, "2024/deep/c.csv")]
    client = desk.open(tables={"t": {"path": "**/*.csv"}, "nothing": {"path": "*.json"}})
    assert rows(client, "SELECT *, _file FROM t") == expected
    assert rows(desk.open(f"{desk.url}/202[34]/*.csv"), "SELECT *, _file FROM f") == expected[:2]
    assert "has no files" in failure(client, "TABLE nothing").message_primary
    desk.write("2025/d.csv", "id\n4\n")
    assert rows(client, "SELECT sum(id) FROM t") == [("10",)]


@pytest.mark.parametrize("change", ["append", "rename", "rewrite", "truncate"])
def test_file_that_changes_during_a_read_gives_its_old_rows_or_an_error(desk, change):
    old, new = (f"id,filler\n{f'{digit},{chr(97 + digit) * 100}{chr(10)}' * 200_000}" for digit in (1, 2))
    client = desk.holding(old)
    client.execute("BEGIN; DECLARE c NO SCROLL CURSOR FOR TABLE t; FETCH 1 FROM c")
    if change == "rename":
        desk.write("t.csv", new)
    else:
        with (desk.path / "t.csv").open("a" if change == "append" else "w") as file:
            file.write({"append": "2,b\n", "rewrite": new + "2,b\n", "truncate": new[:5000]}[change])
    if change in ("append", "rename"):
        assert [row[0] for row in rows(client, "FETCH ALL FROM c")] == ["1"] * 199_999
    else:
        assert "changed while it was read" in failure(client, "FETCH ALL FROM c").message_primary


def test_options_may_be_in_the_url(desk):
    desk.write("t.csv", "a\n03/04/2024\n")
    done = tufa("query", "--source", f"f={desk.url}?date_order=dmy", "--format=csv", "TABLE t")
    assert done.stdout.split() == ["a", "2024-04-03"]
    missing = tufa("query", "--source", f"f={desk.url}/absent/", "TABLE t")
    assert (missing.returncode, "No such file or directory" in missing.stderr) == (3, True)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"date_order": "dym"}, ':6: sources.f.date_order: must be "dmy" or'),
        ({"url": "file:.?dateorder=dmy"}, 'Did you mean "date_order"?'),
        ({"url": "file:"}, "names no folder"),
        ({"url": "file:.?totals=skip", "totals": "keep"}, "sources.f.totals: is given twice"),
        ({"encoding": "utf-8//IGNORE"}, "is not an encoding"),
        ({"delimiter": '"'}, "must differ"),
        ({"tables": {"t": {"colums": {}}}}, "sources.f.tables.t.colums: unknown key"),
        ({"tables": {"t": {"columns": {"a": "monye"}}}}, "sources.f.tables.t.columns.a: "),
        ({"tables": {"t": {"columns": {"a": "regclass"}}}}, "cannot be of type regclass"),
        ({"tables": ["t"]}, "must be a table"),
    ],
)
def test_bad_option_is_named(tmp_path, keys, problem):
    write_config(tmp_path / "tufa.toml", {"f": {"url": "file:.", **keys}})
    done = tufa("check", "--config", tmp_path / "tufa.toml")
    assert (done.returncode, problem in done.stderr) == (2, True), done.stderr
