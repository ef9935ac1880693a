# A transaction with an old snapshot still routes rows to a partition that is being detached.

setup
{
    CREATE TABLE t (id int, number int, part int) PARTITION BY LIST (part);
    CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
    CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
    SELECT uuidx_add_global_unique('t', 'id'), uuidx_add_gapless('t', 'number');
    INSERT INTO t VALUES (1, NULL, 1);
}

teardown { DROP TABLE t, t2; }

session writer
setup { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t; }
step insert_new { INSERT INTO t VALUES (2, NULL, 2) RETURNING number; }
step insert_duplicate { INSERT INTO t VALUES (1, NULL, 2); }
step commit { COMMIT; }

session ddl
step detach { ALTER TABLE t DETACH PARTITION t2 CONCURRENTLY; }

permutation detach insert_new commit
permutation detach insert_duplicate commit
