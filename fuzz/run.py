"""Runs fuzzers: `./dev fuzz [NAME ...] [--minutes N]`. It fails if any finds a fault."""

import argparse
import hashlib
import subprocess
import sys

import seeds
import smith
from gateway import TUFA


def run_libfuzzer(target: str, seconds: int) -> bool:
    """The corpus stays in the build folder, so each run goes on from the last."""
    stem = TUFA.parent / "fuzz" / target
    program = stem.with_name("wire") if target == "statements" else stem
    corpus, dictionary, log = (stem.with_suffix(suffix) for suffix in (".corpus", ".dict", ".log"))
    if not corpus.exists():
        corpus.mkdir()
        for seed in seeds.TARGETS[target]():
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    dictionary.write_bytes(b"".join(b'"%s"\n' % word for word in sorted(seeds.words(target))))
    options = f"-max_total_time={seconds} -timeout=20 -max_len=2048 -rss_limit_mb=4000"
    options += f" -dict={dictionary} -artifact_prefix={stem}."
    with log.open("w") as file:
        is_clean = subprocess.run([program, corpus, *options.split()], stderr=file).returncode == 0
    print(target, *log.read_text(errors="replace").splitlines()[-1 if is_clean else -60 :], sep="\n  ", flush=True)
    return is_clean


def main() -> int:
    names = [*seeds.TARGETS, "sqlsmith"]
    parser = argparse.ArgumentParser(prog="./dev fuzz")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(names)}; the default is all")
    parser.add_argument("--minutes", type=float, default=10, help="for each; the default is 10")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"there is no fuzzer {unknown.pop()}")
    seconds = max(1, int(arguments.minutes * 60))
    verdicts = [
        smith.run(seconds) if name == "sqlsmith" else run_libfuzzer(name, seconds) for name in arguments.names or names
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
