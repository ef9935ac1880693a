-- The partitions of a table that is partitioned by its id, as ranges of time.
--
-- Ids are passed around as text, so that one piece of code serves all four kinds.

CREATE TYPE uuidx_internal.partition_key AS (
    relation regclass,
    name name,
    kind text,                  -- uuid, ulid, objectid or snowflake
    has_default boolean,        -- or is an identity
    epoch_ms bigint,            -- of snowflakes, if it is known
    default_partition regclass
);
COMMENT ON TYPE uuidx_internal.partition_key IS 'the id column that a table is partitioned by';

CREATE TYPE uuidx_internal.partition_range AS (
    partition regclass,
    from_id text,        -- null for MINVALUE
    to_id text,          -- null for MAXVALUE
    starts timestamptz,  -- the time of from_id, or -infinity
    ends timestamptz     -- the time of to_id, or infinity
);
COMMENT ON TYPE uuidx_internal.partition_range IS 'the bounds of a partition, as ids and as times';

CREATE TYPE uuidx_internal.partition_change AS (
    action text, partition_name text, starts timestamptz, ends timestamptz, rows_moved bigint
);
COMMENT ON TYPE uuidx_internal.partition_change IS 'a row of uuidx_keep_partitions()';

-- What differs between the kinds

CREATE FUNCTION uuidx_internal.id_kind(type oid) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE type WHEN 'pg_catalog.uuid'::pg_catalog.regtype::oid THEN 'uuid'
                 WHEN 'ulid'::pg_catalog.regtype::oid THEN 'ulid'
                 WHEN 'objectid'::pg_catalog.regtype::oid THEN 'objectid'
                 WHEN 'bigint'::pg_catalog.regtype::oid THEN 'snowflake' END;
COMMENT ON FUNCTION uuidx_internal.id_kind(oid) IS 'kind of id that a type can hold';

-- A bound need not be a valid id, so a uuid is read as a ULID, whatever its version.
CREATE FUNCTION uuidx_internal.bound_time(key uuidx_internal.partition_key, id text)
    RETURNS timestamptz LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN CASE (key).kind
    WHEN 'uuid' THEN ulid_time(id::uuid)
    WHEN 'ulid' THEN ulid_time(id)
    WHEN 'objectid' THEN objectid_time(id)
    WHEN 'snowflake' THEN snowflake_time(greatest(id::bigint, 0::bigint),
                                         coalesce((key).epoch_ms, 1672531200000))
END;
COMMENT ON FUNCTION uuidx_internal.bound_time(uuidx_internal.partition_key, text) IS
    'time of a partition''s bound';

CREATE FUNCTION uuidx_internal.bound_at(key uuidx_internal.partition_key, t timestamptz)
    RETURNS text LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN CASE (key).kind
    WHEN 'uuid' THEN uuid_v7_min(t)::text
    WHEN 'ulid' THEN ulid_min(t)::text
    WHEN 'objectid' THEN objectid_min(t)::text
    WHEN 'snowflake' THEN snowflake_min(t, coalesce((key).epoch_ms, 1672531200000))::text
END;
COMMENT ON FUNCTION uuidx_internal.bound_at(uuidx_internal.partition_key, timestamptz) IS
    'partition bound for a time';

-- A regprocedure prints as the function's name does in a default: with its schema, if that is needed.
CREATE FUNCTION uuidx_internal.snowflake_epoch_of(default_sql text) RETURNS bigint
    LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN default_sql = 'snowflake()'::pg_catalog.regprocedure::text THEN 1672531200000
    WHEN pg_catalog.starts_with(default_sql,
                                pg_catalog.left('snowflake()'::pg_catalog.regprocedure::text, -1))
    THEN substring(default_sql FROM $re$snowflake\(\(?'?(-?\d+)'?\)?::bigint\)$$re$)::bigint
END;
COMMENT ON FUNCTION uuidx_internal.snowflake_epoch_of(text) IS
    'epoch of a default that is one call of snowflake(), or null';

-- An "old key" is one from before the table had ordered ids: it lies in some partition's range, but
-- was not made at that time. Serial numbers are known by being below 2^53. Of snowflakes, only
-- those of the first 25 days after their epoch are that low.
CREATE FUNCTION uuidx_internal.sql_is_old_key(key uuidx_internal.partition_key) RETURNS text
    LANGUAGE sql STABLE
