-- Creating partitions. Each is made as a table of its own and then attached, because CREATE TABLE
-- ... PARTITION OF would wait for the table's readers and writers, and hold up new ones.

CREATE FUNCTION uuidx_internal.attach_partition(relation regclass, partition regclass,
                                                from_id text, to_id text)
    RETURNS void AS 'MODULE_PATHNAME', 'uuidx_attach_partition' LANGUAGE C STRICT;
COMMENT ON FUNCTION uuidx_internal.attach_partition(regclass, regclass, text, text) IS
    'attaches a partition, as the table''s owner';

CREATE FUNCTION uuidx_internal.attach_partition_with_rows(relation regclass, partition regclass,
                                                          from_id text, to_id text)
    RETURNS bigint AS 'MODULE_PATHNAME', 'uuidx_attach_partition_with_rows' LANGUAGE C STRICT;
COMMENT ON FUNCTION uuidx_internal.attach_partition_with_rows(regclass, regclass, text, text) IS
    'attaches a partition, moves its rows out of the default partition, and returns their number';

-- Past periods that were missed, as when the cron job was down, and whose rows are therefore in the
-- default partition. Rows from before the table's first partition are history, and stay there.
CREATE FUNCTION uuidx_internal.missed_periods(key uuidx_internal.partition_key, period interval,
                                              retain interval)
    RETURNS timestamptz[] LANGUAGE plpgsql STABLE
AS $$
DECLARE
    since timestamptz := (SELECT min(coalesce(nullif(starts, '-infinity'), ends))
                          FROM uuidx_internal.partition_ranges(key));
BEGIN
    IF key.default_partition IS NULL OR since IS NULL THEN
        RETURN '{}';
    END IF;
    since := greatest(since, uuidx_internal.period_start(now() - retain, period));
    -- The limit keeps one call's locks within the lock table. The next call goes on.
    RETURN uuidx_internal.query_as_owner(key.default_partition, format($query$
        SELECT ARRAY(
            SELECT DISTINCT uuidx_internal.period_start(uuidx_internal.bound_time(%1$L, %2$I::text), %3$L)
            FROM %4$s WHERE %2$I >= %5$L AND %2$I < %6$L AND NOT (%7$s)
            ORDER BY 1 DESC LIMIT 100)
        $query$, key, key.name, period, key.default_partition, uuidx_internal.bound_at(key, since),
        uuidx_internal.bound_at(key, clock_timestamp()), uuidx_internal.sql_is_old_key(key)));
END
$$;
COMMENT ON FUNCTION uuidx_internal.missed_periods(uuidx_internal.partition_key, interval, interval) IS
    'starts of the past periods that have rows in the default partition';

-- Where an existing partition covers part of a period, the new one takes the rest, and starts or
-- ends at exactly the existing one's bound. No id has a time before a snowflake's epoch, or after
-- the last instant of its format, so such a time needs no partition.
CREATE FUNCTION uuidx_internal.missing_partitions(key uuidx_internal.partition_key, period interval,
                                                  ahead integer, retain interval)
    RETURNS SETOF uuidx_internal.partition_range LANGUAGE sql STABLE
AS $$
    WITH existing AS MATERIALIZED (
        SELECT * FROM uuidx_internal.partition_ranges(key)
    ), possible (times) AS MATERIALIZED (
        SELECT tstzrange(uuidx_internal.bound_time(key, uuidx_internal.bound_at(key, '-infinity')),
                         uuidx_internal.bound_time(key, uuidx_internal.bound_at(key, 'infinity')))
    ), periods (start) AS (
        SELECT present + n * period
        FROM uuidx_internal.period_start(clock_timestamp(), period) AS present,
             generate_series(0, ahead) AS n
        UNION SELECT unnest(uuidx_internal.missed_periods(key, period, retain))
    )
    SELECT NULL::regclass,
           coalesce((SELECT max(to_id) FROM existing WHERE ends = lower(gap)),
                    uuidx_internal.bound_at(key, lower(gap))),
           coalesce((SELECT min(from_id) FROM existing WHERE starts = upper(gap)),
                    uuidx_internal.bound_at(key, upper(gap))),
           lower(gap), upper(gap)
    FROM periods, possible,
         unnest(multirange(tstzrange(start, start + period) * times) -
                (SELECT coalesce(range_agg(tstzrange(starts, ends)), '{}') FROM existing)) AS gap
    ORDER BY gap
$$;
COMMENT ON FUNCTION
    uuidx_internal.missing_partitions(uuidx_internal.partition_key, interval, integer, interval) IS
    'ranges that need a partition and have none';

CREATE FUNCTION uuidx_internal.partition_name(parent pg_class, r uuidx_internal.partition_range,
                                              period interval)
    RETURNS text LANGUAGE plpgsql STABLE
AS $$
DECLARE
    date constant text := to_char(r.starts, CASE
        WHEN date_trunc('month', period) > '0' AND r.starts = date_trunc('month', r.starts)
            THEN '_YYYY_MM'
        WHEN period >= '1 day' AND r.starts = date_trunc('day', r.starts) THEN '_YYYY_MM_DD'
        WHEN period >= '1 minute' THEN '_YYYY_MM_DD_HH24MI'
        ELSE '_YYYY_MM_DD_HH24MISS' END);
    stem text := parent.relname;
    suffix text := date;
    attempt integer := 1;
    name text;
