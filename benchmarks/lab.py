"""A Postgres and a MariaDB with TPC-H's tables, and what the measures have in common."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

import servers
import workloads
from gateway import Gateway, run_gateway

POSTGRES_OPTIONS = "--shared_buffers=3GB --work_mem=64MB --maintenance_work_mem=1GB --max_wal_size=8GB"
MYSQL_OPTIONS = "--innodb-buffer-pool-size=2G --innodb-log-file-size=1G"


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def megabytes(gateway: Gateway, field: str) -> float:
    """VmRSS is the memory that it has now, and VmHWM the most that it has had."""
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{gateway.process.pid}/status").read_text())
    return int(kilobytes) / 1024


def processor_seconds(gateway: Gateway) -> float:
    user, system = Path(f"/proc/{gateway.process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def copy_out(url: str, query: str, form: str = "text", sink: str = "> /dev/null") -> bytes:
    psql = f"{servers.POSTGRES_PROGRAMS}/psql -X {url} -c 'COPY ({query}) TO STDOUT (FORMAT {form})'"
    return subprocess.run(["bash", "-c", f"set -o pipefail; {psql} {sink}"], stdout=subprocess.PIPE, check=True).stdout


def connect(url: str) -> "psycopg.Connection[Any]":
    return psycopg.connect(url, autocommit=True, prepare_threshold=None)


@dataclass(frozen=True)
class Lab:
    """Postgres has every table. Those that a federating engine must read from MariaDB are in its schema `rest`."""

    postgres: servers.Postgres
    mysql: servers.MySql

    @property
    def one_postgres_url(self) -> str:
        return f"{self.postgres.url}?options=-csearch_path%3Dpublic,rest"

    def gateway(self, **server: object) -> contextlib.AbstractContextManager[Gateway]:
        return run_gateway({"my": {"url": self.mysql.url}, "pg": {"url": self.postgres.url}}, None, None, **server)

    def stop_all_queries(self) -> None:
        """An engine that timed out may have left some, which would slow the next."""
        self.postgres.run("""SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                             WHERE backend_type = 'client backend' AND state <> 'idle' AND pid <> pg_backend_pid()""")
        running = "SELECT id FROM information_schema.processlist WHERE command <> 'Sleep' AND id <> connection_id()"
        for (thread,) in self.mysql.run(running):
            with contextlib.suppress(Exception):  # It has ended meanwhile.
                self.mysql.run(f"KILL {thread}")


def _load(lab: Lab, name: str, file: Path) -> None:
    table, in_mysql = workloads.TPCH[name], name in workloads.IN_MYSQL
    create = f"CREATE TABLE {name} ({table.definition()})"
    add_key = f"ALTER TABLE {name} ADD PRIMARY KEY ({table.key})"
    add_index = [f"CREATE INDEX {name}_index ON {name} ({table.index})"] if table.index else []
    with lab.postgres.connect() as connection, file.open("rb") as rows:
        connection.execute(f"SET search_path = {'rest' if in_mysql else 'public'}; {create}".encode())
        with connection.cursor().copy(f"COPY {name} FROM STDIN (DELIMITER '|')".encode()) as copy:
            while lines := rows.readlines(1 << 22):
                copy.write(b"".join(lines).replace(b"|\n", b"\n"))
        for statement in (add_key, *add_index, f"VACUUM (ANALYZE, FREEZE) {name}"):
            connection.execute(statement.encode())
    if in_mysql:
        fill = f"LOAD DATA INFILE '{file}' INTO TABLE {name} FIELDS TERMINATED BY '|'"
        lab.mysql.run(create, add_key, fill, *add_index, f"ANALYZE TABLE {name}")


@contextlib.contextmanager
def run_lab(scale: float = 1, tables: Sequence[str] = tuple(workloads.TPCH)) -> Iterator[Lab]:
    with servers.run_postgres(POSTGRES_OPTIONS) as postgres, servers.run_mysql(options=MYSQL_OPTIONS) as mysql:
        lab = Lab(postgres, mysql.create_database("tpch"))
        postgres.run("CREATE SCHEMA rest")
        for name in tables:
            progress(f"Loading {name} at scale {scale}")
            with tempfile.TemporaryDirectory(prefix="tufa-") as folder:
                workloads.generate_tpch(Path(folder), scale, [name])
                _load(lab, name, Path(folder, f"{name}.tbl"))
        postgres.run("CHECKPOINT")
        yield lab
