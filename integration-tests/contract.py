"""What every adapter owes the engine. Its tests inherit these classes, and give them a fixture named `subject`."""

import contextlib
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from answers import connect, failure, rows
from gateway import run_gateway, wait_for
from relay import Relay

MANY = [(number, "x" * 100) for number in range(100_000)]


class Subject:
    """A source in a federation. It has the tables digits (n, 0 to 9), many (id, filler: MANY) and fails_late."""

    late_sqlstate = "HV000"  # Of reading all of fails_late.
    endless = "endless"  # With a column n. Through `slow_gateway` it takes far longer to read than a test waits.

    def __init__(self, federation, name):
        self.federation, self.name = federation, name
        self.database = federation.sources[name]

    def create(self, table, columns, data):
        """In place of any of that name. `columns` gives each name's type, integer or text. The first is a key."""
        raise NotImplementedError

    def drop(self, table):
        raise NotImplementedError

    def set_counter(self, number):
        """Changes the one row of the table counter (id, n)."""
        raise NotImplementedError

    def is_busy(self):
        """Whether its server is working on `endless`, or holds something for a read of it."""
        return False

    def sources(self, url=None, **more_keys):
        """For the config of a gateway that has only this one."""
        return {self.name: {"url": url or self.database.url, **more_keys}}

    def slow_gateway(self):
        return contextlib.nullcontext(self.federation.gateway)

    def url_through(self, relay):
        return self.database.url.replace(str(self.database.port), str(relay.port))


class ThrottledSubject(Subject):
    """A server that has no endless table is reached over a slow line."""

    endless = "(SELECT abs(id) AS n FROM many) endless"

    @contextlib.contextmanager
    def slow_gateway(self):
        with Relay(self.database.port) as self.relay:
            self.relay.bytes_per_second = 50_000
            with run_gateway(self.sources(self.url_through(self.relay))) as gateway:
                yield gateway


def await_release(api, gateway, subject):
    def connections_in_use():
        with grpc.insecure_channel(gateway.grpc_address) as channel:
            listing = api.admin_pb2_grpc.AdminServiceStub(channel).ListAdapters(api.admin_pb2.ListAdaptersRequest())
        return next(each.connections_in_use for each in listing.sources if each.name == subject.name)

    wait_for("the connection", lambda: connections_in_use() == 0, 10)
    wait_for("the source to stop", lambda: not subject.is_busy(), 10)


class Contract:
    @pytest.fixture
    def client(self, subject):
        with connect(subject.federation.gateway.url, f"-c search_path={subject.name}") as client:
            yield client

    @pytest.fixture
    def slow(self, subject):
        """A gateway that knows the endless table, and a client of it."""
        with subject.slow_gateway() as gateway, connect(gateway.url, f"-c search_path={subject.name}") as client:
            rows(client, f"SELECT 1 FROM {subject.endless} WHERE false")
            yield gateway, client

    def test_every_row_arrives(self, client):
        for pushdown in ("on", "off"):
            client.execute(f"SET tufa.pushdown = {pushdown}")
            sums = rows(client, "SELECT count(*), sum(id), min(length(filler)) FROM many")
            assert sums == [("100000", "4999950000", "100")]
            assert rows(client, "SELECT count(*) FROM digits") == [("10",)]

    def test_odd_names_and_texts_stay_text(self, subject, client):
        name = "a \"b\" `c` 'd' \\ {0} é; --"
        texts = ["' OR 1=1 --", "\\' OR 1=1 #", "{0} {}", "a\nb", "?", "$1", '"}]},{"match_all":{}}', "*", "*/ --"]
        subject.create("odd", {name: "text"}, [(text,) for text in texts])
        column = '"' + name.replace('"', '""') + '"'
        for text in texts:
            literal = "'" + text.replace("'", "''") + "'"
            assert rows(client, f"SELECT {column} FROM odd WHERE {column} = {literal}") == [(text,)]

    def test_unquoted_column_may_differ_by_case(self, subject, client):
        subject.create("cased", {"Amount": "integer"}, [(1,)])
        assert rows(client, "SELECT cased.amount FROM cased") == [("1",)]
        assert failure(client, 'SELECT "amount" FROM cased').sqlstate == "42703"

    def test_changed_table_is_planned_again(self, subject, client):
        subject.create("changing", {"a": "integer"}, [(1,)])
        assert rows(client, "SELECT a FROM changing") == [("1",)]
        subject.create("changing", {"a": "integer", "b": "integer"}, [(1, 2)])
        assert rows(client, "SELECT b FROM changing") == [("2",)]
        subject.create("changing", {"a": "text"}, [("007",)])
        assert rows(client, "SELECT a FROM changing") == [("007",)]
        subject.create("changing", {"z": "text"}, [("007",)])
        assert failure(client, "SELECT a FROM changing").sqlstate == "42703"
        subject.drop("changing")
        assert failure(client, "SELECT z FROM changing").sqlstate == "42P01"

    def test_catalog_lists_its_columns(self, subject, client):
        listed = f"information_schema.columns WHERE table_schema = '{subject.name}' AND table_name = 'many'"
        assert {("id",), ("filler",)} <= set(rows(client, f"SELECT column_name FROM {listed}"))

    def test_error_after_many_rows_is_not_a_short_answer(self, subject, client):
        error = failure(client, "SELECT * FROM fails_late")
        assert (error.sqlstate, f'source "{subject.name}"' in error.message_primary) == (subject.late_sqlstate, True)
        assert rows(client, "SELECT count(*) FROM digits") == [("10",)]

    def test_one_connection_serves_queries_that_read_twice(self, subject):
        def ask(sql):
            with connect(gateway.url) as client:
                return rows(client, sql)

        with (
            run_gateway(subject.sources(max_connections=1)) as gateway,
            ThreadPoolExecutor() as threads,
        ):
            joined = threads.submit(ask, "SELECT count(*) FROM many a JOIN many b USING (id, filler)")
            merged = ask("SELECT id, filler FROM many UNION ALL SELECT id, filler FROM many ORDER BY 1")
            assert joined.result() == [("100000",)]
            assert [int(row[0]) for row in merged] == [n // 2 for n in range(200_000)]

    def test_rows_stream_within_a_small_memory_limit(self, subject):
        with (
            run_gateway(subject.sources(), memory_limit="8MB", spill_limit="1kB") as gateway,
            connect(gateway.url) as client,
        ):
            assert len(rows(client, "SELECT id, filler FROM many")) == len(MANY)

    @pytest.mark.parametrize("sql", ["SELECT max(n) FROM {}", "SELECT n FROM {} ORDER BY n LIMIT 1"])
    def test_timeout_stops_the_source(self, subject, api, slow, sql):
        gateway, client = slow
        client.execute("SET statement_timeout = 300")
        assert failure(client, sql.format(subject.endless)).sqlstate == "57014"
        await_release(api, gateway, subject)

    def test_cancel_stops_the_source(self, subject, api, slow):
        gateway, client = slow
        with ThreadPoolExecutor() as threads:
            error = threads.submit(failure, client, f"SELECT max(n) FROM {subject.endless}")
            while not error.done():
                time.sleep(0.3)
                client.cancel()
        assert error.result().sqlstate == "57014"
        await_release(api, gateway, subject)

    def test_limit_in_tufa_stops_the_source(self, subject, api, slow):
        gateway, client = slow
        client.execute("SET tufa.pushdown = off")
        assert len(rows(client, f"SELECT n FROM {subject.endless} LIMIT 5")) == 5
        await_release(api, gateway, subject)


class SnapshotContract:
    def test_reads_of_one_query_share_a_snapshot(self, subject, client):
        subject.create("counter", {"id": "integer", "n": "integer"}, [(1, 0)])
        done = threading.Event()

        def keep_counting():
            for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count(1)):
                subject.set_counter(number)

        writer = threading.Thread(target=keep_counting)
        writer.start()
        try:
            parts = ["n FROM counter", "-count(initcap(filler)) FROM many", "n * id FROM counter"]
            answers = [rows(client, " UNION ".join(f"SELECT {part}" for part in parts)) for _ in range(8)]
        finally:
            done.set()
            writer.join()
        assert {len(answer) for answer in answers} == {2}
        assert answers[0] != answers[-1], "nothing was written meanwhile"


