-- Global uniqueness for the key of an index, and keys that are stored as hashes.
\set SHOW_CONTEXT never
CREATE TABLE users (tenant int, email text, deleted bool NOT NULL DEFAULT false, part int, note text)
    PARTITION BY LIST (part);
CREATE TABLE users_1 PARTITION OF users FOR VALUES IN (1);
CREATE TABLE users_2 (note text, part int, deleted bool NOT NULL, email text, tenant int);
ALTER TABLE users ATTACH PARTITION users_2 FOR VALUES IN (2);
CREATE INDEX users_email ON users (tenant, lower(email)) WHERE NOT deleted;
INSERT INTO users VALUES (1, 'Ada@example.com', false, 1), (1, 'ADA@example.com', false, 2);
SELECT uuidx_add_global_unique('users_email');
UPDATE users SET deleted = true WHERE part = 2;
SELECT uuidx_add_global_unique('users_email');
SELECT uuidx_add_global_unique('users_email');
SELECT relation, column_name, index, ledger, state FROM uuidx_internal.guards
    WHERE relation = 'users'::regclass;

-- Each of these makes a duplicate.
INSERT INTO users VALUES (1, 'ada@example.com', false, 2);
\set VERBOSITY sqlstate
UPDATE users SET deleted = false;
INSERT INTO users VALUES (2, 'b', false, 1), (2, 'B', false, 2);

-- None of these does.
INSERT INTO users VALUES (2, 'ada@example.com', false, 2), (1, 'ada@example.com', true, 1);
INSERT INTO users VALUES (NULL, 'a', false, 1), (NULL, 'a', false, 2), (1, NULL, false, 1), (1, NULL, false, 2);
UPDATE users SET deleted = NOT deleted WHERE email IN ('Ada@example.com', 'ADA@example.com');
UPDATE users SET part = 3 - part;
UPDATE users SET email = upper(email), note = 'seen';
SELECT * FROM uuidx_verify_global_unique('users_email');

-- The registry does not tell the addresses. The digest is that of "ada@example.com".
SELECT uuidx_key_1, uuidx_hash_2 FROM users_email_registry ORDER BY 1;

-- The guard outlasts a rebuilt or renamed index, and checks a partition that is attached.
REINDEX INDEX users_email;
REINDEX TABLE CONCURRENTLY users;
ALTER INDEX users_email RENAME TO users_key;
INSERT INTO users VALUES (2, 'ada@example.com', false, 2);
CREATE TABLE users_3 (LIKE users);
INSERT INTO users_3 VALUES (2, 'Ada@Example.com', false, 3);
ALTER TABLE users ATTACH PARTITION users_3 FOR VALUES IN (3);
UPDATE users_3 SET deleted = true;
ALTER TABLE users ATTACH PARTITION users_3 FOR VALUES IN (3);

-- It comes and goes with its index.
SELECT uuidx_drop_global_unique('users_key');
SELECT uuidx_drop_global_unique('users_key');
SELECT uuidx_add_global_unique('users_key');
DROP INDEX users_key;
SELECT count(*) FROM pg_trigger WHERE tgname ~ '^users';
SELECT count(*) FROM pg_class WHERE relname ~ '^users.*registry';

-- A key is computed only for rows that meet the predicate.
TRUNCATE users;
CREATE INDEX users_share ON users ((100 / nullif(tenant, 1))) INCLUDE (note) WHERE tenant <> 0 AND part > 0;
SELECT uuidx_add_global_unique('users_share');
INSERT INTO users (tenant, part) VALUES (0, 1), (0, 2), (51, 1);
INSERT INTO users (tenant, part) VALUES (52, 2);
ALTER TABLE users ALTER note TYPE varchar(10);
ALTER TABLE users DROP COLUMN note;
SELECT count(*) FROM pg_class WHERE relname ~ '^users.*registry';

-- An index of one plain column serves uuidx_fetch and uuidx_claim, whatever its order.
CREATE INDEX users_plain ON users (email text_pattern_ops DESC);
SELECT uuidx_add_global_unique('users_plain');
INSERT INTO users (email, part) VALUES ('a', 2);
SELECT part, uuidx_claim(NULL::users, 'email', 'a') FROM uuidx_fetch(NULL::users, 'email', 'a');

-- Indexes that it cannot serve.
\set VERBOSITY default
SELECT uuidx_add_global_unique('users');
CREATE INDEX users_hash ON users USING hash (email);
SELECT uuidx_add_global_unique('users_hash');
CREATE UNIQUE INDEX users_unique ON users (email, part);
SELECT uuidx_add_global_unique('users_unique');
CREATE INDEX users_only ON ONLY users (tenant);
SELECT uuidx_add_global_unique('users_only');
CREATE INDEX users_array ON users ((ARRAY[tenant]));
SELECT uuidx_add_global_unique('users_array');
CREATE TABLE empty (n int) PARTITION BY LIST (n);
CREATE INDEX empty_row ON empty (n) WHERE empty IS NOT NULL;
SELECT uuidx_add_global_unique('empty_row');
DROP TABLE empty;
CREATE INDEX users_local ON users_1 (tenant);
SELECT uuidx_add_global_unique('users_local');
DROP TABLE users;

-- Values that are equal but not alike, and values that differ but have one hash: that of jsonb
-- ignores a number's sign.
\set VERBOSITY sqlstate
CREATE TABLE t (n numeric, c bpchar, j jsonb, part int) PARTITION BY LIST (part);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
CREATE TABLE t3 PARTITION OF t FOR VALUES IN (3);
CREATE INDEX ON t (j);
INSERT INTO t VALUES (1.0, 'a', '1', 1), (-1, 'b', '2', 1), (10, 'c', '-2', 2);
SELECT uuidx_add_global_unique('t', c) FROM unnest('{n, c, j}'::name[]) AS c;
INSERT INTO t (n, part) VALUES (1.00, 2);
INSERT INTO t (c, part) VALUES ('a ', 2);
INSERT INTO t (j, part) VALUES ('-1', 2);
SELECT count(*) FROM t_j_registry;
INSERT INTO t (j, part) VALUES ('1.0', 3);
INSERT INTO t (j, part) VALUES ('-1', 3);
INSERT INTO t (j, part) VALUES ('2', 3);
INSERT INTO t (j, part) VALUES ('-2', 3);
SELECT part FROM uuidx_fetch(NULL::t, 'j', '-1');
DELETE FROM t WHERE j = '-1';
SELECT * FROM uuidx_verify_global_unique('t', 'j');
SELECT uuidx_partition::regclass FROM t_j_registry ORDER BY 1;
SELECT uuidx_claim(NULL::t, 'j', '-1'), uuidx_claim(NULL::t, 'j', '1');
INSERT INTO t (j, part) VALUES ('-1', 3);
INSERT INTO t (j, part) VALUES ('1', 2);
DROP TABLE t;
