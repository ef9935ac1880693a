"""A Citus coordinator and two workers, on which no node number is set."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Barrier

import psycopg
import pytest

from catalog import differences
from doc_blocks import block
from ids import Witness
from pgserver import Server, column, value

SHARE = subprocess.check_output(["pg_config", "--sharedir"], text=True).strip()
pytestmark = pytest.mark.skipif(
    not Path(SHARE, "extension", "citus.control").exists(),
    reason="Citus is not installed for this PG_CONFIG",
)

DEFAULTS = {
    "v7": "uuid DEFAULT uuid_v7()",
    "ulid": "ulid DEFAULT ulid()",
    "ulid_uuid": "uuid DEFAULT gen_random_ulid()",
    "objectid": "objectid DEFAULT objectid()",
    "snowflake": "bigint DEFAULT snowflake()",
    "rowid": "bigint DEFAULT unique_rowid()",
    "unordered": "bigint DEFAULT unordered_unique_rowid()",
    "v4": "bytea DEFAULT uuid_v4()",
}


def citus_server(port):
    return Server({"shared_preload_libraries": "citus", "citus.shard_count": 6}, port=port)


def join(coordinator, worker):
    worker.psql("CREATE EXTENSION IF NOT EXISTS citus")
    coordinator.psql(f"SELECT citus_add_node('{worker.host}', {worker.port})")


@pytest.fixture(scope="module")
def nodes():
    with ExitStack() as stack:
        coordinator, *workers = (stack.enter_context(citus_server(5432 + n)) for n in range(3))
        coordinator.psql(
            f"""CREATE EXTENSION citus;
            SELECT citus_set_coordinator_host('{coordinator.host}', {coordinator.port})"""
        )
        # One worker gets uuidx when it is created, the other when it joins.
        join(coordinator, workers[0])
        coordinator.psql("CREATE EXTENSION uuidx; CREATE ROLE app LOGIN")
        join(coordinator, workers[1])
        for node in (coordinator, *workers):
            # A node connects to itself, too.
            node.configure({"citus.local_hostname": node.host})
            node.reload()
        yield [coordinator, *workers]


@pytest.fixture
def conn(nodes):
    with nodes[0].connect() as conn:
        yield conn


def on_all_at_once(nodes, work):
    barrier = Barrier(len(nodes))

    def run(index):
        with nodes[index].connect(user="app") as conn:
            barrier.wait()
            work(conn, index)

    with ThreadPoolExecutor(len(nodes)) as pool:
        list(pool.map(run, range(len(nodes))))


def test_node_numbers_are_the_group_ids(nodes):
    query = "SELECT node, node_source FROM uuidx_status() WHERE generator = 'snowflake'"
    assert [node.psql(query, user="app") for node in nodes] == [f"{n}|citus\n" for n in range(3)]


@pytest.mark.parametrize("key", ["tenant", "v7", "ulid", "objectid", "snowflake", "rowid"])
def test_defaults_through_all_nodes_at_once(nodes, conn, key):
    """With the key as the distribution column. No constraint could hide a repeat."""
    table = f"by_{key}"
    columns = ", ".join(f"{name} {default} NOT NULL" for name, default in DEFAULTS.items())
    conn.execute(
        f"""CREATE TABLE {table} (tenant integer, via integer, how text, {columns});
        CREATE TABLE {table}_source (tenant integer);
        SELECT create_distributed_table('{table}', '{key}');
        SELECT create_distributed_table('{table}_source', 'tenant');
        INSERT INTO {table}_source SELECT generate_series(1, 2000);
        GRANT ALL ON {table}, {table}_source TO app"""
    )

    def write(conn, via):
        target = f"{table} (tenant, via, how)"
        for tenant in range(20):
            conn.execute(f"INSERT INTO {target} VALUES (%s, %s, 'one')", [tenant, via])
        rows = ", ".join(f"({tenant}, {via}, 'many')" for tenant in range(100))
        conn.execute(f"INSERT INTO {target} VALUES {rows}")
        with conn.cursor().copy(f"COPY {target} FROM STDIN") as stream:
            stream.write("".join(f"{tenant}\t{via}\tcopy\n" for tenant in range(2000)))
        conn.execute(f"INSERT INTO {target} SELECT generate_series(1, 2000), {via}, 'local'")
        conn.execute(f"INSERT INTO {target} SELECT tenant, {via}, 'shards' FROM {table}_source")

    on_all_at_once(nodes, write)
    rows = conn.execute(f"SELECT {', '.join(DEFAULTS)} FROM {table}").fetchall()
    assert len(rows) == 3 * 6120
    assert [len(set(ids)) for ids in zip(*rows, strict=True)] == [len(rows)] * len(DEFAULTS)

    # Only a default over distributed rows is made anywhere but on the client's node.
    strays = f"""SELECT count(*) FROM {table}
        WHERE how <> 'shards' AND (snowflake_node(snowflake) <> via OR rowid & 1023 <> via)"""
    assert value(conn, strays) == 0


@pytest.mark.parametrize("kind", ["ulid", "objectid"])
def test_type_as_the_distribution_column(nodes, conn, kind):
    conn.execute(
        f"""CREATE TABLE {kind}_parents (id {kind} PRIMARY KEY DEFAULT {kind}(), n integer);
        CREATE TABLE {kind}_children (parent {kind} REFERENCES {kind}_parents, n integer);
        SELECT create_distributed_table('{kind}_parents', 'id');
        SELECT create_distributed_table('{kind}_children', 'parent');
        INSERT INTO {kind}_parents (n) SELECT generate_series(1, 600);
        INSERT INTO {kind}_children SELECT * FROM {kind}_parents"""
    )
    sizes = "SELECT result::integer FROM run_command_on_shards(%s, %s)"
    assert min(column(conn, sizes, f"{kind}_parents", "SELECT count(*) FROM %s")) > 40
    ids = column(conn, f"SELECT id FROM {kind}_parents ORDER BY n")

    for node in nodes:
        with node.connect() as client:
            assert column(client, f"SELECT id FROM {kind}_parents ORDER BY id") == ids
            ends = client.execute(f"SELECT min(id), max(id) FROM {kind}_parents").fetchone()
            assert ends == (ids[0], ids[-1])
            joined = f"SELECT count(*) FROM {kind}_parents JOIN {kind}_children ON parent = id"
            assert value(client, joined) == 600

            # As drivers send an id: untyped, or as another type.
            for cast in ["", "::text", "::varchar", *(["::ulid::uuid"] if kind == "ulid" else [])]:
                lookup = f"SELECT n FROM {kind}_parents WHERE id = %s{cast}"
                assert [value(client, lookup, id) for id in ids[:12]] == list(range(1, 13))
            plan = column(client, f"EXPLAIN SELECT n FROM {kind}_parents WHERE id = '{ids[0]}'")
            assert "  Task Count: 1" in plan


@pytest.mark.parametrize(
    "kind, type", [("uuid_v7", "uuid"), ("ulid", "ulid"), ("objectid", "objectid")]
)
def test_time_filters(nodes, conn, kind, type):
    conn.execute(
        f"""CREATE TABLE {kind}_log (id {type} PRIMARY KEY, day integer);
        SELECT create_distributed_table('{kind}_log', 'id');
        INSERT INTO {kind}_log
        SELECT {kind}_at(timestamptz '2024-01-01 UTC' + day * interval '1 day'), day
        FROM generate_series(0, 99) AS day;
        INSERT INTO {kind}_log VALUES ({kind}(), 1000)"""
    )
    eleventh = "timestamptz '2024-01-11 UTC'"
    for node in nodes:
        with node.connect() as client:

            def days(condition, *params, client=client):
                query = f"SELECT day FROM {kind}_log WHERE {condition} ORDER BY id"
                return column(client, query, *params)

            assert days(f"id < {eleventh}") == list(range(10))
            assert days(f"id <= {eleventh}") == list(range(11))
            assert days(f"id > {eleventh} AND id < %s::timestamptz", "2024-01-14 UTC") == [11, 12]
            assert days("id >= now() - interval '1 hour'") == [1000]
            assert days(f"id BETWEEN {kind}_min({eleventh}) AND {kind}_max({eleventh})") == [10]
            assert days(f"{kind}_time(id) = {eleventh}") == [10]


def test_documented_table(nodes, conn):
    conn.execute(block("clusters.md", "create_distributed_table"))
    conn.execute("INSERT INTO orders (tenant_id) SELECT n / 10 FROM generate_series(0, 99) AS n")
    ids = column(conn, "SELECT id FROM orders ORDER BY id")
    assert conn.execute("SELECT min(id), max(id) FROM orders").fetchone() == (ids[0], ids[-1])
    assert value(conn, "SELECT snowflake_time(max(number)) <= now() + '1 min' FROM orders")

    # An imported id that is ahead of the clock.
    conn.execute(
        "INSERT INTO orders (tenant_id, number) VALUES (1, snowflake_max(now() + '5 min'))"
    )
    conn.execute(block("clusters.md", "run_command_on_all_nodes"))
    for node in nodes:
        assert node.psql("SELECT snowflake() > (SELECT max(number) FROM orders)") == "t\n"


def test_leases_come_from_the_coordinator_alone(nodes, conn):
    conn.execute("GRANT EXECUTE ON FUNCTION snowflake_lease_node TO app")
    number = nodes[0].psql("SELECT node FROM snowflake_lease_node('a', '1 min')", user="app")
    assert int(number) >= 256
    for call in ("snowflake_lease_node('b', '1 min')", "snowflake_release_node('a')"):
        with nodes[1].connect() as worker, pytest.raises(psycopg.Error, match="Citus worker"):
            worker.execute(f"SELECT {call}")


@pytest.mark.parametrize("index, how", [(1, "restart"), (2, "crash"), (0, "crash")])
def test_node_restart(nodes, index, how):
    table, node, witness = f"across_{index}", nodes[index], Witness()
    nodes[0].psql(
        f"""CREATE TABLE {table} (id bigint DEFAULT snowflake(), r bigint DEFAULT unique_rowid());
        SELECT create_distributed_table('{table}', 'id'); GRANT ALL ON {table} TO app"""
    )

    def write(conn, _):
        conn.execute(f"INSERT INTO {table} SELECT FROM generate_series(1, 1000)")

    on_all_at_once(nodes, write)
    with node.connect() as conn:
        # Ahead of the clock, so that only this node's mark can keep its ids rising.
        conn.execute("SELECT uuidx_advance(now() + '10 min')")
        witness.check(conn)
    node.crash() if how == "crash" else node.stop()
    node.start()

    with node.connect() as conn:
        witness.check(conn)
        assert value(conn, "SELECT snowflake_node(snowflake())") == index
    on_all_at_once(nodes, write)
    counts = f"SELECT count(DISTINCT id) FROM {table}; SELECT count(DISTINCT r) FROM {table}"
    assert nodes[0].psql(counts).split() == ["6000", "6000"]


def test_open_session_follows_its_node_into_a_cluster():
    with citus_server(5432) as coordinator, citus_server(5433) as worker, worker.connect() as conn:
        number = "SELECT snowflake_node(snowflake())"
        conn.execute("CREATE EXTENSION uuidx")
        assert value(conn, number) >= 512
        conn.execute("CREATE EXTENSION citus")
        assert value(conn, number) == 0

        coordinator.psql(
            f"""CREATE EXTENSION citus; CREATE EXTENSION uuidx;
            SELECT citus_set_coordinator_host('{coordinator.host}', {coordinator.port});
            ALTER SEQUENCE pg_dist_groupid_seq RESTART 255"""
        )
        join(coordinator, worker)
        assert value(conn, number) == 255

        # Group ids are never reused, so a cluster can outgrow them.
        coordinator.psql(f"SELECT citus_remove_node('{worker.host}', {worker.port})")
        join(coordinator, worker)
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="group id 256"):
            conn.execute(number)
        worker.configure({"uuidx.node_id": 7})
        worker.reload()
        assert worker.psql(number) == "7\n"


def test_worker_without_metadata_does_not_take_the_coordinators_number():
    with citus_server(5432) as coordinator, citus_server(5433) as worker:
        coordinator.psql(
            f"""CREATE EXTENSION citus; CREATE EXTENSION uuidx;
            SELECT citus_set_coordinator_host('{coordinator.host}', {coordinator.port})"""
        )
        join(coordinator, worker)
        coordinator.psql(
            f"""CREATE TABLE items (n integer, id bigint DEFAULT snowflake());
            SELECT create_distributed_table('items', 'n');
            INSERT INTO items VALUES (1);
            SELECT stop_metadata_sync_to_node('{worker.host}', {worker.port})"""
        )
        on_the_worker = "INSERT INTO items SELECT n FROM items RETURNING snowflake_node(id)"
        with pytest.raises(RuntimeError, match="has no metadata"):
            coordinator.psql(on_the_worker)
        coordinator.psql(f"SELECT start_metadata_sync_to_node('{worker.host}', {worker.port})")
        assert coordinator.psql(on_the_worker) == "1\n"


def test_single_node_in_its_first_transaction():
    with citus_server(5432) as node:
        node.configure({"citus.local_hostname": node.host})
        node.reload()
        node.psql("CREATE EXTENSION citus; CREATE EXTENSION uuidx")
        numbers = node.psql(
            """BEGIN;
            SET LOCAL citus.enable_local_execution = off;
            CREATE TABLE items (n integer, id bigint DEFAULT snowflake());
            SELECT FROM create_distributed_table('items', 'n');
            INSERT INTO items VALUES (1);
            INSERT INTO items SELECT n FROM items RETURNING snowflake_node(id)"""
        )
        assert numbers.split() == ["0"]


@pytest.mark.parametrize("late_worker", [False, True])
def test_update_reaches_all_nodes(released, new_server, late_worker):
    settings = {"shared_preload_libraries": "citus", "citus.shard_count": 4}
    nodes = [new_server(settings, port=5432 + n, bindir=released.bindir) for n in range(3)]
    coordinator, *workers = nodes
    coordinator.psql(
        f"""CREATE EXTENSION citus;
        SELECT citus_set_coordinator_host('{coordinator.host}', {coordinator.port})"""
    )
    for node in nodes:
        node.configure({"citus.local_hostname": node.host})
        node.reload()
    for worker in workers[:1] if late_worker else workers:
        join(coordinator, worker)
    coordinator.psql("CREATE ROLE owner LOGIN; ALTER DATABASE postgres OWNER TO owner")
    coordinator.psql(
        """CREATE EXTENSION uuidx;
        CREATE TABLE events (id ulid PRIMARY KEY DEFAULT ulid(), n bigint DEFAULT snowflake());
        SELECT create_distributed_table('events', 'id');
        SELECT uuidx_create_key('key');
        BEGIN;
        SET LOCAL citus.enable_unsafe_triggers = on;
        SELECT create_reference_table('key');
        COMMIT;
        INSERT INTO events SELECT FROM generate_series(1, 100)""",
        user="owner",
    )
    if late_worker:
        join(coordinator, workers[1])
    query = "SELECT id::text, uuidx_mask(n, 'key') FROM events WHERE id <= now() ORDER BY id"
    before = coordinator.psql(query, user="owner")

    released.install_current()
    if late_worker:
        # Citus made the extension there as a superuser, so the owner can't update that copy.
        with pytest.raises(RuntimeError, match="must be owner of extension"):
            coordinator.psql("ALTER EXTENSION uuidx UPDATE", user="owner")
    coordinator.psql("ALTER EXTENSION uuidx UPDATE", user="postgres" if late_worker else "owner")

    fresh = coordinator.create_database("fresh", "owner")
    for node in nodes:
        found = differences(node.connect(), fresh)
        assert [fact for fact in found if not (late_worker and fact.startswith("extension:"))] == []
        assert node.psql(query, user="owner") == before
    for node in nodes:
        node.psql("INSERT INTO events DEFAULT VALUES", user="owner")
    assert value(coordinator.connect(), "SELECT count(DISTINCT n) FROM events") == 103
