-- Casts between the id types and bytea, which holds an id's bytes, most significant first.
--
-- A driver that sends an id as bytes must be able to look it up too. As with text (see
-- id_types.sql), an implicit cast to ulid_text or objectid_text lets it use the id's indexes.

CREATE CAST (ulid AS bytea) WITH FUNCTION uuidx_internal.ulid_send(ulid) AS ASSIGNMENT;
COMMENT ON CAST (ulid AS bytea) IS 'the same 16 bytes';

CREATE FUNCTION uuidx_internal.bytea_to_ulid(bytea) RETURNS ulid
    AS 'MODULE_PATHNAME', 'uuidx_ulid_from_bytea' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.bytea_to_ulid(bytea) IS 'cast from bytea';
CREATE CAST (bytea AS ulid) WITH FUNCTION uuidx_internal.bytea_to_ulid(bytea) AS ASSIGNMENT;
COMMENT ON CAST (bytea AS ulid) IS 'the same 16 bytes';

CREATE FUNCTION uuidx_internal.bytea_to_ulid_text(bytea) RETURNS uuidx_internal.ulid_text
    AS 'MODULE_PATHNAME', 'uuidx_ulid_from_bytea' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.bytea_to_ulid_text(bytea) IS 'cast from bytea';
CREATE CAST (bytea AS uuidx_internal.ulid_text)
    WITH FUNCTION uuidx_internal.bytea_to_ulid_text(bytea) AS IMPLICIT;
COMMENT ON CAST (bytea AS uuidx_internal.ulid_text) IS 'the same 16 bytes';

CREATE CAST (objectid AS bytea) WITH FUNCTION uuidx_internal.objectid_send(objectid) AS ASSIGNMENT;
COMMENT ON CAST (objectid AS bytea) IS 'the same 12 bytes';

CREATE FUNCTION uuidx_internal.bytea_to_objectid(bytea) RETURNS objectid
    AS 'MODULE_PATHNAME', 'uuidx_objectid_from_bytea' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.bytea_to_objectid(bytea) IS 'cast from bytea';
CREATE CAST (bytea AS objectid) WITH FUNCTION uuidx_internal.bytea_to_objectid(bytea) AS ASSIGNMENT;
COMMENT ON CAST (bytea AS objectid) IS 'the same 12 bytes';

CREATE FUNCTION uuidx_internal.bytea_to_objectid_text(bytea) RETURNS uuidx_internal.objectid_text
    AS 'MODULE_PATHNAME', 'uuidx_objectid_from_bytea' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.bytea_to_objectid_text(bytea) IS 'cast from bytea';
CREATE CAST (bytea AS uuidx_internal.objectid_text)
    WITH FUNCTION uuidx_internal.bytea_to_objectid_text(bytea) AS IMPLICIT;
COMMENT ON CAST (bytea AS uuidx_internal.objectid_text) IS 'the same 12 bytes';
