-- Dropping expired partitions.

CREATE FUNCTION uuidx_internal.detach_partition(relation regclass, partition regclass)
    RETURNS void AS 'MODULE_PATHNAME', 'uuidx_detach_partition' LANGUAGE C STRICT;
COMMENT ON FUNCTION uuidx_internal.detach_partition(regclass, regclass) IS
    'detaches a partition, as the table''s owner';

-- ranges.sql says what an old key is. One in 64 of the ULIDs that other libraries make looks like a
-- version 4 UUID by chance. So in a ulid partition, such values count only if every id there is a
-- valid UUID of version 4 or 7.
CREATE FUNCTION uuidx_internal.holds_old_keys(key uuidx_internal.partition_key, partition regclass)
    RETURNS boolean LANGUAGE sql STABLE
AS $$
    SELECT uuidx_internal.query_as_owner(partition, format(
        'SELECT EXISTS (SELECT 1 FROM %1$s WHERE %2$s)' || CASE key.kind WHEN 'ulid' THEN
            ' AND NOT EXISTS (SELECT 1 FROM %1$s WHERE %3$I::uuid::text !~ ''^.{14}[47].{4}[89ab]'')'
        ELSE '' END, partition, uuidx_internal.sql_is_old_key(key), key.name))::boolean
$$;
COMMENT ON FUNCTION uuidx_internal.holds_old_keys(uuidx_internal.partition_key, regclass) IS
    'whether a partition holds serial numbers, or UUIDs without a time';

CREATE FUNCTION uuidx_internal.expired_partitions(key uuidx_internal.partition_key, period interval,
                                                  retain interval)
    RETURNS uuidx_internal.partition_range[] LANGUAGE plpgsql STABLE
AS $$
DECLARE
    r uuidx_internal.partition_range;
    reason text;
    expired uuidx_internal.partition_range[] := '{}';
BEGIN
    FOR r IN
        SELECT * FROM uuidx_internal.partition_ranges(key)
        WHERE ends <= clock_timestamp() - retain ORDER BY starts
    LOOP
        reason := CASE
            WHEN r.from_id IS NULL OR r.starts = r.ends
                 OR r.starts <> uuidx_internal.period_start(r.starts, period)
                 OR r.ends <> uuidx_internal.period_start(r.ends, period)
                THEN 'Its bounds are not those of whole periods.'
            WHEN (SELECT relkind FROM pg_class WHERE oid = r.partition) = 'f'
                THEN 'It is a foreign table.'
            WHEN uuidx_internal.holds_old_keys(key, r.partition)
                THEN 'It holds serial numbers or UUIDs of other versions, whose age is not known.'
        END;
        IF reason IS NULL THEN
            expired := expired || r;
        ELSE
            RAISE NOTICE 'partition % is kept', r.partition USING DETAIL = reason;
        END IF;
        -- This keeps one call's locks within the lock table. The next call goes on.
        EXIT WHEN cardinality(expired) = 100;
    END LOOP;
    RETURN expired;
END
$$;
COMMENT ON FUNCTION
    uuidx_internal.expired_partitions(uuidx_internal.partition_key, interval, interval) IS
    'partitions that are due to be dropped';

CREATE FUNCTION uuidx_internal.drop_partitions(key uuidx_internal.partition_key,
                                               expired uuidx_internal.partition_range[],
                                               table_first boolean)
    RETURNS uuidx_internal.partition_change[] LANGUAGE plpgsql
AS $$
DECLARE
    lock_table constant text := format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', key.relation);
    r uuidx_internal.partition_range;
    checked uuidx_internal.partition_range[] := '{}';
    name text;
    done uuidx_internal.partition_change[] := '{}';
BEGIN
    IF expired = '{}' THEN
        RETURN done;
    ELSIF table_first THEN
        EXECUTE lock_table;
    END IF;

    -- Look for old keys again, now that no one can write any.
    FOREACH r IN ARRAY expired LOOP
        EXECUTE format('LOCK TABLE %s IN SHARE MODE', r.partition);
        IF NOT uuidx_internal.holds_old_keys(key, r.partition) THEN
            checked := checked || r;
        END IF;
    END LOOP;

    -- A session that has been waiting for us would find the deadlock before our own wait times out,
    -- and be the one to fail. A second call or a vacuum holds no lock that we need.
    IF NOT table_first AND EXISTS (
        SELECT FROM pg_locks WHERE NOT granted AND mode <> 'ShareUpdateExclusiveLock'
                               AND pg_backend_pid() = ANY (pg_blocking_pids(pid))
    ) THEN
        RAISE lock_not_available;
    END IF;
    EXECUTE lock_table;

    FOREACH r IN ARRAY checked LOOP
        name := r.partition;
        BEGIN
            -- Only DETACH checks that no row is referenced, and lets go of the foreign keys.
            IF EXISTS (SELECT FROM pg_constraint WHERE confrelid = r.partition) THEN
                PERFORM uuidx_internal.detach_partition(key.relation, r.partition);
            END IF;
            EXECUTE format('DROP TABLE %s', name);
            done := done || ('dropped', name, r.starts, r.ends, NULL)::uuidx_internal.partition_change;
        EXCEPTION WHEN foreign_key_violation OR dependent_objects_still_exist THEN
            RAISE WARNING 'partition % is kept', name USING ERRCODE = SQLSTATE, DETAIL = SQLERRM;
        END;
    END LOOP;
    RETURN done;
END
$$;
COMMENT ON FUNCTION uuidx_internal.drop_partitions(
    uuidx_internal.partition_key, uuidx_internal.partition_range[], boolean) IS
    'drops expired partitions, but for those that something depends on';
