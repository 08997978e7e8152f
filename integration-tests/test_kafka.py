"""Kafka topics as tables."""

import json
import random

import pytest
from confluent_kafka import Producer

from answers import connect, failure, plan_of, rows
from gateway import run_gateway, tufa, wait_for, write_config
from kafka_server import PASSWORD, USER

NUMBER = {"n": "integer"}
# A field's type, and its JSON.
FIELDS = [
    ("integer", ["1", '"2"', "null", "-2147483648"]),
    ("numeric", ["1.50", "1e3", '"NaN"', "123456789012345678901234567890.1"]),
    ("float8", ["0.1", "-1e300", '"Infinity"']),
    ("boolean", ["true", '"no"']),
    ("text", ['"é\\u00e9\\n\\"\\\\"', '""', "12", "true", '"\\ud83d\\ude00"']),
    ("date", ['"2024-02-29"']),
    ("timestamptz", ['"2024-01-02T03:04:05.678Z"', '"2024-01-02 03:04:05+05:30"', '"2024-01-02T03:04:05"']),
    ("timestamp", ['"2024-01-02T03:04:05.1234567"', '"2024-01-02T03:04:05Z"']),
    ("interval", ['"P1DT2H"']),
    ("uuid", ['"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"']),
]


@pytest.fixture
def client_of(kafka, request):
    def start(tables, **keys):
        gateway = run_gateway({"k": {"url": kafka.url, "tables": tables, **keys}})
        client = connect(gateway.__enter__().url)
        request.addfinalizer(lambda: (client.close(), gateway.__exit__(None, None, None)))
        return client

    return start


def test_a_field_is_read_as_postgres_would_cast_it(kafka, postgres, client_of):
    kafka.create_topic("fields")
    messages = [f'{{"f{i}": 0, "f{i}" : {text} }}' for i, (_, texts) in enumerate(FIELDS) for text in texts]
    kafka.send("fields", map(str.encode, messages))
    client = client_of({"fields": {"columns": {f"f{i}": kind for i, (kind, _) in enumerate(FIELDS)}}})
    casts = ", ".join(f"(m ->> 'f{i}')::{kind}" for i, (kind, _) in enumerate(FIELDS))
    values = ", ".join(f"($${message}$$::json)" for message in messages)
    with connect(postgres.url) as oracle:
        assert [row[:-2] for row in rows(client, "TABLE fields")] == rows(
            oracle, f"SELECT {casts} FROM (VALUES {values}) t(m)"
        )


def test_numbers_as_times_arrays_and_the_columns_of_kafka_itself(kafka, client_of):
    kafka.create_topic("parts")
    message = {"at": 1_700_000_000.25, "list": [1, None], "doc": {"b": 1, "a": "x"}, "é": "key"}
    kafka.send("parts", [b"\0\0\0\0\7" + json.dumps(message).encode(), None], key="k", timestamp=1_600_000_000_123)
    columns = {"at": "timestamptz", "list": "int[]", "doc": "jsonb", "é": "text"}
    client = client_of({"parts": {"columns": columns, "time_unit": "s"}})
    assert rows(client, "SELECT * FROM parts") == [
        ("2023-11-14 22:13:20.25+00", "{1,NULL}", '{"a": "x", "b": 1}', "key", "0", "0"),
        (None, None, None, None, "0", "1"),
    ]
    assert rows(client, "SELECT _key, _timestamp, _value -> 'doc' ->> 'a' FROM parts LIMIT 1") == [
        ("k", "2020-09-13 12:26:40.123+00", "x")
    ]


@pytest.mark.parametrize("number", range(6))
def test_a_malformed_message_is_an_error_or_a_warning(kafka, client_of, number):
    bad = [b'{"n": "x"}', b'{"n": 1', b"\xff", b"7", b"", b'{"n": 1e99}'][number]
    kafka.create_topic(topic := f"bad{number}")
    kafka.send(topic, [{"n": 1}, bad, {"n": 2}])
    table = {"topic": topic, "columns": NUMBER}
    client = client_of({"strict": table, "lenient": {**table, "on_malformed": "skip"}})
    error = failure(client, "SELECT n FROM strict")
    assert error.sqlstate.startswith("22")
    assert f'offset 1 of partition 0 of topic "{topic}" is malformed' in error.message_primary
    notices = []
    client.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    assert rows(client, "SELECT count(*) FROM lenient") == [("2",)]
    assert notices == ["1 malformed message was left out"]


