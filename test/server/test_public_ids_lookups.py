"""A filter on a public id reads only the rows that it finds, and finds the same as a full scan."""

import random

import pytest
from psycopg import errors, sql

from pgserver import column, value
from plans import explain, rows_read

# Each column of the view "api", and what it shows.
FORMS = {
    "encoded_v4": "uuidx_encode(v4, 'k', 'ord')",
    "encoded_ulid": "uuidx_encode(ulid, 'k')",
    "encoded_bigint": "uuidx_encode(number, 'k', 'ord')",
    "encoded_integer": "uuidx_encode(n, 'k', 'line_item')",
    "masked_v7": "uuidx_mask(v7, 'k')",
    "masked_ulid": "uuidx_mask(ulid, 'k')",
    "masked_bigint": "uuidx_mask(number, 'k')",
    "masked_integer": "uuidx_mask(n, 'k')",
    "typeid_v4": "uuidx_to_typeid(v4, 'ord')",
    "typeid_ulid": "uuidx_to_typeid(ulid)",
}
every_form = pytest.mark.parametrize("form", FORMS)


@pytest.fixture(scope="module")
def shop(server):
    """The table "stored" has the same public ids as the view, as plain values."""
    shown = ", ".join(f"{call} AS {name}" for name, call in FORMS.items())
    with server.create_database("public_lookups") as conn:
        conn.execute(f"""
            SELECT uuidx_create_key('k');
            CREATE TABLE orders (n integer PRIMARY KEY, number bigint UNIQUE, v4 uuid UNIQUE,
                                 v7 uuid UNIQUE, ulid ulid UNIQUE);
            INSERT INTO orders SELECT g, g * -3, gen_random_uuid(), uuid_v7(), ulid()
            FROM generate_series(1, 10000) AS g;
            CREATE VIEW api AS SELECT n, {shown} FROM orders;
            CREATE VIEW barrier WITH (security_barrier) AS TABLE api;
            CREATE TABLE stored AS TABLE api;
            CREATE TABLE links AS SELECT * FROM stored WHERE n IN (7, 8, 9);
            CREATE ROLE lookup_app LOGIN; CREATE ROLE lookup_outsider LOGIN;
            GRANT SELECT ON orders, api, barrier, links TO PUBLIC;
            GRANT SELECT ON k TO lookup_app;
            ANALYZE""")
        yield conn


@pytest.fixture
def app(server, shop):
    with server.connect(shop.info.dbname, "lookup_app") as conn:
        yield conn


def literals(shop, form):
    """The public ids of rows 7, 8 and 9, quoted."""
    return column(shop, f"SELECT quote_literal({form}) FROM links ORDER BY n")


def assert_probes(conn, query, expected):
    plan = explain(conn, query)
    assert rows_read(plan) <= 2 * max(len(expected), 3), plan
    assert sorted(column(conn, query)) == expected


@every_form
def test_filters_use_the_index(shop, app, form):
    a, b, c = literals(shop, form)
    for view in ("api", "barrier"):
        assert_probes(app, f"SELECT n FROM {view} WHERE {form} = {a}", [7])
        assert_probes(app, f"SELECT n FROM {view} WHERE {form} IN ({a}, {b}, NULL, {a})", [7, 8])
    for condition, expected in (
        (f"{b} = {form}", [8]),
        (f"{form} = {a} OR {form} = {c}", [7, 9]),
        (f"{form} = ANY (ARRAY(SELECT {form} FROM links))", [7, 8, 9]),
        (f"{form} = (SELECT {form} FROM links WHERE n = 9)", [9]),
        (f"{form} IN (SELECT {form} FROM links)", [7, 8, 9]),
        (f"EXISTS (SELECT FROM links WHERE links.{form} = api.{form})", [7, 8, 9]),
    ):
        assert_probes(app, f"SELECT n FROM api WHERE {condition}", expected)


@every_form
def test_joins_use_the_index(app, form):
    for join in ("JOIN", "LEFT JOIN"):
        assert_probes(app, f"SELECT api.n FROM links {join} api USING ({form})", [7, 8, 9])
    assert_probes(app, f"SELECT b.n FROM api AS a JOIN api AS b USING ({form}) WHERE a.n = 7", [7])


@every_form
@pytest.mark.parametrize("mode", ["force_generic_plan", "force_custom_plan"])
def test_prepared_statements_use_the_index(shop, app, form, mode):
    a, b, _ = (quoted.strip("'") for quoted in literals(shop, form))
    app.execute(f"""
        SET plan_cache_mode = {mode};
        PREPARE one AS SELECT n FROM api WHERE {form} = $1;
        PREPARE two AS SELECT n FROM api WHERE {form} IN ($1, $2);
        PREPARE many AS SELECT n FROM api WHERE {form} = ANY ($1)""")
    assert_probes(app, f"EXECUTE one('{a}')", [7])
    assert_probes(app, "EXECUTE one(NULL)", [])
    assert_probes(app, f"EXECUTE two('{a}', '{b}')", [7, 8])
    assert_probes(app, f"EXECUTE many('{{{{{a}, NULL}}, {{{b}, {b}}}}}')", [7, 8])
    assert_probes(app, "EXECUTE many('{}')", [])


