-- The finding about text columns.

-- Sorts all pairs of the alphabet's characters, because collations go wrong on pairs: "ch" in
-- Czech, "aa" in Danish, two digits in a numeric collation.
CREATE FUNCTION uuidx_internal.audit_breaks_order(collation_id oid, alphabet text) RETURNS boolean
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    breaks boolean;
BEGIN
    EXECUTE format($sql$
        SELECT array_agg(id ORDER BY id COLLATE "C") <> array_agg(id ORDER BY id COLLATE %s)
        FROM string_to_table($1, NULL) AS a, string_to_table($1, NULL) AS b,
             concat(a, b, '0') AS id
    $sql$, collation_id::regcollation) INTO breaks USING alphabet;
    RETURN breaks;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_breaks_order(oid, text) IS
    'whether a collation sorts ids of an alphabet out of their order';

-- Tokens and checksums look like ids too. A UUID is told from them by its hyphens. The other kinds
-- must lie between `lowest` and `highest`, the ids of the year 2000 and of tomorrow. One random
-- string in five would pass for an ObjectId in that way, so `fewest` different values must pass.
-- The alphabet is in the letter case that the type prints.
CREATE FUNCTION uuidx_internal.audit_id_kinds()
    RETURNS TABLE (kind text, type regtype, bytes integer, length integer, generators text[],
                   pattern text, alphabet text, lowest text, highest text, fewest integer)
    LANGUAGE sql STABLE
BEGIN ATOMIC
    VALUES ('UUID', 'uuid'::regtype, 16, 36, '{v4, v7}'::text[],
            '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}', '0123456789abcdef', NULL, NULL, 1),
           ('ULID', 'ulid', 16, 26, '{ulid}',
            '[0-7][0-9a-hjkmnp-tv-z]{25}', '0123456789ABCDEFGHJKMNPQRSTVWXYZ',
            ulid_min(timestamptz '2000-01-01Z')::text,
            ulid_max(now() + interval '1 day')::text, 1),
           ('ObjectId', 'objectid', 12, 24, '{objectid}',
            '[0-9a-f]{24}', '0123456789abcdef',
            objectid_min(timestamptz '2000-01-01Z')::text,
            objectid_max(now() + interval '1 day')::text, 5);
END;
COMMENT ON FUNCTION uuidx_internal.audit_id_kinds() IS 'how to know each kind of id in text';

CREATE FUNCTION uuidx_internal.audit_text_ids(columns uuidx_internal.audit_column[])
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE sql STABLE
AS $$
    WITH kinds AS MATERIALIZED (
        SELECT * FROM uuidx_internal.audit_id_kinds()
    ), ids AS MATERIALIZED (
        SELECT s.*, k.*, uuidx_internal.audit_convert(s, k.type, k.alphabet, k.length) AS change
        FROM unnest(columns) AS s JOIN kinds AS k ON CASE
            WHEN NOT s.is_text THEN false
            WHEN s.sample = '{}' THEN s.generator = ANY (k.generators)
            -- One match of the whole sample takes far less time than one of each value.
            WHEN length(rtrim(s.sample[1])) <> k.length
                 OR array_to_string(s.sample, ',') !~* format('^%1$s *(?:,%1$s *)*$', k.pattern)
                 OR array_to_string(s.sample, '') ~ '^[0-9 ]*$' THEN false
            WHEN k.lowest IS NULL OR s.generator = ANY (k.generators) THEN true
            ELSE (SELECT count(DISTINCT id) >= k.fewest
                         AND min(id) >= upper(k.lowest COLLATE "C")
                         AND max(id) <= upper(k.highest COLLATE "C")
                  FROM unnest(s.sample) AS value, upper(value COLLATE "C") AS id)
        END
    ), collations AS MATERIALIZED (
        SELECT *, uuidx_internal.audit_breaks_order(collation_id, alphabet) AS breaks
        FROM (SELECT DISTINCT collation_id, alphabet FROM ids) AS used
    )
    SELECT relation, name, 'id_stored_as_text',
           format('%ss are stored as %s. The type %s takes %s bytes and compares faster.',
                  kind, base_type, type, bytes)
           || CASE WHEN breaks THEN format(' The collation %s breaks their order.',
                                           collation_id::regcollation) ELSE '' END
           || uuidx_internal.audit_no_fix((change).obstacle),
           (change).fix
    FROM ids JOIN collations USING (collation_id, alphabet)
$$;
COMMENT ON FUNCTION uuidx_internal.audit_text_ids(uuidx_internal.audit_column[]) IS
    'the finding id_stored_as_text';
