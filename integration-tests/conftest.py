import contextlib
import itertools

import pytest

import client_sample
import servers
from answers import Federation
from calls import generate_api
from certificates import Authority
from gateway import run_gateway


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
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("trusted"))


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    return generate_api(tmp_path_factory.mktemp("generated"))
