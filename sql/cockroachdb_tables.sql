-- Tables as CockroachDB's users write them.

-- A UUID key, as uuid and as bytes.
CREATE TABLE users (
    id     UUID NOT NULL DEFAULT gen_random_uuid(),
    legacy BYTEA NOT NULL UNIQUE DEFAULT uuid_v4(),
    name   TEXT,
    CONSTRAINT users_pkey PRIMARY KEY (id)
);
INSERT INTO users (name) SELECT 'user ' || n FROM generate_series(1, 100) AS n;
SELECT count(DISTINCT id) AS ids, count(DISTINCT from_uuid(legacy)::uuid) AS legacy_ids,
       min(id) = (SELECT id FROM users ORDER BY id LIMIT 1) AS min,
       max(id) = (SELECT id FROM users ORDER BY id DESC LIMIT 1) AS max
FROM users;
INSERT INTO users (legacy, name)
VALUES (to_uuid('urn:uuid:63616665-6630-3064-6465-616462656564'), 'by URN');
SELECT name FROM users WHERE legacy = 'cafef00ddeadbeed';

-- A ULID key, with one row from CockroachDB.
CREATE TABLE events (
    id     UUID PRIMARY KEY DEFAULT gen_random_ulid(),
    ulid   TEXT COLLATE "C" GENERATED ALWAYS AS (uuid_to_ulid(id)) STORED,
    author UUID REFERENCES users (id),
    n      INT8
);
INSERT INTO events (author, n) SELECT (SELECT min(id) FROM users), generate_series(1, 5);
INSERT INTO events (id, n) VALUES (ulid_to_uuid('01F1EJJQ9KKRYQK4TSXG69NMZ7'), 0);
SELECT array_agg(n ORDER BY id) AS by_key, array_agg(n ORDER BY ulid) AS by_text FROM events;
SELECT id, ulid FROM events WHERE id = ulid_to_uuid('01F1EJJQ9KKRYQK4TSXG69NMZ7');

-- Rowid keys. New ones come after those from CockroachDB.
CREATE TABLE orders (id INT8 PRIMARY KEY DEFAULT unique_rowid(), n INT8);
INSERT INTO orders VALUES (588796190000218113, -1), (589963390457741313, 0);
INSERT INTO orders (n) VALUES (1), (2);
COPY orders (n) FROM stdin;
3
4
\.
SELECT array_agg(n ORDER BY id) FROM orders;

CREATE TABLE visits (id INT8 PRIMARY KEY DEFAULT unordered_unique_rowid(), n INT8);
INSERT INTO visits (n) SELECT generate_series(1, 1000);
SELECT count(*), array_agg(n ORDER BY id) <> array_agg(n ORDER BY n) AS scattered FROM visits;

-- INT has 64 bits there and 32 here. That is an error, never a truncated key.
CREATE TABLE narrow (id INT PRIMARY KEY DEFAULT unique_rowid());
INSERT INTO narrow DEFAULT VALUES;

-- A BIGINT identity beside a UUID public id.
CREATE TABLE accounts (
    id        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id UUID NOT NULL UNIQUE DEFAULT gen_random_ulid(),
    name      TEXT
);
INSERT INTO accounts (name) VALUES ('a'), ('b'), ('c');
SELECT id, name FROM accounts ORDER BY public_id;
SELECT id, name FROM accounts WHERE public_id = (SELECT max(public_id) FROM accounts);

-- A generated shard column at the head of the key.
CREATE TABLE readings (
    id    INT8 NOT NULL DEFAULT unique_rowid(),
    shard INT8 NOT NULL GENERATED ALWAYS AS (mod(fnv32(id::TEXT), 16)) STORED,
    PRIMARY KEY (shard, id),
    CHECK (shard BETWEEN 0 AND 15)
);
INSERT INTO readings VALUES (588796190000218113), (589963390457741313) RETURNING *;
INSERT INTO readings SELECT FROM generate_series(1, 2000);
SELECT count(*), count(DISTINCT shard) AS shards FROM readings;
SELECT id FROM readings WHERE shard = mod(fnv32('588796190000218113'), 16) AND id < 6e17;

DROP TABLE users, events, orders, visits, narrow, accounts, readings;
