-- pg_partman calls its time decoder with text. An untyped literal or parameter comes here too.
CREATE FUNCTION uuid_v7_time(id text) RETURNS timestamptz
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN uuid_v7_time(id::uuid);
COMMENT ON FUNCTION uuid_v7_time(text) IS 'time of a version 7 UUID that is given as text';
