import pytest

from client_sample import run
from gateway import ROOT, run_gateway


@pytest.mark.parametrize("language", ["python", "go", "cpp"])
def test_example_client(language, tmp_path):
    run("make", "-C", ROOT / "examples/grpc", language, f"OUT={tmp_path}")
    with run_gateway({}) as gateway:
        client = tmp_path / language / "client", gateway.grpc_address
        sql = "SELECT n, n * 1.50 AS price, nullif($1, 'é' || n) AS note FROM generate_series(1, 3000) n"
        lines = run(*client, sql, "é2").stdout.splitlines()
        assert (lines[:3], len(lines)) == (["n\tprice\tnote", "1\t1.50\té2", "2\t3.00\tNULL"], 3001)
        failed = run(*client, "SELECT 1 / (3000 - n) FROM generate_series(1, 3000) n", check=False)
        assert (failed.returncode, failed.stderr) == (1, "division by zero\n")
