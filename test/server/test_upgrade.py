"""pg_upgrade of a database that uses every feature, from OLD_PG_CONFIG's version to this one."""

import os

import psycopg
import pytest

from ids import Witness
from pgserver import column, value

SCHEMA = """
    CREATE TABLE ids (
        n integer, uuid uuid DEFAULT uuid_v7(), ulid ulid DEFAULT ulid(),
        objectid objectid DEFAULT objectid(), snowflake bigint DEFAULT snowflake(),
        rowid bigint DEFAULT unordered_unique_rowid(),
        bucket integer GENERATED ALWAYS AS (uuidx_shard(ulid)) STORED,
        UNIQUE (uuid), UNIQUE (ulid), UNIQUE (objectid), UNIQUE (snowflake), UNIQUE (rowid)
    );
    CREATE INDEX ON ids (ulid_time(ulid), fnv32(uuid_to_ulid(uuid)));
    CREATE INDEX ON ids (n) WHERE uuid >= timestamptz '2020-01-01';
    CREATE INDEX ON ids USING hash (objectid);
    CREATE INDEX ON ids USING brin (ulid ulid_minmax_multi_ops, objectid objectid_bloom_ops);
    CREATE VIEW recent AS
        SELECT min(uuid), max(objectid) FROM ids
        WHERE ulid >= now() - interval '1 day' AND ulid <> '01ARZ3NDEKTSV4RRFFQ69G5FAV'::text;

    CREATE TABLE hashed (id objectid PRIMARY KEY) PARTITION BY HASH (id);
    CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);

    CREATE TABLE invoices (id ulid, region integer, number integer) PARTITION BY LIST (region);
    CREATE TABLE invoices_0 PARTITION OF invoices FOR VALUES IN (0);
    CREATE TABLE invoices_1 PARTITION OF invoices FOR VALUES IN (1);
    SELECT uuidx_add_global_unique('invoices', 'id'), uuidx_add_gapless('invoices', 'number');

    SELECT uuidx_create_key('key'), snowflake_lease_node('app', '1 day');
    GRANT SELECT ON key TO reader;
    GRANT EXECUTE ON FUNCTION snowflake_lease_node TO reader;
    SELECT uuidx_advance(now() + '1 hour');

    INSERT INTO ids SELECT generate_series(1, 2000);
    INSERT INTO hashed SELECT objectid FROM ids;
    INSERT INTO invoices SELECT ulid, n % 2 FROM ids;
    DELETE FROM invoices WHERE number = 2000;
"""

CONTENTS = [
    "SELECT ids::text, uuidx_mask(uuid, 'key'), uuidx_mask(snowflake, 'key') FROM ids ORDER BY n",
    "SELECT * FROM recent",
    "SELECT * FROM invoices ORDER BY number",
    "SELECT * FROM uuidx_internal.node_lease",
    "SELECT relation::text, column_name, kind, ledger::text FROM uuidx_internal.guards ORDER BY 3",
    "SELECT finding FROM uuidx_audit()",
]


def contents(conn):
    return [conn.execute(query).fetchall() for query in CONTENTS]


def test_upgrade(new_server):
    old, new = new_server(bindir=os.environ.get("OLD_BINDIR", "")), new_server()
    old.psql("CREATE ROLE owner LOGIN; CREATE ROLE reader LOGIN")
    witness = Witness()
    with old.create_database("app", "owner") as conn:
        conn.execute(SCHEMA)
        witness.check(conn)
        before = contents(conn)

    new.upgrade_from(old)

    admin, conn = new.connect("app"), new.connect("app", "owner")
    assert contents(conn) == before
    witness.check(conn)

    admin.execute("CREATE EXTENSION amcheck")
    checked = column(
        admin,
        "SELECT bt_index_parent_check(c.oid, true) FROM pg_class AS c"
        " JOIN pg_am ON pg_am.oid = relam"
        " WHERE amname = 'btree' AND relkind = 'i' AND relnamespace = 'public'::regnamespace",
    )
    assert len(checked) == 12

    # Each stored hash is found where this version looks for it.
    conn.execute("SET enable_seqscan = off; ALTER TABLE ids DROP CONSTRAINT ids_objectid_key")
    ids = column(conn, "SELECT objectid FROM ids WHERE n <= 100")
    for table, key in [("hashed", "id"), ("ids", "objectid")]:
        assert all(value(conn, f"SELECT count(*) FROM {table} WHERE {key} = %s", id) for id in ids)

    assert value(conn, "INSERT INTO invoices VALUES (ulid(), 0) RETURNING number") == 2001
    with pytest.raises(psycopg.errors.UniqueViolation):
        conn.execute("INSERT INTO invoices SELECT ulid, 0 FROM ids WHERE n = 1")

    reader = new.connect("app", "reader")
    assert value(reader, "SELECT uuidx_unmask_bigint(uuidx_mask(7, 'key'), 'key')") == 7
    assert value(reader, "SELECT count(*) FROM key") == 0
    assert value(reader, "SELECT node FROM snowflake_lease_node('app', '1 day')") == before[3][0][0]
