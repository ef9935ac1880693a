"""The parts of uuidx_audit() that depend on roles, extensions and how the server is run."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors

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


@pytest.mark.parametrize("by_query", [False, True])
def test_runs_no_ones_code_with_the_callers_rights(server, db, reader, by_query):
    owner = reader.info.user
    db.execute(f"GRANT CREATE ON SCHEMA public TO {owner}")
    db.execute("""
        CREATE TABLE admins (id int, day int, PRIMARY KEY (id, day)) PARTITION BY LIST (day);
        CREATE TABLE lent PARTITION OF admins DEFAULT""")
    db.execute(f"ALTER TABLE lent OWNER TO {owner}")
    reader.execute("""
        CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql IMMUTABLE
            AS 'BEGIN RAISE NOTICE ''run by %'', current_user; RETURN 1; END';
        CREATE DOMAIN checked AS uuid CHECK (f() = 1);
        CREATE FUNCTION below(checked, uuid) RETURNS boolean RETURN f() = 1;
        CREATE OPERATOR <= (LEFTARG = checked, RIGHTARG = uuid, FUNCTION = below);
        CREATE FUNCTION uuid_v7_time(checked) RETURNS timestamptz RETURN to_timestamp(f());
        CREATE TYPE label AS ENUM ('a');
        CREATE FUNCTION spell(label) RETURNS text RETURN f()::text;
        CREATE CAST (label AS text) WITH FUNCTION spell AS IMPLICIT;

        CREATE TABLE t (id int PRIMARY KEY CHECK (f() = 1), u checked UNIQUE, l label UNIQUE);
        CREATE UNIQUE INDEX ON t (id) WHERE f() = 1;
        CREATE INDEX ON t ((id + f()));
        CREATE STATISTICS s ON (id + f()), u FROM t;
        CREATE POLICY p ON t USING (f() = 1);
        ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        INSERT INTO t VALUES (2000000000, uuid_v7(), 'a'), (1, gen_random_uuid(), NULL);
        ANALYZE t;

        CREATE TABLE parted (id int, u uuid DEFAULT uuid_v7()) PARTITION BY LIST ((id + f()));
        CREATE TABLE part PARTITION OF parted DEFAULT;
        CREATE INDEX ON parted (u) WHERE f() = 1;
        SELECT uuidx_add_global_unique('parted', 'id');
        CREATE TABLE ranged (id checked DEFAULT uuid_v7()) PARTITION BY RANGE (id);
        CREATE INDEX ON lent (id) WHERE f() = 1;
        INSERT INTO lent VALUES (2000000000, 1)""")
    if by_query:
        mimic_yugabyte(server, db.info.dbname)

    notices = set()
    with server.connect(db.info.dbname) as admin:
        admin.add_notice_handler(lambda notice: notices.add(notice.message_primary))
        admin.execute("SET constraint_exclusion = on")
        assert [row for row in findings(admin) if row[1] != "write_hotspot"] == [
            ("admins", "narrow_key"),
            ("ranged", "partitions_running_out"),
            ("t", "narrow_key"),
            ("t", "mixed_uuid_versions"),
        ]
    assert notices == ({f"run by {owner}"} if by_query else set())


def test_helpers_give_a_role_nothing_that_it_may_not_read(db, reader):
    db.execute("""
        CREATE TABLE closed (id int PRIMARY KEY);
        CREATE TABLE open (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE staff (id int, salary int, UNIQUE (salary, id));
        INSERT INTO closed VALUES (1);
        INSERT INTO staff SELECT n, -n FROM generate_series(1, 100) AS n;
        GRANT SELECT ON open TO PUBLIC;
        GRANT SELECT (id) ON staff TO PUBLIC""")
    read = "SELECT uuidx_internal.audit_read(%s, %s, 'id', %s::regclass, uuid_v7())"
    assert value(db, read, "closed", "closed", "closed_pkey")[0] == "1"
    assert value(reader, read, "closed", "closed", "closed_pkey") == []
    assert value(reader, read, "open", "closed", "closed_pkey") == []
    assert value(reader, "SELECT uuidx_internal.audit_count('open', 'closed', 1)") is None
    # The order of that index would tell who earns most.
    assert value(db, read, "staff", "staff", "staff_salary_id_key")[0] == "100"
    assert value(reader, read, "staff", "staff", "staff_salary_id_key")[0] == "1"
    with pytest.raises(errors.InsufficientPrivilege):
        reader.execute("SELECT uuidx_internal.query_as_owner('closed', 'TABLE closed')")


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
        ("(id NULLS FIRST, abs(n))", True),
        ("(id) WHERE n > 0", True),
        ("(abs(n), id)", False),
    ],
)
def test_unique_index_is_sampled_in_its_order(db, index, finds_few):
    db.execute(f"""
        CREATE TABLE t (id uuid, n bigint);
        INSERT INTO t
        SELECT CASE WHEN n <= 9900 THEN overlay(md5(n::text) PLACING '40008' FROM 13)::uuid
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


def test_ids_in_citext(db):
    db.execute("""
        CREATE EXTENSION citext;
        CREATE TABLE t (id citext PRIMARY KEY, shouted citext UNIQUE, email citext UNIQUE);
        INSERT INTO t SELECT id::text, upper(id::text), id || '@a.org' FROM uuid_v7() AS id""")
    query = "SELECT column_name, fix IS NOT NULL FROM uuidx_audit()"
    assert db.execute(query).fetchall() == [("id", True), ("shouted", False)]
    before = value(db, "SELECT t::text FROM t")
    mend(db)
    assert db.execute("SELECT t::text, pg_typeof(id)::text FROM t").fetchall() == [(before, "uuid")]


def test_tables_that_guards_keep_are_left_out(db):
    db.execute("""
        CREATE TABLE t (tenant text, number bigint);
        SELECT uuidx_add_gapless('t', 'number', per => '{tenant}');
        INSERT INTO t VALUES (ulid())""")
    assert findings(db) == []


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("ALTER TABLE t DISABLE TRIGGER USER", "disabled_guard"),
        ("ALTER TABLE part DISABLE TRIGGER ALL", "disabled_guard"),
        # What a restore leaves that stops before the last trigger.
        ("DELETE FROM pg_trigger WHERE tgtype = 5; ALTER TABLE t ADD other int", "damaged_guard"),
    ],
)
def test_guard_that_is_not_whole(db, reader, damage, finding):
    db.execute("""
        CREATE TABLE t (id bigint, number int, day int) PARTITION BY LIST (day);
        CREATE TABLE part PARTITION OF t DEFAULT;
        SELECT uuidx_add_global_unique('t', 'id'), uuidx_add_gapless('t', 'number')""")
    assert findings(db) == []
    db.execute(damage)
    assert findings(db) == [("t", finding)] * 2
    assert findings(reader) == []
    mend(db)
    assert findings(db) == []
    with pytest.raises(errors.UniqueViolation):
        db.execute("INSERT INTO t (id) VALUES (1), (1)")


