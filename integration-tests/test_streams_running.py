"""A stream as it runs: when windows close, bad messages, state, clients, and trouble at the broker."""

import contextlib
import json
import signal
import subprocess
import tomllib
from datetime import timedelta

import pytest

import samples
from answers import connect, failure, rows
from calls import GrpcCall
from events import COLUMNS, MINUTE, TIMED, event, shown, topics
from follower import Follower
from gateway import TUFA, run_gateway, tufa, verifier, wait_for, write_config


@pytest.fixture
def topic(kafka):
    """Makes a topic, and a gateway that has it as the table t."""
    with contextlib.ExitStack() as stack:

        def start(partitions=1, source=None, gateway=None, **keys):
            kafka.create_topic(name := next(topics), partitions)
            sources = {"k": {"url": kafka.url, "tables": {"t": {"topic": name, **TIMED, **keys}}, **(source or {})}}
            return name, stack.enter_context(run_gateway(sources, **(gateway or {})))

        yield start


COUNTS = f"SELECT STREAM {MINUTE}, count(*) FROM t GROUP BY 1"


def test_a_window_closes_once_every_partition_is_past_its_lateness(kafka, topic):
    name, gateway = topic(2)
    with Follower(gateway.url, COUNTS) as stream:
        kafka.send(name, [event(1), event(500)])
        kafka.send(name, [event(89.999), event(59.999)], 1)
        assert stream.take(0) == []
        kafka.send(name, [event(90)], 1)
        assert stream.take(1) == [(shown(0), "2")]


def test_an_idle_partition_holds_no_window_open(kafka, topic):
    name, gateway = topic(2, idle_timeout="1s", lateness="0s")
    kafka.send(name, [event(1), event(119)])
    with Follower(gateway.url, COUNTS) as stream:
        assert stream.take(2) == [(shown(0), "1"), (shown(60), "1")]


@pytest.mark.parametrize("old_events", [[], [event(-86_400)]])
def test_an_idle_topic_in_a_union_holds_no_window_open(kafka, old_events):
    tables = {name: {**TIMED, "topic": next(topics), "idle_timeout": "1s"} for name in ("busy", "quiet")}
    for table, events in zip(tables.values(), ([event(1), event(99)], old_events), strict=True):
        kafka.create_topic(table["topic"])
        kafka.send(table["topic"], events)
    sql = COUNTS.replace("FROM t", "FROM (TABLE busy UNION ALL TABLE quiet) t")
    with run_gateway({"k": {"url": kafka.url, "tables": tables}}) as gateway, Follower(gateway.url, sql) as stream:
        assert stream.take(len(old_events) + 1)[-1] == (shown(0), "1")


def test_a_topic_that_is_no_stream_is_joined_as_it_is_in_each_round(kafka):
    names, orders = next(topics), next(topics)
    tables = {"t": {"topic": orders, **TIMED}, "names": {"topic": names, "columns": COLUMNS, "stream": False}}
    for name in (names, orders):
        kafka.create_topic(name)
    sql = "SELECT STREAM n.who FROM t JOIN names n USING (id)"
    with run_gateway({"k": {"url": kafka.url, "tables": tables}}) as gateway, Follower(gateway.url, sql) as stream:
        for number, who in enumerate("ab"):
            kafka.send(names, [{"id": number, "who": who}])
            kafka.send(orders, [event(0, id=number)])
            assert stream.take(1) == [(who,)]


def test_a_topic_may_have_a_column_named_stream(kafka, topic):
    name, gateway = topic(columns={**COLUMNS, "stream": "integer"})
    kafka.send(name, [event(0, id=1, stream=5)])
    with connect(gateway.url) as client:
        for select, value in (("stream + 1", "6"), ("stream - id", "4"), ("stream s", "5"), ("STREAM id", "1")):
            assert rows(client, f"SELECT {select} FROM t LIMIT 1") == [(value,)]


def test_a_shutdown_does_not_wait_for_a_stream(kafka, topic):
    name, gateway = topic(gateway={"shutdown_timeout": "1h"})
    kafka.send(name, [event(0, id=1)])
    with Follower(gateway.url, "SELECT STREAM id FROM t") as stream:
        stream.take(1)
        gateway.process.terminate()
        assert stream.end().sqlstate == "57P01"
        assert gateway.process.wait(30) == 0


