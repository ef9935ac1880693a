"""The parts of uuidx_audit() that depend on roles, extensions and how the server is run."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from pgserver import column, value, wait_for
from yugabyte import mimic_yugabyte


def findings(conn):
    return conn.execute("SELECT relation::text, finding FROM uuidx_audit()").fetchall()


def detail(conn, relation):
    return value(conn, "SELECT detail FROM uuidx_audit() WHERE relation = %s::regclass", relation)


def mend(conn):
    for fix in column(conn, "SELECT fix FROM uuidx_audit() WHERE fix IS NOT NULL"):
        conn.execute(fix)


@pytest.fixture
def reader(server, db):
    """A session of a role with no privileges."""
    name = f"{db.info.dbname}_reader"
    db.execute(f"CREATE ROLE {name} LOGIN")
    with server.connect(db.info.dbname, name) as conn:
        yield conn


def test_random_key_has_its_size_and_with_pgstattuple_its_fragmentation(db, reader):
    db.execute("""
        CREATE EXTENSION "uuid-ossp";
        CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuid_generate_v4());
        INSERT INTO t SELECT FROM generate_series(1, 5000);
        GRANT SELECT ON t TO PUBLIC""")
    size = value(db, "SELECT pg_size_pretty(pg_relation_size('t_pkey'))")
    sizes = f"is {size}, and shared_buffers is {value(db, 'SHOW shared_buffers')}."
    assert detail(db, "t").endswith(sizes)

    db.execute("CREATE EXTENSION pgstattuple")
    share = value(db, "SELECT leaf_fragmentation::text FROM pgstatindex('t_pkey')")
    assert detail(db, "t").endswith(f"fragmentation is {share}%.")
    assert detail(reader, "t").endswith(sizes)


def test_index_beyond_the_budget_is_not_read(db):
    db.execute("CREATE EXTENSION pgstattuple")
    for table in ("large", "small"):
        db.execute(f"""
            CREATE TABLE {table} (id uuid PRIMARY KEY DEFAULT gen_random_uuid())
                WITH (autovacuum_enabled = off);
            INSERT INTO {table} DEFAULT VALUES""")
    # A sparse file of the whole budget, part of which the small index has spent by then.
    path = "SELECT current_setting('data_directory') || '/' || pg_relation_filepath('large_pkey')"
    os.truncate(value(db, path), 256 << 20)
    assert detail(db, "small").endswith("fragmentation is 0%.")
    assert detail(db, "large").endswith("SELECT * FROM public.pgstatindex('public.large_pkey').")


@pytest.mark.parametrize(
    ("locale", "generator", "breaks"),
    [
        ("cs", "ulid", True),
        ("cs", "uuid_v7", False),
        ("da", "uuid_v7", True),
        ("hu", "ulid", True),
        ("en-u-kn", "objectid", True),
        ("en", "ulid", False),
    ],
)
def test_text_id_says_whether_its_collation_breaks_the_order(db, locale, generator, breaks):
    if not value(db, "SELECT count(*) FROM pg_collation WHERE collname = 'und-x-icu'"):
        pytest.skip("this PostgreSQL was built without ICU")
    db.execute(f"""
        CREATE COLLATION chosen (provider = icu, locale = '{locale}', deterministic = false);
        CREATE TABLE t (id text COLLATE chosen PRIMARY KEY);
        INSERT INTO t SELECT {generator}() FROM generate_series(1, 5)""")
    assert ("collation public.chosen breaks" in detail(db, "t")) == breaks
    mend(db)
    assert findings(db) == []


def test_caller_sees_only_what_it_may_read(db, reader):
    db.execute("""
        CREATE TABLE parent (id int PRIMARY KEY);
        CREATE SCHEMA hidden;
        CREATE TABLE hidden.t (id uuid PRIMARY KEY DEFAULT gen_random_uuid());
        CREATE TABLE closed (id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
                             p int8 REFERENCES parent);
        CREATE TABLE one_column (secret int, id uuid DEFAULT gen_random_uuid(),
                                 PRIMARY KEY (secret, id));
        INSERT INTO one_column VALUES (2000000000);
        CREATE TABLE policed (id int PRIMARY KEY);
        INSERT INTO policed VALUES (2000000000);
        ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
        CREATE TABLE counted (id serial PRIMARY KEY);
        SELECT setval('counted_id_seq', 2000000000);
        CREATE TEMPORARY TABLE fleeting (id int DEFAULT snowflake());
        GRANT SELECT ON hidden.t, policed, counted, fleeting TO PUBLIC;
        GRANT SELECT (id) ON one_column TO PUBLIC;
        CREATE TABLE open (id int PRIMARY KEY);
        INSERT INTO open VALUES (2000000000);
        GRANT SELECT ON open TO PUBLIC""")
    assert len(findings(db)) == 10
    reader.execute("SET row_security = off")
    assert findings(reader) == [("one_column", "random_primary_key"), ("open", "narrow_key")]


def test_reads_few_rows_writes_nothing_and_keeps_no_locks(db):
    db.execute("""
        CREATE TABLE big (id serial PRIMARY KEY, token uuid UNIQUE DEFAULT gen_random_uuid(),
                          name text DEFAULT ulid());
        INSERT INTO big SELECT FROM generate_series(1, 20000)""")
    read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
              WHERE relname ^@ 'big'"""
    db.execute("BEGIN READ ONLY")
    before = value(db, read)
    assert findings(db) == [("big", "id_stored_as_text")]
    assert 0 < value(db, read) - before < 200
    assert column(db, "SELECT mode FROM pg_locks WHERE relation::regclass::text ^@ 'big'") == []


