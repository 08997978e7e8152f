#!/usr/bin/python3
"""Prints a query's rows. Usage: client ADDRESS SQL [PARAMETER ...]"""

import sys

import grpc
from tufa.v1 import query_pb2, query_pb2_grpc


def values_of(column: query_pb2.ColumnValues) -> list[object]:
    """One of the lists has a value for each row."""
    values = column.strings or column.ints or column.doubles or column.bools or column.blobs or column.intervals
    return ["NULL" if column.nulls and column.nulls[row] else value for row, value in enumerate(values)]


def main(address: str, sql: str, *parameters: str) -> None:
    request = query_pb2.ExecuteRequest(sql=sql, parameters=[{"string_value": each} for each in parameters])
    with grpc.insecure_channel(address) as channel:
        for response in query_pb2_grpc.QueryServiceStub(channel).Execute(request):
            if response.HasField("schema"):
                print(*(column.name for column in response.schema.columns), sep="\t")
            for row in zip(*map(values_of, response.batch.columns), strict=True):
                print(*row, sep="\t")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except grpc.RpcError as error:  # It can come after some rows.
        sys.exit(error.details())
