-- UUIDv7 (RFC 9562), in core's uuid type.

CREATE FUNCTION uuid_v7() RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7() IS 'new version 7 UUID, greater than all made before on this server';

