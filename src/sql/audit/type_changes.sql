-- The change of a column's type, which is the fix of several findings.

CREATE FUNCTION uuidx_internal.same_text(before "any", after anyelement) RETURNS anyelement
    AS 'MODULE_PATHNAME', 'uuidx_same_text' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.same_text("any", anyelement) IS
    'the second argument, or an error if it is not written as the first is';

-- ALTER TABLE's own rules would be long to copy, so this one is cautious: only the column's
-- default, sequence, NOT NULL, keys and plain B-tree indexes may depend on it. So may foreign keys,
-- if the type only grows wider. Anything else is an obstacle, even if ALTER TABLE might cope with
-- it.
CREATE FUNCTION uuidx_internal.audit_obstacle(relation regclass, column_name name, widens boolean)
    RETURNS text LANGUAGE plpgsql STABLE SET enable_nestloop = on
AS $$
DECLARE
    harmless constant "char"[] := CASE WHEN widens THEN '{n, p, u, f}' ELSE '{n, p, u}' END;
    c record;
    obstacle text;
BEGIN
    FOR c IN
        SELECT member, attnum, attinhcount, attgenerated, relkind, reloftype, relhassubclass,
               own.typtype, ARRAY[whole_row.oid, whole_row.typarray] AS row_types
        FROM uuidx_internal.audit_tree(relation)
        JOIN pg_attribute ON (attrelid, attname) = (member, column_name)
        JOIN pg_class AS class ON class.oid = member
        JOIN pg_type AS own ON own.oid = atttypid
        JOIN pg_type AS whole_row ON whole_row.oid = reltype
    LOOP
        obstacle := CASE
            WHEN c.typtype = 'd' THEN 'its type is a domain'
            WHEN c.attgenerated <> '' THEN 'it is generated'
            WHEN c.relkind = 'f' THEN format('%s is a foreign table', c.member)
            WHEN c.reloftype <> 0 OR c.member = relation AND c.attinhcount > 0
                 OR c.relkind = 'r' AND c.relhassubclass THEN 'it is inherited'
            WHEN c.relkind = 'p' AND EXISTS (
                SELECT FROM pg_depend WHERE (classid, objid, objsubid, deptype) =
                                            ('pg_class'::regclass, c.member, c.attnum, 'i'))
                THEN 'it is in a partition key'
        END;
        IF obstacle IS NULL THEN
            SELECT min(pg_describe_object(classid, objid, objsubid)) || ' depends on it'
            INTO obstacle
            FROM pg_depend
            WHERE (refclassid, deptype) = ('pg_type'::regclass, 'n') AND refobjid = ANY (c.row_types)
               OR (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, c.member, c.attnum)
                  AND CASE classid
                      WHEN 'pg_attrdef'::regclass THEN deptype = 'a'
                      WHEN 'pg_constraint'::regclass
                          THEN (SELECT contype FROM pg_constraint WHERE oid = objid) = ANY (harmless)
                      WHEN 'pg_class'::regclass
                          THEN (SELECT relkind FROM pg_class WHERE oid = objid) = 'S'
                               OR uuidx_internal.audit_is_plain_index(objid)
                  END IS NOT true;
        END IF;
        EXIT WHEN obstacle IS NOT NULL;
    END LOOP;
    RETURN obstacle;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_obstacle(regclass, name, boolean) IS
    'why one statement may not be able to change a column''s type, or null';

CREATE FUNCTION uuidx_internal.audit_is_plain_index(index oid) RETURNS boolean
    LANGUAGE sql STABLE
AS $$
    SELECT bool_and(indexprs IS NULL AND indpred IS NULL AND opcdefault AND amname = 'btree')
    FROM pg_index
    JOIN pg_opclass AS class ON class.oid = ANY (indclass)
    JOIN pg_am AS am ON am.oid = opcmethod
    WHERE indexrelid = index
$$;
COMMENT ON FUNCTION uuidx_internal.audit_is_plain_index(oid) IS
    'whether an index is a B-tree on columns alone, in their usual order';

CREATE FUNCTION uuidx_internal.audit_no_fix(reason text) RETURNS text
    LANGUAGE sql IMMUTABLE
AS $$
    SELECT coalesce(' There is no fix, because ' || reason || '.', '')
