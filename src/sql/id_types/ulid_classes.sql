-- The operator classes of ulid. Each family takes in the type's relatives: see id_types.sql.

CREATE FUNCTION uuidx_internal.ulid_hash(ulid) RETURNS integer
    AS 'uuid_hash' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_hash(ulid) IS 'hash';

CREATE FUNCTION uuidx_internal.ulid_hash_extended(ulid, bigint) RETURNS bigint
    AS 'uuid_hash_extended' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_hash_extended(ulid, bigint) IS 'hash';

CREATE FUNCTION uuidx_internal.ulid_hash(uuidx_internal.ulid_text) RETURNS integer
    AS 'uuid_hash' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_hash(uuidx_internal.ulid_text) IS 'hash';

CREATE FUNCTION uuidx_internal.ulid_hash_extended(uuidx_internal.ulid_text, bigint) RETURNS bigint
    AS 'uuid_hash_extended' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_hash_extended(uuidx_internal.ulid_text, bigint) IS 'hash';

CREATE FUNCTION uuidx_internal.ulid_hash(uuid) RETURNS integer
    AS 'uuid_hash' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_hash(uuid) IS 'hash';

CREATE FUNCTION uuidx_internal.ulid_hash_extended(uuid, bigint) RETURNS bigint
    AS 'uuid_hash_extended' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_hash_extended(uuid, bigint) IS 'hash';

CREATE OPERATOR CLASS ulid_ops DEFAULT FOR TYPE ulid USING btree AS
    OPERATOR 1 pg_catalog.< (ulid, ulid),
    OPERATOR 2 pg_catalog.<= (ulid, ulid),
    OPERATOR 3 pg_catalog.= (ulid, ulid),
    OPERATOR 4 pg_catalog.>= (ulid, ulid),
    OPERATOR 5 pg_catalog.> (ulid, ulid),
    FUNCTION 1 (ulid, ulid) uuidx_internal.ulid_cmp(ulid, ulid),
    FUNCTION 2 (ulid, ulid) pg_catalog.uuid_sortsupport,
    FUNCTION 4 (ulid, ulid) pg_catalog.btequalimage;
COMMENT ON OPERATOR CLASS ulid_ops USING btree IS 'btree support for ulid';
COMMENT ON OPERATOR FAMILY ulid_ops USING btree IS 'btree support for ulid';

