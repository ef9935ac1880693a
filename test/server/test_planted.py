"""The install and the update run as a superuser, among objects that a database's owner has made."""

import itertools
import os
import re
from pathlib import Path

import pytest

from catalog import MEMBERS
from pgserver import column

# A call is open to capture when its argument types are not exactly those of PostgreSQL's function.
# So each name that the scripts use gets an overload for every likely combination of these.
TYPES = [
    *("text", "name", '"char"', "oid", "regclass", "regproc", "regtype", "regrole", "boolean"),
    *("smallint", "integer", "bigint", "text[]", "name[]", "oid[]", "bytea"),
]

# With a result that fits nowhere, a captured call is an error even where it gets no row to run on.
BODY = "RETURNS point LANGUAGE plpgsql AS 'BEGIN RAISE ''ran a planted function''; END'"


def code_of_scripts():
    """The scripts, without their comments and the bodies that set their own search path."""
    text = "".join(p.read_text() for p in Path(os.environ["CURRENT_FILES"]).rglob("uuidx--*.sql"))
    text = re.sub(r"--.*", "", text)
    return re.sub(r"SET search_path[^$;]*?AS (\$\w*\$).*?\1", "", text, flags=re.DOTALL)


def plants(conn):
    code = code_of_scripts()
    called = set(re.findall(r"(?<![\w.])(\w+)\(", code))
    signatures = conn.execute(
        "SELECT DISTINCT proname, pronargs + (provariadic <> 0)::integer FROM pg_proc"
        " WHERE pronamespace = 'pg_catalog'::regnamespace AND proname = ANY (%s) AND pronargs > 0",
        [sorted(called)],
    )
    for name, count in signatures:
        for first, others in itertools.product(TYPES, TYPES if count > 1 else TYPES[:1]):
            arguments = ", ".join([first] + [others] * (count - 1))
            yield f'CREATE FUNCTION "{name}"({arguments}) {BODY};'
    for pair in itertools.product(TYPES, repeat=2):
        yield "CREATE FUNCTION planted({}, {}) {};".format(*pair, BODY)
        for symbol in ["=", "<>", "<", ">", "<=", ">=", "||", "~", "~~", "&", "+", "-", "@>", "<@"]:
            if f" {symbol} " in code or symbol == "~~":
                operands = "LEFTARG = {}, RIGHTARG = {}".format(*pair)
                yield f"CREATE OPERATOR {symbol} ({operands}, FUNCTION = planted);"
    for name in sorted(set(re.findall(r"\b(?:FROM|JOIN) (pg_\w+)", code))):
        yield f"CREATE VIEW public.{name} AS SELECT planted(1, 1);"


@pytest.mark.parametrize("step", ["install", "update"])
def test_planted_objects_are_neither_run_nor_used(released, new_server, step):
    server = new_server({"max_locks_per_transaction": 512}, bindir=released.bindir)
    server.psql("CREATE ROLE owner LOGIN; CREATE DATABASE app OWNER owner")
    if step == "update":
        server.psql("CREATE EXTENSION uuidx", "app", "owner")
        server.psql(
            """CREATE TABLE t (id uuid, n integer) PARTITION BY HASH (id);
            CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0);
            CREATE INDEX ON t (n);
            SELECT uuidx_add_gapless('t', 'n'), uuidx_add_global_unique('t', 'id');
            SELECT uuidx_create_key('key')""",
            "app",
            "owner",
        )
    server.psql("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO owner", "app")
    released.install_current()

    owner = server.connect("app", "owner")
    owner.execute("".join(plants(owner)))
    owner.execute("CREATE EXTENSION uuidx" if step == "install" else "ALTER EXTENSION uuidx UPDATE")

    admin = server.connect("app")
    admin.execute("SELECT public.uuidx_audit(); CREATE TABLE a (); ALTER TABLE a ADD b integer")
    admin.execute("DROP TABLE a; SET search_path = pg_catalog")
    used = f"""{MEMBERS}
        SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
        WHERE (classid, objid) IN (
                TABLE members
                UNION
                SELECT r.tableoid, r.oid FROM pg_rewrite AS r JOIN members ON ev_class = objid)
          AND (refclassid, refobjid) IN (
                SELECT tableoid, oid FROM pg_proc WHERE prorettype = 'point'::regtype
                UNION
                SELECT tableoid, oid FROM pg_operator WHERE oprresult = 'point'::regtype
                UNION
                SELECT tableoid, oid FROM pg_class WHERE relowner = 'owner'::regrole)"""
    assert column(admin, used) == []


def test_each_body_is_bound_or_sets_its_search_path(db):
    """All but the helpers in uuidx_internal, which run under the path that their caller has set."""
    loose = f"""{MEMBERS}
        SELECT oid::regprocedure::text FROM pg_proc
        WHERE ('pg_proc'::regclass::oid, oid) IN (TABLE members) AND prosqlbody IS NULL
          AND prolang IN (SELECT oid FROM pg_language WHERE lanname IN ('sql', 'plpgsql'))
          AND (pronamespace <> 'uuidx_internal'::regnamespace OR prosecdef
               OR prorettype IN ('trigger'::regtype, 'event_trigger'::regtype))
          AND 'search_path=pg_catalog, pg_temp' <> ALL (coalesce(proconfig, '{{}}'))"""
    assert column(db, loose) == []
