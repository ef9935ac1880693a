\ir ../../id_bytes.sql
