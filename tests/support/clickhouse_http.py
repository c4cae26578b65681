"""ClickHouse's HTTP interface in front of chdb, which is the real engine with no listener.

Run as `python clickhouse_http.py PORT`, in the folder that is to hold the data. Only the transport
is ours: the engine parses each statement, and enforces `readonly`, time limits and KILL QUERY.
"""

import re
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import chdb

NOT_SETTINGS = {
    "client_protocol_version",
    "query",
    "query_id",
    "session_id",
    "wait_end_of_query",
}


def run(sql, parameters):
    settings = {name: value for name, value in parameters.items() if name not in NOT_SETTINGS}
    with closing(chdb.connect("data")) as connection:
        connection.query(f"use `{settings.pop('database', 'default')}`")
        if settings:
            connection.query("set " + ", ".join(f"{k} = {v!r}" for k, v in settings.items()))
        named = re.search(r"\sFORMAT (\w+)\s*$", sql)
        if named:
            return connection.query(sql[: named.start()], named[1]).bytes()
        return connection.query(sql, "TabSeparated").bytes()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        parameters = dict(parse_qsl(urlsplit(self.path).query))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        try:
            status, reply = 200, run(f"{parameters.get('query', '')} {body}".strip(), parameters)
        except Exception as error:
            status, reply = 500, str(error).encode()
        self.send_response(status)
        if status != 200 and (code := re.match(rb"Code: (\d+)", reply)):
            self.send_header("X-ClickHouse-Exception-Code", code[1].decode())
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with closing(chdb.connect("data")):  # keeps the engine up between requests
        ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
