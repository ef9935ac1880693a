"""Restores and DDL beside many guards.

The peer of a restore is the same restore with uuidx's event triggers off, which checks no guard.
"""

from dataclasses import replace

from harness import Bench, Entry

SIZED = False
STATEMENTS = 100


def add_tables(bench: Bench, numbers: range) -> None:
    for n in numbers:
        bench.db.execute(f"""
            CREATE TABLE t{n} (id bigint, part int) PARTITION BY LIST (part);
            CREATE TABLE t{n}_0 PARTITION OF t{n} DEFAULT;
            INSERT INTO t{n} VALUES (1, 0);
            SELECT uuidx_add_global_unique('t{n}', 'id')""")


def ddl_seconds(bench: Bench) -> float:
    """Commands on a table that has no guard."""
    commands = """CREATE TABLE other (id int); ALTER TABLE other ADD note int;
        REVOKE ALL ON other FROM PUBLIC; DROP TABLE other;"""
    return bench.seconds(Entry("DDL", commands * (STATEMENTS // 4)))[0]


def restore(bench: Bench, label: str, dump: str, preparation: str) -> Entry:
    def empty_database() -> None:
        bench.server.psql("DROP DATABASE IF EXISTS restored")
        with bench.server.create_database("restored") as conn:
            conn.execute("ALTER DATABASE restored SET synchronous_commit = off;" + preparation)

    return Entry(label, lambda: bench.server.psql(dump, "restored"), empty_database)


def run(bench: Bench) -> None:
    tables = max(min(bench.rows // 1000, 1000), 2)
    bench.db.execute("SET synchronous_commit = off")
    add_tables(bench, range(1))
    beside_one = ddl_seconds(bench) * 1e9 / STATEMENTS
    add_tables(bench, range(1, tables))
    beside_all = ddl_seconds(bench) * 1e9 / STATEMENTS
    label = f"DDL on another table, beside {tables:,} guards"
    bench.ratio(label, beside_all, "beside one guard", beside_one, target=1 / 1.2)

    dump = bench.server.run("pg_dump", bench.db.info.dbname)
    names = bench.db.execute("SELECT evtname FROM pg_event_trigger").fetchall()
    switch_off = "".join(f"ALTER EVENT TRIGGER {name} DISABLE;" for (name,) in names)
    ours = restore(bench, f"restore of {tables:,} guarded tables, for each", dump, "")
    peer = restore(bench, "event triggers off", dump, switch_off)
    ours_s, peer_s = replace(bench, rounds=min(bench.rounds, 2)).seconds(ours, peer)
    bench.ratio(ours.label, ours_s * 1e9 / tables, peer.label, peer_s * 1e9 / tables, target=1 / 3)
    bench.server.psql("DROP DATABASE restored")
