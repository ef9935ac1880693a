"""Many sessions and parallel workers at once."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ids import GENERATORS, is_rising, make
from pgserver import column, value

SESSIONS = 8


@pytest.mark.parametrize("generator", GENERATORS)
def test_sessions_neither_repeat_nor_invert(server, db, generator):
    seen = [0]

    def session(_):
        ids = []
        with server.connect(db.info.dbname) as conn:
            for count in [1, 2000] * 10:
                floor = max(seen)  # was made, by some session, before the next ones are
                batch = make(conn, generator, count)
                assert is_rising([floor, *batch])
                seen.append(batch[-1])
                ids += batch
        return ids

    with ThreadPoolExecutor(SESSIONS) as pool:
        ids = [id for batch in pool.map(session, range(SESSIONS)) for id in batch]
    assert len(set(ids)) == len(ids) == SESSIONS * 20_010


def test_parallel_workers_share_the_order(db):
    db.execute(
        "CREATE TABLE source WITH (parallel_workers = 4) AS SELECT generate_series(1, 100000) AS n;"
        "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;"
        "SET parallel_leader_participation = off; SET max_parallel_workers_per_gather = 4"
    )
    query = "CREATE TABLE made AS SELECT n, uuid_v7() AS id FROM source"
    before = value(db, "SELECT uuid_v7()")
    plan = value(db, f"EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) {query}")[0]["Plan"]
    after = value(db, "SELECT uuid_v7()")
    assert plan["Workers Launched"] > 1
    assert "uuid_v7()" in plan["Plans"][0]["Output"]

    ids = column(db, "SELECT id FROM made ORDER BY id")
    assert is_rising([before, *ids, after])
    # The bits before the random ones are distinct too: all drew on one counter.
    assert len({id.int >> 58 for id in ids}) == 100_000


@pytest.mark.parametrize("preload", ["", "uuidx"])
def test_each_process_has_its_own_random_bits(new_server, preload):
    server = new_server({"shared_preload_libraries": preload})
    server.psql("CREATE EXTENSION uuidx")
    ids = [id for _ in range(5) for id in make(server.connect(), "uuid_v7", 1000)]
    assert len({id % 2**58 for id in ids}) == 5000


@pytest.mark.parametrize("generator", GENERATORS)
def test_memory_does_not_grow_with_the_ids(db, generator):
    def memory_after(count):
        db.execute(f"DO $$ BEGIN FOR i IN 1..{count} LOOP PERFORM {generator}(); END LOOP; END $$")
        return value(db, "SELECT sum(used_bytes) FROM pg_backend_memory_contexts")

    db.prepare_threshold = None
    db.execute("BEGIN")
    warm = max(memory_after(10), memory_after(10))
    assert memory_after(20_000) - warm < 16384
