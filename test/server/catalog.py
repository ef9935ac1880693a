"""A description of the extension's objects that has no OIDs, for comparing two databases."""

MEMBERS = """
    WITH members AS (
        SELECT classid, objid FROM pg_depend
        WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'uuidx')
    )"""


def members_of(catalog):
    return f"(SELECT objid FROM members WHERE classid = '{catalog}'::regclass)"


def grants(acl, kind, owner):
    return (
        f"ARRAY(SELECT item::text FROM unnest(coalesce({acl}, acldefault('{kind}', {owner})))"
        " AS item ORDER BY 1)::text"
    )


RELATIONS = members_of("pg_class")

ASPECTS = {
    "member": """
        SELECT pg_describe_object(classid, objid, 0),
            obj_description(objid, classid::regclass::name)
        FROM members""",
    "dependency": """
        SELECT pg_describe_object(classid, objid, objsubid),
            pg_describe_object(refclassid, refobjid, refobjsubid), deptype
        FROM members JOIN pg_depend USING (classid, objid)""",
    "extension": """
        SELECT extversion, extowner::regrole, extconfig::regclass[], extcondition,
            obj_description(oid, 'pg_extension')
        FROM pg_extension WHERE extname = 'uuidx'""",
    "schema": f"""
        SELECT nspname, nspowner::regrole, {grants("nspacl", "n", "nspowner")}
        FROM pg_namespace WHERE oid IN {members_of("pg_namespace")}""",
    "function": f"""
        SELECT oid::regprocedure, proowner::regrole, {grants("proacl", "f", "proowner")},
            CASE prokind WHEN 'a' THEN proparallel::text ELSE pg_get_functiondef(oid) END
        FROM pg_proc WHERE oid IN {members_of("pg_proc")}""",
    "aggregate": f"""
        SELECT aggfnoid::regprocedure, aggtransfn::regprocedure, aggcombinefn::regprocedure,
            aggfinalfn::regprocedure, aggsortop::regoperator, aggtranstype::regtype
        FROM pg_aggregate WHERE aggfnoid IN {members_of("pg_proc")}""",
    "type": f"""
        SELECT oid::regtype, typowner::regrole, {grants("typacl", "T", "typowner")}, typlen,
            typalign, typstorage, typcategory, typinput, typoutput, typreceive, typsend,
            typanalyze, typbasetype::regtype, typnotnull
        FROM pg_type WHERE oid IN {members_of("pg_type")}""",
    "cast": f"""
        SELECT castsource::regtype, casttarget::regtype, castfunc::regprocedure, castcontext,
            castmethod
        FROM pg_cast WHERE oid IN {members_of("pg_cast")}""",
    "operator": f"""
        SELECT oid::regoperator, oprowner::regrole, oprcode::regprocedure, oprcom::regoperator,
            oprnegate::regoperator, oprrest, oprjoin, oprcanmerge, oprcanhash
        FROM pg_operator WHERE oid IN {members_of("pg_operator")}""",
    "operator class": f"""
        SELECT pg_describe_object(tableoid, oid, 0), opcowner::regrole, opcintype::regtype,
            opckeytype::regtype, opcdefault
        FROM pg_opclass WHERE oid IN {members_of("pg_opclass")}""",
    "family member": f"""
        SELECT pg_describe_object(m.tableoid, oid, 0),
            pg_describe_object(refclassid, refobjid, 0), deptype
        FROM (SELECT tableoid, oid, amopfamily AS family FROM pg_amop
              UNION ALL SELECT tableoid, oid, amprocfamily FROM pg_amproc) AS m
        JOIN pg_depend ON (classid, objid) = (m.tableoid, oid)
        WHERE family IN {members_of("pg_opfamily")}""",
    "relation": f"""
        SELECT oid::regclass, relkind, relpersistence, relowner::regrole, reloptions,
            relrowsecurity, relreplident, {grants("relacl", "r", "relowner")}, pg_get_viewdef(oid)
        FROM pg_class WHERE oid IN {RELATIONS}""",
    "column": f"""
        SELECT attrelid::regclass, rank() OVER (PARTITION BY attrelid ORDER BY attnum), attname,
            format_type(atttypid, atttypmod), attnotnull, attcollation::regcollation, attacl
        FROM pg_attribute
        WHERE attnum > 0 AND NOT attisdropped
          AND attrelid IN (SELECT typrelid FROM pg_type WHERE oid IN {members_of("pg_type")})""",
    "constraint": f"""
        SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
        WHERE conrelid IN {RELATIONS} OR contypid IN {members_of("pg_type")}""",
    "index": f"SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid IN {RELATIONS}",
    "trigger": f"""
        SELECT pg_get_triggerdef(oid), tgenabled FROM pg_trigger WHERE tgrelid IN {RELATIONS}""",
    "sequence": f"""
        SELECT seqrelid::regclass, seqmin, seqmax, seqcache, seqcycle
        FROM pg_sequence WHERE seqrelid IN {RELATIONS}""",
    "event trigger": f"""
        SELECT evtname, evtevent, evtowner::regrole, evtfoid::regprocedure, evtenabled, evttags
        FROM pg_event_trigger WHERE oid IN {members_of("pg_event_trigger")}""",
    # pg_dump writes the grants that differ from these.
    "initial privileges": """
        SELECT pg_describe_object(classoid, objoid, objsubid),
            ARRAY(SELECT item::text FROM unnest(initprivs) AS item ORDER BY 1)
        FROM pg_init_privs JOIN members ON (classid, objid) = (classoid, objoid)""",
}


def describe(conn):
    """A set with a line for each fact."""
    return {
        f"{aspect}: {line}"
        for aspect, query in ASPECTS.items()
        for (line,) in conn.execute(f"{MEMBERS} SELECT fact::text FROM ({query}) AS fact")
    }


def differences(updated, fresh):
    """The facts that only one of two connections' databases has."""
    a, b = describe(updated), describe(fresh)
    return sorted(f"{fact} ({'updated' if fact in a else 'fresh'} only)" for fact in a ^ b)
