-- The fix of several findings of uuidx_audit(). It is null if more than the column has to change.
-- Foreign keys and checks survive a change within a type category, such as a widening.
CREATE FUNCTION uuidx_internal.audit_retype(relid regclass, column_name name, new_type text)
    RETURNS text LANGUAGE plpgsql STABLE SET enable_nestloop = on
AS $$
DECLARE
    a record;
    converts boolean;
    call text;
BEGIN
    SELECT attnum, attinhcount, attgenerated, typtype, typcategory, reloftype,
           pg_get_expr(adbin, attrelid) AS default_sql
    INTO a
    FROM pg_attribute
    JOIN pg_class AS c ON c.oid = attrelid
    JOIN pg_type AS t ON t.oid = atttypid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = relid AND attname = column_name;
    converts := a.typcategory <> (SELECT typcategory FROM pg_type WHERE oid = new_type::regtype);

    IF a.attinhcount > 0 OR a.attgenerated <> '' OR a.typtype = 'd' OR a.reloftype <> 0 OR EXISTS (
        WITH RECURSIVE tree (member) AS (
            SELECT relid::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = member
        )
        SELECT
        FROM tree JOIN pg_attribute AS col ON col.attrelid = member AND col.attname = column_name
        WHERE EXISTS (SELECT FROM pg_partitioned_table
                      WHERE partrelid = member
                        AND (col.attnum = ANY (partattrs) OR 0 = ANY (partattrs)))
           OR EXISTS (
               SELECT FROM pg_depend AS d
               WHERE d.refclassid = 'pg_class'::regclass
                 AND (d.refobjid, d.refobjsubid) = (member, col.attnum)
                 AND NOT CASE d.classid
                     WHEN 'pg_attrdef'::regclass THEN d.deptype = 'a'
                     WHEN 'pg_statistic_ext'::regclass THEN true
                     WHEN 'pg_constraint'::regclass THEN NOT converts OR
                         (SELECT contype IN ('p', 'u', 'n') FROM pg_constraint WHERE oid = d.objid)
                     WHEN 'pg_class'::regclass THEN NOT converts OR EXISTS (
                         SELECT FROM pg_index
                         WHERE indexrelid = d.objid AND indexprs IS NULL AND indpred IS NULL
                           AND (SELECT bool_and(opcdefault) FROM pg_opclass
                                WHERE oid = ANY (indclass)))
                     ELSE false
                 END)
    ) THEN
        RETURN NULL;
    ELSIF NOT converts THEN
        RETURN format('ALTER TABLE %s ALTER %I TYPE %s', relid, column_name, new_type);
    END IF;

    call := coalesce(substring(a.default_sql FROM '^\(([^()]+\(\))\)::text$'), a.default_sql);
    RETURN format('ALTER TABLE %s ', relid)
        || CASE WHEN call IS NULL THEN '' ELSE format('ALTER %I DROP DEFAULT, ', column_name) END
        || format('ALTER %1$I TYPE %2$s USING %1$I::%2$s', column_name, new_type)
        || CASE WHEN call IS NULL THEN ''
                ELSE format(', ALTER %I SET DEFAULT (%s)::%s', column_name, call, new_type) END;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_retype(regclass, name, text) IS
    'statement that changes the type of a column, if one statement can';

