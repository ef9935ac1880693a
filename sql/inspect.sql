SET timezone = 'UTC';
SET datestyle = 'ISO';

-- The examples of RFC 9562 for versions 1, 6, 7 and 4, and the nil UUID.
SELECT id, reading.* FROM unnest(ARRAY[
    'C232AB00-9414-11EC-B3C8-9F6BDECED846', '1EC9414C-232A-6B00-B3C8-9F6BDECED846',
    'urn:uuid:017f22e2-79b0-7cc3-98c4-dc0c0c07398f', ' 919108f752d143209bacf847db4148a8 ',
    '00000000-0000-0000-0000-000000000000']) AS id, uuidx_inspect(id) AS reading;

-- A ULID from elsewhere in both spellings, one that is a version 7 UUID too, and ObjectIds.
SELECT id, reading.* FROM unnest(ARRAY[
    '01aryz6s41tsv4rrffq69g5fav', '01563df3-6481-d676-4c61-efb99302bd5b',
    '01FWHE4YDGFK1SHH6W1G60EECF', 'ObjectId("507f1f77bcf86cd799439011")',
    '507112771111111199439011']) AS id, uuidx_inspect(id) AS reading;

-- TypeIDs of a version 7 UUID, of a version 4 UUID and of a ULID from elsewhere.
SELECT id, reading.* FROM unnest(ARRAY[
    ' user_01fwhe4ydgfk1shh6w1g60eecf ', 'line_item_4hj44femph8cg9qb7r8zdm2j58',
    'user_01aryz6s41tsv4rrffq69g5fav']) AS id, uuidx_inspect(id) AS reading;

-- A number has many readings. Those in the future are left out, so look at older ones only.
SELECT * FROM uuidx_inspect('175928847299117063') WHERE time < '2025-01-01';
SELECT count(*) FROM uuidx_inspect('9000000000000000000') WHERE kind IN ('snowflake', 'unique_rowid');

-- Each generator's id is read as what it is.
SELECT kind, reading.time BETWEEN now() - interval '1 s' AND now() + interval '1 hour' AS has_time,
       reading.node = snowflake_node(snowflake()) AS has_node
FROM (VALUES ('uuid', uuid_v7()::text), ('ulid', ulid()::text), ('objectid', objectid()::text),
             ('snowflake', snowflake()::text), ('unique_rowid', unique_rowid()::text),
             ('unordered_unique_rowid', unordered_unique_rowid()::text)) AS made (made_as, id),
     uuidx_inspect(id) AS reading
WHERE kind = made_as;

-- Not ids.
SELECT id, reading.* FROM unnest(ARRAY['', 'cat', '42', '1000000', '-175928847299117063',
    '1.7592884729911706e17', '99999999999999999999', '80000000000000000000000000', NULL,
    'user_', '_01fwhe4ydgfk1shh6w1g60eecf', 'ord_3v0q8hz2m7k1d']) AS id,
    uuidx_inspect(id) AS reading;
