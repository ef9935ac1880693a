\ir ../../privileges.sql
