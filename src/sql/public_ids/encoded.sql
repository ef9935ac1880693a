-- Encoded ids: a prefix, and a keyed permutation of the id in base 32.

CREATE FUNCTION uuidx_encode(id uuid, key regclass, prefix text DEFAULT '') RETURNS text
    AS 'MODULE_PATHNAME', 'uuidx_encode_uuid' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_encode(uuid, regclass, text) IS
    'public id of a UUID or ULID: the prefix and 26 digits';

CREATE FUNCTION uuidx_encode(id bigint, key regclass, prefix text DEFAULT '') RETURNS text
    AS 'MODULE_PATHNAME', 'uuidx_encode_bigint' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_encode(bigint, regclass, text) IS
    'public id of a bigint: the prefix and 13 digits';

-- Without this one, an untyped literal or parameter would be ambiguous.
CREATE FUNCTION uuidx_encode(id text, key regclass, prefix text DEFAULT '') RETURNS text
    AS 'MODULE_PATHNAME', 'uuidx_encode_text' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_encode(text, regclass, text) IS
    'public id of a UUID, ULID or bigint, given as text';

CREATE FUNCTION uuidx_decode(public_id text, key regclass, prefix text DEFAULT '') RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_decode' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_decode(text, regclass, text) IS
    'UUID behind an encoded id, or NULL for other text or another prefix';

CREATE FUNCTION uuidx_decode_bigint(public_id text, key regclass, prefix text DEFAULT '')
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_decode_bigint' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_decode_bigint(text, regclass, text) IS
    'bigint behind an encoded id, or NULL for other text or another prefix';
