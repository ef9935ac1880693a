SELECT id, uuidx_internal.objectid_send(id), pg_column_size(id)
FROM unnest('{000000000000000000000000,507f1f77bcf86cd799439011,ffffffffffffffffffffffff}'::objectid[]) AS id;

-- Every accepted spelling gives the same value.
SELECT input::objectid, count(*) FROM unnest(ARRAY[
    '507f1f77bcf86cd799439011', '507F1F77BCF86CD799439011', E' \t507f1f77bcf86cd799439011\r\n',
    'ObjectId("507f1f77bcf86cd799439011")', 'ObjectId(''507f1f77bcf86cd799439011'')',
    'ObjectId(507f1f77bcf86cd799439011)', ' OBJECTID( "507f1f77bcf86cd799439011" ) ',
    '{"$oid":"507f1f77bcf86cd799439011"}', '{ ''$oid'' : ''507f1f77bcf86cd799439011'' }',
    '{"_id": {"$oid": "507f1f77bcf86cd799439011"}}'::jsonb ->> '_id',
    '\x507f1f77bcf86cd799439011']) AS input
GROUP BY 1;

-- Anything else names its cause.
SELECT '507f1f77bcf86cd79943901'::text::objectid;
\echo :SQLSTATE
SELECT '507f1f77bcf86cd7994390111'::text::objectid;
SELECT '507f1f77bcf86cd79943901g'::text::objectid;
SELECT 'ObjectId("507f1f77bcf86cd79943901g")'::text::objectid;
SELECT 'ObjectId("507f1f77bcf86cd799439011"'::text::objectid;
SELECT 'ObjectId("507f1f77bcf86cd799439011'')'::text::objectid;
SELECT 'ObjectId()'::text::objectid;
SELECT '"507f1f77bcf86cd799439011"'::text::objectid;
SELECT '{"$date": "507f1f77bcf86cd799439011"}'::text::objectid;
SELECT '{"$oid": "507f1f77bcf86cd799439011", "n": 1}'::text::objectid;
SELECT '{"$oid": "507f1f77bcf86cd799439011"'::text::objectid;
SELECT '\x507f1f77bcf86cd7994390'::text::objectid;
SELECT ' '::text::objectid;

-- As BSON has it: the time, five bytes that stay the same in a process, and a counter.
SELECT clock_timestamp() AS started \gset
CREATE TABLE documents AS SELECT n, objectid() AS id FROM generate_series(1, 1000) AS n;
SELECT bool_and(objectid_time(id) BETWEEN date_trunc('second', :'started'::timestamptz)
                                      AND clock_timestamp()) AS has_time,
       count(DISTINCT substr(id::text, 9, 10)) AS processes,
       count(DISTINCT (('x' || right(id::text, 6))::bit(24)::integer - n) & 16777215) AS counters
FROM documents;
SELECT substr(id::text, 9, 10) AS process FROM documents WHERE n = 1 \gset
\connect
SELECT substr(objectid()::text, 9, 10) <> :'process' AS new_process;

DROP TABLE documents;

-- Hash indexes and partitions store these, so they can never change.
SELECT uuidx_internal.objectid_hash(id), uuidx_internal.objectid_hash_extended(id, 0),
       uuidx_internal.objectid_hash_extended(id, 1)
FROM CAST('507f1f77bcf86cd799439011' AS objectid) AS id;
