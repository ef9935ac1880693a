# Drafts wait for no one. Whoever brings a number back waits for its series, and only then looks
# whether another row has that number.

setup
{
    CREATE TABLE t (id int, part int, issued boolean, number int) PARTITION BY LIST (part);
    CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
    CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
    SELECT uuidx_add_gapless('t', 'number', once => 'issued');
    INSERT INTO t VALUES (1, 1, true), (2, 1, true), (3, 1, false), (4, 1, false);
    DELETE FROM t WHERE number = 1;
    CREATE TABLE has_1 AS SELECT 5 AS id, 3 AS part, true AS issued, 1 AS number;
    CREATE TABLE has_3 AS SELECT 5 AS id, 3 AS part, true AS issued, 3 AS number;
}

teardown { DROP TABLE t, has_1, has_3; }

session a
setup { BEGIN; }
step a_issue { UPDATE t SET issued = true WHERE id = 3 RETURNING number; }
step a_return { INSERT INTO t VALUES (1, 1, true, 1); }
step a_attach_1 { ALTER TABLE t ATTACH PARTITION has_1 FOR VALUES IN (3); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t; }
step b_draft { INSERT INTO t VALUES (6, 1, false); UPDATE t SET part = 2 WHERE id IN (2, 4); }
step b_issue { UPDATE t SET issued = true WHERE id = 4 RETURNING number; }
step b_issue_same { UPDATE t SET issued = true WHERE id = 3 RETURNING number; }
step b_return { INSERT INTO t VALUES (1, 2, true, 1); }
step b_attach_3 { ALTER TABLE t ATTACH PARTITION has_3 FOR VALUES IN (3); }
step b_gaps { SELECT first, last FROM uuidx_gaps('t', 'number'); }
step b_end { COMMIT; }

permutation a_issue b_draft b_gaps b_issue a_commit b_gaps
permutation a_issue b_issue_same a_commit b_issue

permutation a_return b_return a_commit
permutation a_return b_return a_rollback
permutation b_snapshot a_return b_return a_commit b_end

permutation a_attach_1 b_return a_commit
permutation a_issue b_attach_3 a_commit
permutation a_issue b_attach_3 a_rollback b_issue
