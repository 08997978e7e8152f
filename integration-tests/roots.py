"""Bare Debian 12 systems in folders. Commands run in them with mounts and processes of their own, on this network."""

import os
import shutil
import subprocess
from pathlib import Path

from gateway import ROOT

COMPILER_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "tufa/roots-ccache")
# What it takes to reach the same package mirrors as this machine does.
NETWORK_FILES = ("etc/hosts", "etc/resolv.conf", "usr/local/share/ca-certificates")
NETWORK_VARIABLES = ("GOPROXY", "http_proxy", "https_proxy", "no_proxy")
ENTER = """mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; mount --bind "$1" "$0/var/cache/ccache"
           shift; chroot "$@" & wait $!"""


class Root:
    def __init__(self, path):
        self.path = path

    @staticmethod
    def bootstrap(path):
        subprocess.run(["debootstrap", "--variant=minbase", "bookworm", path], check=True, stdout=subprocess.DEVNULL)
        for name in NETWORK_FILES:
            if Path("/", name).exists():
                subprocess.run(["cp", "-rL", "--parents", name, path], cwd="/", check=True)
        for folder in (path / "var/cache/ccache", COMPILER_CACHE):
            folder.mkdir(parents=True, exist_ok=True)
        root = Root(path)
        root.add_script("usr/sbin/policy-rc.d", "exit 101")  # As in Debian's images: no package starts a server.
        return root

    def add_script(self, name, command):
        (self.path / name).write_text(f"#!/bin/sh\n{command}\n")
        (self.path / name).chmod(0o755)

    def copy_to(self, path):
        subprocess.run(["cp", "-a", self.path, path], check=True)
        return Root(path)

    def remove(self):
        shutil.rmtree(self.path)

    def check_out(self, folder):
        subprocess.run(["git", "clone", "-q", ROOT, self.path / folder.lstrip("/")], check=True)

    def command(self, script, folder="/", user="root"):
        variables = [f"{name}={os.environ[name]}" for name in NETWORK_VARIABLES if name in os.environ]
        variables += ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "CCACHE_DIR=/var/cache/ccache"]
        variables += ["DEBIAN_FRONTEND=noninteractive", "SYSTEMD_OFFLINE=1"]
        inside = [f"--userspec={user}", self.path, "env", "-i", "-C", folder, *variables, "bash", "-ec", script]
        return ["unshare", "--mount", "--pid", "--kill-child", "sh", "-ec", ENTER, self.path, COMPILER_CACHE, *inside]

    def run(self, script, folder="/", user="root"):
        """Returns its standard output."""
        done = subprocess.run(self.command(script, folder, user), capture_output=True, text=True, input="")
        assert done.returncode == 0, f"{script}\n{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
        return done.stdout
