-- See src/pg/platforms/yugabyte.hpp for what differs there.

CREATE FUNCTION uuidx_internal.on_yugabyte() RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_on_yugabyte' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.on_yugabyte() IS 'whether this server is YugabyteDB';

