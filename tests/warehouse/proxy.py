"""Stands between a real client and an emulator, to see requests and to play what it lacks."""

import gzip
import json
import threading
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def proxy_to(port):
    """Set `.answer` to a function of a request. It returns (status, JSON), or None to pass."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            text = gzip.decompress(raw) if self.headers.get("Content-Encoding") == "gzip" else raw

            def forward():
                upstream = HTTPConnection("127.0.0.1", port)
                upstream.request(self.command, self.path, raw, dict(self.headers))
                reply = upstream.getresponse()
                return reply.status, json.loads(reply.read() or "{}")

            request = SimpleNamespace(
                path=self.path, body=json.loads(text or "{}"), forward=forward
            )
            proxy.requests.append(request)
            status, reply = proxy.answer(request) or forward()
            body = json.dumps(reply).encode()
            with suppress(OSError):  # the client may have given up
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = handle_any

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        proxy = SimpleNamespace(port=server.server_port, requests=[], answer=lambda request: None)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield proxy
        finally:
            server.shutdown()
