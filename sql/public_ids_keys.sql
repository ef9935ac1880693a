CREATE SCHEMA regress_keys;
SET search_path = regress_keys, public;

SELECT uuidx_create_key('key', '\x000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f');
SELECT uuidx_create_key('other');
CREATE TABLE orders ();

-- Names
SELECT uuidx_create_key('Folded'), uuidx_create_key('regress_keys."a ""%s"" key''; --"');
SELECT uuidx_mask(1, '"a ""%s"" key''; --"') IS NOT NULL AS works;
SELECT uuidx_create_key('two words');
SELECT uuidx_create_key('nowhere.key');
SELECT uuidx_create_key('pg_temp.fleeting');

-- Creating a key neither replaces nor hides a table.
SELECT uuidx_create_key('key');
SELECT uuidx_create_key('regress_keys.orders');
SET search_path = public, regress_keys;
SELECT uuidx_create_key('key');
SET search_path = regress_keys, public;

-- Bad secrets
SELECT uuidx_create_key('bad', NULL);
SELECT uuidx_create_key(NULL);
SELECT uuidx_create_key('bad', '');
SELECT uuidx_create_key('bad', '000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f');

-- Not even the owner changes, drops or unprotects a key.
DROP TABLE key;
\set VERBOSITY terse
DROP TABLE IF EXISTS missing, orders, regress_keys.key CASCADE;
UPDATE key SET secret = sha256('');
DELETE FROM key;
INSERT INTO key (secret) VALUES (sha256(''));
TRUNCATE orders, key;
ALTER TABLE key DROP COLUMN secret CASCADE;
ALTER TABLE key ALTER secret TYPE uuidx_internal.key_secret USING sha256('');
ALTER TABLE key RENAME secret TO old;
ALTER TABLE key SET UNLOGGED;
ALTER TABLE key DISABLE ROW LEVEL SECURITY;
ALTER TABLE key INHERIT orders;
CREATE TABLE parted (LIKE key) PARTITION BY LIST (only_row);
ALTER TABLE parted ATTACH PARTITION key DEFAULT;
CREATE TYPE shape AS (only_row boolean, secret uuidx_internal.key_secret);
ALTER TABLE key OF shape;
DROP POLICY uuidx_hide_key ON key;
DROP POLICY uuidx_restrict_key ON key;
ALTER POLICY uuidx_hide_key ON key TO CURRENT_USER;
ALTER POLICY uuidx_restrict_key ON key USING (true);
ALTER POLICY uuidx_restrict_key ON key RENAME TO loose;
DROP TRIGGER IF EXISTS uuidx_guard_key ON regress_keys.key;
CREATE OR REPLACE TRIGGER uuidx_guard_key BEFORE UPDATE ON key
    FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
SET session_replication_role = replica;
TRUNCATE key;
DROP TABLE key;
RESET session_replication_role;

-- Disabling the trigger succeeds, as tools expect, but it stays on.
ALTER TABLE key DISABLE TRIGGER ALL;
TRUNCATE key;
ALTER TABLE key ENABLE TRIGGER ALL;
SELECT tgenabled FROM pg_trigger WHERE tgrelid = 'key'::regclass;
ALTER TABLE key ENABLE REPLICA TRIGGER uuidx_guard_key;
TRUNCATE key;

-- Harmless commands work, and the secret has come through all of these.
CREATE TRIGGER mine BEFORE UPDATE ON key
    FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
DROP TRIGGER mine ON key;
CREATE POLICY mine ON key USING (true);
ALTER POLICY mine ON key USING (false);
DROP POLICY mine ON key;
ALTER TABLE key ADD note text;
ALTER TABLE key DROP note;
ALTER TABLE key RENAME TO renamed;
VACUUM FULL renamed;
ALTER TABLE renamed RENAME TO key;
SELECT uuidx_mask(1, 'key');
DROP TABLE IF EXISTS nowhere.key;
DROP TRIGGER IF EXISTS mine ON missing;
ALTER TABLE IF EXISTS missing DROP secret;

-- An empty key is an error, also after a secret was put in and rolled back.
\set VERBOSITY default
SELECT uuidx_drop_key('key', keep_table => true);
SELECT uuidx_mask(1, 'key');
\set VERBOSITY terse
SELECT name, uuidx_internal.key_is_empty(name::regclass)
FROM unnest('{key, other, orders, parted}'::text[]) AS name;
BEGIN;
INSERT INTO key (secret) VALUES (sha256(''));
SELECT uuidx_encode(1, 'key') IS NOT NULL AS works;
ROLLBACK;
SELECT uuidx_encode(1, 'key');

-- It has nothing to lose by TRUNCATE.
TRUNCATE orders, key;

-- uuidx_create_key fills it, once.
SELECT uuidx_create_key('key', sha256('one'));
SELECT uuidx_create_key('key', sha256('two'));
SELECT uuidx_create_key('same', sha256('one'));
SELECT uuidx_encode(1, 'key') = uuidx_encode(1, 'same') AS has_the_first;

-- uuidx_drop_key takes nothing else along, and its failure leaves the key protected.
CREATE VIEW shown AS SELECT uuidx_mask(1, 'key');
\set VERBOSITY default
\set SHOW_CONTEXT never
SELECT uuidx_drop_key('key');
\set VERBOSITY terse
TRUNCATE key;
DROP VIEW shown;
SELECT uuidx_drop_key('orders');
SELECT uuidx_drop_key('key');
SELECT to_regclass('key');

-- Tables that only look like a key
CREATE TABLE copied (LIKE other INCLUDING ALL);
CREATE TABLE plain (only_row boolean, secret bytea);
CREATE TRIGGER uuidx_guard_key BEFORE TRUNCATE ON plain EXECUTE FUNCTION uuidx_internal.guard_key();
CREATE VIEW seen AS TABLE other;
CREATE TABLE vault AS TABLE other;
INSERT INTO copied TABLE other;
INSERT INTO plain TABLE other;
ALTER TABLE plain ENABLE ROW LEVEL SECURITY;
SELECT uuidx_mask(1, 'copied');
SELECT uuidx_mask(1, 'plain');
SELECT uuidx_mask(1, 'seen');
SELECT uuidx_mask(1, 'vault');
SELECT uuidx_unmask(uuid_v7(), 'pg_authid');
SELECT uuidx_unmask_bigint(uuid_v7(), 'other_pkey');
SELECT uuidx_mask(1, 0);
DROP TABLE copied, plain, vault;

SET client_min_messages = warning;
DROP SCHEMA regress_keys CASCADE;
