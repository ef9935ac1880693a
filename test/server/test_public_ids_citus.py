"""Keys on a Citus cluster, where a worker gives the coordinator's mapping or an error."""

import pytest
from psycopg import errors

from doc_blocks import block
from pgserver import column, value
from test_citus import nodes, pytestmark  # noqa: F401

MASKED = "SELECT uuidx_mask(id, '{}') FROM orders ORDER BY id"


@pytest.fixture(scope="module")
def sessions(nodes):  # noqa: F811
    """A superuser's connection to the coordinator, and one to each worker."""
    conns = [node.connect() for node in nodes]
    conns[0].execute("""
        CREATE TABLE orders (id bigint PRIMARY KEY);
        SELECT create_distributed_table('orders', 'id');
        INSERT INTO orders SELECT generate_series(1, 20);
        GRANT SELECT ON orders TO app;
        SELECT uuidx_create_key('orders_key')""")
    conns[0].execute(block("public-ids.md", "create_reference_table"))
    return conns


def test_reference_table_gives_one_mapping_and_one_set_of_grants(nodes, sessions):  # noqa: F811
    coordinator = sessions[0]
    local = "SELECT uuidx_mask(g, 'orders_key') FROM generate_series(1, 20) AS g"
    expected = column(coordinator, local)
    find = f"SELECT id FROM orders WHERE id = uuidx_unmask_bigint('{expected[6]}', 'orders_key')"
    for node in nodes:
        with node.connect(user="app") as app:
            coordinator.execute("GRANT SELECT ON orders_key TO app")
            assert column(app, MASKED.format("orders_key")) == expected
            assert column(app, find) == [7]
            assert column(app, "SELECT secret FROM orders_key") == []

            coordinator.execute("REVOKE SELECT ON orders_key FROM app")
            with pytest.raises(errors.InsufficientPrivilege):
                app.execute(MASKED.format("orders_key"))


@pytest.mark.parametrize(
    ("name", "on_workers", "error"),
    [
        ("lacking", "SELECT", errors.UndefinedTable),
        ("plain", "CREATE TABLE plain AS SELECT sha256('') AS secret", errors.WrongObjectType),
        ("twin", "SELECT uuidx_create_key('twin')", errors.ObjectNotInPrerequisiteState),
    ],
)
def test_worker_has_nothing_or_another_table_under_the_name(sessions, name, on_workers, error):
    coordinator, *workers = sessions
    coordinator.execute("SELECT uuidx_create_key(%s)", [name])
    for worker in workers:
        worker.execute(on_workers)
    with pytest.raises(error):
        coordinator.execute(MASKED.format(name))


def test_worker_has_another_key_under_the_oid_or_the_bare_name(nodes, sessions):  # noqa: F811
    one_row = "SELECT uuidx_mask(id, %s::regclass) FROM orders WHERE id = 1"
    with nodes[0].connect() as conn:
        port = value(
            conn,
            """SELECT nodeport FROM pg_dist_shard_placement
               WHERE shardid = get_shard_id_for_distribution_column('orders', 1)""",
        )
        (worker,) = (session for session in sessions if session.info.port == port)
        # From here on, the worker's session knows the key.
        conn.execute("SELECT uuidx_mask(id, 'orders_key') FROM orders WHERE id = 1")
        with pytest.raises(errors.FeatureNotSupported):
            conn.execute(one_row, [value(worker, "SELECT 'orders_key'::regclass::oid::bigint")])

        conn.execute("CREATE SCHEMA tenant; SET search_path = tenant, public")
        conn.execute("SELECT uuidx_create_key('tenant.orders_key')")
        with pytest.raises(errors.FeatureNotSupported):
            conn.execute(one_row, ["orders_key"])


def test_audit_reads_the_shards(sessions):
    coordinator = sessions[0]
    coordinator.execute("""
        CREATE TABLE items (id uuid PRIMARY KEY DEFAULT gen_random_uuid());
        SELECT create_distributed_table('items', 'id');
        INSERT INTO items SELECT gen_random_uuid() FROM generate_series(1, 1000);
        INSERT INTO items SELECT uuid_v7()""")
    size = value(coordinator, "SELECT pg_size_pretty(citus_relation_size('items_pkey'))")
    for session in sessions:
        found = dict(session.execute("SELECT finding, detail FROM uuidx_audit()").fetchall())
        assert found.keys() == {"mixed_uuid_versions", "random_primary_key"}
        assert f"Its size is {size}," in found["random_primary_key"]
