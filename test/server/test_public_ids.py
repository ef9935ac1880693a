"""The mappings against independent implementations, and keys across servers and plans."""

import json
import random
import re
from pathlib import Path
from uuid import UUID

import pytest
from psycopg import errors

import public_ids_reference as reference
from client_tools import make_node_project, run
from pgserver import column, value, wait_for
from yugabyte import mimic_yugabyte

SECRET = bytes(range(32))
PUBLIC_ONE = reference.mask(SECRET, 1)


def test_reference_siphash_gives_the_vector_of_its_paper():
    # Aumasson and Bernstein, "SipHash: a fast short-input PRF", appendix A.
    assert reference.siphash24(bytes(range(16)), bytes(range(15))) == 0xA129CA6149BE45E5


def spec_rows(pattern):
    page = (Path(__file__).parents[2] / "docs/public-ids-spec.md").read_text()
    return re.findall(r"^\| `" + r"` \| `".join(pattern.split(" | ")) + r"` \|$", page, re.M)


def stored_id(text):
    return UUID(text) if len(text) == 36 else int(text)


def test_masked_vectors_in_the_docs(db):
    db.execute("SELECT uuidx_create_key('k', %s)", [SECRET])
    vectors = spec_rows("([-0-9a-f]+) | ([-0-9a-f]{36})")
    assert len(vectors) == 8
    for text, public in vectors:
        assert reference.mask(SECRET, stored_id(text)) == UUID(public)
        assert value(db, "SELECT uuidx_mask(%s, 'k')", text) == UUID(public)

    steps = spec_rows(r"(uuidx mask \w+) | (\w+) | (\w+)")
    assert len(steps) == 2
    for label, key, result in steps:
        assert reference.round_keys(SECRET, label.encode())[0].hex() == key
        assert reference.f(bytes.fromhex(key), 61, 1) == int(result, 16)


def test_encoded_vectors_in_the_docs(db):
    db.execute("SELECT uuidx_create_key('k', %s)", [SECRET])
    vectors = spec_rows(r"([-0-9a-f]+) | '(\w*)' | (\w+)")
    assert len(vectors) == 12
    for text, prefix, public in vectors:
        assert reference.encode(SECRET, prefix, stored_id(text)) == public
        assert value(db, "SELECT uuidx_encode(%s, 'k', %s)", text, prefix) == public

    steps = spec_rows(r"(uuidx encode \w+) | (\w+) | (\w+) | (\w+)")
    for (label, key, prefix_key, result), h in zip(steps, (64, 32), strict=True):
        assert reference.round_keys(SECRET, label.encode())[0].hex() == key
        assert reference.prefix_keys(SECRET, label.encode(), "ord")[0].hex() == prefix_key
        assert reference.f(bytes.fromhex(prefix_key), h, 1) == int(result, 16)


def random_prefix(rng):
    return "".join(rng.choices("abcxyz_", k=rng.choice([0, 1, 3, 7, 8, 20, 63]))).strip("_")


def damaged(rng, text):
    """The text with at most one character changed, added or dropped, and maybe in capitals."""
    at = rng.randrange(len(text))
    text = text[:at] + rng.choice(["", *"07gzZ_- u\u212a"]) + text[at + rng.randrange(2) :]
    return text.upper() if rng.random() < 0.3 else text


def test_more_prefixes_than_a_session_keeps(db):
    rng = random.Random(16)
    db.execute("SELECT uuidx_create_key('k', %s)", [SECRET])
    prefixes = ["".join(rng.choices("abcdefgh", k=4)) for _ in range(600)]
    expected = {prefix: reference.encode(SECRET, prefix, 1) for prefix in prefixes}
    turns = rng.choices(prefixes, k=5000)
    query = "SELECT uuidx_encode(1, 'k', prefix) FROM unnest(%s::text[]) AS prefix"
    assert column(db, query, turns) == [expected[prefix] for prefix in turns]


def test_encoding_agrees_with_the_reference(db):
    """Keys and prefixes change from row to row."""
    rng = random.Random(15)
    secrets = {"a": rng.randbytes(32), "b": rng.randbytes(32)}
    for name, secret in secrets.items():
        db.execute("SELECT uuidx_create_key(%s, %s)", [name, secret])
    some_prefixes = [random_prefix(rng) for _ in range(20)]
    keys, prefixes = rng.choices("ab", k=150), rng.choices(some_prefixes, k=150)

    def agree(function, sql_type, inputs):
        expected = [
            getattr(reference, function)(secrets[key], prefix, one)
            for key, prefix, one in zip(keys, prefixes, inputs, strict=True)
        ]
        query = f"""SELECT uuidx_{function}(id, key::regclass, prefix)
                    FROM unnest(%s::{sql_type}[], %s::text[], %s::text[]) AS t (id, key, prefix)"""
        assert column(db, query, inputs, keys, prefixes) == expected
        return expected

    uuids = [UUID(int=rng.getrandbits(128)) for _ in keys]
    bigints = [rng.randrange(-(2**63), 2**63) >> rng.randrange(64) for _ in keys]
    for sql_type, decode, ids in (("uuid", "decode", uuids), ("bigint", "decode_bigint", bigints)):
        shown = agree("encode", sql_type, ids)
        assert agree(decode, "text", shown) == ids
        assert 0 < agree(decode, "text", [damaged(rng, text) for text in shown]).count(None) < 150


def test_typeids_agree_with_typeid_js(db, tmp_path):
    rng = random.Random(16)
    db.execute("SELECT uuidx_create_key('k')")
    texts = []
    for _ in range(200):
        stored, prefix = UUID(int=rng.getrandbits(128)), random_prefix(rng)
        texts += db.execute(
            "SELECT uuidx_to_typeid(%(id)s, %(prefix)s), uuidx_encode(%(id)s, 'k', %(prefix)s)",
            {"id": stored, "prefix": prefix},
        ).fetchone()
    valid = len(texts)
    texts += [damaged(rng, text) for text in texts]

    program = make_node_project(tmp_path) / "typeids.mjs"
    program.write_text("""
        import { readFileSync } from "node:fs";
        import { TypeID } from "typeid-js";
        const hexOf = (text) => {
            try {
                return Buffer.from(TypeID.fromString(text).toUUIDBytes()).toString("hex");
            } catch {
                return null;
            }
        };
        console.log(JSON.stringify(JSON.parse(readFileSync(0)).map(hexOf)));""")
    theirs = json.loads(run("node", program, input=json.dumps(texts)))
    assert None not in theirs[:valid]
    assert None in theirs[valid:]

    for text, expected in zip(texts, theirs, strict=True):
        query = ("SELECT uuidx_from_typeid(%s, %s)", text, text.rpartition("_")[0])
        if expected:
            assert value(db, *query).hex == expected
        else:
            with pytest.raises(errors.InvalidTextRepresentation):
                value(db, *query)


@pytest.mark.parametrize("seed", range(3))
def test_masking_agrees_with_the_reference(db, seed):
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
