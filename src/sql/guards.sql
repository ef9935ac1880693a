-- What global uniqueness and gapless numbers share. src/pg/guards/README.md says what a guard is.
--
-- Users' dumps name the functions that their triggers call, so those can never be renamed.

\ir gapless.sql
\ir global_unique.sql

CREATE FUNCTION uuidx_internal.differs(VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_differs' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.differs("any")
    IS 'whether the two values of any pair of arguments differ, bit by bit';

CREATE FUNCTION uuidx_internal.protect_ledger() RETURNS trigger
    AS 'MODULE_PATHNAME', 'uuidx_protect_ledger' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.protect_ledger()
    IS 'discards outside writes to a registry or counter table, and refills it after TRUNCATE';

\ir guards/upkeep.sql
