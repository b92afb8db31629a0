"""The current ClickHouse engine behind a minimal form of its HTTP interface. Arguments: PORT FOLDER."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

session, turn = Session(sys.argv[2]), threading.Lock()
session.query("SET max_query_size = 1073741824")
adopted = []


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        statement = self.rfile.read(int(self.headers["Content-Length"]))
        # The engine's Python interface takes only text, so the bytes in a literal go as escapes.
        text = statement.decode(errors="backslashreplace")
        try:
            with turn:
                self.adopt_settings()
                status, body = 200, session.query(text, "TabSeparated").bytes()
        except RuntimeError as refusal:
            status, body = 500, str(refusal).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def adopt_settings(self):
        """The engine has one session, so they stay for later requests."""
        global adopted
        settings = [each for each in parse_qsl(urlsplit(self.path).query) if each[0] != "wait_end_of_query"]
        if settings and settings != adopted:
            session.query("SET " + ", ".join(f"{name} = {value!r}" for name, value in settings))
        adopted = settings

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
