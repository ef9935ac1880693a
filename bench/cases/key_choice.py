"""Which key.

Loads orders in ten parts, with a checkpoint before each as a running server would have, until a
UUID key's index is more than twice the size of shared_buffers. Every fifth order has a payment.
"""

import time

from harness import SETTINGS, Bench, Curve
from pgserver import Connection, Server, value

SIZED = False

PARTS = 10
NEWEST_PAYMENTS = 10_000
JOIN = "SELECT sum(o.total) FROM payments AS p JOIN orders AS o ON o.id = p.order_id"


def run(bench: Bench) -> None:
    keys = {
        "bigint identity": ("bigint", "GENERATED ALWAYS AS IDENTITY"),
        "v4": ("uuid", "DEFAULT gen_random_uuid()"),
        bench.core_v7: ("uuid", f"DEFAULT {bench.core_v7}"),
        "uuid_v7()": ("uuid", "DEFAULT uuid_v7()"),
        "ulid()": ("ulid", "DEFAULT ulid()"),
        "ULID as text": ('text COLLATE "C"', "DEFAULT ulid()"),
        "snowflake()": ("bigint", "DEFAULT snowflake()"),
    }
    # 128 MB for ten million rows.
    small_cache = {"shared_buffers": f"{max(bench.rows * 131_072 // 10**7, 2048)}kB"}
    with Server({**SETTINGS, **small_cache}) as server:
        for number, (key, (kind, default)) in enumerate(keys.items()):
            name = f"key_{number}"
            with server.create_database(name) as db:
                db.execute(f"CREATE TABLE orders (id {kind} {default} PRIMARY KEY, total integer)")
                load(bench, db, key)
                add_payments(db)
            join(bench, server, name, key)
            server.psql(f"DROP DATABASE {name}")


def load(bench: Bench, db: Connection, key: str) -> None:
    part = bench.rows // PARTS
    lsn = value(db, "SELECT pg_current_wal_insert_lsn()")
    rates = []
    for first in range(0, bench.rows, part):
        db.execute("CHECKPOINT")
        start = time.perf_counter()
        db.execute(
            f"INSERT INTO orders (total) SELECT generate_series({first + 1}, {first + part})"
        )
        rates.append(part / (time.perf_counter() - start))
    wal = float(value(db, "SELECT pg_current_wal_insert_lsn() - %s", lsn))
    db.execute("CREATE EXTENSION pgstattuple")
    index = "SELECT index_size, avg_leaf_density FROM pgstatindex('orders_pkey')"
    [(size, density)] = db.execute(index)

    bench.results.append(Curve(bench.group, key, bench.rows, rates))
    bench.figure("Insert, first tenth", rates[0] / 1e3, "1000 rows/s", key)
    bench.figure("Insert, last tenth", rates[-1] / 1e3, "1000 rows/s", key)
    bench.figure("Index size", size / 2**20, "MB", key)
    bench.figure("Leaf density", density, "%", key)
    bench.figure("WAL", wal / bench.rows, "bytes a row", key)


def add_payments(db: Connection) -> None:
    db.execute("SET synchronize_seqscans = off")  # so that payments are in their orders' order
    db.execute(
        "CREATE TABLE payments AS SELECT total / 5 AS n, id AS order_id FROM orders"
        " WHERE total % 5 = 0"
    )
    db.execute("CREATE INDEX ON payments (n)")
    db.execute("VACUUM ANALYZE orders, payments")


def join(bench: Bench, server: Server, dbname: str, key: str) -> None:
    """Each join starts with shared_buffers empty; the operating system's cache is warm."""
    newest = min(NEWEST_PAYMENTS, bench.rows // 1000)
    joins = {
        "Whole join, hashed in memory": ("SET enable_mergejoin = off; SET work_mem = '1GB'", JOIN),
        "Whole join, by index": ("SET enable_mergejoin = off; SET enable_hashjoin = off", JOIN),
        f"Join of the newest {newest:,} payments": (
            "",
            f"{JOIN} WHERE p.n > {bench.rows // 5 - newest}",
        ),
    }
    for name, (settings, query) in joins.items():
        runs = []
        for _ in range(3):
            server.restart()
            with server.connect(dbname) as db:
                db.execute(settings)
                runs += value(db, f"EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) {query}")
        bench.figure(name, min(run["Execution Time"] for run in runs), "ms", key)
        bench.figure(name, runs[0]["Plan"]["Shared Read Blocks"], "buffers read", key)
