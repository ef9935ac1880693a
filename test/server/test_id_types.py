"""The ulid and objectid types can do what uuid can."""

import psycopg
import pytest

from pgserver import column, libfaketime, value, wait_for

SCANS = ("seqscan", "indexscan", "indexonlyscan", "bitmapscan")
JOINS = {"nestloop": "Nested Loop", "hashjoin": "Hash Join", "mergejoin": "Merge Join"}
ROWS = 4000


@pytest.fixture(scope="module")
def database(server):
    server.create_database("id_types").close()
    return "id_types"


@pytest.fixture
def db(server, database):
    """These tests are many and small, so they get a schema each and not a database."""
    with server.connect(database) as conn:
        conn.execute("CREATE SCHEMA scratch; SET search_path = scratch, public; SET jit = off")
        yield conn
        conn.execute("DROP SCHEMA scratch CASCADE")


@pytest.fixture(params=["ulid", "objectid"])
def kind(request, db):
    """The type's name. The table "ids" has distinct values of it, shuffled and with their rank."""
    name, digits = request.param, {"ulid": 32, "objectid": 24}[request.param]
    # Values that share prefixes of every length, ranked by their hexadecimal text.
    db.execute(f"""
        CREATE TABLE ids AS
        SELECT hex::{name} AS id, rank() OVER (ORDER BY hex COLLATE "C")::integer
        FROM (SELECT DISTINCT left(left(md5('base'), n % 20) || md5(n::text), {digits}) AS hex
              FROM generate_series(1, {ROWS}) AS n) AS texts
        ORDER BY md5(hex);
        ANALYZE ids""")
    return name


def plan(db, query):
    return "\n".join(column(db, f"EXPLAIN (COSTS OFF) {query}"))


def allow_only(db, allowed, among):
    for method in among:
        db.execute(f"SET enable_{method} = {method in allowed}")


def id_of_rank(db, rank):
    return value(db, "SELECT id FROM ids WHERE rank = %s", rank)


def spellings(kind, text):
    """The id as each type that a driver may send."""
    own = [f"'{text}'::{name}" for name in (kind, "text", "varchar", "char(40)")]
    own.append(f"'{text}'::{kind}::bytea")
    return [*own, f"'{text}'::ulid::uuid"] if kind == "ulid" else own


def test_operator_classes_match_uuids_and_are_valid(db, kind):
    classes = """
        SELECT amname, replace(opcname, %(type)s, ''), opcdefault, amvalidate(class.oid),
               -- Skip support, new in 18, is optional.
               ARRAY(SELECT amprocnum FROM pg_amproc
                     WHERE (amprocfamily, amproclefttype, amprocrighttype)
                         = (opcfamily, opcintype, opcintype) AND amprocnum <> 6 ORDER BY 1)
        FROM pg_opclass AS class JOIN pg_am AS am ON am.oid = opcmethod
        WHERE opcintype = %(type)s::text::regtype ORDER BY 1, 2"""
    ours, cores = (db.execute(classes, {"type": name}).fetchall() for name in (kind, "uuid"))
    assert ours == cores
    assert [is_valid for _, _, _, is_valid, _ in ours] == [True] * 5


@pytest.mark.parametrize("work_mem", ["64kB", "16MB"])
def test_sorts(db, kind, work_mem):
    db.execute(f"SET work_mem = '{work_mem}'")
    ranks = list(range(1, ROWS + 1))
    assert column(db, "SELECT rank FROM ids ORDER BY id") == ranks
    assert column(db, "SELECT rank FROM ids ORDER BY id DESC LIMIT 50") == ranks[:-51:-1]
    assert value(db, "SELECT count(DISTINCT id) FROM (TABLE ids UNION ALL TABLE ids) AS t") == ROWS


