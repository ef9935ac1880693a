-- Keeps the mark out of logical replication. Only PostgreSQL 19 and later replicate sequences, but
-- pg_upgrade brings these objects there as they are.

CREATE FUNCTION uuidx_internal.unsubscribe_mark() RETURNS event_trigger
    AS 'MODULE_PATHNAME', 'uuidx_unsubscribe_mark' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.unsubscribe_mark() IS 'event trigger uuidx_after_subscription';

-- YugabyteDB has no subscriptions.
DO $$
BEGIN
    IF uuidx_internal.on_yugabyte() THEN
        RETURN;
    END IF;

    CREATE EVENT TRIGGER uuidx_after_subscription ON ddl_command_end
        WHEN TAG IN ('CREATE SUBSCRIPTION', 'ALTER SUBSCRIPTION')
        EXECUTE FUNCTION uuidx_internal.unsubscribe_mark();
    ALTER EVENT TRIGGER uuidx_after_subscription ENABLE ALWAYS;
    COMMENT ON EVENT TRIGGER uuidx_after_subscription IS
        'keeps a subscription from overwriting the mark';
END
$$;
