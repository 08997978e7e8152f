"""The files in deploy/, as far as they can be tried with no container engine. test_clean_root.py has the rest."""

import os
import re

import psycopg
import yaml
from kubernetes.client import models

import samples
from certificates import Authority
from client_sample import run
from gateway import ROOT, TUFA, serving, tufa, verifier

DEPLOY = ROOT / "deploy"
QUERY = (ROOT / "examples/query.sql").read_text()


def serve(folder, config, hosts, **options):
    (folder / "tufa.toml").write_text(re.sub(r"0\.0\.0\.0:\d+", "127.0.0.1:0", samples.replaced(config, hosts)))
    return serving([TUFA, "serve", "--config", folder / "tufa.toml"], folder / "log", **options)


def ports_in(config):
    return sorted(map(int, re.findall(r"0\.0\.0\.0:(\d+)", config)))


def test_sample_config_works_with_its_sources_in(hosts, tmp_path):
    config = re.sub(r"^# (\[|\w+ = )", r"\1", (DEPLOY / "tufa.toml").read_text(), flags=re.M)
    (tmp_path / "tufa.toml").write_text(samples.replaced(config, hosts))
    for name in ("shop", "crm"):
        (tmp_path / f"{name}.password").write_text("\n")
    assert "1455.35" in tufa("query", "--config", tmp_path / "tufa.toml", QUERY).stdout


def test_compose(hosts, tmp_path):
    services = yaml.safe_load(run("docker-compose", "config", cwd=DEPLOY / "compose").stdout)["services"]
    for service in services.values():
        assert all((DEPLOY / volume.split(":")[0]).is_file() for volume in service["volumes"])
    config = (DEPLOY / "compose/tufa.toml").read_text()
    assert [f"127.0.0.1:{port}:{port}/tcp" for port in ports_in(config)] == services["tufa"]["ports"]
    with serve(tmp_path, config, hosts, env=os.environ | services["tufa"]["environment"]) as gateway:
        assert "1455.35" in tufa("query", "--server", gateway.grpc_address, QUERY).stdout


def check_against_model(value, kind):
    """Kubernetes's own client says which fields a thing has, and which it needs."""
    if inner := re.fullmatch(r"list\[(.*)\]|dict\(str, (.*)\)", kind):
        for item in value if inner[1] else value.values():
            check_against_model(item, inner[1] or inner[2])
    elif model := getattr(models, kind, None):
        names = {field: name for name, field in model.attribute_map.items()}
        model(**{names[field]: item for field, item in value.items()})
        for field, item in value.items():
            check_against_model(item, model.openapi_types[names[field]])
    else:
        assert kind in ("object", type(value).__name__), value


def test_kubernetes(hosts, tmp_path):
    objects = {each["kind"]: each for each in yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text())}
    for kind, each in objects.items():
        check_against_model(each, f"V1{kind}")
    (container,) = objects["Deployment"]["spec"]["template"]["spec"]["containers"]
    config = objects["ConfigMap"]["data"]["tufa.toml"]
    assert sorted(port["containerPort"] for port in container["ports"]) == ports_in(config)
    assert container["image"] == tufa("--version").stdout.strip().replace(" ", ":")

    authority = Authority(tmp_path)
    for file in authority.issue("localhost"):
        file.rename(file.with_stem("tls"))
    for name in objects["Secret"]["stringData"]:
        (tmp_path / name).write_text(verifier("secret") if name.endswith("verifier") else "\n")
    login = {"user": "ops", "password": "secret", "sslmode": "verify-ca", "sslrootcert": authority.certificate}
    with serve(tmp_path, config, hosts) as gateway, psycopg.connect(gateway.url, **login) as client:
        assert client.execute(QUERY).fetchone()[0] == "FR"
        for probe in ("livenessProbe", "readinessProbe"):
            assert gateway.get(container[probe]["httpGet"]["path"])[0] == 200
