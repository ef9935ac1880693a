# Writers of one series take turns, and those of different series do not.

setup
{
    CREATE TABLE t (ref text UNIQUE, series int, number int);
    INSERT INTO t VALUES ('old', 1, 1);
    SELECT uuidx_add_gapless('t', 'number', ARRAY['series']);
}

teardown { DROP TABLE t; }

session a
setup { BEGIN; }
step a_old_series { INSERT INTO t VALUES (NULL, 1), (NULL, 1) RETURNING number; }
step a_new_series { INSERT INTO t VALUES (NULL, 2), (NULL, 2) RETURNING number; }
step a_skipped { INSERT INTO t VALUES ('old', 1) ON CONFLICT DO NOTHING; }
step a_savepoint { SAVEPOINT s; }
step a_back { ROLLBACK TO s; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t; }
step b_old_series { INSERT INTO t VALUES (NULL, 1) RETURNING number; }
step b_new_series { INSERT INTO t VALUES (NULL, 2) RETURNING number; }
step b_drop { SELECT uuidx_drop_gapless('t', 'number'); }
step b_commit { COMMIT; }

permutation a_old_series b_old_series a_commit
permutation a_old_series b_old_series a_rollback
permutation a_new_series b_new_series a_commit
permutation a_new_series b_new_series a_rollback
permutation a_skipped b_old_series a_commit
permutation a_old_series b_new_series a_commit

# A rollback to a savepoint gives up the series, so the count must be read again.
permutation a_savepoint a_old_series b_old_series a_back a_old_series a_commit

# An old snapshot does not bring back an old count.
permutation b_snapshot a_old_series a_commit b_old_series b_commit
permutation b_snapshot a_old_series b_old_series a_commit b_commit

permutation a_old_series b_drop a_commit
