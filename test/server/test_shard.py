"""The recipes for buckets in docs/clusters.md, as they are printed there."""

import random
import uuid

from doc_blocks import block
from pgserver import column, value


def test_documented_formula(db):
    namespace = {}
    exec(block("clusters.md", "def shard("), namespace)
    rng = random.Random(1)
    for _ in range(200):
        buckets = rng.choice([1, 7, 16, 1000, 2**31 - 1])
        wide, object_id, number = rng.getrandbits(128), rng.getrandbits(96), rng.getrandbits(64)
        for kind, text, bits in [
            ("uuid", uuid.UUID(int=wide), wide),
            ("ulid", uuid.UUID(int=wide), wide),
            ("objectid", f"{object_id:024x}", object_id),
            ("bigint", number - 2**63, number ^ 2**63),
        ]:
            bucket = value(db, f"SELECT uuidx_shard('{text}'::{kind}, {buckets})")
            assert bucket == namespace["shard"](bits, buckets)


def test_newest_rows_query_reads_only_the_end_of_each_bucket(db):
    db.execute(block("clusters.md", "CREATE TABLE clicks"))
    db.execute("INSERT INTO clicks (url) SELECT generate_series(1, 20000); ANALYZE clicks")
    query = block("clusters.md", "LATERAL")
    assert column(db, query) == column(db, "SELECT id FROM clicks ORDER BY id DESC LIMIT 10")

    def rows_read(plan):
        own = plan["Actual Rows"] * plan["Actual Loops"] if "Relation Name" in plan else 0
        return own + sum(map(rows_read, plan.get("Plans", [])))

    assert rows_read(value(db, f"EXPLAIN (ANALYZE, FORMAT JSON) {query}")[0]["Plan"]) == 16 * 10