def test_a_new_partition_is_read(kafka, topic):
    name, gateway = topic()
    with Follower(gateway.url, "SELECT STREAM _partition, id FROM t") as stream:
        kafka.send(name, [event(0, id=1)])
        assert stream.take(1) == [("0", "1")]
        kafka.grow_topic(name, 2)
        kafka.send(name, [event(0, id=2)], 1)
        assert stream.take(1) == [("1", "2")]


@pytest.mark.parametrize(("bad", "words"), [(event(5), "offset 2 of partition 0"), (b"{", "malformed"), ({}, "null")])
def test_a_late_or_malformed_message_stops_a_stream_after_the_rows_before(kafka, topic, bad, words):
    name, gateway = topic()
    kafka.send(name, [event(1), event(100), bad, event(900)])
    with Follower(gateway.url, COUNTS) as stream:
        error = stream.end()
        assert stream.rows == [(shown(0), "1")]
        assert error.sqlstate.startswith("22")
        assert words in str(error)
        assert '= "skip"' in error.diag.message_hint


def test_skipped_messages_are_counted_and_reported(kafka, topic, api):
    name, gateway = topic(on_late="skip", on_malformed="skip", gateway={"http": "127.0.0.1:0"})
    kafka.send(name, [event(1), b"[]", event(2, id="x"), event(100), event(5), event(69), event(70), {}, event(900)])
    with Follower(gateway.url, COUNTS) as stream, connect(gateway.url) as client:
        assert stream.take(2) == [(shown(0), "1"), (shown(60), "2")]
        assert stream.hears("2 late messages were left out The first: the message at offset 4")
        assert stream.hears("3 malformed messages were left out")
        found = rows(client, "SELECT late, malformed, rows, state_bytes > 0, watermark FROM tufa.streams")
        assert found == [("2", "3", "2", "t", shown(870))]
    assert 'tufa_source_late_messages_total{source="k"} 2' in gateway.get("/metrics")[1]
    assert "3 malformed messages" in gateway.log.read_text()
    with contextlib.closing(GrpcCall(api, gateway, COUNTS, {})) as call:
        assert next(call.responses).schema.is_stream
        assert "late" in next(each.notice.message for each in call.responses if each.HasField("notice"))


def test_lateness_means_nothing_to_a_stream_that_does_not_wait(kafka, topic):
    name, gateway = topic()
    kafka.send(name, [event(900, id=1), event(0, id=2)])
    with Follower(gateway.url, "SELECT STREAM id FROM t") as stream:
        assert stream.take(2) == [("1",), ("2",)]


def test_state_stays_flat_and_is_given_back(kafka, topic):
    name, gateway = topic(2, gateway={"http": "127.0.0.1:0"})
    for partition in (0, 1):
        kafka.send(name, (event(n / 10, id=n) for n in range(60_000)), partition)
    with connect(gateway.url) as client:
        for sql, count in (
            (f"id FROM t GROUP BY {MINUTE}, id", 59_400),
            ("id FROM t GROUP BY session(at, '1 s'), id", 59_690),
            ("count(*) OVER (ORDER BY at RANGE '1 min' PRECEDING) FROM t", 119_398),
        ):
            with Follower(gateway.url, f"SELECT STREAM {sql}") as stream:
                assert len(stream.take(count)) == count
                ((state,),) = rows(client, "SELECT state_bytes FROM tufa.streams ORDER BY id DESC LIMIT 1")
                assert 0 < int(state) < 400_000
    wait_for("the memory", lambda: "tufa_memory_used_bytes 0\n" in gateway.get("/metrics")[1], 10)


def test_state_past_the_memory_limit_is_an_error(kafka, topic):
    name, gateway = topic(gateway={"memory_limit": "32MB"})
    kafka.send(name, (event(0, who=f"{n:01000}") for n in range(40_000)))
    with Follower(gateway.url, "SELECT STREAM who FROM t ORDER BY at") as stream:
        assert stream.end().sqlstate == "53200"


def test_a_cancel_or_a_closed_connection_frees_a_stream(kafka, topic, api):
    name, gateway = topic(source={"max_streams": 1})
    kafka.send(name, [event(0, id=1)])

    def when_free():
        stream = Follower(gateway.url, "SELECT STREAM id FROM t")
        stream.read(lambda: stream.rows)
        return stream.connection.close() if stream.error else stream

    with when_free() as stream, connect(gateway.url) as client:
        assert failure(client, "SELECT STREAM id FROM t").sqlstate == "53300"
        stream.connection.cancel()
        assert stream.end().sqlstate == "57014"
    with wait_for("a place", when_free, 10) as stream:
        assert stream.rows == [("1",)]
    with wait_for("a place", when_free, 10) as stream:
        assert stream.rows == [("1",)]


