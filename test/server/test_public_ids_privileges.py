"""Who may use a key, and that using it does not show its secret."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psycopg
import pytest
from psycopg import errors

from pgserver import column, value, wait_for

SECRET = b"0123456789abcdefghijklmnopqrstuv"
MASK = "SELECT uuidx_mask(1, 'k')"
ON_KEY = "ON k FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"


@pytest.fixture
def shop(server, db):
    """The sessions of a key's owner and of an application, and a group. None is a superuser."""
    name = db.info.dbname
    names = {role: f"{name}_{role}" for role in ("owner", "app", "group")}
    for role in names.values():
        db.execute(f"CREATE ROLE {role} LOGIN; GRANT CREATE ON SCHEMA public TO {role}")
    with server.connect(name, names["owner"]) as owner, server.connect(name, names["app"]) as app:
        owner.execute("SELECT uuidx_create_key('k', %s)", [SECRET])
        yield SimpleNamespace(
            owner=owner,
            app=app,
            public=value(owner, MASK),
            admin=lambda sql: db.execute(sql.format(db=name, **names)),
        )


def assert_denied(conn, query=MASK):
    with pytest.raises(errors.InsufficientPrivilege):
        conn.execute(query)


@pytest.mark.parametrize(
    "function", ["mask", "unmask", "unmask_bigint", "encode", "decode", "decode_bigint"]
)
def test_only_select_gives_the_right(shop, function):
    shop.admin("GRANT INSERT, UPDATE, DELETE, REFERENCES, SELECT (only_row) ON k TO {app}")
    assert_denied(shop.app, f"SELECT uuidx_{function}('{shop.public}', 'k')")


@pytest.mark.parametrize(
    ("grant", "revoke"),
    [
        ("GRANT SELECT ON k TO {app}", "REVOKE SELECT ON k FROM {app}"),
        ("GRANT SELECT ON k TO {group}; GRANT {group} TO {app}", "REVOKE {group} FROM {app}"),
        ("GRANT pg_read_all_data TO {app}", "REVOKE pg_read_all_data FROM {app}"),
        ("ALTER ROLE {app} SUPERUSER", "ALTER ROLE {app} NOSUPERUSER"),
        (
            "GRANT SELECT ON k TO pg_database_owner; ALTER DATABASE {db} OWNER TO {app}",
            "ALTER DATABASE {db} OWNER TO postgres",
        ),
    ],
)
def test_revoke_reaches_an_open_transaction(shop, grant, revoke):
    shop.admin(grant)
    # PL/pgSQL keeps this expression's state for the whole transaction, and takes no lock for it.
    shop.app.execute("""CREATE FUNCTION masked() RETURNS uuid LANGUAGE plpgsql
                        AS $$ BEGIN RETURN uuidx_mask(1, 'k'); END $$""")
    shop.app.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    for _ in range(3):
        assert value(shop.app, "SELECT masked()") == shop.public
    shop.admin(revoke)
    assert_denied(shop.app, "SELECT masked()")


@pytest.mark.parametrize(
    "script",
    [
        "SELECT {use}; SELECT {wait}; SELECT {use}",
        "DO $$ BEGIN PERFORM {use}; PERFORM {wait}; PERFORM {use}; END $$",
    ],
)
def test_revoke_reaches_the_next_statement_of_a_query_string(db, shop, script):
    shop.admin("GRANT SELECT ON k TO {app}")
    script = script.format(use="uuidx_encode(1, 'k')", wait="pg_advisory_xact_lock(1)")
    # With warm caches the script opens no catalog, which would make it hear of the revoke.
    shop.app.execute(script)
    db.execute("SELECT pg_advisory_lock(1)")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(shop.app.execute, script)
        waiting = "SELECT count(*) FROM pg_locks WHERE pid = %s AND NOT granted"
        wait_for(lambda: value(db, waiting, shop.app.info.backend_pid), "the script to wait")
        shop.admin("REVOKE SELECT ON k FROM {app}")
        db.execute("SELECT pg_advisory_unlock(1)")
        assert isinstance(running.exception(), errors.InsufficientPrivilege)


