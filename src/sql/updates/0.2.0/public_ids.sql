\ir ../../public_ids/protection.sql
\ir ../../public_ids/encoded.sql
\ir ../../public_ids/typeid.sql
\ir ../../public_ids/lookups.sql

-- Give the keys that exist their policies, and undo what has left them unprotected.
SELECT uuidx_internal.protect_key(tgrelid::pg_catalog.regclass)
FROM pg_catalog.pg_trigger JOIN pg_catalog.pg_attribute ON attrelid = tgrelid
WHERE tgfoid = 'uuidx_internal.guard_key()'::pg_catalog.regprocedure::pg_catalog.oid
  AND attname = 'secret'::pg_catalog.name
  AND atttypid = 'uuidx_internal.key_secret'::pg_catalog.regtype::pg_catalog.oid;
