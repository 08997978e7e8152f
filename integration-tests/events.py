"""The events that the tests of streams send, and how their topics are declared."""

import itertools
from datetime import UTC, datetime, timedelta

START = datetime(2024, 3, 30, 23, 40, tzinfo=UTC)
COLUMNS = {"id": "integer", "at": "timestamptz", "product": "integer", "who": "text", "amount": "numeric"}
TIMED = {"columns": COLUMNS, "event_time": "at", "lateness": "30s", "idle_timeout": "0s"}
MINUTE = "tumble(at, '1 minute')"
topics = (f"topic{number}" for number in itertools.count())


def event(seconds, **fields):
    return {"at": (START + timedelta(seconds=seconds)).isoformat(), **fields}


def shown(seconds):
    return f"{START + timedelta(seconds=seconds):%Y-%m-%d %H:%M:%S}+00"
