"""A stand-in for Splunk's management port, written from the documentation of its REST API. No real one was at hand."""

import contextlib
import http.server
import itertools
import json
import re
import secrets
import ssl
import threading
import urllib.parse

import splunk_language

USER, PASSWORD, TOKEN = "reader", "pa&ss=1", "eyJ.token"
LAST_ROW = {"preview": False, "lastrow": True}


class CutError(Exception):
    """Among an index's events, it breaks the connection."""


class Splunk:
    """An index is a list of events, or a function that gives them. The other attributes set how it misbehaves."""

    def __init__(self, port, has_tls):
        self.port = port
        self.url = f"splunk://{USER}:{urllib.parse.quote(PASSWORD)}@127.0.0.1:{port}" + ("" if has_tls else "?tls=off")
        self.indexes, self.session_keys, self.running = {}, set(), set()
        self.searches, self.paths, self.cancelled = [], [], []
        self.logins = self.rows_sent = 0
        self.behave()

    def behave(self, version="9.4.1", previews=False, closing_line=False, after=None, then=()):
        """With `after`, only so many rows are sent, and `then` has the lines or the error that follow them."""
        self.version, self.previews, self.closing_line = version, previews, closing_line
        self.after, self.then = after, then

    def add_index(self, name, events):
        def stored(number, event):
            def spelt(value):
                return [str(each) for each in value] if isinstance(value, list) else str(value)

            fields = {field: spelt(value) for field, value in event.items() if value is not None}
            return {"_time": f"{1_700_000_000 + number}.000000", "_raw": "raw", "index": name, **fields}

        self.indexes[name] = list(itertools.starmap(stored, enumerate(events)))

    def events_for(self, search):
        for name, events in list(self.indexes.items()):
            if f'index="{name}"' in search or re.search(r'index="\w*\*', search):
                yield from events() if callable(events) else events

    def lines_for(self, rows):
        if self.previews:
            rows = list(rows)
            for shown in (rows[:1], rows):
                yield from self._numbered(shown, {"preview": True})
        if self.after is None:
            yield from self._numbered(rows, {"preview": False})
            return
        yield from ({"preview": False, "result": row} for row in itertools.islice(rows, self.after))
        for line in self.then:
            if isinstance(line, Exception):
                raise line
            yield line

    def _numbered(self, rows, common):
        held = None
        for offset, row in enumerate(rows):
            if held:
                yield held
            self.rows_sent += 1
            held = {**common, "offset": offset, "result": row}
        if held and self.closing_line:
            yield held
        yield {**(held if held and not self.closing_line else common), "lastrow": True}


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(OSError, CutError):
            super().handle()

    def answer(self, status, body):
        text = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text)

    def refuse(self, status, text):
        self.answer(status, {"messages": [{"type": "WARN" if status == 401 else "FATAL", "text": text}]})

    def do_POST(self):  # noqa: N802
        splunk, (path, _, query) = self.server.splunk, self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        form = dict(urllib.parse.parse_qsl(body or query, strict_parsing=True))
        splunk.paths.append(path)
        exports = ["/services/search/jobs/export"] + ["/services/search/v2/jobs/export"] * (splunk.version >= "9.0.2")
        if form["output_mode"] != "json" or "exec_mode" in form:
            self.refuse(400, "bad arguments")
        elif path == "/services/auth/login":
            self.log_in(splunk, form)
        elif self.headers["Authorization"] not in {f"Bearer {TOKEN}", *(f"Splunk {k}" for k in splunk.session_keys)}:
            self.refuse(401, "call not properly authenticated")
        elif path == "/services/server/info":
            self.answer(200, {"entry": [{"name": "server-info", "content": {"version": splunk.version}}]})
        elif isinstance(events := splunk.indexes.get(path.removeprefix("/services/data/indexes/")), list):
            self.answer(200, {"entry": [{"content": {"totalEventCount": len(events)}}]})
        elif path in exports:
            self.export(splunk, form)
        elif (control := re.fullmatch(r"/services/search/jobs/(.+)/control", path)) and form["action"] == "cancel":
            splunk.cancelled.append(control[1])
            splunk.running.discard(control[1])
            self.answer(200, {"messages": [{"type": "INFO", "text": "Search job cancelled."}]})
        else:
            self.refuse(404, "Not Found")

    do_GET = do_POST  # noqa: N815

    def log_in(self, splunk, form):
        splunk.logins += 1
        if (form["username"], form["password"]) != (USER, PASSWORD):
            return self.refuse(401, "Login failed")
        splunk.session_keys.add(key := secrets.token_urlsafe())
        self.answer(200, {"sessionKey": key})

    def export(self, splunk, form):
        """A search goes on when its connection is closed, until it is cancelled or ends."""
        splunk.searches.append(search := form["search"])
        splunk.running.add(job := form["id"])
        events = itertools.takewhile(lambda _: job in splunk.running, splunk.events_for(search))
        try:
            lines = splunk.lines_for(splunk_language.run(search, events))
            first = list(itertools.islice(lines, 1))
        except splunk_language.BadSearchError as error:
            splunk.running.discard(job)
            return self.refuse(400, str(error))
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        lines = itertools.chain(first, lines)
        while some := list(itertools.islice(lines, 100 if splunk.after is None else 1)):
            text = "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in some).encode()
            self.wfile.write(b"%x\r\n%b\r\n" % (len(text), text))
        splunk.running.discard(job)
        self.wfile.write(b"0\r\n\r\n")


@contextlib.contextmanager
def run_splunk(certificate=None, key=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.splunk = Splunk(server.server_port, bool(certificate))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.splunk
        finally:
            server.splunk.running.clear()
            server.shutdown()
