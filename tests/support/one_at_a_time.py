"""Passes HTTP requests on one at a time: bqemulator mixes up those that arrive together."""

import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def one_at_a_time(port):
    """Yields the port to use in place of `port`."""
    turn = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            with turn, closing(HTTPConnection("127.0.0.1", port)) as upstream:
                upstream.request(self.command, self.path, sent, dict(self.headers))
                reply = upstream.getresponse()
                body = reply.read()
            with suppress(OSError):  # the client may have given up
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    if name.lower() != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
