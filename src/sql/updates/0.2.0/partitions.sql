\ir ../../partitions.sql
