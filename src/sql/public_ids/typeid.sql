-- TypeIDs: a prefix, and the id itself in base 32.

CREATE FUNCTION uuidx_to_typeid(id uuid, prefix text DEFAULT '') RETURNS text
    AS 'MODULE_PATHNAME', 'uuidx_to_typeid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_to_typeid(uuid, text) IS 'TypeID of a UUID or ULID';

CREATE FUNCTION uuidx_from_typeid(typeid text, prefix text DEFAULT '') RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_from_typeid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_from_typeid(text, text) IS 'UUID of a TypeID that must have this prefix';
