-- uuidx_keep_partitions(). Its helpers rely on its SET clauses, such as the time zone UTC.
--
-- A function holds its locks until the transaction ends, so the order of the work decides who waits:
--
-- 1. SHARE UPDATE EXCLUSIVE on the table keeps out a second call, but no reader or writer.
-- 2. Creating needs no more than that, unless the table has a default partition.
-- 3. Dropping needs ACCESS EXCLUSIVE on the table, so it comes last.
--
-- A session that uses the table may by then be waiting for a partition that we have locked, and
-- step 3 would deadlock with it. In that case, or if a lock times out, all is rolled back and tried
-- once more in the other order, which locks the table first.

\ir dynamic_sql.sql
\ir partitions/ranges.sql
\ir partitions/create.sql
\ir partitions/drop.sql

CREATE FUNCTION uuidx_internal.check_partition_schedule(period interval, ahead integer,
                                                        retain interval)
    RETURNS void LANGUAGE plpgsql STABLE
AS $$
BEGIN
    IF period IS NULL OR ahead IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'period and ahead must not be null';
    ELSIF NOT uuidx_internal.is_period(period) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid period "%s"', period),
            HINT = 'Use a positive number of whole months, or a fixed length in whole seconds, '
                   'such as ''1 day''.';
    ELSIF ahead NOT BETWEEN 0 AND 1000 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'ahead must be between 0 and 1000';
    ELSIF now() - retain > now() THEN
        RAISE invalid_parameter_value USING MESSAGE = 'retain must not be negative';
    ELSIF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        -- An older snapshot would hide partitions, and the rows that must keep one from being dropped.
        RAISE invalid_transaction_state
            USING MESSAGE = 'uuidx_keep_partitions() must run at isolation level READ COMMITTED',
                  HINT = 'Call it after BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
END
$$;
COMMENT ON FUNCTION uuidx_internal.check_partition_schedule(interval, integer, interval) IS
    'raises an error for arguments that uuidx_keep_partitions() does not take';

-- With a wrong epoch, live rows could pass for expired ones. So snowflake()'s epoch is assumed only
-- if the column has no default and nothing is to be dropped.
CREATE FUNCTION uuidx_internal.checked_partition_key(relation regclass, epoch_ms bigint,
                                                     drops boolean)
    RETURNS uuidx_internal.partition_key LANGUAGE plpgsql STABLE
AS $$
DECLARE
    key uuidx_internal.partition_key := uuidx_internal.partition_key_of(relation);
BEGIN
    IF key.kind IS NULL THEN
        RAISE wrong_object_type
            USING MESSAGE = format('table %s is not partitioned by an id', relation),
                  HINT = 'It must be PARTITION BY RANGE of one uuid, ulid, objectid or bigint column.';
    ELSIF key.kind <> 'snowflake' AND epoch_ms IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'only snowflakes have an epoch';
    ELSIF key.epoch_ms <> epoch_ms THEN
        RAISE invalid_parameter_value
            USING MESSAGE = format('the default of column "%s" has the epoch %s, not %s',
                                   key.name, key.epoch_ms, epoch_ms);
    END IF;

    key.epoch_ms := coalesce(key.epoch_ms, epoch_ms);
    IF key.kind = 'snowflake' AND key.epoch_ms IS NULL AND (drops OR key.has_default) THEN
        RAISE invalid_parameter_value
            USING MESSAGE = format('the default of column "%s" is not snowflake(), so the time of '
                                   'its ids is not known', key.name),
                  HINT = 'If they are snowflakes, pass their epoch_ms. That of snowflake() is '
                         '1672531200000.';
    END IF;
    RETURN key;
END
$$;
COMMENT ON FUNCTION uuidx_internal.checked_partition_key(regclass, bigint, boolean) IS
    'key of a table whose partitions can be kept, or an error';

CREATE FUNCTION uuidx_internal.lock_for_partitioning(relation regclass) RETURNS boolean
    LANGUAGE plpgsql
