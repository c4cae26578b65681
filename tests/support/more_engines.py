"""Trino, Spark and ClickHouse for tests, each started on loopback and stopped again.

Each context manager yields a profiles.yml output. `.ci/more-engines` installs what they need.
"""

import json
import os
import sys
import tempfile
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import stand_ins
from tests.support.engines import (
    INSTALLED,
    EngineMissing,
    free_port,
    listening,
    need_adapter,
    or_skip,
    postgres_server,
    serving,
)

# Tests are short, so the optimising compiler would cost more than it saves.
JAVA_OPTIONS = ["-Xmx2g", "-XX:TieredStopAtLevel=1"]
RESTRICTED = [{"user": "restricted", "allow": False}, {"allow": True}]
BEHIND = {}  # for each running stand-in, the target of the engine that plays it


@contextmanager
def trino_server():
    _need("trino")
    installed, port = INSTALLED.absolute() / "trino", free_port()
    program = installed / "opt/trino-server"
    with tempfile.TemporaryDirectory() as home:
        files = {
            "etc/catalog/memory.properties": "connector.name=memory",
            "etc/access-control.properties": """
                access-control.name=file
                security.config-file=rules.json""",
            "rules.json": json.dumps({"system_session_properties": RESTRICTED}),
            "etc/config.properties": f"""
                node.environment=test
                node.bind-ip=127.0.0.1
                node.internal-address=127.0.0.1
                http-server.http.port={port}
                http-server.log.enabled=false
                discovery.uri=http://127.0.0.1:{port}""",
        }
        Path(home, "etc/catalog").mkdir(parents=True)
        for name, text in files.items():
            Path(home, name).write_text(text)
        Path(home, "plugin").mkdir()  # one plugin of fifty, for a quick start
        Path(home, "plugin/memory").symlink_to(program / "plugin/memory")
        command = [installed / "bin/java", *JAVA_OPTIONS, "-XX:+UseG1GC", "-cp", program / "lib/*"]
        command += ["-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties"]
        target = {
            "type": "trino",
            "host": "127.0.0.1",
            "port": port,
            "user": "ssev",
            "database": "memory",
            "schema": "default",
            "timezone": "UTC",
        }

        def ready():
            with closing(trino_connection(target)) as connection:
                connection.cursor().execute("select count(*) from system.runtime.nodes").fetchall()

        with serving([*command, "io.trino.server.TrinoServer"], home, ready):
            yield target


def trino_connection(target):
    """A connection that may write, to set a test up and to watch the server."""
    import trino

    return trino.dbapi.connect(target["host"], target["port"], "admin", catalog=target["database"])


@contextmanager
def spark_server():
    """Spark's Thrift server, with a Hive metastore of its own."""
    _need("spark")
    port = free_port()
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.sources.default": "parquet",
    }
    spark = Path(find_spec("pyspark").origin).parent
    command = [spark / "bin/spark-submit", "--master", "local[2]"]
    command += [part for name, value in settings.items() for part in ("-c", f"{name}={value}")]
    command += ["--driver-memory", "2g", "--driver-java-options", JAVA_OPTIONS[1]]
    command += ["--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"]
    command += ["spark-internal", "--hiveconf", "hive.server2.thrift.bind.host=127.0.0.1"]
    command += ["--hiveconf", f"hive.server2.thrift.port={port}"]
    target = {
        "type": "spark",
        "method": "thrift",
        "host": "127.0.0.1",
        "port": port,
        "user": "ssev",
        "schema": "default",
        "poll_interval": 0,
    }
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | java_environment() | {"SPARK_HOME": str(spark)}
        with serving(command, home, lambda: spark_connection(target).close(), env=env):
            yield target


def java_environment():
    """Spark runs on the Java that comes with Trino."""
    return {"JAVA_HOME": str(INSTALLED.absolute() / "trino/lib/jvm"), "SPARK_LOCAL_IP": "127.0.0.1"}


def spark_connection(target):
    from pyhive import hive

    return hive.connect(target["host"], target["port"], username="admin")


@contextmanager
def clickhouse_server():
    _need("clickhouse")
    port = free_port()
    command = [sys.executable, Path(__file__).with_name("clickhouse_http.py"), str(port)]
    with tempfile.TemporaryDirectory() as home, serving(command, home, listening(port)):
        yield {"type": "clickhouse", "host": "127.0.0.1", "port": port, "schema": "default"}


def clickhouse_connection(target):
    from clickhouse_connect import dbapi

    return dbapi.connect(host=target["host"], port=target["port"], compress=False)


def _need(adapter):
    need_adapter(adapter)
    if not (INSTALLED / "trino/opt").exists():
        raise EngineMissing("The servers are not installed: run .ci/more-engines")


@pytest.fixture(scope="session")
def trino():
    with or_skip(), trino_server() as target:
        yield target


@pytest.fixture(scope="session")
def spark():
    with or_skip(), spark_server() as target:
        yield target


@pytest.fixture(scope="session")
def clickhouse():
    with or_skip(), clickhouse_server() as target:
        yield target


@pytest.fixture(scope="session")
def athena_api(trino):
    return stand_ins.AthenaAPI(trino)


@pytest.fixture(scope="session")
def athena(athena_api):
    BEHIND["athena"] = athena_api.trino
    with stand_ins.athena_on(athena_api) as target:
        yield target


@pytest.fixture(scope="session")
def databricks(spark):
    BEHIND["databricks"] = spark
    with stand_ins.databricks_on(spark) as target:
        yield target


@pytest.fixture(scope="session")
def redshift():
    with or_skip(), postgres_server(login="md5") as postgres:
        BEHIND["redshift"] = postgres
        with stand_ins.redshift_on(postgres) as target:
            yield target
