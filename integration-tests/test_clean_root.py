"""What a stranger does on a bare Debian 12. It is the committed tree that is tried."""

import json
import re
import shlex
import shutil

import pytest

import samples
from client_sample import run
from gateway import ROOT
from roots import Root
from servers import free_port

QUERY = shlex.quote((ROOT / "examples/query.sql").read_text())


@pytest.fixture(scope="module")
def new_root(tmp_path_factory):
    made = [Root.bootstrap(tmp_path_factory.mktemp("bare") / "root")]

    def make():
        made.append(made[0].copy_to(tmp_path_factory.mktemp("copy") / "root"))
        return made[-1]

    yield make
    for root in made:
        root.remove()


@pytest.fixture(scope="module")
def config():
    """And the address for gRPC that it names."""
    address = f"127.0.0.1:{free_port()}"
    with samples.run_shop_and_crm() as hosts:
        sources = "[sources]\nshop.url = 'mysql://reader@db1/shop'\ncrm.url = 'postgresql://reader@db2/crm'\n"
        yield f"[server]\ngrpc = '{address}'\n{samples.replaced(sources, hosts)}", address


def serve_and_ask(root, command, user, address, meanwhile=":"):
    script = f"""{command} & MAINPID=$!
                 for _ in $(seq 100); do tufa query --server {address} 'SELECT 1' && break; sleep 0.1; done
                 {meanwhile}
                 tufa query --server {address} {QUERY}
                 kill $MAINPID; wait $MAINPID"""
    assert " FR      |     3 | 1455.35" in root.run(script, user=user)


@pytest.fixture(scope="module")
def image(new_root):
    """Follows the Dockerfile. Gives its stages by their names, and its other instructions."""
    stages, settings = {}, {}
    for verb, rest in re.findall(r"^([A-Z]+) (.*)", (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", ""), re.M):
        if verb == "FROM":
            assert rest.startswith("debian:12")
            root = stages[rest.partition(" AS ")[2]] = new_root()
            settings = {"WORKDIR": "/", "USER": "root"}
        elif verb == "RUN":
            root.run(rest, settings["WORKDIR"], settings["USER"])
        elif (verb, rest) == ("COPY", ". ."):
            root.check_out(settings["WORKDIR"])
            shutil.rmtree(f"{root.path}{settings['WORKDIR']}/.git")
        elif verb == "COPY":
            stage, pattern, target = re.fullmatch(r"--from=(\S+) /(\S+) /(\S+)", rest).groups()
            (file,) = stages[stage].path.glob(pattern)
            shutil.copy(file, root.path / target)
        else:
            assert verb in ("CMD", "ENTRYPOINT", "EXPOSE", "USER", "WORKDIR")
            settings[verb] = rest
    return stages, settings


def test_dockerfile(image, config):
    stages, settings = image
    assert stages[""].run("id -un; ! command -v g++", user=settings["USER"]) == "tufa\n"
    (stages[""].path / "etc/tufa/tufa.toml").write_text(config[0])
    command = shlex.join(json.loads(settings["ENTRYPOINT"]) + json.loads(settings["CMD"]))
    serve_and_ask(stages[""], command, settings["USER"], config[1])


def test_package(new_root, image, config):
    """The docs' commands, but with the package that another root has built, so that this one has no compiler."""
    root, built = new_root(), image[0]["build"].path / "src/build"
    (root.path / "srv/build").mkdir()
    (package,) = built.glob("*.deb")
    shutil.copy(package, root.path / "srv/build")
    root.add_script(
        "usr/local/bin/sudo", 'user=root; [ "$1" = -u ] && user=$2 && shift 2; exec runuser -u $user -- "$@"'
    )
    root.add_script("srv/dev", 'test "$*" = package')
    install, start = samples.marked("sudo ")
    root.run(install.replace("install", "install --no-install-recommends"), "/srv")
    root.run("tufa check --config /etc/tufa/tufa.toml", user="tufa")
    root.run("! test -r /etc/tufa/tufa.toml", user="nobody")
    assert "Tokyo" in root.run("tufa query \"SET TIME ZONE 'Asia/Tokyo'; SHOW TimeZone\"")
    root.run("gzip -t /usr/share/man/man1/tufa.1.gz; test -f /usr/share/tufa/proto/tufa/v1/admin.proto")
    terms = (root.path / "usr/share/doc/tufa/copyright").read_text().split()
    libraries = re.findall(r"\blib[^ ,]+", root.run("dpkg-query -W -f '${Depends}' tufa"))
    assert [name for name in libraries if name.removesuffix("-fmt9") not in terms] == []

    (root.path / "etc/tufa/tufa.toml").write_text(config[0])
    unit = (root.path / "lib/systemd/system/tufa.service").read_text()
    (command,), reloads = (re.findall(rf"^{key}=(.*)", unit, re.M) for key in ("ExecStart", "ExecReload"))
    serve_and_ask(root, command, "tufa", config[1], "; ".join(["export MAINPID", *reloads]))

    root.run("apt-get install -y --no-install-recommends systemd man-db")
    root.run(start)
    assert root.run("systemd-analyze verify tufa.service 2>&1; systemctl is-enabled tufa") == "enabled\n"
    root.run("systemd-analyze security --offline=true --threshold=20 /lib/systemd/system/tufa.service")

    root.run("dpkg -i /srv/build/*.deb")
    assert (root.path / "etc/tufa/tufa.toml").read_text() == config[0]
    root.run("apt-get purge -y tufa")
    assert root.run("find /etc /usr -name 'tufa*'") == ""


def test_readme(new_root):
    root = new_root()
    root.check_out("/src")
    (commands,) = samples.marked("./dev test")
    demo, tests = (root.run(command, "/src") for command in commands.splitlines())
    assert " FR      |     3 | 1455.35" in demo
    assert re.search(r"^\d{4,} passed", tests, re.M)


def test_example_with_fetch_content(tmp_path):
    (commands,) = samples.marked("TUFA_GIT")
    shutil.copytree(ROOT / "examples/library", tmp_path / "project")
    commands = samples.replaced(commands, {"/tmp/": f"{tmp_path}/", "examples/library": f"{tmp_path}/project"})
    samples.check_library_example(run("bash", "-ec", commands, cwd=ROOT, timeout=3600).stdout)
