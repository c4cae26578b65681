"""Athena, Databricks and Redshift, each played by the engine that it grew from.

The real dbt adapter and driver talk to a front of ours, which speaks the service's protocol and
passes the SQL on to Trino, Spark or Postgres. So they show what we send and how we read a reply,
and nothing of what only the service itself does.
"""

import json
import re
import socket
import struct
import threading
import uuid
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

ATHENA_PAGE_ROWS = 1000


@contextmanager
def _serving(server):
    server.daemon_threads = True
    with server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def _http(answer):
    """Serves `answer(path, body)`, which returns a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = answer(self.path, sent)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    return _serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler))


class AthenaAPI:
    """The four calls that run a query. Each query reports `scanned` bytes from its start."""

    def __init__(self, trino):
        self.trino, self.queries, self.scanned = trino, {}, 0

    def answer(self, path, body):
        url = urlsplit(path)
        match url.path.split("/")[2:]:
            case []:
                reply = self.start(**json.loads(body))
            case [query_id]:
                reply = self.state(self.queries[query_id])
            case [query_id, "stop"]:
                reply = self.stop(self.queries[query_id])
            case [query_id, "results"]:
                reply = self.results(self.queries[query_id], **dict(parse_qsl(url.query)))
        return 200, json.dumps(reply).encode()

    def start(self, QueryString, **request):
        import trino

        connection = trino.dbapi.connect("127.0.0.1", self.trino["port"], "athena", timezone="UTC")
        cursor = connection.cursor(legacy_primitive_types=True)
        query = SimpleNamespace(cursor=cursor, request=request, status={"State": "RUNNING"})

        def run():
            try:
                query.rows = cursor.execute(QueryString).fetchall()
                outcome = {"State": "SUCCEEDED"}
            except trino.exceptions.TrinoQueryError as error:
                reason = f"{error.error_name}: {error.message}"
                outcome = {"State": "FAILED", "StateChangeReason": reason}
            if query.status["State"] == "RUNNING":
                query.status = outcome

        threading.Thread(target=run, daemon=True).start()
        self.queries[query_id := str(uuid.uuid4())] = query
        return {"QueryExecutionId": query_id}

    def state(self, query):
        statistics = {"DataScannedInBytes": self.scanned}
        return {"QueryExecution": {"Status": query.status, "Statistics": statistics}}

    def stop(self, query):
        query.status = {"State": "CANCELLED"}
        while not query.cursor.query_id:
            threading.Event().wait(0.01)
        query.cursor.cancel()
        return {}

    def results(self, query, NextToken="0"):
        start = int(NextToken)
        columns = [
            {"Name": name, "Type": _athena_type(kind)}
            for name, kind, *_ in query.cursor.description
        ]
        rows = [[column["Name"] for column in columns], *query.rows]
        page = [
            {"Data": [{} if cell is None else {"VarCharValue": _text(cell)} for cell in row]}
            for row in rows[start : start + ATHENA_PAGE_ROWS]
        ]
        end = start + ATHENA_PAGE_ROWS
        more = {"NextToken": str(end)} if end < len(rows) else {}
        return {"ResultSet": {"Rows": page, "ResultSetMetadata": {"ColumnInfo": columns}}, **more}


def _athena_type(trino_type):
    name = trino_type.partition("(")[0].replace("real", "float")
    return f"{name} with time zone" if trino_type.endswith(") with time zone") else name


def _text(cell):
    return cell if isinstance(cell, str) else json.dumps(cell)


@contextmanager
def athena_on(api):
    with _http(api.answer) as port:
        yield {
            "type": "athena",
            "endpoint_url": f"http://127.0.0.1:{port}",
            "region_name": "eu-west-1",
            "aws_access_key_id": "testing",
            "aws_secret_access_key": "athena-canary-4711",
            "s3_staging_dir": "s3://results/",
            "work_group": "analysts",
            "database": api.trino["database"],
            "schema": "default",
        }


@contextmanager
def databricks_on(spark):
    """Databricks speaks a later version of Spark's Thrift protocol, over HTTP."""
    from databricks.sql.thrift_api.TCLIService import TCLIService, ttypes
    from thrift.protocol.TBinaryProtocol import TBinaryProtocol
    from thrift.transport.TTransport import TMemoryBuffer

    from tests.support.more_engines import spark_connection

    class Front:
        def __getattr__(self, call):
            return getattr(client, call)

        def OpenSession(self, request):
            version = ttypes.TProtocolVersion
            reply = client.OpenSession(
                ttypes.TOpenSessionReq(version.HIVE_CLI_SERVICE_PROTOCOL_V10)
            )
            reply.serverProtocolVersion = version.SPARK_CLI_SERVICE_PROTOCOL_V7
            reply.canUseMultipleCatalogs = True
            return reply

        def GetResultSetMetadata(self, request):
            reply = client.GetResultSetMetadata(request)
            reply.resultFormat = ttypes.TSparkRowSetType.COLUMN_BASED_SET
            return reply

        def FetchResults(self, request):
            reply = client.FetchResults(request)
            described = ttypes.TGetResultSetMetadataReq(request.operationHandle)
            reply.resultSetMetadata = self.GetResultSetMetadata(described)
            cells = next(it for it in vars(reply.results.columns[0]).values() if it)
            reply.hasMoreRows = len(cells.values) == request.maxRows
            return reply

        def GetOperationStatus(self, request):
            reply = client.GetOperationStatus(request)
            reply.displayMessage = reply.errorMessage
            return reply

    def answer(_, body):
        reply = TMemoryBuffer()
        with lock:
            processor.process(TBinaryProtocol(TMemoryBuffer(body)), TBinaryProtocol(reply))
        return 200, reply.getvalue()

    lock, processor = threading.Lock(), TCLIService.Processor(Front())
    with closing(spark_connection(spark)) as connection, _http(answer) as port:
        client = TCLIService.Client(TBinaryProtocol(connection._transport))
        yield {
            "type": "databricks",
            "host": f"127.0.0.1:{port}",
            "http_path": "/sql/1.0/warehouses/test",
            "token": "dapi-canary-4711",
            "catalog": "spark_catalog",
            "schema": "default",
            "connect_retries": 0,
            "connection_parameters": {
                "_connection_uri": f"http://127.0.0.1:{port}/",
                "enable_telemetry": False,
            },
        }


