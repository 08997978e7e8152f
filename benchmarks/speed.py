"""Compares Tufa with its peers, side by side on this machine, and checks every answer: `./dev bench`."""

import argparse
import contextlib
import functools
from pathlib import Path

import growth
import report
import speed_of_engine
import speed_of_files
import speed_of_geometry
import speed_of_queries
import speed_of_serving
import speed_of_spark
import speed_of_streams
import speed_of_views
from lab import run_lab
from peers import PEERS

MEASURES = {
    "start": speed_of_serving.start,
    "lookup": speed_of_serving.lookup,
    "stream": speed_of_serving.stream,
    "engine": speed_of_engine.engine,
    "planning": speed_of_queries.planning,
    "tpch": speed_of_queries.tpch,
    "delay": speed_of_queries.delay,
    "growth": growth.growth,
    "spark": speed_of_spark.spark,
    "dashboard": speed_of_views.dashboard,
}
WITHOUT_TPCH = {
    "files": speed_of_files.files,
    "windows": speed_of_streams.windows,
    "spatial": speed_of_geometry.spatial,
}
NAMES = [*MEASURES, *WITHOUT_TPCH]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"{', '.join(NAMES)}; by default all")
    parser.add_argument("--queries", type=Path, metavar="FOLDER", help="TPC-H's queries, each in a .sql file")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="those that run TPC-H")
    parser.add_argument("--no-write", action="store_true", help="leave the docs as they are")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(NAMES):
        parser.error(f"there is no measure {min(unknown)}; the measures are {', '.join(NAMES)}")
    with contextlib.ExitStack() as stack:
        lab = functools.cache(lambda: stack.enter_context(run_lab()))
        for name in options.measures or NAMES:
            finding = MEASURES[name](lab(), options) if name in MEASURES else WITHOUT_TPCH[name](options)
            print(f"\n{finding.markdown}\n", flush=True)
            if not options.no_write:
                report.write(name, finding)


if __name__ == "__main__":
    main()
