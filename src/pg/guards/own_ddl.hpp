// The DDL that uuidx itself runs on users' tables and on ledgers. Our event triggers leave it
// alone.
#pragma once

#include "pg/postgres.hpp"

namespace uuidx::guards {

// Runs as the caller if the caller owns that relation, and otherwise as its owner.
void run_ddl(Oid relation, const char *sql);

void alter_table(Oid table, const char *action);
void drop_trigger(Oid table, const char *name);

// Whether the running DDL is that of these functions.
bool is_own_ddl();

} // namespace uuidx::guards
