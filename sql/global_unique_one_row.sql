-- An INSERT of one row claims its key without the trigger's WHEN clause, with the same results.
\set VERBOSITY sqlstate
CREATE TABLE members (gone int, club int, id int, region text, UNIQUE (id, club, region))
    PARTITION BY LIST (region);
ALTER TABLE members DROP COLUMN gone;
CREATE TABLE members_eu PARTITION OF members FOR VALUES IN ('eu');
CREATE TABLE members_us (region text, id int, club int) PARTITION BY HASH (club);
CREATE TABLE members_us_all (id int, region text, club int);
ALTER TABLE members_us ATTACH PARTITION members_us_all FOR VALUES WITH (MODULUS 1, REMAINDER 0);
ALTER TABLE members ATTACH PARTITION members_us FOR VALUES IN ('us');
CREATE INDEX members_key ON members (club, id);
SELECT uuidx_add_global_unique('members_key');
INSERT INTO members VALUES (1, 1, 'eu');

-- The clause runs only for the statement of two rows.
SET track_functions = 'all';
BEGIN;
INSERT INTO members VALUES (1, 2, 'us');
INSERT INTO members_us_all VALUES (3, 'us', 1);
INSERT INTO members VALUES (2, 1, 'us'), (2, 2, 'eu');
SELECT sum(calls) FROM pg_stat_xact_user_functions WHERE funcname = 'note_key';
COMMIT;
RESET track_functions;

-- Each of these is a duplicate, whatever the order of the partition's columns.
INSERT INTO members VALUES (1, 2, 'eu');
INSERT INTO members VALUES (1, 3, 'eu') ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO members_us VALUES ('us', 1, 1);
INSERT INTO members_us_all VALUES (1, 'us', 1);
EXPLAIN (ANALYZE) INSERT INTO members SELECT 1, 1, 'us' WHERE random() < 2;

-- No key, no row and no partition.
INSERT INTO members VALUES (1, NULL, 'eu');
INSERT INTO members VALUES (1, NULL, 'us');
INSERT INTO members SELECT 1, 1, 'us' WHERE random() > 2;
INSERT INTO members VALUES (1, 4, 'moon');

-- The key that counts is the one that is stored.
CREATE FUNCTION renumber_member() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN NEW.id = NEW.id - 100; RETURN NEW; END $$;
CREATE TRIGGER renumber BEFORE INSERT ON members
    FOR EACH ROW WHEN (NEW.id > 100) EXECUTE FUNCTION renumber_member();
INSERT INTO members VALUES (1, 101, 'us');
INSERT INTO members VALUES (1, 104, 'us');
INSERT INTO members VALUES (1, 4, 'eu');

-- Another INSERT runs while the row is being made.
CREATE FUNCTION add_member(int) RETURNS int LANGUAGE sql
    AS $$ INSERT INTO members VALUES (3, $1, 'eu') RETURNING id $$;
INSERT INTO members VALUES (3, add_member(1), 'us');
INSERT INTO members VALUES (3, add_member(1) + 1, 'us');
INSERT INTO members VALUES (3, 2, 'eu');

-- A key with an expression or a WHERE keeps its clause.
CREATE INDEX members_small ON members (id) WHERE club = 4;
CREATE INDEX members_sum ON members ((club * 10 + id));
SELECT uuidx_add_global_unique('members_small'), uuidx_add_global_unique('members_sum');
INSERT INTO members VALUES (4, 1, 'eu');
INSERT INTO members VALUES (5, 1, 'us');
INSERT INTO members VALUES (0, 51, 'eu');

SELECT * FROM members ORDER BY club, id, region;
SELECT checked, repaired FROM uuidx_verify_global_unique('members_key');
DROP TABLE members;
DROP FUNCTION renumber_member, add_member;
