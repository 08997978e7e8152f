"""Fetches a server once, into the user's cache, and runs it with all that it starts."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from gateway import wait_for

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "tufa")
MAVEN = ["mvn", "-q", "-B"]
DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"


def fetched(name: str, command: Callable[[Path], Sequence[Any]]) -> Path:
    """`command` is made from the folder that it is to fill."""
    folder = CACHE / name
    if not (folder / "complete").exists():
        with tempfile.TemporaryDirectory(prefix="tufa-") as scratch:  # Maven leaves notes where it runs.
            subprocess.run(command(folder), check=True, cwd=scratch)
        (folder / "complete").touch()
    return folder


@contextlib.contextmanager
def running(command: Sequence[Any], folder: str | Path, attempt: Callable[[], Any], **options: Any) -> Iterator[Any]:
    """Gives the first true thing that `attempt` does."""
    log = Path(folder, "log")
    with log.open("w") as file:
        process = subprocess.Popen(command, cwd=folder, stdout=file, stderr=file, start_new_session=True, **options)

    def answer() -> Any:
        if process.poll() is not None:
            raise RuntimeError(f"the server did not start:\n{log.read_text()[-3000:]}")
        return attempt()

    try:
        yield wait_for("the server", answer, 300)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
