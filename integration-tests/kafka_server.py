"""Throwaway Kafka brokers on loopback."""

import contextlib
import json
import socket
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from fetching import DEPENDENCY_PLUGIN, MAVEN, fetched, running
from gateway import wait_for
from servers import free_port

USER, PASSWORD = "reader", "s3cret"


class Kafka:
    def __init__(self, folder: Path, java: list[str]) -> None:
        self.folder, self.java = folder, java
        self.port, self.secure_port = free_port(), free_port()
        self.config: dict[str, object] = {}
        self.url = f"kafka://127.0.0.1:{self.port}"
        self.process = contextlib.ExitStack()

    def options(self, **more: object) -> dict[str, object]:
        """For a client."""
        return {"bootstrap.servers": f"127.0.0.1:{self.port}", "log_level": 0, **more}

    @contextlib.contextmanager
    def running(self, config: dict[str, object]) -> Iterator["Kafka"]:
        self.config = {**config, "log.dirs": self.folder / "data"}
        (self.folder / "config").write_text("".join(f"{key}={value}\n" for key, value in self.config.items()))
        storage = ["kafka.tools.StorageTool", "format", "-t", "dHVmYS10ZXN0LWNsdXN0ZQ", "-c", "config"]
        subprocess.run([*self.java, *storage], cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        try:
            self.start()
            yield self
        finally:
            self.crash()

    def with_second_broker(self, folder: Path) -> contextlib.AbstractContextManager["Kafka"]:
        """Its id is 2, and this one's is 1."""
        second = Kafka(folder, self.java)
        listener = f"PLAINTEXT://127.0.0.1:{second.port}"
        own = {"process.roles": "broker", "node.id": 2, "listeners": listener, "advertised.listeners": listener}
        return second.running({**self.config, **own})

    def start(self) -> None:
        def listens() -> bool:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return True
            return False

        self.process.enter_context(running([*self.java, "kafka.Kafka", "config"], self.folder, listens))
        self.admin = AdminClient(self.options())
        self.producer = Producer(self.options(**{"enable.idempotence": True, "linger.ms": 1}))
        self.admin.list_topics(timeout=120)

    def crash(self) -> None:
        self.process.close()

    def create_topic(self, name: str, partitions: int = 1) -> None:
        self.admin.create_topics([NewTopic(name, partitions, 1)])[name].result()
        self._await_leaders(name, partitions)

    def create_replicated_topic(self, name: str, brokers: list[list[int]]) -> None:
        """With those of each partition, the leader first."""
        self.admin.create_topics([NewTopic(name, len(brokers), replica_assignment=brokers)])[name].result()
        self._await_leaders(name, len(brokers))

    def grow_topic(self, name: str, partitions: int) -> None:
        self.admin.create_partitions([NewPartitions(name, partitions)])[name].result()
        self._await_leaders(name, partitions)

    def _await_leaders(self, name: str, count: int) -> None:
        def has_all() -> bool:
            partitions = self.producer.list_topics(name, timeout=60).topics[name].partitions.values()
            return len([each for each in partitions if each.leader >= 0]) == count

        wait_for("the partitions", has_all)

    def send(self, topic: str, messages: Iterable[Any], partition: int = 0, **more: Any) -> None:
        """A message that is not bytes or None goes as JSON."""
        failures: list[object] = []
        for each in messages:
            value = each if each is None or isinstance(each, bytes) else json.dumps(each).encode()
            self.producer.produce(
                topic, value, partition=partition, on_delivery=lambda e, _: failures.append(e), **more
            )
        if self.producer.flush(120) or any(failures):
            raise RuntimeError(f"messages were not sent: {set(map(str, failures))}")

    def expire(self, topic: str, partition: int, before: int) -> None:
        offsets = {"partitions": [{"topic": topic, "partition": partition, "offset": before}], "version": 1}
        (self.folder / "offsets").write_text(json.dumps(offsets))
        command = [*self.java, "org.apache.kafka.tools.DeleteRecordsCommand", "--offset-json-file=offsets"]
        subprocess.run([*command, f"--bootstrap-server=127.0.0.1:{self.port}"], cwd=self.folder, check=True)


def _config(server: Kafka, key_store: Path | None) -> dict[str, object]:
    controller = f"127.0.0.1:{free_port()}"
    listeners = f"PLAINTEXT://127.0.0.1:{server.port}"
    secure = {}
    if key_store:
        listeners += f",SASL_SSL://localhost:{server.secure_port}"
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        secure = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": key_store,
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
        }
    return {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@{controller}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"{listeners},CONTROLLER://{controller}",
        "advertised.listeners": listeners,
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
        "log.retention.ms": -1,
        "auto.create.topics.enable": "false",
        "broker.session.timeout.ms": 3000,  # After a crash it waits for its own last session to end.
        "broker.heartbeat.interval.ms": 500,
        "transaction.state.log.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        **secure,
    }


@contextlib.contextmanager
def run_kafka(identity: tuple[Path, Path] | None = None) -> Iterator[Kafka]:
    """With a certificate and its key, it also has a port for TLS, where it asks for a password."""
    copy = [*MAVEN, "-f", Path(__file__).with_name("kafka-jars"), f"{DEPENDENCY_PLUGIN}:copy-dependencies"]
    jars = fetched("kafka", lambda to: [*copy, f"-Dtarget={to}"]) / "dependency"
    with tempfile.TemporaryDirectory(prefix="tufa-") as name:
        folder = Path(name)
        server = Kafka(folder, ["java", "-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{jars}/*"])
        (key_store := folder / "keys").write_text("".join(each.read_text() for each in identity or ()))
        with server.running(_config(server, key_store if identity else None)):
            yield server
