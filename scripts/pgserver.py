"""Throwaway PostgreSQL servers for the tests and benchmarks, from the programs on PATH."""

import glob
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psycopg

Connection = psycopg.Connection[tuple[Any, ...]]

# PostgreSQL refuses to run as root.
SERVER_USER: dict[str, Any] = (
    {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
)


def libfaketime() -> str:
    return glob.glob("/usr/lib/*/faketime/libfaketime.so.1")[0]


def wait_for(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)


def value(conn: Connection, query: str, *params: object) -> Any:
    """The first column of the query's first row."""
    row = conn.execute(query, params or None).fetchone()
    assert row is not None, f"no row from {query}"
    return row[0]


def column(conn: Connection, query: str, *params: object) -> list[Any]:
    """The first column of all the query's rows."""
    return [row[0] for row in conn.execute(query, params or None)]


class Server:
    """A cluster in a private directory, reachable through a socket in that directory.

    With fake_clock, set_clock() steps the clock of the running server. With standby_of, the
    cluster starts as a streaming copy of that server. With bindir, the server is the one there.
    """

    def __init__(
        self,
        settings: Mapping[str, object] | None = None,
        *,
        port: int = 5432,
        fake_clock: bool = False,
        standby_of: "Server | None" = None,
        bindir: str = "",
    ) -> None:
        self.bindir = Path(bindir) if bindir else Path(str(shutil.which("postgres"))).parent
        self.home = Path(tempfile.mkdtemp(prefix="uuidx-server."))
        self.data = self.home / "data"
        self.host, self.port = str(self.home), port
        self._postmaster: subprocess.Popen[bytes] | None = None
        self._clock = self.home / "clock" if fake_clock else None
        if SERVER_USER:
            shutil.chown(self.home, SERVER_USER["user"])
        if fake_clock:
            self.set_clock("+0")
        if standby_of:
            source = standby_of.conninfo()
            self.run_as_owner("pg_basebackup", "-D", self.data, "-d", source, "-RN", "-cfast")
        else:
            options = ("-Upostgres", "-Atrust", "-EUTF8", "--no-locale", "--no-sync", "-k")
            self.run_as_owner(self.bindir / "initdb", "-D", self.data, *options)
        base = {"listen_addresses": "", "unix_socket_directories": self.host, "port": port}
        self.configure({**base, "fsync": "off", "timezone": "UTC", **(settings or {})})

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.home)

    def configure(self, settings: Mapping[str, object]) -> None:
        """Appends to postgresql.conf. It takes effect at the next start() or reload()."""
        with (self.data / "postgresql.conf").open("a") as conf:
            conf.writelines(f"{name} = '{setting}'\n" for name, setting in settings.items())

    def set_clock(self, spec: str) -> None:
        """In libfaketime's terms: "-1h" is an offset, "2030-01-01 00:00:00" a frozen clock."""
        assert self._clock, "the server was made without fake_clock"
        draft = self._clock.with_suffix(".new")
        draft.write_text(spec + "\n")
        draft.chmod(0o644)
        draft.replace(self._clock)

    def start(self) -> None:
        env = self.env()
        if self._clock:
            env |= {
                "LD_PRELOAD": libfaketime(),
                "FAKETIME_TIMESTAMP_FILE": str(self._clock),
                "FAKETIME_NO_CACHE": "1",
                "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                "TZ": "UTC",
            }
        with (self.home / "log").open("a") as log:
            self._postmaster = subprocess.Popen(
                [self.bindir / "postgres", "-D", self.data],
                stderr=log,
                env=env,
                cwd="/",
                **SERVER_USER,
            )
        wait_for(self._is_ready, "the server to start")

    def _is_ready(self) -> bool:
        if not self._postmaster or self._postmaster.poll() is not None:
            raise RuntimeError(f"the server did not start:\n{self.log()}")
        return subprocess.run(["pg_isready", "-q"], env=self.env(), check=False).returncode == 0

    def stop(self, how: signal.Signals = signal.SIGINT) -> None:
        if self._postmaster:
            self._postmaster.send_signal(how)
            self._postmaster.wait()
            self._postmaster = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def upgrade_from(self, old: "Server") -> None:
        """Takes over the databases of that server by pg_upgrade, and leaves it stopped."""
        old.stop()
        self.stop()
        self.run_as_owner("pg_upgrade", "-N", "-b", old.bindir, "-d", old.data, "-D", self.data)
        self.start()

    def crash(self) -> None:
        """Ends every process of the server as kill -9 does, so that none writes anything more."""
        assert self._postmaster
        pid = self._postmaster.pid
        os.kill(pid, signal.SIGSTOP)
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        for child in children:
            os.kill(int(child), signal.SIGKILL)

        def is_dead(child: str) -> bool:
            with suppress(FileNotFoundError):
                return "State:\tZ" in Path(f"/proc/{child}/status").read_text()
            return True

        wait_for(lambda: all(map(is_dead, children)), "the server's processes to end")
        self.stop(signal.SIGKILL)

    def reload(self) -> None:
        """Has the configuration read again, and returns once new sessions see it."""

        def load_time() -> Any:
            with self.connect() as conn:
                return value(conn, "SELECT pg_conf_load_time()")

        assert self._postmaster
        before = load_time()
        self._postmaster.send_signal(signal.SIGHUP)
        wait_for(lambda: load_time() != before, "the reload")

    def log(self) -> str:
        return (self.home / "log").read_text()

    def conninfo(self, dbname: str = "postgres", user: str = "postgres") -> str:
        return psycopg.conninfo.make_conninfo(
            host=self.host, port=self.port, dbname=dbname, user=user
        )

    def connect(self, dbname: str = "postgres", user: str = "postgres", **more: Any) -> Connection:
        """A connection in autocommit mode."""
        return psycopg.connect(self.conninfo(dbname, user), autocommit=True, **more)

    def create_database(self, dbname: str, owner: str = "postgres") -> Connection:
        """Makes a database, has its owner install uuidx there, and returns that connection."""
        with self.connect() as admin:
            admin.execute(f'CREATE DATABASE "{dbname}" OWNER "{owner}"')
        conn = self.connect(dbname, owner)
        conn.execute("CREATE EXTENSION uuidx")
        return conn

    def env(self) -> dict[str, str]:
        """The environment that points libpq at this server, and at no other."""
        env = {name: text for name, text in os.environ.items() if not name.startswith("PG")}
        return env | {"PGHOST": self.host, "PGPORT": str(self.port), "PGUSER": "postgres"}

    def run(self, *command: object, stdin: str | None = None, **more: Any) -> str:
        """Runs a client program such as pg_dump against this server, and returns its output."""
        words = [str(word) for word in command]
        done = subprocess.run(
            words, input=stdin, env=self.env(), capture_output=True, text=True, check=False, **more
        )
        if done.returncode:
            raise RuntimeError(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
        return str(done.stdout)

    def run_as_owner(self, *command: object) -> str:
        """Like run(), for a program that works on the data directory."""
        return self.run(*command, cwd=self.home, **SERVER_USER)

    def psql(self, script: str, dbname: str = "postgres", user: str = "postgres") -> str:
        """Runs a script, such as a plain dump, and stops at its first error."""
        return self.run(
            "psql", "-XqAt", "-vON_ERROR_STOP=1", self.conninfo(dbname, user), stdin=script
        )
