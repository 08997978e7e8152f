"""Starts a gateway on the sample data, and runs joins across its sources. `./dev demo` runs this."""

import contextlib
import signal
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from gateway import TUFA, run_gateway

EXAMPLES = Path(__file__).parent


def script(name: str) -> str:
    return (EXAMPLES / f"{name}.sql").read_text()


def embedded_sources(stack: contextlib.ExitStack) -> dict[str, str]:
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tufa-"))
    for name in ("shop", "crm"):
        with contextlib.closing(sqlite3.connect(f"{folder}/{name}.db")) as database:
            database.executescript(script(name))
    return {name: f"sqlite:{folder}/{name}.db" for name in ("shop", "crm")}


def server_sources(stack: contextlib.ExitStack) -> dict[str, str]:
    import servers  # Its drivers are installed only for --servers.

    shop = stack.enter_context(servers.run_mysql()).create_database("shop")
    crm = stack.enter_context(servers.run_postgres()).create_database("crm")
    shop.run(*script("shop").split(";")[:-1])
    crm.run(script("crm"))
    return {"shop": shop.url, "crm": crm.url}


def main(uses_servers: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        urls = server_sources(stack) if uses_servers else embedded_sources(stack)
        urls["sheets"] = f"file:{EXAMPLES.resolve() / 'sheets'}"
        gateway = stack.enter_context(run_gateway({name: {"url": url} for name, url in urls.items()}))
        for sql in (script("query"), script("targets")):
            print(f"\n{sql}", flush=True)
            for statement in (f"EXPLAIN {sql}", sql):
                subprocess.run([TUFA, "query", "--server", gateway.grpc_address, statement], check=True)
                print(flush=True)
        if uses_servers:
            print(f"The gateway is up until Ctrl-C. Try:\n\n  psql {gateway.url}")
            print(f"  build/tufa admin --server {gateway.grpc_address} adapters", flush=True)
            signal.pause()


if __name__ == "__main__":
    main("--servers" in sys.argv)
