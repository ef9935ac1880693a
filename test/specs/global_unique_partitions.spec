# Writers that run while a guard is added, or while partitions come and go.

setup
{
    CREATE TABLE t (id int, part int) PARTITION BY LIST (part);
    CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
    CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
    CREATE TABLE t3 (id int, part int);
    INSERT INTO t VALUES (1, 1);
    INSERT INTO t3 VALUES (3, 3);
}

teardown { DROP TABLE t, t3; }

session ddl
step guard { SELECT uuidx_add_global_unique('t', 'id'); }
step begin { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t3; }
step attach { ALTER TABLE t ATTACH PARTITION t3 FOR VALUES IN (3); }
step create { CREATE TABLE t4 AS SELECT 3 AS id, 4 AS part; }
step attach_new { ALTER TABLE t ATTACH PARTITION t4 FOR VALUES IN (4); }
step detach { ALTER TABLE t DETACH PARTITION t3; }
step delete_3 { DELETE FROM t WHERE id = 3; }
step empty_registry { TRUNCATE t_id_registry; }
step truncate { TRUNCATE t1; }
step disable { ALTER TABLE t1 DISABLE TRIGGER USER; }
step sneak { INSERT INTO t1 VALUES (1, 1); }
step enable { ALTER TABLE t1 ENABLE TRIGGER USER; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session writer
step w_begin { BEGIN; }
step w_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1; }
step w_delete_1 { DELETE FROM t1; }
step w_insert_1 { INSERT INTO t2 VALUES (1, 2); }
step w_insert_3 { INSERT INTO t2 VALUES (3, 2); }
step w_disable { ALTER TABLE t DISABLE TRIGGER ALL; }
step w_enable { ALTER TABLE t ENABLE TRIGGER ALL; }
step w_commit { COMMIT; }
step w_fetch { SELECT (SELECT array_agg(part) FROM t WHERE id = 3) AS by_where,
    (SELECT array_agg(part) FROM uuidx_fetch(NULL::t, 'id', 3)) AS by_fetch; }
step rows { SELECT * FROM t ORDER BY id, part; }

# Adding the guard waits for writers and sees what they wrote, whatever its snapshot.
permutation begin w_begin w_insert_1 guard w_commit commit rows
permutation begin guard w_insert_1 commit rows
permutation w_snapshot guard w_insert_1 w_commit rows
permutation w_snapshot guard w_disable w_insert_1 w_enable w_commit rows

# ATTACH and a writer of the same id, in either order.
permutation guard begin attach w_insert_3 commit rows
permutation guard begin create attach_new w_insert_3 commit rows
permutation guard begin attach w_insert_3 rollback rows
permutation guard w_begin w_insert_3 attach w_commit rows
permutation guard begin w_insert_3 attach commit rows

# Rows come back and find their old claims, so they have none to lock.
permutation guard attach detach begin attach w_insert_3 commit rows
permutation guard attach detach w_begin w_insert_3 attach w_commit rows
permutation guard w_delete_1 begin disable sneak enable w_insert_1 commit rows

# The id is free once TRUNCATE commits.
permutation guard begin truncate w_insert_1 commit rows
permutation guard begin truncate w_insert_1 rollback rows

# Old snapshots see today's partitions, and uuidx_fetch agrees with WHERE.
permutation guard w_snapshot attach w_fetch w_commit
permutation attach w_snapshot delete_3 guard w_fetch w_commit
permutation guard attach w_snapshot delete_3 empty_registry w_fetch w_commit
