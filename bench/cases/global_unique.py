"""Global uniqueness.

The peer is the usual recipe, done right: a side table that a PL/pgSQL row trigger keeps, which
follows updates and deletions, and runs as its owner with a safe search path.
"""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

from harness import TARGET_ROWS, Bench, Entry
from pgserver import value

SINGLE_ROWS = 5000
MOVES = 300
LOOKUPS = 10

RECIPE = """
    CREATE TABLE recipe_ids (id uuid PRIMARY KEY, part int NOT NULL);
    CREATE FUNCTION keep_ids() RETURNS trigger LANGUAGE plpgsql
        SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    BEGIN
        IF TG_OP <> 'INSERT' THEN
            DELETE FROM public.recipe_ids WHERE id = OLD.id;
        END IF;
        IF TG_OP <> 'DELETE' AND NEW.id IS NOT NULL THEN
            INSERT INTO public.recipe_ids VALUES (NEW.id, NEW.part);
        END IF;
        RETURN NULL;
    END $$"""


def create(bench: Bench, name: str, partitions: int) -> None:
    bench.db.execute(f"""
        CREATE TABLE {name} (id uuid DEFAULT uuid_v7(), part int, PRIMARY KEY (id, part))
            PARTITION BY LIST (part);
        DO $$ BEGIN FOR n IN 0 .. {partitions - 1} LOOP
            EXECUTE format('CREATE TABLE {name}_%s PARTITION OF {name} FOR VALUES IN (%1$s)', n);
        END LOOP; END $$""")


def fill(table: str, rows: int, part: str, key: str = "uuid_v7()") -> str:
    series = f"(SELECT generate_series(1, {rows}) AS g) AS series"
    return f"INSERT INTO {table} SELECT {key}, {part} FROM {series}"


def loop(statement: str, times: int) -> str:
    return f"DO $$ BEGIN FOR g IN 1 .. {times} LOOP {statement}; END LOOP; END $$"


def run(bench: Bench) -> None:
    bench.db.execute(RECIPE)
    bench.db.execute("SET synchronous_commit = off")
    moves = [beside_recipe(bench, partitions) for partitions in (12, 1000)]
    bench.ratio("row move, 1,000 partitions", moves[1], "12 partitions", moves[0], target=1 / 3)
    whole_table(bench)
    several_columns(bench)


def beside_recipe(bench: Bench, partitions: int) -> float:
    """Races the inserts, and returns the nanoseconds of a row move."""
    ours, recipe, plain = (f"{name}{partitions}" for name in ("ours", "recipe", "plain"))
    for table in (ours, recipe, plain):
        create(bench, table, partitions)
    bench.db.execute(f"""
        SELECT uuidx_add_global_unique('{ours}', 'id');
        CREATE TRIGGER keep_ids AFTER INSERT OR UPDATE OR DELETE ON {recipe}
            FOR EACH ROW EXECUTE FUNCTION keep_ids()""")
    size = f"{partitions:,} partitions"
    # All but the bulk load are short at any size, and one round of them would be mostly noise.
    steady = replace(bench, rounds=max(bench.rounds, 5))

    def race(label: str, sql: Callable[[str], str], units: int, target: float | None) -> None:
        is_bulk = units == bench.rows

        # A bulk load starts on empty tables, and what follows finds them full.
        def empty(tables: str) -> str | None:
            return f"TRUNCATE {tables}" if is_bulk else None

        peer = Entry("PL/pgSQL side table", sql(recipe), empty(f"{recipe}, recipe_ids"))
        guard = Entry(f"{label}, {size}", sql(ours), empty(f"{ours}, {ours}_id_registry"))
        unguarded = Entry("no guard", sql(plain), empty(plain))
        times = (bench if is_bulk else steady).seconds(guard, peer, unguarded, rotate=True)
        ours_ns, peer_ns, plain_ns = (seconds * 1e9 / units for seconds in times)
        has_target = target is not None and bench.rows == TARGET_ROWS
        bench.ratio(guard.label, ours_ns, peer.label, peer_ns, target if has_target else None)
        bench.ratio(
            f"added cost: {guard.label}",
            max(ours_ns - plain_ns, 1),
            peer.label,
            peer_ns - plain_ns,
            2 if has_target else None,
        )

    rows = bench.rows
    part = f"g % {partitions}"
    race("insert v7 ids", lambda table: fill(table, rows, part), rows, 2)
    insert = f"INSERT INTO {{}} (part) VALUES ({part})"
    for label, then, target in [
        ("single-row transactions", "; COMMIT", 1),
        ("single-row inserts in one transaction", "", None),
    ]:
        race(label, loop(insert + then, SINGLE_ROWS).format, SINGLE_ROWS, target)
    if partitions == 12:
        rows //= 10
        v4 = "gen_random_uuid()"
        race("insert a tenth as many v4 ids", lambda table: fill(table, rows, part, v4), rows, None)

    key = value(bench.db, f"SELECT id FROM {ours}_0 LIMIT 1")
    moves = [
        f"UPDATE {ours} SET part = {1 - n % 2} WHERE id = '{key}' AND part = {n % 2}"
        for n in range(MOVES)
    ]
    (seconds,) = steady.seconds(Entry("move", ";".join(moves)))

    def lookups(query: str) -> str:
        return ";".join([query] * LOOKUPS)

    steady.race(
        Entry(f"uuidx_fetch, {size}", lookups(f"SELECT uuidx_fetch(NULL::{ours}, 'id', '{key}')")),
        peer=Entry("WHERE id = ...", lookups(f"SELECT * FROM {ours} WHERE id = '{key}'")),
        units=LOOKUPS,
    )
    return seconds * 1e9 / MOVES


