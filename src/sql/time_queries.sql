-- The operators <, <=, >= and > between an id and a timestamptz, either way round.
--
-- Each is inlined to a call of test_time(id, time, B-tree strategy), which the planner then turns
-- into a comparison of two ids: see src/pg/time_queries/rewrite.cpp.

CREATE FUNCTION uuidx_internal.test_time_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'uuidx_test_time_support' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.test_time_support(internal) IS 'planner support for test_time';

CREATE FUNCTION uuidx_internal.time_guard_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'uuidx_time_guard_support' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.time_guard_support(internal) IS
    'planner support for is_v7 and has_bound';

CREATE FUNCTION uuidx_internal.is_v7(uuid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_is_v7' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_guard_support;
COMMENT ON FUNCTION uuidx_internal.is_v7(uuid) IS 'whether the UUID is of version 7';

CREATE PROCEDURE uuidx_internal.define_time_operators(schema name, id regtype)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text := (SELECT typname FROM pg_type WHERE oid = id);
    op record;
    side record;
    function text;
BEGIN
    CALL uuidx_internal.define_function(format('test_time(%s, timestamptz, integer)', id),
        'boolean LEAKPROOF SUPPORT uuidx_internal.test_time_support',
        format('uuidx_%s_test_time', name), 'compares the time of an id, by a B-tree strategy');
    CALL uuidx_internal.define_function(format('%s_bound(timestamptz, integer)', name),
        id || ' LEAKPROOF', format('uuidx_%s_bound', name),
        'inclusive bound on the ids that pass test_time, or null if there is none');
    IF id <> 'uuid'::regtype THEN
        CALL uuidx_internal.define_function(format('has_bound(%s, timestamptz, integer)', id),
            'boolean LEAKPROOF SUPPORT uuidx_internal.time_guard_support',
            format('uuidx_%s_has_bound', name), 'whether any id passes test_time');
    END IF;

    FOR op IN
        SELECT * FROM (VALUES
            (1, '<',  'lt', '>',  '>=', 'earlier than'),
            (2, '<=', 'le', '>=', '>',  'not later than'),
            (4, '>=', 'ge', '<=', '<',  'not earlier than'),
            (5, '>',  'gt', '<',  '<=', 'later than')
        ) AS ops (strategy, symbol, suffix, commutator, negator, meaning)
    LOOP
        FOR side IN
            SELECT * FROM (VALUES
                (id, 'timestamptz'::regtype, format('$1, $2, %s', op.strategy)),
                ('timestamptz', id, format('$2, $1, %s', 6 - op.strategy))
            ) AS sides (lhs, rhs, arguments)
        LOOP
            function := format('uuidx_internal.time_%s', op.suffix);
            CALL uuidx_internal.define('FUNCTION',
                format('%s(%s, %s)', function, side.lhs, side.rhs),
                format('RETURNS boolean LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
                        RETURN uuidx_internal.test_time(%s)', side.arguments),
                format('implementation of %s operator', op.symbol));
            CALL uuidx_internal.define_operator(quote_ident(schema), op.symbol, side.lhs, side.rhs,
                function, op.commutator, op.negator, 'scalar' || op.suffix,
                op.meaning || ', at the resolution of the id');
        END LOOP;
    END LOOP;
END
$$;

CALL uuidx_internal.define_time_operators(pg_catalog.current_schema(), 'uuid');
CALL uuidx_internal.define_time_operators(pg_catalog.current_schema(), 'ulid');
CALL uuidx_internal.define_time_operators(pg_catalog.current_schema(), 'objectid');

-- The first three are from define.sql.
DROP PROCEDURE uuidx_internal.define, uuidx_internal.define_function, uuidx_internal.define_operator,
    uuidx_internal.define_time_operators;

