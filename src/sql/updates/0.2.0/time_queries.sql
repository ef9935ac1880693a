\ir ../../uuid_v7_text.sql
