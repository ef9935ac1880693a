-- Public ids: keyed, reversible mappings between stored ids and the ids that an API shows.

CREATE DOMAIN uuidx_internal.key_secret AS pg_catalog.bytea
    CHECK (pg_catalog.octet_length(VALUE) = 32);
COMMENT ON DOMAIN uuidx_internal.key_secret IS 'secret of a key; marks its table as a key';

CREATE FUNCTION uuidx_internal.guard_key() RETURNS trigger
    AS 'MODULE_PATHNAME', 'uuidx_guard_key' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.guard_key() IS 'trigger that keeps a key from changing';

\ir public_ids/protection.sql

-- Not STRICT, and with no default: a secret that is null by mistake must not become a random one.
CREATE FUNCTION uuidx_create_key(name text) RETURNS regclass
    AS 'MODULE_PATHNAME', 'uuidx_create_key' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION uuidx_create_key(text) IS 'creates a key for public ids, with a random secret';

CREATE FUNCTION uuidx_create_key(name text, secret bytea) RETURNS regclass
    AS 'MODULE_PATHNAME', 'uuidx_create_key' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION uuidx_create_key(text, bytea) IS
    'creates a key for public ids, with the given secret of 32 bytes';

CREATE FUNCTION uuidx_mask(id uuid, key regclass) RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_mask_uuid' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_mask(uuid, regclass) IS 'public id of a version 7 UUID';

CREATE FUNCTION uuidx_mask(id bigint, key regclass) RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_mask_bigint' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_mask(bigint, regclass) IS 'public id of a bigint';

-- Without this one, an untyped literal or parameter would be ambiguous.
CREATE FUNCTION uuidx_mask(id text, key regclass) RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_mask_text' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_mask(text, regclass) IS
    'public id of a version 7 UUID or a bigint, given as text';

CREATE FUNCTION uuidx_unmask(public_id uuid, key regclass) RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_unmask' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_unmask(uuid, regclass) IS
    'version 7 UUID behind a public id, or NULL if that is not version 4';

CREATE FUNCTION uuidx_unmask_bigint(public_id uuid, key regclass) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_unmask_bigint' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_unmask_bigint(uuid, regclass) IS
    'bigint behind a public id, or NULL if this key did not make it';

\ir public_ids/encoded.sql
\ir public_ids/typeid.sql
\ir public_ids/lookups.sql