class ServerContract:
    @pytest.fixture
    def relayed(self, subject, tmp_path):
        (tmp_path / "digits.csv").write_text("n\n1\n")
        with Relay(subject.database.port) as relay:
            sources = subject.sources(subject.url_through(relay)) | {"other": {"url": f"file:{tmp_path}"}}
            with run_gateway(sources) as gateway, connect(gateway.url) as client:
                yield relay, client

    def test_timeout_stops_the_source_while_the_client_does_not_read(self, subject):
        with (
            subject.slow_gateway() as gateway,
            contextlib.closing(
                connect(gateway.url, f"-c statement_timeout=2s -c search_path={subject.name}")
            ) as client,
        ):
            client.pgconn.send_query(f"SELECT n, '{'x' * 200}' FROM {subject.endless}".encode())
            wait_for("the source to start", subject.is_busy, 10)
            wait_for("the source to stop", lambda: not subject.is_busy(), 10)

    def test_broken_read_is_an_error_not_a_short_answer(self, relayed):
        relay, client = relayed
        for allowed in (3_000_000, 5_345_678, 9_000_001):
            relay.bytes_left = allowed
            assert failure(client, "SELECT count(initcap(filler)) FROM many").sqlstate == "08006"
            assert rows(client, "SELECT count(initcap(filler)) FROM many") == [("100000",)]

    def test_timeout_fires_while_the_line_hangs(self, relayed):
        relay, client = relayed
        assert rows(client, "SELECT count(*) FROM digits") == [("10",)]
        relay.flowing.clear()
        client.execute("SET statement_timeout = 300")
        assert failure(client, "SELECT count(*) FROM digits").sqlstate == "57014"
        relay.flowing.set()
        client.execute("RESET statement_timeout")
        assert rows(client, "SELECT count(*) FROM digits") == [("10",)]

    def test_connection_that_died_while_idle_is_replaced(self, relayed):
        relay, client = relayed
        for sql in ("SELECT count(*) FROM digits", "SELECT count(*) FROM digits a JOIN digits b USING (n)") * 2:
            assert rows(client, sql) == [("10",)]
            relay.cut()

    def test_source_that_is_down_holds_up_only_its_own_tables(self, subject, relayed):
        relay, client = relayed
        relay.is_down = True
        assert rows(client, "SELECT count(*) FROM other.digits") == [("1",)]
        # It comes first on the search path, so it might own the name.
        error = failure(client, "SELECT count(*) FROM digits")
        assert (error.sqlstate, f'source "{subject.name}"' in error.message_primary) == ("08001", True)
        relay.is_down = False
        assert rows(client, "SELECT count(*) FROM digits") == [("10",)]
