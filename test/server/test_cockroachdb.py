"""What of CockroachDB's functions needs a database of its own. The rest is in sql/cockroachdb*."""

import random
from functools import reduce

import pytest

from pgserver import value

FNV = {32: (0x811C9DC5, 0x01000193), 64: (0xCBF29CE484222325, 0x100000001B3)}


def fnv(bits, variant, data):
    def step(state, byte):
        return ((state ^ byte) * prime if variant == "a" else state * prime ^ byte) % 2**bits

    basis, prime = FNV[bits]
    result = reduce(step, data, basis)
    return result - 2**64 if result >= 2**63 else result


@pytest.mark.parametrize("first, second", [("uuidx", "uuid-ossp"), ("uuid-ossp", "uuidx")])
def test_installs_beside_uuid_ossp(db, first, second):
    db.execute(f'DROP EXTENSION uuidx; CREATE EXTENSION "{first}"; CREATE EXTENSION "{second}"')
    query = "SELECT uuid_to_ulid(min(id)) FROM unnest(ARRAY[uuid_generate_v4(), uuid_nil()]) AS id"
    assert value(db, query) == "0" * 26
    db.execute(f'DROP EXTENSION "{first}"')
    assert value(db, "SELECT uuid_v4()" if second == "uuidx" else "SELECT uuid_generate_v4()")


def test_fnv_of_random_arguments(db):
    rng = random.Random(1)
    for _ in range(100):
        parts = [rng.randbytes(rng.choice([0, 1, 3, 200])) for _ in range(rng.randint(1, 5))]
        bits, variant = rng.choice([32, 64]), rng.choice(["", "a"])
        query = f"SELECT fnv{bits}{variant}(VARIADIC %s::bytea[])"
        assert value(db, query, [None, *parts]) == fnv(bits, variant, b"".join(parts))


@pytest.mark.parametrize("encoding", ["UTF8", "LATIN1", "SQL_ASCII"])
def test_fnv_hashes_text_as_utf8(server, encoding):
    server.psql(f"CREATE DATABASE \"{encoding}\" ENCODING '{encoding}' TEMPLATE template0")
    with server.connect(encoding, client_encoding="UTF8") as conn:
        conn.execute("CREATE EXTENSION uuidx")
        assert value(conn, "SELECT fnv32('Zürich', 'é')") == fnv(32, "", "Züriché".encode())


def test_fnv_of_a_toasted_value(db):
    db.execute("CREATE TABLE pages AS SELECT repeat('abc', 50000) AS body")
    assert value(db, "SELECT fnv64a(body) FROM pages") == fnv(64, "a", b"abc" * 50000)


def test_rowids_continue_above_imported_ones_that_ran_ahead(server, db):
    """The recipe of docs/cockroachdb.md, after the highest instance of the last tick of a ms."""
    db.execute(
        """CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT unique_rowid());
        INSERT INTO orders
        VALUES (((unique_rowid() >> 15) / 100 * 100 + 360000099) << 15 | 32767)"""
    )
    imported = value(db, "SELECT id FROM orders")
    assert value(db, "SELECT unique_rowid()") < imported
    db.execute(
        """SELECT uuidx_advance(timestamptz '2015-01-01 UTC' + (max(id) >> 15) * interval '10 us')
        FROM orders"""
    )
    with server.connect(db.info.dbname) as other:
        assert value(other, "INSERT INTO orders DEFAULT VALUES RETURNING id") > imported


def test_unordered_rowids_never_repeat_when_the_clock_does(new_server):
    server = new_server(fake_clock=True)
    server.create_database("app").close()
    server.set_clock("2030-01-01 00:00:00")
    made = []
    for _ in range(2):
        made += server.psql(
            "SELECT unordered_unique_rowid() FROM generate_series(1, 5000)", "app"
        ).split()
        server.crash()
        server.start()
    assert len(set(made)) == 10000
