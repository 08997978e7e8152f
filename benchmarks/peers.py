"""The engines that Tufa is compared with. Each is installed when it is first needed, and set up as its manual says."""

import contextlib
import json
import select
import shutil
import subprocess
import tempfile
import threading
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
import psycopg

import servers
from fetching import CACHE
from gateway import wait_for
from lab import Lab, connect
from workloads import IN_MYSQL, TPCH, open_duckdb

TIMEOUT_S = 60
HEAP = "-Xmx8g"

Rows = Sequence[Sequence[Any]]
Ask = Callable[[str], Rows]  # It raises QueryFailed, at the latest after TIMEOUT_S.


class QueryFailed(Exception):
    pass


class Unavailable(Exception):
    """The engine cannot be installed here."""


def _install(*command: str | Path) -> None:
    if not shutil.which(command[0]):
        raise Unavailable(f"{command[0]} is not on the PATH")
    outcome = subprocess.run(command, capture_output=True, text=True)
    if outcome.returncode != 0:
        raise Unavailable(f"{command[0]} failed: {(outcome.stdout + outcome.stderr).strip()[-300:]}")


@contextlib.contextmanager
def postgres_protocol(url: str) -> Iterator[Ask]:
    """Tufa, or a Postgres. Values are left as text, so that the two can be compared exactly."""

    def start() -> "psycopg.Connection[Any]":
        made = connect(url)
        made.execute(f"SET statement_timeout = '{TIMEOUT_S}s'".encode())
        return made

    connection = start()

    def ask(sql: str) -> Rows:
        nonlocal connection
        if connection.closed:
            connection = start()
        try:
            found = connection.execute(sql.encode()).pgresult
        except psycopg.Error as error:
            connection.close()
            raise QueryFailed(str(error)) from error
        assert found
        values = ([found.get_value(row, column) for column in range(found.nfields)] for row in range(found.ntuples))
        return [[None if value is None else value.decode() for value in row] for row in values]

    try:
        yield ask
    finally:
        connection.close()


@contextlib.contextmanager
def wrappers(lab: Lab) -> Iterator[Ask]:
    """A third server, with postgres_fdw and mysql_fdw, large fetches and the sources' own estimates."""
    tuned = "host '127.0.0.1', fetch_size '10000', use_remote_estimate 'true'"
    with servers.run_postgres("--work_mem=256MB") as front:
        try:
            front.run("CREATE EXTENSION postgres_fdw", "CREATE EXTENSION mysql_fdw")
        except psycopg.Error as error:
            raise Unavailable(str(error)) from error
        front.run(
            f"""CREATE SERVER pg FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS ({tuned}, port '{lab.postgres.port}', dbname '{lab.postgres.name}')""",
            f"CREATE SERVER my FOREIGN DATA WRAPPER mysql_fdw OPTIONS ({tuned}, port '{lab.mysql.port}')",
            "CREATE USER MAPPING FOR postgres SERVER pg OPTIONS (user 'postgres')",
            "CREATE USER MAPPING FOR postgres SERVER my OPTIONS (username 'root', password '')",
            "IMPORT FOREIGN SCHEMA public FROM SERVER pg INTO public",
            f"IMPORT FOREIGN SCHEMA {lab.mysql.name} FROM SERVER my INTO public",
            *(f"ANALYZE {table}" for table in TPCH),
        )
        with postgres_protocol(front.url) as ask:
            yield ask


@contextlib.contextmanager
def duck(lab: Lab) -> Iterator[Ask]:
    """With its postgres and mysql extensions."""

    def ask(sql: str) -> Rows:
        timer = threading.Timer(TIMEOUT_S, database.interrupt)
        timer.start()
        try:
            return list(database.execute(sql).fetchall())
        except duckdb.Error as error:
            raise QueryFailed(str(error)) from error
        finally:
            timer.cancel()

    with contextlib.closing(open_duckdb("postgres_scanner", "mysql_scanner")) as database:
        database.execute(f"""
            ATTACH '{lab.postgres.url}' AS pg (TYPE postgres, READ_ONLY);
            ATTACH 'host=127.0.0.1 port={lab.mysql.port} user=root database={lab.mysql.name}' AS my
                (TYPE mysql, READ_ONLY);
            SET search_path = 'my.{lab.mysql.name},pg.public'""")
        yield ask


def _ask_trino(port: int, sql: str) -> Rows:
    headers = {"X-Trino-User": "bench", "X-Trino-Catalog": "memory", "X-Trino-Schema": "default"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}/v1/statement", sql.encode(), headers)
    rows = []
    while True:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            page = json.load(response)
        if "error" in page:
            raise QueryFailed(page["error"]["message"])
        rows += page.get("data", [])
        if "nextUri" not in page:
            return rows
        request = urllib.request.Request(page["nextUri"], headers=headers)