AS $$
    SELECT format(
        CASE key.kind
            WHEN 'uuid' THEN '%1$s(%2$I::uuid) IS NULL'
            WHEN 'ulid' THEN '%1$s(%2$I::uuid) IS NULL AND %2$I::uuid::text ~ ''^.{14}4.{4}[89ab]'''
            WHEN 'objectid' THEN 'false'
            WHEN 'snowflake' THEN '%2$I < 9007199254740992'
        END, uuidx_internal.qualify('uuid_v7_time'), key.name)
$$;
COMMENT ON FUNCTION uuidx_internal.sql_is_old_key(uuidx_internal.partition_key) IS
    'SQL condition for rows whose id is a serial number or a UUID without a time';

-- Reading the catalogs

CREATE FUNCTION uuidx_internal.partition_key_of(relation regclass)
    RETURNS uuidx_internal.partition_key LANGUAGE sql STABLE
AS $$
    SELECT relation, a.attname, uuidx_internal.id_kind(opcintype),
           default_sql IS NOT NULL OR a.attidentity <> '',
           uuidx_internal.snowflake_epoch_of(default_sql), nullif(p.partdefid, 0)::regclass
    FROM pg_partitioned_table AS p
    JOIN pg_opclass AS class ON class.oid = p.partclass[0] AND class.opcdefault
    JOIN pg_attribute AS a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
    JOIN pg_type AS type ON type.oid = a.atttypid
    LEFT JOIN pg_attrdef AS def ON (def.adrelid, def.adnum) = (a.attrelid, a.attnum)
    CROSS JOIN pg_get_expr(coalesce(def.adbin, type.typdefaultbin), 0) AS default_sql
    WHERE p.partrelid = relation AND p.partstrat = 'r' AND p.partnatts = 1
$$;
COMMENT ON FUNCTION uuidx_internal.partition_key_of(regclass) IS
    'the one column that a table is partitioned by range of; its kind is null if it is no id';

CREATE FUNCTION uuidx_internal.partition_ranges(key uuidx_internal.partition_key)
    RETURNS SETOF uuidx_internal.partition_range LANGUAGE sql STABLE
AS $$
    SELECT c.oid::regclass, from_id, to_id,
           coalesce(uuidx_internal.bound_time(key, from_id), '-infinity'),
           coalesce(uuidx_internal.bound_time(key, to_id), 'infinity')
    FROM pg_inherits JOIN pg_class AS c ON c.oid = inhrelid,
         -- FOR VALUES FROM ('id') TO ('id')
         string_to_array(pg_get_expr(c.relpartbound, 0), ' TO ') AS bounds,
         substring(bounds[1] FROM '''(.*)''') AS from_id,
         substring(bounds[2] FROM '''(.*)''') AS to_id
    WHERE inhparent = key.relation AND cardinality(bounds) = 2
$$;
COMMENT ON FUNCTION uuidx_internal.partition_ranges(uuidx_internal.partition_key) IS
    'a table''s partitions, but for the default partition';

-- Periods. These go by the session's time zone, which must be UTC.

CREATE FUNCTION uuidx_internal.is_period(period interval) RETURNS boolean
    LANGUAGE sql STABLE
AS $$
    SELECT period > '0' AND period < '1000 years' AND period = date_trunc('second', period)
           AND date_trunc('month', period) IN ('0', period)
$$;
COMMENT ON FUNCTION uuidx_internal.is_period(interval) IS
    'whether an interval is whole months, or else whole seconds';

-- 2001 began on a Monday, so weeks, quarters and years start where the calendar has them.
CREATE FUNCTION uuidx_internal.period_start(t timestamptz, period interval) RETURNS timestamptz
    LANGUAGE sql STABLE
AS $$
    SELECT CASE WHEN date_trunc('month', period) = '0' THEN date_bin(period, t, '2001-01-01')
           ELSE timestamptz '2001-01-01' + period * floor(
                    ((extract(year FROM t) - 2001) * 12 + extract(month FROM t) - 1)
                    / (extract(year FROM period) * 12 + extract(month FROM period)))
           END
$$;
COMMENT ON FUNCTION uuidx_internal.period_start(timestamptz, interval) IS
    'start of the period that a time falls in';
