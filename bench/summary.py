"""The table that opens docs/benchmarks.md: each feature beside its best alternative."""

from typing import NamedTuple


class Row(NamedTuple):
    """Two cells for the reader, then the name and the peer of the ratio that the row shows."""

    feature: str
    alternative: str
    name: str
    peer: str


ROWS = [
    Row("`uuid_v7()`, the id alone", "`uuidv7()`", "SELECT uuid_v7()", "SELECT uuidv7()"),
    Row("`uuid_v7()` in a bulk `INSERT`", "`uuidv7()`", "INSERT, uuid_v7()", "INSERT, uuidv7()"),
    Row(
        "`uuid_v7()` in a single-row `INSERT`",
        "`uuidv7()`",
        "uuid_v7(), 1 client, commit on: median",
        "uuidv7()",
    ),
    Row(
        "`uuid_v7()`, a connection's first",
        "`uuidv7()`",
        "a connection's first uuid_v7()",
        "uuidv7()",
    ),
    Row("`snowflake()`, the id alone", "`nextval`", "SELECT snowflake()", "SELECT nextval('s')"),
    Row(
        "`unique_rowid()`, the id alone",
        "`nextval`",
        "SELECT unique_rowid()",
        "SELECT nextval('s')",
    ),
    Row("A bucket, by `uuidx_shard`", "`uuid_hash`", "uuidx_shard(uuid)", "uuid_hash(uuid)"),
    Row(
        "`COPY` into a `ulid` column",
        "A `uuid` column",
        "COPY FROM, logged, ulid",
        "COPY FROM, logged, uuid",
    ),
    Row(
        "`COPY` into an `objectid` column",
        "A `uuid` column",
        "COPY FROM, logged, objectid",
        "COPY FROM, logged, uuid",
    ),
    Row(
        "A time filter, over a day's rows",
        "Bounds written by hand",
        "a day, sum, uuid, _time",
        "by hand",
    ),
    Row(
        "A time filter, over two rows",
        "Bounds written by hand",
        "a minute, per query, uuid, _time",
        "by hand",
    ),
    Row(
        "Moving rows out of a default partition",
        "`DELETE`, `INSERT` and `ATTACH`",
        "Moving rows out of a default partition",
        "DELETE, INSERT and ATTACH",
    ),
    Row(
        "A poll below the horizon",
        "A poll that misses rows",
        "uuid_v7_horizon(), 100 new rows, 500 connections",
        "a plain poll",
    ),
    Row(
        "A public id, in a bulk `INSERT`",
        "A second, random column",
        "insert, returning the public id",
        "second random column",
    ),
    Row(
        "A lookup by a public id",
        "A second, random column",
        "one row by its public id",
        "second random column",
    ),
    Row(
        "Global uniqueness, in a bulk `INSERT`",
        "A side table and a trigger",
        "insert v7 ids, 12 partitions",
        "PL/pgSQL side table",
    ),
    Row(
        "Global uniqueness, a row a transaction",
        "A side table and a trigger",
        "single-row transactions, 12 partitions",
        "PL/pgSQL side table",
    ),
    Row(
        "Adding global uniqueness", "`CREATE UNIQUE INDEX`", "adding a guard", "CREATE UNIQUE INDEX"
    ),
    Row(
        "A foreign key, a child a transaction",
        "PostgreSQL's, to (id, partition key)",
        "one child a transaction, 12 partitions",
        "foreign key to (id, part)",
    ),
    Row(
        "A foreign key, deleting with cascade",
        "PostgreSQL's, to (id, partition key)",
        "delete parents with cascade, 1,000 partitions",
        "foreign key to (id, part)",
    ),
    Row(
        "What a gapless number adds to a transaction",
        "A counter table and a trigger",
        "added: a row a transaction, 100 series",
        "added by the PL/pgSQL recipe",
    ),
    Row(
        "Gapless numbers, in a bulk `INSERT`",
        "An identity, which has holes",
        "insert, 100 series",
        "identity column",
    ),
]