def growth_in_mb(bench: Bench, statement: str) -> float:
    """How far the private memory of a new session rises while it runs the statement."""
    with bench.server.connect(bench.db.info.dbname) as conn, ThreadPoolExecutor(1) as pool:
        status = Path(f"/proc/{conn.info.backend_pid}/status")

        def private_kb() -> int:
            return int(re.findall(r"RssAnon:\s*(\d+)", status.read_text())[0])

        start = peak = private_kb()
        running = pool.submit(conn.execute, statement)
        while wait([running], timeout=0.01).not_done:
            peak = max(peak, private_kb())
        running.result()
    return (peak - start) / 1024


def whole_table(bench: Bench) -> None:
    """One statement of all the rows, and then what works on all of them."""
    bench.db.execute("""
        CREATE TABLE big (id uuid, part int) PARTITION BY LIST (part);
        CREATE TABLE big_0 PARTITION OF big FOR VALUES IN (0);
        SELECT uuidx_add_global_unique('big', 'id')""")
    growth = growth_in_mb(bench, fill("big", bench.rows, "0"))
    bench.figure("memory for inserting all rows, work_mem 4 MB", growth, "MB")

    # The partition's file is removed at the commit, which takes core longer when it is large.
    def drop(table: str) -> Entry:
        return Entry(table, f"BEGIN; DROP TABLE {table}; ROLLBACK")

    bench.db.execute("CREATE TABLE big_1 PARTITION OF big FOR VALUES IN (1)")
    bench.db.execute(fill("big", 1, "1"))
    times = bench.seconds(*[drop("big_0"), drop("big_1")] * 10)
    full, small = min(times[::2]), min(times[1::2])
    bench.ratio("drop a partition of all rows", full * 1e9, "one row", small * 1e9, target=1 / 1.5)

    rows = bench.rows
    bench.db.execute("SELECT uuidx_drop_global_unique('big', 'id'); TRUNCATE big")
    bench.db.execute(fill("big", rows, "g % 2") + "; CREATE INDEX ON big (id)")
    bench.db.execute("CREATE TABLE flat AS TABLE big")
    bench.db.execute("VACUUM big, flat")
    add, drop_guard = (
        f"SELECT uuidx_{verb}_global_unique('big', 'id')" for verb in ("add", "drop")
    )
    bench.race(
        Entry("adding a guard", f"BEGIN; {add}; ROLLBACK"),
        peer=Entry("CREATE UNIQUE INDEX", "BEGIN; CREATE UNIQUE INDEX ON flat (id); ROLLBACK"),
        target=1 / 3,
    )
    entries = [
        Entry(
            "uuidx_add_global_unique_concurrently",
            "CALL uuidx_add_global_unique_concurrently('big', 'id')",
        ),
        Entry("uuidx_verify_global_unique", "SELECT uuidx_verify_global_unique('big', 'id')"),
        Entry("uuidx_drop_global_unique", drop_guard),
    ]
    for entry, seconds in zip(entries, bench.seconds(*entries), strict=True):
        bench.figure(entry.label, seconds * 1e3, "ms")
    bench.db.execute(add)
    size = value(bench.db, "SELECT pg_total_relation_size('big_id_registry')")
    bench.figure("registry for each uuid", size / rows, "bytes")


def several_columns(bench: Bench) -> None:
    """Each table has the same rows, and an index on its key."""

    def load(name: str, key: str) -> Entry:
        bench.db.execute(f"""
            CREATE TABLE {name} (id uuid, part int, tenant int DEFAULT 1) PARTITION BY LIST (part);
            CREATE TABLE {name}_0 PARTITION OF {name} FOR VALUES IN (0);
            CREATE TABLE {name}_1 PARTITION OF {name} FOR VALUES IN (1);
            CREATE INDEX {name}_key ON {name} ({key});
            SELECT uuidx_add_global_unique('{name}_key')""")
        empty = f"TRUNCATE {name}, {name}_key_registry"
        return Entry(f"insert, key ({key})", fill(name, bench.rows, "g % 2"), empty)

    bench.race(load("two", "tenant, id"), peer=load("one", "id"), target=1 / 1.5)
