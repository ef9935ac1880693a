-- The finding about a table's partitions.

-- The last partition of the unbroken run that holds the present. Where no partition holds the
-- present, the last one before it.
CREATE FUNCTION uuidx_internal.audit_last_partition(key uuidx_internal.partition_key)
    RETURNS uuidx_internal.partition_range LANGUAGE sql STABLE
AS $$
    WITH ranges AS MATERIALIZED (
        SELECT * FROM uuidx_internal.partition_ranges(key)
    )
    SELECT * FROM ranges
    WHERE ends = (SELECT max(upper(run))
                  FROM unnest((SELECT range_agg(tstzrange(starts, ends)) FROM ranges)) AS run
                  WHERE lower(run) <= now())
$$;
COMMENT ON FUNCTION uuidx_internal.audit_last_partition(uuidx_internal.partition_key) IS
    'the partition after which a table runs out, or has run out';

CREATE FUNCTION uuidx_internal.audit_partitions(columns uuidx_internal.audit_column[])
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE plpgsql STABLE
    SET timezone = 'UTC' SET datestyle = 'ISO' SET intervalstyle = 'postgres'
    SET enable_nestloop = on
AS $$
DECLARE
    -- The columns of partitioned tables whose default makes ids with a time.
    generated constant text[] := ARRAY(
        SELECT (relation::oid, name)::text FROM unnest(columns)
        WHERE generator IN ('v7', 'ulid', 'objectid', 'snowflake')
          AND relation IN (SELECT partrelid FROM pg_partitioned_table));
    key uuidx_internal.partition_key;
    last uuidx_internal.partition_range;
    period interval;
BEGIN
    FOR key IN
        SELECT k.* FROM uuidx_internal.audit_tables() AS t,
                        LATERAL (SELECT * FROM uuidx_internal.partition_key_of(t.relation)
                                 WHERE t.partitioned OFFSET 0) AS k
        WHERE k.kind IS NOT NULL AND has_column_privilege(k.relation, k.name, 'SELECT')
          -- A bigint with another default than snowflake() may well be a serial number.
          AND NOT (k.kind = 'snowflake' AND k.has_default AND k.epoch_ms IS NULL)
    LOOP
        last := uuidx_internal.audit_last_partition(key);
        -- All is well if another partition follows the present one, or if the present one has over
        -- a month to go.
        CONTINUE WHEN last.starts > now() OR last.ends > now() + interval '31 days';
        -- Without a generator, only a recent bound shows that these are live ids with a time.
        CONTINUE WHEN (key.relation::oid, key.name)::text <> ALL (generated)
                      AND (last.ends > now() - interval '31 days') IS NOT true;

        period := CASE WHEN last.from_id IS NOT NULL THEN age(last.ends, last.starts) END;
        RETURN NEXT (key.relation, key.name, 'partitions_running_out'::text,
            format('No partition is ready for the ids from %s on. Their rows %s.',
                   coalesce(last.ends::text, 'now'),
                   CASE WHEN key.default_partition IS NULL THEN 'are refused'
                        ELSE 'go to the default partition' END),
            CASE WHEN uuidx_internal.is_period(period)
                 THEN format('SELECT * FROM %s(%L, %L)',
                             uuidx_internal.qualify('uuidx_keep_partitions'), key.relation, period)
            END);
    END LOOP;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_partitions(uuidx_internal.audit_column[]) IS
    'the finding partitions_running_out';
