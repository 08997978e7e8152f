"""The TPC-H and TPC-DS workloads. Their texts and rows come from packages, when they are needed."""

import importlib.resources
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

MONEY = "numeric(15,2)"


@dataclass(frozen=True)
class Table:
    prefix: str
    columns: str  # Without the prefix. One with no type is an integer.
    key: str
    index: str = ""

    def definition(self) -> str:
        columns = [column.strip() for column in self.columns.split(";")]
        return ", ".join(f"{self.prefix}_{c if ' ' in c else c + ' integer'} NOT NULL" for c in columns)


TPCH = {
    "region": Table("r", "regionkey; name varchar(25); comment varchar(152)", "r_regionkey"),
    "nation": Table("n", "nationkey; name varchar(25); regionkey; comment varchar(152)", "n_nationkey"),
    "supplier": Table(
        "s",
        f"""suppkey; name varchar(25); address varchar(40); nationkey; phone varchar(15); acctbal {MONEY};
            comment varchar(101)""",
        "s_suppkey",
        "s_nationkey",
    ),
    "customer": Table(
        "c",
        f"""custkey; name varchar(25); address varchar(40); nationkey; phone varchar(15); acctbal {MONEY};
            mktsegment varchar(10); comment varchar(117)""",
        "c_custkey",
        "c_nationkey",
    ),
    "part": Table(
        "p",
        f"""partkey; name varchar(55); mfgr varchar(25); brand varchar(10); type varchar(25); size;
            container varchar(10); retailprice {MONEY}; comment varchar(23)""",
        "p_partkey",
    ),
    "partsupp": Table(
        "ps",
        f"partkey; suppkey; availqty; supplycost {MONEY}; comment varchar(199)",
        "ps_partkey, ps_suppkey",
        "ps_suppkey",
    ),
    "orders": Table(
        "o",
        f"""orderkey bigint; custkey; orderstatus varchar(1); totalprice {MONEY}; orderdate date;
            orderpriority varchar(15); clerk varchar(15); shippriority; comment varchar(79)""",
        "o_orderkey",
        "o_custkey",
    ),
    "lineitem": Table(
        "l",
        f"""orderkey bigint; partkey; suppkey; linenumber; quantity {MONEY}; extendedprice {MONEY}; discount {MONEY};
            tax {MONEY}; returnflag varchar(1); linestatus varchar(1); shipdate date; commitdate date;
            receiptdate date; shipinstruct varchar(25); shipmode varchar(10); comment varchar(44)""",
        "l_orderkey, l_linenumber",
        "l_partkey, l_suppkey",
    ),
}
IN_MYSQL = ("orders", "customer", "supplier", "nation")


def open_duckdb(*extensions: str) -> Any:
    """The extensions are those that PyPI's packages hold, so that DuckDB downloads nothing."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in extensions:
        folder = importlib.resources.files(f"duckdb_extension_{name}") / "extensions" / f"v{duckdb.__version__}"
        database.execute(f"LOAD '{folder}/{name}.duckdb_extension'")
    return database


def queries(suite: str, folder: Path | None = None) -> dict[str, str]:
    """By name. `suite` is tpch or tpcds."""
    if folder:
        texts = [(file.stem, file.read_text()) for file in sorted(folder.glob("*.sql"))]
        if not texts:
            sys.exit(f"{folder} has no .sql files")
    else:
        texts = open_duckdb(suite).execute(f"SELECT query_nr::text, query FROM {suite}_queries()").fetchall()
    return {f"Q{name.lstrip('0')}": text.strip().rstrip(";") for name, text in texts}


def generate_tpch(folder: Path, scale: float, tables: Iterable[str]) -> None:
    """Leaves a TABLE.tbl for each."""
    program = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([program, f"-s={scale}", f"--tables={','.join(tables)}", f"--output-dir={folder}"], check=True)


def generate_tpcds(folder: Path, scale: float) -> dict[str, str]:
    """Leaves a TABLE.csv for each table, and gives each one's columns."""
    database = open_duckdb("tpcds")
    database.execute(f"CALL dsdgen(sf = {scale})")
    tables = dict(
        database.execute("""SELECT table_name, string_agg(column_name || ' ' || data_type, ', ' ORDER BY column_index)
                            FROM duckdb_columns() WHERE NOT internal GROUP BY 1 ORDER BY 1""").fetchall()
    )
    for name in tables:
        database.execute(f"COPY {name} TO '{folder}/{name}.csv' (HEADER false)")
    return tables