def test_varchar_parameter_as_jdbc_sends_it(shop, app):
    app.execute("""
        SET plan_cache_mode = force_generic_plan;
        PREPARE one(varchar) AS SELECT n FROM api WHERE encoded_v4 = $1;
        PREPARE many(varchar[]) AS SELECT n FROM api WHERE encoded_v4 = ANY ($1)""")
    a, b, _ = literals(shop, "encoded_v4")
    assert_probes(app, f"EXECUTE one({a})", [7])
    assert_probes(app, f"EXECUTE many(ARRAY[{a}, {b}])", [7, 8])


@every_form
def test_junk_and_near_misses_find_what_a_full_scan_does(shop, form):
    rng = random.Random(form)
    row = shop.execute(f"SELECT {', '.join(FORMS)} FROM links WHERE n = 7").fetchone()
    is_uuid = form.startswith("masked")
    inputs = [str(one) for one in row if isinstance(one, str) != is_uuid]
    right = str(value(shop, f"SELECT {form} FROM links WHERE n = 8"))
    inputs += [right, right.upper()]
    for _ in range(10):
        at = rng.choice([at for at, c in enumerate(right) if c != "-"])
        inputs.append(right[:at] + rng.choice("07f" if is_uuid else "0zu_ é") + right[at + 1 :])
    if not is_uuid:
        inputs += ["", "_", "ord_", f" {right}", f"{right}\n", right[:-1], "x" * 10000]

    def find(table, condition, given):
        query = sql.SQL(f"SELECT n FROM {table} WHERE {condition} ORDER BY n")
        return column(shop, query.format(given).as_string(shop))

    for one in inputs:
        assert find("api", f"{form} = {{}}", one) == find("stored", f"{form} = {{}}", one)
    for condition in (f"{form} = ANY ({{}})", f"n < 20 AND NOT {form} = ANY ({{}})"):
        assert find("api", condition, inputs) == find("stored", condition, inputs) != []


def test_array_or_prefix_that_changes_from_row_to_row(shop, app):
    query = """SELECT api.n FROM (SELECT ARRAY[encoded_v4] AS ids FROM links OFFSET 0) AS lists
               JOIN api ON encoded_v4 = ANY (ids)"""
    assert_probes(app, query, [7, 8, 9])

    a, b, _ = literals(shop, "encoded_v4")
    query = f"""SELECT (SELECT count(*) FROM orders
                        WHERE uuidx_encode(v4, 'k', prefix) IN ({a}, {b}))
                FROM unnest('{{ord, cus, ord}}'::text[]) AS prefix"""
    assert column(app, query) == [2, 0, 2]


def test_id_beyond_an_integer_column_finds_no_row(app):
    beyond = value(app, "SELECT uuidx_encode((1::bigint << 32) + 7, 'k', 'line_item')")
    assert_probes(app, f"SELECT n FROM api WHERE encoded_integer = '{beyond}'", [])


def test_writes_and_row_security_use_the_index(shop):
    a, b, _ = literals(shop, "encoded_v4")
    with shop.transaction(force_rollback=True):
        shop.execute("""
            ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
            CREATE POLICY odd ON orders USING (n % 2 = 1);
            ALTER VIEW api SET (security_invoker);
            GRANT DELETE ON orders, api TO lookup_app;
            SET LOCAL ROLE lookup_app""")
        assert_probes(shop, f"SELECT n FROM api WHERE encoded_v4 IN ({a}, {b})", [7])
        assert rows_read(explain(shop, f"DELETE FROM api WHERE encoded_v4 = {a}")) == 1


def test_plan_does_not_show_the_stored_id(shop, app):
    a, b, _ = literals(shop, "encoded_v4")
    stored = value(shop, "SELECT v4::text FROM orders WHERE n = 7")
    for condition in (f"= {a}", f"IN ({a}, {b})"):
        plan = column(app, f"EXPLAIN (VERBOSE) SELECT n FROM api WHERE encoded_v4 {condition}")
        assert "Index Cond" in str(plan)
        assert stored not in str(plan)


@pytest.mark.parametrize("form", ["encoded_v4", "encoded_bigint", "masked_v7", "masked_bigint"])
def test_role_without_the_key_learns_nothing(server, shop, form):
    """It gets the same error for an id that exists as for junk."""
    real = literals(shop, form)[0]
    junk = "'00000000-0000-0000-0000-000000000000'"
    with server.connect(shop.info.dbname, "lookup_outsider") as outsider:
        outsider.execute(f"""SET plan_cache_mode = force_generic_plan;
                             PREPARE find AS SELECT n FROM api WHERE {form} = $1""")
        for given in (real, junk):
            for query in (
                f"EXPLAIN SELECT n FROM api WHERE {form} = {given}",
                f"EXPLAIN SELECT n FROM api WHERE {form} IN ({given}, {junk})",
                f"EXECUTE find({given})",
            ):
                with pytest.raises(errors.InsufficientPrivilege):
                    outsider.execute(query)


def test_lookup_prunes_partitions(db):
    db.execute("""
        SELECT uuidx_create_key('k');
        CREATE TABLE parted (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (5000);
        CREATE TABLE high PARTITION OF parted DEFAULT;
        INSERT INTO parted SELECT generate_series(1, 10000);
        ANALYZE parted""")
    shown = value(db, "SELECT uuidx_encode(7, 'k')")
    query = f"SELECT id FROM parted WHERE uuidx_encode(id, 'k') = '{shown}'"
    assert_probes(db, query, [7])
    assert explain(db, query)["Subplans Removed"] == 1