@pytest.mark.parametrize(
    ("index", "finds_few"),
    [
        ("(id)", True),
        ("(id DESC) INCLUDE (n)", True),
        ("(id, n DESC)", True),
        ("(id, abs(n))", True),
        ("(id) WHERE id IS NOT NULL", True),
        ("(id) WHERE deleted IS NULL", True),
        ("(id) WHERE n > 0", False),
        ("(id NULLS FIRST)", False),
        ("(abs(n), id)", False),
    ],
)
def test_unique_index_is_sampled_in_order_if_it_has_one(db, index, finds_few):
    db.execute(f"""
        CREATE TABLE t (id uuid, n bigint, deleted date);
        INSERT INTO t
        SELECT CASE WHEN n <= 9900 THEN overlay(md5(n::text) PLACING '4' FROM 13)::uuid
                    WHEN n <= 10000 THEN uuid_v7() END, n
        FROM generate_series(1, 10020) AS n;
        CREATE UNIQUE INDEX t_key ON t {index};
        ANALYZE t""")
    read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
              WHERE relname IN ('t', 't_key')"""
    db.execute("BEGIN")
    before = value(db, read)
    assert findings(db) == ([("t", "mixed_uuid_versions")] if finds_few else [])
    assert value(db, read) - before < 200


def test_foreign_partitions_are_not_read(db):
    db.execute("""
        CREATE FOREIGN DATA WRAPPER unreadable;
        CREATE SERVER nowhere FOREIGN DATA WRAPPER unreadable;
        CREATE TABLE t (id text DEFAULT ulid(), day int) PARTITION BY LIST (day);
        CREATE TABLE near PARTITION OF t FOR VALUES IN (1);
        CREATE TABLE rest PARTITION OF t DEFAULT PARTITION BY LIST (day);
        CREATE FOREIGN TABLE far PARTITION OF rest DEFAULT SERVER nowhere""")
    query = "SELECT finding, fix FROM uuidx_audit()"
    assert db.execute(query).fetchall() == [("id_stored_as_text", None)]
    db.execute("INSERT INTO near VALUES ('no id', 1)")
    assert findings(db) == []


def test_tables_dropped_meanwhile_are_passed_over(server, db):
    for table in "abc":
        db.execute(f"CREATE TABLE {table} (id int PRIMARY KEY)")
    with ThreadPoolExecutor() as pool, server.connect(db.info.dbname) as auditor:
        with db.transaction():
            db.execute("DROP TABLE a, b, c")
            audit = pool.submit(findings, auditor)
            blockers = f"SELECT pg_blocking_pids({auditor.info.backend_pid})"
            wait_for(lambda: value(db, blockers), "the audit to reach a table")
        assert audit.result() == []


def test_standby_audits_even_unlogged_tables(new_server):
    primary = new_server()
    primary.psql("""CREATE EXTENSION uuidx; CREATE EXTENSION pgstattuple;
        CREATE UNLOGGED TABLE t (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), n serial UNIQUE)""")
    with new_server(standby_of=primary).connect() as standby:
        assert findings(standby) == [("t", "random_primary_key")]


@pytest.mark.parametrize("partitions", [3, 120])
def test_versions_mixed_across_partitions(db, partitions):
    db.execute("CREATE TABLE t (id uuid, day int, PRIMARY KEY (id, day)) PARTITION BY LIST (day)")
    for day in range(partitions):
        db.execute(f"CREATE TABLE t{day} PARTITION OF t FOR VALUES IN ({day})")
    db.execute(f"INSERT INTO t SELECT uuid_v7(), generate_series(2, {partitions - 1})")
    assert findings(db) == []
    db.execute("INSERT INTO t SELECT gen_random_uuid(), generate_series(0, 1)")
    assert findings(db) == [("t", "mixed_uuid_versions")]


def test_fixes_run_for_an_owner_under_any_schema_name_and_search_path(server):
    server.psql("CREATE ROLE auditor LOGIN; CREATE DATABASE audited OWNER auditor")
    with server.connect("audited", "auditor") as owner:
        owner.execute("""
            CREATE SCHEMA ids; CREATE EXTENSION uuidx SCHEMA ids;
            ALTER SCHEMA ids RENAME TO "100% Ids";
            CREATE TABLE "it's" (id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
                                 "$$ n" serial UNIQUE, ref text DEFAULT "100% Ids".ulid());
            SELECT setval(pg_get_serial_sequence('"it''s"', '$$ n'), 2000000000);
            SET search_path = ''""")
        query = 'SELECT fix FROM "100% Ids".uuidx_audit()'
        fixes = column(owner, query)
        assert len(fixes) == 3
        for fix in fixes:
            owner.execute(fix, prepare=True)
        assert column(owner, query) == []


def test_parent_is_widened_only_where_the_server_can(db):
    db.execute("""
        CREATE TABLE parent (id int NOT NULL DEFAULT snowflake());
        CREATE TABLE child (id int NOT NULL) INHERITS (parent)""")
    mend(db)
    assert findings(db) == ([("parent", "narrow_key")] if db.info.server_version >= 180000 else [])


def test_tables_that_guards_keep_are_left_out(db):
    db.execute("""
        CREATE TABLE t (tenant text, number bigint);
        SELECT uuidx_add_gapless('t', 'number', per => '{tenant}');
        INSERT INTO t VALUES (ulid())""")
    assert findings(db) == []


def test_stale_claims_go_with_a_purge(db, reader):
    db.execute("""
        CREATE TABLE t (id uuid DEFAULT uuid_v7(), day int) PARTITION BY LIST (day);
        CREATE TABLE old PARTITION OF t FOR VALUES IN (0);
        CREATE TABLE new PARTITION OF t DEFAULT;
        SELECT uuidx_add_global_unique('t', 'id');
        INSERT INTO t (day) SELECT g / 900 FROM generate_series(0, 999) AS g""")
    assert findings(db) == []
    db.execute("DROP TABLE old")
    assert findings(db) == [("t", "stale_claims")]
    assert detail(db, "t").endswith("about 1000 claims for about 100 rows.")
    assert findings(reader) == []
    mend(db)
    assert findings(db) == []


@pytest.mark.parametrize(
    "replicate",
    [
        "CREATE PUBLICATION p FOR ALL TABLES",
        "CREATE SUBSCRIPTION s CONNECTION '' PUBLICATION p WITH (connect = false)",
        "SELECT pg_create_logical_replication_slot('s', 'pgoutput')",
    ],
)
def test_derived_node_id_goes_with_the_setting(new_server, replicate):
    server = new_server({"wal_level": "logical"})
    with server.create_database("app") as db:
        db.execute("""
            CREATE TABLE flakes (id bigint PRIMARY KEY DEFAULT snowflake());
            CREATE TABLE uuids (id uuid PRIMARY KEY DEFAULT uuid_v7());
            CREATE ROLE reader LOGIN IN ROLE pg_read_all_data""")
        assert findings(db) == []
        db.execute(replicate)
    with server.connect("app", "reader") as reader:
        assert findings(reader) == [("flakes", "derived_node_id")]
        assert re.search(r"number \d+, .* Set uuidx.node_id", detail(reader, "flakes"))

    server.configure({"uuidx.node_id": 1})
    server.reload()
    with server.connect("app") as db:
        assert findings(db) == []


def test_on_yugabyte_rising_keys_are_the_finding_and_random_ones_are_not(server, db):
    db.execute("""
        CREATE TABLE random (id uuid PRIMARY KEY DEFAULT gen_random_uuid());
        CREATE TABLE uuids (id uuid PRIMARY KEY DEFAULT uuid_v7());
        CREATE TABLE rowids (id bigint PRIMARY KEY DEFAULT unique_rowid());
        CREATE TABLE serials (id bigserial PRIMARY KEY);
        CREATE TABLE bucketed (bucket int, id uuid DEFAULT uuid_v7(), PRIMARY KEY (bucket, id));
        CREATE TABLE hashed (LIKE uuids INCLUDING ALL);
        UPDATE pg_index SET indoption = '4' WHERE indrelid = 'hashed'::regclass;
        CREATE TABLE colocated (LIKE uuids INCLUDING ALL);
        CREATE FUNCTION pg_catalog.yb_table_properties(
            oid, OUT num_tablets bigint, OUT is_colocated boolean
        ) BEGIN ATOMIC SELECT 1, $1 = 'colocated'::regclass; END""")
    assert findings(db) == [("random", "random_primary_key")]

    mimic_yugabyte(server, db.info.dbname)
    with server.connect(db.info.dbname) as conn:
        assert findings(conn) == [(t, "write_hotspot") for t in ("rowids", "serials", "uuids")]
        mend(conn)
        assert findings(conn) == [("serials", "write_hotspot")]
