-- The concurrent form in one session.
\set SHOW_CONTEXT never
CREATE TABLE t (id int, part int, filler char(500) DEFAULT '') PARTITION BY LIST (part);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
CREATE TABLE t3 PARTITION OF t FOR VALUES IN (3);
CREATE INDEX t_id ON t (id, (id % 2));
INSERT INTO t SELECT g, g % 2 + 1 FROM generate_series(1, 3000) AS g;
CREATE VIEW guards AS
    SELECT label, state FROM uuidx_internal.guards WHERE relation = 't'::regclass ORDER BY label COLLATE "C";

BEGIN;
CALL uuidx_add_global_unique_concurrently('t', 'id');
ROLLBACK;
CALL uuidx_add_global_unique_concurrently('t', NULL);
CALL uuidx_add_global_unique_concurrently('t', 'nothing');

-- What a failure leaves does not pass for a guard, and is replaced by the next try.
INSERT INTO t VALUES (3000, 1), (1, 3);
CALL uuidx_add_global_unique_concurrently('t', 'id');
TABLE guards;
SELECT count(*) FROM uuidx_fetch(NULL::t, 'id', 1);
SELECT uuidx_claim(NULL::t, 'id', 1);
DELETE FROM t WHERE id IN (1, 3000);
CALL uuidx_add_global_unique_concurrently('t', 'id');
CALL uuidx_add_global_unique_concurrently('t', 'id');
CALL uuidx_add_global_unique_concurrently('t_id');
TABLE guards;
SELECT * FROM uuidx_verify_global_unique('t', 'id');
SELECT * FROM uuidx_verify_global_unique('t_id');
INSERT INTO t VALUES (2999, 3);
DROP VIEW guards;
DROP TABLE t;
