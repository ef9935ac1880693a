"""Keeping partitions.

Rows leave a default partition beside the recipe of DELETE, INSERT and ATTACH. The idle call is what
a cron job mostly makes.
"""

from harness import Bench, Entry

PARTITIONS = 1000

BY_HAND = """
    CREATE TABLE by_hand (LIKE t);
    WITH moved AS (DELETE FROM rest RETURNING *) INSERT INTO by_hand TABLE moved;
    ALTER TABLE t ATTACH PARTITION by_hand
        FOR VALUES FROM (uuid_v7_min(now() - interval '1 year'))
                     TO (uuid_v7_min(now() + interval '1 year'))"""


def run(bench: Bench) -> None:
    fill = f"""
        DROP TABLE IF EXISTS t;
        CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuid_v7(), n bigint) PARTITION BY RANGE (id);
        CREATE TABLE rest PARTITION OF t DEFAULT;
        INSERT INTO t (n) SELECT g FROM {bench.series}"""
    move = "SELECT uuidx_keep_partitions('t', '1 year', ahead => 0)"
    bench.race(
        Entry("Moving rows out of a default partition", move, fill),
        peer=Entry("DELETE, INSERT and ATTACH", BY_HAND, fill),
    )

    bench.db.execute("CREATE TABLE many (id uuid PRIMARY KEY) PARTITION BY RANGE (id)")
    call = f"SELECT uuidx_keep_partitions('many', '1 day', {PARTITIONS - 1}, '90 days')"
    bench.db.execute(call)
    label = f"A call with nothing to do, {PARTITIONS:,} partitions"
    (seconds,) = bench.seconds(Entry(label, call))
    bench.figure(label, seconds * 1e3, "ms")
