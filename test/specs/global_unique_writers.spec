# Two writers and one id: each race must end as it would under a unique index.

setup
{
    CREATE TABLE t (id int, part int, note text, UNIQUE (id, part)) PARTITION BY LIST (part);
    CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
    CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
    CREATE TABLE t3 PARTITION OF t FOR VALUES IN (3);
    INSERT INTO t VALUES (1, 1), (2, 1);
    SELECT uuidx_add_global_unique('t', 'id');
    DELETE FROM t WHERE id = 2;
}

teardown { DROP TABLE t; }

session a
setup { BEGIN; }
step a_insert_new { INSERT INTO t VALUES (3, 1); }
step a_insert_stale { INSERT INTO t VALUES (2, 1); }
step a_insert_other { INSERT INTO t VALUES (4, 2); }
step a_insert_live { INSERT INTO t VALUES (1, 3); }
step a_insert_where_b_did { INSERT INTO t VALUES (1, 2); }
step a_delete { DELETE FROM t WHERE id = 1; }
step a_delete_new { DELETE FROM t WHERE id = 3; }
step a_renumber { UPDATE t SET id = 3 WHERE id = 1; }
step a_touch { UPDATE t SET note = 'touched' WHERE id = 1; }
step a_lock { SELECT id FROM t WHERE id = 1 FOR UPDATE; }
step a_move { UPDATE t SET part = 3 WHERE id = 1; }
step a_purge { SELECT * FROM uuidx_verify_global_unique('t', 'id'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t; }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM t; }
step b_insert_new { INSERT INTO t VALUES (3, 2); }
step b_insert_stale { INSERT INTO t VALUES (2, 2); }
step b_insert_live { INSERT INTO t VALUES (1, 2); }
step b_insert_two { INSERT INTO t VALUES (3, 2), (4, 2); }
step b_insert_live_and_new { INSERT INTO t VALUES (1, 2), (4, 2); }
step b_move { UPDATE t SET part = 2 WHERE id = 1; }
step b_purge { SELECT * FROM uuidx_verify_global_unique('t', 'id'); }
step b_commit { COMMIT; }
step rows { SELECT id, part FROM t ORDER BY id, part; }

# While it is shut, the gate stops a writer of t2 whose row is in, before the guard has seen the row.
session gate
step shut
{
    CREATE TRIGGER a_gate AFTER INSERT ON t2 FOR EACH ROW
        WHEN (pg_advisory_xact_lock_shared(1) IS NULL)
        EXECUTE FUNCTION suppress_redundant_updates_trigger();
    SELECT pg_advisory_lock(1);
}
step open { SELECT pg_advisory_unlock(1); }

# The second writer waits, for a new id and for one whose claim is stale.
permutation a_insert_new b_insert_new a_commit rows
permutation a_insert_new b_insert_new a_rollback rows
permutation a_insert_new b_insert_new a_delete_new a_commit rows
permutation a_insert_stale b_insert_stale a_commit rows
permutation a_insert_stale b_insert_stale a_rollback rows

# The row that has the id is going away, or not.
permutation a_delete b_insert_live a_commit rows
permutation a_delete b_insert_live a_rollback rows
permutation a_renumber b_insert_live a_commit rows
permutation a_move b_insert_live a_commit rows

# One who only locks the row is not waited for.
permutation a_lock b_insert_live a_commit rows

# The writer that is waited for goes on to claim the id, and must not be deadlocked.
permutation a_delete b_insert_live a_insert_live a_commit rows
permutation a_touch b_insert_live a_move a_commit rows

# Nor if it first runs into the other's row, in the unique index of a partition.
permutation shut a_delete b_insert_live a_insert_where_b_did(b_insert_live) open a_commit rows

# A writer that waits for one id has not taken the ids of its later rows.
permutation a_insert_new b_insert_two a_insert_other a_commit rows
permutation a_delete b_insert_live_and_new a_insert_other a_commit rows

# An old snapshot neither hides a duplicate nor shows one that is gone.
permutation b_repeatable a_insert_new a_commit b_insert_new b_commit rows
permutation b_serializable a_insert_stale a_commit b_insert_stale b_commit rows
permutation b_repeatable a_delete a_commit b_insert_live b_commit rows
permutation b_repeatable a_insert_new b_insert_new a_commit b_commit rows

# A purge neither waits for a writer nor takes its claim, and lets other writers through.
permutation a_insert_stale a_insert_new a_move b_purge a_commit b_insert_stale rows
permutation a_purge b_insert_new b_move b_insert_stale a_commit a_insert_stale rows
