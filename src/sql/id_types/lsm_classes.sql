-- YugabyteDB takes a type's order from its class for the access method lsm, not for btree. Without
-- these classes it could neither sort our types nor plan a time filter on them. They serve no index.

DO $install$
BEGIN
    IF NOT (uuidx_internal.on_yugabyte()
            AND EXISTS (SELECT FROM pg_catalog.pg_am WHERE amname OPERATOR(pg_catalog.=) 'lsm')) THEN
        RETURN;
    END IF;

    CREATE OPERATOR CLASS ulid_ops DEFAULT FOR TYPE ulid USING lsm AS
        OPERATOR 1 pg_catalog.< (ulid, ulid),
        OPERATOR 2 pg_catalog.<= (ulid, ulid),
        OPERATOR 3 pg_catalog.= (ulid, ulid),
        OPERATOR 4 pg_catalog.>= (ulid, ulid),
        OPERATOR 5 pg_catalog.> (ulid, ulid),
        FUNCTION 1 (ulid, ulid) uuidx_internal.ulid_cmp(ulid, ulid);
    COMMENT ON OPERATOR CLASS ulid_ops USING lsm IS 'sort order of ulid';
    COMMENT ON OPERATOR FAMILY ulid_ops USING lsm IS 'sort order of ulid';

    CREATE OPERATOR CLASS objectid_ops DEFAULT FOR TYPE objectid USING lsm AS
        OPERATOR 1 pg_catalog.< (objectid, objectid),
        OPERATOR 2 pg_catalog.<= (objectid, objectid),
        OPERATOR 3 pg_catalog.= (objectid, objectid),
        OPERATOR 4 pg_catalog.>= (objectid, objectid),
        OPERATOR 5 pg_catalog.> (objectid, objectid),
        FUNCTION 1 (objectid, objectid) uuidx_internal.objectid_cmp(objectid, objectid);
    COMMENT ON OPERATOR CLASS objectid_ops USING lsm IS 'sort order of objectid';
    COMMENT ON OPERATOR FAMILY objectid_ops USING lsm IS 'sort order of objectid';
END
$install$;
