-- What ulid and objectid have alike: casts from text, operators, operator classes, min and max.
--
-- Drivers that do not know these types send text, or uuid for a ulid. For such a value to reach an
-- index or prune a partition, its operator must be in the column's operator family. So each family
-- takes in relatives, types that are stored as the id is:
--
-- * ulid_text and objectid_text are what text becomes when it is compared with an id. The casts to
--   them are implicit, and can surprise nobody, because only these operators take them. (An inlined
--   SQL operator on text would serve "id = $1", but "id = ANY ($1)" would read the whole table.)
-- * uuid is a relative of ulid, with core's own operators: the implicit cast leads there.
--
-- A family must have operators for every pair of its types, which is why they are made in loops.
-- Those that no query should pick by itself are kept in uuidx_internal. The others go to pg_catalog,
-- beside uuid's: USING, NULLIF and IS DISTINCT FROM cannot name an operator's schema, so a dump that
-- has them would fail to restore, or would turn a ulid into a uuid.

-- The type uuidx_internal.<name>_text, and the casts from text to it and to the id.
CREATE PROCEDURE uuidx_internal.define_text_casts(id regtype, name text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    parsed text := format('uuidx_internal.%s_text', name);
    string text;
BEGIN
    EXECUTE format('CREATE TYPE %s', parsed);
    CALL uuidx_internal.define_function(format('%s_text_in(cstring)', name), parsed,
                                        format('uuidx_%s_in', name), 'I/O');
    CALL uuidx_internal.define_function(format('%s_text_out(%s)', name, parsed), 'cstring',
                                        format('uuidx_%s_out', name), 'I/O');
    CALL uuidx_internal.define('TYPE', parsed,
        format('(INPUT = %1$s_in, OUTPUT = %1$s_out, LIKE = %2$s)', parsed, id),
        format('text that is being compared with a value of type %s', name));

    FOREACH string IN ARRAY ARRAY['text', 'varchar', 'bpchar'] LOOP
        CALL uuidx_internal.define('CAST', format('(%s AS %s)', string, id),
                                   'WITH INOUT AS ASSIGNMENT', 'parses the text');
        CALL uuidx_internal.define('CAST', format('(%s AS %s)', string, parsed),
                                   'WITH INOUT AS IMPLICIT', 'parses the text');
    END LOOP;
END
$$;

-- The six operators for two types, in the schema `home`, on the symbols <prefix>_lt and so on.
CREATE PROCEDURE uuidx_internal.define_operators(name text, prefix text, lhs regtype, rhs regtype,
                                                 home text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    op record;
BEGIN
    FOR op IN
        SELECT * FROM (VALUES
            ('<',  'lt', '>',  '>=', 'scalarlt', 'less than'),
            ('<=', 'le', '>=', '>',  'scalarle', 'less than or equal'),
            ('=',  'eq', '=',  '<>', 'eq',       'equal'),
            ('>=', 'ge', '<=', '<',  'scalarge', 'greater than or equal'),
            ('>',  'gt', '<',  '<=', 'scalargt', 'greater than'),
            ('<>', 'ne', '<>', '=',  'neq',      'not equal')
        ) AS ops (symbol, suffix, commutator, negator, estimator, comment)
    LOOP
        CALL uuidx_internal.define_function(format('%s_%s(%s, %s)', name, op.suffix, lhs, rhs),
            'boolean LEAKPROOF', prefix || '_' || op.suffix,
            format('implementation of %s operator', op.symbol));
        CALL uuidx_internal.define_operator(home, op.symbol, lhs, rhs,
            format('uuidx_internal.%s_%s', name, op.suffix), op.commutator, op.negator,
            op.estimator, op.comment);
    END LOOP;
END
$$;

-- Puts two types into each family, with their operators from the schema `home`. The id's own pair
-- comes first, and makes the classes.
CREATE PROCEDURE uuidx_internal.define_members(schema text, id regtype, name text, prefix text,
        lhs regtype, rhs regtype, home text, sortsupport regproc, distance regproc)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pair text := format('(%s, %s)', lhs, rhs);
    cmp text := format('%s_cmp%s', name, pair);
    hash text := format('%s_hash(%s)', name, lhs);
    hash_extended text := format('%s_hash_extended(%s, bigint)', name, lhs);
    class record;
    family text;
BEGIN
    CALL uuidx_internal.define_function(cmp, 'integer LEAKPROOF', prefix || '_cmp',
                                        'less-equal-greater');
    IF lhs = rhs THEN
        CALL uuidx_internal.define_function(hash, 'integer', prefix || '_hash', 'hash');
        CALL uuidx_internal.define_function(hash_extended, 'bigint', prefix || '_hash_extended',
                                            'hash');
    END IF;

    -- The support functions are listed by their numbers.
    FOR class IN
        SELECT method, suffix, is_default, array_to_string(
            ARRAY(SELECT format('OPERATOR %s %s.%s %s', number, home, symbol, pair)
                  FROM unnest(symbols) WITH ORDINALITY AS operators (symbol, number)) ||
            ARRAY(SELECT format('FUNCTION %s %s %s', number, pair, function)
                  FROM unnest(functions) WITH ORDINALITY AS functions (function, number)
                  WHERE function IS NOT NULL AND (lhs = rhs OR (method, number) = ('btree', 1))),
            ', ') AS members
        FROM (VALUES
            ('btree', 'ops', true, '{<,<=,=,>=,>}'::text[], ARRAY['uuidx_internal.' || cmp,
                sortsupport::regprocedure::text, NULL, 'btequalimage(oid)']),
            ('hash', 'ops', true, '{=}',
                ARRAY['uuidx_internal.' || hash, 'uuidx_internal.' || hash_extended]),
            ('brin', 'minmax_ops', true, '{<,<=,=,>=,>}',
                '{brin_minmax_opcinfo, brin_minmax_add_value, brin_minmax_consistent,
                  brin_minmax_union}'),
            ('brin', 'minmax_multi_ops', false, '{<,<=,=,>=,>}',
                '{brin_minmax_multi_opcinfo, brin_minmax_multi_add_value,
                  brin_minmax_multi_consistent, brin_minmax_multi_union, brin_minmax_multi_options,
                  NULL, NULL, NULL, NULL, NULL}'::text[] || distance::regprocedure::text),
            ('brin', 'bloom_ops', false, '{=}',
                '{brin_bloom_opcinfo, brin_bloom_add_value, brin_bloom_consistent,
                  brin_bloom_union, brin_bloom_options,
                  NULL, NULL, NULL, NULL, NULL}'::text[] || ('uuidx_internal.' || hash))
        ) AS classes (method, suffix, is_default, symbols, functions)
    LOOP
        family := format('%s.%s_%s', schema, name, class.suffix);
        IF (lhs, rhs) = (id, id) THEN
            -- Else an index on a domain would store that type, and find no operators for it.
            IF class.method = 'brin' THEN
                class.members := format('%s, STORAGE uuidx_internal.%s_text', class.members, name);
            END IF;
            EXECUTE format(
                'CREATE OPERATOR CLASS %1$s %3$s FOR TYPE %4$s USING %2$s AS %5$s;
                 COMMENT ON OPERATOR CLASS %1$s USING %2$s IS %6$L;
                 COMMENT ON OPERATOR FAMILY %1$s USING %2$s IS %6$L',
                family, class.method, CASE WHEN class.is_default THEN 'DEFAULT' END, id,
                class.members, format('%s support for %s', class.method, name));
        ELSE
            EXECUTE format('ALTER OPERATOR FAMILY %s USING %s ADD %s', family, class.method,
                           class.members);
        END IF;
    END LOOP;
END
$$;

CREATE PROCEDURE uuidx_internal.define_id_type(id regtype, prefix text, relatives regtype[],
                                               sortsupport regproc, distance regproc)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    schema text := (SELECT typnamespace::regnamespace FROM pg_type WHERE oid = id);
    name text := (SELECT typname FROM pg_type WHERE oid = id);
    types regtype[];
    lhs regtype;
    rhs regtype;
    home text;
    extreme record;
BEGIN
    CALL uuidx_internal.define_text_casts(id, name);

    types := ARRAY[id, format('uuidx_internal.%s_text', name)::regtype] || relatives;
    FOREACH lhs IN ARRAY types LOOP
        FOREACH rhs IN ARRAY types LOOP
            home := CASE
                WHEN ARRAY[lhs, rhs] <@ relatives THEN 'pg_catalog'
                WHEN ARRAY[lhs, rhs] && relatives OR id NOT IN (lhs, rhs) THEN 'uuidx_internal'
                ELSE 'pg_catalog'
            END;
            IF NOT ARRAY[lhs, rhs] <@ relatives THEN
                CALL uuidx_internal.define_operators(name, prefix, lhs, rhs, home);
            END IF;
            CALL uuidx_internal.define_members(schema, id, name, prefix, lhs, rhs, home,
                                               sortsupport, distance);
        END LOOP;
    END LOOP;

    FOR extreme IN
        SELECT * FROM (VALUES ('min', 'smaller', '<', 'minimum'), ('max', 'larger', '>', 'maximum'))
            AS extremes (aggregate, step, sort, word)
    LOOP
        CALL uuidx_internal.define_function(format('%s_%s(%3$s, %3$s)', name, extreme.step, id),
            id::text, format('uuidx_%s_%s', name, extreme.step), extreme.step || ' of two');
        CALL uuidx_internal.define('AGGREGATE', format('%s.%s(%s)', schema, extreme.aggregate, id),
            format('(SFUNC = uuidx_internal.%1$s_%2$s, COMBINEFUNC = uuidx_internal.%1$s_%2$s,
                     STYPE = %3$s, SORTOP = OPERATOR(pg_catalog.%4$s), PARALLEL = SAFE)',
                   name, extreme.step, id, extreme.sort),
            format('%s value of all %s input values', extreme.word, name));
    END LOOP;
END
$$;

CALL uuidx_internal.define_id_type('ulid', 'uuid', '{uuid}',
    'pg_catalog.uuid_sortsupport', 'pg_catalog.brin_minmax_multi_distance_uuid');
CALL uuidx_internal.define_id_type('objectid', 'uuidx_objectid', '{}',
    'uuidx_internal.objectid_sortsupport', 'uuidx_internal.objectid_distance');

DROP PROCEDURE uuidx_internal.define_id_type, uuidx_internal.define_members,
    uuidx_internal.define_operators, uuidx_internal.define_text_casts,
    uuidx_internal.define, uuidx_internal.define_function, uuidx_internal.define_operator;

