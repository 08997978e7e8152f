"""Times catalog queries on 10,000 tables, in Tufa and in the Postgres that has them: `./dev bench catalog`."""

import subprocess
import time

import servers
from gateway import run_gateway

TABLES = 10_000
COMMANDS = {
    r"`\dt`": r"\dt public.*",
    r"`\d` of one table": r"\d+ public.t5000",
    "All of `information_schema.columns`": "SELECT * FROM information_schema.columns WHERE table_schema = 'public'",
    "Every key, with its definition": "SELECT conrelid::regclass, pg_get_constraintdef(oid) FROM pg_constraint",
}


def seconds(url: str, command: str) -> float:
    start = time.perf_counter()
    psql = servers.POSTGRES_PROGRAMS / "psql"
    subprocess.run([psql, "-XA", url, "-c", command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    columns = ", ".join(f"c{n} integer" for n in range(8))
    with servers.run_postgres() as postgres:
        postgres.run(
            *(f"CREATE TABLE t{n} (id int PRIMARY KEY, up int REFERENCES t{n // 2}, {columns})" for n in range(TABLES)),
            "ANALYZE pg_class, pg_attribute, pg_constraint, pg_index, pg_depend, pg_type",
        )
        with run_gateway({"public": {"url": postgres.url, "catalog_ttl": "1h"}}) as gateway:
            print(f"The first listing took {seconds(gateway.url, 'SELECT count(*) FROM pg_class'):.2f} s.\n")
            print("| Through psql | Tufa | Postgres | Ratio |\n|---|---|---|---|")
            for title, command in COMMANDS.items():
                ours, theirs = (min(seconds(url, command) for _ in range(5)) for url in (gateway.url, postgres.url))
                print(f"| {title} | {ours * 1000:.0f} ms | {theirs * 1000:.0f} ms | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
