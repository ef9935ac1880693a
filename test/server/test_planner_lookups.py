"""The corners of the planner's lookups by public id. test_public_ids_lookups.py has the rest."""

import pytest
from psycopg import errors

from pgserver import column, value
from plans import explain, nodes, rows_read


@pytest.fixture
def shop(db):
    db.execute("""
        SELECT uuidx_create_key('k');
        CREATE TABLE orders AS SELECT g::bigint AS id, g AS n FROM generate_series(1, 5000) AS g;
        CREATE TABLE items AS SELECT g % 5000 + 1 AS order_id FROM generate_series(1, 15000) AS g;
        ALTER TABLE orders ADD PRIMARY KEY (id);
        CREATE INDEX ON items (order_id);
        CREATE VIEW api_orders AS SELECT uuidx_encode(id, 'k', 'ord') AS id, n FROM orders;
        CREATE VIEW api_items AS SELECT uuidx_encode(order_id, 'k', 'ord') AS order_id FROM items;
        ANALYZE""")
    return db


def shown(db, number):
    return value(db, f"SELECT quote_literal(uuidx_encode({number}, 'k', 'ord'))")


@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN"])
def test_two_views_are_joined_on_their_ids(shop, join):
    query = f"SELECT n FROM api_orders {join} api_items ON order_id = id"
    plan = explain(shop, f"{query} WHERE id = {shown(shop, 7)}")
    assert (plan["Actual Rows"], rows_read(plan)) == (3, 4)
    assert explain(shop, query)["Plan Rows"] == pytest.approx(15000, rel=0.1)

    other_prefix = "SELECT FROM api_orders JOIN items ON uuidx_encode(order_id, 'k', 'item') = id"
    assert explain(shop, other_prefix)["Actual Rows"] == 0


def test_such_a_join_tells_a_role_without_the_key_nothing(shop):
    outsider = f"regress_{shop.info.dbname}"
    guess = """SELECT FROM api_orders JOIN unnest({}) AS guess
               ON id = uuidx_encode(guess, 'k', 'ord')"""
    shop.execute(f"""
        CREATE ROLE {outsider};
        GRANT SELECT ON api_orders TO {outsider};
        GRANT SELECT ON k TO {outsider};
        SET ROLE {outsider};
        SET plan_cache_mode = force_generic_plan;
        PREPARE guess (bigint[]) AS {guess.format("$1")};
        EXECUTE guess ('{{7}}');
        RESET ROLE;
        REVOKE SELECT ON k FROM {outsider};
        SET ROLE {outsider}""")
    for ids in ("'{7}'::bigint[]", "'{-1}'::bigint[]"):
        for query in (f"EXECUTE guess ({ids})", guess.format(ids), "EXPLAIN " + guess.format(ids)):
            with pytest.raises(errors.InsufficientPrivilege):
                shop.execute(query)


def test_a_list_under_or_is_looked_up_only_if_the_index_serves_every_arm(shop):
    listed = f"SELECT n FROM api_orders WHERE id IN ({shown(shop, 7)}, {shown(shop, 8)})"
    assert rows_read(explain(shop, f"{listed} OR id = {shown(shop, 9)}")) == 3
    assert "find_" not in explain(shop, f"{listed} OR n = 9")["Filter"]
    assert column(shop, f"{listed} OR n = 9 ORDER BY n") == [7, 8, 9]


def test_a_join_can_still_use_an_index_of_stored_public_ids(shop):
    shop.execute("CREATE TABLE log AS TABLE api_orders; CREATE INDEX ON log (id); ANALYZE log")
    query = "SELECT FROM orders JOIN log ON log.id = uuidx_encode(orders.id, 'k', 'ord')"
    assert rows_read(explain(shop, f"{query} WHERE orders.id = 7")) == 2


def test_a_collation_that_ignores_case_is_obeyed(shop):
    if not value(shop, "SELECT count(*) FROM pg_collation WHERE collname = 'und-x-icu'"):
        pytest.skip("PostgreSQL was built without ICU")
    shop.execute("""CREATE COLLATION any_case
                    (provider = icu, locale = 'und-u-ks-level2', deterministic = false)""")
    query = f"SELECT n FROM api_orders WHERE id = upper({shown(shop, 7)}) COLLATE any_case"
    assert column(shop, query) == [7]


def test_each_branch_of_a_union_is_looked_up(shop):
    plan = explain(
        shop,
        f"""SELECT FROM (SELECT id FROM api_orders UNION ALL TABLE api_items) AS ids
            WHERE id = {shown(shop, 7)}""",
    )
    assert rows_read(plan) == 4
    assert not any("for_branch" in str(node) for node in nodes(plan))
