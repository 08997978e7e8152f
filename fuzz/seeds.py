"""What each fuzzer starts from, and the words that it may splice in. Its source file says how it reads an input."""

import gzip
import re
import struct
from collections.abc import Iterator

from gateway import ROOT

STATEMENTS = [
    line.encode()
    for file in sorted((ROOT / "integration-tests/sql").glob("*.sql"))
    for line in file.read_text().splitlines()
    if line and not line.startswith("--")
]
SESSIONS = [
    b"BEGIN; SAVEPOINT s; SET LOCAL TimeZone = 'Asia/Kolkata'; ROLLBACK TO s; SHOW ALL; COMMIT",
    b"BEGIN; DECLARE c SCROLL CURSOR WITH HOLD FOR TABLE orders; FETCH 1 c; COMMIT; MOVE ALL c; CLOSE c",
    b"PREPARE p(int) AS SELECT $1; EXPLAIN (ANALYZE, FORMAT JSON) EXECUTE p(1); DEALLOCATE p; DISCARD ALL",
    b"CREATE TEMP VIEW v(a) AS SELECT 1; COPY (TABLE v) TO STDOUT (FORMAT csv, HEADER, NULL 'x'); DROP VIEW v",
    b"SELECT set_config('statement_timeout', '1.5s', true), 'orders'::regclass, 'numeric(3,1)[]'::regtype",
]
QUOTED = {text for statement in STATEMENTS for text in re.findall(rb"'([^']{1,60})'", statement)}
PATTERNS = [rb"(?i)^(a|b)*?\1{2,3}[[:alpha:]-]\y(?<!x)$", b'FMDay, DDth Mon YYYY HH12:MI:SS.US AM OF "T" IYYY-IW J']
PATTERNS += [
    b"S9G999D00PR RN EEEE",
    b"%2$-*1$I %L %%",
    b"P1Y2M3DT4H5M6.5S",
    b"@ 1-2 3 4:05:06 ago",
    b"1/8/99 4:05 PM PST",
    b"SRID=4326;GEOMETRYCOLLECTION Z (POINT Z (1 2 3),MULTIPOLYGON Z (((0 0 1,1 0 1,1 1 1,0 0 1)),EMPTY))",
    b'{"type":"MultiLineString","coordinates":[[[1,2],[3,4]]]}',
    b"0104000000010000000101000000000000000000F03F0000000000000040",
]
TYPE_BYTES = [*range(36), *range(128, 164)]


def arrow() -> Iterator[bytes]:
    yield from (bytes([kind]) + text for kind in range(21) for text in (b"\0\0\x001", b"\0\0\x002024-02-29"))


def config() -> Iterator[bytes]:
    for page in sorted((ROOT / "docs").glob("*.md")):
        for example in re.findall(rb"```toml\n(.*?)```", page.read_bytes(), re.DOTALL):
            yield example.replace(b"${", b"{")
    verifier = b"SCRAM-SHA-256$4096:c2FsdA==$" + b":".join([b"A" * 43 + b"="] * 2)
    yield b"""server = {memory_limit = "1.5 GB", idle_timeout = "2min", max_clients = 3, grpc = "[::1]:1"}
sources.a = {url = "mysql://u:p%40@[::1]:1/d?ssl-mode=REQUIRED&ssl-ca=f", catalog_ttl = "1s", max_waiting = 1}
sources.b = {url = "postgresql://u@h/d?sslmode=disable", schema = "s"}
sources.c = {url = "sqlite:f.db"}
views.v = "SELECT 1"
users.u = {password = "VERIFIER", grants = {a = true, b.t = ["c"], b.s."*" = true, public.v = false}}
""".replace(b"VERIFIER", verifier)


def files() -> Iterator[bytes]:
    table = 'a,b,day\r\n"é ""x""\n","1,234.5",3/25/24 2:30 PM\n,(1e3),25 Mar 2024\nTotal,1,\n'
    texts = [table, '[{"a": [1, "\\u00e9"], "b": {"c": null}},\n{"a": [], "b": 1.5e3, "c": "2024-03-25T01:02:03Z"}]']
    texts += [file.read_text() for file in sorted((ROOT / "examples/sheets").iterdir())]
    contents = [text.encode(encoding) for text in texts for encoding in ("utf-8", "utf-16", "cp1252")]
    return (bytes([choice]) + each for choice in (0, 1, 98, 99) for each in [*contents, gzip.compress(contents[0])])


def functions() -> Iterator[bytes]:
    for number in range(1500):
        for arguments in ([b"abc 12", PATTERNS[number % len(PATTERNS)], b"g"], [b"%d?" % number, b"?", b"!"]):
            yield struct.pack("<H", number) + b"\n".join(arguments)


def literals() -> Iterator[bytes]:
    return (bytes([kind]) + text for kind in TYPE_BYTES for text in [*QUOTED, *PATTERNS])


def source_values() -> Iterator[bytes]:
    numeric = struct.pack("!6h", 2, 0, 0, 2, 1, 5000)
    values = [
        *(bytes(size) for size in (1, 2, 4, 8, 16)),
        numeric,
        b'\1{"a":[1.0]}',
        b"2024-02-29 01:02:03.5",
        b"-1:02:03",
    ]
    values += [struct.pack("!6i", 1, 0, 0, 1, 1, len(value)) + value for value in values]
    return (bytes([sender, kind]) + value for sender in (0, 1) for kind in TYPE_BYTES for value in values)


def messages(mode: int, *each: bytes) -> bytes:
    return bytes([mode]) + b"\xfe\n".join(each)


def statements() -> Iterator[bytes]:
    """For the program wire too, but apart, since planning these would take all its time."""
    return (messages(2, b"Q" + sql + b"\0") for sql in STATEMENTS)


def wire() -> Iterator[bytes]:
    startup = b"\0\3\0\0user\0ada\0options\0-c search_path=public --DateStyle=ISO\0_pq_.x\0y\0\0"
    for mode in (0, 1):
        yield bytes([mode]) + struct.pack("!3i", 8, 80877103, len(startup) + 4) + startup + b"Q\0\0\0\5\0"
        yield bytes([mode]) + struct.pack("!4i", 16, 80877102, 1, 2)
    first = b"n,,n=,r=nonce"
    yield messages(3, b"pSCRAM-SHA-256\0" + struct.pack("!i", len(first)) + first, b"pc=biws,r=nonce,p=" + b"A" * 44)
    for oid, binary, value in ((23, 1, bytes(4)), (1007, 0, b"{1}"), (0, 0, b"a")):
        parse = b"Ps\0SELECT $1 FROM orders\0" + struct.pack("!hi", 1, oid)
        bind = b"Bp\0s\0" + struct.pack("!3hi", 1, binary, 1, len(value)) + value + struct.pack("!2h", 1, binary)
        yield messages(2, parse, b"DSs\0", bind, b"DPp\0", b"Ep\0\0\0\0\1", b"H", b"Ep\0\0\0\0\0", b"CSs\0", b"S", b"X")
    yield from (messages(2, b"Q" + sql + b"\0") for sql in SESSIONS)


TARGETS = {make.__name__: make for make in (arrow, config, files, functions, literals, source_values, statements, wire)}


def words(target: str) -> set[bytes]:
    texts = [*QUOTED, *PATTERNS] if target in ("functions", "literals") else list(TARGETS[target]())
    extremes = {str(sign * (2**bits) + step).encode() for bits in (15, 31, 63) for sign in (1, -1) for step in (-1, 0)}
    return extremes | {word for text in texts for word in re.findall(rb"[A-Za-z_]{2,30}", text)}
