"""Times EXPLAIN of joins of many tables, in Tufa and in the Postgres that holds them: `./dev bench joins`."""

import statistics
import time
from collections.abc import Callable

import psycopg

import servers
from gateway import run_gateway

WIDTH = 70
SHAPES: dict[str, Callable[[int], list[str]]] = {
    "chain": lambda n: [f"t{n - 1}.c1 = t{n}.id"],
    "star": lambda n: [f"t0.c{n} = t{n}.id"],
    "clique": lambda n: [f"t{m}.c{n} = t{n}.c{m}" for m in range(n)],
}
CASES = [("chain", 12), ("star", 9), ("clique", 7), ("star", 12), ("clique", 12), ("chain", WIDTH), ("star", WIDTH)]


def query(shape: str, count: int, source_of: Callable[[int], str]) -> str:
    tables = ", ".join(f"{source_of(n)}.t{n}" for n in range(count))
    return f"SELECT count(*) FROM {tables} WHERE {' AND '.join(c for n in range(1, count) for c in SHAPES[shape](n))}"


def milliseconds(url: str, setting: str, sql: str) -> float:
    """The median of five runs, after one that fills the catalog's cache."""
    with psycopg.connect(url, autocommit=True, prepare_threshold=None) as connection:
        connection.execute(setting.encode())
        times = []
        for _ in range(6):
            start = time.perf_counter()
            connection.execute(f"EXPLAIN {sql}".encode())
            times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def main() -> None:
    with servers.run_postgres() as postgres:
        columns = ", ".join(f"id % {c + 5} AS c{c}" for c in range(WIDTH))
        for n in range(WIDTH):
            postgres.run(
                f"CREATE TABLE t{n} AS SELECT id, {columns} FROM generate_series(1, {100 + n * 37 % 900}) id",
                f"ALTER TABLE t{n} ADD PRIMARY KEY (id)",
                f"ANALYZE t{n}",
            )
        with run_gateway({name: {"url": postgres.url} for name in "ab"}) as gateway:
            print("| Join | Postgres, ms | top_down, ms (ratio) | iterative, ms (ratio) |\n|---|---|---|---|")
            for shape, count in CASES:
                # Postgres searches exhaustively where Tufa does, and by its genetic optimizer elsewhere.
                is_exhaustive = count <= {"chain": 12, "star": 9, "clique": 7}[shape]
                peer = milliseconds(
                    postgres.url, f"SET geqo = {not is_exhaustive}", query(shape, count, lambda _: "public")
                )
                sql = query(shape, count, lambda n: "ab"[n % 2])
                ours = [
                    milliseconds(gateway.url, f"SET tufa.planner = {way}", sql) for way in ("top_down", "iterative")
                ]
                print(
                    f"| {shape} of {count}{'' if is_exhaustive else ', greedily'} | {peer:.0f} | "
                    + " | ".join(f"{t:.0f} ({t / peer:.2f})" for t in ours)
                    + " |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
