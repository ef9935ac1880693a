"""Real drivers, directly and through PgBouncer.

The programs that run here check what they find themselves. For each kind of lookup they print its
name, a tab, and the first line of its plan.
"""

import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psycopg
import pytest
from psycopg.types.string import StrBinaryDumperVarchar, StrDumper, StrDumperVarchar

from client_tools import CLIENTS, make_node_project, run
from doc_blocks import block
from pgserver import SERVER_USER, Server, column, value, wait_for

ITEMS = """
    CREATE TABLE items (ulid ulid UNIQUE, objectid objectid UNIQUE);
    INSERT INTO items SELECT ulid(), objectid() FROM generate_series(1, 5000);
    ANALYZE items
"""
LOOKUPS = {"ulid uuid", "ulid uuid[]", "ulid time"} | {
    f"{name} {parameter}"
    for name in ("ulid", "objectid")
    for parameter in ("text", "text[]", "varchar", "varchar[]")
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def tcp_server():
    """JDBC cannot use a Unix socket. Over TCP only the ordinary role "app" gets in."""
    server = Server({"listen_addresses": "127.0.0.1"}, port=free_port())
    (server.data / "pg_hba.conf").write_text("local all all trust\nhost all app 127.0.0.1/32 trust")
    with server:
        server.psql("CREATE ROLE app LOGIN")
        server.create_database("app", owner="app").close()
        yield server


@pytest.fixture(scope="module")
def pgbouncer_port(tcp_server):
    port, home = free_port(), tcp_server.home
    (home / "users").write_text('"app" ""\n')
    (home / "pgbouncer.ini").write_text(
        f"[databases]\napp = host={tcp_server.host} port={tcp_server.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = trust\nauth_file = {home}/users\n"
        "ignore_startup_parameters = extra_float_digits\n"
        "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
    )
    for name in ("users", "pgbouncer.ini"):
        (home / name).chmod(0o644)

    def is_listening():
        assert pooler.poll() is None, "PgBouncer did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(
        ["/usr/sbin/pgbouncer", "-q", home / "pgbouncer.ini"], cwd="/", **SERVER_USER
    ) as pooler:
        try:
            wait_for(is_listening, "PgBouncer")
            yield port
        finally:
            pooler.kill()


@pytest.fixture
def app(tcp_server):
    """The owner's connection to the database "app", which is emptied afterwards."""
    with tcp_server.connect("app", "app") as conn:
        yield conn
        conn.execute("DROP TABLE IF EXISTS items, posts")


@pytest.fixture(params=["direct", "pgbouncer"])
def route(request, tcp_server, app):
    """The port that leads to the table "items", and whether a pooler is in between."""
    app.execute(ITEMS)
    is_pooled = request.param == "pgbouncer"
    return request.getfixturevalue("pgbouncer_port") if is_pooled else tcp_server.port, is_pooled


@pytest.fixture
def node_project(tmp_path):
    return make_node_project(tmp_path)


def url(port):
    return f"postgresql://app@127.0.0.1:{port}/app"


def assert_all_by_index(output):
    plans = dict(line.split("\t") for line in output.splitlines())
    assert plans.keys() >= LOOKUPS
    assert {name: plan for name, plan in plans.items() if not plan.startswith("Index ")} == {}


@pytest.mark.parametrize("placeholder", ["%t", "%b"], ids=["text", "binary"])
def test_psycopg(route, placeholder):
    port, is_pooled = route
    is_binary = placeholder == "%b"
    # PgBouncer 1.18 does not follow prepared statements from one server connection to another.
    conn = psycopg.connect(url(port), autocommit=True, prepare_threshold=None if is_pooled else 0)

    def look_up(cursor, name, test, parameter, wanted):
        query = f"SELECT {name}::text FROM items WHERE {name} {test}"
        for _ in range(7):
            assert cursor.execute(query, [parameter]).fetchall() == [(wanted,)]
        assert cursor.execute(f"EXPLAIN {query}", [parameter]).fetchone()[0].startswith("Index ")

    def check(name, sent_as, dumper=None):
        cursor = conn.cursor(binary=is_binary)
        if dumper:
            cursor.adapters.register_dumper(str, dumper)
        new = value(conn, f"SELECT {name}()")
        is_string = sent_as not in ("uuid", "bytea")
        parameter = new if is_string else value(conn, f"SELECT %s::{name}::{sent_as}", new)
        if sent_as:
            query = f"SELECT pg_typeof({placeholder})::text"
            assert cursor.execute(query, [parameter]).fetchone() == (sent_as,)

        insert = f"INSERT INTO items ({name}) VALUES ({placeholder}) RETURNING {name}"
        stored = value(conn, f"SELECT %s::{name}::bytea", new) if is_binary else new
        assert cursor.execute(insert, [parameter]).fetchone() == (stored,)
        look_up(cursor, name, f"= {placeholder}", parameter, new)
        look_up(cursor, name, f"= ANY ({placeholder})", [parameter], new)

    with conn:
        for name in ("ulid", "objectid"):
            check(name, "text" if is_binary else None)
            check(name, "text", StrDumper)
            check(name, "bytea")
            check(
                name, "character varying", StrBinaryDumperVarchar if is_binary else StrDumperVarchar
            )
        check("ulid", "uuid")

        future = value(conn, "INSERT INTO items VALUES (ulid_at('2100-01-02')) RETURNING ulid")
        look_up(
            conn.cursor(), "ulid", f">= {placeholder}", datetime(2100, 1, 1, tzinfo=UTC), future
        )


def test_jdbc(route):
    port, is_pooled = route
    jdbc_url = f"jdbc:postgresql://127.0.0.1:{port}/app?user=app"
    jdbc_url += "&prepareThreshold=0" if is_pooled else ""
    options = ("-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/postgresql.jar")
    assert_all_by_index(run("java", *options, CLIENTS / "Lookups.java", jdbc_url))


def test_node_postgres(route, node_project):
    assert_all_by_index(run("node", node_project / "lookups.mjs", url(route[0])))


def test_ids_keep_their_order_as_a_pooler_moves_clients_between_sessions(pgbouncer_port):
    def connect():
        return psycopg.connect(url(pgbouncer_port), autocommit=True, prepare_threshold=None)

    def draw(_):
        query = "SELECT uuid_v7(), ulid(), snowflake(), objectid(), pg_backend_pid()"
        with connect() as conn:
            return [conn.execute(query).fetchone() for _ in range(100)]

    # Two open transactions make the pooler open two sessions, which it then uses in turn.
    with connect() as one, connect() as two, one.transaction(), two.transaction():
        assert value(one, "SELECT pg_backend_pid()") != value(two, "SELECT pg_backend_pid()")
    with ThreadPoolExecutor() as pool:
        clients = list(pool.map(draw, range(5)))

    for rows in clients:
        uuids, ulids, snowflakes, _, sessions = zip(*rows, strict=True)
        assert len(set(sessions)) > 1
        for ids in (uuids, ulids, snowflakes):
            assert list(ids) == sorted(ids)
    for kind in range(4):
        assert len({row[kind] for rows in clients for row in rows}) == 500


def test_snowflakes_in_javascript(tcp_server, app, node_project):
    app.execute(block("clients.md", "CREATE TABLE posts"))
    (node_project / "manual.mjs").write_text(block("clients.md", "listPosts"))
    run("node", node_project / "snowflakes.mjs", url(tcp_server.port))
    assert column(app, "SELECT id FROM posts") == [136169504773242881]
