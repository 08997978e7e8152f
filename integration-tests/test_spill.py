"""Queries that need many times memory_limit."""

import os
import resource
from pathlib import Path

import pytest

from answers import ask, connect, failure, rows
from gateway import run_gateway, wait_for

# Whatever the planner expects, these come in no order, and stay in Tufa.
ROWS = """(SELECT n, nullif(n * 7919 % 60011, 5) AS k, nullif(n % 7, 0) AS few, md5(n::text) AS t,
    CASE WHEN n % 1000 = 0 THEN 1e30 ELSE n / 100.0 END AS x FROM generate_series(1, 100000) n)"""
ONE_KEY = "(SELECT n % 1 AS k, n, md5(n::text) AS t FROM generate_series(1, 60000) n)"
SMALL = "(SELECT n % 1 AS k, n * 25000 AS n FROM generate_series(0, 4) n)"
FRAMES = [
    "ORDER BY n",
    "ORDER BY few DESC",
    "PARTITION BY n > 10 ORDER BY n ROWS BETWEEN 3 PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW",
    "ORDER BY k RANGE BETWEEN 5 PRECEDING AND 1 PRECEDING",
    "PARTITION BY few ORDER BY k GROUPS BETWEEN 1 FOLLOWING AND 3 FOLLOWING",
    "ORDER BY n ROWS BETWEEN 5000 PRECEDING AND 4500 FOLLOWING",
    "ORDER BY n ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
]

SPILLING = [
    f"SELECT * FROM {ROWS} r ORDER BY few DESC, t",
    f"SELECT t, x FROM {ROWS} r ORDER BY k, n OFFSET 90000 LIMIT 5000",
    f"""SELECT k, count(*), sum(x), min(t), string_agg(t, '' ORDER BY n DESC), count(DISTINCT few)
        FROM {ROWS} r GROUP BY k""",
    f"SELECT DISTINCT t, few FROM {ROWS} r",
    f"SELECT few, k, count(*) FROM {ROWS} r GROUP BY CUBE (few, k)",
    f"SELECT count(DISTINCT t), sum(DISTINCT k), count(DISTINCT k) FILTER (WHERE few = 1) FROM {ROWS} r",
    f"SELECT few, count(DISTINCT left(t, 4)), md5(string_agg(DISTINCT left(t, 4), '')) FROM {ROWS} r GROUP BY few",
    *(
        f"SELECT a.n, a.t, b.t, b.x FROM {ROWS} a {kind} JOIN {ROWS} b ON a.k = b.n - 20000 AND a.few <> b.few"
        for kind in ("INNER", "LEFT", "RIGHT", "FULL")
    ),
    *(
        f"SELECT t FROM {ROWS} a WHERE {test} (SELECT FROM {ROWS} b WHERE left(b.t, 4) = right(a.t, 4) AND b.t > a.t)"
        for test in ("EXISTS", "NOT EXISTS")
    ),
    f"SELECT t FROM {ROWS} a EXCEPT SELECT t FROM {ROWS} b WHERE few > 2",
    f"""SELECT a.n, b.t FROM (SELECT * FROM {ROWS} r ORDER BY n LIMIT 80000) a
        LEFT JOIN {ROWS} b ON b.t = a.t ORDER BY a.n""",
    # No split helps these, so they are joined in shares.
    f"""SELECT a.n, b.n, b.t FROM (SELECT * FROM {SMALL} s UNION ALL SELECT k + 1, n FROM {ROWS} r) a
        FULL JOIN {ONE_KEY} b ON a.k = b.k AND b.n BETWEEN a.n - 2 AND a.n""",
    f"WITH w AS MATERIALIZED {ROWS} SELECT t FROM w WHERE few = 1 UNION ALL SELECT t FROM w WHERE few = 2",
    f"""SELECT t, row_number() OVER w, ntile(7) OVER w, lag(t, 3000) OVER w, lead(x) OVER w, count(*) OVER ()
        FROM {ROWS} r WINDOW w AS (ORDER BY t)""",
    f"SELECT t, rank() OVER w, dense_rank() OVER w, cume_dist() OVER w FROM {ROWS} r WINDOW w AS (ORDER BY k)",
    *(
        f"SELECT t, sum(n) OVER w, count(k) FILTER (WHERE few > 3) OVER w FROM {ROWS} r WINDOW w AS ({frame})"
        for frame in FRAMES
    ),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("spill")


@pytest.fixture(scope="module")
def cramped(folder):
    with run_gateway({}, memory_limit="4MB", spill_directory=str(folder)) as gateway, connect(gateway.url) as client:
        yield client


@pytest.fixture(scope="module")
def diskless():
    with run_gateway({}, memory_limit="4MB", spill_limit="0B") as gateway, connect(gateway.url) as client:
        yield client


@pytest.fixture(scope="module")
def reference(postgres):
    with connect(postgres.url, "-c work_mem=64MB") as connection:
        yield connection


@pytest.mark.parametrize("sql", SPILLING, ids=range(len(SPILLING)))
def test_answer_is_the_same_from_disk(cramped, diskless, reference, sql):
    assert failure(diskless, sql).sqlstate == "53100"
    ours, theirs = ask(cramped, sql), ask(reference, sql)
    assert (ours.message, bool(theirs.rows), ours == theirs) == (None, True, True)


def test_many_runs_are_merged_in_rounds():
    sql = "SELECT count(*), bool_and(t > before) FROM (SELECT t, lag(t) OVER (ORDER BY t) AS before FROM {} r) s"
    with run_gateway({}, memory_limit="2MB") as gateway, connect(gateway.url) as client:
        assert rows(client, sql.format(ROWS.replace("100000", "600000"))) == [("600000", "t")]


def test_cursors_keep_their_rows_on_disk(cramped):
    cramped.execute(f"DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT n, t FROM {ROWS} r")
    assert [rows(cramped, f"FETCH {where} c")[0][0] for where in ("LAST", "ABSOLUTE 70000", "FIRST")] == [
        "100000",
        "70000",
        "1",
    ]
    cramped.execute("CLOSE c")


def test_what_cannot_spill_fails_alone(cramped):
    for _ in range(3):
        error = failure(cramped, f"SELECT array_agg(t || t) FROM {ROWS} r")
        assert (error.sqlstate, error.message_primary) == ("53200", "out of memory for an aggregate")
        assert rows(cramped, f"SELECT count(DISTINCT t) FROM {ROWS} r") == [("100000",)]


def temporary_files(gateway, folder):
    links = Path(f"/proc/{gateway.process.pid}/fd").iterdir()
    return [link for link in links if os.path.realpath(link).startswith(str(folder))]


def test_files_are_private_nameless_and_closed(tmp_path):
    with run_gateway({}, memory_limit="4MB", spill_directory=str(tmp_path)) as gateway, connect(gateway.url) as client:
        client.execute(f"BEGIN; DECLARE c CURSOR FOR SELECT * FROM {ROWS} r ORDER BY t; FETCH c")
        (file,) = temporary_files(gateway, tmp_path)
        assert (file.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o600, [])
        client.execute("COMMIT")
        wait_for("the file to close", lambda: not temporary_files(gateway, tmp_path), 10)


def test_failed_write_fails_only_its_query():
    with run_gateway({}, memory_limit="4MB") as gateway, connect(gateway.url) as client:
        resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        error = failure(client, f"SELECT * FROM {ROWS} r ORDER BY t")
        assert (error.sqlstate, "temporary file" in error.message_primary) == ("53100", True)
        assert rows(client, f"SELECT n FROM {ROWS} r ORDER BY n DESC LIMIT 1") == [("100000",)]
