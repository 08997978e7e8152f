"""Throwaway database servers on loopback, each in a temporary folder."""

import contextlib
import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg
import pymysql

from gateway import wait_for

POSTGRES_PROGRAMS = Path("/usr/lib/postgresql/15/bin")
UNPRIVILEGED = "postgres" if os.geteuid() == 0 else None  # It and PgBouncer refuse to run as root.


class Database:
    url: str
    restart: Callable[[], None]  # Of one that run_postgres or run_mysql gave: a crash, then a start.

    def connect(self) -> Any:
        raise NotImplementedError

    def run(self, *statements: str) -> list[tuple[Any, ...]]:
        """Returns the rows of the last one."""
        with contextlib.closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def insert(self, table: str, rows: list[tuple[Any, ...]]) -> None:
        marks = ", ".join(["?" if isinstance(self, Sqlite) else "%s"] * len(rows[0]))
        with contextlib.closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute("BEGIN")
            cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
            cursor.execute("COMMIT")


@dataclass
class Postgres(Database):
    port: int
    name: str = "postgres"

    def __post_init__(self) -> None:
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/{self.name}"

    def connect(self) -> "psycopg.Connection[Any]":
        return psycopg.connect(self.url, autocommit=True, client_encoding="UTF8")

    def create_database(self, name: str, options: str = "") -> "Postgres":
        self.run(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return Postgres(self.port, name)


@dataclass
class MySql(Database):
    port: int
    flavor: str
    name: str = "mysql"

    def __post_init__(self) -> None:
        self.url = f"mysql://root@127.0.0.1:{self.port}/{self.name}"

    def connect(self) -> Any:
        return pymysql.connect(
            host="127.0.0.1", port=self.port, user="root", database=self.name, charset="utf8mb4", autocommit=True
        )

    def create_database(self, name: str) -> "MySql":
        self.run(f"CREATE DATABASE {name}")
        return MySql(self.port, self.flavor, name)


@dataclass
class Sqlite(Database):
    path: Path

    def __post_init__(self) -> None:
        self.url = f"sqlite:{self.path}"

    def connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, isolation_level=None)


def free_port() -> int:
    """Below those that the system hands out, so that no client's socket takes it while its server is down."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_768)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


@contextlib.contextmanager
def _server(
    set_up: Callable[[str], list[str]], serve: Callable[[str], list[str]], database: Database, user: str | None = None
) -> Iterator[None]:
    """Both commands are made from the name of the server's folder."""
    with tempfile.TemporaryDirectory(prefix="tufa-") as folder, Path(folder, "log").open("w+") as log:
        if user:
            shutil.chown(folder, user)
        options: dict[str, Any] = {"user": user, "cwd": folder, "stdout": log, "stderr": log, "start_new_session": True}

        def failure() -> RuntimeError:
            return RuntimeError(f"{database.url} did not start:\n{Path(log.name).read_text()[-2000:]}")

        def is_up() -> bool:
            if process.poll() is not None:
                raise failure()
            with contextlib.suppress(psycopg.OperationalError, pymysql.OperationalError):
                return bool(database.run("SELECT 1"))
            return False

        if subprocess.run(set_up(folder), **options).returncode != 0:
            raise failure()
        process = subprocess.Popen(serve(folder), **options)

        def crash() -> None:
            # Postgres has to stop its children. Nothing here is worth a clean shutdown.
            process.send_signal(signal.SIGQUIT if serve(folder)[0].endswith("/postgres") else signal.SIGKILL)
            process.wait()

        def restart() -> None:
            nonlocal process
            crash()
            process = subprocess.Popen(serve(folder), **options)
            wait_for(database.url, is_up)

        database.restart = restart
        try:
            wait_for(database.url, is_up)
            yield
        finally:
            crash()


@contextlib.contextmanager
def _postgres(server: Postgres, make_data: str, options: str = "") -> Iterator[Postgres]:
    settings = f"-h 127.0.0.1 -p {server.port} -F --timezone=UTC --jit=off {options}"
    with _server(
        lambda folder: f"{POSTGRES_PROGRAMS}/{make_data} --no-sync -D {folder}/data".split(),
        lambda folder: f"{POSTGRES_PROGRAMS}/postgres -D {folder}/data -k {folder} {settings}".split(),
        server,
        user=UNPRIVILEGED,
    ):
        yield server


def run_postgres(options: str = "") -> contextlib.AbstractContextManager[Postgres]:
    """With Tufa's own rules for text and time, so that it can be the oracle: byte order, Unicode case, UTC."""
    make_data = "initdb -U postgres -A trust --encoding=UTF8 --locale=C --lc-ctype=C.UTF-8"
    return _postgres(Postgres(free_port()), make_data, options)


def run_replica(primary: Postgres) -> contextlib.AbstractContextManager[Postgres]:
    copy = f"pg_basebackup -d {primary.url} --checkpoint=fast --write-recovery-conf"
    return _postgres(Postgres(free_port(), primary.name), copy)


@contextlib.contextmanager
def run_pgbouncer(behind: Postgres) -> Iterator[Postgres]:
    """In transaction mode, with one connection to the server for all clients."""
    front = Postgres(free_port(), behind.name)

    def set_up(folder: str) -> list[str]:
        Path(folder, "ini").write_text(
            f"[databases]\n{behind.name} = host=127.0.0.1 port={behind.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {front.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        return ["true"]

    with _server(set_up, lambda _: ["/usr/sbin/pgbouncer", "ini"], front, user=UNPRIVILEGED):
        yield front


@contextlib.contextmanager
def run_mysql(mysqld: str | None = None, port: int | None = None, options: str = "") -> Iterator[MySql]:
    """MariaDB, or else the MySQL server at the given path."""
    server = MySql(port or free_port(), "mysql" if mysqld else "mariadb")
    settings = f"--port={server.port} --bind-address=127.0.0.1 --character-set-server=utf8mb4 --skip-log-bin"
    # A commit is written but not synced, so it outlives a crash of the server.
    settings += f" --innodb-flush-log-at-trx-commit=2 {options}" + (" --mysqlx=OFF" if mysqld else "")

    def basics(folder: str) -> list[str]:
        # A server that starts deletes all temporary tables in its tmpdir, whoever made them.
        places = [f"--datadir={folder}/data", f"--tmpdir={folder}"]
        return ["--no-defaults", *places, *(["--user=root"] if os.geteuid() == 0 else [])]

    def set_up(folder: str) -> list[str]:
        if mysqld:
            return [mysqld, *basics(folder), "--initialize-insecure"]
        return ["mariadb-install-db", *basics(folder), "--force", "--auth-root-authentication-method=normal"]

    def serve(folder: str) -> list[str]:
        return [mysqld or "/usr/sbin/mariadbd", *basics(folder), f"--socket={folder}/socket", *settings.split()]

    with _server(set_up, serve, server):
        yield server
