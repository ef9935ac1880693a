-- Stops with one error that names every object in the extension's way. PostgreSQL alone would name
-- only the first, and would accept a function whose default arguments make calls of ours ambiguous.
--
-- An update runs this too. Names that the extension has already are not checked again.

DO $$
DECLARE
    script_path pg_catalog.text := pg_catalog.current_setting('search_path');
    quotes_all pg_catalog.text := pg_catalog.current_setting('quote_all_identifiers');
    extension record;
    clashes pg_catalog.text;
    wanted pg_catalog.text[] := ARRAY[
\ir names.sql
    ];
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    PERFORM set_config('quote_all_identifiers', 'off', true);
    SELECT oid, extnamespace AS schema INTO extension FROM pg_extension WHERE extname = 'uuidx';

    WITH named (classid, objid, name) AS (
        -- A function with default arguments takes one signature for each number of arguments that a
        -- call can pass.
        SELECT tableoid, oid, format('%s(%s)', proname,
            array_to_string((proargtypes::regtype[])[0 : n - 1], ', '))
        FROM pg_proc, generate_series(pronargs - pronargdefaults, pronargs::integer) AS n
        WHERE pronamespace = extension.schema
        UNION ALL
        SELECT tableoid, oid, format('%s %s %s', oprleft::regtype, oprname, oprright::regtype)
        FROM pg_operator WHERE oprnamespace = extension.schema
        UNION ALL
        SELECT tableoid, oid, format('%s AS %s', castsource::regtype, casttarget::regtype)
        FROM pg_cast
        UNION ALL
        SELECT tableoid, oid, opfname::text FROM pg_opfamily WHERE opfnamespace = extension.schema
        UNION ALL
        -- A table or view clashes with a type too, through its row type.
        SELECT CASE typrelid WHEN 0 THEN tableoid ELSE 'pg_class'::regclass END,
            CASE typrelid WHEN 0 THEN oid ELSE typrelid END, typname::text
        FROM pg_type WHERE typnamespace = extension.schema
    ), owned AS (
        SELECT classid, objid, refobjid AS owner,
            replace(name, extension.schema::regnamespace || '.', '') AS name
        FROM named LEFT JOIN (SELECT * FROM pg_depend WHERE deptype = 'e') AS members
            USING (classid, objid)
    )
    SELECT string_agg(DISTINCT pg_describe_object(classid, objid, 0) ||
        coalesce(', of extension ' || (SELECT extname FROM pg_extension WHERE oid = owner), ''),
        E'\n')
    INTO clashes
    FROM owned
    WHERE name = ANY (wanted) AND name NOT IN (SELECT name FROM owned WHERE owner = extension.oid);

    IF clashes IS NOT NULL THEN
        RAISE duplicate_object USING
            MESSAGE = format('uuidx needs names that are taken in schema %s',
                             extension.schema::regnamespace),
            DETAIL = clashes,
            HINT = CASE WHEN to_regnamespace('uuidx_internal') IS NULL
                THEN 'Rename or drop these objects, or give uuidx a schema of its own: '
                     'CREATE SCHEMA ids; CREATE EXTENSION uuidx SCHEMA ids.'
                ELSE 'Rename or drop these objects, or move them to another schema.'
            END;
    END IF;
    PERFORM set_config('search_path', script_path, true);
    PERFORM set_config('quote_all_identifiers', quotes_all, true);
END
$$;
