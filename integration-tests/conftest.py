import contextlib
import itertools

import pytest

import client_sample
import servers
from answers import Federation
from calls import generate_api
from certificates import Authority
from gateway import run_gateway, wait_for

collect_ignore = ["test_clean_root.py"]  # It runs only when it is named.


def pytest_addoption(parser):
    parser.addoption("--mysqld", help="a MySQL 8 server to test with, in place of MariaDB")


def pytest_collection_modifyitems(config, items):
    """With --mysqld, the tests that never touch MySQL would only be repeated."""

    def belongs(item):
        return "mysql" in item.fixturenames if config.option.mysqld else not item.get_closest_marker("needs_conda")

    config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
    items[:] = filter(belongs, items)


@pytest.fixture(scope="session")
def postgres():
    with servers.run_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def mysql(pytestconfig):
    with servers.run_mysql(pytestconfig.option.mysqld) as server:
        yield server


numbers = itertools.count()


@pytest.fixture(scope="module")
def federation(postgres, mysql, tmp_path_factory):
    """Empty sources my, pg and lite, a gateway in front of them, and a plain Postgres with schemas of those names."""
    name = f"db{next(numbers)}"
    sources = {
        "my": mysql.create_database(name),
        "pg": postgres.create_database(name),
        "lite": servers.Sqlite(tmp_path_factory.mktemp(name) / "lite.db"),
    }
    sources["lite"].run("PRAGMA journal_mode = WAL")
    oracle = postgres.create_database(f"{name}_oracle")
    oracle.run(
        *(f"CREATE SCHEMA {source}" for source in sources),
        f"ALTER DATABASE {oracle.name} SET search_path = my, pg, lite",
    )
    with (
        run_gateway({source: {"url": database.url} for source, database in sources.items()}) as gateway,
        contextlib.closing(Federation(gateway, sources, oracle)) as federation,
    ):
        yield federation


@pytest.fixture(scope="session")
def shop_and_crm(postgres, mysql):
    """A gateway in front of the tables of client_sample."""
    sources = {"shop": mysql.create_database("store"), "crm": postgres.create_database("crm")}
    client_sample.load(**sources)
    with run_gateway({name: {"url": database.url} for name, database in sources.items()}) as gateway:
        yield gateway


@pytest.fixture
def server(shop_and_crm):
    """That gateway, taken for a Postgres."""
    return servers.Postgres(shop_and_crm.port)


@pytest.fixture(scope="module")
def stock(postgres):
    """A Postgres source with 5,000 numbers, and a view that never answers."""
    database = postgres.create_database(f"stock{next(numbers)}")
    database.run(
        "CREATE TABLE numbers (n integer PRIMARY KEY, word text)",
        "INSERT INTO numbers SELECT n, 'w' || n FROM generate_series(1, 5000) n",
        "CREATE VIEW slow AS SELECT pg_sleep(600)::text AS x",
        "CREATE VIEW endless AS SELECT generate_series(1, 2000000000) AS n",
        "ANALYZE",
    )
    busy = """SELECT pid FROM pg_stat_activity WHERE datname = current_database()
              AND state = 'active' AND application_name = 'tufa' AND query ~ 'slow|endless'"""
    database.await_busy = lambda: wait_for("the source to start", lambda: database.run(busy), 20)
    database.await_idle = lambda: wait_for("the source to stop", lambda: not database.run(busy), 20)
    return database


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("trusted"))


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    return generate_api(tmp_path_factory.mktemp("generated"))
