\ir ../../foreign_keys.sql
