"""Reads a SELECT STREAM over the Postgres protocol, a row at a time."""

import select
import time

import psycopg

from answers import text_rows


class Follower:
    def __init__(self, url, sql, options=""):
        self.connection = psycopg.connect(url, autocommit=True, options=options)
        self.rows, self.notices, self.error, self.has_ended = [], [], None, False
        self.connection.add_notice_handler(
            lambda notice: self.notices.append(f"{notice.message_primary} {notice.message_detail or ''}".strip())
        )
        self.wire = self.connection.pgconn
        self.wire.send_query(sql.encode())
        self.wire.set_single_row_mode()
        self.wire.flush()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    def read(self, until=lambda: False, seconds=60):
        """Returns whether that came true in time."""
        deadline = time.monotonic() + seconds
        while not until() and not self.has_ended:
            if self.wire.is_busy():
                if until() or not select.select([self.wire.socket], [], [], max(deadline - time.monotonic(), 0))[0]:
                    break
                self.wire.consume_input()
                continue
            result = self.wire.get_result()
            self.has_ended = result.status != psycopg.pq.ExecStatus.SINGLE_TUPLE
            self.rows += text_rows(result)
            if result.status == psycopg.pq.ExecStatus.FATAL_ERROR:
                self.error = psycopg.errors.error_from_result(result)
        return until()

    def take(self, count):
        """All the rows since the last call, once there are that many and no more follow at once."""
        self.read(lambda: len(self.rows) >= count)
        self.read(seconds=0.15)
        taken, self.rows = self.rows, []
        assert len(taken) >= count or not self.error, self.error
        return taken

    def end(self):
        """Its error, if it has one."""
        assert self.read(lambda: self.has_ended)
        return self.error

    def hears(self, words):
        return self.read(lambda: any(words in notice for notice in self.notices))