ALTER OPERATOR FAMILY ulid_ops USING btree ADD
    OPERATOR 1 pg_catalog.< (ulid, uuidx_internal.ulid_text),
    OPERATOR 2 pg_catalog.<= (ulid, uuidx_internal.ulid_text),
    OPERATOR 3 pg_catalog.= (ulid, uuidx_internal.ulid_text),
    OPERATOR 4 pg_catalog.>= (ulid, uuidx_internal.ulid_text),
    OPERATOR 5 pg_catalog.> (ulid, uuidx_internal.ulid_text),
    FUNCTION 1 (ulid, uuidx_internal.ulid_text)
        uuidx_internal.ulid_cmp(ulid, uuidx_internal.ulid_text),
    OPERATOR 1 uuidx_internal.< (ulid, uuid),
    OPERATOR 2 uuidx_internal.<= (ulid, uuid),
    OPERATOR 3 uuidx_internal.= (ulid, uuid),
    OPERATOR 4 uuidx_internal.>= (ulid, uuid),
    OPERATOR 5 uuidx_internal.> (ulid, uuid),
    FUNCTION 1 (ulid, uuid) uuidx_internal.ulid_cmp(ulid, uuid),
    OPERATOR 1 pg_catalog.< (uuidx_internal.ulid_text, ulid),
    OPERATOR 2 pg_catalog.<= (uuidx_internal.ulid_text, ulid),
    OPERATOR 3 pg_catalog.= (uuidx_internal.ulid_text, ulid),
    OPERATOR 4 pg_catalog.>= (uuidx_internal.ulid_text, ulid),
    OPERATOR 5 pg_catalog.> (uuidx_internal.ulid_text, ulid),
    FUNCTION 1 (uuidx_internal.ulid_text, ulid)
        uuidx_internal.ulid_cmp(uuidx_internal.ulid_text, ulid),
    OPERATOR 1 uuidx_internal.< (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 2 uuidx_internal.<= (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 3 uuidx_internal.= (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 4 uuidx_internal.>= (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 5 uuidx_internal.> (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    FUNCTION 1 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        uuidx_internal.ulid_cmp(uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    FUNCTION 2 (uuidx_internal.ulid_text, uuidx_internal.ulid_text) pg_catalog.uuid_sortsupport,
    FUNCTION 4 (uuidx_internal.ulid_text, uuidx_internal.ulid_text) pg_catalog.btequalimage,
    OPERATOR 1 uuidx_internal.< (uuidx_internal.ulid_text, uuid),
    OPERATOR 2 uuidx_internal.<= (uuidx_internal.ulid_text, uuid),
    OPERATOR 3 uuidx_internal.= (uuidx_internal.ulid_text, uuid),
    OPERATOR 4 uuidx_internal.>= (uuidx_internal.ulid_text, uuid),
    OPERATOR 5 uuidx_internal.> (uuidx_internal.ulid_text, uuid),
    FUNCTION 1 (uuidx_internal.ulid_text, uuid)
        uuidx_internal.ulid_cmp(uuidx_internal.ulid_text, uuid),
    OPERATOR 1 uuidx_internal.< (uuid, ulid),
    OPERATOR 2 uuidx_internal.<= (uuid, ulid),
    OPERATOR 3 uuidx_internal.= (uuid, ulid),
    OPERATOR 4 uuidx_internal.>= (uuid, ulid),
    OPERATOR 5 uuidx_internal.> (uuid, ulid),
    FUNCTION 1 (uuid, ulid) uuidx_internal.ulid_cmp(uuid, ulid),
    OPERATOR 1 uuidx_internal.< (uuid, uuidx_internal.ulid_text),
    OPERATOR 2 uuidx_internal.<= (uuid, uuidx_internal.ulid_text),
    OPERATOR 3 uuidx_internal.= (uuid, uuidx_internal.ulid_text),
    OPERATOR 4 uuidx_internal.>= (uuid, uuidx_internal.ulid_text),
    OPERATOR 5 uuidx_internal.> (uuid, uuidx_internal.ulid_text),
    FUNCTION 1 (uuid, uuidx_internal.ulid_text)
        uuidx_internal.ulid_cmp(uuid, uuidx_internal.ulid_text),
    OPERATOR 1 pg_catalog.< (uuid, uuid),
    OPERATOR 2 pg_catalog.<= (uuid, uuid),
    OPERATOR 3 pg_catalog.= (uuid, uuid),
    OPERATOR 4 pg_catalog.>= (uuid, uuid),
    OPERATOR 5 pg_catalog.> (uuid, uuid),
    FUNCTION 1 (uuid, uuid) uuidx_internal.ulid_cmp(uuid, uuid),
    FUNCTION 2 (uuid, uuid) pg_catalog.uuid_sortsupport,
    FUNCTION 4 (uuid, uuid) pg_catalog.btequalimage;

CREATE OPERATOR CLASS ulid_ops DEFAULT FOR TYPE ulid USING hash AS
    OPERATOR 1 pg_catalog.= (ulid, ulid),
    FUNCTION 1 (ulid, ulid) uuidx_internal.ulid_hash(ulid),
    FUNCTION 2 (ulid, ulid) uuidx_internal.ulid_hash_extended(ulid, bigint);
COMMENT ON OPERATOR CLASS ulid_ops USING hash IS 'hash support for ulid';
COMMENT ON OPERATOR FAMILY ulid_ops USING hash IS 'hash support for ulid';

ALTER OPERATOR FAMILY ulid_ops USING hash ADD
    OPERATOR 1 pg_catalog.= (ulid, uuidx_internal.ulid_text),
    OPERATOR 1 uuidx_internal.= (ulid, uuid),
    OPERATOR 1 pg_catalog.= (uuidx_internal.ulid_text, ulid),
    OPERATOR 1 uuidx_internal.= (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    FUNCTION 1 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        uuidx_internal.ulid_hash(uuidx_internal.ulid_text),
    FUNCTION 2 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        uuidx_internal.ulid_hash_extended(uuidx_internal.ulid_text, bigint),
    OPERATOR 1 uuidx_internal.= (uuidx_internal.ulid_text, uuid),
    OPERATOR 1 uuidx_internal.= (uuid, ulid),
    OPERATOR 1 uuidx_internal.= (uuid, uuidx_internal.ulid_text),
    OPERATOR 1 pg_catalog.= (uuid, uuid),
    FUNCTION 1 (uuid, uuid) uuidx_internal.ulid_hash(uuid),
    FUNCTION 2 (uuid, uuid) uuidx_internal.ulid_hash_extended(uuid, bigint);

-- Without STORAGE, a BRIN index on a domain would store that type, and find no operators for it.
CREATE OPERATOR CLASS ulid_minmax_ops DEFAULT FOR TYPE ulid USING brin AS
    OPERATOR 1 pg_catalog.< (ulid, ulid),
    OPERATOR 2 pg_catalog.<= (ulid, ulid),
    OPERATOR 3 pg_catalog.= (ulid, ulid),
    OPERATOR 4 pg_catalog.>= (ulid, ulid),
    OPERATOR 5 pg_catalog.> (ulid, ulid),
    FUNCTION 1 (ulid, ulid) pg_catalog.brin_minmax_opcinfo,
    FUNCTION 2 (ulid, ulid) pg_catalog.brin_minmax_add_value,
    FUNCTION 3 (ulid, ulid) pg_catalog.brin_minmax_consistent,
    FUNCTION 4 (ulid, ulid) pg_catalog.brin_minmax_union,
    STORAGE uuidx_internal.ulid_text;
COMMENT ON OPERATOR CLASS ulid_minmax_ops USING brin IS 'brin support for ulid';
COMMENT ON OPERATOR FAMILY ulid_minmax_ops USING brin IS 'brin support for ulid';

ALTER OPERATOR FAMILY ulid_minmax_ops USING brin ADD
    OPERATOR 1 pg_catalog.< (ulid, uuidx_internal.ulid_text),
    OPERATOR 2 pg_catalog.<= (ulid, uuidx_internal.ulid_text),
    OPERATOR 3 pg_catalog.= (ulid, uuidx_internal.ulid_text),
    OPERATOR 4 pg_catalog.>= (ulid, uuidx_internal.ulid_text),
    OPERATOR 5 pg_catalog.> (ulid, uuidx_internal.ulid_text),
    OPERATOR 1 uuidx_internal.< (ulid, uuid),
    OPERATOR 2 uuidx_internal.<= (ulid, uuid),
    OPERATOR 3 uuidx_internal.= (ulid, uuid),
    OPERATOR 4 uuidx_internal.>= (ulid, uuid),
    OPERATOR 5 uuidx_internal.> (ulid, uuid),
    OPERATOR 1 pg_catalog.< (uuidx_internal.ulid_text, ulid),
    OPERATOR 2 pg_catalog.<= (uuidx_internal.ulid_text, ulid),
    OPERATOR 3 pg_catalog.= (uuidx_internal.ulid_text, ulid),
    OPERATOR 4 pg_catalog.>= (uuidx_internal.ulid_text, ulid),
    OPERATOR 5 pg_catalog.> (uuidx_internal.ulid_text, ulid),
    OPERATOR 1 uuidx_internal.< (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 2 uuidx_internal.<= (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 3 uuidx_internal.= (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 4 uuidx_internal.>= (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 5 uuidx_internal.> (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    FUNCTION 1 (uuidx_internal.ulid_text, uuidx_internal.ulid_text) pg_catalog.brin_minmax_opcinfo,
    FUNCTION 2 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        pg_catalog.brin_minmax_add_value,
    FUNCTION 3 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        pg_catalog.brin_minmax_consistent,
    FUNCTION 4 (uuidx_internal.ulid_text, uuidx_internal.ulid_text) pg_catalog.brin_minmax_union,
    OPERATOR 1 uuidx_internal.< (uuidx_internal.ulid_text, uuid),
    OPERATOR 2 uuidx_internal.<= (uuidx_internal.ulid_text, uuid),
    OPERATOR 3 uuidx_internal.= (uuidx_internal.ulid_text, uuid),
    OPERATOR 4 uuidx_internal.>= (uuidx_internal.ulid_text, uuid),
    OPERATOR 5 uuidx_internal.> (uuidx_internal.ulid_text, uuid),
    OPERATOR 1 uuidx_internal.< (uuid, ulid),
    OPERATOR 2 uuidx_internal.<= (uuid, ulid),
    OPERATOR 3 uuidx_internal.= (uuid, ulid),
    OPERATOR 4 uuidx_internal.>= (uuid, ulid),
    OPERATOR 5 uuidx_internal.> (uuid, ulid),
    OPERATOR 1 uuidx_internal.< (uuid, uuidx_internal.ulid_text),
    OPERATOR 2 uuidx_internal.<= (uuid, uuidx_internal.ulid_text),
    OPERATOR 3 uuidx_internal.= (uuid, uuidx_internal.ulid_text),
    OPERATOR 4 uuidx_internal.>= (uuid, uuidx_internal.ulid_text),
    OPERATOR 5 uuidx_internal.> (uuid, uuidx_internal.ulid_text),
    OPERATOR 1 pg_catalog.< (uuid, uuid),
    OPERATOR 2 pg_catalog.<= (uuid, uuid),
    OPERATOR 3 pg_catalog.= (uuid, uuid),
    OPERATOR 4 pg_catalog.>= (uuid, uuid),
    OPERATOR 5 pg_catalog.> (uuid, uuid),
    FUNCTION 1 (uuid, uuid) pg_catalog.brin_minmax_opcinfo,
    FUNCTION 2 (uuid, uuid) pg_catalog.brin_minmax_add_value,
    FUNCTION 3 (uuid, uuid) pg_catalog.brin_minmax_consistent,
    FUNCTION 4 (uuid, uuid) pg_catalog.brin_minmax_union;

CREATE OPERATOR CLASS ulid_minmax_multi_ops FOR TYPE ulid USING brin AS
    OPERATOR 1 pg_catalog.< (ulid, ulid),
    OPERATOR 2 pg_catalog.<= (ulid, ulid),
    OPERATOR 3 pg_catalog.= (ulid, ulid),
    OPERATOR 4 pg_catalog.>= (ulid, ulid),
    OPERATOR 5 pg_catalog.> (ulid, ulid),
    FUNCTION 1 (ulid, ulid) pg_catalog.brin_minmax_multi_opcinfo,
    FUNCTION 2 (ulid, ulid) pg_catalog.brin_minmax_multi_add_value,
    FUNCTION 3 (ulid, ulid) pg_catalog.brin_minmax_multi_consistent,
    FUNCTION 4 (ulid, ulid) pg_catalog.brin_minmax_multi_union,
    FUNCTION 5 (ulid, ulid) pg_catalog.brin_minmax_multi_options,
    FUNCTION 11 (ulid, ulid) pg_catalog.brin_minmax_multi_distance_uuid,
    STORAGE uuidx_internal.ulid_text;
COMMENT ON OPERATOR CLASS ulid_minmax_multi_ops USING brin IS 'brin support for ulid';
COMMENT ON OPERATOR FAMILY ulid_minmax_multi_ops USING brin IS 'brin support for ulid';

ALTER OPERATOR FAMILY ulid_minmax_multi_ops USING brin ADD
    OPERATOR 1 pg_catalog.< (ulid, uuidx_internal.ulid_text),
    OPERATOR 2 pg_catalog.<= (ulid, uuidx_internal.ulid_text),
    OPERATOR 3 pg_catalog.= (ulid, uuidx_internal.ulid_text),
    OPERATOR 4 pg_catalog.>= (ulid, uuidx_internal.ulid_text),
    OPERATOR 5 pg_catalog.> (ulid, uuidx_internal.ulid_text),
    OPERATOR 1 uuidx_internal.< (ulid, uuid),
    OPERATOR 2 uuidx_internal.<= (ulid, uuid),
    OPERATOR 3 uuidx_internal.= (ulid, uuid),
    OPERATOR 4 uuidx_internal.>= (ulid, uuid),
    OPERATOR 5 uuidx_internal.> (ulid, uuid),
    OPERATOR 1 pg_catalog.< (uuidx_internal.ulid_text, ulid),
    OPERATOR 2 pg_catalog.<= (uuidx_internal.ulid_text, ulid),
    OPERATOR 3 pg_catalog.= (uuidx_internal.ulid_text, ulid),
    OPERATOR 4 pg_catalog.>= (uuidx_internal.ulid_text, ulid),
    OPERATOR 5 pg_catalog.> (uuidx_internal.ulid_text, ulid),
    OPERATOR 1 uuidx_internal.< (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 2 uuidx_internal.<= (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 3 uuidx_internal.= (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 4 uuidx_internal.>= (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    OPERATOR 5 uuidx_internal.> (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    FUNCTION 1 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        pg_catalog.brin_minmax_multi_opcinfo,
    FUNCTION 2 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        pg_catalog.brin_minmax_multi_add_value,
    FUNCTION 3 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        pg_catalog.brin_minmax_multi_consistent,
    FUNCTION 4 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        pg_catalog.brin_minmax_multi_union,
    FUNCTION 5 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        pg_catalog.brin_minmax_multi_options,
    FUNCTION 11 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        pg_catalog.brin_minmax_multi_distance_uuid,
    OPERATOR 1 uuidx_internal.< (uuidx_internal.ulid_text, uuid),
    OPERATOR 2 uuidx_internal.<= (uuidx_internal.ulid_text, uuid),
    OPERATOR 3 uuidx_internal.= (uuidx_internal.ulid_text, uuid),
    OPERATOR 4 uuidx_internal.>= (uuidx_internal.ulid_text, uuid),
    OPERATOR 5 uuidx_internal.> (uuidx_internal.ulid_text, uuid),
    OPERATOR 1 uuidx_internal.< (uuid, ulid),
    OPERATOR 2 uuidx_internal.<= (uuid, ulid),
    OPERATOR 3 uuidx_internal.= (uuid, ulid),
    OPERATOR 4 uuidx_internal.>= (uuid, ulid),
    OPERATOR 5 uuidx_internal.> (uuid, ulid),
    OPERATOR 1 uuidx_internal.< (uuid, uuidx_internal.ulid_text),
    OPERATOR 2 uuidx_internal.<= (uuid, uuidx_internal.ulid_text),
    OPERATOR 3 uuidx_internal.= (uuid, uuidx_internal.ulid_text),
    OPERATOR 4 uuidx_internal.>= (uuid, uuidx_internal.ulid_text),
    OPERATOR 5 uuidx_internal.> (uuid, uuidx_internal.ulid_text),
    OPERATOR 1 pg_catalog.< (uuid, uuid),
    OPERATOR 2 pg_catalog.<= (uuid, uuid),
    OPERATOR 3 pg_catalog.= (uuid, uuid),
    OPERATOR 4 pg_catalog.>= (uuid, uuid),
    OPERATOR 5 pg_catalog.> (uuid, uuid),
    FUNCTION 1 (uuid, uuid) pg_catalog.brin_minmax_multi_opcinfo,
    FUNCTION 2 (uuid, uuid) pg_catalog.brin_minmax_multi_add_value,
    FUNCTION 3 (uuid, uuid) pg_catalog.brin_minmax_multi_consistent,
    FUNCTION 4 (uuid, uuid) pg_catalog.brin_minmax_multi_union,
    FUNCTION 5 (uuid, uuid) pg_catalog.brin_minmax_multi_options,
    FUNCTION 11 (uuid, uuid) pg_catalog.brin_minmax_multi_distance_uuid;

CREATE OPERATOR CLASS ulid_bloom_ops FOR TYPE ulid USING brin AS
    OPERATOR 1 pg_catalog.= (ulid, ulid),
    FUNCTION 1 (ulid, ulid) pg_catalog.brin_bloom_opcinfo,
    FUNCTION 2 (ulid, ulid) pg_catalog.brin_bloom_add_value,
    FUNCTION 3 (ulid, ulid) pg_catalog.brin_bloom_consistent,
    FUNCTION 4 (ulid, ulid) pg_catalog.brin_bloom_union,
    FUNCTION 5 (ulid, ulid) pg_catalog.brin_bloom_options,
    FUNCTION 11 (ulid, ulid) uuidx_internal.ulid_hash(ulid),
    STORAGE uuidx_internal.ulid_text;
COMMENT ON OPERATOR CLASS ulid_bloom_ops USING brin IS 'brin support for ulid';
COMMENT ON OPERATOR FAMILY ulid_bloom_ops USING brin IS 'brin support for ulid';

ALTER OPERATOR FAMILY ulid_bloom_ops USING brin ADD
    OPERATOR 1 pg_catalog.= (ulid, uuidx_internal.ulid_text),
    OPERATOR 1 uuidx_internal.= (ulid, uuid),
    OPERATOR 1 pg_catalog.= (uuidx_internal.ulid_text, ulid),
    OPERATOR 1 uuidx_internal.= (uuidx_internal.ulid_text, uuidx_internal.ulid_text),
    FUNCTION 1 (uuidx_internal.ulid_text, uuidx_internal.ulid_text) pg_catalog.brin_bloom_opcinfo,
    FUNCTION 2 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        pg_catalog.brin_bloom_add_value,
    FUNCTION 3 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        pg_catalog.brin_bloom_consistent,
    FUNCTION 4 (uuidx_internal.ulid_text, uuidx_internal.ulid_text) pg_catalog.brin_bloom_union,
    FUNCTION 5 (uuidx_internal.ulid_text, uuidx_internal.ulid_text) pg_catalog.brin_bloom_options,
    FUNCTION 11 (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
        uuidx_internal.ulid_hash(uuidx_internal.ulid_text),
    OPERATOR 1 uuidx_internal.= (uuidx_internal.ulid_text, uuid),
    OPERATOR 1 uuidx_internal.= (uuid, ulid),
    OPERATOR 1 uuidx_internal.= (uuid, uuidx_internal.ulid_text),
    OPERATOR 1 pg_catalog.= (uuid, uuid),
    FUNCTION 1 (uuid, uuid) pg_catalog.brin_bloom_opcinfo,
    FUNCTION 2 (uuid, uuid) pg_catalog.brin_bloom_add_value,
    FUNCTION 3 (uuid, uuid) pg_catalog.brin_bloom_consistent,
    FUNCTION 4 (uuid, uuid) pg_catalog.brin_bloom_union,
    FUNCTION 5 (uuid, uuid) pg_catalog.brin_bloom_options,
    FUNCTION 11 (uuid, uuid) uuidx_internal.ulid_hash(uuid);
