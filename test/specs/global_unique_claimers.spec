# uuidx_claim beside other writers of the same value.

setup
{
    CREATE TABLE t (id int, part int, hits int DEFAULT 0, UNIQUE (id, part)) PARTITION BY LIST (part);
    CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
    CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
    INSERT INTO t VALUES (1, 1);
    SELECT uuidx_add_global_unique('t', 'id');
}

teardown { DROP TABLE t; }

session a
setup { BEGIN; }
step a_claim_new { SELECT uuidx_claim(NULL::t, 'id', 2); }
step a_claim_live { SELECT uuidx_claim(NULL::t, 'id', 1); }
step a_insert { INSERT INTO t VALUES (2, 1); }
step a_delete { DELETE FROM t WHERE id = 1; }
step a_move { UPDATE t SET part = 2, hits = hits + 1 WHERE id = 1; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t; }
step b_claim_new { SELECT uuidx_claim(NULL::t, 'id', 2); }
step b_claim_live { SELECT uuidx_claim(NULL::t, 'id', 1); }
step b_insert { INSERT INTO t VALUES (2, 2); }
step b_delete { DELETE FROM t WHERE id = 1; }
step b_commit { COMMIT; }
step rows { SELECT * FROM t ORDER BY id; }

# A claim waits for a writer, and for another claim, and then says whether a row has the value.
permutation a_insert b_claim_new a_commit
permutation a_insert b_claim_new a_rollback
permutation a_claim_new b_claim_new a_insert a_commit
permutation a_claim_new b_claim_new a_commit
permutation a_delete b_claim_live a_commit
permutation a_delete b_claim_live a_rollback

# A writer waits for a claim.
permutation a_claim_new b_insert a_insert a_commit rows

# After false, the row stays for the update of an upsert, which may move it.
permutation a_claim_live b_delete a_commit rows
permutation a_claim_live b_claim_live a_move a_commit rows

# An update would miss a row that the snapshot does not see.
permutation b_repeatable a_insert a_commit b_claim_new b_commit
permutation b_repeatable a_commit b_claim_live b_commit
