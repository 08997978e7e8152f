"""A relay on loopback that makes each round trip to a server take longer, without slowing a stream."""

import contextlib
import multiprocessing
import queue
import socket
import threading
import time
from collections.abc import Iterator


def _carry(source: socket.socket, sink: socket.socket, delay: float) -> None:
    in_flight: queue.Queue[tuple[float, bytes]] = queue.Queue(maxsize=64)

    def deliver() -> None:
        with contextlib.suppress(OSError):
            while (parcel := in_flight.get())[1]:
                time.sleep(max(0, parcel[0] - time.monotonic()))
                sink.sendall(parcel[1])
            sink.shutdown(socket.SHUT_WR)

    threading.Thread(target=deliver).start()
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 18):
            in_flight.put((time.monotonic() + delay, data))
    in_flight.put((0, b""))


def _relay(listener: socket.socket, port: int, delay: float) -> None:
    while True:
        ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
        for source, sink in (ends, ends[::-1]):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_carry, args=(source, sink, delay / 2)).start()


@contextlib.contextmanager
def delayed(port: int, round_trip_seconds: float) -> Iterator[int]:
    """Gives the relay's port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.Process(target=_relay, args=(listener, port, round_trip_seconds))
        process.start()
        try:
            yield listener.getsockname()[1]
        finally:
            process.kill()
