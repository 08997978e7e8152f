"""What has been released stays: released/surface.txt has a line for each thing that a program may rely on."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2

from answers import connect, rows
from certificates import Authority
from gateway import ROOT, run_gateway, tufa, verifier

RELEASED = Path(__file__).with_name("released")
PLACES_OF_KEYS = {
    "": "",
    "server": "[server]",
    "server.tls": "[server.tls]",
    "log": "[log]",
    "sources.NAME": "[sources.a]",
    "materialized_views.NAME": "[materialized_views.a]",
    "lattices.NAME": "[lattices.a]",
    "users.NAME": "[users.a]",
}


def api_surface(protos):
    command = ["protoc", f"-I{protos}", "--descriptor_set_out=/dev/stdout", *protos.rglob("*.proto")]
    field_kind = descriptor_pb2.FieldDescriptorProto

    def of_scope(scope, messages, enums):
        for enum in enums:
            yield from (f"enum {scope}.{enum.name} {value.name} = {value.number}" for value in enum.value)
        for message in messages:
            name = f"{scope}.{message.name}"
            yield f"message {name}"
            for field in message.field:
                kind = field.type_name[1:] or field_kind.Type.Name(field.type)[5:].lower()
                many = "repeated " * (field.label == field_kind.LABEL_REPEATED)
                group = f" in {message.oneof_decl[field.oneof_index].name}" if field.HasField("oneof_index") else ""
                yield f"field {name}.{field.name} = {field.number}: {many}{kind}{group}"
            yield from of_scope(name, message.nested_type, message.enum_type)

    for file in descriptor_pb2.FileDescriptorSet.FromString(subprocess.check_output(command)).file:
        yield from (f"{line} ({file.name})" for line in of_scope(file.package, file.message_type, file.enum_type))
        for service in file.service:
            for call in service.method:
                request, response = "stream " * call.client_streaming, "stream " * call.server_streaming
                sides = f"({request}{call.input_type[1:]}) returns ({response}{call.output_type[1:]})"
                yield f"rpc {file.package}.{service.name}.{call.name}{sides}"


def command_surface(*words):
    """A flag that became required would be another line."""
    options, _, commands = tufa(*words, "--help").stdout.partition("Subcommands:")
    command = " ".join(["tufa", *words])
    yield f"command {command}"
    for flag, value, required in re.findall(
        r"^  (?:-h,)?(--[\w-]+)( [A-Z]{2}\S*)?(?: \.\.\.)?( REQUIRED)?", options, re.M
    ):
        choices = re.findall(r"\w+", value.partition("{")[2]) or ["VALUE" if value else ""]
        yield from (f"flag {command} {flag} {choice}".rstrip() + required.lower() for choice in choices)
    for name in re.findall(r"^  ([\w-]+)  ", commands, re.M):
        yield from command_surface(*words, name)


def key_surface(folder):
    """From the hint that an unknown key gets."""
    for place, heading in PLACES_OF_KEYS.items():
        (folder / "odd.toml").write_text(f"{heading}\nzzzzzzzzzzzz = 1")
        (keys,) = re.findall(r"The keys here are (.*)\.", tufa("serve", "--config", folder / "odd.toml").stderr)
        yield from (f"key {place}.{key}".replace(" .", " ") for key in keys.split(", "))


def running_surface():
    keys = {"http": "127.0.0.1:0", "materialized_views": {"v": {"query": "TABLE t", "max_staleness": "1h"}}}
    with run_gateway({"a": {"url": "sqlite:a"}}, **keys) as gateway, connect(gateway.url) as client:
        page = gateway.get("/metrics")[1]
        for name, kind in re.findall(r"^# TYPE (\S+) (\S+)", page, re.M):
            labels = set(re.findall(rf"^{name}{{(\w+)=", page, re.M))
            yield " ".join(["metric", name, kind, *labels])
        yield from (f"setting {name}" for name, *_ in rows(client, "SHOW ALL") if name.startswith("tufa."))
        for table in ("adapters", "columns", "materialized_views", "queries", "sources", "tables"):
            for column in client.execute(f"TABLE tufa.{table} LIMIT 0").description:
                yield f"column tufa.{table}.{column.name}: type {column.type_code}"


def released():
    return set((RELEASED / "surface.txt").read_text().splitlines())


@pytest.fixture(scope="module")
def surface(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    return {*api_surface(ROOT / "proto"), *command_surface(), *key_surface(folder), *running_surface()}


def test_nothing_released_is_gone_or_changed(surface):
    assert sorted(released() - surface) == []


def test_all_that_is_new_is_recorded(surface):
    if os.environ.get("TUFA_REWRITE"):
        (RELEASED / "surface.txt").write_text("".join(f"{line}\n" for line in sorted(released() | surface)))
    assert sorted(surface - released()) == [], "TUFA_REWRITE=1 adds these"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("string sql = 1;", "string sql = 9;"),
        ("string sql = 1;", "bytes sql = 1;"),
        ("string plan = 1;", "string text = 1;"),
        ("repeated bool nulls", "bool nulls"),
        ("TYPE_RECORD = 21;", ""),
        ("(stream ExecuteResponse)", "(ExecuteResponse)"),
    ],
)
def test_a_break_in_the_api_would_be_seen(tmp_path, before, after):
    for file in (ROOT / "proto").rglob("*.proto"):
        (copy := tmp_path / file.relative_to(ROOT / "proto")).parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(file.read_text().replace(before, after))
    assert released() & set(api_surface(ROOT / "proto")) - set(api_surface(tmp_path))


def test_released_config_is_read_and_has_every_key(tmp_path):
    text = (RELEASED / "tufa.toml").read_text()
    Authority(tmp_path).issue("localhost")
    (tmp_path / "verifier").write_text(secret := verifier("secret"))
    (tmp_path / "tufa.toml").write_text(text)
    environment = os.environ | {"PASSWORD": "secret", "VERIFIER": secret}
    run = tufa("check", "--offline", "--config", tmp_path / "tufa.toml", env=environment)
    assert run.returncode == 0, run.stderr
    keys = [re.split("[ .]", line)[-1] for line in released() if line.startswith("key ")]
    assert [key for key in keys if not re.search(rf"\b{key}\b", text)] == []


def test_manual_names_every_command_flag_key_and_metric(surface):
    man_page = ROOT / "docs/tufa.1"
    assert subprocess.run(["mandoc", "-Tlint", "-Wwarning", man_page]).returncode == 0
    texts = {"command": man_page.read_text(), "flag": man_page.read_text().replace("\\-", "-")}
    texts["key"] = texts["metric"] = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    names = {"command": r"\w+$", "flag": r"--\S+", "key": r"\w+$", "metric": r"(?<= )\S+"}
    for line in surface:
        if (kind := line.split()[0]) in texts:
            assert re.search(names[kind], line)[0] in texts[kind], line
