"""Many clients, with random cancels and source restarts: `./dev bench soak [MINUTES]`. It fails on a wrong answer."""

import collections
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import servers
from calls import CallError, GrpcCall, PostgresCall, Rows, generate_api, open_channel
from gateway import Gateway, run_gateway

CLIENTS = 64
ROWS = 5000
SECONDS_BETWEEN_RESTARTS = 30
EXCUSED = ("08", "HV000", "57")  # What a restart or a cancel may lead to.


def draw_query(dice: random.Random) -> tuple[str, Rows]:
    """With its answer. Each table holds n and n % 10, for n from 1 to ROWS."""
    first, second = dice.sample(["my.numbers", "pg.numbers"], 2)
    n = dice.randint(1, ROWS)
    joined = f"{first} a JOIN {second} b USING (n) WHERE n <= {n}"
    choices: list[tuple[str, Rows]] = [
        (f"SELECT digit FROM {first} WHERE n = {n}", [(n % 10,)]),
        (f"SELECT count(*), sum(n) FROM {joined}", [(n, n * (n + 1) // 2)]),
        (f"SELECT count(DISTINCT md5(n::text)) FROM {joined}", [(n,)]),
        (f"SELECT n FROM {first} WHERE n <= {n} ORDER BY n LIMIT 200", [(i + 1,) for i in range(min(n, 200))]),
        (f"SELECT max(r) FROM (SELECT rank() OVER (ORDER BY n) AS r FROM {joined}) w", [(n,)]),
    ]
    return dice.choice(choices)


def keep_asking(api: Any, gateway: Gateway, seed: int, until: float) -> collections.Counter[str]:
    dice, outcomes = random.Random(seed), collections.Counter[str]()
    channel = open_channel(gateway)  # Python's client leaves some connections open if each call closes a channel.
    while time.monotonic() < until:
        sql, answer = draw_query(dice)
        settings = {"tufa.pushdown": dice.choice(["on", "on", "off"])}
        call: GrpcCall | PostgresCall
        call = GrpcCall(api, gateway, sql, settings, channel) if seed % 2 else PostgresCall(gateway, sql, settings)
        if dice.random() < 0.1:
            time.sleep(dice.random() / 20)
            call.cancel()
        try:
            outcome = "right" if call.finish() == answer else f"WRONG: {sql}"
        except CallError as error:
            outcome = error.sqlstate if error.sqlstate.startswith(EXCUSED) else f"WRONG: {sql}: {error}"
        outcomes[outcome] += 1
    return outcomes


def usage(gateway: Gateway) -> str:
    process = Path(f"/proc/{gateway.process.pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    megabytes = int(status["VmRSS"].split()[0]) // 1024
    return f"{megabytes} | {status['Threads'].strip()} | {len(list((process / 'fd').iterdir()))}"


def main(minutes: float) -> int:
    with tempfile.TemporaryDirectory() as folder, servers.run_mysql() as mysql, servers.run_postgres() as postgres:
        api = generate_api(Path(folder))
        sources = {"my": mysql.create_database("soak"), "pg": postgres.create_database("soak")}
        for source in sources.values():
            source.run("CREATE TABLE numbers (n integer PRIMARY KEY, digit integer)")
            source.insert("numbers", [(n, n % 10) for n in range(1, ROWS + 1)])
        urls = {name: {"url": source.url} for name, source in sources.items()}
        with run_gateway(urls) as gateway, ThreadPoolExecutor(CLIENTS) as pool:
            start, dice = time.monotonic(), random.Random(0)
            until = start + minutes * 60
            clients = [pool.submit(keep_asking, api, gateway, seed, until) for seed in range(CLIENTS)]
            print(f"| Second | MB | Threads | Descriptors |\n|---|---|---|---|\n| 0 | {usage(gateway)} |")
            while time.monotonic() + SECONDS_BETWEEN_RESTARTS < until:
                time.sleep(SECONDS_BETWEEN_RESTARTS)
                print(f"| {time.monotonic() - start:.0f} | {usage(gateway)} |", flush=True)
                dice.choice([mysql, postgres]).restart()
            outcomes = sum((client.result() for client in clients), collections.Counter[str]())
            print(f"| after | {usage(gateway)} |\n")
    for outcome, count in outcomes.most_common():
        print(f"{count:9} {outcome}")
    return int(any(outcome.startswith("WRONG") for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else 20))
