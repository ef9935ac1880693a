-- The operators <, <=, >= and > between an id and a timestamptz, either way round.
--
-- The planner turns each into a comparison of two ids: see src/pg/time_queries/rewrite.cpp.

CREATE FUNCTION uuidx_internal.time_operator_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'uuidx_time_operator_support' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.time_operator_support(internal) IS
    'planner support for the time operators';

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
    function text;
    commuted text;
    comment text := 'compares the time of an id with a time, at the resolution of the id';
BEGIN
    CALL uuidx_internal.define_function(format('%s_bound(timestamptz, integer)', name),
        id || ' LEAKPROOF', format('uuidx_%s_bound', name),
        'inclusive bound on the ids that compare with a time by a B-tree strategy, or null');
    IF id <> 'uuid'::regtype THEN
        CALL uuidx_internal.define_function(format('has_bound(%s, timestamptz, integer)', id),
            'boolean LEAKPROOF SUPPORT uuidx_internal.time_guard_support',
            format('uuidx_%s_has_bound', name), format('whether %s_bound is not null', name));
    END IF;

    FOR op IN
        SELECT * FROM (VALUES
            ('<',  'lt', '>',  'gt', '>=', '<='),
            ('<=', 'le', '>=', 'ge', '>',  '<'),
            ('>=', 'ge', '<=', 'le', '<',  '>'),
            ('>',  'gt', '<',  'lt', '<=', '>=')
        ) AS ops (symbol, suffix, commutator, commutator_suffix, negator, commutator_negator)
    LOOP
        function := 'time_' || op.suffix;
        CALL uuidx_internal.define_function(format('%s(%s, timestamptz)', function, id),
            'boolean LEAKPROOF SUPPORT uuidx_internal.time_operator_support',
            format('uuidx_%s_%s', name, function),
            format('implementation of %s operator', op.symbol));
        CALL uuidx_internal.define_operator(quote_ident(schema), op.symbol, id, 'timestamptz',
            'uuidx_internal.' || function, op.commutator, op.negator, 'scalar' || op.suffix,
            comment);

        commuted := 'uuidx_internal.time_' || op.commutator_suffix;
        CALL uuidx_internal.define('FUNCTION', format('%s(timestamptz, %s)', commuted, id),
            format('RETURNS boolean LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
                    RETURN $2 OPERATOR(%I.%s) $1', schema, op.symbol),
            format('implementation of %s operator', op.commutator));
        CALL uuidx_internal.define_operator(quote_ident(schema), op.commutator, 'timestamptz', id,
            commuted, op.symbol, op.commutator_negator, 'scalar' || op.commutator_suffix, comment);
    END LOOP;
END
$$;

CALL uuidx_internal.define_time_operators(pg_catalog.current_schema(), 'uuid');
CALL uuidx_internal.define_time_operators(pg_catalog.current_schema(), 'ulid');
CALL uuidx_internal.define_time_operators(pg_catalog.current_schema(), 'objectid');

-- The first three are from define.sql.
DROP PROCEDURE uuidx_internal.define, uuidx_internal.define_function, uuidx_internal.define_operator,
    uuidx_internal.define_time_operators;

