"""A throwaway certificate authority."""

import subprocess
from pathlib import Path

NEW_CERTIFICATE = "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"


def _create(stem: Path, name: str, *options: object) -> tuple[Path, Path]:
    certificate, key = stem.with_suffix(".crt"), stem.with_suffix(".key")
    files = ["-out", certificate, "-keyout", key]
    command = [*NEW_CERTIFICATE.split(), "-subj", f"/CN={name}", *files, *options]
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return certificate, key


class Authority:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.certificate, self.key = _create(folder / "authority", f"authority of {folder.name}")

    def issue(self, name: str) -> tuple[Path, Path]:
        """A certificate and its key, for a host or a user of that name."""
        signer = ["-CA", self.certificate, "-CAkey", self.key]
        extensions = ["-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName=DNS:{name}"]
        return _create(self.folder / name, name, *signer, *extensions)
