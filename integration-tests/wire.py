"""The Postgres protocol, message by message, for what no driver lets one send."""

import contextlib
import socket
import struct


def text(value):
    return value.encode() + b"\0"


def message(kind, body=b""):
    return kind.encode() + struct.pack("!i", len(body) + 4) + body


def counted(code, values):
    return struct.pack(f"!H{len(values)}{code}", len(values), *values)


def startup(version=3 << 16, **parameters):
    body = struct.pack("!i", version) + b"".join(text(name) + text(value) for name, value in parameters.items())
    return struct.pack("!i", len(body) + 5) + body + b"\0"


def query(sql):
    return message("Q", text(sql))


def parse(sql, name="", types=()):
    return message("P", text(name) + text(sql) + counted("I", types))


def bind(values=(), statement="", portal="", formats=(), results=()):
    laid_out = b"".join(
        struct.pack("!i", -1) if value is None else struct.pack("!i", len(value)) + value for value in values
    )
    arguments = counted("h", formats) + struct.pack("!H", len(values)) + laid_out
    return message("B", text(portal) + text(statement) + arguments + counted("h", results))


def describe(kind, name=""):
    return message("D", kind.encode() + text(name))


def execute(portal="", limit=0):
    return message("E", text(portal) + struct.pack("!i", limit))


def close(kind, name=""):
    return message("C", kind.encode() + text(name))


FLUSH, SYNC = message("H"), message("S")


def columns_in(body):
    """Whether a column is a table's is compared, but not that table's OID."""
    columns, rest = [], body[2:]
    while rest:
        name, rest = rest.split(b"\0", 1)
        table, *facts = struct.unpack("!IhIhih", rest[:18])
        columns.append((name, table != 0, *facts))
        rest = rest[18:]
    return columns


def digest(kind, body):
    """What two servers must agree on."""
    if kind in "EN":
        fields = {part[:1]: part[1:].decode() for part in body.split(b"\0")}
        return kind, fields[b"V"], fields[b"C"]
    return kind, columns_in(body) if kind == "T" else body


class Line(contextlib.AbstractContextManager):
    def __init__(self, port, first=b""):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.file = self.socket.makefile("rb")
        self.socket.sendall(first)

    def __exit__(self, *error):
        self.file.close()
        self.socket.close()

    def read_until(self, kinds):
        """Or until the server hangs up."""
        replies = []
        while not (replies and replies[-1][0] in kinds) and (head := self.file.read(5)):
            replies.append(digest(chr(head[0]), self.file.read(int.from_bytes(head[1:]) - 4)))
        return replies

    def ask(self, *messages, until="Z"):
        self.socket.sendall(b"".join(messages))
        return self.read_until(until)


def log_in(port, **parameters):
    line = Line(port, startup(user="postgres", **parameters))
    line.greeting = line.read_until("Z")
    return line
