-- The operator classes of objectid. Each family takes in the type's relatives: see id_types.sql.

CREATE FUNCTION uuidx_internal.objectid_hash(objectid) RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_objectid_hash' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_hash(objectid) IS 'hash';

CREATE FUNCTION uuidx_internal.objectid_hash_extended(objectid, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_objectid_hash_extended' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_hash_extended(objectid, bigint) IS 'hash';

CREATE FUNCTION uuidx_internal.objectid_hash(uuidx_internal.objectid_text) RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_objectid_hash' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_hash(uuidx_internal.objectid_text) IS 'hash';

CREATE FUNCTION uuidx_internal.objectid_hash_extended(uuidx_internal.objectid_text, bigint)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_objectid_hash_extended' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_hash_extended(uuidx_internal.objectid_text, bigint)
    IS 'hash';

CREATE OPERATOR CLASS objectid_ops DEFAULT FOR TYPE objectid USING btree AS
    OPERATOR 1 pg_catalog.< (objectid, objectid),
    OPERATOR 2 pg_catalog.<= (objectid, objectid),
    OPERATOR 3 pg_catalog.= (objectid, objectid),
    OPERATOR 4 pg_catalog.>= (objectid, objectid),
    OPERATOR 5 pg_catalog.> (objectid, objectid),
    FUNCTION 1 (objectid, objectid) uuidx_internal.objectid_cmp(objectid, objectid),
    FUNCTION 2 (objectid, objectid) uuidx_internal.objectid_sortsupport,
    FUNCTION 4 (objectid, objectid) pg_catalog.btequalimage;
COMMENT ON OPERATOR CLASS objectid_ops USING btree IS 'btree support for objectid';
COMMENT ON OPERATOR FAMILY objectid_ops USING btree IS 'btree support for objectid';

ALTER OPERATOR FAMILY objectid_ops USING btree ADD
    OPERATOR 1 pg_catalog.< (objectid, uuidx_internal.objectid_text),
    OPERATOR 2 pg_catalog.<= (objectid, uuidx_internal.objectid_text),
    OPERATOR 3 pg_catalog.= (objectid, uuidx_internal.objectid_text),
    OPERATOR 4 pg_catalog.>= (objectid, uuidx_internal.objectid_text),
    OPERATOR 5 pg_catalog.> (objectid, uuidx_internal.objectid_text),
    FUNCTION 1 (objectid, uuidx_internal.objectid_text)
        uuidx_internal.objectid_cmp(objectid, uuidx_internal.objectid_text),
    OPERATOR 1 pg_catalog.< (uuidx_internal.objectid_text, objectid),
    OPERATOR 2 pg_catalog.<= (uuidx_internal.objectid_text, objectid),
    OPERATOR 3 pg_catalog.= (uuidx_internal.objectid_text, objectid),
    OPERATOR 4 pg_catalog.>= (uuidx_internal.objectid_text, objectid),
    OPERATOR 5 pg_catalog.> (uuidx_internal.objectid_text, objectid),
    FUNCTION 1 (uuidx_internal.objectid_text, objectid)
        uuidx_internal.objectid_cmp(uuidx_internal.objectid_text, objectid),
    OPERATOR 1 uuidx_internal.< (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 2 uuidx_internal.<= (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 3 uuidx_internal.= (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 4 uuidx_internal.>= (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 5 uuidx_internal.> (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    FUNCTION 1 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        uuidx_internal.objectid_cmp(uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    FUNCTION 2 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        uuidx_internal.objectid_sortsupport,
    FUNCTION 4 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.btequalimage;

CREATE OPERATOR CLASS objectid_ops DEFAULT FOR TYPE objectid USING hash AS
    OPERATOR 1 pg_catalog.= (objectid, objectid),
    FUNCTION 1 (objectid, objectid) uuidx_internal.objectid_hash(objectid),
    FUNCTION 2 (objectid, objectid) uuidx_internal.objectid_hash_extended(objectid, bigint);
COMMENT ON OPERATOR CLASS objectid_ops USING hash IS 'hash support for objectid';
COMMENT ON OPERATOR FAMILY objectid_ops USING hash IS 'hash support for objectid';

ALTER OPERATOR FAMILY objectid_ops USING hash ADD
    OPERATOR 1 pg_catalog.= (objectid, uuidx_internal.objectid_text),
    OPERATOR 1 pg_catalog.= (uuidx_internal.objectid_text, objectid),
    OPERATOR 1 uuidx_internal.= (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    FUNCTION 1 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        uuidx_internal.objectid_hash(uuidx_internal.objectid_text),
    FUNCTION 2 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        uuidx_internal.objectid_hash_extended(uuidx_internal.objectid_text, bigint);

-- Without STORAGE, a BRIN index on a domain would store that type, and find no operators for it.
CREATE OPERATOR CLASS objectid_minmax_ops DEFAULT FOR TYPE objectid USING brin AS
    OPERATOR 1 pg_catalog.< (objectid, objectid),
    OPERATOR 2 pg_catalog.<= (objectid, objectid),
    OPERATOR 3 pg_catalog.= (objectid, objectid),
    OPERATOR 4 pg_catalog.>= (objectid, objectid),
    OPERATOR 5 pg_catalog.> (objectid, objectid),
    FUNCTION 1 (objectid, objectid) pg_catalog.brin_minmax_opcinfo,
    FUNCTION 2 (objectid, objectid) pg_catalog.brin_minmax_add_value,
    FUNCTION 3 (objectid, objectid) pg_catalog.brin_minmax_consistent,
    FUNCTION 4 (objectid, objectid) pg_catalog.brin_minmax_union,
    STORAGE uuidx_internal.objectid_text;
COMMENT ON OPERATOR CLASS objectid_minmax_ops USING brin IS 'brin support for objectid';
COMMENT ON OPERATOR FAMILY objectid_minmax_ops USING brin IS 'brin support for objectid';

ALTER OPERATOR FAMILY objectid_minmax_ops USING brin ADD
    OPERATOR 1 pg_catalog.< (objectid, uuidx_internal.objectid_text),
    OPERATOR 2 pg_catalog.<= (objectid, uuidx_internal.objectid_text),
    OPERATOR 3 pg_catalog.= (objectid, uuidx_internal.objectid_text),
    OPERATOR 4 pg_catalog.>= (objectid, uuidx_internal.objectid_text),
    OPERATOR 5 pg_catalog.> (objectid, uuidx_internal.objectid_text),
    OPERATOR 1 pg_catalog.< (uuidx_internal.objectid_text, objectid),
    OPERATOR 2 pg_catalog.<= (uuidx_internal.objectid_text, objectid),
    OPERATOR 3 pg_catalog.= (uuidx_internal.objectid_text, objectid),
    OPERATOR 4 pg_catalog.>= (uuidx_internal.objectid_text, objectid),
    OPERATOR 5 pg_catalog.> (uuidx_internal.objectid_text, objectid),
    OPERATOR 1 uuidx_internal.< (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 2 uuidx_internal.<= (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 3 uuidx_internal.= (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 4 uuidx_internal.>= (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 5 uuidx_internal.> (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    FUNCTION 1 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_minmax_opcinfo,
    FUNCTION 2 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_minmax_add_value,
    FUNCTION 3 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_minmax_consistent,
    FUNCTION 4 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_minmax_union;

CREATE OPERATOR CLASS objectid_minmax_multi_ops FOR TYPE objectid USING brin AS
    OPERATOR 1 pg_catalog.< (objectid, objectid),
    OPERATOR 2 pg_catalog.<= (objectid, objectid),
    OPERATOR 3 pg_catalog.= (objectid, objectid),
    OPERATOR 4 pg_catalog.>= (objectid, objectid),
    OPERATOR 5 pg_catalog.> (objectid, objectid),
    FUNCTION 1 (objectid, objectid) pg_catalog.brin_minmax_multi_opcinfo,
    FUNCTION 2 (objectid, objectid) pg_catalog.brin_minmax_multi_add_value,
    FUNCTION 3 (objectid, objectid) pg_catalog.brin_minmax_multi_consistent,
    FUNCTION 4 (objectid, objectid) pg_catalog.brin_minmax_multi_union,
    FUNCTION 5 (objectid, objectid) pg_catalog.brin_minmax_multi_options,
    FUNCTION 11 (objectid, objectid) uuidx_internal.objectid_distance,
    STORAGE uuidx_internal.objectid_text;
COMMENT ON OPERATOR CLASS objectid_minmax_multi_ops USING brin IS 'brin support for objectid';
COMMENT ON OPERATOR FAMILY objectid_minmax_multi_ops USING brin IS 'brin support for objectid';

ALTER OPERATOR FAMILY objectid_minmax_multi_ops USING brin ADD
    OPERATOR 1 pg_catalog.< (objectid, uuidx_internal.objectid_text),
    OPERATOR 2 pg_catalog.<= (objectid, uuidx_internal.objectid_text),
    OPERATOR 3 pg_catalog.= (objectid, uuidx_internal.objectid_text),
    OPERATOR 4 pg_catalog.>= (objectid, uuidx_internal.objectid_text),
    OPERATOR 5 pg_catalog.> (objectid, uuidx_internal.objectid_text),
    OPERATOR 1 pg_catalog.< (uuidx_internal.objectid_text, objectid),
    OPERATOR 2 pg_catalog.<= (uuidx_internal.objectid_text, objectid),
    OPERATOR 3 pg_catalog.= (uuidx_internal.objectid_text, objectid),
    OPERATOR 4 pg_catalog.>= (uuidx_internal.objectid_text, objectid),
    OPERATOR 5 pg_catalog.> (uuidx_internal.objectid_text, objectid),
    OPERATOR 1 uuidx_internal.< (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 2 uuidx_internal.<= (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 3 uuidx_internal.= (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 4 uuidx_internal.>= (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    OPERATOR 5 uuidx_internal.> (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    FUNCTION 1 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_minmax_multi_opcinfo,
    FUNCTION 2 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_minmax_multi_add_value,
    FUNCTION 3 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_minmax_multi_consistent,
    FUNCTION 4 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_minmax_multi_union,
    FUNCTION 5 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_minmax_multi_options,
    FUNCTION 11 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        uuidx_internal.objectid_distance;

CREATE OPERATOR CLASS objectid_bloom_ops FOR TYPE objectid USING brin AS
    OPERATOR 1 pg_catalog.= (objectid, objectid),
    FUNCTION 1 (objectid, objectid) pg_catalog.brin_bloom_opcinfo,
    FUNCTION 2 (objectid, objectid) pg_catalog.brin_bloom_add_value,
    FUNCTION 3 (objectid, objectid) pg_catalog.brin_bloom_consistent,
    FUNCTION 4 (objectid, objectid) pg_catalog.brin_bloom_union,
    FUNCTION 5 (objectid, objectid) pg_catalog.brin_bloom_options,
    FUNCTION 11 (objectid, objectid) uuidx_internal.objectid_hash(objectid),
    STORAGE uuidx_internal.objectid_text;
COMMENT ON OPERATOR CLASS objectid_bloom_ops USING brin IS 'brin support for objectid';
COMMENT ON OPERATOR FAMILY objectid_bloom_ops USING brin IS 'brin support for objectid';

ALTER OPERATOR FAMILY objectid_bloom_ops USING brin ADD
    OPERATOR 1 pg_catalog.= (objectid, uuidx_internal.objectid_text),
    OPERATOR 1 pg_catalog.= (uuidx_internal.objectid_text, objectid),
    OPERATOR 1 uuidx_internal.= (uuidx_internal.objectid_text, uuidx_internal.objectid_text),
    FUNCTION 1 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_bloom_opcinfo,
    FUNCTION 2 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_bloom_add_value,
    FUNCTION 3 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_bloom_consistent,
    FUNCTION 4 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_bloom_union,
    FUNCTION 5 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        pg_catalog.brin_bloom_options,
    FUNCTION 11 (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
        uuidx_internal.objectid_hash(uuidx_internal.objectid_text);
