"""A database that uses every feature of the last release, for tests that carry it elsewhere."""

import psycopg
import pytest

from ids import Witness
from pgserver import column, value

ROLES = "CREATE ROLE owner LOGIN; CREATE ROLE reader LOGIN"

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

    CREATE VIEW named AS SELECT n FROM ids WHERE uuid_v7_time(uuid) <= now() AND now() >= objectid;

    CREATE TABLE hashed (id objectid PRIMARY KEY) PARTITION BY HASH (id);
    CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);

    CREATE TABLE invoices (id ulid, region integer, number integer) PARTITION BY LIST (region);
    CREATE TABLE invoices_0 PARTITION OF invoices FOR VALUES IN (0);
    CREATE TABLE invoices_1 PARTITION OF invoices FOR VALUES IN (1);
    SELECT uuidx_add_global_unique('invoices', 'id'), uuidx_add_gapless('invoices', 'number');

    CREATE TABLE receipts (shop text, number bigint);
    SELECT uuidx_add_gapless('receipts', 'number', per => '{shop}');

    SELECT uuidx_create_key('key'), snowflake_lease_node('app', '1 day');
    GRANT SELECT ON key TO reader;
    GRANT EXECUTE ON FUNCTION snowflake_lease_node TO reader;
    SELECT uuidx_advance(now() + '1 hour');

    INSERT INTO ids SELECT generate_series(1, 2000);
    INSERT INTO hashed SELECT objectid FROM ids;
    INSERT INTO invoices SELECT ulid, n % 2 FROM ids;
    DELETE FROM invoices WHERE number = 2000;
    INSERT INTO receipts SELECT 'shop ' || n % 3 FROM ids;
"""

CONTENTS = [
    "SELECT node, holder, expires_at FROM uuidx_internal.node_lease",
    "SELECT ids::text, uuidx_mask(uuid, 'key'), uuidx_mask(snowflake, 'key') FROM ids ORDER BY n",
    "SELECT * FROM recent",
    "SELECT * FROM named ORDER BY n",
    "SELECT * FROM invoices ORDER BY number",
    "SELECT * FROM receipts ORDER BY shop, number",
    "SELECT relation::text, column_name::text, kind::text FROM uuidx_internal.guards ORDER BY 1, 2",
]


def contents(conn):
    return [conn.execute(query).fetchall() for query in CONTENTS]


class EveryFeature:
    """Fills the database "app" as its owner, and remembers what it holds."""

    def __init__(self, server):
        server.psql(ROLES)
        self.witness = Witness()
        with server.create_database("app", "owner") as conn:
            conn.execute(SCHEMA)
            self.witness.check(conn)
            self.contents = contents(conn)

    def check(self, server, dbname="app"):
        """Checks that the data is whole and that every promise holds. It changes the database."""
        conn = server.connect(dbname, "owner")
        assert contents(conn) == self.contents
        assert column(conn, "SELECT finding FROM uuidx_audit()") == []
        self.witness.check(conn)
        check_indexes(server.connect(dbname), conn)

        assert value(conn, "INSERT INTO invoices VALUES (ulid(), 0) RETURNING number") == 2001
        assert value(conn, "INSERT INTO receipts VALUES ('shop 0') RETURNING number") == 667
        with pytest.raises(psycopg.errors.UniqueViolation):
            conn.execute("INSERT INTO invoices SELECT ulid, 0 FROM ids WHERE n = 1")

        reader = server.connect(dbname, "reader")
        assert value(reader, "SELECT uuidx_unmask_bigint(uuidx_mask(7, 'key'), 'key')") == 7
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.execute("TABLE key")
        [(node, _, _)] = self.contents[0]
        assert value(reader, "SELECT node FROM snowflake_lease_node('app', '1 day')") == node


def check_indexes(admin, conn):
    admin.execute("CREATE EXTENSION amcheck")
    checked = column(
        admin,
        "SELECT bt_index_parent_check(c.oid, true) FROM pg_class AS c"
        " JOIN pg_am ON pg_am.oid = relam"
        " WHERE amname = 'btree' AND relkind = 'i' AND relnamespace = 'public'::regnamespace",
    )
    assert len(checked) >= 9

    # Each stored hash is found where this version looks for it.
    conn.execute("SET enable_seqscan = off; ALTER TABLE ids DROP CONSTRAINT ids_objectid_key")
    ids = column(conn, "SELECT objectid FROM ids WHERE n <= 100")
    for table, key in [("hashed", "id"), ("ids", "objectid")]:
        assert all(value(conn, f"SELECT count(*) FROM {table} WHERE {key} = %s", id) for id in ids)