def test_rows_come_as_they_are_sent_over_grpc_copy_and_cursors(kafka, topic, api):
    name, gateway = topic()
    sql = "SELECT STREAM id FROM t"
    with contextlib.ExitStack() as stack:
        call = stack.enter_context(contextlib.closing(GrpcCall(api, gateway, sql, {})))
        cursor, copier = (stack.enter_context(contextlib.closing(connect(gateway.url))) for _ in range(2))
        cursor.execute(f"BEGIN; DECLARE c CURSOR FOR {sql}")
        copier.pgconn.exec_(f"COPY ({sql}) TO STDOUT".encode())
        assert next(call.responses).schema.is_stream
        for number in range(3):
            kafka.send(name, [event(0, id=number)])
            assert list(next(call.responses).batch.columns[0].ints) == [number]
            assert bytes(copier.pgconn.get_copy_data(0)[1]) == f"{number}\n".encode()
            assert cursor.execute("FETCH 1 FROM c", binary=True).fetchall() == [(number,)]


def test_a_stream_takes_parameters(kafka, topic):
    name, gateway = topic()
    kafka.send(name, [event(n * 60, id=n) for n in range(9)])
    sql = "SELECT STREAM max(id) FROM t WHERE id > %s GROUP BY tumble(at, %s) LIMIT %s"
    with connect(gateway.url) as client:
        for _ in range(4):
            assert client.execute(sql, [1, timedelta(minutes=2), 2], prepare=True).fetchall() == [(3,), (5,)]


@pytest.mark.parametrize("is_remote", [False, True])
@pytest.mark.parametrize(
    ("form", "lines"),
    [("csv", ["id", "1", "2"]), ("json", ['{"id": 1}', '{"id": 2}']), ("table", [" id", "----", "  1", "  2"])],
)
def test_the_command_line_prints_rows_as_they_come(kafka, topic, is_remote, form, lines):
    name, gateway = topic(on_malformed="skip")
    where = ["--server", gateway.grpc_address] if is_remote else ["--config", gateway.config]
    command = [TUFA, "query", *where, "--format", form, "SELECT STREAM id FROM t"]
    kafka.send(name, [event(0, id=1)])
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert [process.stdout.readline().rstrip() for _ in lines[:-1]] == lines[:-1]
            kafka.send(name, [b"?", event(0, id=2)])
            assert process.stdout.readline().rstrip() == lines[-1]
            assert "1 malformed message was left out" in process.stderr.readline()
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130


def test_a_stream_is_not_translated(topic):
    _, gateway = topic()
    done = tufa("translate", "--dialect", "postgres", "--config", gateway.config, "SELECT STREAM * FROM t")
    assert "translating a stream" in done.stderr


def test_a_stream_that_would_miss_expired_messages_fails(kafka, topic):
    name, gateway = topic()
    kafka.send(name, [event(0, id=n) for n in range(5)])
    kafka.expire(name, 0, 3)
    with connect(gateway.url) as client:
        assert "no longer has offset 2" in failure(client, "SELECT STREAM id FROM t WHERE _offset > 1").message_primary
        assert rows(client, "SELECT STREAM id FROM t WHERE _offset > 2 LIMIT 1") == [("3",)]
        assert rows(client, "SELECT id FROM t WHERE _offset > 1") == [("3",), ("4",)]


def test_a_deleted_topic_ends_its_stream(kafka, topic):
    name, gateway = topic()
    kafka.send(name, [event(0, id=1)])
    with Follower(gateway.url, "SELECT STREAM id FROM t") as stream:
        stream.take(1)
        kafka.admin.delete_topics([name])[name].result()
        assert name in str(stream.end())


