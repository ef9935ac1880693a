"""Foreign keys to a globally unique column.

The peer is PostgreSQL's own foreign key to (id, partition key), for which the child has to store
the partition key too.
"""

from collections.abc import Callable
from dataclasses import replace

from harness import Bench, Entry

SINGLE_ROWS = 3000
PEER = "foreign key to (id, part)"


def create(bench: Bench, name: str, partitions: int, parents: int) -> None:
    bench.db.execute(f"""
        CREATE TABLE {name} (id bigint, part int, PRIMARY KEY (id, part)) PARTITION BY LIST (part);
        DO $$ BEGIN FOR n IN 0 .. {partitions - 1} LOOP
            EXECUTE format('CREATE TABLE {name}_%s PARTITION OF {name} FOR VALUES IN (%1$s)', n);
        END LOOP; END $$;
        INSERT INTO {name} SELECT g, g % {partitions} FROM generate_series(0, {parents - 1}) AS g;
        CREATE TABLE {name}_items (id bigint, part int);
        CREATE INDEX ON {name}_items (id);
        ANALYZE {name}""")


def run(bench: Bench) -> None:
    bench.db.execute("SET synchronous_commit = off")
    for partitions in (12, 1000):
        beside_postgresql(bench, partitions)


def beside_postgresql(bench: Bench, partitions: int) -> None:
    ours, core = f"ours{partitions}", f"core{partitions}"
    parents = max(bench.rows // 10, SINGLE_ROWS)
    for table in (ours, core):
        create(bench, table, partitions, parents)
    add = {
        ours: f"SELECT uuidx_add_foreign_key('{ours}_items', 'id', '{ours}', 'id', 'cascade')",
        core: f"""ALTER TABLE {core}_items ADD CONSTRAINT fk FOREIGN KEY (id, part)
            REFERENCES {core} ON DELETE CASCADE""",
    }
    drop = {
        ours: f"SELECT uuidx_drop_foreign_key('{ours}_items', 'id')",
        core: f"ALTER TABLE {core}_items DROP CONSTRAINT fk",
    }
    bench.db.execute(f"SELECT uuidx_add_global_unique('{ours}', 'id'); {add[ours]}; {add[core]}")

    def race(
        label: str,
        sql: Callable[[str], str],
        before: Callable[[str], str],
        units: int,
        target: float | None = None,
    ) -> None:
        entry = Entry(f"{label}, {partitions:,} partitions", sql(ours), before(ours))
        peer = Entry(PEER, sql(core), before(core))
        replace(bench, rounds=min(bench.rounds, 3)).race(
            entry, peer=peer, target=target, units=units
        )

    # Row g references a parent far from that of row g - 1.
    row = f"g * 7919 % {parents}, g * 7919 % {parents} % {partitions}"
    empty = "TRUNCATE {}_items".format
    # At 1,000 partitions the peer takes over a hundred microseconds a row.
    rows = bench.rows // 10 if partitions == 12 else min(bench.rows // 10, 10_000)
    fill = f"INSERT INTO {{}}_items SELECT {row} FROM generate_series(1::bigint, {rows}) AS g"
    loop = f"DO $$ BEGIN FOR g IN 1 .. {SINGLE_ROWS} LOOP {{}}; COMMIT; END LOOP; END $$".format
    single = loop(f"INSERT INTO {{}}_items VALUES ({row})")
    race("one child a transaction", single.format, empty, SINGLE_ROWS, 1 / 1.5)
    race("insert children", fill.format, empty, rows, 1 / 1.5)
    race("add the key", add.__getitem__, drop.__getitem__, rows)

    delete = f"BEGIN; DELETE FROM {{}} WHERE id < {SINGLE_ROWS}; ROLLBACK"
    race("delete parents with cascade", delete.format, "ANALYZE {}_items".format, SINGLE_ROWS)
