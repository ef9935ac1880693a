"""Citus sends the query to its workers as the planner pass left it."""

import pytest

from pgserver import column
from test_citus import nodes, pytestmark  # noqa: F401
from test_planner_pass import FILTERS, KINDS, ODD_KINDS, assert_same_rows, make_year


@pytest.mark.parametrize("name", [*KINDS, "ulid kept as uuid", "uuid kept as ulid"])
def test_time_filters_use_the_index_of_each_shard(nodes, name):  # noqa: F811
    with nodes[0].connect() as db:
        db.execute("DROP TABLE IF EXISTS events CASCADE")
        make_year(db, (KINDS | ODD_KINDS)[name])
        db.execute("SELECT create_distributed_table('events', 'n')")
        db.execute("ANALYZE events")
        db.execute("RESET timezone")  # the workers have their own
        for where in FILTERS:
            query = f"SELECT sum(n) FROM {{0}} WHERE {where}"
            assert_same_rows(db, query)
            assert "Index Cond" in "".join(column(db, f"EXPLAIN {query.format('by_id')}")), where
        assert_same_rows(db, "SELECT min(created_at), max(created_at) FROM {0}")
        assert_same_rows(db, "SELECT n FROM {0} ORDER BY created_at LIMIT 5")
