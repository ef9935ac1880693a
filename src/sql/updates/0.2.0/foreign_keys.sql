\ir ../../foreign_keys.sql

GRANT SELECT ON uuidx_internal.foreign_keys TO PUBLIC;