AS $$
BEGIN
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', relation);
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    IF NOT EXISTS (SELECT FROM pg_locks AS l JOIN pg_database AS d ON d.oid = l.database
                   WHERE datname = current_database() AND l.relation = $1
                     AND mode = 'ShareUpdateExclusiveLock' AND granted) THEN
        RAISE;
    END IF;
    RAISE WARNING 'another session is maintaining table %, so nothing was done', relation
        USING ERRCODE = 'lock_not_available';
    RETURN false;
END
$$;
COMMENT ON FUNCTION uuidx_internal.lock_for_partitioning(regclass) IS
    'locks a table against a second uuidx_keep_partitions(); false if one seems to be at work';

CREATE FUNCTION uuidx_keep_partitions(relation regclass, period interval, ahead integer DEFAULT 4,
                                      retain interval DEFAULT NULL, epoch_ms bigint DEFAULT NULL)
    RETURNS TABLE (action text, partition_name text, starts timestamptz, ends timestamptz,
                   rows_moved bigint)
    LANGUAGE plpgsql
    SET search_path = pg_catalog, pg_temp
    SET timezone = 'UTC'
    -- A snowflake's epoch is read from the text of the column's default.
    SET quote_all_identifiers = off
    -- Where a policy would hide rows, fail instead.
    SET row_security = off
    SET jit = off
AS $$
DECLARE
    callers_timeout constant text := current_setting('lock_timeout');
    target constant pg_class := (SELECT c FROM pg_class AS c WHERE oid = relation);
    key uuidx_internal.partition_key;
    expired uuidx_internal.partition_range[];
    done uuidx_internal.partition_change[];
BEGIN
    IF relation IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'relation must not be null';
    ELSIF target.oid IS NULL THEN
        RAISE undefined_table USING MESSAGE = format('relation with OID %s does not exist', relation);
    ELSIF NOT pg_has_role(target.relowner, 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', relation);
    ELSIF uuidx_internal.is_distributed(relation)
          AND pg_get_userbyid(target.relowner) <> current_user THEN
        -- Citus opens connections for each role. Ours would wait for the locks of those that it
        -- opens when we attach as the owner.
        RAISE feature_not_supported
            USING MESSAGE = format('only the owner can keep the partitions of Citus table %s',
                                   relation),
                  HINT = format('Run SET ROLE %s first.', target.relowner::regrole);
    END IF;
    PERFORM uuidx_internal.check_partition_schedule(period, ahead, retain);
    PERFORM uuidx_internal.checked_partition_key(relation, epoch_ms, retain IS NOT NULL);

    -- Below the default deadlock_timeout, so that in a deadlock we give way, not the application.
    IF callers_timeout = '0' THEN
        SET LOCAL lock_timeout = '500ms';
    END IF;
    IF uuidx_internal.lock_for_partitioning(relation) THEN
        key := uuidx_internal.checked_partition_key(relation, epoch_ms, retain IS NOT NULL);
        expired := uuidx_internal.expired_partitions(key, period, retain);
        BEGIN
            done := uuidx_internal.create_partitions(key, period, ahead, retain);
            done := done || uuidx_internal.drop_partitions(key, expired, table_first => false);
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            BEGIN
                done := uuidx_internal.drop_partitions(key, expired, table_first => true);
            EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
                done := '{}';
                RAISE WARNING 'table % is busy, so its expired partitions were not dropped', relation
                    USING ERRCODE = 'lock_not_available';
            END;
            done := uuidx_internal.create_partitions(key, period, ahead, retain) || done;
        END;
    END IF;
    PERFORM set_config('lock_timeout', callers_timeout, true);
    RETURN QUERY SELECT * FROM unnest(done);
END
$$;
COMMENT ON FUNCTION uuidx_keep_partitions(regclass, interval, integer, interval, bigint) IS
    'create the coming partitions of a table that is partitioned by its id, and drop the expired ones';
