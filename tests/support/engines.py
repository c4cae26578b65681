"""Warehouses for tests and benchmarks, each started on loopback and stopped again.

`postgres_server`, `snowflake_server` and `bigquery_server` are plain context managers that yield a
profiles.yml output. `.ci/install-engines` installs what they need.
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.one_at_a_time import one_at_a_time

# Those that a test of "every engine" runs on. `.ci/more-engines` names others.
ENGINES = tuple(os.environ.get("TEST_ENGINES", "duckdb postgres snowflake bigquery sqlite").split())
# Each is played by another engine, which can run our queries, but not the SQL that dbt builds with.
STAND_INS = {"athena": "trino", "databricks": "spark", "redshift": "postgres"}
INSTALLED = Path(os.environ.get("TEST_ENGINES_DIR") or Path(__file__).parents[2] / ".venv-engines")


class EngineMissing(Exception):
    pass


@contextmanager
def postgres_server(login="scram-sha-256"):
    need_adapter("postgres")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    if not initdb:
        raise EngineMissing("Postgres is not installed: run .ci/install-engines")
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses root
    password, port = "pg-canary-4711", free_port()
    with tempfile.TemporaryDirectory() as home:
        Path(home, "password").write_text(password)
        for path in (home, f"{home}/password") if user else ():
            shutil.chown(path, user)
        options = f"-D data -U ssev --pwfile password -A {login} -E UTF8 --no-locale --no-sync"
        subprocess.run(
            [initdb, *options.split()], cwd=home, user=user, check=True, capture_output=True
        )
        postgres = Path(initdb).resolve().with_name("postgres")
        command = [postgres, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        target = {
            "type": "postgres",
            "host": "127.0.0.1",
            "port": port,
            "user": "ssev",
            "password": password,
            "dbname": "postgres",
            "schema": "public",
            "retries": 0,
        }
        with serving(command, home, lambda: postgres_connection(target).close(), user=user):
            yield target


def postgres_connection(target):
    """A connection that may write, to set a test up and to watch the server."""
    import psycopg2

    fields = ("host", "port", "user", "password", "dbname")
    connection = psycopg2.connect(**{field: target[field] for field in fields})
    connection.autocommit = True
    return connection


@contextmanager
def snowflake_server():
    need_adapter("snowflake")
    port = free_port()
    command = [_program("fakesnow", "fakesnow"), "-s", "--host", "127.0.0.1", "-p", str(port)]
    with tempfile.TemporaryDirectory() as home, serving(command, home, listening(port)):
        yield {
            "type": "snowflake",
            "account": "fakesnow",
            "host": "127.0.0.1",
            "port": port,
            "protocol": "http",
            "user": "fake",
            "password": "snow-canary-4711",
            "database": "db1",
            "schema": "main_schema",
            "insecure_mode": True,
            "platform_detection_timeout_seconds": 0.0,
            "connect_retries": 0,
        }


@contextmanager
def bigquery_server():
    need_adapter("bigquery")
    port = free_port()
    hosts = f"--rest-host 127.0.0.1 --rest-port {port} --grpc-host 127.0.0.1 --grpc-port 0"
    command = [_program("bqemulator", "bqemulator"), "start", *hosts.split()]
    # With the extension in its home folder, the emulator downloads nothing.
    spatial = next(INSTALLED.glob("bqemulator/lib/*/*/*/extensions/*/spatial.duckdb_extension"))
    install = f"import duckdb; duckdb.connect().install_extension({str(spatial)!r})"
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"HOME": home, "BQEMU_ENABLE_FORMAT_EXTENSIONS": "false"}
        subprocess.run([_program("bqemulator", "python"), "-c", install], env=env, check=True)
        with serving(command, home, listening(port), env=env), one_at_a_time(port) as front:
            yield {
                "type": "bigquery",
                "method": "oauth-secrets",
                "token": "bq-canary-4711",
                "project": "acme-1a",
                "schema": "main_schema",
                "api_endpoint": f"http://127.0.0.1:{front}",
                "job_retries": 0,
            }


def duckdb_target(folder):
    options = {"autoinstall_known_extensions": False}
    path = str(folder / "warehouse.duckdb")
    return {"type": "duckdb", "path": path, "schema": "main", "config_options": options}


def sqlite_target(folder):
    return {
        "type": "sqlite",
        "threads": 1,
        "database": "database",
        "schema": "main",
        "schemas_and_paths": {"main": str(folder / "main.db")},
        "schema_directory": str(folder),
    }


def fresh_target(engine, request, folder):
    """A profiles.yml output with a schema or file of its own, in which nothing is built yet."""
    if engine in ("duckdb", "sqlite"):
        with or_skip():
            need_adapter(engine)
        return duckdb_target(folder) if engine == "duckdb" else sqlite_target(folder)
    return request.getfixturevalue(engine) | {"schema": f"s{uuid.uuid4().hex[:10]}"}


@pytest.fixture(params=[engine for engine in ENGINES if engine not in STAND_INS])
def engine_target(request, tmp_path_factory):
    """A fresh target on each engine that dbt can build on."""
    return fresh_target(request.param, request, tmp_path_factory.mktemp(request.param))


@pytest.fixture(scope="session")
def postgres():
    with or_skip(), postgres_server() as target:
        yield target


@pytest.fixture(scope="session")
def snowflake():
    with or_skip(), snowflake_server() as target:
        yield target


@pytest.fixture(scope="session")
def bigquery():
    with or_skip(), bigquery_server() as target:
        yield target


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def or_skip():
    try:
        yield
    except EngineMissing as error:
        (pytest.fail if os.environ.get("REQUIRE_ENGINES") == "1" else pytest.skip)(str(error))


def need_adapter(name):
    if not find_spec(f"dbt.adapters.{name}"):
        raise EngineMissing(f"dbt-{name} is not installed")


def _program(environment, name):
    if not (INSTALLED / environment / "installed").exists():
        raise EngineMissing(f"{environment} is not installed: run .ci/install-engines")
    return INSTALLED.absolute() / environment / "bin" / name


def listening(port):
    return lambda: socket.create_connection(("127.0.0.1", port)).close()


@contextmanager
def serving(command, home, ready, **options):
    log = Path(home, "server.log")
    with log.open("wb") as output:
        server = subprocess.Popen(command, cwd=home, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + 240
        while True:
            try:
                ready()
                break
            except Exception:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}") from None
                time.sleep(0.1)
        yield
    finally:
        server.send_signal(signal.SIGINT)  # for Postgres, a shutdown that waits for no client
        try:
            server.wait(10)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()
