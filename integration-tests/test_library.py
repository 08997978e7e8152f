"""The C++ example, built as a user would: against the installed libraries."""

import subprocess

from gateway import ROOT


def test_example_with_its_own_adapter_rule_and_provider(tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    for arguments in (
        ["--install", ROOT / "build", "--prefix", prefix],
        ["-S", ROOT / "examples/library", "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", build],
    ):
        subprocess.run(["cmake", *arguments], check=True)
    output = subprocess.check_output([build / "example"], text=True)

    assert "Scan math.numbers  [Numbers(math)]  rows=100 " in output
    assert "Filter" not in output
    assert [line.strip() for line in output.splitlines()[-12:]] == [
        *(f"digit={n} sum={10 * n}" for n in reversed(range(10))),
        "max=99",
        "SELECT date_cd FROM t WHERE FALSE",
    ]
