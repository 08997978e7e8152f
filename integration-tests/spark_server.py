"""A throwaway Spark Connect server on loopback, and a client of it that is made from Spark's own .proto files."""

import contextlib
import copy
import functools
import http.client
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import grpc

from fetching import fetched, running
from gateway import wait_for
from servers import free_port

VERSION = "4.1.2"
DRIVERS = "/usr/share/java/postgresql.jar:/usr/share/java/mariadb-java-client.jar"
TOKEN = "let-me-in"


@functools.cache
def _installation() -> tuple[Path, Path]:
    """Spark's home, and Java's."""
    create = ["micromamba", "create", "-q", "-y", "-c", "conda-forge", f"pyspark={VERSION}", "openjdk=21"]
    prefix = fetched(f"spark-{VERSION}", lambda to: [*create, "-p", to])
    return next(prefix.glob("lib/python3.*/site-packages/pyspark")).resolve(), prefix / "lib/jvm"


@functools.cache
def _messages() -> Any:
    with tempfile.TemporaryDirectory(prefix="tufa-") as folder:
        with zipfile.ZipFile(next(_installation()[0].glob("jars/spark-connect_2*.jar"))) as jar:
            jar.extractall(folder, files := [name for name in jar.namelist() if re.match(r"spark/.*\.proto", name)])
        subprocess.run(["protoc", "--python_out=.", *files], cwd=folder, check=True)
        sys.path.append(folder)
        return importlib.import_module("spark.connect.base_pb2")


def literal(value: object, kind: str) -> str:
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    spelt = "NULL" if value is None else f"CAST(X'{str(value).encode().hex()}' AS STRING)"
    return f"CAST({spelt} AS {kind})"


class Spark:
    def __init__(self, port: int, ui_port: int) -> None:
        self.port, self.ui_port, self.name = port, ui_port, "default"
        self.session = str(uuid.uuid4())
        self.process_id = 0  # That of its driver.

    @property
    def url(self) -> str:
        return f"spark://:{TOKEN}@127.0.0.1:{self.port}/{self.name}"

    def _execute(self, sql: str) -> bytes:
        request = _messages().ExecutePlanRequest(session_id=self.session, plan={"root": {"sql": {"query": sql}}})
        with grpc.insecure_channel(f"127.0.0.1:{self.port}") as channel:
            call = channel.unary_stream("/spark.connect.SparkConnectService/ExecutePlan")
            responses = call(request.SerializeToString(), timeout=300, metadata=[("authorization", f"Bearer {TOKEN}")])
            return b"".join(_messages().ExecutePlanResponse.FromString(each).arrow_batch.data for each in responses)

    def run(self, *statements: str) -> bool:
        for statement in statements:
            self._execute(statement)
        return True

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """In no order. They come as one text, which spares reading Arrow."""
        text = "to_json(collect_list(struct(*)), map('ignoreNullFields', 'false'))"
        (found,) = re.findall(rb"<<(\w+)>>", self._execute(f"SELECT '<<' || hex({text}) || '>>' FROM ({sql})"))
        return list(json.loads(bytes.fromhex(found.decode()), object_pairs_hook=lambda row: tuple(v for _, v in row)))

    def create_database(self, name: str) -> "Spark":
        own = copy.copy(self)
        own.name, own.session = name, str(uuid.uuid4())
        own.run(
            f"CREATE DATABASE {name}", f"USE {name}", "SET spark.sql.variable.substitute = false", "SET TIME ZONE 'UTC'"
        )
        return own

    def create(self, table: str, columns: Mapping[str, str], data: list[Any], form: str = "USING parquet") -> None:
        """In place of any of that name."""
        shape = ", ".join(f"`{name.replace('`', '``')}` {kind}" for name, kind in columns.items())
        kinds = [kind.partition(" COLLATE")[0] for kind in columns.values()]
        values = ", ".join(f"({', '.join(map(literal, row, kinds))})" for row in data)
        self.run(f"DROP TABLE IF EXISTS {table}", f"CREATE TABLE {table} ({shape}) {form}")
        if data:
            self.run(f"INSERT INTO {table} VALUES {values}")

    def status(self, path: str) -> Any:
        """From the API of its web interface."""

        def get(target: str) -> Any:
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.ui_port, timeout=60)) as connection:
                connection.request("GET", f"/api/v1/applications{target}")
                return json.load(connection.getresponse())

        return get(f"/{get('')[0]['id']}/{path}")

    def is_busy(self) -> bool:
        return bool(self.status("jobs?status=running"))

    def plans(self, part: str) -> list[str]:
        """Spark's own accounts of the work that it has run, of those that have `part`."""
        every = self.status("sql?details=false&planDescription=true&length=100000")
        return [each["planDescription"] for each in every if part in each["description"] + each["planDescription"]]


@contextlib.contextmanager
def run_spark(workers: int = 0, memory: str = "3g", drivers: str = DRIVERS) -> Iterator[Spark]:
    """In one process, or else as a standalone master with so many worker processes of two cores each."""
    home, java = _installation()
    environment = {**os.environ, "SPARK_HOME": str(home), "JAVA_HOME": str(java), "SPARK_LOCAL_IP": "127.0.0.1"}
    with tempfile.TemporaryDirectory(prefix="tufa-") as folder, contextlib.ExitStack() as stack:
        server = Spark(free_port(), free_port())

        def start_daemon(kind: str, *arguments: object) -> None:
            place = Path(tempfile.mkdtemp(dir=folder))
            command = [home / "bin/spark-class", f"org.apache.spark.deploy.{kind}", "--host", "127.0.0.1"]
            command += ["--webui-port", str(free_port()), *map(str, arguments)]

            def is_up() -> bool:
                return bool(re.search("I have been elected|Successfully registered", (place / "log").read_text()))

            stack.enter_context(running(command, place, is_up, env=environment))

        def is_up() -> bool:
            with contextlib.suppress(grpc.RpcError):
                return server.run("SELECT 1")
            return False

        master = "local[4]"
        if workers:
            master = f"spark://127.0.0.1:{(port := free_port())}"
            Path(folder, "master.conf").write_text("spark.master.rest.enabled false\n")
            start_daemon("master.Master", "--port", port, "--properties-file", f"{folder}/master.conf")
            for number in range(workers):
                start_daemon("worker.Worker", "--cores", 2, "--work-dir", f"{folder}/work{number}", master)
        settings = {
            "connect.authenticate.token": TOKEN,
            "connect.grpc.binding.address": "127.0.0.1",
            "connect.grpc.binding.port": server.port,
            "driver.bindAddress": "127.0.0.1",
            "driver.extraClassPath": drivers,
            "driver.extraJavaOptions": "-Duser.timezone=America/Sao_Paulo",  # Its clocks have skipped midnights.
            "driver.host": "127.0.0.1",
            "driver.memory": memory,
            "executor.extraClassPath": drivers,
            "hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
            "local.dir": folder,
            "sql.catalogImplementation": "hive",
            "sql.shuffle.partitions": 4,
            "ui.port": server.ui_port,
        }
        command = [home / "bin/spark-submit", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
        command += ["--master", master, *(f"--conf=spark.{key}={value}" for key, value in settings.items())]
        noting_its_id = ["sh", "-c", 'echo $$ > pid; exec "$@"', "sh"]
        stack.enter_context(running([*noting_its_id, *command, "spark-internal"], folder, is_up, env=environment))
        server.process_id = int(Path(folder, "pid").read_text())
        wait_for("the workers", lambda: len(server.status("executors")) > workers, 120)
        yield server
