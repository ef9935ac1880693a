"""On Citus, the horizon serves local tables and refuses distributed ones."""

import psycopg
import pytest

from pgserver import value
from test_citus import conn, nodes, pytestmark  # noqa: F401


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id FROM {} WHERE id < uuid_v7_horizon()",
        "WITH h AS MATERIALIZED (SELECT uuid_v7_horizon()) SELECT id FROM {} WHERE id < (TABLE h)",
        "DELETE FROM {} WHERE id < uuid_v7_horizon() RETURNING id",
    ],
)
def test_distributed_tables_are_refused(conn, query):  # noqa: F811
    for table in ("here", "spread", "everywhere"):
        conn.execute(f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} AS SELECT uuid_v7() id")
    conn.execute("SELECT create_distributed_table('spread', 'id')")
    conn.execute("SELECT create_reference_table('everywhere')")

    assert value(conn, query.format("here"))
    for table in ("spread", "everywhere"):
        with pytest.raises(psycopg.errors.FeatureNotSupported, match="horizon"):
            conn.execute(query.format(table))
