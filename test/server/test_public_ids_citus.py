"""Keys on a Citus cluster, where a worker gives the coordinator's mapping or an error."""

import pytest
from psycopg import errors

import public_ids_reference as reference
from doc_blocks import block
from pgserver import column, value
from test_citus import citus_server, join, nodes, pytestmark  # noqa: F401

SECRET = bytes(range(32))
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
        SELECT uuidx_create_key('shop_key')""")
    conns[0].execute(block("public-ids.md", "create_reference_table"))
    return conns


def test_reference_table_gives_one_mapping_and_one_set_of_grants(nodes, sessions):  # noqa: F811
    coordinator = sessions[0]
    local = "SELECT uuidx_mask(g, 'shop_key') FROM generate_series(1, 20) AS g"
    expected = column(coordinator, local)
    find = f"SELECT id FROM orders WHERE id = uuidx_unmask_bigint('{expected[6]}', 'shop_key')"
    for node in nodes:
        with node.connect(user="app") as app:
            coordinator.execute("GRANT SELECT ON shop_key TO app")
            assert column(app, MASKED.format("shop_key")) == expected
            assert column(app, find) == [7]
            with pytest.raises(errors.InsufficientPrivilege):
                app.execute("SELECT secret FROM shop_key")

            coordinator.execute("REVOKE SELECT ON shop_key FROM app")
            with pytest.raises(errors.InsufficientPrivilege):
                app.execute(MASKED.format("shop_key"))


def test_lookup_through_a_view_uses_the_index_of_each_shard(nodes, sessions):  # noqa: F811
    sessions[0].execute("""
        CREATE TABLE carts (id bigint PRIMARY KEY);
        SELECT create_distributed_table('carts', 'id');
        INSERT INTO carts SELECT generate_series(1, 20000)""")
    sessions[0].execute("ANALYZE carts")
    sessions[0].execute(
        "CREATE VIEW api AS SELECT id, uuidx_encode(id, 'shop_key', 'cart') AS shown FROM carts"
    )
    shown = value(sessions[0], "SELECT shown FROM api WHERE id = 7")
    for node in nodes:
        with node.connect() as conn:
            for condition in (f"= '{shown}'", f"IN ('{shown}', 'junk')"):
                query = f"SELECT id FROM api WHERE shown {condition}"
                assert column(conn, query) == [7]
                assert "Index Cond" in str(column(conn, f"EXPLAIN {query}"))
            for _ in range(12):
                found = conn.execute("SELECT id FROM api WHERE shown = %s", [shown], prepare=True)
                assert found.fetchall() == [(7,)]

    by_hand = (
        "DELETE FROM carts WHERE id = uuidx_decode_bigint(%s, 'shop_key', 'cart') RETURNING id"
    )
    assert column(sessions[0], by_hand, shown) == [7]


def test_no_node_destroys_a_key(sessions):
    coordinator = sessions[0]
    expected = column(coordinator, MASKED.format("shop_key"))
    with coordinator.transaction():
        coordinator.execute("SET LOCAL citus.enable_unsafe_triggers = on")
        coordinator.execute("ALTER TABLE shop_key DISABLE TRIGGER ALL")
    for session in sessions:
        for command in ("TRUNCATE", "DELETE FROM", "DROP TABLE"):
            with pytest.raises(errors.InsufficientPrivilege, match=r"cannot \w+ key"):
                session.execute(f"{command} shop_key")
        assert column(session, MASKED.format("shop_key")) == expected


def test_owner_replaces_and_drops_a_key_on_every_node(nodes, sessions):  # noqa: F811
    sessions[0].execute("CREATE SCHEMA spare AUTHORIZATION app")
    local = "SELECT uuidx_encode(1, 'spare.k', 'ord')"
    on_shard = "SELECT uuidx_encode(id, 'spare.k', 'ord') FROM orders WHERE id = 1"
    distribute = block("public-ids.md", "create_reference_table").replace("shop_key", "spare.k")
    tables = "SELECT count(*) FROM pg_attribute WHERE attname = 'secret'"
    before = [value(session, tables) for session in sessions]

    with nodes[0].connect(user="app") as app:
        app.execute("SELECT uuidx_create_key('spare.k')")
        app.execute(distribute)
        assert len({value(session, local) for session in sessions}) == 1

        app.execute("SELECT uuidx_drop_key('spare.k', keep_table => true)")
        for session in sessions:
            with pytest.raises(errors.ObjectNotInPrerequisiteState, match="is empty"):
                session.execute(local)
        app.execute("SELECT uuidx_create_key('spare.k', %s)", [SECRET])
        shown = {value(session, query) for session in sessions for query in (local, on_shard)}
        assert shown == {reference.encode(SECRET, "ord", 1)}

        app.execute("SELECT uuidx_drop_key('spare.k')")
        assert [value(session, tables) for session in sessions] == before

        app.execute("SELECT uuidx_create_key('spare.k')")
        app.execute(distribute)
        app.execute("DROP SCHEMA spare CASCADE")
        assert [value(session, tables) for session in sessions] == before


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
        conn.execute("SELECT uuidx_mask(id, 'shop_key') FROM orders WHERE id = 1")
        with pytest.raises(errors.FeatureNotSupported):
            conn.execute(one_row, [value(worker, "SELECT 'shop_key'::regclass::oid::bigint")])

        conn.execute("CREATE SCHEMA tenant; SET search_path = tenant, public")
        conn.execute("SELECT uuidx_create_key('tenant.shop_key')")
        with pytest.raises(errors.FeatureNotSupported):
            conn.execute(one_row, ["shop_key"])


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


def test_worker_that_joins_later_gets_the_protected_key(nodes, sessions):  # noqa: F811
    expected = value(sessions[0], "SELECT uuidx_mask(1, 'shop_key')")
    with citus_server(5440) as worker:
        worker.configure({"citus.local_hostname": worker.host})
        worker.reload()
        join(nodes[0], worker)
        sessions[0].execute("SELECT replicate_reference_tables('block_writes')")
        with worker.connect() as conn:
            assert value(conn, "SELECT uuidx_mask(1, 'shop_key')") == expected
            with pytest.raises(errors.InsufficientPrivilege):
                conn.execute("DROP TABLE shop_key")
        sessions[0].execute("SELECT citus_remove_node(%s, %s)", [worker.host, worker.port])