@pytest.mark.parametrize(
    ("method", "operators"),
    [
        ("btree (id)", "< <= = >= >"),
        ("hash (id)", "="),
        ("brin (id) WITH (pages_per_range = 1)", "< <= = >= >"),
        ("brin (id {}_minmax_multi_ops (values_per_range = 8))", "< <= = >= >"),
        ("brin (id {}_bloom_ops) WITH (pages_per_range = 1)", "="),
    ],
)
def test_indexes_find_the_right_rows(db, kind, method, operators):
    db.execute("CREATE TABLE sorted AS SELECT * FROM ids ORDER BY rank")
    db.execute(f"CREATE INDEX ON sorted USING {method.format(kind)}")
    allow_only(db, ["bitmapscan"], SCANS)
    for spelled in spellings(kind, id_of_rank(db, 1234)):
        tests = {f"id {op} {spelled}": f"rank {op} 1234" for op in operators.split()}
        tests |= {f"{spelled} {op} id": f"1234 {op} rank" for op in operators.split()}
        tests[f"id = ANY (ARRAY[{spelled}, {spelled}])"] = "rank = 1234"
        for by_id, by_rank in tests.items():
            query = "SELECT count(*), sum(rank) FROM {} WHERE {}"
            assert "Bitmap Index Scan" in plan(db, query.format("sorted", by_id))
            found = db.execute(query.format("sorted", by_id)).fetchone()
            assert found == db.execute(query.format("ids", by_rank)).fetchone(), by_id


def test_btree_deduplicates_and_passes_amcheck(db, kind):
    db.execute("""
        CREATE EXTENSION amcheck;
        INSERT INTO ids SELECT ids.* FROM ids, generate_series(1, 9);
        CREATE INDEX merged ON ids (id);
        CREATE INDEX plain ON ids (id) WITH (deduplicate_items = off);
        INSERT INTO ids SELECT * FROM ids WHERE rank % 100 = 0;
        SELECT bt_index_parent_check('merged', heapallindexed => true)""")
    assert value(db, "SELECT pg_relation_size('merged') * 2 < pg_relation_size('plain')")


def test_min_and_max(db, kind):
    query, ends = "SELECT min(id), max(id) FROM ids", (id_of_rank(db, 1), id_of_rank(db, ROWS))
    assert db.execute(query).fetchone() == ends
    assert db.execute(f"{query} WHERE false").fetchone() == (None, None)

    db.execute("""SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
                  SET min_parallel_table_scan_size = 0""")
    assert "Partial Aggregate" in plan(db, query)
    assert db.execute(query).fetchone() == ends

    db.execute("CREATE INDEX ON ids (id)")
    assert plan(db, query).count("Limit") == 2
    assert db.execute(query).fetchone() == ends