def test_a_reload_ends_only_a_stream_that_has_lost_its_grants(kafka, topic):
    def users(**grants):
        return {"root": {"password": password, "admin": True}, "ann": {"password": password, "grants": grants}}

    def reload(**keys):
        sources = {"k": {"url": kafka.url, "tables": {"t": {"topic": name, **TIMED}}}}
        write_config(gateway.config, sources, **keys)
        gateway.process.send_signal(signal.SIGHUP)

    password = verifier("pw")
    name, gateway = topic(gateway={"users": users(k={"t": True})})
    with Follower(gateway.url.replace("anyone", "ann:pw"), "SELECT STREAM id FROM t") as stream:
        kafka.send(name, [event(0, id=1)])
        stream.take(1)
        reload(users=users(k={"t": True}), views={"v": "SELECT 1"})
        wait_for("the reload", lambda: "reloaded" in gateway.log.read_text())
        kafka.send(name, [event(0, id=2)])
        assert stream.take(1) == [("2",)]
        reload(users=users())
        assert "grants" in str(stream.end())


def test_a_stream_finds_the_polygon_of_each_point(kafka, topic):
    zones = "SELECT n AS zone, ST_MakeEnvelope(n, 0, n + 1, 1, 4326) AS area FROM generate_series(1, 9) n"
    name, gateway = topic(columns={**COLUMNS, "place": "geometry"}, gateway={"views": {"zones": zones}})
    kafka.send(name, [event(0, place={"type": "Point", "coordinates": [x, 0.5]}) for x in (7.5, 20, 2.5)])
    with connect(gateway.url) as client:
        sql = "SELECT STREAM zone FROM t LEFT JOIN zones ON ST_Contains(area, place) LIMIT 3"
        assert rows(client, sql) == [("7",), (None,), ("2",)]


def test_the_samples_in_the_docs(kafka, postgres):
    crm = postgres.create_database("customers")
    crm.run("CREATE TABLE customers AS SELECT 7 AS id, 'NO' AS country")
    kafka.create_topic("clicks")
    kafka.send("clicks", [event(seconds, customer_id=7, amount=2) for seconds in (0, 1, 99)])
    (config,) = samples.marked("kafka://")
    sources = tomllib.loads(config.replace("kafka://broker1:9092", kafka.url))["sources"]
    with run_gateway({**sources, "crm": {"url": crm.url}}) as gateway, connect(gateway.url) as client:
        tumbling, sliding = (rows(client, f"{sql} LIMIT 1") for sql in samples.marked("SELECT STREAM"))
        assert (tumbling, sliding) == ([(shown(60), "NO", "2", "4")], [(shown(0), "7", "2")])
        assert len(rows(client, *samples.marked("tufa.streams"))) == 2


def test_a_stream_follows_a_partition_to_its_new_leader(kafka, tmp_path):
    sources = {"k": {"url": kafka.url, "tables": {"t": {"topic": "replicated", **TIMED}}}}
    with kafka.with_second_broker(tmp_path) as second, run_gateway(sources) as gateway:
        kafka.create_replicated_topic("replicated", [[1, 2], [2, 1]])
        with Follower(gateway.url, COUNTS) as stream:
            for partition in (0, 1):
                kafka.send("replicated", [event(-1), event(30)], partition)
            assert stream.take(1) == [(shown(-60), "2")]
            assert kafka.admin.list_topics("replicated").topics["replicated"].partitions[1].leader == 2
            second.crash()
            for partition in (0, 1):
                kafka.send("replicated", [event(31), event(90)], partition)
            assert stream.take(1) == [(shown(0), "4")]
        with connect(gateway.url) as client:
            assert rows(client, "SELECT count(*) FROM t") == [("8",)]


def test_an_outage_closes_no_window_and_ends_a_stream_only_after_its_timeout(kafka, topic):
    name, gateway = topic(idle_timeout="4s", lateness="0s")
    other, impatient = topic(source={"outage_timeout": "1s"})
    with Follower(gateway.url, COUNTS) as stream, Follower(impatient.url, "SELECT STREAM id FROM t") as short:
        kafka.send(other, [json.dumps(event(0, id=1)).encode()])
        short.take(1)
        kafka.send(name, [event(-1), event(59.9)])
        assert stream.take(1) == [(shown(-60), "1")]
        kafka.crash()
        try:
            assert short.end().sqlstate == "08006"
            with connect(gateway.url) as client:
                assert failure(client, "SELECT * FROM t").sqlstate.startswith("08")
        finally:
            kafka.start()
        kafka.send(name, [event(59.95)])
        assert stream.take(1) == [(shown(0), "2")]
        assert stream.hears("answers again")