BEGIN
    LOOP
        -- PostgreSQL would cut a long name at its end, where the date is.
        WHILE octet_length(stem || suffix) > current_setting('max_identifier_length')::integer LOOP
            stem := left(stem, -1);
        END LOOP;
        name := format('%s.%I', parent.relnamespace::regnamespace, stem || suffix);
        IF to_regclass(name) IS NULL THEN
            RETURN name;
        END IF;
        attempt := attempt + 1;
        suffix := format('%s_%s', date, attempt);
    END LOOP;
END
$$;
COMMENT ON FUNCTION
    uuidx_internal.partition_name(pg_class, uuidx_internal.partition_range, interval) IS
    'free name for a new partition, qualified and quoted';

CREATE FUNCTION uuidx_internal.has_default_rows(key uuidx_internal.partition_key,
                                                r uuidx_internal.partition_range)
    RETURNS boolean LANGUAGE sql STABLE
AS $$
    SELECT key.default_partition IS NOT NULL AND uuidx_internal.query_as_owner(
        key.default_partition,
        format('SELECT EXISTS (SELECT 1 FROM %1$s WHERE %2$I >= %3$L AND %2$I < %4$L)',
               key.default_partition, key.name, r.from_id, r.to_id))::boolean
$$;
COMMENT ON FUNCTION
    uuidx_internal.has_default_rows(uuidx_internal.partition_key, uuidx_internal.partition_range) IS
    'whether the default partition holds rows of a range';

CREATE FUNCTION uuidx_internal.create_partition(key uuidx_internal.partition_key,
                                                r uuidx_internal.partition_range, period interval)
    RETURNS uuidx_internal.partition_change LANGUAGE plpgsql
AS $$
DECLARE
    parent constant pg_class := (SELECT c FROM pg_class AS c WHERE oid = key.relation);
    name constant text := uuidx_internal.partition_name(parent, r, period);
    moved bigint := 0;
    identity text;
BEGIN
    -- What PARTITION OF would copy. Indexes, triggers and foreign keys come with the attach.
    -- YugabyteDB refuses INCLUDING COMPRESSION, but takes ALL.
    EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING ALL EXCLUDING COMMENTS '
                   'EXCLUDING IDENTITY EXCLUDING INDEXES EXCLUDING STATISTICS) %s %s',
                   name, key.relation,
                   (SELECT format('USING %I', amname) FROM pg_am WHERE oid = parent.relam),
                   (SELECT format('TABLESPACE %I', spcname) FROM pg_tablespace
                    WHERE oid = parent.reltablespace));
    EXECUTE format('ALTER TABLE %s OWNER TO %s', name, parent.relowner::regrole);

    IF uuidx_internal.has_default_rows(key, r) THEN
        moved := uuidx_internal.attach_partition_with_rows(key.relation, name::regclass,
                                                           r.from_id, r.to_id);
    ELSE
        PERFORM uuidx_internal.attach_partition(key.relation, name::regclass, r.from_id, r.to_id);
    END IF;

    -- A partition does not inherit this, and without it a published one may refuse updates.
    identity := CASE parent.relreplident WHEN 'f' THEN 'FULL' WHEN 'i' THEN (
        SELECT format('USING INDEX %I', c.relname)
        FROM pg_index AS own
        JOIN pg_class AS c ON c.oid = own.indexrelid
        JOIN pg_inherits ON inhrelid = own.indexrelid
        JOIN pg_index AS parents ON parents.indexrelid = inhparent
        WHERE own.indrelid = name::regclass AND parents.indisreplident) END;
    IF identity IS NOT NULL THEN
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY %s', name, identity);
    END IF;
    RETURN ('created'::text, name, r.starts, r.ends, moved);
END
$$;
COMMENT ON FUNCTION uuidx_internal.create_partition(
    uuidx_internal.partition_key, uuidx_internal.partition_range, interval) IS
    'creates the partition for a range';

CREATE FUNCTION uuidx_internal.create_partitions(key uuidx_internal.partition_key, period interval,
                                                 ahead integer, retain interval)
    RETURNS uuidx_internal.partition_change[] LANGUAGE plpgsql
AS $$
DECLARE
    missing constant uuidx_internal.partition_range[] :=
        ARRAY(SELECT m FROM uuidx_internal.missing_partitions(key, period, ahead, retain) AS m);
    r uuidx_internal.partition_range;
    done uuidx_internal.partition_change[] := '{}';
BEGIN
    -- A writer that has routed its row to the default partition fails if we then attach the row's
    -- range. So where writers may reach a range before we commit, hold them off, and do that
    -- before we take any other lock.
    IF key.default_partition IS NOT NULL AND EXISTS (
        SELECT FROM unnest(missing) AS m
        WHERE m.starts <= clock_timestamp() + interval '10 seconds'
           OR uuidx_internal.has_default_rows(key, m)
    ) THEN
        EXECUTE format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', key.relation);
    END IF;

    FOREACH r IN ARRAY missing LOOP
        BEGIN
            done := done || uuidx_internal.create_partition(key, r, period);
        EXCEPTION WHEN feature_not_supported OR check_violation OR object_not_in_prerequisite_state THEN
            -- Rows that cannot be moved must not keep the other periods from their partitions.
            IF NOT uuidx_internal.has_default_rows(key, r) THEN
                RAISE;
            END IF;
            RAISE WARNING 'the rows of table % from % to % stay in its default partition',
                key.relation, r.starts, r.ends USING ERRCODE = SQLSTATE, DETAIL = SQLERRM;
        END;
    END LOOP;
    RETURN done;
END
$$;
COMMENT ON FUNCTION
    uuidx_internal.create_partitions(uuidx_internal.partition_key, interval, integer, interval) IS
    'creates the partitions that a table lacks';