def test_foreign_key_to_a_guarded_column(db, reader):
    db.execute("""
        CREATE TABLE orders (id bigint, day int, PRIMARY KEY (id, day)) PARTITION BY LIST (day);
        CREATE TABLE rest PARTITION OF orders DEFAULT;
        CREATE TABLE items (order_id int);
        SELECT uuidx_add_global_unique('orders', 'id');
        SELECT uuidx_add_foreign_key('items', 'order_id', 'orders', 'id')""")
    name = value(db, "SELECT name FROM uuidx_internal.foreign_keys")
    db.execute(f"ALTER TABLE items DISABLE TRIGGER {name}")
    assert [finding for _, finding in findings(db)] == [
        "disabled_foreign_key",
        "foreign_key_type_mismatch",
        "unindexed_foreign_key",
    ]
    assert findings(reader) == []
    mend(db)
    assert findings(db) == [("items", "foreign_key_type_mismatch")]
    assert "There is no fix, because trigger" in detail(db, "items")
    with pytest.raises(errors.ForeignKeyViolation):
        db.execute("INSERT INTO items VALUES (1)")


@pytest.mark.parametrize("key", ["'t', 'id'", "'t_id_idx'"])
def test_stale_claims_go_with_a_purge(db, reader, key):
    db.execute(f"""
        CREATE TABLE t (id uuid DEFAULT uuid_v7(), day int) PARTITION BY LIST (day);
        CREATE TABLE old PARTITION OF t FOR VALUES IN (0);
        CREATE TABLE new PARTITION OF t DEFAULT;
        CREATE INDEX ON t (id);
        SELECT uuidx_add_global_unique({key});
        INSERT INTO t (day) SELECT g / 900 FROM generate_series(0, 999) AS g""")
    assert findings(db) == []
    db.execute("DROP TABLE old")
    assert findings(db) == [("t", "stale_claims")]
    assert detail(db, "t").endswith("about 1000 claims for about 100 rows.")
    assert findings(reader) == []
    mend(db)
    assert findings(db) == []


