"""Runs the real binary. It needs only the standard library, since the demo uses it too."""

import contextlib
import http.client
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parent.parent
TUFA = ROOT / os.environ.get("TUFA_BUILD", "build") / "tufa"

T = TypeVar("T")


def wait_for(what: str, attempt: Callable[[], T | None], seconds: float = 60) -> T:
    """Tries until the attempt gives something true."""
    deadline = time.monotonic() + seconds
    while not (outcome := attempt()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return outcome


def verifier(password: str) -> str:
    return subprocess.check_output([TUFA, "password"], input=password, text=True).strip()


def _toml_pairs(keys: Mapping[str, object]) -> Iterator[str]:
    for key, value in keys.items():
        text = "{" + ", ".join(_toml_pairs(value)) + "}" if isinstance(value, Mapping) else json.dumps(value)
        yield f"{json.dumps(key)} = {text}"


def write_toml(path: Path, tables: Mapping[str, Mapping[str, object]]) -> None:
    with path.open("w") as file:
        for table, keys in tables.items():
            print(f"[{table}]", *_toml_pairs(keys), sep="\n", file=file)


def write_config(
    path: Path,
    sources: Mapping[str, Mapping[str, object]],
    views: Mapping[str, object] | None = None,
    users: Mapping[str, object] | None = None,
    log: Any = None,
    materialized_views: Mapping[str, object] | None = None,
    lattices: Mapping[str, object] | None = None,
    **server: object,
) -> None:
    """`server` adds keys to [server]."""
    tables: dict[str, Mapping[str, object]] = {"server": {"grpc": "127.0.0.1:0", "postgres": "127.0.0.1:0", **server}}
    tables |= {f"sources.{name}": keys for name, keys in sources.items()}
    tables |= {"views": views or {}, "users": users or {}}
    optional = {"log": log, "materialized_views": materialized_views, "lattices": lattices}
    write_toml(path, tables | {name: keys for name, keys in optional.items() if keys})


def tufa(*arguments: object, **options: Any) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([TUFA, *map(str, arguments)], capture_output=True, text=True, timeout=60, **options)


@dataclass(frozen=True)
class Gateway:
    process: "subprocess.Popen[bytes]"
    log: Path
    grpc_address: str
    port: int

    @property
    def url(self) -> str:
        return f"postgresql://anyone@127.0.0.1:{self.port}/tufa"

    @property
    def config(self) -> Path:
        """Of one from run_gateway."""
        return self.log.with_name("tufa.toml")

    @property
    def http_address(self) -> str:
        return str(re.findall(r"HTTP on ([\d.:]+)", self.log.read_text())[0])

    def admin(self, *arguments: object, **options: Any) -> "subprocess.CompletedProcess[str]":
        return tufa("admin", "--server", self.grpc_address, *arguments, **options)

    def get(self, path: str) -> tuple[int, str]:
        with contextlib.closing(http.client.HTTPConnection(self.http_address, timeout=30)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()


@contextlib.contextmanager
def run_gateway(sources: Mapping[str, Mapping[str, object]], *tables: Any, **keys: Any) -> Iterator[Gateway]:
    """It takes what write_config does."""
    with tempfile.TemporaryDirectory(prefix="tufa-") as folder:
        config = Path(folder, "tufa.toml")
        write_config(config, sources, *tables, **keys)
        with serving([TUFA, "serve", "--config", config], Path(folder, "log")) as gateway:
            yield gateway


@contextlib.contextmanager
def serving(command: list[Any], log: Path, **options: Any) -> Iterator[Gateway]:
    """Unless it is asked to stop, a gateway that exits fails the test."""
    with log.open("w") as file:
        process = subprocess.Popen(command, stderr=file, start_new_session=True, **options)

    def addresses() -> re.Match[str] | None:
        if process.poll() is not None:
            raise RuntimeError(f"the gateway did not start:\n{log.read_text()}")
        return re.search(r"gRPC on ([\d.:]+).*\n.*Postgres clients on \S+:(\d+).*\n", log.read_text())

    try:
        grpc_address, port = wait_for("the gateway", addresses).groups()
        yield Gateway(process, log, grpc_address, int(port))
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()
    if process.returncode != 0:
        raise RuntimeError(f"the gateway ended with status {process.returncode}:\n{log.read_text()[-2000:]}")