@pytest.mark.parametrize("method", JOINS)
def test_joins(db, kind, method):
    db.execute("CREATE INDEX ON ids (id)")
    allow_only(db, [method], JOINS)
    for other in [kind, "text", "bytea"] + ["uuid"] * (kind == "ulid"):
        db.execute(f"CREATE TABLE few AS SELECT id::{other}, rank FROM ids WHERE rank % 40 = 0")
        for condition in ("ids.id = few.id", "few.id = ids.id"):
            query = f"SELECT ids.rank = few.rank FROM ids JOIN few ON {condition}"
            assert JOINS[method] in plan(db, query)
            assert column(db, query) == [True] * (ROWS // 40)
        db.execute("DROP TABLE few")


def test_arrays_and_statistics(db, kind):
    first, second = id_of_rank(db, 1), id_of_rank(db, 2)
    arrays = "SELECT array_agg(id ORDER BY id)::text, array_agg(id) @> %s FROM ids WHERE rank < 3"
    assert db.execute(arrays, [f"{{{second}}}"]).fetchone() == (f"{{{first},{second}}}", True)

    def estimate(condition):
        explained = value(db, f"EXPLAIN (FORMAT JSON) SELECT FROM ids WHERE {condition}")
        return explained[0]["Plan"]["Plan Rows"]

    db.execute("INSERT INTO ids SELECT ids.* FROM ids, generate_series(1, 499) WHERE rank = 1")
    db.execute("ANALYZE ids")
    for common, late in zip(*(spellings(kind, id_of_rank(db, r)) for r in (1, 3000)), strict=True):
        assert estimate(f"id = {common}") == 500
        assert estimate(f"id > {late}") == pytest.approx(1000, abs=50)


@pytest.mark.parametrize("strategy", ["RANGE", "HASH"])
def test_partitions_are_pruned(db, kind, strategy):
    db.execute(f"CREATE TABLE split (LIKE ids, PRIMARY KEY (id)) PARTITION BY {strategy} (id)")
    middle = f"'{id_of_rank(db, ROWS // 2)}'"
    bounds = {
        "RANGE": [f"FROM (MINVALUE) TO ({middle})", f"FROM ({middle}) TO (MAXVALUE)"],
        "HASH": ["WITH (MODULUS 2, REMAINDER 0)", "WITH (MODULUS 2, REMAINDER 1)"],
    }
    for number, bound in enumerate(bounds[strategy]):
        db.execute(f"CREATE TABLE part_{number} PARTITION OF split FOR VALUES {bound}")
    db.execute("INSERT INTO split TABLE ids")
    assert value(db, "SELECT count(*) FROM part_0") == pytest.approx(ROWS / 2, rel=0.1)

    for rank in range(1, ROWS, 500):
        for spelled in spellings(kind, id_of_rank(db, rank)):
            query = f"SELECT rank FROM split WHERE id = {spelled}"
            assert "Append" not in plan(db, query)
            assert column(db, query) == [rank]


def test_foreign_keys(db, kind):
    db.execute("ALTER TABLE ids ADD PRIMARY KEY (id)")
    for other in [kind] + ["uuid"] * (kind == "ulid"):
        db.execute(f"CREATE TABLE child (id {other} REFERENCES ids ON DELETE CASCADE)")
        db.execute("INSERT INTO child SELECT id FROM ids ORDER BY rank LIMIT 3")
        with pytest.raises(psycopg.errors.ForeignKeyViolation):
            db.execute(f"INSERT INTO child VALUES ({kind}())")
        db.execute("DELETE FROM ids WHERE rank = (SELECT min(rank) FROM ids)")
        assert value(db, "SELECT count(*) FROM child") == 2
        db.execute("DROP TABLE child")


@pytest.mark.parametrize("copy_format", ["binary", "csv"])
def test_copy(db, kind, copy_format):
    db.execute("CREATE TABLE copied (LIKE ids)")
    with db.cursor().copy(f"COPY ids TO STDOUT (FORMAT {copy_format})") as source:
        data = b"".join(map(bytes, source))
    with db.cursor().copy(f"COPY copied FROM STDIN (FORMAT {copy_format})") as target:
        target.write(data)
    assert db.execute("TABLE copied").fetchall() == db.execute("TABLE ids").fetchall()


@pytest.mark.parametrize("size", [0, 11, 13, 15, 17])
def test_binary_input_of_the_wrong_size_is_refused(db, kind, size):
    errors = (psycopg.errors.ProtocolViolation, psycopg.errors.InvalidBinaryRepresentation)
    with pytest.raises(errors), db.cursor().copy("COPY ids (id) FROM STDIN BINARY") as target:
        target.write_row([bytes(size)])


@pytest.mark.parametrize("string", ["text", 'text COLLATE "C"', "varchar(40)", "char(40)"])
def test_a_text_column_converts_with_one_alter(db, kind, string):
    db.execute(f"CREATE TABLE old (id {string} PRIMARY KEY DEFAULT {kind}(), rank integer)")
    db.execute("INSERT INTO old SELECT lower(id::text), rank FROM ids")
    db.execute(f"ALTER TABLE old ALTER id TYPE {kind}; INSERT INTO old DEFAULT VALUES")
    assert value(db, "SELECT count(*) FROM old JOIN ids USING (id, rank)") == ROWS


def test_a_bytea_column_converts_both_ways(db, kind):
    db.execute("CREATE TABLE old (id bytea PRIMARY KEY, rank integer); INSERT INTO old TABLE ids")
    assert column(db, "SELECT rank FROM old ORDER BY id") == list(range(1, ROWS + 1))
    hexadecimal = "replace(id::uuid::text, '-', '')" if kind == "ulid" else "id::text"
    assert value(db, f"SELECT bool_and(id::bytea = decode({hexadecimal}, 'hex')) FROM ids")
    db.execute(f"ALTER TABLE old ALTER id TYPE {kind}")
    assert value(db, "SELECT count(*) FROM old JOIN ids USING (id, rank)") == ROWS


@pytest.mark.parametrize("size", [0, 11, 13, 15, 17, 26, 100_000])
def test_bytea_of_the_wrong_size_is_refused(db, kind, size):
    for query in ("INSERT INTO ids VALUES (%s)", "SELECT FROM ids WHERE id = %s"):
        with pytest.raises(psycopg.errors.InvalidBinaryRepresentation, match=f"is {size} bytes"):
            db.execute(query, [bytes(size)])


def test_comparisons_of_bytea_are_unchanged(db):
    db.execute("CREATE DOMAIN blob AS bytea")
    assert value(db, "SELECT 'a'::blob = 'a' AND 'a'::blob < 'b'::bytea AND 'a' = 'a'::bytea")


def test_input_errors_are_soft_from_16_on(db, kind):
    if db.info.server_version < 160000:
        pytest.skip("PostgreSQL 15 has no soft errors")
    assert value(db, "SELECT pg_input_is_valid(%s, %s)", id_of_rank(db, 1), kind)
    query = "SELECT sql_error_code, detail FROM pg_input_error_info('12?', %s)"
    detail = 'Character "?" at position 3 is not allowed.'
    assert db.execute(query, [kind]).fetchone() == ("22P02", detail)


def test_an_invisible_character_is_named(db, kind):
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match=r"U\+FEFF at position 1 "):
        db.execute(f"SELECT %s::{kind}", ["\ufeff" + id_of_rank(db, 1)])


