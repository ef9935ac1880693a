-- What ulid and objectid have alike: casts from text, operators, operator classes, min and max.
--
-- Drivers that do not know these types send text, or uuid for a ulid. For such a value to reach an
-- index or prune a partition, its operator must be in the column's operator family. So each family
-- takes in relatives, types that are stored as the id is:
--
-- * ulid_text and objectid_text are what text becomes when it is compared with an id. The casts to
--   them are implicit, and can surprise nobody, because only these operators take them. (An inlined
--   SQL operator on text would serve "id = $1", but "id = ANY ($1)" would read the whole table.)
-- * uuid is a relative of ulid, with core's own operators: the implicit cast leads there.
--
-- A family must have operators for every pair of its types. Those that no query should pick by itself
-- are kept in uuidx_internal. The others go to pg_catalog, beside uuid's: USING, NULLIF and IS
-- DISTINCT FROM cannot name an operator's schema, so a dump that has them would fail to restore, or
-- would turn a ulid into a uuid.

\ir id_types/ulid_text.sql
\ir id_types/ulid_operators.sql
\ir id_types/ulid_classes.sql
\ir id_types/objectid_text.sql
\ir id_types/objectid_operators.sql
\ir id_types/objectid_classes.sql
\ir id_types/lsm_classes.sql