def test_partitions_offsets_and_times_narrow_the_read_and_lose_nothing(kafka, client_of):
    rng = random.Random(3)
    kafka.create_topic("spans", 4)
    for partition in range(3):
        for n in range(30):
            kafka.send("spans", [{"n": n}], partition, timestamp=1000 * (n + rng.randrange(1, 9)))
    client = client_of({"spans": {"columns": NUMBER}})

    def condition(depth):
        if depth:
            return f"({condition(depth - 1)} {rng.choice(['AND', 'OR'])} {condition(depth - 1)})"
        column, value = rng.choice(
            [("_partition", rng.randrange(-1, 5)), ("_offset", rng.choice([rng.randrange(-2, 33), 7.5])), ("n", 9)]
            + [("_timestamp", f"to_timestamp({rng.randrange(450) / 10})")]
        )
        return f"{column} {rng.choice(['=', '<', '<=', '>', '>=', '<>'])} {value}"

    for _ in range(60):
        where = condition(rng.randrange(3))
        select = "SELECT _partition, _offset FROM spans WHERE"
        assert sorted(rows(client, f"{select} {where}")) == sorted(rows(client, f"{select} ({where}) IS TRUE OR n < 0"))
    plan = plan_of(client, "ANALYZE SELECT n FROM spans WHERE _partition IN (1, 3) AND _offset BETWEEN 10 AND 14")
    assert "from sources: rows=5 " in plan


def test_only_committed_messages_are_read(kafka, client_of):
    kafka.create_topic("ledger")
    producer = Producer(kafka.options(**{"transactional.id": "ledger"}))
    producer.init_transactions(60)
    for n, end in enumerate([producer.commit_transaction, producer.abort_transaction] * 2 + [producer.flush]):
        producer.begin_transaction()
        producer.produce("ledger", json.dumps({"n": n}))
        producer.flush()
        end()
    client = client_of({"ledger": {"columns": NUMBER}})
    assert rows(client, "SELECT n FROM ledger") == [("0",), ("2",)]
    producer.commit_transaction()
    wait_for("the commit", lambda: rows(client, "SELECT n FROM ledger") == [("0",), ("2",), ("4",)], 10)


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_a_large_compressed_topic_is_read_whole(kafka, client_of, codec):
    kafka.create_topic(codec, 3)
    producer = Producer(kafka.options(**{"compression.type": codec}))
    for n in range(90_000):
        producer.produce(codec, f'{{"n": {n}}}', partition=n % 3)
    producer.flush()
    client = client_of({"t": {"topic": codec, "columns": NUMBER}})
    assert len(rows(client, "SELECT n FROM t LIMIT 3")) == 3
    assert rows(client, "SELECT count(*), sum(a.n) FROM t a JOIN t b ON a.n = b.n + 1") == [("89999", "4049955000")]


def test_a_missing_topic_is_named_and_not_made(kafka, client_of):
    client = client_of({"t": {"topic": "nowhere", "columns": NUMBER}})
    assert 'topic "nowhere" does not exist' in failure(client, "TABLE t").message_primary
    assert rows(client, "SELECT name FROM tufa.columns") == [("n",), ("_partition",), ("_offset",)]


def test_tls_and_passwords(kafka, client_of, authority):
    kafka.create_topic("guarded")
    kafka.send("guarded", [{"n": 1}])

    def log_in(password, trusted):
        url = f"kafka://{USER}:{password}@localhost:{kafka.secure_port}"
        return client_of({"t": {"topic": "guarded", "columns": NUMBER}}, url=url, tls_ca=str(trusted.certificate))

    assert rows(log_in(PASSWORD, kafka.authority), "SELECT STREAM n FROM t LIMIT 1") == [("1",)]
    refusal = failure(log_in("wr0ng", kafka.authority), "TABLE t").message_primary
    assert "uthentication" in refusal
    assert "wr0ng" not in refusal
    assert "certificate" in failure(log_in(PASSWORD, authority), "TABLE t").message_primary


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"columns": {}}, "has no columns"),
        ({"columns": {"_offset": "text"}}, "must be bigint"),
        ({"event_time": "n"}, "must name a column of type timestamptz"),
        ({"lateness": "1s"}, "without an event_time"),
        ({"on_malformed": "ignore"}, "skip"),
        ({"topic": "^.*"}, "is no topic's name"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(tmp_path, keys, words):
    write_config(
        tmp_path / "c.toml", {"k": {"url": "kafka://127.0.0.1:1", "tables": {"t": {"columns": NUMBER, **keys}}}}
    )
    error = tufa("query", "--config", tmp_path / "c.toml", "SELECT 1").stderr
    assert words in error
    assert "sources.k.tables.t" in error