@pytest.mark.parametrize("binary", [False, True])
def test_logical_replication(server, db, binary):
    name = f"replica_{binary}".lower()
    table = "CREATE TABLE items (l ulid, o objectid, more ulid[], n integer, PRIMARY KEY (l, o))"
    insert = "INSERT INTO items SELECT ulid(), objectid(), ARRAY[ulid()], generate_series(1, 50)"
    rows = "SELECT items::text FROM items ORDER BY l"
    db.execute(f"{table}; {insert}; CREATE PUBLICATION {name} FOR TABLE items")
    db.execute("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", [name])
    with server.create_database(name) as copy:
        copy.execute(f"CREATE SCHEMA scratch; SET search_path = scratch, public; {table}")
        copy.execute(f"""
            CREATE SUBSCRIPTION {name} CONNECTION '{server.conninfo(db.info.dbname)}'
            PUBLICATION {name} WITH (create_slot = false, binary = {binary})""")
        wait_for(lambda: column(copy, rows) == column(db, rows), "the first copy")
        db.execute(f"{insert}; UPDATE items SET n = 0 WHERE n < 9; DELETE FROM items WHERE n > 40")
        wait_for(lambda: column(copy, rows) == column(db, rows), "the changes")
        copy.execute(f"DROP SUBSCRIPTION {name}")


def test_objectids_follow_a_clock_that_steps_back_as_another_process(new_server):
    server = new_server(fake_clock=True)
    with server.create_database("stepped") as conn:
        ids = []
        for second in (0, 1, 0):
            server.set_clock(f"2030-01-01 00:00:0{second}")
            ids.append(value(conn, "SELECT objectid()"))
        server.set_clock("2107-01-01 00:00:00")
        with pytest.raises(psycopg.errors.DatetimeFieldOverflow):
            conn.execute("SELECT objectid()")
    assert [text[:8] for text in ids] == ["70dbd880", "70dbd881", "70dbd880"]
    assert ids[0][8:18] == ids[1][8:18] != ids[2][8:18]


def test_objectids_do_not_repeat_when_a_second_outlasts_the_counter(new_server, monkeypatch):
    # A clock frozen for good, which libfaketime serves much faster than one that can be set.
    monkeypatch.setenv("LD_PRELOAD", libfaketime())
    monkeypatch.setenv("FAKETIME", "2030-01-01 00:00:00")
    monkeypatch.setenv("FAKETIME_DONT_FAKE_MONOTONIC", "1")
    with new_server().create_database("frozen") as conn:
        first, lapped = column(
            conn,
            """SELECT id FROM (SELECT generate_series(0, 16777216) AS n, objectid() AS id) AS made
               WHERE n % 16777216 = 0""",
        )
    assert (first[:8], first[18:]) == (lapped[:8], lapped[18:])
    assert first != lapped
