"""The C++ example, built as the docs say: against the installed libraries."""

import samples
from client_sample import run
from gateway import ROOT


def test_example_with_its_own_adapter_rule_and_provider(tmp_path):
    (commands,) = samples.marked("--prefix")
    commands = commands.replace("/tmp/", f"{tmp_path}/")
    samples.check_library_example(run("bash", "-ec", commands, cwd=ROOT).stdout)
    assert run(tmp_path / "tufa/bin/tufa", "--version").stdout.startswith("tufa ")
