"""The branches for YugabyteDB, as far as PostgreSQL can reach them. See yugabyte.py."""

from pathlib import Path

import psycopg
import pytest

from pgserver import Server, value
from yugabyte import mimic_yugabyte

UNSAFE_SETTINGS = ["yb_enable_upsert_mode", "yb_disable_transactional_writes"]


def test_stock_build_refuses_to_load(monkeypatch, new_server):
    monkeypatch.setenv("YB_ENABLED_IN_POSTGRES", "1")
    conn = new_server().connect()
    for _ in range(2):
        with pytest.raises(psycopg.errors.FeatureNotSupported, match="not for YugabyteDB"):
            conn.execute("CREATE EXTENSION uuidx")


@pytest.mark.parametrize("setting", UNSAFE_SETTINGS)
def test_session_cannot_pass_for_yugabyte(db, setting):
    with pytest.raises(psycopg.errors.UndefinedObject):
        db.execute(f"SET {setting} = on")


def test_node_number_must_be_set(new_server):
    server = new_server()
    server.create_database("app").close()
    mimic_yugabyte(server, "app")

    conn = server.connect("app")
    assert value(conn, "SELECT uuid_v7() < gen_random_ulid() AND objectid() IS NOT NULL")
    for generator in ("snowflake", "unique_rowid", "unordered_unique_rowid"):
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="ysql_pg_conf_csv"):
            conn.execute(f"SELECT {generator}()")

    server.configure({"uuidx.node_id": 3})
    server.reload()
    assert server.psql("SELECT unique_rowid() & 1023", "app") == "3\n"


@pytest.fixture(scope="module")
def node():
    with Server({"uuidx.node_id": 1}) as server:
        server.create_database("app").close()
        mimic_yugabyte(server, "app")
        yield server


@pytest.mark.parametrize("setting", UNSAFE_SETTINGS)
def test_leases_refuse_unsafe_writes(node, setting):
    calls = ["snowflake_lease_node('a', '1 min')", "snowflake_release_node('a')"]
    with node.connect("app") as conn:
        for call in calls:
            conn.execute(f"SET {setting} = on")
            with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match=setting):
                conn.execute(f"SELECT {call}")
            conn.execute(f"RESET {setting}")
            assert value(conn, f"SELECT {call}")


def test_installcheck_subset_passes_through_these_branches(new_server, tmp_path):
    server = new_server({"uuidx.node_id": 1})
    mimic_yugabyte(server)
    options = f"EXTRA_REGRESS_OPTS=--outputdir={tmp_path}"
    assert "tests passed" in server.run(
        "make", "-C", Path(__file__).parents[2], "installcheck-yugabyte", options
    )
