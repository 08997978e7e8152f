"""A running query, with the same handles over gRPC and over the Postgres protocol."""

import base64
import contextlib
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import grpc
import psycopg

from gateway import ROOT, Gateway

LISTS = ("bools", "ints", "doubles", "strings", "blobs", "intervals")
Rows = list[tuple[Any, ...]]


class CallError(Exception):
    def __init__(self, sqlstate: str, message: str) -> None:
        super().__init__(f"{sqlstate} {message}")
        self.sqlstate = sqlstate


def generate_api(folder: Path) -> Any:
    """The Python client that protoc generates, as the package tufa.v1."""
    plugin = "--plugin=protoc-gen-grpc=/usr/bin/grpc_python_plugin"
    protos = (ROOT / "proto").rglob("*.proto")
    subprocess.run(
        ["protoc", f"-I{ROOT}/proto", f"--python_out={folder}", f"--grpc_out={folder}", plugin, *protos], check=True
    )
    sys.path.append(str(folder))
    for module in ("admin_pb2_grpc", "query_pb2_grpc"):
        __import__(f"tufa.v1.{module}")
    return sys.modules["tufa.v1"]


def login_header(user: str, password: str | None) -> list[tuple[str, str]]:
    pair = base64.b64encode(f"{user}:{password}".encode()).decode()
    return [] if password is None else [("authorization", f"Basic {pair}")]


def rows_of(responses: Iterable[Any]) -> Rows:
    def values(column: Any) -> list[Any]:
        (held,) = (getattr(column, name) for name in LISTS if getattr(column, name))
        return [None if column.nulls and column.nulls[row] else value for row, value in enumerate(held)]

    schema, *batches, summary = responses
    found = [row for response in batches for row in zip(*map(values, response.batch.columns), strict=True)]
    assert (schema.WhichOneof("part"), summary.summary.row_count) == ("schema", len(found))
    return found


def details_of(api: Any, failure: Any) -> Any:
    status = api.query_pb2.ErrorStatus.FromString(dict(failure.trailing_metadata())["grpc-status-details-bin"])
    error = api.query_pb2.Error()
    assert status.details[0].Unpack(error)
    return error


def open_channel(gateway: Gateway) -> Any:
    """With a connection that no other shares."""
    return grpc.insecure_channel(gateway.grpc_address, [("grpc.use_local_subchannel_pool", 1)])


class GrpcCall:
    def __init__(self, api: Any, gateway: Gateway, sql: str, settings: Mapping[str, str], channel: Any = None) -> None:
        """With no channel, it has one of its own."""
        self.api = api
        self.own_channel = None if channel else open_channel(gateway)
        request = api.query_pb2.ExecuteRequest(sql=sql, settings=settings)
        self.responses = api.query_pb2_grpc.QueryServiceStub(channel or self.own_channel).Execute(request)

    def cancel(self) -> None:
        self.responses.cancel()

    def close(self) -> None:
        if self.own_channel:
            self.own_channel.close()

    def finish(self) -> Rows:
        with contextlib.closing(self):
            try:
                return rows_of(self.responses)
            except grpc.RpcError as failure:
                if self.responses.cancelled():
                    raise CallError("57014", "cancelled") from failure
                error = details_of(self.api, failure)
                raise CallError(error.sqlstate, error.message) from failure


class PostgresCall:
    def __init__(self, gateway: Gateway, sql: str, settings: Mapping[str, str]) -> None:
        options = " ".join(f"-c {name}={value}" for name, value in settings.items())
        self.connection = psycopg.connect(gateway.url, autocommit=True, options=options)
        self.connection.pgconn.send_query(sql.encode())
        self.connection.pgconn.flush()

    def cancel(self) -> None:
        self.connection.cancel()

    def close(self) -> None:
        self.connection.close()

    def finish(self) -> Rows:
        with contextlib.closing(self):
            result = self.connection.pgconn.get_result()
            assert result is not None
            if result.status == psycopg.pq.ExecStatus.FATAL_ERROR:
                error = psycopg.errors.error_from_result(result)
                raise CallError(error.sqlstate or "", str(error))
            loader = psycopg.adapt.Transformer(self.connection)
            loader.set_pgresult(result)
            return loader.load_rows(0, result.ntuples, tuple)
