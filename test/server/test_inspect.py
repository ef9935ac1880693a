"""uuidx_inspect over many rows."""

import pytest

from pgserver import value


@pytest.mark.parametrize(
    "readings",
    [
        "SELECT g, kind FROM ids, LATERAL uuidx_inspect(id)",
        "SELECT g, uuidx_inspect(id) FROM ids",
    ],
)
def test_memory_does_not_grow_with_the_calls(db, readings):
    db.execute("""
        CREATE TABLE ids AS SELECT g, uuid_v7()::text AS id FROM generate_series(1, 20000) AS g;
        CREATE FUNCTION memory() RETURNS numeric LANGUAGE plpgsql
        AS $$ BEGIN RETURN sum(used_bytes) FROM pg_backend_memory_contexts; END $$;
        SELECT memory()""")
    growth = value(
        db,
        f"""SELECT max(used) - min(used)
            FROM (SELECT memory() AS used FROM ({readings} OFFSET 0) AS readings
                  WHERE g IN (1000, 20000)) AS samples""",
    )
    assert growth < 100_000
