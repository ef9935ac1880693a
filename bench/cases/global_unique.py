"""Global uniqueness.

The peer is the usual recipe, done right: a side table that a PL/pgSQL row trigger keeps, which
follows updates and deletions, and runs as its owner with a safe search path.
"""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

from harness import Bench, Entry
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


def beside_recipe(bench: Bench, partitions: int) -> float:
    """Races the inserts, and returns the nanoseconds of a row move."""
    ours, recipe = f"ours{partitions}", f"recipe{partitions}"
    for table in (ours, recipe):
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
        (bench if is_bulk else steady).race(guard, peer=peer, target=target, units=units)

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
    calls = ["add", "verify", "drop"]
    entries = (Entry(call, f"SELECT uuidx_{call}_global_unique('big', 'id')") for call in calls)
    for call, seconds in zip(calls, bench.seconds(*entries), strict=True):
        bench.figure(f"uuidx_{call}_global_unique", seconds * 1e3, "ms")
