"""Audit.

Each run is a new session with cold caches, on 5,000 tables that have rows and two keys. `rows`
plays no part.
"""

import time

from harness import Bench, Entry
from pgserver import value

SIZED = False
TABLES = 5000
LIMIT_SECONDS = 2

# The key of each fifth of the tables, and the type that refers to it. The last two are findings,
# as is every table's foreign key.
KEYS = [
    ("uuid DEFAULT uuid_v7()", "uuid"),
    ("bigint DEFAULT snowflake()", "bigint"),
    ("serial", "integer"),
    ("uuid DEFAULT gen_random_uuid()", "uuid"),
    ("text DEFAULT ulid()", "text"),
]


def run(bench: Bench) -> None:
    bench.db.execute("SET synchronous_commit = off")
    for n in range(TABLES):
        key, key_type = KEYS[n % len(KEYS)]
        bench.db.execute(f"""
            CREATE TABLE t{n} (id {key} PRIMARY KEY, parent {key_type}, made date DEFAULT now(),
                               token text UNIQUE DEFAULT md5(random()::text));
            INSERT INTO t{n} SELECT FROM generate_series(1, 25);
            ALTER TABLE t{n} ADD FOREIGN KEY (parent) REFERENCES t{n}""")
    bench.db.execute("ANALYZE pg_class, pg_attribute, pg_index, pg_constraint, pg_depend")

    def audit() -> float:
        with bench.server.connect(bench.db.info.dbname) as conn:
            start = time.perf_counter()
            findings = value(conn, "SELECT count(*) FROM uuidx_audit()")
            assert findings == TABLES + TABLES * 2 // 5, findings
            return time.perf_counter() - start

    label = f"uuidx_audit(), {TABLES:,} tables"
    (seconds,) = bench.seconds(Entry(label, audit))
    bench.figure(label, seconds * 1e3, "ms")
    ours, limit = (total * 1e9 / TABLES for total in (seconds, LIMIT_SECONDS))
    bench.ratio("uuidx_audit(), per table", ours, f"{LIMIT_SECONDS} s in all", limit, target=1)