@contextlib.contextmanager
def trino(lab: Lab) -> Iterator[Ask]:
    """One node, with its default pushdown, statistics and dynamic filters. Views give the tables their plain names."""
    prefix, port = CACHE / "trino", servers.free_port()
    if not prefix.exists():
        _install("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "trino-server=434")
    home = next(prefix.glob("**/plugin/memory")).parent.parent
    files = {
        "config": f"""node.environment=bench coordinator=true http-server.http.port={port}
                      node.internal-address=127.0.0.1 node.bind-ip=127.0.0.1 discovery.uri=http://127.0.0.1:{port}
                      query.max-run-time={TIMEOUT_S}s query.max-memory-per-node=5GB""",
        "catalog/memory": "connector.name=memory",
        "catalog/my": f"""connector.name=mariadb connection-user=root
                          connection-url=jdbc:mariadb://127.0.0.1:{lab.mysql.port}""",
        "catalog/pg": f"""connector.name=postgresql connection-user=postgres
                          connection-url=jdbc:postgresql://127.0.0.1:{lab.postgres.port}/{lab.postgres.name}""",
    }
    with tempfile.TemporaryDirectory(prefix="tufa-") as folder, Path(folder, "log").open("w") as log:
        for name in ("etc/catalog", "plugin"):
            Path(folder, name).mkdir(parents=True)
        for name, settings in files.items():
            Path(folder, f"etc/{name}.properties").write_text("\n".join(settings.split()))
        for name in ("memory", "mariadb", "postgresql"):
            Path(folder, "plugin", name).symlink_to(home / "plugin" / name)
        options = [HEAP, "-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties", "-cp", f"{home}/lib/*"]
        command = [f"{prefix}/bin/java", *options, "io.trino.server.TrinoServer"]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

        def is_up() -> bool:
            if process.poll() is not None:
                raise Unavailable(f"it did not start: {Path(log.name).read_text()[-600:]}")
            with contextlib.suppress(OSError, QueryFailed):
                return bool(_ask_trino(port, "SELECT count(*) FROM pg.public.region"))
            return False

        try:
            wait_for("Trino", is_up, 300)
            for table in TPCH:
                schema = f"my.{lab.mysql.name}" if table in IN_MYSQL else "pg.public"
                _ask_trino(port, f"CREATE VIEW {table} AS SELECT * FROM {schema}.{table}")
            yield lambda sql: _ask_trino(port, sql)
        finally:
            process.kill()
            process.wait()


def jdbc_url(database: servers.Postgres | servers.MySql) -> str:
    if isinstance(database, servers.MySql):
        return f"jdbc:mariadb://127.0.0.1:{database.port}/{database.name}?user=root&useMysqlMetadata=true"
    return f"jdbc:postgresql://127.0.0.1:{database.port}/{database.name}?user=postgres"


@contextlib.contextmanager
def calcite_program(task: str, *urls: str) -> Iterator[Ask]:
    """calcite/Peer.java says what the tasks are. After a timeout it is started anew."""
    target = CACHE / "calcite"
    _install("mvn", "-q", "-f", Path(__file__).with_name("calcite"), f"-Dtarget={target}", "compile")

    def start() -> "subprocess.Popen[str]":
        command = ["java", HEAP, "-cp", f"{target}/classes:{target}/dependency/*", "Peer", task, *urls]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    process = start()

    def ask(sql: str) -> Rows:
        nonlocal process
        assert process.stdin and process.stdout
        print(json.dumps(sql), file=process.stdin, flush=True)
        line = process.stdout.readline() if select.select([process.stdout], [], [], TIMEOUT_S)[0] else ""
        if not line:
            process.kill()
            process.wait()
            process = start()
            raise QueryFailed(f"no answer within {TIMEOUT_S} s")
        answer = json.loads(line)
        if isinstance(answer, str):
            raise QueryFailed(answer)
        return list(answer)

    try:
        yield ask
    finally:
        process.kill()
        process.wait()


def calcite(lab: Lab) -> contextlib.AbstractContextManager[Ask]:
    return calcite_program("run", jdbc_url(lab.mysql), jdbc_url(lab.postgres))


PEERS: dict[str, Callable[[Lab], contextlib.AbstractContextManager[Ask]]] = {
    "duckdb": duck,
    "trino": trino,
    "calcite": calcite,
    "wrappers": wrappers,
}