def test_dropping_what_its_owner_has_takes_cascade(shop):
    assert_denied(shop.owner, "DROP OWNED BY CURRENT_USER")
    shop.admin("DROP OWNED BY {app}, {group}")
    assert value(shop.owner, MASK) == shop.public
    shop.owner.execute("DROP OWNED BY CURRENT_USER CASCADE")
    assert value(shop.owner, "SELECT to_regclass('k')") is None


def test_dropping_the_extension_with_cascade_removes_the_secret(shop):
    shop.admin("DROP EXTENSION uuidx CASCADE")
    assert shop.owner.execute("TABLE k").fetchall() == [(True,)]
    shop.owner.execute("DROP TABLE k")


def test_superuser_who_fills_a_key_does_not_lend_it_rights(db, shop):
    shop.owner.execute("""
        SELECT uuidx_drop_key('k', keep_table => true);
        CREATE TABLE seen (who name);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN INSERT INTO public.seen VALUES (current_user); RETURN NULL; END $$;
        CREATE TRIGGER note AFTER INSERT ON k EXECUTE FUNCTION note()""")
    db.execute("SELECT uuidx_create_key('k')")
    assert column(db, "TABLE seen") == [shop.owner.info.user]


def test_trigger_privilege_still_serves_other_tables(shop):
    shop.owner.execute("CREATE TABLE t (); GRANT TRIGGER ON t TO PUBLIC")
    shop.app.execute(f"CREATE TRIGGER mine BEFORE UPDATE {ON_KEY.replace('ON k', 'ON t')}")
    assert value(shop.app, "SELECT count(*) FROM pg_trigger WHERE tgname = 'mine'") == 1


def test_creating_a_table_still_takes_no_usage_of_its_schema(shop):
    shop.admin("CREATE SCHEMA blind; GRANT CREATE ON SCHEMA blind TO {app}")
    shop.app.execute("CREATE TABLE blind.t ()")
    assert value(shop.app, "SELECT count(*) FROM pg_tables WHERE schemaname = 'blind'") == 1


def test_right_is_not_carried_over_to_another_user_of_the_session(shop):
    shop.owner.execute(f"CREATE FUNCTION masked() RETURNS uuid SECURITY DEFINER RETURN ({MASK})")
    assert value(shop.app, "SELECT masked()") == shop.public
    assert_denied(shop.app)


def test_dropped_key_is_gone_in_other_sessions(shop):
    shop.admin("GRANT SELECT ON k TO {app}")
    by_oid = f"""SELECT uuidx_mask(1, {value(shop.app, "SELECT 'k'::regclass::oid")})"""
    assert value(shop.app, by_oid) == shop.public
    shop.owner.execute("SELECT uuidx_drop_key('k')")
    with pytest.raises(errors.UndefinedTable):
        shop.app.execute(by_oid)


