"""Runs clang-tidy on each source file that has not passed it in its present state.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLANG_TIDY = "clang-tidy-22"  # Debian's default, 14, also checks the system's headers, which takes twice as long.


def output_of(command: list[str]) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def fingerprint(compile_command: str, settings: bytes) -> str:
    """Of all that a verdict depends on: the settings, the flags, and every file that the compiler reads."""
    words = shlex.split(compile_command)
    output = words.index("-o")
    del words[output : output + 2]
    files = shlex.split(output_of([*words, "-M"]).decode().replace("\\\n", " "))[1:]
    digest = hashlib.sha256(settings + shlex.join(words).replace(str(ROOT), "").encode())
    for file in files:
        digest.update(Path(file).read_bytes())
    return digest.hexdigest()


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    settings = output_of([CLANG_TIDY, "--version"]).split(b"Host CPU")[0] + (ROOT / ".clang-tidy").read_bytes()

    def passes(entry: dict[str, str]) -> bool:
        verdict = cache / fingerprint(entry["command"], settings)
        if not verdict.exists():
            run = subprocess.run([CLANG_TIDY, "--quiet", "-p", build, entry["file"]], capture_output=True, text=True)
            if run.returncode != 0:
                print(run.stdout or run.stderr, flush=True)
                return False
            verdict.touch()
        return True

    entries = json.loads((build / "compile_commands.json").read_text())
    ours = [entry for entry in entries if not Path(entry["file"]).is_relative_to(build.resolve())]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(passes, ours))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} files pass")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