$$;
COMMENT ON FUNCTION uuidx_internal.audit_no_fix(text) IS
    'end of a detail that says why there is no fix';

CREATE TYPE uuidx_internal.audit_type_change AS (fix text, obstacle text);
COMMENT ON TYPE uuidx_internal.audit_type_change IS
    'the statement that changes a column''s type, or else why there is none';

-- For a larger integer or a longer text, which print every value as before.
CREATE FUNCTION uuidx_internal.audit_widen(relation regclass, column_name name, type_sql text)
    RETURNS uuidx_internal.audit_type_change LANGUAGE plpgsql STABLE SET enable_nestloop = on
AS $$
DECLARE
    obstacle constant text := uuidx_internal.audit_obstacle(relation, column_name, widens => true);
    fix text := format('ALTER TABLE %s ALTER %I TYPE %s', relation, column_name, type_sql);
    sequences text;
BEGIN
    -- An identity's sequence follows its column. A serial's has a type of its own.
    SELECT string_agg(format('ALTER SEQUENCE %s AS bigint; ', seqrelid::regclass), '')
    INTO sequences
    FROM pg_attribute
    JOIN pg_attrdef AS def ON (adrelid, adnum) = (attrelid, attnum)
    JOIN pg_depend ON (classid, objid) = (def.tableoid, def.oid)
    JOIN pg_sequence ON (refclassid, refobjid) = ('pg_class'::regclass, seqrelid)
    WHERE (attrelid, attname) = (relation, column_name) AND seqtypid <> 'bigint'::regtype;
    IF sequences IS NOT NULL THEN
        fix := format('DO %L', format('BEGIN %s; %sEND', fix, sequences));
    END IF;
    RETURN (CASE WHEN obstacle IS NULL THEN fix END, obstacle);
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_widen(regclass, name, text) IS
    'how to widen a column and its sequence';

-- From text to the type of the ids that it holds. Clients may compare ids as text, so every id,
-- stored or yet to be made, must read back as it does now.
CREATE FUNCTION uuidx_internal.audit_convert(c uuidx_internal.audit_column, type regtype,
                                             alphabet text, length integer)
    RETURNS uuidx_internal.audit_type_change LANGUAGE plpgsql STABLE SET enable_nestloop = on
AS $$
DECLARE
    -- A default that is one call without arguments, cast to text: (public.ulid())::text
    call constant text[] := regexp_match(c.default_sql, $re$(?x)
        ^ \(* ( (?: (?: \w+ | "(?: [^"] | "" )+" ) \. )? (\w+) \(\) ) (?: \):: [^:]+ )* $
    $re$);
    has_default constant boolean := coalesce(c.default_sql !~ '^NULL::', false);
    ids constant text := array_to_string(c.sample, '');
    obstacle text;
BEGIN
    obstacle := CASE
        WHEN strpos(ids, ' ') > 0 OR c.base_type = 'bpchar'::regtype AND length + 4 <> (
            SELECT atttypmod FROM pg_attribute WHERE (attrelid, attnum) = (c.relation, c.attnum))
            THEN 'the ids would read back without their padding'
        WHEN ltrim(ids, alphabet || '-') <> '' THEN 'the ids would read back in another letter case'
        WHEN has_default AND NOT EXISTS (
            SELECT FROM pg_proc
            WHERE proname = call[2]::name AND oid::regprocedure::text = call[1] AND prorettype = type)
            THEN format('its default may give other text than the type %s does', type)
        ELSE uuidx_internal.audit_obstacle(c.relation, c.name, widens => false)
    END;
    RETURN (CASE WHEN obstacle IS NULL THEN format(
        concat('ALTER TABLE %1$s ',
               CASE WHEN c.default_sql IS NOT NULL THEN 'ALTER %2$I DROP DEFAULT, ' END,
               'ALTER %2$I TYPE %3$s USING uuidx_internal.same_text(%2$I, %2$I::%3$s)',
               CASE WHEN has_default THEN ', ALTER %2$I SET DEFAULT %4$s' END),
        c.relation, c.name, type, call[1]) END, obstacle);
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_convert(uuidx_internal.audit_column, regtype, text, integer)
    IS 'how to change a text column to the type of its ids';
