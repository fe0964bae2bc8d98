"""Real SQL engines for the tests. Each is started here, and can be reached from this machine only.

Where one is not installed its tests are skipped, unless CWCF_TEST_EVERYTHING=1 makes them fail.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow
import pytest


def require(is_there, advice):
    if not is_there:
        (pytest.fail if os.environ.get("CWCF_TEST_EVERYTHING") == "1" else pytest.skip)(advice)


def require_package(name):
    require(importlib.util.find_spec(name), f"{name} is missing: pip install -e '.[dev]'")


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class DuckDB:
    dialect = "duckdb"

    def __init__(self):
        require_package("duckdb")
        import duckdb

        settings = {"threads": 1, "autoinstall_known_extensions": False}
        self.connection = duckdb.connect(config=settings)

    def load(self, table, name="cases"):
        self.connection.register("given", table)
        self.connection.execute(f"CREATE OR REPLACE TABLE {quoted(name)} AS SELECT * FROM given")

    def run(self, query):
        return self.connection.execute(query).df()


class Postgres:
    dialect = "postgres"
    TYPES = {"double": "float8", "float": "float4", "int64": "bigint", "bool": "boolean"}
    TYPES |= {"date32": "date", "timestamp": "timestamp", "time64": "time"}
    TYPES |= {"decimal128(5, 2)": "numeric(5, 2)"}

    def __init__(self, connection):
        self.connection = connection

    def load(self, table, name="cases"):
        kinds = (self.TYPES.get(str(own.type).split("[")[0], "text") for own in table.schema)
        columns = ", ".join(map("{} {}".format, map(quoted, table.column_names), kinds))
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.connection.execute(f"CREATE TABLE {quoted(name)} ({columns})")
        with self.connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
            for row in table.to_pylist():
                copy.write_row(list(row.values()))

    def run(self, query):
        cursor = self.connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[own.name for own in cursor.description])


@contextmanager
def postgres():
    """A server of its own in a temporary folder, which listens only on a socket in that folder."""
    require_package("psycopg")
    import psycopg

    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    require(any(found), "PostgreSQL is missing: apt-get install postgresql")
    programs = Path(next(filter(None, found))).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        settings = f"-k {folder} -c listen_addresses='' -c fsync=off -c jit=off"
        run("pg_ctl", "-o", settings, "-l", f"{folder}/log", "-w", "start")
        try:
            with psycopg.connect(
                host=folder, user="tester", dbname="postgres", autocommit=True
            ) as own:
                yield Postgres(own)
        finally:
            run("pg_ctl", "-m", "immediate", "-w", "stop")


class Spark:
    dialect = "spark"

    def __init__(self, session):
        self.session = session

    def load(self, table, name="cases"):
        # Spark has no type for a time of day, so its users keep one as text.
        kinds = [
            own.with_type(pyarrow.string()) if pyarrow.types.is_time(own.type) else own
            for own in table.schema
        ]
        frame = self.session.createDataFrame(table.cast(pyarrow.schema(kinds)))
        frame.createOrReplaceTempView(f"`{name}`")

    def run(self, query):
        return self.session.sql(query).toArrow().to_pandas()


@contextmanager
def spark():
    require_package("pyspark")
    has_java = shutil.which("java") or os.environ.get("JAVA_HOME")
    require(has_java, "Java is missing: apt-get install default-jre-headless")
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            # The tables are tiny, so compiling for speed would take longer than it saves.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.local.dir": folder,
            "spark.sql.warehouse.dir": folder,
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.session.timeZone": "UTC",
        }
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        try:
            yield Spark(session)
        finally:
            session.stop()
