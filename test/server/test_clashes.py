"""Installing and updating uuidx where the database already uses some of its names."""

import re
import textwrap
from pathlib import Path

import psycopg
import pytest

from doc_blocks import block
from pgserver import column, value

NAMES = Path(__file__).parents[2] / "src/sql/names.sql"

# Left out is what no user can have made, as it involves a type that the same script creates.
EXTENSION_NAMES = """
    WITH members AS (
        SELECT objid AS oid, classid AS tableoid FROM pg_depend
        WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'uuidx')
    )
    SELECT format('%s(%s)', proname, array_to_string((proargtypes::regtype[])[0 : n - 1], ', '))
    FROM pg_proc AS p, generate_series(pronargs - pronargdefaults, pronargs::integer) AS n
    WHERE (p.oid, p.tableoid) IN (TABLE members) AND pronamespace = 'public'::regnamespace
    UNION SELECT format('%s %s %s', oprleft::regtype, oprname, oprright::regtype) FROM pg_operator
    WHERE (oid, tableoid) IN (TABLE members) AND oprnamespace = 'public'::regnamespace
    UNION SELECT format('%s AS %s', castsource::regtype, casttarget::regtype) FROM pg_cast
    WHERE (oid, tableoid) IN (TABLE members)
    UNION SELECT opfname::text FROM pg_opfamily WHERE (oid, tableoid) IN (TABLE members)
    UNION SELECT typname::text FROM pg_type
    WHERE (oid, tableoid) IN (TABLE members) AND typnamespace = 'public'::regnamespace
      AND typelem = 0
"""

OWN_OBJECTS = """
    CREATE FUNCTION uuid_larger(uuid, uuid) RETURNS uuid RETURN greatest($1, $2);
    CREATE AGGREGATE max(uuid) (SFUNC = uuid_larger, STYPE = uuid);
    CREATE FUNCTION uuid_v7() RETURNS uuid RETURN gen_random_uuid();
    CREATE DOMAIN ulid AS text;
"""


@pytest.fixture
def empty(server, request):
    """A database without uuidx."""
    name = re.sub(r"\W", "_", request.node.name.lower())
    server.psql(f"CREATE DATABASE {name}")
    with server.connect(name) as conn:
        yield conn


def refusal(conn, command):
    with pytest.raises(psycopg.errors.DuplicateObject) as caught:
        conn.execute(command)
    return caught.value.diag


def test_the_list_has_every_name(released, new_server):
    server = new_server(bindir=released.bindir)
    old = set(column(server.create_database("old"), EXTENSION_NAMES))
    released.install_current()
    names = sorted(
        name
        for name in column(server.create_database("new"), EXTENSION_NAMES)
        if "uuidx_internal" not in name
        and not (name in old and re.search(r"[( ](ulid|objectid)\b|^(ulid|objectid) ", name))
    )
    # No name is split between lines.
    words = ", ".join(f"'{name.replace(' ', '~')}'" for name in names)
    lines = textwrap.fill(words, 100, break_on_hyphens=False).replace("~", " ")
    assert re.findall("'(.*?)'", NAMES.read_text()) == names, f"the list should be:\n{lines}"


@pytest.mark.parametrize("quotes", ["off", "on"])
def test_one_error_names_every_clash(empty, quotes):
    empty.execute(f"SET quote_all_identifiers = {quotes}")
    empty.execute(f"""{OWN_OBJECTS}
        CREATE TABLE objectid ();
        CREATE FUNCTION snowflake(shard integer DEFAULT 1) RETURNS bigint RETURN 1;
        CREATE FUNCTION snowflake_time(bigint) RETURNS integer RETURN 1;
        CREATE FUNCTION before(uuid, timestamptz) RETURNS boolean RETURN true;
        CREATE OPERATOR < (LEFTARG = uuid, RIGHTARG = timestamptz, FUNCTION = before);
        CREATE OPERATOR FAMILY ulid_ops USING btree;
        CREATE EXTENSION amcheck;
        ALTER EXTENSION amcheck ADD FUNCTION uuid_v7()""")
    error = refusal(empty, "CREATE EXTENSION uuidx")
    assert error.message_primary == "uuidx needs names that are taken in schema public"
    assert error.message_detail.splitlines() == [
        "function public.max(uuid)",
        "function public.snowflake(integer)",
        "function public.snowflake_time(bigint)",
        "function public.uuid_v7(), of extension amcheck",
        "operator family public.ulid_ops for access method btree",
        "operator public.<(uuid,timestamp with time zone)",
        "table public.objectid",
        "type public.ulid",
    ]
    assert "CREATE EXTENSION uuidx SCHEMA" in error.message_hint


def test_overloads_and_other_schemas_do_not_clash(empty):
    empty.execute(f"""
        CREATE FUNCTION uuid_v7(integer) RETURNS integer RETURN 1;
        CREATE SEQUENCE snowflake;
        CREATE SCHEMA other; SET search_path = other; {OWN_OBJECTS} RESET search_path;
        CREATE EXTENSION uuidx""")
    assert value(empty, "SELECT uuid_v7_time(uuid_v7()) IS NOT NULL")


def test_planted_functions_do_not_run(empty):
    empty.execute("""
        CREATE FUNCTION trap() RETURNS text LANGUAGE plpgsql AS $$BEGIN RAISE 'ran'; END$$;
        CREATE FUNCTION format(text, regnamespace) RETURNS text RETURN trap();
        CREATE FUNCTION format(text, name, text) RETURNS text RETURN trap();
        CREATE DOMAIN ulid AS text""")
    assert refusal(empty, "CREATE EXTENSION uuidx").message_detail == "type public.ulid"


@pytest.mark.parametrize("way", ["RENAME", "SCHEMA"])
def test_ways_out(empty, way):
    empty.execute(f"{OWN_OBJECTS} CREATE TABLE old (id uuid DEFAULT uuid_v7(), code ulid)")
    shown = block("migrating.md", "names that are taken")
    for line in refusal(empty, "CREATE EXTENSION uuidx").message_detail.splitlines():
        assert line in shown
    empty.execute(block("migrating.md", {"RENAME": "RENAME TO", "SCHEMA": "uuidx SCHEMA"}[way]))
    empty.execute("INSERT INTO old (code) VALUES ('not a ULID')")
    ours = "ids.uuid_v7()" if way == "SCHEMA" else "uuid_v7()"
    versions = f"SELECT substr(id::text, 15, 1) || substr({ours}::text, 15, 1) FROM old"
    assert value(empty, versions) == "47"


def test_an_update_names_only_new_clashes(released, new_server):
    server = new_server(bindir=released.bindir)
    server.create_database("app").execute("""
        CREATE FUNCTION snowflake(shard integer DEFAULT 1) RETURNS bigint RETURN 1;
        CREATE FUNCTION ulid_bytes(ulid) RETURNS bytea RETURN uuid_send($1);
        CREATE CAST (ulid AS bytea) WITH FUNCTION ulid_bytes""")
    released.install_current()
    conn = server.connect("app")
    error = refusal(conn, "ALTER EXTENSION uuidx UPDATE")
    assert error.message_detail == "cast from public.ulid to bytea"
    assert "CREATE EXTENSION" not in error.message_hint
    conn.execute("DROP CAST (ulid AS bytea); ALTER EXTENSION uuidx UPDATE")
