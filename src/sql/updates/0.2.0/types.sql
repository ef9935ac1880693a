\ir ../../clashes.sql
\ir ../../id_bytes.sql
