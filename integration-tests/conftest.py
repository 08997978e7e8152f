import contextlib
import itertools

import pytest

import client_sample
import jvm_servers
import samples
import servers
import spark_server
from answers import Federation
from calls import generate_api
from certificates import Authority
from gateway import run_gateway, wait_for

# These run only when they are named.
collect_ignore_glob = [
    "test_cassandra.py",
    "test_clean_root.py",
    "test_five_sources.py",
    "test_kafka.py",
    "test_opensearch.py",
    "test_spark_*",
    "test_streams*",
]
pytest.register_assert_rewrite("contract", "probes")


def pytest_addoption(parser):
    parser.addoption("--mysqld", help="a MySQL 8 server to test with, in place of MariaDB")
    parser.addoption("--opensearch", default="3.5", help="a version of OpenSearch, or elasticsearch-7.17.25")
    parser.addoption("--spark-workers", type=int, default=0, help="so many, under a standalone master")
    parser.addoption("--jdbc-drivers", default=spark_server.DRIVERS, help="Spark's class path for them")


def pytest_collection_modifyitems(config, items):
    """With --mysqld, the tests that never touch MySQL would only be repeated."""

    def belongs(item):
        if any(config.option.opensearch.startswith(mark.args) for mark in item.iter_markers("not_on")):
            return False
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
def federate(postgres):
    """Puts a gateway in front of some sources, and makes a plain Postgres with schemas of their names."""
    with contextlib.ExitStack() as stack:

        def start(sources, views=None, **more_keys):
            oracle = postgres.create_database(f"oracle{next(numbers)}")
            oracle.run(
                *(f"CREATE SCHEMA {source}" for source in sources),
                f"ALTER DATABASE {oracle.name} SET search_path = {', '.join(sources)}",
            )
            config = {name: {"url": source.url, **more_keys.get(name, {})} for name, source in sources.items()}
            gateway = stack.enter_context(run_gateway(config, views))
            return stack.enter_context(contextlib.closing(Federation(gateway, sources, oracle)))

        yield start


@pytest.fixture(scope="module")
def federation(federate, postgres, mysql, tmp_path_factory):
    """With the empty sources my, pg and lite."""
    name = f"db{next(numbers)}"
    lite = servers.Sqlite(tmp_path_factory.mktemp(name) / "lite.db")
    lite.run("PRAGMA journal_mode = WAL")
    return federate({"my": mysql.create_database(name), "pg": postgres.create_database(name), "lite": lite})


@pytest.fixture(scope="session")
def cassandra(tmp_path_factory):
    authority = Authority(tmp_path_factory.mktemp("cassandra"))
    with jvm_servers.run_cassandra(*authority.issue("localhost")) as server:
        server.authority = authority
        yield server


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    from kafka_server import run_kafka

    authority = Authority(tmp_path_factory.mktemp("kafka"))
    with run_kafka(authority.issue("localhost")) as server:
        server.authority = authority
        yield server


@pytest.fixture(scope="session")
def opensearch(pytestconfig):
    with jvm_servers.run_opensearch(pytestconfig.option.opensearch) as server:
        yield server


@pytest.fixture(scope="session")
def spark(pytestconfig):
    with spark_server.run_spark(pytestconfig.option.spark_workers, drivers=pytestconfig.option.jdbc_drivers) as server:
        yield server


@pytest.fixture(scope="module")
def hosts(mysql, pytestconfig):
    """Servers for the hosts that the docs and the deployment files name."""
    with samples.run_shop_and_crm(pytestconfig.option.mysqld) as addresses:
        yield addresses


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
