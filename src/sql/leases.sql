-- Node numbers 256 to 511, on lease to processes that make their own snowflakes.
--
-- The table's two keys decide every race. A table lock would not do: YugabyteDB ignores it.

CREATE TABLE uuidx_internal.node_lease (
    node       integer PRIMARY KEY,
    holder     text COLLATE pg_catalog."C" UNIQUE, -- null once it is given up
    expires_at timestamptz NOT NULL
);
COMMENT ON TABLE uuidx_internal.node_lease IS 'the latest lease of each node number';
SELECT pg_catalog.pg_extension_config_dump('uuidx_internal.node_lease', '');

CREATE FUNCTION uuidx_internal.begin_lease_change() RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_begin_lease_change' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION uuidx_internal.begin_lease_change() IS
    'refuse where a lease would not be safe, and make the commit durable';

CREATE FUNCTION uuidx_internal.server_node() RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_server_node' LANGUAGE C VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION uuidx_internal.server_node() IS 'the node number that this server uses itself';

CREATE FUNCTION snowflake_lease_node(holder text, ttl interval,
                                     OUT node integer, OUT expires_at timestamptz)
    LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    -- For the clocks of the old holder and the new one to differ by.
    margin CONSTANT interval := '1 minute';
    server_node integer := uuidx_internal.server_node();
    asked_at timestamptz := clock_timestamp();
    wanted timestamptz := asked_at + ttl;
BEGIN
    IF holder IS NULL OR ttl IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'holder and ttl must not be null';
    ELSIF holder = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'holder must not be empty';
    ELSIF wanted <= asked_at OR NOT isfinite(wanted) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'ttl must be finite and greater than zero';
    END IF;
    PERFORM uuidx_internal.begin_lease_change();

    -- If the server has since been given the holder's number, the holder must move.
    UPDATE uuidx_internal.node_lease AS lease SET holder = NULL
    WHERE lease.holder = holder COLLATE "C" AND lease.node = server_node;

    -- Comes round again when another session took the number, or leased one for this holder.
    LOOP
        -- Never shortened: the holder may still be acting on an earlier answer.
        UPDATE uuidx_internal.node_lease AS lease
        SET expires_at = greatest(lease.expires_at, wanted)
        WHERE lease.holder = holder COLLATE "C"
        RETURNING lease.node, lease.expires_at INTO node, expires_at;
        EXIT WHEN FOUND;

        -- At random, so that sessions seldom wait for each other's commits.
        SELECT number INTO node FROM generate_series(256, 511) AS number
        WHERE number <> server_node
          AND number NOT IN (SELECT lease.node FROM uuidx_internal.node_lease AS lease
                             WHERE lease.expires_at >= asked_at - margin)
        ORDER BY random() LIMIT 1;
        IF NOT FOUND THEN
            RAISE configuration_limit_exceeded USING
                MESSAGE = 'no node number is free to lease',
                DETAIL = 'Each number from 256 to 511 is in use, or was less than a minute ago.',
                HINT = 'Try again later. The table uuidx_internal.node_lease lists the leases.';
        END IF;

        DELETE FROM uuidx_internal.node_lease AS lease
        WHERE lease.node = node AND lease.expires_at < asked_at - margin;
        INSERT INTO uuidx_internal.node_lease AS lease VALUES (node, holder, wanted)
        ON CONFLICT DO NOTHING
        RETURNING lease.expires_at INTO expires_at;
        EXIT WHEN FOUND;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_lease_node(text, interval) IS
    'lease a node number to a process that makes its own snowflakes, or renew its lease';

CREATE FUNCTION snowflake_release_node(holder text) RETURNS boolean
    LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    PERFORM uuidx_internal.begin_lease_change();
    UPDATE uuidx_internal.node_lease AS lease
    SET holder = NULL, expires_at = least(lease.expires_at, clock_timestamp())
    WHERE lease.holder = holder COLLATE "C";
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION snowflake_release_node(text) IS
    'end the holder''s lease of a node number; false if it has none';

-- The database's owner owns these two, so that it can grant them and restore its grants. They then
-- run with no more than its rights. privileges.sql closes them to everyone else.
ALTER FUNCTION snowflake_lease_node(text, interval) OWNER TO pg_database_owner;
ALTER FUNCTION snowflake_release_node(text) OWNER TO pg_database_owner;
