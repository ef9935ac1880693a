-- The findings about integer keys.

CREATE FUNCTION uuidx_internal.audit_greatest(type regtype) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT CASE type WHEN 'smallint'::regtype THEN 32767
                     WHEN 'integer'::regtype THEN 2147483647
                     WHEN 'bigint'::regtype THEN 9223372036854775807 END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_greatest(regtype) IS
    'greatest value of an integer type, or null for another type';

-- `reached` is the last value of the sequence `s`. Both are null where the column has none.
CREATE FUNCTION uuidx_internal.audit_narrow_key(c uuidx_internal.audit_column, s pg_sequence,
                                                reached numeric)
    RETURNS uuidx_internal.audit_finding LANGUAGE plpgsql STABLE
AS $$
DECLARE
    top constant bigint := uuidx_internal.audit_greatest(c.base_type);
    is_bigint constant boolean := c.base_type = 'bigint'::regtype;
    rises constant boolean := s.seqincrement > 0;
    first_id constant numeric := CASE WHEN rises THEN greatest(s.seqmin, 0) ELSE least(s.seqmax, 0) END;
    last_id constant numeric :=
        CASE WHEN rises THEN least(s.seqmax, top) ELSE greatest(s.seqmin, -top - 1) END;
    detail text;
    fix text;
    obstacle text;
BEGIN
    IF c.generator IN ('snowflake', 'unique_rowid', 'unordered_unique_rowid') AND NOT is_bigint THEN
        detail := format('%s() makes ids of 63 bits, which do not fit the type %s.',
                         c.generator, c.base_type);
    ELSIF 2 * abs(reached - first_id) > abs(last_id - first_id) THEN
        detail := format('The sequence %s is at %s, and the ids end at %s.',
                         c.sequence, reached, last_id);
    ELSIF NOT is_bigint AND top / 2 < ANY (c.sample::bigint[]) THEN
        -- A large bigint is no sign of anything: it may be a hash, or an unordered rowid.
        detail := format('It holds %s, and the type %s ends at %s.',
                         (SELECT max(id) FROM unnest(c.sample::bigint[]) AS id), c.base_type, top);
    ELSE
        RETURN NULL;
    END IF;

    IF (CASE WHEN rises THEN s.seqmax ELSE -(s.seqmin + 1) END)
       <> uuidx_internal.audit_greatest(s.seqtypid) THEN
        obstacle := 'the sequence has a limit of its own, which no change of type lifts';
    ELSIF NOT is_bigint THEN
        SELECT * INTO fix, obstacle FROM uuidx_internal.audit_widen(c.relation, c.name, 'bigint');
    ELSIF s.seqtypid <> 'bigint'::regtype THEN
        fix := format('ALTER SEQUENCE %s AS bigint', c.sequence);
    END IF;
    RETURN (c.relation, c.name, 'narrow_key'::text,
            detail || uuidx_internal.audit_no_fix(obstacle), fix);
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_narrow_key(uuidx_internal.audit_column, pg_sequence, numeric)
    IS 'the finding narrow_key';

-- The sequence is read after the sample is taken. So an id that a concurrent insert got from the
-- sequence is never mistaken for one that the sequence has yet to give.
CREATE FUNCTION uuidx_internal.audit_sequence_behind(c uuidx_internal.audit_column, s pg_sequence,
                                                     reached numeric)
    RETURNS uuidx_internal.audit_finding LANGUAGE plpgsql STABLE
AS $$
DECLARE
    next_id numeric := reached;
    taken bigint;
BEGIN
    -- Leave out a default that computes the id from the number, and Citus, where each node has a
    -- range of its own.
    IF reached IS NULL OR c.default_sql !~ '^nextval[(].*::regclass[)]$'
       OR uuidx_internal.is_distributed(c.relation) THEN
        RETURN NULL;
    END IF;
    IF uuidx_internal.audit_leaf_sample(c.sequence, c.sequence, 'is_called') = '{t}' THEN
        next_id := reached + s.seqincrement;
    END IF;
    SELECT id INTO taken FROM unnest(c.sample::bigint[]) AS id
    WHERE id BETWEEN s.seqmin AND s.seqmax
      AND (id - next_id) / s.seqincrement >= 0 AND (id - next_id) % s.seqincrement = 0
    ORDER BY abs(id - next_id) DESC LIMIT 1;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;

    -- The fix looks again when it is run, and so never sets the sequence back.
    RETURN (c.relation, c.name, 'sequence_behind'::text,
            format('The sequence %s gives %s next, but the column already holds %s, so an insert '
                   'will fail with a duplicate key.', c.sequence, next_id, taken),
            format('SELECT setval(%1$L, %4$s(t.%2$I)) FROM %3$s AS t, %1$s AS s '
                   'WHERE t.%2$I BETWEEN SYMMETRIC s.last_value AND %5$s', c.sequence, c.name,
                   c.relation, CASE WHEN s.seqincrement > 0 THEN 'max' ELSE 'min' END,
                   CASE WHEN s.seqincrement > 0 THEN s.seqmax ELSE s.seqmin END)
            || CASE WHEN abs(s.seqincrement) = 1 THEN ''
                    ELSE format(' AND (t.%I - s.last_value) %% %s = 0', c.name, s.seqincrement) END);
END
$$;
COMMENT ON FUNCTION
    uuidx_internal.audit_sequence_behind(uuidx_internal.audit_column, pg_sequence, numeric)
    IS 'the finding sequence_behind';

CREATE FUNCTION uuidx_internal.audit_integer_keys(columns uuidx_internal.audit_column[])
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE sql STABLE
AS $$
    WITH integers AS MATERIALIZED (
        -- pg_sequence_last_value() would keep a lock until the transaction ends.
        SELECT c, s, CASE WHEN s.seqrelid IS NOT NULL THEN
                   (uuidx_internal.audit_leaf_sample(c.sequence, c.sequence, 'last_value'))[1]
               END::numeric AS reached
        FROM unnest(columns) AS c
        LEFT JOIN pg_sequence AS s
            ON s.seqrelid = c.sequence AND NOT s.seqcycle AND c.key_index IS NOT NULL
        WHERE uuidx_internal.audit_greatest(c.base_type) IS NOT NULL
    )
    SELECT found.*
    FROM integers, unnest(ARRAY[uuidx_internal.audit_narrow_key(c, s, reached),
                                uuidx_internal.audit_sequence_behind(c, s, reached)]) AS found
    WHERE found.finding IS NOT NULL
$$;
COMMENT ON FUNCTION uuidx_internal.audit_integer_keys(uuidx_internal.audit_column[]) IS
    'the findings narrow_key and sequence_behind';
