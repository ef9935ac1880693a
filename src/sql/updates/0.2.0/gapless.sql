DROP FUNCTION uuidx_add_gapless(regclass, name, name[]);

\ir ../../gapless/add.sql
\ir ../../gapless/gaps.sql
