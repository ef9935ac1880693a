-- The change of a column's type, which is the fix of several findings of uuidx_audit().

-- Whether ALTER TABLE would fail on what depends on the column. It parses every index, check and
-- statistics object anew. Between string types all of them survive, and within another category
-- those that name no function or operator class, which may exist for the old type alone.
CREATE FUNCTION uuidx_internal.audit_is_pinned(relid regclass, column_name name,
                                               old_type pg_type, new_type pg_type)
    RETURNS boolean LANGUAGE plpgsql STABLE
AS $$
DECLARE
    converts constant boolean := old_type.typcategory <> new_type.typcategory;
    stays_string constant boolean := NOT converts AND new_type.typcategory = 'S';
    -- Matches the stored form of an expression that does not survive.
    fragile constant text := CASE WHEN converts THEN '.' ELSE ':funcformat 0' END;
BEGIN
    RETURN EXISTS (
        WITH RECURSIVE tree (member) AS (
            SELECT relid::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = member
        )
        SELECT
        FROM tree JOIN pg_class AS c ON c.oid = member
        JOIN pg_attribute AS col ON col.attrelid = member AND col.attname = column_name
        WHERE c.relkind = 'f' OR c.reloftype <> 0 OR col.attgenerated <> ''
           OR col.attinhcount > (member <> relid)::integer
           OR col.attidentity <> '' AND uuidx_internal.audit_greatest(new_type.oid) IS NULL
           OR EXISTS (SELECT FROM pg_partitioned_table
                      WHERE partrelid = member
                        AND (col.attnum = ANY (partattrs) OR 0 = ANY (partattrs)))
           OR EXISTS (
               -- A column that holds the table's rows, perhaps in an array or a domain
               WITH RECURSIVE holders (class, id) AS (
                   SELECT 'pg_type'::regclass::oid, c.reltype
                   UNION
                   SELECT classid, objid FROM holders
                   JOIN pg_depend ON (refclassid, refobjid) = (class, id)
                   WHERE class = 'pg_type'::regclass
               )
               SELECT FROM holders WHERE class = 'pg_class'::regclass)
           OR EXISTS (
               SELECT FROM pg_depend AS d
               WHERE d.refclassid = 'pg_class'::regclass
                 AND (d.refobjid, d.refobjsubid) = (member, col.attnum)
                 AND CASE d.classid
                     WHEN 'pg_attrdef'::regclass THEN d.deptype <> 'a'
                     WHEN 'pg_statistic_ext'::regclass THEN NOT stays_string AND
                         (SELECT stxexprs ~ fragile FROM pg_statistic_ext WHERE oid = d.objid)
                     WHEN 'pg_constraint'::regclass THEN (
                         -- PostgreSQL 18 cannot rebuild a child's own copy of a NOT NULL.
                         SELECT contype = 'n' AND conislocal AND coninhcount > 0
                             OR NOT stays_string AND
                                (conbin ~ fragile OR converts AND contype NOT IN ('p', 'u', 'n'))
                         FROM pg_constraint WHERE oid = d.objid)
                     WHEN 'pg_class'::regclass THEN NOT stays_string AND (
                         SELECT concat(indexprs, indpred) ~ fragile OR EXISTS (
                             SELECT FROM unnest(indkey, indclass) AS k (attnum, class)
                             JOIN pg_opclass AS used ON used.oid = k.class
                             WHERE k.attnum = col.attnum AND NOT (used.opcdefault AND EXISTS (
                                 -- A domain has the output function of its base type.
                                 SELECT FROM pg_opclass JOIN pg_type AS t ON t.oid = opcintype
                                 WHERE opcmethod = used.opcmethod AND opcdefault
                                   AND t.typoutput = new_type.typoutput)))
                         FROM pg_index WHERE indexrelid = d.objid)
                     ELSE true
                 END));
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_is_pinned(regclass, name, pg_type, pg_type) IS
    'whether more than a column has to change for its type to change';

CREATE FUNCTION uuidx_internal.audit_retype(relid regclass, column_name name, type_sql text)
    RETURNS text LANGUAGE plpgsql STABLE SET enable_nestloop = on
AS $$
DECLARE
    new_type constant pg_type := (SELECT t FROM pg_type AS t WHERE oid = type_sql::regtype);
    change text := format('ALTER %I TYPE %s', column_name, type_sql);
    a record;
    call text[];
    sequences text;
BEGIN
    SELECT t AS type, def.oid AS default_id, pg_get_expr(adbin, attrelid) AS default_sql
    INTO a
    FROM pg_attribute
    JOIN pg_type AS t ON t.oid = atttypid
    LEFT JOIN pg_attrdef AS def ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = relid AND attname = column_name;

    IF NOT FOUND OR (a.type).typtype = 'd'
       OR uuidx_internal.audit_is_pinned(relid, column_name, a.type, new_type) THEN
        RETURN NULL;
    END IF;

    IF (a.type).typcategory = new_type.typcategory THEN
        change := format('ALTER TABLE %s %s', relid, change);
        -- An identity's sequence follows its column. A serial's has a type of its own.
        SELECT string_agg(format('ALTER SEQUENCE %s AS bigint; ', seqrelid::regclass), '')
        INTO sequences
        FROM pg_depend JOIN pg_sequence ON (refclassid, refobjid) = ('pg_class'::regclass, seqrelid)
        WHERE (classid, objid) = ('pg_attrdef'::regclass, a.default_id)
          AND seqtypid <> 'bigint'::regtype;
        RETURN CASE WHEN sequences IS NULL THEN change
                    ELSE format('DO %L', format('BEGIN %s; %sEND', change, sequences)) END;
    END IF;

    -- The cast to text takes off the padding of a char(n).
    change := format('%s USING %I%s::%s', change, column_name,
                     CASE (a.type).oid WHEN 'bpchar'::regtype THEN '::text' END, type_sql);
    IF a.default_sql IS NOT NULL THEN
        change := format('ALTER %I DROP DEFAULT, %s', column_name, change);
    END IF;
    -- Only a default that makes the new type and then spells it out is sure to give an id.
    IF a.default_sql !~ '^NULL::[a-z ]+$' THEN
        call := regexp_match(a.default_sql, $re$(?x)
            ^ (?: \( | lower\( | upper\( )*
            ( (?: (?: \w+ | "(?: [^"] | "" )+" ) \. )? (\w+) \(\) )
            (?: \) | :: [a-z\ ]+ (?: \( \d+ \) )? )* $
        $re$);
        IF NOT EXISTS (SELECT FROM pg_proc WHERE proname = call[2]::name
                       AND oid::regprocedure::text = call[1] AND prorettype = new_type.oid) THEN
            RETURN NULL;
        END IF;
        change := format('%s, ALTER %I SET DEFAULT %s', change, column_name, call[1]);
    END IF;
    RETURN format('ALTER TABLE %s %s', relid, change);
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_retype(regclass, name, text) IS
    'statement that changes the type of a column, if one statement can';