# The message that reports the server's version. The driver can't parse Debian's.
_SERVER_VERSION = re.compile(rb"S\0\0\0.server_version\0[^\0]*\0", re.S)
REDSHIFT_VERSION = b"S\0\0\0\x19server_version\08.0.2\0"
REDSHIFT_OBJECTS = """
    create or replace view public.svv_all_columns as
    select table_catalog as database_name, table_schema as schema_name, table_name, column_name,
        ordinal_position, data_type,
        col_description(format('%I.%I', table_schema, table_name)::regclass, ordinal_position)
            as remarks
    from information_schema.columns;
    create view public.svv_all_tables as
    select table_catalog as database_name, table_schema as schema_name, table_name,
        obj_description(format('%I.%I', table_schema, table_name)::regclass) as remarks
    from information_schema.tables;
    create function public.farmfingerprint64(text) returns bigint
    immutable return hashtextextended($1, 0)"""


@contextmanager
def redshift_on(postgres):
    """Redshift speaks Postgres's protocol, with some start-up parameters that Postgres refuses."""
    from tests.support.engines import postgres_connection

    def pipe(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(_SERVER_VERSION.sub(REDSHIFT_VERSION, data))
            sink.shutdown(socket.SHUT_WR)

    class Handler(BaseRequestHandler):
        def handle(self):
            [length] = struct.unpack("!i", self.request.recv(4, socket.MSG_WAITALL))
            first = self.request.recv(length - 4, socket.MSG_WAITALL)
            if first.startswith(b"\0\3\0\0"):  # a login, and not a cancel
                user, database = postgres["user"], postgres["dbname"]
                first = first[:4] + f"user\0{user}\0database\0{database}\0\0".encode()
            with socket.create_connection(("127.0.0.1", postgres["port"])) as server:
                for end in (server, self.request):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                server.sendall(struct.pack("!i", len(first) + 4) + first)
                threading.Thread(target=pipe, args=[self.request, server], daemon=True).start()
                pipe(server, self.request)

    with closing(postgres_connection(postgres)) as connection:
        connection.cursor().execute(REDSHIFT_OBJECTS)
    with _serving(ThreadingTCPServer(("127.0.0.1", 0), Handler)) as port:
        yield postgres | {"type": "redshift", "port": port, "sslmode": "disable"}
