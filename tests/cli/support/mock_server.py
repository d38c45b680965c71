"""A loopback HTTP server that records what it is sent, and answers as it is told."""
import gzip
import http.server
import json
import socket
import threading
from dataclasses import dataclass

CUT = "cut the connection"


@dataclass
class Request:
    path: str
    headers: dict
    wire: bytes
    client_port: int

    @property
    def body(self):
        return gzip.decompress(self.wire) if self.headers.get("Content-Encoding") == "gzip" else self.wire

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        request = Request(self.path, dict(self.headers), self.rfile.read(length), self.client_address[1])
        answer = self.server.answer(request) if len(request.wire) == length else CUT
        if answer == CUT:
            self.close_connection = True
            return
        status, headers, body = (answer, {}, b"") if isinstance(answer, int) else answer
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_CONNECT = do_GET = do_POST

    def log_message(self, *_):
        """Quiet."""


class MockServer(http.server.ThreadingHTTPServer):
    """An answer is a status, (status, headers, body), CUT, or a function from the request to one of those.
    They are given in turn, and the last one for ever."""

    def __init__(self, *answers, tls=None, port=0, record=True):
        super().__init__(("127.0.0.1", port), _Handler)
        self.answers, self.requests, self.record = list(answers or [200]), [], record
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"

    def answer(self, request):
        if self.record:
            self.requests.append(request)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        return answer(request) if callable(answer) else answer

    def numbers(self):
        """The reports received, numbered as support.samples does."""
        return [int(request.json["id"], 16) for request in self.requests]

    def handle_error(self, request, client_address):
        """Clients get killed here."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class ClosedPort(socket.socket):
    """A loopback port that refuses connections, and that nothing else can take meanwhile."""

    def __init__(self):
        super().__init__()
        self.bind(("127.0.0.1", 0))
        self.port = self.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
