"""Runs each sample in the README and the docs, with this test's addresses in the place of theirs."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
import tomllib

import pytest

import samples
from answers import connect
from certificates import Authority
from client_sample import CLIENTS, run
from gateway import ROOT, TUFA, serving, tufa, verifier, write_toml

BLOCKS = [block for block in samples.all_blocks() if not block.marker]
FIRST_CONFIG = next(block.text for block in BLOCKS if (block.page, block.language) == ("running.md", "toml"))
ANY_PORTS = [f"--{listener}=127.0.0.1:0" for listener in ("grpc", "postgres", "http")]


def each_block(*languages):
    def case(block):
        return pytest.param(block, id=str(block), marks=[pytest.mark.needs_conda] * ("grpcurl" in block.text))

    return pytest.mark.parametrize("block", [case(block) for block in BLOCKS if block.language in languages])


class Desk:
    """A folder like the checkout, with the config of running.md, and a gateway on that."""

    def __init__(self, folder, hosts, stack):
        self.folder, self.names, self.stack = folder, dict(hosts), stack
        self.environment = os.environ | {"SHOP_PASSWORD": "", "PATH": f"{folder}/build:{os.environ['PATH']}"}
        for name in ("examples", "proto"):
            shutil.copytree(ROOT / name, folder / name)
        (folder / "build").mkdir()
        (folder / "build/tufa").symlink_to(TUFA)
        (folder / "tufa.toml").write_text(self.local(FIRST_CONFIG))

    def local(self, text):
        return samples.replaced(text, self.names)

    def serve(self, command):
        options = {"cwd": self.folder, "env": self.environment}
        self.gateway = self.stack.enter_context(serving([*command, *ANY_PORTS], self.folder / "log", **options))
        self.names |= {"5433": str(self.gateway.port), "127.0.0.1:50051": self.gateway.grpc_address}
        self.names |= {"127.0.0.1:9464": self.gateway.http_address, "./dev build": f"{ROOT}/dev build"}

    def run(self, line):
        if " serve " in line:
            return self.serve(shlex.split(self.local(line)))
        options = {"cwd": self.folder, "env": self.environment, "stdin": subprocess.DEVNULL, "timeout": 600}
        subprocess.run(["bash", "-ec", self.local(line)], check=True, **options)


@pytest.fixture
def desk(hosts, tmp_path):
    with contextlib.ExitStack() as stack:
        made = Desk(tmp_path, hosts, stack)
        made.serve([TUFA, "serve", "--config=tufa.toml"])
        yield made


def test_every_language_is_known_here():
    assert {block.language for block in BLOCKS} == {"cpp", "go", "java", "python", "sh", "sql", "toml"}


@each_block("sh")
def test_commands(desk, block):
    """Those that read the SQLite files come after those that make them."""
    makers = [each for each in BLOCKS if each.text.startswith("sqlite3") and "sqlite:" in block.text]
    for line in "".join(each.text for each in [*makers, block]).splitlines():
        desk.run(line)


@each_block("toml")
def test_config(desk, block):
    """Each is an addition to the first."""
    Authority(desk.folder).issue("tufa")
    (desk.folder / "ops.verifier").write_text(secret := verifier("secret"))
    tables = tomllib.loads(FIRST_CONFIG)
    for name, keys in tomllib.loads(block.text.replace("SCRAM-SHA-256$4096:...", secret)).items():
        tables[name] = tables.get(name, {}) | keys
    for source in tables["sources"].values():
        source["url"] = desk.local(source["url"])
    write_toml(desk.folder / "sample.toml", tables)
    done = tufa("check", "--config", desk.folder / "sample.toml", env=desk.environment)
    assert (done.returncode, "warning" in done.stdout) == (0, False), done.stdout + done.stderr


@each_block("sql")
def test_sql(desk, block):
    with connect(desk.gateway.url) as client:
        assert client.execute(block.text).fetchall()


@each_block("python")
def test_python(desk, block):
    body = textwrap.indent(desk.local(block.text), "    ")
    program = f"import asyncio, asyncpg, psycopg, sqlalchemy\nasync def main():\n{body}\nasyncio.run(main())"
    assert ("120.00" in run(sys.executable, "-c", program).stdout) == ("print" in body)


@each_block("java")
def test_java(desk, block):
    main = f"{desk.local(block.text)} rows.next(); System.out.print(rows.getString(5));"
    program = f"import java.sql.*; class A {{ public static void main(String[] a) throws Exception {{ {main} }} }}"
    (desk.folder / "A.java").write_text(program)
    assert run("java", "-cp", "/usr/share/java/postgresql.jar", desk.folder / "A.java").stdout == "120.00"


@each_block("go")
def test_go(desk, block):
    imports = 'import ("context"; "fmt"; "github.com/jackc/pgx/v5")'
    main = f"ctx := context.Background()\n{desk.local(block.text)}\nfmt.Print(rows.Next(), err)"
    (desk.folder / "main.go").write_text(f"package main\n{imports}\nfunc main() {{\n{main}\n}}")
    assert run("go", "run", desk.folder / "main.go", cwd=CLIENTS / "pgx").stdout == "true <nil>"


@each_block("cpp")
def test_cpp_is_an_excerpt_of_code_that_is_built(block):
    files = [ROOT / "examples/library/main.cc", *(ROOT / "server/catalog").glob("*.cc")]
    assert any(block.text.strip() in file.read_text() for file in files)
