-- The second is an example from the TypeID specification, version 0.3.0.
SELECT typeid, uuidx_from_typeid(typeid, prefix) = id AS back
FROM (VALUES ('00000000-0000-0000-0000-000000000000'::uuid, ''),
             ('01890a5d-ac96-774b-bcce-b302099a8057', 'prefix'),
             ('919108f7-52d1-4320-9bac-f847db4148a8', 'line__item'),
             ('ffffffff-ffff-ffff-ffff-ffffffffffff', repeat('z', 63))) AS cases (id, prefix),
     uuidx_to_typeid(id, prefix) AS typeid;

SELECT uuidx_to_typeid('01FWHE4YDGFK1SHH6W1G60EECF'::ulid),
       uuidx_from_typeid('01fwhe4ydgfk1shh6w1g60eecf')::ulid;
SELECT uuidx_to_typeid(uuid_v7(), 'Ord');

-- One case for each rule of the specification
CREATE FUNCTION pg_temp.refusal(typeid text, OUT state text, OUT detail text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM uuidx_from_typeid(typeid, 'ord');
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS state = RETURNED_SQLSTATE, detail = PG_EXCEPTION_DETAIL;
END
$$;
SELECT left(typeid, 34) AS typeid, refusal.*
FROM unnest(ARRAY['cus_%', '%', 'ORD_%', 'o2d_%', 'o.d_%', ' ord_%', '_%', '_ord_%', 'ord__%',
                  repeat('o', 64) || '_%', 'ord_%0', 'ord_% ', 'ord_', '_', '',
                  'ord_01fwhe4ydgfk1shh6w1g60eec', 'ord_01FWHE4YDGFK1SHH6W1G60EECF',
                  'ord_01fwhe4ydg-k1shh6w1g60eecf', 'ord_o1fwhe4ydgfk1shh6w1g60eecf',
                  'ord_81fwhe4ydgfk1shh6w1g60eecf']) AS pattern,
     replace(pattern, '%', '01fwhe4ydgfk1shh6w1g60eecf') AS typeid,
     pg_temp.refusal(typeid) AS refusal;
SELECT uuidx_from_typeid('cus_01fwhe4ydgfk1shh6w1g60eecf', 'ord');
