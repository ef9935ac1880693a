"""The mapping against an independent implementation, and keys across servers and plans."""

import random
import re
from pathlib import Path
from uuid import UUID

import pytest
from psycopg import errors

import public_ids_reference as reference
from pgserver import column, value, wait_for
from yugabyte import mimic_yugabyte

SECRET = bytes(range(32))
PUBLIC_ONE = reference.mask(SECRET, 1)


def test_reference_siphash_gives_the_vector_of_its_paper():
    # Aumasson and Bernstein, "SipHash: a fast short-input PRF", appendix A.
    assert reference.siphash24(bytes(range(16)), bytes(range(15))) == 0xA129CA6149BE45E5


def test_vectors_in_the_docs(db):
    page = (Path(__file__).parents[2] / "docs/public-ids.md").read_text()
    db.execute("SELECT uuidx_create_key('k', %s)", [SECRET])

    vectors = re.findall(r"^\| `([-0-9a-f]+)` \| `([-0-9a-f]{36})` \|$", page, re.M)
    assert len(vectors) == 8
    for text, public in vectors:
        stored = UUID(text) if len(text) == 36 else int(text)
        assert reference.mask(SECRET, stored) == UUID(public)
        assert value(db, "SELECT uuidx_mask(%s, 'k')", text) == UUID(public)

    steps = re.findall(r"^\| `(uuidx mask \w+)` \| `(\w+)` \| `(\w+)` \|$", page, re.M)
    assert len(steps) == 2
    for label, key, result in steps:
        assert reference.round_key(SECRET, label.encode(), 0).hex() == key
        assert reference.f(SECRET, label.encode(), 0, 1) == int(result, 16)


@pytest.mark.parametrize("seed", range(3))
def test_extension_agrees_with_the_reference(db, seed):
    rng = random.Random(seed)
    secret = rng.randbytes(32)
    db.execute("SELECT uuidx_create_key('k', %s)", [secret])
    uuids = [reference.unpack(rng.getrandbits(122), 7) for _ in range(100)]
    bigints = [rng.randrange(-(2**63), 2**63) >> rng.randrange(64) for _ in range(100)]
    shown = [reference.mask(secret, stored) for stored in uuids + bigints]
    shown += [UUID(int=rng.getrandbits(128)) for _ in range(100)]

    for function, expected, sql_type, ids in (
        ("uuidx_mask", reference.mask, "uuid", uuids),
        ("uuidx_mask", reference.mask, "bigint", bigints),
        ("uuidx_unmask", reference.unmask, "uuid", shown),
        ("uuidx_unmask_bigint", reference.unmask_bigint, "uuid", shown),
    ):
        query = f"SELECT {function}(id, 'k') FROM unnest(%s::{sql_type}[]) AS id"
        assert column(db, query, ids) == [expected(secret, one) for one in ids]


def test_parallel_workers_mask_for_a_role_that_cannot_see_the_secret(db):
    db.execute("SELECT uuidx_create_key('k', %s)", [SECRET])
    db.execute("""
        CREATE TABLE ids AS SELECT generate_series(1, 5000)::bigint AS id;
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
        SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off;
        SET ROLE pg_read_all_data""")
    query = f"SELECT id FROM ids WHERE uuidx_mask(id, 'k') = '{PUBLIC_ONE}'"
    assert value(db, f"EXPLAIN (ANALYZE, FORMAT JSON) {query}")[0]["Plan"]["Workers Launched"] > 0
    assert column(db, query) == [1]


def test_generic_plan_uses_the_index_and_follows_a_new_key(server, db):
    db.execute("SELECT uuidx_create_key('k', %s)", [SECRET])
    db.execute("""
        CREATE TABLE orders (id bigint PRIMARY KEY);
        INSERT INTO orders SELECT generate_series(1, 5000);
        SET plan_cache_mode = force_generic_plan;
        PREPARE find AS SELECT id FROM orders WHERE id = uuidx_unmask_bigint($1, 'k')""")
    find = f"EXECUTE find('{PUBLIC_ONE}')"
    assert "Index Cond: (id = uuidx_unmask_bigint($1" in "".join(column(db, f"EXPLAIN {find}"))
    assert column(db, find) == [1]

    server.psql("ALTER TABLE k RENAME TO old; SELECT uuidx_create_key('k')", db.info.dbname)
    assert column(db, find) == []


def test_standby_masks_and_follows_a_revoke(new_server):
    primary = new_server()
    with primary.create_database("shop") as db:
        db.execute("SELECT uuidx_create_key('k', %s)", [SECRET])
        db.execute("CREATE ROLE app LOGIN; GRANT SELECT ON k TO app")
        with new_server(standby_of=primary).connect("shop", "app") as app:
            assert value(app, "SELECT uuidx_mask(1, 'k')") == PUBLIC_ONE
            assert value(app, "SELECT uuidx_unmask_bigint(%s, 'k')", PUBLIC_ONE) == 1

            db.execute("REVOKE SELECT ON k FROM app")
            replayed = "SELECT NOT has_table_privilege('k', 'SELECT')"
            wait_for(lambda: value(app, replayed), "the revoke to reach the standby")
            with pytest.raises(errors.InsufficientPrivilege):
                app.execute("SELECT uuidx_mask(1, 'k')")


def test_yugabyte_upsert_mode_cannot_overwrite_a_secret(server, db):
    mimic_yugabyte(server, db.info.dbname)
    with server.connect(db.info.dbname) as conn:
        conn.execute("SELECT uuidx_create_key('k'); SET yb_enable_upsert_mode = on")
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="insert into a key"):
            conn.execute("INSERT INTO k (secret) VALUES (%s)", [SECRET])
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="uuidx_create_key"):
            conn.execute("SELECT uuidx_create_key('other')")


@pytest.mark.parametrize("style", ["plain", "parallel", "schema_then_data"])
def test_owner_who_is_no_superuser_dumps_and_restores(server, tmp_path, style):
    owner, app = f"key_owner_{style}", f"key_app_{style}"
    source, target = f"key_source_{style}", f"key_target_{style}"
    server.psql(f"""
        CREATE ROLE {owner} LOGIN; CREATE ROLE {app} LOGIN;
        CREATE DATABASE {source} OWNER {owner}; CREATE DATABASE {target} OWNER {owner}""")
    public = server.psql(
        f"""CREATE SCHEMA "Ids"; CREATE EXTENSION uuidx SCHEMA "Ids";
            DO $$ BEGIN PERFORM "Ids".uuidx_create_key('k'); END $$;
            CREATE VIEW live AS SELECT "Ids".uuidx_mask(1, 'k');
            CREATE MATERIALIZED VIEW stored AS TABLE live;
            GRANT ALL ON ALL TABLES IN SCHEMA public TO {app};
            TABLE live""",
        source,
        owner,
    )

    dump = ("pg_dump", server.conninfo(source, owner))
    if style == "parallel":
        server.run(*dump, "-Fc", "-f", tmp_path / "dump")
        server.run("pg_restore", "-j2", "-d", server.conninfo(target, owner), tmp_path / "dump")
    elif style == "plain":
        server.psql(server.run(*dump), target, owner)
    else:
        server.psql(server.run(*dump, "--schema-only"), target, owner)
        server.psql(server.run(*dump, "--data-only"), target, owner)
        server.psql("REFRESH MATERIALIZED VIEW stored", target, owner)

    assert server.psql("TABLE live; TABLE stored; TABLE k", target, app) == public * 2
    with pytest.raises(RuntimeError, match="cannot change key"):
        server.psql("TRUNCATE k", target, app)
