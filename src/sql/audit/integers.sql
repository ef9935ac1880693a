-- The finding of uuidx_audit() that lies in integer keys.

CREATE FUNCTION uuidx_internal.audit_greatest(type regtype) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT CASE type WHEN 'smallint'::regtype THEN 32767
                     WHEN 'integer'::regtype THEN 2147483647
                     WHEN 'bigint'::regtype THEN 9223372036854775807 END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_greatest(regtype) IS
    'greatest value of an integer type, or null for another type';

CREATE FUNCTION uuidx_internal.audit_widen(c uuidx_internal.audit_column, s pg_sequence)
    RETURNS text LANGUAGE plpgsql STABLE
AS $$
DECLARE
    bound constant bigint := CASE WHEN s.seqincrement > 0 THEN s.seqmax ELSE -(s.seqmin + 1) END;
BEGIN
    -- A limit that is not the type's was set on purpose, and no change of type lifts it.
    IF bound <> uuidx_internal.audit_greatest(s.seqtypid) THEN
        RETURN NULL;
    ELSIF c.base_type = 'bigint'::regtype THEN
        RETURN CASE WHEN s.seqtypid <> 'bigint'::regtype
                    THEN format('ALTER SEQUENCE %s AS bigint', c.sequence) END;
    END IF;
    RETURN uuidx_internal.audit_retype(c.relation, c.name, 'bigint');
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_widen(uuidx_internal.audit_column, pg_sequence) IS
    'statement that makes a column and its sequence bigint, if one statement can';

CREATE FUNCTION uuidx_internal.audit_narrow_keys(columns uuidx_internal.audit_column[])
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE plpgsql STABLE
AS $$
DECLARE
    c uuidx_internal.audit_column;
    s pg_sequence;
    top bigint;
    first_id numeric;
    last_id numeric;
    reached numeric;
    detail text;
BEGIN
    FOREACH c IN ARRAY columns LOOP
        top := uuidx_internal.audit_greatest(c.base_type);
        CONTINUE WHEN top IS NULL;
        detail := NULL;
        SELECT * INTO s FROM pg_sequence WHERE seqrelid = c.sequence AND NOT seqcycle;

        IF c.base_type <> 'bigint'::regtype
           AND c.generator IN ('snowflake', 'unique_rowid', 'unordered_unique_rowid') THEN
            detail := format('%s() makes ids of 63 bits, which do not fit the type %s.',
                             c.generator, c.base_type);
        ELSIF c.key_index IS NULL THEN
            CONTINUE;
        ELSIF s.seqrelid IS NOT NULL AND uuidx_internal.audit_may_read(s.seqrelid) THEN
            IF s.seqincrement > 0 THEN
                first_id := greatest(s.seqmin, 0);
                last_id := least(s.seqmax, top);
            ELSE
                first_id := least(s.seqmax, 0);
                last_id := greatest(s.seqmin, -top - 1);
            END IF;
            -- pg_sequence_last_value() would keep a lock until the transaction ends.
            reached := (uuidx_internal.audit_peek(
                format('SELECT ARRAY[last_value] FROM %s', c.sequence)))[1];
            IF 2 * abs(reached - first_id) > abs(last_id - first_id) THEN
                detail := format('The sequence %s is at %s, and the ids end at %s.',
                                 c.sequence, reached, last_id);
            END IF;
        END IF;

        -- A large bigint is no sign of anything: it may be a hash, or an unordered rowid.
        IF detail IS NULL AND c.base_type <> 'bigint'::regtype
           AND (c.in_primary_key OR c.sequence IS NOT NULL) THEN
            SELECT format('It holds %s, and the type %s ends at %s.', max(id), c.base_type, top)
            INTO detail
            FROM unnest(uuidx_internal.audit_sample(c)::bigint[]) AS id
            HAVING max(id) > top / 2;
        END IF;

        IF detail IS NOT NULL THEN
            RETURN NEXT (c.relation, c.name, 'narrow_key'::text, detail,
                         uuidx_internal.audit_widen(c, s));
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_narrow_keys(uuidx_internal.audit_column[]) IS
    'the finding narrow_key';

