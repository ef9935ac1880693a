CREATE SCHEMA uuidx_internal;
COMMENT ON SCHEMA uuidx_internal IS 'tables and helpers of the uuidx extension';

