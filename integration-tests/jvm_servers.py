"""Throwaway Cassandra and OpenSearch servers on loopback."""

import contextlib
import http.client
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from fetching import DEPENDENCY_PLUGIN, MAVEN, fetched, running
from servers import free_port

QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

# Cassandra reaches into these parts of Java 17.
JAVA_INTERNALS = {
    "java.base": "java.io java.lang java.lang.module java.lang.ref java.lang.reflect java.math java.net java.nio "
    "java.util java.util.concurrent java.util.concurrent.atomic jdk.internal.loader jdk.internal.math "
    "jdk.internal.misc jdk.internal.module jdk.internal.ref jdk.internal.reflect jdk.internal.util sun.nio.ch",
    "java.management.rmi": "com.sun.jmx.remote.internal.rmi",
    "java.rmi": "sun.rmi.registry sun.rmi.server",
    "java.sql": "java.sql",
    "jdk.management": "com.sun.management.internal",
}


class Cassandra:
    def __init__(self, port, session, keyspace=None):
        self.port, self.session, self.keyspace = port, session, keyspace
        self.url = f"cassandra://cassandra:cassandra@127.0.0.1:{port}/{keyspace}"

    def run(self, *statements):
        """Returns the rows of the last one."""
        if self.keyspace and self.session.keyspace != self.keyspace:
            self.session.set_keyspace(self.keyspace)
        return [[tuple(row) for row in self.session.execute(each, timeout=60)] for each in statements][-1]

    def insert(self, table, columns, rows):
        from cassandra.concurrent import execute_concurrent_with_args

        marks = ", ".join("?" * len(rows[0]))
        statement = self.session.prepare(f"INSERT INTO {self.keyspace}.{table} ({columns}) VALUES ({marks})")
        execute_concurrent_with_args(self.session, statement, rows)

    def create_keyspace(self, name, copies=1):
        self.run(
            f"CREATE KEYSPACE {name} WITH replication = {{'class': 'SimpleStrategy', 'replication_factor': {copies}}}"
        )
        return Cassandra(self.port, self.session, name)


def _cassandra_config(port, certificate, key):
    storage_port = free_port()
    return {
        "partitioner": "org.apache.cassandra.dht.Murmur3Partitioner",
        "endpoint_snitch": "SimpleSnitch",
        "seed_provider": [
            {
                "class_name": "org.apache.cassandra.locator.SimpleSeedProvider",
                "parameters": [{"seeds": f"127.0.0.1:{storage_port}"}],
            }
        ],
        "num_tokens": 4,
        "listen_address": "127.0.0.1",
        "rpc_address": "127.0.0.1",
        "storage_port": storage_port,
        "native_transport_port": port,
        "commitlog_sync": "periodic",
        "commitlog_sync_period": "10s",
        "auto_snapshot": False,
        "write_request_timeout": "30s",
        "crypto_provider": [{"class_name": "org.apache.cassandra.security.JREProvider"}],
        "authenticator": "PasswordAuthenticator",
        "authorizer": "CassandraAuthorizer",
        "materialized_views_enabled": True,
        "dynamic_data_masking_enabled": True,
        "allow_filtering_enabled": False,
        "tombstone_failure_threshold": 2000,
        "client_encryption_options": {
            "enabled": True,
            "optional": True,
            "ssl_context_factory": {
                "class_name": "org.apache.cassandra.security.PEMBasedSslContextFactory",
                "parameters": {"private_key": key.read_text() + certificate.read_text()},
            },
        },
    }


@contextlib.contextmanager
def run_cassandra(certificate, key):
    """It asks for a password, and takes connections with TLS and without."""
    from cassandra.auth import PlainTextAuthProvider
    from cassandra.cluster import Cluster, NoHostAvailable

    pom = Path(__file__).with_name("cassandra-jars")
    copy = [*MAVEN, "-f", pom, f"{DEPENDENCY_PLUGIN}:copy-dependencies"]
    jars = fetched("cassandra", lambda to: [*copy, f"-Dtarget={to}"]) / "dependency"
    port = free_port()

    def connect():
        login = PlainTextAuthProvider("cassandra", "cassandra")
        cluster = Cluster(["127.0.0.1"], port, auth_provider=login, protocol_version=4, schema_metadata_enabled=False)
        with contextlib.suppress(NoHostAvailable):
            return cluster.connect()

    with tempfile.TemporaryDirectory(prefix="tufa-") as folder:
        Path(folder, "cassandra.yaml").write_text(json.dumps(_cassandra_config(port, certificate, key)))
        Path(folder, "logback.xml").write_text('<configuration><root level="OFF"/></configuration>')
        properties = {
            "cassandra-foreground": "yes",
            "cassandra.config": f"file://{folder}/cassandra.yaml",
            "cassandra.storagedir": folder,
            "cassandra.skip_wait_for_gossip_to_settle": 0,
            "cassandra.superuser_setup_delay_ms": 0,
            "cassandra.unsafesystem": "true",  # Schema changes are not flushed.
            "jdk.attach.allowAttachSelf": "true",
            "logback.configurationFile": f"{folder}/logback.xml",
        }
        command = ["java", "-Xmx1g", *QUICK_START, f"-javaagent:{next(jars.glob('jamm-*.jar'))}", "-cp", f"{jars}/*"]
        command += [f"-D{name}={value}" for name, value in properties.items()]
        for module, packages in JAVA_INTERNALS.items():
            command += [f"--add-opens={module}/{package}=ALL-UNNAMED" for package in packages.split()]
        with running([*command, "org.apache.cassandra.service.CassandraDaemon"], folder, connect) as session:
            try:
                yield Cassandra(port, session)
            finally:
                session.cluster.shutdown()