@pytest.mark.parametrize(
    "grant",
    [
        "GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC",
        "GRANT ALL ON ALL TABLES IN SCHEMA public TO {app}",
        "GRANT pg_read_all_data, pg_write_all_data TO {app}",
    ],
)
def test_blanket_grant_neither_shows_nor_changes_the_secret(server, shop, grant):
    shop.admin(grant + "; ANALYZE k")
    assert value(shop.app, MASK) == shop.public

    shop.app.execute("CREATE VIEW own AS TABLE k")
    assert column(shop.app, "SELECT attname FROM pg_stats WHERE tablename = 'k'") == []
    with pytest.raises(RuntimeError, match="permission denied"):
        server.psql("COPY k TO STDOUT", shop.app.info.dbname, shop.app.info.user)
    for change in (
        "TABLE k",
        "TABLE own",
        # The error must not depend on whether the row passes.
        "SELECT FROM k WHERE secret < ''",
        "SELECT uuidx_drop_key('k')",
        "SELECT uuidx_drop_key('k', keep_table => true)",
        "SET application_name = 'citus_internal'; TRUNCATE k",
        f"CREATE TRIGGER spy BEFORE INSERT {ON_KEY}",
        f"CREATE OR REPLACE TRIGGER uuidx_guard_key BEFORE UPDATE {ON_KEY}",
        "SET application_name = 'citus_internal';"
        f"CREATE OR REPLACE TRIGGER uuidx_guard_key BEFORE UPDATE {ON_KEY}",
        "CREATE POLICY uuidx_hide_key ON k USING (true)",
        "UPDATE k SET secret = sha256('')",
        "DELETE FROM k",
        "TRUNCATE k",
        "INSERT INTO k VALUES (true, sha256('')) ON CONFLICT (only_row) DO NOTHING",
        "ALTER TABLE k DISABLE ROW LEVEL SECURITY",
        "DROP TRIGGER uuidx_guard_key ON k",
    ):
        assert_denied(shop.app, change)
    assert column(shop.owner, "SELECT secret FROM k") == [SECRET]


def test_default_privileges_do_not_apply(shop):
    shop.admin("""ALTER DEFAULT PRIVILEGES FOR ROLE {owner} GRANT ALL ON TABLES TO {app}, PUBLIC;
                  ALTER DEFAULT PRIVILEGES FOR ROLE {owner} REVOKE ALL ON TABLES FROM {owner}""")
    shop.owner.execute("SELECT uuidx_create_key('later', %s)", [SECRET])
    assert value(shop.owner, "SELECT uuidx_mask(1, 'later')") == shop.public
    assert not value(shop.app, "SELECT has_table_privilege('later', 'SELECT, TRUNCATE, TRIGGER')")


def test_creating_takes_the_right_to_create_a_table(shop):
    shop.admin("REVOKE CREATE ON SCHEMA public FROM {app}")
    assert_denied(shop.app, "SELECT uuidx_create_key('mine')")


def test_key_works_under_forced_row_security_and_any_search_path(shop):
    shop.admin("""ALTER TABLE k FORCE ROW LEVEL SECURITY; GRANT SELECT ON k TO {app};
                  CREATE FUNCTION public.octet_length(bytea) RETURNS int RETURN 0""")
    shop.app.execute("SET row_security = off; SET search_path = public, pg_catalog")
    assert value(shop.app, MASK) == shop.public
    assert value(shop.app, "SHOW search_path") == "public, pg_catalog"
    assert value(shop.app, "SELECT current_user = session_user")


def test_no_plan_or_error_shows_a_secret(db):
    said = []

    def hear(diag):
        said.append(f"{diag.message_primary} {diag.message_detail} {diag.context}")

    db.add_notice_handler(hear)
    db.execute("CREATE TABLE vault AS SELECT %s AS secret", [SECRET])
    db.execute("""
        LOAD 'auto_explain';
        SET auto_explain.log_min_duration = 0; SET auto_explain.log_nested_statements = on;
        SET auto_explain.log_verbose = on; SET log_parameter_max_length_on_error = -1;
        SET client_min_messages = log""")
    for query in (
        "SELECT uuidx_create_key('k', secret) FROM vault",
        "SELECT uuidx_create_key('k', secret) FROM vault",
        "SELECT uuidx_create_key('long', secret || secret) FROM vault",
        "SELECT uuidx_mask(gen_random_uuid(), 'k')",
        MASK,
    ):
        try:
            db.execute(query)
        except psycopg.Error as error:
            hear(error.diag)

    everything = "\n".join(said)
    assert "Insert on public.k" in everything
    assert "Scan on public.k" in everything
    assert "must be 32 bytes" in everything
    assert SECRET.hex()[:16] not in everything
    assert SECRET.decode()[:8] not in everything
