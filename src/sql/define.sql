-- Scaffolding for id_types.sql and time_queries.sql, which make their objects in loops. Each
-- procedure creates an object and comments on it. time_queries.sql drops them again.

CREATE PROCEDURE uuidx_internal.define(kind text, signature text, definition text, comment text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE %s %s %s', kind, signature, definition);
    EXECUTE format('COMMENT ON %s %s IS %L', kind, signature, comment);
END
$$;

-- A function in uuidx_internal on a C symbol, ours or core's.
CREATE PROCEDURE uuidx_internal.define_function(signature text, result text, symbol text,
                                                comment text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CALL uuidx_internal.define('FUNCTION', 'uuidx_internal.' || signature,
        format('RETURNS %s IMMUTABLE STRICT PARALLEL SAFE AS ', result) ||
        CASE WHEN starts_with(symbol, 'uuidx_')
            THEN format('%L, %L LANGUAGE C', 'MODULE_PATHNAME', symbol)
            ELSE format('%L LANGUAGE internal', symbol)
        END, comment);
END
$$;

CREATE PROCEDURE uuidx_internal.define_operator(home text, symbol text, lhs regtype, rhs regtype,
        function text, commutator text, negator text, estimator text, comment text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format(
        'CREATE OPERATOR %1$s.%2$s (LEFTARG = %3$s, RIGHTARG = %4$s, FUNCTION = %5$s,
             COMMUTATOR = OPERATOR(%1$s.%6$s), NEGATOR = OPERATOR(%1$s.%7$s),
             RESTRICT = %8$ssel, JOIN = %8$sjoinsel %9$s);
         COMMENT ON OPERATOR %1$s.%2$s (%3$s, %4$s) IS %10$L',
        home, symbol, lhs, rhs, function, commutator, negator, estimator,
        CASE symbol WHEN '=' THEN ', HASHES, MERGES' END, comment);
END
$$;