class OpenSearch:
    def __init__(self, port, is_elasticsearch):
        self.port, self.is_elasticsearch = port, is_elasticsearch
        self.url = f"opensearch://127.0.0.1:{port}"

    def ask(self, method, path, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            text = body if body is None or isinstance(body, str) else json.dumps(body)
            connection.request(method, path, text and text.encode(), {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = json.load(response)
        if response.status >= 300 or answer.get("errors"):
            raise RuntimeError(f"{method} {path}: {str(answer)[:2000]}")
        return answer

    def create_index(self, name, fields, documents=(), shards=2, **mapping):
        """A field is its type's name, or its whole mapping."""
        properties = {field: {"type": how} if isinstance(how, str) else how for field, how in fields.items()}
        settings = {"number_of_shards": shards, "number_of_replicas": 0, "translog.durability": "async"}
        self.ask("PUT", f"/{name}", {"settings": settings, "mappings": {"properties": properties, **mapping}})
        if documents:
            self.add(name, documents)

    def add(self, index, documents, first_id=0):
        """A document may be JSON text already."""
        lines = (
            f'{{"index": {{"_id": "{number}"}}}}\n{each if isinstance(each, str) else json.dumps(each)}\n'
            for number, each in enumerate(documents, first_id)
        )
        self.ask("POST", f"/{index}/_bulk?refresh=true", "".join(lines))


def _copy_search_server(version, home):
    """Returns its program and its Java. Maven's Elasticsearch has few modules: it is meant for testing plugins."""
    if version.startswith("elasticsearch-"):
        artifact = f"-Dartifact=org.elasticsearch.distribution.integ-test-zip:{version.replace('-', ':')}:zip"
        unpack = [*MAVEN, f"{DEPENDENCY_PLUGIN}:unpack", artifact]
        unpacked = fetched(version, lambda to: [*unpack, f"-DoutputDirectory={to}"])
        shutil.copytree(unpacked / version, home)
        return home / "bin/elasticsearch", Path(shutil.which("java")).resolve().parents[1]
    create = ["micromamba", "create", "-q", "-y", "-c", "conda-forge", f"opensearch={version}", "openjdk=21"]
    prefix = fetched(f"opensearch-{version}", lambda to: [*create, "-p", to])
    shutil.copytree(prefix / "libexec/opensearch", home)
    return home / "bin/opensearch", shutil.copytree(prefix / "lib/jvm", home / "java", ignore_dangling_symlinks=True)


@contextlib.contextmanager
def run_opensearch(version):
    server = OpenSearch(free_port(), version.startswith("elasticsearch-"))
    settings = {
        "discovery.type": "single-node",
        "network.host": "127.0.0.1",
        "http.port": server.port,
        "transport.port": free_port(),
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }

    def is_up():
        with contextlib.suppress(OSError, RuntimeError):
            return server.ask("GET", "/_cluster/health?wait_for_status=green")

    # It refuses to run as root, and another user may not be able to reach the cache.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="tufa-") as folder:
        program, java = _copy_search_server(version, home := Path(folder, "home"))
        for name in ("logs", "plugins"):
            (home / name).mkdir(exist_ok=True)
        if user:
            subprocess.run(["chown", "-R", user, folder], check=True)
        own = "ES" if server.is_elasticsearch else "OPENSEARCH"
        environment = {
            "PATH": "/usr/bin:/bin",
            f"{own}_JAVA_HOME": str(java),
            f"{own}_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Xms1g -Xmx1g",
            f"{own}_TMPDIR": folder,
        }
        command = [program, *(f"-E{name}={value}" for name, value in settings.items())]
        with running(command, folder, is_up, user=user, env=environment):
            yield server
