"""ulid and objectid where only built-in types usually work: in dumps, off the path, as domains."""

import pytest

from pgserver import column, value

LOWEST = {"ulid": "0" * 26, "objectid": "0" * 24}


@pytest.mark.parametrize("kind", LOWEST)
def test_syntax_that_cannot_name_an_operators_schema_restores(server, db, kind):
    db.execute(f"""
        CREATE TABLE a (id {kind} DEFAULT {kind}(), n integer);
        INSERT INTO a (n) VALUES (1), (2);
        CREATE VIEW odd AS
            SELECT nullif(id, '{LOWEST[kind]}'), CASE id WHEN '{LOWEST[kind]}' THEN 0 ELSE a.n END
            FROM a JOIN a AS b USING (id) WHERE (id, a.n) > ('{LOWEST[kind]}', 1);
        CREATE TRIGGER changed BEFORE UPDATE ON a FOR EACH ROW
            WHEN (old.id IS DISTINCT FROM new.id)
            EXECUTE FUNCTION suppress_redundant_updates_trigger()
    """)
    copy = f"{db.info.dbname}_copy"
    server.psql(f"CREATE DATABASE {copy}")
    server.psql(server.run("pg_dump", db.info.dbname), copy)
    rows = "SELECT odd::text FROM odd ORDER BY 1"
    assert len(column(db, rows)) == 2
    assert column(server.connect(copy), rows) == column(db, rows)


@pytest.mark.parametrize("kind", LOWEST)
def test_comparisons_need_no_search_path(db, kind):
    db.execute("SET search_path = ''")
    assert value(db, f"SELECT public.{kind}() > '{LOWEST[kind]}'")
    assert value(db, f"SELECT public.{kind}() <> '{LOWEST[kind]}'::text")


@pytest.mark.parametrize("kind", LOWEST)
@pytest.mark.parametrize("brin", ["minmax", "minmax_multi", "bloom"])
def test_brin_on_a_domain(db, kind, brin):
    db.execute(f"""
        CREATE DOMAIN key AS {kind};
        CREATE TABLE t (id key, n integer);
        INSERT INTO t SELECT {kind}(), generate_series(1, 500);
        CREATE INDEX ON t USING brin (id {kind}_{brin}_ops) WITH (pages_per_range = 1);
        INSERT INTO t SELECT {kind}(), generate_series(501, 1000);
        SET enable_seqscan = off
    """)
    id = value(db, "SELECT id FROM t WHERE n = 501")
    for wanted in (f"'{id}'", f"'{id}'::text"):
        query = f"SELECT n FROM t WHERE id = {wanted}"
        assert "Bitmap Index Scan" in str(column(db, f"EXPLAIN {query}"))
        assert column(db, query) == [501]


@pytest.mark.parametrize(("kind", "verb"), [("uuid", "uuid_v7"), ("ulid",) * 2, ("objectid",) * 2])
def test_time_filter_finds_a_partial_index(db, kind, verb):
    db.execute(f"""
        CREATE TABLE t (id {kind}, n integer);
        INSERT INTO t SELECT {verb}_at('2026-01-01 UTC'::timestamptz + n * interval '1 day'), n % 30
        FROM generate_series(0, 364) AS n;
        CREATE INDEX recent ON t (n) WHERE id >= timestamptz '2026-06-01 UTC';
        SET enable_seqscan = off
    """)
    for since, uses_index, rows in [("2026-07-01", True, 6), ("2026-05-01", False, 8)]:
        query = f"SELECT count(*) FROM t WHERE n = 5 AND id >= timestamptz '{since} UTC'"
        assert ("recent" in str(column(db, f"EXPLAIN {query}"))) == uses_index
        assert value(db, query) == rows
