"""Works with asyncpg, without and with the manual's codecs."""

import asyncio
from datetime import UTC, datetime

import asyncpg
from manual import add_codecs


async def fails(awaitable, message):
    try:
        await awaitable
    except Exception as error:
        assert message in str(error), error
    else:
        raise AssertionError(f"no error says {message}")


async def check_queries(conn):
    row = await conn.fetchrow("INSERT INTO items VALUES (ulid(), objectid()) RETURNING *")
    assert [len(text) for text in row] == [26, 24]
    query = (
        "SELECT * FROM items WHERE ulid = ANY ($1) AND objectid = $2 AND ulid >= $3::timestamptz"
    )
    since = datetime(2020, 1, 1, tzinfo=UTC)
    assert await conn.fetch(query, [row["ulid"].lower()], row["objectid"], since) == [row]
    await conn.execute("TRUNCATE items")


async def main():
    records = [
        ("00000000000000000000000001", "507f1f77bcf86cd799439011"),
        ("01ARYZ6S41TSV4RRFFQ69G5FAV", "0" * 24),
        ("7" + "Z" * 25, "f" * 24),
    ]
    conn = await asyncpg.connect()
    await conn.execute("CREATE TABLE items (ulid ulid, objectid objectid)")
    await check_queries(conn)
    await fails(conn.copy_records_to_table("items", records=records), "no binary format encoder")

    async with asyncpg.create_pool(init=add_codecs, min_size=1) as pool:
        await check_queries(pool)
        await pool.copy_records_to_table("items", records=records)
        for query in ("TABLE items", "SELECT ulid::text, objectid::text FROM items"):
            assert [tuple(row) for row in await pool.fetch(query)] == records
        await fails(pool.copy_records_to_table("items", records=[("01", None)]), "not a ULID")


asyncio.run(main())
