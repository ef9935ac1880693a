"""All that each kind of role may write or call among the extension's objects.

A new object fails these tests until someone has thought about it and added it to a list.
"""

import pytest

from catalog import MEMBERS
from pgserver import Server, column
from released import ReleasedInstallation

ROLES = """
    CREATE ROLE owner LOGIN;
    CREATE ROLE plain LOGIN;
    CREATE ROLE read_all LOGIN IN ROLE pg_read_all_data;
    CREATE ROLE write_all LOGIN IN ROLE pg_write_all_data;
"""

# What a restore needs.
RESTORE = [
    "mark: UPDATE",
    "node_lease: DELETE",
    "node_lease: INSERT",
    "node_lease: UPDATE",
]
WRITES = {"plain": [], "read_all": [], "write_all": RESTORE, "owner": RESTORE}

# Only the database's owner may call these, and only these run with another role's rights.
OWNERS_FUNCTIONS = ["snowflake_lease_node", "snowflake_release_node"]

# Anyone may call the rest. Those that are volatile, and so may write, check their caller or are
# harmless. Trigger functions are left out, because nobody can call them.
VOLATILE = """
    experimental_uuid_v4 gen_random_ulid objectid objectid_at snowflake ulid ulid_at unique_rowid
    unordered_unique_rowid uuid_v4 uuid_v7 uuid_v7_at uuidx_add_foreign_key uuidx_add_gapless
    uuidx_add_global_unique uuidx_add_global_unique_concurrently uuidx_advance uuidx_claim
    uuidx_create_key uuidx_drop_foreign_key uuidx_drop_gapless uuidx_drop_global_unique
    uuidx_drop_key uuidx_gaps uuidx_internal.after_ddl uuidx_internal.after_drop
    uuidx_internal.attach_partition uuidx_internal.attach_partition_with_rows
    uuidx_internal.before_ddl uuidx_internal.begin_lease_change uuidx_internal.confirm_number
    uuidx_internal.count_number uuidx_internal.create_empty_key uuidx_internal.create_partition
    uuidx_internal.create_partitions uuidx_internal.detach_partition uuidx_internal.drop_guard
    uuidx_internal.drop_partitions uuidx_internal.lock_for_partitioning
    uuidx_internal.may_lack_parent uuidx_internal.note_deleted_number uuidx_internal.note_id
    uuidx_internal.note_key uuidx_internal.protect_key uuidx_internal.rebuild_guard
    uuidx_internal.release_number uuidx_internal.server_node uuidx_keep_partitions uuidx_status
    uuidx_verify_global_unique
"""


@pytest.fixture(scope="module", params=["fresh", "updated"])
def server(request):
    """With default privileges that give away as much as they can."""
    with ReleasedInstallation() as installation, Server(bindir=installation.bindir) as server:
        server.psql(f"{ROLES} CREATE DATABASE app OWNER owner")
        for kind in ("SEQUENCES", "TABLES", "SCHEMAS", "FUNCTIONS"):
            server.psql(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO plain, PUBLIC", "app")
        if request.param == "updated":
            server.psql("CREATE EXTENSION uuidx", "app", "owner")
        installation.install_current()
        server.psql(
            "CREATE EXTENSION IF NOT EXISTS uuidx; ALTER EXTENSION uuidx UPDATE", "app", "owner"
        )
        yield server


def functions(server, role, condition):
    query = f"""{MEMBERS}
        SELECT DISTINCT regexp_replace(oid::regprocedure::text, '[(].*', '') FROM pg_proc
        WHERE (tableoid, oid) IN (TABLE members) AND {condition} ORDER BY 1"""
    return column(server.connect("app", role), query)


@pytest.mark.parametrize("role", WRITES)
def test_writes(server, role):
    # pg_write_all_data has the right to write any view, so none may be updatable.
    query = f"""{MEMBERS}
        SELECT relname || ': ' || privilege
        FROM pg_class, unnest('{{INSERT,UPDATE,DELETE,TRUNCATE,REFERENCES,TRIGGER}}'::text[])
            AS privilege
        WHERE (tableoid, oid) IN (TABLE members) AND has_table_privilege(oid, privilege)
          AND CASE relkind
              WHEN 'S' THEN privilege = 'UPDATE'
              WHEN 'v' THEN pg_relation_is_updatable(oid, true) <> 0 OR privilege = 'TRIGGER'
              ELSE relkind <> 'c'
          END
        UNION ALL
        SELECT 'CREATE' WHERE has_schema_privilege('uuidx_internal', 'CREATE')
        ORDER BY 1"""
    assert column(server.connect("app", role), query) == WRITES[role]


@pytest.mark.parametrize("role", WRITES)
def test_calls(server, role):
    closed = functions(server, role, "NOT has_function_privilege(oid, 'EXECUTE')")
    assert closed == ([] if role == "owner" else OWNERS_FUNCTIONS)


def test_functions_that_may_write(server):
    assert functions(server, "plain", "prosecdef") == OWNERS_FUNCTIONS
    volatile = functions(
        server,
        "plain",
        "provolatile = 'v' AND NOT prosecdef"
        " AND prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)",
    )
    assert volatile == sorted(VOLATILE.split())