def test_derived_node_id_is_reported_where_the_generators_refuse(new_server):
    tables = """
        CREATE TABLE flakes (id bigint PRIMARY KEY DEFAULT snowflake());
        CREATE TABLE parted (id bigint DEFAULT unique_rowid()) PARTITION BY HASH (id);
        CREATE TABLE part PARTITION OF parted FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE TABLE uuids (id uuid PRIMARY KEY DEFAULT uuid_v7());
        CREATE TABLE own (id bigint PRIMARY KEY DEFAULT snowflake())"""
    publisher, subscriber = new_server({"wal_level": "logical"}), new_server()
    with publisher.create_database("app") as source, subscriber.create_database("app") as db:
        source.execute(f"{tables}; CREATE PUBLICATION p FOR TABLE flakes, parted, uuids")
        db.execute(f"{tables}; CREATE ROLE reader LOGIN IN ROLE pg_read_all_data")
        db.execute(f"""CREATE SUBSCRIPTION s CONNECTION '{publisher.conninfo("app")}'
                       PUBLICATION p WITH (enabled = false)""")
        assert findings(source) == []
        for table in ("flakes", "parted"):
            with pytest.raises(errors.Error, match="node_id"):
                db.execute(f"INSERT INTO {table} DEFAULT VALUES")
        for table in ("uuids", "own"):
            db.execute(f"INSERT INTO {table} DEFAULT VALUES")
    with subscriber.connect("app", "reader") as reader:
        assert findings(reader) == [(table, "derived_node_id") for table in ("flakes", "parted")]

    subscriber.configure({"uuidx.node_id": 1})
    subscriber.reload()
    with subscriber.connect("app") as db:
        assert findings(db) == []


def test_empty_key(db, reader):
    db.execute("SELECT uuidx_create_key('k'); GRANT SELECT ON k TO PUBLIC")
    assert findings(db) == findings(reader) == []
    db.execute("SELECT uuidx_drop_key('k', keep_table => true)")
    assert findings(db) == findings(reader) == [("k", "empty_key")]
    db.execute("SELECT uuidx_create_key('k')")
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


@pytest.mark.parametrize(
    "setting", ["quote_all_identifiers = on", "standard_conforming_strings = off"]
)
def test_findings_do_not_depend_on_how_the_session_writes_sql(db, setting):
    if setting.startswith("standard") and db.info.server_version >= 190000:
        pytest.skip("it can no longer be turned off")
    db.execute("""
        CREATE TABLE random_key (id uuid PRIMARY KEY DEFAULT gen_random_uuid());
        CREATE TABLE text_key (id text PRIMARY KEY DEFAULT ulid());
        CREATE TABLE imported (id serial PRIMARY KEY);
        INSERT INTO imported VALUES (7)""")
    db.execute(f"SET {setting}")
    found = column(db, "SELECT finding FROM uuidx_audit() WHERE fix IS NOT NULL")
    assert found == ["sequence_behind", "random_primary_key", "id_stored_as_text"]
    mend(db)
    assert findings(db) == []
